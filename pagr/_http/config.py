"""The unvalidated arguments of a client's constructor. They are also a client's pickled state."""

import os
import ssl
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from pagr._http.clock import Clock
from pagr._http.error_codes import CodeKind
from pagr._http.response_info import ResponseEvent

if TYPE_CHECKING:
    from pagr._http.retry import RetryEvent


# No repr: the key, the headers and the proxy's URL can be secret.
@attrs.frozen(kw_only=True, eq=False, repr=False)
class ClientConfig:
    api_key: str | None
    base_url: str | None
    timeout: float | None
    max_retries: int
    render_budget: float
    max_connections: int
    transport: Any
    verify: bool | str | os.PathLike[str] | ssl.SSLContext
    proxy: str | None
    headers: Mapping[str, str] | None
    on_retry: Callable[[RetryEvent], object] | None
    on_response: Callable[[ResponseEvent], object] | None
    error_codes: Mapping[str, CodeKind] | None
    clock: Clock | None
