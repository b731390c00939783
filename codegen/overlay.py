"""Applies an OpenAPI Overlay 1.1: a list of actions on the nodes that a JSONPath selects."""

import copy
from typing import Any

import jsonpath

from codegen.problems import Problems, SpecError
from codegen.text import collapse_whitespace

PATH = "codegen/overlay.yaml"
_ACTION_KEYS = ("target", "description", "update", "copy", "remove")


def apply_overlay(overlay: Any, document: dict[str, Any]) -> None:
    """Modify `document`. Unlike in the standard, a target that selects nothing is an error."""
    if not isinstance(overlay, dict) or not isinstance(overlay.get("actions"), list):
        raise SpecError(f"{PATH} must be an OpenAPI Overlay with a list of `actions`")
    if not str(overlay.get("overlay")).startswith(("1.0.", "1.1.")):
        raise SpecError(f"{PATH}: `overlay` must be 1.0.x or 1.1.x, got {overlay.get('overlay')}")
    problems = Problems()
    for number, action in enumerate(overlay["actions"], 1):
        with problems.collect_error():
            _apply_action(action, document, f"{PATH}, action {number}")
    problems.raise_if_any()


def _apply_action(action: Any, document: dict[str, Any], label: str) -> None:
    if not isinstance(action, dict) or "target" not in action:
        raise SpecError(f"{label}: an action must be an object with a `target`")
    for key in action:
        if key not in _ACTION_KEYS and not key.startswith("x-"):
            raise SpecError(f"{label}: `{key}` is not one of {', '.join(_ACTION_KEYS)}")
    if not isinstance(action.get("remove", False), bool):
        raise SpecError(f"{label}: `remove` must be true or false, got {action['remove']!r}")
    matches = _select_nodes(action["target"], document, label)
    if action.get("remove"):
        # In descending order, so that a removal does not shift the indexes that remain.
        for match in sorted(matches, key=lambda match: match.parts, reverse=True):
            if match.parent is None:
                raise SpecError(f"{label}: the root cannot be removed")
            del match.parent.obj[match.parts[-1]]
    elif action.keys() & {"update", "copy"}:
        update = _get_update(action, document, label)
        if len({_get_kind(match.obj) for match in matches}) > 1:
            raise SpecError(f"{label}: `target` must select only objects, arrays or primitives")
        for match in matches:
            is_item = isinstance(match.obj, list) and not isinstance(update, list)
            value = copy.deepcopy([update] if is_item else update)
            merged = _merge_values(match.obj, value, f"{label}: {match.path}")
            if match.parent is not None:
                match.parent.obj[match.parts[-1]] = merged


def _select_nodes(query: object, document: dict[str, Any], label: str) -> list[Any]:
    """Return each selected node once, even if the query selects it several times."""
    query = collapse_whitespace(query)
    try:
        matches = {match.parts: match for match in jsonpath.finditer(query, document, strict=True)}
    except jsonpath.JSONPathError as error:
        raise SpecError(f"{label}: {query} is not a JSONPath: {error.args[0]}") from None
    if not matches:
        raise SpecError(f"{label}: {query} matches nothing in openapi.yaml")
    return list(matches.values())


def _get_update(action: dict[str, Any], document: dict[str, Any], label: str) -> Any:
    if "copy" not in action:
        return action["update"]
    if "update" in action:
        raise SpecError(f"{label}: an action cannot have both `update` and `copy`")
    sources = _select_nodes(action["copy"], document, label)
    if len(sources) > 1:
        raise SpecError(f"{label}: `copy` must select one node, got {len(sources)}")
    return copy.deepcopy(sources[0].obj)


def _merge_values(old: Any, new: Any, label: str) -> Any:
    if _get_kind(old) != _get_kind(new):
        raise SpecError(
            f"{label} is {_get_kind(old)}, and cannot be updated with {_get_kind(new)}. "
            "Remove it in an earlier action."
        )
    if isinstance(old, dict):
        for key, value in new.items():
            old[key] = _merge_values(old[key], value, f"{label}[{key!r}]") if key in old else value
        return old
    if isinstance(old, list):
        # Without duplicates, so that a correction stays valid after the vendor has made it too.
        old += [item for item in new if item not in old]
        return old
    return new


def _get_kind(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    return "an array" if isinstance(value, list) else "a primitive"
