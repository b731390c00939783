"""The interface that SQLite and PostgreSQL implement."""

import enum
import itertools
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from pagr._errors import JournalError
from pagr._http.clock import Clock

type Query = tuple[str, Sequence[object]]
type Rows = list[Any]

# Old builds of SQLite accept 999 parameters in a statement.
MAX_PARAMETERS = 900


class Access(enum.IntEnum):
    """What a caller may do to a journal. Each level includes those before it."""

    READ = enum.auto()
    WRITE = enum.auto()
    CREATE = enum.auto()


class NoJournalError(JournalError):
    """The location has no journal, and the access level does not allow creating one."""


class OldFormatError(Exception):
    """The journal needs a migration, which `Access.READ` does not allow."""


class MissingLockError(Exception):
    """A write needs the locks named in `args`. The transaction must start again with them."""


class Connection(Protocol):
    """A connection inside a transaction. Parameters are written `?`."""

    def query(self, statement: str, parameters: Sequence[object] = ()) -> Rows: ...
    def write(self, statement: str, parameters: Sequence[object] = ()) -> None: ...


class Store(Connection, Protocol):
    """A database. Only the writer thread uses its connection."""

    # The location as messages show it, without a password.
    name: str
    keeps_connection: bool
    # Whether a transaction excludes all other writers, whichever locks it names.
    has_global_lock: bool

    def open_transaction(
        self, access: Access, lock_names: Collection[str], queries: Sequence[Query]
    ) -> AbstractContextManager[tuple[str, list[Rows]]]:
        """Acquire the locks, yield the journal id and the rows of each query, and commit."""

    def create_upgraded_copy(self) -> Connection:
        """After `OldFormatError`, return a temporary copy in the current format."""

    def get_time(self, clock: Clock) -> float:
        """Return the current transaction's time, on the clock that the journal's users share."""

    def close(self) -> None: ...


def build_in_queries(prefix: str, values: Iterable[object]) -> list[Query]:
    """Return the queries `prefix IN (...)` that together cover `values`."""
    batches = itertools.batched(map(str, values), MAX_PARAMETERS, strict=False)
    return [(f"{prefix} IN ({', '.join('?' * len(batch))})", batch) for batch in batches]


def query_in(connection: Connection, prefix: str, values: Iterable[object]) -> Rows:
    return [row for query in build_in_queries(prefix, values) for row in connection.query(*query)]
