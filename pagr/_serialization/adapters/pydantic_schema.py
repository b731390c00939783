"""Reads a class's fields and serializers from its pydantic core schema."""

import functools
from collections.abc import Iterator
from typing import Any

import attrs

type _Schema = dict[str, Any]

# The attribute in which a model stores its undeclared fields.
EXTRA_FIELDS = "__pydantic_extra__"

_SCALAR_TYPES = frozenset(
    {"none", "bool", "int", "float", "decimal", "str", "date", "time", "datetime", "uuid"}
    | {"enum", "literal"}
)
_WRAPPER_TYPES = frozenset(
    {"nullable", "default", "union", "model-field", "dataclass-field"}
    | {"function-before", "function-after", "function-wrap"}
)
# The schema types that Python mode dumps correctly.
_PYTHON_MODE_TYPES = (
    _SCALAR_TYPES
    | _WRAPPER_TYPES
    | {"list", "tuple", "dict", "tagged-union", "definitions", "definition-ref"}
    | {"model", "model-fields", "computed-field", "typed-dict", "typed-dict-field"}
    | {"dataclass", "dataclass-args"}
)
_FIELD_LIST_TYPES = ("model-fields", "dataclass-args", "typed-dict")
# The entries of a schema that contain the user's own values or settings, and no nested schema.
_NON_SCHEMA_KEYS = ("default", "metadata", "config", "function", "expected", "custom_error_context")


@attrs.frozen
class FieldSpec:
    # Empty for a computed field.
    attribute: str = ""
    has_json_serializer: bool = False
    # Whether the dump contains the attribute's own value, with no code of the user's in between.
    is_dumped_as_is: bool = False
    is_scalar: bool = False


@attrs.frozen
class ClassSpec:
    # By the key that each is dumped under.
    fields: dict[str, FieldSpec]
    has_json_serializer: bool = False
    is_root: bool = False


@functools.lru_cache(maxsize=512)
def get_class_spec(cls: Any) -> ClassSpec:
    schema = _find_class_schema(cls)
    if schema is None:
        return ClassSpec({})
    has_json_serializer = _has_json_serializer(schema)
    has_fixed_fields = "serialization" not in schema
    if schema.get("root_model"):
        root = FieldSpec("root", is_dumped_as_is=not _has_user_serializer(schema))
        return ClassSpec({"root": root}, has_json_serializer, is_root=True)
    field_list = _find_field_list(schema)
    fields = {
        field.get("serialization_alias") or name: FieldSpec(
            attribute=name,
            has_json_serializer=_has_json_serializer(field),
            is_dumped_as_is=has_fixed_fields and _is_dumped_as_is(field),
            is_scalar=all(n["type"] in _SCALAR_TYPES | _WRAPPER_TYPES for n in _iter_nodes(field)),
        )
        for name, field in _get_fields(field_list).items()
    }
    for field in field_list.get("computed_fields") or ():
        key = field.get("alias") or field["property_name"]
        fields[key] = FieldSpec(has_json_serializer=_has_json_serializer(field))
    if has_fixed_fields and schema.get("config", {}).get("extra_fields_behavior") == "allow":
        fields[EXTRA_FIELDS] = FieldSpec(EXTRA_FIELDS, is_dumped_as_is=True)
    return ClassSpec(fields, has_json_serializer)


@functools.lru_cache(maxsize=512)
def get_any_fields(cls: Any) -> list[str] | None:
    """Return the fields whose values decide the dump mode, or None if JSON mode is required."""
    nodes = list(_iter_nodes(getattr(cls, "__pydantic_core_schema__", None)))
    special_nodes = [node for node in nodes if not _supports_python_mode(node)]
    if not special_nodes:
        return [] if nodes else None
    if any(node["type"] != "any" or "serialization" in node for node in special_nodes):
        return None
    if any(node["type"] == "computed-field" and _may_contain_any(node) for node in nodes):
        return None  # Reading its value would run the user's code a second time.
    schema = _find_class_schema(cls)
    if schema is None or schema.get("root_model"):
        return ["root"] if schema else None
    fields = _get_fields(_find_field_list(schema))
    return [name for name, field in fields.items() if _may_contain_any(field)]


def _find_class_schema(cls: Any) -> _Schema | None:
    nodes = _iter_nodes(getattr(cls, "__pydantic_core_schema__", None))
    return next((node for node in nodes if node.get("cls") is cls), None)


def _find_field_list(schema: _Schema) -> _Schema:
    return next((node for node in _iter_nodes(schema) if node["type"] in _FIELD_LIST_TYPES), {})


def _get_fields(field_list: _Schema) -> dict[str, _Schema]:
    fields: Any = field_list.get("fields", {})
    return {field["name"]: field for field in fields} if isinstance(fields, list) else dict(fields)


def _may_contain_any(schema: _Schema) -> bool:
    return any(node["type"] in ("any", "definition-ref") for node in _iter_nodes(schema))


def _has_json_serializer(schema: _Schema) -> bool:
    return any(
        node.get("serialization", {}).get("when_used", "").startswith("json")
        for node in _iter_nodes(schema, stop_at=_FIELD_LIST_TYPES)
    )


def _is_dumped_as_is(field: _Schema) -> bool:
    is_excluded = field.get("serialization_exclude") or field.get("serialization_exclude_if")
    return not (is_excluded or _has_user_serializer(field))


def _has_user_serializer(schema: _Schema) -> bool:
    """pydantic has serializers of its own, for types such as `Sequence` and `deque`."""
    functions = (
        node.get("serialization", {}).get("function")
        for node in _iter_nodes(schema, stop_at=_FIELD_LIST_TYPES)
    )
    return any(
        function and not str(getattr(function, "__module__", "")).startswith("pydantic.")
        for function in functions
    )


def _supports_python_mode(node: _Schema) -> bool:
    config = node.get("config", {})
    return (
        node["type"] in _PYTHON_MODE_TYPES
        and "serialization" not in node
        and node.get("keys_schema", {}).get("type") not in ("bool", "float", "decimal", "tuple")
        and "allow" not in (config.get("extra_fields_behavior"), node.get("extra_behavior"))
        and "ser_json_temporal" not in config
    )


def _iter_nodes(schema: Any, stop_at: tuple[str, ...] = ()) -> Iterator[_Schema]:
    """Yield every schema inside a core schema."""
    if isinstance(schema, dict):
        if not isinstance(schema.get("type"), str):
            schema = list(schema.values())
        elif schema["type"] not in stop_at:
            yield schema
            schema = [item for key, item in schema.items() if key not in _NON_SCHEMA_KEYS]
    if isinstance(schema, list | tuple):
        for item in schema:
            yield from _iter_nodes(item, stop_at)
