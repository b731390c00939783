"""A person's decision on an uncertain key."""

import pytest

import pagr
from pagr.testing import TEST_KEY, sample_invoice
from tests.pay_once import in_process
from tests.pay_once.in_process import DEADLINE, assert_uncertain, leave_in_doubt
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


@pytest.fixture
def settle(client, journal):
    def call(document_id, key="k", client=client):
        client.settle(key=key, journal=journal, document_id=document_id)

    return call


@pytest.fixture
def uncertain_id(render_once, server, without_token):
    """Makes key `k` uncertain, and gives the id of its document."""
    server.lose_response()
    error = assert_uncertain(render_once)
    assert error.may_have_applied
    assert str(server.charged_ids[0]) in str(error)
    return server.charged_ids[0]


def test_settle_with_a_document_is_not_paid_again(uncertain_id, settle, render_once, server):
    settle(str(uncertain_id))
    assert [render_once().document.id] == server.charged_ids == [uncertain_id]


def test_settle_as_absent_is_rendered_again(uncertain_id, settle, render_once, server):
    settle(None)
    assert [uncertain_id, render_once().document.id] == server.charged_ids


@pytest.mark.parametrize("mistake", ["another document", "absent"])
def test_settle_again_corrects_a_mistake(uncertain_id, settle, render_once, server, mistake):
    settle(server.render_elsewhere("2") if mistake == "another document" else None)
    settle(uncertain_id)
    assert render_once().document.id == uncertain_id


def test_settle_with_another_document_replaces_the_saved_file(
    render_many, settle, client, server, without_token
):
    server.lose_response()
    (own,) = render_many(build_invoices(1)).uncertain[0].candidates
    for document_id in (server.render_elsewhere("2"), own):
        settle(document_id, key=0)
        (entry,) = render_many(build_invoices(1)).rendered
        assert entry.path.read_bytes() == client.download_document(document_id)


def test_settle_rejects_a_document_that_cannot_be_the_keys(
    uncertain_id, settle, render_once, server
):
    others = {
        "another key, 'other'": render_once(sample_invoice("2"), key="other").document.id,
        "another template": server.render_elsewhere("1", server.add_template()),
        "another environment": server.render_elsewhere("1", api_key=TEST_KEY),
    }
    for reason, document_id in others.items():
        with pytest.raises(pagr.PagrValueError, match=reason):
            settle(document_id)
    assert_uncertain(render_once)


def test_settle_rejects_a_key_in_flight(settle, render_once, server):
    def try_to_settle():
        for document_id in (None, other_id):
            with pytest.raises(pagr.PagrValueError, match="in flight"):
                settle(document_id, client=server.create_other_client())

    other_id = server.render_elsewhere("2")
    server.before("POST", "*", try_to_settle)
    assert [other_id, render_once().document.id] == server.charged_ids


def test_settle_as_absent_is_rejected_before_the_deadline(settle, render_once, server):
    server.lose_request()
    leave_in_doubt(render_once)
    with pytest.raises(pagr.PagrValueError, match="in flight"):
        settle(None)
    server.advance(DEADLINE + 1)
    settle(None)
    assert render_once(wait=False).ok


def test_settle_rejects_a_key_that_is_not_uncertain(settle, render_once, server):
    render_once(key="responded")
    assert not render_once({"no": "fields"}, key="rejected")
    other_id = server.render_elsewhere("3")
    for key, document_id in [
        ("responded", None),
        ("responded", other_id),
        ("rejected", other_id),
        ("unheard of", other_id),
    ]:
        with pytest.raises(pagr.PagrValueError, match="not uncertain"):
            settle(document_id, key)


def test_settle_keeps_a_rejected_document_from_a_poll_of_the_list(render_many, settle, server):
    server.lose_response()
    render_many(build_invoices(2), out_dir=None)
    settle(None, key=0), settle(None, key=1)
    server.lose_request()
    report = render_many(build_invoices(2), out_dir=None)
    assert {entry.document_id for entry in report.rendered} == set(server.charged_ids[2:]) != set()


def test_settle_undoes_a_decision_of_absent(settle, render_once, server):
    server.faults.fail(403, "<html>", method="POST")
    with pytest.raises(pagr.ForbiddenError):
        render_once()
    settle(server.render_elsewhere("1"))
    assert [render_once().document.id] == server.charged_ids


def test_settle_as_absent_replaces_the_saved_file(render_many, settle, client, server):
    server.lose_response()
    render_many(build_invoices(1))
    settle(None, key=0)
    (entry,) = render_many(build_invoices(1)).rendered
    assert entry.path.read_bytes() == client.download_document(server.charged_ids[1])


def test_settle_during_a_poll_outranks_the_list(settle, render_once, server, unique_names):
    other_id = server.render_elsewhere("2")
    server.lose_response()
    server.after(
        "GET", "/v1/documents", lambda: settle(other_id, client=server.create_other_client())
    )
    assert render_once().document.id == other_id


def test_render_once_response_corrects_a_document_found_by_name(render_once, server, unique_names):
    def another_worker_finds_a_namesake():
        assert (
            server.render_elsewhere("1")
            == render_once(client=server.create_other_client()).document.id
        )

    server.before("POST", "*", another_worker_finds_a_namesake)
    assert render_once().document.id == render_once().document.id == server.charged_ids[1]
