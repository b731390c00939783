# Generated from openapi.yaml by `make generate`. Do not edit.
"""POST /v1/render/{templateId}/async

Queue a background render with the newest published version.

Uses credit as the job runs. Events go to `callbackUrl`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._codec import decoding as _decoding, encoding as _encoding, parameters as _p
from pagr._codec.call import Call, Reply, Route
from pagr._generated import wire as _wire
from pagr._generated.api import enqueue_render_version as _variant
from pagr._generated.models import RenderJob, RenderJobRequest

_ROUTE = Route("POST", "/v1/render/{templateId}/async", "application/json", writes=True)


def request(
    template_id: UUID | str,
    version_number: int | None = None,
    *,
    language: str | None = None,
    persist: bool = True,
    body: RenderJobRequest | Mapping[str, Any],
) -> Call[RenderJob]:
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
        "/v1/render/" + _p.uuid("template_id", template_id) + "/async",
        _decode,
        query=_p.query(_query),
        body=_encoding.encode("body", body),
    )


def _decode(reply: Reply) -> RenderJob:
    parsed = _decoding.json(reply.body, _wire.RenderJob)
    return cast("RenderJob", parsed._build())
