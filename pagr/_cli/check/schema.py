"""Lists every difference between a response and the spec. The decoder stops at the first."""

import collections
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect

from pagr._cli.check.probe import Finding, ProbeResponse, redact_identifier
from pagr._serialization.model import Model, OpenEnum, get_wire_fields

_MAX_NAMES = 12


def compare_response(response: ProbeResponse[Any], wire_type: object) -> Finding:
    """`wire_type` is the generated wire struct that the response should match."""
    try:
        raw = msgspec.json.decode(response.body)
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return False, "it is not JSON"
    paths_by_kind = collections.defaultdict(set)
    for kind, path in [
        *_iter_differences(raw, inspect.type_info(wire_type), ""),
        *_iter_unknown_enum_values(response.decoded),
    ]:
        paths_by_kind[kind].add(path)
    parts = [
        f"{kind} {_format_names(sorted(paths))}" for kind, paths in sorted(paths_by_kind.items())
    ]
    if response.problem is not None:
        # msgspec names types and JSON paths, and never a value.
        is_explained = "missing field" in paths_by_kind or "wrong type of" in paths_by_kind
        parts.append("the SDK cannot read it" + ("" if is_explained else f" ({response.problem})"))
    return not parts, "; ".join(parts)


def _format_names(names: list[str]) -> str:
    omitted_count = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + (
        f" and {omitted_count} more" if omitted_count > 0 else ""
    )


def _iter_differences(value: Any, wire_type: inspect.Type, path: str) -> Iterator[tuple[str, str]]:
    members = wire_type.types if isinstance(wire_type, inspect.UnionType) else (wire_type,)
    for member in members:
        if isinstance(member, inspect.ListType) and isinstance(value, list):
            for item in value:
                yield from _iter_differences(item, member.item_type, f"{path}[]")
        elif isinstance(member, inspect.StructType) and isinstance(value, dict):
            yield from _iter_field_differences(value, member, f"{path}." if path else "")


def _iter_field_differences(
    value: dict[str, Any], wire_type: inspect.StructType, prefix: str
) -> Iterator[tuple[str, str]]:
    fields = {field.encode_name: field for field in wire_type.fields}
    types = {field.encode_name: field.type for field in msgspec.structs.fields(wire_type.cls)}
    for name in value.keys() - fields.keys():
        yield "unknown field", prefix + redact_identifier(name)
    for name, field in fields.items():
        if name not in value:
            if field.required:
                yield "missing field", prefix + name
        elif inner := list(_iter_differences(value[name], field.type, prefix + name)):
            yield from inner
        else:
            try:
                msgspec.convert(value[name], types[name])
            except msgspec.ValidationError:
                yield "wrong type of", prefix + name


def _iter_unknown_enum_values(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, OpenEnum) and value not in list(type(value)):
        yield "unknown value", f"{name}={redact_identifier(value)}"
    elif isinstance(value, Model):
        for field, inner in get_wire_fields(value).items():
            yield from _iter_unknown_enum_values(inner, field)
    elif isinstance(value, list):
        for item in value:
            yield from _iter_unknown_enum_values(item, name)
