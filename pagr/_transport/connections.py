"""The connections and the connection pool of both drivers.

httpcore's shared pool rescans every connection for every request, and can leak or close one under
contention. So each request acquires a `Connection`: an httpx transport with a single socket, which
no other request uses until it is released. After any failure it is closed, not reused.

A `Connection` is also its transport's network backend, so it observes each write, and can prove
that a request was not sent. If it is bypassed, as by a mock, the request may have been sent.
"""

import contextlib
import socket
import time
from collections.abc import Iterator
from typing import Any, ClassVar

import httpcore
import httpx

from pagr._http.exchange import Exchange
from pagr._transport import httpx_internals
from pagr._transport.network import Network, NetworkRoute, get_placeholder_ssl_context

# Below the 5 s after which common servers close a connection, so a write does not race the close.
_IDLE_TIMEOUT = 4.0
_LIMITS = httpx.Limits(
    max_connections=1, max_keepalive_connections=1, keepalive_expiry=_IDLE_TIMEOUT
)

# A render's connection is idle for up to a minute, which is long enough for a NAT to drop it.
KEEP_ALIVE_OPTIONS = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in [("TCP_KEEPIDLE", 20), ("TCP_KEEPALIVE", 20), ("TCP_KEEPINTVL", 10)]
    if hasattr(socket, name)
]

# The maximum size of one socket read or write. The deadline is checked between them.
MAX_IO_BYTES = 256 * 1024


class Connection:
    """The logic that both drivers share. A subclass adds the socket I/O."""

    transport_class: ClassVar[type]
    httpcore_class: ClassVar[type]
    exchange: Exchange

    def __init__(self, route: NetworkRoute) -> None:
        self.route = route
        self.transport = self.transport_class(
            verify=get_placeholder_ssl_context(), proxy=route.proxy, limits=_LIMITS
        )
        if route.proxy is None:
            # Bypasses httpcore's pool, which is costly on a small call.
            httpx_internals.replace_pool(self.transport, self)
        else:
            httpx_internals.replace_network_backend(self.transport, self)
        self._http_connection: Any = None
        self._deferred_headers = b""
        self._has_started_writing = self._in_handshake = False

    def get_http_connection(self, request: httpcore.Request) -> Any:
        """Return httpcore's connection to the request's origin, reusing the last if possible.

        httpcore2 detects a disconnect later than this, but before it writes. It then raises
        `ConnectionNotAvailable`, and the caller opens a new connection.
        """
        connection = self._http_connection
        if (
            connection is not None
            and connection.can_handle_request(request.url.origin)
            and connection.is_available()
            and not connection.has_expired()
        ):
            return connection
        return self.open_http_connection(request)

    def open_http_connection(self, request: httpcore.Request) -> Any:
        self.close()
        self._http_connection = self.httpcore_class(
            request.url.origin, get_placeholder_ssl_context(), _IDLE_TIMEOUT, network_backend=self
        )
        return self._http_connection

    def assign_exchange(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self._deferred_headers = b""
        self._has_started_writing = self._in_handshake = False
        if self.route.proxy:
            exchange.uses_proxy = True
            exchange.request.extensions["trace"] = self.trace

    def trace(self, event: str, info: dict[str, Any]) -> Any:
        """httpcore's trace hook. It distinguishes a proxy handshake's writes from the request's."""
        self._in_handshake = (
            event == "socks.setup_socks5_connection.started"
            or getattr(info.get("request"), "method", None) == b"CONNECT"
        )

    def mark_connecting(self) -> None:
        self.exchange.request_unsent = not self._has_started_writing

    def iter_write_chunks(self, buffer: bytes) -> Iterator[Any]:
        """Split one of httpcore's writes into chunks, and record when the request is sent."""
        exchange = self.exchange
        if self._in_handshake:
            yield buffer
            return
        if not self._has_started_writing:
            exchange.request_unsent = True
            if (
                exchange.request.method != "GET"
                and exchange.request.content
                and not self._deferred_headers
            ):
                self._deferred_headers = buffer  # Sent with the body, to save a packet.
                return
            if exchange.get_remaining_seconds() <= 0:
                raise httpx.PoolTimeout("the timeout expired before the request was sent")
            exchange.check_can_send()
            exchange.request_unsent, self._has_started_writing = False, True
        if buffer:
            exchange.sent_at = None
            view = memoryview(buffer)
            for start in range(0, len(buffer), MAX_IO_BYTES):
                headers, self._deferred_headers = self._deferred_headers, b""
                chunk = view[start : start + MAX_IO_BYTES]
                yield headers + chunk if headers else chunk
            exchange.sent_at = time.monotonic()

    def close(self) -> None:
        """Close the socket, immediately and in any state."""
        raise NotImplementedError


def validate_network_setup(
    network: Network, base_url: str, connection_class: type[Connection]
) -> None:
    """Raise at start-up for an invalid proxy, an invalid CA file or an incompatible httpx."""
    if network.transport is None:
        route = network.get_route(httpx.URL(base_url))
        transport = connection_class.transport_class(
            verify=get_placeholder_ssl_context(), proxy=route.proxy
        )
        httpx_internals.check_private_attributes(transport)


class ConnectionPool[C: Connection]:
    """The idle connections of one process and event loop.

    It needs no lock, which an interruption could leave held: its list operations are atomic.
    """

    def __init__(self, network: Network, connection_class: type[C]) -> None:
        self._network = network
        self._connection_class = connection_class
        self._idle: dict[NetworkRoute, list[C]] = {}
        self._closed = False

    def acquire_connection(self, exchange: Exchange) -> C:
        route = self._network.get_route(exchange.request.url)
        try:
            connection = self._idle[route].pop()
        except LookupError:
            connection = self._connection_class(route)
        connection.assign_exchange(exchange)
        return connection

    def release_connection(self, connection: C, *, reusable: bool) -> None:
        del connection.exchange
        if not reusable:
            connection.close()
            return
        self._idle.setdefault(connection.route, []).append(connection)
        if self._closed or self._network.closed:
            self.close()

    def close(self) -> None:
        """Close the idle connections. An active one may carry a paid render, and closes later."""
        self._closed = True
        for connections in list(self._idle.values()):
            with contextlib.suppress(IndexError):
                while True:
                    connections.pop().close()
