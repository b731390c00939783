# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/templates/{templateId}/versions/{versionNumber}/preview-image

Fetch the URL of a version's preview image.

A version with no image responds with 404 `ImageNotFound`, or 200 with no `url`.
"""

from typing import cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import PreviewImage
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route(
    "GET",
    "/v1/templates/{templateId}/versions/{versionNumber}/preview-image",
    "application/json",
    writes=False,
)


def build_request(template_id: UUID | str, version_number: int) -> Call[PreviewImage]:
    return Call(
        _ROUTE,
        "/v1/templates/"
        + _parameters.format_uuid("template_id", template_id)
        + "/versions/"
        + _parameters.format_integer("version_number", version_number)
        + "/preview-image",
        _decode,
    )


def _decode(response: RawResponse) -> PreviewImage:
    parsed = _decoder.decode_json(response.body, _wire.PreviewImage)
    return cast("PreviewImage", parsed._build())
