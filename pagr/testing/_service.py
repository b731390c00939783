"""Handles requests, with no socket, thread or event loop. The HTTP server wraps this.

A simulation uses it directly. It has the controls of `Sandbox` (`faults`, `ledger`, `clock`,
`render_time`, `advance`, `add_template` and the rest), and the same invoice template:

    service = Service(Timeline(StoppedClock()), draw=draw_stub, seed=1)
    status, headers, body = service.handle("GET", "/v1/fonts", {}, {"Authorization": ...}, b"")

- `Timeline(StoppedClock())` advances only by `advance`, `clock.begin_wait` and `handle`.
- `draw_stub` returns a few bytes instead of a drawn PDF. `seed` fixes every id.
- `handle` advances the clock until the response is ready. It raises `ConnectionDropped` for a
  dropped or truncated response, and `TimeoutError` after `timeout`, while the server continues.
- `start` takes the same request without advancing the clock, so requests can overlap. It
  returns an `Exchange`, whose `response` is None until the clock has reached it.
  `timeline.advance_to(timeline.next_due())` runs the server's next action.
- Webhooks go to `backend.send_webhook`, which discards them by default.
"""

import email.utils
import functools
import json
import math
from collections.abc import Callable, Mapping
from datetime import datetime
from random import Random
from uuid import UUID

import attrs

from pagr.testing import _routes
from pagr.testing._backend import Backend, DrawFunction
from pagr.testing._controls import Controls
from pagr.testing._faults import Fault
from pagr.testing._ledger import LoggedRequest
from pagr.testing._responses import JSON_TYPE, Response, encode_json
from pagr.testing._templates import INVOICE_ID, sample_invoice
from pagr.testing._timeline import Timeline

# The response that `faults.truncate` truncates when the request was not applied.
_UNAPPLIED_RESPONSE = Response(200, {}, b'{"status": "ok"}')


class ConnectionDropped(ConnectionError):
    """The response was dropped or truncated."""


@attrs.define(eq=False)
class Exchange:
    """One request, and its response once that is ready."""

    request: LoggedRequest
    received: datetime
    fault: Fault
    response: Response | None = None
    # The monotonic time at which the last document is finished, while a render is in progress.
    rendering_until: float | None = None
    # Called when `response` or `rendering_until` is set.
    on_change: Callable[[], object] = lambda: None

    @property
    def lost(self) -> bool:
        """True if the connection closes before the client has the whole response."""
        return self.fault.kind in ("drop", "truncate")


class Service(Controls):
    def __init__(self, timeline: Timeline, *, draw: DrawFunction, seed: int | None = None) -> None:
        self.timeline = timeline
        self.backend = Backend(self.timeline, draw)
        if seed is not None:
            rng = Random(f"ids {seed}")
            self.backend.generate_id = lambda: UUID(int=rng.getrandbits(128), version=4)
        super().__init__(self.backend)
        self.add_template(
            INVOICE_ID,
            name="Invoice",
            required=["Number", "Customer", "Lines", "Total"],
            name_pattern="Invoice-{{Number}}{{IdempotencyToken}}",
            sample_data=sample_invoice(),
        )

    def handle(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        body: bytes,
        *,
        timeout: float = math.inf,
    ) -> tuple[int, dict[str, str], bytes]:
        """Return the status, headers and body, advancing the clock until they are ready."""
        deadline = self.timeline.monotonic() + timeout
        exchange = self.start(method, path, query, headers, body)
        while exchange.response is None:
            if self.timeline.next_due() > deadline:
                self.timeline.advance_to(deadline)
                raise TimeoutError
            self.timeline.advance_to(self.timeline.next_due())
        if exchange.lost:
            raise ConnectionDropped
        return exchange.response.status, exchange.response.headers, exchange.response.body

    def start(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        body: bytes,
    ) -> Exchange:
        """Accept a request without advancing the clock. Work that takes time is scheduled."""
        lowercase_headers = {name.lower(): value for name, value in headers.items()}
        request = LoggedRequest(
            method=method, path=path, query=dict(query), headers=lowercase_headers, body=body
        )
        with self.timeline.lock_state():
            self.ledger.requests.append(request)
            organisation = _routes.get_organisation(self.backend, request).name
            fault = self.backend.active_faults.select_fault(
                request, organisation, self.timeline.monotonic()
            )
            exchange = Exchange(request, self.timeline.get_server_time(), fault)
            if fault.after or fault.kind == "trickle":
                self._apply_request(exchange)
            elif fault.kind == "delay":
                self.timeline.call_later(fault.seconds, lambda: self._apply_request(exchange))
            else:
                self._set_response(exchange, _UNAPPLIED_RESPONSE)
        return exchange

    def _apply_request(self, exchange: Exchange) -> None:
        result = _routes.dispatch_request(self.backend, exchange.request, exchange.received)
        if isinstance(result, Response):
            self._complete_request(exchange, result)
            return
        batch = result.batch

        def render_document(index: int) -> None:
            self.backend.render_document(batch, index)
            if index + 1 == len(batch.inputs):
                exchange.rendering_until = None
                self._complete_request(exchange, result.build_response(batch))

        for index in range(len(batch.inputs)):
            if batch.render_time:
                action = functools.partial(render_document, index)
                due = self.timeline.call_later((index + 1) * batch.render_time, action)
            else:
                render_document(index)
        if batch.render_time:
            exchange.rendering_until = due
            exchange.on_change()

    def _complete_request(self, exchange: Exchange, response: Response) -> None:
        edit_response = self.backend.active_faults.edit_response
        if edit_response and response.headers.get("content-type") == JSON_TYPE:
            value = json.loads(response.body)
            edit_response(value)
            response = attrs.evolve(response, body=encode_json(value))
        if exchange.fault.kind == "delay" and exchange.fault.after:
            self.timeline.call_later(
                exchange.fault.seconds, lambda: self._set_response(exchange, response)
            )
        else:
            self._set_response(exchange, response)

    def _set_response(self, exchange: Exchange, response: Response) -> None:
        response = exchange.fault.response or response
        now = self.timeline.time() + self.timeline.skew + self.backend.active_faults.date_offset
        headers = {"date": email.utils.formatdate(now, usegmt=True)} | response.headers
        exchange.response = attrs.evolve(response, headers=headers)
        exchange.on_change()
