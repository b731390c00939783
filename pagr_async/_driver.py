"""Runs flows on asyncio or uvloop. `pagr/_http/effects.py` has the protocol."""

import asyncio
import contextlib
import inspect
import os
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx
import msgspec

from pagr._http.effects import (
    AwaitPending,
    CallHook,
    Emit,
    Flow,
    JoinWorker,
    NotifyHook,
    Resume,
    RunBlocking,
    Sleep,
    StartWorker,
)
from pagr._http.exchange import MAX_WAIT_SECONDS, Exchange
from pagr._http.session import Session
from pagr._redaction import OpaqueStruct
from pagr._signals import Pending
from pagr._transport.connections import validate_network_setup
from pagr._transport.exceptions import handle_call_error, handle_effect_error
from pagr._transport.network import Network
from pagr_async._hooks import HookTasks
from pagr_async._loops import LoopPools
from pagr_async._sockets import AsyncConnection
from pagr_async._transfer import Transfer


class _FlowState(OpaqueStruct):
    """The driver's state for one flow."""

    flow: Flow[Any]
    workers: set[asyncio.Task[Any]] = msgspec.field(default_factory=set)
    # A request that keeps its connection, because its response is paused.
    paused: Transfer | None = None

    async def close(self) -> None:
        try:
            for task in self.workers:
                task.cancel()
            if self.paused:
                await self.paused.close()
            if self.workers:
                await asyncio.gather(*self.workers, return_exceptions=True)
        finally:
            self.flow.close()


class Driver:
    def __init__(self, session: Session) -> None:
        self._clock = session.clock
        self._network = Network(session.config, httpx.AsyncBaseTransport)
        validate_network_setup(self._network, session.base_url, AsyncConnection)
        self._pools = LoopPools(self._network)
        self._hook_tasks = HookTasks()

    async def run[T](self, flow: Flow[T]) -> T:
        state = _FlowState(flow)
        try:
            result: T = await self._advance_flow(state)
            return result
        finally:
            await state.close()

    async def iterate(self, flow: Flow[None]) -> AsyncIterator[Any]:
        state = _FlowState(flow)
        try:
            while True:
                if (records := await self._advance_flow(state)) is None:
                    break
                for record in records:
                    yield record
        finally:
            await state.close()

    async def close(self) -> None:
        self._network.closed = True
        await self._pools.close()
        if self._network.transport is not None:
            await self._network.transport.aclose()
        await self._hook_tasks.close()

    async def _advance_flow(self, state: _FlowState) -> Any:
        """Run a flow until it emits or returns."""
        flow, handled = state.flow, sys.exception()
        result: Any = None
        failure: Exception | None = None
        try:
            while True:
                try:
                    effect = flow.send(result) if failure is None else flow.throw(failure)
                except StopIteration as stop:
                    return stop.value
                result = failure = None
                if isinstance(effect, Emit):
                    return effect.records
                try:
                    result = await self._execute_effect(effect, state)
                except Exception as error:
                    failure = handle_effect_error(effect, error, handled)
        except BaseException as error:
            handle_call_error(error, handled)
            raise

    async def _execute_effect(self, effect: object, state: _FlowState) -> Any:
        match effect:
            case Exchange():
                if state.paused:
                    await state.paused.close()
                self._network.check_usable((os.getpid(), asyncio.get_running_loop()))
                transfer = Transfer(
                    effect, self._network.transport, await self._pools.get_current_pool()
                )
                await transfer.read()
                state.paused = transfer if effect.paused else None
            case Resume():
                assert state.paused is not None
                await state.paused.read()
            case RunBlocking():
                return await _run_in_thread(effect.function)
            case AwaitPending():
                return await _await_pending(effect.pending)
            case Sleep():
                await asyncio.sleep(min(self._clock.begin_wait(effect.seconds), MAX_WAIT_SECONDS))
            case CallHook():
                result = effect.hook(effect.value)
                return await result if inspect.isawaitable(result) else result
            case NotifyHook():
                self._hook_tasks.call_hook(effect)
            case StartWorker():
                state.workers.add(asyncio.create_task(self.run(effect.flow)))
            case JoinWorker():
                return await _join_worker(state.workers, effect.timeout)
        return None


async def _join_worker(workers: set[asyncio.Task[Any]], timeout: float | None) -> Any:
    if not workers:
        if timeout is None:
            raise RuntimeError("there is no worker to wait for")
        return await asyncio.sleep(timeout)
    finished, _ = await asyncio.wait(workers, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    if not finished:
        return None
    workers.remove(task := finished.pop())
    return task.result()


async def _await_pending[T](pending: Pending[T]) -> T:
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with contextlib.suppress(RuntimeError):  # The loop is already closed.
            loop.call_soon_threadsafe(done.set)

    pending.set_done_callback(wake)
    await done.wait()
    return pending.result()


async def _run_in_thread[T](function: Callable[[], T]) -> T:
    """A thread cannot be interrupted, so a cancelled caller waits for it before cleaning up."""
    pending = asyncio.get_running_loop().run_in_executor(None, function)
    try:
        return await asyncio.shield(pending)
    except asyncio.CancelledError:
        await asyncio.gather(pending, return_exceptions=True)
        raise
