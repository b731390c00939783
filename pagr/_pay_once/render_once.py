"""One document under a key."""

from typing import Any, Literal, Unpack, cast
from uuid import UUID

from pagr._errors import (
    ApiError,
    JournalError,
    KeyConflictError,
    PagrError,
    RenderPendingError,
    UncertainRenderError,
)
from pagr._generated import api, wire
from pagr._generated.constants import ErrorCode
from pagr._generated.enums import RenderOutcome
from pagr._generated.models import RenderDocument, RenderEnvelope
from pagr._generated.parameters import RenderOptions
from pagr._http.effects import Effect, Flow, Sleep
from pagr._http.error_mapping import has_error_code
from pagr._http.session import Session
from pagr._pay_once.context import CallContext
from pagr._pay_once.dispatch import send_batch
from pagr._pay_once.identity.keys import Key, normalize_key
from pagr._pay_once.interception import intercept_effects
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.preparation import prepare_batch
from pagr._pay_once.recovery.poller import Poller
from pagr._pay_once.recovery.waits import WaitLog
from pagr._pay_once.server import ServerReader, logger
from pagr._pay_once.task import PURGED_REASON, RenderTask, TaskState
from pagr._results.narrowing import StoredRenderResult
from pagr._results.renders import RenderResult, build_render_result
from pagr._serialization import decoder, parameters
from pagr._serialization.documents import Document
from pagr._storage.locations import StrPath

# A shorter `retry_after` would make a task queue busy-loop.
_MIN_RETRY_AFTER, _MIN_RETRY_AFTER_ERROR = 1.0, 10.0


def render_once(
    session: Session,
    template_id: UUID | str,
    json_data: Document,
    *,
    key: Key,
    journal: StrPath,
    wait: bool = True,
    unique_names: bool = False,
    document_name: str | None = None,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[StoredRenderResult]:
    """Render one document, and pay for it once however often this is called with its key.

    A repeat returns the stored document for free, or a result that is not ok if the server has
    purged its PDF. After a lost response it polls the document list, and sends again only once the
    document is proven absent. If it cannot tell, it raises `UncertainRenderError`, which is rare
    after `enable_idempotency_token`. The same key with other data raises `KeyConflictError`, unless
    the earlier request was rejected. After any error, calling it again is safe.

    Args:
        template_id: The template to render.
        json_data: The document, as for `render`.
        key: What identifies this document, such as its invoice number.
        journal: The path of a SQLite file, or a `postgresql://` URL. It is set up on first use.
        wait: If false, never sleep: raise `RenderPendingError`, whose `retry_after` says when to
            call again.
        unique_names: Declares that no two requests to this template, previews and corrections
            included, give the same name. Without a token, a lost document is then found by name.
        document_name: With `unique_names`, the name, if the pattern has a date or a decimal.
        version: As for `render`.
        include_document: As for `render`. A repeat downloads the PDF.
        language: As for `render`.
        timeout: Seconds for each request, not for the whole call.
    """
    parameters.format_boolean("wait", wait)
    context = CallContext(
        ServerReader(session, timeout),
        Journal(journal, session),
        template_id=template_id,
        version=version,
        unique_names=unique_names,
        options=options,
        include_document=include_document,
    )
    task = context.create_task(
        normalize_key(key),
        json_data,
        label="json_data",
        language=language,
        document_name=document_name,
    )
    flow = _run_task(context, task)
    return flow if wait else _run_without_sleeping(flow, task)


def _run_task(context: CallContext, task: RenderTask) -> Flow[StoredRenderResult]:
    envelope, poller = None, Poller(context)
    while task.state in (TaskState.READY, TaskState.WAITING):
        envelope = None
        if task.state is TaskState.WAITING:
            yield from _wait_for_outcome(context, task, poller)
        elif batch := (yield from prepare_batch(context, [task], 1)):
            envelope = yield from send_batch(context, batch)
    if envelope is not None:
        result = build_render_result(envelope)
    elif task.state is TaskState.DONE:
        result = yield from _fetch_result(context, task)
    elif task.state in (TaskState.FAILED, TaskState.REJECTED) and task.error:
        raise task.error
    else:
        raise _build_error(task) from task.error
    return cast("StoredRenderResult", result._with_redactions([task.body]))


def _wait_for_outcome(context: CallContext, task: RenderTask, poller: Poller) -> Flow[None]:
    clock = context.session.clock
    wait_log = WaitLog(clock)
    while True:
        yield from poller.poll_tasks([task])
        if task.state is not TaskState.WAITING:
            return
        if (delay := poller.get_next_poll_time([task]) - clock.monotonic()) > 0:
            wait_log.update([task], poller.get_deadline([task.get_record()]))
            yield Sleep(delay)


class _WouldSleepError(Exception):
    pass


def _run_without_sleeping[T](flow: Flow[T], task: RenderTask) -> Flow[T]:
    """Run a flow up to its first sleep. A GET that would be retried fails instead."""
    sleeps: list[Sleep] = []

    def reject_sleep(effect: Effect) -> Flow[Any]:
        if not isinstance(effect, Sleep):
            return (yield effect)
        sleeps.append(effect)
        raise effect.retrying or _WouldSleepError

    try:
        return (yield from intercept_effects(flow, reject_sleep))
    except (PagrError, _WouldSleepError) as error:
        if isinstance(error, PagrError) and not any(error is sleep.retrying for sleep in sleeps):
            raise
    if task.gateway_error and task.was_absent:
        raise task.gateway_error  # An earlier request has failed too, so do not wait again.
    cause = next((sleep.retrying for sleep in reversed(sleeps) if sleep.retrying), None)
    seconds = max(sleeps[-1].seconds, _MIN_RETRY_AFTER_ERROR if cause else _MIN_RETRY_AFTER)
    reason = cause or (task.reason or "a request for it is in flight").rstrip(".")
    raise RenderPendingError(
        f"key {task.key!r} is not finished ({reason}). Call render_once again in {seconds:.0f} s.",
        retry_after=seconds,
        attempts=task.lost_request_count,
        may_have_applied=task.state is TaskState.WAITING or task.is_own_request,
        retryable=True,
    ) from cause


def _build_error(task: RenderTask) -> PagrError:
    reason = (task.reason or "").rstrip(".")
    if task.state is TaskState.KEY_CONFLICT:
        return KeyConflictError(reason)
    if task.state is TaskState.UNCERTAIN:
        error = UncertainRenderError(
            f"cannot tell whether key {task.key!r} was rendered: {reason}. Candidates: "
            f"{', '.join(map(str, task.candidates[:5])) or 'none'}. Call again, or use settle().",
            attempts=task.lost_request_count,
            may_have_applied=True,
        )
        error.candidates = list(task.candidates)
        return error
    return (type(task.error) if task.error else ApiError)(
        f"key {task.key!r} was {reason}",
        status_code=task.error.status_code if task.error else None,
        attempts=task.lost_request_count,
        retryable=True,
    )


def _fetch_result(context: CallContext, task: RenderTask) -> Flow[RenderResult]:
    """Return the result that the key's request would have given."""
    server, search = context.server, task.search_result
    if (document_id := task.document_id) is None:
        raise JournalError(f"key {task.key!r} was rendered, but the server gave it no document id")
    stored = next((d for d in search.documents if d.id == document_id), None) if search else None
    response = search.response if search else None
    if not (response and isinstance(stored, RenderDocument)):
        stored = yield from server.send_request(api.get_document.build_request(document_id))
        response = stored.response
    purged = RenderEnvelope(status=RenderOutcome.FAILED, message=PURGED_REASON)
    if stored.is_pdf_deleted:
        return build_render_result(purged, response)
    document = decoder.convert_json(stored.to_dict(), wire.RenderedDocument)._build()
    document.document_index = 0
    if context.include_document:
        import pybase64  # Slow to import, and not always needed.

        try:
            content = yield from server.send_request(
                api.download_document.build_request(document_id)
            )
        except ApiError as error:
            if has_error_code(error, ErrorCode.PDF_DELETED):
                return build_render_result(purged, error.response)
            raise
        document.document_base64 = pybase64.b64encode_as_string(content)
    if task.reason:
        logger.warning("Key %r: %s.", task.key, task.reason)
    envelope = RenderEnvelope(status=RenderOutcome.OK, documents=[document], message=task.reason)
    return build_render_result(envelope, response)
