# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/documents/{documentId}

Fetch the record of a stored document.
"""

from typing import cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import RenderDocument
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/documents/{documentId}", "application/json", writes=False)


def build_request(document_id: UUID | str) -> Call[RenderDocument]:
    return Call(
        _ROUTE, "/v1/documents/" + _parameters.format_uuid("document_id", document_id), _decode
    )


def _decode(response: RawResponse) -> RenderDocument:
    parsed = _decoder.decode_json(response.body, _wire.RenderDocument)
    return cast("RenderDocument", parsed._build())
