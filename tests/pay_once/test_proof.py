"""Where a name, a short deadline or a lost journal could do harm, with and without a token."""

import contextlib
import copy
import re
import shutil

import pytest

import pagr
from pagr._pay_once.journal import transitions
from pagr.testing import INVOICE_ID, TEST_KEY
from tests.pay_once import in_process
from tests.pay_once.in_process import (
    assert_each_paid_once,
    assert_uncertain,
    build_invoice,
    leave_in_doubt,
)
from tests.pay_once.journal.calls import run_transaction
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


@pytest.mark.parametrize("other", ["tenant", "preview"])
def test_render_once_never_returns_another_document_of_the_same_name(
    render_once, server, create_journal, has_token, other
):
    render_once(build_invoice("1000"), key="1000")
    if other == "preview":
        server.render_elsewhere(build_invoice("1001", Total=0))
    server.faults.fail(502, method="POST")
    leave_in_doubt(render_once, build_invoice("1001"), key="1001")
    if other == "tenant":
        server.advance(60)
        render_once(build_invoice("1001", Total=0), key="1001", journal=create_journal())
    if has_token:
        assert [render_once(build_invoice("1001"), key="1001").document.id] == server.charged_ids[
            2:
        ]
    else:
        assert (
            assert_uncertain(render_once, build_invoice("1001"), key="1001").candidates
            == server.charged_ids[1:]
        )


@pytest.mark.parametrize("status", [403, 404, 429])
def test_render_many_pays_once_when_a_gateway_forwards_and_then_rejects(
    render_many, server, has_token, status
):
    server.faults.list_lag(6)
    server.faults.fail(status, "<html>Gateway</html>", method="POST", after=True)
    for _ in range(2):
        with contextlib.suppress(*() if has_token else [pagr.ForbiddenError, pagr.NotFoundError]):
            assert render_many(build_invoices(10), out_dir=None).ok == has_token
    assert len(server.charged_ids) == 10


@pytest.mark.parametrize("pause", [0, 30])
def test_render_once_pays_once_when_the_list_lags_past_the_deadline(
    render_once, render_many, server, has_token, pause
):
    server.faults.list_lag(80)
    render_many(build_invoices(20, start=10), out_dir=None)
    server.advance(pause)
    server.lose_response()
    if has_token:
        assert [render_once().document.id] == server.charged_ids[20:]
    else:
        assert assert_uncertain(render_once).candidates == server.charged_ids[20:]


def test_render_many_decides_every_row_beside_another_program(render_many, server, has_token):
    def read_rows():
        for number in range(10):
            if number % 3 == 0:
                server.render_elsewhere(f"other {number}")
            yield build_invoice(f"2027/{number:03}")

    server.faults.drop(method="POST", path="*/versions/1")
    server.faults.drop(method="POST", path="*/versions/1", after=True)
    report = render_many(read_rows(), batch_size=1, concurrency=1, out_dir=None)
    charged = {charge.data["Number"]: charge.document_id for charge in server.ledger.charges}
    assert len(charged) == len(server.charged_ids)
    assert all(charged[entry.key] == entry.document_id for entry in report.rendered)
    assert len(report.uncertain) == (0 if has_token else 2)


def test_render_many_pays_once_after_the_journal_is_deleted(
    render_many, server, create_journal, has_token, caplog
):
    render_many(build_invoices(20), out_dir=None)
    caplog.clear()
    report = render_many(
        build_invoices(20), journal=create_journal(), client=server.create_client(), out_dir=None
    )
    if has_token:
        assert_each_paid_once(report, server, 20)
        assert all(entry.reused for entry in report.rendered)
    else:
        assert "a lost journal pays again" in caplog.text


def test_render_many_reuses_its_files_after_the_journal_is_deleted(
    render_many, server, create_journal
):
    render_many(build_invoices(3))
    report = render_many(build_invoices(3), journal=create_journal())
    assert_each_paid_once(report, server, 3)
    assert [entry.reason for entry in report.rendered] == [None] * 3


@pytest.mark.parametrize("method", ["render_once", "render_many"])
def test_same_client_pays_once_after_the_journal_is_rewound(
    render_once, render_many, server, tmp_path, has_token, method
):
    def render(rows):
        if method == "render_many":
            return render_many(rows, journal=journal, out_dir=None)
        return [render_once(row, key=row["Number"], journal=journal) for row in rows]

    journal, replica = tmp_path / "journal.db", tmp_path / "replica.db"
    render(build_invoices(1))
    shutil.copy(journal, replica)
    render(build_invoices(11))
    replica.replace(journal)
    with contextlib.nullcontext() if has_token else pytest.raises(pagr.JournalError):
        assert render(build_invoices(11))
    assert len(server.charged_ids) == 11


@pytest.mark.parametrize("index", [0, 10])
def test_render_many_sends_new_rows_with_the_newest_version(render_many, server, has_token, index):
    render_many([build_invoice("January")], out_dir=None)
    server.add_version(INVOICE_ID)
    rows = build_invoices(14)
    rows.insert(index, build_invoice("January"))
    report = render_many(rows, out_dir=None)
    assert [entry.version for entry in report.rendered] == [2] * index + [1] + [2] * (14 - index)
    assert (report.version, report.versions) == (2, [1, 2])
    assert "span template versions 1, 2" in str(report)


def test_render_many_is_not_held_to_the_version_of_an_unfinished_run(
    render_many, server, has_token
):
    server.credit = 1
    assert render_many(build_invoices(2)).pending
    server.credit = None
    server.advance(6 * 24 * 3600)
    server.add_version(INVOICE_ID)
    assert render_many(build_invoices(2, start=1)).versions == [2]


@pytest.mark.parametrize("method", ["render_once", "render_many"])
def test_resend_keeps_the_version_of_the_first_request(
    render_once, render_many, server, has_token, method
):
    server.lose_request()
    leave_in_doubt(render_once, key="1")
    server.advance(10)
    server.add_version(INVOICE_ID)
    if method == "render_once":
        assert render_once(key="1").document.version_number == 1
    else:
        assert [entry.version for entry in render_many(build_invoices(2)).rendered] == [2, 1]


def test_render_once_never_takes_a_test_document_for_production(
    render_once, server, create_journal, has_token
):
    render_once(client=server.create_client(TEST_KEY))
    server.faults.ignore_filters()
    assert [render_once(journal=create_journal()).document.id] == server.charged_ids


@pytest.mark.parametrize("removed", ["^$", r"\W"], ids=["truncated", "truncated and stripped"])
def test_render_once_is_uncertain_when_its_name_may_be_truncated(
    render_once, server, has_token, removed
):
    server.faults.rename(
        lambda name: re.sub(removed, "", name.encode()[:64].decode(errors="ignore"))
    )
    render_once(build_invoice("x" * 35), key="earlier")
    server.lose_response()
    number = "я" * 30 if removed == "^$" else "-." * 30
    assert assert_uncertain(render_once, build_invoice(number)).candidates == server.charged_ids[1:]


def test_render_once_is_uncertain_after_a_fallback_name(render_once, server, has_token):
    server.faults.rename(lambda name: "Document" if "?" in name else name)
    render_once(build_invoice("?"), key="falls back")
    render_once(build_invoice("long"), key="keeps its token")
    server.lose_response()
    assert assert_uncertain(render_once, build_invoice("?2")).candidates == server.charged_ids[2:]


@pytest.mark.parametrize("fault", ["lost request", "lost response", "truncated name"])
def test_render_once_is_not_misled_by_a_name_that_its_data_quotes(
    render_once, server, create_journal, has_token, fault
):
    quoted = render_once(key="invoice", journal=create_journal()).document
    data = build_invoice(f"credit for {quoted.document_name}")
    if fault == "truncated name":
        server.faults.rename(lambda name: name[: len(f"Invoice-{data['Number']}")])
    server.faults.drop(method="POST", after=fault != "lost request")
    if has_token and fault == "lost response":
        assert [render_once(data).document.id] == server.charged_ids[1:]
    else:
        assert_uncertain(render_once, data)
    assert server.ledger.count("POST") == 2


def test_render_once_never_takes_a_document_that_quotes_its_token(
    render_once, server, create_journal
):
    invoice = render_once(journal=create_journal()).document
    render_once(
        build_invoice(f"credit for {invoice.document_name}"), key="credit", journal=create_journal()
    )
    server.delete_document(invoice.id)
    assert [render_once().document.id] == server.charged_ids[2:]


def test_render_many_never_takes_a_polled_document_that_quotes_its_token(
    render_many, render_once, server, create_journal
):
    (invoice,) = render_many(build_invoices(1), journal=create_journal(), out_dir=None).rendered
    credit_note = build_invoice(f"credit for {invoice.document_name}")
    credit_note_id = render_once(credit_note, key="credit", journal=create_journal()).document.id
    server.delete_document(invoice.document_id)
    server.lose_request()
    entry = render_many(build_invoices(2)).entries[0]
    assert (entry.status, list(entry.candidates)) == ("uncertain", [credit_note_id])


def test_render_once_is_uncertain_when_the_pattern_changes_and_changes_back(
    render_once, client, server, has_token
):
    pattern = client.get_template_version(INVOICE_ID).document_name_template
    render_once(build_invoice("0"), key="earlier")
    server.advance(1)
    server.before("POST", "*", lambda: server.set_name_pattern(INVOICE_ID, "Bill {{Number}}"))
    server.after("POST", "*", lambda: server.set_name_pattern(INVOICE_ID, pattern))
    server.lose_response()
    assert assert_uncertain(render_once).candidates == server.charged_ids[1:]


def test_render_once_never_takes_the_document_of_a_correction(render_once, server, has_token):
    server.faults.fail(502, method="POST")
    leave_in_doubt(render_once, key="1", unique_names=True)
    server.lose_response()
    with contextlib.suppress(pagr.RenderPendingError):
        render_once(build_invoice("1", Total=0), key="1 rev 2", unique_names=True, wait=False)
    if has_token:
        assert [render_once(key="1", unique_names=True).document.id] == server.charged_ids[1:]
    else:
        assert_uncertain(render_once, key="1", unique_names=True)


@pytest.mark.parametrize("has_earlier_response", [False, True])
def test_render_once_pays_once_for_a_slow_render_stamped_ahead_of_date(
    render_once, server, has_token, has_earlier_response
):
    server.faults.date_offset(-30)
    if has_earlier_response:
        render_once(build_invoice("0"), key="earlier")
    server.faults.delay(55, method="POST")
    with contextlib.suppress(*() if has_token else [pagr.UncertainRenderError]):
        render_once()
    server.advance(200)
    assert len(server.charged_ids) == 1 + has_earlier_response


@pytest.mark.parametrize("is_lost_again", [False, True])
def test_settle_rejects_a_found_document_for_good(
    render_once, client, server, journal, identifiable, is_lost_again
):
    server.lose_response()
    rejected_id = render_once().document.id
    client.settle(key="k", journal=journal, document_id=None)
    server.lose_request(times=is_lost_again)
    assert [rejected_id, render_once().document.id] == server.charged_ids


@pytest.mark.parametrize("method", ["render_once", "render_many"])
def test_resend_uses_an_explicit_version_if_the_first_request_named_none(
    render_once, render_many, server, method
):
    server.lose_request()
    leave_in_doubt(render_once, key="1")
    server.advance(10)
    server.add_version(INVOICE_ID)
    if method == "render_once":
        assert render_once(key="1", version=2).document.version_number == 2
    else:
        assert render_many([build_invoice("1")], version=2).versions == [2]


def test_render_once_raises_after_a_rewind_if_the_server_has_dropped_a_token(
    render_once, server, tmp_path
):
    journal = tmp_path / "journal.db"
    server.faults.drop_placeholder()
    render_once(journal=journal)
    journal.unlink()
    with pytest.raises(pagr.JournalError, match="deleted or replaced"):
        render_once(journal=journal)
    assert len(server.charged_ids) == 1


def test_render_once_waits_for_its_own_request_after_a_rewind_to_an_earlier_one(
    render_once, server, tmp_path
):
    journal, replica = tmp_path / "journal.db", tmp_path / "replica.db"
    server.lose_request()
    leave_in_doubt(render_once, journal=journal)
    shutil.copy(journal, replica)
    server.advance(100)
    server.faults.list_lag(30)
    server.lose_response()
    server.after("POST", "*", lambda: replica.replace(journal))
    assert [render_once(journal=journal).document.id] == server.charged_ids


def test_render_once_records_its_response_after_a_rewind_to_a_rejected_request(
    render_once, server, tmp_path, without_token
):
    journal, replica = tmp_path / "journal.db", tmp_path / "replica.db"
    assert not render_once({"Number": "1"}, journal=journal).ok
    shutil.copy(journal, replica)
    server.after("POST", "*", lambda: replica.replace(journal))
    render_once(journal=journal)
    render_once(journal=journal, client=server.create_client())
    assert len(server.charged_ids) == 1


def test_render_once_is_uncertain_of_a_revoked_key_that_was_found_without_a_lease(
    render_once, server, journal
):
    def revoke_document(repository):
        record = copy.replace(repository.get_own_records(["k"])["k"], lease_token="")
        repository.put_records([transitions.revoke_document(record, now=repository.now)])

    server.faults.drop_placeholder()
    render_once()
    run_transaction(journal, revoke_document)
    assert_uncertain(render_once, client=server.create_client())
