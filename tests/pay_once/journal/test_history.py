"""A client never silently continues on another journal, or on an older one."""

import logging
import os
import shutil
from pathlib import Path

import pytest

import pagr
from pagr.testing import INVOICE_ID, sample_invoice
from tests.pay_once.journal.calls import get_charged_keys, remove_token, render_key, render_keys


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal.db"


@pytest.fixture
def take_backup(client, path):
    """Renders key 0, takes a backup, and returns the function that restores it."""

    def take():
        render_key(client, path, "0")
        backup = shutil.copy(path, path.with_name("backup.db"))
        return lambda: os.replace(backup, path)

    return take


@pytest.mark.parametrize("cause", ["deleted or replaced", "has lost commits"])
def test_render_once_without_a_token_raises_after_a_rewind(
    client, sandbox, path, take_backup, cause
):
    remove_token(sandbox)
    restore = take_backup()
    render_key(client, path, "1")
    path.unlink() if cause == "deleted or replaced" else restore()
    for _ in range(2):
        with pytest.raises(pagr.JournalError, match=cause) as caught:
            render_key(client, path, "1")
    assert not caught.value.retryable
    with pytest.raises(pagr.JournalError, match=cause):
        render_keys(client, path, "12")
    with pytest.raises(pagr.JournalError, match=cause):
        client.plan_many(INVOICE_ID, [sample_invoice("2")], key=lambda row: "2", journal=path)
    assert get_charged_keys(sandbox) == ["0", "1"]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_render_once_with_a_token_recovers_after_a_rewind(
    client, sandbox, path, take_backup, caplog, is_deleted
):
    restore = take_backup()
    first = render_keys(client, path, "12")
    path.unlink() if is_deleted else restore()
    assert render_key(client, path, "1").document.id == first.rendered[0].document_id
    assert render_keys(client, path, "0123").ok
    assert get_charged_keys(sandbox) == ["0", "1", "2", "3"]
    assert caplog.text.count(f"Since this client last used it, the journal {path}") == 1


def test_with_options_shares_the_clients_history(sandbox, path):
    remove_token(sandbox)
    client = sandbox.client()
    render_key(client.with_options(timeout=50), path)
    path.unlink()
    with pytest.raises(pagr.JournalError, match="deleted or replaced"):
        render_key(client.with_options(timeout=60), path)


def test_later_commits_of_other_clients_do_not_hide_a_rewind(client, sandbox, path, take_backup):
    remove_token(sandbox)
    restore = take_backup()
    render_key(client, path, "1")
    restore()
    other = sandbox.client()
    for key in "234":
        assert render_key(other, path, key).ok
    with pytest.raises(pagr.JournalError, match="has lost commits"):
        render_key(client, path, "1")


def test_render_once_detects_the_loss_of_a_key_that_it_read(client, sandbox, path, take_backup):
    remove_token(sandbox)
    restore = take_backup()
    # Through another path, so that it is another writer, as in another process.
    (alias := path.with_name("alias.db")).symlink_to(path)
    render_key(sandbox.client(), alias, "1")
    assert render_key(client, path, "1").ok
    restore()
    with pytest.raises(pagr.JournalError, match="has lost commits"):
        render_key(client, path, "1")


def test_render_once_continues_on_a_complete_copy(client, sandbox, path, take_backup):
    remove_token(sandbox)
    take_backup()()
    assert render_key(client, path, "1").ok


def test_render_once_rejects_a_relative_path_after_chdir(client, sandbox, tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path)
    render_key(client, "journal.db")
    monkeypatch.chdir("other")
    with pytest.raises(pagr.JournalError, match="working directory has changed"):
        render_key(client, Path("./journal.db"))
    assert not os.listdir()
    monkeypatch.chdir(tmp_path)
    assert render_key(client, "journal.db").ok
    assert get_charged_keys(sandbox) == ["1"]


def test_creating_a_journal_logs_its_absolute_path_once(client, path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "pagr")
    monkeypatch.chdir(path.parent)
    for key in "12":
        render_key(client, path.name, key)
    assert caplog.messages.count(f"Created the journal {path}.") == 1


INVALID_LOCATIONS = {
    '"postgresql://billing:hunter2@db/billing"': "quotation mark",
    "jdbc:postgresql://db/billing?password=hunter2": "JDBC",
    "service=billing": "connection string",
    "host=db password=hunter2": "connection string",
    "$DATABASE_URL": "unexpanded variable",
    "postgresql://billing:hunter2@${DB_HOST}/billing": "unexpanded variable",
    "postgresql://billing:$DB_PASSWORD@127.0.0.1:1/billing": "unexpanded variable",
    "postgresql://billing:hunter2@127.0.0.1:1/billing?sslMode=require": "parameter 'sslMode'",
    "mysql://billing:hunter2@db/billing": "mysql://",
    ":memory:": "SQLite file",
}


@pytest.mark.parametrize("location", INVALID_LOCATIONS)
def test_render_once_rejects_a_location_that_is_not_clearly_a_journal(
    client_factory, tmp_path, monkeypatch, location
):
    monkeypatch.chdir(tmp_path)
    client = client_factory.create_mock_client(lambda request: pytest.fail("a request was sent"))
    with pytest.raises(pagr.PagrValueError, match=INVALID_LOCATIONS[location]) as caught:
        render_key(client, location)
    assert "hunter2" not in str(caught.value)
    assert not os.listdir()
