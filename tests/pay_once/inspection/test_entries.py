import json

import pytest

import pagr
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from tests.pay_once.in_process import get_keys, leave_in_doubt
from tests.samples import build_invoices


@pytest.fixture
def lose_render(render_many, server):
    """Leaves some rows uncertain, by losing their response under a template with no pattern."""

    def call(count):
        server.lose_response()
        rows = [{"Number": f"u{number}"} for number in range(count)]
        assert (
            len(render_many(rows, template=server.add_template(name="Private")).uncertain) == count
        )
        server.ledger.requests.clear()

    return call


def test_iter_journal_gives_each_key_with_its_status(
    render_many, render_once, lose_render, client, server, journal
):
    (done,) = render_many([sample_invoice("done"), {"Number": "rejected"}]).rendered
    lose_render(1)
    server.lose_request()
    leave_in_doubt(render_once, key="waits")
    entries = list(client.iter_journal(journal))
    assert [entry.status for entry in entries] == ["rendered", "open", "uncertain", "waiting"]
    assert entries[0] == pagr.JournalEntry(
        "done", "rendered", INVOICE_ID, 1, done.document_id, 1, done.rendered_at
    )
    server.ledger.requests.clear()
    assert get_keys(client.iter_journal(journal, status="waiting")) == ["waits"]
    assert server.ledger.count() == 0


@pytest.mark.parametrize(("count", "requests"), [(2, 2), (10, 1)])
def test_iter_journal_gives_the_reason_and_candidates_of_an_uncertain_key(
    lose_render, client, server, journal, count, requests
):
    lose_render(count)
    entry, *_ = client.iter_journal(journal, status="uncertain")
    assert server.ledger.count() == requests
    assert "idempotency token" in entry.reason
    assert "Private" not in repr(entry)
    assert {candidate.document_id for candidate in entry.candidates} == set(server.charged_ids)
    candidate = json.loads(json.dumps(entry.to_dict()))["candidates"][0]
    assert candidate["document_name"] == "Private"
    assert candidate["rendered_at"]


def test_iter_journal_omits_a_settled_document_from_the_candidates(
    lose_render, client, server, journal
):
    lose_render(2)
    client.settle(key="u0", journal=journal, document_id=server.charged_ids[0])
    (entry,) = client.iter_journal(journal, status="uncertain")
    assert [candidate.document_id for candidate in entry.candidates] == server.charged_ids[1:]


def test_iter_journal_lists_every_key_after_a_failed_fetch(lose_render, client, server, journal):
    lose_render(3)
    server.faults.fail(503, times=100)
    entries = list(client.iter_journal(journal))
    assert get_keys(entries) == ["u0", "u1", "u2"]
    assert server.ledger.count() == 3
    assert "could not be fetched" in entries[2].reason
    assert set(entries[2].candidates) == set(map(pagr.JournalCandidate, server.charged_ids))


def test_iter_journal_reports_an_abandoned_key_as_uncertain(render_once, client, server, journal):
    server.lose_response(), server.faults.list_lag(10)
    leave_in_doubt(render_once)
    server.advance(1)
    server.render_elsewhere("2")
    assert [entry.status for entry in client.iter_journal(journal)] == ["waiting"]
    server.advance(3600)
    server.render_elsewhere("3")
    (entry,) = client.iter_journal(journal, status="uncertain")
    assert "Run it again" in entry.reason
    assert [candidate.document_id for candidate in entry.candidates] == server.charged_ids[:2]


def test_iter_journal_lists_only_this_environment_page_by_page(
    render_many, client, server, journal, monkeypatch
):
    monkeypatch.setattr("pagr._pay_once.inspection.scan._PAGE_SIZE", 3)
    (
        render_many(build_invoices(5)),
        render_many(build_invoices(8), client=server.create_client(TEST_KEY)),
    )
    entries = client.iter_journal(journal)
    assert next(entries).key == "0"
    render_many([sample_invoice("late")])
    assert get_keys(entries) == ["1", "2", "3", "4", "late"]


def test_iter_journal_logs_a_journal_of_another_environment(render_many, server, journal, caplog):
    render_many(build_invoices(1))
    assert not list(server.create_client(TEST_KEY).iter_journal(journal))
    assert "only for production http://localhost" in caplog.text


def test_iter_journal_rejects_an_unknown_status(client, journal):
    with pytest.raises(pagr.PagrValueError, match="status"):
        list(client.iter_journal(journal, status="done"))
