"""Derives the server's time from the `Date` headers of its responses."""

import functools

import attrs

from pagr._http.clock import Clock, parse_http_date

# Every response within a second has the same header.
_parse_date = functools.lru_cache(maxsize=4)(parse_http_date)


@attrs.define
class DateReading:
    """A `Date` header, and when it arrived on the monotonic clock."""

    date: str
    monotonic_time: float

    def get_server_time(self, monotonic_time: float) -> float | None:
        """Return the server's time at `monotonic_time`. `Date` makes it up to a second early."""
        timestamp = _parse_date(self.date)
        return None if timestamp is None else timestamp + monotonic_time - self.monotonic_time


class ServerClock:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.last_reading = DateReading("", 0.0)

    def record_date(self, date: str) -> None:
        if date:
            self.last_reading = DateReading(date, self._clock.monotonic())
