"""Determines what `render_many` would do, by its own steps, without sending or leasing a row."""

import math
from collections.abc import AsyncIterable, Callable, Mapping, Sequence
from typing import Literal, Unpack
from uuid import UUID

import attrs

from pagr._errors import ForbiddenError
from pagr._generated.parameters import RenderOptions
from pagr._http.effects import Flow
from pagr._http.session import Session
from pagr._pay_once.bulk.output import OutputDirectory
from pagr._pay_once.bulk.reporter import describe_mixed_versions, describe_production_rejection
from pagr._pay_once.bulk.source import RowSource, validate_batch_size, validate_max_pages
from pagr._pay_once.context import CallContext
from pagr._pay_once.identity.keys import Key
from pagr._pay_once.inspection import estimate, undecided, validation
from pagr._pay_once.inspection.name_check import NameCheck
from pagr._pay_once.inspection.run_plan import PlanEntry, RunPlan, Status
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.store import Access
from pagr._pay_once.preparation import match_batch, prepare_batch
from pagr._pay_once.server import ServerReader
from pagr._pay_once.task import PURGED_REASON, RenderTask, TaskState
from pagr._serialization.documents import Document, Rows
from pagr._storage.directory import open_directory
from pagr._storage.locations import StrPath

_STATUSES: Mapping[TaskState, Status] = frozendict(
    {
        TaskState.READY: "new",
        TaskState.DONE: "done",
        TaskState.KEY_CONFLICT: "changed",
        TaskState.FILE_CONFLICT: "changed",
        TaskState.REJECTED: "invalid",
        TaskState.WAITING: "uncertain",
    }
)


def plan_many[RowT: Document](
    session: Session,
    template_id: UUID | str,
    rows: Rows[RowT] | AsyncIterable[RowT],
    *,
    key: Callable[[RowT], Key],
    journal: StrPath,
    unique_names: bool = False,
    document_name: Callable[[RowT], str] | None = None,
    out_dir: StrPath | None = None,
    batch_size: int = 10,
    max_pages: int | None = None,
    version: int | Literal["latest"] | None = None,
    language: str | Callable[[RowT], str | None] | None = None,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[RunPlan]:
    """Return what `render_many` would do with the same arguments, and estimate its pages.

    This is free, and changes neither the journal nor `out_dir`. New rows are sent to `validate` in
    batches, and a rate limit is waited for. Bad rows go in the plan. A bad API key, a missing
    template or a damaged journal raises a `PagrError`. `rows` is read to its end, so the run needs
    a new iterator.
    """
    validate_batch_size(session, batch_size)
    directory = None if out_dir is None else open_directory("out_dir", out_dir)
    context = CallContext(
        ServerReader(session, timeout, waits_for_rate_limit=True),
        Journal(journal, session, access=Access.READ),
        template_id=template_id,
        version=version,
        unique_names=unique_names,
        options=options,
        is_bulk=True,
        is_dry_run=True,
    )
    source = RowSource(context, rows, key=key, language=language, document_name=document_name)
    planner = _Planner(context, OutputDirectory(context, directory) if directory else None)
    return planner.run(source, validate_max_pages(max_pages))


class _Planner:
    def __init__(self, context: CallContext, output: OutputDirectory | None) -> None:
        self._context, self._output = context, output
        self._validator, self._name_check = validation.Validator(context), NameCheck(context)
        self._entries: dict[int, PlanEntry] = {}
        self._done_page_counts: list[int] = []
        self._done_versions = set[int | None]()
        # The documents that the run would download, with their rows' indexes and their times.
        self._downloads: dict[UUID, tuple[int, float | None]] = {}

    def run(self, source: RowSource, max_pages: int | None) -> Flow[RunPlan]:
        context, tasks, size = self._context, list[RenderTask](), 0
        yield from source.open()
        while task := (yield from source.read_task()):
            tasks.append(task)
            size += len(task.body)
            if len(tasks) >= validation.MAX_ROWS or size >= validation.MAX_BYTES:
                yield from self._plan_tasks(tasks)
                tasks, size = [], 0
        yield from self._plan_tasks(tasks)
        yield from self._mark_purged()
        versions = sorted({v for v in (*self._done_versions, context.version) if v is not None})
        plan = RunPlan(context.version or max(versions, default=None), max_pages=max_pages)
        for entry in self._entries.values():
            getattr(plan, entry.status).append(entry)
        if self._validator.is_forbidden:
            plan.warnings.append("This API key may not validate, so new rows may be invalid.")
        if plan.new:
            plan.estimated_pages, plan.estimate_basis = yield from estimate.estimate_pages(
                context, len(plan.new), self._done_page_counts
            )
            plan.warnings += yield from self._name_check.collect_warnings()
            if len(versions) > 1:
                plan.warnings.append(describe_mixed_versions(versions))
        try:
            plan.pages_available = yield from estimate.read_credit(context)
        except ForbiddenError:
            plan.warnings.append("This API key may not read how much credit is left.")
        return plan

    def _plan_tasks(self, tasks: Sequence[RenderTask]) -> Flow[None]:
        context, ready = self._context, [task for task in tasks if task.state is TaskState.READY]
        while ready:
            new = []
            if batch := (yield from prepare_batch(context, ready, len(ready))):
                if self._output:
                    yield from self._output.hash_existing_files(batch.tasks)
                new = yield from match_batch(context, batch)
                yield from self._validator.validate(batch, new)
                for task in (task for task in new if task.state is TaskState.READY):
                    self._name_check.add_task(task, batch.pattern)
            ready = [task for task in ready if task.state is TaskState.READY and task not in new]
        if self._output:
            yield from self._output.find_files([task for task in tasks if task.document])
        now = 0.0
        if any(task.state is TaskState.WAITING for task in tasks):
            now = yield from context.journal.run(lambda repository: repository.now)
        for task in tasks:
            if task.state is TaskState.FAILED and task.error:
                raise task.error
            self._add_entry(task, now)

    def _add_entry(self, task: RenderTask, now: float) -> None:
        """`now` is on the journal's clock."""
        status: Status = "repeated" if task.is_repeat else _STATUSES[task.state]
        reason = task.reason
        is_blocked = status == "new" and bool(task.issues)
        if is_blocked:
            reason = describe_production_rejection(task, task.issues)
        elif status == "uncertain":
            reason = undecided.describe_state(task.get_record(), now)
        elif document := task.document:
            reason = None
            self._done_versions.add(task.get_record().version)
            self._done_page_counts += [document.pages] if document.pages else []
            if self._output and document.id and not (task.path or task.existing_sha256):
                self._downloads[document.id] = task.index, document.rendered_at
        self._entries[task.index] = PlanEntry(
            task.key, task.index, status, reason, rejected_in_production=is_blocked
        )

    def _mark_purged(self) -> Flow[None]:
        """Give a reason to the done rows whose PDF is neither in `out_dir` nor on the server."""
        if not self._downloads:
            return
        context, timestamps = self._context, [at for _, at in self._downloads.values()]
        start = min(-math.inf if at is None else at for at in timestamps) - 1
        end = max(math.inf if at is None else at for at in timestamps) + 1
        try:
            listed = yield from context.server.list_documents(context.template_id, start, end)
        except ForbiddenError:
            return
        for document in listed:
            if document.is_pdf_deleted and document.id in self._downloads:
                index = self._downloads[document.id][0]
                self._entries[index] = attrs.evolve(self._entries[index], reason=PURGED_REASON)
