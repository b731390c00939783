"""Parses an error's body: the envelope, a flat object, problem details, text, HTML or nothing."""

import json
from typing import Any

from pagr._generated.constants import ErrorField
from pagr._http import limits
from pagr._http.exchange import Exchange
from pagr._redaction import OpaqueStruct, redact_secrets, redact_text
from pagr._serialization.model import normalize_name

# The envelope's field, followed by its equivalents in ASP.NET's problem details.
_REQUEST_ID_FIELDS = (ErrorField.REQUEST_ID, "traceId")
_MESSAGE_FIELDS = (ErrorField.MESSAGE, "detail", "title", ErrorField.ERROR)


class ErrorBody(OpaqueStruct, kw_only=True):
    """The fields of an error response. Each string is redacted, and of bounded length."""

    has_envelope: bool
    code: str | None
    message: str | None
    request_id: str | None
    suggested_action: str | None
    retryable: object
    # The text of the body if it is a JSON object, with only the client's secrets redacted.
    json: str | None


def parse_error_body(exchange: Exchange) -> ErrorBody:
    text = exchange.body[: limits.MAX_ERROR_BYTES].decode("utf-8-sig", errors="replace").strip()
    parsed = _parse_json_object(text)
    envelope = parsed.get(ErrorField.ERROR)
    flat = parsed | envelope if isinstance(envelope, dict) else parsed
    fields = {normalize_name(name): value for name, value in flat.items()}
    secrets, request_body = exchange.secrets, exchange.call.body

    def get_field(*names: str, limit: int, body: bytes | None = None) -> str | None:
        values = (fields.get(normalize_name(name)) for name in names)
        value = next((value for value in values if type(value) in (str, int) and value != ""), "")
        return redact_text(str(value), secrets=secrets, body=body, limit=limit) or None

    if parsed:
        message = get_field(*_MESSAGE_FIELDS, limit=300, body=request_body)
    elif _is_plain_text(text) and not 300 <= exchange.status < 400:
        message = redact_text(text, secrets=secrets, body=request_body, limit=200)
    else:
        message = None
    return ErrorBody(
        has_envelope=isinstance(envelope, dict) and isinstance(envelope.get(ErrorField.CODE), str),
        code=get_field(ErrorField.CODE, limit=80),
        message=message,
        request_id=get_field(*_REQUEST_ID_FIELDS, limit=80),
        suggested_action=get_field(ErrorField.SUGGESTED_ACTION, limit=300, body=request_body),
        retryable=fields.get(normalize_name(ErrorField.RETRYABLE)),
        json=redact_secrets(text, secrets) if parsed else None,
    )


def _parse_json_object(text: str) -> dict[str, Any]:
    try:
        parsed = json.loads(text)
    except ValueError, RecursionError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _is_plain_text(text: str) -> bool:
    """HTML, malformed JSON and files can contain anything, so they are not quoted."""
    return not text.startswith(("<", "{", "%PDF")) and "\0" not in text
