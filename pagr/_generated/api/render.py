# Generated from openapi.yaml by `make generate`. Do not edit.
"""POST /v1/render/{templateId}

Render documents with the newest published version.

Uses credit. `Accept: application/pdf` with exactly one document asks for the file
itself.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._codec import decoding as _decoding, encoding as _encoding, parameters as _p
from pagr._codec.call import Call, Reply, Route
from pagr._generated import wire as _wire
from pagr._generated.api import render_version as _variant
from pagr._generated.models import PdfHeaders, PdfOutcome, RenderEnvelope, RenderRequest

_ROUTE = Route("POST", "/v1/render/{templateId}", "application/json", writes=True)
_ROUTE_PDF = Route(
    "POST", "/v1/render/{templateId}", "application/pdf", writes=True, outcome_status=422
)


def request(
    template_id: UUID | str,
    version_number: int | None = None,
    *,
    language: str | None = None,
    persist: bool = True,
    body: RenderRequest | Mapping[str, Any],
) -> Call[RenderEnvelope]:
    if version_number is not None:
        return _variant.request(
            template_id=template_id,
            version_number=version_number,
            language=language,
            persist=persist,
            body=body,
        )
    _query: _p.Pairs = []
    if language is not None:
        _query += [("language", _p.text("language", language))]
    _query += [("persist", _p.boolean("persist", persist))]
    return Call(
        _ROUTE,
        "/v1/render/" + _p.uuid("template_id", template_id),
        _decode,
        query=_p.query(_query),
        body=_encoding.encode("body", body),
    )


def _decode(reply: Reply) -> RenderEnvelope:
    parsed = _decoding.json(reply.body, _wire.RenderEnvelope)
    return cast("RenderEnvelope", parsed._build())


def request_pdf(
    template_id: UUID | str,
    version_number: int | None = None,
    *,
    language: str | None = None,
    persist: bool = True,
    body: RenderRequest | Mapping[str, Any],
) -> Call[tuple[bytes, PdfHeaders, str] | PdfOutcome]:
    if version_number is not None:
        return _variant.request_pdf(
            template_id=template_id,
            version_number=version_number,
            language=language,
            persist=persist,
            body=body,
        )
    _query: _p.Pairs = []
    if language is not None:
        _query += [("language", _p.text("language", language))]
    _query += [("persist", _p.boolean("persist", persist))]
    return Call(
        _ROUTE_PDF,
        "/v1/render/" + _p.uuid("template_id", template_id),
        _decode_pdf,
        query=_p.query(_query),
        body=_encoding.encode("body", body),
    )


def _decode_pdf(reply: Reply) -> tuple[bytes, PdfHeaders, str] | PdfOutcome:
    if reply.status == 422:
        return cast("PdfOutcome", _decoding.outcome(reply, _wire.PdfOutcome)._build())
    return (
        _decoding.pdf(reply),
        PdfHeaders(
            document_id=_decoding.header(reply, "X-Pagr-Document-Id", UUID),
            view_url=_decoding.header(reply, "X-Pagr-View-Url", str),
            page_count=_decoding.header(reply, "X-Pagr-Page-Count", int),
            render_duration=_decoding.header(reply, "X-Pagr-Render-Duration-Ms", float),
            issue_count=_decoding.header(reply, "X-Pagr-Issue-Count", int),
        ),
        reply.headers.get("content-disposition", ""),
    )
