"""Validates arguments, and formats them for a path, a query string or a header.

Each function takes the parameter's name for its error message. A message quotes a string only if
it looks like a mistyped identifier, because a misplaced argument may be a secret or a document.
"""

import datetime as dt
import enum
import functools
import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any
from urllib.parse import quote
from uuid import UUID

from pagr._errors import PagrValueError
from pagr._serialization.model import Model, normalize_name

type Pairs = list[tuple[str, str]]

_QUOTABLE = r"(?i)(?!.*(?:pagr|whsec)_)[\w.<>=!-]{0,40}"


def build_argument_error(name: str, expected: str, value: object) -> PagrValueError:
    return PagrValueError(f"{name} must be {expected}, got {describe_value(value)}")


def describe_value(value: object) -> str:
    """Return the `repr` of None, a bool or a number, and the type name of any other value."""
    cls = type(value)
    if value is None or cls in (bool, float) or (cls is int and _to_int64(value) is not None):
        return repr(value)
    package = cls.__module__.partition(".")[0]
    return cls.__name__ if package in ("builtins", "__main__") else f"{package}.{cls.__name__}"


def _build_scalar_error(name: str, expected: str, value: object) -> PagrValueError:
    """For a parameter that never holds data or a secret, so that a typo can be quoted."""
    if type(value) is str and re.fullmatch(_QUOTABLE, value):
        return PagrValueError(f"{name} must be {expected}, got {value!r}")
    return build_argument_error(name, expected, value)


def format_uuid(name: str, value: object) -> str:
    if isinstance(value, UUID | str) and (canonical := _normalize_uuid(value)):
        return canonical
    raise _build_scalar_error(name, "a UUID", value)


@functools.lru_cache(maxsize=256)
def _normalize_uuid(value: UUID | str) -> str | None:
    try:
        return str(UUID(str(value).strip()))
    except ValueError:
        return None


def format_integer(
    name: str, value: object, minimum: float = -math.inf, maximum: float = math.inf
) -> str:
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,19}\s*", value):
        value = int(value)
    integer = _to_int64(value)
    if integer is None:
        expected = "a 64-bit integer" if type(value) is int else "an integer"
        raise _build_scalar_error(name, expected, value)
    if integer < minimum:
        raise build_argument_error(name, f">= {minimum}", integer)
    if integer > maximum:
        raise build_argument_error(name, f"<= {maximum}", integer)
    return str(integer)


def _to_int64(value: Any) -> int | None:
    """Convert an int or an object with `__index__`, such as numpy's. A bool gives None."""
    try:
        integer = int(operator.index(value))
    except TypeError:
        return None
    return None if isinstance(value, bool) or integer.bit_length() > 64 else integer


def format_number(name: str, value: object) -> str:
    if isinstance(value, float | Decimal) and Decimal(value).is_finite():
        return str(value)
    if (integer := _to_int64(value)) is not None:
        return str(integer)
    raise _build_scalar_error(name, "a finite number", value)


def format_boolean(name: str, value: object) -> str:
    if not isinstance(value, bool):
        raise _build_scalar_error(name, "a bool", value)
    return "true" if value else "false"


def validate_text(name: str, value: object) -> str:
    if isinstance(value, enum.Enum):
        value = value.value
    if not isinstance(value, str):
        raise build_argument_error(name, "a str", value)
    if re.search("[\ud800-\udfff]", value):
        raise PagrValueError(f"{name} must be valid Unicode, got a str with a lone surrogate")
    return value


def format_date(name: str, value: object) -> str:
    if not isinstance(value, dt.date) or isinstance(value, dt.datetime):
        raise build_argument_error(name, "a datetime.date", value)
    return value.isoformat()


def format_datetime(name: str, value: object) -> str:
    if not isinstance(value, dt.datetime):
        raise build_argument_error(name, "a datetime.datetime", value)
    if value.utcoffset() is None:
        raise PagrValueError(
            f"{name} must have a tzinfo, got a naive datetime, which the server would read as UTC"
        )
    return value.isoformat().replace("+00:00", "Z")


def format_scalar(name: str, value: object) -> str:
    """Format a value for a parameter whose schema allows several scalar types."""
    match value:
        case enum.Enum():
            return format_scalar(name, value.value)
        case bool():
            return format_boolean(name, value)
        case int() | float() | Decimal():
            return format_number(name, value)
        case dt.datetime():
            return format_datetime(name, value)
        case dt.date() | UUID():
            return str(value)
        case str():
            return validate_text(name, value)
        case _ if _to_int64(value) is not None:
            return format_integer(name, value)
    raise build_argument_error(name, "a str, number, UUID, date or datetime", value)


def match_choice(name: str, value: object, choices: Sequence[str]) -> str:
    """Return the choice that equals `value`, ignoring case, underscores and dots."""
    text = format_scalar(name, value)
    if text in choices:
        return text
    for choice in choices:
        if normalize_name(choice) == normalize_name(text):
            return choice
    raise _build_scalar_error(name, f"one of {', '.join(choices)}", value)


def validate_iterable(name: str, value: object) -> Iterable[Any]:
    if isinstance(value, str | bytes | bytearray | Mapping) or not isinstance(value, Iterable):
        raise build_argument_error(name, "a list or another iterable", value)
    return value


def validate_sequence(name: str, value: object) -> Sequence[Any]:
    """For items that are iterated more than once, and must keep their order."""
    if not isinstance(value, list | tuple):
        raise build_argument_error(name, "a list or a tuple", value)
    return value


def validate_json_object(name: str, value: object) -> Mapping[str, Any] | Model:
    if not isinstance(value, Mapping | Model):
        raise build_argument_error(name, "a mapping or a model", value)
    return value


def flatten_filters(
    filters: object,
    operators: Mapping[str, Sequence[str]],
    *,
    wire_name: str,
    wire_keys: Sequence[str],
) -> Pairs:
    """Return the query pairs. Rejects unknown fields and operators, which the server ignores.

    `wire_keys` holds the API's names for `field`, `op` and `value`.
    """
    pairs: Pairs = []
    for index, condition in enumerate(validate_iterable("filters", filters)):
        path = f"filters[{index}]"
        if not isinstance(condition, Mapping) or condition.keys() - {"op"} != {"field", "value"}:
            expected = "a mapping of field, value and optionally op"
            raise build_argument_error(path, expected, condition)
        field = match_choice(f"{path}.field", condition["field"], list(operators))
        op = "eq" if condition.get("op") is None else condition["op"]
        op = match_choice(f"{path}.op for {field}", op, operators[field])
        value = format_scalar(f"{path}.value", condition["value"])
        for key, text in zip(wire_keys, (field, op, value), strict=True):
            pairs.append((f"{wire_name}[{index}].{key}", text))
    return pairs


def quote_path_segment(name: str, value: str) -> str:
    if not value.strip("."):
        raise _build_scalar_error(name, "a path segment that is not empty or only dots", value)
    return quote(value, safe="")


def validate_header_value(name: str, value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise PagrValueError(f"{name} must be printable ASCII on one line")
    return value.strip()


def build_query_string(pairs: Pairs) -> str:
    return "&".join([_quote_pair(name, value) for name, value in pairs])


@functools.lru_cache(maxsize=256)
def _quote_pair(name: str, value: str) -> str:
    return f"{quote(name, safe='')}={quote(value, safe='')}"


def reject_unused_arguments(reason: str, **arguments: object) -> None:
    """Reject the arguments that the selected route does not accept."""
    for name, value in arguments.items():
        if value is not None:
            raise PagrValueError(f"{name} cannot be used {reason}")


def validate_seconds(name: str, value: object, *, zero: bool = False) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool):  # noqa: SIM102
        if value > 0 or (zero and value == 0):
            return value
    raise _build_scalar_error(name, f"a number of seconds {'>=' if zero else '>'} 0", value)
