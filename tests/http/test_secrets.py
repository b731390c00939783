import json
import logging
import pickle
import traceback

import httpx
import pytest

import pagr
from pagr.testing import INVOICE_ID
from tests.client_factory import FakeClock
from tests.samples import PDF, build_document, build_envelope
from tests.servers import build_http_response

MARKER = "S3CRETMARK"
KEY = f"pagr_prod_{MARKER}"
SIGNED_URL = f"https://files.invalid/d?signature={MARKER}"
DATA = {"Customer": f"Data{MARKER}"}
ECHOING_ERROR = {
    "error": {
        "code": "Bad",
        "message": f"{KEY} {SIGNED_URL} Data{MARKER}",
        "suggested_action": SIGNED_URL,
    }
}

RESPONSES = {
    "result": build_http_response(
        200,
        json.dumps(
            build_envelope(
                build_document(documentName=MARKER, viewUrl=SIGNED_URL, documentBase64=MARKER)
            )
        ).encode(),
    ),
    "pdf": build_http_response(
        200,
        PDF + MARKER.encode(),
        X_Pagr_View_Url=SIGNED_URL,
        Content_Disposition=f"a; filename={MARKER}",
    ),
    "echoing error": build_http_response(400, json.dumps(ECHOING_ERROR).encode()),
    "page": build_http_response(503, f"<html>{MARKER}</html>".encode()),
    "wrong type": build_http_response(
        200, json.dumps(build_envelope(build_document(renderedAt=MARKER))).encode()
    ),
    "not UTF-8": build_http_response(200, b'{"status": ["\xff' + MARKER.encode() + b'"]}'),
    "broken HTTP": f"{MARKER} {KEY}\r\n\r\n".encode(),
    "redirect": build_http_response(307, Location=SIGNED_URL),
}


def format_all_representations(value):
    if not isinstance(value, BaseException):
        return f"{value!r} {value} {getattr(value, 'document', None)!r}"
    chain, link = [], value
    while link:
        chain.append(repr(link))
        link = link.__cause__ or link.__context__
    return f"{traceback.format_exception(value)} {chain} {getattr(value, 'response', None)!r}"


@pytest.mark.parametrize("response", RESPONSES)
def test_logs_reprs_and_tracebacks_contain_no_secret(
    client_factory, start_raw_server, caplog, response
):
    client = client_factory.create_client(
        start_raw_server(lambda request: RESPONSES[response]).url, KEY, clock=FakeClock()
    )
    text = repr(getattr(client, "__dict__", {}).get("wrapped", client))
    with caplog.at_level(logging.DEBUG):
        for call in (client.render, client.render_pdf, lambda t, d: client.render_batch(t, [d])):
            try:
                outcome = call(INVOICE_ID, DATA)
            except pagr.PagrError as error:
                outcome = error
            text += format_all_representations(outcome)
    assert "receive_response_headers" in caplog.text
    assert MARKER not in text + caplog.text


@pytest.mark.parametrize(
    "data",
    [
        f'{{"a": "{MARKER}",}}',
        MARKER.encode() + b"\xff",
        {"a": MARKER, "b": {MARKER}},
        [MARKER],
        MARKER,
    ],
)
def test_render_value_error_does_not_quote_the_data(client, data):
    with pytest.raises(pagr.PagrValueError) as caught:
        client.render(INVOICE_ID, data)
    assert MARKER not in format_all_representations(caught.value)


@pytest.mark.parametrize("method", ["render", "render_pdf", "render_batch", "validate"])
def test_raise_if_failed_redacts_data_quoted_by_an_issue(client_factory, method):
    issue = {
        "type": "InvalidColor",
        "severity": "Error",
        "description": f"Data{MARKER} is no colour",
    }
    status = 422 if method == "render_pdf" else 200
    response = {"status": "failed", "issues": [issue]}
    client = client_factory.create_mock_client(lambda _: httpx.Response(status, json=response))
    result = getattr(client, method)(INVOICE_ID, [DATA] if method == "render_batch" else DATA)
    with pytest.raises(pagr.RenderFailedError, match="is no colour") as caught:
        result.raise_if_failed()
    assert MARKER in str(result)
    assert MARKER not in f"{caught.value} {caught.value!r}"
    assert pickle.loads(pickle.dumps(result)) == result


def test_value_error_does_not_quote_malformed_or_misplaced_api_key(client):
    for method in (client.set_api_key, client.get_template):
        with pytest.raises(pagr.PagrValueError) as caught:
            method(KEY + " x")
        assert MARKER not in format_all_representations(caught.value)


def test_redaction_does_not_modify_the_callers_exception(client_factory, start_raw_server):
    client = client_factory.create_client(start_raw_server(lambda request: None).url, max_retries=0)
    try:
        raise KeyError(SIGNED_URL)
    except KeyError as callers_error:
        with pytest.raises(pagr.PagrConnectionError):
            client.get_fonts()
        assert callers_error.args == (SIGNED_URL,)
