"""The client's clock, and the parsing of HTTP dates."""

import datetime as dt
import email.utils
import time


class Clock:
    """The clock for backoffs, polls and the journal. Tests pass a subclass that skips waits.

    The timeout of a single attempt always uses real time.
    """

    def time(self) -> float:
        """Return the seconds since the epoch."""
        return time.time()

    def monotonic(self) -> float:
        """Return the value of a monotonic clock, in seconds."""
        return time.monotonic()

    def begin_wait(self, seconds: float) -> float:
        """Start a wait, and return how many real seconds the client should sleep for it."""
        return seconds


# The `pagr_sandbox` fixture registers its clock here for the duration of a test. The key is the
# base URL, so that a client of any other server keeps real time.
CLOCKS_BY_BASE_URL: dict[str, Clock] = {}


def parse_http_date(text: str) -> float | None:
    """Return the POSIX timestamp of an HTTP date, or None if `text` is malformed."""
    try:
        parsed = email.utils.parsedate_to_datetime(text)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=dt.UTC)).timestamp()
    except ValueError, OverflowError, IndexError:
        return None
