"""The sandbox's faults, with no sockets and on simulated time."""

import collections
import json
from datetime import date

import pytest

from pagr.testing import INVOICE_ID, TEST_KEY
from tests.testing.api import (
    RENDER_PATH,
    TEMPLATE_PATH,
    TODAY,
    TOKEN,
    build_batch,
    build_filters,
    build_request,
    create_service,
    fetch_json,
    fetch_status,
    list_documents,
    render_invoices,
)


def test_rename_changes_the_name_in_the_response_list_and_ledger(service):
    service.faults.rename(lambda name: name.lower()[:9])
    assert render_invoices(service, "AB")[0]["documentName"] == "invoice-a"
    service.set_name_pattern(INVOICE_ID, None)
    render_invoices(service, "AB")
    service.faults.rename(None)
    render_invoices(service, "AB")
    assert list_documents(service) == ["invoice-a", "invoice", "Invoice"]
    assert [charge.document_name for charge in service.ledger.charges] == list_documents(service)


def test_format_values_formats_fields_and_the_server_date(service):
    def format_value(value):
        return f"{value:04}" if isinstance(value, int) else f"{date.fromisoformat(value):%d.%m.%Y}"

    service.set_name_pattern(INVOICE_ID, "{{Number}} {{ today }}{{Absent}}")
    assert render_invoices(service, 7)[0]["documentName"] == f"7 {TODAY}"
    service.skew_clock(86400)
    service.faults.format_values(format_value)
    assert render_invoices(service, 7)[0]["documentName"] == "0007 16.01.2027"


@pytest.mark.parametrize(
    ("fields", "expected_name"), [([], "Invoice-7"), (["Number"], f"Invoice--{TOKEN}")]
)
def test_drop_placeholder_fills_only_that_placeholder_with_nothing(service, fields, expected_name):
    service.faults.drop_placeholder(*fields)
    (document,) = render_invoices(service, "7", IdempotencyToken=f"-{TOKEN}")
    assert document["documentName"] == expected_name


def test_warn_on_missing_placeholder_blocks_production_but_not_a_test_key(service):
    service.set_name_pattern(INVOICE_ID, "{{Number}} {{today}}{{IdempotencyToken}}")
    service.faults.warn_on_missing_placeholder()
    blocked = fetch_json(service, RENDER_PATH, build_batch("7"))
    watermarked = fetch_json(service, RENDER_PATH, build_batch("7"), api_key=TEST_KEY)
    validation = fetch_json(service, f"{RENDER_PATH}/validate", build_batch("7"))
    assert (blocked["status"], watermarked["status"]) == ("failed", "ok")
    assert [(i["type"], i["severity"], i["elementId"]) for i in blocked["issues"]] == [
        ("MissingBinding", "Warning", "IdempotencyToken")
    ]
    assert blocked["issues"] == watermarked["issues"] == validation["issues"]
    with_token = fetch_json(service, RENDER_PATH, build_batch("7", IdempotencyToken=f"-{TOKEN}"))
    assert with_token["issues"] == []


def test_lock_published_versions_rejects_a_patch_except_on_a_draft(service):
    def patch_version(number):
        path = f"{TEMPLATE_PATH}/versions/{number}/document-name-template"
        return fetch_status(service, path, {"documentNameTemplate": "New"}, method="PATCH")

    draft_number = service.add_version(INVOICE_ID, published=False)
    service.faults.lock_published_versions(409)
    assert (patch_version(1), patch_version(draft_number)) == (409, 200)
    assert render_invoices(service, "7")[0]["documentName"] == "Invoice-7"


def test_list_lag_counts_from_the_end_of_the_render(service):
    service.render_time = 10
    service.faults.stamp("start")
    service.faults.list_lag(30)
    (document,) = render_invoices(service, "1", IdempotencyToken=TOKEN)
    service.advance(29)
    assert list_documents(service) == list_documents(service, search=TOKEN) == []
    assert fetch_json(service, "/documents")["total"] == 0
    assert fetch_json(service, f"/documents/{document['id']}")["id"] == document["id"]
    service.advance(1)
    assert list_documents(service, "id") == [document["id"]]


def test_date_offset_moves_the_date_header_but_not_rendered_at(service):
    service.faults.date_offset(-4)
    _, headers, body = service.handle(**build_request(RENDER_PATH, build_batch("1")))
    assert headers["date"] == "Fri, 15 Jan 2027 07:59:56 GMT"
    assert json.loads(body)["documents"][0]["renderedAt"] == f"{TODAY}T08:00:00.0000000Z"


@pytest.mark.parametrize(
    ("arguments", "expected_seconds"),
    [
        (("end",), ["03.7500000", "05.7500000"]),
        (("end", 0), ["03", "05"]),
        (("start", 1), ["00.7", "00.7"]),
    ],
)
def test_stamp_sets_rendered_at_in_responses_and_filters(service, arguments, expected_seconds):
    service.advance(0.75)
    service.render_time = 2
    service.faults.stamp(*arguments)
    service.faults.delay(1)
    expected = [f"{TODAY}T08:00:{seconds}Z" for seconds in expected_seconds]
    assert [document["renderedAt"] for document in render_invoices(service, "1", "2")] == expected
    query = build_filters(("renderedAt", "lte", expected[1]))
    assert list_documents(service, "renderedAt", **query) == expected


def test_ignore_filters_and_ignore_sorting_return_the_default_list(service):
    render_invoices(service, "2", "1", "3")
    query = build_filters(("documentName", "eq", "Invoice-1")) | {"sortBy": "documentName"}
    assert list_documents(service, **query) == ["Invoice-1"]
    service.faults.ignore_filters()
    assert list_documents(service, **query) == ["Invoice-1", "Invoice-2", "Invoice-3"]
    service.faults.ignore_sorting()
    assert list_documents(service, **query) == ["Invoice-2", "Invoice-1", "Invoice-3"]


def test_edit_answers_changes_json_responses_but_not_stored_documents(service):
    path = f"/documents/{render_invoices(service, '1')[0]['id']}"
    service.faults.edit_answers(lambda response: response.update(new=response.pop("pageCount")))
    edited = fetch_json(service, path)
    assert edited["new"] == 1
    assert "pageCount" not in edited
    assert service.handle(**build_request(f"{path}/file"))[2].startswith(b"%PDF")
    service.faults.edit_answers(None)
    assert fetch_json(service, path)["pageCount"] == 1


def test_rate_limit_uses_a_sliding_window_for_each_category(service):
    service.faults.rate_limit(2)
    statuses = []
    for seconds in (0, 40, 0, 21, 0):
        service.advance(seconds)
        statuses.append(fetch_status(service, "/fonts"))
    assert statuses == [200, 200, 429, 200, 429]
    assert fetch_status(service, "/templates") == 200


def render_with_random_faults(seed):
    """Return the result and charge count of each of 200 renders, and the document list."""
    service, outcomes = create_service(seed), []
    service.faults.random(0.5, seed)
    for _ in range(200):
        charge_count = len(service.ledger.charges)
        exchange = service.start(**build_request(RENDER_PATH, build_batch("1")))
        result = exchange.fault.kind if exchange.lost else exchange.response.status
        outcomes.append((result, len(service.ledger.charges) - charge_count))
        assert fetch_json(service, f"{RENDER_PATH}/validate", build_batch("1")) == {"issues": []}
    return outcomes, fetch_json(service, "/documents")


def test_random_affects_only_renders_and_is_reproducible():
    outcomes, documents = render_with_random_faults(1)
    counts = collections.Counter(outcomes)
    assert 75 < counts.pop((200, 1)) < 125
    assert set(counts) == {("drop", 0), ("drop", 1), (502, 0), (504, 1), ("truncate", 1), (429, 0)}
    assert render_with_random_faults(1) == (outcomes, documents)
    assert render_with_random_faults(2)[0] != outcomes


def test_clear_removes_every_fault(service):
    faults = service.faults
    faults.rename(str.lower)
    faults.format_values(repr)
    faults.drop_placeholder("Number")
    faults.warn_on_missing_placeholder()
    faults.list_lag(9)
    faults.date_offset(9)
    faults.stamp("start", 0)
    faults.random(1, 1)
    faults.ignore_filters()
    faults.ignore_sorting()
    faults.edit_answers(dict.clear)
    faults.clear()
    service_without_faults = create_service()
    for request in (
        build_request(RENDER_PATH, build_batch("A2", "B", "A1")),
        build_request("/documents", query={"search": "-a", "sortBy": "documentName"}),
    ):
        assert service.handle(**request) == service_without_faults.handle(**request)


@pytest.mark.parametrize(
    ("configure", "message"),
    [
        (lambda service: service.faults.stamp("middle"), "at must be .*, got 'middle'"),
        (lambda service: service.faults.stamp("end", 8), "digits must be .*, got 8"),
        (lambda service: service.faults.random(5, 1), "rate must be .*, got 5"),
        (lambda service: service.faults.repeat_webhooks(0), "times must be .*, got 0"),
        (lambda service: setattr(service, "render_time", -1), "render_time must be .*, got -1"),
    ],
)
def test_invalid_setting_raises_with_its_name_and_value(service, configure, message):
    with pytest.raises(ValueError, match=f"^{message}$"):
        configure(service)
