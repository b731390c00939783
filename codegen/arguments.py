"""An operation's inputs as Python arguments. templates/arguments.jinja renders their encoding."""

from typing import Any, Literal

import attrs

from codegen.classes import TypeRegistry, describe_node
from codegen.endpoints import Body, Parameter, is_file
from codegen.media_types import BINARY, JSON, MULTIPART, get_body_format
from codegen.problems import build_error
from codegen.schemas import Schema
from codegen.spec import Node
from codegen.text import to_identifier, to_snake_case
from codegen.type_specs import (
    ANY,
    UPLOAD,
    EnumType,
    ListType,
    LiteralType,
    MapType,
    ModelType,
    Scalar,
    TypeSpec,
    UnionType,
    add_snake_case,
)

ANY_SCALAR = ["str", "float", "UUID", "dt.date"]
# The generated methods use these names themselves.
RESERVED_NAMES = ("timeout", "body", "cast")
_ACCEPTED_SCALARS = {"UUID": ["UUID", "str"], "Decimal": ["Decimal", "int"], "Any": ANY_SCALAR}
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}
_FILTER_KEYS = ("field", "op", "value")

# How a value, or each item of a list, is encoded. "object" is `a=1`, and "deep_object" `x[a]=1`.
type Encoding = Literal["text", "object", "deep_object", "filters", "json", "file"]


@attrs.frozen
class Filters:
    type_name: str
    operators: dict[str, list[str]]
    # The wire names of `field`, `op` and `value`.
    wire_keys: tuple[str, ...]


@attrs.frozen(kw_only=True)
class Argument:
    name: str
    wire_name: str
    # path, query, header, form (a field of a form), body, or field (a field of a JSON body).
    position: str
    type: TypeSpec
    encoding: Encoding
    schema: Schema
    description: str
    is_required: bool
    # For a required argument: the value that is sent if the caller omits it.
    default: str | float | None = None
    is_deprecated: bool = False
    # For a list: the separator that joins its items. Without one, the name is repeated.
    separator: str | None = None
    # For a file in a multipart form.
    media_type: str | None = None
    filters: Filters | None = None

    @property
    def is_list(self) -> bool:
        is_itemized = self.encoding in ("text", "json", "file") and self.position != "body"
        return is_itemized and isinstance(self.type, ListType)

    @property
    def item_type(self) -> TypeSpec:
        return self.type.children[0].non_null if self.is_list else self.type

    @property
    def bounds(self) -> dict[str, Any]:
        """The `minimum` and `maximum` of an integer, which are checked before sending."""
        keywords = (self.schema.item or self.schema).keywords
        is_checked = self.encoding == "text" and self.item_type.alternatives == ["int"]
        return {
            key: keywords[key] for key in ("minimum", "maximum") if is_checked and key in keywords
        }

    @property
    def choices(self) -> tuple[str | int, ...]:
        if self.encoding == "text" and isinstance(self.item_type, EnumType | LiteralType):
            return self.item_type.values
        return ()

    @property
    def item_alternatives(self) -> list[str]:
        if self.filters:
            return [self.filters.type_name]
        if self.encoding == "text":
            return _list_scalar_alternatives(self.item_type)
        members = (
            self.item_type.children if isinstance(self.item_type, UnionType) else [self.item_type]
        )
        has_model = any(isinstance(member, ModelType) for member in members)
        return self.item_type.alternatives + ["Mapping[str, Any]"] * has_model

    @property
    def documentation(self) -> str:
        text = self.description or f"The `{self.wire_name}` parameter."
        if not self.is_required and self.schema.keywords.get("default") is not None:
            text += f" The server's default is {self.schema.keywords['default']}."
        return text


def is_scalar(type_spec: TypeSpec) -> bool:
    if isinstance(type_spec, UnionType):
        return all(map(is_scalar, type_spec.children))
    return isinstance(type_spec, Scalar | EnumType | LiteralType)


def _list_scalar_alternatives(type_spec: TypeSpec) -> list[str]:
    match type_spec:
        case Scalar(name=name):
            return _ACCEPTED_SCALARS.get(name, [name])
        case EnumType():
            return type_spec.alternatives + add_snake_case(type_spec.values).alternatives
        case LiteralType():
            return add_snake_case(type_spec.values).alternatives
    return [name for child in type_spec.children for name in _list_scalar_alternatives(child)]


def build_parameter(registry: TypeRegistry, parameter: Parameter, reserved: list[str]) -> Argument:
    """For a path, query or header parameter, or a field of a URL-encoded form."""
    node, schema = parameter.node, parameter.schema
    type_spec = registry.convert_schema(schema, is_parameter=True).non_null
    if isinstance(type_spec, UnionType) and node.get("style") != "deepObject":
        # One value is also a list of one.
        type_spec = next((t for t in type_spec.children if isinstance(t, ListType)), type_spec)
    style, in_query = node.get("style", "form"), node["in"] in ("query", "form")
    is_exploded = in_query and node.get("explode", style == "form")
    argument = _create_argument(parameter, type_spec, reserved)
    if style == "deepObject":
        return attrs.evolve(argument, encoding="deep_object")
    if is_exploded and isinstance(type_spec, ModelType | MapType):
        return attrs.evolve(argument, encoding="object")
    if not is_scalar(argument.item_type):
        is_filters = argument.name == "filters"
        fix = "give the operation x-filters" if is_filters else "it needs `style: deepObject`"
        message = f"`{argument.wire_name}` is not a scalar or an array of scalars, so {fix}"
        raise build_error(schema.location, message)
    if argument.is_list and not is_exploded:
        return attrs.evolve(argument, separator=_SEPARATORS.get(style, ","))
    return argument


def build_filters(parameter: Parameter, operators: Any, type_name: str) -> Argument:
    location = parameter.schema.location
    is_table = isinstance(operators, dict) and operators
    if not is_table or not all(row and isinstance(row, list) for row in operators.values()):
        raise build_error(location, "x-filters must map each field to a list of its operators")
    item = parameter.schema.item and parameter.schema.item.target
    wire_keys = {
        to_snake_case(field.keywords.get("x-name", wire_name)): wire_name
        for wire_name, field in (item.properties if item else {}).items()
    }
    if item and len(wire_keys) < len(item.properties):
        raise build_error(item.location, "two properties of a filter have the same Python name")
    required = item.keywords.get("required", []) if item else []
    known = tuple(wire_keys[key] for key in _FILTER_KEYS if key in wire_keys)
    if len(known) < len(_FILTER_KEYS) or not set(required) <= set(known):
        raise build_error(
            item.location if item else location,
            "a filter must have the properties field, op and value, and require no others, got "
            f"{', '.join(wire_keys.values()) or 'none'}. Give a renamed one an x-name.",
        )
    filters = Filters(type_name, operators, known)
    return attrs.evolve(_create_argument(parameter, ANY, []), encoding="filters", filters=filters)


def build_body(registry: TypeRegistry, body: Body, reserved: list[str]) -> list[Argument]:
    """Return an argument for each field of a form. Any other body is one argument, `body`."""
    body_format = get_body_format(body.media_type)
    if body_format in (JSON, BINARY):
        is_json = body_format == JSON
        description = (
            "The JSON body. A mapping is sent as it is." if is_json else "The file to send."
        )
        argument = Argument(
            name="body",
            wire_name="body",
            position="body",
            type=registry.convert_schema(body.schema).non_null if is_json else UPLOAD,
            encoding="json" if is_json else "file",
            schema=body.schema,
            description=describe_node(body.node) or description,
            is_required=bool(body.node.get("required")),
        )
        return [argument]
    if not (form := body.schema.target):
        raise build_error(body.schema.location, "a form must be an object with properties")
    arguments: list[Argument] = []
    build_field = _build_part if body_format == MULTIPART else build_parameter
    for name, schema in form.properties.items():
        node: Node = schema.keywords | body.encoding.get(name, {}) | {"name": name, "in": "form"}
        node["required"] = name in form.keywords.get("required", [])
        names = [*reserved, *(argument.name for argument in arguments)]
        arguments.append(build_field(registry, Parameter(node, schema), names))
    return arguments


def _build_part(registry: TypeRegistry, parameter: Parameter, reserved: list[str]) -> Argument:
    """For a field of a multipart form: a file, text or JSON, or a list of them."""
    type_spec = registry.convert_schema(parameter.schema, is_parameter=True).non_null
    argument = _create_argument(parameter, type_spec, reserved)
    item = (argument.is_list and parameter.schema.item) or parameter.schema
    if is_file(item) or argument.item_type == ANY:
        media_type = parameter.node.get("contentType") or item.keywords.get("contentMediaType", "*")
        return attrs.evolve(
            argument,
            type=ListType(UPLOAD) if argument.is_list else UPLOAD,
            encoding="file",
            media_type=None if set(media_type) & set("*,") else media_type,
        )
    return argument if is_scalar(argument.item_type) else attrs.evolve(argument, encoding="json")


def _create_argument(parameter: Parameter, type_spec: TypeSpec, reserved: list[str]) -> Argument:
    node, default = parameter.node, parameter.schema.keywords.get("default")
    is_required = bool(node.get("required"))
    has_default = is_required and node["in"] != "path" and isinstance(default, str | int | float)
    return Argument(
        name=to_identifier(parameter.python_name, [*RESERVED_NAMES, *reserved]),
        wire_name=node["name"],
        position=node["in"],
        type=type_spec,
        encoding="text",
        schema=parameter.schema,
        description=describe_node(node),
        is_required=is_required,
        default=default if has_default else None,
        is_deprecated=node.get("deprecated") is True,
    )
