"""Restarts, broken connections, frozen workers, standbys and failovers of a PostgreSQL journal."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import pagr
from pagr._pay_once.journal import postgres as postgres_store, writer
from pagr._pay_once.journal.records import RecordState
from tests.pay_once.journal.calls import (
    build_record,
    get_charged_keys,
    remove_token,
    render_key,
    render_keys,
    run_transaction,
)
from tests.with_servers.programs import Postgres, Replica, execute_sql, wait_until
from tests.with_servers.proxy import Proxy


@pytest.fixture
def journal(postgres):
    return postgres.create_journal()


def add_host(url, first, second):
    """Return `url`, which names one of the servers, with both in this order."""
    hosts = f"127.0.0.1:{first.port},127.0.0.1:{second.port}"
    login, _, rest = url.partition("@")
    return f"{login}@{hosts}/{rest.partition('/')[2]}"


def test_render_once_sends_nothing_while_the_database_is_down(client, sandbox, postgres, journal):
    render_key(client, journal, "1")
    postgres.stop()
    with pytest.raises(pagr.JournalError, match="cannot use the journal") as caught:
        render_key(client, journal, "2")
    with pytest.raises(pagr.JournalError):
        render_keys(client, journal, "123")
    assert caught.value.retryable
    assert not caught.value.may_have_applied
    assert sandbox.ledger.count("POST") == 1
    postgres.start()
    assert all(render_key(client, journal, key).ok for key in "12")
    assert get_charged_keys(sandbox) == ["1", "2"]


def test_render_once_replaces_a_connection_that_the_server_closed(client, journal):
    render_key(client, journal, "1")
    sessions = "FROM pg_stat_activity WHERE application_name = 'pagr'"
    assert execute_sql(journal, f"SELECT pg_terminate_backend(pid, 5000) {sessions}")
    assert render_key(client, journal, "2").ok


def test_render_once_records_its_response_after_a_restart(client, sandbox, postgres, journal):
    remove_token(sandbox)
    with ThreadPoolExecutor() as executor, Proxy(postgres.port) as proxy:

        def restart_during_render(name):
            postgres.stop()
            count = proxy.connection_count
            executor.submit(
                lambda: wait_until(lambda: proxy.connection_count > count + 2) and postgres.start()
            )
            return name

        sandbox.faults.rename(restart_during_render)
        assert render_key(client, proxy.rewrite_url(journal), wait=False).ok
    assert execute_sql(journal, "SELECT state, source FROM pagr_renders") == [("done", "answer")]


@pytest.mark.parametrize("is_response_lost", [False, True])
def test_render_once_raises_a_retryable_error_if_the_database_stays_down_after_the_send(
    client, sandbox, postgres, journal, monkeypatch, is_response_lost
):
    monkeypatch.setattr(writer, "_PERSISTENT_RETRY_SECONDS", 0.2)
    sandbox.faults.rename(lambda name: postgres.stop() or name)  # It runs during the render.
    if is_response_lost:
        sandbox.faults.drop(method="POST", after=True)
    with pytest.raises(pagr.JournalError) as caught:
        render_key(client, journal)
    (charge,) = sandbox.ledger.charges
    document = caught.value.document
    assert caught.value.retryable
    assert (document and document.id) == (None if is_response_lost else charge.document_id)
    postgres.start()
    assert render_key(client, journal).document.id == charge.document_id
    assert sandbox.ledger.count("POST") == 1


@pytest.mark.parametrize("is_applied", [False, True])
def test_transaction_is_applied_once_if_its_connection_breaks_at_the_commit(
    postgres, journal, is_applied
):
    def increment_version(repository):
        version = repository.get_own_records(["k"])["k"].version + 1
        repository.put_records([build_record(version=version)])
        return version

    run_transaction(journal, lambda repository: repository.put_records([build_record()]))
    with Proxy(postgres.port) as proxy:
        proxy.drop_connection(b";COMMIT", after=is_applied)
        url = proxy.rewrite_url(journal)
        assert run_transaction(url, increment_version, keys=["k"], persistent=True) == 2
    assert proxy.has_dropped
    assert execute_sql(journal, "SELECT version FROM pagr_renders") == [(2,)]


@pytest.mark.parametrize("is_applied", [False, True])
@pytest.mark.parametrize("state", [b"'sending'", b"'done'"])
def test_render_once_pays_once_if_a_commit_is_not_acknowledged(
    client, sandbox, postgres, journal, state, is_applied
):
    remove_token(sandbox)
    with Proxy(postgres.port) as proxy:
        url = proxy.rewrite_url(journal)
        render_key(client, url, "1")
        proxy.drop_connection(state, after=is_applied)
        assert render_key(client, url, "2", wait=False).ok
        assert render_key(client, url, "3").ok
    assert proxy.has_dropped
    assert get_charged_keys(sandbox) == ["1", "2", "3"]


@pytest.mark.parametrize("server", ["postgres", "pgbouncer"])
def test_read_only_database_is_retryable(client, sandbox, request, postgres, server):
    journal = request.getfixturevalue(server).build_url(postgres.create_database())
    render_key(client, journal, "1")
    try:
        postgres.configure("default_transaction_read_only", "on")
        with pytest.raises(pagr.JournalError, match="read-only") as caught:
            render_key(client, journal, "2")
        reader_url = f"{journal}?application_name=reader"
        assert [entry.key for entry in client.iter_journal(reader_url)] == ["1"]
    finally:
        postgres.configure("default_transaction_read_only", "off")
    assert caught.value.retryable
    assert render_key(client, journal, "2").ok


def test_render_once_times_out_while_a_synchronous_standby_is_down(
    client, sandbox, postgres, journal, monkeypatch
):
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    monkeypatch.setattr(postgres_store, "_RESPONSE_TIMEOUT", 2.0)
    monkeypatch.setattr(writer, "_RECONNECT_SECONDS", 1.0)
    monkeypatch.setattr(writer, "_PERSISTENT_RETRY_SECONDS", 1.0)
    render_key(client, journal, "1")
    try:
        postgres.configure("synchronous_standby_names", "missing")
        postgres.stop()  # Only a restart shows that every server process has the setting.
        postgres.start()
        with pytest.raises(pagr.JournalError, match="no response within 2 s") as caught:
            render_key(client, journal, "2", wait=False)
        wait_until(lambda: not execute_sql(journal, waiting))
    finally:
        postgres.configure("synchronous_standby_names", "")
    assert caught.value.retryable
    assert get_charged_keys(sandbox) == ["1"]
    assert render_key(client, journal, "2").ok
    assert get_charged_keys(sandbox) == ["1", "2"]


@pytest.mark.parametrize("has_token", [True, False], ids=["token", "no token"])
def test_failover_to_a_replica_that_lacks_commits_charges_nothing_twice(client, sandbox, has_token):
    if not has_token:
        remove_token(sandbox)
    keys = [f"{number:02}" for number in range(11)]
    with Postgres() as primary, Replica(primary) as replica:
        journal = add_host(primary.build_url(), replica, primary)  # The standby is the first host.
        documents = [render_key(client, journal, keys[0]).document.id]
        replica.stop_replication()
        documents += [render_key(client, journal, key).document.id for key in keys[1:]]
        primary.stop()
        with pytest.raises(pagr.JournalError) as caught:
            render_key(client, journal, keys[1])
        assert caught.value.retryable
        replica.promote()
        assert execute_sql(replica.build_url(), "SELECT key FROM pagr_renders") == [("00",)]

        if has_token:
            assert [render_key(client, journal, key).document.id for key in keys] == documents
        else:
            for key in keys[1:]:
                with pytest.raises(pagr.JournalError, match="has lost commits"):
                    render_key(client, journal, key)
    assert get_charged_keys(sandbox) == keys


def test_failover_that_loses_nothing_needs_no_token(client, sandbox):
    remove_token(sandbox)
    with Postgres() as primary, Replica(primary) as replica:
        journal = add_host(primary.build_url(), primary, replica)
        render_key(client, journal, "1")
        replica.stop_replication()
        primary.stop()
        replica.promote()
        assert all(render_key(client, journal, key).ok for key in "12")
    assert get_charged_keys(sandbox) == ["1", "2"]


def freeze_in_transaction(journal, phase):
    attempts = iter([True])

    def write_and_freeze(repository):
        if not next(attempts, False):
            raise pagr.JournalError("the transaction was retried")
        repository.put_records([build_record(key, state=RecordState.OPEN) for key in "12"])
        if phase == "idle":
            repository.get_scopes()
            signal.raise_signal(signal.SIGSTOP)
        else:
            # More than the sockets hold, and it arrives only after the process has been stopped.
            repository._transaction.query("SELECT pg_sleep(2), repeat('x', 50000000)")

    with pytest.raises(pagr.JournalError):
        run_transaction(journal, write_and_freeze, keys=["1", "2"])


def test_frozen_worker_loses_its_locks_and_its_writes(sandbox, postgres, start_process):
    """Both phases are in one test, so that their timeouts run concurrently."""
    journals = {p: postgres.build_url(postgres.create_database()) for p in ("idle", "reading")}
    frozen = [start_process(freeze_in_transaction, url, phase) for phase, url in journals.items()]
    activity = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
    wait_until(lambda: execute_sql(journals["reading"], activity + "wait_event = 'PgSleep'"))
    os.kill(frozen[1].pid, signal.SIGSTOP)
    is_idle = "state = 'idle in transaction' AND query ~ 'min.scope'"
    wait_until(lambda: execute_sql(journals["idle"], activity + is_idle))

    for key, journal in zip("12", journals.values(), strict=True):
        assert render_key(sandbox.client(), journal, key).ok
    for process in frozen:
        os.kill(process.pid, signal.SIGCONT)
        process.join(90)
        assert process.exitcode == 0
    for journal in journals.values():
        assert execute_sql(journal, "SELECT state FROM pagr_renders") == [("done",)]
