"""A stub API in its own process. It does little work, so that the clients are what is timed."""

import asyncio
import base64
import bisect
import contextlib
import email.utils
import functools
import multiprocessing
import random
import socket
import ssl
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qsl

import attrs
import msgspec
import uvloop

TEMPLATE_ID = uuid.UUID("3f2504e0-4f89-11d3-9a0c-0305e82c3301")
_EPOCH = datetime(2027, 1, 1, tzinfo=UTC)
_VERSION = {
    "id": uuid.uuid4(),
    "templateId": TEMPLATE_ID,
    "versionNumber": 3,
    "templateJson": "{}",
    "sampleData": '{"Number": "1", "Customer": {"Name": "A"}, "Date": "2027-01-31", "Total": 1.5}',
    "documentNameTemplate": "Invoice-{{Number}}{{IdempotencyToken}}",
    "publishedAt": _EPOCH,
    "updatedAt": _EPOCH,
}
_HEAD = "HTTP/1.1 200 OK\r\nDate: {}\r\nContent-Type: application/{}\r\nContent-Length: {}\r\n\r\n"
_CHUNK_BYTES = 2**20


@attrs.frozen
class ServerConfig:
    # The delay of each render. Other requests have none.
    delay: float = 0.0
    pdf_bytes: int = 0
    # Documents in each render response. With 0, the server renders those in the request.
    rendered_count: int = 1
    stored_count: int = 0
    # Whether each document has a field that the spec lacks.
    has_unknown_field: bool = True


def build_pdf(size: int) -> bytes:
    return b"%PDF-1.7\n" + random.Random(0).randbytes(size - 15) + b"\n%%EOF"


def build_document(name: str, rendered_at: datetime = _EPOCH, **fields: object) -> dict[str, Any]:
    document_id = uuid.uuid4()
    return {
        "id": document_id,
        "documentName": name,
        "templateId": TEMPLATE_ID,
        "versionNumber": 3,
        "environment": "production",
        "fileSizeBytes": 48_000 + document_id.int % 1000,
        "pageCount": 2,
        "renderedAt": f"{rendered_at:%Y-%m-%dT%H:%M:%S.%f}7Z",
        "renderDuration": 412.5,
        "viewUrl": f"https://files.invalid/view/{document_id}?signature={document_id.hex}",
        "documentType": "Invoice",
        "documentBase64": None,
        "language": "en",
    } | fields


@contextlib.contextmanager
def run_server(config: ServerConfig, tls_context: ssl.SSLContext) -> Iterator[str]:
    """Yield the server's base URL."""
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        api = _StubApi(config)
        process = multiprocessing.get_context("fork").Process(
            target=functools.partial(api.serve_forever, listener, tls_context)
        )
        process.start()
        del api  # Keep its documents out of the clients, which are forked from this process.
        try:
            yield f"https://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
            process.join()


class _StubApi:
    def __init__(self, config: ServerConfig) -> None:
        self._config = config
        self._pdf = build_pdf(config.pdf_bytes) if config.pdf_bytes else b""
        self._extra: dict[str, Any] = {"storageTier": "hot"} if config.has_unknown_field else {}
        self._timestamps = [
            _EPOCH + timedelta(seconds=index + 0.123456) for index in range(config.stored_count)
        ]
        self._stored = [
            build_document(f"Invoice-{index}", timestamp, isPdfDeleted=False, **self._extra)
            for index, timestamp in enumerate(self._timestamps)
        ]

    def serve_forever(self, listener: socket.socket, tls_context: ssl.SSLContext) -> None:
        loop = uvloop.new_event_loop()
        loop.run_until_complete(
            asyncio.start_server(
                self._handle_connection, sock=listener, ssl=tls_context, backlog=2048, limit=2**24
            )
        )
        loop.run_forever()

    async def _handle_connection(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = head.lower().partition(b"content-length:")[2].partition(b"\r")[0]
                body = self._build_response(head, await reader.readexactly(int(length or 0)))
                if self._config.delay and head.startswith(b"POST"):
                    await asyncio.sleep(self._config.delay)
                subtype = "pdf" if body is self._pdf else "json"
                date = email.utils.formatdate(usegmt=True)
                prefix = _HEAD.format(date, subtype, len(body)).encode()
                for offset in range(0, len(body), _CHUNK_BYTES):
                    writer.write(prefix + body[offset : offset + _CHUNK_BYTES])
                    prefix = b""
                    await writer.drain()
        writer.close()

    def _build_response(self, head: bytes, body: bytes) -> bytes:
        target = head.split(b" ", 2)[1].decode()
        if b"application/pdf" in head or target.endswith("/file"):
            return self._pdf
        if target.startswith("/v1/documents"):
            return self._build_page(dict(parse_qsl(target.partition("?")[2])))
        if head.startswith(b"GET") and "/versions/" in target:
            return msgspec.json.encode(_VERSION | self._extra)
        if target.endswith("/stats"):
            return msgspec.json.encode({"pagesAvailable": -1} | self._extra)
        if target.endswith("/validate"):
            return msgspec.json.encode({"issues": []} | self._extra)
        if self._config.rendered_count:
            return self._constant_envelope
        return self._build_envelope(msgspec.json.decode(body)["documents"])

    @functools.cached_property
    def _constant_envelope(self) -> bytes:
        return self._build_envelope([{"Number": n} for n in range(self._config.rendered_count)])

    def _build_envelope(self, rows: list[dict[str, Any]]) -> bytes:
        content, count = base64.b64encode(self._pdf).decode() or None, len(rows)
        documents = [
            build_document(
                f"Invoice-{row['Number']}{row.get('IdempotencyToken', '')}",
                datetime.now(UTC),
                documentIndex=index,
                documentBase64=content,
                **self._extra,
            )
            for index, row in enumerate(rows)
        ]
        counts = {"renderedCount": count, "requestedCount": count, "missingCount": 0}
        return msgspec.json.encode({"status": "ok", "documents": documents, "issues": []} | counts)

    def _build_page(self, query: dict[str, str]) -> bytes:
        indexes = range(len(self._stored))
        for name, field in query.items():
            if name.endswith(".field") and field == "renderedAt":
                prefix = name.removesuffix("field")
                bound = datetime.fromisoformat(query[f"{prefix}value"])
                index = bisect.bisect_left(self._timestamps, bound)
                if query[f"{prefix}op"].startswith("gt"):
                    indexes = range(max(index, indexes.start), indexes.stop)
                else:
                    indexes = range(indexes.start, min(index, indexes.stop))
        if "search" in query or "documentName" in query.values():
            indexes = range(0)  # Workloads search only for names that are not stored.
        if query.get("sortDirection") == "desc":
            indexes = indexes[::-1]
        skip, take = int(query.get("skip", 0)), int(query.get("take", 25))
        items = [self._stored[index] for index in indexes[skip : skip + take]]
        return msgspec.json.encode(
            {"items": items, "total": len(indexes), "skip": skip, "take": take}
        )
