"""Normalizes schemas to a few forms: scalar, enum, array, map, union and class."""

import itertools
from collections.abc import Iterator
from typing import Literal

import attrs

from codegen import flattening
from codegen.flattening import Source, flatten_schema
from codegen.problems import build_pointer
from codegen.spec import SCHEMAS, Node, Spec, get_discriminator_mapping
from codegen.type_specs import Tag

# A request has no `readOnly` field, and a response no `writeOnly` field. A PATCH also
# distinguishes an omitted field from null. The value is the suffix of the class name.
type Usage = Literal["", "Input", "Patch"]

# The keywords beside a union that apply to each of its members.
_DISTRIBUTED = ("type", "format", "properties", "required", "items")


@attrs.define(eq=False)
class Schema:
    keywords: Node
    location: str
    class_name: str = ""
    usage: Usage = ""
    # For a use of a class: its definition, which has the properties.
    target: Schema | None = None
    properties: dict[str, Schema] = attrs.Factory(dict)
    # For an array or a map.
    item: Schema | None = None
    members: list[Schema] = attrs.Factory(list)
    # For a member of a union.
    tag: Tag | None = None
    has_one_way_fields: bool = False

    def iter_children(self) -> Iterator[Schema]:
        yield from filter(None, [self.target, self.item, *self.properties.values(), *self.members])

    def get_values(self) -> list[str | int]:
        """Return the values of `const` or `enum`."""
        keywords = self.keywords
        return [keywords["const"]] if "const" in keywords else keywords.get("enum", [])


class Normalizer:
    """Normalizes schemas on demand, and collects the classes that they use."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._classes: dict[tuple[str, Usage], Schema] = {}
        self._pending_classes: list[Schema] = []
        self._unions: list[Schema] = []

    def normalize_schema(self, source: Source, usage: Usage = "") -> Schema:
        schema = self._normalize_source(source, usage)
        while self._pending_classes:
            self._add_properties(self._pending_classes.pop())
        while self._unions:
            _infer_tags(self._unions.pop())
        return schema

    def finalize_classes(self) -> list[Schema]:
        """Return the classes. Those of requests get a suffix if they differ from a response's."""
        classes = list(self._classes.values())
        for cls in classes:
            has_other_usage = (
                sum((cls.location, u) in self._classes for u in ("", "Input", "Patch")) > 1
            )
            if (
                cls.usage
                and has_other_usage
                and (cls.usage == "Patch" or _reaches_one_way_field(cls))
            ):
                cls.class_name += cls.usage
                cls.keywords.pop("x-mixin", None)
                cls.keywords.pop("x-tolerant", None)
        return classes

    def _normalize_source(
        self, source: Source, usage: Usage, parents: tuple[str, ...] = (), is_member: bool = False
    ) -> Schema:
        if source.location in parents:  # An array or union that contains itself.
            return Schema({}, source.location)
        parents += (source.location,)
        keywords = flatten_schema(self._spec, source)
        origin: Source = keywords["x-origin"]
        schema = Schema(keywords, source.location, origin.class_name, usage)
        discriminator = keywords.get("discriminator", {})
        is_base = discriminator.get("x-owner") == origin.location and not is_member
        if is_base and "x-unions" not in keywords and discriminator.get("mapping"):
            references = dict.fromkeys(get_discriminator_mapping(discriminator).values())
            members = [origin.create_child({"$ref": r}, "mapping", r) for r in references]
            keywords["x-unions"] = [members]

        if "x-unions" in keywords:
            self._add_members(schema, parents)
        elif keywords.get("properties") and keywords.get("type", "object") == "object":
            schema.target = self._get_class(origin, usage)
        elif keywords.get("type") in ("array", "object"):
            key = "items" if keywords["type"] == "array" else "additionalProperties"
            item = keywords.get(key) or source.create_child({}, key)
            schema.item = self._normalize_source(item, usage, parents)
        else:
            self._normalize_values(schema)
        return schema

    def _normalize_values(self, schema: Schema) -> None:
        keywords = schema.keywords
        if type(keywords.get("const")) not in (str, int):
            keywords.pop("const", None)
        # An enum needs values that are all strings or all integers. Any other is left as its type.
        if {type(value) for value in keywords.get("enum", [])} not in ({str}, {int}):
            keywords.pop("enum", None)
        elif not all(str(value).isprintable() for value in keywords["enum"]):
            self._spec.problems.add(schema.location, "an enum value has a control character")

    def _get_class(self, origin: Source, usage: Usage) -> Schema:
        if (origin.location, usage) not in self._classes:
            cls = Schema(
                flatten_schema(self._spec, origin), origin.location, origin.class_name, usage
            )
            self._classes[origin.location, usage] = cls
            self._pending_classes.append(cls)
        return self._classes[origin.location, usage]

    def _add_properties(self, cls: Schema) -> None:
        for name, source in cls.keywords["properties"].items():
            keywords = flatten_schema(self._spec, source)
            cls.has_one_way_fields |= bool(keywords.get("readOnly") or keywords.get("writeOnly"))
            if not keywords.get("readOnly" if cls.usage else "writeOnly"):
                cls.properties[name] = self._normalize_source(source, cls.usage)

    def _add_members(self, union: Schema, parents: tuple[str, ...]) -> None:
        sources, *other_unions = union.keywords["x-unions"]
        origin: Source = union.keywords["x-origin"]
        shared = {key: union.keywords[key] for key in _DISTRIBUTED if key in union.keywords}
        shared |= {"x-unions": other_unions} if other_unions else {}
        members = []
        for index, source in enumerate(sources):
            member, keywords = source, flatten_schema(self._spec, source)
            # A subclass of the union already has the shared properties.
            inherits = (
                "properties" in shared
                and shared["properties"].keys() <= keywords.get("properties", {}).keys()
                and set(shared.get("required", [])) <= set(keywords.get("required", []))
            )
            if shared and (other_unions or not inherits):
                location, name = source.location, source.class_name
                if not location.startswith(origin.location + "/"):
                    location = origin.location + build_pointer("oneOf", index)
                    name = f"{origin.class_name}Type{index}"
                if keywords["x-origin"].is_referenced:
                    name = origin.class_name + keywords["x-origin"].class_name
                member = Source({"allOf": [shared, source]}, location, name)
            members.append(self._normalize_source(member, union.usage, parents, is_member=True))
        self._apply_discriminator(union, members, sources)
        for schema in members:
            if schema.keywords.get("nullable"):
                union.keywords["nullable"] = True
            for nested in schema.members or [schema]:
                nested.tag = nested.tag or schema.tag
                union.members.append(nested)
        self._unions.append(union)

    def _apply_discriminator(
        self, union: Schema, members: list[Schema], sources: list[Source]
    ) -> None:
        """A member's tags come from `mapping`, or else its `const` or `enum`, or else its name."""
        inherited = [member.keywords.get("discriminator") for member in members]
        is_shared = len(members) > 1 and inherited.count(inherited[0]) == len(members)
        discriminator = union.keywords.get("discriminator") or (is_shared and inherited[0])
        if not discriminator:
            return
        name, mapping = discriminator["propertyName"], get_discriminator_mapping(discriminator)
        tags: list[str | int] = []
        for member, source in zip(members, sources, strict=True):
            reference = flattening.get_reference(source)
            field = member.keywords.get("properties", {}).get(name)
            own = Schema(flatten_schema(self._spec, field), "").get_values() if field else []
            mapped = [value for value, target in mapping.items() if target == reference]
            member.tag = Tag(name, tuple(mapped or own or [reference.removeprefix(SCHEMAS)]), True)
            tags += member.tag.values
        if len(set(tags)) < len(tags) or "" in tags:
            message = f"each member needs values of `{name}` that no other has. Add a `mapping`."
            self._spec.problems.add(union.location, message)
        elif discriminator not in inherited and (unused := sorted(mapping.keys() - set(tags))):
            message = f"the mapping of {', '.join(unused)} names no member of the union"
            self._spec.problems.add(union.location, message)


def _infer_tags(union: Schema) -> None:
    """Without a discriminator, a property with one allowed value identifies its member."""
    constants = {
        member: {
            name: values[0]
            for name, field in member.target.properties.items()
            if len(values := field.get_values()) == 1
        }
        for member in union.members
        if member.target
    }
    for member, own in constants.items():
        for (name, value), other in itertools.product(own.items(), constants.values()):
            if member.tag is None and other.get(name) != value:
                member.tag = Tag(name, (value,), False)


def _reaches_one_way_field(start: Schema) -> bool:
    visited, pending = {start}, [start]
    while pending:
        if (schema := pending.pop()).has_one_way_fields:
            return True
        children = set(schema.iter_children()) - visited
        visited |= children
        pending += children
    return False
