import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from tests.cli.conftest import RUN, read_report, write_rows

EXIT_CODES = [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]


@pytest.fixture
def on_first_render(sandbox):
    """Registers a function that the server calls once, just before it responds to a render."""

    def register_callback(function):
        def call_once(response):
            if "documents" in response:
                sandbox.faults.edit_answers(None)
                function()

        sandbox.faults.edit_answers(call_once)

    # A shell starts a background job with SIGINT ignored, and nohup starts it with SIGHUP ignored.
    previous = {
        number: signal.signal(number, signal.default_int_handler) for number, _ in EXIT_CODES
    }
    yield register_callback
    for number, handler in previous.items():
        signal.signal(number, handler)


def send_signal(number):
    os.kill(os.getpid(), number)


@pytest.mark.parametrize(("number", "exit_code"), EXIT_CODES)
def test_run_records_the_request_in_flight_on_the_first_signal(
    invoke, sandbox, on_first_render, number, exit_code
):
    write_rows(*map(str, range(12)))
    on_first_render(lambda: send_signal(number))
    previous_handler = signal.getsignal(number)

    result = invoke(*RUN, "--concurrency", 1, "--out", "pdfs", "--report", "report.csv", "--json")

    charge_count = len(sandbox.ledger.charges)
    assert result.exit_code == exit_code
    assert sandbox.ledger.count("POST") == 1
    assert result.json["ok"] is False
    assert result.json["charged"] == charge_count
    assert len(os.listdir("pdfs")) == charge_count
    expected_statuses = ["rendered"] * charge_count + ["pending"] * (12 - charge_count)
    assert [row["status"] for row in read_report()] == expected_statuses
    assert "Run the same command" in result.stderr
    assert signal.getsignal(number) is previous_handler

    assert invoke(*RUN).exit_code == 0
    assert len(sandbox.ledger.charges) == 12


def test_run_writes_its_report_after_its_terminal_closes(
    invoke, sandbox, on_first_render, monkeypatch
):
    def close_terminal():
        os.close(master_fd)
        for _ in range(2):
            process.send_signal(signal.SIGHUP)
            time.sleep(0.2)

    monkeypatch.setenv("TERM", "xterm")
    write_rows("1")
    on_first_render(close_terminal)
    master_fd, slave_fd = os.openpty()
    command = [sys.executable, "-m", "pagr", *map(str, RUN), "--report", "report.csv"]
    with subprocess.Popen(command, stdout=slave_fd, stderr=slave_fd) as process:
        os.close(slave_fd)
    assert process.returncode == 129
    assert [row["status"] for row in read_report()] == ["rendered"]


def test_run_stops_at_once_on_the_second_signal(invoke, sandbox, on_first_render):
    has_exited = threading.Event()

    def signal_until_exit():
        for _ in range(100):
            send_signal(signal.SIGTERM)
            if has_exited.wait(0.2):
                return

    write_rows("1")
    on_first_render(signal_until_exit)
    # Ignores a signal that arrives after the command has restored this handler.
    previous = signal.signal(signal.SIGTERM, lambda number, frame: None)
    try:
        result = invoke(*RUN, "--json")
    finally:
        has_exited.set()
        sandbox.client().get_status()  # Returns once the server has stopped signalling.
        signal.signal(signal.SIGTERM, previous)
    assert result.exit_code == 143
    assert result.json["error"]["may_have_applied"] is True
    assert "entries" not in result.json

    resumed = invoke(*RUN)
    assert resumed.exit_code == 0
    assert "another process" not in resumed.stderr
    assert len(sandbox.ledger.charges) == 1


def test_run_counts_a_forwarded_signal_once(invoke, on_first_render, monkeypatch):
    def send_twice():
        send_signal(signal.SIGTERM)
        time.sleep(0.3)
        send_signal(signal.SIGTERM)

    monkeypatch.setattr("pagr._cli.signals._DUPLICATE_SIGNAL_SECONDS", 60)
    write_rows("1")
    on_first_render(send_twice)
    assert invoke(*RUN, "--json").json["charged"] == 1


@pytest.mark.parametrize(("number", "exit_code"), EXIT_CODES)
def test_render_reports_a_possible_charge_on_a_signal(invoke, on_first_render, number, exit_code):
    has_exited = threading.Event()

    def signal_and_block():
        send_signal(number)
        has_exited.wait(30)

    write_rows("1")
    on_first_render(signal_and_block)
    result = invoke("render", *RUN[1:3])
    has_exited.set()
    assert result.exit_code == exit_code
    assert "may have been charged" in result.stderr
