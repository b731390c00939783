"""Identifying a lost document by its name, which only `unique_names=True` allows."""

import pytest

from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY
from tests.pay_once import in_process
from tests.pay_once.in_process import (
    assert_each_paid_once,
    assert_uncertain,
    build_invoice,
    get_keys,
    leave_in_doubt,
)
from tests.samples import build_invoices

server, client = in_process.server, in_process.client
pytestmark = pytest.mark.usefixtures("unique_names")


def test_render_many_finds_a_lost_batch_by_name(render_many, server, caplog):
    server.lose_response()
    assert_each_paid_once(render_many(build_invoices(12)), server, 12)
    assert "idempotency token" not in caplog.text


def test_render_once_does_not_take_a_name_from_before_the_pattern_that_it_read(render_once, server):
    server.set_name_pattern(INVOICE_ID, "Invoice-{{Currency}}")
    server.faults.fail(403, code="Forbidden", path="/v1/templates/*", times=999)
    server.lose_request()
    leave_in_doubt(render_once)
    server.faults.clear()
    other_id = server.render_elsewhere(build_invoice("2", Currency="1"))
    server.advance(5)
    server.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
    assert assert_uncertain(render_once).candidates == [other_id]


@pytest.mark.parametrize("pattern", ["Invoice-{{Number}}", "Invoice-{{Number}}-{{today}}"])
def test_render_many_ignores_a_document_name_from_the_wrong_field(render_many, server, pattern):
    suffix = "-2027-01-15" * ("today" in pattern)
    server.set_name_pattern(INVOICE_ID, pattern)
    server.lose_response()
    report = render_many(
        build_invoices(3), document_name=lambda row: f"Invoice-{int(row['Number']) + 1}{suffix}"
    )
    expected = [] if suffix else server.charged_ids
    assert [entry.document_id for entry in report.rendered] == expected


@pytest.mark.parametrize(
    ("pattern", "document_name"),
    [("{{Title}}-{{today}}", "Rent-2027-01-15"), ("{{Title}} {{Total}}", "Rent 12.5")],
)
def test_render_once_needs_document_name_for_a_date_or_a_decimal(
    render_once, server, pattern, document_name
):
    template, data = server.add_template(name_pattern=pattern), {"Title": "Rent", "Total": 12.5}
    server.lose_response()
    assert_uncertain(render_once, data, template=template, match="name is not known")
    result = render_once(data, template=template, document_name=document_name)
    assert [result.document.id] == server.charged_ids


@pytest.mark.parametrize("pattern", [None, "Document", "{{today}}"])
def test_render_once_is_uncertain_when_the_name_has_nothing_of_the_row(
    render_once, server, pattern
):
    template = server.add_template(name_pattern=pattern)
    server.lose_response()
    name = "2027-01-15" if pattern == "{{today}}" else "Document"
    error = assert_uncertain(render_once, template=template, document_name=name)
    assert error.candidates == server.charged_ids


@pytest.mark.parametrize(
    "pattern", ["Invoice-000{{Number}}", None, "Invoice-{{Number}}{{IdempotencyToken}}"]
)
def test_render_once_uses_the_pattern_from_before_a_later_change(render_once, server, pattern):
    server.faults.delay(1, method="POST")
    leave_in_doubt(render_once)
    server.advance(200)
    server.set_name_pattern(INVOICE_ID, pattern)
    assert [render_once().document.id] == server.charged_ids


def test_render_once_finds_no_name_when_the_pattern_changed_during_the_request(render_once, server):
    def change_pattern():
        server.render_elsewhere({"A": "2", "B": "3"}, template)
        server.set_name_pattern(template, "{{B}}")
        server.render_elsewhere({"A": "9", "B": "1"}, template)

    template = server.add_template(name_pattern="{{A}}")
    server.lose_request()
    server.after("POST", "*", change_pattern)
    assert_uncertain(render_once, {"A": "1", "B": "2"}, template=template)


def test_render_once_does_not_take_a_name_that_a_later_pattern_would_give(render_once, server):
    template = server.add_template(name_pattern="{{A}}")
    other_id = server.render_elsewhere({"A": "2", "B": "3"}, template)
    server.lose_request()
    leave_in_doubt(render_once, {"A": "1", "B": "2"}, template=template)
    server.advance(500)
    server.set_name_pattern(template, "{{B}}")
    assert_uncertain(render_once, {"A": "1", "B": "2"}, template=template, match=str(other_id))


def test_render_once_does_not_take_its_name_from_a_version_that_it_has_not_read(
    render_once, server
):
    def publish_two_versions():
        server.render_elsewhere("1", version=server.add_version(INVOICE_ID))
        server.add_version(INVOICE_ID)

    server.lose_request()
    server.after("POST", "*", publish_two_versions)
    assert_uncertain(render_once)


def test_render_once_competes_with_a_request_under_an_older_pattern(render_once, server):
    template = server.add_template(name_pattern="{{A}}")
    server.before("POST", "*", lambda: server.set_name_pattern(template, "{{B}}"))
    server.faults.delay(5, method="POST")
    leave_in_doubt(render_once, {"A": 1, "B": 7}, key="competitor", template=template)
    server.lose_request()
    assert_uncertain(render_once, {"A": 2, "B": 7}, template=template, match="another undecided")


@pytest.mark.parametrize("situation", ["same version", "next version", "no Date header"])
def test_render_once_finds_no_name_after_any_contradiction(render_once, server, situation):
    server.faults.rename(lambda name: "Bill")
    server.sends_date = situation != "no Date header"
    render_once(build_invoice("0"), key="contradicts")
    server.faults.clear()
    server.sends_date = True
    if situation == "next version":
        server.add_version(INVOICE_ID)
    render_once(build_invoice("2"), key="agrees")
    server.lose_response()
    assert_uncertain(render_once, match="does not name documents")


def test_render_once_sees_a_contradiction_that_comes_during_the_poll(render_once, server):
    def contradict():
        server.faults.rename(lambda name: "Bill")
        render_once(build_invoice("2"), key="contradicts", client=server.create_other_client())

    server.lose_response()
    server.after("GET", "/v1/documents", contradict)
    assert_uncertain(render_once, match="does not name documents")


@pytest.mark.parametrize(
    "rename",
    [str.lower, lambda name: name[:8], lambda name: f"{name} (2)", lambda name: "Untitled"],
)
def test_render_once_never_excludes_a_document_by_its_name(render_once, server, rename):
    render_once(build_invoice("1000000"), key="earlier")
    server.faults.rename(rename)
    server.lose_response()
    assert assert_uncertain(render_once).candidates == server.charged_ids[1:]


def test_render_once_is_uncertain_when_several_documents_have_its_name(render_once, server):
    server.lose_response()
    server.after("POST", "*", lambda: server.render_elsewhere("1"))
    assert_uncertain(render_once, match="several documents")


def test_render_once_does_not_take_its_name_in_another_language(render_once, server):
    server.lose_request()
    server.after("POST", "*", lambda: server.render_elsewhere("1", language="nl"))
    assert_uncertain(render_once, language="de")


def test_render_once_leaves_a_request_in_flight_its_document(render_once, server):
    """The first key is polled for while the second's response is on its way."""
    server.lose_request()
    leave_in_doubt(render_once, key="first")
    other_client = server.create_other_client()
    server.after("POST", "*", lambda: leave_in_doubt(render_once, key="first", client=other_client))
    second_id = render_once(key="second").document.id
    assert [second_id, render_once(key="first").document.id] == server.charged_ids


def test_render_once_competes_with_a_request_sent_during_the_poll(render_once, server):
    def send_same_name():
        server.lose_response()
        leave_in_doubt(render_once, key="second", client=server.create_other_client())

    server.lose_request()
    server.before("GET", "/v1/documents", send_same_name)
    assert_uncertain(render_once, key="first", match="another undecided")


@pytest.mark.parametrize("competitor", ["another name", "a test key", "a month ago"])
def test_render_once_ignores_a_request_that_cannot_compete(render_once, server, competitor):
    render_once(build_invoice("0"), key="earlier")
    server.lose_request()
    client = server.create_client(TEST_KEY if competitor == "a test key" else PROD_KEY)
    data = build_invoice("2" if competitor == "another name" else "1")
    leave_in_doubt(render_once, data, key="competitor", client=client)
    server.advance(30 * 24 * 3600 * (competitor == "a month ago"))
    server.lose_response()
    assert [render_once().document.id] == server.charged_ids[1:]


def test_render_many_never_mixes_up_rows_that_share_a_name(render_many, server):
    template = server.add_template(required=["Total"], name_pattern="{{Currency}}")
    server.lose_response()
    report = render_many(
        [*build_invoices(1), {"Number": "bad", "Currency": "EUR"}], template=template
    )
    assert get_keys(report.uncertain) == ["0", "bad"]
    assert list(report.uncertain[0].candidates) == server.charged_ids


def test_render_many_proves_a_row_absent_once_the_others_are_found(render_many, server):
    server.lose_response()
    report = render_many([build_invoice("1"), {"Number": "bad"}])
    assert (get_keys(report.rendered), get_keys(report.rejected)) == (["1"], ["bad"])
