import pickle

import pytest

import pagr
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from tests.pay_once import in_process
from tests.samples import WRITES, build_invoices

server, client = in_process.server, in_process.client

NAME = "Invoice-2027-0001"


def lose_render(client, server, call=WRITES["render"], *, after):
    server.faults.drop(method="POST", after=after)
    with pytest.raises(pagr.PagrConnectionError) as caught:
        call(client)
    return pickle.loads(pickle.dumps(caught.value))


@pytest.mark.parametrize("skew", [0, 86400, -86400])
def test_reconcile_finds_a_document_under_300_newer_ones_despite_clock_skew(client, server, skew):
    client.get_status()
    server.skew_clock(skew)
    error = lose_render(client, server, after=True)
    server.create_other_client().render_batch(INVOICE_ID, build_invoices(300 if skew == 0 else 3))
    result = client.reconcile(error, unique_names=True, document_name=NAME)
    assert result.status == "landed"
    assert [d.id for d in result.documents] == [server.ledger.charges[0].document_id]
    assert (error.sent.template_id, error.sent.environment) == (INVOICE_ID, "production")


@pytest.mark.parametrize("skew", [0, 86400, -86400])
def test_reconcile_is_absent_only_after_the_deadline(client, server, skew):
    server.skew_clock(skew)
    WRITES["render"](server.create_other_client())
    server.advance(70)
    WRITES["render"](client)
    WRITES["render"](server.create_other_client(TEST_KEY))
    began = server.clock.time()
    error = lose_render(
        client, server, lambda c: c.render_batch(INVOICE_ID, [sample_invoice()] * 2), after=False
    )
    early = client.reconcile(error, unique_names=True, document_name=[NAME, NAME], wait=False)
    assert early.status == "unknown"
    assert "too early" in early.reason
    assert client.reconcile(error, unique_names=True, document_name=[NAME, NAME]).status == "absent"
    assert server.clock.time() - began >= 150


def test_reconcile_waits_for_a_render_in_progress(client, server):
    server.faults.delay(55, method="POST")
    with pytest.raises(pagr.PagrTimeoutError) as caught:
        client.render(INVOICE_ID, sample_invoice())
    assert (
        client.reconcile(caught.value, unique_names=True, document_name=NAME + ".pdf").status
        == "landed"
    )


@pytest.mark.parametrize("jump", [3600, -3600])
def test_reconcile_ignores_a_step_of_the_local_clock(server, jump):
    clock = in_process.LocalClock(server)
    client = server.create_client(clock=clock)
    client.get_status()
    server.faults.delay(55, method="POST")
    with pytest.raises(pagr.PagrTimeoutError) as caught:
        client.render(INVOICE_ID, sample_invoice())
    clock.step(jump)
    assert client.reconcile(caught.value, unique_names=True, document_name=NAME).status == "landed"


def test_reconcile_gives_the_reason_for_unknown(client, server):
    def reason(error, **options):
        result = client.reconcile(error, **options)
        assert result.status == "unknown"
        server.advance(1000)
        return result.reason

    unstored = lose_render(
        client, server, lambda c: c.render(INVOICE_ID, {}, persist=False), after=True
    )
    assert "persist" in reason(unstored)
    assert "unique_names" in reason(lose_render(client, server, after=True))
    assert "queued" in reason(lose_render(client, server, WRITES["enqueue"], after=False))
    rows = [{"Number": "7"}, *build_invoices(1)]
    half = lose_render(client, server, lambda c: c.render_batch(INVOICE_ID, rows), after=True)
    assert "part of the batch" in reason(half, json_data=rows, unique_names=True)
    error = lose_render(client, server, after=True)
    WRITES["render"](server.create_other_client())
    assert "several" in reason(error, unique_names=True, document_name=NAME)
    assert server.create_other_client(TEST_KEY).reconcile(error).status == "unknown"
    server.faults.fail(500, times=99)
    assert "poll failed" in reason(error, unique_names=True, document_name=NAME)


@pytest.mark.parametrize("method", ["render", "enqueue"])
def test_reconcile_does_not_wait_when_it_can_prove_nothing(client, server, method):
    error = lose_render(client, server, WRITES[method], after=True)
    assert client.reconcile(error, json_data=sample_invoice()).status == "unknown"
    assert server.elapsed < 2


def test_reconcile_accounts_for_the_documents_of_render_once(client, server, render_once):
    error = lose_render(client, server, after=False)
    render_once()
    assert client.reconcile(error).status == "absent"


def test_reconcile_knows_the_lost_renders_of_a_view(server):
    client = server.create_other_client()
    lose_render(client.with_options(timeout=20), server, after=True)
    error = lose_render(client, server, after=False)
    assert (
        client.reconcile(error, json_data=sample_invoice(), unique_names=True).status == "unknown"
    )


def test_reconcile_proves_nothing_without_a_date_header(client, server):
    server.sends_date = False
    result = client.reconcile(
        lose_render(client, server, after=False), unique_names=True, document_name=NAME
    )
    assert result.status == "unknown"
    assert "Date" in result.reason


def test_reconcile_is_absent_at_once_for_a_rejected_request(client, server):
    server.faults.fail(429)
    with pytest.raises(pagr.RateLimitError) as caught:
        WRITES["render"](client)
    result = client.reconcile(caught.value)
    assert result.status == "absent"
    assert server.ledger.count() == 1
    with pytest.raises(TypeError):
        bool(result)


def test_reconcile_never_excludes_a_document_by_its_name(client, server):
    error = lose_render(client, server, after=False)
    other_id = server.render_elsewhere("another")
    result = client.reconcile(error, json_data=sample_invoice(), unique_names=True)
    assert (result.status, [document.id for document in result.documents]) == (
        "unknown",
        [other_id],
    )


def test_reconcile_is_unknown_if_the_pattern_cannot_be_read(client, server):
    error = lose_render(client, server, after=True)
    server.faults.fail(500, method="GET", path="*/versions/*", times=99)
    result = client.reconcile(error, document_name="2027-0001")
    assert result.status == "unknown"
    assert "poll failed" in result.reason


def test_reconcile_returns_the_documents_of_a_batch_in_order(client, server):
    rows = build_invoices(12)[::-1]
    error = lose_render(client, server, lambda c: c.render_batch(INVOICE_ID, rows), after=True)
    result = client.reconcile(
        error, json_data=iter(rows), unique_names=True, document_name=["Invoice-0"] * 12
    )
    assert result.status == "landed"
    assert [d.id for d in result.documents] == server.charged_ids
    with pytest.raises(pagr.PagrValueError, match="the 12 documents"):
        client.reconcile(error, json_data=rows[:3])


@pytest.mark.parametrize("pattern", [None, "Statement-{{Date}}"])
def test_reconcile_is_unknown_for_a_document_name_that_the_server_does_not_give(
    client, server, pattern
):
    template, data = server.add_template(name_pattern=pattern), {"Date": "2027-01-31T10:00"}
    error = lose_render(client, server, lambda c: c.render(template, data), after=True)
    assert (
        client.reconcile(
            error, unique_names=True, document_name="Statement-2027-01-31 10:00"
        ).status
        == "unknown"
    )


def test_reconcile_polls_after_a_gateway_error(client, server):
    server.faults.fail(403, "Blocked", after=True)
    with pytest.raises(pagr.ForbiddenError) as caught:
        WRITES["render"](client)
    assert (
        client.reconcile(caught.value, json_data=sample_invoice(), unique_names=True).status
        == "landed"
    )


@pytest.mark.parametrize("reader", ["another organisation", "forbidden", "another server"])
def test_reconcile_proves_nothing_if_it_cannot_read_the_template(client, server, reader):
    error = lose_render(client, server, after=False)
    if reader == "forbidden":
        server.faults.fail(403, path="/v1/templates/*", times=99)
    elif reader == "another server":
        client = server.create_client(url="http://localhost:81")
    else:
        client = server.create_client(server.add_organisation())
    assert (
        client.reconcile(error, json_data=sample_invoice(), unique_names=True).status == "unknown"
    )


def test_reconcile_does_not_apply_a_new_pattern_to_an_older_document(client, server):
    template, data = server.add_template(name_pattern="{{A}}"), {"A": "1", "B": "2"}
    error = lose_render(client, server, lambda c: c.render(template, data), after=False)
    server.render_elsewhere({"A": "2", "B": "3"}, template)
    server.advance(5)
    server.set_name_pattern(template, "{{B}}")
    assert client.reconcile(error, json_data=data, unique_names=True).status == "unknown"


@pytest.mark.parametrize(
    ("apart", "in_order"),
    [
        (0.5, True),
        (0, True),
        (0.5, False),
    ],
)
def test_reconcile_does_not_take_the_document_of_another_lost_render(
    client, server, apart, in_order
):
    template = server.add_template(name_pattern="Statement-{{Month}}")
    first, second = ({"Month": "January", "To": name} for name in ("Acme", "Bolt"))
    landed = lose_render(client, server, lambda c: c.render(template, first), after=True)
    server.advance(apart)
    absent = lose_render(client, server, lambda c: c.render(template, second), after=False)
    if in_order:
        client.reconcile(landed, json_data=first, unique_names=True)
    assert client.reconcile(absent, json_data=second, unique_names=True).status != "landed"


def test_reconcile_proves_nothing_if_the_api_key_changes_during_a_poll(client, server):
    error = lose_render(client, server, after=True)
    server.advance(100)
    server.after("GET", "*/versions/*", lambda: client.set_api_key(server.add_organisation()))
    assert (
        client.reconcile(error, json_data=sample_invoice(), unique_names=True).status == "unknown"
    )


def test_reconcile_ignores_the_monotonic_time_of_another_machine(client, server, monkeypatch):
    monkeypatch.setattr("pagr._operations.billing.PROCESS_TOKEN", b"another")
    server.faults.delay(55, method="POST")
    with pytest.raises(pagr.PagrTimeoutError) as caught:
        WRITES["render"](client)
    clock = in_process.LocalClock(server)
    clock.monotonic_offset = 10_000
    result = server.create_client(clock=clock).reconcile(
        caught.value, json_data=sample_invoice(), unique_names=True
    )
    assert result.status == "landed"
