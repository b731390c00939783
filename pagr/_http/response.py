"""Interprets a finished exchange: it has either a decoded result or a `PagrError`."""

import sys
from collections.abc import Mapping
from typing import Any

from pagr import _redaction
from pagr._errors import PagrDecodeError
from pagr._http import error_mapping
from pagr._http.exchange import Exchange
from pagr._http.session import Session
from pagr._redaction import OpaqueStruct
from pagr._serialization.call import RawResponse
from pagr._serialization.decoder import PDF_SNIFF_BYTES
from pagr._serialization.model import Model


def interpret_response(session: Session, exchange: Exchange) -> Any:
    """Return the decoded body, or raise the error for the status or the transport failure."""
    exchange.record_response_info()
    is_success = 200 <= exchange.status < 300
    # An error status takes precedence over a failure to read its body.
    if exchange.failure and (is_success or not exchange.status):
        raise error_mapping.build_transport_error(exchange)
    if is_success:
        return _decode_success(exchange, exchange)
    if exchange.status == exchange.call.route.outcome_status:
        try:
            return _decode_body(exchange, exchange)
        except PagrDecodeError:
            pass
    raise error_mapping.build_status_error(session, exchange)


def validate_first_chunk(exchange: Exchange) -> None:
    """Raise unless a paused response starts like a valid body of its route."""
    exchange.record_response_info()
    headers, prefix = exchange.headers.copy(), exchange.body[:PDF_SNIFF_BYTES]
    headers["content-length"] = str(len(prefix))
    _decode_success(exchange, _PrefixResponse(exchange.status, headers, prefix))


class _PrefixResponse(OpaqueStruct):
    """The start of a body, presented to the route's decoder as a complete response."""

    status: int
    headers: Mapping[str, str]
    body: bytes


def _decode_success(exchange: Exchange, response: RawResponse) -> Any:
    try:
        return _decode_body(exchange, response)
    except PagrDecodeError as error:
        problem, cause = error.message, error.__cause__
    cause = _redaction.redact_exception_chain(cause, exchange.secrets, sys.exception())
    raise error_mapping.build_decode_error(exchange, problem, cause)


def _decode_body(exchange: Exchange, response: RawResponse) -> Any:
    result = exchange.call.decode(response)
    if isinstance(result, Model):
        result._response = exchange.response_info
    return result
