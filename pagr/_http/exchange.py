"""One request and its response. A driver does the I/O, and this module buffers and checks the body.

A driver calls `apply_timeouts` once it has a connection slot, `receive_headers` with the
response, `receive_chunk` with each chunk of the body, and `finish_body` at its end. If
`receive_chunk` returns False, it stops reading: permanently, or if the exchange is `paused`, until
the flow yields a `Resume`.
"""

import io
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import attrs
import httpx

from pagr._http import limits
from pagr._http.compression import Decompressor
from pagr._http.response_info import REQUEST_ID_HEADERS, ResponseInfo
from pagr._redaction import Secret, redact_text
from pagr._serialization.call import Call
from pagr._serialization.decoder import PDF_SNIFF_BYTES

# 23 days. Much larger timeouts overflow in sockets and locks.
MAX_WAIT_SECONDS = 2_000_000.0
NO_CONNECTION_SLOT = "all max_connections connections are in use"
_NO_HEADERS = httpx.Headers()
_REQUEST_ID_HEADERS = [name.encode() for name in REQUEST_ID_HEADERS]


class Sink(Protocol):
    """The destination of a streamed download. `restart` discards what was written before."""

    def write(self, data: bytes, /, *, restart: bool) -> None: ...


def _clamp_timeout(seconds: float) -> float:
    return min(seconds, MAX_WAIT_SECONDS)


@attrs.define(eq=False, repr=False, on_setattr=attrs.setters.NO_OP)
class Exchange:
    request: httpx.Request
    timeout: float = attrs.field(converter=_clamp_timeout)
    # If true, `timeout` restarts once a connection slot has been acquired.
    excludes_queue_time: bool = attrs.field(default=False, kw_only=True)
    # If set, a 2xx response pauses whenever this many bytes are buffered, and `timeout` is an idle
    # timeout instead of a total one.
    chunk_size: int | None = attrs.field(default=None, kw_only=True)
    # Called just before the first byte is written. If it returns False, the request is not sent.
    can_send: Callable[[], bool] | None = attrs.field(default=None, kw_only=True)

    call: Call[Any] = attrs.field(init=False)
    # The API key and header values of the request, to redact from the response.
    secrets: list[Secret] = attrs.field(init=False)
    # When the attempt started, on the monotonic clock.
    started_at: float = attrs.field(init=False)
    deadline: float = attrs.field(init=False)
    status: int = attrs.field(init=False, default=0)
    headers: httpx.Headers = attrs.field(init=False, default=_NO_HEADERS)
    response_info: ResponseInfo | None = attrs.field(init=False, default=None)
    failure: Exception | None = attrs.field(init=False, default=None)
    # Set only on proof that no byte of the request was written.
    request_unsent: bool = attrs.field(init=False, default=False)
    # When the last byte was written, on the monotonic clock, if the transport reports it.
    sent_at: float | None = attrs.field(init=False, default=None)
    # Whether the response has the API's error envelope, and so does not come from a gateway.
    has_error_envelope: bool = attrs.field(init=False, default=False)
    uses_proxy: bool = attrs.field(init=False, default=False)
    # Whether a chunk is ready for `pop_chunk`, and the body has not ended.
    paused: bool = attrs.field(init=False, default=False)

    # By lower-case name. Each lookup in `headers` scans them all, which adds up on a small call.
    _raw_headers: dict[bytes, bytes] = attrs.field(init=False, factory=dict)
    _buffer: io.BytesIO = attrs.field(init=False, factory=io.BytesIO)
    _size: int = attrs.field(init=False, default=0)
    _max_size: int = attrs.field(init=False, default=0)
    _decompressor: Decompressor | None = attrs.field(init=False, default=None)
    _pending_chunks: Iterator[bytes] = attrs.field(init=False, default=iter(()))
    # The first and last bytes of the chunks that were popped.
    _head_and_tail: bytes = attrs.field(init=False, default=b"")

    def __attrs_post_init__(self) -> None:
        self.started_at = time.monotonic()
        self.deadline = self.started_at + self.timeout

    def follow_redirect(self, request: httpx.Request) -> Exchange:
        """Return the exchange that continues this attempt with `request`."""
        exchange = Exchange(request, self.timeout, chunk_size=self.chunk_size)
        exchange.call, exchange.secrets = self.call, self.secrets
        exchange.started_at, exchange.deadline = self.started_at, self.deadline
        return exchange

    def get_remaining_seconds(self) -> float:
        return self.deadline - time.monotonic()

    def apply_timeouts(self) -> None:
        """Set the request's timeouts, once a connection slot has been acquired."""
        if self.excludes_queue_time:
            self.deadline = time.monotonic() + self.timeout
        remaining = self.get_remaining_seconds()
        if remaining <= 0:
            raise httpx.PoolTimeout(NO_CONNECTION_SLOT)
        self.request.extensions["timeout"] = dict.fromkeys(
            ("connect", "read", "write", "pool"), self.timeout if self.chunk_size else remaining
        )

    def check_can_send(self) -> None:
        """Raise if `can_send` returns False. Call this just before the first byte is written."""
        if self.can_send is not None and not self.can_send():
            self.request_unsent = True
            raise httpx.PoolTimeout(
                "the lease expired or the call ended before the request was sent"
            )

    def receive_headers(self, response: httpx.Response) -> Any:
        """Store the status and headers, and return the stream of the body."""
        self.status, self.headers = response.status_code, response.headers
        self._raw_headers = {name.lower(): value for name, value in response.headers.raw}
        if not 200 <= self.status < 300:
            is_outcome = self.status == self.call.route.outcome_status
            self._max_size = limits.MAX_OUTCOME_BYTES if is_outcome else limits.MAX_ERROR_BYTES
        else:
            self._max_size = (
                limits.MAX_STREAMED_BYTES if self.chunk_size else limits.MAX_SUCCESS_BYTES
            )
        if response.is_stream_consumed and not isinstance(response.stream, httpx.ByteStream):
            return httpx.ByteStream(response.content)  # A custom transport already decoded it.
        if b"content-encoding" in self._raw_headers:
            self._decompressor = Decompressor(self.headers["content-encoding"])
        elif not self.chunk_size:
            self._preallocate_buffer()
        return response.stream

    def receive_chunk(self, chunk: bytes) -> bool:
        """Buffer a raw chunk, and return whether to continue reading."""
        self._pending_chunks = (
            self._decompressor.decompress_chunk(chunk) if self._decompressor else iter((chunk,))
        )
        return self._fill_buffer()

    def resume_reading(self) -> bool:
        """Continue after a pause, and return whether the next raw chunk is needed."""
        self.paused = False
        self.deadline = time.monotonic() + self.timeout
        return self._fill_buffer()

    def finish_body(self) -> None:
        if self._decompressor:
            self._decompressor.check_complete()

    def record_failure(self, error: Exception) -> None:
        self.failure, self.paused = error, False

    def get_date_header(self) -> str:
        return self._raw_headers.get(b"date", b"").decode("latin-1")

    def record_response_info(self) -> None:
        """Set `response_info`, if the response's headers have arrived."""
        if not self.status:
            return
        request_id = None
        for name in _REQUEST_ID_HEADERS:
            if value := self._raw_headers.get(name):
                request_id = redact_text(value.decode("latin-1"), secrets=self.secrets, limit=80)
                break
        self.response_info = ResponseInfo(
            status_code=self.status,
            headers=self.headers,
            request_id=request_id or None,
            elapsed=time.monotonic() - self.started_at,
        )

    def _preallocate_buffer(self) -> None:
        """A buffer that has to grow can double the CPU time of a response of a few MB."""
        length = self._raw_headers.get(b"content-length", b"")
        # A shorter number is a small body, and a longer one exceeds every limit.
        if 5 < len(length) < 12 and length.isdigit() and int(length) <= self._max_size:
            self._buffer = io.BytesIO(bytes(int(length)))

    def _fill_buffer(self) -> bool:
        for data in self._pending_chunks:
            if time.monotonic() > self.deadline:
                raise httpx.ReadTimeout("the response body did not arrive within the timeout")
            self._size += self._buffer.write(data)
            if self._size > self._max_size:
                if not 200 <= self.status < 300:
                    return False
                self._check_size()
            if self.chunk_size and data and 200 <= self.status < 300:
                self.deadline = time.monotonic() + self.timeout
                if self._buffer.tell() >= self.chunk_size:
                    self.paused = True
                    return False
        return True

    def _check_size(self) -> None:
        self._max_size = max(self._max_size, limits.compute_success_limit(self.call))
        if self._size > self._max_size:
            self._buffer = io.BytesIO()
            raise httpx.DecodingError(
                f"The body exceeds the limit of {self._max_size // limits.MIB} MiB for this request"
            )

    def pop_chunk(self) -> bytes:
        """Remove and return the buffered bytes."""
        chunk, self._buffer = self._buffer.getvalue(), io.BytesIO()
        self._head_and_tail += chunk
        if len(self._head_and_tail) > 2 * PDF_SNIFF_BYTES:
            self._head_and_tail = (
                self._head_and_tail[:PDF_SNIFF_BYTES] + self._head_and_tail[-PDF_SNIFF_BYTES:]
            )
        return chunk

    @property
    def body(self) -> bytes:
        """The body. Of popped chunks, only the first and last bytes remain, for validation."""
        self._buffer.truncate()  # It may be shorter than its `Content-Length`.
        return self._head_and_tail + self._buffer.getvalue()

    def release_body(self) -> None:
        """Free the memory now: httpx objects and tracebacks can keep an exchange alive."""
        self._buffer.close()
        self._pending_chunks = iter(())
