"""Converts a caller's key to the one spelling under which the journal stores it."""

import operator
import re
import unicodedata
from decimal import Decimal
from typing import SupportsIndex
from uuid import UUID

from pagr._errors import PagrValueError
from pagr._serialization import parameters

type Key = str | int | UUID | Decimal | SupportsIndex

# An index entry in PostgreSQL holds about 2,700 bytes, for the key and the base URL together.
MAX_KEY_BYTES = 2000
_INTEGER_LIMIT = 10**MAX_KEY_BYTES
_EXPECTED = "a str, an integer or a UUID"
_UUID = re.compile(
    r"(?<![0-9a-z])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![0-9a-z])",
    re.ASCII | re.IGNORECASE,
)


def normalize_key(value: object) -> str:
    """Return the stored form of a key, or raise `PagrValueError`.

    The result is a stored format: changing a rule here needs a migration of the stored keys.
    """
    key = _format_key(value).strip()
    # NFC is quadratic in a run of combining marks, and never shortens text to under a quarter.
    if len(key) <= 4 * MAX_KEY_BYTES:
        key = _UUID.sub(lambda match: match[0].lower(), unicodedata.normalize("NFC", key))
    if not key:
        raise PagrValueError(f"key is blank; it must be {_EXPECTED}")
    if "\0" in key:
        raise PagrValueError("key must not contain a NUL character")
    if (size := len(key.encode())) > MAX_KEY_BYTES:
        raise PagrValueError(f"key must be at most {MAX_KEY_BYTES} bytes in UTF-8, got {size}")
    return key


def _format_key(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return parameters.validate_text("key", value)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return _format_integer(value)
    if isinstance(value, SupportsIndex) and not isinstance(value, bool):
        return _format_integer(operator.index(value))
    raise parameters.build_argument_error("key", _EXPECTED, value)


def _format_integer(number: int | Decimal) -> str:
    if not -_INTEGER_LIMIT < number < _INTEGER_LIMIT:  # Converting a huge number is slow.
        raise PagrValueError(f"key must be at most {MAX_KEY_BYTES} bytes, got a longer number")
    return str(int(number))
