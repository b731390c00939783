"""The event loop's sockets as an httpcore backend.

httpcore's own goes through anyio, which costs about as much as the rest of a small call, and
cannot close a socket without awaiting, which a cancelled task may be unable to do.
"""

import asyncio
import collections
import select
import socket
import ssl
from typing import Any

import aiohappyeyeballs
import httpcore
import httpx

from pagr._transport.connections import KEEP_ALIVE_OPTIONS, MAX_IO_BYTES, Connection
from pagr._transport.httpx_internals import LockFreeAsyncConnection


class _Stream(asyncio.Protocol, httpcore.AsyncNetworkStream):
    """One connection. The driver enforces the deadline, so httpcore's timeouts are ignored."""

    transport: asyncio.Transport

    def __init__(self, connection: Connection, sock: socket.socket) -> None:
        self._connection, self._socket = connection, sock
        # The socket's own transport, and then one for each layer of TLS.
        self._layers: list[asyncio.Transport] = []
        self._loop = asyncio.get_running_loop()
        self._chunks: collections.deque[bytes] = collections.deque()
        self._buffered = 0
        self._waiter: asyncio.Future[None] | None = None
        self._is_write_paused = self._is_closed = False
        self._error: Exception | None = None

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self._layers.append(transport)

    def data_received(self, data: bytes) -> None:
        self._chunks.append(data)
        self._buffered += len(data)
        if self._buffered > 2 * MAX_IO_BYTES:
            self.transport.pause_reading()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_closed, self._error = True, exc
        self._wake()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def pause_writing(self) -> None:
        self._is_write_paused = True

    def resume_writing(self) -> None:
        self._is_write_paused = False
        self._wake()

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    def _wait_for_event(self) -> asyncio.Future[None]:
        self._waiter = self._loop.create_future()
        return self._waiter

    async def read(self, max_bytes: int, timeout: Any = None) -> bytes:
        while not self._chunks:
            if self._error is not None:
                raise httpcore.ReadError(str(self._error)) from self._error
            if self._is_closed:
                return b""
            self.transport.resume_reading()
            await self._wait_for_event()
        self._buffered -= len(self._chunks[0])
        return self._chunks.popleft()

    async def write(self, buffer: bytes, timeout: Any = None) -> None:
        for chunk in self._connection.iter_write_chunks(buffer):
            if self._is_closed or self.transport.is_closing():
                raise httpcore.WriteError("the connection is closed")
            self.transport.write(chunk)
            while self._is_write_paused and not self._is_closed:
                await self._wait_for_event()
        if self._is_closed or any(layer.get_write_buffer_size() for layer in self._layers):
            self._connection.exchange.sent_at = None  # The loop sends the rest at an unknown time.

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: Any = None
    ) -> httpcore.AsyncNetworkStream:
        context = self._connection.route.context
        assert context is not None
        try:
            tls_transport: Any = await self._loop.start_tls(
                self.transport, self, context, server_hostname=server_hostname
            )
        except OSError as error:
            raise httpcore.ConnectError(str(error)) from error
        self.connection_made(tls_transport)
        return self

    def get_extra_info(self, info: str) -> Any:
        if info != "is_readable":
            return self.transport.get_extra_info(info)
        if self._chunks or self._is_closed or self.transport.is_closing():
            return True
        # If the loop has been busy, it has not yet noticed that the server disconnected.
        if not hasattr(select, "poll"):
            return bool(select.select([self._socket], [], [], 0)[0])
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(0))

    async def aclose(self) -> None:
        self.close()

    def close(self) -> None:
        if self._loop.is_closed() or not self._layers:
            self._socket.close()
        else:
            self._layers[0].abort()


class AsyncConnection(Connection, httpcore.AsyncNetworkBackend):
    transport_class = httpx.AsyncHTTPTransport
    httpcore_class = LockFreeAsyncConnection
    _stream: _Stream | None = None

    async def handle_async_request(self, request: httpcore.Request) -> Any:
        if (task := asyncio.current_task()) and task.cancelling():
            await asyncio.sleep(0)  # Delivers a pending cancellation before anything is sent.
        try:
            return await self.get_http_connection(request).handle_async_request(request)
        except httpcore.ConnectionNotAvailable:
            return await self.open_http_connection(request).handle_async_request(request)

    async def trace(self, event: str, info: dict[str, Any]) -> None:
        super().trace(event, info)

    async def connect_tcp(
        self, host: str, port: int, *args: Any, **options: Any
    ) -> httpcore.AsyncNetworkStream:
        self.mark_connecting()
        loop = asyncio.get_running_loop()
        try:
            addresses: Any = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            # asyncio can race IPv6 against IPv4 by itself, but uvloop cannot.
            sock = await aiohappyeyeballs.start_connection(addresses, happy_eyeballs_delay=0.25)
            for option in [*KEEP_ALIVE_OPTIONS, (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]:
                sock.setsockopt(*option)
            self._stream = await self._open_stream(sock)
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError(str(error)) from error
        return self._stream

    async def _open_stream(self, sock: socket.socket) -> _Stream:
        stream, loop = _Stream(self, sock), asyncio.get_running_loop()
        opening = loop.create_task(loop.create_connection(lambda: stream, sock=sock))
        try:
            # Shielded, so that only `stream` closes the descriptor, whenever the task is cancelled.
            await asyncio.shield(opening)
        except BaseException:
            opening.add_done_callback(lambda _: stream.close())
            raise
        return stream

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
