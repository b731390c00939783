"""The matrix: client × method × fault, counting what reached the server."""

import pickle
import socket
import time

import pytest

import pagr
from pagr.testing import INVOICE_ID, Sandbox
from tests.client_factory import ClientFactory, FakeClock
from tests.samples import CALLS, PDF, READS, WRITES, create_stored_id
from tests.servers import build_http_response, reserve_closed_port

LOGIN_PAGE = "<html><body>Sign in</body></html>"


@pytest.fixture(params=["sync", "async", "aiohttp"])
def client_factory(request):
    with ClientFactory(request.param) as client_factory:
        yield client_factory


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def fail_with(status_code, body=None, headers=None, after=False, **fields):
    return lambda faults, **options: faults.fail(
        status_code, body, headers, after=after, **fields, **options
    )


# The fault, the error, whether a write may have applied, and whether a GET is retried.
FAULTS = {
    "400": (fail_with(400), pagr.ApiError, False, False),
    "401": (fail_with(401), pagr.AuthenticationError, False, False),
    "403": (fail_with(403, LOGIN_PAGE), pagr.ForbiddenError, False, False),
    "404": (fail_with(404, b""), pagr.NotFoundError, False, False),
    "413": (fail_with(413), pagr.PayloadTooLargeError, False, False),
    "422": (fail_with(422), pagr.ValidationFailedError, False, False),
    "429": (fail_with(429), pagr.RateLimitError, False, False),
    **{str(n): (fail_with(n, after=True), pagr.ApiError, True, False) for n in (408, 460, 499)},
    "500 after": (fail_with(500, after=True), pagr.ApiError, True, True),
    "502": (fail_with(502, LOGIN_PAGE), pagr.ApiError, True, True),
    "503 says retry": (
        fail_with(503, {"error": {"retryable": True}}, after=True),
        pagr.ApiError,
        True,
        True,
    ),
    "503 QueueFull": (fail_with(503, code="QueueFull"), pagr.ApiError, False, True),
    "504 after": (fail_with(504, b"", after=True), pagr.ApiError, True, True),
    "520": (fail_with(520, after=True), pagr.ApiError, True, False),
    "login page": (fail_with(200, LOGIN_PAGE, after=True), pagr.PagrDecodeError, True, False),
    "deep JSON": (fail_with(200, "[" * 100_000), pagr.PagrDecodeError, True, False),
    "bad gzip": (
        fail_with(200, b"junk", {"Content-Encoding": "gzip"}),
        pagr.PagrDecodeError,
        True,
        False,
    ),
    "drop": (
        lambda faults, **options: faults.drop(**options),
        pagr.PagrConnectionError,
        True,
        True,
    ),
    "drop after": (
        lambda faults, **options: faults.drop(after=True, **options),
        pagr.PagrConnectionError,
        True,
        True,
    ),
    "truncate after": (
        lambda faults, **options: faults.truncate(after=True, **options),
        pagr.PagrConnectionError,
        True,
        True,
    ),
}
SLOW_FAULTS = {
    "delay": (
        lambda faults, **options: faults.delay(600, **options),
        pagr.PagrTimeoutError,
        True,
        False,
    ),
    "delay after": (
        lambda faults, **options: faults.delay(600, after=True, **options),
        pagr.PagrTimeoutError,
        True,
        False,
    ),
    "trickle": (
        lambda faults, **options: faults.trickle(0.6, **options),
        pagr.PagrTimeoutError,
        True,
        False,
    ),
}


def assert_faults_raise(client_factory, sandbox, method, *, faults, **options):
    client = client_factory.create_sandbox_client(sandbox, **options)
    resource_id = create_stored_id(client_factory.create_sandbox_client(sandbox), method)
    for name, (inject, expected, in_doubt, is_retried) in faults.items():
        sandbox.advance(1000)
        client.get_status(timeout=30)  # Jobs end, and the fault occurs on a reused connection.
        request_count, charge_count = len(sandbox.ledger.requests), len(sandbox.ledger.charges)
        inject(sandbox.faults, times=99)
        with pytest.raises(pagr.PagrError) as caught:
            CALLS[method](client, resource_id)
        sandbox.faults.clear()
        sandbox.advance(1000)
        client.get_status(timeout=30)
        error, received_count = caught.value, len(sandbox.ledger.requests) - request_count - 1
        attempts = 3 if method in READS and is_retried else 1
        assert (type(error), error.attempts) == (expected, attempts), name
        # aiohttp itself sends a GET again when a connection drops.
        is_resent = method in READS and "drop" in name and client_factory.name == "aiohttp"
        assert received_count == attempts or (is_resent and received_count <= 2 * attempts), name
        assert error.may_have_applied == (method in WRITES and in_doubt), name
        assert error.may_have_applied or len(sandbox.ledger.charges) == charge_count, name
        assert not (error.may_have_applied and error.retryable), name
        assert error.message.startswith(("GET /v1/", "POST /v1/", "PATCH /v1/")), name
        restored = pickle.loads(pickle.dumps(error))
        assert (type(restored), vars(restored), str(restored)) == (
            expected,
            vars(error),
            str(error),
        ), name


@pytest.mark.parametrize("method", CALLS)
def test_fault_raises_its_error_and_write_is_sent_once(client_factory, sandbox, method):
    assert_faults_raise(client_factory, sandbox, method, faults=FAULTS)


@pytest.mark.parametrize("method", [*WRITES, "validate", "download_document", "get_documents"])
def test_slow_response_raises_timeout_error(client_factory, sandbox, method):
    assert_faults_raise(
        client_factory, sandbox, method, faults=SLOW_FAULTS, timeout=0.15, max_retries=0
    )


@pytest.mark.parametrize("code", [301, 302, 303, 307, 308])
def test_write_does_not_follow_redirect(client_factory, start_raw_server, code):
    server = start_raw_server(lambda request: build_http_response(code, Location=request.target))
    for write in WRITES.values():
        with pytest.raises(pagr.ApiError) as caught:
            write(client_factory.create_client(server.url))
        assert caught.value.status_code == code
        assert caught.value.may_have_applied
    assert len(server.requests) == len(WRITES)


def test_get_follows_redirect_without_sending_api_key_to_another_origin(
    client_factory, start_raw_server
):
    storage = start_raw_server(lambda request: build_http_response(200, PDF))
    redirects = {"/moved": f"{storage.url}/signed"}
    api = start_raw_server(
        lambda request: build_http_response(302, Location=redirects.get(request.target, "/moved"))
    )
    assert client_factory.create_client(api.url).download_document(INVOICE_ID) == PDF
    assert ["authorization" in r.headers for r in api.requests + storage.requests] == [1, 1, 0]


@pytest.mark.parametrize("location", ["/loop", "", "ftp://localhost/x", "http://localhost:port"])
def test_get_with_invalid_or_endless_redirect_raises_api_error(
    client_factory, start_raw_server, location
):
    server = start_raw_server(lambda request: build_http_response(302, Location=location))
    with pytest.raises(pagr.ApiError, match="302"):
        client_factory.create_client(server.url).get_fonts()
    assert len(server.requests) <= 11


def test_render_that_cannot_connect_is_retryable(client_factory):
    with reserve_closed_port() as url, pytest.raises(pagr.PagrConnectionError) as caught:
        WRITES["render"](client_factory.create_client(url))
    assert not caught.value.may_have_applied
    assert caught.value.retryable
    assert caught.value.__cause__ is not None


def test_render_does_not_reuse_connection_closed_by_server(client_factory, start_raw_server):
    server = start_raw_server(lambda request: build_http_response(200, b'{"status": "failed"}'))
    client = client_factory.create_client(server.url)
    WRITES["render"](client)
    server.requests[0].socket.shutdown(socket.SHUT_RDWR)
    try:
        WRITES["render"](client)
    except pagr.PagrConnectionError as error:
        assert client_factory.name == "aiohttp"
        assert error.may_have_applied
        assert len(server.requests) == 1
    else:
        assert len(server.requests) == 2


@pytest.mark.parametrize(
    "malformed_response", [b"SSH-2.0-x\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: x\r\n\r\n"]
)
def test_render_with_malformed_http_response_may_have_applied(
    client_factory, start_raw_server, malformed_response
):
    server = start_raw_server(lambda request: malformed_response)
    with pytest.raises(pagr.PagrConnectionError) as caught:
        WRITES["render"](client_factory.create_client(server.url))
    assert caught.value.may_have_applied
    assert len(server.requests) == 1


def test_slow_response_headers_raise_timeout_error(client_factory, start_raw_server):
    def send_headers_slowly(request):
        request.socket.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(100):
            request.socket.sendall(b"x")
            time.sleep(0.02)
        return b"\r\nContent-Length: 2\r\n\r\n[]"

    with pytest.raises(pagr.PagrTimeoutError):
        client_factory.create_client(
            start_raw_server(send_headers_slowly).url, timeout=0.15, max_retries=0
        ).get_fonts()


def test_endless_error_body_is_truncated_and_status_is_kept(client_factory, start_raw_server):
    def send_endless_body(request):
        request.socket.sendall(b"HTTP/1.1 429 X\r\nRetry-After: 7\r\n\r\n")
        for _ in range(4000):
            request.socket.sendall(b"x" * 65536)
        finished.append(True)

    finished = []
    with pytest.raises(pagr.RateLimitError) as caught:
        client_factory.create_client(start_raw_server(send_endless_body).url).get_fonts()
    assert caught.value.retry_after == 7
    assert len(caught.value.message) < 500
    assert not finished


def test_truncated_error_body_keeps_its_status(client_factory, start_raw_server):
    server = start_raw_server(
        lambda request: request.socket.sendall(build_http_response(401, b"x" * 100)[:-50])
    )
    with pytest.raises(pagr.AuthenticationError):
        client_factory.create_client(server.url).get_fonts()


def test_download_document_rejects_truncated_pdf_without_content_length(
    client_factory, start_raw_server
):
    bodies = [PDF, PDF[:-8]]
    server = start_raw_server(
        lambda r: r.socket.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + bodies.pop(0))
    )
    client = client_factory.create_client(server.url, clock=FakeClock())
    assert client.download_document(INVOICE_ID) == PDF
    with pytest.raises(pagr.PagrDecodeError, match="truncated"):
        client.download_document(INVOICE_ID)
