"""The sync driver's connection slots and worker threads.

They are safe to interrupt, unlike `threading.Semaphore` and `Thread.start`: see `pagr/_signals.py`.
"""

import contextvars
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

import msgspec

from pagr._redaction import OpaqueStruct
from pagr._signals import WAKE_INTERVAL, OutcomeQueue, call_without_signals

type Ticket = queue.SimpleQueue[None]


class ConnectionSlots(OpaqueStruct):
    """A first-come, first-served semaphore. The first `size` of `tickets` hold the slots.

    A caller appends its ticket at the start of a `try`, and removes it at the start of `finally`.
    Python runs no signal handler before those calls, but it could on entry to a Python method.
    """

    size: int
    tickets: list[Ticket] = msgspec.field(default_factory=list)

    def wait(self, ticket: Ticket, deadline: float) -> bool:
        """Return whether `ticket` acquired a slot before the deadline."""
        while ticket not in self.tickets[: self.size]:
            if (remaining := deadline - time.monotonic()) <= 0:
                return False
            try:  # noqa: SIM105
                ticket.get(timeout=min(remaining, WAKE_INTERVAL))
            except queue.Empty:
                pass
        return True

    def wake(self) -> None:
        """Call this after removing a ticket. If it is skipped, waiters wake by timeout."""
        for ticket in filter(queue.SimpleQueue.empty, self.tickets[: self.size]):
            ticket.put(None)


class WorkerGroup(OpaqueStruct):
    """The threads that one flow has started. They are cancelled when that flow ends."""

    cancelled: bool = False
    _running_count: int = 0
    _outcomes: OutcomeQueue = msgspec.field(default_factory=OutcomeQueue)

    def start(self, function: Callable[[], object]) -> None:
        call_without_signals(lambda: self._start_thread(function))
        self._running_count += 1

    def join(self, timeout: float | None) -> Any:
        if timeout is None and not self._running_count:
            raise RuntimeError("there is no worker to wait for")
        if (outcome := self._outcomes.get(timeout)) is None:
            return None
        self._running_count -= 1
        return outcome.unwrap()

    def _start_thread(self, function: Callable[[], object]) -> None:
        run, arguments = contextvars.copy_context().run, (self._outcomes.record, function)
        # A daemon, so that Ctrl-C ends the program without waiting for a render.
        threading.Thread(target=run, args=arguments, name="pagr-worker", daemon=True).start()
