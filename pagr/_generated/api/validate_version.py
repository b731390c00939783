# Generated from openapi.yaml by `make generate`. Do not edit.
"""POST /v1/render/{templateId}/versions/{versionNumber}/validate

Check documents against one version.

Renders nothing and uses no credit.
"""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import ValidationRequest, ValidationResponse
from pagr._serialization import decoder as _decoder, encoder as _encoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route(
    "POST",
    "/v1/render/{templateId}/versions/{versionNumber}/validate",
    "application/json",
    writes=False,
)


def build_request(
    template_id: UUID | str, version_number: int, *, body: ValidationRequest | Mapping[str, Any]
) -> Call[ValidationResponse]:
    return Call(
        _ROUTE,
        "/v1/render/"
        + _parameters.format_uuid("template_id", template_id)
        + "/versions/"
        + _parameters.format_integer("version_number", version_number)
        + "/validate",
        _decode,
        body=_encoder.encode_json("body", body),
    )


def _decode(response: RawResponse) -> ValidationResponse:
    parsed = _decoder.decode_json(response.body, _wire.ValidationResponse)
    return cast("ValidationResponse", parsed._build())
