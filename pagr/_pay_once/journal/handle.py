"""The journal as a flow uses it: resolves the `journal` argument, and submits transactions."""

import os
import re
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol
from uuid import UUID

import attrs

from pagr._errors import JournalError, PagrValueError, describe_missing_extra
from pagr._http.clock import Clock
from pagr._http.effects import Flow, await_pending
from pagr._http.session import ClientState
from pagr._pay_once.journal.history import History
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.sqlite import SqliteStore
from pagr._pay_once.journal.store import Access, Store
from pagr._pay_once.journal.writer import Caller, Task, Writer, get_writer
from pagr._redaction import hide_password
from pagr._signals import Pending
from pagr._storage import locations

# Also with a driver's name, as SQLAlchemy writes it: `postgresql+psycopg://`.
_POSTGRES_SCHEME = re.compile(r"\s*postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_EXPECTED = "the path of a SQLite file, or a URL like postgresql://user:password@host/name"


class JournalUser(Protocol):
    """The attributes of a `Session` that a journal needs."""

    clock: Clock
    client_state: ClientState

    @property
    def scope(self) -> str: ...


@attrs.define(repr=False)
class _ClientJournals:
    """The journals that one client has used."""

    histories: dict[object, History] = attrs.Factory(dict)
    # What each relative path resolved to on its first use.
    absolute_paths: dict[Path, Path] = attrs.Factory(dict)
    # By `journal` argument, those that are absolute paths. Validating one is slow.
    validated_paths: dict[object, Path] = attrs.Factory(dict)
    # Kept alive, since each new writer adds a row to the journal.
    last_writer: Writer | None = None


_journals_by_client = weakref.WeakKeyDictionary[ClientState, _ClientJournals]()


class Journal:
    """One call's handle to a journal. Without `Access.CREATE`, a missing one is an error."""

    def __init__(
        self,
        location: object,
        session: JournalUser,
        *,
        access: Access = Access.CREATE,
        name: str = "journal",
    ) -> None:
        location = hide_password(location)
        journals = _journals_by_client.setdefault(session.client_state, _ClientJournals())
        identity: object
        if isinstance(location, str) and (scheme := _POSTGRES_SCHEME.match(location)):
            identity = url = hide_password(f"postgresql://{location[scheme.end() :].strip()}")
            self._writer = get_writer(url, lambda: _create_postgres_store(name, url))
        else:
            identity = path = _resolve_path(name, location, journals)
            self._writer = get_writer(path, lambda: SqliteStore(path))
        journals.last_writer = self._writer
        history = journals.histories.setdefault(identity, History())
        self.scope = session.scope
        self._caller = Caller(scope=self.scope, clock=session.clock, access=access, history=history)
        self._process_id = os.getpid()

    def run[T](
        self,
        function: Callable[[Repository], T],
        *,
        keys: Sequence[str] = (),
        document_ids: Sequence[UUID] = (),
        persistent: bool = False,
    ) -> Flow[T]:
        """Call `function` in a transaction, and return its result once that is durable.

        `function` may be called more than once, so it must have no other side effects. Its writes
        are applied once. It may raise a `PagrError`, but only before its first write.

        Args:
            keys: The keys to lock and prefetch. A write to any other key restarts the transaction.
            document_ids: The same, for the documents that `function` may assign to keys.
            persistent: Retry through a short outage, to record the outcome of a paid request.
        """
        return await_pending(
            self.submit(function, keys=keys, document_ids=document_ids, persistent=persistent)
        )

    def submit[T](
        self,
        function: Callable[[Repository], T],
        *,
        keys: Sequence[str] = (),
        document_ids: Sequence[UUID] = (),
        persistent: bool = False,
    ) -> Pending[T]:
        """As `run`, after the functions submitted before it, whether or not anyone waits."""
        task = Task(
            caller=self._caller,
            function=function,
            keys=keys,
            document_ids=document_ids,
            persistent=persistent,
        )
        return self._writer.submit(task)

    @property
    def rewind_count(self) -> int:
        """How often this client has found the journal replaced, or older than it was."""
        return self._caller.history.rewind_count

    def build_rewind_error(self) -> JournalError:
        return JournalError(
            f"{self._caller.history.rewind_reason}, so it may lack keys that are paid for. Without "
            "an idempotency token to search for, this client sends nothing more. Recover the "
            "journal, or compare it with the server's documents, and then create a new client."
        )

    @property
    def is_inherited(self) -> bool:
        """Whether this is a forked child's copy of a call that is still running in the parent."""
        return os.getpid() != self._process_id


def _resolve_path(name: str, location: object, journals: _ClientJournals) -> Path:
    if isinstance(location, str | Path) and (path := journals.validated_paths.get(location)):
        return path
    try:
        path = locations.parse_local_path(name, location)
    except PagrValueError as error:
        raise PagrValueError(f"{error.message.rstrip('.')}. Expected {_EXPECTED}") from None
    if path.is_absolute():
        if isinstance(location, str | Path) and os.path.isabs(location):
            journals.validated_paths[location] = path
        return path
    try:
        absolute_path = path.absolute()
    except OSError as error:  # The working directory has been deleted.
        raise JournalError(f"cannot resolve {name}={str(path)!r}: {error}") from error
    if (first_path := journals.absolute_paths.setdefault(path, absolute_path)) != absolute_path:
        raise JournalError(
            f"{name}={str(path)!r} was {first_path} when this client first used it, and is "
            f"{absolute_path} now that the working directory has changed. Pass an absolute path."
        )
    return absolute_path


def _create_postgres_store(name: str, url: str) -> Store:
    try:
        from pagr._pay_once.journal import postgres, postgres_url  # psycopg is an extra.
    except ImportError as error:
        raise PagrValueError(f"a PostgreSQL {name} {describe_missing_extra('postgres')}") from error
    return postgres.PostgresStore(postgres_url.parse_url(name, url))
