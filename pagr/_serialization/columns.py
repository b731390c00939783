"""Validates long arrays by column, so that the loops run in C.

A column is a list of values at one depth, such as the `Price` of every line. Most columns have one
type, and a few built-in calls check them whole. Any other column is passed to `Validator`, which
defines the result. An error from here has no usable JSON path.
"""

import datetime as dt
import functools
import gc
import itertools
import math
import operator
from collections.abc import Sequence
from decimal import Decimal
from types import NoneType
from typing import Annotated, Any

import msgspec

from pagr._serialization import validation
from pagr._serialization.adapters import registry
from pagr._serialization.limits import MAX_DEPTH
from pagr._serialization.validation import MIN_COLUMN_LENGTH, InvalidValueError, Validator

type _Column = Sequence[Any]

# A batch stays in the CPU cache, and bounds the work that a cycle causes before the depth limit.
_BATCH_SIZE = 1024
_MAX_BATCH_ENTRIES = 2**20
_MAX_TYPES = 8
# Arrays of this mean length are columns themselves. Shorter ones are concatenated.
_LONG_ARRAY_LENGTH = 64
# Objects are split by key only if they have, on average, at least this share of all their keys.
_MIN_KEY_DENSITY = 1 / 8
_DATETIME_SIZE = 20
_JSON_TYPES = frozenset({NoneType, bool, int, float, str, list, dict})

_get_tzinfo = operator.attrgetter("tzinfo")


# Schemas for `msgspec.convert`, which checks a column's types and ranges in one pass. They are
# structs because msgspec caches what it compiles from one.
class _ShortStrings(msgspec.Struct, array_like=True):
    values: list[Annotated[str, msgspec.Meta(max_length=128)]]


class _Numbers(msgspec.Struct, array_like=True):
    values: list[
        Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
        | Annotated[float, msgspec.Meta(gt=-validation.FLOAT_LIMIT, lt=validation.FLOAT_LIMIT)]
        | None
    ]


class ColumnValidator(Validator):
    __slots__ = ()

    def validate_many(self, items: _Column, depth: int) -> _Column:
        result: list[Any] | None = None
        for index, batch in enumerate(itertools.batched(items, _BATCH_SIZE, strict=False)):
            if (converted := self._validate_column(batch, depth)) is not batch:
                result = result or list(items)
                result[index * _BATCH_SIZE : (index + 1) * _BATCH_SIZE] = converted
            self.add_size(0)
        return result or items

    def _validate_column(self, column: _Column, depth: int) -> _Column:
        types = set(map(type, column))
        if len(types) == 1:
            return self._validate_uniform(column, types.pop(), depth)
        if len(types) > _MAX_TYPES:
            return self.validate_items(column, depth)
        result = column
        for cls in types - {NoneType, bool}:
            group = [value for value in column if type(value) is cls]
            if (converted := self._validate_uniform(group, cls, depth)) is not group:
                replacements = iter(converted)
                result = [
                    next(replacements) if type(original) is cls else value
                    for original, value in zip(column, result, strict=True)
                ]
        return result

    def _validate_uniform(self, column: _Column, cls: type, depth: int) -> _Column:
        """Validate a column whose values are all exactly of type `cls`."""
        if cls is str:
            self.size += sum(map(len, column))
        elif cls is int and _is_below(column, validation.INTEGER_LIMIT * _BATCH_SIZE):
            pass
        elif cls is float and _is_below(column, validation.FLOAT_LIMIT):
            self.size += 2 * len(column)
        elif cls in validation.FIXED_SIZES:
            self.size += validation.FIXED_SIZES[cls] * len(column)
        elif cls is Decimal and all(map(Decimal.is_finite, column)):
            self.size += sum(map(len, map(str, column))) - len(column)
        elif len(column) < MIN_COLUMN_LENGTH:
            return self.validate_items(column, depth)
        elif cls is dict:
            return self._validate_objects(column, depth)
        elif cls is list or cls is tuple:
            return self._validate_arrays(column, depth)
        elif cls is dt.datetime:
            return self._validate_datetimes(column)
        elif issubclass(cls, dt.datetime):
            return self._validate_column(list(map(registry.adapt_value, column)), depth)
        elif registry.is_record_type(cls):
            return self._validate_objects(list(map(registry.adapt_value, column)), depth)
        else:
            return self.validate_items(column, depth)
        return column

    def _validate_objects(self, objects: _Column, depth: int) -> _Column:
        if depth == MAX_DEPTH:
            raise InvalidValueError(validation.DEPTH_PROBLEM)
        if len(objects[0]) * len(objects) > _MAX_BATCH_ENTRIES:
            return self.validate_items(objects, depth)
        keys = set().union(*objects)
        slot_count = len(keys) * len(objects)
        if slot_count > _MAX_BATCH_ENTRIES or set(map(type, keys)) != {str}:
            return self.validate_items(objects, depth)
        if len(objects[0]) == len(keys) and _JSON_TYPES.issuperset(map(type, objects[0].values())):
            # The fastest way to list the values. It adds the keys of a dict that has ever had a
            # key other than a str, which the count below detects.
            values = gc.get_referents(*objects)
            if len(values) == slot_count:
                self.add_size(len(objects) * sum(validation.ENTRY_SIZE + len(key) for key in keys))
                return self._validate_by_position(objects, values, depth + 1)
        if sum(map(len, objects)) < _MIN_KEY_DENSITY * slot_count:
            return self.validate_items(objects, depth)
        return self._validate_by_key(objects, keys, depth + 1)

    def _validate_by_position(self, objects: _Column, values: _Column, depth: int) -> _Column:
        """Validate objects that all have the same keys, and rarely need conversion.

        Slices of `values` are usually the columns, but the result does not depend on its order.
        """
        key_count = len(objects[0])
        replacements: dict[int, Any] = {}
        for index in range(key_count):
            column = values[index::key_count]
            if (converted := self._validate_field(column, depth)) is not column:
                replacements.update(zip(map(id, column), converted, strict=True))
        if not replacements:
            return objects
        return [{k: replacements.get(id(v), v) for k, v in item.items()} for item in objects]

    def _validate_by_key(self, objects: _Column, keys: set[str], depth: int) -> _Column:
        result = objects
        for key in keys:
            try:
                column = [item[key] for item in objects]
            except KeyError:
                column = [item[key] for item in objects if key in item]
            self.add_size((validation.ENTRY_SIZE + len(key)) * len(column))
            if (converted := self._validate_field(column, depth)) is not column:
                if result is objects:
                    result = list(map(dict.copy, objects))
                owners = result if len(column) == len(result) else [o for o in result if key in o]
                for owner, value in zip(owners, converted, strict=True):
                    owner[key] = value
        return result

    def _validate_field(self, column: _Column, depth: int) -> _Column:
        """As `_validate_column`, with a faster check for the most common fields of an object."""
        cls = type(column[0])
        try:
            if cls is str:
                msgspec.convert([column], _ShortStrings)
                if _has_exact_types(column):
                    self.size += len("".join(column))
                    return column
            elif cls is int or cls is float or cls is NoneType:
                msgspec.convert([column], _Numbers)
                if _has_exact_types(column):
                    return column
        except msgspec.ValidationError:
            pass
        return self._validate_column(column, depth)

    def _validate_arrays(self, arrays: _Column, depth: int) -> _Column:
        if depth == MAX_DEPTH:
            raise InvalidValueError(validation.DEPTH_PROBLEM)
        item_count = sum(map(len, arrays))
        if item_count >= _LONG_ARRAY_LENGTH * len(arrays):
            return self.validate_items(arrays, depth)
        self.add_size(validation.ITEM_SIZE * item_count)
        items: list[Any] = functools.reduce(operator.iconcat, arrays, [])
        if (converted := self.validate_many(items, depth + 1)) is items:
            return arrays
        bounds = itertools.pairwise(itertools.accumulate(map(len, arrays), initial=0))
        return [converted[start:end] for start, end in bounds]

    def _validate_datetimes(self, column: _Column) -> _Column:
        """msgspec formats a datetime much faster than `isoformat`, but writes UTC as `Z`."""
        zones = list(map(_get_tzinfo, column))
        if zones.count(None) == len(column):
            result = column
        elif zones.count(dt.UTC) == len(column):
            result = msgspec.json.decode(msgspec.json.encode(column).replace(b"Z", b"+00:00"))
        else:
            result = list(map(registry.adapt_value, column))
        self.size += _DATETIME_SIZE * len(column)
        return result


def _has_exact_types(scalars: _Column) -> bool:
    """Return False if there is a Decimal or an instance of a Python subclass, such as an enum.

    `msgspec.convert` accepts those, but their JSON can differ from the value that it has checked.
    Each refers to its class, and a built-in scalar refers to nothing. `map(type, ...)` is slower.
    """
    return not gc.get_referents(*scalars)


def _is_below(numbers: _Column, limit: float) -> bool:
    """Return True only if no number is NaN, and every magnitude is below `limit`."""
    try:
        return math.hypot(*numbers) < limit
    except OverflowError:
        return False
