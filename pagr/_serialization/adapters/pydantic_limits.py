"""Checks the depth, cycles and size of a pydantic object before pydantic dumps it.

A dump expands every shared reference, so it can exhaust memory before the validator sees its
result. What the user's own serializers and `model_dump` overrides produce is not known in advance.
"""

import dataclasses
import datetime as dt
import functools
import itertools
from collections import deque
from decimal import Decimal
from typing import Any
from uuid import UUID

from pagr._serialization.adapters.pydantic_schema import EXTRA_FIELDS, FieldSpec, get_class_spec
from pagr._serialization.limits import MAX_DEPTH, MAX_DOCUMENT_BYTES
from pagr._serialization.validation import DiagnosticValidator

# An object with fewer values than this is safe to dump.
_MAX_UNCHECKED_VALUES = 1_000_000
SCALAR_TYPES = frozenset(
    {type(None), bool, int, float, Decimal, str, dt.date, dt.time, dt.datetime, UUID}
)
_ARRAY_TYPES = (list, tuple, deque, set, frozenset)
_CONTAINER_TYPES: tuple[type, ...] = (dict, *_ARRAY_TYPES)


def check_limits(value: Any) -> None:
    """Raise `InvalidValueError` if the dump of `value` would have a cycle or exceed a limit."""
    if _is_small(value):
        return
    # An override may exclude any field. pydantic calls none on the objects inside this one.
    method = getattr(type(value), "model_dump", None)
    if method is None or method.__module__.startswith("pydantic."):
        _StructureValidator(_read_structure, MAX_DOCUMENT_BYTES).validate(value)


def _is_small(value: Any) -> bool:
    """Count the values level by level, which is much faster than the validator."""
    level, value_count = [value], 0
    for _ in range(MAX_DEPTH):
        children: list[Any] = []
        for cls in set(map(type, level)) - SCALAR_TYPES:
            is_container, fields = issubclass(cls, _CONTAINER_TYPES), _get_dumped_fields(cls)
            if not (is_container or fields):
                continue
            group: list[Any] = [item for item in level if type(item) is cls]
            value_count += sum(map(len, group)) if is_container else len(group) * len(fields)
            if value_count > _MAX_UNCHECKED_VALUES:
                return False
            if is_container:
                contents = map(dict.values, group) if issubclass(cls, dict) else group
                children += itertools.chain.from_iterable(contents)
            for field in fields.values():
                if not field.is_scalar:
                    children += [getattr(item, field.attribute, None) for item in group]
        if SCALAR_TYPES.issuperset(map(type, children)):
            return True
        level = children
    return False


@functools.lru_cache(maxsize=512)
def _get_dumped_fields(cls: Any) -> dict[str, FieldSpec]:
    if dataclasses.is_dataclass(cls) and not hasattr(cls, "__pydantic_core_schema__"):
        return {field.name: FieldSpec(field.name) for field in dataclasses.fields(cls)}
    return {
        key: field for key, field in get_class_spec(cls).fields.items() if field.is_dumped_as_is
    }


def _read_structure(value: Any) -> Any:
    """Return the containers that pydantic would dump, and None for any other value."""
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, _ARRAY_TYPES):
        return list(value)
    cls: type = type(value)
    specs = _get_dumped_fields(cls)
    fields = {key: getattr(value, field.attribute, None) for key, field in specs.items()}
    fields |= fields.pop(EXTRA_FIELDS, None) or {}
    return fields.get("root") if get_class_spec(cls).is_root else fields or None


class _StructureValidator(DiagnosticValidator):
    __slots__ = ()

    def _convert_keys(self, value: dict[Any, Any]) -> dict[str, Any]:
        """pydantic accepts more types of key than the SDK does."""
        return {str(key): item for key, item in value.items()}
