# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/meta/status

Check that the service is healthy.
"""

from typing import Any, cast

from pagr._serialization import decoder as _decoder
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/meta/status", "application/json", writes=False)


def build_request() -> Call[dict[str, Any] | None]:
    return Call(_ROUTE, "/v1/meta/status", _decode)


def _decode(response: RawResponse) -> dict[str, Any] | None:
    if not response.body.strip():
        return None
    parsed = _decoder.decode_json(response.body, dict[str, Any])
    return cast("dict[str, Any]", parsed)
