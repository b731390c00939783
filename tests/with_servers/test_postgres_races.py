"""Transactions that overlap, each on its own connection, directly and through PgBouncer."""

import contextlib
import itertools
import random
import threading
from functools import partial
from uuid import UUID

import psycopg
import pytest

from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.records import Observations, RecordState, StoredDocument
from pagr._pay_once.recovery.evidence import read_undecided
from pagr.testing import INVOICE_ID
from tests.pay_once.journal.calls import (
    DOCUMENT,
    OTHER_SCOPE,
    SCOPE,
    acquire_lease,
    build_completion,
    build_record,
    open_journal,
    read_records,
    run_transaction,
)
from tests.with_servers.programs import PgBouncer, execute_sql, wait_until


@pytest.fixture(params=["postgres", "pgbouncer"])
def journal(postgres, request):
    with contextlib.ExitStack() as stack:
        server = postgres
        if request.param == "pgbouncer":
            server = stack.enter_context(PgBouncer(postgres, pool_size=8))
        url = server.build_url(postgres.create_database())
        read_records(url)
        yield url


@pytest.fixture
def connect(journal):
    """Returns a handle with its own connection, since each URL has its own writer."""
    numbers = itertools.count()
    return lambda scope=SCOPE: open_journal(f"{journal}?application_name={next(numbers)}", scope)


@pytest.fixture(params=[True, False], ids=["declared", "undeclared"])
def overlap(journal, connect, request):
    """Starts `second` while `first` has written and not committed. Returns both results."""

    def run(first, second, *, keys, document_ids=(), second_scope=SCOPE):
        has_written, may_commit = threading.Event(), threading.Event()

        def write_and_pause(repository):
            result = first(repository)
            has_written.set()
            may_commit.wait(60)
            return result

        first_pending = connect().submit(write_and_pause, keys=keys[:1], document_ids=document_ids)
        assert has_written.wait(60)
        declared = {"keys": keys[-1:], "document_ids": document_ids} if request.param else {}
        second_pending = connect(second_scope).submit(second, **declared)
        try:
            wait_until(lambda: execute_sql(journal, "SELECT 1 FROM pg_locks WHERE NOT granted"), 8)
        finally:
            may_commit.set()
        return first_pending.result(), second_pending.result()

    return run


def put_records(journal, *records):
    run_transaction(journal, lambda repository: repository.put_records(records))


def get_states(journal):
    return {(record.key, record.scope): record.state for record in read_records(journal)}


def test_transaction_does_not_wait_for_another_keys(connect):
    def lease_inside_a_transaction(repository):
        acquire_lease(repository, "first")
        repository.get_scopes()  # It sends the write.
        lease = partial(acquire_lease, key="second", lease_token="b")
        return connect().submit(lease, keys=["second"]).result()

    assert connect().submit(lease_inside_a_transaction, keys=["first"]).result() == "b"


@pytest.mark.parametrize("scope", [SCOPE, OTHER_SCOPE])
def test_acquire_leases_gives_a_new_key_to_one_caller(overlap, scope):
    second = partial(acquire_lease, lease_token="b")
    assert overlap(acquire_lease, second, keys=["k"], second_scope=scope) == ("a", "a")


@pytest.mark.parametrize("scope", [SCOPE, OTHER_SCOPE])
def test_record_found_gives_a_document_to_one_key(journal, overlap, scope):
    put_records(journal, build_record("a"), build_record("b", scope=scope))
    overlap(
        partial(transitions.record_found, completion=build_completion("a")),
        partial(transitions.record_found, completion=build_completion("b", scope=scope)),
        keys=["a", "b"],
        document_ids=[DOCUMENT.id],
        second_scope=scope,
    )
    assert get_states(journal) == {("a", SCOPE): "done", ("b", scope): "sending"}


def test_record_responses_revokes_a_document_that_another_key_is_taking(journal, overlap):
    put_records(journal, build_record("a"), build_record("b"))
    overlap(
        partial(transitions.record_found, completion=build_completion("a")),
        partial(transitions.record_responses, completions=[build_completion("b")]),
        keys=["a", "b"],
        document_ids=[DOCUMENT.id],
    )
    assert get_states(journal) == {("a", SCOPE): "uncertain", ("b", SCOPE): "done"}


def test_adopt_record_does_not_copy_a_document_that_is_being_revoked(journal, overlap):
    done = build_record("a", state=RecordState.DONE)
    put_records(journal, done, build_record("b"))
    overlap(
        partial(transitions.record_responses, completions=[build_completion("b")]),
        partial(transitions.adopt_record, record=done),
        keys=["b", "a"],
        document_ids=[DOCUMENT.id],
        second_scope=OTHER_SCOPE,
    )
    assert get_states(journal) == {("a", SCOPE): "uncertain", ("b", SCOPE): "done"}


def test_merge_observations_loses_no_concurrent_update(journal, overlap):
    def merge(repository, **fields):
        repository.merge_observations(INVOICE_ID, 1, "", Observations(**fields))

    overlap(partial(merge, token_missing=True), partial(merge, list_lag=9), keys=[])
    stored = run_transaction(journal, lambda repository: repository.get_observations(INVOICE_ID))
    assert stored == {(1, ""): Observations(token_missing=True, list_lag=9)}


@pytest.mark.parametrize("query_count", [0, 1])
def test_read_undecided_sees_a_request_that_finishes_meanwhile(
    journal, connect, monkeypatch, query_count
):
    """Otherwise its document would look unowned, and no request would compete for it."""

    def finish_request():
        record = partial(transitions.record_responses, completions=[build_completion()])
        connect().submit(record).result()

    def read(repository):
        repository.get_owners([DOCUMENT.id])  # As an earlier caller in the same transaction.
        query, counter = repository._transaction.query, itertools.count()

        def query_after_commit(*arguments):
            if next(counter) == query_count:
                finish_request()
            return query(*arguments)

        monkeypatch.setattr(repository._transaction, "query", query_after_commit)
        return read_undecided(repository, INVOICE_ID, [DOCUMENT.id])

    put_records(journal, build_record())
    _, owners, _ = connect().submit(read).result()
    assert owners == {DOCUMENT.id: "k"}


def test_unique_index_rejects_a_second_owner(journal):
    put_records(journal, build_record("a", state=RecordState.DONE), build_record("b"))
    with pytest.raises(psycopg.errors.UniqueViolation):
        execute_sql(journal, f"UPDATE pagr_renders SET document_id = '{DOCUMENT.id}'")


def test_shared_commits_on_overlapping_keys_neither_deadlock_nor_lose_a_write(
    postgres, journal, connect
):
    def increment_versions(repository, keys):
        for key in keys:
            record = repository.get_own_records([key])[key]
            document = StoredDocument(UUID(int=int(key) * 1000 + record.version))
            changes = {"version": record.version + 1, "document": document}
            repository.put_records([build_record(key, state=RecordState.DONE, **changes)])

    rng, all_keys = random.Random(1), [str(number) for number in range(12)]
    put_records(journal, *(build_record(key, version=0) for key in all_keys))
    deadlock_count = postgres.read_log().count("deadlock detected")
    handles, samples = [connect() for _ in range(6)], [rng.sample(all_keys, 3) for _ in range(120)]
    submitted = [
        rng.choice(handles).submit(partial(increment_versions, keys=keys), keys=keys[: index % 15])
        for index, keys in enumerate(samples)
    ]
    for pending in submitted:
        pending.result()
    versions = {record.key: record.version for record in read_records(journal)}
    assert versions == {key: sum(key in keys for keys in samples) for key in all_keys}
    assert postgres.read_log().count("deadlock detected") == deadlock_count
