"""The types that a generated endpoint module builds, and the response that it decodes."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, cast

import attrs


class RawResponse(Protocol):
    """A response whose body has been read completely."""

    @property
    def status(self) -> int: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def body(self) -> bytes: ...


@attrs.frozen
class Route:
    """The properties that all calls of one operation share."""

    method: str
    path: str
    accept: str
    writes: bool
    # The one error status whose body may be a business outcome instead of an error.
    outcome_status: int | None = None
    # Returns the model of an error response whose status has its own schema, or else None.
    decode_error: Callable[[RawResponse], object] | None = None


@attrs.define(repr=False)
class Call[T]:
    """One request, and the decoder of its response."""

    route: Route
    path: str
    decode: Callable[[RawResponse], T]
    query: str = ""
    headers: Mapping[str, str] | None = None
    body: bytes | None = None
    content_type: str = "application/json"

    def __repr__(self) -> str:
        return f"<Call {self.route.method} {self.route.path}>"


@attrs.frozen
class ListSpec:
    """The sort fields and page size limits of a paged list."""

    # The server's default comes first.
    sort_fields: tuple[str, ...]
    default_direction: str
    # Maps each sort field that is never null and accepts range filters to its attribute name.
    cursors: Mapping[str, str]
    min_take: int
    max_take: int


class FilterBuilder[FilterT]:
    """Builds the filters for one field and operator."""

    def __init__(self, field: str, op: str) -> None:
        self.field, self.op = field, op

    def __call__(self, value: object) -> FilterT:
        return cast("FilterT", {"field": self.field, "op": self.op, "value": value})


@attrs.frozen
class Option:
    """An optional input of the render routes that the hand-written flows forward unchanged."""

    wire_name: str
    # Raises `PagrValueError` for an invalid value, and returns a valid one as a JSON value.
    check: Callable[[Any], Any]
    # Its keyword in each endpoint module that accepts it, or None for a field of the body.
    keywords: Mapping[str, str | None]
    deprecated: bool = False
