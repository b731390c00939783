"""The operations that the templates render: one endpoint module each."""

import re
from collections.abc import Collection, Iterator

import attrs

from codegen import arguments, paging, responses
from codegen.arguments import Argument
from codegen.classes import DEPRECATION_NOTICE, Class, TypeRegistry
from codegen.endpoints import Body, Endpoint
from codegen.media_types import BINARY, get_body_format
from codegen.problems import build_error
from codegen.text import collapse_whitespace, to_identifier, to_pascal_case
from codegen.type_specs import TypeSpec

_POSITIONS = ("path", "query", "header", "form", "body")


@attrs.define(kw_only=True)
class Operation:
    name: str
    endpoint: Endpoint
    body: Body | None
    arguments: list[Argument]
    decoders: list[responses.Decoder]
    error_types: dict[str, TypeSpec | None]
    # The prefix of the names of its filter and sort field classes.
    record_name: str
    page: Class | None = None
    list_spec: paging.ListSpec | None = None
    # The same call under a longer path, which is used if its extra path arguments are provided.
    variant: Operation | None = None
    is_variant: bool = False

    @property
    def route(self) -> str:
        return f"{self.endpoint.method.upper()} {self.endpoint.path}"

    @property
    def signature(self) -> list[Argument]:
        """Its own arguments, and as optional ones, those that only its variant has."""
        extra = self.variant.list_arguments_not_in(self) if self.variant else []
        optional = [attrs.evolve(a, is_required=False, default=None) for a in extra]
        return sorted(self.arguments + optional, key=lambda argument: argument.position != "path")

    @property
    def is_hand_written(self) -> bool:
        return "x-hand-written" in self.endpoint.node

    @property
    def has_methods(self) -> bool:
        return not self.is_hand_written and not self.is_variant

    @property
    def iterator_name(self) -> str:
        return "iter_" + self.name.removeprefix("get_").removeprefix("list_")

    @property
    def writes(self) -> bool:
        return self.endpoint.method != "get" and not self.endpoint.node.get("x-read-only")

    @property
    def is_deprecated(self) -> bool:
        return bool(self.endpoint.node.get("deprecated"))

    @property
    def content_type(self) -> str | None:
        media_type = self.body.media_type if self.body else None
        return BINARY if media_type and "*" in media_type else media_type

    @property
    def body_format(self) -> str | None:
        return get_body_format(self.body.media_type) if self.body else None

    @property
    def description(self) -> str:
        node = self.endpoint.node
        parts = [collapse_whitespace(node.get("summary")), node.get("description", "").strip()]
        text = "\n\n".join(filter(None, parts)) or self.route
        return text + f"\n\n{DEPRECATION_NOTICE}" * self.is_deprecated

    @property
    def path_parts(self) -> list[str | Argument]:
        by_name = {argument.wire_name: argument for argument in self.list_arguments("path")}
        parts = re.split(r"\{([^{}]*)\}", self.endpoint.path)
        return [by_name.get(p, p) if i % 2 else p for i, p in enumerate(parts) if p]

    def list_arguments(self, position: str) -> list[Argument]:
        return [argument for argument in self.arguments if argument.position == position]

    def list_arguments_not_in(self, other: Operation) -> list[Argument]:
        names = {argument.name for argument in other.arguments}
        return [argument for argument in self.arguments if argument.name not in names]

    def iter_response_types(self) -> Iterator[TypeSpec]:
        for decoder in self.decoders:
            yield from (body.type for body in decoder.bodies.values())
            if decoder.outcome:
                yield decoder.outcome
        yield from filter(None, self.error_types.values())


def build_operations(
    registry: TypeRegistry, endpoints: list[Endpoint], paged: Collection[str]
) -> list[Operation]:
    """`paged` holds the locations of the endpoints that are paged lists."""
    problems, operations = registry.spec.problems, dict[str, Operation]()
    for endpoint in endpoints:
        bodies: list[Body | None] = [*endpoint.bodies] or [None]
        for index, body in enumerate(bodies):
            with problems.collect_error():
                operation = _build_operation(registry, endpoint, body, endpoint.location in paged)
                operation.name += "_multipart" * index
                if (other := operations.setdefault(operation.name, operation)) is not operation:
                    problems.add(
                        endpoint.location,
                        f"the name {other.name} is also that of {other.route}. "
                        "Change one operationId in the overlay.",
                    )
    for operation in operations.values():
        if name := operation.endpoint.node.get("x-variant"):
            with problems.collect_error():
                _link_variant(operation, operations.get(to_identifier(name)))
    return list(operations.values())


def _build_operation(
    registry: TypeRegistry, endpoint: Endpoint, body: Body | None, is_paged: bool
) -> Operation:
    node, decoders = endpoint.node, responses.build_decoders(registry, endpoint)
    page = registry.find_model(decoders[0].type) if is_paged else None
    if is_paged and not (page and page.page_item):
        raise build_error(
            endpoint.location, "a paged list needs one response, with an array `items`"
        )
    record_name = page.name.removesuffix("Page") if page else to_pascal_case(endpoint.name)

    inputs: list[Argument] = []
    for parameter in sorted(
        endpoint.parameters,
        key=lambda p: (_POSITIONS.index(p.node["in"]), endpoint.path.find(f"{{{p.node['name']}}}")),
    ):
        if parameter.python_name == "filters" and "x-filters" in node:
            inputs.append(
                arguments.build_filters(parameter, node["x-filters"], f"{record_name}Filter")
            )
        else:
            inputs.append(arguments.build_parameter(registry, parameter, [a.name for a in inputs]))
    if body:
        inputs += arguments.build_body(registry, body, [argument.name for argument in inputs])
    if "x-filters" in node and not any(a.filters and a.position == "query" for a in inputs):
        raise build_error(endpoint.location, "x-filters needs a query parameter named `filters`")

    list_spec = None
    if page:
        record = registry.find_model(page.page_item)
        max_take = registry.spec.document.get("x-max-take")
        list_spec = paging.build_list_spec(endpoint, inputs, record, max_take)
    if (cursor := node.get("x-cursor")) and not (list_spec and cursor in list_spec.cursors):
        raise build_error(
            endpoint.location,
            f"paging needs `{cursor}` (x-cursor) to be in the enum of sortBy, to accept gte and lt "
            "in x-filters, and to be a required integer or date-time that is never null",
        )
    return Operation(
        name=endpoint.name,
        endpoint=endpoint,
        body=body,
        arguments=inputs,
        decoders=decoders,
        error_types=responses.build_error_types(registry, endpoint),
        record_name=record_name,
        page=page,
        list_spec=list_spec,
    )


def _link_variant(operation: Operation, variant: Operation | None) -> None:
    location = operation.endpoint.location
    if variant is None:
        raise build_error(location, "x-variant names an operation that is missing or invalid")

    def describe_interface(each: Operation) -> object:
        bodies = [argument.type for argument in each.list_arguments("body")]
        return each.endpoint.method, bodies, [decoder.alternatives for decoder in each.decoders]

    if (
        not any(a.position == "path" for a in variant.list_arguments_not_in(operation))
        or any(a.position == "path" for a in operation.list_arguments_not_in(variant))
        or describe_interface(operation) != describe_interface(variant)
    ):
        raise build_error(
            location,
            f"x-variant: {variant.route} must add path parameters, "
            "and have the same method, body and responses",
        )
    operation.variant, variant.is_variant = variant, True
