import asyncio
import logging
import re

import httpx
import pytest

import pagr
import pagr_async
from pagr.testing import INVOICE_ID, PROD_KEY, sample_invoice
from pagr_async import _hooks
from tests.samples import CALLS, ID, PDF, WRITES, create_stored_id
from tests.servers import build_http_response, reserve_closed_port

RENDER_ROUTE = "/v1/render/{templateId}"


def summarize(events):
    return [(event.attempt, event.status_code, event.code, event.error_type) for event in events]


def test_on_response_receives_one_event_per_request_of_every_method(client_factory, sandbox):
    events = []
    client = client_factory.create_sandbox_client(sandbox, on_response=events.append)
    for name, call in CALLS.items():
        call(client, create_stored_id(client, name))
    requests = sandbox.ledger.requests
    assert [event.method for event in events] == [request.method for request in requests]
    for event, request in zip(events, requests, strict=True):
        assert re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", event.route), request.path)
        assert not re.search(r"[0-9a-f]{8}-", event.route)
        assert event.elapsed > 0


def test_on_response_numbers_the_attempts_of_a_retried_get(client_factory, sandbox):
    events = []
    sandbox.faults.fail(503, code="db_error")
    sandbox.faults.drop()
    client_factory.create_sandbox_client(sandbox, on_response=events.append).get_fonts()
    assert summarize(events) == [
        (1, 503, "db_error", "ApiError"),
        (2, None, None, "PagrConnectionError"),
        (3, 200, None, None),
    ]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (
            build_http_response(429, b'{"error": {"code": "RateLimit"}}'),
            (1, 429, "RateLimit", "RateLimitError"),
        ),
        (build_http_response(500), (1, 500, None, "ApiError")),
        (build_http_response(200, b"<html>"), (1, 200, None, "PagrDecodeError")),
        (build_http_response(200, b"{}" * 9)[:-5], (1, 200, None, "PagrConnectionError")),
        (b"", (1, None, None, "PagrConnectionError")),
    ],
    ids=["429", "500", "login page", "truncated", "dropped"],
)
def test_on_response_receives_failed_render(client_factory, start_raw_server, response, expected):
    events = []
    server = start_raw_server(lambda request: request.socket.sendall(response))
    with pytest.raises(pagr.PagrError):
        WRITES["render"](client_factory.create_client(server.url, on_response=events.append))
    assert summarize(events) == [expected]
    assert (events[0].method, events[0].route) == ("POST", RENDER_ROUTE)


def test_on_response_receives_render_that_could_not_connect(client_factory):
    events = []
    with reserve_closed_port() as url, pytest.raises(pagr.PagrConnectionError):
        WRITES["render"](client_factory.create_client(url, on_response=events.append))
    assert summarize(events) == [(1, None, None, "PagrConnectionError")]


def test_on_response_receives_one_event_for_redirected_streamed_download(
    client_factory, start_raw_server, tmp_path
):
    events, pdf = [], PDF + bytes(3_000_000) + b"%%EOF"
    storage = start_raw_server(lambda request: build_http_response(200, pdf, X_Request_Id="r1"))
    api = start_raw_server(lambda request: build_http_response(302, Location=storage.url))
    client = client_factory.create_client(api.url, on_response=events.append)
    assert b"".join(client.stream_document(ID)) == pdf
    assert client.save_document(ID, tmp_path / "a.pdf").read_bytes() == pdf
    assert summarize(events) == [(1, 200, None, None)] * 2
    assert [event.request_id for event in events] == ["r1", "r1"]


def test_debug_record_carries_the_response_event(client_factory, sandbox, caplog):
    events = []
    sandbox.faults.drop()
    with caplog.at_level(logging.DEBUG, "pagr"):
        client = client_factory.create_sandbox_client(sandbox, on_response=events.append)
        client.get_template(INVOICE_ID)
    failed, succeeded = (record for record in caplog.records if record.levelno == logging.DEBUG)
    assert re.fullmatch(r"GET /v1/templates/\{\w+\}: \w+Error in [0-9.]+ ms", failed.message)
    assert re.fullmatch(r"GET /v1/templates/\{\w+\}: 200 in [0-9.]+ ms", succeeded.message)
    assert [failed.pagr_response, succeeded.pagr_response] == events


def test_debug_record_is_logged_without_on_response(client, caplog):
    with caplog.at_level(logging.DEBUG, "pagr"):
        WRITES["render"](client)
    assert [record.pagr_response.route for record in caplog.records] == [RENDER_ROUTE]


@pytest.mark.parametrize("hook_error", [ZeroDivisionError(), pagr.PagrTimeoutError("hook")])
def test_on_response_exception_does_not_lose_a_paid_document(
    client_factory, sandbox, journal, caplog, hook_error
):
    def fail(event):
        raise hook_error

    client = client_factory.create_sandbox_client(sandbox, on_response=fail)
    assert WRITES["render"](client).ok
    assert client.render_once(INVOICE_ID, sample_invoice("2"), key=2, journal=journal).ok
    assert len(sandbox.ledger.charges) == 2
    assert "on_response failed" in caplog.text
    with pytest.raises(pagr.NotFoundError):
        client.get_document(ID)


@pytest.mark.parametrize("hook_name", ["on_response", "on_retry"])
def test_sync_client_rejects_async_hook(hook_name):
    async def hook(event):
        pass

    with pytest.raises(pagr.PagrValueError, match=f"{hook_name} is an async function"):
        pagr.PagrApiClient(PROD_KEY, "http://localhost", **{hook_name: hook})


async def raise_error(event):
    await asyncio.sleep(0)
    raise ZeroDivisionError


async def cancel_current_task(event):
    asyncio.current_task().cancel()
    await asyncio.sleep(0)


def raise_cancelled_error(event):
    raise asyncio.CancelledError


async def wait_forever(event):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("hook", "expected_log"),
    [
        (raise_error, "on_response failed"),
        (raise_cancelled_error, "on_response failed"),
        (cancel_current_task, ""),
        (wait_forever, "aclose cancelled 1 unfinished on_response"),
    ],
)
def test_async_on_response_cannot_delay_or_lose_a_paid_document(
    sandbox, monkeypatch, caplog, hook, expected_log
):
    async def main():
        async with sandbox.async_client(on_response=hook) as client, asyncio.timeout(30):
            return await WRITES["render"](client)

    monkeypatch.setattr(_hooks, "_CLOSE_TIMEOUT", 0.05)
    assert asyncio.run(main()).document.id == sandbox.ledger.charges[0].document_id
    assert expected_log in caplog.text


def test_async_on_response_starts_before_the_call_returns_and_aclose_waits_for_it():
    progress = []

    async def hook(event):
        progress.append("hook started")
        await asyncio.sleep(0.02)
        progress.append("hook finished")

    async def main():
        transport = httpx.MockTransport(lambda request: httpx.Response(200, json=[]))
        async with pagr_async.PagrApiClient(
            PROD_KEY, "http://localhost", transport=transport, on_response=hook
        ) as client:
            await client.get_fonts()
            progress.append("call returned")

    asyncio.run(main())
    assert progress == ["hook started", "call returned", "hook finished"]
