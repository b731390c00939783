"""The log of the sandbox's requests and charges."""

import fnmatch
from typing import Any
from uuid import UUID

import attrs


@attrs.frozen
class LoggedRequest:
    method: str
    path: str
    query: dict[str, str] = attrs.field(repr=False)
    headers: dict[str, str] = attrs.field(repr=False)
    body: bytes = attrs.field(repr=False)

    def matches(self, method: str | None, path: str) -> bool:
        """Return True if `method` and the glob `path` match. `*` also matches slashes."""
        return (method or self.method).upper() == self.method and fnmatch.fnmatchcase(
            self.path, path
        )


@attrs.frozen
class Charge:
    """One document rendered with a production key. `data` is the data as it was received."""

    document_id: UUID | None
    document_name: str = attrs.field(repr=False)
    pages: int
    data: dict[str, Any] = attrs.field(repr=False)


@attrs.define
class Ledger:
    requests: list[LoggedRequest] = attrs.Factory(list)
    charges: list[Charge] = attrs.Factory(list)

    def count(self, method: str | None = None, path: str = "*") -> int:
        """Return the number of requests that match `method` and the glob `path`."""
        return sum(request.matches(method, path) for request in self.requests)
