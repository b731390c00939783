"""The file operations that a local directory and an fsspec URL both provide."""

import contextlib
from collections.abc import Iterator
from typing import IO, Protocol

from pagr._errors import PagrFileError
from pagr._signals import reraise_signal_exception
from pagr._storage.locations import Location


class Store(Protocol):
    """The file operations of one directory. They raise the errors of the OS or the driver."""

    def get_location(self, file_name: str) -> Location: ...
    def exists(self, file_name: str) -> bool: ...
    def compute_digest(self, file_name: str) -> str | None: ...
    def remove_file(self, file_name: str) -> None: ...

    def open_temporary_file(self, target_name: str | None) -> IO[bytes]:
        """Return a new local file, which the caller writes, closes and deletes."""

    def close_temporary_file(self, file: IO[bytes]) -> None: ...
    def replace_file(self, temporary_path: str, file_name: str) -> None: ...

    def create_file(self, temporary_path: str, file_name: str) -> bool:
        """Return False if `file_name` already exists."""

    def can_create_exclusively(self) -> bool:
        """Return True if `create_file` detects a file that another process has just created."""

    def translate_error(self, error: Exception, file_name: str) -> PagrFileError | None:
        """Return the error to raise instead of `error`, or None if it is not a storage failure."""


def has_digest(store: Store, file_name: str, sha256: str) -> bool:
    try:
        return store.compute_digest(file_name) == sha256
    except PermissionError:  # Another user's file.
        return False


@contextlib.contextmanager
def translate_errors(store: Store, file_name: str = "") -> Iterator[None]:
    """Raise a storage failure in the block as `PagrFileError`."""
    try:
        yield
    except Exception as error:
        reraise_signal_exception(error)  # Saving is also called outside a driver.
        file_error = store.translate_error(error, file_name)
        if file_error is None:
            raise
        raise file_error from file_error.__cause__
