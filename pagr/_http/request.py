"""The flow of one call: send it, follow a GET's redirects, interpret the response, report it."""

import functools
import logging
import math
import time
from collections.abc import Callable
from typing import Any, cast

import attrs
import httpx

from pagr._errors import PagrError
from pagr._http import retry
from pagr._http.effects import Emit, Flow, NotifyHook, Resume, RunBlocking, Stream
from pagr._http.exchange import Exchange, Sink
from pagr._http.response import interpret_response, validate_first_chunk
from pagr._http.response_info import ResponseEvent, ResponseInfo
from pagr._http.session import Session
from pagr._serialization.call import Call

logger = logging.getLogger("pagr")

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 10
# A sink's chunks are large, because the async driver writes each one in a thread.
_SINK_CHUNK_BYTES = 1024 * 1024
_STREAM_CHUNK_BYTES = 64 * 1024


def send_request[T](
    session: Session,
    call: Call[T],
    timeout: float | None = None,
    *,
    until: float = math.inf,
    sink: Sink | None = None,
) -> Flow[T]:
    """Make a call under the retry policy. No attempt or wait outlasts `until`."""

    def build_attempt(seconds: float, attempt_number: int) -> Flow[T]:
        if sink is None:
            exchange = Exchange(session.build_request(call), seconds)
            return send_once(session, call, exchange, attempt_number=attempt_number)
        exchange = Exchange(session.build_request(call), seconds, chunk_size=_SINK_CHUNK_BYTES)
        return _download_once(session, call, exchange, attempt_number=attempt_number, sink=sink)

    return _run_with_retries(session, call, build_attempt, timeout=timeout, until=until)


def send_once[T](
    session: Session, call: Call[T], exchange: Exchange, *, attempt_number: int = 1
) -> Flow[T]:
    """Make one attempt. A write makes exactly one request."""
    _, result = yield from _run_attempt(session, call, exchange, attempt_number=attempt_number)
    return cast("T", result)


def stream_response(session: Session, call: Call[Any], timeout: float | None) -> Stream[bytes]:
    """Emit the body in chunks. A failure after the first chunk is not retried."""

    def build_attempt(seconds: float, attempt_number: int) -> Flow[tuple[Exchange, Any]]:
        exchange = Exchange(session.build_request(call), seconds, chunk_size=_STREAM_CHUNK_BYTES)
        return _run_attempt(session, call, exchange, attempt_number=attempt_number)

    exchange, _ = yield from _run_with_retries(session, call, build_attempt, timeout=timeout)
    while exchange.paused:
        yield Emit([exchange.pop_chunk()])
        yield Resume(exchange)
    interpret_response(session, exchange)
    if last_chunk := exchange.pop_chunk():
        yield Emit([last_chunk])


def with_response_info[T](call: Call[T]) -> Call[tuple[T, ResponseInfo]]:
    """Return a copy of `call` whose result is paired with the response's metadata."""

    def decode_with_info(exchange: Any) -> tuple[T, ResponseInfo]:
        return call.decode(exchange), exchange.response_info

    return attrs.evolve(cast("Call[Any]", call), decode=decode_with_info)


def _run_with_retries[T](
    session: Session,
    call: Call[Any],
    build_attempt: Callable[[float, int], Flow[T]],
    *,
    timeout: float | None,
    until: float = math.inf,
) -> Flow[T]:
    started_at = session.clock.monotonic()
    attempt_timeout = session.resolve_timeout(timeout)

    def start_attempt(attempt_number: int) -> Flow[T]:
        seconds = max(min(attempt_timeout, until - session.clock.monotonic()), 0.001)
        return build_attempt(seconds, attempt_number)

    try:
        return (yield from start_attempt(1))
    except PagrError as error:
        first_error = error
    retry_deadline = min(until, started_at + retry.RETRY_WINDOW_SECONDS)
    return (
        yield from retry.retry_call(
            session, call.route, start_attempt, error=first_error, deadline=retry_deadline
        )
    )


def _run_attempt(
    session: Session, call: Call[Any], exchange: Exchange, *, attempt_number: int
) -> Flow[tuple[Exchange, Any]]:
    """Return the last exchange and its decoded body. A streamed one may still be paused."""
    exchange.call, exchange.secrets = call, session.secrets
    for redirect_count in range(1 + _MAX_REDIRECTS):
        yield exchange
        # A redirect to another origin has no API key, and that origin's clock is not the API's.
        if not redirect_count or "authorization" in exchange.request.headers:
            session.server_clock.record_date(exchange.get_date_header())
        if exchange.status not in _REDIRECT_STATUSES or redirect_count == _MAX_REDIRECTS:
            break
        if (request := _build_redirect_request(exchange)) is None:
            break
        exchange = exchange.follow_redirect(request)

    result = error = None
    try:
        if exchange.paused:
            validate_first_chunk(exchange)
        else:
            result = interpret_response(session, exchange)
    except PagrError as attempt_error:
        error = attempt_error
    finally:
        if not exchange.chunk_size:
            exchange.release_body()
    if session.on_response is not None or logger.isEnabledFor(logging.DEBUG):
        yield from _report_event(session, _build_event(exchange, error, attempt_number))
    if error is not None:
        raise error
    return exchange, result


def _build_event(exchange: Exchange, error: PagrError | None, attempt_number: int) -> ResponseEvent:
    response = exchange.response_info
    return ResponseEvent(
        method=exchange.call.route.method,
        route=exchange.call.route.path,
        status_code=exchange.status or None,
        code=error.code if error else None,
        request_id=response.request_id if response else None,
        attempt=attempt_number,
        elapsed=response.elapsed if response else time.monotonic() - exchange.started_at,
        error_type=type(error).__name__ if error else None,
    )


def _report_event(session: Session, event: ResponseEvent) -> Flow[None]:
    if logger.isEnabledFor(logging.DEBUG):
        logger.debug(
            "%s %s: %s in %.1f ms",
            event.method,
            event.route,
            " ".join(str(part) for part in (event.status_code, event.error_type) if part),
            event.elapsed * 1000,
            extra={"pagr_response": event},
        )
    if session.on_response is not None:
        try:
            yield NotifyHook(session.on_response, event)
        except Exception:  # The response may hold a paid document, so the call must continue.
            logger.exception("on_response failed")


def _download_once[T](
    session: Session, call: Call[T], exchange: Exchange, *, attempt_number: int, sink: Sink
) -> Flow[T]:
    exchange, _ = yield from _run_attempt(session, call, exchange, attempt_number=attempt_number)
    is_first_chunk = True
    while exchange.paused:
        yield RunBlocking(functools.partial(_write_chunk, exchange, sink, restart=is_first_chunk))
        yield Resume(exchange)
        is_first_chunk = False
    result: T = interpret_response(session, exchange)
    yield RunBlocking(functools.partial(_write_chunk, exchange, sink, restart=is_first_chunk))
    return result


def _write_chunk(exchange: Exchange, sink: Sink, *, restart: bool) -> None:
    sink.write(exchange.pop_chunk(), restart=restart)


def _build_redirect_request(exchange: Exchange) -> httpx.Request | None:
    location = exchange.headers.get("location")
    if exchange.request.method != "GET" or not location:
        return None
    old_url = exchange.request.url
    try:
        url = old_url.join(location)
        if url.scheme not in ("https", old_url.scheme) or not url.host or (url.port or 0) >> 16:
            return None
    except httpx.InvalidURL, ValueError:
        return None
    headers = exchange.request.headers
    if (url.scheme, url.host, url.port) != (old_url.scheme, old_url.host, old_url.port):
        headers = httpx.Headers({name: headers[name] for name in ("Accept", "User-Agent")})
    return httpx.Request("GET", url, headers=headers)
