"""Serves a `Service` over HTTP on loopback, from a thread."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response as StarletteResponse
from starlette.types import Receive, Scope, Send

from pagr.testing._faults import Fault
from pagr.testing._responses import Response
from pagr.testing._service import Exchange, Service
from pagr.testing._webhooks import WebhookSender

_TRICKLE_CHUNK_COUNT = 20
# Real seconds to wait for more render requests before skipping `render_time`. Without this wait,
# concurrent requests would be rendered one after another.
_OVERLAP_WAIT_SECONDS = 0.02


class Server(uvicorn.Server):
    """Replaces uvicorn's main loop and shutdown, whose polling would add 0.2 s to every test."""

    def __init__(self, service: Service, port: int, remote_callbacks: bool) -> None:
        super().__init__(
            uvicorn.Config(
                self._handle_request,
                interface="asgi3",
                http="h11",
                ws="none",
                lifespan="off",
                log_config=None,
                proxy_headers=False,
            )
        )
        self._socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._service = service
        self._loop = asyncio.new_event_loop()
        self._stop_requested = asyncio.Event()
        self._pending_exchanges: set[Exchange] = set()
        self._skip_timer: asyncio.TimerHandle | None = None
        sender = WebhookSender(remote_callbacks)
        service.backend.send_webhook = lambda webhook: self._call_soon(
            sender.enqueue_webhook, webhook
        )
        service.timeline.on_schedule = lambda seconds: self._call_soon(
            self._loop.call_later, seconds + 0.002, service.timeline.run_due_actions
        )
        self._thread = threading.Thread(
            target=self._run_event_loop, daemon=True, name="pagr-sandbox"
        )
        self._thread.start()

    def stop(self) -> None:
        self._call_soon(self._stop_requested.set)
        self._thread.join()

    def _call_soon(self, function: Callable[..., object], *arguments: object) -> None:
        """Run `function` on the server's thread. `advance` calls this from the test's thread."""
        with contextlib.suppress(RuntimeError):  # The server has stopped.
            self._loop.call_soon_threadsafe(function, *arguments)

    def _run_event_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self.serve([self._socket]))

    async def main_loop(self) -> None:
        await self._stop_requested.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)

    async def _handle_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        # The client has disconnected, or the sandbox is stopping. uvicorn would log either.
        with contextlib.suppress(ClientDisconnect, asyncio.CancelledError):
            body = await request.body()
            exchange = self._service.start(
                request.method, scope["path"], request.query_params, request.headers, body
            )
            response = exchange.response or await self._wait_for_response(exchange, receive)
            if exchange.fault.kind != "drop":
                await _send_response(response, exchange.fault, send)
            if exchange.lost:
                self._close_connection(scope["client"])
                await receive()  # The disconnect. Until then, uvicorn would send its own 500.

    async def _wait_for_response(self, exchange: Exchange, receive: Receive) -> Response:
        changed = asyncio.Event()
        exchange.on_change = lambda: self._call_soon(changed.set)
        disconnect = asyncio.ensure_future(receive())
        disconnect.add_done_callback(lambda _: changed.set())
        self._pending_exchanges.add(exchange)
        try:
            while exchange.response is None:
                if disconnect.done():
                    raise ClientDisconnect
                if exchange.rendering_until is not None:
                    self._restart_skip_timer()
                await changed.wait()
                changed.clear()
            return exchange.response
        finally:
            self._pending_exchanges.remove(exchange)
            disconnect.cancel()

    def _restart_skip_timer(self) -> None:
        if self._skip_timer:
            self._skip_timer.cancel()
        self._skip_timer = self._loop.call_later(_OVERLAP_WAIT_SECONDS, self._skip_render_time)

    def _skip_render_time(self) -> None:
        """Advance the clock to the earliest end of a render that a client is still waiting for."""
        end_times = [
            end
            for exchange in self._pending_exchanges
            if (end := exchange.rendering_until) is not None
        ]
        if end_times:
            self._service.timeline.advance_to(min(end_times))
            self._restart_skip_timer()

    def _close_connection(self, client: Any) -> None:
        """ASGI has no way to drop a connection."""
        for connection in list(self.server_state.connections):
            if connection.transport.get_extra_info("peername") == client:
                connection.transport.close()


async def _send_response(response: Response, fault: Fault, send: Send) -> None:
    body = response.body
    # Starlette encodes the headers, and adds Content-Length.
    headers = StarletteResponse(body, response.status, response.headers).raw_headers
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    if fault.kind == "truncate":
        first_half = body[: len(body) // 2]
        await send({"type": "http.response.body", "body": first_half, "more_body": True})
        return
    if fault.kind == "trickle":
        chunk_size = -(-len(body) // _TRICKLE_CHUNK_COUNT)
        while len(body) > chunk_size:
            await send({"type": "http.response.body", "body": body[:chunk_size], "more_body": True})
            await asyncio.sleep(fault.seconds / _TRICKLE_CHUNK_COUNT)
            body = body[chunk_size:]
    await send({"type": "http.response.body", "body": body})
