"""The protocol between flows and drivers.

A flow is a generator that decides what happens and does no I/O. It yields effects. A driver
executes each one, with blocking calls or on asyncio, and sends the result back into the flow.
So the logic is written once, for both clients.

If an effect raises an `Exception`, the driver throws it into the flow. Cancellation, Ctrl-C and
whatever a signal handler raises propagate to the caller instead, and the flow is closed.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any

from pagr._errors import PagrError
from pagr._http.exchange import Exchange
from pagr._redaction import OpaqueStruct
from pagr._signals import Pending


class Resume(OpaqueStruct):
    """Continue reading a paused streaming response. A flow has at most one at a time."""

    exchange: Exchange


class Sleep(OpaqueStruct):
    """Wait on the client's clock."""

    seconds: float
    # If this wait is a backoff, the error of the attempt that will be retried.
    retrying: PagrError | None = None


class RunBlocking(OpaqueStruct):
    """Call a blocking function. The async driver runs it in a thread, to completion."""

    function: Callable[[], Any]


class AwaitPending(OpaqueStruct):
    """Wait for a result from another thread, which continues even if the flow is closed."""

    pending: Pending[Any]


class CallHook(OpaqueStruct):
    """Call a user's function, and send its result back. The async driver awaits an awaitable."""

    hook: Callable[[Any], object]
    value: object


class NotifyHook(OpaqueStruct):
    """Call `on_response`. The async driver runs an awaitable result as its own task."""

    hook: Callable[[Any], object]
    event: object


class Emit[T](OpaqueStruct):
    """Yield `records` to the caller of a method that returns an iterator."""

    records: Sequence[T]


class StartWorker(OpaqueStruct):
    """Run another flow concurrently, as a worker. It is cancelled if its parent ends first.

    A thread cannot be interrupted. Once cancelled it sends no new request, but it still executes
    `RunBlocking`, `AwaitPending` and `NotifyHook`, so that it can record what it has paid for.
    """

    flow: Flow[Any]


class JoinWorker(OpaqueStruct):
    """Return the next worker's result, or None if none finishes within `timeout` real seconds."""

    timeout: float | None


type Effect = (
    Exchange
    | Resume
    | Sleep
    | RunBlocking
    | AwaitPending
    | CallHook
    | NotifyHook
    | Emit[Any]
    | StartWorker
    | JoinWorker
)
type Flow[T] = Generator[Effect, Any, T]
# A flow that emits values of type T. Its client method returns an iterator of them.
type Stream[T] = Generator[Effect | Emit[T], Any]


def run_blocking[T](function: Callable[[], T]) -> Flow[T]:
    result: T = yield RunBlocking(function)
    return result


def await_pending[T](pending: Pending[T]) -> Flow[T]:
    result: T = yield AwaitPending(pending)
    return result
