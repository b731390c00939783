"""Sends a request that costs money."""

import os
import time
from collections.abc import Callable
from uuid import UUID

from pagr._errors import PagrError
from pagr._http.effects import Flow
from pagr._http.exchange import Exchange
from pagr._http.request import send_once
from pagr._http.sent import SendDetails, SentRender, Timing
from pagr._http.session import DEFAULT_TIMEOUT, Session
from pagr._operations.lost_renders import add_lost_render
from pagr._operations.templates import parse_version
from pagr._serialization import parameters
from pagr._serialization.call import Call

# A forked child keeps this value, and shares its parent's monotonic clock.
PROCESS_TOKEN = os.urandom(8)


def send_billable_request[T](
    session: Session,
    call: Call[T],
    *,
    template_id: UUID | str,
    version: int | str | None,
    language: str | None,
    count: int,
    persist: bool,
    timeout: float | None,
    queued: bool = False,
    can_send: Callable[[], bool] | None = None,
) -> Flow[T]:
    """Send `call` once. A failure gets `error.sent`, from which its outcome can be determined."""
    render_seconds = session.get_max_render_seconds(count)
    exchange = Exchange(
        session.build_request(call),
        session.resolve_timeout(timeout, DEFAULT_TIMEOUT if queued else render_seconds),
        excludes_queue_time=timeout is None and session.timeout is None,
        can_send=can_send,
    )
    scope, environment = session.scope, session.environment
    date_reading = session.server_clock.last_reading
    started_at, monotonic_time = session.clock.time(), session.clock.monotonic()
    try:
        return (yield from send_once(session, call, exchange))
    except PagrError as error:
        # `sent_at` is on the real clock, and the session's clock may skip waits.
        seconds_since_sent = 0 if exchange.sent_at is None else time.monotonic() - exchange.sent_at
        timing = Timing(
            started_at=started_at,
            server_started_at=date_reading.get_server_time(monotonic_time),
            send_seconds=max(session.clock.monotonic() - seconds_since_sent - monotonic_time, 0.0),
            render_seconds=render_seconds,
        )
        rejected_by_gateway = not (
            error.may_have_applied or error.status_code is None or exchange.has_error_envelope
        )
        error.sent = SentRender(
            template_id=UUID(parameters.format_uuid("template_id", template_id)),
            version=parse_version(version),
            environment=environment,
            documents=count,
            persist=persist,
            queued=queued,
            details=SendDetails(
                scope=scope,
                language=language,
                timing=timing,
                monotonic_time=monotonic_time,
                process_token=PROCESS_TOKEN,
                rejected_by_gateway=rejected_by_gateway,
            ),
        )
        if persist and (error.may_have_applied or rejected_by_gateway):
            add_lost_render(session, error.sent, call.body)
        raise
