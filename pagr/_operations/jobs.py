"""Waiting for a background render."""

from collections.abc import Callable
from uuid import UUID

from pagr._errors import JobTimeoutError, PagrError
from pagr._generated import api
from pagr._generated.models import RenderJobStatus
from pagr._http import backoff, retry
from pagr._http.effects import CallHook, Flow, Sleep
from pagr._http.request import send_request
from pagr._http.session import Session, validate_hook
from pagr._serialization import parameters

WAIT_FOR_JOB_DEFAULT_TIMEOUT = 300.0
"""The seconds that `wait_for_job` waits by default."""

_MAX_POLL_BACKOFF = 30.0


def wait_for_job(
    session: Session,
    job_id: UUID | str,
    *,
    poll_interval: float = 2.0,
    timeout: float | None = None,
    on_progress: Callable[[RenderJobStatus], object] | None = None,
) -> Flow[RenderJobStatus]:
    """Poll a job until it ends. This is free. A job that fails is a result whose `ok` is false.

    After a 429 or a temporary outage it keeps polling, more slowly. At the deadline it raises
    `JobTimeoutError`, even in the middle of a poll.

    Args:
        job_id: The job to wait for.
        poll_interval: Seconds between polls.
        timeout: The total seconds to wait. None is 300, and `math.inf` is no limit.
        on_progress: Called with the status from every poll.
    """
    call = api.get_job_status.build_request(job_id)
    interval = parameters.validate_seconds("poll_interval", poll_interval, zero=True)
    total_timeout = (
        WAIT_FOR_JOB_DEFAULT_TIMEOUT
        if timeout is None
        else parameters.validate_seconds("timeout", timeout)
    )
    on_progress = validate_hook("on_progress", on_progress)
    deadline = session.clock.monotonic() + total_timeout
    status = failure = None
    poll_count = failure_count = 0
    while True:
        poll_count += 1
        try:
            status = yield from send_request(session, call, until=deadline)
        except PagrError as error:
            if not error.retryable:
                raise
            failure, failure_count = error, failure_count + 1
            initial_backoff = max(2 * interval, retry.INITIAL_BACKOFF)
            backoff_delay = backoff.compute_backoff(
                failure_count, initial_backoff, _MAX_POLL_BACKOFF
            )
            delay = max(interval, backoff_delay, min(error.retry_after or 0, retry.MAX_RETRY_AFTER))
        else:
            failure, failure_count, delay = None, 0, interval
            if on_progress:
                yield CallHook(on_progress, status)
            if status.done:
                return status
        yield Sleep(max(min(delay, deadline - session.clock.monotonic()), 0))
        if session.clock.monotonic() >= deadline:
            break
    progress = (
        "no poll succeeded" if status is None else f"last status: {status._format_headline()}"
    )
    timeout_error = JobTimeoutError(
        f"GET {call.path}: the job has not ended after {total_timeout:g} s ({progress}). "
        "It is still running: call wait_for_job again, and do not enqueue it again.",
        attempts=poll_count,
        retryable=True,
    )
    timeout_error.job_id = UUID(parameters.format_uuid("job_id", job_id))
    timeout_error.last_status = status
    raise timeout_error from failure
