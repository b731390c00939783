# Generated from openapi.yaml by `make generate`. Do not edit.
"""POST /v1/render/{templateId}/versions/{versionNumber}/async

Queue a background render with one version.

Uses credit as the job runs. Events go to `callbackUrl`.
"""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import RenderJob, RenderJobRequest
from pagr._serialization import decoder as _decoder, encoder as _encoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route(
    "POST",
    "/v1/render/{templateId}/versions/{versionNumber}/async",
    "application/json",
    writes=True,
)


def build_request(
    template_id: UUID | str,
    version_number: int,
    *,
    language: str | None = None,
    persist: bool = True,
    body: RenderJobRequest | Mapping[str, Any],
) -> Call[RenderJob]:
    _query: _parameters.Pairs = []
    if language is not None:
        _query += [("language", _parameters.validate_text("language", language))]
    _query += [("persist", _parameters.format_boolean("persist", persist))]
    return Call(
        _ROUTE,
        "/v1/render/"
        + _parameters.format_uuid("template_id", template_id)
        + "/versions/"
        + _parameters.format_integer("version_number", version_number)
        + "/async",
        _decode,
        query=_parameters.build_query_string(_query),
        body=_encoder.encode_json("body", body),
    )


def _decode(response: RawResponse) -> RenderJob:
    parsed = _decoder.decode_json(response.body, _wire.RenderJob)
    return cast("RenderJob", parsed._build())
