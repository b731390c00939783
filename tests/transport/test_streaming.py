import gzip
import random
import threading
import tracemalloc

import pytest

import pagr
from tests.client_factory import FakeClock
from tests.samples import ID, PDF
from tests.servers import build_http_response

LARGE_PDF = b"%PDF-1.7\n" + random.Random(0).randbytes(700_000) + bytes(2_000_000) + b"\n%%EOF\n"
GZIPPED_PDF = gzip.compress(LARGE_PDF, 1)
UNFRAMED_HEADERS = b"HTTP/1.1 200 OK\r\n\r\n"


def respond_and_disconnect(response):
    """Return a handler that disconnects after it has sent `response`."""
    return lambda request: request.socket.sendall(response)


@pytest.mark.parametrize(
    ("response", "pdf"),
    [
        (build_http_response(200, PDF), PDF),
        (build_http_response(200, LARGE_PDF), LARGE_PDF),
        (build_http_response(200, GZIPPED_PDF, Content_Encoding="gzip"), LARGE_PDF),
        (UNFRAMED_HEADERS + LARGE_PDF, LARGE_PDF),
    ],
    ids=["small", "large", "gzip", "unframed"],
)
def test_stream_document_and_save_document_return_the_whole_pdf(
    client_factory, start_raw_server, tmp_path, response, pdf
):
    client = client_factory.create_client(
        start_raw_server(respond_and_disconnect(response)).url, clock=FakeClock()
    )
    chunks = list(client.stream_document(ID))
    assert b"".join(chunks) == pdf
    assert all(0 < len(chunk) < 400_000 for chunk in chunks)
    assert client.save_document(ID, tmp_path / "a.pdf").read_bytes() == pdf


def test_stream_document_uses_constant_memory(client_factory, start_raw_server):
    def handler(request):
        request.socket.sendall(UNFRAMED_HEADERS + PDF)
        for _ in range(30):
            request.socket.sendall(block)
        request.socket.sendall(b"%%EOF")

    block, client = bytes(1_000_000), client_factory.create_client(start_raw_server(handler).url)
    next(client.stream_document(ID))  # Imports do not count.
    tracemalloc.start()
    try:
        assert sum(map(len, client.stream_document(ID))) > 30_000_000
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (build_http_response(404), pagr.NotFoundError),
        (build_http_response(410, b"x" * 200_000), pagr.ApiError),
        (build_http_response(200, b""), pagr.PagrDecodeError),
        (build_http_response(200, b"<html>" * 200_000), pagr.PagrDecodeError),
        (UNFRAMED_HEADERS + PDF[:-8], pagr.PagrDecodeError),
    ],
    ids=["404", "410", "empty", "page", "truncated"],
)
def test_stream_document_raises_before_first_chunk(
    client_factory, start_raw_server, response, error
):
    with pytest.raises(error):
        next(
            client_factory.create_client(
                start_raw_server(respond_and_disconnect(response)).url
            ).stream_document(ID)
        )


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (build_http_response(200, LARGE_PDF)[:-10], pagr.PagrConnectionError),
        (UNFRAMED_HEADERS + LARGE_PDF[:-10], pagr.PagrDecodeError),
        (build_http_response(200, GZIPPED_PDF[:-4], Content_Encoding="gzip"), pagr.PagrDecodeError),
    ],
    ids=["framed", "unframed", "gzip"],
)
def test_stream_document_does_not_retry_after_first_chunk(
    client_factory, start_raw_server, response, error
):
    server = start_raw_server(respond_and_disconnect(response))
    chunks = client_factory.create_client(server.url).stream_document(ID)
    assert next(chunks).startswith(b"%PDF")
    with pytest.raises(error):
        list(chunks)
    assert len(server.requests) == 1


def test_stream_document_retries_and_redirects_before_first_chunk(client_factory, start_raw_server):
    responses = [
        build_http_response(503),
        build_http_response(302, Location="/there"),
        build_http_response(200, LARGE_PDF),
    ]
    client = client_factory.create_client(
        start_raw_server(lambda request: responses.pop(0)).url, clock=FakeClock()
    )
    assert b"".join(client.stream_document(ID)) == LARGE_PDF


def test_save_document_retry_discards_partial_download(client_factory, start_raw_server, tmp_path):
    responses = [build_http_response(200, LARGE_PDF)[:-10], build_http_response(200, PDF)]
    client = client_factory.create_client(
        start_raw_server(lambda r: r.socket.sendall(responses.pop(0))).url, clock=FakeClock()
    )
    assert client.save_document(ID, tmp_path / "a.pdf").read_bytes() == PDF


@pytest.mark.parametrize("abandonment", ["close", "drop"])
def test_stream_document_releases_connection_when_abandoned(
    client_factory, start_raw_server, abandonment
):
    client = client_factory.create_client(
        start_raw_server(lambda request: build_http_response(200, LARGE_PDF)).url,
        max_connections=1,
        timeout=5,
    )
    chunks = client.stream_document(ID)
    next(chunks)
    if abandonment == "close":
        chunks.close()
    else:
        del chunks
    assert client.download_document(ID) == LARGE_PDF


def test_stream_document_timeout_excludes_time_spent_by_consumer(client_factory, start_raw_server):
    server = start_raw_server(lambda request: build_http_response(200, LARGE_PDF)[:-10])
    chunks, size = client_factory.create_client(server.url).stream_document(ID, timeout=0.3), 0
    next(chunks)
    threading.Event().wait(0.35)
    with pytest.raises(pagr.PagrTimeoutError):
        for chunk in chunks:
            size += len(chunk)
    assert size > 2_000_000


def test_stream_document_rejects_invalid_id_immediately(client_factory):
    with pytest.raises(pagr.PagrValueError, match="document_id"):
        client_factory.create_client("http://localhost").stream_document("../x")
