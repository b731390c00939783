"""Runs examples/django_billing through Django's own commands."""

import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from pagr.testing import INVOICE_ID, WEBHOOK_SECRET, sign_payload
from tests.samples import ID, build_document

EXAMPLES = Path(__file__).parents[1] / "examples"

RENDER_TWICE = """
from django_billing.tasks import render_invoice

invoice = Invoice.objects.create(number="2027/001", customer_name="Accounts")
invoice.lines.create(description="Desk", quantity=3, price="0.10")
for _ in range(2):
    print(render_invoice.enqueue(invoice.pk).return_value)
    Invoice.objects.update(pdf="")  # As if the worker had been killed before its last write.
"""

POST_WEBHOOKS = """
import json, sys
from django.test import Client

client = Client(enforce_csrf_checks=True, SERVER_NAME="localhost")
for body, headers in json.load(sys.stdin):
    print(client.post("/pagr/webhook", body, "application/json", headers=headers).status_code)
for row in JobDocument.objects.all():
    print(row.job_id, row.index, row.document_id)
"""


def run_django_shell(script, directory, *, stdin="", **environment):
    """Create the tables, run `script` in Django's shell, and return the lines that it prints."""
    migrate = "from django.core.management import call_command\n"
    migrate += "call_command('migrate', run_syncdb=True, verbosity=0)\n"
    command = [sys.executable, "-m", "django", "shell", "-v0", "-c", migrate + script]
    command += ["--settings=django_billing.settings", f"--pythonpath={EXAMPLES}"]
    environment |= {"PAGR_TEMPLATE_ID": str(INVOICE_ID), "PAGR_WEBHOOK_SECRET": WEBHOOK_SECRET}
    process = subprocess.run(
        command,
        cwd=directory,
        env=os.environ | environment,
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


def assert_task_pays_once(sandbox, directory, **environment):
    sandbox.faults.drop(method="POST", after=True)
    file_names = run_django_shell(RENDER_TWICE, directory, **environment)
    (charge,) = sandbox.ledger.charges
    assert charge.data["Total"] == Decimal("0.30")
    expected = sandbox.client().download_document(charge.document_id)
    assert [(directory / "media" / name).read_bytes() for name in file_names] == [expected] * 2


def test_django_task_calls_render_once_and_stores_pdf(sandbox, tmp_path):
    assert_task_pays_once(sandbox, tmp_path)
    assert (tmp_path / "billing.journal.db").exists()


@pytest.mark.usefixtures("sandbox")
def test_django_webhook_view_stores_signed_event_once(tmp_path):
    document = build_document(1)
    event = {"jobId": ID, "processed": 1, "requestedCount": 2, "documentIndex": 1}
    body = json.dumps(event | {"document": document})
    headers = {"X-Pagr-Event": "render.progress", "X-Pagr-Signature": sign_payload(body)}
    tampered_body = body.replace('"documentIndex": 1', '"documentIndex": 0')
    deliveries = [(body, headers), (body, headers), (tampered_body, headers)]
    lines = run_django_shell(POST_WEBHOOKS, tmp_path, stdin=json.dumps(deliveries))
    assert lines == ["204", "204", "400", f"{ID} 1 {document['id']}"]
