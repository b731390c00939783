"""A user's program over the whole public API. It is only type-checked, never run."""

import dataclasses
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, TypedDict, assert_type
from uuid import UUID

import attrs
import pydantic

import pagr
import pagr_async
from pagr.testing import INVOICE_ID, Sandbox, sign_payload


@dataclasses.dataclass
class DataclassInvoice:
    number: str
    total: Decimal


@attrs.define
class AttrsInvoice:
    number: str


class PydanticInvoice(pydantic.BaseModel):
    number: str


class TypedDictInvoice(TypedDict):
    number: str


def use_render_methods(
    client: pagr.PagrApiClient, invoice: DataclassInvoice, invoice_dict: TypedDictInvoice
) -> None:
    for data in (
        invoice,
        invoice_dict,
        AttrsInvoice("1"),
        PydanticInvoice(number="1"),
        {"a": [1]},
        "{}",
        b"{}",
    ):
        assert_type(client.render(INVOICE_ID, data, persist=False), pagr.RenderResult)

    result = client.render(str(INVOICE_ID), invoice, include_document=True)
    results: list[pagr.RenderResult] = [result]
    assert_type(results[0].status, pagr.RenderOutcome)
    assert_type(result.response, pagr.ResponseInfo)
    assert_type(result.raise_if_failed().document.to_bytes(), bytes)
    if result.ok:  # Pyright never narrows on a bare attribute.
        result.document.to_bytes()  # pyright: ignore[reportOptionalMemberAccess]
    if result:
        assert_type(result.document.id, UUID)
        client.save_document(result.document.id, "out/")
        assert_type(result.document.save("out/"), Path | Any)
        assert_type(result.document.rendered_at, datetime)
    else:
        assert_type(result.document, None)
        assert_type(result.issues[0].severity.is_at_least(pagr.RenderIssueSeverity.ERROR), bool)

    if pdf := client.render_pdf(INVOICE_ID, invoice, language="da", persist=False):
        assert_type(pdf.document.content, bytes)
        assert_type(pdf.document.page_count, int | None)
        assert_type(pdf.document.content_disposition, str)

    batch = client.render_batch(INVOICE_ID, (invoice_dict for _ in range(2)))
    assert_type(batch.save_all(Path("out")), list[Path | Any])
    assert_type(batch[:1], list[pagr.BatchItem])
    for item in batch:
        assert_type(item.document, pagr.RenderedDocument | None)
        assert_type(item.input, object)
    for succeeded_item in batch.succeeded:
        client.save_document(succeeded_item.document.id, "out/")
    for inline_item in client.render_batch(INVOICE_ID, [invoice], persist=False).succeeded:
        assert_type(inline_item.document, pagr.RenderedDocument)
    batches: list[pagr.BatchRenderResult] = [batch]
    assert_type(batches[0].response.request_id, str | None)

    validation = client.validate(INVOICE_ID, [invoice])
    assert_type(validation[0], pagr.RenderIssue)
    assert_type(validation.issues_for(0), list[pagr.RenderIssue])


def use_read_methods(client: pagr.PagrApiClient, resource_id: UUID) -> None:
    page: pagr.PagedResult[pagr.RenderDocument] = client.get_documents(
        filters=[{"field": "rendered_at", "op": "gte", "value": datetime.now(UTC)}],
        sort_by="renderedAt",
        sort_direction="desc",
    )
    assert_type(page[0].id, UUID)
    assert_type(page.has_more, bool)
    assert_type(page.response.headers["date"], str)
    assert_type(client.get_templates(resource_id, take=5).items, list[pagr.Template])
    assert_type(client.get_template_versions(resource_id)[0], pagr.TemplateVersion)
    assert_type(client.iter_documents(search="x"), Iterator[pagr.RenderDocument])
    assert_type(client.iter_templates(), Iterator[pagr.Template])
    assert_type(client.iter_template_versions(resource_id), Iterator[pagr.TemplateVersion])
    assert_type(client.get_template(resource_id).updated_at, datetime | None)
    assert_type(client.get_template_version(resource_id, "latest").version_number, int)
    assert_type(client.update_document_name_template(resource_id, 1, None), pagr.TemplateVersion)
    assert_type(client.get_preview_image_url(resource_id, 1), str | None)
    assert_type(client.get_document(resource_id).environment, pagr.RenderEnvironment)
    assert_type(client.download_document(resource_id), bytes)
    assert_type(client.save_document(resource_id, "out/"), Path | Any)
    assert_type(client.stream_document(resource_id), Iterator[bytes])
    assert_type(client.get_fonts(), list[str])
    assert_type(client.get_org_stats().pages_available, int | None)
    assert_type(client.get_status(), Literal[True])
    assert_type(client.get_version(), str | None)
    assert_type(client.with_options(timeout=5, headers={"X-Team": "a"}), pagr.PagrApiClient)
    client.set_api_key("pagr_test_other")


def use_job_methods(client: pagr.PagrApiClient, body: bytes) -> None:
    job = client.enqueue_batch_render(INVOICE_ID, [{}], "http://localhost/hook")
    assert_type(client.get_job_status(job.job_id).done, bool)
    try:
        status = client.wait_for_job(job.job_id, on_progress=lambda s: print(s.rendered_count))
        assert_type(status.state, pagr.RenderJobState)
    except pagr.JobTimeoutError as error:
        assert_type(error.last_status, pagr.RenderJobStatus | None)

    pagr.verify_signature(body, sign_payload(body), "secret")
    event = pagr.receive_webhook(body, {pagr.SIGNATURE_HEADER: "t=1"}, "secret")
    assert_type(event.payload, pagr.RenderProgress | pagr.RenderCompletion | None)
    for payload in (pagr.parse_callback(body), pagr.parse_signed_callback(body, None, "secret")):
        if isinstance(payload, pagr.RenderProgress):
            assert_type(payload.progress_pct, float)
        else:
            assert_type(payload.ok, bool)


def use_pay_once_methods(
    client: pagr.PagrApiClient, rows: list[DataclassInvoice], error: pagr.PagrError
) -> None:
    assert_type(error.retry_after, float | None)
    assert_type(client.enable_idempotency_token(INVOICE_ID), pagr.TemplateVersion)
    reconciliation = client.reconcile(error, document_name="Invoice-1")
    assert_type(reconciliation.status, Literal["landed", "absent", "unknown"])
    assert_type(error.response, pagr.ResponseInfo | None)
    assert_type(error.body, dict[str, object] | None)
    if result := client.render_once(INVOICE_ID, {}, key=1, journal="j.db"):
        client.save_document(result.document.id, "out/")
    report = client.render_many(INVOICE_ID, rows, key=lambda row: row.number, journal="j.db")
    saved_path: Path | None = report.rendered[0].path
    print(saved_path)
    plan = client.plan_many(INVOICE_ID, rows, key=lambda row: row.number, journal="j.db")
    assert_type(plan, pagr.RunPlan)
    assert_type(client.iter_journal("j.db", status="uncertain"), Iterator[pagr.JournalEntry])
    assert_type(client.audit("j.db").ok, bool)
    client.settle(key=report.uncertain[0].key, journal="j.db", document_id=None)


async def use_async_client(sandbox: Sandbox, rows: list[DataclassInvoice]) -> None:
    sandbox.faults.fail(503, method="GET", times=2)
    assert_type(sandbox.ledger.count("GET"), int)
    assert_type(sandbox.client(), pagr.PagrApiClient)
    async with pagr_async.PagrApiClient(
        on_retry=lambda event: print(event.code), on_response=lambda event: print(event.elapsed)
    ) as client:
        result = await client.render_pdf(INVOICE_ID, rows[0])
        if result.ok is True:
            assert_type(result.document, pagr_async.PdfDocument)
        assert_type(client.iter_documents(), AsyncIterator[pagr.RenderDocument])
        assert_type(client.stream_document(INVOICE_ID), AsyncIterator[bytes])
        report = await client.render_many(INVOICE_ID, rows, key=lambda r: r.number, journal="j.db")
        assert_type(report, pagr_async.RunReport)
