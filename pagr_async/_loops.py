"""A client's connections by event loop. A socket can be used only on the loop that opened it."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator

import msgspec

from pagr._redaction import OpaqueStruct
from pagr._transport.connections import ConnectionPool
from pagr._transport.network import Network
from pagr_async._sockets import AsyncConnection

# This many loops that are neither running nor closed keep their connections, as they may run again.
_MAX_STOPPED_LOOPS = 8

_PoolKey = tuple[int, asyncio.AbstractEventLoop]


class LoopPool(OpaqueStruct):
    connections: ConnectionPool[AsyncConnection]
    slots: asyncio.Semaphore
    finalizer: AsyncGenerator[None]


class LoopPools(OpaqueStruct):
    _network: Network
    # The pools from before a fork stay here untouched: closing one would also change the selector
    # that the parent process still uses.
    _pools: dict[_PoolKey, LoopPool] = msgspec.field(default_factory=dict)

    async def get_current_pool(self) -> LoopPool:
        key = (os.getpid(), asyncio.get_running_loop())
        if (pool := self._pools.get(key)) is None:
            self._close_unused_pools()
            connections = ConnectionPool(self._network, AsyncConnection)
            slots = asyncio.Semaphore(self._network.max_connections)
            pool = self._pools[key] = LoopPool(
                connections, slots, self._close_at_loop_shutdown(key, connections)
            )
            await anext(pool.finalizer)
        return pool

    async def close(self) -> None:
        for key in list(self._pools):
            self._close_pool(key)
        for _ in range(2):  # One loop iteration closes the pool, and the next its sockets.
            await asyncio.sleep(0)

    async def _close_at_loop_shutdown(
        self, key: _PoolKey, connections: ConnectionPool[AsyncConnection]
    ) -> AsyncGenerator[None]:
        """A loop has no shutdown hook, but `asyncio.run` closes open async generators."""
        try:
            yield
        finally:
            pool = self._pools.get(key)
            if pool and pool.connections is connections and key[0] == os.getpid():
                self._pools.pop(key, None)
                connections.close()

    def _close_unused_pools(self) -> None:
        keys = [key for key in list(self._pools) if key[0] == os.getpid()]
        closed = [key for key in keys if key[1].is_closed()]
        stopped = [key for key in keys if not key[1].is_running() and not key[1].is_closed()]
        for key in closed + stopped[:-_MAX_STOPPED_LOOPS]:
            self._close_pool(key)

    def _close_pool(self, key: _PoolKey) -> None:
        pid, loop = key
        if pid != os.getpid() or not (pool := self._pools.pop(key, None)):
            return
        # The generator awaits nothing, so one step closes it, even if its loop never runs again.
        # `RuntimeError` means that the loop's thread is closing it.
        with contextlib.suppress(StopIteration, RuntimeError):
            pool.finalizer.aclose().send(None)
        try:
            loop.call_soon_threadsafe(pool.connections.close)
        except RuntimeError:  # The loop is closed, so no other thread is using it.
            pool.connections.close()
