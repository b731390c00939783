"""A command's output and exit code. Results go to stdout, and everything else to stderr."""

import contextlib
import enum
import io
import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Self, TextIO

from pagr import JournalError, PagrError, PagrFileError, PagrValueError

API_KEY_PATTERN = re.compile(r"pagr_(?:test|prod)_[^\s'\"]+")
_PASSWORD_PATTERN = re.compile(r":.*@|password\s*=", re.IGNORECASE | re.DOTALL)
# A shorter value of PAGR_API_KEY is a placeholder, and redacting it would remove ordinary words.
_MIN_API_KEY_LENGTH = 8


class ExitCode(enum.IntEnum):
    OK = 0
    NOT_OK = 1
    USAGE_ERROR = 2
    FAILURE = 3
    # What a shell reports for a program that SIGHUP, SIGINT, SIGPIPE or SIGTERM has terminated.
    HANGUP = 129
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143


class CommandError(Exception):
    """Ends a command with a one-line message. `details` are extra fields of the JSON error."""

    def __init__(
        self, message: str, exit_code: ExitCode = ExitCode.USAGE_ERROR, **details: object
    ) -> None:
        super().__init__(message)
        self.exit_code, self.details = exit_code, details

    @classmethod
    def from_pagr_error(cls, error: PagrError, advice: str = "", **details: object) -> Self:
        is_usage_error = isinstance(error, PagrValueError | JournalError | PagrFileError)
        fields = ("status_code", "code", "request_id", "may_have_applied")
        error_fields = {"type": type(error).__name__} | {
            name: getattr(error, name) for name in fields
        }
        failure = cls(f"{error.message.rstrip('.?')}. {advice}" if advice else error.message)
        failure.details = error_fields | details
        if not is_usage_error or failure.details["may_have_applied"]:
            failure.exit_code = ExitCode.FAILURE
        return failure


class StdoutClosedError(Exception):
    """The process that reads stdout, such as `head`, has closed the pipe."""


class Output:
    def __init__(self, arguments: Sequence[str]) -> None:
        # Not taken from the parser, because a usage error must be JSON too.
        options = arguments[: arguments.index("--")] if "--" in arguments else arguments
        self.is_json = "--json" in options
        key = os.environ.get("PAGR_API_KEY", "").strip()
        self.api_key = key if len(key) >= _MIN_API_KEY_LENGTH else None
        self._passwords = [
            value for value in get_argument_values(arguments) if _PASSWORD_PATTERN.search(value)
        ]
        # A progress bar replaces this, to print notes above itself.
        self.write_stderr: Callable[[str], object] = _write_stderr
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")

    def print_result(self, data: Mapping[str, object], lines: Iterable[str] = ()) -> None:
        """Print a command's result: `data` with --json, or else `lines`."""
        if self.is_json:
            self.print_json(data)
        else:
            for line in lines:
                self.print_line(line)

    def print_json(self, data: Mapping[str, object]) -> None:
        self._write_stdout(json.dumps(data, indent=2))

    def print_line(self, text: str) -> None:
        """Print a line of a result as soon as it is known. With --json, this prints nothing."""
        if not self.is_json:
            self._write_stdout(escape_unprintable(text))

    def print_note(self, text: str) -> None:
        """Print to stderr. If stderr is closed, the command continues."""
        try:
            self.write_stderr(escape_unprintable(self._redact_text(text)))
        except OSError:
            discard_stream(sys.stderr)

    def print_error(
        self, error: CommandError, result: Mapping[str, object] | None = None
    ) -> ExitCode:
        """Print an error. With --json, it is added to the partial `result`."""
        message = self._redact_text(str(error))
        # Also with --json: stdout may be what failed, and the line may name a paid document.
        self.print_note(f"pagr: {message}")
        details = {"message": message, **error.details}
        with contextlib.suppress(StdoutClosedError, CommandError):
            self.print_result({**(result or {}), "ok": False, "error": details})
        return error.exit_code

    @contextlib.contextmanager
    def forward_warnings(self) -> Iterator[None]:
        """Print the SDK's warnings, such as a lost response or a retry, to stderr."""
        logger, handler = logging.getLogger("pagr"), _StderrLogHandler(self)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)

    def _write_stdout(self, text: str) -> None:
        with translate_stdout_errors():
            print(text.replace(self.api_key, "***") if self.api_key else text, flush=True)

    def _redact_text(self, text: str) -> str:
        return API_KEY_PATTERN.sub(
            "***", redact_secrets(text, [*self._passwords, self.api_key or ""])
        )


@contextlib.contextmanager
def translate_stdout_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        discard_stream(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise StdoutClosedError from None
        raise CommandError(f"cannot write to stdout: {error.strerror}", ExitCode.FAILURE) from None


class _StderrLogHandler(logging.Handler):
    def __init__(self, output: Output) -> None:
        super().__init__(logging.WARNING)
        self._output = output

    def emit(self, record: logging.LogRecord) -> None:
        self._output.print_note(record.getMessage())


def _write_stderr(text: str) -> None:
    if sys.stderr is not None:  # `print` would fall back to stdout.
        print(text, file=sys.stderr, flush=True)


def get_argument_values(arguments: Sequence[str]) -> list[str]:
    """Return `arguments`, with each `--name=value` reduced to its value."""
    return [re.sub(r"^--[\w-]+=", "", argument) for argument in arguments]


def redact_secrets(text: str, secrets: Iterable[str]) -> str:
    """Replace each of `secrets` in `text`, both verbatim and as `repr` escapes it."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***").replace(repr(secret)[1:-1], "***")
    return text


def escape_unprintable(text: str) -> str:
    """Return `text` as one line, with escapes for characters that a terminal would interpret."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def discard_stream(stream: TextIO) -> None:
    """Redirect `stream` to the null device, or the flush at exit fails again with a traceback."""
    with contextlib.suppress(OSError), open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), stream.fileno())
