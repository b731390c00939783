"""Makes the requests of `pagr check` on the client's own connections, and keeps raw responses."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs

from pagr import PagrApiClient, PagrDecodeError, PagrError
from pagr._http.effects import Flow, Sleep
from pagr._http.request import send_request
from pagr._serialization.call import Call, RawResponse

_IDENTIFIER = re.compile(r"(?!pagr_|whsec_)[A-Za-z_$@][\w$@]{0,39}", re.ASCII)


@attrs.frozen
class CheckResult:
    name: str
    status: Literal["passed", "failed", "not_tested"]
    detail: str


class NotTestedError(Exception):
    """The reason why an assumption could not be tested."""


class RequestFailedError(NotTestedError):
    def __init__(self, error: PagrError) -> None:
        # Not the error's message, which quotes the server's.
        code = error.code and redact_identifier(error.code)
        parts = [type(error).__name__, error.status_code, code]
        super().__init__(f"a request failed ({' '.join(str(part) for part in parts if part)})")
        self.error = error


# Whether a check passed, and what it observed.
type Finding = tuple[bool, str]


def run_check(name: str, check: Callable[..., Finding], *arguments: object) -> CheckResult:
    try:
        passed, detail = check(*arguments)
    except NotTestedError as reason:
        return CheckResult(name, "not_tested", str(reason))
    return CheckResult(name, "passed" if passed else "failed", detail)


def redact_identifier(text: object) -> str:
    """Return a field name, error code or enum value. Any other text may be data, and is hidden."""
    return str(text) if _IDENTIFIER.fullmatch(str(text)) else "(not shown)"


@attrs.frozen(repr=False)
class ProbeResponse[T]:
    headers: Mapping[str, str]
    body: bytes
    decoded: T | None = None
    # Why the SDK cannot decode it.
    problem: str | None = None

    @property
    def value(self) -> T:
        if self.decoded is None:
            raise NotTestedError("a response that it needs cannot be read")
        return self.decoded


class Probe:
    def __init__(self, client: PagrApiClient) -> None:
        self._driver, self.session = client._driver, client._session
        self.failure_count = 0

    def send_call[T](
        self, call: Call[T], *, expected_status: int | None = None
    ) -> ProbeResponse[T]:
        """Raises `RequestFailedError`. `expected_status` is not counted as a failure."""

        def decode_response(raw: RawResponse) -> ProbeResponse[T]:
            try:
                return ProbeResponse(raw.headers, raw.body, decoded=call.decode(raw))
            except PagrDecodeError as error:
                if raw.status >= 300:
                    raise
                return ProbeResponse(raw.headers, raw.body, problem=error.message)

        probe_call: Call[Any] = attrs.evolve(call, decode=decode_response)  # type: ignore[arg-type]
        timeout = self.session.get_max_render_seconds(2) if call.route.writes else None
        try:
            response: ProbeResponse[T] = self._driver.run(
                send_request(self.session, probe_call, timeout)
            )
        except PagrError as error:
            self.failure_count += expected_status is None or error.status_code != expected_status
            raise RequestFailedError(error) from None
        return response

    def get_monotonic_time(self) -> float:
        return self.session.clock.monotonic()

    def sleep(self, seconds: float) -> None:
        def sleep_flow() -> Flow[None]:
            yield Sleep(seconds)

        self._driver.run(sleep_flow())
