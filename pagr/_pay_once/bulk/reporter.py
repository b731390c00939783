"""Turns finished tasks into the report's entries, and calls the user's hooks."""

from collections.abc import Callable, Mapping, Sequence

from pagr._generated.enums import RenderEnvironment, RenderIssueSeverity, RenderIssueType
from pagr._generated.models import RenderIssue
from pagr._http.effects import CallHook, Flow
from pagr._http.session import validate_hook
from pagr._mixins.outcome import format_issues
from pagr._pay_once.bulk.report import RunEntry, RunReport, Status, StopCause
from pagr._pay_once.context import CallContext
from pagr._pay_once.journal.records import StoredDocument
from pagr._pay_once.recovery.waits import RunWait, WaitLog
from pagr._pay_once.server import to_datetime
from pagr._pay_once.task import RenderTask, TaskState

# Any other state is pending.
_STATUSES: Mapping[TaskState, Status] = frozendict(
    {
        TaskState.DONE: "rendered",
        TaskState.REJECTED: "rejected",
        TaskState.KEY_CONFLICT: "rejected",
        TaskState.FILE_CONFLICT: "rejected",
        TaskState.UNCERTAIN: "uncertain",
        TaskState.PURGED: "purged",
    }
)
_FILE_DIFFERS_REASON = (
    "its file in out_dir differs from its PDF, and is kept. Delete it to restore the PDF"
)


class Reporter:
    """Only the run's own flow calls it, so the hooks run on the caller's thread or task."""

    def __init__(
        self,
        context: CallContext,
        on_progress: Callable[[RunEntry], object] | None,
        on_wait: Callable[[RunWait], object] | None,
    ) -> None:
        self._context = context
        self._on_progress = validate_hook("on_progress", on_progress)
        self._on_wait = validate_hook("on_wait", on_wait)
        self._is_test = context.session.environment is RenderEnvironment.TEST
        self._wait_log = WaitLog(context.session.clock)
        self._is_paused = False
        self._entries: list[RunEntry] = []

    def disable_hooks(self) -> None:
        self._on_progress = self._on_wait = None

    def report_task(self, task: RenderTask) -> Flow[None]:
        self._entries.append(entry := self._build_entry(task))
        if self._on_progress:
            yield CallHook(self._on_progress, entry)

    def report_waiting(self, tasks: Sequence[RenderTask], until: float) -> Flow[None]:
        for wait in self._wait_log.update(tasks, until):
            yield from self._call_on_wait(wait)

    def report_pause(self, row_count: int, until: float) -> Flow[None]:
        self._is_paused = True
        yield from self._call_on_wait(
            RunWait("paused", row_count, self._wait_log.get_local_time(until))
        )

    def report_resume(self) -> Flow[None]:
        if self._is_paused:
            self._is_paused = False
            yield from self._call_on_wait(RunWait("paused", 0, self._wait_log.get_local_time(0)))

    def build_report(self, stopped_by: StopCause | None, *, is_source_exhausted: bool) -> RunReport:
        report = RunReport(stopped_by=stopped_by, warnings=[*self._context.warnings])
        for entry in sorted(self._entries, key=lambda entry: entry.index):
            getattr(report, entry.status).append(entry)
        is_complete = is_source_exhausted and not (report.pending or report.uncertain)
        # A stop that left no row unfinished is not reported.
        if is_complete and stopped_by in ("max_pages", "should_stop"):
            report.stopped_by = None
        versions = report.versions
        report.version = self._context.version or max(versions, default=None)
        if len(versions) > 1:
            report.warnings.append(describe_mixed_versions(versions))
        return report

    def _call_on_wait(self, wait: RunWait) -> Flow[None]:
        if self._on_wait:
            yield CallHook(self._on_wait, wait)

    def _build_entry(self, task: RenderTask) -> RunEntry:
        record, document = task.record, task.document or StoredDocument(None)
        issues, name, reason = task.issues, task.server_name, task.reason
        if record and record.document:
            issues = issues or [
                RenderIssue(
                    type=RenderIssueType(kind),
                    severity=RenderIssueSeverity(severity),
                    element_id=element_id,
                )
                for kind, severity, element_id in record.details.issues
            ]
            if name is None and record.details.name_pattern:
                name = task.fill_pattern(record.details.name_pattern).name
        is_done = task.state is TaskState.DONE
        is_blocked = (
            is_done and self._is_test and any(i.severity.is_blocking_production for i in issues)
        )
        if is_blocked:
            reason = describe_production_rejection(task, issues)
        elif task.file_differs:
            reason = _FILE_DIFFERS_REASON
        is_charged = task.is_own_request and not self._is_test
        return RunEntry(
            key=task.key,
            index=task.index,
            status=_STATUSES.get(task.state, "pending"),
            reason=reason,
            document_id=document.id,
            path=task.path,
            reused=task.document is not None and not task.is_own_request,
            issues=issues or (),
            candidates=task.candidates,
            charged=None if is_charged and task.document is None else is_charged,
            pages=document.pages,
            rendered_at=None if document.rendered_at is None else to_datetime(document.rendered_at),
            render_seconds=document.render_seconds,
            document_name=name,
            version=record.version if record else task.sent_version or self._context.version,
            language=task.language,
            key_conflict=task.state is TaskState.KEY_CONFLICT,
            file_differs=task.file_differs,
            rejected_in_production=is_blocked,
        )


def describe_mixed_versions(versions: Sequence[int]) -> str:
    return (
        f"The rows span template versions {', '.join(map(str, versions))}, since a key keeps the "
        "version that it was sent with."
    )


def describe_production_rejection(task: RenderTask, issues: Sequence[RenderIssue]) -> str:
    return format_issues(
        "production would reject it", list(issues), with_index=False, body=task.body
    )
