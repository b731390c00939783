"""Creates a journal, or upgrades one of an earlier format, inside the caller's transaction."""

import json
import logging
import uuid

from pagr._errors import JournalError, PagrValueError
from pagr._http.exchange import MAX_WAIT_SECONDS
from pagr._pay_once.identity.keys import normalize_key
from pagr._pay_once.journal import schema, transitions
from pagr._pay_once.journal.records import Source
from pagr._pay_once.journal.store import Connection, query_in
from pagr._pay_once.journal.transaction import SELECT_RECORDS, decode_record, write_records

logger = logging.getLogger("pagr")

_PAGE_SIZE = 10_000
# Of two stored keys that normalize to the same key, the record with the higher rank keeps it.
_SELECT_RANKS = """SELECT key, scope, CASE
    WHEN state = 'open' THEN 0 WHEN state <> 'done' THEN 1 WHEN source = 'answer' THEN 3 ELSE 2
    END FROM pagr_renders"""


def build_format_error(name: str, version: object) -> JournalError:
    return JournalError(
        f"{name} has journal format {version}, and this SDK reads formats up to "
        f"{schema.FORMAT_VERSION}. A newer journal needs a newer pagr-client; it was not modified."
    )


def log_upgrade(name: str, old_version: int | None) -> None:
    if old_version is None:
        logger.info("Created the journal %s.", name)
    else:
        logger.info("Upgraded the journal %s to format %d.", name, schema.FORMAT_VERSION)


def upgrade_schema(connection: Connection, version: int | None, now: float) -> None:
    """Bring a journal from `version` to the current format. None is an empty database."""
    if version == 2:
        connection.write("ALTER TABLE pagr_renders ADD COLUMN original_key TEXT")
        connection.write("ALTER TABLE pagr_renders ADD COLUMN details TEXT")
        connection.write("DROP INDEX pagr_by_document")
        connection.write("DROP INDEX pagr_undecided")
        connection.write("DROP TABLE pagr_pins")
    else:
        create_record_tables(connection)
    if version == 1:
        _import_format_1(connection)
    finish_upgrade(connection, now)


def create_record_tables(connection: Connection) -> None:
    connection.write(schema.RENDERS_TABLE)
    connection.write(schema.OBSERVATIONS_TABLE)


def finish_upgrade(connection: Connection, now: float) -> None:
    """Make the records satisfy the current format's invariants, and add its remaining objects."""
    for name in ("sending", "rendering"):  # Format 2 stored an infinite duration as null.
        connection.write(
            "UPDATE pagr_renders SET attempt = replace(attempt, ?, ?) WHERE attempt IS NOT NULL",
            [f'"{name}":null', f'"{name}":{MAX_WAIT_SECONDS}'],
        )
    _normalize_stored_keys(connection)
    _revoke_shared_documents(connection, now)
    for statement in (*schema.METADATA_TABLES, *schema.INDEXES):
        connection.write(statement)
    connection.write(
        "INSERT INTO pagr_journal VALUES (?, ?)", [schema.FORMAT_VERSION, str(uuid.uuid4())]
    )


def _import_format_1(connection: Connection) -> None:
    """Format 1 was SQLite only. Its name hashes, process names and version pins are obsolete."""
    connection.write(
        "INSERT INTO pagr_renders"
        " (key, scope, state, template, version, fingerprint, claim, document_id, sha256)"
        " SELECT key, scope, state, template, version, fingerprint, claim, document_id, sha256"
        " FROM renders ORDER BY key"
    )
    undecided = "SELECT key, scope, timing FROM renders WHERE state IN ('sending', 'doubt')"
    for key, scope, old_json in connection.query(undecided):
        old = json.loads(old_json)
        timing = {name: min(old[name], MAX_WAIT_SECONDS) for name in ("sending", "rendering")}
        timing["at"] = old["at"]
        timing["server_at"] = None if old["offset"] is None else old["at"] + old["offset"]
        connection.write(
            "UPDATE pagr_renders SET attempt = ? WHERE key = ? AND scope = ?",
            [json.dumps({"timing": timing}), key, scope],
        )
    connection.write("DROP TABLE renders")
    connection.write("DROP TABLE templates")


def _normalize_stored_keys(connection: Connection) -> None:
    next_page = f"{_SELECT_RANKS} WHERE (key, scope) > (?, ?) ORDER BY key, scope LIMIT ?"
    last = ("", "")
    while rows := connection.query(next_page, [*last, _PAGE_SIZE]):
        last = rows[-1][:2]
        new_keys = {key: new for key, _, _ in rows if (new := _normalize_stored_key(key)) != key}
        existing = query_in(connection, f"{_SELECT_RANKS} WHERE key", new_keys.values())
        ranks = {(key, scope): rank for key, scope, rank in existing}
        for key, scope, rank in rows:
            if (new_key := new_keys.get(key)) is None:
                continue
            other_rank = ranks.get((new_key, scope))
            if other_rank is not None:
                # Neither record is dropped: each may own a paid document.
                duplicate_key = _find_duplicate_key(connection, new_key, scope)
                loser = key if rank <= other_rank else new_key
                _rename_key(connection, scope, old_key=loser, new_key=duplicate_key)
                logger.warning(
                    "The journal has two spellings of key %r. One of them is now key %r.",
                    new_key,
                    duplicate_key,
                )
            if other_rank is None or rank > other_rank:
                _rename_key(connection, scope, old_key=key, new_key=new_key)
                ranks[new_key, scope] = rank


def _normalize_stored_key(key: str) -> str:
    try:
        return normalize_key(key)
    except PagrValueError:  # No call accepts this key any more, but it is still listed.
        return key


def _find_duplicate_key(connection: Connection, key: str, scope: str) -> str:
    statement, number = "SELECT 1 FROM pagr_renders WHERE key = ? AND scope = ?", 2
    while connection.query(statement, [duplicate_key := f"{key} (duplicate {number})", scope]):
        number += 1
    return duplicate_key


def _rename_key(connection: Connection, scope: str, *, old_key: str, new_key: str) -> None:
    connection.write(
        "UPDATE pagr_renders SET key = ?, original_key = COALESCE(original_key, key)"
        " WHERE key = ? AND scope = ?",
        [new_key, old_key, scope],
    )


def _revoke_shared_documents(connection: Connection, now: float) -> None:
    """A document stays with the one key whose response contained it. The others need `settle`."""
    rows = connection.query(
        f"{SELECT_RECORDS} WHERE document_id IN (SELECT document_id FROM pagr_renders"
        " WHERE document_id IS NOT NULL GROUP BY document_id HAVING min(key) <> max(key))"
    )
    records = [decode_record(row) for row in rows]
    proven_keys: dict[uuid.UUID | None, set[str]] = {}
    for record in records:
        if record.source is Source.RESPONSE:
            proven_keys.setdefault(record.document_id, set()).add(record.key)
    for record in records:
        if record.document and proven_keys.get(record.document_id) != {record.key}:
            logger.warning("Key %r is now uncertain: another key has its document.", record.key)
            write_records(connection, [transitions.revoke_document(record, now=now)])
