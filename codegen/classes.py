"""Converts parsed schemas to `TypeSpec`s, and collects the models and enums that they name."""

from collections.abc import Iterable
from typing import Any

import attrs

from codegen.flattening import flatten_schema
from codegen.problems import build_error, format_location
from codegen.schemas import Schema
from codegen.spec import Node, Spec
from codegen.text import collapse_whitespace, name_constants, to_identifier
from codegen.type_specs import (
    ANY,
    NONE,
    EnumType,
    JsonText,
    ListType,
    LiteralType,
    MapType,
    Member,
    ModelType,
    Scalar,
    TypeSpec,
    UnionType,
    make_nullable,
)

PAGE_MIXIN = "pagr._mixins.sequences.PagedResult"
DEPRECATION_NOTICE = "Deprecated by the API."
MODEL_MEMBERS = ("to_dict", "additional_properties", "response")
# By the name of the parser's class. JSON has no bytes, so a file inside it is a string.
_SCALARS = {
    "StringProperty": "str",
    "FileProperty": "str",
    "IntProperty": "int",
    "FloatProperty": "float",
    "BooleanProperty": "bool",
    "UuidProperty": "UUID",
    "DateProperty": "dt.date",
    "DateTimeProperty": "dt.datetime",
    "NoneProperty": "None",
    "AnyProperty": "Any",
}


@attrs.frozen
class Field:
    name: str
    wire_name: str
    type: TypeSpec
    is_required: bool
    schema: Schema

    @property
    def is_deprecated(self) -> bool:
        return self.schema.keywords.get("deprecated") is True

    @property
    def description(self) -> str:
        return describe_node(self.schema.keywords)

    @property
    def may_be_unset(self) -> bool:
        return self.schema.usage == "Patch" and not self.is_required

    @property
    def alternatives(self) -> list[str]:
        extra = ["Unset", "None"] if self.may_be_unset and self.type != ANY else []
        return self.type.alternatives + extra

    @property
    def has_text_decimal(self) -> bool:
        return Scalar("Decimal", is_text=True) in self.type.iter_types()


@attrs.define
class Class:
    """A model, which has `fields`, or an enum, which has `members`."""

    name: str
    location: str
    keywords: Node
    fields: list[Field] = attrs.Factory(list)
    members: dict[str, str | int] = attrs.Factory(dict)

    @property
    def is_deprecated(self) -> bool:
        return self.keywords.get("deprecated") is True

    @property
    def description(self) -> str:
        text = str(self.keywords.get("description") or self.name).strip()
        return text + f"\n\n{DEPRECATION_NOTICE}" * self.is_deprecated

    @property
    def mixin(self) -> str:
        return str(self.keywords.get("x-mixin", ""))

    @property
    def mixin_name(self) -> str:
        return self.mixin.rpartition(".")[2]

    @property
    def page_item(self) -> TypeSpec | None:
        items = next((f.type.non_null for f in self.fields if f.wire_name == "items"), None)
        return items.item if isinstance(items, ListType) and self.mixin == PAGE_MIXIN else None


def describe_node(node: Node) -> str:
    notice = f" {DEPRECATION_NOTICE}" * (node.get("deprecated") is True)
    return (collapse_whitespace(node.get("description")) + notice).strip()


class TypeRegistry:
    def __init__(self, spec: Spec, properties: dict[Schema, Any]) -> None:
        self.spec, self._properties = spec, properties
        self.classes: dict[str, Class] = {}
        self._pending_models: list[tuple[Class, Schema]] = []

    def convert_schema(self, schema: Schema, *, is_parameter: bool = False) -> TypeSpec:
        """For a parameter, an enum that is not a component becomes a `Literal`, not a class."""
        type_spec = self._convert_nullable(schema, is_parameter)
        while self._pending_models:
            self._add_fields(*self._pending_models.pop())
        return type_spec

    def get_model(self, schema: Schema) -> Class:
        if not schema.target:
            raise build_error(schema.location, "this must be an object schema with properties")
        self.convert_schema(schema)
        return self.classes[schema.target.class_name]

    def find_model(self, type_spec: TypeSpec | None) -> Class | None:
        type_spec = type_spec and type_spec.non_null
        return self.classes[type_spec.name] if isinstance(type_spec, ModelType) else None

    def find_class_names(self, types: Iterable[TypeSpec]) -> set[str]:
        """Return the names of the models and enums that these types contain, at any depth."""
        names, pending = set(), list(types)
        while pending:
            for nested in pending.pop().iter_types():
                if isinstance(nested, ModelType | EnumType) and nested.name not in names:
                    names.add(nested.name)
                    pending += [field.type for field in self.classes[nested.name].fields]
        return names

    def _convert_nullable(self, schema: Schema, is_parameter: bool = False) -> TypeSpec:
        type_spec = self._convert_non_null(schema, is_parameter)
        return make_nullable(type_spec) if schema.keywords.get("nullable") else type_spec

    def _convert_non_null(self, schema: Schema, is_parameter: bool) -> TypeSpec:
        keywords = schema.keywords
        if target := schema.target:
            cls = Class(target.class_name, target.location, target.keywords)
            if self._register_class(cls):
                self._pending_models.append((cls, target))
            return ModelType(cls.name, target.keywords.get("x-tolerant"))
        if schema.members:
            return self._convert_union(schema, is_parameter)
        if schema.item:
            container = ListType if keywords["type"] == "array" else MapType
            return container(self._convert_nullable(schema.item, is_parameter))
        match type(self._properties.get(schema)).__name__:
            case "EnumProperty" if not is_parameter or keywords["x-origin"].is_referenced:
                return self._convert_enum(schema)
            case "EnumProperty" | "ConstProperty":
                return LiteralType(tuple(schema.get_values()))
            case "StringProperty" | "FloatProperty" if keywords.get("format") == "decimal":
                return Scalar("Decimal", is_text=keywords["type"] == "string")
            case name:
                return Scalar(_SCALARS.get(name, "Any"), is_text="x-may-be-text" in keywords)

    def _convert_union(self, schema: Schema, is_parameter: bool) -> TypeSpec:
        members: list[Member] = []
        for child in schema.members:
            # The parser omits a member that has the type of an earlier one.
            if child.target or child.item or child in self._properties:
                member = Member(self._convert_non_null(child, is_parameter), child.tag)
                if member not in members:
                    members.append(member)
        if any(member.type == ANY for member in members):
            return ANY
        if len(members) == 1 and not members[0].tag:
            return members[0].type
        union = UnionType(tuple(members))
        return make_nullable(union) if Member(NONE) in members else union

    def _convert_enum(self, schema: Schema) -> EnumType:
        origin, values = schema.keywords["x-origin"], schema.keywords["enum"]
        keywords = flatten_schema(self.spec, origin)
        cls = Class(origin.class_name, origin.location, keywords, members=name_constants(values))
        if self._register_class(cls) and (ends_job := keywords.get("x-ends-job")) is not None:
            for value in values:
                if not isinstance(ends_job.get(value), bool):
                    message = f"x-ends-job must specify whether the state `{value}` ends a job"
                    self.spec.problems.add(cls.location, message)
        return EnumType(cls.name, tuple(cls.members.values()))

    def _register_class(self, cls: Class) -> bool:
        """Return True if the class is new. Equal enums may share a name."""
        other = self.classes.setdefault(cls.name, cls)
        if other.location != cls.location and not (cls.members and cls.members == other.members):
            self.spec.problems.add(
                cls.location,
                f"the class name {cls.name} is also that of {format_location(other.location)}. "
                "Give one of them an x-name in the overlay.",
            )
        return other is cls

    def _add_fields(self, cls: Class, schema: Schema) -> None:
        fallbacks, problems = schema.keywords.get("x-tolerant"), self.spec.problems
        for wire_name, child in schema.properties.items():
            if set(wire_name) & set('"\\') or not wire_name.isprintable():
                problems.add(child.location, "a quote or backslash in a name is not supported")
            is_required = wire_name in schema.keywords.get("required", [])
            type_spec = (
                JsonText() if child.keywords.get("x-json-object") else self._convert_nullable(child)
            )
            if isinstance(type_spec, ListType) or not is_required:
                type_spec = make_nullable(type_spec)
            if fallbacks is not None and is_required and wire_name not in fallbacks:
                message = f"x-tolerant needs a fallback for the required `{wire_name}`"
                problems.add(cls.location, message)
            reserved = [*MODEL_MEMBERS, *(field.name for field in cls.fields)]
            name = to_identifier(child.keywords.get("x-name", wire_name), reserved)
            cls.fields.append(
                Field(name, wire_name, type=type_spec, is_required=is_required, schema=child)
            )
