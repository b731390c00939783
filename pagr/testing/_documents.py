"""An organisation's stored documents, indexed so that listing stays fast when there are many."""

import bisect
import itertools
import operator
import re
from datetime import datetime
from uuid import UUID

import attrs

from pagr.testing._pagination import Filter, ListQuery, Row
from pagr.testing._responses import Json

# Every substring with the form of an idempotency token, overlapping ones included. The index of
# these changes only the speed of a search, never its result.
_TOKEN_PATTERN = re.compile(r"(?=(pagr[a-z2-7]{16}))")
_PARTITION_FIELDS = ("template.guid", "environment")
_get_sort_key = operator.attrgetter("rendered_at", "sequence_number")
_get_rendered_at = operator.attrgetter("rendered_at")


@attrs.define(eq=False, kw_only=True)
class StoredDocument(Row):
    pdf: bytes
    rendered_at: datetime
    stored_at: float  # On the monotonic clock.
    sequence_number: int


class DocumentStore:
    def __init__(self) -> None:
        self.by_id: dict[UUID, StoredDocument] = {}
        # Each list is in the order of `_get_sort_key`.
        self._by_token: dict[str, list[StoredDocument]] = {}
        self._partitions: dict[tuple[str, ...], list[StoredDocument]] = {}
        self._sequence_numbers = itertools.count()

    def add_document(self, record: Json, pdf: bytes, stored_at: float) -> None:
        # Filters compare the time as the record shows it, which `faults.stamp` can truncate.
        rendered_at = datetime.fromisoformat(record["renderedAt"])
        timestamps = dict.fromkeys(["renderedAt", "createdAt", "updatedAt"], rendered_at)
        document = StoredDocument(
            record=record | {"isPdfDeleted": False},
            values=record | timestamps | {"template.guid": record["templateId"]},
            pdf=pdf,
            rendered_at=rendered_at,
            stored_at=stored_at,
            sequence_number=next(self._sequence_numbers),
        )
        self.by_id[UUID(record["id"])] = document
        for index in self._get_indexes(document):
            bisect.insort(index, document, key=_get_sort_key)

    def delete_document(self, document_id: UUID) -> None:
        document = self.by_id.pop(document_id)
        for index in self._get_indexes(document):
            index.remove(document)

    def list_documents(self, query: ListQuery, *, stored_before: float | None) -> Json:
        """Return one page. Documents stored after the monotonic `stored_before` are omitted."""
        documents, remaining_filters = self._search_indexes(query.filters)
        if stored_before is not None:
            documents = [document for document in documents if document.stored_at <= stored_before]
        query = attrs.evolve(query, filters=remaining_filters)
        return query.get_page(documents, sorted_by="renderedAt")

    def _get_indexes(self, document: StoredDocument) -> list[list[StoredDocument]]:
        partition_key = tuple(document.values[field] for field in _PARTITION_FIELDS)
        tokens = set(_TOKEN_PATTERN.findall(document.record["documentName"].lower()))
        return [
            self._partitions.setdefault(partition_key, []),
            *(self._by_token.setdefault(token, []) for token in tokens),
        ]

    def _search_indexes(self, filters: list[Filter]) -> tuple[list[StoredDocument], list[Filter]]:
        """Return the candidates in order of `renderedAt`, and the filters that remain to apply."""
        for name_filter in filters:
            if name_filter.field == "documentName" and (
                match := _TOKEN_PATTERN.search(name_filter.operand.lower())
            ):
                return self._by_token.get(match[1], []), filters
        partitions = [partition for partition in self._partitions.values() if partition]
        remaining_filters = []
        for row_filter in filters:
            if row_filter.field in _PARTITION_FIELDS:
                partitions = [
                    rows for rows in partitions if rows and row_filter.matches_row(rows[0])
                ]
            elif row_filter.field == "renderedAt":
                partitions = [_slice_by_time(rows, row_filter) for rows in partitions]
            else:
                remaining_filters.append(row_filter)
        if len(partitions) == 1:
            return partitions[0], remaining_filters
        documents = sorted(itertools.chain.from_iterable(partitions), key=_get_sort_key)
        return documents, remaining_filters


def _slice_by_time(documents: list[StoredDocument], time_filter: Filter) -> list[StoredDocument]:
    start = bisect.bisect_left(documents, time_filter.operand, key=_get_rendered_at)
    end = bisect.bisect_right(documents, time_filter.operand, key=_get_rendered_at)
    slices = {
        "lt": slice(start),
        "lte": slice(end),
        "eq": slice(start, end),
        "gte": slice(start, None),
        "gt": slice(end, None),
    }
    return documents[slices[time_filter.op]]
