"""Describes the public surface that an `Api` generates, and classifies the changes to it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from codegen.api import Api
from codegen.arguments import Argument
from codegen.classes import Class
from codegen.operations import Operation

BREAKING, ADDED, DEPRECATED, CHANGED = "Breaking changes", "Added", "Deprecated", "Changed"


@attrs.frozen
class Element:
    """A method, parameter, class, field, enum member, filter, webhook event or header."""

    attributes: dict[str, Any]
    parent: str | None = None
    is_input: bool = False
    is_output: bool = False
    wire_name: str | None = None


type Surface = dict[str, Element]


@attrs.frozen
class Change:
    group: str
    subject: str
    attribute: str = ""
    detail: str = ""

    def __str__(self) -> str:
        return f"`{self.subject}`" + f": {self.detail}" * bool(self.detail)


def _breaks_type(element: Element, old: set[str], new: set[str]) -> bool:
    return (element.is_input and not old <= new) or (element.is_output and not new <= old)


# For each attribute whose change can break a program: whether this change does.
_BREAKS: dict[str, Callable[[Element, Any, Any], bool]] = {
    "type": _breaks_type,
    "choices": lambda _, old, new: bool(new) and not (old and old <= new),
    "required": lambda element, _, new: element.is_input and new,
    "default": lambda _, old, new: old is not None,
    "minimum": lambda _, old, new: new is not None and new > (-math.inf if old is None else old),
    "maximum": lambda _, old, new: new is not None and new < (math.inf if old is None else old),
    # `to_dict()`, and a body that is passed as a mapping, use the wire names.
    "JSON key": lambda *_: True,
    "value": lambda *_: True,
    "mixin": lambda _, old, new: bool(old),
    "positional parameters": lambda _, old, new: new[: len(old)] != old,
    "error details": lambda _, old, new: not old <= new,
}


def describe_surface(api: Api) -> Surface:
    surface = {"DEFAULT_BASE_URL": Element({"URL": api.base_url})}
    for event, payload in api.payloads.items():
        surface[f"webhook event {event}"] = Element(
            {"type": set(payload.alternatives)}, is_output=True
        )
    for name, wire_name in api.webhook_headers.items():
        surface[f"webhook header {name}"] = Element({"name": wire_name}, wire_name=wire_name)
    for operation in api.operations:
        surface |= _describe_operation(operation)
    for option in api.options:
        element = _describe_argument(option.argument, None)
        attributes = element.attributes | {"routes": set(option.keywords)}
        surface[f"render option {option.argument.name}"] = attrs.evolve(
            element, attributes=attributes
        )
    for cls in api.classes:
        is_input, is_output = cls.name in api.sent_classes, cls.name in api.received_classes
        surface |= _describe_class(cls, is_input=is_input, is_output=is_output or not is_input)
    return surface


def _describe_operation(operation: Operation) -> Surface:
    name, list_spec = operation.name, operation.list_spec
    surface = {
        name + decoder.suffix: Element(
            {
                "type": set(decoder.alternatives),
                "Accept": decoder.accept,
                "outcome status": decoder.outcome_status,
                "statuses": set(decoder.bodies),
                "decoding": [
                    (status, b.format, b.type, b.media_type)
                    for status, b in sorted(decoder.bodies.items())
                ],
            },
            is_output=True,
        )
        for decoder in operation.decoders
    }
    surface[name].attributes.update(
        {
            "route": operation.route,
            "Content-Type": operation.content_type,
            "may charge or write": operation.writes,
            "generated method": operation.has_methods,
            "variant": operation.variant and operation.variant.name,
            "positional parameters": [a.name for a in operation.signature if a.position == "path"],
            "error details": {
                f"{status} {type_spec.annotation}"
                for status, type_spec in operation.error_types.items()
                if type_spec
            },
            "statuses without error details": {
                s for s, t in operation.error_types.items() if not t
            },
            "deprecated": operation.is_deprecated,
        }
    )
    if list_spec:
        paging = {k.replace("_", " "): v for k, v in attrs.asdict(list_spec).items()}
        # Adding a sort field is already a change to the choices of `sort_by`.
        paging |= {
            "sort fields": None,
            "default sort field": next(iter(list_spec.sort_fields), None),
        }
        surface[operation.iterator_name] = Element(paging | {"cursors": set(list_spec.cursors)})
    for argument in operation.arguments:
        subject = f"{name}({argument.name})"
        surface[subject] = _describe_argument(argument, name)
        for field, operators in (argument.filters.operators if argument.filters else {}).items():
            for operator in operators:
                surface[f"{name} filter {field} {operator}"] = Element({}, subject, wire_name=field)
    return surface


def _describe_argument(argument: Argument, parent: str | None) -> Element:
    alternatives = argument.item_alternatives[: -1 if argument.choices else None]
    attributes = {
        "type": {
            f"Iterable[{name}]" if argument.is_list else name
            for name in alternatives or ["Literal"]
        },
        "choices": set(argument.choices),
        "required": argument.is_required and argument.default is None,
        "default": argument.default,
        "sent as": f"{argument.position} {argument.wire_name}",
        "encoding": argument.encoding,
        "separator": argument.separator,
        "media type": argument.media_type,
        "filter keys": argument.filters and list(argument.filters.wire_keys),
        "deprecated": argument.is_deprecated,
    }
    wire_name = None if argument.position in ("path", "body") else argument.wire_name
    return Element(attributes | argument.bounds, parent, is_input=True, wire_name=wire_name)


def _describe_class(cls: Class, *, is_input: bool, is_output: bool) -> Surface:
    attributes = {
        "mixin": cls.mixin,
        "fallbacks": cls.keywords.get("x-tolerant"),
        "decoded from responses": is_output,
        "order": list(cls.members),
        "deprecated": cls.is_deprecated,
    }
    surface = {cls.name: Element(attributes)}
    for name, value in cls.members.items():
        attributes = {"value": value, "ends a job": cls.keywords.get("x-ends-job", {}).get(value)}
        surface[f"{cls.name}.{name}"] = Element(attributes, cls.name, wire_name=str(value))
    for field in cls.fields:
        attributes = {
            "type": set(field.alternatives),
            "required": field.is_required,
            "JSON key": field.wire_name,
            "header": field.schema.keywords.get("x-header"),
            "deprecated": field.is_deprecated,
            "decoding": repr(field.type),
        }
        surface[f"{cls.name}.{field.name}"] = Element(
            attributes,
            cls.name,
            is_input=is_input,
            is_output=is_output,
            wire_name=field.schema.keywords.get("x-header", field.wire_name),
        )
    return surface


def iter_changes(old: Surface, new: Surface) -> Iterator[Change]:
    """The members of an added or removed element are not listed separately."""
    for subject in sorted(old.keys() | new.keys()):
        before, after = old.get(subject), new.get(subject)
        if before and after:
            yield from _compare_elements(subject, before, after)
        elif before and (before.parent is None or before.parent in new):
            yield Change(BREAKING, subject, detail="removed")
        elif after and (after.parent is None or after.parent in old):
            if after.is_input and after.attributes.get("required"):
                yield Change(BREAKING, subject, detail="added, and required")
            else:
                yield Change(ADDED, subject)


def _compare_elements(subject: str, before: Element, after: Element) -> Iterator[Change]:
    for name in before.attributes | after.attributes:
        old, new = before.attributes.get(name), after.attributes.get(name)
        if name == "order" and old and new:
            old, new = [key for key in old if key in new], [key for key in new if key in old]
        if old == new:
            continue
        if name == "deprecated" and new:
            yield Change(DEPRECATED, subject, name)
        elif name == "decoding":
            if before.attributes["type"] == after.attributes["type"]:
                yield Change(CHANGED, subject, name, "its JSON representation changed")
        else:
            breaks = name in _BREAKS and _BREAKS[name](after, old, new)
            detail = f"{name} was {_format_value(name, old)}, now {_format_value(name, new)}"
            yield Change(BREAKING if breaks else CHANGED, subject, name, detail)


def _format_value(attribute: str, value: Any) -> str:
    if isinstance(value, set):
        value = sorted(map(str, value), key=lambda name: (name == "None", name))
    if isinstance(value, list):
        value = (" | " if attribute == "type" else ", ").join(map(str, value))
    return "none" if value in (None, "") else f"`{value}`"
