"""Derives the status of an undecided key from the journal, without the server."""

from pagr._generated.models import RenderDocument
from pagr._pay_once.context import RequestDeadline
from pagr._pay_once.identity import names
from pagr._pay_once.identity.idempotency_token import compute_token, contains_token
from pagr._pay_once.journal.records import Observations, Record, RecordState
from pagr._pay_once.recovery.time_window import ClockReadings, compute_window

# A call that is still running decides a key within this long of its deadline.
_DECISION_SECONDS = 120.0


def is_waiting(record: Record, now: float) -> bool:
    """Return whether a running call may yet decide the key. `now` is on the journal's clock."""
    timing = record.get_attempt().timing
    deadline = timing.started_at + timing.total_seconds
    return record.state is not RecordState.UNCERTAIN and now < deadline + _DECISION_SECONDS


def describe_state(record: Record, now: float) -> str:
    if record.state is RecordState.UNCERTAIN:
        return record.get_attempt().reason or "the document list could not decide it"
    if not is_waiting(record, now):
        return (
            "the call that sent it ended without learning the outcome, so it may be charged. "
            "Run it again, which polls for its document before it sends"
        )
    if record.state is RecordState.SENDING:
        return "a call is sending it, or was sending it when it was killed"
    return "its response was lost, and the server may still be rendering it"


def get_time_range(record: Record) -> tuple[float, float]:
    """Return the earliest and the latest `renderedAt` that the key's document can have."""
    timing = record.get_attempt().timing
    server_time = timing.server_started_at or timing.started_at
    start = ClockReadings(monotonic=0, shared=timing.started_at, server=server_time)
    window = compute_window(timing, RequestDeadline(0), start, Observations(has_clock_offsets=True))
    return window.earliest, window.latest


def has_expected_name(record: Record, document: RenderDocument) -> bool:
    """Return whether the document has the key's token or name, or neither is known."""
    attempt, name = record.get_attempt(), document.document_name
    if attempt.has_token:
        return contains_token(
            name, compute_token(record.environment, record.key, record.fingerprint)
        )
    return attempt.name_hash in (None, names.hash_name(names.normalize_name(name)))
