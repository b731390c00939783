"""The request headers, apart from `Authorization`."""

import re
from collections.abc import Mapping
from typing import Any

from pagr._errors import PagrValueError
from pagr._http.response_info import REQUEST_ID_HEADERS
from pagr._redaction import Secret
from pagr._serialization import parameters
from pagr._serialization.call import Call
from pagr._version import __version__

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# The API key, and the headers that determine routing, framing and content negotiation.
_RESERVED_HEADERS = re.compile(
    "authorization|host|accept(-encoding)?|content-(type|length|encoding)|transfer-encoding",
    re.IGNORECASE,
)

# Maps each lower-case name to the name as it was provided, and its value.
type _ExtraHeaders = Mapping[str, tuple[str, Secret]]


class ClientHeaders:
    """The headers that every request of a client or view has."""

    def __init__(self, host: bytes, extra_headers: _ExtraHeaders) -> None:
        self._host, self._extra_headers = host, extra_headers
        self.raw = [(b"Host", host), (b"Accept-Encoding", b"gzip")]
        if "user-agent" not in extra_headers:
            self.raw.append((b"User-Agent", f"pagr-client-python/{__version__}".encode()))
        self.raw += [(name.encode(), text.value.encode()) for name, text in extra_headers.values()]
        # A request id is sent in order to be echoed, so it is not redacted.
        self.secrets = [
            value for name, (_, value) in extra_headers.items() if name not in REQUEST_ID_HEADERS
        ]

    def add_headers(self, headers: object) -> ClientHeaders:
        """Return a copy with the user's `headers`, which replace any of the same name."""
        if headers is None:
            return self
        if not isinstance(headers, Mapping):
            raise parameters.build_argument_error("headers", "a mapping", headers)
        merged = dict(self._extra_headers)
        for name, value in headers.items():
            if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
                raise PagrValueError("headers has a key that is not a valid header name")
            if _RESERVED_HEADERS.fullmatch(name):
                raise PagrValueError(f"headers cannot set {name}, which the client sets itself")
            if not isinstance(value, str) or not re.fullmatch(r"[\t -~]*", value.strip()):
                raise PagrValueError(f"headers[{name!r}] must be a str of one line of ASCII")
            merged[name.lower()] = name, Secret(value.strip())
        return ClientHeaders(self._host, merged)

    def export_extra_headers(self) -> dict[str, str]:
        return {name: secret.value for name, secret in self._extra_headers.values()}


def build_call_headers(call: Call[Any]) -> list[tuple[bytes, bytes]]:
    headers = [(b"Accept", call.route.accept.encode())]
    if call.body is not None:
        headers.append((b"Content-Type", call.content_type.encode()))
    if call.route.method != "GET":
        headers.append((b"Content-Length", b"%d" % len(call.body or b"")))
    if call.headers:
        headers += [(name.encode(), value.encode()) for name, value in call.headers.items()]
    return headers
