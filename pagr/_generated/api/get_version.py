# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/meta/version

Fetch the version of the service.
"""

from typing import cast

from pagr._generated import wire as _wire
from pagr._generated.models import ServiceVersion
from pagr._serialization import decoder as _decoder
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/meta/version", "application/json", writes=False)


def build_request() -> Call[ServiceVersion]:
    return Call(_ROUTE, "/v1/meta/version", _decode)


def _decode(response: RawResponse) -> ServiceVersion:
    parsed = _decoder.decode_json(response.body, _wire.ServiceVersion)
    return cast("ServiceVersion", parsed._build())
