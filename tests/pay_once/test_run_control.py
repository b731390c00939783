"""Controlling a run: `max_pages`, `should_stop`, languages, async rows and partial reports."""

import csv
import itertools
import json
import pickle
import threading

import pytest

import pagr
from pagr._http.exchange import Exchange
from pagr.testing import INVOICE_ID, TEST_KEY
from tests.pay_once import in_process
from tests.pay_once.in_process import (
    assert_each_paid_once,
    build_invoice,
    get_keys,
)
from tests.pay_once.journal.calls import read_records, render_keys
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


def set_page_counts(server, page_count):
    def edit(response):
        for document in response.get("documents") or response.get("items") or []:
            document["pageCount"] = page_count

    server.faults.edit_answers(edit)


@pytest.mark.parametrize(("page_count", "row_count"), [(1, 25), (3, 8)])
def test_render_many_stays_within_max_pages(render_many, server, page_count, row_count):
    set_page_counts(server, page_count)
    for run_count in (1, 2):
        report = render_many(build_invoices(100), max_pages=25, out_dir=None)
        assert (report.charged, report.stopped_by) == (row_count, "max_pages")
        assert len(report.pending) == 100 - run_count * row_count
    assert len(server.charged_ids) == 2 * row_count
    assert "max_pages" in report.pending[0].reason


@pytest.mark.parametrize(("max_pages", "is_ok"), [(0, False), (3, True)])
def test_render_many_is_ok_when_every_row_fits_max_pages(render_many, server, max_pages, is_ok):
    report = render_many(build_invoices(3), max_pages=max_pages)
    assert (report.ok, report.stopped_by is None, len(server.charged_ids)) == (
        is_ok,
        is_ok,
        max_pages,
    )


@pytest.mark.parametrize("after", [False, True])
def test_render_many_counts_rows_in_doubt_against_max_pages(render_many, server, has_token, after):
    render_many(build_invoices(1), out_dir=None)
    server.faults.list_lag(30)
    server.faults.drop(method="POST", after=after, times=2)
    render_many(build_invoices(20), max_pages=5, out_dir=None)
    assert len(server.charged_ids) == 1 + 5


def test_render_many_finishes_the_requests_in_flight_after_should_stop(render_many, server):
    report = render_many(
        build_invoices(30), should_stop=lambda: bool(server.charged_ids), concurrency=1
    )
    assert [entry.document_id for entry in report.rendered] == server.charged_ids
    assert all(entry.path.exists() for entry in report.rendered)
    assert (len(report.rendered), len(report.pending), report.stopped_by) == (10, 20, "should_stop")
    assert_each_paid_once(render_many(build_invoices(30)), server, 30)


def test_render_many_is_ok_when_should_stop_comes_after_the_last_send(render_many, server):
    report = render_many(build_invoices(10), should_stop=lambda: bool(server.charged_ids))
    assert (report.ok, report.stopped_by) == (True, None)


def test_render_many_reads_a_lazy_source_no_further_after_should_stop(render_many, server):
    rows = map(build_invoice, map(str, itertools.count()))
    report = render_many(rows, should_stop=lambda: bool(server.charged_ids), concurrency=1)
    assert len(report.rendered) == 10
    assert not report.ok


@pytest.mark.parametrize("wait", ["lost request", "paused", "paused in the token search"])
def test_render_many_polls_should_stop_during_a_wait(render_many, server, wait):
    if wait == "lost request":
        server.lose_request()
    else:
        target = {"method": "POST"} if wait == "paused" else {"path": "/v1/documents"}
        server.faults.fail(429, headers={"Retry-After": "200"}, **target)
    report = render_many(build_invoices(2), should_stop=lambda: server.elapsed > 3)
    assert server.elapsed < 3.5
    status = "uncertain" if wait == "lost request" else "pending"
    assert [entry.status for entry in report.entries] == [status] * 2


def test_render_many_batches_rows_by_language(render_many, server):
    languages = [["nl", "de", None][number % 3] for number in range(12)]
    report = render_many(
        build_invoices(12), language=lambda row: languages[int(row["Number"])], batch_size=4
    )
    assert [entry.language for entry in report.rendered] == languages
    stored = [server.create_other_client().get_document(e.document_id) for e in report.rendered]
    assert [document.language for document in stored] == languages
    assert server.ledger.count("POST") == 3


def test_render_many_rejects_a_row_whose_language_is_not_text(render_many):
    report = render_many(build_invoices(2), language=lambda row: {"0": "nl", "1": 7}[row["Number"]])
    assert get_keys(report.rejected) == ["1"]


def test_render_many_attaches_its_report_to_an_error(render_many, server):
    server.after("POST", "*", lambda: server.faults.fail(401, method="POST"))
    with pytest.raises(pagr.AuthenticationError) as caught:
        render_many(build_invoices(25), concurrency=1)
    report = pickle.loads(pickle.dumps(caught.value)).report
    assert [entry.document_id for entry in report.entries if entry.charged] == server.charged_ids
    assert (len(report.entries), len(report.pending) >= 15, report.stopped_by) == (
        25,
        True,
        "error",
    )


def test_render_many_marks_its_leases_when_it_is_interrupted(server, journal):
    def interrupt():
        raise KeyboardInterrupt

    def hold_request():
        is_in_flight.set()
        may_continue.wait(30)

    is_in_flight, may_continue = threading.Event(), threading.Event()
    client = server.create_other_client()
    server.before("POST", "*", hold_request)
    try:
        with pytest.raises(KeyboardInterrupt):
            client.render_many(
                INVOICE_ID,
                build_invoices(1),
                key=lambda row: "k",
                journal=journal,
                should_stop=lambda: is_in_flight.is_set() and interrupt(),
            )
        (entry,) = client.iter_journal(journal)
    finally:
        may_continue.set()
    assert "response was lost" in entry.reason
    # This transport does not report when the request is sent, so its whole timeout is reserved.
    assert read_records(journal)[0].attempt.timing.send_seconds > in_process.DEADLINE


def test_render_many_reserves_no_more_time_for_a_sent_request_when_it_is_interrupted(
    sandbox, journal, monkeypatch
):
    def hold_response(name):
        may_continue.wait(30)
        return name

    def interrupt_once_sent():
        if any(exchange.request.method == "POST" and exchange.sent_at for exchange in exchanges):
            raise KeyboardInterrupt

    exchanges, may_continue, check = [], threading.Event(), Exchange.check_can_send
    monkeypatch.setattr(Exchange, "check_can_send", lambda e: (exchanges.append(e), check(e)))
    sandbox.faults.rename(hold_response)
    try:
        with pytest.raises(KeyboardInterrupt):
            render_keys(
                sandbox.client(clock=pagr.Clock()), journal, "1", should_stop=interrupt_once_sent
            )
        (record,) = read_records(journal)
    finally:
        may_continue.set()
    assert record.attempt.timing.send_seconds < in_process.DEADLINE


@pytest.mark.parametrize("method", ["render_many", "plan_many"])
def test_async_iterable_rows_need_the_async_client(client, client_factory, journal, method):
    class Rows:
        async def __aiter__(self):
            for row in build_invoices(12):
                yield row

    def call():
        return getattr(client, method)(
            INVOICE_ID, Rows(), key=lambda row: row["Number"], journal=journal
        )

    if client_factory.name == "sync":
        with pytest.raises(pagr.PagrValueError, match="async"):
            call()
    else:
        assert get_keys(call().entries) == [str(number) for number in range(12)]


def test_render_many_reads_a_queryset_with_the_protocol_of_its_client(render_many, client_factory):
    class QuerySet:
        def __iter__(self):
            yield build_invoice("sync")

        async def __aiter__(self):
            yield build_invoice("async")

    assert get_keys(render_many(QuerySet()).rendered) == [client_factory.name]


def test_render_many_names_the_rows_that_production_would_reject(
    render_many, client, server, journal
):
    test_client, rows = server.create_client(TEST_KEY), [*build_invoices(1), {"Number": "bad"}]
    plan = test_client.plan_many(INVOICE_ID, rows, key=lambda row: row["Number"], journal=journal)
    assert get_keys(plan.rejected_in_production) == ["bad"]
    for _ in range(2):
        report = render_many(rows, client=test_client)
        assert get_keys(report.rejected_in_production) == ["bad"]
        assert "bad: production would reject it: Warning MissingBinding" in str(report)
    assert get_keys(render_many(rows).rejected) == ["bad"]


def test_render_many_reports_names_of_new_and_reused_documents(
    render_many, server, has_token, tmp_path
):
    for _ in range(2):
        report = render_many([*build_invoices(1), {"Number": "bad"}], language="nl")
        assert report.rendered[0].document_name == server.ledger.charges[0].document_name
    path = report.write_csv(tmp_path / "report.csv", extra_columns={"line": lambda e: e.index + 2})
    good, bad = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert [good[name] for name in ("document_name", "version", "language", "line")] == [
        "Invoice-0",
        "1",
        "nl",
        "2",
    ]
    assert bad["issues"].startswith("Warning MissingBinding at ")


def test_render_many_sends_smaller_batches_near_the_end_of_a_long_run(render_many, server):
    server.render_time = 10
    assert render_many(build_invoices(60), concurrency=1, out_dir=None).ok
    posts = [request for request in server.ledger.requests if request.method == "POST"]
    sizes = [len(json.loads(request.body)["documents"]) for request in posts]
    assert sizes[0] == 10
    assert max(sizes[-3:]) <= 4
