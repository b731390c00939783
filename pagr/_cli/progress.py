"""Shows a run's progress and waits: as a bar on a terminal, and as plain lines elsewhere."""

import contextlib
import functools
import sys
import time
from collections.abc import Iterator

lazy import rich.console
lazy import rich.live
lazy import rich.progress
lazy import rich.table
lazy import rich.text

from pagr import RunEntry, RunWait
from pagr._cli.output import Output

_LINE_INTERVAL_SECONDS = 10


class RunProgress:
    def __init__(self, output: Output, row_count: int) -> None:
        self._output, self._row_count = output, row_count
        self._done_count = self._failed_count = 0
        self._waits: dict[str, RunWait] = {}
        self._last_line_at = time.monotonic()
        self._has_bar = self._is_stopping = False

    @contextlib.contextmanager
    def display_progress(self) -> Iterator[None]:
        # Rich alone would also draw into a log when FORCE_COLOR is set.
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        if is_terminal and (console := rich.console.Console(stderr=True)).is_interactive:
            with self._display_bar(console):
                yield
        else:
            self._print_count()
            try:
                yield
            finally:
                self._print_count(self._describe_failures())

    def record_entry(self, entry: RunEntry) -> None:
        if entry.status == "pending":
            return
        self._done_count += 1
        self._failed_count += entry.status != "rendered"
        if not self._has_bar and time.monotonic() - self._last_line_at >= _LINE_INTERVAL_SECONDS:
            self._print_count(self._describe_failures())

    def record_wait(self, wait: RunWait) -> None:
        # A new dict, because Rich's thread may be iterating over the old one.
        self._waits = self._waits | {wait.kind: wait}
        # The SDK logs each pause as a warning, which is printed already.
        if wait.rows and wait.kind != "paused" and not self._has_bar:
            self._print_count(str(wait))

    def announce_stop(self) -> None:
        if not self._is_stopping:
            self._is_stopping = True
            self._output.print_note(
                "Stopping after the requests in flight. A second signal (Ctrl-C) stops at once."
            )

    def _describe_failures(self) -> str:
        return f"{self._failed_count} not rendered" if self._failed_count else ""

    def _print_count(self, detail: str = "") -> None:
        self._last_line_at = time.monotonic()
        count = f"{self._done_count} of {self._row_count} rows done"
        self._output.print_note(f"{count}, {detail}" if detail else count)

    @contextlib.contextmanager
    def _display_bar(self, console: rich.console.Console) -> Iterator[None]:
        bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeElapsedColumn(),
        )
        task_id = bar.add_task("", total=self._row_count)

        def build_frame() -> rich.console.RenderableType:
            bar.update(task_id, completed=self._done_count)
            first_line = rich.table.Table.grid(padding=(0, 1))
            first_line.add_row(bar, rich.text.Text(self._describe_failures(), "red"))
            waits = (rich.text.Text(str(w), "yellow") for w in self._waits.values() if w.rows)
            return rich.console.Group(first_line, *waits)

        self._has_bar, write_stderr = True, self._output.write_stderr
        self._output.write_stderr = functools.partial(console.out, highlight=False)
        live = rich.live.Live(console=console, get_renderable=build_frame, transient=True)
        try:
            live.start(refresh=True)
            yield
        finally:
            with contextlib.suppress(OSError):  # The report is written even if the terminal closed.
                live.stop()
            self._output.write_stderr = write_stderr
