"""The sandbox's responses: JSON, errors and timestamps."""

import json
from datetime import datetime
from typing import Any
from uuid import UUID

import attrs

Json = dict[str, Any]
JSON_TYPE = "application/json"


@attrs.frozen
class Response:
    status: int
    headers: dict[str, str]  # With lower-case names.
    body: bytes


class RequestError(Exception):
    """Aborts a request with the API's error envelope."""

    def __init__(self, status: int, code: str, message: str) -> None:
        self.response = build_error_response(status, code, message)


def encode_json(value: object) -> bytes:
    return json.dumps(value, default=_encode_scalar).encode()


def build_json_response(value: object, status: int = 200) -> Response:
    return Response(status, {"content-type": JSON_TYPE}, encode_json(value))


def build_error_response(status: int, code: str, message: str) -> Response:
    return build_json_response({"error": {"code": code, "message": message}}, status)


def format_timestamp(timestamp: datetime, digits: int = 7) -> str:
    """Format a UTC time, truncated to `digits` fraction digits. .NET writes seven."""
    fraction = f".{timestamp.microsecond:06}0"[: digits + 1] if digits else ""
    return f"{timestamp:%Y-%m-%dT%H:%M:%S}{fraction}Z"


def _encode_scalar(value: object) -> str:
    if isinstance(value, datetime):
        return format_timestamp(value)
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not JSON serializable")
