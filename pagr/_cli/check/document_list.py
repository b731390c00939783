"""Checks that the document list applies its query. The API ignores unsupported parameters."""

import datetime as dt
import operator
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from pagr import DocumentFilter, DocumentPage, RenderDocument
from pagr._cli.check.probe import CheckResult, Finding, NotTestedError, Probe, run_check
from pagr._generated import api
from pagr._generated.constants import DocumentSortField, FilterOperator, SortDirection
from pagr._generated.filters import DocumentFilters
from pagr._serialization.call import FilterBuilder

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    FilterOperator.EQ: lambda actual, expected: str(actual).casefold() == str(expected).casefold(),
    FilterOperator.CONTAINS: lambda actual, expected: expected.casefold() in actual.casefold(),
    FilterOperator.GTE: operator.ge,
    FilterOperator.LTE: operator.le,
}
_SECOND = dt.timedelta(seconds=1)

type _Getter = Callable[[RenderDocument], Any]

_FILTERS: list[tuple[FilterBuilder[DocumentFilter], _Getter]] = [
    (DocumentFilters.template_guid_eq, lambda document: document.template_id),
    (DocumentFilters.rendered_at_gte, lambda document: document.rendered_at),
    (DocumentFilters.rendered_at_lte, lambda document: document.rendered_at),
    (DocumentFilters.document_name_eq, lambda document: document.document_name),
]
_SORT_KEYS: dict[str, _Getter] = {
    DocumentSortField.RENDERED_AT: lambda document: document.rendered_at,
    DocumentSortField.FILE_SIZE_BYTES: lambda document: document.file_size_bytes,
    DocumentSortField.RENDER_DURATION: lambda document: document.render_duration,
}


def iter_checks(probe: Probe) -> Iterator[CheckResult]:
    checks = _ListChecks(probe)
    for builder, get_value in _FILTERS:
        name = f"filter {builder.field} {builder.op}"
        yield run_check(name, checks.check_filter, builder, get_value)
    yield run_check("search", checks.check_search)
    yield run_check(f"sorting by {DocumentSortField.RENDERED_AT}", checks.check_default_sort)
    yield run_check("sorting by another field", checks.check_other_sort)
    yield run_check("skip and take", checks.check_paging)


class _ListChecks:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._first_page: DocumentPage | None = None

    def _fetch_page(self, **query: Any) -> DocumentPage:
        return self._probe.send_call(api.get_documents.build_request(**query)).value

    def _get_first_page(self) -> DocumentPage:
        if self._first_page is None:
            self._first_page = self._fetch_page()
        if not self._first_page.items:
            raise NotTestedError("no document is listed")
        return self._first_page

    def check_filter(self, builder: FilterBuilder[DocumentFilter], get_value: _Getter) -> Finding:
        return self._check_query(lambda value: {"filters": [builder(value)]}, builder.op, get_value)

    def check_search(self) -> Finding:
        return self._check_query(
            lambda value: {"search": value},
            FilterOperator.CONTAINS,
            lambda document: document.document_name,
        )

    def _check_query(
        self, build_query: Callable[[Any], dict[str, Any]], op: str, get_value: _Getter
    ) -> Finding:
        """Query with a value that excludes a listed document, and with one that includes it."""
        # A server that ignores the query returns the same page again, with this document.
        included = get_value(self._get_first_page().items[0])
        excluded: object = str(uuid.uuid4())
        if isinstance(included, dt.datetime):
            offset = _SECOND if op == FilterOperator.GTE else -_SECOND
            included, excluded = included - offset, included + offset
        for value in (excluded, included):
            page = self._fetch_page(**build_query(value))
            if not all(_OPERATORS[op](get_value(item), value) for item in page.items):
                return False, "the list has documents that do not match"
        return (True, "") if page.items else (False, "the list omits a document that matches")

    def check_default_sort(self) -> Finding:
        pages = self._fetch_both_directions(DocumentSortField.RENDERED_AT)
        if not _is_sorted(pages, DocumentSortField.RENDERED_AT):
            return False, "the list is in another order"
        if len({document.rendered_at for page in pages for document in page}) < 2:
            raise NotTestedError("it needs two documents from different times")
        return True, ""

    def check_other_sort(self) -> Finding:
        for field in (DocumentSortField.FILE_SIZE_BYTES, DocumentSortField.RENDER_DURATION):
            pages = self._fetch_both_directions(field)
            if not _is_sorted(pages, field):
                return False, f"the list is not in the order of {field}"
            values = {_SORT_KEYS[field](document) for page in pages for document in page}
            if len(values) > 1 and not _is_sorted(pages, DocumentSortField.RENDERED_AT):
                return True, field
        raise NotTestedError("these documents have the same order as by the time of rendering")

    def check_paging(self) -> Finding:
        total = self._get_first_page().total
        if total <= (take := api.get_documents.LIST_SPEC.min_take):
            raise NotTestedError(f"it needs {take + 1} documents")
        if (count := len(self._fetch_page(take=take).items)) != take:
            return False, f"take={take} returns {count} documents"
        # Well past the end, since others may be rendering.
        if self._fetch_page(skip=total + 10_000).items:
            return False, "skip is ignored"
        return True, ""

    def _fetch_both_directions(self, field: str) -> list[list[RenderDocument]]:
        self._get_first_page()
        return [
            self._fetch_page(sort_by=field, sort_direction=direction).items
            for direction in (SortDirection.ASC, SortDirection.DESC)
        ]


def _is_sorted(pages: list[list[RenderDocument]], field: str) -> bool:
    ascending, descending = (list(map(_SORT_KEYS[field], page)) for page in pages)
    if ascending != sorted(ascending) or descending != sorted(descending, reverse=True):
        return False
    # If a page has only equal values, only its ends show whether the direction was applied.
    return not (ascending and descending) or descending[0] >= ascending[-1]
