"""Every method against the sandbox, with the traffic validated against openapi.yaml."""

import io
import json
import re
from datetime import UTC
from pathlib import Path
from uuid import UUID

import httpx
import numpy
import pypdf
import pytest
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest, MockResponse

import pagr
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from pagr.testing._routes import list_routes
from tests.samples import CALLBACK, CALLS, ID, build_invoices, create_stored_id

ROOT = Path(__file__).parents[2]


def extract_text(pdf):
    return "".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(pdf)).pages)


def test_render_returns_pdf_with_the_data(client, sandbox):
    result = client.render(INVOICE_ID, sample_invoice("42"), include_document=True, language="nl")
    document = result.document
    assert result
    assert result.status == "ok"
    assert result.status is pagr.RenderOutcome.OK
    assert (result.rendered_count, result.requested_count, result.missing_count) == (1, 1, 0)
    assert (document.document_name, document.language) == ("Invoice-42", "nl")
    assert isinstance(document.id, UUID)
    assert document.rendered_at.tzinfo == UTC
    assert "Example Trading A/S" in extract_text(document.to_bytes())
    assert client.download_document(document.id) == document.to_bytes()
    assert client.get_document(str(document.id).upper()).id == document.id
    assert [charge.document_id for charge in sandbox.ledger.charges] == [document.id]


def test_render_pdf_returns_header_values(client):
    document = client.render_pdf(INVOICE_ID, sample_invoice("é/東")).document
    assert (document.document_name, document.page_count) == ("Invoice-é/東", 1)
    assert document.issue_count == 0
    assert document.render_duration > 0
    assert document.view_url
    assert client.download_document(document.document_id) == document.content


def test_render_without_persist_has_no_id_and_is_inline(client):
    document = client.render(INVOICE_ID, sample_invoice(), persist=False).document
    assert (document.id, document.view_url) == (None, None)
    assert document.to_bytes().startswith(b"%PDF")
    pdf_document = client.render_pdf(INVOICE_ID, sample_invoice(), persist=False).document
    assert (pdf_document.document_id, pdf_document.view_url) == (None, None)
    assert client.get_documents().total == 0


@pytest.mark.parametrize("method", ["render", "render_pdf"])
def test_render_returns_rejected_data_and_insufficient_credit_as_results(client, sandbox, method):
    rejected = getattr(client, method)(INVOICE_ID, {"Number": "1"})
    assert not rejected
    assert rejected.document is None
    assert rejected.status == "failed"
    assert "MissingBinding" in str(rejected)
    assert not rejected.insufficient_credit
    sandbox.credit = 0
    without_credit = getattr(client, method)(INVOICE_ID, sample_invoice())
    assert not without_credit.ok
    assert without_credit.insufficient_credit
    assert "credit" in str(without_credit)
    with pytest.raises(pagr.RenderFailedError, match="credit") as caught:
        without_credit.raise_if_failed()
    assert caught.value.insufficient_credit
    assert not caught.value.may_have_applied


def test_render_batch_partial_result_keeps_input_order(client):
    rows = build_invoices(3)
    del rows[1]["Total"]
    result = client.render_batch(INVOICE_ID, iter(rows))
    assert not result
    assert result.status == "partial"
    assert len(result) == 3
    assert [item.input for item in result] == rows
    assert [item.document.document_name for item in result.succeeded] == ["Invoice-0", "Invoice-2"]
    assert [(item.index, item.issues[0].element_id) for item in result.failed] == [(1, "Total")]


def test_validate_accepts_document_list_or_json_array(client, sandbox):
    rows = [sample_invoice(), sample_invoice() | {"Total": None, "Note": "<script>"}]
    assert client.validate(INVOICE_ID, rows[0]).is_valid
    for data in (rows, json.dumps(rows), json.dumps(rows).encode("utf-8-sig")):
        validation = client.validate(INVOICE_ID, data)
        assert not validation
        assert len(validation) == 2
        assert validation.issues_for(0) == []
        assert [issue.type for issue in validation.errors] == [
            pagr.RenderIssueType.DANGEROUS_CONTENT
        ]
        assert [issue.type for issue in validation.warnings] == ["MissingBinding"]
    assert sandbox.ledger.charges == []


def test_version_argument_selects_published_or_draft_version(client, sandbox):
    draft = sandbox.add_version(INVOICE_ID, published=False)
    assert client.get_template(INVOICE_ID).latest_version_number == 1
    assert client.get_template_version(INVOICE_ID, "latest").sample_data == sample_invoice()
    assert client.get_template_version(INVOICE_ID).version_number == 1
    assert client.get_template_version(INVOICE_ID, draft).published_at is None
    assert client.render(INVOICE_ID, sample_invoice(), version=2).document.version_number == 2
    assert client.get_preview_image_url(INVOICE_ID, draft) is None
    for missing_version in (0, 9):
        with pytest.raises(pagr.NotFoundError, match="VersionNotFound"):
            client.get_preview_image_url(INVOICE_ID, missing_version)


def test_update_document_name_template_sends_explicit_null(client, sandbox):
    assert client.update_document_name_template(INVOICE_ID, 1, None).document_name_template is None
    assert json.loads(sandbox.ledger.requests[-1].body) == {"documentNameTemplate": None}


@pytest.mark.parametrize("invalid", ["..", "a/b", f"{ID}?x=1", f"{ID}/../x", "", "latest", None, 7])
def test_path_arguments_cannot_change_the_route(client, sandbox, invalid):
    with pytest.raises(pagr.PagrValueError, match="template_id"):
        client.get_template(invalid)
    with pytest.raises(pagr.PagrValueError, match="version"):
        client.render(INVOICE_ID, {}, version=f"1/../{invalid}")
    assert sandbox.ledger.requests == []


def test_integer_arguments_accept_numpy_and_reject_bool(client, sandbox):
    filters = [{"field": "pageCount", "value": numpy.int32(1)}]
    client.get_template_version(INVOICE_ID, numpy.int64(1))
    client.get_documents(take=numpy.uint8(5), filters=filters)
    version, page = sandbox.ledger.requests
    assert version.path.endswith("/versions/1")
    assert (page.query["take"], page.query["filters[0].value"]) == ("5", "1")
    for invalid in (True, numpy.True_, numpy.float64(1.5), numpy.array([1, 2])):
        with pytest.raises(pagr.PagrValueError, match="take must be an integer"):
            client.get_documents(take=invalid)


def test_get_documents_escapes_search_text(client, sandbox):
    text = "a&take=1#é +%2F"
    client.get_documents(search=text)
    assert sandbox.ledger.requests[0].query == {"search": text}


@pytest.fixture(scope="module")
def spec():
    config = Config(extra_media_type_deserializers={"application/pdf": bytes})
    return OpenAPI.from_file_path(str(ROOT / "openapi.yaml"), config=config)


def test_requests_and_responses_of_every_operation_match_the_spec(client_factory, sandbox, spec):
    exchanges = []

    def forward_request(request):
        with httpx.Client(verify=False) as http_client:
            response = http_client.request(
                request.method,
                sandbox.url + request.url.raw_path.decode(),
                headers=request.headers,
                content=request.content,
            )
        exchanges.append((request, response))
        return httpx.Response(
            response.status_code, headers=response.headers, content=response.content
        )

    client = client_factory.create_mock_client(forward_request, clock=sandbox.clock)
    for name, call in CALLS.items():
        call(client, create_stored_id(client, name))
    client.get_templates(client.get_templates()[0].project_id, sort_by="name", take=5)
    client.get_template_version(INVOICE_ID, 1)
    client.render_pdf(INVOICE_ID, {}, version=1)
    client.validate(INVOICE_ID, {}, version=1)
    client.wait_for_job(client.enqueue_batch_render(INVOICE_ID, [{}], CALLBACK, version=1).job_id)
    client.set_api_key(TEST_KEY)
    for rejected_call in (
        lambda: client.get_template(ID),
        lambda: client.render_batch(INVOICE_ID, [{}] * 11),
    ):
        with pytest.raises(pagr.PagrError):
            rejected_call()

    for request, response in exchanges:
        spec_request = MockRequest(
            pagr.DEFAULT_BASE_URL,
            request.method,
            request.url.path,
            args=dict(request.url.params),
            headers=dict(request.headers),
            data=request.content,
        )
        spec.validate_request(spec_request)
        content_type, headers = response.headers["content-type"], dict(response.headers)
        spec.validate_response(
            spec_request,
            MockResponse(response.content, response.status_code, headers, content_type),
        )
    requested = [f"{request.method} {request.url.path}" for request, _ in exchanges]
    for method, template in list_routes():
        pattern = f"{method} {template}".replace("{}", "[0-9a-f-]+")
        assert any(re.fullmatch(pattern, line) for line in requested), pattern
