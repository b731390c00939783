"""The records that one transaction reads and writes, for all the callers that share it.

Each statement is a round trip to PostgreSQL. So the declared keys and documents are read together
with their locks, and the changes are buffered and written with the commit.
"""

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

import msgspec

from pagr._pay_once.journal.records import (
    Attempt,
    Details,
    Record,
    RecordState,
    Source,
    StoredDocument,
)
from pagr._pay_once.journal.store import (
    MAX_PARAMETERS,
    Connection,
    MissingLockError,
    Rows,
    query_in,
)

_COLUMNS = (
    "key, scope, state, template, version, language, fingerprint, claim, attempt, source, sha256,"
    " document_id, pages, rendered_at, render_seconds, details, original_key"
)
_COLUMN_NAMES = _COLUMNS.split(", ")
SELECT_RECORDS = f"SELECT {_COLUMNS} FROM pagr_renders"
# Both continue with `IN (...)`.
RECORDS_BY_KEY = f"{SELECT_RECORDS} WHERE key"
OWNERS_BY_DOCUMENT = "SELECT document_id, key FROM pagr_renders WHERE document_id"
_ROW_PLACEHOLDERS = f"({', '.join('?' * len(_COLUMN_NAMES))})"
_ON_CONFLICT = (
    "ON CONFLICT (key, scope) DO UPDATE SET "
    + "".join(f"{column} = excluded.{column}, " for column in _COLUMN_NAMES[2:-1])
    + "original_key = COALESCE(excluded.original_key, pagr_renders.original_key)"
)


class Transaction:
    def __init__(self, connection: Connection, lock_names: Collection[str] | None) -> None:
        """`lock_names` are the locks that it holds. None is a lock on the whole journal."""
        self._connection, self._lock_names = connection, lock_names
        # By key and then by scope. A key that is present has all its records here.
        self._records: dict[str, dict[str, Record]] = {}
        # The key that owns each document that has been looked up, or None.
        self._owners: dict[UUID, str | None] = {}
        self._buffer: dict[tuple[str, str], Record] = {}
        self.has_written = False

    def cache_records(self, keys: Iterable[str], rows: Rows) -> None:
        """Store the result of `RECORDS_BY_KEY` for `keys`."""
        self._records |= {key: {} for key in keys}
        for record in map(decode_record, rows):
            self._records[record.key][record.scope] = record

    def cache_owners(self, document_ids: Iterable[UUID], rows: Rows) -> None:
        """Store the result of `OWNERS_BY_DOCUMENT` for `document_ids`."""
        self._owners |= dict.fromkeys(document_ids)
        self._owners |= {UUID(id_): key for id_, key in rows}

    def get_records(self, keys: Iterable[str]) -> list[Record]:
        unique_keys = dict.fromkeys(keys)
        if missing := [key for key in unique_keys if not self._is_current(key, self._records)]:
            self.cache_records(missing, query_in(self, RECORDS_BY_KEY, missing))
        return [record for key in unique_keys for record in self._records[key].values()]

    def get_owners(self, document_ids: Iterable[UUID]) -> dict[UUID, str]:
        unique_ids = dict.fromkeys(document_ids)
        if missing := [id_ for id_ in unique_ids if not self._is_current(id_, self._owners)]:
            self.cache_owners(missing, query_in(self, OWNERS_BY_DOCUMENT, missing))
        return {id_: key for id_ in unique_ids if (key := self._owners[id_]) is not None}

    def _is_current[K](self, name: K, cache: Collection[K]) -> bool:
        """Without its lock, a cached value could be older than the caller's previous query."""
        return name in cache and (self._lock_names is None or str(name) in self._lock_names)

    def put_records(self, records: Sequence[Record]) -> None:
        keys = [record.key for record in records]
        old_ids = {(r.key, r.scope): r.document_id for r in self.get_records(keys)}
        changed = [r for r in records if r.document_id not in (None, old_ids.get((r.key, r.scope)))]
        self.require_locks([*keys, *(str(record.document_id) for record in changed)])
        for record in records:
            self._put_record(record)

    def _put_record(self, record: Record) -> None:
        old_record = self._records[record.key].get(record.scope)
        old_id, new_id = old_record and old_record.document_id, record.document_id
        if old_id and old_id != new_id:
            # The key may still have the document in another scope, so the next lookup queries.
            self._owners.pop(old_id, None)
        if new_id and new_id != old_id:
            if (owner := self.get_owners([new_id]).get(new_id, record.key)) != record.key:
                raise AssertionError(f"document {new_id} already belongs to key {owner!r}")
            self._owners[new_id] = record.key
        if (record.key, record.scope) in self._buffer:
            self.flush()  # The unique index is checked row by row, so writes keep their order.
        self._buffer[record.key, record.scope] = self._records[record.key][record.scope] = record

    def require_locks(self, names: Iterable[str]) -> None:
        """Locks are acquired only at the start, in one order, so that no deadlock is possible."""
        held = self._lock_names
        if held is not None and (missing := [name for name in names if name not in held]):
            raise MissingLockError(*missing)

    def query(self, statement: str, parameters: Sequence[object] = ()) -> Rows:
        self.flush()
        return self._connection.query(statement, parameters)

    def write(self, statement: str, parameters: Sequence[object] = ()) -> None:
        self.has_written = True
        self._connection.write(statement, parameters)

    def flush(self) -> None:
        records, self._buffer = self._buffer.values(), {}
        write_records(self, records)


def write_records(connection: Connection, records: Iterable[Record]) -> None:
    for batch in itertools.batched(records, MAX_PARAMETERS // len(_COLUMN_NAMES), strict=False):
        placeholders = ", ".join([_ROW_PLACEHOLDERS] * len(batch))
        connection.write(
            f"INSERT INTO pagr_renders ({_COLUMNS}) VALUES {placeholders} {_ON_CONFLICT}",
            [value for record in batch for value in _encode_record(record)],
        )


def _encode_record(record: Record) -> tuple[object, ...]:
    document = record.document or StoredDocument(None)
    return (
        record.key,
        record.scope,
        record.state.value,
        str(record.template_id),
        record.version,
        record.language,
        record.fingerprint,
        record.lease_token,
        record.attempt and msgspec.json.encode(record.attempt).decode(),
        record.source and record.source.value,
        record.sha256,
        document.id and str(document.id),
        document.pages,
        document.rendered_at,
        document.render_seconds,
        None if record.details == Details() else msgspec.json.encode(record.details).decode(),
        record.original_key,
    )


def decode_record(row: Any) -> Record:
    key, scope, state, template_id, version, language, fingerprint, lease_token = row[:8]
    attempt, source, sha256, document_id, *measurements, details, original_key = row[8:]
    document = StoredDocument(document_id and UUID(document_id), *measurements)
    return Record(
        key=key,
        scope=scope,
        state=RecordState(state),
        template_id=UUID(template_id),
        version=version,
        language=language,
        fingerprint=fingerprint,
        lease_token=lease_token,
        attempt=attempt and msgspec.json.decode(attempt, type=Attempt),
        document=document if state == "done" else None,
        source=source and Source(source),
        sha256=sha256,
        details=msgspec.json.decode(details or "{}", type=Details),
        original_key=original_key,
    )
