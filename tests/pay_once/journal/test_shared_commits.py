"""Callers that arrive together share one transaction, and must see each other's changes in it."""

import itertools
import subprocess
import sys
import threading
from functools import partial
from uuid import UUID

import pytest

import pagr
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.records import Observations, RecordState, StoredDocument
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

PATTERN = "Invoice-{{Number}}"


@pytest.fixture(params=[["k", "other"], []], ids=["declared", "undeclared"])
def share_transaction(journal, request):
    """Runs functions in one transaction, each for its own caller, and returns their results."""
    handle = open_journal(journal)

    def run(*functions):
        is_busy, is_queued = threading.Event(), threading.Event()
        handle.submit(lambda repository: (is_busy.set(), is_queued.wait(60)))
        assert is_busy.wait(60)
        submitted = [handle.submit(function, keys=request.param) for function in functions]
        is_queued.set()
        return [pending.result() for pending in submitted]

    return run


def put(*records):
    return lambda repository: repository.put_records(records)


def test_acquire_leases_gives_a_key_to_the_first_caller_only(share_transaction):
    tokens = share_transaction(acquire_lease, partial(acquire_lease, lease_token="b"))
    assert tokens == ["a", "a"]


def test_put_records_of_an_unread_key_keeps_its_other_scopes_visible(share_transaction):
    share_transaction(put(build_record("k", "old", RecordState.DONE, scope=OTHER_SCOPE)))
    _, records = share_transaction(put(build_record("k", "new")), lambda r: r.get_records(["k"]))
    assert {record.lease_token for record in records} == {"old", "new"}


def test_record_found_gives_a_document_to_the_first_key_only(share_transaction, journal):
    share_transaction(put(build_record("k"), build_record("other")))
    share_transaction(
        partial(transitions.record_found, completion=build_completion("k")),
        partial(transitions.record_found, completion=build_completion("other")),
    )
    assert [record.document for record in read_records(journal)] == [DOCUMENT, None]


@pytest.mark.parametrize("scope", [SCOPE, OTHER_SCOPE])
def test_put_records_rejects_the_document_of_another_key(share_transaction, journal, scope):
    share_transaction(put(build_record("k", state=RecordState.DONE)))
    with pytest.raises(pagr.JournalError):
        share_transaction(put(build_record("other", state=RecordState.DONE, scope=scope)))
    assert [record.key for record in read_records(journal)] == ["k"]


def test_put_records_moves_a_document_between_keys_in_one_commit(share_transaction, journal):
    done = partial(build_record, state=RecordState.DONE)
    second = StoredDocument(UUID(int=2))
    share_transaction(put(done("k")))
    share_transaction(put(build_record("other")), put(done("k", document=second), done("other")))
    assert [record.document for record in read_records(journal)] == [second, DOCUMENT]


def test_shared_commit_stores_the_last_write_to_a_key(share_transaction, journal):
    share_transaction(
        acquire_lease,
        lambda r: transitions.release_leases(r, {"k": "a"}, transitions.Event.NOT_APPLIED),
        partial(acquire_lease, lease_token="b"),
    )
    assert [(r.state, r.lease_token) for r in read_records(journal)] == [("sending", "b")]


def test_shared_commit_succeeds_despite_one_callers_error(share_transaction, journal):
    with pytest.raises(pagr.PagrValueError, match="not uncertain"):
        share_transaction(acquire_lease, lambda r: transitions.settle_key(r, "other", None))
    assert [record.key for record in read_records(journal)] == ["k"]


def test_get_records_returns_more_keys_than_one_query_takes(journal):
    keys = [str(number) for number in range(2000)]
    run_transaction(journal, put(*map(build_record, keys)), keys=keys)
    assert list(run_transaction(journal, lambda r: r.get_own_records(keys), keys=keys)) == keys


def test_merge_observations_after_a_rollback_stores_them(share_transaction):
    def observe(repository):
        repository.merge_observations(INVOICE_ID, 1, PATTERN, Observations(token_missing=True))

    with pytest.raises(pagr.JournalError):
        share_transaction(observe, lambda repository: 1 / 0)
    _, stored = share_transaction(observe, lambda r: r.get_observations(INVOICE_ID))
    assert stored[1, PATTERN].token_missing


def test_merge_observations_keeps_each_scope_template_version_and_pattern_apart(journal):
    def merge_twice(repository, template_id, version, pattern):
        for observations in (Observations(list_lag=5), Observations(token_missing=True)):
            repository.merge_observations(template_id, version, pattern, observations)
        return repository.get_observations(template_id)[version, pattern]

    for scope, template_id, version, pattern in itertools.product(
        [SCOPE, OTHER_SCOPE], [INVOICE_ID, UUID(int=9)], [1, 2], [PATTERN, "{{Number}}"]
    ):
        merge = partial(merge_twice, template_id=template_id, version=version, pattern=pattern)
        stored = open_journal(journal, scope).submit(merge).result()
        assert stored == Observations(list_lag=5, token_missing=True)


SUBMIT_AND_EXIT = """
import sys, time
from tests.pay_once.journal.calls import acquire_lease, open_journal
open_journal(sys.argv[1]).submit(lambda r: (time.sleep(0.2), acquire_lease(r)), keys=["k"])
"""


@pytest.mark.slow
def test_submit_commits_before_the_process_exits(journal):
    subprocess.run([sys.executable, "-c", SUBMIT_AND_EXIT, journal], check=True)
    assert [record.key for record in read_records(journal)] == ["k"]
