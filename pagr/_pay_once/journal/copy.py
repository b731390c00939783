"""Copies one journal into another, such as a SQLite file into PostgreSQL."""

from collections.abc import Iterator, Sequence
from functools import partial
from uuid import UUID

import attrs
from msgspec.structs import replace

from pagr._errors import PagrValueError
from pagr._http.clock import Clock
from pagr._http.session import ClientState
from pagr._pay_once.identity.keys import MAX_KEY_BYTES, normalize_key
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Observations, Record, RecordState, Source
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.store import Access
from pagr._redaction import hide_password
from pagr._storage.locations import StrPath

# The scope, the template id, the version, the name pattern, and their observations.
type _ObservationsRow = tuple[str, UUID, int, str, Observations]

_PAGE_SIZE = 1000
_INVALID_KEY = f"were omitted: a key must have no NUL, and at most {MAX_KEY_BYTES} bytes"
_SENT_FROM_BOTH = (
    "were sent from both journals, and may have been paid for twice. Where only the source has the "
    "document, the target now has it too; otherwise the target keeps its own record"
)
_SHARED_DOCUMENT = (
    "are now uncertain, because the other journal gives their document to another key"
)


@attrs.define
class _CopySession:
    scope: str = ""
    clock: Clock = attrs.Factory(Clock)
    client_state: ClientState = attrs.Factory(ClientState)


def copy_journal(source: StrPath, target: StrPath) -> int:
    """Copy every key of one journal into another, and return the number of keys. It blocks.

    Each is a path or a `postgresql://` URL. Stop whatever uses the source first, and use the target
    only after this returns. The target keeps its own keys, and after an interruption the same call
    resumes. Raises `JournalError` if either cannot be used. Raises `PagrValueError`, after copying
    all the other keys, if both have sent a key, both own a document, or a key is over the limit.
    """
    source, target = hide_password(source), hide_password(target)
    session = _CopySession()
    reader = Journal(source, session, access=Access.READ, name="source")
    writer = Journal(target, session, name="target")
    scopes = sorted(reader.submit(Repository.get_scopes).result())
    observations = reader.submit(partial(_read_observations, scopes=scopes)).result()
    writer.submit(partial(_write_observations, rows=observations)).result()
    key_count = 0
    keys_by_problem: dict[str, list[str]] = {}
    for page in _iterate_pages(reader, scopes):
        key_count += len(page)
        problems = [(_INVALID_KEY, record.key) for record in page if not _is_valid_key(record.key)]
        records = [record for record in page if _is_valid_key(record.key)]
        problems += writer.submit(
            partial(_merge_records, records=records),
            keys=[record.key for record in records],
            document_ids=[record.document_id for record in records if record.document_id],
        ).result()
        for problem, key in problems:
            keys_by_problem.setdefault(problem, []).append(key)
    if writer.rewind_count:
        raise PagrValueError("target lost commits during the copy. Call copy_journal again")
    if keys_by_problem:
        sentences = [
            f"{len(keys)} key(s), such as {keys[0]!r:.80}, {problem}."
            for problem, keys in keys_by_problem.items()
        ]
        raise PagrValueError(f"{' '.join(sentences)} The other keys were copied.")
    return key_count


def _read_observations(repository: Repository, scopes: Sequence[str]) -> list[_ObservationsRow]:
    return [
        (scoped.scope, template_id, version, pattern, observations)
        for scoped in (attrs.evolve(repository, scope=scope) for scope in scopes)
        for template_id in scoped.get_observed_templates()
        for (version, pattern), observations in scoped.get_observations(template_id).items()
    ]


def _write_observations(repository: Repository, rows: Sequence[_ObservationsRow]) -> None:
    for scope, template_id, version, pattern, observations in rows:
        scoped = attrs.evolve(repository, scope=scope)
        scoped.merge_observations(template_id, version, pattern, observations)


def _iterate_pages(journal: Journal, scopes: Sequence[str]) -> Iterator[list[Record]]:
    def read_page(repository: Repository, scope: str, after: Record | None) -> list[Record]:
        return attrs.evolve(repository, scope=scope).get_page(after, _PAGE_SIZE)

    for scope in scopes:
        last = None
        while page := journal.submit(partial(read_page, scope=scope, after=last)).result():
            yield page
            last = page[-1]


def _is_valid_key(key: str) -> bool:
    try:
        normalize_key(key)
    except PagrValueError:
        return False
    return True


def _merge_records(repository: Repository, records: Sequence[Record]) -> list[tuple[str, str]]:
    """Add what the target lacks. Return each problem with its key."""
    problems = []
    for record in records:
        existing = next(
            (r for r in repository.get_records([record.key]) if r.scope == record.scope), None
        )
        if existing and _is_sent_from_both(record, existing):
            problems.append((_SENT_FROM_BOTH, record.key))
        if existing and not _supersedes_record(record, existing):
            continue
        merged = _keep_rejections(record, existing) if existing else record
        revoked = _revoke_weaker_owner(repository, merged)
        problems += [(_SHARED_DOCUMENT, key) for key in {r.key for r in revoked}]
        is_revoked = any(r.key == record.key for r in revoked)
        repository.put_records(revoked if is_revoked else [*revoked, merged])
    return problems


def _keep_rejections(record: Record, existing: Record) -> Record:
    rejected_ids = tuple(
        dict.fromkeys([*record.details.rejected_ids, *existing.details.rejected_ids])
    )
    return replace(record, details=replace(record.details, rejected_ids=rejected_ids))


def _revoke_weaker_owner(repository: Repository, record: Record) -> list[Record]:
    """If another key owns the document of `record`, return the records that must give it up."""
    document_id = record.document_id
    owner = repository.get_owners([document_id]).get(document_id) if document_id else None
    if owner is None or owner == record.key:
        return []
    owning_records = [r for r in repository.get_records([owner]) if r.document_id == document_id]
    is_owner_proven = any(r.source is Source.RESPONSE for r in owning_records)
    losers = (
        owning_records if record.source is Source.RESPONSE and not is_owner_proven else [record]
    )
    return [transitions.revoke_document(loser, now=repository.now) for loser in losers]


def _supersedes_record(record: Record, existing: Record) -> bool:
    if existing.state is RecordState.DONE or record.state is RecordState.OPEN:
        return False
    if record.document:
        return record.document.id not in existing.details.rejected_ids
    # With the same lease token, the target has learned since an earlier copy that it was not paid.
    return existing.state is RecordState.OPEN and record.lease_token != existing.lease_token


def _is_sent_from_both(record: Record, existing: Record) -> bool:
    is_either_open = RecordState.OPEN in (record.state, existing.state)
    if is_either_open or record.lease_token == existing.lease_token:
        return False
    return record.document_id is None or record.document_id != existing.document_id
