"""Limits a run's request rate and batch size after rejected or lost requests."""

import math

from pagr._errors import PagrError, RateLimitError
from pagr._http.backoff import compute_backoff

_INITIAL_BACKOFF, _MAX_BACKOFF = 0.5, 32.0
_MAX_RETRY_AFTER = 300.0
_MAX_PAUSES = 20
# With no Retry-After, the first eight pauses add up to 95 s, longer than the rate limit's window.
_MAX_LONG_PAUSES, _MAX_PAUSED_SECONDS = 8, 90.0
# After a lost response, the batch size doubles each time that this many in a row arrive.
_RESPONSES_TO_GROW = 40


class Throttle:
    def __init__(self, concurrency: int = 1, batch_size: int = 1) -> None:
        self.concurrency = self._max_concurrency = concurrency
        self.batch_size = self._max_batch_size = batch_size
        self.resume_at = -math.inf
        self._pause_count, self._paused_seconds = 0, 0.0
        self._response_count = 0

    def record_response(self) -> None:
        self._pause_count, self._paused_seconds = 0, 0.0
        self.concurrency = min(self.concurrency + 1, self._max_concurrency)
        self._response_count += 1
        if self._response_count >= _RESPONSES_TO_GROW:
            self.batch_size = min(2 * self.batch_size, self._max_batch_size)
            self._response_count = 0

    def record_lost_response(self) -> None:
        """Proving a request absent takes time for each of its rows, so send them one by one."""
        self.batch_size, self._response_count = 1, 0

    def pause(self, error: PagrError, now: float) -> bool:
        """Set `resume_at`, and continue with one request at a time. Return False to give up."""
        self.concurrency = 1
        is_in_doubt = error.sent and error.sent._details.rejected_by_gateway
        if isinstance(error, RateLimitError) and not is_in_doubt:
            self.batch_size = self._max_batch_size  # The API's limit counts requests, not rows.
        delay = error.retry_after
        if delay is not None and delay > _MAX_RETRY_AFTER:
            return False
        if now < self.resume_at:  # The request was already in flight when the pause began.
            self.resume_at = max(self.resume_at, now + (delay or 0))
            return True
        is_long = self._paused_seconds >= _MAX_PAUSED_SECONDS
        if self._pause_count >= (_MAX_LONG_PAUSES if is_long else _MAX_PAUSES):
            return False
        self._pause_count += 1
        if delay is None:
            delay = compute_backoff(self._pause_count, _INITIAL_BACKOFF, _MAX_BACKOFF)
        self._paused_seconds += delay
        self.resume_at = now + delay
        return True
