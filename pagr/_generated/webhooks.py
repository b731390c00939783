# Generated from openapi.yaml by `make generate`. Do not edit.
"""The payloads of the API's webhook events."""

from collections.abc import Mapping
from typing import Any

from pagr._generated import wire as _wire
from pagr._generated.models import RenderCompletion, RenderProgress

type WebhookPayload = RenderProgress | RenderCompletion
"""The payload of any webhook event that this version of the SDK knows."""

# By the value of the event header, in lower case.
PAYLOADS: Mapping[str, Any] = {
    "render.progress": _wire.RenderProgress,
    "render.completed": _wire.RenderCompletion,
    "render.failed": _wire.RenderCompletion,
}
