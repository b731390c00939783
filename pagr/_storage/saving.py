"""Saves one PDF to a path or URL, which names either a file or a directory."""

import hashlib
import os
from pathlib import Path

from pagr._storage import locations
from pagr._storage.atomic_file import AtomicFile
from pagr._storage.directory import open_store
from pagr._storage.locations import Location, StrPath


def is_directory_location(path: StrPath) -> bool:
    """Return True if `path` is a directory, without using the network.

    Raises `PagrValueError` for an unsupported URL.
    """
    location = locations.parse_location("path", path)
    if isinstance(location, Path):
        return os.path.isdir(location) or os.fspath(path).endswith(("/", os.sep))
    open_store("path", location)
    # A bucket has no real directories. If `s3://bucket/invoices` were treated as a file, each
    # save would replace the previous one.
    return not location.path.lower().endswith(".pdf")


def open_atomic_file(path: StrPath, document_name: str | None) -> AtomicFile:
    """Return the file `path`, or with `document_name`, a new file in the directory `path`."""
    location = locations.parse_location("path", path)
    if document_name is not None:
        return AtomicFile(open_store("path", location), document_name=document_name)
    if isinstance(location, Path):
        location, file_name = location.parent, location.name
    else:
        directory, _, file_name = location.path.rpartition("/")
        location = location._replace(path=directory)
    return AtomicFile(open_store("path", location), file_name=file_name, hashed=False)


def save_pdf(content: bytes, path: StrPath, document_name: str) -> Location:
    file = open_atomic_file(path, document_name if is_directory_location(path) else None)
    return file.save(content)


def compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
