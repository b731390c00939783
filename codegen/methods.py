"""The client methods that come directly from the spec."""

from collections.abc import Iterator

import attrs

from codegen.arguments import Argument
from codegen.operations import Operation


@attrs.frozen(kw_only=True)
class Method:
    name: str
    operation: Operation
    arguments: list[Argument]
    # The members of the union that it returns or, for an iterator, yields.
    alternatives: list[str]
    docstring: str
    suffix: str = ""
    is_iterator: bool = False


def iter_methods(operation: Operation) -> Iterator[Method]:
    if not operation.has_methods:
        return
    arguments = operation.signature
    for decoder in operation.decoders:
        yield Method(
            name=operation.name + decoder.suffix,
            operation=operation,
            arguments=arguments,
            alternatives=decoder.alternatives,
            docstring=_build_docstring(operation, operation.description, arguments),
            suffix=decoder.suffix,
        )
    if operation.page and operation.page.page_item and operation.list_spec:
        summary = (
            f"Iterate over all records of `{operation.name}`, fetching each page when it is needed."
            "\n\nA record that exists throughout the iteration is yielded exactly once."
        )
        take = f"The page size, {operation.list_spec.max_take} by default. It is not a limit."
        arguments = [argument for argument in arguments if argument.name != "skip"]
        yield Method(
            name=operation.iterator_name,
            operation=operation,
            arguments=arguments,
            alternatives=operation.page.page_item.alternatives,
            docstring=_build_docstring(operation, summary, arguments, take=take),
            is_iterator=True,
        )


def _build_docstring(
    operation: Operation, summary: str, arguments: list[Argument], **overrides: str
) -> str:
    if operation.endpoint.method == "get":
        errors = "This is free. A failure raises a `PagrError`, after retries if it is transient."
    else:
        errors = "A failure raises a `PagrError` and is never retried: see its `may_have_applied`."
    lines = [f"    {a.name}: {overrides.get(a.name) or a.documentation}" for a in arguments]
    lines.append("    timeout: Seconds for each attempt. The default is the client's.")
    return "\n".join([summary, "", errors, "", "Args:", *lines])
