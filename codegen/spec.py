"""Reads openapi.yaml, applies the overlay, and validates the result."""

import contextlib
import copy
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
lazy import openapi_spec_validator

from codegen import overlay
from codegen.problems import Problems, SpecError, build_error, build_pointer
from codegen.text import collapse_whitespace

type Node = dict[str, Any]

METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace", "query")
SCHEMAS = "#/components/schemas/"
ERROR_ENVELOPE = "x-error-envelope"

_VALIDATORS = {
    "3.0.": "OpenAPIV30SpecValidator",
    "3.1.": "OpenAPIV31SpecValidator",
    "3.2.": "OpenAPIV32SpecValidator",
}


def load_spec(root: Path) -> Spec:
    document = read_document(root / "openapi.yaml")
    version = document.get("openapi") if isinstance(document, dict) else None
    if str(version)[:4] not in _VALIDATORS:
        raise build_error("/openapi", f"the version must be 3.0.x, 3.1.x or 3.2.x, got {version}")
    overlay.apply_overlay(read_document(root / overlay.PATH), document)
    spec = Spec(document)
    spec.validate()
    return spec


def read_document(path: Path) -> Any:
    try:
        content = path.read_bytes()
        with contextlib.suppress(ValueError):
            return json.loads(content)
        # The round trip makes an unquoted status code or date a string, as OpenAPI defines it.
        return json.loads(json.dumps(YAML(typ="safe").load(content), default=str))
    except (OSError, YAMLError, ValueError, TypeError) as error:
        raise SpecError(f"{path.name} cannot be read: {collapse_whitespace(error):.400}") from None


class Spec:
    """An OpenAPI document with the overlay applied. Nothing modifies `document`."""

    def __init__(self, document: Node) -> None:
        self.document = document
        self.problems = Problems()

    def iter_operations(self, *, skipped: bool = False) -> Iterator[tuple[str, str, Node]]:
        for path, item in _list_entries(self.document.get("paths")):
            for method, operation in _list_entries(item):
                is_operation = method in METHODS and isinstance(operation, dict)
                if is_operation and bool(operation.get("x-skip")) == skipped:
                    yield path, method, operation

    def get_node(self, reference: str) -> Any:
        node: Any = self.document
        for part in unquote(reference).lstrip("#").split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            node = node[int(key)] if isinstance(node, list) else node[key]
        return node

    def resolve(self, node: Node) -> Node:
        """Follow a `$ref`. The keys beside it override those of its target."""
        visited = []
        while "$ref" in node:
            if (reference := node["$ref"]) in visited:
                raise build_error(reference, "this $ref is circular")
            visited.append(reference)
            node = self.get_node(reference) | {k: v for k, v in node.items() if k != "$ref"}
        return node

    def list_error_envelopes(self) -> list[str]:
        """Return a reference to each schema that is marked as the standard error body."""
        schemas = dict(_list_entries(self.document.get("components"))).get("schemas")
        return [
            SCHEMAS + name
            for name, schema in _list_entries(schemas)
            if dict(_list_entries(schema)).get(ERROR_ENVELOPE)
        ]

    def find_components(self, start: Any) -> set[str]:
        """Return a reference to each component that is reachable from `start`."""
        found, pending = set(), [start]
        while pending:
            for _, reference in _iter_references(pending.pop()):
                component = "/".join(unquote(reference).split("/")[:4])
                if component.startswith("#/components/") and component not in found:
                    with contextlib.suppress(LookupError, TypeError, ValueError):
                        pending.append(self.get_node(component))
                        found.add(component)
        return found

    def validate(self) -> None:
        """Skipped operations and unused components may be invalid."""
        used = Spec(copy.deepcopy(self.document))
        used._remove_unused()
        # First, because the validator would fetch an external reference.
        for location, reference in _iter_references(used.document):
            used._check_reference(reference, location)
        for location, node in iter_nodes(used.document):
            if node.get("enum") == []:
                message = "`enum` is empty. Add its values, or remove it, in the overlay."
                used.problems.add(location, message)
        used.problems.raise_if_any()
        validator = getattr(openapi_spec_validator, _VALIDATORS[self.document["openapi"][:4]])
        try:
            for error in validator(used.document).iter_errors():
                message = f"not valid OpenAPI: {error.message:.300}"
                used.problems.add(build_pointer(*error.absolute_path), message)
        except AttributeError, LookupError, TypeError:
            # Its later checks assume the structure that its first check has just rejected.
            used.problems.raise_if_any()
            raise
        used.problems.raise_if_any()

    def _remove_unused(self) -> None:
        for path, method, _ in list(self.iter_operations(skipped=True)):
            del self.document["paths"][path][method]
        roots = [value for key, value in self.document.items() if key != "components"]
        used = self.find_components([*roots, *({"$ref": r} for r in self.list_error_envelopes())])
        for section, components in _list_entries(self.document.get("components")):
            for name, _ in _list_entries(components):
                reference = "#" + build_pointer("components", section, name)
                if section != "securitySchemes" and reference not in used:
                    del components[name]

    def _check_reference(self, reference: str, location: str) -> None:
        if not reference.startswith("#/"):
            self.problems.add(location, f"a $ref to another file is not supported: {reference}")
            return
        try:
            self.resolve({"$ref": reference})
        except LookupError, TypeError, ValueError:
            self.problems.add(location, f"$ref {reference} points to nothing")


def iter_nodes(node: Any, location: str = "") -> Iterator[tuple[str, Node]]:
    """Yield every object in a tree with its location, without following references."""
    if isinstance(node, dict):
        yield location, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(child, dict | list):
                yield from iter_nodes(child, location + build_pointer(key))


def get_discriminator_mapping(discriminator: Any) -> dict[str, str]:
    """Return a schema reference for each value that the discriminator maps."""
    return {
        value: target if "/" in target else SCHEMAS + target
        for value, target in _list_entries(dict(_list_entries(discriminator)).get("mapping"))
        if isinstance(target, str)
    }


def _iter_references(tree: Any) -> Iterator[tuple[str, str]]:
    for location, node in iter_nodes(tree):
        mapping = get_discriminator_mapping(node.get("discriminator"))
        for reference in (node.get("$ref"), *mapping.values()):
            if isinstance(reference, str):
                yield location, reference


def _list_entries(node: Any) -> list[tuple[str, Any]]:
    """Safe before validation, when a node may have any type."""
    return list(node.items()) if isinstance(node, dict) else []
