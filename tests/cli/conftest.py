import csv
import json
from pathlib import Path

import attrs
import pytest

from pagr._cli import main
from pagr.testing import INVOICE_ID, sample_invoice

RUN = ("run", INVOICE_ID, "rows.jsonl", "--key", "Number", "--journal", "journal.db")


@attrs.frozen
class CommandResult:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def usage_error(self):
        """The message of a command that must have failed with exit code 2 and one line."""
        assert self.exit_code == 2, self
        assert self.stdout == ""
        assert self.stderr.count("\n") == 1, self
        return self.stderr


@pytest.fixture
def invoke(sandbox, capsys, tmp_path, monkeypatch):
    """Runs `pagr` in this process, in an empty directory, against the sandbox."""
    monkeypatch.chdir(tmp_path)

    def invoke_command(*arguments):
        exit_code = main([str(argument) for argument in arguments], clock=sandbox.clock)
        return CommandResult(exit_code, *capsys.readouterr())

    return invoke_command


def write_rows(*rows):
    """Write rows.jsonl. Each row is an invoice number or a document."""
    documents = [sample_invoice(row) if isinstance(row, str) else row for row in rows]
    Path("rows.jsonl").write_text("".join(json.dumps(document) + "\n" for document in documents))


def read_report():
    with open("report.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def get_keys(result):
    return [entry["key"] for entry in result.json["entries"]]
