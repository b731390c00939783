"""The journal's queries, in SQL that both databases accept.

In PostgreSQL, only the records of locked keys are stable during a transaction. Any other query
sees every commit that precedes it, so two queries can see different states.
"""

from collections.abc import Iterable, Sequence
from typing import Literal
from uuid import UUID

import attrs
import msgspec

from pagr._pay_once.journal.records import Observations, Record
from pagr._pay_once.journal.transaction import SELECT_RECORDS, Transaction, decode_record

# The scope, the template id, the version and the name pattern.
type ObservationsKey = tuple[str, UUID, int, str]
type RecordFilter = Literal["undecided", "open", "done"]

_FILTERS = {
    None: "1 = 1",
    "undecided": "attempt IS NOT NULL",
    "open": "state = 'open'",
    "done": "state = 'done'",
}
# With a plain `scope = ?`, a query planner may read the whole scope through `pagr_by_time`.
_UNINDEXED_EQUALS = "CASE WHEN {} = ? THEN TRUE ELSE FALSE END"


@attrs.frozen(kw_only=True)
class Repository:
    """The journal as one caller sees it during a transaction."""

    _transaction: Transaction
    # Lower bounds of the stored observations. Most responses add nothing to them.
    _observations_cache: dict[ObservationsKey, Observations]
    # The caller's environment and base URL, and the time on the journal's clock.
    scope: str
    now: float
    # How often the caller's client has found this journal rewound, this transaction included.
    rewind_count: int

    def get_records(self, keys: Iterable[str]) -> list[Record]:
        """Return the records of these keys, in every scope."""
        return self._transaction.get_records(keys)

    def get_own_records(self, keys: Iterable[str]) -> dict[str, Record]:
        return {r.key: r for r in self.get_records(keys) if r.scope == self.scope}

    def put_records(self, records: Sequence[Record]) -> None:
        """Write the records in order. None may have a document that belongs to another key."""
        self._transaction.put_records(records)

    def get_owners(self, document_ids: Iterable[UUID]) -> dict[UUID, str]:
        """Return the key that owns each of these documents, in any scope, if it has one."""
        return self._transaction.get_owners(document_ids)

    def get_undecided(self, template_id: UUID) -> list[Record]:
        """Return the template's undecided records, in every scope."""
        condition = f"attempt IS NOT NULL AND {_UNINDEXED_EQUALS.format('template')}"
        return self._select_records(condition, [str(template_id)])

    def get_page(
        self, after: Record | None, limit: int, *, only: RecordFilter | None = None
    ) -> list[Record]:
        """Return this scope's records that follow `after`, sorted by key."""
        condition = f"key > ? AND {_FILTERS[only]} AND {_UNINDEXED_EQUALS.format('scope')}"
        parameters = [after.key if after else "", self.scope, limit]
        return self._select_records(f"{condition} ORDER BY key LIMIT ?", parameters)

    def get_scopes(self) -> set[str]:
        """Return the scopes that have records. It takes one index lookup for each."""
        statement, scope, scopes = "SELECT min(scope) FROM pagr_renders WHERE scope > ?", "", set()
        while scope := self._transaction.query(statement, [scope])[0][0]:
            scopes.add(scope)
        return scopes

    def get_document_ids_between(
        self, template_id: UUID, start: float, end: float
    ) -> dict[UUID, float]:
        """Return `rendered_at` of each of this scope's documents in the time range."""
        rows = self._transaction.query(
            "SELECT document_id, rendered_at FROM pagr_renders WHERE scope = ? AND template = ?"
            " AND rendered_at BETWEEN ? AND ?",
            [self.scope, str(template_id), start, end],
        )
        return {UUID(id_): rendered_at for id_, rendered_at in rows if id_}

    def get_file_owners(self, sha256: str) -> list[str]:
        """Return this scope's keys whose saved file has this hash."""
        records = self._select_records("sha256 = ?", [sha256])
        return [r.key for r in records if r.scope == self.scope and r.document]

    def get_observations(self, template_id: UUID) -> dict[tuple[int, str], Observations]:
        """Return this scope's observations, by version and name pattern."""
        rows = self._transaction.query(
            "SELECT version, pattern, seen FROM pagr_observations WHERE scope = ? AND template = ?",
            [self.scope, str(template_id)],
        )
        decode = msgspec.json.Decoder(Observations).decode
        return {(version, pattern): decode(encoded) for version, pattern, encoded in rows}

    def get_observed_templates(self) -> list[UUID]:
        statement = "SELECT DISTINCT template FROM pagr_observations WHERE scope = ?"
        return [UUID(id_) for (id_,) in self._transaction.query(statement, [self.scope])]

    def merge_observations(
        self, template_id: UUID, version: int, pattern_text: str | None, observations: Observations
    ) -> None:
        pattern = pattern_text or ""
        cache_key = (self.scope, template_id, version, pattern)
        cached = self._observations_cache.get(cache_key)
        if cached is not None and cached.merge(observations) == cached:
            return
        stored = self.get_observations(template_id).get((version, pattern))
        merged = observations if stored is None else stored.merge(observations)
        if merged != stored:
            self._transaction.require_locks([f"observations {template_id}"])
            encoded = msgspec.json.encode(merged).decode()
            self._transaction.write(
                "INSERT INTO pagr_observations VALUES (?, ?, ?, ?, ?) ON CONFLICT"
                " (scope, template, version, pattern) DO UPDATE SET seen = excluded.seen",
                [self.scope, str(template_id), version, pattern, encoded],
            )
        self._observations_cache[cache_key] = merged

    def _select_records(self, condition: str, parameters: Sequence[object]) -> list[Record]:
        rows = self._transaction.query(f"{SELECT_RECORDS} WHERE {condition}", parameters)
        return [decode_record(row) for row in rows]
