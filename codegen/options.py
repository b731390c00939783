"""The inputs of hand-written operations that their flows do not pass.

On a render route, an optional input becomes a render option, which the flows forward unchanged.
Any other fails the run, because no user could set it.
"""

from collections.abc import Collection, Iterator

import attrs

from codegen.arguments import RESERVED_NAMES, Argument, is_scalar
from codegen.classes import TypeRegistry
from codegen.operations import Operation
from codegen.text import to_identifier


@attrs.define
class Option:
    # The keyword of the client's methods.
    argument: Argument
    # Its keyword in each endpoint module, or None for a field of the body.
    keywords: dict[str, str | None] = attrs.Factory(dict)


def build_render_options(
    registry: TypeRegistry, operations: list[Operation], reserved: Collection[str]
) -> list[Option]:
    """`reserved` holds the parameter names of the flows that declare `**options`."""
    problems, options = registry.spec.problems, dict[str, Option]()
    for operation in filter(lambda operation: operation.is_hand_written, operations):
        endpoint = operation.endpoint
        if not isinstance(endpoint.node["x-hand-written"], list):
            problems.add(
                endpoint.location, "x-hand-written must list the inputs that the flow passes"
            )
            continue
        for argument in _iter_unpassed_inputs(registry, operation):
            wire_name = argument.wire_name
            is_mandatory = argument.is_required and argument.default is None
            if is_mandatory or not endpoint.node.get("x-render-options"):
                problems.add(
                    endpoint.location,
                    f"its hand-written method cannot pass `{wire_name}`. Pass it where "
                    f"pagr/_operations calls api.{operation.name}, and add it to x-hand-written.",
                )
                continue
            others = [o.argument.name for key, o in options.items() if key != wire_name]
            name = to_identifier(argument.name, [*RESERVED_NAMES, *reserved, *others])
            keyword = attrs.evolve(argument, name=name, is_required=False, default=None)
            option = options.setdefault(wire_name, Option(keyword))
            first = option.argument
            has_same_type = first.type == keyword.type and first.bounds == keyword.bounds
            if operation.name in option.keywords or not has_same_type:
                message = f"the render routes have two different inputs named `{wire_name}`"
                problems.add(argument.schema.location, message)
            option.keywords[operation.name] = (
                None if argument.position == "field" else argument.name
            )
    return sorted(options.values(), key=lambda option: option.argument.name)


def _iter_unpassed_inputs(registry: TypeRegistry, operation: Operation) -> Iterator[Argument]:
    passed = operation.endpoint.node["x-hand-written"]
    for argument in operation.signature:
        if argument.position == "body" and (model := registry.find_model(argument.type)):
            for field in model.fields:
                candidate = Argument(
                    name=field.name,
                    wire_name=field.wire_name,
                    position="field",
                    type=field.type.non_null,
                    encoding="json",
                    schema=field.schema,
                    description=field.description,
                    is_required=field.is_required,
                    is_deprecated=field.is_deprecated,
                )
                item = candidate.item_type
                if item.kind != "union" and item.annotation != "Any" and is_scalar(item):
                    candidate = attrs.evolve(candidate, encoding="text")
                if field.wire_name not in passed:
                    yield candidate
        elif argument.position != "path" and argument.wire_name not in passed:
            yield argument
