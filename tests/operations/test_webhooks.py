import json

import pytest
from django.http.request import HttpHeaders
from hypothesis import example, given, strategies as st
from starlette.datastructures import Headers
from werkzeug.datastructures import EnvironHeaders
from werkzeug.test import EnvironBuilder

import pagr
from pagr.testing import sign_payload

SECRET, NOW = "whsec_test-secret", 1754899200
BODY = (
    b'{"jobId": "3f2504e0-4f89-11d3-9a0c-0305e82c3301", "state": "completed", "status": "ok", '
    b'"renderedCount": 2, "requestedCount": 2}'
)
SIGNATURE = "bcaa0dced1702951e44a0c10c9729c853d59433fbb954a8c299e743abd89b2bf"
HEADER = f"t={NOW},v1={SIGNATURE}"


@pytest.mark.parametrize("header", [HEADER, f"t={NOW}, v2=x, v1={'0' * 64}, v1={SIGNATURE}"])
@pytest.mark.parametrize("drift", [0, 300, -300])
def test_verify_signature_accepts_vendor_test_vector(header, drift):
    assert pagr.parse_signed_callback(BODY, header, SECRET, now=NOW + drift).ok
    assert pagr.verify_signature(BODY.decode(), header, SECRET, now=NOW + drift) is None
    assert sign_payload(BODY, SECRET, now=NOW) == HEADER


@pytest.mark.parametrize(
    ("body", "secret", "drift"),
    [(BODY, SECRET, 301), (BODY, SECRET, -301), (BODY + b" ", SECRET, 0), (b"{", "other", 0)],
)
def test_parse_signed_callback_rejects_stale_or_modified_delivery_before_parsing(
    body, secret, drift
):
    with pytest.raises(pagr.PagrSignatureError) as caught:
        pagr.parse_signed_callback(body, HEADER, secret, now=NOW + drift)
    assert secret not in str(caught.value)
    assert SIGNATURE not in str(caught.value)


@given(header=st.none() | st.text() | st.binary())
@example(header=f"t={'9' * 400},v1={SIGNATURE}")
@example(header=f"t={NOW},v1=é\ud800")
@example(header=f"t={NOW},v2={SIGNATURE}")
@example(header=f"t=1,t={NOW},v1={SIGNATURE}")
def test_verify_signature_raises_signature_error_for_any_invalid_header(header):
    with pytest.raises(pagr.PagrSignatureError):
        pagr.verify_signature(BODY, header, SECRET, now=NOW)


@pytest.mark.parametrize("secret", ["", " ", None])
def test_verify_signature_raises_builtin_value_error_for_blank_secret(secret):
    with pytest.raises(ValueError, match="blank") as caught:
        pagr.verify_signature(BODY, HEADER, secret)
    assert type(caught.value) is ValueError


def test_verify_signature_rejects_parsed_json_body():
    with pytest.raises(pagr.PagrValueError, match="raw"):
        pagr.verify_signature(json.loads(BODY), HEADER, SECRET)


def build_environ(headers):
    return EnvironBuilder(headers=headers).get_environ()


FRAMEWORKS = {
    "dict": dict,
    "Starlette": Headers,
    "ASGI": lambda headers: Headers(headers).raw,
    "WSGI and Django's META": build_environ,
    "Django": lambda headers: HttpHeaders(build_environ(headers)),
    "Flask": lambda headers: EnvironHeaders(build_environ(headers)),
    "lists of values": lambda headers: {name: [value] for name, value in headers.items()},
}


@pytest.mark.parametrize("headers", [None, "X-Pagr-Signature: t=1", [1]])
def test_receive_webhook_rejects_invalid_headers_argument(headers):
    with pytest.raises(pagr.PagrValueError, match="headers"):
        pagr.receive_webhook(BODY, headers, SECRET)


@pytest.mark.parametrize("convert_headers", FRAMEWORKS.values(), ids=FRAMEWORKS)
def test_receive_webhook_accepts_headers_of_each_framework(convert_headers):
    headers = {
        "X-Pagr-Signature": HEADER,
        "x-pagr-event": "render.completed",
        "X-PAGR-DELIVERY": "d1",
    }
    event = pagr.receive_webhook(BODY, convert_headers(headers), SECRET, now=NOW)
    assert (event.delivery_id, event.payload.rendered_count) == ("d1", 2)


def test_receive_webhook_accepts_unknown_event_and_rejects_malformed_known_event():
    def receive_event(kind):
        headers = {pagr.SIGNATURE_HEADER: sign_payload("{}", SECRET), pagr.EVENT_HEADER: kind}
        return pagr.receive_webhook("{}", headers, SECRET)

    event = receive_event("template.published")
    assert (event.kind, event.payload, event.body) == ("template.published", None, b"{}")
    assert event.delivery_id == receive_event("template.published").delivery_id
    with pytest.raises(pagr.PagrDecodeError, match="jobId"):
        receive_event("render.completed")
