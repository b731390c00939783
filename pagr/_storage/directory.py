"""An output directory, on a local disk or behind a URL.

A file is complete or absent, and a name that the SDK chooses never replaces a different file. Every
method that does I/O blocks, and raises `PagrFileError`. Threads can share a `Directory`.
"""

import contextlib
from pathlib import Path
from urllib.parse import SplitResult

import attrs

from pagr._errors import PagrFileError
from pagr._storage import file_names, fsspec, locations
from pagr._storage.atomic_file import AtomicFile
from pagr._storage.local import LocalStore
from pagr._storage.locations import Location
from pagr._storage.store import Store, has_digest, translate_errors


def open_directory(argument_name: str, value: object) -> Directory:
    """Return the directory at a path or URL, with no I/O, or raise `PagrValueError`."""
    return Directory(open_store(argument_name, locations.parse_location(argument_name, value)))


def open_store(argument_name: str, location: Path | SplitResult) -> Store:
    if isinstance(location, Path):
        return LocalStore(location)
    return fsspec.open_store(argument_name, location)


@attrs.frozen
class Directory:
    _store: Store

    def get_location(self, file_name: str) -> Location:
        """Return the path or URL of `file_name`, with no I/O."""
        return self._store.get_location(file_name)

    def check_writable(self) -> None:
        """Write, read and delete a small file, so that a run fails before it pays for anything."""
        probe_name = file_names.generate_temporary_name()
        with translate_errors(self._store):
            self._store.exists(probe_name)  # On S3, a 404 requires the permission to list.
        self.write_file(probe_name, b"pagr")
        try:
            self.compute_digest(probe_name)
        finally:
            # Saving does not need the permission to delete, and an archive may not grant it.
            with contextlib.suppress(PagrFileError), translate_errors(self._store, probe_name):
                self._store.remove_file(probe_name)

    def exists(self, file_name: str) -> bool:
        with translate_errors(self._store, file_name):
            return self._store.exists(file_name)

    def compute_digest(self, file_name: str) -> str | None:
        """Return the file's SHA-256 in hex, or None if it does not exist."""
        with translate_errors(self._store, file_name):
            return self._store.compute_digest(file_name)

    def open_file(self, file_name: str) -> AtomicFile:
        """Return a file that replaces `file_name` when it is published."""
        return AtomicFile(self._store, file_name=file_name)

    def write_file(self, file_name: str, content: bytes) -> Location:
        """Create or replace `file_name`."""
        return AtomicFile(self._store, file_name=file_name, hashed=False).save(content)

    def add_file(self, document_name: str, content: bytes) -> Location:
        """Save under a file name derived from `document_name`, and replace no other file."""
        return AtomicFile(self._store, document_name=document_name).save(content)

    def find_file(self, document_name: str, sha256: str) -> Location | None:
        """Return the file that `add_file` saved, if it still has the digest `sha256`."""
        with translate_errors(self._store):
            for file_name in file_names.list_candidate_names(document_name, sha256):
                if has_digest(self._store, file_name, sha256):
                    return self.get_location(file_name)
        return None
