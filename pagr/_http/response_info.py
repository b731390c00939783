"""Metadata of HTTP responses, for `.response` and the `on_response` hook."""

from collections.abc import Mapping

import attrs

# The API is not known to send these headers, but gateways and proxies commonly add one.
REQUEST_ID_HEADERS = ("x-request-id", "request-id")


@attrs.frozen
class ResponseInfo:
    """The HTTP response that produced a result, a page or an error."""

    status_code: int
    """The HTTP status."""
    headers: Mapping[str, str] = attrs.field(repr=False, hash=False)
    """The response headers, with case-insensitive names. They can contain signed URLs."""
    request_id: str | None
    """The id in an error's body, or else the `X-Request-Id` or `Request-Id` header."""
    elapsed: float
    """The seconds from the start of the attempt to the end of the response."""


@attrs.frozen
class ResponseEvent:
    """One attempt, for `on_response` and `record.pagr_response`. It has no resource id or data."""

    method: str
    """The HTTP method."""
    route: str
    """The route template, such as `/v1/render/{templateId}`."""
    status_code: int | None
    """The HTTP status, or None if no response arrived."""
    code: str | None
    """The server's error code."""
    request_id: str | None
    """As in `ResponseInfo`."""
    attempt: int
    """The number of the attempt, from 1."""
    elapsed: float
    """The attempt's duration in seconds. For a streamed download, the time to the first chunk."""
    error_type: str | None = None
    """The class name of the attempt's error, or None. A 200 with a truncated body has one."""
