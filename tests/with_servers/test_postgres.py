"""Setting up and sharing a PostgreSQL journal. tests/pay_once also runs on one."""

import asyncio
import logging
import multiprocessing
import os
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY
from tests.pay_once.journal.calls import (
    get_charged_keys,
    read_records,
    render_key,
    render_keys,
    run_transaction,
)
from tests.pay_once.journal.old_journals import FIXTURES, OldRun, assert_format_2_keys_resumes
from tests.samples import build_invoices
from tests.with_servers.conftest import PROCESSES
from tests.with_servers.programs import PASSWORD, execute_sql, wait_until
from tests.with_servers.proxy import Proxy

FORMAT_LOCK = int.from_bytes(b"Pagr")


@pytest.fixture
def journal(postgres):
    return postgres.create_journal()


def join_processes(*processes):
    """Return whether they all succeeded."""
    for process in processes:
        process.join(90)
    return all(process.exitcode == 0 for process in processes)


def list_keys(count):
    return sorted(map(str, range(count)))


def create_role(postgres):
    """Return its name and its login."""
    name = f"role_{uuid.uuid4().hex}"
    execute_sql(postgres.build_url(), f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    return name, f"{name}:{PASSWORD}"


def load_format_2(url):
    execute_sql(url, (FIXTURES / "format-2-keys.sql").read_text(encoding="utf-8"))


def render_own_and_shared_key(url, journal, key, barrier):
    with pagr.PagrApiClient(PROD_KEY, url) as client:
        barrier.wait()
        assert render_key(client, journal, key).ok
        assert render_key(client, journal, "20").ok


@pytest.mark.parametrize("server", ["postgres", "pgbouncer"])
@pytest.mark.parametrize("is_upgrade", [False, True], ids=["create", "upgrade"])
def test_twenty_workers_set_up_the_journal_at_once(
    sandbox, postgres, start_process, request, server, is_upgrade
):
    database = postgres.create_database()
    # At this level, a transaction would not see what was committed while it waited for a lock.
    isolation = "default_transaction_isolation = 'repeatable read'"
    execute_sql(postgres.build_url(), f"ALTER DATABASE {database} SET {isolation}")
    journal, barrier = request.getfixturevalue(server).build_url(database), PROCESSES.Barrier(20)
    if is_upgrade:
        load_format_2(journal)
    workers = [
        start_process(render_own_and_shared_key, sandbox.url, journal, key, barrier)
        for key in list_keys(20)
    ]
    assert join_processes(*workers)
    assert get_charged_keys(sandbox) == list_keys(21)
    assert execute_sql(journal, "SELECT format_version FROM pagr_journal") == [(3,)]


def test_render_many_leaves_no_state_on_pgbouncers_connections(
    client, sandbox, postgres, pgbouncer
):
    url = pgbouncer.build_url(postgres.create_database())
    execute_sql(url, "CREATE SCHEMA billing")
    sandbox.faults.random(0.3)
    for _ in range(2):
        assert render_keys(
            client, f"{url}?pgbouncer=true&schema=billing", range(30), batch_size=2
        ).ok
    assert get_charged_keys(sandbox) == list_keys(30)
    assert execute_sql(url, "SELECT count(*) FROM billing.pagr_renders") == [(30,)]
    for _ in range(2):
        assert execute_sql(url, "SHOW lock_timeout") == [("0",)]
        assert execute_sql(url, "SELECT current_schema()") == [("public",)]
        assert execute_sql(url, "SELECT name FROM pg_prepared_statements") == []
    assert execute_sql(url, "SELECT pid FROM pg_locks WHERE locktype = 'advisory'") == []


def render_shared_rows(url, journal, barrier, results):
    with pagr.PagrApiClient(PROD_KEY, url) as client:
        barrier.wait()
        report = render_keys(client, journal, range(240), concurrency=1)
    assert len(report.rendered) == 240
    results.put(sum(entry.charged for entry in report.rendered))


def test_render_many_in_several_processes_shares_the_rows(sandbox, journal, start_process):
    sandbox.faults.trickle(0.3, method="POST", times=999)
    barrier, results = PROCESSES.Barrier(4), PROCESSES.SimpleQueue()
    arguments = (sandbox.url, journal, barrier, results)
    assert join_processes(*[start_process(render_shared_rows, *arguments) for _ in range(4)])
    shares = [results.get() for _ in range(4)]
    assert get_charged_keys(sandbox) == list_keys(240)
    assert sum(shares) == 240
    assert min(shares) >= 20


def fork_and_render(url, journal):
    def render_from(first):
        for number in (0, *range(first, first + 5)):
            assert render_key(client, journal, str(number)).ok

    with pagr.PagrApiClient(PROD_KEY, url) as client:
        assert render_key(client, journal, "0").ok
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=render_from, args=[first]) for first in (1, 6)]
        for child in children:
            child.start()
        render_from(11)
        assert join_processes(*children)
        render_from(11)


def test_render_once_continues_in_parent_and_children_after_a_fork(sandbox, journal, start_process):
    assert join_processes(start_process(fork_and_render, sandbox.url, journal))
    assert get_charged_keys(sandbox) == list_keys(16)


def test_event_loop_runs_while_the_journal_is_locked(sandbox, journal):
    async def main(other):
        async with sandbox.async_client() as client:
            task = asyncio.create_task(render_key(client, journal))
            while not other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall():
                assert not task.done()
                await asyncio.sleep(0.01)
            assert await client.get_fonts()
            assert not task.done()
            other.execute("SELECT pg_advisory_unlock_all()")
            return await task

    with psycopg.connect(journal, autocommit=True) as other:
        other.execute(f"SELECT pg_advisory_lock({FORMAT_LOCK})")
        assert asyncio.run(main(other)).ok


def test_render_once_takes_at_most_six_round_trips(client, postgres, journal):
    with Proxy(postgres.port) as proxy:
        render_key(client, proxy.rewrite_url(journal), "1")
        proxy.requests.clear()
        render_key(client, proxy.rewrite_url(journal), "2")
    assert 0 < len([data for data in proxy.requests if data.startswith(b"Q")]) <= 6


class OffsetClock(pagr.Clock):
    def __init__(self, clock, offset):
        self.time = lambda: clock.time() + offset
        self.monotonic, self.begin_wait = clock.monotonic, clock.begin_wait


@pytest.mark.parametrize("offset", [-86400, 86400])
def test_leases_use_the_databases_clock(client_factory, sandbox, journal, offset):
    sender, other = (
        client_factory.create_sandbox_client(sandbox, clock=OffsetClock(sandbox.clock, seconds))
        for seconds in (offset, -offset)
    )
    sandbox.faults.drop(method="POST")
    for client in (sender, other):
        with pytest.raises(pagr.RenderPendingError):
            render_key(client, journal, wait=False)
    age = "extract(epoch FROM now()) - (attempt::json -> 'timing' ->> 'at')::float8"
    assert abs(execute_sql(journal, f"SELECT {age} FROM pagr_renders")[0][0]) < 60
    with pytest.raises(pagr.PagrValueError, match="in flight"):
        other.settle(key="1", journal=journal, document_id=None)

    sandbox.advance(200)
    assert render_key(other, journal, wait=False).ok
    assert get_charged_keys(sandbox) == ["1"]


def test_commits_are_flushed_even_if_synchronous_commit_is_off(journal):
    def read_setting(repository):
        return repository._transaction.query("SHOW synchronous_commit")

    assert run_transaction(f"{journal}%20-csynchronous_commit%3Doff", read_setting) == [("on",)]


@pytest.mark.parametrize("change", ["SELECT 1", "ALTER TABLE pagr_renders DROP COLUMN claim"])
def test_render_once_rejects_a_newer_format(client, sandbox, journal, change):
    render_key(client, journal, "1")
    execute_sql(journal, f"UPDATE pagr_journal SET format_version = 4; {change}")
    with pytest.raises(pagr.JournalError, match=r"format 4.*newer pagr-client"):
        render_key(client, journal, "2")
    assert execute_sql(journal, "SELECT key FROM pagr_renders") == [("1",)]
    assert get_charged_keys(sandbox) == ["1"]


def test_render_once_without_a_token_raises_after_the_tables_are_dropped(client, sandbox, journal):
    sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
    render_key(client, journal)
    execute_sql(journal, "DROP TABLE pagr_journal, pagr_renders, pagr_commits, pagr_observations")
    with pytest.raises(pagr.JournalError, match="deleted or replaced"):
        render_key(client, journal)
    assert get_charged_keys(sandbox) == ["1"]


def test_settle_creates_no_tables(client, journal):
    with pytest.raises(pagr.JournalError, match="there is no journal"):
        client.settle(key="1", journal=journal, document_id=None)
    assert execute_sql(journal, "SELECT to_regclass('pagr_journal')") == [(None,)]


@pytest.mark.parametrize("is_upgrade", [False, True], ids=["create", "upgrade"])
def test_role_without_create_uses_the_tables_that_the_owner_set_up(
    client, sandbox, postgres, is_upgrade
):
    database, (role, login) = postgres.create_database(), create_role(postgres)
    owner_url, worker_url = postgres.build_url(database), postgres.build_url(database, login)
    grant = f"GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO {role}"
    execute_sql(owner_url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    if is_upgrade:
        load_format_2(owner_url)
        execute_sql(owner_url, grant)
    with pytest.raises(pagr.JournalError, match="Make one call with a role that can"):
        render_key(client, worker_url)
    render_key(client, owner_url, "0")
    with pytest.raises(pagr.JournalError, match="permission denied for table"):
        render_key(client, worker_url)
    assert get_charged_keys(sandbox) == ["0"]

    execute_sql(owner_url, grant)
    assert render_keys(client, worker_url, range(3)).ok
    assert get_charged_keys(sandbox) == list_keys(3)


def test_second_schema_gets_a_journal_only_if_the_url_names_it(client, sandbox, postgres, caplog):
    caplog.set_level(logging.INFO, "pagr")
    database = postgres.create_database()
    (first, first_login), (second, second_login) = create_role(postgres), create_role(postgres)
    for role in (first, second):
        execute_sql(postgres.build_url(database), f"CREATE SCHEMA AUTHORIZATION {role}")
    first_url, second_url = (postgres.build_url(database, x) for x in (first_login, second_login))
    render_key(client, first_url)
    assert f"/{database} in schema {first}." in caplog.text
    with pytest.raises(pagr.JournalError, match=f"journal in schema {first}"):
        render_key(client, second_url)
    with pytest.raises(pagr.JournalError, match=f"journal in schema {first}"):
        list(client.iter_journal(second_url))
    assert get_charged_keys(sandbox) == ["1"]

    assert render_key(client, f"{second_url}?schema={second}", "2").ok
    assert [entry.key for entry in client.iter_journal(first_url)] == ["1"]


def test_upgrade_rejects_one_of_two_journals_that_no_url_has_named(client, postgres):
    url = postgres.build_url(postgres.create_database())
    execute_sql(url, "CREATE SCHEMA other")
    load_format_2(url)
    load_format_2(f"{url}?options=-csearch_path%3Dother")
    with pytest.raises(pagr.JournalError, match="journal in schema other"):
        render_key(client, url)
    assert render_key(client, f"{url}?schema=public").ok


def test_render_once_names_a_schema_that_does_not_exist(client, postgres):
    with pytest.raises(pagr.JournalError, match="schema=missing"):
        render_key(client, f"{postgres.build_url()}?schema=missing")


@pytest.mark.parametrize("server", ["postgres", "pgbouncer"])
def test_render_many_resumes_format_2(client_factory, postgres, tmp_path, request, server):
    journal = request.getfixturevalue(server).build_url(postgres.create_database())
    load_format_2(journal)
    run = OldRun("format-2-keys", journal, tmp_path / "out", client_factory)
    assert run.list_entries()
    assert pagr.copy_journal(journal, tmp_path / "copy.db") == 16
    assert execute_sql(journal, "SELECT * FROM pagr_journal") == [(2,)]
    assert_format_2_keys_resumes(run)


def test_upgrade_waits_for_a_transaction_of_the_previous_release(sandbox, journal):
    """Release 0.2.0 takes this lock, and then raises unless this query returns 2."""
    lock = f"SELECT pg_advisory_xact_lock({FORMAT_LOCK})"
    read_format = "SELECT max(format_version) FROM pagr_journal"
    load_format_2(journal)
    with psycopg.connect(journal) as old_worker, ThreadPoolExecutor() as executor:
        old_worker.execute(lock)
        future = executor.submit(read_records, journal)
        wait_until(lambda: execute_sql(journal, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert old_worker.execute(read_format).fetchall() == [(2,)]
        old_worker.execute("UPDATE pagr_renders SET key = 'Rene\u0301' WHERE key = 'done'")
        old_worker.commit()
        assert "Ren\u00e9" in {record.key for record in future.result()}
        old_worker.execute(lock)
        assert old_worker.execute(read_format).fetchall() == [(3,)]


def test_upgrade_waits_for_every_holder_of_the_format_lock(journal):
    """Writers hold it shared, so this fails unless an upgrade takes it exclusively."""
    load_format_2(journal)
    with ThreadPoolExecutor() as executor, psycopg.connect(journal) as other_worker:
        other_worker.execute(f"SELECT pg_advisory_xact_lock_shared({FORMAT_LOCK})")
        future = executor.submit(read_records, journal)
        waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        wait_until(lambda: future.done() or execute_sql(journal, waiting))
        assert execute_sql(journal, "SELECT format_version FROM pagr_journal") == [(2,)]
        other_worker.commit()
        assert future.result()


@pytest.mark.parametrize(
    "options",
    ["ENCODING 'SQL_ASCII'", "LOCALE_PROVIDER icu ICU_LOCALE 'en'"],
    ids=["no encoding", "linguistic collation"],
)
def test_keys_stay_text_and_sort_as_in_sqlite(sandbox, postgres, options):
    database = postgres.create_database(f"TEMPLATE template0 {options}")
    journal = postgres.build_url(database)
    execute_sql(journal, f"ALTER DATABASE {database} SET standard_conforming_strings = 0")
    keys = ["a", "B", "O'Neil", "\\'; --", "100%", "%s", "?", "$1", "{}", "請求書", "😀", "a\nb"]
    keys.append(os.urandom(1000).hex())
    for is_repeat in (False, True):
        report = sandbox.client().render_many(
            INVOICE_ID,
            build_invoices(len(keys)),
            key=lambda row: keys[int(row["Number"])],
            journal=journal,
        )
        assert [(e.key, e.reused) for e in report.rendered] == [(key, is_repeat) for key in keys]
    assert [record.key for record in read_records(journal)] == sorted(keys)
