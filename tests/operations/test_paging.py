import operator
import random
import uuid
from datetime import UTC, date, datetime, timedelta, timezone

import httpx
import pytest
from hypothesis import example, given, settings, strategies as st

import pagr
from pagr.testing import INVOICE_ID
from tests.samples import build_document, build_invoices


class ChangingList:
    """A list that shuffles ties for every request, and changes between requests."""

    def __init__(self, seed, count, tie_size, added=0, removed=0, filters=True):
        self.random, self.tie_size, self.filters = random.Random(seed), tie_size, filters
        self.added, self.removed, self.created_count, self.request_count = added, removed, 0, 0
        self.rows = [self.create_row() for _ in range(count)]

    def create_row(self):
        self.created_count += 1
        # They differ in the seventh digit, which Python drops.
        microseconds = self.created_count // self.tie_size
        timestamp = f"2027-01-31T10:00:00.{microseconds:06}{self.created_count % 2 * 5}Z"
        return build_document(
            self.created_count, renderedAt=timestamp, documentName=self.random.choice("ab")
        )

    def __call__(self, request):
        self.request_count += 1
        query, rows = request.url.params, self.random.sample(self.rows, len(self.rows))
        for n in range(4 if self.filters else 0):
            if query.get(f"filters[{n}].field") == "renderedAt":
                compare = {"gte": operator.ge, "lt": operator.lt}[query[f"filters[{n}].op"]]
                bound = f"{datetime.fromisoformat(query[f'filters[{n}].value']):%FT%T.%f}0Z"
                rows = [row for row in rows if compare(row["renderedAt"], bound)]
        sort_field = query.get("sortBy", "renderedAt")
        rows.sort(
            key=lambda row: row.get(sort_field, 0), reverse=query.get("sortDirection") == "desc"
        )
        skip, take = int(query.get("skip", 0)), min(int(query["take"]), 200)
        self.rows += [self.create_row() for _ in range(self.added)]
        for _ in range(min(self.removed, len(self.rows))):
            self.rows.pop(self.random.randrange(len(self.rows)))
        return httpx.Response(200, json={"items": rows[skip : skip + take], "total": len(rows)})


@settings(max_examples=120)
@given(
    seed=st.integers(0, 999),
    count=st.integers(0, 70),
    tie_size=st.sampled_from([1, 3, 25]),
    change=st.sampled_from([(0, 0), (2, 0), (0, 1)]),
    direction=st.sampled_from(["asc", "desc", None]),
    sort_by=st.sampled_from(["renderedAt", "documentName"]),
)
@example(seed=2, count=70, tie_size=25, change=(0, 1), direction="asc", sort_by="renderedAt")
def test_iter_documents_yields_each_surviving_record_once(
    client_factory, seed, count, tie_size, change, direction, sort_by
):
    server = ChangingList(seed, count, tie_size, *change)
    initial_ids = {row["id"] for row in server.rows}
    records = client_factory.create_mock_client(server).iter_documents(
        take=10, sort_by=sort_by, sort_direction=direction
    )
    yielded_ids = [str(record.id) for record in records]
    assert len(yielded_ids) == len(set(yielded_ids))
    assert initial_ids & {row["id"] for row in server.rows} <= set(yielded_ids)


@pytest.mark.parametrize("sort_by", ["documentName", "page_count", "renderedAt"])
def test_iter_documents_yields_tie_spanning_several_pages(client_factory, sort_by):
    server = ChangingList(1, 700, tie_size=10_000)
    yielded_ids = [
        d.id for d in client_factory.create_mock_client(server).iter_documents(sort_by=sort_by)
    ]
    assert sorted(yielded_ids) == sorted(uuid.UUID(row["id"]) for row in server.rows)


def test_iter_documents_is_lazy_and_ignores_later_records(client_factory):
    server = ChangingList(1, 50, tie_size=1, added=20)
    records = client_factory.create_mock_client(server).iter_documents(take=10)
    assert server.request_count == 0
    next(records)
    assert server.request_count == 1
    assert 49 <= len(list(records)) <= 70


def test_iter_documents_raises_if_total_is_unreachable(client_factory):
    with pytest.raises(pagr.PagrDecodeError, match="kept changing"):
        list(
            client_factory.create_mock_client(
                {"items": [build_document()], "total": 3}
            ).iter_documents(sort_by="documentName")
        )


def test_iter_documents_falls_back_when_server_ignores_filters(client_factory):
    server = ChangingList(1, 70, tie_size=3, filters=False)
    yielded_ids = [
        str(record.id)
        for record in client_factory.create_mock_client(server).iter_documents(take=10)
    ]
    assert sorted(yielded_ids) == sorted(row["id"] for row in server.rows)


def test_iter_documents_raises_if_list_grows_too_fast(client_factory):
    server = ChangingList(2, 70, tie_size=25, added=2, filters=False)
    with pytest.raises(pagr.PagrDecodeError, match="kept changing"):
        list(client_factory.create_mock_client(server).iter_documents(take=10))
    assert server.request_count < 300


def test_iter_methods_apply_filters_and_sort_order(client, sandbox):
    client.render_batch(INVOICE_ID, build_invoices(12))
    filters = [
        {"field": "template_guid", "value": INVOICE_ID},
        {"field": "document_name", "op": "contains", "value": "-1"},
    ]
    documents = client.iter_documents(filters=iter(filters), sort_by="document_name", take=2)
    assert [d.document_name for d in documents] == ["Invoice-1", "Invoice-10", "Invoice-11"]
    for _ in range(4):
        sandbox.add_template(), sandbox.add_version(INVOICE_ID)
    assert len(list(client.iter_templates(take=2))) == 5
    versions = client.iter_template_versions(INVOICE_ID, take=2, sort_direction="desc")
    assert [version.version_number for version in versions] == [5, 4, 3, 2, 1]
    page = client.get_templates(skip=4, take=999)
    assert isinstance(page, pagr.PagedResult)
    assert (len(page), page.take) == (1, 200)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (date(2027, 1, 31), "2027-01-31"),
        (datetime(2027, 1, 31, tzinfo=UTC), "2027-01-31T00:00:00Z"),
        (datetime(2027, 1, 31, tzinfo=timezone(timedelta(hours=1))), "2027-01-31T00:00:00+01:00"),
    ],
)
def test_get_documents_flattens_filters_into_query(client, sandbox, value, text):
    client.get_documents(filters=[{"field": "rendered_at", "op": "gte", "value": value}])
    expected = {"filters[0].field": "renderedAt", "filters[0].op": "gte", "filters[0].value": text}
    assert sandbox.ledger.requests[0].query == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort_by": "renderdAt"}, "sort_by must be one of renderedAt.*renderdAt"),
        ({"sort_direction": "down"}, "sort_direction"),
        ({"take": 1.5}, "take"),
        ({"filters": [{"field": "name", "value": "x"}]}, r"filters\[0\].field"),
        ({"filters": [{"field": "language", "op": "gt", "value": "x"}]}, "eq, neq"),
        ({"filters": [{"field": "language", "operator": "neq", "value": "x"}]}, "mapping of"),
        ({"filters": [{"field": "language", "value": None}]}, r"filters\[0\].value"),
        ({"filters": [{"field": "renderedAt", "value": datetime(2027, 1, 1)}]}, "naive.*UTC"),
        ({"filters": {"field": "language", "value": "x"}}, "list"),
    ],
)
def test_list_methods_reject_arguments_that_server_would_ignore(client, sandbox, options, message):
    for method in (client.get_documents, client.iter_documents):
        with pytest.raises(pagr.PagrValueError, match=message):
            method(**options)
    assert sandbox.ledger.requests == []
