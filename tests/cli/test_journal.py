import pytest

from pagr.testing import INVOICE_ID, sample_invoice
from tests.cli.conftest import RUN, write_rows

SETTLE = ("journal", "settle", "journal.db", "1")


@pytest.mark.parametrize("is_charged", [True, False])
def test_journal_list_and_settle_resolve_an_uncertain_key(invoke, sandbox, is_charged):
    write_rows("1")
    sandbox.set_name_pattern(INVOICE_ID, "Same name")
    if not is_charged:  # Another program's document, which could be the lost one.
        sandbox.client().render(INVOICE_ID, sample_invoice())
    sandbox.faults.drop(method="POST", after=is_charged)
    assert "pagr journal list" in invoke(*RUN).stdout
    document_id = str(sandbox.ledger.charges[0].document_id)

    listing = invoke("journal", "list", "journal.db", "--status", "uncertain")
    key_line, candidate_line = listing.stdout.splitlines()
    assert key_line.startswith("uncertain  1  ")
    assert document_id in candidate_line
    assert candidate_line.endswith("Same name")
    assert not invoke("journal", "list", "journal.db", "--status=open", "--json").json["entries"]

    outcome = ["--document", document_id] if is_charged else ["--absent"]
    assert invoke(*SETTLE, *outcome).exit_code == 0
    assert invoke(*RUN, "--json").json["charged"] == (0 if is_charged else 1)


@pytest.mark.parametrize("options", [[], ["--absent", "--document", INVOICE_ID]])
def test_journal_settle_needs_exactly_one_outcome(invoke, options):
    assert "either --document ID or --absent" in invoke(*SETTLE, *options).usage_error


def test_journal_audit_finds_a_duplicate(invoke, sandbox):
    write_rows("1")
    invoke(*RUN)
    assert invoke("journal", "audit", "journal.db").exit_code == 0
    duplicate = sandbox.client().render(INVOICE_ID, sandbox.ledger.charges[0].data).document
    result = invoke("journal", "audit", "journal.db")
    assert result.exit_code == 1
    assert result.stdout.startswith(f"duplicate  {duplicate.id}")
    assert result.stdout.endswith("1 checked, 1 duplicate, 0 missing, 0 purged, 0 unowned\n")
    assert invoke("journal", "audit", "journal.db", "--json").json["duplicates"][0]["key"] == "1"


def test_journal_copy_needs_no_api_key(invoke, sandbox, monkeypatch):
    write_rows("1", "2")
    invoke(*RUN)
    monkeypatch.delenv("PAGR_API_KEY")
    assert invoke("journal", "copy", "journal.db", "new.db", "--json").json["copied"] == 2
    assert [entry.key for entry in sandbox.client().iter_journal("new.db")] == ["1", "2"]
    assert "typo.db" in invoke("journal", "copy", "typo.db", "new.db").usage_error
