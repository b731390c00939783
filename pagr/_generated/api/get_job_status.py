# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/render/jobs/{jobId}

Fetch the state of a background render.

This is the source of truth about a job: webhooks can be lost, repeated or reordered.
"""

from typing import cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import RenderJobStatus
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/render/jobs/{jobId}", "application/json", writes=False)


def build_request(job_id: UUID | str) -> Call[RenderJobStatus]:
    return Call(_ROUTE, "/v1/render/jobs/" + _parameters.format_uuid("job_id", job_id), _decode)


def _decode(response: RawResponse) -> RenderJobStatus:
    parsed = _decoder.decode_json(response.body, _wire.RenderJobStatus)
    return cast("RenderJobStatus", parsed._build())
