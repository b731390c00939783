"""httpcore's blocking sockets, with one deadline for the whole attempt.

httpx applies its timeout to each read and write, so a slow response would never time out.
"""

import socket
import ssl
import traceback
from typing import Any

import httpcore
import httpx

from pagr._signals import WAKE_INTERVAL, reraise_signal_exception
from pagr._transport.connections import KEEP_ALIVE_OPTIONS, MAX_IO_BYTES, Connection

_MAX_TLS_RECORD_BYTES = 16 * 1024
# A shorter record is usually the last of a response.
_LARGE_TLS_RECORD_BYTES = 4096
_CONNECT_ERRORS = (httpcore.ConnectError, httpcore.ConnectTimeout)


class SyncConnection(Connection, httpcore.NetworkBackend, httpcore.NetworkStream):
    """The backend of its transport, and the one stream that this backend has open."""

    transport_class = httpx.HTTPTransport
    httpcore_class = httpcore.HTTPConnection
    _stream: httpcore.NetworkStream | None = None
    _read_size = MAX_IO_BYTES
    # An error that followed valid records. The next read raises it.
    _deferred_read_error: OSError | None = None

    def handle_request(self, request: httpcore.Request) -> Any:
        try:
            return self.get_http_connection(request).handle_request(request)
        except httpcore.ConnectionNotAvailable:
            return self.open_http_connection(request).handle_request(request)

    def connect_tcp(
        self, host: str, port: int, *args: Any, **options: Any
    ) -> httpcore.NetworkStream:
        """Try each address in turn, with a share of the remaining time."""
        self.mark_connecting()
        self._deferred_read_error, self._read_size = None, MAX_IO_BYTES
        try:
            # As bytes, since the codec for a str would wrap what a signal handler raises.
            addresses = socket.getaddrinfo(host.encode(), port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise httpcore.ConnectError(str(error)) from error
        while True:
            seconds = self._get_remaining_seconds(httpcore.ConnectTimeout) / len(addresses)
            address: Any = str(addresses.pop(0)[4][0]).encode()
            try:
                self._stream = httpcore.SyncBackend().connect_tcp(
                    address, port, seconds, socket_options=KEEP_ALIVE_OPTIONS
                )
            except BaseException as error:
                _close_abandoned_sockets(error)
                if not (addresses and isinstance(error, _CONNECT_ERRORS)):
                    raise
                reraise_signal_exception(error)
            else:
                return self

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: Any = None
    ) -> httpcore.NetworkStream:
        assert self._stream is not None
        assert self.route.context is not None
        remaining = self._get_remaining_seconds(httpcore.ConnectTimeout)
        self._stream = self._stream.start_tls(self.route.context, server_hostname, remaining)
        # A read returns at most one record, but allocates the whole requested size.
        self._read_size = _MAX_TLS_RECORD_BYTES
        return self

    def write(self, buffer: bytes, timeout: Any = None) -> None:
        assert self._stream is not None
        try:
            for chunk in self.iter_write_chunks(buffer):
                self._stream.write(chunk, self._get_remaining_seconds(httpcore.WriteTimeout))
        except httpcore.WriteError as error:
            reraise_signal_exception(error)  # httpcore suppresses this class.
            raise

    def read(self, max_bytes: int, timeout: Any = None) -> bytes:
        assert self._stream is not None
        if deferred_error := self._deferred_read_error:
            raise httpcore.ReadError(str(deferred_error)) from deferred_error
        while True:
            seconds = min(self._get_remaining_seconds(httpcore.ReadTimeout), WAKE_INTERVAL)
            try:
                data = self._stream.read(self._read_size, seconds)
            except httpcore.ReadTimeout as error:
                reraise_signal_exception(error)
                if getattr(error.__cause__, "errno", None):  # The OS timed out, not our interval.
                    raise
            else:
                is_large = len(data) >= _LARGE_TLS_RECORD_BYTES
                return self._read_buffered_records(data) if is_large else data

    def _read_buffered_records(self, first: bytes) -> bytes:
        """Join the available TLS records. httpcore's overhead per read exceeds decryption's."""
        sock = self.get_extra_info("socket")
        if self.route.proxy or not isinstance(sock, ssl.SSLSocket):  # A proxy may add a layer.
            return first
        records, size = [first], len(first)
        try:
            sock.settimeout(0)  # httpcore sets it again for each read and write.
            while size < MAX_IO_BYTES and (record := sock.read(_MAX_TLS_RECORD_BYTES)):
                records.append(record)
                size += len(record)
        except ssl.SSLWantReadError:
            pass
        except OSError as error:
            reraise_signal_exception(error)
            self._deferred_read_error = error
        return b"".join(records)

    def get_extra_info(self, info: str) -> Any:
        return self._stream and self._stream.get_extra_info(info)

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()

    def _get_remaining_seconds(self, error_class: type[Exception]) -> float:
        if (remaining := self.exchange.get_remaining_seconds()) <= 0:
            raise error_class("timed out")
        return remaining


def _close_abandoned_sockets(error: BaseException) -> None:
    """Neither httpcore nor the standard library closes a socket whose setup is interrupted."""
    for frame, _ in traceback.walk_tb((error.__cause__ or error).__traceback__):
        if frame.f_code.co_name in ("connect_tcp", "create_connection"):
            for value in frame.f_locals.values():
                if isinstance(value, socket.socket):
                    value.close()
