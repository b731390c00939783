"""Lists a journal's keys, and for an uncertain one the documents that could be its own."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, get_args
from uuid import UUID

import attrs
import msgspec

from pagr._errors import PagrError
from pagr._generated.models import RenderDocument
from pagr._http.effects import Emit, Flow, Stream
from pagr._http.session import Session
from pagr._pay_once.inspection import scan, undecided
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Record, StoredDocument
from pagr._pay_once.journal.repository import RecordFilter
from pagr._pay_once.journal.store import Access
from pagr._pay_once.server import ServerReader, logger, to_datetime
from pagr._serialization import parameters
from pagr._storage.locations import StrPath

Status = Literal["rendered", "waiting", "uncertain", "open"]
_FILTERS = frozendict[str, RecordFilter](
    rendered="done", waiting="undecided", uncertain="undecided", open="open"
)
# More candidates than this are read from the list.
_MAX_FETCHES_BY_ID = 3


@attrs.frozen
class JournalCandidate:
    """A stored document that could be an uncertain key's own."""

    document_id: UUID
    document_name: str | None = attrs.field(default=None, repr=False)
    """None, like `rendered_at` and `pages`, if the document could not be fetched."""
    rendered_at: datetime | None = None
    pages: int | None = None


@attrs.frozen
class JournalEntry:
    """The status of one key in a journal."""

    key: str
    status: Literal["rendered", "waiting", "uncertain", "open"]
    """`waiting` is in flight or in doubt. `open` is not charged, and the next call sends it."""
    template_id: UUID
    version: int | None
    document_id: UUID | None = None
    pages: int | None = None
    """Its document's page count. None, like `rendered_at`, if release 0.1.0 rendered it."""
    rendered_at: datetime | None = None
    reason: str | None = None
    """Why it is waiting or uncertain."""
    candidates: Sequence[JournalCandidate] = ()
    """For an uncertain key, the documents that could be its own and belong to no other key,
    the likeliest first."""

    def to_dict(self) -> dict[str, object]:
        """Return its fields as JSON values, with the candidates' names."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields


def iter_journal(
    session: Session,
    journal: StrPath,
    *,
    status: Literal["rendered", "waiting", "uncertain", "open"] | None = None,
    timeout: float | None = None,
) -> Stream[JournalEntry]:
    """Iterate over the journal's keys for this client's environment and base URL, sorted by key.

    This is free, and changes nothing. Only the candidates of uncertain keys take requests, and if
    those fail, the keys are still listed. A missing or damaged journal raises `JournalError`.

    Args:
        journal: The journal's path or URL.
        status: List only the keys with this status.
        timeout: Seconds for each request.
    """
    selected = (
        None if status is None else parameters.match_choice("status", status, get_args(Status))
    )
    handle = Journal(journal, session, access=Access.READ)
    server = ServerReader(session, timeout, waits_for_rate_limit=True)
    return _emit_entries(handle, _CandidateFetcher(server, handle), selected)


def _emit_entries(
    journal: Journal, fetcher: _CandidateFetcher, status: str | None
) -> Stream[JournalEntry]:
    last, only = None, _FILTERS.get(status or "")
    while True:
        records, now = yield from scan.read_page(journal, last, only)
        if not records:
            break
        last, entries = records[-1], list[JournalEntry]()
        fetcher.clear_cache()
        for record in records:
            if status in (None, (entry := _build_entry(record, now)).status):
                if entry.status == "uncertain":
                    # Emitted at once, since it can be slow to fetch and large.
                    yield Emit([*entries, (yield from fetcher.add_candidates(entry, record))])
                    entries = []
                else:
                    entries.append(entry)
        yield Emit(entries)
    if last is None and (problem := (yield from scan.describe_other_scopes(journal))):
        logger.warning("Nothing to list: %s.", problem)


def _build_entry(record: Record, now: float) -> JournalEntry:
    document = record.document or StoredDocument(None)
    status: Status = "rendered" if record.document else "open"
    if record.attempt:
        status = "waiting" if undecided.is_waiting(record, now) else "uncertain"
    return JournalEntry(
        key=record.key,
        status=status,
        template_id=record.template_id,
        version=record.version,
        document_id=document.id,
        pages=document.pages,
        rendered_at=None if document.rendered_at is None else to_datetime(document.rendered_at),
        reason=undecided.describe_state(record, now) if record.attempt else None,
    )


class _CandidateFetcher:
    """The keys of one lost request share their candidates, so each is fetched once."""

    def __init__(self, server: ServerReader, journal: Journal) -> None:
        self._server, self._journal = server, journal
        self._listed_by_lease: dict[str, list[RenderDocument]] = {}
        self._documents: dict[UUID, RenderDocument | None] = {}
        # After one failure nothing more is requested, or each key would wait for the same outage.
        self._error: PagrError | None = None

    def clear_cache(self) -> None:
        self._listed_by_lease.clear()
        self._documents.clear()

    def add_candidates(self, entry: JournalEntry, record: Record) -> Flow[JournalEntry]:
        ids = list(record.get_attempt().candidates)
        try:
            if self._error is None:
                ids = yield from self._fetch_candidates(record, ids)
        except PagrError as error:
            logger.warning("Could not fetch the candidates of uncertain keys: %s", error)
            self._error = error
        owners = yield from self._journal.run(lambda repository: repository.get_owners(ids))
        found = [(id_, self._documents.get(id_)) for id_ in ids if id_ not in owners]
        found.sort(key=lambda pair: not (pair[1] and undecided.has_expected_name(record, pair[1])))
        candidates = [
            JournalCandidate(id_, d.document_name, rendered_at=d.rendered_at, pages=d.page_count)
            if d
            else JournalCandidate(id_)
            for id_, d in found
        ]
        reason = entry.reason
        if self._error and not (found and all(document for _, document in found)):
            reason = f"{reason} (its candidates could not be fetched: {self._error})"
        return attrs.evolve(entry, reason=reason, candidates=candidates)

    def _fetch_candidates(self, record: Record, recorded_ids: list[UUID]) -> Flow[list[UUID]]:
        """Return the recorded candidates, or with none, the documents of the key's time."""
        unknown_count = sum(document_id not in self._documents for document_id in recorded_ids)
        needs_list = unknown_count > _MAX_FETCHES_BY_ID or not recorded_ids
        if needs_list and record.lease_token not in self._listed_by_lease:
            listed = yield from self._server.list_documents(
                record.template_id, *undecided.get_time_range(record)
            )
            self._listed_by_lease[record.lease_token] = listed
            self._documents.update((document.id, document) for document in listed)
        for document_id in recorded_ids:
            if document_id not in self._documents:
                self._documents[document_id] = yield from self._server.get_document(document_id)
        listed = self._listed_by_lease.get(record.lease_token, [])
        return recorded_ids or [d.id for d in listed if record.version in (None, d.version_number)]
