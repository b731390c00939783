"""The `pagr` command. This module imports without the `cli` extra, to report that it is missing."""

import importlib.util
import sys
from collections.abc import Sequence

import pagr
from pagr._cli.output import CommandError, ExitCode, Output, StdoutClosedError
from pagr._cli.signals import SignalHandler
from pagr._errors import describe_missing_extra
lazy from pagr._cli import app


def main(arguments: Sequence[str] | None = None, *, clock: pagr.Clock | None = None) -> int:
    """Run one command, and return its exit code. Tests pass a `clock` that skips the waits."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return _run_command(arguments, Output(arguments), clock)
    except StdoutClosedError:
        return ExitCode.PIPE_CLOSED


def _run_command(arguments: Sequence[str], output: Output, clock: pagr.Clock | None) -> int:
    signals = SignalHandler()
    try:
        with signals.install_handlers(), output.forward_warnings():
            _require_extra()
            return app.invoke_command(arguments, app.Invocation(output, signals, clock))
    except CommandError as error:
        return output.print_error(error)
    except pagr.PagrError as error:
        return output.print_error(CommandError.from_pagr_error(error))
    except KeyboardInterrupt:
        return output.print_error(signals.build_error())


def _require_extra() -> None:
    try:
        # Another package may have installed a Typer that is too old to have this.
        from typer import TyperException  # noqa: F401

        is_installed = all(map(importlib.util.find_spec, ["rich", "python_calamine"]))
    except ImportError:
        is_installed = False
    if not is_installed:
        raise CommandError(f"this command {describe_missing_extra('cli')}")
