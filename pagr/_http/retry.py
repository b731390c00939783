"""The retry policy: only GETs are retried, a few times, and each retry is reported."""

import logging
from collections.abc import Callable

import attrs
lazy import tenacity

from pagr._errors import PagrConnectionError, PagrError, PagrTimeoutError
from pagr._http.effects import CallHook, Flow, Sleep
from pagr._http.session import Session
from pagr._serialization.call import Route

logger = logging.getLogger("pagr")

_OUTAGE_STATUSES = (500, 502, 503, 504)
INITIAL_BACKOFF = 0.5
_MAX_BACKOFF = 8.0
MAX_RETRY_AFTER = 60.0
# No wait ends later than this after the start of the call.
RETRY_WINDOW_SECONDS = 120.0


@attrs.frozen
class RetryEvent:
    """A retry or a final failure, for `on_retry` and for `record.pagr_retry` in the log."""

    method: str
    route: str
    """The route template, such as `/v1/templates/{templateId}`."""
    attempt: int
    """The number of the attempt that failed, from 1."""
    status_code: int | None
    code: str | None
    request_id: str | None
    retryable: bool
    suggested_action: str | None
    delay: float | None
    """The seconds until the next attempt, or None if there is none."""


def retry_call[T](
    session: Session,
    route: Route,
    start_attempt: Callable[[int], Flow[T]],
    *,
    error: PagrError,
    deadline: float,
) -> Flow[T]:
    """Continue a call whose first attempt failed with `error`, or raise the last error.

    Starting only now keeps tenacity, and its import, off the path of calls that succeed.
    """
    if route.method != "GET" or not _is_outage(error):
        raise error
    jitter = tenacity.wait_random_exponential(multiplier=INITIAL_BACKOFF, max=_MAX_BACKOFF)

    def compute_delay(state: tenacity.RetryCallState) -> float:
        if error.retry_after is None:
            return jitter(state)
        return min(error.retry_after, MAX_RETRY_AFTER)

    def should_stop(state: tenacity.RetryCallState) -> bool:
        is_past_deadline = session.clock.monotonic() + state.upcoming_sleep > deadline
        return is_past_deadline or state.attempt_number > session.max_retries

    # tenacity only decides. Its `sleep` records the delay, and the driver waits.
    delays: list[float] = []
    policy = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_should_retry),
        wait=compute_delay,
        stop=should_stop,
        sleep=delays.append,
        reraise=True,
    )
    try:
        for attempt in policy:
            attempt_number = attempt.retry_state.attempt_number
            if delays:
                delay = float(delays.pop())
                yield from _report_retry(session, route, error, delay=delay)
                yield Sleep(delay, retrying=error)
                try:
                    return (yield from start_attempt(attempt_number))
                except PagrError as next_error:
                    error = next_error
            error.attempts = attempt_number
            # Not `with attempt`, which would also catch a signal handler's exception.
            attempt.retry_state.set_exception((type(error), error, error.__traceback__))
    except PagrError:
        yield from _report_retry(session, route, error, delay=None)
    raise error


def _is_outage(error: PagrError) -> bool:
    """Return whether the policy applies to this kind of failure, and so reports it."""
    is_network_error = isinstance(error, PagrTimeoutError | PagrConnectionError)
    return is_network_error or error.status_code in _OUTAGE_STATUSES


def _should_retry(error: BaseException) -> bool:
    return isinstance(error, PagrError) and error.retryable and _is_outage(error)


def _report_retry(
    session: Session, route: Route, error: PagrError, *, delay: float | None
) -> Flow[None]:
    event = RetryEvent(
        method=route.method,
        route=route.path,
        attempt=error.attempts,
        status_code=error.status_code,
        code=error.code,
        request_id=error.request_id,
        retryable=error.retryable,
        suggested_action=error.suggested_action,
        delay=delay,
    )
    action = "giving up" if delay is None else f"retrying in {delay:.2f} s"
    logger.warning("%s, %s: %s", type(error).__name__, action, event, extra={"pagr_retry": event})
    if session.on_retry is not None:
        try:
            yield CallHook(session.on_retry, event)
        except Exception:  # The driver never throws a signal handler's exception into a flow.
            logger.exception("on_retry failed")
