"""Recovery of lost responses: lists, gateways, API keys and base URLs."""

import contextlib

import httpx
import pytest

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY
from tests.pay_once import in_process
from tests.pay_once.in_process import (
    DEADLINE,
    assert_each_paid_once,
    assert_uncertain,
    build_invoice,
    leave_in_doubt,
)
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


def test_render_many_finds_a_lost_batch_with_one_poll(render_many, client_factory, sandbox):
    sandbox.faults.drop(method="POST", after=True)
    report = render_many(build_invoices(10), client=client_factory.create_sandbox_client(sandbox))
    assert_each_paid_once(report, sandbox, 10)
    assert sandbox.ledger.count("GET", "/v1/documents") == 2  # The first is before the send.


@pytest.mark.parametrize("pattern", [None, "Invoice-{{Number}}"])
def test_render_once_resends_a_request_that_never_arrived_without_a_token(
    render_once, server, pattern
):
    template = server.add_template(name_pattern=pattern)
    render_once(template=template, key="earlier")
    server.lose_request()
    assert (
        render_once(template=template, client=server.create_client()).document.id
        == server.charged_ids[1]
    )


def test_render_once_reads_the_pattern_again_for_a_new_api_key(render_once, client, server):
    server.faults.fail(403, path="/v1/templates/*")
    render_once(build_invoice("0"), key="without a pattern")
    client.set_api_key("pagr_prod_with_more_rights")
    render_once()
    assert ["IdempotencyToken" in charge.data for charge in server.ledger.charges] == [False, True]


@pytest.mark.parametrize("body", ["<html>Blocked</html>", {"error": {"code": 403}}, {"code": "no"}])
@pytest.mark.parametrize("path", ["/v1/templates/*", "/v1/documents"])
def test_render_once_sends_nothing_when_a_gateway_forbids_a_read(render_once, server, path, body):
    server.faults.fail(403, body, path=path)
    with pytest.raises(pagr.ForbiddenError):
        render_once()
    assert server.charged_ids == []


def test_render_once_ignores_listed_documents_of_another_kind(render_once, server, identifiable):
    def render_same_names():
        server.render_elsewhere("1", other_template)
        server.render_elsewhere("1", api_key=TEST_KEY)
        server.render_elsewhere("1", version=2)

    other_template = server.add_template(name_pattern="Invoice-{{Number}}")
    server.add_version(INVOICE_ID)
    server.faults.ignore_filters()
    server.lose_request()
    server.after("POST", "*", render_same_names)
    assert [render_once(version=1).document.id] == server.charged_ids[2:]


@pytest.mark.parametrize("owner", ["a plain render of this client", "another key"])
def test_render_once_does_not_take_a_document_that_is_accounted_for(
    render_once, client, server, unique_names, owner
):
    if owner == "another key":
        render_once(key="same name", client=server.create_other_client())
    else:
        client.render(INVOICE_ID, build_invoice("1"))
    server.lose_request()
    assert [render_once().document.id] == server.charged_ids[1:]


def test_render_once_finds_its_document_under_a_version_published_just_before(
    render_once, server, identifiable
):
    render_once(build_invoice("0"), key="earlier")
    server.add_version(INVOICE_ID)
    server.lose_response()
    assert [render_once().document.id] == server.charged_ids[1:]


def test_render_once_waits_longer_after_the_list_has_lagged(render_once, server, has_token):
    """The first key shows a lag of 100 s. No recorded document is near the second."""
    server.faults.list_lag(100)
    render_once(build_invoice("0"), key="recorded")
    server.lose_request()
    render_once(build_invoice("2"), key="observes the lag")
    server.advance(3600)
    server.lose_response()
    with contextlib.suppress(pagr.UncertainRenderError):
        render_once(client=server.create_client())
    assert len(server.charged_ids) == 3


def test_render_once_learns_the_lag_from_a_document_that_it_found_late(render_once, server):
    server.faults.list_lag(70)
    server.lose_response()
    render_once(build_invoice("0"), key="found late")
    server.advance(3600)
    server.faults.delay(30, method="POST")
    leave_in_doubt(render_once)
    server.advance(DEADLINE + 10)
    leave_in_doubt(render_once)
    assert [render_once().document.id] == server.charged_ids[1:]


def test_render_once_is_not_absent_while_the_list_omits_a_recorded_document(render_once, server):
    def omit_document(response):
        if "items" in response:
            response["items"], response["total"] = [], 0

    render_once(build_invoice("0"), key="recorded")
    server.faults.edit_answers(omit_document)
    server.lose_request()
    leave_in_doubt(render_once)
    server.advance(3500)
    leave_in_doubt(render_once)
    server.advance(200)
    assert_uncertain(render_once, match="omits documents")
    assert server.ledger.count("POST") == 2


def test_render_once_does_not_wait_for_a_recorded_document_that_is_deleted(render_once, server):
    server.delete_document(render_once(build_invoice("0"), key="deleted").document.id)
    server.lose_request()
    assert render_once().ok
    assert server.elapsed < DEADLINE + 10


def test_render_many_reads_only_the_time_windows_of_its_waiting_keys(
    render_many, render_once, server
):
    render_once(build_invoice("first"), key="first")
    for number in "01":
        server.advance(3600)
        server.lose_request()
        leave_in_doubt(render_once, build_invoice(number), key=number)
        server.advance(3600)
        server.render_elsewhere(f"after {number}")
    listed_ids = []
    server.faults.edit_answers(
        lambda response: (
            "gte" in server.ledger.requests[-1].query.values()
            and listed_ids.extend(str(item["id"]) for item in response["items"])
        )
    )
    assert render_many(build_invoices(2)).ok
    assert server.count_polls() >= 2
    assert str(server.charged_ids[1]) not in listed_ids


def test_render_once_is_uncertain_of_a_key_whose_document_was_revoked(
    render_once, client, server, journal, has_token
):
    """Key `wrong` is settled with a document whose response is still on its way."""

    def settle_wrongly():
        server.create_other_client().settle(
            key="wrong", journal=journal, document_id=server.charged_ids[0]
        )

    server.lose_request()
    leave_in_doubt(render_once, key="wrong")
    server.advance(3600)
    server.after("POST", "*", settle_wrongly)
    assert [render_once(build_invoice("2")).document.id] == server.charged_ids
    assert_uncertain(render_once, key="wrong", match="another key")


def test_render_once_polls_a_lagging_list_again(render_once, server, identifiable):
    server.faults.list_lag(50)
    server.lose_response()
    assert [render_once().document.id] == server.charged_ids


@pytest.mark.parametrize("sign", ["renderedCount", "a document with no index"])
def test_render_many_frees_no_row_when_the_response_is_ambiguous(render_many, server, sign):
    def corrupt(response):
        if len(response.get("documents", [])) == 3:
            if sign == "renderedCount":
                del response["documents"][1]
            else:
                response["renderedCount"] = 1
                for document in response["documents"][1:]:
                    document["documentIndex"] = None

    server.faults.edit_answers(corrupt)
    assert_each_paid_once(render_many(build_invoices(3)), server, 3)


def test_render_many_proves_nothing_with_another_organisations_key(render_many, server):
    server.lose_response()
    server.after("POST", "*", lambda: server.faults.fail(503, path="/v1/documents", times=999))
    assert len(render_many(build_invoices(10)).uncertain) == 10
    server.faults.clear()
    with pytest.raises(pagr.NotFoundError):
        render_many(build_invoices(10), client=server.create_client(server.add_organisation()))
    assert_each_paid_once(render_many(build_invoices(10)), server, 10)


def test_render_once_proves_nothing_if_the_api_key_changes_during_a_poll(
    render_once, server, unique_names
):
    server.faults.delay(1, method="POST")
    leave_in_doubt(render_once)
    server.advance(2 * DEADLINE)
    client, foreign = server.create_client(), server.add_organisation()
    server.after("GET", "*/versions/*", lambda: client.set_api_key(foreign))
    server.after("GET", "/v1/documents", lambda: client.set_api_key(PROD_KEY))
    assert_uncertain(render_once, client=client)
    assert [render_once().document.id] == server.charged_ids


@pytest.mark.parametrize("phase", ["*/versions/*", "/v1/documents"])
def test_render_once_raises_if_the_environment_changes_during_the_call(
    render_once, client, server, unique_names, phase
):
    server.lose_response(times=phase == "/v1/documents")
    server.after("GET", phase, lambda: client.set_api_key(TEST_KEY))
    with pytest.raises(pagr.PagrValueError, match="another environment"):
        render_once()
    assert server.ledger.count("POST") == len(server.charged_ids)
    client.set_api_key(PROD_KEY)
    assert [render_once().document.id] == server.charged_ids


def test_render_once_takes_no_test_document_if_the_api_key_changes_during_a_poll(
    render_once, client, server, unique_names
):
    server.render_elsewhere("1", api_key=TEST_KEY)
    server.lose_request()
    server.after("GET", "/v1/documents", lambda: client.set_api_key(TEST_KEY))
    with pytest.raises(pagr.PagrValueError, match="another environment"):
        render_once()


def test_render_once_learns_the_default_language_from_responses(render_once, server, unique_names):
    def show_english(response):
        for document in response.get("documents") or response.get("items") or []:
            document["language"] = "en"

    server.faults.edit_answers(show_english)
    render_once(build_invoice("0"), key="earlier")
    server.lose_response()
    assert [render_once().document.id] == server.charged_ids[1:]


def test_render_many_renders_but_proves_nothing_if_it_may_not_read_templates(render_many, server):
    server.faults.fail(403, code="Forbidden", path="/v1/templates/*", times=999)
    assert_each_paid_once(render_many(build_invoices(3)), server, 3)
    assert server.ledger.count("GET") == 1
    server.lose_request()
    (entry,) = render_many(build_invoices(4)).uncertain
    assert "cannot read the template" in entry.reason
    server.faults.clear()
    assert_each_paid_once(render_many(build_invoices(4)), server, 4)


def test_render_once_is_not_absent_while_the_template_cannot_be_read(render_once, server):
    server.lose_request()
    server.after("POST", "*", lambda: server.faults.fail(500, path="*/versions/*", times=999))
    assert_uncertain(render_once, match="poll failed")
    assert server.ledger.count("POST") == 1


@pytest.mark.parametrize("status", [408, 499, 400, 403, 404, 413, 429])
def test_render_many_finds_a_batch_that_a_gateway_forwarded(render_many, server, status):
    server.faults.fail(status, "<html>Gateway</html>", method="POST", after=True)
    assert_each_paid_once(render_many(build_invoices(10)), server, 10)


@pytest.mark.parametrize("status", [408, 499])
def test_render_once_waits_the_whole_deadline_after_a_gateway_timeout(render_once, server, status):
    server.faults.list_lag(60)
    server.faults.fail(status, "", method="POST", after=True)
    assert [render_once().document.id] == server.charged_ids


def test_render_once_raises_a_gateway_error_after_the_deadline(render_once, server):
    server.faults.fail(403, "<html>Blocked</html>", method="POST")
    with pytest.raises(pagr.ForbiddenError):
        render_once()
    assert server.elapsed >= DEADLINE
    assert server.ledger.count("POST") == 1
    assert [render_once().document.id] == server.charged_ids


def test_render_once_does_not_poll_after_an_error_envelope(render_once, server):
    server.faults.fail(403, method="POST")
    with pytest.raises(pagr.ForbiddenError):
        render_once()
    assert render_once().ok
    assert server.count_polls() == 0


def test_render_once_reuses_a_document_from_another_base_url(render_once, server):
    first = render_once().document.id
    renamed = server.create_client(url="http://127.0.0.1")
    assert render_once(client=renamed).document.id == first
    assert server.charged_ids == [first]
    with pytest.raises(pagr.PagrValueError, match="other data"):
        render_once(build_invoice("2"), client=server.create_client(url="http://127.0.0.1:81"))


def test_render_once_sends_nothing_if_a_document_from_another_base_url_cannot_be_fetched(
    render_once, server
):
    render_once()
    server.faults.fail(500, path="/v1/documents/*", times=3)
    with pytest.raises(pagr.ApiError):
        render_once(client=server.create_client(url="http://127.0.0.1"))
    assert len(server.charged_ids) == 1


def test_render_once_does_not_take_a_gateway_404_for_another_server(render_once, server):
    def hide_documents(request):
        return (
            httpx.Response(404, json={"code": "no route"})
            if "/documents" in request.url.path
            else None
        )

    render_once()
    server.intercept = hide_documents
    with pytest.raises(pagr.PagrError):
        render_once(client=server.create_client(url="http://127.0.0.1"))
    assert len(server.charged_ids) == 1


def test_render_many_resumes_under_another_base_url_with_one_poll(render_many, server):
    def resume():
        assert_each_paid_once(
            render_many(build_invoices(10), client=renamed, out_dir=None), server, 10
        )
        assert server.count_polls() == 1
        assert server.elapsed < 10

    renamed = server.create_other_client(url="http://127.0.0.1")
    server.after("POST", "*", resume)
    assert_each_paid_once(render_many(build_invoices(10)), server, 10)


def test_render_once_resends_once_under_two_base_urls(render_once, server):
    server.lose_request()
    leave_in_doubt(render_once)
    renamed = render_once(client=server.create_client(url="http://127.0.0.1")).document.id
    assert server.elapsed >= DEADLINE
    assert [renamed] == [render_once().document.id] == server.charged_ids


@pytest.mark.parametrize("is_list_forbidden", [False, True])
def test_render_many_reports_that_a_gateway_error_may_have_applied(
    render_many, server, without_token, is_list_forbidden
):
    server.faults.fail(403, "<html>", method="POST", after=True)
    if is_list_forbidden:
        server.faults.fail(403, "<html>", path="/v1/documents", times=100)
    with pytest.raises(pagr.ForbiddenError, match="may be charged") as caught:
        render_many(build_invoices(2))
    assert caught.value.may_have_applied
    assert len(caught.value.report.uncertain) == len(server.charged_ids) == 2


def test_render_once_reuses_the_resend_from_another_base_url_when_it_cannot_prove_absence(
    render_once, server, without_token
):
    server.lose_request()
    leave_in_doubt(render_once)
    renamed = render_once(client=server.create_client(url="http://127.0.0.1")).document.id
    server.render_elsewhere("2")
    assert render_once().document.id == renamed
