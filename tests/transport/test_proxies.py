import socket
import socketserver
import sys
import threading

import pytest

import pagr
from pagr.testing import INVOICE_ID
from tests.client_factory import FakeClock
from tests.samples import WRITES
from tests.servers import build_http_response, handle_connect, relay_socket
from tests.transport.test_connections import FONTS_RESPONSE, echo_document_name


@pytest.fixture
def socks_proxy_url():
    """A SOCKS5 proxy for IPv4 addresses, without authentication."""

    def serve(sock, *_):
        sock.recv(3)
        sock.sendall(b"\5\0")
        request = sock.recv(10)
        target = socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:])
        relay_socket(sock, target, b"\5\0\0\1" + bytes(6))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), serve) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield f"socks5://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.parametrize("setting", ["proxy", "HTTPS_PROXY", "all_proxy"])
@pytest.mark.parametrize("proxy_has_tls", [False, True])
def test_https_request_is_tunnelled_through_proxy(
    client_factory, start_raw_server, tls, monkeypatch, setting, proxy_has_tls
):
    server = start_raw_server(echo_document_name, tls=tls[0])
    proxy = start_raw_server(handle_connect, tls=tls[0] if proxy_has_tls else None)
    if setting != "proxy":
        monkeypatch.setenv(setting, proxy.url)
    client = client_factory.create_client(
        server.url, verify=tls[1], proxy=proxy.url if setting == "proxy" else None
    )
    assert [client.render(INVOICE_ID, {"n": n}).document.document_name for n in "xy"] == ["x", "y"]
    assert ["authorization" in request.headers for request in proxy.requests] == [False]


def test_http_request_is_forwarded_through_proxy(client_factory, start_raw_server):
    proxy = start_raw_server(echo_document_name)
    assert (
        client_factory.create_client("http://localhost:1", proxy=proxy.url)
        .render(INVOICE_ID, {"n": "x"})
        .ok
    )
    assert proxy.requests[0].target.startswith("http://localhost:1/v1/render/")


@pytest.mark.parametrize("response", [build_http_response(407), None])
def test_render_with_rejected_tunnel_is_unsent(client_factory, start_raw_server, response):
    client = client_factory.create_client(
        "https://localhost:1", proxy=start_raw_server(lambda request: response).url
    )
    with pytest.raises(pagr.PagrConnectionError) as caught:
        WRITES["render"](client)
    assert not caught.value.may_have_applied


@pytest.mark.parametrize("proxy_kind", ["tunnel", "forward", "socks", "socks with TLS"])
def test_render_dropped_behind_proxy_may_have_applied(
    client_factory, start_raw_server, tls, socks_proxy_url, proxy_kind
):
    server = start_raw_server(
        lambda request: None, tls=tls[0] if proxy_kind in ("tunnel", "socks with TLS") else None
    )
    proxy = {"tunnel": start_raw_server(handle_connect).url, "forward": server.url}.get(
        proxy_kind, socks_proxy_url
    )
    with pytest.raises(pagr.PagrConnectionError) as caught:
        WRITES["render"](client_factory.create_client(server.url, proxy=proxy, verify=tls[1]))
    assert caught.value.may_have_applied
    assert len(server.requests) == 1


@pytest.mark.parametrize("response", [b"", b"nonsense", b"\5\xff"])
def test_render_rejected_by_socks_proxy_is_unsent(client_factory, response):
    def reject_handshake():
        with listener.accept()[0] as sock:
            sock.recv(3)
            sock.sendall(response)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reject_handshake, daemon=True).start()
        proxy = f"socks5://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(pagr.PagrConnectionError) as caught:
            WRITES["render"](client_factory.create_client("http://127.0.0.1:1", proxy=proxy))
    assert not caught.value.may_have_applied


def test_socks_proxy_without_socksio_raises_value_error(
    client_factory, monkeypatch, socks_proxy_url
):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", socks_proxy_url)
    with pytest.raises(pagr.PagrValueError, match=r"ALL_PROXY.*pip install socksio"):
        client_factory.create_client("http://localhost:1")


def test_untrusted_certificate_is_not_retried_and_error_names_verify(
    client_factory, start_raw_server, tls
):
    client = client_factory.create_client(
        start_raw_server(echo_document_name, tls=tls[0]).url, clock=FakeClock()
    )
    with pytest.raises(pagr.PagrConnectionError, match="as verify") as caught:
        client.get_fonts()
    assert (caught.value.attempts, caught.value.retryable) == (1, False)


BYPASSED = {
    "127.0.0.1": [
        "127.0.0.0/8",
        "127.0.0.1/32",
        "127.0.0.5/24",
        "127.0.0.1",
        "127.0.0.1:PORT",
        "*",
        "a.invalid, *",
        "a.invalid 127.0.0.1",
        "http://127.0.0.1",
        "all://127.0.0.1:PORT",
    ],
    "localhost": ["LOCALHOST", ".localhost", "localhost.", "localhost:PORT", "::1,localhost"],
}
PROXIED = {
    "127.0.0.1": ["", "127.1.0.0/16", "127.0.0.1:1", "https://127.0.0.1", "::1", "1/x", "[", "."],
    "localhost": ["host", "127.0.0.0/8", "a.localhost"],
}


@pytest.mark.parametrize(
    ("entries_by_host", "expected_font"), [(BYPASSED, "A"), (PROXIED, "proxy")]
)
def test_no_proxy_accepts_httpx_and_curl_syntax(
    client_factory, start_raw_server, monkeypatch, entries_by_host, expected_font
):
    port = str(start_raw_server(lambda request: FONTS_RESPONSE).server_address[1])
    monkeypatch.setenv(
        "HTTP_PROXY", start_raw_server(lambda request: build_http_response(200, b'["proxy"]')).url
    )
    for host, entries in entries_by_host.items():
        for entry in entries:
            monkeypatch.setenv("NO_PROXY", entry.replace("PORT", port))
            client = client_factory.create_client(f"http://{host}:{port}")
            assert client.get_fonts() == [expected_font], entry
    assert client_factory.create_client(f"http://127.0.0.1:{port}", proxy="").get_fonts() == ["A"]


def test_connection_error_mentions_unreachable_proxy(client_factory):
    with socket.create_server(("127.0.0.1", 0)) as closed_server:
        proxy = f"http://127.0.0.1:{closed_server.getsockname()[1]}"
    with pytest.raises(pagr.PagrConnectionError, match="through the proxy"):
        client_factory.create_client("http://localhost", proxy=proxy, max_retries=0).get_fonts()
