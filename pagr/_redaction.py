"""Keeps API keys, signed URLs and document data out of messages, log records and error reports."""

import contextlib
import contextvars
import json
import logging
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from typing import cast

import msgspec

_SECRET = re.compile(r"(?:pagr_(?:test|prod)|whsec)_\S+|(?<=Bearer )\S+")
_URL = re.compile(r"(\w+://)(?:[^\s/@]*@)?([^\s/?#]*)\S*")
# An idempotency token in a document name, with its separator, which a server may have replaced.
IDEMPOTENCY_TOKEN = re.compile(r"[-_ ]?(pagr[a-z2-7]{16})", re.ASCII | re.IGNORECASE)
_CONNECTION_STRING = re.compile("://|password|[@=]")
_BYTES_LITERAL = re.compile(r"\bb(['\"]).*", re.DOTALL)
_JSON_STRING = re.compile(rb'"([^"\\]*+(?:\\.[^"\\]*+)*+)"(\s*:)?')
# Redacting shorter values would also match ordinary words.
_MIN_REDACTED_LENGTH = 5
# The modules whose variables hold a request's headers as unescaped bytes, or a half-open socket.
_TRANSPORT_MODULES = re.compile(
    r"(httpx2?|httpcore2?|h11|socket|ssl"
    r"|pagr\._transport\.(connections|sockets)|pagr_async\._sockets)\b"
)

# True while the SDK is inside httpcore.
inside_transport = contextvars.ContextVar("pagr_inside_transport", default=False)


class OpaqueStruct(msgspec.Struct, eq=False):
    """An internal record whose repr shows no field, since error reporters send each frame's reprs.

    It is not an attrs class, because defining one costs much more at import.
    """

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class Secret(OpaqueStruct, weakref=True):
    """An API key, a webhook secret or a header value. It is compared and hashed by identity."""

    value: str


class _RedactedStr(str):
    __slots__ = ()

    def __repr__(self) -> str:
        return "'***'"


def hide_password[T](location: T) -> T:
    """Return an equal path or URL, whose repr is `***` if it may contain a password."""
    if isinstance(location, str) and _CONNECTION_STRING.search(location):
        return cast("T", _RedactedStr(location))
    return location


def remove_idempotency_token(text: str) -> str:
    return IDEMPOTENCY_TOKEN.sub("", text)


def redact_secrets(text: str, secrets: Iterable[Secret]) -> str:
    for secret in secrets:
        if len(secret.value) >= _MIN_REDACTED_LENGTH:
            text = text.replace(secret.value, "***")
    return text


def redact_text(
    text: str, *, secrets: Iterable[Secret] = (), body: bytes | None = None, limit: int = 300
) -> str:
    """Return `text` on one line, without secrets, URL paths or the strings of the JSON `body`."""
    text = _SECRET.sub("***", redact_secrets(text, secrets))[: limit * 8]
    if body and text:
        text = _redact_json_values(text, body)
    text = _URL.sub(r"\1\2/***", text)
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _redact_json_values(text: str, body: bytes) -> str:
    encoded = text.encode(errors="replace")
    for match in _JSON_STRING.finditer(body):
        value, is_key = match.groups()
        if not is_key and len(value) >= _MIN_REDACTED_LENGTH:
            encoded = encoded.replace(value, b"***")
            if b"\\" in value:  # The server may quote the value unescaped.
                unescaped = json.loads(b'"%b"' % value, strict=False)
                if len(unescaped) >= _MIN_REDACTED_LENGTH:
                    encoded = encoded.replace(unescaped.encode(errors="replace"), b"***")
    return encoded.decode(errors="replace")


def list_exception_chain(
    error: BaseException | None, handled: BaseException | None = None
) -> list[BaseException]:
    """Return `error`, followed by its causes and contexts.

    `handled` is the caller's own exception, if the call was made in an `except` block. The list
    ends before it.
    """
    chain: list[BaseException] = []
    while error is not None and error is not handled and not any(error is e for e in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def redact_exception_chain(
    error: BaseException | None, secrets: list[Secret], handled: BaseException | None
) -> BaseException | None:
    """Redact a library's exception in place, and return it, or None if it is unsafe to chain.

    HTTP parsers quote the bytes that they fail on, and a transport's frames hold the key.
    """
    previous = None
    for cause in list_exception_chain(error, handled):
        cause.__traceback__ = None
        cause.args = tuple(
            redact_text(_BYTES_LITERAL.sub("***", arg), secrets=secrets)
            if isinstance(arg, str)
            else arg
            for arg in cause.args
        )
        description = f"{cause} {cause!r}"
        # Some of aiohttp's errors print the whole request, from attributes of their own.
        if redact_secrets(description, secrets) != description:
            if previous is None:
                return None
            previous.__cause__ = previous.__context__ = None
            break
        previous = cause
    return error


def clear_transport_frames(error: BaseException, handled: BaseException | None) -> None:
    """Clear the variables that hold the API key from a propagating exception, such as Ctrl-C."""
    for cause in list_exception_chain(error, handled):
        for frame, _ in traceback.walk_tb(cause.__traceback__):
            if _TRANSPORT_MODULES.match(frame.f_globals.get("__name__", "")):
                with contextlib.suppress(RuntimeError):  # The frame is still running.
                    frame.clear()


@contextlib.contextmanager
def clear_frames_on_error() -> Iterator[None]:
    """If the block raises, clear the variables of the functions that it called."""
    handled = sys.exception()
    try:
        yield
    except BaseException as error:
        for cause in list_exception_chain(error, handled):
            traceback.clear_frames(cause.__traceback__)
        raise


def _strip_event_details(record: logging.LogRecord) -> bool:
    if inside_transport.get():
        record.msg, record.args = str(record.msg).partition(" ")[0], ()
    return True


# At DEBUG, httpcore logs response headers, which hold signed URLs and document names, and the
# password of a SOCKS proxy. After `httpx2.alias_httpx()`, httpcore is httpcore2.
for _package in ("httpcore", "httpcore2"):
    for _module in ("http11", "http2", "socks"):
        logging.getLogger(f"{_package}.{_module}").addFilter(_strip_event_details)
