# Generated from openapi.yaml by `make generate`. Do not edit.
"""POST /v1/render/{templateId}/validate

Check documents against the newest published version.

Renders nothing and uses no credit.
"""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.api import validate_version as _variant
from pagr._generated.models import ValidationRequest, ValidationResponse
from pagr._serialization import decoder as _decoder, encoder as _encoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("POST", "/v1/render/{templateId}/validate", "application/json", writes=False)


def build_request(
    template_id: UUID | str,
    version_number: int | None = None,
    *,
    body: ValidationRequest | Mapping[str, Any],
) -> Call[ValidationResponse]:
    if version_number is not None:
        return _variant.build_request(
            template_id=template_id, version_number=version_number, body=body
        )
    return Call(
        _ROUTE,
        "/v1/render/" + _parameters.format_uuid("template_id", template_id) + "/validate",
        _decode,
        body=_encoder.encode_json("body", body),
    )


def _decode(response: RawResponse) -> ValidationResponse:
    parsed = _decoder.decode_json(response.body, _wire.ValidationResponse)
    return cast("ValidationResponse", parsed._build())
