"""Injected failures, and other behaviour that the hosted API might have."""

import collections
from collections.abc import Callable, Mapping
from random import Random
from typing import Any, Literal, TypedDict, Unpack

import attrs

from pagr.testing._fields import TOKEN_FIELD
from pagr.testing._ledger import LoggedRequest
from pagr.testing._responses import Response, build_error_response, build_json_response

_FAULT_MESSAGE = "Injected fault."


class Target(TypedDict, total=False):
    method: str | None
    path: str
    times: int
    after: bool


@attrs.define
class Fault:
    """The failure of one request."""

    kind: Literal["none", "fail", "delay", "trickle", "truncate", "drop"]
    seconds: float = 0.0
    response: Response | None = None
    method: str | None = None
    path: str = "*"
    times: int = 1
    after: bool = False


_NO_FAULT = Fault("none", after=True)
_RATE_LIMITED = Fault("fail", response=build_error_response(429, "RateLimit", "Slow down."))
_RANDOM_FAULTS = (
    Fault("drop"),
    Fault("drop", after=True),
    Fault("fail", response=build_error_response(502, "SandboxFault", _FAULT_MESSAGE)),
    Fault("fail", response=build_error_response(504, "SandboxFault", _FAULT_MESSAGE), after=True),
    Fault("truncate", after=True),
    _RATE_LIMITED,
)


@attrs.define
class ActiveFaults:
    """The settings that `Faults` changes. The defaults describe a server with no faults."""

    queued: list[Fault] = attrs.Factory(list)
    rate_limit: tuple[int, float] | None = None
    recent_requests: dict[str, collections.deque[float]] = attrs.Factory(dict)
    random: tuple[float, Random] | None = None
    rename: Callable[[str], str] | None = None
    format_value: Callable[[Any], str] | None = None
    dropped_placeholders: set[str] = attrs.Factory(set)
    warn_on_missing_placeholder: bool = False
    published_patch_status: int | None = None
    list_lag: float = 0.0
    date_offset: float = 0.0
    stamp_at_start: bool = False
    stamp_digits: int = 7
    webhook_copies: int = 1
    reorder_webhooks: bool = False
    ignore_filters: bool = False
    ignore_sorting: bool = False
    edit_response: Callable[[Any], object] | None = None

    def select_fault(self, request: LoggedRequest, organisation: str, now: float) -> Fault:
        """Return the fault for `request`, and count it against that fault's `times`."""
        for fault in self.queued:
            if fault.times > 0 and request.matches(fault.method, fault.path):
                fault.times -= 1
                return fault
        if self._exceeds_rate_limit(request, organisation, now):
            return _RATE_LIMITED
        if self.random and _is_render(request):
            rate, rng = self.random
            if rng.random() < rate:
                return rng.choice(_RANDOM_FAULTS)
        return _NO_FAULT

    def _exceeds_rate_limit(self, request: LoggedRequest, organisation: str, now: float) -> bool:
        if not self.rate_limit:
            return False
        max_requests, window = self.rate_limit
        category = "/".join([organisation, request.method, *request.path.split("/")[:3]])
        recent = self.recent_requests.setdefault(category, collections.deque())
        while recent and recent[0] <= now - window:
            recent.popleft()
        if len(recent) >= max_requests:
            return True
        recent.append(now)
        return False


def _is_render(request: LoggedRequest) -> bool:
    return request.matches("POST", "/v1/render/*") and not request.path.endswith("/validate")


@attrs.define(eq=False, repr=False)
class Faults:
    """Injects faults into the sandbox.

    `fail`, `delay`, `trickle`, `truncate` and `drop` affect the next `times` requests (default 1)
    that match `method` and the glob `path`. With `after=True` the request is applied and charged
    first. Otherwise it is never applied, except with `delay` and `trickle`. If several faults
    match, the oldest is used. Every other fault lasts until `clear`.
    """

    _active: ActiveFaults = attrs.field(init=False, factory=ActiveFaults)

    def fail(
        self,
        status: int,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        *,
        code: str = "SandboxFault",
        **target: Unpack[Target],
    ) -> None:
        """Respond with `status`. `body` is bytes, text or JSON; by default an error with `code`."""
        if body is None:
            response = build_error_response(status, code, _FAULT_MESSAGE)
        elif isinstance(body, bytes | str):
            response = Response(status, {}, body.encode() if isinstance(body, str) else body)
        else:
            response = build_json_response(body, status)
        response.headers.update({name.lower(): value for name, value in (headers or {}).items()})
        self._active.queued.append(Fault("fail", response=response, **target))

    def delay(self, seconds: float, **target: Unpack[Target]) -> None:
        """Apply the request and respond after `seconds`, even if the client has timed out."""
        self._active.queued.append(Fault("delay", seconds, **target))

    def trickle(self, seconds: float, **target: Unpack[Target]) -> None:
        """Apply the request, and send the response body over `seconds` of real time."""
        self._active.queued.append(Fault("trickle", seconds, **target))

    def truncate(self, **target: Unpack[Target]) -> None:
        """Close the connection halfway through the body."""
        self._active.queued.append(Fault("truncate", **target))

    def drop(self, **target: Unpack[Target]) -> None:
        """Close the connection with no response."""
        self._active.queued.append(Fault("drop", **target))

    def rate_limit(self, requests: int, window: float = 60.0) -> None:
        """Respond 429 after `requests` requests to one endpoint category in `window` seconds."""
        self._active.rate_limit = (requests, window)

    def random(self, rate: float, seed: int = 0) -> None:
        """Make the fraction `rate` (0 to 1) of render requests fail, each in one of six ways.

        Not applied: dropped, 502 or 429. Applied and charged: dropped, 504 or truncated.
        """
        if not 0 <= rate <= 1:
            raise ValueError(f"rate must be from 0 to 1, got {rate!r}")
        self._active.random = (rate, Random(seed))

    def rename(self, function: Callable[[str], str] | None) -> None:
        """Pass each new document's name through `function`, such as `str.lower`. None clears it."""
        self._active.rename = function

    def format_values(self, function: Callable[[Any], str] | None) -> None:
        """Format each value in a name with `function` instead of `str`. None clears it.

        It receives the JSON value, with a fraction as a `Decimal`, and `{{today}}` as `YYYY-MM-DD`.
        """
        self._active.format_value = function

    def drop_placeholder(self, field: str = TOKEN_FIELD) -> None:
        """Fill the name pattern's placeholder for `field` with nothing, whatever the data has."""
        self._active.dropped_placeholders.add(field)

    def warn_on_missing_placeholder(self) -> None:
        """Report a MissingBinding warning for each name placeholder whose field the data lacks.

        The warning blocks a production key. A test key still renders the document.
        """
        self._active.warn_on_missing_placeholder = True

    def lock_published_versions(self, status: int = 400) -> None:
        """Respond with `status` to a request that changes a published version's name pattern."""
        self._active.published_patch_status = status

    def list_lag(self, seconds: float) -> None:
        """List a document only `seconds` after its render ended. Fetching it by id works."""
        self._active.list_lag = seconds

    def date_offset(self, seconds: float) -> None:
        """Set the `Date` header `seconds` ahead of the clock that `renderedAt` comes from."""
        self._active.date_offset = seconds

    def stamp(self, at: Literal["start", "end"], digits: int = 7) -> None:
        """Set `renderedAt` to the request's arrival, or the end of that document's render.

        It is truncated to `digits` fraction digits, so 0 gives whole seconds.
        """
        if at not in ("start", "end"):
            raise ValueError(f"at must be 'start' or 'end', got {at!r}")
        if digits not in range(8):
            raise ValueError(f"digits must be from 0 to 7, got {digits!r}")
        self._active.stamp_at_start, self._active.stamp_digits = at == "start", digits

    def repeat_webhooks(self, times: int) -> None:
        """Send each webhook `times` times in total, with the same `X-Pagr-Delivery`."""
        if times < 1:
            raise ValueError(f"times must be >= 1, got {times!r}")
        self._active.webhook_copies = times

    def reorder_webhooks(self) -> None:
        """Buffer a job's webhooks until it ends, and then send them in reverse order."""
        self._active.reorder_webhooks = True

    def ignore_filters(self) -> None:
        """Ignore the filters and `search` of list requests."""
        self._active.ignore_filters = True

    def ignore_sorting(self) -> None:
        """Ignore `sortBy` and `sortDirection` in list requests."""
        self._active.ignore_sorting = True

    def edit_answers(self, function: Callable[[Any], object] | None) -> None:
        """Let `function` change each JSON response in place before it is sent. None clears it.

        It receives a dict, or a list for the fonts. Errors are included, but not those of `fail`.
        """
        self._active.edit_response = function

    def clear(self) -> None:
        """Remove every fault."""
        self._active = ActiveFaults()
