"""What the tasks of one `render_once`, `render_many` or `plan_many` call share."""

import collections
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

import attrs

from pagr._errors import PagrValueError
from pagr._http.session import ClientState
from pagr._operations.rendering import validate_options
from pagr._operations.templates import parse_version
from pagr._pay_once.identity import idempotency_token, names
from pagr._pay_once.identity.fingerprint import compute_fingerprint
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Record, Source, get_environment
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.lease import Lease
from pagr._pay_once.server import ServerReader, logger
from pagr._pay_once.task import RenderTask, TaskState
from pagr._pay_once.token_search import TokenSearch
from pagr._serialization import documents, parameters


@attrs.frozen
class RequestDeadline:
    """When the server must have finished a request, on this process's monotonic clock."""

    # For another process's request, it is counted from when this call first saw it.
    ends_at: float
    # Known only if this call sent the request.
    started_at: float | None = None


@attrs.define(repr=False)
class ClientMemory:
    """What a client and its views keep between calls."""

    logged_warnings: set[str] = attrs.Factory(set)
    # The templates for which a response has lacked its token.
    tokenless_templates: set[UUID] = attrs.Factory(set)
    # By lease token: the write of a response that the journal failed to store.
    unrecorded_responses: dict[str, Callable[[Repository], object]] = attrs.Factory(dict)
    # The latest documents that came in responses. `reconcile` has no journal to find them in.
    document_ids: collections.deque[UUID] = attrs.Factory(lambda: collections.deque(maxlen=10_000))


_memory_by_client = weakref.WeakKeyDictionary[ClientState, ClientMemory]()


def get_client_memory(client_state: ClientState) -> ClientMemory:
    memory = _memory_by_client.get(client_state)
    return memory or _memory_by_client.setdefault(client_state, ClientMemory())


class CallContext:
    def __init__(
        self,
        server: ServerReader,
        journal: Journal,
        *,
        template_id: UUID | str,
        version: int | str | None,
        unique_names: bool,
        options: Mapping[str, Any],
        is_bulk: bool = False,
        is_dry_run: bool = False,
        include_document: bool = False,
    ) -> None:
        parameters.format_boolean("unique_names", unique_names)
        parameters.format_boolean("include_document", include_document)
        self.server, self.session, self.journal = server, server.session, journal
        self.template_id = UUID(parameters.format_uuid("template_id", template_id))
        # The caller's `version`, and the one for new rows. None is the newest published.
        self.requested_version = self.version = parse_version(version)
        # A bulk call reads its version from the server once, and sends all its new rows with it.
        self.must_read_version = self.is_bulk = is_bulk
        self.unique_names, self.include_document = unique_names, include_document
        self.is_dry_run = is_dry_run
        self.options, self._validated_options = options, validate_options(options)
        self.memory = get_client_memory(self.session.client_state)
        self.token_search = TokenSearch(server, self.template_id, may_read_list=is_bulk)
        # Without `can_send`, tasks are still matched, recovered and downloaded. Once `is_stopped`,
        # no request starts.
        self.can_send, self.is_stopped = True, False
        # False once the server has forbidden this API key to list documents.
        self.can_list = True
        self.active_leases: set[Lease] = set()
        self.warnings: list[str] = []
        # By lease token: each undecided request that this call has sent or seen.
        self.deadlines: dict[str, RequestDeadline] = {}

    def create_task(
        self, key: str, data: object, *, label: str, language: object, document_name: object
    ) -> RenderTask:
        """`label` names `data` in an error."""
        code = None if language is None else parameters.validate_text("language", language)
        body, has_field = idempotency_token.remove_empty_field(
            documents.encode_document(label, data)
        )
        fingerprint = compute_fingerprint(self.template_id, code, self._validated_options, body)
        environment = get_environment(self.journal.scope)
        return RenderTask(
            key=key,
            body=body,
            fingerprint=fingerprint,
            token=idempotency_token.compute_token(environment, key, fingerprint),
            language=code,
            document_name=parse_document_name(document_name),
            has_token_field=has_field,
        )

    def check_environment(self) -> None:
        if self.session.scope != self.journal.scope:
            raise PagrValueError("the API key changed to another environment during the call")

    def warn_once(self, warning: str) -> None:
        """Add to this call's warnings, and log it unless this client already has."""
        if warning not in self.warnings:
            self.warnings.append(warning)
        if warning not in self.memory.logged_warnings:
            self.memory.logged_warnings.add(warning)
            logger.warning("%s", warning)

    def apply_record(self, task: RenderTask, record: Record) -> None:
        """Give `task` the state that its key's record implies."""
        task.record = None
        if not (record.attempt or record.document):
            task.transition_to(TaskState.READY)
            return
        versions = {record.version, self.requested_version} - {None}
        is_other_version = len(versions) > 1
        if record.fingerprint != task.fingerprint:
            self._reject_key(task, "other data, another template or another language")
        elif is_other_version and record.source is not Source.LIST:
            self._reject_key(task, f"template version {record.version}")
        elif record.attempt:
            task.record = record
            task.transition_to(TaskState.WAITING, task.reason)
        else:
            task.record = record
            note = (
                f"its document was found with template version {record.version}, and is not "
                f"rendered again with version={self.requested_version}"
            )
            task.transition_to(TaskState.DONE, note if is_other_version else None)

    def _reject_key(self, task: RenderTask, difference: str) -> None:
        reason = (
            f"key {task.key!r} was already sent with {difference}; a new document needs a new key"
        )
        task.transition_to(TaskState.KEY_CONFLICT, reason)


def parse_document_name(value: object) -> str | None:
    if value is None:
        return None
    if not (name := names.normalize_name(parameters.validate_text("document_name", value))):
        raise PagrValueError("document_name is empty")
    return name


def get_keys(tasks: Sequence[RenderTask]) -> list[str]:
    return [task.key for task in tasks]
