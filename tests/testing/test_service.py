"""The sandbox's rules, with no sockets and on simulated time."""

import operator
import random
import re
from pathlib import Path

import pytest
import yaml

from pagr.testing import PROD_KEY, TEST_KEY
from pagr.testing._routes import list_routes
from pagr.testing._service import ConnectionDropped
from tests.testing.api import (
    RENDER_PATH,
    TEMPLATE_PATH,
    TODAY,
    TOKEN,
    build_batch,
    build_filters,
    build_request,
    fetch_json,
    fetch_status,
    list_documents,
    render_invoices,
)


def test_render_names_an_invoice_with_its_token_only_if_the_data_has_one(service):
    render_invoices(service, "7")
    render_invoices(service, "7", IdempotencyToken=f"-{TOKEN}")
    assert list_documents(service) == ["Invoice-7", f"Invoice-7-{TOKEN}"]
    assert service.ledger.charges[1].data["IdempotencyToken"] == f"-{TOKEN}"


def test_render_continues_one_document_at_a_time_after_a_timeout(service):
    service.render_time = 10
    with pytest.raises(TimeoutError):
        service.handle(**build_request(RENDER_PATH, build_batch("1", "2", "3")), timeout=15)
    assert service.clock.monotonic() == 15
    for expected_count in (1, 2, 3):
        assert len(service.ledger.charges) == len(list_documents(service)) == expected_count
        service.advance(10)


def test_renders_overlap_and_a_drop_happens_after_the_last_document(service):
    service.render_time = 10
    first_exchange = service.start(**build_request(RENDER_PATH, build_batch("a1", "a2", "a3")))
    service.advance(1)
    service.faults.drop(after=True)
    with pytest.raises(ConnectionDropped):
        render_invoices(service, "b1", "b2")
    assert service.clock.monotonic() == 21
    assert first_exchange.response is None
    service.advance(9)
    assert first_exchange.response.status == 200
    assert [name[-2:] for name in list_documents(service)] == ["a1", "b1", "a2", "b2", "a3"]


def test_validate_has_no_batch_limit_for_test_keys(service):
    batch = build_batch(*range(11))
    assert fetch_json(service, f"{RENDER_PATH}/validate", batch, api_key=TEST_KEY) == {"issues": []}


def test_add_organisation_returns_a_key_that_sees_no_other_resources(service):
    (document,) = render_invoices(service, "1")
    job_body = build_batch("2") | {"callbackUrl": "http://localhost/"}
    job = fetch_json(service, f"{RENDER_PATH}/async", job_body)
    project_id = fetch_json(service, TEMPLATE_PATH)["projectId"]
    api_key = service.add_organisation()
    for path in (
        TEMPLATE_PATH,
        f"{TEMPLATE_PATH}/versions/latest",
        f"/projects/{project_id}/templates",
        f"/documents/{document['id']}",
        f"/documents/{document['id']}/file",
        f"/render/jobs/{job['jobId']}",
    ):
        assert fetch_status(service, path) == 200
        assert fetch_status(service, path, api_key=api_key) == 404
    rejection = fetch_json(service, RENDER_PATH, build_batch("3"), api_key=api_key)
    assert rejection["error"]["code"] == "TemplateNotFound"
    assert fetch_json(service, "/templates", api_key=api_key)["total"] == 0
    assert fetch_json(service, "/documents", api_key=api_key)["total"] == 0
    assert fetch_json(service, "/organisation/stats", api_key=api_key)["pagesUsedThisPeriod"] == 0
    assert api_key.startswith("pagr_prod_")
    assert service.add_organisation() != api_key


def test_delete_document_removes_it_from_every_list_but_keeps_its_charge(service):
    deleted, kept = render_invoices(service, "1", "2", IdempotencyToken=TOKEN)
    service.delete_document(deleted["id"])
    assert fetch_json(service, f"/documents/{deleted['id']}")["error"]["code"] == "DocumentNotFound"
    assert list_documents(service, "id") == [kept["id"]]
    assert list_documents(service, "id", search=TOKEN) == [kept["id"]]
    assert len(service.ledger.charges) == 2


def test_list_documents_with_indexes_equals_a_scan(service):
    rng = random.Random(1)
    template_ids = [str(service.add_template(name_pattern="{{Name}}")) for _ in range(2)]
    # The second name has two tokens that overlap.
    names = [f"A-{TOKEN}", f"pagr{TOKEN}".upper(), f"{TOKEN} {TOKEN}", TOKEN[:-1], "Other"]
    documents = []
    for _ in range(60):
        service.skew_clock(rng.randrange(6))  # Out of order, and with ties.
        documents += fetch_json(
            service,
            f"/render/{rng.choice(template_ids)}",
            {"documents": [{"Name": rng.choice(names)}]},
            api_key=rng.choice([PROD_KEY, TEST_KEY]),
        )["documents"]
    operators = {"eq": operator.eq, "neq": operator.ne, "lt": operator.lt, "lte": operator.le}
    operators |= {"gt": operator.gt, "gte": operator.ge}
    operators["contains"] = lambda name, substring: substring.lower() in name.lower()
    possible_filters = [
        ("template.guid", "eq", template_ids[0]),
        ("environment", "eq", "production"),
        ("environment", "neq", "production"),
        ("documentName", "eq", names[0]),
        *(("documentName", "contains", name) for name in [*names, TOKEN.upper()]),
        *(
            ("renderedAt", op, f"{TODAY}T08:00:0{second}.0000000Z")
            for op in ["eq", "lt", "lte", "gt", "gte"]
            for second in [1, 3]
        ),
    ]
    for _ in range(200):
        filters = rng.sample(possible_filters, rng.randrange(4))
        matches = [
            document
            for document in documents
            if all(
                operators[op](document[field.replace("template.guid", "templateId")], value)
                for field, op, value in filters
            )
        ]
        direction, skip, take = rng.choice(["asc", "desc"]), rng.choice([0, 3]), rng.choice([4, 60])
        matches.sort(key=operator.itemgetter("renderedAt"), reverse=direction == "desc")
        query = build_filters(*filters) | {"sortDirection": direction, "skip": skip, "take": take}
        page = fetch_json(service, "/documents", query=query)
        assert [item["id"] for item in page["items"]] == [d["id"] for d in matches[skip:][:take]]
        assert page["total"] == len(matches)


def test_list_routes_has_the_form_of_the_paths_in_the_spec():
    spec = yaml.load((Path(__file__).parents[2] / "openapi.yaml").read_bytes(), yaml.CSafeLoader)
    spec_routes = {
        (method.upper(), re.sub(r"\{\w+\}", "{}", path))
        for path, operations in spec["paths"].items()
        for method in operations
    }
    assert ("GET", "/v1/templates/{}/versions/{}") in list_routes()
    assert list_routes() <= spec_routes
