"""A file that appears in its directory either complete or not at all."""

import contextlib
import hashlib
from pathlib import Path
from typing import IO, Self

from pagr._errors import PagrFileError
from pagr._storage import file_names
from pagr._storage.locations import Location
from pagr._storage.store import Store, has_digest, translate_errors


class AtomicFile:
    """A file that is written under a temporary name, and appears in its directory on `publish`.

    It replaces `file_name`, or else gets an unused file name derived from `document_name`. There
    is no I/O before the first write, and only `publish` uses the network. `hashed=False` saves the
    cost of `sha256`, and requires `file_name`.
    """

    def __init__(
        self,
        store: Store,
        *,
        document_name: str = "",
        file_name: str | None = None,
        hashed: bool = True,
    ) -> None:
        self._store, self._document_name, self._file_name = store, document_name, file_name
        self._hash = hashlib.sha256() if hashed else None
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file is not None:
            with contextlib.suppress(PagrFileError), self._translate_errors():
                try:
                    self._file.close()
                finally:
                    Path(self._file.name).unlink(missing_ok=True)

    def write(self, data: bytes, /, *, restart: bool = True) -> None:
        """Append `data`. With `restart`, first discard what has been written."""
        with self._translate_errors():
            if self._file is None:
                self._file = self._store.open_temporary_file(self._file_name)
            elif restart:
                self._file.seek(0)
                self._file.truncate()
            self._file.write(data)
        if self._hash is not None:
            if restart:
                self._hash = hashlib.sha256()
            self._hash.update(data)

    @property
    def sha256(self) -> str:
        assert self._hash is not None
        return self._hash.hexdigest()

    def publish(self) -> Location:
        assert self._file is not None
        with self._translate_errors():
            self._store.close_temporary_file(self._file)
            if self._file_name is None:
                return self._store.get_location(self._create_with_unused_name(self._file.name))
            self._store.replace_file(self._file.name, self._file_name)
            return self._store.get_location(self._file_name)

    def save(self, content: bytes) -> Location:
        """Write and publish a complete file."""
        with self:
            self.write(content)
            return self.publish()

    def _create_with_unused_name(self, temporary_path: str) -> str:
        """Return the name of the new file, or of an existing one with the same content."""
        store, sha256 = self._store, self.sha256
        candidates = file_names.list_candidate_names(self._document_name, sha256)
        if not store.can_create_exclusively():
            # Two processes could both find the first name unused. A name with a hash is unique.
            candidates = candidates[1:]
        unused_names = []
        for file_name in candidates:
            with contextlib.suppress(PermissionError):  # Another user's file.
                existing_digest = store.compute_digest(file_name)
                if existing_digest == sha256:
                    return file_name
                if existing_digest is None:
                    unused_names.append(file_name)
        for file_name in unused_names:
            if store.create_file(temporary_path, file_name) or has_digest(store, file_name, sha256):
                return file_name
        raise FileExistsError("every candidate file name is in use or cannot be read")

    def _translate_errors(self) -> contextlib.AbstractContextManager[None]:
        return translate_errors(self._store, self._file_name or "")
