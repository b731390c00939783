"""The validated settings of one client or view, and the state that it keeps between calls."""

import collections
import copy
import functools
import os
import re
import ssl
from collections.abc import Callable, Mapping
from typing import Any, Self
from uuid import UUID

import attrs
import httpx

from pagr._errors import PagrValueError
from pagr._generated.api import DEFAULT_BASE_URL
from pagr._generated.enums import RenderEnvironment
from pagr._http.clock import CLOCKS_BY_BASE_URL, Clock
from pagr._http.config import ClientConfig
from pagr._http.error_codes import build_code_table
from pagr._http.headers import ClientHeaders, build_call_headers
from pagr._http.server_clock import ServerClock
from pagr._redaction import OpaqueStruct, Secret
from pagr._serialization import parameters
from pagr._serialization.call import Call

DEFAULT_TIMEOUT = 30.0
_ENVIRONMENTS_BY_KEY_PREFIX = {
    "pagr_test_": RenderEnvironment.TEST,
    "pagr_prod_": RenderEnvironment.PRODUCTION,
}


class ClientState:
    """Shared by a client and its views. Higher layers key their per-client state by it, weakly."""


class _Credentials(OpaqueStruct, kw_only=True):
    """An API key and what is derived from it. A change of key replaces the whole object."""

    key: Secret
    environment: RenderEnvironment | None
    scope: str
    header: tuple[bytes, bytes]


class Session:
    def __init__(self, config: ClientConfig) -> None:
        self.config = config
        if config.base_url is None:
            base_url = os.environ.get("PAGR_BASE_URL", "").strip() or DEFAULT_BASE_URL
            self.base_url = _validate_base_url("PAGR_BASE_URL", base_url)
        else:
            self.base_url = _validate_base_url("base_url", config.base_url)
        timeout = config.timeout
        self.timeout = None if timeout is None else parameters.validate_seconds("timeout", timeout)
        self.max_retries = int(parameters.format_integer("max_retries", config.max_retries, 0))
        self.render_budget = parameters.validate_seconds("render_budget", config.render_budget)
        self.error_codes = build_code_table(config.error_codes)
        self.on_retry = validate_hook("on_retry", config.on_retry)
        self.on_response = validate_hook("on_response", config.on_response)
        self.clock = config.clock or CLOCKS_BY_BASE_URL.get(self.base_url) or Clock()
        self._headers = ClientHeaders(_parse_url(self.base_url).netloc, {}).add_headers(
            config.headers
        )
        # The session that this one is a view of. A view without credentials uses its parent's.
        self.parent: Session | None = None
        self._own_credentials: _Credentials | None = None
        if config.api_key is not None:
            self.set_api_key(config.api_key)
        elif os.environ.get("PAGR_API_KEY", "").strip():
            self.set_api_key(os.environ["PAGR_API_KEY"], name="PAGR_API_KEY")
        else:
            raise PagrValueError("api_key is missing: pass it, or set PAGR_API_KEY")

        # Views share these.
        self.client_state = ClientState()
        self.server_clock = ServerClock(self.clock)
        # The documents that this client has returned. None can belong to a lost response.
        self.delivered_document_ids = collections.deque[UUID | None](maxlen=10_000)

    def create_view(self, *, timeout: float | None, headers: Mapping[str, str] | None) -> Self:
        view = copy.copy(self)
        view.parent, view._own_credentials = self, None
        if timeout is not None:
            view.timeout = parameters.validate_seconds("timeout", timeout)
        view._headers = self._headers.add_headers(headers)
        return view

    def set_api_key(self, value: object, *, name: str = "api_key") -> None:
        if value is None or (isinstance(value, str) and not value.strip()):
            raise PagrValueError(f"{name} is missing: it is None or blank")
        if not isinstance(value, str) or not re.fullmatch(r"\s*[!#-&(-~]+\s*", value):
            raise PagrValueError(
                f"{name} is malformed: it must be ASCII, with no spaces, quotes or 'Bearer' prefix"
            )
        key = Secret(value.strip())
        environment = _ENVIRONMENTS_BY_KEY_PREFIX.get(key.value[:10])
        self._own_credentials = _Credentials(
            key=key,
            environment=environment,
            scope=f"{environment or 'other'} {self.base_url}",
            header=(b"Authorization", f"Bearer {key.value}".encode()),
        )

    def _get_credentials(self) -> _Credentials:
        session = self
        while session._own_credentials is None:
            assert session.parent is not None
            session = session.parent
        return session._own_credentials

    @property
    def key(self) -> Secret:
        """The API key. `set_api_key` creates a new object, so its identity reveals a change."""
        return self._get_credentials().key

    @property
    def environment(self) -> RenderEnvironment | None:
        return self._get_credentials().environment

    @property
    def scope(self) -> str:
        """The environment and the server that renders go to. A journal keeps scopes separate."""
        return self._get_credentials().scope

    @property
    def secrets(self) -> list[Secret]:
        """The values to redact from the server's messages."""
        return [self._get_credentials().key, *self._headers.secrets]

    def export_config(self) -> ClientConfig:
        """Return the config of an equal client, independent of the environment and directory."""
        verify = self.config.verify
        if isinstance(verify, ssl.SSLContext):
            raise PagrValueError("an SSLContext cannot be copied: pass the CA file as verify")
        return attrs.evolve(
            self.config,
            api_key=self.key.value,
            base_url=self.base_url,
            timeout=self.timeout,
            verify=verify if isinstance(verify, bool) else os.path.abspath(verify),
            headers=self._headers.export_extra_headers(),
            error_codes=dict(self.config.error_codes or {}),
        )

    def get_max_render_seconds(self, document_count: int) -> float:
        """Return how long the server may take, once it has received the request."""
        return self.render_budget * 1.25 * document_count

    def resolve_timeout(self, timeout: float | None, default: float = DEFAULT_TIMEOUT) -> float:
        """Return the call's `timeout`, or else the client's, or else `default`."""
        if timeout is not None:
            return parameters.validate_seconds("timeout", timeout)
        return default if self.timeout is None else self.timeout

    def build_request(self, call: Call[Any]) -> httpx.Request:
        # With `stream`, httpx adds no headers of its own, and copies nothing.
        request = httpx.Request(
            call.route.method,
            _parse_url(self.base_url + call.path + (call.query and "?") + call.query),
            headers=[*self._headers.raw, self._get_credentials().header, *build_call_headers(call)],
            stream=httpx.ByteStream(call.body or b""),
        )
        request.headers.encoding = "utf-8"  # Otherwise httpx decodes every header to detect it.
        request.read()
        return request


def validate_hook(name: str, hook: Callable[..., object] | None) -> Callable[..., object] | None:
    if hook is not None and not callable(hook):
        raise parameters.build_argument_error(name, "a function", hook)
    return hook


@functools.lru_cache(maxsize=256)
def _parse_url(text: str) -> httpx.URL:
    try:
        return httpx.URL(text)
    except httpx.InvalidURL, ValueError:
        pass
    raise PagrValueError("base_url and the arguments must form a valid URL of less than 64 kB")


def _validate_base_url(name: str, value: object) -> str:
    """The message omits the value, which may contain a password or be a misplaced API key."""
    text = parameters.validate_text(name, value).strip()
    try:
        url = httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.raw_host and 0 <= (url.port or 0) < 65536
    except httpx.InvalidURL, ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s?#@]", text):
        raise PagrValueError(
            f"{name} must have the form https://host or https://host/prefix, "
            "with no query or credentials"
        )
    return str(url).rstrip("/")
