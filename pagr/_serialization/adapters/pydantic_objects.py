"""Dumps a pydantic model or dataclass as pydantic would write its JSON, but with exact numbers.

Neither of pydantic's two modes is correct alone. JSON mode turns a Decimal into text and NaN into
null. Python mode skips the JSON serializers, and leaves values such as URLs as objects. So an
object that needs both is dumped in both, and each value is taken from the correct one.
"""

import datetime as dt
import enum
import itertools
import math
from collections import deque
from collections.abc import Collection, Iterator, Set
from decimal import Decimal
from typing import Any
from uuid import UUID

from pagr._serialization.adapters.pydantic_limits import SCALAR_TYPES, check_limits
from pagr._serialization.adapters.pydantic_schema import FieldSpec, get_any_fields, get_class_spec
from pagr._serialization.limits import MAX_DEPTH
from pagr._signals import reraise_signal_exception

_NON_STR_KEY_TYPES = (int, dt.date, UUID, enum.Enum)
_ARRAY_TYPES = (list, tuple, deque)
_SAME_IN_BOTH_MODES = (str, int, bool, type(None))
# The placeholder in a JSON dump for a value that pydantic cannot serialize.
_UNKNOWN = "\0unknown type"
_UNDECLARED_FIELD = FieldSpec()


def dump_object(value: Any) -> Any:
    check_limits(value)
    python = _dump_with_options(value)
    if _is_python_mode_sufficient(value):
        return python
    try:
        json = _dump_with_options(value, mode="json")
    except (TypeError, ValueError) as error:
        reraise_signal_exception(error)
        # A field may have a type that only the SDK supports. The first attempt has no `fallback`,
        # since a `model_dump` override need not accept one.
        json = _dump_with_options(value, mode="json", fallback=lambda _: _UNKNOWN)
    return _merge_dumps(value, python, json, serialized=False)


def _dump_with_options(value: Any, **options: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True, **options)
    return value.__pydantic_serializer__.to_python(value, by_alias=True, **options)


def _merge_dumps(source: Any, python: Any, json: Any, *, serialized: bool) -> Any:
    """Return one value from its two dumps. `serialized` is True below a JSON serializer."""
    if type(python) is type(json) and type(json) in _SAME_IN_BOTH_MODES:
        return json
    if type(source) in SCALAR_TYPES and type(python) is type(source):
        return python if _prefers_python_mode(python, json, serialized) else json
    spec = get_class_spec(source.__class__)
    serialized = serialized or spec.has_json_serializer
    if spec.is_root:
        return _merge_dumps(source.root, python, json, serialized=serialized)
    if (
        isinstance(source, tuple)
        and type(source) is not tuple
        and not (serialized or hasattr(source, "_fields"))
    ):
        return source  # Such as a Spark row, whose names pydantic has dropped.
    if isinstance(python, dict) and isinstance(json, dict):
        return _merge_objects(source, python, json, serialized=serialized)
    if isinstance(python, _ARRAY_TYPES) and isinstance(json, list) and len(python) == len(json):
        is_aligned = isinstance(source, _ARRAY_TYPES) and len(source) == len(json)
        triples = zip(source if is_aligned else python, python, json, strict=True)
        items = [_merge_dumps(*triple, serialized=serialized) for triple in triples]
        # pydantic drops the names of a named tuple.
        has_names = is_aligned and not serialized and hasattr(source, "_fields")
        return dict(zip(source._fields, items, strict=True)) if has_names else items
    return python if _prefers_python_mode(python, json, serialized) else json


def _merge_objects(
    source: Any, python: dict[Any, Any], json: dict[Any, Any], *, serialized: bool
) -> dict[Any, Any]:
    if not serialized:
        if isinstance(source, dict) and type(source).__getitem__ is not dict.__getitem__:
            return source  # Such as a form, whose internal lists pydantic has dumped.
        if python.keys() != json.keys() and any(
            isinstance(key, _NON_STR_KEY_TYPES) for key in python
        ):
            if len(python) != len(json):
                return python  # Two keys became one, which the validator rejects.
            # JSON mode has turned the keys into text, so only their order pairs them up.
            json = dict(zip(python, json.values(), strict=True))
    fields = get_class_spec(source.__class__).fields
    merged = dict(json)
    for key in json.keys() & python.keys():
        field = fields.get(key, _UNDECLARED_FIELD)
        if isinstance(source, dict):
            child = source.get(key)
        else:
            child = getattr(source, field.attribute, None) if field.attribute else None
        merged[key] = _merge_dumps(
            child, python[key], json[key], serialized=serialized or field.has_json_serializer
        )
    return merged


def _prefers_python_mode(python: Any, json: Any, serialized: bool) -> bool:
    if json == _UNKNOWN:
        return True
    if hasattr(python, "get_secret_value") and not str(json).strip("*"):
        return True  # The validator rejects it, so that asterisks are not rendered.
    if serialized:
        return False
    if isinstance(python, enum.Enum):
        python = python.value
    if isinstance(python, Decimal):
        return bool(json == str(python))
    if isinstance(python, dt.date | dt.time):
        # Only the suffix differs: pydantic spells UTC as "Z".
        prefix = python.isoformat()[: 8 if isinstance(python, dt.time) else 19]
        return str(json).startswith(prefix)
    # The validator rejects these.
    return isinstance(python, Set | Iterator) or (
        isinstance(python, float) and not math.isfinite(python)
    )


def _is_python_mode_sufficient(value: Any) -> bool:
    """The schema decides, except for the fields of type `Any`, whose values do."""
    level: Collection[Any] = [value]
    for _ in range(MAX_DEPTH):
        children: list[Any] = []
        for cls, items in itertools.groupby(level, type):
            if cls is list or cls is tuple:
                children += itertools.chain.from_iterable(items)
            elif cls is dict:
                dicts = list(items)
                if not set(map(type, itertools.chain.from_iterable(dicts))) <= {str}:
                    return False
                children += itertools.chain.from_iterable(map(dict.values, dicts))
            elif (names := get_any_fields(cls)) is None:
                return False
            else:
                children += [getattr(item, name, None) for item in items for name in names]
        # By identity, or a list with two references to one item would double at each level.
        level = {id(item): item for item in children if type(item) not in SCALAR_TYPES}.values()
        if not level:
            return True
    return False
