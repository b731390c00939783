import contextlib
import importlib.metadata
import json
import os
import signal
import subprocess
import sys
import types
from pathlib import Path

import pytest

from pagr.testing import INVOICE_ID, PROD_KEY, sample_invoice
from tests.cli.conftest import RUN, write_rows

COMMAND = [sys.executable, "-m", "pagr"]
URL = "postgresql://me:hunter2@127.0.0.1/billing"


@pytest.mark.parametrize(
    "arguments",
    [
        (URL,),
        ("journal", "list", "a.db", URL),
        ("journal", "list", "a.db", f"--status={URL}"),
        ("journal", "list", "postgresql://me:a", "hunter2@127.0.0.1/billing"),
        ("journal", "list", "host=127.0.0.1", "password=hunter2"),
        ("journal", "list", "mysql://me:hunter2@127.0.0.1/billing"),
        ("render", URL, "data.json"),
        ("render", INVOICE_ID, URL),
        ("render", INVOICE_ID, "postgresql://127.0.0.1/billing?password=hunter2"),
        ("check", "pagr_prod_hunter2"),
        ("check", INVOICE_ID, "--api-key=pagr_prod_hunter2"),
        (*RUN, "--key", "pagr_test_hunter2"),
        (*RUN, "--journal", PROD_KEY),
    ],
    ids=lambda arguments: " ".join(map(str, arguments))[-40:],
)
def test_main_shows_no_secret_in_a_usage_error(invoke, arguments):
    write_rows({"Number": 1, "pagr_test_hunter2": 2})
    message = invoke(*arguments).usage_error
    assert "hunter2" not in message
    assert PROD_KEY not in message
    json_result = invoke(*arguments, "--json")
    assert json_result.exit_code == 2
    assert f"pagr: {json_result.json['error']['message']}\n" == message


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("PAGR_API_KEY", " ", "PAGR_API_KEY is missing"),
        ("PAGR_API_KEY", "Bearer x", "PAGR_API_KEY is malformed"),
        ("PAGR_BASE_URL", "127.0.0.1", "PAGR_BASE_URL must"),
    ],
)
def test_main_names_an_invalid_variable(invoke, monkeypatch, variable, value, expected):
    monkeypatch.setenv(variable, value)
    assert expected in invoke("check", INVOICE_ID).usage_error


def test_run_exits_with_3_after_a_protocol_failure(invoke, monkeypatch):
    write_rows("1")
    monkeypatch.setenv("PAGR_API_KEY", "not-a-valid-key")
    result = invoke(*RUN, "--json")
    assert result.exit_code == 3
    assert result.json["error"]["type"] == "AuthenticationError"


def test_help_needs_no_api_key_and_shows_flags_without_a_value(invoke, monkeypatch):
    monkeypatch.delenv("PAGR_API_KEY")
    result = invoke("run", "--help")
    assert result.exit_code == 0
    assert "--dry-run Only show" in " ".join(result.stdout.split())
    assert "<bool>" not in result.stdout


def test_main_without_arguments_prints_the_help_and_exits_with_2(invoke):
    result = invoke()
    assert result.exit_code == 2
    assert "Commands:" in result.stdout


def test_version_needs_no_api_key(invoke, monkeypatch):
    monkeypatch.delenv("PAGR_API_KEY")
    result = invoke("--version")
    assert result.exit_code == 0
    assert result.stdout == f"pagr-client {importlib.metadata.version('pagr-client')}\n"


@pytest.mark.parametrize(
    ("name", "module"),
    [("typer", None), ("typer", types.ModuleType("typer")), ("python_calamine", None)],
    ids=["missing", "too old", "calamine"],
)
def test_main_reports_a_missing_extra_in_one_line(invoke, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, name, module)
    assert "`cli` extra" in invoke("--help").usage_error


def test_commands_escape_control_characters_in_keys_and_names(invoke, sandbox):
    key = "[red]\x1b[2J\x9b\u202e\nx:smile:"
    write_rows(key, key)
    escaped = r"[red]\x1b[2J\x9b\u202e\nx:smile:"
    assert escaped in invoke(*RUN).stdout
    assert escaped in invoke("journal", "list", "journal.db").stdout
    sandbox.client().render(INVOICE_ID, sample_invoice(key))
    assert f"Invoice-{escaped}" in invoke("journal", "audit", "journal.db").stdout
    json_result = invoke("journal", "list", "journal.db", "--json")
    assert json_result.stdout.isascii()
    assert json_result.json["entries"][0]["key"] == key


def test_render_reads_stdin_and_writes_the_pdf_to_stdout(invoke):
    arguments = [*COMMAND, "render", str(INVOICE_ID), "-", "--out", "-"]
    data = json.dumps(sample_invoice()).encode()
    pdf = subprocess.run(arguments, input=data, stdout=subprocess.PIPE, check=True).stdout
    assert pdf.startswith(b"%PDF")
    assert pdf.rstrip().endswith(b"%%EOF")
    assert not os.listdir()


@pytest.mark.slow
@pytest.mark.parametrize("arguments", ["--help", "--version", "journal list -h"])
def test_help_on_unwritable_stdout_is_reported_in_one_line(arguments):
    with open(os.devnull, "rb") as read_only:
        process = subprocess.run(
            [*COMMAND, *arguments.split()], stdout=read_only, stderr=subprocess.PIPE
        )
    (line,) = process.stderr.splitlines()
    assert process.returncode == 3
    assert b"cannot write to stdout" in line


@pytest.mark.slow
def test_run_finishes_when_its_pipe_is_closed(invoke, sandbox):
    write_rows("1", "2")
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, *map(str, RUN), "--report", "report.csv"]
    process = subprocess.run(arguments, stdout=writer, stderr=writer)
    os.close(writer)
    # A traceback, or a failed flush at exit, would give 1 or 120.
    assert process.returncode == 141
    assert len(sandbox.ledger.charges) == 2
    assert Path("report.csv").exists()


def test_run_on_a_terminal_shows_the_wait_until_sigint(invoke, sandbox, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    write_rows("[blink]1")
    sandbox.faults.drop(method="POST")
    master_fd, slave_fd = os.openpty()
    process = subprocess.Popen(
        [*COMMAND, *map(str, RUN)],
        stdout=slave_fd,
        stderr=slave_fd,
        # A shell starts a background job, such as this suite, with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(slave_fd)
    screen = b""
    with process, open(master_fd, "rb", buffering=0) as terminal:
        while b"at the latest" not in screen:
            screen += terminal.read(4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := terminal.read(4096):
                screen += chunk
    assert process.returncode == 130
    assert b"Traceback" not in screen
    assert b"0/1" in screen
    assert b"[blink]1" in screen
    assert b"Run the same command" in screen
    assert screen.rindex(b"\x1b[?25h") > screen.rindex(b"\x1b[?25l")  # The cursor is visible.
