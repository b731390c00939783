# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/organisation/stats

Fetch the organisation's plan and its usage in this period.
"""

from typing import cast

from pagr._generated import wire as _wire
from pagr._generated.models import OrgStats
from pagr._serialization import decoder as _decoder
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/organisation/stats", "application/json", writes=False)


def build_request() -> Call[OrgStats]:
    return Call(_ROUTE, "/v1/organisation/stats", _decode)


def _decode(response: RawResponse) -> OrgStats:
    parsed = _decoder.decode_json(response.body, _wire.OrgStats)
    return cast("OrgStats", parsed._build())
