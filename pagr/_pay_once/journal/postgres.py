"""The journal as tables in PostgreSQL: connections, locks, and transactions.

Nothing outlives a transaction (no session setting, session lock or prepared statement), so it works
through PgBouncer in transaction mode.

Parameters are quoted on the client, so that each round trip is one message. With parameters bound
by the server, a worker can freeze between two messages, where no timeout releases its locks.
"""

import contextlib
import re
import time
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, override

import psycopg

from pagr._errors import JournalError
from pagr._http.clock import Clock
from pagr._pay_once.journal import migrations
from pagr._pay_once.journal.postgres_url import PostgresSettings
from pagr._pay_once.journal.schema import FORMAT_VERSION
from pagr._pay_once.journal.sqlite import TemporaryDatabase
from pagr._pay_once.journal.store import (
    Access,
    Connection,
    MissingLockError,
    NoJournalError,
    OldFormatError,
    Query,
    Rows,
)
from pagr._redaction import redact_text

# The client's limit on one round trip. No server setting bounds the wait for a synchronous standby.
_RESPONSE_TIMEOUT, _UPGRADE_TIMEOUT, _CANCEL_TIMEOUT = 20.0, 3600.0, 2.0
# A lease must be on disk before its request is sent. A worker that is frozen inside a transaction,
# or has stopped reading a long result, loses its connection and so its locks.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED",
    """SELECT set_config('lock_timeout', '15s', true),
    set_config('idle_in_transaction_session_timeout', '10s', true),
    set_config('tcp_user_timeout', '10s', true),
    CASE current_setting('synchronous_commit')
        WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END""",
)
# Writers share this advisory lock, and a migration excludes them. Release 0.2.0 takes it
# exclusively and then checks the format, so none of its transactions overlaps or follows one.
_FORMAT_LOCK = int.from_bytes(b"Pagr")
# Keys are hashed to this many advisory locks, since the server's lock table has a fixed size.
_LOCK_COUNT = 1024
_SELECT_STATUS = """SELECT extract(epoch FROM clock_timestamp())::float8,
    current_setting('transaction_read_only') = 'on'"""
_SELECT_JOURNALS = """SELECT relnamespace::regnamespace::text, pg_table_is_visible(oid)
    FROM pg_class WHERE relname = 'pagr_journal' AND relkind = 'r'"""
_COPY_PAGE_SIZE = 10_000
# libpq gives no error code for a failed connection, so only its text tells these from an outage.
_PERMANENT_FAILURE = re.compile(r"password|authentication|does not exist|pg_hba|invalid \w+ value")


class _TimedConnection(psycopg.Connection[Any]):
    response_timeout = _RESPONSE_TIMEOUT

    @override
    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, timeout or self.response_timeout)


class PostgresStore:
    keeps_connection = True
    has_global_lock = False

    def __init__(self, settings: PostgresSettings) -> None:
        self.name = settings.name
        self._settings = settings
        self._connection: _TimedConnection | None = None
        # Writes are sent with the next query or the commit, to save round trips.
        self._unsent: list[str] = []
        self._now = 0.0

    @contextlib.contextmanager
    def open_transaction(
        self, access: Access, lock_names: Collection[str], queries: Sequence[Query]
    ) -> Iterator[tuple[str, list[Rows]]]:
        with self._translate_errors():
            if self._connection is None:
                self._connect(access)
            try:
                results = self._begin_with_locks(access, lock_names, queries)
            except psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn:
                self._roll_back()
                self._prepare_schema(access)
                results = self._begin_with_locks(access, lock_names, queries)
            try:
                yield results
            except MissingLockError:
                self._roll_back()
                raise
            self._execute("COMMIT")

    def query(self, statement: str, parameters: Sequence[object] = ()) -> Rows:
        return self._execute(self._bind(statement, parameters))[0]

    def write(self, statement: str, parameters: Sequence[object] = ()) -> None:
        if statement.startswith(("CREATE TABLE", "ALTER TABLE")):
            # Byte order is SQLite's order too, and no update of the system's locales changes it.
            statement = statement.replace(" TEXT", ' TEXT COLLATE "C"')
            statement = statement.removesuffix(" WITHOUT ROWID")
        self._unsent.append(self._bind(statement, parameters))

    def create_upgraded_copy(self) -> Connection:
        copy = TemporaryDatabase()
        migrations.create_record_tables(copy)
        with self._translate_errors():
            self._begin()
            for table, padding in (("pagr_renders", ", NULL, NULL"), ("pagr_observations", "")):
                self.write(f"DECLARE {table} CURSOR FOR SELECT *{padding} FROM {table}")
                while rows := self.query(f"FETCH {_COPY_PAGE_SIZE} FROM {table}"):
                    placeholders = ", ".join("?" * len(rows[0]))
                    copy.connection.executemany(
                        f"INSERT INTO {table} VALUES ({placeholders})", rows
                    )
            self._execute("COMMIT")
        migrations.finish_upgrade(copy, self._now)
        return copy

    def get_time(self, clock: Clock) -> float:
        """Return the database's time, plus the waits that a test's clock has skipped."""
        return self._now + clock.monotonic() - time.monotonic()

    def close(self) -> None:
        connection, self._connection, self._unsent = self._connection, None, []
        if connection is not None:
            connection.close()

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
            return
        except psycopg.Error as error:
            problem = error.diag.message_primary or str(error)
            is_outage = isinstance(error, psycopg.OperationalError)
            retryable = is_outage and not _PERMANENT_FAILURE.search(problem)
            # Class 25: the session has become read-only, or was idle for too long.
            retryable = retryable or (error.sqlstate or "").startswith("25")
        connection = self._connection
        if connection and connection.info.transaction_status is psycopg.pq.TransactionStatus.ACTIVE:
            problem = f"no response within {connection.response_timeout:g} s"
            # A server process that waits for a standby outlives its client, and keeps its locks.
            with contextlib.suppress(psycopg.Error):
                connection.cancel_safe(timeout=_CANCEL_TIMEOUT)
        # Not chained: the frames of psycopg's error contain the password.
        raise self._build_error(redact_text(problem), retryable=retryable)

    def _build_error(self, problem: str, *, retryable: bool = False) -> JournalError:
        return JournalError(f"cannot use the journal {self.name}: {problem}", retryable=retryable)

    def _connect(self, access: Access) -> None:
        parameters = self._settings.parameters
        # Skip standbys. A reader may use one if the URL names no other host.
        if access > Access.READ or "," in parameters.get("host", ""):
            parameters = {"target_session_attrs": "read-write"} | parameters
        try:
            self._connection = _TimedConnection.connect(
                autocommit=True,
                prepare_threshold=None,
                cursor_factory=psycopg.ClientCursor,
                **parameters,
            )
        except UnicodeError:
            raise psycopg.OperationalError("its host name is not valid") from None
        self._connection.response_timeout = _RESPONSE_TIMEOUT

    def _begin(self) -> None:
        self._unsent = [*_BEGIN]
        if schema := self._settings.schema:
            self.write("SELECT set_config('search_path', quote_ident(?), true)", [schema])

    def _roll_back(self) -> None:
        self._unsent = []
        self._execute("ROLLBACK")

    def _begin_with_locks(
        self, access: Access, lock_names: Collection[str], queries: Sequence[Query]
    ) -> tuple[str, list[Rows]]:
        """It takes one round trip. Each query sees the commits that precede the locks."""
        self._begin()
        if access > Access.READ:
            # Every transaction locks in ascending order, so none can deadlock.
            numbers = sorted({zlib.crc32(name.encode()) % _LOCK_COUNT for name in lock_names})
            self.write(f"SELECT pg_advisory_xact_lock_shared({_FORMAT_LOCK})")
            self.write(
                f"SELECT pg_advisory_xact_lock({_FORMAT_LOCK}, number)"
                f" FROM unnest(ARRAY{numbers}::int[]) AS number"
            )
        (status,), *results = self._execute(
            f"{_SELECT_STATUS}, format_version, id FROM pagr_journal",
            *(self._bind(*query) for query in queries),
        )
        self._now, is_read_only, version, journal_id = status
        if version != FORMAT_VERSION:
            raise migrations.build_format_error(self.name, version)
        if is_read_only and access > Access.READ:
            # A standby may also lag, which must not be mistaken for lost commits.
            raise self._build_error("the database is read-only", retryable=True)
        return journal_id, results

    def _prepare_schema(self, access: Access) -> None:
        """Create or upgrade the tables, unless another process just has."""
        self._begin()
        if access > Access.READ:
            self.write(f"SELECT pg_advisory_xact_lock({_FORMAT_LOCK})")
        ((self._now, _),), journals = self._execute(_SELECT_STATUS, _SELECT_JOURNALS)
        version = None
        if any(is_visible for _, is_visible in journals):
            version = self.query("SELECT max(format_version) FROM pagr_journal")[0][0]
            if version not in (2, FORMAT_VERSION):
                raise migrations.build_format_error(self.name, version)
        if version == FORMAT_VERSION or (version and access is Access.READ):
            self._roll_back()
            if version == FORMAT_VERSION:
                return
            raise OldFormatError
        other_schemas = [schema for schema, is_visible in journals if not is_visible]
        if other_schemas and not self._settings.selects_schema:
            raise self._build_error(
                f"this database has a journal in schema {other_schemas[0]}, which this connection "
                "does not use, and two journals would each pay for a key. Add ?schema=NAME to the "
                "URL: that schema to share its journal, or another to keep a separate one"
            )
        if version is None and access < Access.CREATE:
            raise NoJournalError(f"there is no journal at {self.name}")
        self._upgrade(version)

    def _upgrade(self, version: int | None) -> None:
        assert self._connection is not None
        self._connection.response_timeout = _UPGRADE_TIMEOUT if version else _RESPONSE_TIMEOUT
        try:
            if version:
                self.write("SET LOCAL statement_timeout = 0")
                self.write("DROP TABLE pagr_journal")
            migrations.upgrade_schema(self, version, self._now)
            ((schema,),) = self.query("SELECT current_schema()")
        except psycopg.errors.InsufficientPrivilege as error:
            action = "upgrade it from format 2, as the tables' owner" if version else "create it"
            problem = f"{error.diag.message_primary}. Make one call with a role that can {action}"
            raise self._build_error(problem) from None
        self._connection.response_timeout = _RESPONSE_TIMEOUT
        self._execute("COMMIT")
        migrations.log_upgrade(f"{self.name} in schema {schema}", version)

    def _bind(self, statement: str, parameters: Sequence[object]) -> str:
        """libpq quotes each value. psycopg's own `mogrify` takes several times as long."""
        assert self._connection is not None
        quote = psycopg.pq.Escaping(self._connection.pgconn).escape_literal
        values = ["NULL" if v is None else quote(str(v).encode()).decode() for v in parameters]
        chunks = zip(statement.split("?"), [*values, ""], strict=True)
        return "".join([text + value for text, value in chunks])

    def _execute(self, *statements: str) -> list[Rows]:
        """Send the unsent writes and `statements`, and return the rows of each of the latter."""
        assert self._connection is not None
        unsent, self._unsent = self._unsent, []
        cursor = self._connection.execute(";".join([*unsent, *statements]))
        for _ in unsent:
            cursor.nextset()
        results = []
        for _ in statements:
            results.append(cursor.fetchall() if cursor.rowcount > 0 else [])
            cursor.nextset()
        return results
