"""What the real sentry-sdk, with its defaults, would send for a failed call."""

import json
import os
import signal
import socket

import httpx
import pytest
import sentry_sdk
from sentry_sdk.transport import Transport

import pagr
import pagr_async
from pagr.testing import INVOICE_ID, sign_payload
from tests.client_factory import ClientFactory, FakeClock
from tests.servers import build_http_response, reserve_closed_port

# Generated at run time, because a report also has the source lines around each frame.
MARKER = os.urandom(8).hex()
KEY, SECRET, HEADERS = f"pagr_prod_{MARKER}", f"whsec_{MARKER}", {"X-Gateway": f"token{MARKER}"}


@pytest.fixture
def capture_event():
    """Runs a failing call, and returns its Sentry event as JSON, without the test's own frames."""
    events = []

    class CollectingTransport(Transport):
        def capture_envelope(self, envelope):
            events.append(envelope.get_event())

    def capture(call, expected=pagr.PagrError):
        with pytest.raises(expected) as caught:
            call()
        with sentry_sdk.new_scope() as scope:
            scope.set_client(sentry)
            scope.capture_exception(caught.value)
        errors = events.pop()["exception"]["values"]
        frames = [f for e in errors for f in e.get("stacktrace", {}).get("frames", [])]
        frames = [f for f in frames if not f["module"].startswith("tests.")]
        assert any(frame.get("vars") for frame in frames)
        return json.dumps([[e["value"] for e in errors], frames])

    sentry = sentry_sdk.Client(
        "http://x@127.0.0.1/1", transport=CollectingTransport, default_integrations=False
    )
    yield capture
    sentry.close()


@pytest.fixture(params=["sync", "async", "aiohttp"])
def client_factory(request):
    with ClientFactory(request.param) as client_factory:
        yield client_factory


HANDLERS = {
    "an error": lambda request: build_http_response(
        503, str(list(request.headers.values())).encode()
    ),
    "an echo": lambda request: build_http_response(200, json.dumps(request.headers).encode()),
    "a JSON error": lambda request: build_http_response(
        400, json.dumps(request.headers).encode(), X_Request_Id=KEY, X_Link=MARKER
    ),
    "a drop": lambda request: None,
    "not HTTP": lambda request: request.headers["authorization"].encode() + b"\r\n\r\n",
}


@pytest.mark.parametrize("handler_name", HANDLERS)
def test_sentry_event_of_failed_call_has_no_secret(
    client_factory, start_raw_server, capture_event, handler_name
):
    client = client_factory.create_client(
        start_raw_server(HANDLERS[handler_name]).url, KEY, headers=HEADERS, clock=FakeClock()
    )
    assert MARKER not in capture_event(lambda: client.render(INVOICE_ID, {}))
    assert MARKER not in capture_event(client.get_fonts)


def test_sentry_event_of_failed_connect_or_write_has_no_secret(client_factory, capture_event):
    with reserve_closed_port() as url:
        assert MARKER not in capture_event(
            client_factory.create_client(url, KEY, max_retries=0).get_fonts
        )
    with socket.create_server(("127.0.0.1", 0)) as silent_server:
        client = client_factory.create_client(
            f"http://127.0.0.1:{silent_server.getsockname()[1]}", KEY, timeout=0.1
        )
        # aiohttp warns about a body of more than 1 MB, so there the read times out instead.
        data = {"n": "x" * (1000 if client_factory.name == "aiohttp" else 8_000_000)}
        assert MARKER not in capture_event(lambda: client.render(INVOICE_ID, data))


def test_sentry_event_of_signal_during_write_has_no_secret(
    start_raw_server, capture_event, monkeypatch
):
    def raise_timeout(signal_number, frame):
        raise TimeoutError

    client = pagr.PagrApiClient(KEY, start_raw_server(lambda request: None).url, headers=HEADERS)
    monkeypatch.setattr(socket.socket, "send", lambda *_: signal.raise_signal(signal.SIGALRM))
    previous_handler = signal.signal(signal.SIGALRM, raise_timeout)
    try:
        assert MARKER not in capture_event(client.get_fonts, TimeoutError)
    finally:
        signal.signal(signal.SIGALRM, previous_handler)


@pytest.mark.parametrize("package", [pagr, pagr_async])
@pytest.mark.parametrize(
    "invalid_argument",
    [
        {"timeout": -1},
        {"api_key": f"Bearer {KEY}"},
        {"base_url": KEY},
        {"proxy": f"ftp://user:{MARKER}@localhost"},
        {"headers": {"X-Gateway": f"{MARKER}\nx"}},
        {"headers": {"Authorization": MARKER}},
        {"transport": httpx.Client},
    ],
    ids=lambda invalid_argument: next(iter(invalid_argument)),
)
def test_sentry_event_of_invalid_argument_has_no_secret(capture_event, package, invalid_argument):
    arguments = {"api_key": KEY, "base_url": "http://localhost", "headers": HEADERS}
    assert MARKER not in capture_event(
        lambda: package.PagrApiClient(**arguments | invalid_argument)
    )
    client = package.PagrApiClient(**arguments)
    assert MARKER not in capture_event(lambda: client.set_api_key(f"{KEY} x"))
    assert MARKER not in capture_event(lambda: client.with_options(api_key=f"{KEY} x"))
    assert MARKER not in capture_event(
        lambda: client.with_options(api_key=KEY, headers=HEADERS, timeout=-1)
    )


@pytest.mark.parametrize("signing_secret", [SECRET, "other"], ids=["right", "wrong"])
def test_sentry_event_of_rejected_webhook_has_no_secret(capture_event, signing_secret):
    signature = sign_payload("{}", signing_secret, now=1)
    environ = {
        "HTTP_X_PAGR_SIGNATURE": signature,
        "HTTP_X_PAGR_EVENT": "render.failed",
        "S": SECRET,
    }
    reported_text = capture_event(lambda: pagr.receive_webhook("{}", environ, SECRET, now=1))
    reported_text += capture_event(
        lambda: pagr.parse_signed_callback("{}", signature, SECRET, now=1)
    )
    reported_text += capture_event(lambda: pagr.verify_signature("{}", signature, SECRET))
    assert MARKER not in reported_text
    assert signing_secret == SECRET or sign_payload("{}", SECRET, now=1)[-64:] not in reported_text
