"""Lists the generated operations that still need hand-written code or an overlay action."""

import re
from collections.abc import Iterator

from codegen.api import Api
from codegen.operations import Operation
from codegen.type_specs import ListType

_PAGING_WORDS = re.compile(r"cursor|continuation|offset|has_more|(^|_)(page|next|after|skip)($|_)")


def iter_notes(api: Api) -> Iterator[str]:
    for path, method, _ in api.spec.iter_operations(skipped=True):
        yield f"{method.upper()} {path} is skipped by x-skip."
    for operation in api.operations:
        yield from (f"{operation.name} {text}" for text in _iter_operation_notes(api, operation))
    for option in api.options:
        if "idempoten" in option.argument.name:
            yield (
                f"the render option {option.argument.name} would have one value for every request "
                "of render_many. Have pagr/_pay_once send it, and add it to x-hand-written."
            )


def _iter_operation_notes(api: Api, operation: Operation) -> Iterator[str]:
    endpoint, variant = operation.endpoint, operation.variant
    if "operationId" not in endpoint.node:
        yield "is named after its route. To choose its name, set operationId in the overlay."
    if endpoint.response_headers and not endpoint.headers_model:
        yield f"has no typed response headers ({', '.join(endpoint.response_headers)})."
    if variant and endpoint.node.get("x-render-options"):
        unshared = operation.list_arguments_not_in(variant)
        unshared += variant.list_arguments_not_in(operation)
        if names := [argument.name for argument in unshared if argument.position != "path"]:
            yield (
                f"and {variant.name} do not both accept {', '.join(names)}, so the other route "
                "rejects it. render_many uses the route with a version."
            )
    if not operation.has_methods:
        return
    if endpoint.method == "post" and operation.writes and not endpoint.node.get("x-free"):
        yield (
            "is a POST that may charge. Its result has no `ok`, so a failure in a 2xx is truthy, "
            "and `reconcile` does not cover it. If it charges, write a flow like `render` in "
            "pagr/_operations/rendering.py and set x-hand-written. If not, set x-free."
        )
    if operation.list_spec and not operation.list_spec.sort_fields:
        yield "has no sortBy and sortDirection, so its iter_* method can only page by offset."
    result = operation.decoders[0].type
    fields = model.fields if (model := api.registry.find_model(result)) else []
    types = filter(None, [result, *(field.type for field in fields)])
    names = [a.name for a in operation.list_arguments("query")] + [field.name for field in fields]
    paging = [name for name in names if _PAGING_WORDS.search(name) and name != "page_count"]
    if paging and not operation.page and any(isinstance(t.non_null, ListType) for t in types):
        yield (
            f"seems to return one page of a list ({', '.join(dict.fromkeys(paging))}), and has no "
            "iter_* method. Write a flow that returns Stream[...], and list it in pagr/_methods.py."
        )
