"""Validates a value and encodes it as JSON. An error names the JSON path of the invalid value."""

from typing import Any

import msgspec

from pagr._errors import PagrValueError
from pagr._serialization.adapters.registry import adapt_value
from pagr._serialization.columns import ColumnValidator
from pagr._serialization.limits import MAX_DOCUMENT_BYTES
from pagr._serialization.validation import DiagnosticValidator, InvalidValueError, check_surrogates
from pagr._signals import reraise_signal_exception

# A column of strings or numbers may contain numpy's scalars, which msgspec passes to the hook.
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=adapt_value).encode
# msgspec raises the last two for a key that only equals a str, a lone surrogate, or Decimal's sNaN.
_FAST_PATH_ERRORS = (InvalidValueError, TypeError, ValueError)


def encode_json(name: str, value: object, *, max_size: float = MAX_DOCUMENT_BYTES) -> bytes:
    """Return the JSON of `value`, or raise `PagrValueError` with a path that starts with `name`."""
    try:
        return _encode(ColumnValidator(adapt_value, max_size).validate(value))
    except _FAST_PATH_ERRORS as error:
        reraise_signal_exception(error)
    try:
        validated = DiagnosticValidator(adapt_value, max_size).validate(value)
        check_surrogates(validated)
        return _encode(validated)
    except InvalidValueError as error:
        message = error.format_message(name)
    raise PagrValueError(message)  # Not chained, since the original error may quote the data.


def try_encode_each(values: list[Any]) -> list[bytes] | None:
    """Return the JSON of each value, or None if one is invalid or the total is over 50 MB.

    Validating similar values together is several times faster than `encode_json` on each.
    """
    try:
        validator = ColumnValidator(adapt_value, MAX_DOCUMENT_BYTES)
        return list(map(_encode, validator.validate_many(values, 0)))
    except _FAST_PATH_ERRORS as error:
        reraise_signal_exception(error)
    return None
