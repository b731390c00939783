"""Validates a document that is already JSON text, without building its values."""

import json
import math
import re

import msgspec

from pagr._errors import PagrValueError
from pagr._serialization import encoder
from pagr._serialization.limits import MAX_DEPTH
from pagr._serialization.validation import DEPTH_PROBLEM

_NON_STRUCTURAL_BYTES = bytes(set(range(256)) - set(b'[]{}"'))
_ESCAPE = rb'\\[\\"]'
_BRACES_TO_BRACKETS = bytes.maketrans(b"{}", b"[]")


def to_utf8(name: str, text: str | bytes | bytearray) -> bytes:
    """Return `text` as UTF-8 with no byte order mark. Bytes may be UTF-8, UTF-16 or UTF-32."""
    try:
        if not isinstance(text, str):
            encoding = json.detect_encoding(text)
            if encoding == "utf-8" and text.isascii():
                return bytes(text)
            text = text.decode(encoding)
        return text.removeprefix("\ufeff").encode()
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        problem = f"is not valid {error.encoding.upper()} at position {error.start}"
    # Not chained, since the original error contains the document.
    raise PagrValueError(f"{name} {problem}; save it as UTF-8")


def validate_json(name: str, encoded: bytes) -> None:
    """Raise `PagrValueError` unless `encoded` is valid JSON within the depth limit."""
    _decode_json(name, encoded, msgspec.Raw)
    if _is_too_deep(encoded):
        raise _build_error(name, encoded, DEPTH_PROBLEM)


def split_array(name: str, encoded: bytes) -> list[bytes]:
    """Return the JSON of each item of an array."""
    return list(map(bytes, _decode_json(name, encoded, list[msgspec.Raw])))


def _decode_json[T](name: str, encoded: bytes, result_type: type[T]) -> T:
    try:
        return msgspec.json.decode(encoded, type=result_type)
    except msgspec.DecodeError, RecursionError:
        pass
    raise _build_error(name, encoded, "is not valid JSON")


def _is_too_deep(encoded: bytes) -> bool:
    structure = re.sub(_ESCAPE, b"", encoded).translate(_BRACES_TO_BRACKETS, _NON_STRUCTURAL_BYTES)
    if structure.count(b"[") <= MAX_DEPTH:
        return False
    # Removing adjacent quotes changes no bracket from inside a string to outside, or back.
    brackets = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    for _ in range(MAX_DEPTH):  # Each iteration removes the innermost level.
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


def _build_error(name: str, encoded: bytes, problem: str) -> PagrValueError:
    """Return an error with a line and a column or a JSON path, or failing that, with `problem`.

    The standard library's parser reports a position, and accepts NaN and lone surrogates, which
    the validator then locates.
    """
    try:
        parsed = json.loads(
            encoded.decode(),
            parse_int=_discard_number,
            parse_float=_discard_number,
            parse_constant=lambda _: math.nan,
        )
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON: {error}"
    except RecursionError:
        problem = DEPTH_PROBLEM
    else:
        try:
            encoder.encode_json(name, parsed)
        except PagrValueError as error:
            return error
    return PagrValueError(f"{name} {problem}")


def _discard_number(text: str) -> int:
    """JSON text may have numbers of any size, which `int` and `float` would not accept."""
    return 0
