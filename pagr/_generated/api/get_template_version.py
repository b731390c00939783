# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/templates/{templateId}/versions/latest

Fetch the newest published version of a template.

A template that has only drafts responds with 404 `NoPublishedVersion`.
"""

from typing import cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.api import get_numbered_template_version as _variant
from pagr._generated.models import TemplateVersion
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route(
    "GET", "/v1/templates/{templateId}/versions/latest", "application/json", writes=False
)


def build_request(
    template_id: UUID | str, version_number: int | None = None
) -> Call[TemplateVersion]:
    if version_number is not None:
        return _variant.build_request(template_id=template_id, version_number=version_number)
    return Call(
        _ROUTE,
        "/v1/templates/" + _parameters.format_uuid("template_id", template_id) + "/versions/latest",
        _decode,
    )


def _decode(response: RawResponse) -> TemplateVersion:
    parsed = _decoder.decode_json(response.body, _wire.TemplateVersion)
    return cast("TemplateVersion", parsed._build())
