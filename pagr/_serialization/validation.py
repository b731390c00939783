"""The validation pass that precedes encoding: types, keys, NaN, depth, cycles and size.

msgspec must not receive unvalidated data. It follows a cycle or a shared reference until memory
runs out, writes NaN as null, and reads a subclass by its storage.

A validator returns a value that msgspec encodes correctly. It copies a container only if an item
needs conversion. It also sums a lower bound of the JSON's size, and stops at the limit, so its
own work and the encoder's are bounded whatever the input.
"""

import datetime as dt
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec

from pagr._serialization.limits import MAX_DEPTH

# msgspec would write 1e+16 as 1e16, which would change the fingerprints in existing journals.
FLOAT_LIMIT = 1e16
# Above this, the digits count towards the size.
INTEGER_LIMIT = 2**64
# The lower bound of a value's JSON, less the one byte that its container has counted.
FIXED_SIZES: frozendict[type, int] = frozendict({type(None): 3, bool: 3, dt.date: 11, UUID: 37})
# Bytes that a container counts for each item: `0,` in an array, and `"":0,` in an object.
ITEM_SIZE = 2
ENTRY_SIZE = 5
# Below this length, a loop over the items is faster than validation by column.
MIN_COLUMN_LENGTH = 12

_MAX_ADAPTER_CHAIN = 16
_SURROGATE = "[\ud800-\udfff]"
_NOT_FINITE = "is NaN or infinity, which JSON cannot represent"
_NAN_ADVICE = ". Use None; to send a DataFrame's empty cells as null, pass the DataFrame itself"
SIZE_PROBLEM = "takes the document over the API's limit of 50 MB of JSON"
DEPTH_PROBLEM = f"is nested deeper than the API's limit of {MAX_DEPTH} levels"


class InvalidValueError(Exception):
    """A value that cannot be sent. `problem` is the end of a sentence about it."""

    def __init__(self, problem: str) -> None:
        self.problem = problem
        # Keys and indexes, from the value up to the root.
        self.reversed_path: list[str | int] = []

    def format_message(self, name: str) -> str:
        segments = [
            f"[{key}]" if isinstance(key, int) else f".{repr(key[:40])[1:-1]}"
            for key in reversed(self.reversed_path)
        ]
        return f"{name}{''.join(segments)} {self.problem}"


class EncodedDocuments(list[msgspec.Raw]):
    """JSON that has already been validated, and that passes through a validator unread."""


def get_type_name(value: object) -> str:
    cls = value.__class__
    return f"{cls.__module__}.{cls.__qualname__}".removeprefix("builtins.")


class Validator:
    """Validates one value, depth first. `adapt` converts another type towards a built-in one."""

    __slots__ = ("_adapt", "_cache", "_max_size", "size")
    # A subtree with this much JSON is validated once, however many references it has.
    _MIN_CACHED_SIZE = 1024

    def __init__(self, adapt: Callable[[Any], Any], max_size: float) -> None:
        self._adapt, self._max_size = adapt, max_size
        self.size = 0
        # By id: the value, which keeps its id in use, and its result, size and depth.
        self._cache: dict[int, tuple[Any, Any, int, int]] = {}

    def validate(self, value: Any, depth: int = 0) -> Any:
        """Return `value` or its conversion. `depth` is the number of containers around it."""
        if self._cache and (cached := self._cache.get(id(value))) and depth <= cached[3]:
            self.add_size(cached[2])
            return cached[1]
        start_size = self.size
        result: Any
        cls = type(value)
        if cls is not dict and cls is not list:
            result = self._validate_other(value, depth)
        elif depth == MAX_DEPTH:
            raise InvalidValueError(DEPTH_PROBLEM)
        elif cls is dict:
            result = self._validate_dict(value, depth + 1)
        elif len(value) < MIN_COLUMN_LENGTH:
            self.size += ITEM_SIZE * len(value)
            result = self.validate_items(value, depth + 1)
        else:
            self.add_size(ITEM_SIZE * len(value))
            result = self.validate_many(value, depth + 1)
        if self.size - start_size >= self._MIN_CACHED_SIZE:
            self._cache[id(value)] = (value, result, self.size - start_size, depth)
        if self.size > self._max_size:
            raise InvalidValueError(SIZE_PROBLEM)
        return result

    def add_size(self, size: int) -> None:
        self.size += size
        if self.size > self._max_size:
            raise InvalidValueError(SIZE_PROBLEM)

    # The two container loops test the most common types inline, to avoid a call per item.

    def _validate_dict(self, value: dict[Any, Any], depth: int) -> dict[Any, Any]:
        size = ENTRY_SIZE * len(value)
        for key in value:
            if type(key) is not str:
                return self._validate_dict(self._convert_keys(value), depth)
            size += len(key)
        result = value
        try:
            for key, item in value.items():
                if type(item) is str:
                    size += len(item)
                elif type(item) is float and -FLOAT_LIMIT < item < FLOAT_LIMIT:
                    size += 2
                elif item is None or (type(item) is int and abs(item) < INTEGER_LIMIT):
                    pass
                elif (converted := self.validate(item, depth)) is not item:
                    if result is value:
                        result = value.copy()
                    result[key] = converted
        except InvalidValueError as error:
            error.reversed_path.append(key)
            raise
        self.size += size
        return result

    def validate_items(self, items: Sequence[Any], depth: int) -> Sequence[Any]:
        """Validate values at one depth. Return `items` itself if none is converted."""
        result = None
        try:
            for index, item in enumerate(items):
                if type(item) is str:
                    self.size += len(item)
                elif (converted := self.validate(item, depth)) is not item:
                    result = result or list(items)
                    result[index] = converted
        except InvalidValueError as error:
            error.reversed_path.append(index)
            raise
        return result or items

    def validate_many(self, items: Sequence[Any], depth: int) -> Sequence[Any]:
        """As `validate_items`, for a long list. A subclass may have a faster method."""
        return self.validate_items(items, depth)

    def _validate_other(self, value: Any, depth: int) -> Any:
        for _ in range(_MAX_ADAPTER_CHAIN):
            cls = type(value)
            if cls in FIXED_SIZES:
                self.size += FIXED_SIZES[cls]
            elif cls is str:
                self.size += len(value)
            elif cls is int:
                if abs(value) >= INTEGER_LIMIT:
                    self.add_size(value.bit_length() * 3 // 10)
                    return msgspec.Raw(str(Decimal(value)))  # `str(int)` stops at 4,300 digits.
            elif cls is float:
                if not math.isfinite(value):
                    raise InvalidValueError(_NOT_FINITE + _NAN_ADVICE * math.isnan(value))
                self.size += 2
                if abs(value) >= FLOAT_LIMIT:
                    return msgspec.Raw(repr(value))
            elif cls is Decimal:
                if not value.is_finite():
                    raise InvalidValueError(_NOT_FINITE)
                self.size += len(str(value)) - 1
            elif cls is dict or cls is list:
                return Validator.validate(self, value, depth)
            elif cls is not EncodedDocuments:
                value = self._adapt(value)
                continue
            return value
        raise InvalidValueError(f"is of type {get_type_name(value)}, which converts to itself")

    def _convert_keys(self, value: dict[Any, Any]) -> dict[str, Any]:
        result = {}
        for key, item in value.items():
            text = self._convert_key(key)
            if text in result:
                raise InvalidValueError(f"has two keys that are both {text!r:.40} in JSON")
            result[text] = item
        return result

    def _convert_key(self, key: Any) -> str:
        converted = key
        for _ in range(_MAX_ADAPTER_CHAIN):
            if type(converted) is str:
                return converted
            if type(converted) is int:
                return str(Decimal(converted))
            if converted is None or type(converted) in (bool, float, Decimal, list, dict):
                break
            try:
                converted = self._adapt(converted)
            except InvalidValueError:
                break
        raise InvalidValueError(f"has a key of type {get_type_name(key)}; JSON keys are strings")


class DiagnosticValidator(Validator):
    """A slower validator that detects a cycle, and reports its shortest path."""

    __slots__ = ("_ancestor_ids",)
    _MIN_CACHED_SIZE = 16

    def __init__(self, adapt: Callable[[Any], Any], max_size: float) -> None:
        super().__init__(adapt, max_size)
        self._ancestor_ids: set[int] = set()

    def validate(self, value: Any, depth: int = 0) -> Any:
        if id(value) in self._ancestor_ids:
            raise InvalidValueError("contains itself: JSON cannot represent a cycle")
        self._ancestor_ids.add(id(value))
        result = super().validate(value, depth)
        self._ancestor_ids.remove(id(value))
        return result


def check_surrogates(value: Any) -> None:
    """Raise for the first string in a validated value that has no UTF-8 encoding."""
    if type(value) is str and re.search(_SURROGATE, value):
        raise InvalidValueError("is not valid Unicode: it contains a lone surrogate")
    if type(value) is dict or type(value) is list:
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if type(key) is str and re.search(_SURROGATE, key):
                raise InvalidValueError("has a key that contains a lone surrogate")
            try:
                check_surrogates(item)
            except InvalidValueError as error:
                error.reversed_path.append(key)
                raise
