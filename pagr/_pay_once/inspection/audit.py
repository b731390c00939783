"""Compares a journal with the server's document list, to show where an assumption has failed."""

import collections
import math
from collections.abc import Sequence
from uuid import UUID

import attrs

from pagr._errors import ForbiddenError, NotFoundError, PagrValueError
from pagr._generated import api
from pagr._generated.models import RenderDocument
from pagr._http.effects import Flow
from pagr._http.session import Session
from pagr._pay_once.identity import names
from pagr._pay_once.identity.idempotency_token import find_tokens
from pagr._pay_once.inspection import scan, undecided
from pagr._pay_once.inspection.findings import Audit, AuditEntry
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Record
from pagr._pay_once.journal.store import Access
from pagr._pay_once.recovery.evidence import read_undecided
from pagr._pay_once.server import ServerReader, to_datetime
from pagr._redaction import remove_idempotency_token
from pagr._storage.locations import StrPath

# The journal has no time for a request that was proven absent. This covers a call's five sends.
_MARGIN = 2 * 3600.0
# Once this many unlisted documents in a row are also not found by id, the list is trusted.
_MAX_NOT_FOUND = 10


def audit(session: Session, journal: StrPath, *, timeout: float | None = None) -> Flow[Audit]:
    """Compare the journal's keys for this environment and base URL with the server's documents.

    This is free, and changes nothing. It lists the documents of the journal's templates, from two
    hours before the first to two hours after the last, and waits for a rate limit. A missing
    journal raises `JournalError`, another organisation's API key `NotFoundError`, and a journal
    that has only keys of another environment or base URL `PagrValueError`.

    Args:
        journal: The journal's path or URL.
        timeout: Seconds for each request.
    """
    handle = Journal(journal, session, access=Access.READ)
    return _Auditor(ServerReader(session, timeout, waits_for_rate_limit=True), handle).run()


@attrs.define
class _TemplateRecords:
    """What the journal has for one template."""

    # The key and `renderedAt` of each document. A journal of format 1 has no times.
    documents: dict[UUID, tuple[str, float | None]] = attrs.Factory(dict)
    # The bounds of the time windows of its undecided requests.
    request_times: list[float] = attrs.Factory(list)


class _Auditor:
    def __init__(self, server: ServerReader, journal: Journal) -> None:
        self._server, self._journal = server, journal
        self._result = Audit()
        self._has_row_field: dict[tuple[UUID, int], bool] = {}

    def run(self) -> Flow[Audit]:
        result, templates = self._result, (yield from self._read_journal())
        for template_id, records in templates.items():
            yield from self._check_template(template_id, records)
        if templates and len(result.missing) == result.checked:
            yield from self._check_organisation(list(templates))
        for entries in (result.duplicates, result.missing, result.purged):
            entries.sort(key=lambda entry: entry.key or "")
        return result

    def _read_journal(self) -> Flow[dict[UUID, _TemplateRecords]]:
        templates, last = collections.defaultdict[UUID, _TemplateRecords](_TemplateRecords), None
        while records := (yield from scan.read_page(self._journal, last))[0]:
            last = records[-1]
            for record in records:
                if record.attempt:
                    templates[record.template_id].request_times += undecided.get_time_range(record)
                elif (document := record.document) and document.id:
                    documents = templates[record.template_id].documents
                    documents[document.id] = record.key, document.rendered_at
        if last is None and (problem := (yield from scan.describe_other_scopes(self._journal))):
            raise PagrValueError(problem)
        return templates

    def _check_template(self, template_id: UUID, records: _TemplateRecords) -> Flow[None]:
        recorded, result = records.documents, self._result
        timestamps = [timestamp for _, timestamp in recorded.values() if timestamp is not None]
        margin = _MARGIN if len(timestamps) == len(recorded) else math.inf
        timestamps += records.request_times
        start, end = min(timestamps, default=0) - margin, max(timestamps, default=0) + margin
        listed = yield from self._server.list_documents(template_id, start, end)
        owned = {document.id: document for document in listed if document.id in recorded}
        yield from self._fetch_unlisted(records, owned)
        result.checked += len(recorded)
        for document_id, (key, timestamp) in recorded.items():
            if (document := owned.get(document_id)) is None:
                rendered_at = None if timestamp is None else to_datetime(timestamp)
                reason = "the server does not have its document"
                result.missing.append(AuditEntry(key, document_id, reason, rendered_at=rendered_at))
            elif document.is_pdf_deleted:
                result.purged.append(_build_entry(key, document, "its PDF has been deleted"))
        if timestamps := timestamps + [d.rendered_at.timestamp() for d in owned.values()]:
            start, end = min(timestamps) - _MARGIN, max(timestamps) + _MARGIN
            others = [
                d for d in listed if d.id not in owned and start <= d.rendered_at.timestamp() <= end
            ]
            if others:
                yield from self._classify_documents(others, records, list(owned.values()))

    def _fetch_unlisted(
        self, records: _TemplateRecords, owned: dict[UUID, RenderDocument]
    ) -> Flow[None]:
        """The list may lag, so fetch the newest of the documents that it lacks."""
        unlisted_ids = [id_ for id_ in records.documents if id_ not in owned]
        not_found_count = 0
        for document_id in sorted(unlisted_ids, key=lambda id_: -(records.documents[id_][1] or 0)):
            if document := (yield from self._server.get_document(document_id)):
                owned[document_id], not_found_count = document, 0
            elif (not_found_count := not_found_count + 1) >= _MAX_NOT_FOUND:
                return

    def _classify_documents(
        self,
        others: Sequence[RenderDocument],
        records: _TemplateRecords,
        owned: Sequence[RenderDocument],
    ) -> Flow[None]:
        """Sort the documents that were not in the journal into duplicates and unowned ones."""
        # A run may be in progress, so the journal is read again now that the list has been.
        (undecided_records, owners, _), now = yield from self._journal.run(
            lambda r: (read_undecided(r, others[0].template_id, [d.id for d in others]), r.now)
        )
        requests = _UndecidedRequests(undecided_records, now)
        by_name, by_tokens = collections.defaultdict(list), {}
        for document in owned:
            by_name[_get_comparable_name(document)].append(document.id)
            if tokens := frozenset(find_tokens(document.document_name)):
                by_tokens[tokens, _get_comparable_name(document)] = document.id
        for document in others:
            possible_owner = requests.find_possible_owner(document)
            if document.id in owners or (
                possible_owner and undecided.is_waiting(possible_owner, now)
            ):
                continue
            name = _get_comparable_name(document)
            same_name_ids = by_name.get(name, [])
            original_id = by_tokens.get((frozenset(find_tokens(document.document_name)), name))
            is_single = len(same_name_ids) == 1 and not (original_id or possible_owner)
            if is_single and (yield from self._is_named_by_row(document)):
                original_id = same_name_ids[0]
            if original_id:
                reason = "another document, which no key owns, has its document's name"
                entry = _build_entry(records.documents[original_id][0], document, reason)
                self._result.duplicates.append(attrs.evolve(entry, duplicate_of=original_id))
                continue
            if possible_owner:
                reason = "it may be the document of an uncertain key"
            elif same_name_ids:
                reason = "it may be a duplicate, but its name does not identify one key"
            else:
                reason = "it is not in this journal"
            self._result.unowned.append(_build_entry(None, document, reason))

    def _is_named_by_row(self, document: RenderDocument) -> Flow[bool]:
        """Under a pattern with no field, any two documents have the same name."""
        version_id = document.template_id, document.version_number
        if version_id not in self._has_row_field:
            try:
                pattern = yield from self._server.read_pattern(*version_id)
            except NotFoundError:
                pattern = None
            self._has_row_field[version_id] = names.has_row_field(pattern.text if pattern else None)
        return self._has_row_field[version_id]

    def _check_organisation(self, template_ids: Sequence[UUID]) -> Flow[None]:
        """Another organisation's key sees an empty list, which says nothing about the journal."""
        for template_id in template_ids:
            try:
                yield from self._server.send_request(api.get_template.build_request(template_id))
            except ForbiddenError:  # Only the template's own organisation gets this.
                return
            except NotFoundError as error:
                cause = error
            else:
                return
        raise NotFoundError(
            "this API key sees none of the journal's templates and documents. It probably belongs "
            "to another organisation: use the key that the run used",
            status_code=cause.status_code,
            code=cause.code,
            request_id=cause.request_id,
        ) from cause


class _UndecidedRequests:
    """The keys whose requests have no known outcome, those that are still waiting first."""

    def __init__(self, records: Sequence[Record], now: float) -> None:
        self._by_range = collections.defaultdict[tuple[float, float], list[Record]](list)
        for record in sorted(records, key=lambda record: not undecided.is_waiting(record, now)):
            self._by_range[undecided.get_time_range(record)].append(record)

    def find_possible_owner(self, document: RenderDocument) -> Record | None:
        timestamp = document.rendered_at.timestamp()
        for (earliest, latest), records in self._by_range.items():
            for record in records if earliest <= timestamp <= latest else ():
                is_same_version = record.version in (None, document.version_number)
                if is_same_version and undecided.has_expected_name(record, document):
                    return record
        return None


def _get_comparable_name(document: RenderDocument) -> tuple[str, str]:
    """Return the same value for two renders of one row, with or without a token."""
    name = names.normalize_name(remove_idempotency_token(document.document_name))
    return name.casefold(), (document.language or "").casefold()


def _build_entry(key: str | None, document: RenderDocument, reason: str) -> AuditEntry:
    return AuditEntry(
        key,
        document.id,
        reason,
        document_name=document.document_name,
        rendered_at=document.rendered_at,
    )
