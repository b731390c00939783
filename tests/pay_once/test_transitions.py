"""The journal's transitions in the races that no sequence of calls can set up at will."""

import copy
from functools import partial
from uuid import UUID

import pytest

import pagr
from pagr._http.sent import Timing
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.records import Attempt, Record, RecordState, StoredDocument
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.transitions import Completion, Event, KeyRequest
from pagr.testing import INVOICE_ID, PROD_KEY

SCOPE, OTHER_SCOPE = "production http://localhost", "production http://127.0.0.1"
FIRST, SECOND = StoredDocument(UUID(int=1)), StoredDocument(UUID(int=2))
ATTEMPT = Attempt(
    timing=Timing(started_at=0, server_started_at=0, send_seconds=0, render_seconds=75)
)


def build_open(lease_token, **changes):
    fields = {
        "key": "k",
        "scope": SCOPE,
        "state": RecordState.OPEN,
        "fingerprint": "data",
    } | changes
    return Record(
        template_id=INVOICE_ID, version=1, language=None, lease_token=lease_token, **fields
    )


def build_sending(lease_token, **changes):
    return build_open(lease_token, state=RecordState.SENDING, attempt=ATTEMPT, **changes)


def build_done(lease_token, document=FIRST, **changes):
    return build_open(lease_token, state=RecordState.DONE, document=document, **changes)


def build_completion(lease_token, **changes):
    return Completion(record=build_sending(lease_token, **changes), document=SECOND, version=1)


@pytest.fixture
def transact(journal):
    with pagr.PagrApiClient(PROD_KEY, "http://localhost") as client:
        handle = Journal(journal, client._session)
        yield lambda function, *arguments: handle.submit(lambda r: function(r, *arguments)).result()


@pytest.fixture
def get_status(transact):
    def call(records, **options):
        transact(Repository.put_records, records)
        return transact(
            transitions.get_key_statuses, [KeyRequest(record=build_open("mine"), **options)]
        )[0]

    return call


record_uncertain = partial(transitions.record_uncertain, reason="why", candidates=[])
# Each is: the stored records, and a transition with its arguments that must not change them.
STALE_TRANSITIONS = {
    "release": ([build_sending("new")], transitions.release_leases, {"k": "old"}, Event.ABSENT),
    "release when done": ([build_done("a")], transitions.release_leases, {"k": "a"}, Event.ABSENT),
    "lost response": ([build_sending("new")], transitions.record_in_doubt, {"k": "old"}),
    "uncertain": ([build_sending("new")], record_uncertain, build_sending("old")),
    "response for other data": (
        [build_sending("new")],
        transitions.record_responses,
        [build_completion("old", fingerprint="x")],
    ),
    "second response": (
        [build_done("new")],
        transitions.record_responses,
        [build_completion("old")],
    ),
    "found": ([build_sending("new")], transitions.record_found, build_completion("old")),
    "found when done": ([build_done("a")], transitions.record_found, build_completion("a")),
    "found when another key owns it": (
        [build_sending("a"), build_done("b", SECOND, key="other")],
        transitions.record_found,
        build_completion("a"),
    ),
    "adoption of a changed record": (
        [build_open("old", scope=OTHER_SCOPE)],
        transitions.adopt_record,
        build_done("old", scope=OTHER_SCOPE),
    ),
    "adoption": (
        [build_sending("new"), build_done("old", scope=OTHER_SCOPE)],
        transitions.adopt_record,
        build_done("old", scope=OTHER_SCOPE),
    ),
    "file of another document": (
        [build_done("a")],
        transitions.record_files,
        {"k": (SECOND.id, "hash")},
    ),
}


@pytest.mark.parametrize("case", STALE_TRANSITIONS)
def test_stale_transition_is_ignored(transact, case):
    records, transition, *arguments = STALE_TRANSITIONS[case]
    transact(Repository.put_records, records)
    before = transact(Repository.get_own_records, ["k", "other"])
    transact(transition, *arguments)
    assert transact(Repository.get_own_records, ["k", "other"]) == before


@pytest.mark.parametrize(
    "records",
    [[], [build_open("old")], [build_sending("new")]],
    ids=["missing", "open", "leased again"],
)
def test_record_responses_stores_a_paid_document_under_a_stale_lease(transact, records):
    transact(Repository.put_records, records)
    transact(transitions.record_responses, [build_completion("old")])
    assert transact(Repository.get_own_records, ["k"])["k"].document == SECOND


def test_record_responses_revokes_the_document_from_another_key(transact):
    transact(Repository.put_records, [build_sending("a"), build_done("b", SECOND, key="other")])
    transact(transitions.record_responses, [build_completion("a")])
    records = transact(Repository.get_own_records, ["k", "other"])
    assert (records["k"].document, records["other"].state) == (SECOND, RecordState.UNCERTAIN)


def test_get_key_statuses_sees_a_new_lease_under_another_base_url(get_status):
    disproven = build_sending("old", scope="production http://127.0.0.0")
    status = get_status([build_open("old"), disproven, build_sending("new", scope=OTHER_SCOPE)])
    assert status.record.lease_token == "new"


def test_get_key_statuses_prefers_the_document_of_its_own_scope(get_status):
    assert (
        get_status([build_done("a"), build_done("b", SECOND, scope=OTHER_SCOPE)]).record.document
        == FIRST
    )


def test_get_key_statuses_does_not_adopt_a_rejected_document(get_status):
    own = build_open("a")
    own = copy.replace(own, details=copy.replace(own.details, rejected_ids=(FIRST.id,)))
    assert get_status([own, build_done("a", scope=OTHER_SCOPE)]).is_open


def test_get_key_statuses_does_not_find_a_document_that_another_key_owns(get_status):
    records = [build_done("b", SECOND, key="other")]
    assert get_status(records, token_documents=[build_completion("mine")]).is_open


def test_get_key_statuses_protects_a_file_that_another_server_was_paid_for(get_status):
    records = [build_done("a", scope=OTHER_SCOPE, sha256="hash")]
    assert get_status(
        records, other_servers=frozenset([OTHER_SCOPE]), existing_sha256="hash"
    ).has_foreign_file
