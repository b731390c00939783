"""Turns SIGINT, SIGTERM and SIGHUP into an exception or, during a run, into a request to stop."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from types import FrameType

from pagr._cli.output import CommandError, ExitCode

# A wrapper such as `timeout` forwards a signal that the process group has also received.
_DUPLICATE_SIGNAL_SECONDS = 0.05
# By name, since Windows has no SIGHUP.
_OUTCOMES = {
    "SIGINT": ("interrupted", ExitCode.INTERRUPTED),
    "SIGTERM": ("terminated", ExitCode.TERMINATED),
    "SIGHUP": ("the terminal was closed", ExitCode.HANGUP),
}


class SignalHandler:
    def __init__(self) -> None:
        self._signal: signal.Signals | None = None
        self._received_at = 0.0
        self._defers_first_signal = False

    @property
    def has_signal(self) -> bool:
        return self._signal is not None

    @contextlib.contextmanager
    def install_handlers(self) -> Iterator[None]:
        """Make each signal raise `KeyboardInterrupt`, unless it is ignored, as under nohup."""
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (s for s in signal.Signals if s.name in _OUTCOMES):
                    if signal.getsignal(number) not in (signal.SIG_IGN, None):
                        previous = signal.signal(number, self._handle_signal)
                        stack.callback(signal.signal, number, previous)
            yield

    def defer_first_signal(self) -> None:
        """From now on, the first signal only sets `has_signal`. A second one still raises."""
        self._defers_first_signal = True

    def build_error(self, advice: str = "", **details: object) -> CommandError:
        message, exit_code = _OUTCOMES[(self._signal or signal.SIGINT).name]
        return CommandError(f"{message}. {advice}" if advice else message, exit_code, **details)

    def _handle_signal(self, number: int, frame: FrameType | None) -> None:
        received = signal.Signals(number)
        if self._signal is None:
            self._signal, self._received_at = received, time.monotonic()
            if not self._defers_first_signal:
                raise KeyboardInterrupt
            return
        # A closing terminal sends SIGHUP several times, through the shell and the kernel.
        is_duplicate = time.monotonic() - self._received_at < _DUPLICATE_SIGNAL_SECONDS
        if not is_duplicate and received.name != "SIGHUP":
            raise KeyboardInterrupt
