"""Errors in the spec, collected so that one run lists all of them."""

import contextlib
from collections.abc import Iterator


class SpecError(Exception):
    """One or more problems, one per line. It is printed without a traceback."""


def build_pointer(*keys: object) -> str:
    """Return a JSON pointer. Every `location` in this package is one."""
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in keys)


def format_location(location: str) -> str:
    keys = location.lstrip("#/").replace("/", " > ")
    return keys.replace("~1", "/").replace("~0", "~") or "the root"


def build_error(location: str, message: str) -> SpecError:
    return SpecError(f"openapi.yaml, at {format_location(location)}: {message}")


class Problems:
    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, location: str, message: str) -> None:
        self._lines.append(str(build_error(location, message)))

    @contextlib.contextmanager
    def collect_error(self) -> Iterator[None]:
        """Record a `SpecError` that ends the block, and continue after the block."""
        try:
            yield
        except SpecError as error:
            self._lines.append(str(error))

    def raise_if_any(self) -> None:
        if self._lines:
            raise SpecError("\n".join(dict.fromkeys(self._lines)))
