"""Runs each example as its docstring describes, against the sandbox."""

import io
import json
import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import pypdf
import pytest

from pagr.testing import WEBHOOK_SECRET, sample_invoice, sign_payload
from tests.with_servers.programs import wait_until

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def _use_sandbox_and_empty_directory(sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_python(*arguments):
    process = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def test_demo_renders_with_both_clients_and_shows_each_failure():
    output = run_python(EXAMPLES / "demo.py")
    for expected in ("ok=False", "NotFoundError", "in 2 attempts", ": 1 attempt,", ", 1 charge"):
        assert expected in output
    assert len(list(Path("out").glob("*.pdf"))) == 2


def test_handle_errors_example_chooses_action_for_each_render_once_outcome():
    lines = run_python(EXAMPLES / "handle_errors.py").splitlines()
    actions = [line.partition(":")[2].split()[0] for line in lines]
    assert actions == ["saved", "renumber", "fix", "stop:", "wait", "saved", "saved", "buy", "3"]


def test_billing_example_passes_under_pytest():
    assert " passed" in run_python("-m", "pytest", EXAMPLES / "test_billing.py")


@pytest.fixture
def service_client():
    """An HTTP client of examples/service.py, which runs under uvicorn on uvloop."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [sys.executable, "-m", "uvicorn", "service:app", f"--app-dir={EXAMPLES}"]
        command += [f"--fd={fd}", "--loop=uvloop"]
        environment = os.environ | {"PUBLIC_URL": url, "PAGR_WEBHOOK_SECRET": WEBHOOK_SECRET}
        process = subprocess.Popen(command, env=environment, pass_fds=[fd])
    with process, httpx.Client(base_url=url, timeout=60) as client:
        yield client
        process.terminate()


def test_service_calls_render_once_and_maps_errors_to_statuses(sandbox, service_client):
    sandbox.faults.drop(method="POST", after=True)
    invoice = sample_invoice("Ø 1")
    first, repeated = (service_client.post("/invoices", json=invoice) for _ in range(2))
    assert first.content == repeated.content
    assert len(sandbox.ledger.charges) == 1
    assert "Ø 1" in pypdf.PdfReader(io.BytesIO(first.content)).pages[0].extract_text()
    assert "Invoice-%C3%98%201.pdf" in first.headers["Content-Disposition"]
    assert service_client.get(first.headers["Content-Location"]).content == first.content
    assert service_client.get(f"/documents/{uuid.uuid4()}").status_code == 404
    assert service_client.post("/invoices", json={"Number": "2"}).status_code == 422
    assert service_client.post("/invoices", json=invoice | {"Total": 2}).status_code == 409
    assert service_client.post("/invoices", json={"Number": " "}).status_code == 400


def test_service_links_job_documents_to_inputs_and_verifies_webhooks(sandbox, service_client):
    sandbox.faults.repeat_webhooks(2)
    sandbox.faults.reorder_webhooks()
    invoices = [sample_invoice("4"), {"Number": "invalid"}, sample_invoice("5")]
    response = service_client.post("/jobs", content="\n".join(map(json.dumps, invoices)))
    job_id = response.json()["job_id"]
    wait_until(lambda: sandbox.ledger.count("GET", f"*/jobs/{job_id}"))  # The completion event.
    wait_until(lambda: len(service_client.get(f"/jobs/{job_id}").json()["documents"]) == 2)
    ids = {charge.data["Number"]: str(charge.document_id) for charge in sandbox.ledger.charges}
    assert service_client.get(f"/jobs/{job_id}").json()["documents"] == {
        "0": ids["4"],
        "2": ids["5"],
    }

    false_event = json.dumps({"jobId": job_id, "state": "completed", "status": "ok"})
    headers = {"X-Pagr-Delivery": "1", "X-Pagr-Signature": sign_payload(false_event)}
    responses = [
        service_client.post("/webhook", content=body, headers=headers)
        for body in (false_event, false_event, false_event + " ")
    ]
    assert [response.status_code for response in responses] == [200, 200, 400]
    assert [response.json() for response in responses[:2]] == ["accepted", "duplicate"]
    assert service_client.get(f"/jobs/{job_id}").json()["ok"] is False
