"""One request on the async client: it acquires a slot and a connection, sends, and reads."""

import asyncio
from collections.abc import AsyncIterator

import httpx

from pagr import _redaction
from pagr._http.exchange import NO_CONNECTION_SLOT, Exchange
from pagr._redaction import OpaqueStruct
from pagr_async._loops import LoopPool
from pagr_async._sockets import AsyncConnection


class Transfer(OpaqueStruct):
    _exchange: Exchange
    # The custom transport, if there is one.
    _transport: httpx.AsyncBaseTransport | None
    _pool: LoopPool
    _has_slot: bool = False
    _connection: AsyncConnection | None = None
    _response: httpx.Response | None = None
    _chunks: AsyncIterator[bytes] | None = None
    _is_complete: bool = False

    async def read(self) -> None:
        """Read until the response pauses or ends."""
        exchange = self._exchange
        token = _redaction.inside_transport.set(True)
        try:
            if self._chunks is None:
                await self._acquire_slot()
            elif not exchange.resume_reading():
                return
            async with asyncio.timeout(exchange.get_remaining_seconds()) as timer:
                await self._send_and_receive(timer)
        finally:
            try:
                if not exchange.paused:
                    await self.close()
            finally:
                _redaction.inside_transport.reset(token)

    async def close(self) -> None:
        response, self._response = self._response, None
        is_closed = False
        try:
            if response is not None:
                await response.aclose()
            is_closed = True
        finally:
            # No await from here on, since a cancelled task may not resume after one.
            if self._has_slot:
                self._has_slot = False
                self._pool.slots.release()
            if connection := self._connection:
                self._connection = None
                self._pool.connections.release_connection(
                    connection, reusable=self._is_complete and is_closed
                )

    async def _acquire_slot(self) -> None:
        slots = self._pool.slots
        if not slots.locked():
            self._has_slot = await slots.acquire()
        else:
            try:
                async with asyncio.timeout(self._exchange.get_remaining_seconds()):
                    self._has_slot = await slots.acquire()
            except TimeoutError as error:
                raise httpx.PoolTimeout(NO_CONNECTION_SLOT) from error
        self._exchange.apply_timeouts()

    async def _send_and_receive(self, timer: asyncio.Timeout) -> None:
        exchange = self._exchange
        if self._chunks is None:
            if (transport := self._transport) is None:
                self._connection = self._pool.connections.acquire_connection(exchange)
                transport = self._connection.transport
            else:
                exchange.check_can_send()
            self._response = await transport.handle_async_request(exchange.request)
            self._chunks = aiter(exchange.receive_headers(self._response))
        async for chunk in self._chunks:
            if not exchange.receive_chunk(chunk):
                return
            if exchange.chunk_size:
                timer.reschedule(
                    asyncio.get_running_loop().time() + exchange.get_remaining_seconds()
                )
        exchange.finish_body()
        self._is_complete = True
