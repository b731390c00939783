"""Calls and records that the tests of both journal stores share."""

import contextlib
import sqlite3
import types
from uuid import UUID

import attrs

import pagr
from pagr._http.sent import Timing
from pagr._http.session import ClientState
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Attempt, Record, RecordState, StoredDocument
from pagr.testing import INVOICE_ID, sample_invoice

SCOPE, OTHER_SCOPE = "production http://localhost", "production http://127.0.0.1"
DOCUMENT = StoredDocument(UUID(int=1), 1, 1_800_000_000.0, 0.5)
ATTEMPT = Attempt(
    timing=Timing(started_at=0, server_started_at=None, send_seconds=1, render_seconds=1)
)


def render_key(client, journal, key="1", template_id=INVOICE_ID, **options):
    return client.render_once(template_id, sample_invoice(key), key=key, journal=journal, **options)


def render_keys(client, journal, keys, **options):
    rows = [sample_invoice(str(key)) for key in keys]
    return client.render_many(
        INVOICE_ID, rows, key=lambda row: row["Number"], journal=journal, **options
    )


def get_charged_keys(sandbox):
    return sorted(charge.data["Number"] for charge in sandbox.ledger.charges)


def remove_token(sandbox):
    sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")


def execute_sqlite(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def query_sqlite(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def open_journal(location, scope=SCOPE, **options):
    """Return the handle of a new client."""
    session = types.SimpleNamespace(scope=scope, clock=pagr.Clock(), client_state=ClientState())
    return Journal(location, session, **options)


def run_transaction(location, function, **options):
    return open_journal(location).submit(function, **options).result()


def read_records(location):
    """Return the records of every scope."""

    def read(repository):
        scoped = [attrs.evolve(repository, scope=s) for s in sorted(repository.get_scopes())]
        return [record for each in scoped for record in each.get_page(None, 10_000)]

    return run_transaction(location, read)


def build_record(key="k", lease_token="a", state=RecordState.SENDING, **changes):
    fields = {
        "scope": SCOPE,
        "template_id": INVOICE_ID,
        "version": 1,
        "language": None,
        "fingerprint": "data",
        "attempt": ATTEMPT if state is RecordState.SENDING else None,
        "document": DOCUMENT if state is RecordState.DONE else None,
    }
    return Record(key=key, lease_token=lease_token, state=state, **fields | changes)


def acquire_lease(repository, key="k", lease_token="a"):
    """Return the lease token that the key has afterwards."""
    record = build_record(key, lease_token, RecordState.OPEN, scope=repository.scope)
    request = transitions.KeyRequest(record=record)
    (status,) = transitions.acquire_leases(repository, [request], 1, lambda key: ATTEMPT)
    return status.record.lease_token


def build_completion(key="k", document=DOCUMENT, **changes):
    return transitions.Completion(record=build_record(key, **changes), document=document, version=1)
