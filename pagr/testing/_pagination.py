"""Filters, sorts and pages a list as the API does. Unknown fields and operators are ignored."""

import bisect
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import attrs

from pagr.testing._faults import ActiveFaults
from pagr.testing._responses import Json, RequestError

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "neq": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "contains": lambda value, substring: substring.lower() in str(value).lower(),
}
_ORDERED = "eq gt gte lt lte"
_DEFAULT_PAGE_SIZE, _MAX_PAGE_SIZE = 25, 200


@attrs.define(eq=False)
class Row:
    record: Json  # The item in the response.
    values: Json  # The values that filters and sorting compare.


@attrs.frozen
class ListSpec:
    """The filters and sort fields of one list endpoint, as space-separated names."""

    filters: dict[str, str]
    sort_fields: str  # The first is the default.
    search_field: str


TEMPLATES = ListSpec(
    {"name": "eq contains", "project.guid": "eq", "createdAt": _ORDERED, "updatedAt": _ORDERED},
    "updatedAt name createdAt",
    "name",
)
_VERSION_FIELDS = "versionNumber publishedAt createdAt updatedAt"
VERSIONS = ListSpec(
    dict.fromkeys(_VERSION_FIELDS.split(), _ORDERED), _VERSION_FIELDS, "versionNumber"
)
_ORDERED_DOCUMENT_FIELDS = "renderedAt versionNumber fileSizeBytes pageCount createdAt updatedAt"
DOCUMENTS = ListSpec(
    {"documentName": "eq contains", "template.guid": "eq"}
    | dict.fromkeys(_ORDERED_DOCUMENT_FIELDS.split(), _ORDERED)
    | dict.fromkeys(["environment", "language"], "eq neq"),
    f"{_ORDERED_DOCUMENT_FIELDS} documentName renderDuration environment",
    "documentName",
)


@attrs.frozen
class Filter:
    field: str
    op: str
    operand: Any

    def matches_row(self, row: Row) -> bool:
        value = row.values[self.field]
        return self.op == "neq" if value is None else _OPERATORS[self.op](value, self.operand)


@attrs.frozen(kw_only=True)
class ListQuery:
    filters: list[Filter]
    sort_field: str
    descending: bool
    skip: int
    take: int

    def get_page(self, rows: Sequence[Row], *, sorted_by: str | None = None) -> Json:
        """Return one page of `rows`. `sorted_by` is a field in which they already ascend."""
        for row_filter in self.filters:
            rows = list(filter(row_filter.matches_row, rows))
        total, end = len(rows), self.skip + self.take
        if self.sort_field == sorted_by and self.descending and end < total:
            # Only the last rows can be on the page, with any that tie with the first of them.
            lowest_key = self._get_sort_key(rows[-end])
            rows = rows[bisect.bisect_left(rows, lowest_key, key=self._get_sort_key) :]
        if self.descending or self.sort_field != sorted_by:
            rows = sorted(rows, key=self._get_sort_key, reverse=self.descending)
        items = [row.record for row in rows[self.skip : end]]
        return {"items": items, "total": total, "skip": self.skip, "take": self.take}

    def _get_sort_key(self, row: Row) -> tuple[bool, Any]:
        value = row.values[self.sort_field]
        return value is not None, value


def parse_list_query(spec: ListSpec, query: Mapping[str, str], faults: ActiveFaults) -> ListQuery:
    sort_fields = spec.sort_fields.split()
    sort_query = {} if faults.ignore_sorting else query
    sort_field = sort_query.get("sortBy")
    try:
        return ListQuery(
            filters=[] if faults.ignore_filters else _parse_filters(spec, query),
            sort_field=sort_field if sort_field in sort_fields else sort_fields[0],
            descending=sort_query.get("sortDirection") == "desc",
            skip=max(int(query.get("skip", 0)), 0),
            take=min(max(int(query.get("take", _DEFAULT_PAGE_SIZE)), 1), _MAX_PAGE_SIZE),
        )
    except ValueError, OverflowError:
        raise RequestError(400, "ValidationError", "A query parameter is malformed.") from None


def _parse_filters(spec: ListSpec, query: Mapping[str, str]) -> list[Filter]:
    filters = []
    for index in itertools.count():
        if not (field := query.get(f"filters[{index}].field")):
            break
        op = query.get(f"filters[{index}].op", "eq")
        if op in spec.filters.get(field, "").split():
            operand = _parse_operand(field, query.get(f"filters[{index}].value", ""))
            filters.append(Filter(field, op, operand))
    if search := query.get("search"):
        filters.append(Filter(spec.search_field, "contains", search))
    return filters


def _parse_operand(field: str, text: str) -> object:
    """Convert `text` to the type that `Row.values` has for `field`."""
    if field.endswith("At"):
        timestamp = datetime.fromisoformat(text)
        return timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)
    if field.endswith(".guid"):
        return str(UUID(text))
    return int(text) if field in ("versionNumber", "fileSizeBytes", "pageCount") else text
