import itertools
import json
import os
from pathlib import Path

import pytest

from pagr._cli.keys import build_key
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from tests.cli.conftest import RUN, get_keys, read_report, write_rows


def test_run_charges_nothing_the_second_time(invoke, sandbox):
    write_rows("1", "2")
    result = invoke(*RUN, "--out", "pdfs")
    assert result.exit_code == 0
    assert "charged for 2 document(s)" in result.stdout
    assert sorted(os.listdir("pdfs")) == ["1.pdf", "2.pdf"]

    Path("rows.jsonl").write_text(json.dumps(list(map(sample_invoice, "21")), indent=2))
    assert invoke(*RUN).exit_code == 0
    assert len(sandbox.ledger.charges) == 2


def test_run_shares_a_journal_with_render_many(invoke, sandbox):
    rows = [sample_invoice(" a+b%"), sample_invoice() | {"Number": 7}]
    sandbox.client().render_many(INVOICE_ID, rows, key=lambda r: r["Number"], journal="journal.db")
    write_rows(*rows)
    result = invoke(*RUN, "--json")
    assert get_keys(result) == ["a+b%", "7"]
    assert len(sandbox.ledger.charges) == 2


def test_run_locates_each_reason_by_its_line(invoke):
    write_rows("1", {"Number": "2"}, "1")
    Path("rows.jsonl").write_text("\n\n" + Path("rows.jsonl").read_text())
    plan = invoke(*RUN, "--dry-run")
    assert plan.exit_code == 1
    assert "line 4, key '2': invalid" in plan.stdout
    assert "line 5, key '1': repeated: its key repeats that of line 3" in plan.stdout

    result = invoke(*RUN, "--report", "report.csv")
    assert result.exit_code == 1
    assert "line 4, key '2': rejected" in result.stdout
    assert [row["line"] for row in read_report()] == ["3", "4", "5"]
    assert read_report()[2]["reason"] == "its key repeats that of line 3"
    entries = invoke(*RUN, "--json").json["entries"]
    assert [entry["line"] for entry in entries] == [3, 4, 5]
    assert entries[2]["reason"] == "its key repeats that of line 3"


def test_dry_run_charges_and_writes_nothing(invoke, sandbox):
    write_rows("1", "2")
    result = invoke(*RUN, "--dry-run", "--out", "pdfs", "--report", "report.csv", "--json")
    assert result.exit_code == 0
    assert result.json["counts"]["new"] == 2
    assert result.json["estimated_pages"] == 2
    assert os.listdir() == ["rows.jsonl"]
    assert not sandbox.ledger.charges


@pytest.mark.parametrize(
    ("last_line", "expected"),
    [
        ('{"Number": "x",', "the file ends inside"),
        ('{"number": "x"}', "the row has no field 'Number' for --key; it has 'number'"),
        ('{"Number": 1.5}', "the key 'Number' must be"),
        ('{"Number": true}', "the key 'Number' must be"),
        ('{"Number": " "}', "the key 'Number' must be"),
        ('{"Number": "7@rev2"}', "a key must not end in '@rev2'"),
    ],
)
def test_run_sends_nothing_if_the_last_line_is_invalid(invoke, sandbox, last_line, expected):
    write_rows(*map(str, range(100)))
    Path("rows.jsonl").write_text(Path("rows.jsonl").read_text() + last_line)
    assert f"rows.jsonl, line 101: {expected}" in invoke(*RUN).usage_error
    assert not sandbox.ledger.requests


def test_run_explains_how_to_read_a_utf16_text_export(invoke):
    Path("rows.txt").write_text("Number\tTotal\n1\t2\n", encoding="utf-16")
    assert "ends in .csv, .tsv" in invoke(*RUN[:2], "rows.txt", *RUN[3:]).usage_error


def test_run_takes_a_nested_key(invoke):
    write_rows(sample_invoice() | {"Customer": {"Id": 12345678901234567890123}})
    result = invoke(*RUN[:3], "--key", "Customer.Id", "--journal", "journal.db", "--json")
    assert get_keys(result) == ["12345678901234567890123"]


def test_run_gives_the_same_compound_keys_for_any_order_of_options(invoke, sandbox):
    write_rows(*(sample_invoice("1") | {"Tenant": tenant} for tenant in ("a", "b+c")))
    assert get_keys(invoke(*RUN, "--key", "Tenant", "--json")) == ["1+a@rev1", "1+b%2Bc@rev1"]
    assert invoke(*RUN[:3], "--key", "Tenant", *RUN[3:], "--key", "Tenant").exit_code == 0
    assert len(sandbox.ledger.charges) == 2


def test_build_key_never_gives_one_key_for_different_values():
    values = ["1", "2", "1+2", "1%2B2", "1%252B2", "+", "%", "1@rev", "1@rev2x"]
    inputs = [
        (v, r) for n in (1, 2, 3) for v in itertools.product(values, repeat=n) for r in (1, 2)
    ]
    inputs += [(("1@rev2",), 2), (("1", "2@rev1"), 1), (("1",), 22)]
    assert len({build_key(parts, revision) for parts, revision in inputs}) == len(inputs)


def test_run_with_a_revision_renders_a_correction_once(invoke, sandbox):
    write_rows("1")
    invoke(*RUN, "--out", "pdfs")
    write_rows(corrected := sample_invoice("1") | {"Total": 5})
    conflict = invoke(*RUN, "--out", "pdfs", "--revision", 1)
    assert conflict.exit_code == 1
    assert "--revision 2" in conflict.stdout

    for _ in range(2):
        assert invoke(*RUN, "--out", "pdfs", "--revision", 2).exit_code == 0
    _, charge = sandbox.ledger.charges
    assert charge.data.keys() == {*corrected, "IdempotencyToken"}
    assert charge.data["Number"] == "1"
    assert sorted(os.listdir("pdfs")) == ["1.pdf", "1@rev2.pdf"]


def test_run_with_max_pages_charges_exactly_that_and_then_continues(invoke, sandbox):
    write_rows(*map(str, range(7)))
    plan = invoke(*RUN, "--max-pages", 5, "--dry-run")
    assert "--max-pages is 5, so some documents would stay pending" in plan.stdout
    result = invoke(*RUN, "--max-pages", 5)
    assert result.exit_code == 1
    assert "5 rendered, 0 rejected, 0 uncertain, 2 pending" in result.stdout
    assert len(sandbox.ledger.charges) == 5
    assert invoke(*RUN, "--max-pages", 5).exit_code == 0
    assert len(sandbox.ledger.charges) == 7


def test_run_reports_the_name_version_and_language_of_each_row(invoke, sandbox):
    sandbox.add_version(INVOICE_ID)
    write_rows(*(sample_invoice(n) | {"L": code} for n, code in [("a", "de"), ("b", None)]))
    invoke(*RUN, "--language-field", "L", "--template-version", 1, "--report", "report.csv")
    assert [(row["document_name"], row["version"], row["language"]) for row in read_report()] == [
        ("Invoice-a", "1", "de"),
        ("Invoice-b", "1", ""),
    ]
    languages = {document.language for document in sandbox.client().iter_documents()}
    assert languages == {"de", None}


def test_run_sends_one_language_for_all_rows(invoke, sandbox):
    write_rows("1")
    invoke(*RUN, "--language", "fr")
    assert sandbox.client().get_documents().items[0].language == "fr"


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_run_with_a_test_key_names_the_rows_that_production_would_reject(
    invoke, monkeypatch, options
):
    monkeypatch.setenv("PAGR_API_KEY", TEST_KEY)
    write_rows("1", {"Number": "2"}, {"Number": "3"})
    result = invoke(*RUN, *options)
    assert result.exit_code == 1
    assert "production would reject 2" in result.stdout
    assert "line 2, key '2'; line 3, key '3': " in result.stdout


@pytest.mark.parametrize(
    ("options", "status"), [([], "uncertain"), (["--unique-names"], "rendered")]
)
def test_run_without_a_token_recovers_only_with_unique_names(invoke, sandbox, options, status):
    sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
    sandbox.faults.drop(method="POST", after=True)
    write_rows("1")
    result = invoke(*RUN, *options, "--json")
    assert result.json["entries"][0]["status"] == status
    assert ("enable-token" in result.stderr) == (not options)
    assert len(sandbox.ledger.charges) == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--out", "rows.jsonl"), "rows.jsonl"),
        (("--out", "-"), "--out"),
        (("--journal", "-"), "--journal"),
        (("--report", "rows.jsonl/report.csv"), "rows.jsonl"),
        (("--report", "."), "--report"),
        (("--report", "rows.jsonl"), "would replace the rows"),
        (("--report", "./journal.db"), "would replace the journal"),
        (("--language", "de", "--language-field", "L"), "either --language or"),
        (("--language-field", "Langauge"), "no field 'Langauge' for --language-field"),
        (("--language-field", "Total"), "--language-field must be text"),
        (("--revision", "0"), "--revision"),
        (("--encoding", "base64"), "--encoding"),
        (("--sheet", "A"), "--sheet needs an .xlsx file"),
    ],
)
def test_run_rejects_an_invalid_option_before_sending(invoke, sandbox, options, expected):
    write_rows("1")
    assert expected in invoke(*RUN, *options).usage_error
    assert not sandbox.ledger.requests


def test_run_prints_its_result_if_the_report_cannot_be_written(invoke, sandbox):
    write_rows("1")
    sandbox.faults.edit_answers(lambda response: Path("report.csv").mkdir(exist_ok=True))
    result = invoke(*RUN, "--report", "report.csv", "--json")
    assert result.exit_code == 3
    assert result.json["ok"] is False
    assert result.json["charged"] == 1
    assert "report.csv" in result.json["error"]["message"]


def test_run_writes_its_report_after_a_protocol_failure(invoke, sandbox):
    def revoke_api_key(response):
        if "documents" in response:
            sandbox.faults.fail(401, code="InvalidApiKey", method="POST", times=9)

    write_rows(*map(str, range(12)))
    sandbox.faults.edit_answers(revoke_api_key)
    result = invoke(*RUN, "--concurrency", 1, "--report", "report.csv", "--json")
    charge_count = len(sandbox.ledger.charges)
    assert result.exit_code == 3
    assert result.json["charged"] == charge_count
    expected_statuses = ["rendered"] * charge_count + ["pending"] * (12 - charge_count)
    assert [row["status"] for row in read_report()] == expected_statuses


def test_run_exits_with_3_if_saving_fails_after_a_charge(invoke, sandbox):
    def block_file_name(response):
        if "documents" in response:
            Path("pdfs/1.pdf").mkdir()

    write_rows("1")
    sandbox.faults.edit_answers(block_file_name)
    result = invoke(*RUN, "--out", "pdfs")
    assert result.exit_code == 3
    assert "Run the same command to resume" in result.stderr


def test_run_in_a_pipe_prints_plain_lines_and_ends_with_the_final_count(
    invoke, sandbox, monkeypatch
):
    monkeypatch.setenv("FORCE_COLOR", "1")
    write_rows("1", "2", {"Number": "3"})
    sandbox.faults.drop(method="POST")
    result = invoke(*RUN)
    assert len(sandbox.ledger.charges) == 2
    assert "at the latest" in result.stderr
    assert "\x1b" not in result.stderr
    assert result.stderr.splitlines()[-1] == "3 of 3 rows done, 1 not rendered"
