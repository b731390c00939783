# Generated from openapi.yaml by `make generate`. Do not edit.
"""PATCH /v1/templates/{templateId}/versions/{versionNumber}/document-name-template

Set or clear the pattern that names a version's documents.
"""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import DocumentNameTemplateUpdate, TemplateVersion
from pagr._serialization import decoder as _decoder, encoder as _encoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route(
    "PATCH",
    "/v1/templates/{templateId}/versions/{versionNumber}/document-name-template",
    "application/json",
    writes=True,
)


def build_request(
    template_id: UUID | str,
    version_number: int,
    *,
    body: DocumentNameTemplateUpdate | Mapping[str, Any],
) -> Call[TemplateVersion]:
    return Call(
        _ROUTE,
        "/v1/templates/"
        + _parameters.format_uuid("template_id", template_id)
        + "/versions/"
        + _parameters.format_integer("version_number", version_number)
        + "/document-name-template",
        _decode,
        body=_encoder.encode_json("body", body),
    )


def _decode(response: RawResponse) -> TemplateVersion:
    parsed = _decoder.decode_json(response.body, _wire.TemplateVersion)
    return cast("TemplateVersion", parsed._build())
