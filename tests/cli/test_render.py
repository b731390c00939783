import json
import os
from decimal import Decimal
from pathlib import Path

import pytest

import pagr
from pagr.testing import INVOICE_ID, sample_invoice

RENDER = ("render", INVOICE_ID, "data.json")


@pytest.fixture(autouse=True)
def data_file(invoke):
    Path("data.json").write_text(json.dumps(sample_invoice("7"), indent=2))


def is_pdf(path):
    return Path(path).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ([], "Invoice-7.pdf"),
        (["--out", "a/"], "a/Invoice-7.pdf"),
        (["--out", "a/b.pdf"], "a/b.pdf"),
    ],
)
def test_render_saves_the_pdf_and_prints_its_path(invoke, sandbox, options, path):
    result = invoke(*RENDER, *options)
    assert result.exit_code == 0
    assert result.stdout == f"{path}\n"
    assert is_pdf(path)
    assert len(sandbox.ledger.charges) == 1


def test_render_is_charged_for_each_call(invoke, sandbox):
    invoke(*RENDER)
    invoke(*RENDER)
    assert len(sandbox.ledger.charges) == 2


def test_render_sends_the_language_and_version(invoke, sandbox):
    sandbox.add_version(INVOICE_ID)
    result = invoke(*RENDER, "--language", "de", "--template-version", 1, "--json")
    document = sandbox.client().get_document(result.json["document_id"])
    assert document.language == "de"
    assert document.version_number == 1


def test_render_keeps_every_digit_of_a_number(invoke, sandbox):
    numbers = '"Total": 1234567890123456789.10, "Lines": [123456789012345678901234567890]'
    Path("data.json").write_text(f'{{"Number": "7", "Customer": "c", {numbers}}}')
    assert invoke(*RENDER).exit_code == 0
    data = sandbox.ledger.charges[0].data
    assert Decimal(data["Total"]).as_tuple() == Decimal("1234567890123456789.10").as_tuple()
    assert data["Lines"] == [123456789012345678901234567890]


@pytest.mark.parametrize(
    "out", ["data.json/a.pdf", "data.json/", "data.json", "x" * 300, "pipe", "nosuch://a/b.pdf"]
)
def test_render_rejects_an_unwritable_destination_before_sending(invoke, sandbox, out):
    os.mkfifo("pipe")
    assert invoke(*RENDER, "--out", out).usage_error.startswith("pagr: ")
    assert not sandbox.ledger.requests


def test_render_without_credit_exits_with_1(invoke, sandbox):
    sandbox.credit = 0
    result = invoke(*RENDER, "--json")
    assert result.exit_code == 1
    assert result.json["ok"] is False
    assert result.json["insufficient_credit"] is True


def test_render_of_rejected_data_exits_with_1(invoke):
    Path("data.json").write_text('{"Number": 1}')
    result = invoke(*RENDER)
    assert result.exit_code == 1
    assert result.stdout == ""
    assert "No value for 'Customer'" in result.stderr


def test_render_explains_how_to_download_a_pdf_that_it_cannot_save(invoke, sandbox, monkeypatch):
    def replace_directory_with_file(response):
        if "documents" in response:
            os.rmdir("out")
            Path("out").touch()

    sandbox.faults.edit_answers(replace_directory_with_file)
    result = invoke(*RENDER, "--out", "out/a.pdf", "--json")
    (charge,) = sandbox.ledger.charges
    assert result.exit_code == 3
    assert result.json["error"]["document_id"] == str(charge.document_id)
    assert "Do not render it again" in result.stderr
    client = sandbox.client()
    monkeypatch.setattr(pagr, "PagrApiClient", lambda: client)
    exec(result.stderr.partition("python -c ")[2].strip().strip('"'))
    assert is_pdf("Invoice-7.pdf")


def test_render_downloads_a_pdf_whose_inline_copy_is_corrupt(invoke, sandbox):
    def corrupt_pdf(response):
        for document in response.get("documents", []):
            document["documentBase64"] = "?"

    sandbox.faults.edit_answers(corrupt_pdf)
    assert invoke(*RENDER).exit_code == 0
    assert is_pdf("Invoice-7.pdf")


@pytest.mark.parametrize("status", [None, 504, 403])
def test_render_recovers_a_lost_response(invoke, sandbox, status):
    if status:
        sandbox.faults.fail(status, "<html>gateway</html>", method="POST", after=True)
    else:
        sandbox.faults.drop(method="POST", after=True)
    result = invoke(*RENDER, "--json")
    (charge,) = sandbox.ledger.charges
    assert result.exit_code == 0
    assert result.json["document_id"] == str(charge.document_id)
    assert is_pdf(result.json["path"])


def test_render_resends_a_lost_request(invoke, sandbox):
    sandbox.faults.drop(method="POST")
    result = invoke(*RENDER, "--json")
    (charge,) = sandbox.ledger.charges
    assert result.json["document_id"] == str(charge.document_id)


def test_render_never_takes_the_document_of_an_earlier_call(invoke, sandbox):
    invoke(*RENDER)
    sandbox.faults.drop(method="POST")
    assert invoke(*RENDER).exit_code == 3


def test_render_reports_that_a_rejected_request_was_not_charged(invoke, sandbox):
    sandbox.faults.fail(429, code="RateLimit", method="POST")
    result = invoke(*RENDER, "--json")
    assert result.exit_code == 3
    assert result.json["error"]["may_have_applied"] is False
    assert "Nothing was charged" in result.stderr


def test_render_without_a_token_names_the_candidates_of_a_lost_response(invoke, sandbox):
    sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
    sandbox.faults.drop(method="POST", after=True)
    result = invoke(*RENDER, "--json")
    (charge,) = sandbox.ledger.charges
    assert result.exit_code == 3
    assert result.json["error"]["may_have_applied"] is True
    assert result.json["error"]["candidates"] == [str(charge.document_id)]
    assert "may have been charged" in result.stderr


def test_render_interrupted_while_saving_gives_the_document_id(invoke, sandbox, monkeypatch):
    def raise_interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(pagr.RenderedDocument, "save", raise_interrupt)
    result = invoke(*RENDER)
    assert result.exit_code == 130
    assert f"Its id is {sandbox.ledger.charges[0].document_id}" in result.stderr
