"""The idempotency token: setting it up, sending it, searching for it, and what it proves."""

import re
import shutil

import pytest

import pagr
from pagr.testing import INVOICE_ID, TEST_KEY
from tests.pay_once import in_process
from tests.pay_once.in_process import (
    assert_each_paid_once,
    assert_uncertain,
    build_invoice,
    leave_in_doubt,
)
from tests.samples import build_invoices

server, client = in_process.server, in_process.client
TOKEN_PATTERN = "Invoice-{{Number}}{{IdempotencyToken}}"


def test_render_once_sends_the_token_and_keeps_it_out_of_file_names(render_once, server, tmp_path):
    document = render_once(include_document=True).document
    field = server.ledger.charges[0].data["IdempotencyToken"]
    assert re.fullmatch("-pagr[a-z2-7]{16}", field)
    assert document.document_name == f"Invoice-1{field}"
    assert document.save(tmp_path).name == "Invoice-1.pdf"


def test_render_once_warns_once_on_a_template_without_a_token(
    render_once, server, without_token, caplog
):
    for key in "ab":
        render_once(key=key)
    assert caplog.text.count("enable_idempotency_token") == 1
    assert "IdempotencyToken" not in server.ledger.charges[0].data


def test_render_many_warns_once_when_the_server_drops_the_token(render_many, server, caplog):
    server.faults.drop_placeholder()
    (warning,) = render_many(build_invoices(3), batch_size=1, concurrency=1).warnings
    assert "without its idempotency token" in warning
    assert caplog.text.count(warning) == 1


def test_render_once_rejects_data_that_has_a_token_field(render_once, server):
    data = build_invoice("1", IdempotencyToken="mine")
    with pytest.raises(pagr.PagrValueError, match="IdempotencyToken"):
        render_once(data)
    assert server.charged_ids == []
    assert render_once(data, template=server.add_template()).ok


@pytest.mark.parametrize("empty", ["", None])
def test_render_once_leaves_an_empty_token_field_out_of_the_fingerprint(render_once, server, empty):
    first = render_once(build_invoice("1", IdempotencyToken=empty)).document
    assert [first.id] == [render_once().document.id] == server.charged_ids


def test_plan_many_validates_with_the_token(client, server, journal):
    server.faults.warn_on_missing_placeholder()
    assert client.plan_many(INVOICE_ID, build_invoices(1), key=lambda row: "k", journal=journal).ok


def test_enable_idempotency_token_appends_the_placeholder_once(
    render_once, client, server, without_token
):
    render_once(key="caches the pattern")
    for _ in range(2):
        assert client.enable_idempotency_token(INVOICE_ID).document_name_template == TOKEN_PATTERN
    assert server.ledger.count("PATCH") == 1
    assert "-pagr" in render_once().document.document_name


def test_enable_idempotency_token_starts_a_missing_pattern_with_the_template_name(client, server):
    version = client.enable_idempotency_token(server.add_template(name="Letter {1}"))
    assert version.document_name_template == "Letter 1{{IdempotencyToken}}"


def test_enable_idempotency_token_reports_what_to_do_about_a_locked_version(
    client, server, without_token
):
    server.faults.lock_published_versions()
    with pytest.raises(pagr.ApiError, match="Create a draft"):
        client.enable_idempotency_token(INVOICE_ID)
    draft = server.add_version(INVOICE_ID, published=False)
    assert (
        client.enable_idempotency_token(INVOICE_ID, draft).document_name_template == TOKEN_PATTERN
    )


def test_enable_idempotency_token_raises_when_the_change_is_ignored(client, server, without_token):
    server.faults.edit_answers(lambda response: response.update(documentNameTemplate="Invoice"))
    with pytest.raises(pagr.PagrDecodeError, match="still lacks"):
        client.enable_idempotency_token(INVOICE_ID)


@pytest.mark.parametrize(
    "rename", [str.upper, lambda name: re.sub(r"\W", "", name), lambda name: f"{name} (2)"]
)
@pytest.mark.parametrize("number", ["2027/001", "Pagr subscription invoice for January"])
def test_render_many_finds_a_token_in_a_name_that_the_server_has_changed(
    render_many, server, rename, number
):
    server.faults.rename(rename)
    server.lose_response()
    assert_each_paid_once(render_many([build_invoice(number), build_invoice("2")]), server, 2)


def test_render_many_finds_a_token_outside_the_time_window(render_many, server):
    render_many(build_invoices(1))
    server.before("POST", "*", lambda: server.skew_clock(-7200))
    server.after("POST", "*", lambda: (server.skew_clock(0), server.render_elsewhere("another")))
    server.lose_response()
    report = render_many([build_invoice("long 1"), build_invoice("long 2")])
    assert [entry.document_id for entry in report.rendered] == server.charged_ids[1:3]


@pytest.mark.parametrize(
    ("earlier", "is_absent"),
    [(None, False), ("0", False), ("ab", False), ("00", True), ("000", True)],
)
def test_render_once_excludes_documents_only_after_a_name_as_long(
    render_once, server, earlier, is_absent
):
    number = "éé" if earlier == "ab" else "11"  # As many characters as `ab`, but more bytes.
    if earlier:
        render_once(build_invoice(earlier), key="earlier")
    server.render_elsewhere(number)
    server.lose_request()
    if is_absent:
        assert [render_once(build_invoice(number)).document.id] == server.charged_ids[2:]
    else:
        assert_uncertain(render_once, build_invoice(number), match="longer than any")


def test_render_once_learns_nothing_about_tokens_from_another_version(render_once, server):
    server.before("POST", "*", lambda: server.add_version(INVOICE_ID))
    render_once(build_invoice("0"), key="rendered with version 2")
    server.faults.drop_placeholder()
    server.lose_response()
    assert_uncertain(render_once, version=1)


def test_render_once_excludes_nothing_after_a_version_is_published(render_once, server):
    render_once(build_invoice("0"), key="earlier")
    server.add_version(INVOICE_ID)
    server.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")
    server.lose_response()
    assert_uncertain(render_once, match="has changed")


def test_render_once_excludes_documents_despite_a_version_published_later(render_once, server):
    render_once(build_invoice("0"), key="earlier")
    server.render_elsewhere("2")
    server.lose_request()
    leave_in_doubt(render_once)
    server.advance(3600)
    server.add_version(INVOICE_ID)
    assert [render_once().document.id] == server.charged_ids[2:]


def test_render_once_excludes_nothing_without_updated_at(render_once, server):
    server.faults.edit_answers(lambda response: response.pop("updatedAt", None))
    render_once(build_invoice("0"), key="earlier")
    server.render_elsewhere("2")
    server.lose_request()
    assert_uncertain(render_once)


TRUNCATIONS = {
    "cleaned first": ("{{A}}{{IdempotencyToken}}", r"[^ -~]", {"A": "я" * 50}, {"A": "x" * 45}),
    "token not last": (
        "{{A}}{{IdempotencyToken}} {{B}}",
        "^$",
        {"A": "x", "B": "y" * 60},
        {"A": "x" * 45, "B": "y"},
    ),
    "unknown syntax": (
        "{{A.0 }}{{B}}{{IdempotencyToken}}{{f(x)}}",
        "^$",
        {"B": "x"},
        {"B": "x" * 45},
    ),
}


@pytest.mark.parametrize("case", TRUNCATIONS)
def test_render_once_trusts_only_the_length_of_the_name_that_came_back(render_once, server, case):
    pattern, removed, earlier, lost = TRUNCATIONS[case]
    template = server.add_template(name_pattern=pattern)
    server.faults.rename(lambda name: re.sub(removed, "", name)[:40])
    render_once(earlier, key="keeps its token", template=template)
    server.lose_response()
    assert_uncertain(render_once, lost, template=template)


def test_render_once_does_not_exclude_a_document_with_part_of_its_token(render_once, server):
    render_once(build_invoice("aa"), key="earlier")
    server.faults.rename(lambda name: name.replace("&", "&amp;")[:31])
    server.lose_response()
    assert_uncertain(render_once, build_invoice("a&"), match="part of its token")


def test_render_once_searches_once_for_a_new_key_or_a_repeat(render_once, server):
    render_once(key="caches the pattern")
    server.ledger.requests.clear()
    render_once()
    render_once()
    assert [request.method for request in server.ledger.requests] == ["GET", "POST", "GET"]


@pytest.mark.parametrize("fault", [(503,), (403, "<html>"), (200, "<html>")], ids=str)
def test_render_once_sends_nothing_while_the_list_is_unavailable(render_once, server, fault):
    done_id = render_once(key="done").document.id
    server.faults.fail(*fault, path="/v1/documents", times=99)
    with pytest.raises(pagr.PagrError) as caught:
        render_once()
    assert (caught.value.retryable, caught.value.may_have_applied) == (True, False)
    assert [render_once(key="done").document.id] == server.charged_ids == [done_id]


def test_render_many_sends_nothing_while_the_list_is_unavailable(render_many, server):
    server.faults.fail(503, path="/v1/documents", times=999)
    report = render_many(build_invoices(3))
    assert (len(report.pending), report.stopped_by, server.charged_ids) == (3, "outage", [])


def test_render_many_relies_on_the_journal_if_it_may_not_list(render_many, server):
    server.faults.fail(403, code="Forbidden", path="/v1/documents", times=999)
    for _ in range(2):
        assert_each_paid_once(render_many(build_invoices(25)), server, 25)
    assert server.list_request_count == 1


@pytest.mark.parametrize(("row_count", "list_request_count"), [(2, 1 + 2), (30, 1 + 2 + 3)])
def test_render_many_searches_until_the_list_is_cheaper(
    render_many, server, row_count, list_request_count
):
    template = server.add_template(name_pattern=TOKEN_PATTERN)
    server.render_time = 0.001
    server.create_other_client().render_batch(template, [{}] * 450)
    rows = [{"Number": number} for number in range(row_count)]
    assert render_many(rows, template=template, batch_size=1, out_dir=None).ok
    assert server.list_request_count == list_request_count


@pytest.fixture(params=["another template", "another environment"])
def foreign_document_id(request, render_once, server, client_factory, create_journal):
    """A document whose name has the token of key `k`, as after a replay of that key's data."""
    other_server = in_process.InProcessServer(client_factory)
    render_once(client=other_server.create_client(), journal=create_journal())
    data = other_server.ledger.charges[0].data
    server.faults.ignore_filters()
    if request.param == "another template":
        return server.render_elsewhere(data, server.add_template(name_pattern=TOKEN_PATTERN))
    return server.render_elsewhere(data, api_key=TEST_KEY)


def test_render_once_ignores_its_token_in_a_foreign_document(
    render_once, server, foreign_document_id
):
    assert render_once().document.id == server.charged_ids[-1] != foreign_document_id


def test_render_many_ignores_its_token_in_a_foreign_document(
    render_many, server, foreign_document_id
):
    (entry,) = render_many([build_invoice("1")], key=lambda row: "k").rendered
    assert entry.document_id == server.charged_ids[-1] != foreign_document_id


def test_render_once_checks_the_results_of_a_search_that_the_server_ignores(
    render_once, server, create_journal
):
    template = server.add_template(name_pattern=TOKEN_PATTERN)
    server.render_time = 0.001
    server.create_other_client().render_batch(template, [{}] * 30)
    own_id = render_once(template=template).document.id
    server.faults.ignore_filters()
    assert render_once(template=template, journal=create_journal()).document.id == own_id
    assert render_once(template=template, key="new").document.id == server.charged_ids[31]


def test_render_once_takes_the_earliest_document_with_its_token(
    render_once, server, create_journal
):
    render_once()
    server.advance(1)
    server.render_elsewhere(server.ledger.charges[0].data)
    assert render_once(journal=create_journal()).document.id == server.charged_ids[0]


def test_render_once_reports_when_the_found_document_has_another_version(
    render_once, server, create_journal
):
    render_once()
    server.add_version(INVOICE_ID)
    journal = create_journal()
    for _ in range(2):
        result = render_once(journal=journal, version=2)
        assert "template version 1" in result.message
    assert [result.document.id] == server.charged_ids


def test_render_once_searches_for_a_key_that_a_restored_journal_has_as_open(
    render_once, server, tmp_path
):
    live, backup = tmp_path / "live.db", tmp_path / "backup.db"
    server.credit = 0
    render_once(journal=live)
    shutil.copy(live, backup)
    server.credit = None
    render_once(journal=live)
    assert [render_once(journal=backup).document.id] == server.charged_ids


def test_render_many_reads_the_list_again_after_a_rewind_during_the_call(
    render_many, render_once, server, tmp_path
):
    def read_rows():
        yield build_invoice("0")
        render_once(
            build_invoice("1"), key="1", journal=journal, client=server.create_other_client()
        )
        journal.unlink()
        yield build_invoice("1")

    journal = tmp_path / "journal.db"
    assert_each_paid_once(
        render_many(read_rows(), journal=journal, batch_size=1, concurrency=1), server, 2
    )


@pytest.mark.parametrize("backup_has_key", [False, True])
def test_render_once_keeps_waiting_for_its_request_after_a_rewind(
    render_once, server, tmp_path, backup_has_key
):
    journal, backup = tmp_path / "journal.db", tmp_path / "backup.db"
    assert not render_once(
        {"no": "fields"}, key="k" if backup_has_key else "other", journal=journal
    )
    shutil.copy(journal, backup)
    server.faults.delay(60, method="POST")
    server.after("GET", "*/versions/*", lambda: backup.replace(journal))
    document_id = render_once(journal=journal).document.id
    server.advance(100)
    assert [document_id] == server.charged_ids


def test_render_once_excludes_nothing_for_a_request_that_an_older_release_sent(
    render_once, server, monkeypatch
):
    """Release 0.2.0 sends no token, even if the pattern has the placeholder."""
    render_once(build_invoice("longer"), key="keeps its token")
    server.lose_response()
    with monkeypatch.context() as patch:
        patch.setattr("pagr._pay_once.preparation.Batch.has_token", False)
        leave_in_doubt(render_once)
    assert assert_uncertain(render_once).candidates == server.charged_ids[1:]


def test_render_once_excludes_nothing_for_a_request_sent_before_the_token(
    render_once, client, server, without_token
):
    server.lose_response()
    leave_in_doubt(render_once)
    client.enable_idempotency_token(INVOICE_ID)
    render_once(build_invoice("longer"), key="keeps its token")
    assert assert_uncertain(render_once).candidates == server.charged_ids[:1]
