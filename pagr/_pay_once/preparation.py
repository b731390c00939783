"""The steps that a run and a plan share: the journal, the name pattern and the token search."""

from collections.abc import Callable, Sequence

import attrs

from pagr._errors import AuthenticationError, ForbiddenError, PagrError, PagrValueError
from pagr._http.effects import Flow
from pagr._pay_once.context import CallContext, get_keys
from pagr._pay_once.identity import idempotency_token, names
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.records import Record, RecordState
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.store import NoJournalError
from pagr._pay_once.journal.transitions import KeyRequest, KeyStatus
from pagr._pay_once.server import has_error_envelope, logger
from pagr._pay_once.task import RenderTask, TaskState

type Matcher = Callable[[Repository, Sequence[KeyRequest]], list[KeyStatus]]

_FILE_CONFLICT_REASON = (
    "its file is already in out_dir, but this journal has not paid for this key. Use the journal "
    "of the run that saved it or, if the file is not this key's, move it away"
)


@attrs.frozen(kw_only=True, repr=False)
class Batch:
    """Tasks of one version and language. The first `limit` whose keys are open can be sent."""

    tasks: Sequence[RenderTask]
    limit: int
    version: int | None
    pattern: NamePattern | None = None
    # The journal's rewind count at their token search. None if there was no reliable search.
    search_rewind_count: int | None = None

    @property
    def has_token(self) -> bool:
        return self.pattern is not None and names.has_token_placeholder(self.pattern.text)

    def get_body(self, task: RenderTask) -> bytes:
        """Return the JSON to send or validate."""
        return idempotency_token.add_token(task.body, task.token) if self.has_token else task.body


def prepare_batch(
    context: CallContext, tasks: Sequence[RenderTask], limit: int
) -> Flow[Batch | None]:
    """Return the batch to send, if any. Any other task that stays `READY` needs another call."""
    context.check_environment()
    version = context.requested_version or tasks[0].sent_version or context.version
    template_id = context.template_id
    is_cached, pattern = context.server.get_cached_pattern(template_id, version)
    is_cached = is_cached and not (context.must_read_version and version == context.version)
    batch = Batch(tasks=tasks, limit=limit, version=version, pattern=pattern)
    # One task's search also returns the document of a repeat, so it needs no journal read first.
    needs_searches = (
        batch.has_token
        and context.is_bulk
        and not context.token_search.has_index(context.journal.rewind_count)
    )
    if needs_searches or not (is_cached and context.can_send):
        # Keys that are already known then cost no request.
        if not (open_tasks := (yield from match_batch(context, batch))):
            return None
        batch = attrs.evolve(batch, tasks=open_tasks)
    if not context.can_send:
        for task in batch.tasks:
            task.transition_to(TaskState.NOT_SENT)
        return None
    try:
        if not is_cached:
            pattern = yield from context.server.read_pattern(template_id, version)
            if context.must_read_version and version == context.version:
                context.must_read_version = False
                context.version = version = pattern.version if pattern else version
            batch = attrs.evolve(batch, version=version, pattern=pattern)
        return (yield from _search_tokens(context, batch)) if batch.has_token else batch
    except PagrError as error:
        for task in (yield from match_batch(context, batch)):
            task.fail(error)
        return None


def match_batch(
    context: CallContext, batch: Batch, *, lease_token: str = "", matcher: Matcher | None = None
) -> Flow[list[RenderTask]]:
    """Apply the journal's records to the `READY` tasks, and return those whose keys are open.

    `matcher` replaces the transaction that only matches, to also take leases with `lease_token`.
    """
    tasks = [task for task in batch.tasks if task.state is TaskState.READY]
    requests = [_build_key_request(context, batch, task, lease_token) for task in tasks]
    found = [completion for request in requests for completion in request.token_documents]
    match = matcher or (transitions.get_key_statuses if context.is_dry_run else _match_keys)
    try:
        statuses = yield from context.journal.run(
            lambda repository: match(repository, requests),
            keys=get_keys(tasks),
            document_ids=transitions.get_document_ids(found),
        )
    except NoJournalError:  # A plan does not create the journal.
        statuses = [transitions.get_key_status(request, [], {}) for request in requests]
    open_tasks, unrecorded = [], context.memory.unrecorded_responses
    for task, status in zip(tasks, statuses, strict=True):
        record = status.record
        if status.has_foreign_file:
            task.transition_to(TaskState.FILE_CONFLICT, _FILE_CONFLICT_REASON)
        elif record.state is RecordState.OPEN:
            open_tasks.append(task)
        elif status.is_leased:
            task.record = record
            task.transition_to(TaskState.SENDING)
        elif record.document and record.scope != context.journal.scope:
            yield from _adopt_document(context, task, record)
        elif not context.is_dry_run and (write := unrecorded.get(record.lease_token)):
            yield from context.journal.run(write, persistent=True)
            unrecorded.pop(record.lease_token, None)
        else:
            if status.is_found:
                logger.info("Key %r: the server already has its document.", task.key)
            context.apply_record(task, record)
    return open_tasks


def _match_keys(repository: Repository, requests: Sequence[KeyRequest]) -> list[KeyStatus]:
    return transitions.acquire_leases(repository, requests, limit=0)


def _build_key_request(
    context: CallContext, batch: Batch, task: RenderTask, lease_token: str
) -> KeyRequest:
    record = Record(
        key=task.key,
        scope=context.journal.scope,
        state=RecordState.OPEN,
        template_id=context.template_id,
        version=batch.version,
        language=task.language,
        fingerprint=task.fingerprint,
        lease_token=lease_token,
    )
    documents = task.get_found_documents(batch.pattern)
    return KeyRequest(
        record=record,
        other_servers=task.other_servers,
        existing_sha256=task.existing_sha256,
        token_documents=[task.build_completion(record, d, batch.pattern) for d in documents],
    )


def _adopt_document(context: CallContext, task: RenderTask, record: Record) -> Flow[None]:
    """The key is done under another base URL. If this server has its document, it is the same."""
    document_id = record.document_id
    try:
        is_here = not document_id or (yield from context.server.get_document(document_id))
    except PagrError as error:
        task.fail(error)
        return
    if not is_here:
        task.other_servers |= {record.scope}
        return
    if not context.is_dry_run:
        yield from context.journal.run(
            lambda repository: transitions.adopt_record(repository, record), keys=[task.key]
        )
    context.apply_record(task, record)


def _search_tokens(context: CallContext, batch: Batch) -> Flow[Batch]:
    """Search for each task's token, since a new or restored journal may lack keys that are paid."""
    for task in batch.tasks:
        if task.has_token_field:
            error = PagrValueError(
                f"the data of key {task.key!r} has a value for {idempotency_token.FIELD}, which "
                "the SDK sets itself. Remove that field"
            )
            task.transition_to(TaskState.REJECTED, error.message, error=error)
    rewind_count, search = context.journal.rewind_count, context.token_search
    tasks = [task for task in batch.tasks if task.state is TaskState.READY]
    tasks = tasks if search.has_index(rewind_count) else tasks[: batch.limit]
    try:
        if context.can_list:
            yield from search.search_tasks(tasks, rewind_count)
    except AuthenticationError, PagrValueError:
        raise
    except PagrError as error:
        if not (isinstance(error, ForbiddenError) and has_error_envelope(error)):
            error.retryable = True
            raise
        context.can_list = False
    # A search cannot find a document whose token the server has dropped.
    is_reliable = context.can_list and context.template_id not in context.memory.tokenless_templates
    search_rewind_count = rewind_count if is_reliable else None
    return attrs.evolve(batch, tasks=tasks, search_rewind_count=search_rewind_count)
