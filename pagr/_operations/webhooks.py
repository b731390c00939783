"""Verifies and parses the events that a job POSTs to its callback URL."""

import contextlib
import datetime as dt
import hashlib
import hmac
import math
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import attrs
import msgspec

from pagr._errors import PagrDecodeError, PagrSignatureError, PagrValueError
from pagr._generated import wire
from pagr._generated.constants import WebhookHeader
from pagr._generated.models import RenderCompletion, RenderProgress
from pagr._generated.webhooks import PAYLOADS, WebhookPayload
from pagr._redaction import Secret
from pagr._serialization import decoder, encoder, parameters
from pagr._serialization.model import get_wire_name

SIGNATURE_HEADER = WebhookHeader.X_PAGR_SIGNATURE
EVENT_HEADER = WebhookHeader.X_PAGR_EVENT
DELIVERY_HEADER = WebhookHeader.X_PAGR_DELIVERY
DEFAULT_TOLERANCE = 300.0
"""The maximum difference, in seconds, between a signature's timestamp and the current time."""

_DOCUMENT_FIELD = get_wire_name(RenderProgress, "document")
_NULL = msgspec.Raw(b"null")
# WSGI's environ, which is Django's `request.META`, has X-Pagr-Event as HTTP_X_PAGR_EVENT.
_CANONICAL_HEADER_NAMES = {
    variant.lower(): name
    for name in (SIGNATURE_HEADER, EVENT_HEADER, DELIVERY_HEADER)
    for variant in (name, "HTTP_" + name.replace("-", "_"))
}


class Headers(Protocol):
    def items(self) -> Iterable[tuple[Any, Any]]: ...


@attrs.frozen
class WebhookEvent:
    """A verified delivery. Events can be lost, repeated and reordered, so confirm by polling."""

    delivery_id: str
    """Identical for a redelivery, so that duplicates can be discarded."""
    kind: str | None
    """The `X-Pagr-Event` header, such as `render.completed`."""
    payload: WebhookPayload | None
    """None for a kind of event that this version of the SDK does not know."""
    body: bytes = attrs.field(repr=False)
    """The raw body."""


def receive_webhook(
    body: bytes | str,
    headers: Headers | Iterable[tuple[Any, Any]],
    secret: str,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    now: float | dt.datetime | None = None,
) -> WebhookEvent:
    """Verify a delivery and parse it, from the raw body and any framework's headers.

    `headers` can be a mapping, a WSGI environ such as Django's `request.META`, or ASGI's pairs.
    Raises `PagrSignatureError` if it cannot be verified, and `PagrDecodeError` if a known kind of
    event does not match its schema. A new kind of event is not an error.
    """
    # Error reporters send each frame's variables. WSGI's headers can hold the environment too.
    key, webhook_headers = Secret(secret), _extract_webhook_headers(headers)
    del secret, headers
    if webhook_headers is None:
        raise PagrValueError("headers must be a mapping or an iterable of (name, value) pairs")
    raw_body = _to_bytes(body)
    _verify_signature(
        raw_body, webhook_headers.get(SIGNATURE_HEADER), key, tolerance=tolerance, now=now
    )
    kind = webhook_headers.get(EVENT_HEADER, "").lower() or None
    payload: WebhookPayload | None = None
    if kind is not None and kind in PAYLOADS:
        payload = _decode_payload(raw_body, PAYLOADS[kind])._build()
    elif kind is None:
        with contextlib.suppress(PagrDecodeError):
            payload = parse_callback(raw_body)
    delivery_id = webhook_headers.get(DELIVERY_HEADER) or hashlib.sha256(raw_body).hexdigest()
    return WebhookEvent(delivery_id=delivery_id, kind=kind, payload=payload, body=raw_body)


def verify_signature(
    body: bytes | str,
    signature_header: str | None,
    secret: str,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    now: float | dt.datetime | None = None,
) -> None:
    """Check in constant time that Pagr signed this raw body, or raise `PagrSignatureError`.

    A blank secret is a plain `ValueError`: it is a configuration error, not a bad request.
    """
    key = Secret(secret)
    del secret
    _verify_signature(body, signature_header, key, tolerance=tolerance, now=now)


def parse_signed_callback(
    body: bytes | str,
    signature_header: str | None,
    secret: str,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    now: float | dt.datetime | None = None,
) -> RenderProgress | RenderCompletion:
    """`verify_signature`, then `parse_callback`. `receive_webhook` also returns the delivery id."""
    key = Secret(secret)
    del secret
    _verify_signature(body, signature_header, key, tolerance=tolerance, now=now)
    return parse_callback(body)


def parse_callback(payload: Mapping[str, Any] | bytes | str) -> RenderProgress | RenderCompletion:
    """Parse an event without verifying it. Raises `PagrDecodeError` if it is neither known kind."""
    raw_body = (
        _to_bytes(payload)
        if isinstance(payload, _Body)
        else encoder.encode_json("payload", payload, max_size=math.inf)
    )
    has_document = (
        _decode_payload(raw_body, dict[str, msgspec.Raw]).get(_DOCUMENT_FIELD, _NULL) != _NULL
    )
    wire_type = wire.RenderProgress if has_document else wire.RenderCompletion
    event: RenderProgress | RenderCompletion = _decode_payload(raw_body, wire_type)._build()
    return event


def _decode_payload(raw_body: bytes, wire_type: Any) -> Any:
    try:
        return decoder.decode_json(raw_body, wire_type)
    except PagrDecodeError as error:
        raise PagrDecodeError(
            f"the webhook body does not match the event's schema: {error}"
        ) from error.__cause__


def _verify_signature(
    body: bytes | str,
    signature_header: str | None,
    secret: Secret,
    *,
    tolerance: float,
    now: float | dt.datetime | None,
) -> None:
    if not isinstance(secret.value, str) or not secret.value.strip():
        raise ValueError("the webhook secret is blank")
    raw_body = _to_bytes(body)
    tolerance = parameters.validate_seconds("tolerance", tolerance, zero=True)
    parts = [part.strip().partition("=") for part in _to_str(signature_header or "").split(",")]
    timestamps = [value for name, _, value in parts if name == "t"]
    signatures = [value.encode(errors="replace") for name, _, value in parts if name == "v1"]
    if len(timestamps) != 1 or not re.fullmatch("[0-9]{1,15}", timestamps[0]) or not signatures:
        raise PagrSignatureError(f"{SIGNATURE_HEADER} is missing, or is not t=<seconds>,v1=<hex>")
    if not _has_valid_signature(secret, raw_body, timestamp=timestamps[0], signatures=signatures):
        raise PagrSignatureError(
            "the signature does not match: check the secret, and pass the raw body unchanged"
        )
    if isinstance(now, dt.datetime):
        parameters.format_datetime("now", now)
        now = now.timestamp()
    if not abs((time.time() if now is None else now) - int(timestamps[0])) <= tolerance:
        raise PagrSignatureError(f"the signature's timestamp is outside tolerance={tolerance:g} s")


def _has_valid_signature(
    secret: Secret, raw_body: bytes, *, timestamp: str, signatures: list[bytes]
) -> bool:
    """A separate function, so that the expected signature is in no traceback's frame."""
    key = secret.value.strip().encode(errors="surrogatepass")
    mac = hmac.new(key, f"{timestamp}.".encode(), "sha256")
    mac.update(raw_body)
    expected = mac.hexdigest().encode()
    return sum(hmac.compare_digest(expected, signature) for signature in signatures) > 0


def _extract_webhook_headers(headers: Any) -> dict[str, str] | None:
    """Return Pagr's headers by canonical name, or None if `headers` has an invalid type."""
    webhook_headers = {}
    try:
        for name, value in headers.items() if hasattr(headers, "items") else headers:
            if canonical_name := _CANONICAL_HEADER_NAMES.get(_to_str(name).lower()):
                values = value if isinstance(value, list | tuple) else [value or ""]
                webhook_headers[canonical_name] = ",".join(map(_to_str, values)).strip()
    except TypeError, ValueError:
        return None
    return webhook_headers


_Body = bytes | bytearray | memoryview | str


def _to_bytes(body: object) -> bytes:
    if not isinstance(body, _Body):
        raise parameters.build_argument_error(
            "body", "the raw bytes of the request, not parsed JSON", body
        )
    return body.encode(errors="surrogatepass") if isinstance(body, str) else bytes(body)


def _to_str(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
