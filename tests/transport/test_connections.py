"""Connections under threads, tasks, forks, TLS and mocks."""

import asyncio
import gc
import gzip
import json
import os
import pickle
import random
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import respx

import pagr
import pagr_async
from pagr.testing import INVOICE_ID, PROD_KEY
from tests.samples import WRITES, build_document, build_envelope
from tests.servers import build_http_response

FONTS_RESPONSE = build_http_response(200, b'["A"]')


def echo_document_name(request):
    """Name the document after the data, so that a mismatched response is detected."""
    name = json.loads(request.body)["documents"][0]["n"]
    return build_http_response(
        200, json.dumps(build_envelope(build_document(documentName=name))).encode()
    )


def test_sync_client_serves_32_threads(start_raw_server):
    server, names = start_raw_server(echo_document_name), [str(n) for n in range(640)]
    with (
        pagr.PagrApiClient(PROD_KEY, server.url, max_connections=8) as client,
        ThreadPoolExecutor(32) as pool,
    ):
        results = list(pool.map(lambda n: client.render(INVOICE_ID, {"n": n}), names))
    assert [result.document.document_name for result in results] == names
    assert len(server.requests) == 640
    assert len({r.peer for r in server.requests}) <= 8


def test_async_client_keeps_its_capacity_after_mass_cancellation(start_raw_server, event_loop_name):
    barrier = threading.Barrier(20, timeout=20)

    def handler(request):
        if request.method == "POST":
            return echo_document_name(request)
        barrier.wait()
        return FONTS_RESPONSE

    async def main():
        async with pagr_async.PagrApiClient(PROD_KEY, server.url, max_connections=20) as client:
            tasks = [
                asyncio.create_task(client.render(INVOICE_ID, {"n": str(n)})) for n in range(1000)
            ]
            for index, task in enumerate(tasks[1::2]):
                for _ in range(index % 3):
                    await asyncio.sleep(0)
                task.cancel()
            results = await asyncio.gather(*tasks, return_exceptions=True)
            return results, await asyncio.gather(*(client.get_fonts() for _ in range(20)))

    server = start_raw_server(handler)
    results, fonts = asyncio.run(main())
    assert [r.document.document_name for r in results[::2]] == [str(n) for n in range(0, 1000, 2)]
    assert all(isinstance(r, asyncio.CancelledError | pagr.RenderResult) for r in results[1::2])
    bodies = [request.body for request in server.requests if request.body]
    assert len(bodies) == len(set(bodies))
    assert fonts == [["A"]] * 20


@pytest.mark.parametrize("package", [pagr, pagr_async])
def test_render_that_times_out_waiting_for_a_connection_is_unsent(
    start_raw_server, package, event_loop_name
):
    arrived, release = threading.Event(), threading.Event()
    server = start_raw_server(lambda request: (arrived.set(), release.wait(20), FONTS_RESPONSE)[2])
    client = package.PagrApiClient(PROD_KEY, server.url, max_connections=1)

    def start_call(method, *arguments, **options):
        if package is pagr:
            return asyncio.create_task(asyncio.to_thread(method, *arguments, **options))
        return asyncio.create_task(method(*arguments, **options))

    async def main():
        slot_holder = start_call(client.get_fonts)
        await asyncio.to_thread(arrived.wait)
        with pytest.raises(pagr.PagrTimeoutError) as caught:
            await start_call(client.render, INVOICE_ID, {}, timeout=0.05)
        await start_call(client.close if package is pagr else client.aclose)
        release.set()
        assert await slot_holder == ["A"], "closing must not abort a request in flight"
        return caught.value

    error = asyncio.run(main())
    assert not error.may_have_applied
    assert error.retryable
    assert len(server.requests) == 1


@pytest.mark.parametrize("package", [pagr, pagr_async])
def test_forked_child_does_not_share_parent_connection(start_raw_server, package, event_loop_name):
    server, loop = start_raw_server(lambda request: FONTS_RESPONSE), asyncio.new_event_loop()
    client = package.PagrApiClient(PROD_KEY, server.url)
    run = loop.run_until_complete if package is pagr_async else lambda result: result
    run(client.get_fonts())
    with pytest.warns(DeprecationWarning, match="fork"):  # The server's threads are running.
        if (child := os.fork()) == 0:
            try:
                asyncio.run(client.get_fonts()) if package is pagr_async else client.get_fonts()
            finally:
                os._exit(0)
    os.waitpid(child, 0)
    run(client.get_fonts())
    run(client.aclose() if package is pagr_async else client.close())
    loop.close()
    before, in_child, after = (request.peer for request in server.requests)
    assert before == after != in_child


def test_async_client_works_on_two_event_loops(sandbox, event_loop_name):
    client = sandbox.async_client()
    assert [asyncio.run(WRITES["render"](client)).ok for _ in range(2)] == [True, True]


def test_custom_transport_is_rejected_on_second_event_loop(start_raw_server, event_loop_name):
    server = start_raw_server(lambda request: build_http_response(200, b"[]", Connection="close"))
    client = pagr_async.PagrApiClient(PROD_KEY, server.url, transport=httpx.AsyncHTTPTransport())
    asyncio.run(client.get_fonts())
    with pytest.raises(pagr.PagrValueError, match="event loop"):
        asyncio.run(WRITES["render"](client))
    assert len(server.requests) == 1


def test_closed_client_raises_before_sending(client, sandbox):
    client.close()
    with pytest.raises(pagr.PagrValueError, match="closed") as caught:
        WRITES["render"](client)
    assert not caught.value.may_have_applied
    assert sandbox.ledger.requests == []


def test_private_ca_is_trusted_only_through_verify(client_factory, start_raw_server, tls):
    server = start_raw_server(echo_document_name, tls=tls[0])
    with pytest.raises(pagr.PagrConnectionError, match="CERTIFICATE") as caught:
        client_factory.create_client(server.url).render(INVOICE_ID, {"n": "x"})
    assert not caught.value.may_have_applied
    assert server.requests == []
    name = "x" * 3_000_000
    for verify in (tls[1], str(tls[1]), ssl.create_default_context(cafile=tls[1])):
        client = client_factory.create_client(server.url, verify=verify)
        for _ in range(2):
            assert client.render(INVOICE_ID, {"n": name}).document.document_name == name
    assert len({request.peer for request in server.requests}) == 3


def test_render_does_not_modify_the_shared_ssl_context_when_it_connects(
    client_factory, start_raw_server, tls
):
    """Setting the ALPN protocols corrupts a handshake that another thread is starting."""
    calls = []

    class RecordingContext(ssl.SSLContext):
        def set_alpn_protocols(self, protocols):
            calls.append(protocols)
            super().set_alpn_protocols(protocols)

    context = RecordingContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(tls[1])
    server = start_raw_server(echo_document_name, tls=tls[0])
    client = client_factory.create_client(server.url, verify=context)
    assert calls == [["http/1.1"]]
    assert client.render(INVOICE_ID, {"n": "x"}).ok
    assert calls == [["http/1.1"]]


@pytest.mark.parametrize("size", [5000, 16384, 1_000_000])
def test_large_tls_response_is_complete_and_connection_is_reused(
    client_factory, start_raw_server, tls, size
):
    pdf = b"%PDF-" + random.Random(0).randbytes(size)
    server = start_raw_server(lambda _: build_http_response(200, pdf), tls=tls[0])
    client = client_factory.create_client(server.url, verify=tls[1])
    assert [client.download_document(INVOICE_ID) for _ in range(3)] == [pdf] * 3
    assert len({request.peer for request in server.requests}) == 1


@pytest.mark.skipif(not hasattr(socket, "TCP_CORK"), reason="needs Linux")
@pytest.mark.parametrize("is_framed", [True, False])
def test_tls_error_after_last_record_fails_only_unframed_response(start_raw_server, tls, is_framed):
    pdf = b"%PDF-" + b"x" * 8000 + b"%%EOF"

    def send_response_then_garbage(request):
        # Corked, so that the garbage arrives with the response.
        request.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        request.socket.sendall(
            build_http_response(200, pdf) if is_framed else b"HTTP/1.1 200 OK\r\n\r\n" + pdf
        )
        socket.socket.sendall(request.socket, b"\x17\x03\x03\x00\x20" + bytes(32))

    url = start_raw_server(send_response_then_garbage, tls=tls[0]).url
    with pagr.PagrApiClient(PROD_KEY, url, max_retries=0, verify=tls[1]) as client:
        if is_framed:
            assert client.download_document(INVOICE_ID) == pdf
        else:
            with pytest.raises(pagr.PagrConnectionError):
                client.download_document(INVOICE_ID)


def test_render_with_stalled_tls_handshake_is_unsent(client_factory):
    with socket.create_server(("127.0.0.1", 0)) as silent_server:
        client = client_factory.create_client(
            f"https://127.0.0.1:{silent_server.getsockname()[1]}", timeout=0.1
        )
        with pytest.raises(pagr.PagrTimeoutError) as caught:
            WRITES["render"](client)
    assert not caught.value.may_have_applied


def test_render_with_stalled_upload_times_out(client_factory):
    with socket.create_server(("127.0.0.1", 0)) as silent_server:
        client = client_factory.create_client(
            f"http://127.0.0.1:{silent_server.getsockname()[1]}", timeout=0.3
        )
        with pytest.raises(pagr.PagrTimeoutError):
            client.render(INVOICE_ID, {"n": "x" * 30_000_000})


@pytest.mark.parametrize("prefix", ["/pagr", "/pagr/"])
def test_base_url_may_have_a_path_prefix(client_factory, start_raw_server, prefix):
    server = start_raw_server(
        lambda request: build_http_response(200, gzip.compress(b'["A"]'), Content_Encoding="gzip")
    )
    assert client_factory.create_client(server.url + prefix).get_fonts() == ["A"]
    assert server.requests[0].target == "/pagr/v1/fonts"


def test_connections_enable_tcp_keep_alive(client_factory, start_raw_server, monkeypatch):
    sockets, original_setsockopt = set(), socket.socket.setsockopt

    def setsockopt(sock, level, *option):
        original_setsockopt(sock, level, *option)
        if level == socket.IPPROTO_TCP:
            sockets.add(sock)

    monkeypatch.setattr(socket.socket, "setsockopt", setsockopt)
    client_factory.create_client(start_raw_server(lambda request: FONTS_RESPONSE).url).get_fonts()
    assert [bool(s.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)) for s in sockets] == [True]


def test_respx_intercepts_requests_on_a_client_in_use(client, sandbox):
    client.get_status()
    with respx.mock as mock:
        mock.post(url__startswith=sandbox.url).respond(
            json=build_envelope(build_document(documentName="mock"))
        )
        assert WRITES["render"](client).document.document_name == "mock"
        with pytest.raises(AssertionError, match="not mocked"):
            client.get_fonts()
        mock.post(url__startswith=sandbox.url).mock(side_effect=httpx.ReadTimeout)
        with pytest.raises(pagr.PagrTimeoutError) as caught:
            WRITES["render"](client)
    assert caught.value.may_have_applied
    assert sandbox.ledger.count() == 1


# asyncio warns about a loop that is abandoned, or closed with open transports, as these are.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("loop_ending", ["asyncio.run", "loop.close", "none", "thread"])
def test_async_client_closes_sockets_of_ended_event_loops(
    start_raw_server, event_loop_name, loop_ending
):
    if loop_ending == "none" and event_loop_name == "uvloop":
        pytest.skip("uvloop never frees a loop that is not closed, nor anything on it")
    server = start_raw_server(lambda request: FONTS_RESPONSE)
    client = pagr_async.PagrApiClient(PROD_KEY, server.url)

    def get_fonts_on_new_loop():
        if loop_ending in ("asyncio.run", "thread"):
            return asyncio.run(client.get_fonts())
        loop = asyncio.new_event_loop()
        fonts = loop.run_until_complete(client.get_fonts())
        if loop_ending == "loop.close":
            loop.close()
        return fonts

    def count_open_sockets():
        """Counted on the server's side, since its sockets are in this process too."""
        return sum(request.socket.fileno() != -1 for request in server.requests)

    for _ in range(24):
        with ThreadPoolExecutor(1) as thread:
            assert (
                thread.submit(get_fonts_on_new_loop).result()
                if loop_ending == "thread"
                else get_fonts_on_new_loop()
            ) == ["A"]
    if loop_ending == "none":
        gc.collect()
    deadline = time.monotonic() + 10
    while count_open_sockets() > {"none": 10, "loop.close": 1}.get(loop_ending, 0):
        assert time.monotonic() < deadline, count_open_sockets()
        time.sleep(0.01)
    asyncio.run(client.aclose())
    gc.collect()  # Otherwise the abandoned loops would warn during a later test.


def test_sync_client_reuses_one_socket_across_threads(start_raw_server):
    server = start_raw_server(lambda request: FONTS_RESPONSE)
    with pagr.PagrApiClient(PROD_KEY, server.url) as client:
        for _ in range(20):
            with ThreadPoolExecutor(1) as thread:
                thread.submit(client.get_fonts).result()
    assert len({request.peer for request in server.requests}) == 1


def test_pickled_client_has_same_settings_and_own_connections(
    client_factory, start_raw_server, tls, monkeypatch
):
    server = start_raw_server(lambda request: FONTS_RESPONSE, tls=tls[0])
    monkeypatch.setenv("PAGR_BASE_URL", server.url)
    monkeypatch.chdir(tls[1].parent)
    client = client_factory.create_client(None, verify=tls[1].name, headers={"X-Team": "a"})
    client.get_fonts()
    client.set_api_key("pagr_test_next")
    pickled = pickle.dumps(getattr(client, "wrapped", client))
    monkeypatch.undo()
    copy = pickle.loads(pickled)
    assert server.url in repr(copy)
    if client_factory.name == "sync":
        with copy:
            assert copy.get_fonts() == ["A"]
    else:
        assert client.run(copy.get_fonts()) == ["A"]
        client.run(copy.aclose())
    first, second = server.requests
    assert second.headers == first.headers | {"authorization": "Bearer pagr_test_next"}
    assert first.peer != second.peer
    assert client.get_fonts() == ["A"]
