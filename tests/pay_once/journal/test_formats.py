"""Every journal that a release has written opens whole."""

import shutil
import subprocess
import sys
from decimal import Decimal

import pytest

import pagr
from pagr._pay_once.journal import migrations
from pagr.testing import INVOICE_ID, TEST_KEY
from tests.pay_once.journal.calls import execute_sqlite, query_sqlite, read_records
from tests.pay_once.journal.old_journals import (
    FIXTURES,
    LANDED,
    UNPAID,
    UUID_A,
    OldRun,
    OldServer,
    assert_format_2_keys_resumes,
)
from tests.samples import PDF, build_document

FORMAT_1_DONE = ["done", "A/1", "A_1", "-7", "7"]
OLD_FORMATS = ["format-1", "format-2"]


@pytest.fixture
def load_fixture(tmp_path, client_factory):
    def load(name):
        journal = shutil.copy(FIXTURES / f"{name}.db", tmp_path / "old.db")
        return OldRun(name, journal, tmp_path / "out", client_factory)

    return load


def assert_format_1_resumes(run):
    report = run.resume(FORMAT_1_DONE + LANDED + UNPAID)
    assert report.ok
    assert sorted(run.server.rendered_numbers) == sorted(UNPAID)
    ids = {d["documentName"].removeprefix("Invoice-"): d["id"] for d in run.server.documents}
    for entry in report.rendered:
        assert str(entry.document_id) == ids[entry.key]
    for entry in report.rendered[: len(FORMAT_1_DONE)]:
        assert entry.path.name in run.files
        assert ids[entry.key] in entry.path.read_text()


def test_render_many_resumes_format_1(load_fixture):
    assert_format_1_resumes(load_fixture("format-1"))


def test_render_many_resumes_format_2(load_fixture):
    run = load_fixture("format-2")
    report = run.resume(["done", "uncertain", *LANDED, *UNPAID])
    assert [entry.key for entry in report.uncertain] == ["uncertain"]
    assert len(report.rendered) == 6
    assert sorted(run.server.rendered_numbers) == sorted(UNPAID)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("format-1", "renders SET timing = json_set(timing, '$.sending', json('9e999'))"),
        ("format-2", "pagr_renders SET attempt = json_set(attempt, '$.timing.sending', NULL)"),
        ("format-2", "pagr_renders SET attempt = json_set(attempt, '$.timing.rendering', NULL)"),
    ],
)
def test_upgrade_keeps_a_request_with_an_infinite_duration(load_fixture, name, change):
    run = load_fixture(name)
    execute_sqlite(run.journal, f"UPDATE {change}")
    attempts = [record.attempt for record in read_records(run.journal) if record.attempt]
    assert min(attempt.timing.total_seconds for attempt in attempts) > 1_000_000


@pytest.mark.parametrize("page_size", [1, 10_000])
def test_render_many_resumes_format_2_with_keys_that_are_not_normalized(
    load_fixture, monkeypatch, page_size
):
    monkeypatch.setattr(migrations, "_PAGE_SIZE", page_size)
    assert_format_2_keys_resumes(load_fixture("format-2-keys"))


def test_render_many_resumes_format_3(load_fixture):
    run = load_fixture("format-3")
    run.server.pattern = "Invoice-{{Number}}{{IdempotencyToken}}"
    report = run.resume(["done", "settled", *LANDED, *UNPAID], unique_names=False)
    assert report.ok
    assert sorted(run.server.rendered_numbers) == sorted(["settled", *UNPAID])
    assert report.rendered[0].path.read_text() == run.files["done.pdf"]


@pytest.mark.parametrize("name", OLD_FORMATS)
def test_render_many_never_assigns_an_old_lost_document_by_name_alone(load_fixture, name):
    run = load_fixture(name)
    report = run.resume(LANDED, unique_names=False)
    assert [entry.key for entry in report.uncertain] == LANDED
    assert not run.server.rendered_numbers


def test_upgrade_keeps_three_spellings_and_invalid_keys(load_fixture):
    run = load_fixture("format-2")
    keys = {"done": UUID_A.upper(), "rejected": UUID_A, "uncertain": UUID_A.capitalize()}
    keys |= {"lost-absent": f"{UUID_A} (duplicate 2)", "lost-landed": "x" * 3000}
    for old_key, new_key in keys.items():
        execute_sqlite(
            run.journal, f"UPDATE pagr_renders SET key = '{new_key}' WHERE key = '{old_key}'"
        )
    states = {record.key.replace(UUID_A, "A"): record.state for record in read_records(run.journal)}
    assert states == {
        "A": "done",
        "A (duplicate 2)": "doubt",
        "A (duplicate 3)": "open",
        "A (duplicate 4)": "uncertain",
        "killed-absent": "sending",
        "killed-landed": "sending",
        "x" * 3000: "doubt",
    }


def test_upgrade_revokes_a_shared_document_from_all_keys_if_none_is_proven(load_fixture):
    run = load_fixture("format-1")
    execute_sqlite(
        run.journal,
        "UPDATE renders SET document_id = (SELECT document_id FROM renders WHERE key = '7')"
        " WHERE key = '-7'",
    )
    assert [entry.key for entry in run.resume(["-7", "7"]).uncertain] == ["-7", "7"]
    assert not run.server.rendered_numbers


@pytest.mark.parametrize("name", OLD_FORMATS)
def test_upgrade_gives_the_schema_of_a_new_journal(load_fixture, tmp_path, name):
    def read_schema(path):
        read_records(path)
        return query_sqlite(
            path,
            "SELECT m.name, CASE m.type WHEN 'index' THEN m.sql END, c.name, c.type"
            " FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY m.name, c.cid",
        )

    assert read_schema(load_fixture(name).journal) == read_schema(tmp_path / "new.db")


def test_render_many_replaces_a_format_1_test_file_with_the_paid_one(load_fixture):
    run = load_fixture("format-1")
    (entry,) = run.resume(["rehearsed"], api_key=TEST_KEY).rendered
    assert (entry.path.name, run.server.rendered_numbers) == ("rehearsed.pdf", [])
    (entry,) = run.resume(["rehearsed"]).rendered
    assert (entry.path.name, entry.path.read_bytes()) == ("rehearsed.pdf", PDF)


def test_render_many_never_replaces_the_format_1_file_of_another_key(load_fixture):
    run = load_fixture("format-1")
    (run.output_directory / "A_1-504da154.pdf").unlink()
    assert "'A/1'" in run.resume(["A_1"]).pending[0].reason
    assert (run.output_directory / "A_1.pdf").read_text() == run.files["A_1.pdf"]


@pytest.mark.parametrize("name", OLD_FORMATS)
def test_read_only_calls_do_not_upgrade_the_file(load_fixture, tmp_path, name):
    run = load_fixture(name)
    client, content = run.create_client(), run.journal.read_bytes()
    rows = [{"Number": "done", "Total": 1.5}]
    assert "done" in {entry.key for entry in client.iter_journal(run.journal, status="rendered")}
    assert client.plan_many(INVOICE_ID, rows, key=lambda row: "done", journal=run.journal).done
    assert not client.audit(run.journal).missing
    assert pagr.copy_journal(run.journal, tmp_path / "copy.db") >= 7
    assert run.journal.read_bytes() == content


def test_render_many_after_a_read_writes_to_the_file_itself(load_fixture):
    run = load_fixture("format-1")
    assert run.list_entries()
    assert run.resume(["new"]).ok
    assert query_sqlite(run.journal, "SELECT state FROM pagr_renders WHERE key = 'new'") == [
        ("done",)
    ]


def test_settle_upgrades_the_file(load_fixture):
    run = load_fixture("format-1")
    run.create_client().settle(key="lost-absent", journal=run.journal, document_id=None)
    assert query_sqlite(run.journal, "PRAGMA user_version") == [(3,)]
    assert run.list_entries()["lost-absent"] == ("open", None)


def test_iter_journal_sees_what_an_old_release_has_changed_since_the_last_read(load_fixture):
    run = load_fixture("format-1")
    client = run.create_client()
    assert list(client.iter_journal(run.journal))
    execute_sqlite(run.journal, "DELETE FROM renders")
    assert not list(client.iter_journal(run.journal))


EXIT_AT_STATEMENT = """
import os, sqlite3, sys
import pagr
connect = sqlite3.connect

def connect_with_trace(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # So that changes reach the file before the commit.
    connection.set_trace_callback(lambda sql: sql.startswith(sys.argv[2]) and os._exit(9))
    return connection

sqlite3.connect = connect_with_trace
client = pagr.PagrApiClient("pagr_prod_x", "http://localhost")
client.settle(key="unknown", journal=sys.argv[1], document_id=None)
"""


@pytest.mark.parametrize("client_factory", ["sync"], indirect=True)
@pytest.mark.parametrize(
    ("name", "statement"),
    [
        pytest.param("format-1", "DROP TABLE templates", marks=pytest.mark.slow),
        pytest.param("format-1", "COMMIT", marks=pytest.mark.slow),
        pytest.param("format-2-keys", "CREATE UNIQUE INDEX", marks=pytest.mark.slow),
        ("format-2-keys", "COMMIT"),
    ],
)
def test_process_killed_during_the_upgrade_loses_nothing(load_fixture, name, statement):
    run = load_fixture(name)
    command = [sys.executable, "-c", EXIT_AT_STATEMENT, run.journal, statement]
    assert subprocess.run(command).returncode == 9
    assert_format_1_resumes(run) if name == "format-1" else assert_format_2_keys_resumes(run)


def test_render_once_matches_the_fingerprints_of_format_1(client_factory, tmp_path):
    execute_sqlite(journal := tmp_path / "old.db", (FIXTURES / "format-1.sql").read_text())
    documents = [build_document(1), build_document(2, renderedAt="2027-01-15T08:00:01Z")]
    server = OldServer(documents, "Invoice-{{n}}")
    client = client_factory.create_mock_client(server, clock=server.clock)
    for number, key in [(1, "done"), (2, "in doubt")]:
        data = {"n": number, "Total": Decimal("1.50"), "é": [1e16, None]}
        result = client.render_once(INVOICE_ID, data, key=key, journal=journal, unique_names=True)
        assert str(result.document.id) == build_document(number)["id"]
