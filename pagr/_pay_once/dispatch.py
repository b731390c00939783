"""Leases the open keys of a batch, sends them, and records the request's outcome."""

import collections
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

import attrs
from msgspec.structs import replace

from pagr._errors import JournalError, PagrDecodeError, PagrError
from pagr._generated.models import RenderedDocument, RenderEnvelope
from pagr._http.effects import Effect, Flow
from pagr._http.exchange import Exchange
from pagr._mixins.outcome import append_server_message, format_issues
from pagr._operations.billing import send_billable_request
from pagr._operations.rendering import build_render_call
from pagr._pay_once.context import CallContext, RequestDeadline, get_keys
from pagr._pay_once.identity import names
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.interception import intercept_effects
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.records import Attempt
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.transitions import Completion, Event, KeyRequest, KeyStatus
from pagr._pay_once.lease import Lease
from pagr._pay_once.observation import observe_response
from pagr._pay_once.preparation import Batch, check_rewind, match_batch
from pagr._pay_once.server import logger
from pagr._pay_once.task import RenderTask, TaskState, describe_tasks
from pagr._results.renders import build_batch_result
from pagr._storage.saving import compute_digest

_MAX_EXPIRED_LEASES = 20


def send_batch(context: CallContext, batch: Batch) -> Flow[RenderEnvelope | None]:
    """Return the response, if one came. A `READY` task needs another call."""
    if not (batch.tasks and context.can_send):
        return None
    lease = Lease(
        context.server,
        context.journal,
        keys=get_keys(batch.tasks),
        document_count=min(len(batch.tasks), batch.limit),
    )
    context.active_leases.add(lease)
    try:
        tasks = yield from _acquire_lease(context, batch, lease)
        if not tasks:
            return None
        return (yield from _send_tasks(context, attrs.evolve(batch, tasks=tasks), lease))
    except BaseException:
        lease.abandon(has_request_ended=True)
        raise
    finally:
        context.active_leases.discard(lease)


def _acquire_lease(context: CallContext, batch: Batch, lease: Lease) -> Flow[list[RenderTask]]:
    tasks_by_key = {task.key: task for task in batch.tasks}
    pattern, has_token = batch.pattern, batch.has_token

    def acquire_leases(repository: Repository, requests: Sequence[KeyRequest]) -> list[KeyStatus]:
        timing = replace(lease.timing, started_at=repository.now)

        def build_attempt(key: str) -> Attempt:
            name = pattern and not has_token and tasks_by_key[key].get_expected_name(pattern.text)
            name_hash = names.hash_name(name) if name else None
            return Attempt(timing=timing, pattern=pattern, has_token=has_token, name_hash=name_hash)

        # A rewound journal may lack paid keys. Only a search made since then makes a send safe.
        is_safe = repository.rewind_count == (batch.search_rewind_count or 0)
        limit = batch.limit if is_safe else 0
        return transitions.acquire_leases(repository, requests, limit, build_attempt)

    open_tasks = yield from match_batch(
        context, batch, lease_token=lease.token, matcher=acquire_leases
    )
    if open_tasks:
        check_rewind(context, batch)
    return [task for task in batch.tasks if task.state is TaskState.SENDING]


def _send_tasks(context: CallContext, batch: Batch, lease: Lease) -> Flow[RenderEnvelope | None]:
    context.check_environment()
    tasks = batch.tasks
    if not (batch.has_token or context.unique_names):
        context.warn_once(describe_missing_token(context.template_id, batch.pattern))
    call = build_render_call(
        template_id=context.template_id,
        encoded=[batch.get_body(task) for task in tasks],
        version=batch.version,
        include_document=context.include_document,
        language=tasks[0].language,
        persist=True,
        options=context.options,
    )
    lease.document_count = len(tasks)
    for task in tasks:
        task.lease_token, task.search_result = lease.token, None
        task.error = task.gateway_error = None

    def track_exchange(effect: Effect) -> Flow[Any]:
        if isinstance(effect, Exchange):
            lease.exchange = effect
        return (yield effect)

    request = send_billable_request(
        context.session,
        call,
        template_id=context.template_id,
        version=batch.version,
        language=tasks[0].language,
        count=len(tasks),
        persist=True,
        timeout=context.server.timeout,
        can_send=lambda: lease.can_send(is_stopped=context.is_stopped),
    )
    try:
        envelope = yield from intercept_effects(request, track_exchange)
    except PagrError as failure:
        error = failure
    else:
        yield from _record_response(context, batch, lease, envelope)
        return envelope
    yield from _record_error(context, tasks, lease, error)
    return None


def describe_missing_token(template_id: UUID, pattern: NamePattern | None) -> str:
    consequence = "A lost response may leave its key uncertain, and a lost journal pays again."
    if pattern is None:
        return (
            f"This API key may not read template {template_id}, so no idempotency token is sent. "
            f"{consequence}"
        )
    return (
        f"Template {template_id} has no idempotency token in its name pattern. {consequence} Call "
        f"enable_idempotency_token(), or run `pagr template enable-token {template_id}`."
    )


def _record_error(
    context: CallContext, tasks: Sequence[RenderTask], lease: Lease, error: PagrError
) -> Flow[None]:
    sent = error.sent and error.sent._details
    if sent and (error.may_have_applied or sent.rejected_by_gateway):
        logger.warning(
            "The response for %s was lost, so the document list will be polled: %s",
            describe_tasks(tasks),
            error._summary,
        )
        for task in tasks:
            task.error, task.gateway_error = error, error if sent.rejected_by_gateway else None
        send_seconds = sent.monotonic_time - lease.started_at + sent.timing.send_seconds
        yield from _record_in_doubt(context, tasks, lease, send_seconds)
        return
    for task in tasks:
        task.record = None
        task.expired_lease_count += lease.is_expired
        if lease.is_expired and task.expired_lease_count < _MAX_EXPIRED_LEASES:
            task.transition_to(TaskState.READY)
        else:
            task.fail(error)
    leases = dict.fromkeys(get_keys(tasks), lease.token)
    yield from context.journal.run(
        lambda repository: transitions.release_leases(repository, leases, Event.NOT_APPLIED),
        keys=list(leases),
        persistent=True,
    )


def _record_in_doubt(
    context: CallContext, tasks: Sequence[RenderTask], lease: Lease, send_seconds: float
) -> Flow[None]:
    ends_at = lease.started_at + send_seconds + lease.render_seconds
    context.deadlines[lease.token] = RequestDeadline(ends_at, lease.started_at)
    for task in tasks:
        task.lost_request_count += task.gateway_error is None
        task.transition_to(TaskState.WAITING)
    leases = dict.fromkeys(get_keys(tasks), lease.token)
    timing = {"send_seconds": send_seconds, "render_seconds": lease.render_seconds}
    yield from _write_after_send(
        context, lambda repository: transitions.record_in_doubt(repository, leases, **timing), tasks
    )


def _record_response(
    context: CallContext, batch: Batch, lease: Lease, envelope: RenderEnvelope
) -> Flow[None]:
    result = build_batch_result(envelope, list(batch.tasks))
    if len(batch.tasks) == len(result.unmatched) == 1:
        result[0].document = result.unmatched.pop()
    id_counts = collections.Counter(item.document.id for item in result if item.document)
    for item in result:
        if item.document and item.document.id and id_counts[item.document.id] > 1:
            result.unmatched.append(item.document)
            item.document = None
    # If so, a task with no document may still have been rendered.
    is_ambiguous = (result.rendered_count or 0) > len(result.succeeded) or bool(result.unmatched)
    rendered: dict[RenderTask, RenderedDocument] = {}
    in_doubt, released = [], {}
    for task, item in zip(batch.tasks, result, strict=True):
        task.issues = item.issues
        if item.document:
            rendered[task] = item.document
        elif is_ambiguous:
            in_doubt.append(task)
        else:
            is_blocked = any(issue.severity.is_blocking_production for issue in item.issues)
            is_unfunded = result.insufficient_credit and not is_blocked
            headline = append_server_message("not rendered", result.message, body=task.body)
            reason = format_issues(headline, item.issues, with_index=False, body=task.body)
            task.transition_to(TaskState.NO_CREDIT if is_unfunded else TaskState.REJECTED, reason)
            task.record, released[task.key] = None, lease.token
    completions = [_complete_task(context, batch, *pair) for pair in rendered.items()]
    observations = observe_response(context, batch, lease, rendered)
    template_id, pattern = context.template_id, batch.pattern

    def write_response(repository: Repository) -> None:
        transitions.record_responses(repository, completions)
        transitions.release_leases(repository, released, Event.NOT_APPLIED)
        if pattern and observations:
            repository.merge_observations(template_id, pattern.version, pattern.text, observations)

    document_ids = transitions.get_document_ids(completions)
    context.memory.document_ids.extend(document_ids)
    try:
        yield from _write_after_send(context, write_response, batch.tasks, document_ids)
    except JournalError as error:
        context.memory.unrecorded_responses[lease.token] = write_response
        error.document = None if context.is_bulk else next(iter(rendered.values()), None)
        error.retryable = True
        raise
    if in_doubt:
        yield from _record_in_doubt(context, in_doubt, lease, lease.elapsed)


def _complete_task(
    context: CallContext, batch: Batch, task: RenderTask, document: RenderedDocument
) -> Completion:
    completion = task.build_completion(task.get_record(), document, batch.pattern)
    if context.is_bulk and document.document_base64:
        try:
            task.content = document.to_bytes()
            completion = replace(completion, sha256=compute_digest(task.content))
        except PagrDecodeError:
            pass  # The PDF is stored, and will be downloaded.
    if task.issues:
        issues = tuple((str(i.type), str(i.severity), i.element_id) for i in task.issues)
        completion = replace(completion, issues=issues)
    task.record = transitions.apply_completion(task.get_record(), Event.RESPONSE, completion)
    task.server_name = document.document_name
    task.transition_to(TaskState.DONE)
    return completion


def _write_after_send(
    context: CallContext,
    write: Callable[[Repository], None],
    tasks: Sequence[RenderTask],
    document_ids: Sequence[UUID] = (),
) -> Flow[None]:
    try:
        yield from context.journal.run(
            write, keys=get_keys(tasks), document_ids=document_ids, persistent=True
        )
    except JournalError as error:
        # The lease is kept, so a repeated call polls before it sends.
        error.may_have_applied = True
        raise
