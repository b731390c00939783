import pytest

from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY, sample_invoice

FILTER_CHECKS = {
    "filter template.guid eq",
    "filter renderedAt gte",
    "filter renderedAt lte",
    "filter documentName eq",
    "search",
}
TOKEN_CHECKS = {"the name has the token", "a render without the token", "search finds the token"}
RENDER_CHECKS = TOKEN_CHECKS | {
    "render response",
    "a document is listed soon",
    "a batch gives each document's index",
    "renderedAt agrees with Date",
    "the name is as predicted",
    "PDF render response",
}
SECRET = "Private Customer"


@pytest.fixture
def run_check(invoke, sandbox, monkeypatch):
    """Runs `pagr check`, and returns its exit code and its details by status and check name."""
    monkeypatch.setenv("PAGR_API_KEY", TEST_KEY)
    default_template_id = sandbox.add_template(
        name=SECRET,
        name_pattern="For {{To}} {{No}}{{IdempotencyToken}}",
        sample_data={"To": SECRET, "No": 7},
    )

    def run_check(template_id=default_template_id):
        result = invoke("check", template_id, "--json")
        printed = (result.stdout + result.stderr).lower()
        assert "private" not in printed
        assert "pagr_" not in printed
        assert result.json["ok"] == (result.exit_code == 0)
        details = {"passed": {}, "failed": {}, "not_tested": {}}
        for line in result.json["lines"]:
            details[line["status"]][line["name"]] = line["detail"]
        return result.exit_code, details

    return run_check


def edit_objects(sandbox, field, edit):
    """Call `edit` on each object that has `field`, at any depth of any response."""

    def visit_value(value):
        if isinstance(value, dict) and field in value:
            edit(value)
        if isinstance(value, dict | list):
            for child in value.values() if isinstance(value, dict) else value:
                visit_value(child)

    sandbox.faults.edit_answers(visit_value)


def add_documents_of_several_sizes(sandbox):
    for count in (30, 1, 10):
        invoice = sample_invoice()
        sandbox.client(TEST_KEY).render(INVOICE_ID, invoice | {"Lines": invoice["Lines"] * count})
        sandbox.advance(2)


def test_check_passes_a_conforming_service_for_free(run_check, sandbox):
    add_documents_of_several_sizes(sandbox)
    exit_code, details = run_check()
    assert details["failed"] == {}
    assert details["not_tested"] == {}
    assert exit_code == 0
    assert not sandbox.ledger.charges


@pytest.mark.parametrize("api_key", [PROD_KEY, TEST_KEY], ids=["production", "unknown"])
def test_check_only_reads_unless_it_has_a_test_key(run_check, sandbox, monkeypatch, api_key):
    monkeypatch.setenv("PAGR_API_KEY", api_key)
    if api_key == TEST_KEY:
        # The sandbox rejects an unknown prefix, so the SDK's table of prefixes is emptied instead.
        monkeypatch.setattr("pagr._http.session._ENVIRONMENTS_BY_KEY_PREFIX", {})
    exit_code, details = run_check()
    assert {request.method for request in sandbox.ledger.requests} == {"GET"}
    assert exit_code == 0
    assert details["not_tested"].keys() >= RENDER_CHECKS | FILTER_CHECKS
    assert "document list response" in details["not_tested"]


def test_check_prints_untested_checks_apart_from_passed_ones(invoke):
    lines = invoke("check", INVOICE_ID).stdout.splitlines()
    assert "not tested  render response: it needs a test key" in lines
    assert lines[-1] == "9 passed, 0 failed, 21 not tested"


def test_check_names_the_unknown_fields_of_every_response(run_check, sandbox):
    def add_unknown_values(response):
        if isinstance(response, list):
            response.append(7)
        else:
            response |= {"region": SECRET, SECRET: 1}

    sandbox.faults.edit_answers(add_unknown_values)
    exit_code, details = run_check()
    assert exit_code == 1
    assert "cannot read" in details["failed"].pop("fonts response")
    assert set(details["failed"].values()) == {"unknown field (not shown), region"}
    passed = {name for name in details["passed"] if name.endswith(" response")}
    assert passed == {"error response", "PDF render response", "download response"}


def test_check_names_every_missing_field_and_wrong_type(run_check, sandbox):
    def corrupt_document(document):
        del document["pageCount"], document["documentType"]
        document["fileSizeBytes"] = SECRET

    edit_objects(sandbox, "pageCount", corrupt_document)
    _, details = run_check()
    assert details["failed"]["render response"] == (
        "missing field documents[].documentType, documents[].pageCount; "
        "wrong type of documents[].fileSizeBytes; the SDK cannot read it"
    )
    assert "items[].pageCount" in details["failed"]["document list response"]
    assert details["not_tested"].keys() >= (RENDER_CHECKS - {"render response"}) | FILTER_CHECKS


@pytest.mark.parametrize(
    ("field", "change", "name", "expected"),
    [
        ("documentIndex", {"documentType": "Receipt"}, "render response", "documentType=Receipt"),
        ("documentIndex", {"renderedAt": SECRET}, "render response", "ISO 8601"),
        ("documentIndex", {"documentIndex": None}, "a batch gives each document's index", "None"),
        ("isPdfDeleted", {"documentName": SECRET}, "the name is as predicted", "not the pattern"),
        ("isPdfDeleted", {"documentName": SECRET}, "the name has the token", "drops or alters"),
        ("error", {"error": SECRET}, "error response", "no error code"),
        ("total", {"items": [], "total": 0}, "a document is listed soon", "charged twice"),
    ],
)
def test_check_fails_a_nonconforming_response(run_check, sandbox, field, change, name, expected):
    edit_objects(sandbox, field, lambda fields: fields.update(change))
    exit_code, details = run_check()
    assert exit_code == 1
    assert expected in details["failed"][name]


def test_check_stops_rendering_if_a_test_key_renders_in_production(run_check, sandbox):
    edit_objects(sandbox, "documentIndex", lambda fields: fields.update(environment="production"))
    assert "production" in run_check()[1]["failed"]["PDF render response"]
    assert sandbox.ledger.count("POST") - sandbox.ledger.count("POST", "*/validate") == 1


@pytest.mark.parametrize(
    ("fault", "arguments", "expected_failures"),
    [
        ("ignore_filters", [], FILTER_CHECKS | {"search finds the token"}),
        ("ignore_sorting", [], {"sorting by renderedAt", "sorting by another field"}),
        ("list_lag", [2], set()),
        ("list_lag", [20], {"a document is listed soon"}),
        ("date_offset", [2], set()),
        ("date_offset", [30], {"renderedAt agrees with Date"}),
        ("date_offset", [-30], {"renderedAt agrees with Date"}),
        ("stamp", ["start", 0], set()),
        ("rename", [str.upper], {"the name is as predicted"}),
        (
            "rename",
            [lambda name: name[:-1]],
            {"the name is as predicted", "the name has the token"},
        ),
        ("format_values", [lambda value: str(value).zfill(5)], {"the name is as predicted"}),
        ("drop_placeholder", [], {"the name has the token"}),
        ("warn_on_missing_placeholder", [], {"a render without the token"}),
    ],
)
def test_check_fails_only_the_checks_of_a_fault(
    run_check, sandbox, fault, arguments, expected_failures
):
    if fault == "ignore_sorting":
        add_documents_of_several_sizes(sandbox)
    getattr(sandbox.faults, fault)(*arguments)
    exit_code, details = run_check()
    assert details["failed"].keys() == expected_failures
    assert exit_code == (1 if expected_failures else 0)


def test_check_fails_a_search_that_omits_the_token(run_check, sandbox):
    def empty_search_result(page):
        if sandbox.ledger.requests[-1].query.get("search", "").startswith("pagr"):
            page.update(items=[], total=0)

    edit_objects(sandbox, "total", empty_search_result)
    assert run_check()[1]["failed"].keys() == {"search finds the token"}


def test_check_fails_a_list_that_ignores_skip(run_check, sandbox):
    longest_items = []

    def return_whole_list(page):
        if page["items"] and "pageCount" in page["items"][0]:
            longest_items[:] = max(longest_items, page["items"], key=len)
        if page["skip"]:
            page["items"] = longest_items

    edit_objects(sandbox, "total", return_whole_list)
    assert run_check()[1]["failed"] == {"skip and take": "skip is ignored"}


def test_check_fails_an_html_download_and_an_invalid_date(run_check, sandbox):
    sandbox.faults.fail(200, f"<html>{SECRET}</html>", path="*/file")
    sandbox.faults.fail(200, "{}", {"Date": "never"}, path="*/meta/version", times=2)
    assert run_check()[1]["failed"].keys() == {"download response", "Date header"}


def test_check_exits_with_3_if_a_request_fails(run_check, sandbox):
    error = {"error": {"code": "Forbidden", "message": SECRET}}
    sandbox.faults.fail(403, error, method="POST", times=9)
    exit_code, details = run_check()
    assert exit_code == 3
    assert details["failed"] == {}
    assert details["not_tested"].keys() >= RENDER_CHECKS
    assert "403 Forbidden" in details["not_tested"]["render response"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ({}, "no name pattern"),
        ({"name_pattern": "Private {{today}}"}, "takes no text"),
        ({"name_pattern": "{{To}}", "sample_data": {"To": "<script>"}}, "DangerousContent"),
    ],
)
def test_check_does_not_pass_a_name_that_proves_nothing(run_check, sandbox, template, expected):
    exit_code, details = run_check(sandbox.add_template(**template))
    assert exit_code == 0
    assert expected in details["not_tested"]["the name is as predicted"]
    assert "enable-token" in details["not_tested"]["the name has the token"]
    assert details["not_tested"].keys() >= TOKEN_CHECKS


def test_check_reports_a_missing_template_in_one_line(invoke):
    result = invoke("check", "00000000-0000-4000-8000-00000000ffff")
    assert result.exit_code == 3
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert "404" in line
