"""How a record may change. Each function runs inside one transaction, on either database.

Only a lease leads to `SENDING`, and only its holder sends. A write that follows a lease is guarded
by the lease token, so that a slow process cannot change the record of a later request.
"""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from pagr._errors import PagrValueError
from pagr._generated.models import RenderDocument
from pagr._http.sent import Timing
from pagr._pay_once.journal.records import Attempt, Record, RecordState, Source, StoredDocument
from pagr._pay_once.journal.repository import Repository

# The lease token of each key.
type Leases = Mapping[str, str]


class Event(enum.Enum):
    LEASE = enum.auto()
    RESPONSE = enum.auto()  # The response had the key's document.
    NOT_APPLIED = enum.auto()  # The request was rejected, or never sent.
    RESPONSE_LOST = enum.auto()
    FOUND = enum.auto()
    ABSENT = enum.auto()
    UNDECIDABLE = enum.auto()
    SETTLED = enum.auto()
    SETTLED_AS_ABSENT = enum.auto()
    REVOKED = enum.auto()  # Its document turned out to be another key's.


_UNDECIDED = frozenset({RecordState.SENDING, RecordState.IN_DOUBT, RecordState.UNCERTAIN})
_ANY_STATE = frozenset(RecordState)
# For each event: the states in which it can occur, the next state, and the source of the decision.
_TRANSITIONS = frozendict(
    {
        Event.LEASE: (frozenset({RecordState.OPEN}), RecordState.SENDING, None),
        Event.RESPONSE: (_ANY_STATE, RecordState.DONE, Source.RESPONSE),
        Event.NOT_APPLIED: (_UNDECIDED, RecordState.OPEN, None),
        Event.RESPONSE_LOST: (_UNDECIDED, RecordState.IN_DOUBT, None),
        Event.FOUND: (_UNDECIDED | {RecordState.OPEN}, RecordState.DONE, Source.LIST),
        Event.ABSENT: (_UNDECIDED, RecordState.OPEN, Source.LIST),
        Event.UNDECIDABLE: (_UNDECIDED, RecordState.UNCERTAIN, None),
        Event.SETTLED: (_ANY_STATE, RecordState.DONE, Source.PERSON),
        Event.SETTLED_AS_ABSENT: (_ANY_STATE, RecordState.OPEN, Source.PERSON),
        Event.REVOKED: (frozenset({RecordState.DONE}), RecordState.UNCERTAIN, None),
    }
)


class Completion(Struct, frozen=True, kw_only=True):
    """A document for the request that `record` describes."""

    record: Record
    document: StoredDocument
    version: int
    sha256: str | None = None
    name_pattern: str | None = None
    issues: tuple[tuple[str, str, str | None], ...] = ()


class KeyRequest(Struct, frozen=True, kw_only=True):
    """A request to lease a key."""

    # An open record that describes the request.
    record: Record
    # The scopes whose document for this key is known not to be on this server.
    other_servers: frozenset[str] = frozenset()
    # The hash of a file that already has the key's name in `out_dir`.
    existing_sha256: str | None = None
    # The server's documents that have the key's token, earliest first.
    token_documents: Sequence[Completion] = ()


class KeyStatus(Struct, frozen=True):
    # Open if the key can be sent. It is from another scope if that may be the same server.
    record: Record
    # The key is open, but its file exists and this journal has not paid for it.
    has_foreign_file: bool = False
    # The key was open, and one of `token_documents` is its document.
    is_found: bool = False
    # The key was open, and the caller now holds its lease.
    is_leased: bool = False

    @property
    def is_open(self) -> bool:
        return self.record.state is RecordState.OPEN and not self.has_foreign_file


def get_key_statuses(repository: Repository, requests: Sequence[KeyRequest]) -> list[KeyStatus]:
    """Return the `KeyStatus` of each item in `requests`, without writing."""
    records_by_key: dict[str, list[Record]] = {request.record.key: [] for request in requests}
    for record in repository.get_records(records_by_key):
        records_by_key[record.key].append(record)
    found = [completion for request in requests for completion in request.token_documents]
    owners = repository.get_owners(get_document_ids(found)) if found else {}
    return [get_key_status(r, records_by_key[r.record.key], owners) for r in requests]


def get_key_status(
    request: KeyRequest, records: Sequence[Record], owners: dict[UUID, str]
) -> KeyStatus:
    """`records` are the key's, in every scope. A document that is found is added to `owners`."""
    record = request.record
    own = next((r for r in records if r.scope == record.scope), None)
    others = [r for r in records if r is not own and r.environment == record.environment]
    for other in others:
        if other.document and other.scope not in request.other_servers and _can_adopt(own, other):
            return KeyStatus(other)
    if own and own.state is not RecordState.OPEN:
        return KeyStatus(own)
    # The same lease token here means that the other request was proven absent from this server.
    for other in others:
        if other.attempt and not (own and own.lease_token == other.lease_token):
            return KeyStatus(other)
    if own:
        record = replace(
            record, sha256=own.sha256, details=own.details, original_key=own.original_key
        )
    for completion in request.token_documents:
        document_id = completion.document.id
        if document_id is None or document_id in record.details.rejected_ids:
            continue
        if owners.setdefault(document_id, record.key) == record.key:
            return KeyStatus(apply_completion(record, Event.FOUND, completion), is_found=True)
    if (sha256 := request.existing_sha256) is None:
        return KeyStatus(record)
    # Release 0.1.0 saved a test key's file under the production name.
    replaceable = [r.sha256 for r in records if r is own or r.environment == "test"]
    if sha256 in replaceable or sha256 == record.details.superseded_sha256:
        return KeyStatus(replace(record, sha256=sha256))
    return KeyStatus(record, has_foreign_file=True)


def acquire_leases(
    repository: Repository,
    requests: Sequence[KeyRequest],
    limit: int,
    build_attempt: Callable[[str], Attempt] | None = None,
) -> list[KeyStatus]:
    """Lease the first `limit` open keys, and return each key's status afterwards.

    This also records a document that was found by its token, and makes a key that is undecided
    under another base URL undecided here too.
    """
    statuses, changed = get_key_statuses(repository, requests), []
    for index, status in enumerate(statuses):
        record = status.record
        if record.attempt and record.scope != repository.scope:
            statuses[index] = KeyStatus(replace(record, scope=repository.scope))
        elif status.is_open and build_attempt and limit > 0:
            limit -= 1
            leased = _apply_event(record, Event.LEASE, attempt=build_attempt(record.key))
            statuses[index] = KeyStatus(leased, is_leased=True)
        elif not status.is_found:
            continue
        changed.append(statuses[index].record)
    repository.put_records(changed)
    return statuses


def record_responses(repository: Repository, completions: Sequence[Completion]) -> None:
    """Record paid documents, even under a stale lease token or in a journal that lost the key.

    A response outranks the list and `settle`, so another key that has the document loses it.
    """
    stored = repository.get_own_records([completion.record.key for completion in completions])
    owners, changed = repository.get_owners(get_document_ids(completions)), []
    for completion in completions:
        leased, document = completion.record, completion.document
        record = stored.get(leased.key)
        if record is None or _is_rolled_back(repository, record, leased):
            record = leased
        is_done_by_another = record.document and record.lease_token != leased.lease_token
        if record.fingerprint != leased.fingerprint or is_done_by_another:
            continue
        if document.id and (owner := owners.get(document.id, record.key)) != record.key:
            others = [r for r in repository.get_records([owner]) if r.document_id == document.id]
            changed += [revoke_document(other, now=repository.now) for other in others]
        changed.append(apply_completion(record, Event.RESPONSE, completion))
    repository.put_records(changed)


def record_found(repository: Repository, completion: Completion) -> None:
    """Assign a listed document to a key, unless either has been decided since."""
    record = completion.record
    if set(repository.get_owners(get_document_ids([completion])).values()) <= {record.key}:
        leased = _get_leased_records(repository, {record.key: record.lease_token})
        repository.put_records([apply_completion(r, Event.FOUND, completion) for r in leased])


def release_leases(repository: Repository, leases: Leases, event: Event) -> None:
    """Reopen keys whose request charged nothing. `event` is `NOT_APPLIED` or `ABSENT`."""
    leased = _get_leased_records(repository, leases)
    repository.put_records([_apply_event(record, event) for record in leased])


def record_in_doubt(repository: Repository, leases: Leases, **timing: float) -> None:
    """Record that no response will come. `timing` has the new values of `Timing`'s durations."""
    changed = []
    for record in _get_leased_records(repository, leases):
        attempt = record.get_attempt()
        attempt = replace(attempt, timing=replace(attempt.timing, **timing))
        changed.append(_apply_event(record, Event.RESPONSE_LOST, attempt=attempt))
    repository.put_records(changed)


def record_uncertain(
    repository: Repository, record: Record, *, reason: str, candidates: Sequence[UUID]
) -> None:
    for leased in _get_leased_records(repository, {record.key: record.lease_token}):
        attempt = replace(leased.get_attempt(), reason=reason, candidates=tuple(candidates))
        repository.put_records([_apply_event(leased, Event.UNDECIDABLE, attempt=attempt)])


def refresh_records(repository: Repository, records: Sequence[Record]) -> dict[str, Record]:
    """Return the current form of undecided records, restoring any that a rewind has removed."""
    current = repository.get_own_records([record.key for record in records])
    for record in records:
        stored = current.get(record.key)
        if stored is None or _is_rolled_back(repository, stored, record):
            repository.put_records([record])
            current[record.key] = record
    return current


def adopt_record(repository: Repository, record: Record) -> None:
    """Copy a done record of another base URL, whose document this server has."""
    is_current = record in repository.get_records([record.key])
    if is_current and _can_adopt(repository.get_own_records([record.key]).get(record.key), record):
        repository.put_records([replace(record, scope=repository.scope)])


def record_files(repository: Repository, files: Mapping[str, tuple[UUID | None, str]]) -> None:
    """Store the hash of each key's PDF, if the key still has the document that was downloaded."""
    changed = []
    for key, record in repository.get_own_records(files).items():
        document_id, sha256 = files[key]
        if record.document and record.document.id == document_id:
            changed.append(replace(record, sha256=sha256))
    repository.put_records(changed)


def revoke_document(record: Record, *, now: float) -> Record:
    """Return a done record as uncertain, because its document belongs to another key."""
    document = record.document or StoredDocument(None)
    started_at = document.rendered_at or now
    attempt = Attempt(
        timing=Timing(
            started_at=started_at, server_started_at=started_at, send_seconds=0, render_seconds=0
        ),
        is_revoked=True,
        reason="another key has the same document",
        candidates=(document.id,) if document.id else (),
    )
    return _apply_event(record, Event.REVOKED, attempt=attempt)


def settle_key(repository: Repository, key: str, document: RenderDocument | None) -> None:
    """Record a person's decision, or raise `PagrValueError` and change nothing."""
    record = repository.get_own_records([key]).get(key)
    if record is None or (record.state is RecordState.OPEN and record.source is None):
        raise PagrValueError(f"key {key!r} is not uncertain in this journal and environment")
    if record.source is Source.RESPONSE:
        raise PagrValueError(
            f"key {key!r} is not uncertain: the server's response had its document"
        )
    if record.attempt and record.state is not RecordState.UNCERTAIN:
        timing = record.attempt.timing
        seconds_left = timing.started_at + timing.total_seconds - repository.now
        if seconds_left > 0 and (record.state is RecordState.SENDING or document is None):
            raise PagrValueError(
                f"key {key!r} may still be in flight for {seconds_left:.0f} s; settle it after that"
            )
    candidates = record.attempt.candidates if record.attempt else ()
    rejected_ids = set(
        filter(None, [*record.details.rejected_ids, *candidates, record.document_id])
    )
    if document:
        _check_document(repository, record, document)
        rejected_ids.discard(document.id)
    details = replace(record.details, rejected_ids=tuple(sorted(rejected_ids)))
    record = replace(record, details=details)
    if document:
        stored, version = StoredDocument.from_document(document), document.version_number
        completion = Completion(record=record, document=stored, version=version)
        repository.put_records([apply_completion(record, Event.SETTLED, completion)])
    else:
        repository.put_records([_apply_event(record, Event.SETTLED_AS_ABSENT)])


def get_document_ids(completions: Sequence[Completion]) -> list[UUID]:
    return [completion.document.id for completion in completions if completion.document.id]


def _check_document(repository: Repository, record: Record, document: RenderDocument) -> None:
    prefix = f"document_id {document.id} belongs to another"
    if document.template_id != record.template_id:
        raise PagrValueError(f"{prefix} template, {document.template_id}")
    if record.environment not in ("other", document.environment):
        raise PagrValueError(f"{prefix} environment, {document.environment}")
    if (owner := repository.get_owners([document.id]).get(document.id, record.key)) != record.key:
        raise PagrValueError(f"{prefix} key, {owner!r}")


def _apply_event(record: Record, event: Event, **changes: Any) -> Record:
    valid_states, state, source = _TRANSITIONS[event]
    assert record.state in valid_states, f"{event} cannot occur in state {record.state}"
    changes = {"attempt": None, "document": None} | changes
    return replace(record, state=state, source=source, **changes)


def apply_completion(record: Record, event: Event, completion: Completion) -> Record:
    details = replace(
        record.details,
        superseded_sha256=record.sha256 or record.details.superseded_sha256,
        name_pattern=completion.name_pattern,
        issues=completion.issues,
    )
    return _apply_event(
        record,
        event,
        lease_token=completion.record.lease_token,
        version=completion.version,
        document=completion.document,
        sha256=completion.sha256,
        details=details,
    )


def _get_leased_records(repository: Repository, leases: Leases) -> list[Record]:
    """Return the records whose undecided request is still the one in `leases`."""
    records = repository.get_own_records(leases).values()
    return [r for r in records if r.attempt and r.lease_token == leases[r.key]]


def _is_rolled_back(repository: Repository, stored: Record, leased: Record) -> bool:
    """Return whether a rewind has replaced `leased` with the record of an earlier request."""
    if not repository.rewind_count or stored.document or stored.lease_token == leased.lease_token:
        return False
    started_at = leased.get_attempt().timing.started_at
    return stored.attempt is None or stored.attempt.timing.started_at < started_at


def _can_adopt(own: Record | None, other: Record) -> bool:
    if own is None:
        return True
    if other.document_id in own.details.rejected_ids:
        return False
    if own.attempt is None or own.lease_token == other.lease_token:
        return own.document is None
    # Under the other base URL, this request was then proven absent and the key was sent again.
    rendered_at = (other.document and other.document.rendered_at) or 0
    started_at = own.attempt.timing.server_started_at or own.attempt.timing.started_at
    return own.fingerprint == other.fingerprint and started_at < rendered_at
