"""Merges a schema with its `$ref` and `allOf` parts, and unifies the spellings of null and unions.

The result has the schema's keywords, with a `Source` for each subschema, and these keys:

    nullable      null is allowed too
    x-origin      the `Source` that defines the class or union, which may be a referenced component
    x-unions      the members of each `anyOf`, `oneOf` or list of types
    x-may-be-text a number may arrive as a string
"""

import functools
from typing import Any
from urllib.parse import unquote

import attrs

from codegen.problems import build_error, build_pointer
from codegen.spec import ERROR_ENVELOPE, Node, Spec
from codegen.text import to_class_name, to_pascal_case

_UNSUPPORTED = ("not", "if", "patternProperties", "dependentSchemas", "$dynamicRef")
# A schema with one of these defines a new type. Any other only annotates a referenced one.
_STRUCTURAL = {"properties", "required", "enum", "x-unions"}
_NOT_INHERITED = {"description", "deprecated", "x-name", "x-mixin", "x-tolerant", ERROR_ENVELOPE}
_NUMBER_FORMATS = {
    "int32": "integer",
    "int64": "integer",
    "float": "number",
    "double": "number",
    "decimal": "number",
}


@attrs.frozen
class Source:
    """A schema as the document has it, with the name that a class defined by it would get."""

    node: Any
    location: str
    class_name: str
    is_referenced: bool = False

    def create_child(self, node: Any, *keys: object, suffix: str = "") -> Source:
        if isinstance(node, Source):
            return node
        return Source(node, self.location + build_pointer(*keys), self.class_name + suffix)


def follow_reference(spec: Spec, reference: str) -> Source:
    node, location = spec.get_node(reference), unquote(reference).lstrip("#")
    keys = [key for key in location.split("/")[3:] if key != "properties"]
    return Source(node, location, to_class_name(_get_name(node, "_".join(keys))), True)


def flatten_schema(spec: Spec, source: Source, ancestors: tuple[str, ...] = ()) -> Node:
    """`ancestors` holds the locations of the schemas that are inheriting from `source`."""
    node = _unify_types(source.node) if isinstance(source.node, dict) else {}
    for keyword in _UNSUPPORTED:
        if keyword in node:
            message = f"`{keyword}` is not supported. Remove it in the overlay."
            spec.problems.add(source.location, message)
    if isinstance(node.get("type"), list):
        members = [source.create_child(node | {"type": t}, "type", t) for t in node["type"]]
        node = {k: v for k, v in node.items() if k in _NOT_INHERITED or k == "nullable"}
        node["x-unions"] = [members]
    if source.is_referenced:
        if source.location in ancestors:
            raise build_error(source.location, "this schema inherits from itself")
        ancestors += (source.location,)

    own, sources = _split_schema(source, node, spec)
    parts = [_inherit_part(spec, part, ancestors) for part in sources]
    merged = functools.reduce(_merge_keywords, [*parts, own])
    origins = {p["x-origin"].location: p["x-origin"] for p in parts if p.keys() & _STRUCTURAL}
    origin = next(iter(origins.values())) if len(origins) == 1 else source
    is_subclass = source.is_referenced and "allOf" in node and "properties" in merged
    if own.keys() & _STRUCTURAL or is_subclass or not origin.is_referenced:
        origin = source
    return merged | {"x-origin": origin}


def _split_schema(source: Source, node: Node, spec: Spec) -> tuple[Node, list[Source]]:
    """Return the schema's own keywords, and the parts that it must be merged with."""
    own = {k: v for k, v in node.items() if k not in ("$ref", "allOf", "anyOf", "oneOf")}
    if "properties" in node:
        own["properties"] = {
            key: source.create_child(
                child, "properties", key, suffix=to_pascal_case(_get_name(child, key))
            )
            for key, child in node["properties"].items()
        }
    for key, suffix in [("items", "Item"), ("additionalProperties", "Value")]:
        if isinstance(child := own.pop(key, None), dict | Source):
            own[key] = _apply_name(source.create_child(child, key, suffix=suffix))
    if "discriminator" in node:
        own["discriminator"] = {"x-owner": source.location} | node["discriminator"]

    parts = [follow_reference(spec, node["$ref"])] if "$ref" in node else []
    parts += [source.create_child(p, "allOf", i) for i, p in enumerate(node.get("allOf", []))]
    for key in ("anyOf", "oneOf"):
        members = []
        for index, member in enumerate(node.get(key, [])):
            if isinstance(member, dict) and member.get("type") == "null":
                own["nullable"] = True
            elif not (isinstance(member, dict) and member.keys() == {"required"}):
                members.append(
                    _apply_name(source.create_child(member, key, index, suffix=f"Type{index}"))
                )
        if len(members) == 1 and "discriminator" not in node:
            parts.append(attrs.evolve(members[0], class_name=source.class_name))
        elif members:
            own["x-unions"] = [*own.get("x-unions", []), members]
    return own, parts


def _inherit_part(spec: Spec, part: Source, ancestors: tuple[str, ...]) -> Node:
    keywords = flatten_schema(spec, part, ancestors)
    if not part.is_referenced:
        return keywords
    keywords = {key: value for key, value in keywords.items() if key not in _NOT_INHERITED}
    # A base may list its subclasses as a union. A subclass does not inherit that union.
    members = [member for union in keywords.get("x-unions", []) for member in union]
    if any(get_reference(member).lstrip("#") in ancestors for member in members):
        del keywords["x-unions"]
    return keywords


def get_reference(source: Source) -> str:
    return unquote(source.node.get("$ref", "")) if isinstance(source.node, dict) else ""


def _merge_keywords(first: Node, second: Node) -> Node:
    merged = first | second
    for key in ("required", "x-unions"):
        if key in first and key in second:
            merged[key] = first[key] + second[key]
    if "properties" in first and "properties" in second:
        merged["properties"] = first["properties"] | {
            key: _merge_sources(first["properties"].get(key), child)
            for key, child in second["properties"].items()
        }
    if "items" in first and "items" in second:
        merged["items"] = _merge_sources(first["items"], second["items"])
    if (first.get("type"), second.get("type")) == ("integer", "number"):
        merged["type"] = "integer"
    return merged


def _merge_sources(first: Source | None, second: Source) -> Source:
    if first is None or first == second:
        return second
    return attrs.evolve(second, node={"allOf": [first, second]})


def _unify_types(schema: Node) -> Node:
    """Move null into `nullable`, and read ASP.NET's "number or string" as a number."""
    node = dict(schema)
    if not node.get("nullable"):
        node.pop("nullable", None)
    if "prefixItems" in node:  # A tuple becomes a list of any values.
        node["items"] = {}
    if None in node.get("enum", []):
        node["enum"], node["nullable"] = [v for v in node["enum"] if v is not None], True
    if isinstance(node.get("type"), list):
        types = [name for name in node["type"] if name != "null"] or ["null"]
        node |= {"nullable": True} if types != node["type"] else {}
        node["type"] = types[0] if len(types) == 1 else types

    number_type = _NUMBER_FORMATS.get(node.get("format", ""))
    types = node.get("type") or [p.get("type") for p in node.get("anyOf", []) if type(p) is dict]
    if not types and "pattern" in node:
        types = [number_type, "string"]
    for name in ("integer", "number"):
        if types in ([name, "string"], ["string", name]) and (number_type or "pattern" in node):
            node.pop("anyOf", None)
            node |= {"type": name, "x-may-be-text": True}
    return node


def _get_name(node: Any, default: str) -> str:
    return str(node.get("x-name", default)) if isinstance(node, dict) else default


def _apply_name(source: Source) -> Source:
    return attrs.evolve(source, class_name=to_class_name(_get_name(source.node, source.class_name)))
