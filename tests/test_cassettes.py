"""Cassettes recorded from our sandbox guard the wire format across regeneration.

They contain no API key, data, signed URL or PDF: a request's documents are matched by their digest.
"""

import hashlib
import json
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import vcr

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY, Sandbox, sample_invoice
from tests.client_factory import ClientFactory, FakeClock
from tests.samples import CALLBACK, CALLS, PDF, WRITES, build_invoices, create_stored_id

CASSETTE_DIRECTORY = Path(__file__).parent / "cassettes"
BASE_URL = "http://localhost"
ERROR_CLASSES_BY_STATUS = {
    401: pagr.AuthenticationError,
    403: pagr.ForbiddenError,
    404: pagr.NotFoundError,
    413: pagr.PayloadTooLargeError,
    422: pagr.ValidationFailedError,
    429: pagr.RateLimitError,
    500: pagr.ApiError,
}


def run_operations(client):
    for name, call in CALLS.items():
        assert call(client, create_stored_id(client, name)) is not None, name


def run_operations_on_one_version_or_project(client):
    project = client.get_template(INVOICE_ID).project_id
    filters = [{"field": "name", "op": "contains", "value": "voice"}]
    assert client.get_templates(project, sort_by="name", take=5, filters=filters).total == 1
    assert client.get_template_version(INVOICE_ID, 1).version_number == 1
    assert client.validate(INVOICE_ID, build_invoices(2), version=1).ok
    assert client.render(INVOICE_ID, sample_invoice(), version=1, language="nl", persist=False).ok
    assert (
        client.enqueue_batch_render(INVOICE_ID, build_invoices(1), CALLBACK, version=1).state
        == "queued"
    )


def run_rejected(client):
    assert client.render(INVOICE_ID, {}).issues[0].type == "MissingBinding"
    assert client.render_pdf(INVOICE_ID, {}).status == "failed"


def run_out_of_credit(client):
    assert WRITES["render"](client).insufficient_credit
    assert WRITES["render_pdf"](client).insufficient_credit


def run_partial_batch(client):
    batch = client.render_batch(INVOICE_ID, [{}, *build_invoices(1)])
    assert [item.ok for item in batch] == [False, True]


def run_recovery(client):
    assert "Helvetica" in client.get_fonts()


def run_statuses(client):
    for error in ERROR_CLASSES_BY_STATUS.values():
        with pytest.raises(error):
            WRITES["render"](client)


SCENARIOS = {
    run_operations: lambda sandbox: None,
    run_operations_on_one_version_or_project: lambda sandbox: None,
    run_rejected: lambda sandbox: None,
    run_out_of_credit: lambda sandbox: setattr(sandbox, "credit", 0),
    run_partial_batch: lambda sandbox: None,
    run_recovery: lambda sandbox: sandbox.faults.fail(503),
    run_statuses: lambda sandbox: [
        sandbox.faults.fail(status) for status in ERROR_CLASSES_BY_STATUS
    ],
}


def redact_request(request):
    request.uri = request.uri.replace(f"http://{urlsplit(request.uri).netloc}", BASE_URL)
    request.headers = {"Accept": request.headers["Accept"]}
    if request.body and isinstance((body := json.loads(request.body)).get("documents"), list):
        body["documents"] = hashlib.sha256(json.dumps(body["documents"]).encode()).hexdigest()
        request.body = json.dumps(body).encode()
    return request


def redact_response(response):
    body = response["body"]["string"]
    body = PDF if body.startswith(b"%PDF") else body
    body = re.sub(
        rb'("(?:viewUrl|url|documentBase64|sampleData)": )"(?:[^"\\]|\\.)*"', rb'\1"-"', body
    )
    omitted_headers = ("content-length", "date", "x-pagr-view-url")
    headers = {
        name: value for name, value in response["headers"].items() if name not in omitted_headers
    }
    return response | {"body": {"string": body}, "headers": headers}


def use_cassette(scenario, mode):
    return vcr.use_cassette(
        str(CASSETTE_DIRECTORY / f"{scenario.__name__.removeprefix('run_')}.yaml"),
        record_mode=mode,
        match_on=["method", "uri", "raw_body", "headers"],
        before_record_request=redact_request,
        before_record_response=redact_response,
    )


@pytest.fixture(scope="module", autouse=True)
def record_cassettes(request):
    for scenario, prepare in (
        SCENARIOS.items() if request.config.getoption("--record-cassettes") else []
    ):
        with (
            Sandbox() as sandbox,
            ClientFactory("sync") as client_factory,
            use_cassette(scenario, "all"),
        ):
            prepare(sandbox)
            scenario(client_factory.create_sandbox_client(sandbox))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_client_replays_cassette_without_a_socket(client_factory, scenario, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a socket was used"))
    with use_cassette(scenario, "none") as cassette:
        scenario(client_factory.create_client(BASE_URL, clock=FakeClock()))
        assert cassette.all_played
        assert len(cassette) > 0


def test_cassettes_contain_no_api_key_data_or_signed_url():
    text = "".join(path.read_text() for path in CASSETTE_DIRECTORY.iterdir())
    assert "/v1/render/" in text
    for secret in (PROD_KEY, "Example Trading", "signature=", "FlateDecode", "JVBER"):
        assert secret not in text
