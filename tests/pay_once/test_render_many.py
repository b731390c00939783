import json

import httpx
import pytest

import pagr
from pagr.testing import TEST_KEY, sample_invoice
from tests.pay_once import in_process
from tests.pay_once.in_process import LocalClock, assert_each_paid_once, get_keys
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


def test_render_many_saves_every_pdf_and_a_repeat_downloads_only_missing_ones(
    render_many, client, server
):
    seen = []
    report = render_many(iter(build_invoices(25)), on_progress=seen.append)
    assert_each_paid_once(report, server, 25)
    assert get_keys(report.rendered) == [str(n) for n in range(25)]
    assert len(seen) == 25
    assert str(report).startswith("25 rendered, 0 rejected, 0 uncertain, 0 pending\n")
    deleted = report.rendered[3]
    assert deleted.path.name == "3.pdf"
    assert deleted.path.read_bytes() == client.download_document(deleted.document_id)
    deleted.path.unlink()
    server.ledger.requests.clear()
    again = render_many(build_invoices(25))
    assert_each_paid_once(again, server, 25)
    assert server.ledger.count() == server.ledger.count("GET", "*/file") == 1
    assert deleted.path.exists()


def test_render_many_reports_bad_rows_and_renders_the_others(render_many, server):
    rows = build_invoices(6)
    rows[1]["Total"], rows[2]["Total"], rows[4]["Number"] = None, float("nan"), "3"
    report = render_many([*rows, {"no": "key"}])
    assert get_keys(report.rendered) == ["0", "3", "5"]
    assert not report
    reasons = [entry.reason for entry in report.rejected]
    for reason, part in zip(
        reasons, ["MissingBinding", "rows[2].Total", "row 3", "Number"], strict=True
    ):
        assert part in reason
    assert_each_paid_once(render_many(build_invoices(6)), server, 6)
    assert render_many([sample_invoice("0") | {"Total": 1}]).rejected[0].key_conflict


@pytest.mark.parametrize("body", [{"error": {"code": "PayloadTooLarge"}}, None])
def test_render_many_splits_a_batch_that_one_row_fails(render_many, server, body):
    def reject(request):
        rows = json.loads(request.content)["documents"] if request.method == "POST" else []
        if any(row["Number"] == "2" for row in rows):
            return httpx.Response(413, json=body)
        return None

    server.intercept = reject
    report = render_many(build_invoices(4))
    assert (get_keys(report.rendered), get_keys(report.rejected)) == (["0", "1", "3"], ["2"])
    assert len(server.charged_ids) == 3


def test_render_many_reads_rows_lazily_within_the_test_key_limit(render_many, server):
    read, ahead = [], []

    def rows():
        for row in build_invoices(120):
            read.append(row)
            yield row

    report = render_many(
        rows(),
        client=server.create_client(TEST_KEY),
        batch_size=50,
        concurrency=2,
        out_dir=None,
        on_progress=lambda entry: ahead.append(len(read) - len(ahead)),
    )
    assert report.ok
    assert server.ledger.count("POST") == 12
    assert max(ahead) == 20


def test_render_many_stops_without_credit_and_resumes(render_many, server):
    server.credit = 12
    report = render_many(build_invoices(40), concurrency=1)
    assert (len(report.rendered), len(report.pending), server.ledger.count("POST")) == (12, 28, 2)
    assert "pending 12 and 27 more: out of credit" in str(report)
    server.credit = None
    assert_each_paid_once(render_many(reversed(build_invoices(40))), server, 40)


def test_render_many_slows_down_for_a_rate_limit(render_many, server):
    server.faults.rate_limit(3)
    assert_each_paid_once(render_many(build_invoices(20), batch_size=2), server, 20)
    assert server.ledger.count("POST") < 50


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        ({}, [0.5, 1, 2, 4, 8, 16, 32, 32]),
        ({"Retry-After": "70"}, [70] * 8),
        (None, [0.5, 1, 2, 4, 8, 16, 32, 32]),
    ],
)
def test_render_many_resends_rejected_requests_within_a_bound(render_many, server, headers, waits):
    def reject(request):
        if request.method == "GET":
            return None
        if headers is None:
            raise httpx.ConnectError("refused")
        return httpx.Response(429, headers=headers, json={"error": {"code": "RateLimit"}})

    server.intercept, clock = reject, LocalClock(server)
    report = render_many(
        build_invoices(30), client=server.create_client(clock=clock), concurrency=1
    )
    assert [round(wait, 1) for wait in clock.waits if wait > 0.01] == waits
    assert len(report.pending) == 30
    assert "kept failing" in str(report)


@pytest.mark.parametrize(
    ("status", "error"), [(401, pagr.AuthenticationError), (404, pagr.NotFoundError)]
)
def test_render_many_raises_for_a_bad_api_key_or_template_and_resumes(
    render_many, server, status, error
):
    render_many(build_invoices(5))
    server.faults.fail(status, method="POST")
    with pytest.raises(error):
        render_many(build_invoices(40))
    assert_each_paid_once(render_many(build_invoices(40)), server, 40)
    assert server.count_polls() == 0


def test_render_many_records_requests_in_flight_after_an_error_in_a_hook(
    render_many, client_factory, sandbox
):
    def fail(entry):
        raise OSError("the display went away")

    # With no name pattern, only its response can tell whose a document is.
    options = {
        "client": client_factory.create_sandbox_client(sandbox),
        "template": sandbox.add_template(),
        "batch_size": 1,
    }
    sandbox.faults.delay(0.2, method="POST", after=True)
    with pytest.raises(OSError, match="went away"):
        render_many(build_invoices(2), on_progress=fail, **options)
    assert_each_paid_once(render_many(build_invoices(2), **options), sandbox, 2)


def test_render_many_resumes_after_its_source_fails(render_many, server):
    def rows():
        yield from build_invoices(25)
        raise OSError("the database went away")

    with pytest.raises(OSError, match="went away"):
        render_many(rows())
    assert_each_paid_once(render_many(build_invoices(25)), server, 25)


def test_render_many_recovers_lost_responses_while_other_rows_continue(
    render_many, client_factory, sandbox
):
    sandbox.faults.drop(method="POST")
    sandbox.faults.fail(502, method="POST", after=True)
    sandbox.faults.truncate(method="POST", after=True)
    order = []
    report = render_many(
        build_invoices(8),
        client=client_factory.create_sandbox_client(sandbox),
        batch_size=3,
        concurrency=1,
        on_progress=lambda entry: order.append(entry.key),
    )
    assert_each_paid_once(report, sandbox, 8)
    assert sorted(order[-3:]) == ["0", "1", "2"]


@pytest.mark.parametrize("field", ["documentIndex", "id"])
def test_render_many_recovers_documents_with_a_repeated_index_or_id(
    render_many, server, identifiable, field
):
    def repeat_field(response):
        for document in response.get("documents", [])[1:2]:
            document[field] = response["documents"][0][field]

    server.faults.edit_answers(repeat_field)
    assert_each_paid_once(render_many(build_invoices(3)), server, 3)


def test_render_many_leaves_rows_uncertain_while_the_list_is_down(render_many, server):
    server.faults.drop(method="POST", after=True)
    server.after("POST", "*", lambda: server.faults.fail(503, path="/v1/documents", times=9999))
    assert "poll failed" in render_many(build_invoices(3)).uncertain[0].reason
    server.faults.clear()
    assert_each_paid_once(render_many(build_invoices(3)), server, 3)


def test_render_many_ends_with_nothing_charged_in_an_outage(render_many, server):
    server.faults.fail(500, method="POST", times=99999)
    report = render_many(build_invoices(2))
    assert get_keys(report.pending) == ["0", "1"]
    assert "proven absent" in str(report)
    assert server.charged_ids == []
