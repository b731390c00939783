import asyncio
import contextlib
import itertools
import os
import sqlite3
import threading
import time

import httpx
import pytest

import pagr
import pagr_async
from pagr._pay_once.journal import sqlite, writer
from pagr.testing import INVOICE_ID, PROD_KEY
from tests.pay_once.journal.calls import (
    execute_sqlite,
    get_charged_keys,
    query_sqlite,
    render_key,
    run_transaction,
)
from tests.samples import build_document, build_envelope


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal.db"


@pytest.fixture
def connections(monkeypatch):
    """The statements of each SQLite connection that is opened."""
    opened, connect = [], sqlite3.connect

    def connect_with_trace(*arguments, **options):
        connection = connect(*arguments, **options)
        opened.append(statements := [])
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_with_trace)
    return opened


def overwrite_bytes(path, offset):
    content = path.read_bytes()
    path.write_bytes(content[:offset] + b"\xff" * 2000 + content[offset + 2000 :])


CORRUPTIONS = {
    "text": lambda path: path.write_text("key,total\n" * 50),
    "another database": lambda path: (path.unlink(), execute_sqlite(path, "CREATE TABLE t (x)")),
    "newer format": lambda path: execute_sqlite(path, "PRAGMA user_version = 99"),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "overwritten": lambda path: overwrite_bytes(path, 3 * 4096),
    "invalid JSON": lambda path: execute_sqlite(path, "UPDATE pagr_renders SET attempt = '{'"),
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_render_once_rejects_a_foreign_damaged_or_newer_file(client, sandbox, path, corruption):
    render_key(client, path)
    time.sleep(0.01)  # A file's mtime advances in steps of a few milliseconds.
    CORRUPTIONS[corruption](path)
    content = path.read_bytes()
    with pytest.raises(pagr.JournalError, match=path.name) as caught:
        render_key(client, path)
    assert not caught.value.retryable
    assert path.read_bytes() == content
    assert sandbox.ledger.count("POST") == 1


def test_journal_is_one_complete_file_with_no_api_key_or_data(client, sandbox, path):
    render_key(client, path)
    content = path.read_bytes()
    assert not [text for text in (PROD_KEY.encode(), b"Example", b"Invoice-1") if text in content]
    assert list(path.parent.iterdir()) == [path]
    path.with_name("copy.db").write_bytes(content)
    assert [entry.status for entry in client.iter_journal(path.with_name("copy.db"))] == [
        "rendered"
    ]


def test_iter_journal_reads_the_file_that_replaced_an_open_one(client, path):
    render_key(client, path, "a")
    render_key(client, path.with_name("other.db"), "b")
    os.replace(path.with_name("other.db"), path)
    assert [entry.key for entry in client.iter_journal(path)] == ["b"]


def test_render_once_stores_observations_again_in_a_recreated_file(client, path):
    render_key(client, path, "a")
    path.unlink()
    render_key(client, path, "b")
    assert query_sqlite(path, "SELECT count(*) FROM pagr_observations") == [(1,)]


def test_lock_timeout_is_retryable(client, sandbox, path, monkeypatch):
    monkeypatch.setattr(sqlite, "_LOCK_TIMEOUT", 0.01)
    render_key(client, path, "1")
    with contextlib.closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(pagr.JournalError, match="locked") as caught:
            render_key(client, path, "2")
    assert caught.value.retryable
    assert get_charged_keys(sandbox) == ["1"]
    assert render_key(client, path, "2").ok


def test_render_once_retries_the_write_of_a_response(client, sandbox, path, monkeypatch):
    monkeypatch.setattr(sqlite, "_LOCK_TIMEOUT", 0.001)
    with contextlib.closing(sqlite3.connect(path, check_same_thread=False)) as other:
        failures = itertools.count(1)

        def lock_during_render(name):
            other.execute("BEGIN EXCLUSIVE")
            return name

        def unlock_after_three_failures(*arguments):
            if next(failures) == 3:
                other.rollback()
            return 0

        sandbox.faults.rename(lock_during_render)
        monkeypatch.setattr(writer, "compute_backoff", unlock_after_three_failures)
        assert render_key(client, path).ok
    assert query_sqlite(path, "SELECT state, source FROM pagr_renders") == [("done", "answer")]


def test_commits_are_flushed_on_macos_too(client, path, connections):
    render_key(client, path)
    assert {"PRAGMA fullfsync = ON", "PRAGMA synchronous = EXTRA"} <= set(connections[0])


def test_large_file_gets_no_integrity_check_on_open(client, path, connections):
    render_key(client, path)
    execute_sqlite(path, "CREATE TABLE padding AS SELECT zeroblob(1000000)")
    render_key(client, path.rename(path.with_name("large.db")))
    assert "SELECT id FROM pagr_journal" in connections[-1]
    assert not [statement for statement in connections[-1] if "integrity" in statement]


QUERIES = {
    "pagr_undecided": lambda r: (
        r.get_page(None, 9, only="undecided"),
        r.get_undecided(INVOICE_ID),
    ),
    "PRIMARY KEY": lambda r: r.get_page(None, 9),
    "pagr_by_file": lambda r: r.get_file_owners("0" * 64),
    "pagr_by_document": lambda r: r.get_owners([INVOICE_ID]),
    "pagr_by_time": lambda r: (r.get_scopes(), r.get_document_ids_between(INVOICE_ID, 0, 1)),
}


@pytest.mark.parametrize("index", QUERIES)
def test_repository_queries_use_their_index(path, connections, index):
    run_transaction(path, lambda repository: None)
    connections[0].clear()
    run_transaction(path, QUERIES[index])
    selects = [statement for statement in connections[0] if "FROM pagr_renders" in statement]
    assert selects
    for statement in selects:
        ((*_, plan),) = query_sqlite(path, f"EXPLAIN QUERY PLAN {statement}")
        assert index in plan


def create_render_only_transport(on_render=lambda: None):
    """A server that forbids every read, and calls `on_render` before it responds to a render."""
    numbers = itertools.count()

    def handle_request(request):
        if request.method == "GET":
            return httpx.Response(403, json={"error": {"code": "Forbidden", "message": "No."}})
        on_render()
        document = build_document(next(numbers), documentIndex=0)
        return httpx.Response(200, json=build_envelope(document))

    return httpx.MockTransport(handle_request)


def test_concurrent_render_once_calls_share_a_connection_and_commits(path, connections):
    call_count = 1000

    async def main():
        transport = create_render_only_transport()
        client = pagr_async.PagrApiClient(PROD_KEY, "http://localhost", transport=transport)
        calls = [client.render_once(INVOICE_ID, {}, key=n, journal=path) for n in range(call_count)]
        return await asyncio.gather(*calls)

    assert len({result.document.id for result in asyncio.run(main())}) == call_count
    assert len(connections) == 1
    assert connections[0].count("COMMIT") < call_count


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fork_while_other_threads_use_the_journal(sandbox, journal):
    client, should_stop = sandbox.client(clock=pagr.Clock()), threading.Event()

    def render_until_stopped(prefix):
        for number in itertools.count():
            if should_stop.is_set() or not render_key(client, journal, f"{prefix}{number % 20}"):
                return

    render_key(client, journal, "imports")
    render_key(client, journal, "imports")
    threads = [threading.Thread(target=render_until_stopped, args=[prefix]) for prefix in "ab"]
    for thread in threads:
        thread.start()
    try:
        for number in range(8):
            time.sleep(0.003 * number)
            if (child := os.fork()) == 0:
                threading.Timer(20, os._exit, [2]).start()
                try:
                    os._exit(0 if render_key(client, journal, f"child{number}") else 1)
                finally:
                    os._exit(1)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        should_stop.set()
        for thread in threads:
            thread.join()
    charged_keys = get_charged_keys(sandbox)
    assert len(charged_keys) == len(set(charged_keys))
    assert "child7" in charged_keys


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_that_exits_does_not_end_the_lease_of_its_parent(path, monkeypatch):
    # A child can start a writer thread only if the parent had none at the fork.
    monkeypatch.setattr(writer, "_IDLE_SECONDS", 0.01)
    parent_id, states = os.getpid(), []

    def fork_and_read_state():
        time.sleep(0.2)
        if (child := os.fork()) == 0:
            raise SystemExit
        os.waitpid(child, 0)
        states.extend(query_sqlite(path, "SELECT state FROM pagr_renders"))

    transport = create_render_only_transport(fork_and_read_state)
    client = pagr.PagrApiClient(PROD_KEY, "http://localhost", transport=transport)
    try:
        client.render_once(INVOICE_ID, {}, key="k", journal=path)
    finally:
        if os.getpid() != parent_id:
            time.sleep(0.2)  # A write that the child has submitted commits meanwhile.
            os._exit(0)
    assert states == [("sending",)]
