"""The policy for signal handlers, which can raise any class in the main thread at almost any line.

Celery raises `SoftTimeLimitExceeded`, Ctrl-C `KeyboardInterrupt`, and many programs `TimeoutError`.
Such an exception must reach the caller unchanged and immediately. There are two rules:

- Code that translates an exception, with `raise ... from error`, needs no check. At the boundary,
  in the driver, `unwrap_signal_exception` finds the handler's exception in the chain.
- Code that swallows an exception, or that translates one outside a driver, first calls
  `reraise_signal_exception`.

The `threading` classes that are written in Python (Condition, Semaphore, Event, and so Future and
Thread.start) can be interrupted with their lock held. Code that uses them runs on another thread,
while the main thread waits on a `queue.SimpleQueue`, whose methods are single calls into C.

An exception that a handler raises at a loop's backward jump can skip the `try` around that loop, if
the iteration ends in a condition. So inside a `try` that releases something, a loop is `while True`
or is in a function of its own.
"""

import _thread
import contextvars
import inspect
import itertools
import math
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

import msgspec

from pagr import _redaction
from pagr._redaction import OpaqueStruct

# On Windows, a signal does not interrupt a wait on a lock or a socket, so waits are this short.
WAKE_INTERVAL = 0.25


def unwrap_signal_exception(error: BaseException, handled: BaseException | None) -> None:
    """The boundary check: if `error` is or wraps a signal handler's exception, raise that one.

    `handled` is `sys.exception()` from before the call. It belongs to the caller, and is skipped.
    """
    for link in _redaction.list_exception_chain(error, handled):
        if _is_raised_by_signal_handler(link):
            _discard_partial_imports(link)
            _reraise(link, error)


def reraise_signal_exception(error: BaseException) -> None:
    """Call this before swallowing `error`. It raises if a signal handler is its origin or cause."""
    for link in _redaction.list_exception_chain(error):
        if _is_raised_by_signal_handler(link):
            _reraise(link, error)
        if link.__cause__ is None:  # A context may be an exception that the caller is handling.
            return


def _reraise(signal_exception: BaseException, error: BaseException) -> NoReturn:
    if signal_exception is error:
        raise error
    raise signal_exception from signal_exception.__cause__  # Hides the wrapper from the traceback.


def _discard_partial_imports(error: BaseException) -> None:
    """Remove the submodules of each package whose import `error` interrupted.

    Python removes only the package. Its next import would not bind the remaining submodules as
    attributes, so a lazily imported library, such as tenacity, would stay broken.
    """
    for frame, _ in traceback.walk_tb(error.__traceback__):
        package = frame.f_globals.get("__name__")
        if frame.f_code.co_name == "<module>" and package not in sys.modules:
            for name in [name for name in sys.modules.copy() if name.startswith(f"{package}.")]:
                sys.modules.pop(name, None)


def _is_raised_by_signal_handler(error: BaseException) -> bool:
    """Return whether the traceback of `error` includes a signal handler's frame."""
    if isinstance(error, KeyboardInterrupt):  # Its default handler is in C, and has no frame.
        return True
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    installed = _get_handler_code_objects()
    return any(frame.f_code in installed for frame in frames) or any(
        _has_frame_argument(frame, caller) for caller, frame in itertools.pairwise(frames)
    )


def _get_handler_code_objects() -> set[object]:
    code_objects = set()
    for signal_number in signal.valid_signals():
        handler = signal.getsignal(signal_number)
        function = getattr(handler, "func", handler)  # A `functools.partial`.
        if callable(function):
            method = function if inspect.isroutine(function) else type(function).__call__
            code_objects.add(getattr(method, "__code__", None))
    return code_objects


def _has_frame_argument(frame: FrameType, caller: FrameType) -> bool:
    """Detect a handler that was uninstalled: it has the interrupted frame as an argument."""
    names, varargs_name, _, values = inspect.getargvalues(frame)
    varargs = values.get(varargs_name or "")
    arguments = [*map(values.get, names), *(varargs if isinstance(varargs, tuple) else ())]
    return any(argument is caller for argument in arguments)


def call_without_signals[T](function: Callable[[], T]) -> T:
    """Call a function where no handler can interrupt it. The caller can still be interrupted."""
    if threading.get_ident() != threading.main_thread().ident:
        return function()
    pending: Pending[T] = Pending()
    _thread.start_new_thread(contextvars.copy_context().run, (pending.record, function))
    return pending.result()


class Outcome(OpaqueStruct):
    """The return value or the exception of a function."""

    result: Any
    error: BaseException | None

    def unwrap(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.result


class OutcomeQueue(OpaqueStruct):
    """Passes the results and exceptions of functions from their threads to a waiting thread."""

    _queue: queue.SimpleQueue[Outcome] = msgspec.field(default_factory=queue.SimpleQueue)

    def record(self, function: Callable[[], object]) -> None:
        try:
            outcome = Outcome(function(), None)
        except BaseException as error:
            outcome = Outcome(None, error)
        self.put(outcome)

    def put(self, outcome: Outcome) -> None:
        self._queue.put(outcome)

    def get(self, timeout: float | None) -> Outcome | None:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            remaining = max(deadline - time.monotonic(), 0)
            try:
                return self._queue.get(timeout=min(remaining, WAKE_INTERVAL))
            except queue.Empty:
                if remaining <= WAKE_INTERVAL:
                    return None


class Pending[T](OutcomeQueue):
    """One outcome for one waiter: a `Future` that is safe to interrupt."""

    _done_callback: Callable[[], object] | None = None

    def put(self, outcome: Outcome) -> None:
        self._queue.put(outcome)
        if self._done_callback is not None:
            self._done_callback()

    def set_done_callback(self, callback: Callable[[], object]) -> None:
        """Call `callback`, from any thread and at least once, when `result` would not block."""
        self._done_callback = callback
        if not self._queue.empty():
            callback()

    def result(self) -> T:
        outcome = self.get(None)
        assert outcome is not None
        result: T = outcome.unwrap()
        return result
