"""One document under a key, and the states that it passes through during a call."""

import enum
from collections.abc import Sequence
from uuid import UUID

import attrs

from pagr._errors import PagrError
from pagr._generated.models import RenderedDocument, RenderIssue
from pagr._http.response_info import ResponseInfo
from pagr._pay_once.identity import names
from pagr._pay_once.identity.names import FilledPattern, NamePattern
from pagr._pay_once.journal.records import ListedDocument, Record, StoredDocument
from pagr._pay_once.journal.transitions import Completion
from pagr._storage.locations import Location

PURGED_REASON = (
    "it was paid for, but the server has since purged its PDF. Use your own copy, or render it "
    "under a new key, which is charged"
)


class TaskState(enum.Enum):
    READY = enum.auto()  # To be matched with the journal, and sent if its key is open.
    SENDING = enum.auto()  # This call holds its lease.
    WAITING = enum.auto()  # Leased by another call, or in doubt.
    DONE = enum.auto()
    FAILED = enum.auto()  # A request for it raised `error`, and provably charged nothing.
    UNCERTAIN = enum.auto()
    REJECTED = enum.auto()  # Its data or its key is not valid.
    KEY_CONFLICT = enum.auto()  # Its key was sent with another document.
    FILE_CONFLICT = enum.auto()  # Its file exists, and the journal has not paid for it.
    NO_CREDIT = enum.auto()
    NOT_SENT = enum.auto()  # Nothing is charged, and this call will not send it.
    NOT_SAVED = enum.auto()  # Paid for, but its file could not be downloaded or saved.
    PURGED = enum.auto()  # Paid for, but the server has deleted its file.


_S = TaskState
# The states that a journal record can imply.
_FROM_RECORD = {_S.READY, _S.WAITING, _S.DONE, _S.KEY_CONFLICT}
# The states that can follow each state. A state that is not a key here is final.
_TRANSITIONS = frozendict(
    {
        _S.READY: {
            *_FROM_RECORD,
            _S.SENDING,
            _S.FAILED,
            _S.REJECTED,
            _S.FILE_CONFLICT,
            _S.NOT_SENT,
            _S.NOT_SAVED,
        },
        _S.SENDING: {
            _S.DONE,
            _S.WAITING,
            _S.REJECTED,
            _S.NO_CREDIT,
            _S.FAILED,
            _S.READY,
            _S.UNCERTAIN,
        },
        _S.WAITING: {*_FROM_RECORD, _S.UNCERTAIN},
        _S.UNCERTAIN: {_S.WAITING},
        _S.FAILED: {_S.READY, _S.REJECTED, _S.NO_CREDIT, _S.NOT_SENT, _S.NOT_SAVED},
        _S.DONE: {_S.NOT_SAVED, _S.PURGED, _S.FAILED},
    }
)


@attrs.frozen(repr=False)
class SearchResult:
    """The server's documents whose names contain a task's token, earliest first."""

    documents: Sequence[ListedDocument]
    response: ResponseInfo | None
    # The journal's rewind count before the search. After another rewind the result is stale.
    rewind_count: int


@attrs.define(kw_only=True, repr=False, eq=False)
class RenderTask:
    key: str
    index: int = 0
    # The JSON of the caller's data, without the token.
    body: bytes = b""
    fingerprint: str = ""
    token: str = ""
    language: str | None = None
    # The caller's `document_name`, normalized.
    document_name: str | None = None
    has_token_field: bool = False
    # Whether an earlier row of the same call has its key.
    is_repeat: bool = False

    _state: TaskState = attrs.field(default=TaskState.READY, init=False)
    reason: str | None = None
    error: PagrError | None = None
    issues: Sequence[RenderIssue] = ()
    candidates: Sequence[UUID] = ()
    # Its key's record, while that is undecided or done.
    record: Record | None = None
    search_result: SearchResult | None = None
    # The scopes whose document for this key is not on this server.
    other_servers: frozenset[str] = frozenset()

    # The version of an earlier request that was proven absent. A resend keeps it.
    sent_version: int | None = None
    # The lease token of this call's last request that may have applied.
    lease_token: str | None = None
    lost_request_count: int = 0
    expired_lease_count: int = 0
    was_absent: bool = False
    send_alone: bool = False
    # A 4xx that a gateway may have returned after it forwarded the request.
    gateway_error: PagrError | None = None

    # The document's name and PDF, if this call has received them.
    server_name: str | None = None
    content: bytes | None = None
    # The hash of the file that has its name in `out_dir`, and whether that is not its PDF.
    existing_sha256: str | None = None
    file_differs: bool = False
    path: Location | None = None

    _filled: tuple[str | None, FilledPattern] | None = attrs.field(default=None, init=False)

    @property
    def state(self) -> TaskState:
        return self._state

    def transition_to(
        self, state: TaskState, reason: str | None = None, *, error: PagrError | None = None
    ) -> None:
        assert state in _TRANSITIONS.get(self._state, ()), f"{state} cannot follow {self._state}"
        self._state, self.reason, self.error = state, reason, error or self.error

    def fail(self, error: PagrError) -> None:
        self.transition_to(TaskState.FAILED, error.message, error=error)

    @property
    def document(self) -> StoredDocument | None:
        return self.record.document if self.record else None

    @property
    def document_id(self) -> UUID | None:
        return self.record.document_id if self.record else None

    @property
    def is_own_request(self) -> bool:
        """Whether its record is that of a request that this call sent."""
        return self.record is not None and self.record.lease_token == self.lease_token

    def get_record(self) -> Record:
        assert self.record is not None
        return self.record

    def fill_pattern(self, pattern: str | None) -> FilledPattern:
        """Return `pattern` filled with the data and the token."""
        if (cached := self._filled) is None or cached[0] != pattern:
            cached = self._filled = pattern, names.fill_pattern(pattern, self.body, self.token)
        return cached[1]

    def get_expected_name(self, pattern: str | None) -> str | None:
        """Return the name that `pattern` gives it in a request with no token."""
        has_token = names.has_token_placeholder(pattern)
        filled = names.fill_pattern(pattern, self.body) if has_token else self.fill_pattern(pattern)
        return filled.get_expected_name(self.document_name)

    def is_named_with_token(self, document: ListedDocument, pattern: NamePattern | None) -> bool:
        """Return whether the document has the task's token as its own."""
        name, text = document.document_name, pattern.text if pattern else None
        return names.is_named_with_token(name, self.token, pattern=text, body=self.body)

    def get_found_documents(self, pattern: NamePattern | None) -> list[ListedDocument]:
        """Return the results of its last search that have its token as their own."""
        documents = self.search_result.documents if self.search_result else ()
        return [document for document in documents if self.is_named_with_token(document, pattern)]

    def build_completion(
        self,
        record: Record,
        document: ListedDocument | RenderedDocument,
        pattern: NamePattern | None,
    ) -> Completion:
        text = pattern.text if pattern else None
        is_reproducible = self.fill_pattern(text).name == document.document_name
        return Completion(
            record=record,
            document=StoredDocument.from_document(document),
            version=document.version_number,
            name_pattern=text if is_reproducible else None,
        )


def mark_in_doubt(gateway_error: PagrError) -> PagrError:
    """Return a gateway's 4xx as the error of a request that has not been proven absent."""
    gateway_error.may_have_applied, gateway_error.retryable = True, False
    gateway_error.message = (
        f"{gateway_error.message.rstrip('.')}. A gateway may have forwarded the request, so it may "
        "be charged. Repeating the call is safe: it polls for the documents before it sends."
    )
    gateway_error.args = (gateway_error.message,)
    return gateway_error


def describe_tasks(tasks: Sequence[RenderTask]) -> str:
    """Name some tasks in a log record."""
    return f"key {tasks[0].key!r}" + (f" and {len(tasks) - 1} more" if len(tasks) > 1 else "")
