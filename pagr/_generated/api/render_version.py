# Generated from openapi.yaml by `make generate`. Do not edit.
"""POST /v1/render/{templateId}/versions/{versionNumber}

Render documents with one version.

Uses credit. `Accept: application/pdf` with exactly one document returns the PDF
itself.
"""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import PdfHeaders, PdfOutcome, RenderEnvelope, RenderRequest
from pagr._serialization import decoder as _decoder, encoder as _encoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route(
    "POST", "/v1/render/{templateId}/versions/{versionNumber}", "application/json", writes=True
)
_ROUTE_PDF = Route(
    "POST",
    "/v1/render/{templateId}/versions/{versionNumber}",
    "application/pdf",
    writes=True,
    outcome_status=422,
)


def build_request(
    template_id: UUID | str,
    version_number: int,
    *,
    language: str | None = None,
    persist: bool = True,
    body: RenderRequest | Mapping[str, Any],
) -> Call[RenderEnvelope]:
    _query: _parameters.Pairs = []
    if language is not None:
        _query += [("language", _parameters.validate_text("language", language))]
    _query += [("persist", _parameters.format_boolean("persist", persist))]
    return Call(
        _ROUTE,
        "/v1/render/"
        + _parameters.format_uuid("template_id", template_id)
        + "/versions/"
        + _parameters.format_integer("version_number", version_number),
        _decode,
        query=_parameters.build_query_string(_query),
        body=_encoder.encode_json("body", body),
    )


def _decode(response: RawResponse) -> RenderEnvelope:
    parsed = _decoder.decode_json(response.body, _wire.RenderEnvelope)
    return cast("RenderEnvelope", parsed._build())


def build_request_pdf(
    template_id: UUID | str,
    version_number: int,
    *,
    language: str | None = None,
    persist: bool = True,
    body: RenderRequest | Mapping[str, Any],
) -> Call[tuple[bytes, PdfHeaders, str] | PdfOutcome]:
    _query: _parameters.Pairs = []
    if language is not None:
        _query += [("language", _parameters.validate_text("language", language))]
    _query += [("persist", _parameters.format_boolean("persist", persist))]
    return Call(
        _ROUTE_PDF,
        "/v1/render/"
        + _parameters.format_uuid("template_id", template_id)
        + "/versions/"
        + _parameters.format_integer("version_number", version_number),
        _decode_pdf,
        query=_parameters.build_query_string(_query),
        body=_encoder.encode_json("body", body),
    )


def _decode_pdf(response: RawResponse) -> tuple[bytes, PdfHeaders, str] | PdfOutcome:
    if response.status == 422:
        outcome = _decoder.decode_outcome(response, _wire.PdfOutcome)
        return cast("PdfOutcome", outcome._build())
    return (
        _decoder.decode_pdf(response),
        PdfHeaders(
            document_id=_decoder.parse_optional_header(response, "X-Pagr-Document-Id", UUID),
            view_url=_decoder.parse_optional_header(response, "X-Pagr-View-Url", str),
            page_count=_decoder.parse_optional_header(response, "X-Pagr-Page-Count", int),
            render_duration=_decoder.parse_optional_header(
                response, "X-Pagr-Render-Duration-Ms", float
            ),
            issue_count=_decoder.parse_optional_header(response, "X-Pagr-Issue-Count", int),
        ),
        response.headers.get("content-disposition", ""),
    )
