"""Stops a run early, and records the cause."""

from collections.abc import Callable

from pagr._http.effects import CallHook, Flow
from pagr._http.session import validate_hook
from pagr._pay_once.bulk.report import StopCause
from pagr._pay_once.context import CallContext

_SHOULD_STOP_INTERVAL = 0.2


class StopControl:
    def __init__(self, context: CallContext, should_stop: Callable[[], object] | None) -> None:
        self._context, self._should_stop = context, validate_hook("should_stop", should_stop)
        self.cause: StopCause | None = None
        self.reason = ""

    def stop_sending(self, cause: StopCause, reason: str) -> None:
        """Tasks are still matched with the journal, recovered and downloaded."""
        self._context.can_send = False
        if self.cause is None:
            self.cause, self.reason = cause, reason

    def stop_run(self, cause: StopCause, reason: str) -> None:
        """Only the requests in flight are finished."""
        self._context.can_send, self._context.is_stopped = False, True
        self.cause, self.reason = cause, reason

    def poll_should_stop(self) -> Flow[bool]:
        """Return whether the run is stopped."""
        hook = None if self._context.is_stopped else self._should_stop
        if hook and (yield CallHook(lambda _: hook(), None)):
            self.stop_run("should_stop", "the run was stopped")
        return self._context.is_stopped

    def limit_wait(self, seconds: float) -> float:
        """Return how long the run may wait before it must poll `should_stop` again."""
        # Without the addition, rounding could keep a simulated clock from reaching its target.
        seconds = seconds + 1e-6 if seconds > 0 else 0
        is_polling = self._should_stop and not self._context.is_stopped
        return min(seconds, _SHOULD_STOP_INTERVAL) if is_polling else seconds
