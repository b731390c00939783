"""Paths into a document's data, and the fields that a template requires."""

import re
from collections.abc import Iterator
from typing import Any, Self

import attrs

TOKEN_FIELD = "IdempotencyToken"

# Object keys, with None for every item of an array. `Lines[].Price` is ("Lines", None, "Price").
type FieldPath = tuple[str | None, ...]


@attrs.frozen
class RequiredField:
    path: FieldPath
    allow_null: bool = False

    @classmethod
    def from_name(cls, name: str) -> Self:
        """Parse a name such as `Customer.Name` or `Lines[].Price`."""
        parts = filter(None, re.split(r"\.|(\[\])", name))
        return cls(tuple(None if part == "[]" else part for part in parts))

    @property
    def name(self) -> str:
        return "".join("[]" if key is None else f".{key}" for key in self.path).removeprefix(".")

    def is_missing(self, value: Any, depth: int = 0) -> bool:
        """Return True if `value`, or any item of an array on the path, lacks this field."""
        if value is None:
            return not self.allow_null
        if depth == len(self.path):
            return False
        if (key := self.path[depth]) is None:
            if not isinstance(value, list):
                return True
            return any(self.is_missing(item, depth + 1) for item in value)
        if not isinstance(value, dict) or key not in value:
            return True
        return self.is_missing(value[key], depth + 1)


def get_field(data: Any, dotted_name: str) -> Any:
    """Return the value at a name such as `Customer.Name`, or None if there is none."""
    for key in dotted_name.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def infer_required_fields(sample_data: dict[str, Any]) -> list[RequiredField]:
    """Return the fields that have a value in `sample_data`. In an array, every item must have one.

    An explicit null satisfies them, because the sample does not show which fields are nullable.
    """
    return [
        RequiredField(path, allow_null=True)
        for path in _iter_leaf_paths([sample_data], ())
        # Only `render_once` and `render_many` send the token.
        if path not in ((), (TOKEN_FIELD,))
    ]


def _iter_leaf_paths(values: list[Any], path: FieldPath) -> Iterator[FieldPath]:
    """Yield the longest paths under `path` at which all of `values` are not null."""
    if not values or any(value is None for value in values):
        return
    children: list[FieldPath] = []
    if all(isinstance(value, dict) for value in values):
        for key in values[0]:
            children += _iter_leaf_paths([value.get(key) for value in values], (*path, key))
    elif all(isinstance(value, list) for value in values):
        children += _iter_leaf_paths([item for value in values for item in value], (*path, None))
    yield from children or [path]
