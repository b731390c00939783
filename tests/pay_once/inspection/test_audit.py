import contextlib
import json
import sqlite3
from pathlib import Path

import attrs
import httpx
import pytest

import pagr
from pagr._generated import api
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from tests.pay_once.in_process import get_keys, leave_in_doubt
from tests.samples import build_invoices

HOUR = 3600


def get_ids(entries):
    return [entry.document_id for entry in entries]


@pytest.mark.parametrize("obeys_filters", [True, False])
def test_audit_is_ok_for_a_clean_journal_beside_other_documents(
    render_many, client, server, journal, obeys_filters
):
    server.render_elsewhere("0")
    server.advance(3 * HOUR)
    (
        render_many(build_invoices(3)),
        render_many(build_invoices(3), client=server.create_client(TEST_KEY)),
    )
    server.render_elsewhere({"Number": "1"}, server.add_template(name_pattern="Invoice-{{Number}}"))
    server.advance(3 * HOUR)
    server.render_elsewhere("2")
    if not obeys_filters:
        server.faults.ignore_filters()
    server.ledger.requests.clear()
    audit = client.audit(journal)
    assert audit.ok
    assert server.ledger.count() == 1
    assert str(audit) == "3 checked, 0 duplicates, 0 missing, 0 purged, 0 unowned"


def test_audit_reports_a_duplicate_after_excessive_list_lag(render_many, client, server, journal):
    server.faults.list_lag(HOUR), server.lose_response()
    assert render_many(build_invoices(1)).ok
    server.advance(HOUR)
    audit = client.audit(journal)
    (entry,) = audit.duplicates
    assert (entry.key, [entry.document_id, entry.duplicate_of]) == ("0", server.charged_ids)
    assert not audit.ok
    assert not audit.unowned


def test_audit_sorts_findings_and_prints_no_name(render_many, client, server, journal):
    render_many(build_invoices(4))
    server.delete_document(server.charged_ids[0]), server.purge(server.charged_ids[1])
    duplicate_id, foreign = server.render_elsewhere("3"), server.render_elsewhere("9")
    translation = server.render_elsewhere("2", language="de")
    audit = client.audit(journal)
    assert (get_keys(audit.missing), get_keys(audit.purged), get_keys(audit.duplicates)) == (
        ["0"],
        ["1"],
        ["3"],
    )
    assert (get_ids(audit.duplicates), set(get_ids(audit.unowned))) == (
        [duplicate_id],
        {foreign, translation},
    )
    assert "Invoice" not in f"{audit} {audit!r} {audit.unowned}"
    as_json = json.loads(json.dumps(audit.to_dict()))
    assert (as_json["ok"], as_json["checked"]) == (False, 4)
    assert as_json["purged"][0]["document_name"] == server.ledger.charges[1].document_name


@pytest.mark.parametrize(("change", "ok"), [("purge", True), ("delete_document", False)])
def test_audit_stays_ok_only_after_a_purge(render_many, client, server, journal, change, ok):
    render_many(build_invoices(1))
    getattr(server, change)(server.charged_ids[0])
    assert client.audit(journal).ok is ok


@pytest.mark.parametrize(("pattern", "rows"), [("{{Name}}", 2), (None, 1), ("L {{today}}", 1)])
def test_audit_reports_no_duplicate_for_a_name_that_is_not_unique(
    render_many, client, server, journal, pattern, rows
):
    template = server.add_template(name_pattern=pattern)
    render_many([{"Number": number, "Name": "A"} for number in range(rows)], template=template)
    assert client.audit(journal).ok
    other = server.render_elsewhere({"Name": "A"}, template)
    audit = client.audit(journal)
    assert (audit.duplicates, get_ids(audit.unowned), audit.ok) == ([], [other], False)


def test_audit_reports_a_second_document_with_a_token_as_a_duplicate(
    render_many, client, server, journal
):
    template = server.add_template(name_pattern="{{IdempotencyToken}}")
    render_many(build_invoices(2), template=template)
    duplicate_id = server.render_elsewhere(server.ledger.charges[1].data, template)
    (entry,) = client.audit(journal).duplicates
    assert (entry.key, entry.document_id) == ("1", duplicate_id)


def test_audit_fetches_a_document_that_is_not_listed_yet(render_many, client, server, journal):
    server.faults.list_lag(60)
    render_many(build_invoices(12))
    assert client.audit(journal).ok


def test_audit_ignores_a_run_in_progress(render_many, render_once, client, server, journal):
    render_many(build_invoices(1))
    server.lose_response(), server.faults.list_lag(10)
    leave_in_doubt(render_once)
    server.faults.clear()
    server.before(
        "GET",
        "/v1/documents",
        lambda: render_many([sample_invoice("5")], client=server.create_other_client()),
    )
    assert client.audit(journal).ok
    server.advance(HOUR)
    (entry,) = client.audit(journal).unowned
    assert entry.document_id == server.charged_ids[1]
    assert "uncertain key" in entry.reason


def test_audit_requests_grow_with_pages_and_outlast_a_rate_limit(
    render_many, client, server, journal
):
    rows = [{"Number": number} for number in range(250)]
    server.render_time = 0.01
    render_many(rows, template=server.add_template(), out_dir=None, batch_size=250)
    for document_id in server.charged_ids[:30]:
        server.delete_document(document_id)
    server.ledger.requests.clear()
    assert len(client.audit(journal).missing) == 30
    assert (server.list_request_count, server.ledger.count()) == (2, 12)
    server.faults.rate_limit(1)
    assert len(client.audit(journal).missing) == 30


def test_audit_reads_an_unsorted_list_again_after_a_rate_limit(
    render_many, client, server, journal, monkeypatch
):
    list_spec = attrs.evolve(api.get_documents.LIST_SPEC, max_take=2)
    monkeypatch.setattr(api.get_documents, "LIST_SPEC", list_spec)
    server.render_time = 1
    render_many(build_invoices(4))
    duplicate_id = server.render_elsewhere("0")
    server.faults.ignore_sorting()
    rejections = [httpx.Response(429)]
    server.intercept = lambda request: (
        rejections.pop() if rejections and request.url.params.get("skip") == "2" else None
    )
    assert get_ids(client.audit(journal).duplicates) == [duplicate_id]
    assert not rejections


def test_audit_raises_for_the_wrong_api_key(render_many, server, journal):
    render_many(build_invoices(2))
    with pytest.raises(pagr.NotFoundError, match="another organisation"):
        server.create_client(server.add_organisation()).audit(journal)
    with pytest.raises(pagr.PagrValueError, match="only for production"):
        server.create_client(TEST_KEY).audit(journal)


def test_audit_raises_for_a_missing_journal(client, journal):
    with pytest.raises(pagr.JournalError, match="there is no journal"):
        client.audit(journal)


def test_audit_takes_the_period_of_format_1_keys_from_the_server(client, server, tmp_path):
    server.render_elsewhere("long before")
    server.advance(3 * HOUR)
    duplicate_id, own = server.render_elsewhere("1"), server.render_elsewhere("1")
    script = (Path(__file__).parents[1] / "journals/format-1.sql").read_text()
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript(script)
        with old:
            old.execute("DELETE FROM renders WHERE state != 'done'")
            old.execute("UPDATE renders SET document_id = ?", [str(own)])
    audit = client.audit(tmp_path / "old.db")
    assert (audit.checked, get_ids(audit.duplicates), audit.unowned) == (1, [duplicate_id], [])
    (entry,) = client.iter_journal(tmp_path / "old.db")
    assert entry == pagr.JournalEntry("done", "rendered", INVOICE_ID, 1, own)
