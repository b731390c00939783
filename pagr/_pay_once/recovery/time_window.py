"""Locates a request on the server's clock, which stamps the document list.

Three clocks bear on it: this process's monotonic clock, the clock that the journal's users share,
and the server's `Date`. The last two can step. So a duration is always measured on one clock, and
where clocks disagree, the earliest start and the latest end count.
"""

from collections.abc import Iterable

import attrs

from pagr._errors import PagrDecodeError
from pagr._http.sent import Timing
from pagr._http.session import Session
from pagr._pay_once.context import RequestDeadline
from pagr._pay_once.journal.records import Observations

# A document stamped this long before a request, or after its end, could still be the request's.
_MARGIN = 60.0
# The margin where nothing has checked a clock, which may have stepped or be in another time zone.
_UNCHECKED_MARGIN = 24 * 3600.0
# Clocks that are closer than this only differ by noise, or by a proxy's own `Date`.
_CLOCK_NOISE = 10.0
# `Date` is truncated to the second, and two responses may have it from different machines.
_DATE_MARGIN = 5.0
# A correct `Date` is behind by up to a second, plus the time that its response took to arrive.
_DATE_RESOLUTION = 2.0
_MIN_POLL_INTERVAL, _MAX_POLL_INTERVAL, _OVERDUE_POLL_INTERVAL = 0.5, 60.0, 10.0


@attrs.frozen(kw_only=True)
class ClockReadings:
    """One instant on each clock."""

    monotonic: float
    shared: float
    server: float


@attrs.frozen(kw_only=True)
class TimeWindow:
    """The range of `renderedAt` that a request's document can have."""

    # A name can only identify a document from this range.
    start: float
    end: float
    # A document from outside this wider range cannot be the request's.
    earliest: float
    latest: float
    # How much longer the server may be working on the request. Negative once it has passed.
    seconds_left: float
    # A part of the wider range that no clock assigns to the request.
    gap: tuple[float, float] = (0.0, 0.0)

    def contains(self, timestamp: float) -> bool:
        is_in_gap = self.gap[0] < timestamp < self.gap[1]
        return self.earliest <= timestamp <= self.latest and not is_in_gap

    def get_poll_interval(self, server_time: float, list_lag: float = 0) -> float:
        """Return the request's age, so that the waits double, or the time to its deadline."""
        interval = min(max(server_time - self.start - 2, _MIN_POLL_INTERVAL), _MAX_POLL_INTERVAL)
        seconds_left = self.seconds_left + list_lag
        return min(interval, seconds_left + 0.001 if seconds_left > 0 else _OVERDUE_POLL_INTERVAL)


def get_server_time(session: Session, monotonic_time: float) -> float:
    if (timestamp := session.server_clock.last_reading.get_server_time(monotonic_time)) is None:
        raise PagrDecodeError("the responses have no Date header, so the server's time is unknown")
    return timestamp


def compute_window(
    timing: Timing, deadline: RequestDeadline, now: ClockReadings, observations: Observations
) -> TimeWindow:
    measured = None
    if deadline.started_at is not None:
        measured = now.server - (now.monotonic - deadline.started_at)
    by_shared_clock = now.server - (now.shared - timing.started_at)
    # The best estimate comes first.
    starts = [s for s in (measured, timing.server_started_at, by_shared_clock) if s is not None]
    before = after = _UNCHECKED_MARGIN
    if len(starts) > 1:
        before = _MARGIN + observations.seconds_behind
        after = _MARGIN + observations.seconds_ahead if observations.has_clock_offsets else after
    earliest, gap = min(starts) - before, (0.0, 0.0)
    # Until a response has compared `Date` with `renderedAt`, the local clock may be the right one.
    local_earliest = timing.started_at - _MARGIN
    if not observations.has_clock_offsets and 0 < earliest - local_earliest < _UNCHECKED_MARGIN:
        gap = timing.started_at + timing.total_seconds + _MARGIN, earliest
        earliest = local_earliest
    return TimeWindow(
        start=_compute_start(starts, timing.started_at, observations),
        end=starts[0] + timing.total_seconds + _CLOCK_NOISE,
        earliest=earliest,
        latest=max(starts) + timing.total_seconds + after,
        seconds_left=_compute_seconds_left(timing, deadline, now),
        gap=gap,
    )


def merge_windows(windows: Iterable[TimeWindow]) -> list[tuple[float, float]]:
    """Return the disjoint time ranges that cover `windows`."""
    ranges: list[tuple[float, float]] = []
    for start, end in sorted((window.earliest, window.latest) for window in windows):
        if ranges and start <= ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(ranges[-1][1], end)
        else:
            ranges.append((start, end))
    return ranges


def _compute_start(starts: list[float], local_start: float, observations: Observations) -> float:
    """`Date` may come from a proxy whose clock is a little ahead of the one behind `renderedAt`.

    So the start is tight only if a response or the local clock has shown that `Date` is correct.
    """
    best = starts[0]
    is_checked = observations.has_clock_offsets or abs(local_start - best) < _DATE_RESOLUTION
    if observations.seconds_behind or not is_checked:
        return best - _CLOCK_NOISE
    # `renderedAt` may be truncated to the second.
    return min(start for start in (*starts, local_start) if start > best - _CLOCK_NOISE) - 1


def _compute_seconds_left(timing: Timing, deadline: RequestDeadline, now: ClockReadings) -> float:
    seconds_left = deadline.ends_at - now.monotonic
    if deadline.started_at is not None:
        return seconds_left
    by_other_clocks = timing.started_at + timing.total_seconds - now.shared
    if timing.server_started_at is not None:
        by_date = timing.server_started_at + timing.total_seconds + _DATE_MARGIN - now.server
        by_other_clocks = max(by_other_clocks, by_date)
    return min(seconds_left, by_other_clocks)
