"""The drivers' side of the protocol in `pagr/_http/effects.py`, which `_pay_once` relies on."""

import asyncio
import socket
import threading
import time

import httpx
import pytest

import pagr
import pagr_async
from pagr._generated import api
from pagr._http.effects import CallHook, Emit, JoinWorker, StartWorker, await_pending, run_blocking
from pagr._http.exchange import Exchange
from pagr._http.request import send_once, send_request
from pagr._signals import Outcome, Pending
from pagr.testing import PROD_KEY
from tests.samples import ID, WRITES
from tests.servers import build_http_response, handle_connect


def send_failing_render(client, can_send=None):
    """Send one render that fails, and return its exchange and its error."""
    session = getattr(client, "wrapped", client)._session
    call = api.render.build_request(ID, body={"documents": [{}]}, persist=True)
    exchange = Exchange(session.build_request(call), 5, can_send=can_send)
    with pytest.raises(pagr.PagrError) as caught:
        run_flow(client, send_once(session, call, exchange))
    return exchange, caught.value


def run_flow(client, flow):
    if isinstance(client, pagr.PagrApiClient):
        return client._driver.run(flow)
    return client.run(client.wrapped._driver.run(flow))


@pytest.mark.parametrize("connection_kind", ["new", "reused", "tunnel", "mock"])
def test_request_is_unsent_if_can_send_returns_false(
    client_factory, start_raw_server, tls, connection_kind
):
    server = start_raw_server(lambda request: build_http_response(400), tls=tls[0])
    proxy, proxy_request_counts = start_raw_server(handle_connect), []
    client = client_factory.create_client(
        server.url, verify=tls[1], proxy=proxy.url if connection_kind == "tunnel" else None
    )
    if connection_kind == "mock":
        client = client_factory.create_mock_client(server.requests.append)
    if connection_kind == "reused":
        assert send_failing_render(client, lambda: True)[1].status_code == 400
        server.requests.clear()
    exchange, error = send_failing_render(
        client, lambda: proxy_request_counts.append(len(proxy.requests))
    )
    assert type(error) is pagr.PagrTimeoutError
    assert not error.may_have_applied
    assert (proxy_request_counts, server.requests, exchange.sent_at) == (
        [connection_kind == "tunnel"],
        [],
        None,
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [(b'{"error": {"code": "X"}}', True), (b'{"code": "X"}', False), (b'{"error": "X"}', False)],
)
def test_exchange_records_sent_at_and_error_envelope(
    client_factory, start_raw_server, body, expected
):
    started_at = time.monotonic()
    exchange, _ = send_failing_render(
        client_factory.create_client(
            start_raw_server(lambda request: build_http_response(500, body)).url
        )
    )
    assert exchange.has_error_envelope is expected
    assert started_at < exchange.sent_at < time.monotonic()


def test_render_failure_that_bypasses_the_sockets_may_have_applied(client_factory, monkeypatch):
    def fail(*_):
        raise httpx.ReadError("lost")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", fail)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", fail)
    with pytest.raises(pagr.PagrConnectionError) as caught:
        WRITES["render"](client_factory.create_client("http://localhost:1"))
    assert caught.value.may_have_applied


def test_connect_tries_next_address_after_failure(client_factory, start_raw_server, monkeypatch):
    server = start_raw_server(lambda request: build_http_response(200, b"[]"))
    port = server.server_address[1]
    addresses = [
        (socket.AF_INET, socket.SOCK_STREAM, 6, "", (f"127.0.0.{n}", port)) for n in (2, 1)
    ]
    original_getaddrinfo = socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *arguments, **options: (
            addresses[:]
            if host in ("localhost", b"localhost")
            else original_getaddrinfo(host, *arguments, **options)
        ),
    )
    assert client_factory.create_client(f"http://localhost:{port}", max_retries=0).get_fonts() == []


def test_effect_exception_is_thrown_into_the_flow(client_factory):
    def flow():
        pending = Pending()
        threading.Timer(0.01, pending.put, [Outcome(None, KeyError())]).start()
        with pytest.raises(KeyError):
            yield from await_pending(pending)
        with pytest.raises(ZeroDivisionError):
            yield from run_blocking(lambda: 1 / 0)
        with pytest.raises(RuntimeError, match="no worker"):
            yield JoinWorker(None)
        return "continued"

    assert run_flow(client_factory.create_client("http://localhost"), flow()) == "continued"


def test_call_hook_sends_the_result_into_the_flow(client_factory):
    async def double_async(value):
        await asyncio.sleep(0)
        return 2 * value

    def flow(hook):
        return (yield CallHook(hook, 21))

    client = client_factory.create_client("http://localhost")
    assert run_flow(client, flow(lambda value: 2 * value)) == 42
    if client_factory.name != "sync":
        assert run_flow(client, flow(double_async)) == 42


def test_workers_continue_across_an_emit():
    def flow():
        pending = Pending()
        yield StartWorker(await_pending(pending))
        yield Emit([1])
        pending.record(lambda: 2)
        yield Emit([(yield JoinWorker(None))])

    async def main():
        driver = pagr_async.PagrApiClient(PROD_KEY, "http://localhost")._driver
        return [value async for value in driver.iterate(flow())]

    assert list(pagr.PagrApiClient(PROD_KEY, "http://localhost")._driver.iterate(flow())) == [1, 2]
    assert asyncio.run(main()) == [1, 2]


def test_cancelled_worker_thread_records_its_response_and_sends_nothing_new(start_raw_server):
    release, finished, recorded = threading.Event(), threading.Semaphore(0), []
    server = start_raw_server(
        lambda request: (release.wait(20), build_http_response(200, b"[]"))[1]
    )
    events = []
    client = pagr.PagrApiClient(PROD_KEY, server.url, max_connections=1, on_response=events.append)

    def worker():
        try:
            fonts = yield from send_request(client._session, api.get_fonts.build_request())
            yield from run_blocking(lambda: recorded.append(fonts))
            yield from send_request(client._session, api.get_fonts.build_request())
        finally:
            finished.release()

    def parent():
        yield StartWorker(worker())
        yield StartWorker(worker())  # It waits for the slot.
        while not server.requests:
            yield JoinWorker(0.02)

    client._driver.run(parent())
    release.set()
    assert finished.acquire(timeout=20)
    assert finished.acquire(timeout=20)
    assert (recorded, len(server.requests)) == ([[]], 1)
    assert 200 in [event.status_code for event in events]
