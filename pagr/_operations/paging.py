"""Fetches every page of a list, and yields each record once, even if the list changes meanwhile.

Paging by offset alone repeats records when new ones arrive. It also misses records that have the
same sort value, because the server may order them differently for each request. So:

- If the sort field can serve as a cursor, each request filters on the last value seen.
- Otherwise, and where more than a page of records share one value, it pages by offset and counts.
  If it has fewer records than the server's `total`, it makes another pass in another order.
"""

import datetime as dt
import itertools
import json
import operator
from collections.abc import Callable, Sequence
from typing import Any

from pagr._errors import PagrDecodeError
from pagr._generated.constants import FilterOperator, SortDirection
from pagr._http.effects import Emit, Flow
from pagr._http.request import send_request
from pagr._http.session import Session
from pagr._mixins.sequences import PagedResult
from pagr._serialization import parameters
from pagr._serialization.call import Call, ListSpec
from pagr._serialization.model import Model

_MAX_PASSES = 30
_DIRECTIONS = (SortDirection.DESC, SortDirection.ASC)


def paginate(
    session: Session,
    build_request: Callable[..., Call[Any]],
    list_spec: ListSpec,
    arguments: dict[str, Any],
    timeout: float | None = None,
) -> Flow[None]:
    """Emit the records. An invalid argument raises immediately."""
    provided = {name: value for name, value in arguments.items() if value is not None}
    if "filters" in provided:
        provided["filters"] = list(parameters.validate_iterable("filters", provided["filters"]))
    provided.setdefault("take", list_spec.max_take)
    build_request(**provided)
    session.resolve_timeout(timeout)
    return _Paginator(
        session, build_request, list_spec, arguments=provided, timeout=timeout
    ).emit_records()


class _Paginator:
    def __init__(
        self,
        session: Session,
        build_request: Callable[..., Call[Any]],
        list_spec: ListSpec,
        *,
        arguments: dict[str, Any],
        timeout: float | None,
    ) -> None:
        self._session, self._build_request, self._list_spec = session, build_request, list_spec
        self._arguments, self._timeout = arguments, timeout
        self._emitted_ids: set[object] = set()

    def emit_records(self) -> Flow[None]:
        fields = self._list_spec.sort_fields
        field = fields and parameters.match_choice(
            "sort_by", self._arguments.get("sort_by", fields[0]), fields
        )
        if not (
            field and field in self._list_spec.cursors and (yield from self._page_by_cursor(field))
        ):
            yield from self._page_by_offset([])

    def _page_by_cursor(self, field: str) -> Flow[bool]:
        """Page by filtering on the sort field. False if the server ignores the sort or filter."""
        get_value = operator.attrgetter(self._list_spec.cursors[field])
        direction = self._arguments.get("sort_direction", self._list_spec.default_direction)
        is_descending = (
            parameters.match_choice("sort_direction", direction, _DIRECTIONS) == SortDirection.DESC
        )
        cursor: Any = None
        bounds: list[dict[str, Any]] = []
        end_bounds: list[dict[str, Any]] = []
        while True:
            page = yield from self._fetch_page(bounds + end_bounds, sort_by=field)
            values = [get_value(record) for record in page]
            ordered = values if cursor is None else [cursor, *values]
            if ordered != sorted(ordered, reverse=is_descending):
                return False
            yield from self._emit_new_records(page)
            if not values or len(values) >= page.total:
                return True
            if cursor is None and not is_descending:
                end_bounds = yield from self._fetch_upper_bound(field, page)
            cursor = values[-1]
            if values[0] == cursor:
                yield from self._page_by_offset(
                    [_build_lower_bound(field, cursor), _build_upper_bound(field, cursor)]
                )
                cursor += -_get_resolution(cursor) if is_descending else _get_resolution(cursor)
            build_bound = _build_upper_bound if is_descending else _build_lower_bound
            bounds = [build_bound(field, cursor)]

    def _fetch_upper_bound(
        self, field: str, first_page: Sequence[Any]
    ) -> Flow[list[dict[str, Any]]]:
        """Return a filter that excludes records created later.

        Without it, a loop that renders a document for each record would never end.
        """
        get_value = operator.attrgetter(self._list_spec.cursors[field])
        last = yield from self._fetch_page(
            [], sort_by=field, sort_direction=SortDirection.DESC, take=self._list_spec.min_take
        )
        low, high = min(map(get_value, first_page)), max(map(get_value, first_page))
        # No bound unless the values show that the server did sort in descending order.
        return [
            _build_upper_bound(field, get_value(record))
            for record in last[:1]
            if low < get_value(record) >= high
        ]

    def _page_by_offset(self, bounds: list[dict[str, Any]]) -> Flow[None]:
        cursors = [
            field for field in self._list_spec.sort_fields if field in self._list_spec.cursors
        ]
        found_ids: set[object] = set()
        total: int | None = None
        removed_count = fetched_count = complete_pass_count = 0
        max_fetched_count = 1
        for order in self._iter_sort_orders():
            pass_ids: set[object] = set()
            skip = 0
            while True:
                if fetched_count >= max_fetched_count:
                    raise PagrDecodeError(
                        f"the list kept changing: repeated passes found {len(found_ids)} of "
                        f"{total} records. Add filters, and check base_url and any caching proxy."
                    )
                page = yield from self._fetch_page(bounds, skip=skip, **order)
                fetched_count += len(page) or 1
                identities = yield from self._emit_new_records(page)
                found_ids.update(identities)
                pass_ids.update(identities)
                if total is None:
                    max_fetched_count = _MAX_PASSES * page.total
                if cursors and not (bounds or skip) and 0 < len(page) < page.total:
                    bounds = yield from self._fetch_upper_bound(cursors[0], page)
                newly_removed = 0 if total is None else max(total - page.total, 0)
                total, removed_count = page.total, removed_count + newly_removed
                # Removed records shift later ones to lower offsets, so step back by as many.
                skip = max(skip - newly_removed, 0) if newly_removed and skip else skip + len(page)
                if len(found_ids) >= total + removed_count:
                    return
                if not newly_removed and (not page or skip >= total):
                    break
            complete_pass_count += len(pass_ids) >= min(total, skip)
            # After removals the count can match although a record was missed, so repeat.
            if complete_pass_count >= (3 if removed_count else 1):
                return

    def _iter_sort_orders(self) -> itertools.chain[dict[str, str]]:
        orders = [
            {"sort_by": field, "sort_direction": direction}
            for field in self._list_spec.sort_fields
            for direction in _DIRECTIONS
        ]
        return itertools.chain([{}], itertools.cycle(orders or [{}]))

    def _fetch_page(self, bounds: list[dict[str, Any]], **changes: Any) -> Flow[PagedResult[Any]]:
        arguments = self._arguments | changes
        if bounds:
            arguments["filters"] = arguments.get("filters", []) + bounds
        return send_request(self._session, self._build_request(**arguments), self._timeout)

    def _emit_new_records(self, page: Sequence[Any]) -> Flow[list[object]]:
        identities = [_get_identity(record) for record in page]
        new_records = [
            record
            for key, record in dict(zip(identities, page, strict=True)).items()
            if key not in self._emitted_ids
        ]
        self._emitted_ids.update(identities)
        yield Emit(new_records)
        return identities


def _get_identity(record: Any) -> object:
    if (identity := getattr(record, "id", None)) is not None:
        return getattr(identity, "int", identity)  # An int hashes faster than a UUID.
    json_value = record.to_dict() if isinstance(record, Model) else record
    return json.dumps(json_value, sort_keys=True, default=str)


def _get_resolution(value: Any) -> Any:
    return dt.timedelta(microseconds=1) if isinstance(value, dt.datetime) else 1


def _build_lower_bound(field: str, value: Any) -> dict[str, Any]:
    return {"field": field, "op": FilterOperator.GTE, "value": value}


def _build_upper_bound(field: str, value: Any) -> dict[str, Any]:
    """Not `lte`: the server's timestamps have a seventh digit, which Python drops."""
    return {"field": field, "op": FilterOperator.LT, "value": value + _get_resolution(value)}
