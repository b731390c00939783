# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/templates/{templateId}

Fetch one template.
"""

from typing import cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import Template
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/templates/{templateId}", "application/json", writes=False)


def build_request(template_id: UUID | str) -> Call[Template]:
    return Call(
        _ROUTE, "/v1/templates/" + _parameters.format_uuid("template_id", template_id), _decode
    )


def _decode(response: RawResponse) -> Template:
    parsed = _decoder.decode_json(response.body, _wire.Template)
    return cast("Template", parsed._build())
