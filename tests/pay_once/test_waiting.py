"""A call's waits, its `on_wait` events and its memory use."""

import logging
import signal
from datetime import UTC, datetime

import httpx
import pytest

import pagr
from pagr._redaction import IDEMPOTENCY_TOKEN
from pagr.testing import TEST_KEY
from tests.pay_once import in_process
from tests.pay_once.in_process import (
    DEADLINE,
    LocalClock,
    assert_each_paid_once,
    assert_uncertain,
    leave_in_doubt,
)
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


def call_like_task_queue(render_once, server, tries=15):
    """Call again when told to, each time as a new worker that may not sleep."""
    clock = LocalClock(server)
    try:
        for _ in range(tries):
            try:
                return render_once(client=server.create_client(clock=clock), wait=False)
            except pagr.RenderPendingError as pending:
                assert pending.retry_after >= 1
                server.advance(pending.retry_after)
        pytest.fail("it is still pending")
    finally:
        assert clock.waits == []


FAULTS = {
    "a lost request": lambda server: server.lose_request(),
    "a slow render": lambda server: server.faults.delay(40, method="POST"),
    "a failed read": lambda server: server.faults.fail(503, method="GET", times=2),
    "a failed poll": lambda server: (
        server.lose_response(),
        server.after("POST", "*", lambda: server.faults.fail(429, path="/v1/documents", times=2)),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_render_once_without_wait_never_sleeps_and_later_calls_finish(render_once, server, fault):
    FAULTS[fault](server)
    assert [call_like_task_queue(render_once, server).document.id] == server.charged_ids
    assert 0 < server.elapsed < DEADLINE + 10


def test_render_once_without_wait_returns_a_listed_document_at_once(render_once, server):
    server.lose_response()
    assert [render_once(wait=False).document.id] == server.charged_ids
    assert server.elapsed == 0


def test_render_once_pending_error_reports_whether_it_may_be_charged(render_once, server):
    server.faults.fail(503, method="GET")
    assert not leave_in_doubt(render_once).may_have_applied
    server.lose_request()
    assert leave_in_doubt(render_once).may_have_applied


def test_render_once_without_wait_raises_a_repeated_gateway_error(render_once, server):
    server.faults.fail(413, "<html>Too large</html>", method="POST", times=99)
    with pytest.raises(pagr.PayloadTooLargeError):
        call_like_task_queue(render_once, server)


def test_render_once_without_wait_ends_as_uncertain_if_undecidable(render_once, server):
    server.faults.drop_placeholder()
    server.lose_response()
    with pytest.raises(pagr.UncertainRenderError):
        call_like_task_queue(render_once, server)


def test_render_once_without_wait_names_a_list_outage_as_the_cause(render_once, server):
    server.lose_response()
    server.after("POST", "*", lambda: server.faults.fail(503, path="/v1/documents", times=9999))
    leave_in_doubt(render_once)
    server.advance(3600)
    with pytest.raises(pagr.PagrError) as caught:
        render_once(wait=False)
    assert "503" in str(caught.value)


def test_render_many_shares_one_poll_and_backs_off(render_many, server):
    server.faults.list_lag(200)
    server.lose_response(times=4)
    assert_each_paid_once(render_many(build_invoices(40), out_dir=None), server, 40)
    assert server.list_request_count <= 20


def test_render_many_waits_for_a_slow_source_after_a_502(render_many, server):
    def rows():
        yield from build_invoices(2)
        server.advance(0.5)
        yield from build_invoices(1, start=2)
        server.advance(0.5)

    server.faults.fail(502, method="POST")
    assert_each_paid_once(render_many(rows(), batch_size=2, concurrency=1), server, 3)


def test_render_many_bounds_the_bytes_of_waiting_rows(render_many, server):
    class StopTestError(Exception):
        pass

    class RaisingClock(LocalClock):
        def begin_wait(self, seconds):
            raise StopTestError

    def rows():
        for row in build_invoices(400):
            read_numbers.append(row["Number"])
            yield row | {"Note": "x" * 500_000}

    def fail(request):
        return httpx.Response(502) if request.method == "POST" else None

    read_numbers, server.intercept = [], fail
    client = server.create_client(clock=RaisingClock(server))
    with pytest.raises(StopTestError):
        render_many(rows(), client=client, out_dir=None, batch_size=50)
    assert len(read_numbers) * 500_000 <= 70_000_000


def test_render_many_polls_an_uncertain_row_again_after_later_responses(render_many, server):
    server.render_elsewhere("77")
    server.faults.fail(500, method="POST")

    def rows():
        yield from build_invoices(1)
        server.advance(2 * DEADLINE)
        yield from build_invoices(2, start=1)

    report = render_many(rows(), batch_size=1, concurrency=1)
    assert report.ok
    assert len(server.charged_ids) == 4


def test_render_many_entries_say_what_this_call_paid_for(render_many, server):
    render_many(build_invoices(1))
    server.lose_response()
    report = render_many(
        [*build_invoices(2), {"Number": "bad"}, *build_invoices(1, start=2)], batch_size=2
    )
    values = [(e.key, e.charged, e.reused, e.pages) for e in report.rendered + report.rejected]
    assert values == [
        ("0", False, True, 1),
        ("1", True, False, 1),
        ("2", True, False, 1),
        ("bad", False, False, None),
    ]
    assert str(report).startswith("3 rendered (1 already there)")


def test_render_many_reports_an_uncertain_charge_and_later_reuses_it(render_many, server):
    server.lose_response()
    server.after("POST", "*", lambda: server.faults.fail(403, path="/v1/documents"))
    assert render_many(build_invoices(1)).uncertain[0].charged is None
    (entry,) = render_many(build_invoices(1)).rendered
    assert (entry.charged, entry.reused, entry.pages) == (False, True, 1)


def test_render_many_with_a_test_key_is_never_charged(render_many, server):
    (entry,) = render_many(build_invoices(1), client=server.create_client(TEST_KEY)).rendered
    assert (entry.charged, entry.reused) == (False, False)


def test_render_many_calls_on_wait_when_a_wait_begins_and_ends(render_many, server):
    waits, began = [], server.clock.time()
    server.faults.fail(429, headers={"Retry-After": "30"}, method="POST")
    server.faults.delay(20, method="POST")
    assert_each_paid_once(render_many(build_invoices(2), on_wait=waits.append), server, 2)
    events = [(wait.kind, wait.rows) for wait in waits]
    assert events == [("paused", 2), ("paused", 0), ("lost", 2), ("lost", 0)]
    ends = [round(wait.until.timestamp() - began) for wait in waits[::2]]
    assert ends == [30, 30 + 2 * DEADLINE]


def test_render_many_calls_on_wait_for_rows_that_another_process_has_leased(render_many, server):
    def join():
        report = render_many(
            build_invoices(2),
            client=server.create_other_client(),
            on_wait=waits.append,
            out_dir=None,
        )
        assert [(entry.charged, entry.reused) for entry in report.rendered] == [(False, True)] * 2

    waits = []
    server.after("POST", "*", join)
    assert [entry.charged for entry in render_many(build_invoices(2)).rendered] == [True, True]
    assert [(wait.kind, wait.rows) for wait in waits] == [("held", 2), ("held", 0)]


def test_render_many_logs_each_loss_wait_decision_and_pause_without_data(
    render_many, server, caplog
):
    caplog.set_level(logging.DEBUG, "pagr")
    template = server.add_template(name_pattern="To {{Name}}{{IdempotencyToken}}")
    rows = [{"Number": str(n), "Name": "Confidential" * (n + 1)} for n in range(3)]
    options = {"template": template}
    server.lose_request()
    server.faults.fail(429, method="POST")
    server.lose_response()
    until = datetime.fromtimestamp(server.clock.time() + DEADLINE, UTC).astimezone()
    render_many(rows[:1], **options)
    server.faults.drop_placeholder()
    server.lose_response()
    render_many(rows[:2], **options)
    for part in (
        "The response for key '0' was lost",
        f"whose response was lost, until {until:%H:%M:%S}",
        "Key '0': absent",
        "pausing",
        "Key '0': found",
        "Key '1': uncertain",
    ):
        assert part in caplog.text
    assert "confidential" not in caplog.text.lower()
    assert not IDEMPOTENCY_TOKEN.search(caplog.text)


def test_render_many_printed_report_masks_the_data(render_many, server):
    def quote_the_data(response):
        for issue in response.get("issues") or []:
            issue["description"] = "Cannot bind 'Confidential Ltd'."

    server.faults.edit_answers(quote_the_data)
    rows = [{"Number": "1", "To": "Confidential Ltd"}, {"Number": "Confidential Ltd"}]
    report = render_many(rows, key=lambda row: int(row["Number"]))
    shown = f"{report} {report!r} {report.rejected!r} {[e.reason for e in report.rejected]}"
    assert "Cannot bind" in shown
    assert "ValueError" in shown
    assert "Confidential" not in shown


def test_render_once_stores_no_document_data_in_the_journal(render_once, server, tmp_path):
    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir()).lower()

    template = server.add_template(name_pattern="To {{Name}} {{Total}}")
    data = {"Name": "Confidential", "Total": 987654.5, "Note": "Secret"}
    options = {"template": template, "journal": tmp_path / "journal.db"}
    options["document_name"] = "To Confidential 987654.50"
    server.lose_response()
    server.after("POST", "*", lambda: contents.append(stored()))
    contents = []
    leave_in_doubt(render_once, data, **options)
    contents.append(stored())
    assert_uncertain(render_once, data, **options)
    for content in (*contents, stored()):
        assert str(template).encode() in content
        assert not [
            t for t in (b"confidential", b"987654", b"secret", b"pagr_prod") if t in content
        ]


def test_render_many_dataframe_with_numpy_keys_resumes_as_plain_rows(
    render_many, render_once, server
):
    import numpy as np
    import pandas as pd

    template = server.add_template(name_pattern="{{IdempotencyToken}}")
    frame = pd.DataFrame({"Number": [7, 8], "Total": [1.5, 2.5]})
    server.lose_response()
    report = render_many(frame, template=template, key=lambda row: np.int64(row["Number"]))
    assert_each_paid_once(report, server, 2)
    again = render_once({"Number": 7, "Total": 1.5}, template=template, key=np.int32(7))
    assert again.document.id == server.charged_ids[0]
    assert len(server.charged_ids) == 2


@pytest.mark.parametrize("key", [True, 7.0, None, " ", b"7"])
def test_render_once_rejects_an_invalid_key_before_any_request(render_once, server, key):
    with pytest.raises(pagr.PagrValueError, match="key"):
        render_once(key=key)
    assert server.ledger.count() == 0


def test_render_many_passes_a_signal_exception_from_the_key_function_through(render_many, server):
    def handler(number, frame):
        raise ValueError("time limit")

    def key(row):
        if row["Number"] == "1":
            signal.raise_signal(signal.SIGUSR1)
        return row["Number"]

    before = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(ValueError, match="time limit"):
            render_many(build_invoices(3), key=key)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert_each_paid_once(render_many(build_invoices(3)), server, 3)
