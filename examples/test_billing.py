"""Tests of your own code, which show that it pays once for each invoice.

Run them with `pytest examples/test_billing.py`. The `pagr_sandbox` fixture comes with the SDK.
"""

import pagr
from pagr.testing import INVOICE_ID, sample_invoice


def bill_invoice(invoice, journal, timeout=None):
    """The code under test. Return the id of the invoice's document."""
    with pagr.PagrApiClient(timeout=timeout) as client:
        result = client.render_once(INVOICE_ID, invoice, key=invoice["Number"], journal=journal)
    return result.raise_if_failed().document.id


def get_charged_ids(sandbox):
    sandbox.advance(120)  # Lets the server finish any render that is in progress.
    return [charge.document_id for charge in sandbox.ledger.charges]


def test_bill_invoice_pays_once_after_a_timeout(pagr_sandbox, tmp_path):
    # The client times out after 1 s, and the server renders the document after 45 s.
    pagr_sandbox.faults.delay(45, method="POST")

    document_id = bill_invoice(sample_invoice(), tmp_path / "journal.db", timeout=1)

    assert get_charged_ids(pagr_sandbox) == [document_id]
    assert pagr_sandbox.ledger.count("POST") == 1


def test_bill_invoice_sends_a_lost_request_again(pagr_sandbox, tmp_path):
    pagr_sandbox.faults.drop(method="POST")

    document_id = bill_invoice(sample_invoice(), tmp_path / "journal.db")

    assert get_charged_ids(pagr_sandbox) == [document_id]


def test_bill_invoice_pays_once_after_the_journal_is_lost(pagr_sandbox, tmp_path):
    document_id = bill_invoice(sample_invoice(), tmp_path / "journal.db")

    assert bill_invoice(sample_invoice(), tmp_path / "new.db") == document_id
    assert get_charged_ids(pagr_sandbox) == [document_id]
