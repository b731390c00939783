"""`pagr run`: calls `render_many` or `plan_many` with the documents of a file."""

import contextlib
import operator
from typing import Any
from uuid import UUID

import attrs

from pagr import PagrApiClient, PagrError, RunReport
from pagr._cli import destinations, summary
from pagr._cli.output import CommandError, ExitCode, Output, StdoutClosedError
from pagr._cli.progress import RunProgress
from pagr._cli.rows import InputOptions, Rows, load_rows
from pagr._cli.signals import SignalHandler

_RESUME_ADVICE = "Run the same command to resume; no row is charged twice"


@attrs.frozen(kw_only=True)
class RunOptions:
    template_id: UUID
    input: InputOptions
    journal: str = attrs.field(repr=False)
    output_directory: str | None = attrs.field(repr=False)
    report_path: str | None = attrs.field(repr=False)
    max_pages: int | None
    language: str | None
    version: int | None
    concurrency: int
    unique_names: bool


@attrs.frozen(kw_only=True)
class RunCommand:
    _client: PagrApiClient
    _output: Output
    _signals: SignalHandler
    _options: RunOptions

    def plan_rows(self) -> ExitCode:
        output = self._output
        if self._options.report_path is not None:
            output.print_note("--report is ignored, since a dry run writes no file. See --json.")
        with self._load_rows() as rows:
            output.print_note(
                f"Checking {len(rows)} document(s). A dry run charges nothing and writes no file."
            )
            plan = self._client.plan_many(rows=rows, **self._build_arguments())
        summary.print_summary(output, plan, rows)
        return self._print_result(summary.build_json(plan, rows))

    def render_rows(self) -> ExitCode:
        options = self._options
        with self._load_rows() as rows:
            if options.report_path is not None:
                inputs = {"the rows": options.input.path, "the journal": options.journal}
                destinations.check_file("--report", options.report_path, inputs)
            if options.output_directory is not None:
                destinations.check_directory("--out", options.output_directory)
            if rows.unknown_columns:
                self._output.print_note(summary.describe_unknown_columns(rows))
            report, failure = self._render_many(rows)

        # The file is written first, since printing ends the command if stdout is closed.
        if report_failure := self._write_report(report, rows):
            if failure:
                self._output.print_note(f"pagr: {report_failure}")
            failure = failure or report_failure
        if failure is None and self._signals.has_signal:
            failure = self._signals.build_error(_RESUME_ADVICE, may_have_applied=True)
        if failure is None:
            summary.print_summary(self._output, report, rows)
            return self._print_result(summary.build_json(report, rows))
        # A signal may also have closed stdout. The exit code is still that of the failure.
        with contextlib.suppress(StdoutClosedError, CommandError):
            summary.print_summary(self._output, report, rows)
        return self._output.print_error(failure, summary.build_json(report, rows))

    def _load_rows(self) -> contextlib.AbstractContextManager[Rows]:
        template_id, version = self._options.template_id, self._options.version
        return load_rows(
            self._options.input,
            lambda: self._client.get_template_version(template_id, version).sample_data,
        )

    def _build_arguments(self) -> dict[str, Any]:
        """Return the arguments that `plan_many` and `render_many` share."""
        options = self._options
        has_language_field = options.input.language_field is not None
        return {
            "template_id": options.template_id,
            "key": operator.attrgetter("key"),
            "journal": options.journal,
            "out_dir": options.output_directory,
            "max_pages": options.max_pages,
            "language": operator.attrgetter("language") if has_language_field else options.language,
            "version": options.version,
            "unique_names": options.unique_names,
        }

    def _render_many(self, rows: Rows) -> tuple[RunReport, CommandError | None]:
        progress = RunProgress(self._output, len(rows))

        def should_stop() -> bool:
            if has_signal := self._signals.has_signal:
                progress.announce_stop()
            return has_signal

        self._signals.defer_first_signal()
        try:
            with progress.display_progress():
                report = self._client.render_many(
                    rows=rows,
                    concurrency=self._options.concurrency,
                    should_stop=should_stop,
                    on_progress=progress.record_entry,
                    on_wait=progress.record_wait,
                    **self._build_arguments(),
                )
        except KeyboardInterrupt:
            advice = f"Requests in flight may be charged. No report was written. {_RESUME_ADVICE}"
            raise self._signals.build_error(advice, may_have_applied=True) from None
        except PagrError as error:
            if (partial := error.report) is None:
                raise
            # --out was checked before, so an OSError comes from saving a document that is paid for.
            has_sent = partial.rendered or partial.uncertain or isinstance(error, OSError)
            if has_sent or partial.charged or error.may_have_applied:
                failure = CommandError.from_pagr_error(error, _RESUME_ADVICE, may_have_applied=True)
                return partial, failure
            return partial, CommandError.from_pagr_error(error)
        return report, None

    def _write_report(self, report: RunReport, rows: Rows) -> CommandError | None:
        if self._options.report_path is None:
            return None
        try:
            summary.write_csv(report, rows, self._options.report_path)
        except PagrError as error:
            advice = "Run the same command to write the report"
            return CommandError.from_pagr_error(error, advice, may_have_applied=True)
        return None

    def _print_result(self, result: dict[str, Any]) -> ExitCode:
        self._output.print_result(result)
        return ExitCode.OK if result["ok"] else ExitCode.NOT_OK
