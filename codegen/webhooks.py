"""Finds the spec's webhook events, their payloads and their headers."""

from collections.abc import Iterator

import attrs

from codegen import media_types
from codegen.flattening import Source
from codegen.problems import build_error, build_pointer
from codegen.schemas import Normalizer, Schema
from codegen.spec import METHODS, Node, Spec
from codegen.text import to_class_name, to_identifier, to_pascal_case

_EVENT_HEADER = "X_PAGR_EVENT"


@attrs.frozen
class Webhook:
    name: str
    location: str
    node: Node
    headers: list[Node]


def iter_webhooks(spec: Spec) -> Iterator[Webhook]:
    """OpenAPI 3.0 has only callbacks and `x-webhooks`."""
    items = [
        (name, build_pointer(key, name), item)
        for key in ("webhooks", "x-webhooks")
        for name, item in spec.document.get(key, {}).items()
    ] + [
        (name, build_pointer("paths", path, method, "callbacks", name), item)
        for path, method, operation in spec.iter_operations()
        for name, callback in operation.get("callbacks", {}).items()
        for item in spec.resolve(callback).values()
    ]
    for name, location, item in items:
        item = spec.resolve(item)
        for method in METHODS:
            if method in item and not (node := item[method]).get("x-skip"):
                parameters = map(
                    spec.resolve, item.get("parameters", []) + node.get("parameters", [])
                )
                headers = [parameter for parameter in parameters if parameter["in"] == "header"]
                yield Webhook(name, location + build_pointer(method), node=node, headers=headers)


def list_headers(spec: Spec) -> dict[str, str]:
    """Return the wire name of each webhook header, by the name of its constant."""
    return {_get_constant_name(h): h["name"] for w in iter_webhooks(spec) for h in w.headers}


def _get_constant_name(header: Node) -> str:
    return to_identifier(header.get("x-name") or header["name"]).upper()


def read_payloads(spec: Spec, normalizer: Normalizer) -> dict[str, Schema]:
    """Return the payload of each event, by its name in lower case.

    A webhook's events are its `x-events`, or else the values of its event header that no
    `x-events` lists, or else its own name.
    """
    webhooks = list(iter_webhooks(spec))
    assigned = {event for webhook in webhooks for event in webhook.node.get("x-events", [])}
    payloads: dict[str, Schema] = {}
    for webhook in webhooks:
        allowed = _list_header_values(spec, webhook)
        unassigned = [event for event in allowed if event not in assigned]
        events = webhook.node.get("x-events") or (unassigned if allowed else [webhook.name])
        with spec.problems.collect_error():
            if not events:
                raise build_error(webhook.location, "x-events must name the events of this webhook")
            if unknown := [event for event in events if allowed and event not in allowed]:
                message = f"x-events names {unknown[0]}, which its event header does not allow"
                raise build_error(webhook.location, message)
            schema = _read_payload(spec, normalizer, webhook)
            for event in events:
                if payloads.setdefault(event.lower(), schema).target is not schema.target:
                    message = f"another webhook also has the event {event}. Give each x-events."
                    raise build_error(webhook.location, message)
    reported = set(payloads)
    for webhook in webhooks:
        for event in _list_header_values(spec, webhook):
            if event.lower() not in reported:
                reported.add(event.lower())
                message = f"add the event {event} to the x-events of its webhook"
                spec.problems.add(webhook.location, message)
    return payloads


def _read_payload(spec: Spec, normalizer: Normalizer, webhook: Webhook) -> Schema:
    body = spec.resolve(webhook.node.get("requestBody", {}))
    content = media_types.get_distinct_content(spec, body, webhook.location)
    node: Node = next(
        (m.get("schema", {}) for name, m in content.items() if media_types.is_json(name)), {}
    )
    class_name = to_class_name(node.get("x-name") or to_pascal_case(webhook.name) + "Payload")
    schema = normalizer.normalize_schema(
        Source(node, webhook.location + "/requestBody", class_name)
    )
    if not schema.target:
        raise build_error(webhook.location, "its body must be a JSON object with properties")
    return schema


def _list_header_values(spec: Spec, webhook: Webhook) -> list[str]:
    for header in webhook.headers:
        if _get_constant_name(header) == _EVENT_HEADER:
            schema = Schema(spec.resolve(header.get("schema", {})), webhook.location)
            return list(map(str, schema.get_values()))
    return []
