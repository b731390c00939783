"""Classifies media types, and removes those that duplicate another."""

from codegen.problems import build_error
from codegen.spec import Node, Spec

JSON = "application/json"
PDF = "application/pdf"
BINARY = "application/octet-stream"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

# OpenAPI 3.2 describes streams with these.
_UNSUPPORTED = {"itemSchema", "itemEncoding", "prefixEncoding"}


def strip_parameters(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return strip_parameters(media_type).endswith(("/json", "+json"))


def get_body_format(media_type: str) -> str:
    """Return JSON, FORM, MULTIPART or BINARY."""
    essence = strip_parameters(media_type)
    return JSON if is_json(essence) else essence if essence in (FORM, MULTIPART) else BINARY


def get_distinct_content(spec: Spec, owner: Node, location: str) -> Node:
    """Return a body's or response's `content`, with one entry per real choice and JSON first.

    ASP.NET also lists a JSON schema under `text/plain` and `text/json`, and Spring under `*/*`.
    """
    content, distinct = owner.get("content", {}), dict[str, Node]()
    for name in sorted(content, key=lambda n: (strip_parameters(n) != JSON, not is_json(n))):
        media = spec.resolve(content[name])
        if unsupported := sorted(media.keys() & _UNSUPPORTED):
            raise build_error(location, f"`{unsupported[0]}` is not supported")
        schema = spec.resolve(media["schema"]) if isinstance(media.get("schema"), dict) else {}
        is_text = not schema or schema.get("type") == "string"
        is_generic = "*" in name or strip_parameters(name) == "text/plain"
        if is_generic and (is_json(name) or not is_text):
            name = JSON
        elif "*" in name and schema and not {"format", "contentMediaType"} & schema.keys():
            name = "text/plain"
        first = next(iter(distinct), "")
        has_same_schema = is_json(first) and distinct[first].get("schema") == media.get("schema")
        if not (has_same_schema and (is_generic or is_json(name))):
            distinct.setdefault(name, media)
    return dict(sorted(distinct.items(), key=lambda entry: not is_json(entry[0])))
