"""Converts numpy's scalars and arrays to built-in values.

`tolist()` does most of it. The rest is for the dtypes where its result differs from the value that
numpy prints.
"""

import datetime as dt
import itertools
import operator
from decimal import Decimal
from typing import Any

from pagr._serialization.limits import MAX_DOCUMENT_BYTES
from pagr._serialization.validation import ITEM_SIZE, SIZE_PROBLEM, InvalidValueError


def is_supported(value: Any) -> bool:
    """Complex numbers, bytes and durations are not supported. A missing duration is null."""
    kind = value.dtype.kind
    return value.ndim > 0 or kind not in "cSm" or (kind == "m" and value.tolist() is None)


def convert_value(value: Any) -> Any:
    dtype = value.dtype
    # A broadcast array can have any number of items, in no memory.
    if ITEM_SIZE * sum(itertools.accumulate(value.shape, operator.mul)) > MAX_DOCUMENT_BYTES:
        raise InvalidValueError(SIZE_PROBLEM)
    if dtype.kind in "biuUTO" or (dtype.kind == "f" and dtype.itemsize == 8):
        return value.tolist()
    if value.ndim > 0:
        return list(value)
    if dtype.names:
        return {name: value[name] for name in dtype.names}
    builtin = value.tolist()
    if builtin is None:
        return None
    if dtype.kind == "f":
        return Decimal(str(value))  # `builtin` is 0.10000000149011612 for a float32's 0.1.
    if dtype.kind == "M":
        return _convert_datetime(value, builtin)
    return builtin


def _convert_datetime(value: Any, builtin: dt.date | int) -> dt.date | str:
    if isinstance(builtin, int):  # The unit is nanoseconds, or it is out of datetime's range.
        truncated = value.astype("datetime64[us]")
        converted = truncated.tolist()
        return converted if truncated == value and isinstance(converted, dt.date) else str(value)
    # A month stays "2027-01", where `builtin` is its first day.
    return builtin if isinstance(builtin, dt.datetime) else str(value)
