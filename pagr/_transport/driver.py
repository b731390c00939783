"""Runs flows with blocking calls and threads. `pagr/_http/effects.py` has the protocol."""

import functools
import inspect
import os
import queue
import sys
import time
from collections.abc import Generator, Iterator
from typing import Any

import httpx
import msgspec

from pagr import _redaction
from pagr._errors import PagrValueError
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
from pagr._http.exchange import MAX_WAIT_SECONDS, NO_CONNECTION_SLOT, Exchange
from pagr._http.session import Session
from pagr._redaction import OpaqueStruct
from pagr._transport.connections import ConnectionPool, validate_network_setup
from pagr._transport.exceptions import handle_call_error, handle_effect_error
from pagr._transport.network import Network
from pagr._transport.sockets import SyncConnection
from pagr._transport.threads import ConnectionSlots, Ticket, WorkerGroup

# A cancelled worker still executes these, since it may hold a paid response to record.
_EFFECTS_AFTER_CANCEL = (RunBlocking, AwaitPending, NotifyHook)


class _FlowState(OpaqueStruct):
    """The driver's state for one flow."""

    flow: Flow[Any]
    # The group that this flow is a worker of.
    parent: WorkerGroup | None = None
    workers: WorkerGroup = msgspec.field(default_factory=WorkerGroup)
    # The latest request, which keeps its connection while its response is paused.
    transfer: Generator[None] | None = None


class Driver:
    def __init__(self, session: Session) -> None:
        _reject_async_hooks(session)
        self._clock = session.clock
        self._network = Network(session.config, httpx.BaseTransport)
        validate_network_setup(self._network, session.base_url, SyncConnection)
        self._pools_by_pid: dict[int, tuple[ConnectionPool[SyncConnection], ConnectionSlots]] = {}

    def run[T](self, flow: Flow[T], parent: WorkerGroup | None = None) -> T:
        state = _FlowState(flow, parent)
        try:
            result: T = self._advance_flow(state)
            return result
        finally:
            # Inlined, because a signal handler can raise on entry to a method.
            state.workers.cancelled = True
            try:
                if state.transfer:
                    state.transfer.close()
            finally:
                flow.close()

    def iterate(self, flow: Flow[None]) -> Iterator[Any]:
        state = _FlowState(flow)
        try:
            while True:
                if (records := self._advance_flow(state)) is None:
                    break
                yield from records
        finally:
            state.workers.cancelled = True
            try:
                if state.transfer:
                    state.transfer.close()
            finally:
                flow.close()

    def close(self) -> None:
        self._network.closed = True
        self._get_process_pool()[0].close()
        if self._network.transport is not None:
            self._network.transport.close()

    def _advance_flow(self, state: _FlowState) -> Any:
        """Run a flow until it emits or returns."""
        flow, parent, handled = state.flow, state.parent, sys.exception()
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
                if parent and parent.cancelled and not isinstance(effect, _EFFECTS_AFTER_CANCEL):
                    return None
                try:
                    result = self._execute_effect(effect, state)
                except Exception as error:
                    failure = handle_effect_error(effect, error, handled)
        except BaseException as error:
            handle_call_error(error, handled)
            raise

    def _execute_effect(self, effect: object, state: _FlowState) -> Any:
        match effect:
            case Exchange():
                if state.transfer:
                    state.transfer.close()
                if state.parent:
                    _block_send_after_cancellation(effect, state.parent)
                state.transfer = self._transfer_exchange(effect)
                _advance_transfer(state.transfer)
            case Resume():
                assert state.transfer is not None
                _advance_transfer(state.transfer)
            case RunBlocking():
                return effect.function()
            case AwaitPending():
                return effect.pending.result()
            case Sleep():
                time.sleep(min(self._clock.begin_wait(effect.seconds), MAX_WAIT_SECONDS))
            case CallHook():
                return effect.hook(effect.value)
            case NotifyHook():
                effect.hook(effect.event)
            case StartWorker():
                state.workers.start(functools.partial(self.run, effect.flow, state.workers))
            case JoinWorker():
                return state.workers.join(effect.timeout)
        return None

    def _get_process_pool(self) -> tuple[ConnectionPool[SyncConnection], ConnectionSlots]:
        pid = os.getpid()
        if pid not in self._pools_by_pid:
            # After a fork. Closing our copy of a socket sends nothing, so the parent's stays open.
            for other_pid in self._pools_by_pid.keys() - {pid}:
                if inherited := self._pools_by_pid.pop(other_pid, None):
                    inherited[0].close()
            pool = ConnectionPool(self._network, SyncConnection)
            self._pools_by_pid.setdefault(
                pid, (pool, ConnectionSlots(self._network.max_connections))
            )
        return self._pools_by_pid[pid]

    def _transfer_exchange(self, exchange: Exchange) -> Generator[None]:
        """Send the request and read its response, yielding whenever the response pauses."""
        self._network.check_usable(os.getpid())
        pool, slots = self._get_process_pool()
        ticket: Ticket = queue.SimpleQueue()
        connection, response, is_complete = None, None, False
        try:
            slots.tickets.append(ticket)
            if not slots.wait(ticket, exchange.deadline):
                raise httpx.PoolTimeout(NO_CONNECTION_SLOT)
            exchange.apply_timeouts()
            if (transport := self._network.transport) is None:
                connection = pool.acquire_connection(exchange)
                transport = connection.transport
            else:
                exchange.check_can_send()
            response = transport.handle_request(exchange.request)
            is_complete = yield from _receive_body(exchange, response)
        finally:
            try:
                is_closed = False
                try:
                    if response is not None:
                        response.close()
                    is_closed = True
                finally:
                    if connection:
                        pool.release_connection(connection, reusable=is_complete and is_closed)
            finally:
                slots.tickets.remove(ticket)
                slots.wake()


def _receive_body(exchange: Exchange, response: httpx.Response) -> Generator[None, None, bool]:
    """Read the body, and return whether it was read to its end."""
    for chunk in exchange.receive_headers(response):
        needs_more_data = exchange.receive_chunk(chunk)
        while exchange.paused:
            yield
            needs_more_data = exchange.resume_reading()
        if not needs_more_data:
            return False
    exchange.finish_body()
    return True


def _advance_transfer(transfer: Iterator[None]) -> None:
    """Run a transfer until it pauses or ends."""
    token = _redaction.inside_transport.set(True)
    try:
        next(transfer, None)
    finally:
        _redaction.inside_transport.reset(token)


def _reject_async_hooks(session: Session) -> None:
    """This driver cannot await a hook, so it would never run."""
    for name, hook in [("on_response", session.on_response), ("on_retry", session.on_retry)]:
        if inspect.iscoroutinefunction(hook):
            raise PagrValueError(f"{name} is an async function, which needs pagr_async's client")


def _block_send_after_cancellation(exchange: Exchange, parent: WorkerGroup) -> None:
    """A worker can be cancelled while it waits for a slot, or connects."""
    can_send = exchange.can_send
    exchange.can_send = lambda: not parent.cancelled and (can_send is None or can_send())
