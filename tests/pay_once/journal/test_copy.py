"""`copy_journal`. The source is always SQLite, and the target is on the store under test."""

from decimal import Decimal
from uuid import UUID

import httpx
import pytest

import pagr
from pagr._pay_once.journal import copy
from pagr._pay_once.journal.records import Details, RecordState, Source
from pagr.testing import INVOICE_ID, TEST_KEY
from tests.client_factory import FakeClock
from tests.pay_once.journal.calls import (
    DOCUMENT,
    build_record,
    execute_sqlite,
    get_charged_keys,
    open_journal,
    read_records,
    render_key,
    run_transaction,
)
from tests.pay_once.journal.old_journals import FIXTURES
from tests.samples import build_document


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source.db"


@pytest.fixture
def client(sandbox):
    """`copy_journal` is the same function in both packages."""
    return sandbox.client()


@pytest.fixture
def lose_response(sandbox, client):
    def render(journal, key, *, is_rendered):
        sandbox.faults.drop(method="POST", after=is_rendered)
        with pytest.raises(pagr.RenderPendingError):
            render_key(client, journal, key, wait=False)

    return render


def put_record(journal, record):
    run_transaction(journal, lambda repository: repository.put_records([record]))


def test_copy_journal_copies_keys_in_every_state(
    client, sandbox, source, journal, lose_response, monkeypatch
):
    def read_observations(location):
        handle = open_journal(location, f"production {sandbox.url}")
        return handle.submit(lambda repository: repository.get_observations(INVOICE_ID)).result()

    monkeypatch.setattr(copy, "_PAGE_SIZE", 2)
    render_key(client, source, "done")
    render_key(sandbox.client(TEST_KEY), source, "done")
    assert not client.render_once(INVOICE_ID, {}, key="open", journal=source).ok
    unnamed = sandbox.add_template()
    sandbox.faults.drop(method="POST", after=True)
    with pytest.raises(pagr.UncertainRenderError):
        render_key(client, source, "uncertain", unnamed)
    sandbox.faults.list_lag(10)
    for key, is_rendered in [("landed", True), ("absent", False), ("sending", True)]:
        lose_response(source, key, is_rendered=is_rendered)
    execute_sqlite(source, "UPDATE pagr_renders SET state = 'sending' WHERE key = 'sending'")
    records, observations = read_records(source), read_observations(source)
    assert {record.state for record in records} == set(RecordState)
    assert observations

    for _ in range(2):
        assert pagr.copy_journal(source, journal) == 7
        assert read_records(journal) == read_records(source) == records
        assert read_observations(journal) == observations
    keys = ["absent", "done", "landed", "open", "sending"]
    assert all(render_key(client, journal, key).ok for key in reversed(keys))
    with pytest.raises(pagr.UncertainRenderError):
        render_key(client, journal, "uncertain", unnamed)
    assert get_charged_keys(sandbox) == [*keys, "uncertain"]

    back = source.with_name("back.db")
    assert pagr.copy_journal(journal, back) == 7
    assert read_records(back) == read_records(journal)


def test_copy_journal_reads_format_1(source, journal):
    execute_sqlite(source, (FIXTURES / "format-1.sql").read_text())
    assert pagr.copy_journal(source, journal) == 2
    done, in_doubt = read_records(journal)
    assert (done.key, done.document.id) == ("done", UUID(build_document(1)["id"]))
    assert (in_doubt.key, in_doubt.state) == ("in doubt", "doubt")
    assert in_doubt.attempt.timing.started_at == 1_800_000_000

    def handle_request(request):
        assert request.method == "GET"
        return httpx.Response(200, json=build_document(id=request.url.path[-36:]))

    data = {"n": 1, "Total": Decimal("1.50"), "é": [1e16, None]}
    options = {"transport": httpx.MockTransport(handle_request), "clock": FakeClock()}
    with pagr.PagrApiClient("pagr_prod_x", "http://localhost", **options) as client:
        result = client.render_once(INVOICE_ID, data, key="done", journal=journal)
    assert result.document.id == done.document.id


def test_copy_journal_again_keeps_the_decisions_of_both(
    client, sandbox, source, journal, lose_response
):
    sandbox.faults.list_lag(10)
    for key, is_rendered in [("in source", True), ("in target", True), ("absent", False)]:
        lose_response(source, key, is_rendered=is_rendered)
    pagr.copy_journal(source, journal)
    sandbox.advance(300)
    render_key(client, source, "in source")
    render_key(client, journal, "in target")
    client.settle(key="absent", journal=journal, document_id=None)
    render_key(client, journal, "own")

    assert pagr.copy_journal(source, journal) == 3
    states = {record.key: record.state for record in read_records(journal)}
    assert states == {"in source": "done", "in target": "done", "absent": "open", "own": "done"}


def test_copy_journal_reports_keys_sent_from_both(client, sandbox, source, journal, lose_response):
    sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
    for key in "1234":
        render_key(client, source, key)
    kept_id = render_key(client, journal, "1").document.id
    assert not client.render_once(INVOICE_ID, {}, key="3", journal=journal).ok
    sandbox.advance(300)
    lose_response(journal, "2", is_rendered=False)

    with pytest.raises(pagr.PagrValueError, match=r"2 key\(s\), such as '1', were sent from both"):
        pagr.copy_journal(source, journal)
    assert render_key(client, journal, "1").document.id == kept_id
    assert all(render_key(client, journal, key).ok for key in "234")
    assert get_charged_keys(sandbox) == ["1", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("in_source", "in_target", "loser"),
    [
        (Source.RESPONSE, Source.LIST, "target"),
        (Source.LIST, Source.RESPONSE, "source"),
        (Source.LIST, Source.PERSON, "source"),
    ],
)
def test_copy_journal_leaves_a_shared_document_with_one_key(
    source, journal, in_source, in_target, loser
):
    put_record(source, build_record("source", state=RecordState.DONE, source=in_source))
    put_record(journal, build_record("target", state=RecordState.DONE, source=in_target))
    with pytest.raises(pagr.PagrValueError, match=f"such as '{loser}', are now uncertain"):
        pagr.copy_journal(source, journal)
    states = {record.key: record.state for record in read_records(journal)}
    assert states == {"source": "done", "target": "done"} | {loser: "uncertain"}


def test_copy_journal_does_not_restore_a_rejected_document(source, journal):
    put_record(source, build_record(state=RecordState.DONE, source=Source.LIST))
    rejected = build_record(state=RecordState.OPEN, details=Details(rejected_ids=(DOCUMENT.id,)))
    put_record(journal, rejected)
    pagr.copy_journal(source, journal)
    assert read_records(journal) == [rejected]


def test_copy_journal_names_a_key_over_the_limit_and_copies_the_others(source, journal):
    for key in ("1" * 2001, "2"):
        put_record(source, build_record(key))
    with pytest.raises(pagr.PagrValueError, match=r"1 key\(s\), such as '111.* were omitted"):
        pagr.copy_journal(source, journal)
    assert [record.key for record in read_records(journal)] == ["2"]


def test_copy_journal_with_a_missing_source_creates_nothing(source, tmp_path):
    with pytest.raises(pagr.JournalError, match="there is no journal"):
        pagr.copy_journal(source, tmp_path / "target.db")
    assert not list(tmp_path.iterdir())
