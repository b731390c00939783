"""The sandbox's clock. A client's wait advances it immediately, for the server too."""

import contextlib
import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import attrs

from pagr._http.clock import Clock


@attrs.frozen
class StoppedClock(Clock):
    """A constant time source, with which a `Timeline` advances only explicitly."""

    epoch: float = 1_800_000_000.0

    def time(self) -> float:
        return self.epoch

    def monotonic(self) -> float:
        return 0.0

    def begin_wait(self, seconds: float) -> float:
        return 0.0


@attrs.define(eq=False, repr=False, slots=False)
class Timeline(Clock):
    """The source's time plus all skipped time, and the server's scheduled actions."""

    source: Clock = attrs.Factory(Clock)
    # How far the server's clock is ahead of the clients'.
    skew: float = 0.0
    # Called with the delay of each new action, so that a real timer can run it.
    on_schedule: Callable[[float], object] = lambda seconds: None
    _skipped: float = attrs.field(init=False, default=0.0)
    _skip_lock: threading.Lock = attrs.field(init=False, factory=threading.Lock)
    _state_lock: threading.RLock = attrs.field(init=False, factory=threading.RLock)
    _actions: list[tuple[float, int, Callable[[], None]]] = attrs.field(init=False, factory=list)
    _sequence: Iterator[int] = attrs.field(init=False, factory=itertools.count)
    # Seconds since the running action was due. They are subtracted from the server's time.
    _action_delay: float = attrs.field(init=False, default=0.0)

    def time(self) -> float:
        return self.source.time() + self._skipped

    def monotonic(self) -> float:
        return self.source.monotonic() + self._skipped

    def begin_wait(self, seconds: float) -> float:
        # A short real sleep, so that a polling loop lets other threads run.
        real_seconds = self.source.begin_wait(min(seconds, 0.001))
        self._skip_time(seconds - real_seconds)
        return real_seconds

    def get_server_time(self) -> datetime:
        return datetime.fromtimestamp(self.time() + self.skew - self._action_delay, UTC)

    def get_server_monotonic(self) -> float:
        return self.monotonic() - self._action_delay

    def call_later(self, seconds: float, action: Callable[[], None]) -> float:
        """Schedule an action, and return the monotonic time at which it is due."""
        due = self.get_server_monotonic() + seconds
        heapq.heappush(self._actions, (due, next(self._sequence), action))
        self.on_schedule(seconds)
        return due

    def next_due(self) -> float:
        """Return the monotonic time of the next action, or infinity if there is none."""
        return self._actions[0][0] if self._actions else float("inf")

    def advance(self, seconds: float) -> None:
        self._skip_time(max(seconds, 0.0))
        self.run_due_actions()

    def advance_to(self, monotonic_time: float) -> None:
        """Advance the clock to `monotonic_time`, unless that has passed."""
        self._skip_time(max(monotonic_time - self.monotonic(), 0.0))
        # The sum in `monotonic` may have rounded down.
        self._run_actions(until=max(monotonic_time, self.monotonic()))

    def run_due_actions(self) -> None:
        """Run the actions that are due. Each sees the server's time at which it was due."""
        self._run_actions(until=self.monotonic())

    @contextlib.contextmanager
    def lock_state(self) -> Iterator[None]:
        """Run the due actions, and hold the lock on the server's state during the block."""
        with self._state_lock:
            self.run_due_actions()
            yield

    def _skip_time(self, seconds: float) -> None:
        with self._skip_lock:
            self._skipped += seconds

    def _run_actions(self, until: float) -> None:
        with self._state_lock:
            while self.next_due() <= until:
                due, _, action = heapq.heappop(self._actions)
                previous_delay, self._action_delay = self._action_delay, self.monotonic() - due
                try:
                    action()
                finally:
                    self._action_delay = previous_delay
