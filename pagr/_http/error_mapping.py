"""Maps a failed attempt to a `PagrError`, and decides `may_have_applied` and `retryable`."""

import math
import re
import ssl
import sys
from collections.abc import Mapping
from typing import Any

import attrs
import httpx

from pagr import _errors as errors, _redaction
from pagr._generated.constants import PATH_PREFIX, ErrorCode
from pagr._http.clock import parse_http_date
from pagr._http.error_body import ErrorBody, parse_error_body
from pagr._http.exchange import Exchange
from pagr._http.session import Session
from pagr._serialization.model import normalize_name

_ERROR_CLASSES_BY_STATUS: dict[int, type[errors.PagrError]] = {
    401: errors.AuthenticationError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    413: errors.PayloadTooLargeError,
    422: errors.ValidationFailedError,
    429: errors.RateLimitError,
}
# A gateway stopped waiting. The API behind it may still have processed the request.
_GATEWAY_TIMEOUT_STATUSES = (408, 460, 499)
# Request Timeout, Misdirected Request and Too Early concern the connection, not the request.
_TRANSIENT_GET_STATUSES = (408, 421, 425)
_CONNECT_ERRORS = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_AIOHTTP_CONNECT_ERRORS = {"ClientConnectorError", "ConnectionTimeoutError", "ClientHttpProxyError"}
_IN_DOUBT_ADVICE = (
    " It may have been applied and charged: check before you send it again."
    " Only render_once and render_many make a render safe to retry."
)


def has_error_code(error: errors.PagrError, code: str) -> bool:
    return normalize_name(error.code or "") == normalize_name(code)


def build_status_error(session: Session, exchange: Exchange) -> errors.PagrError:
    status, route, body = exchange.status, exchange.call.route, parse_error_body(exchange)
    exchange.has_error_envelope = body.has_envelope
    response = exchange.response_info
    if response and body.request_id:
        response = exchange.response_info = attrs.evolve(response, request_id=body.request_id)

    problem = f"HTTP {status} {body.code}" if body.code else f"HTTP {status}"
    if response and response.request_id:
        problem += f" (request {response.request_id})"
    if body.message:
        problem += f": {body.message}"
    elif 300 <= status < 400:
        problem += ": the redirect was not followed; check base_url"
    if status in (404, 405) and session.base_url.lower().endswith(PATH_PREFIX):
        problem = f"{problem.rstrip('.')}. Remove {PATH_PREFIX} from base_url: the client adds it"

    code = normalize_name(body.code or "")
    is_queue_full = status == 503 and code == normalize_name(ErrorCode.QUEUE_FULL)
    is_rejected = is_queue_full or (400 <= status < 500 and status not in _GATEWAY_TIMEOUT_STATUSES)
    error = _build_error(
        _ERROR_CLASSES_BY_STATUS.get(status, errors.ApiError),
        exchange,
        problem,
        may_have_arrived=not is_rejected,
        code=body.code,
        suggested_action=body.suggested_action,
        retry_after=_parse_retry_after(exchange.headers, session.clock.time()),
        retryable=_could_succeed(exchange, body, session.error_codes.get(code)),
    )
    error._json_body = body.json
    if route.decode_error:
        error.details = route.decode_error(exchange)
    return error


def build_transport_error(exchange: Exchange) -> errors.PagrError:
    failure, handled = exchange.failure, sys.exception()
    assert failure is not None
    is_unsent = not exchange.status and (exchange.request_unsent or _is_connect_error(failure))
    chain = _redaction.list_exception_chain(failure, handled)
    is_untrusted = any(isinstance(link, ssl.SSLCertVerificationError) for link in chain)
    cause = _redaction.redact_exception_chain(failure, exchange.secrets, handled)
    if isinstance(failure, httpx.DecodingError):
        return build_decode_error(exchange, str(failure), cause)
    problem = f"{type(failure).__name__}: {cause or ''}"
    problem = _redaction.redact_text(problem, secrets=exchange.secrets).rstrip(": ")
    if is_timeout := isinstance(failure, httpx.TimeoutException | TimeoutError):
        problem = f"timed out after {exchange.timeout:.3g} s ({problem})"
    if is_unsent and exchange.uses_proxy:
        problem += " (through the proxy from `proxy` or the environment)"
    if is_untrusted:
        problem += ". For a private CA, pass its file as verify, or set SSL_CERT_FILE"
    error = _build_error(
        errors.PagrTimeoutError if is_timeout else errors.PagrConnectionError,
        exchange,
        problem,
        may_have_arrived=not is_unsent,
        retryable=not is_untrusted,
    )
    error.__cause__ = cause
    return error


def build_decode_error(
    exchange: Exchange, problem: str, cause: BaseException | None
) -> errors.PagrError:
    error = _build_error(
        errors.PagrDecodeError,
        exchange,
        f"HTTP {exchange.status} response does not match the route's schema: "
        f"{_redaction.redact_text(problem)}. Check base_url and any proxy",
        may_have_arrived=True,
    )
    error.__cause__ = cause
    return error


def _build_error(
    error_class: type[errors.PagrError],
    exchange: Exchange,
    problem: str,
    *,
    may_have_arrived: bool,
    **attributes: Any,
) -> errors.PagrError:
    call, response = exchange.call, exchange.response_info
    may_have_applied = may_have_arrived and call.route.writes
    summary = f"{call.route.method} {call.path:.200}: {problem.rstrip('.')}."
    error = error_class(
        summary + _IN_DOUBT_ADVICE if may_have_applied else summary,
        status_code=exchange.status or None,
        request_id=response.request_id if response else None,
        may_have_applied=may_have_applied,
        attempts=1,
        **attributes,
    )
    error._summary, error.response = summary, response
    return error


def _could_succeed(exchange: Exchange, body: ErrorBody, code_kind: str | None) -> bool:
    status = exchange.status
    if status == 429:
        return True
    if body.retryable is False or code_kind == "permanent":
        return False
    return (
        (status >= 500 and status not in (501, 505))
        or (status in _TRANSIENT_GET_STATUSES and exchange.call.route.method == "GET")
        or code_kind == "transient"
        or body.retryable is True
    )


def _is_connect_error(failure: Exception) -> bool:
    """Return whether the class of `failure` proves that no connection was established."""
    if not isinstance(failure, _CONNECT_ERRORS):
        return False
    # httpx-aiohttp also raises ConnectError for a connection that dropped after the send.
    cause_class = type(failure.__cause__)
    return not cause_class.__module__.startswith("aiohttp") or any(
        cls.__name__ in _AIOHTTP_CONNECT_ERRORS for cls in cause_class.__mro__
    )


def _parse_retry_after(headers: Mapping[str, str], now: float) -> float | None:
    text = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text) if math.isfinite(float(text)) else None
    if (timestamp := parse_http_date(text)) is None:
        return None
    seconds = timestamp - (parse_http_date(headers.get("date", "")) or now)
    return seconds if seconds >= 0 else None
