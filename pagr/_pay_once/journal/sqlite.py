"""The journal as a SQLite file: opening it, checking it, and its transactions.

SQLite's rollback mode keeps every commit in the one file. A write-ahead log would be faster, but a
copy of the file taken after a crash would then lack the last leases.
"""

import contextlib
import os
import sqlite3
import time
import weakref
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from pagr._errors import JournalError
from pagr._http.clock import Clock
from pagr._pay_once.journal import migrations
from pagr._pay_once.journal.schema import FORMAT_VERSION
from pagr._pay_once.journal.store import (
    Access,
    Connection,
    NoJournalError,
    OldFormatError,
    Query,
    Rows,
)

_APPLICATION_ID = int.from_bytes(b"Pagr")
_LOCK_TIMEOUT = 60.0
# An integrity check reads the whole file and locks it meanwhile, so only a small file gets one. In
# a larger file, SQLite reports a damaged page when it reads it.
_MAX_CHECKED_PAGES = 64


class TemporaryDatabase:
    """A private database, which SQLite deletes when this object is collected."""

    def __init__(self) -> None:
        self.connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self.connection.close)

    def query(self, statement: str, parameters: Sequence[object] = ()) -> Rows:
        return self.connection.execute(statement, parameters).fetchall()

    def write(self, statement: str, parameters: Sequence[object] = ()) -> None:
        self.connection.execute(statement, parameters)


class SqliteStore:
    # Windows cannot delete or move a file that is open.
    keeps_connection = os.name == "posix"
    has_global_lock = True

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        self._connection: sqlite3.Connection | None = None
        # The file's inode, size and mtime, and SQLite's `data_version`, at the last transaction.
        self._file_status: tuple[int, int, int] | None = None
        self._data_version = 0

    @contextlib.contextmanager
    def open_transaction(
        self, access: Access, lock_names: Collection[str], queries: Sequence[Query]
    ) -> Iterator[tuple[str, list[Rows]]]:
        with self._translate_errors():
            if self._connection and self._is_file_replaced():
                self.close()
            if access < Access.CREATE and not (self._path.exists() and self._path.stat().st_size):
                raise NoJournalError(f"there is no journal at {self.name}")
            is_new_connection = self._connection is None
            with self._connection or self._connect():
                self.write("BEGIN" if access is Access.READ else "BEGIN IMMEDIATE")
                version: int | None = self._get_pragma("user_version")
                if is_new_connection or version != FORMAT_VERSION:
                    version = self._check_file(access)
                if version != FORMAT_VERSION:
                    self._upgrade(access, version)
                self._data_version = self._get_pragma("data_version")
                ((journal_id,),) = self.query("SELECT id FROM pagr_journal")
                yield journal_id, [self.query(*query) for query in queries]
            self._file_status = self._read_file_status()
        if version != FORMAT_VERSION:
            migrations.log_upgrade(self.name, version)

    def query(self, statement: str, parameters: Sequence[object] = ()) -> Rows:
        assert self._connection is not None
        return self._connection.execute(statement, parameters).fetchall()

    def write(self, statement: str, parameters: Sequence[object] = ()) -> None:
        self.query(statement, parameters)

    def create_upgraded_copy(self) -> Connection:
        assert self._connection is not None
        with self._translate_errors():
            copy = TemporaryDatabase()
            self._connection.backup(copy.connection)
            if (version := copy.query("PRAGMA user_version")[0][0]) != FORMAT_VERSION:
                migrations.upgrade_schema(copy, version, time.time())
        return copy

    def get_time(self, clock: Clock) -> float:
        return clock.time()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            is_busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            message = f"cannot use the journal {self.name}: {error}"
            raise JournalError(message, retryable=is_busy) from error

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(
            self._path, timeout=_LOCK_TIMEOUT, isolation_level=None, check_same_thread=False
        )
        self._file_status = self._read_file_status()
        self.write("PRAGMA synchronous = EXTRA")
        # On macOS, a plain fsync leaves the data in the drive's cache.
        self.write("PRAGMA fullfsync = ON")
        return self._connection

    def _is_file_replaced(self) -> bool:
        """Return True if the file was replaced, deleted, or modified by anything but SQLite."""
        status, expected = self._read_file_status(), self._file_status
        if status is None or expected is None or status[0] != expected[0]:
            return True
        return status != expected and self._get_pragma("data_version") == self._data_version

    def _read_file_status(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _get_pragma(self, name: str) -> Any:
        return self.query(f"PRAGMA {name}")[0][0]

    def _check_file(self, access: Access) -> int | None:
        """Return the journal's format, or None for an empty file. Raise for any other file."""
        if self._path.stat().st_size == 0:
            return None
        if self._get_pragma("application_id") != _APPLICATION_ID:
            raise JournalError(f"{self.name} is not a Pagr journal; it was not modified")
        version: int = self._get_pragma("user_version")
        if not 1 <= version <= FORMAT_VERSION:
            raise migrations.build_format_error(self.name, version)
        is_small = self._get_pragma("page_count") <= _MAX_CHECKED_PAGES
        will_upgrade = version != FORMAT_VERSION and access > Access.READ
        if (is_small or will_upgrade) and self._get_pragma("integrity_check(1)") != "ok":
            raise JournalError(f"the journal {self.name} is damaged; it was not modified")
        return version

    def _upgrade(self, access: Access, version: int | None) -> None:
        """It is all one transaction, so a process that is killed here leaves the file as it was."""
        if access is Access.READ:
            if version is None:  # SQLite has just rolled back an interrupted creation.
                raise NoJournalError(f"there is no journal at {self.name}")
            raise OldFormatError
        migrations.upgrade_schema(self, version, time.time())
        self.write(f"PRAGMA application_id = {_APPLICATION_ID}")
        self.write(f"PRAGMA user_version = {FORMAT_VERSION}")
