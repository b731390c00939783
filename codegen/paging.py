"""Recognizes paged lists, and checks that they have what the SDK's pagination needs."""

import attrs

from codegen.arguments import Argument
from codegen.classes import PAGE_MIXIN, Class
from codegen.endpoints import Endpoint
from codegen.problems import build_error
from codegen.schemas import Schema

SORT_DIRECTIONS = ("asc", "desc")
_DEFAULT_MAX_TAKE = 100


@attrs.frozen(kw_only=True)
class ListSpec:
    """The arguments of `pagr._serialization.call.ListSpec`."""

    sort_fields: tuple[str, ...] = ()
    default_direction: str = "asc"
    cursors: dict[str, str] = attrs.Factory(dict)
    min_take: int
    max_take: int


def mark_page(endpoint: Endpoint) -> bool:
    """A GET is paged if it accepts `skip` and `take`, and responds with `items` and `total`."""
    query = {p.python_name for p in endpoint.parameters if p.node["in"] == "query"}
    schema = next(filter(None, next(iter(endpoint.responses.values())).values()), None)
    page = schema and schema.target
    if endpoint.method != "get" or not query >= {"skip", "take"}:
        return False
    if not page or not page.properties.keys() >= {"items", "total"}:
        return False
    page.keywords["x-mixin"] = PAGE_MIXIN
    page.keywords["required"] = [*page.keywords.get("required", []), "items", "total"]
    for name in ("skip", "take"):
        page.properties.setdefault(name, Schema({"type": "integer"}, page.location))
    return True


def build_list_spec(
    endpoint: Endpoint, arguments: list[Argument], record: Class | None, max_take: int | None
) -> ListSpec:
    """`max_take` is the size that the server clamps a page to."""
    query = {argument.name: argument for argument in arguments if argument.position == "query"}
    take = query["take"].bounds
    if query["skip"].bounds.get("minimum", 0) > 0 or "maximum" in query["skip"].bounds:
        raise build_error(query["skip"].schema.location, "paging needs `skip` to accept any offset")
    min_take = max(take.get("minimum", 1), 1)
    max_take = min(filter(None, [take.get("maximum"), max_take]), default=_DEFAULT_MAX_TAKE)
    list_spec = ListSpec(min_take=int(min_take), max_take=int(max(max_take, min_take)))

    sort, direction = query.get("sort_by"), query.get("sort_direction")
    if not (sort and direction):
        return list_spec
    if not sort.choices or not set(SORT_DIRECTIONS) <= set(direction.choices):
        raise build_error(
            endpoint.location,
            "paging needs an enum of the fields of sortBy, and `asc` and `desc` in an enum of "
            "sortDirection. Add them in the overlay.",
        )
    default = sort.schema.keywords.get("default")
    sort_fields = sorted(map(str, sort.choices), key=lambda choice: choice != default)
    operators = endpoint.node.get("x-filters", {})
    # A value that can be null, or can change during the iteration, cannot serve as a cursor.
    cursors = {
        field.wire_name: field.name
        for field in (record.fields if record else [])
        if field.type.annotation in ("int", "dt.datetime") and not field.name.startswith("updated")
        if field.wire_name in sort_fields
        and {"gte", "lt"} <= set(operators.get(field.wire_name, []))
    }
    return attrs.evolve(
        list_spec,
        sort_fields=tuple(sort_fields),
        default_direction=direction.schema.keywords.get("default", "asc"),
        cursors=cursors,
    )
