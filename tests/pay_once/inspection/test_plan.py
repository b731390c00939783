import gc
import json
import tracemalloc
from uuid import UUID

import httpx
import pytest

import pagr
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from tests.pay_once.in_process import get_keys, leave_in_doubt
from tests.samples import build_invoices

VALIDATE = ("POST", "*/validate")


def build_rows(*numbers):
    return [{"Number": number} for number in numbers]


def assert_predicts(plan, report):
    assert plan.version == report.version
    assert get_keys(plan.new) == [entry.key for entry in report.rendered if not entry.reused]
    assert get_keys(plan.done) == [entry.key for entry in report.rendered if entry.reused]
    rejected = plan.changed + plan.repeated + plan.invalid
    assert sorted(entry.index for entry in rejected) == [entry.index for entry in report.rejected]
    assert plan.ok == report.ok


def test_plan_many_sorts_rows_as_render_many_does(plan_many, render_many, server):
    render_many(build_invoices(2))
    server.credit = 50
    rows = [
        sample_invoice("0"),
        sample_invoice("1") | {"Total": 1},
        sample_invoice("2"),
        sample_invoice("2"),
        {"Number": "3"},
        {},
        sample_invoice("4") | {"Total": float("nan")},
    ]
    plan = plan_many(iter(rows))
    statuses = ["done", "changed", "new", "repeated", "invalid", "invalid", "invalid"]
    assert [entry.status for entry in plan.entries] == statuses
    assert [entry.index for entry in plan.invalid] == [4, 5, 6]
    assert "MissingBinding" in plan.invalid[0].reason
    assert "in document" not in plan.invalid[0].reason
    assert (plan.estimated_pages, plan.pages_available, plan.warnings) == (1, 50, [])
    assert str(plan).startswith("1 new, 1 done, 1 changed, 1 repeated, 3 invalid, 0 uncertain\n")
    as_json = json.loads(json.dumps(plan.to_dict()))
    assert as_json["entries"][2] == {
        "key": "2",
        "index": 2,
        "status": "new",
        "reason": None,
        "rejected_in_production": False,
    }
    assert len(server.charged_ids) == 2
    assert_predicts(plan, render_many(rows))


def test_plan_many_creates_no_journal_or_directory(plan_many, client, journal, tmp_path, server):
    assert plan_many(build_invoices(3)).ok
    assert plan_many([]).ok
    assert not (tmp_path / "out").exists()
    assert not server.charged_ids
    with pytest.raises(pagr.JournalError, match="there is no journal"):
        list(client.iter_journal(journal))


def test_plan_many_does_not_fix_the_version_of_a_later_run(plan_many, render_many, server):
    render_many([sample_invoice("old")])
    assert plan_many(build_invoices(2)).version == 1
    server.add_version(INVOICE_ID)
    assert render_many(build_invoices(2)).version == 2


@pytest.mark.parametrize("has_journal", [False, True])
def test_plan_many_reports_a_file_that_the_journal_did_not_pay_for(
    plan_many, render_many, tmp_path, has_journal
):
    if has_journal:
        render_many([sample_invoice("other")])
    (tmp_path / "out").mkdir(exist_ok=True)
    (tmp_path / "out/1.pdf").write_bytes(b"%PDF")
    plan = plan_many(build_invoices(2))
    report = render_many(build_invoices(2))
    assert plan.changed[0].reason == report.rejected[0].reason
    assert_predicts(plan, report)


def test_plan_many_is_not_ok_when_a_pdf_is_purged_and_missing(plan_many, render_many, server):
    kept, lost, fetched = render_many(build_invoices(3)).rendered
    server.purge(kept.document_id), server.purge(lost.document_id)
    lost.path.unlink(), fetched.path.unlink()
    plan = plan_many(build_invoices(3))
    assert (
        [e.key for e in plan.done if e.reason]
        == get_keys(render_many(build_invoices(3)).purged)
        == ["1"]
    )
    assert not plan.ok
    assert "purged" in str(plan)
    assert plan_many(build_invoices(3), out_dir=None).ok


def test_plan_many_reuses_a_key_of_another_base_url_only_if_this_server_has_it(
    plan_many, render_many, server
):
    first = render_many(build_invoices(2), out_dir=None)
    server.delete_document(first.rendered[1].document_id)
    alias = {"client": server.create_client(url="http://127.0.0.1"), "out_dir": None}
    plan = plan_many(build_invoices(2), **alias)
    assert (get_keys(plan.done), get_keys(plan.new)) == (["0"], ["1"])
    assert_predicts(plan, render_many(build_invoices(2), **alias))


def test_plan_many_does_not_take_a_gateway_404_for_another_server(plan_many, render_many, server):
    render_many(build_invoices(1))
    server.intercept = lambda request: httpx.Response(404) if "/doc" in request.url.path else None
    with pytest.raises(pagr.NotFoundError, match="documents/"):
        plan_many(build_invoices(1), client=server.create_client(url="http://127.0.0.1"))


def test_plan_many_reports_a_key_in_doubt_without_writing(plan_many, render_once, server, journal):
    server.lose_request()
    leave_in_doubt(render_once, key="1")
    alias = server.create_client(url="http://127.0.0.1")
    for plan in (plan_many([sample_invoice("1")]), plan_many([sample_invoice("1")], client=alias)):
        assert "response was lost" in plan.uncertain[0].reason
        assert not plan.ok
    assert not list(alias.iter_journal(journal))


def test_plan_many_with_a_test_key_blocks_only_on_errors(plan_many, render_many, server):
    server.credit = 0
    test_client = server.create_client(TEST_KEY)
    rows = [{"Number": "1"}, sample_invoice("2") | {"Note": "<script>"}]
    plan = plan_many(rows, client=test_client)
    assert (get_keys(plan.new), get_keys(plan.invalid), plan.pages_available) == (
        ["1"],
        ["2"],
        None,
    )
    assert_predicts(plan, render_many(rows, client=test_client))


def test_plan_many_states_the_basis_of_its_estimate(plan_many, render_many, server):
    plan = plan_many(build_invoices(3))
    assert (plan.estimated_pages, plan.pages_available) == (3, None)
    assert "least possible" in plan.estimate_basis
    server.render_elsewhere("a"), server.render_elsewhere("b")
    counts = dict(zip(server.charged_ids, [2, 3], strict=True))
    server.faults.edit_answers(
        lambda response: [
            item.update(pageCount=counts.get(UUID(str(item["id"])), 1))
            for item in response.get("items", ())
        ]
    )
    server.credit = 7
    plan = plan_many(build_invoices(3))
    assert plan.estimated_pages == 8
    assert "2 recent documents" in plan.estimate_basis
    assert not plan.ok
    assert "7 pages of credit left, which is not enough" in str(plan)
    render_many(build_invoices(1))
    assert "1 row already done" in plan_many(build_invoices(3)).estimate_basis


def test_plan_many_validates_in_batches_and_waits_for_a_rate_limit(plan_many, server):
    server.faults.rate_limit(2)
    plan = plan_many(build_invoices(249) + build_rows("bad"))
    assert (len(plan.new), get_keys(plan.invalid)) == (249, ["bad"])
    server.faults.clear(), server.ledger.requests.clear()
    plan_many(build_invoices(250))
    assert server.ledger.count(*VALIDATE) == 3
    assert server.list_request_count == 3


def test_plan_many_raises_a_rate_limit_that_never_ends(plan_many, server):
    server.faults.fail(429, method="POST", times=100)
    with pytest.raises(pagr.RateLimitError):
        plan_many(build_invoices(1))


def test_plan_many_isolates_a_row_that_is_too_large(plan_many, server):
    server.intercept = lambda request: httpx.Response(413) if b"huge" in request.content else None
    rows = build_invoices(40)
    rows[17]["Note"] = "huge"
    plan = plan_many(rows)
    assert get_keys(plan.invalid) == ["17"]
    assert len(plan.new) == 39


def test_plan_many_learns_the_limit_on_a_batch(plan_many, server):
    rejected = []

    def at_most_25(request):
        if request.content.count(b'"Number"') > 25:
            rejected.append(request)
            return httpx.Response(400)
        return None

    server.intercept = at_most_25
    assert len(plan_many(build_rows(*range(310)), template=server.add_template()).new) == 310
    assert len(rejected) == 3


def test_plan_many_applies_a_request_issue_to_each_row_without_data(plan_many, server):
    issue = {"type": "SchemaInvalid", "severity": "Error", "description": "near Private Person"}
    server.faults.edit_answers(lambda response: response.get("issues", []).append(issue))
    plan = plan_many([row | {"Customer": "Private Person"} for row in build_invoices(2)])
    assert get_keys(plan.invalid) == ["0", "1"]
    assert "Private" not in f"{plan} {plan!r} {plan.to_dict()}"


def test_plan_many_warns_about_what_the_api_key_may_not_read(plan_many, server):
    server.faults.fail(403, code="Forbidden", times=100)
    plan = plan_many(build_invoices(2))
    assert (len(plan.new), plan.version, plan.pages_available) == (2, None, None)
    assert len(plan.warnings) == 3


def test_plan_many_raises_for_a_missing_template(plan_many, server):
    with pytest.raises(pagr.NotFoundError):
        plan_many(build_invoices(1), client=server.create_client(server.add_organisation()))


def test_plan_many_gives_new_rows_the_newest_version(plan_many, render_many, server):
    render_many(build_invoices(1))
    server.add_version(INVOICE_ID)
    plan = plan_many(build_invoices(3))
    assert server.ledger.count("POST", "*/versions/2/validate") == 1
    assert "span template versions 1, 2" in str(plan)
    assert get_keys(plan_many(build_invoices(1), version=2).changed) == ["0"]
    assert_predicts(plan, render_many(build_invoices(3)))


def test_plan_many_finds_tokens_that_a_new_journal_lacks(plan_many, render_many, create_journal):
    render_many(build_invoices(2))
    plan = plan_many(build_invoices(3), journal=(journal := create_journal()))
    assert (get_keys(plan.done), plan.warnings) == (["0", "1"], [])
    assert_predicts(plan, render_many(build_invoices(3), journal=journal))


def test_plan_many_shows_max_pages_beside_the_estimate(plan_many, server):
    server.credit = 2
    plan = plan_many(build_invoices(3), max_pages=2)
    assert (plan.exceeds_max_pages, plan.lacks_credit, plan.ok) == (True, False, True)
    assert "a limit of 2 pages, so some rows will be left pending" in str(plan)


@pytest.mark.parametrize(
    ("pattern", "values", "is_unique", "warning"),
    [
        ("{{Name}}", ["Alice", "Bob"], False, "no idempotency token"),
        ("{{Name}}{{IdempotencyToken}}", ["Alice", "Alice"], False, None),
        (None, ["Alice", "Bob"], True, "no name for 2 new rows"),
        ("{{Name}}", ["Alice", 1.5], True, "no name for 1 new row (key '1')"),
        ("{{Name}}", ["Alice", "Bob", "Alice"], True, "2 new rows (keys '0', '2') would have"),
        ("N-{{Name}}", [1, 10, 11], True, None),
    ],
)
def test_plan_many_warns_when_a_lost_document_could_not_be_identified(
    plan_many, server, pattern, values, is_unique, warning
):
    rows = [{"Number": number, "Name": name} for number, name in enumerate(values)]
    plan = plan_many(
        rows, template=server.add_template(name_pattern=pattern), unique_names=is_unique
    )
    assert [warning in text for text in plan.warnings] == ([True] if warning else [])
    assert plan.ok
    assert "Alice" not in str(plan)


def test_plan_many_warns_when_the_server_has_named_documents_otherwise(
    plan_many, render_many, server, has_token
):
    server.faults.rename(lambda name: "other")
    render_many([sample_invoice("x")])
    (warning,) = plan_many(build_invoices(2), unique_names=True).warnings
    assert ("without its idempotency token" if has_token else "has not named documents") in warning


def test_plan_many_does_not_keep_the_data(plan_many, server):
    held = []

    def rows():
        for number in range(30):
            yield f'{{"Number": {number}, "Image": "{"x" * 1_000_000}"}}'
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])

    valid = httpx.Response(200, json={"issues": []}).content
    server.intercept = lambda request: (
        httpx.Response(200, content=valid) if request.method == "POST" else None
    )
    tracemalloc.start()
    try:
        assert len(plan_many(rows(), key=lambda text: text[:14]).new) == 30
    finally:
        tracemalloc.stop()
    assert held[0] < 15_000_000


@pytest.mark.parametrize("pattern", ["Invoice-{{Number}}", "{{today}}-{{Number}}"])
def test_plan_many_warns_about_existing_documents_of_the_same_name(plan_many, server, pattern):
    server.set_name_pattern(INVOICE_ID, pattern + "{{IdempotencyToken}}")
    (
        server.render_elsewhere("7"),
        server.render_elsewhere("2", api_key=TEST_KEY),
        server.render_elsewhere("1000"),
    )
    server.render_elsewhere({"Number": "3"}, server.add_template(name_pattern=pattern))
    server.faults.ignore_filters()
    (warning,) = plan_many(build_invoices(12)).warnings
    assert "already has documents with the names of 1 new row (key '7')" in warning


def test_plan_many_narrows_a_long_list_by_name_or_searches_part_of_it(
    plan_many, server, monkeypatch
):
    monkeypatch.setattr("pagr._pay_once.inspection.name_check._MIN_DOCUMENTS_SEARCHED", 10)
    template = server.add_template(name_pattern="{{Number}}{{IdempotencyToken}}")
    server.render_elsewhere({"Number": "May-1"}, template)
    server.advance(1)
    server.create_other_client().render_batch(template, build_rows(*range(210)))
    (warning,) = plan_many(build_rows("May-1", "May-2"), template=template).warnings
    assert "(key 'May-1')" in warning
    (warning,) = plan_many(build_rows("May-1", "June-1"), template=template).warnings
    assert "Only the newest 200 of 211" in warning
