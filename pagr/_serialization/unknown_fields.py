"""Keeps the fields that a newer server sends and the generated structs do not have.

msgspec would drop such fields, so the structs forbid them. `group_unknown_fields` then moves them
under one key of the parsed JSON, which is a second pass, in Python. A server that sends a new field
once will send it again, so `extend_type` creates structs that accept it in the first pass.
"""

import functools
import operator
import re
from typing import Any, Union, get_args, get_origin

import msgspec

from pagr._generated.constants import ErrorField

KEY = "$unknown"
# An object with only these keys is an error body, not a model whose fields are all absent.
ERROR_KEYS = frozenset({ErrorField.ERROR, ErrorField.MESSAGE, ErrorField.CODE})

# Beyond these limits, the second pass still keeps the fields.
_MAX_ADDED_FIELDS = 32
_MAX_DEPTH = 6


class Wire(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, gc=False):
    """The base class of the generated structs."""

    _unknown: dict[str, Any] | None = msgspec.field(default=None, name=KEY)


def group_unknown_fields(value: Any, wire_type: Any) -> Any:
    """Return a copy of parsed JSON, in which each object's unknown fields are under `KEY`."""
    if isinstance(value, dict) and _is_struct(wire_type):
        known = _get_fields(wire_type)
        grouped = {name: item for name, item in value.items() if name in known}
        if len(grouped) < len(value):
            grouped[KEY] = {name: item for name, item in value.items() if name not in known}
        for name in _list_nested_fields(wire_type):
            if name in grouped:
                grouped[name] = group_unknown_fields(grouped[name], known[name].type)
        return grouped
    origin, arguments = get_origin(wire_type), get_args(wire_type)
    if origin is list and isinstance(value, list):
        return [group_unknown_fields(item, arguments[0]) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: group_unknown_fields(item, arguments[1]) for key, item in value.items()}
    if origin is Union:
        return functools.reduce(group_unknown_fields, arguments, value)
    return value


def extend_type(wire_type: Any, samples: list[Any], depth: int = 0) -> Any:
    """Return `wire_type`, with subclasses of its structs that have the samples' unknown fields."""
    if depth > _MAX_DEPTH:
        return wire_type
    origin, arguments = get_origin(wire_type), get_args(wire_type)
    if origin is list:
        items = [item for sample in samples if isinstance(sample, list) for item in sample]
        return origin[extend_type(arguments[0], items, depth + 1)]
    if origin is Union:
        return functools.reduce(operator.or_, [extend_type(a, samples, depth) for a in arguments])
    if _is_struct(wire_type):
        return _extend_struct(wire_type, [s for s in samples if isinstance(s, dict)], depth)
    return wire_type


def _extend_struct(struct: Any, samples: list[dict[str, Any]], depth: int) -> Any:
    known = _get_fields(struct)
    fields: list[Any] = []
    for name in _list_nested_fields(struct):
        field = known[name]
        extended = extend_type(field.type, [sample.get(name) for sample in samples], depth + 1)
        if extended != field.type:
            fields.append((field.name, extended, msgspec.field(name=name, default=field.default)))
    excluded = () if any(field.required for field in known.values()) else ERROR_KEYS
    names = [
        name
        for name in dict.fromkeys(name for sample in samples for name in sample)
        if name not in known and name not in excluded and re.fullmatch(r"[\w@.-]{1,100}", name)
    ]
    added = [(name, f"_field_{len(known) + i}") for i, name in enumerate(names[:_MAX_ADDED_FIELDS])]
    fields += [(slot, Any, msgspec.field(name=name, default=msgspec.UNSET)) for name, slot in added]
    if not fields:
        return struct

    build_known, unset = struct._build, msgspec.UNSET  # Resolved once, not for each record.

    def build_model(self: Any) -> Any:
        model = build_known(self)
        for name, slot in added:
            if (value := getattr(self, slot)) is not unset:
                model.additional_properties[name] = value
        return model

    return msgspec.defstruct(
        struct.__name__, fields, bases=(struct,), namespace={"_build": build_model}, kw_only=True
    )


def _is_struct(wire_type: Any) -> bool:
    return isinstance(wire_type, type) and issubclass(wire_type, Wire)


@functools.cache
def _get_fields(struct: type[Wire]) -> dict[str, msgspec.structs.FieldInfo]:
    """Return a struct's fields by their JSON keys."""
    return {f.encode_name: f for f in msgspec.structs.fields(struct) if f.encode_name != KEY}


@functools.cache
def _list_nested_fields(struct: Any) -> list[str]:
    """Return the JSON keys of the fields that can contain other structs."""
    return [name for name, field in _get_fields(struct).items() if _contains_struct(field.type)]


def _contains_struct(wire_type: Any) -> bool:
    return _is_struct(wire_type) or any(map(_contains_struct, get_args(wire_type)))
