"""Compressed, endless and plain-text bodies."""

import gzip
import json
import subprocess
import sys
import zlib

import httpx
import pytest

import pagr
from pagr._http import limits
from pagr.testing import INVOICE_ID
from tests.samples import ID, PDF, WRITES, build_document, build_envelope
from tests.servers import build_http_response

LARGE_PDF = PDF + bytes(600_000) + b"%%EOF"


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(LARGE_PDF)),
        ("GZIP, gzip", gzip.compress(gzip.compress(LARGE_PDF))),
        ("gzip", gzip.compress(LARGE_PDF[:10]) + gzip.compress(LARGE_PDF[10:]) + bytes(4)),
        ("deflate", zlib.compress(LARGE_PDF)),
        ("identity", LARGE_PDF),
    ],
    ids=["gzip", "twice", "several members", "deflate", "identity"],
)
def test_download_document_decompresses_the_body(client_factory, start_raw_server, encoding, body):
    server = start_raw_server(
        lambda request: build_http_response(200, body, Content_Encoding=encoding)
    )
    assert client_factory.create_client(server.url).download_document(ID) == LARGE_PDF


@pytest.mark.parametrize("missing_byte_count", [1, 8, 300])
def test_truncated_gzip_body_raises_decode_error(
    client_factory, start_raw_server, tmp_path, missing_byte_count
):
    response = build_http_response(
        200, gzip.compress(LARGE_PDF)[:-missing_byte_count], Content_Encoding="gzip"
    )
    client = client_factory.create_client(start_raw_server(lambda request: response).url)
    with pytest.raises(pagr.PagrDecodeError, match="truncated") as caught:
        WRITES["render_pdf"](client)
    with pytest.raises(pagr.PagrDecodeError, match="truncated"):
        client.save_document(ID, tmp_path / "a.pdf")
    assert caught.value.may_have_applied
    assert list(tmp_path.iterdir()) == []


def test_download_document_accepts_response_already_read_by_transport(start_raw_server):
    class EagerTransport(httpx.HTTPTransport):
        def handle_request(self, request):
            response = super().handle_request(request)
            response.read()
            return response

    server = start_raw_server(
        lambda request: build_http_response(200, gzip.compress(PDF), Content_Encoding="gzip")
    )
    with pagr.PagrApiClient("key", server.url, transport=EagerTransport()) as client:
        assert client.download_document(ID) == PDF


MEMORY_LIMIT_SCRIPT = """
import asyncio, resource, sys
import pagr, pagr_async

resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
for url in sys.argv[1:]:
    for package in (pagr, pagr_async):
        try:
            fonts = package.PagrApiClient("key", url, max_retries=0).get_fonts()
            asyncio.run(fonts)
        except pagr.PagrError as error:
            print(type(error).__name__, error.status_code, "limit of 128 MiB" in error.message)
"""


@pytest.mark.slow
def test_endless_body_and_decompression_bomb_fail_under_memory_limit(start_raw_server):
    def send_endless_body(request):
        request.socket.sendall(b"HTTP/1.1 200 OK\r\n\r\n[")
        while True:
            request.socket.sendall(spaces)

    spaces = b" " * 1_000_000
    bomb = gzip.compress(gzip.compress(spaces) * 2000)
    urls = [
        start_raw_server(send_endless_body).url,
        start_raw_server(
            lambda request: build_http_response(200, bomb, Content_Encoding="gzip, gzip")
        ).url,
        start_raw_server(
            lambda request: build_http_response(502, bomb, Content_Encoding="gzip, gzip")
        ).url,
    ]
    output = subprocess.check_output([sys.executable, "-c", MEMORY_LIMIT_SCRIPT, *urls], text=True)
    assert output.splitlines() == ["PagrDecodeError 200 True"] * 4 + ["ApiError 502 False"] * 2


def test_render_batch_size_limit_grows_with_document_count(client_factory, monkeypatch):
    for name in ("MAX_SUCCESS_BYTES", "_FIRST_DOCUMENT_BYTES", "_EXTRA_DOCUMENT_BYTES"):
        monkeypatch.setattr(limits, name, getattr(limits, name) // 1024)
    client = client_factory.create_mock_client(
        build_envelope(build_document(documentName="x" * 500_000))
    )
    assert client.render_batch(INVOICE_ID, [{}] * 10)[0].ok
    with pytest.raises(pagr.PagrDecodeError, match="limit") as caught:
        client.render_batch(INVOICE_ID, [{}] * 2)
    assert caught.value.may_have_applied


def test_plain_text_error_body_is_truncated_and_redacted(client_factory):
    key, data = "an-unusual-key", {"a": "Jane Roe", "b": 'the "big" one'}
    text = f'Upstream\nbroke: {key} Jane Roe, the "big" one {json.dumps(data)} \x1b[0m' + "." * 999
    client = client_factory.create_mock_client(
        lambda request: httpx.Response(500, text=text), api_key=key
    )
    with pytest.raises(pagr.ApiError, match=r"HTTP 500: Upstream broke: \*\*\* ") as caught:
        client.render(INVOICE_ID, data)
    message = caught.value.message
    assert len(message) < 400
    assert not any(s in message for s in (key, "Jane", "big", "\x1b"))


def test_not_found_error_mentions_base_url_ending_in_v1(client_factory, sandbox):
    with pytest.raises(pagr.NotFoundError, match="Remove /v1 from base_url"):
        client_factory.create_client(sandbox.url + "/v1/").get_fonts()


@pytest.mark.parametrize(
    "length", ["0", "5", "100000", "9" * 11, "-1", "9" * 30, "9" * 5000, "x"], ids=len
)
def test_download_document_ignores_wrong_content_length_from_transport(client_factory, length):
    response = httpx.Response(200, content=PDF, headers={"Content-Length": length})
    client = client_factory.create_client(
        "http://localhost", transport=httpx.MockTransport(lambda request: response)
    )
    assert client.download_document(ID) == PDF
