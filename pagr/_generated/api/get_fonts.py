# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/fonts

List the font families that templates can use.
"""

from typing import cast

from pagr._serialization import decoder as _decoder
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/fonts", "application/json", writes=False)


def build_request() -> Call[list[str]]:
    return Call(_ROUTE, "/v1/fonts", _decode)


def _decode(response: RawResponse) -> list[str]:
    parsed = _decoder.decode_json(response.body, list[str] | None)
    return cast("list[str]", (parsed or []))
