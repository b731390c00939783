"""The workloads that the hand-written baseline can also run."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pagr
from benchmarks import handwritten, inputs
from benchmarks.measure import ALL_CLIENTS, BASELINE, KB, MB, Workload
from benchmarks.server import TEMPLATE_ID, ServerConfig, build_document, build_pdf
from pagr.testing import sign_payload

_SECRET = "whsec_benchmark"


def _define_render(
    name: str, call_count: int, build_data: Callable[[], Any] = inputs.build_invoice, **options: Any
) -> Workload:
    return Workload(
        name=name,
        call=lambda client, data: client.render(TEMPLATE_ID, data),
        is_correct=lambda result: result.documents[0].page_count == 2,
        call_count=call_count,
        prepare_input=lambda _: build_data(),
        **options,
    )


def _define_concurrent_render(concurrency: int, clients: tuple[str, ...]) -> Workload:
    return _define_render(
        f"{concurrency} concurrent renders, 20 ms server",
        1000,
        server=ServerConfig(delay=0.02),
        concurrency=concurrency,
        clients=clients,
        max_rounds=3,
    )


def _define_page(take: int, call_count: int, *, has_unknown_field: bool = True) -> Workload:
    return Workload(
        name=f"page of {take} documents" + ("" if has_unknown_field else ", no unknown field"),
        call=lambda client, _: client.get_documents(take=take),
        is_correct=lambda page: (
            len(page.items) == take and page.items[-1].template_id == TEMPLATE_ID
        ),
        call_count=call_count,
        server=ServerConfig(stored_count=take, has_unknown_field=has_unknown_field),
        clients=(BASELINE, "httpx2", "aiohttp", "sync", "async"),
    )


def _define_inline_batch(count: int, call_count: int) -> Workload:
    return Workload(
        name=f"{count} inline PDFs of 200 kB, to bytes",
        call=lambda client, rows: client.render_batch(TEMPLATE_ID, rows, include_document=True),
        is_correct=lambda result: (
            list(map(len, [d.to_bytes() for d in result.documents])) == [200 * KB] * count
        ),
        call_count=call_count,
        server=ServerConfig(pdf_bytes=200 * KB, rendered_count=count),
        prepare_input=lambda _: [inputs.build_invoice() for _ in range(count)],
    )


def _define_render_pdf(name: str, size: int, call_count: int) -> Workload:
    return Workload(
        name=name,
        call=lambda client, data: client.render_pdf(TEMPLATE_ID, data),
        is_correct=lambda r: len(r if isinstance(r, bytes) else r.document.content) == size,
        call_count=call_count,
        server=ServerConfig(pdf_bytes=size),
        prepare_input=lambda _: inputs.build_invoice(),
    )


def _define_pagination(count: int, call_count: int) -> Workload:
    return Workload(
        name=f"iter_documents, {count:,} records",
        call=lambda client, _: client.iter_documents(),
        is_correct=lambda record_count: record_count == count,
        call_count=call_count,
        server=ServerConfig(stored_count=count),
    )


def _define_download(name: str, size: int, call_count: int) -> Workload:
    return Workload(
        name=name,
        call=lambda client, _: client.save_document(TEMPLATE_ID, Path("saved.pdf")),
        is_correct=lambda path: path.stat().st_size == size,
        call_count=call_count,
        server=ServerConfig(pdf_bytes=size),
    )


def _define_save(name: str, size: int, call_count: int) -> Workload:
    def save_pdf(client: Any, document: pagr.PdfDocument) -> Path:
        if not isinstance(client, handwritten.PagrApiClient):
            return document.save("saved.pdf")
        Path("saved.pdf").write_bytes(document.content)
        return Path("saved.pdf")

    return Workload(
        name=name,
        call=save_pdf,
        is_correct=lambda path: path.stat().st_size == size,
        call_count=call_count,
        prepare_input=lambda _: pagr.PdfDocument(document_name="Invoice", content=build_pdf(size)),
        clients=(BASELINE, "sync"),
    )


def _define_webhook(name: str, size: int, call_count: int) -> Workload:
    def build_delivery(_: str) -> tuple[bytes, str, str]:
        content = base64.b64encode(build_pdf(size)).decode() if size else None
        event = {"jobId": TEMPLATE_ID, "processed": 1, "requestedCount": 2, "documentIndex": 0}
        event["document"] = build_document("Invoice-1", documentBase64=content)
        body = json.dumps(event, default=str).encode()
        return body, sign_payload(body, _SECRET), _SECRET

    def parse_delivery(client: Any, delivery: tuple[bytes, str, str]) -> Any:
        is_baseline = isinstance(client, handwritten.PagrApiClient)
        return (handwritten if is_baseline else pagr).parse_signed_callback(*delivery)

    return Workload(
        name=name,
        call=parse_delivery,
        is_correct=lambda event: event.processed == 1,
        call_count=call_count,
        prepare_input=build_delivery,
        clients=(BASELINE, "sync"),
    )


def _define_stream(name: str, size: int, call_count: int) -> Workload:
    return Workload(
        name=name,
        call=lambda client, _: client.stream_document(TEMPLATE_ID),
        is_correct=lambda byte_count: byte_count == size,
        call_count=call_count,
        server=ServerConfig(pdf_bytes=size),
        get_item_size=len,
    )


def _define_dataframe_batch(row_count: int, call_count: int) -> Workload:
    def render_frame(client: Any, frame: Any) -> Any:
        if isinstance(client, handwritten.PagrApiClient):
            frame = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return client.render_batch(TEMPLATE_ID, frame)

    return Workload(
        name=f"DataFrame of {row_count:,} rows, as one batch",
        call=render_frame,
        is_correct=lambda result: len(result.documents) == row_count,
        call_count=call_count,
        server=ServerConfig(rendered_count=row_count),
        prepare_input=lambda _: inputs.build_dataframe(row_count),
    )


WORKLOADS = [
    _define_render("small render", 600, clients=ALL_CLIENTS),
    _define_render("small render, with dates and Decimals", 300, inputs.build_typed_invoice),
    _define_render(
        "small render, with on_response",
        600,
        clients=("sync", "async"),
        client_options={"on_response": lambda event: None},
        reference=_define_render("no hook", 600),
    ),
    _define_render("render of 30 lines", 300, lambda: inputs.build_invoice(30)),
    _define_concurrent_render(100, (BASELINE, "httpx2", "aiohttp", "sync", "async")),
    _define_concurrent_render(500, ("async",)),
    _define_page(20, 200),
    _define_page(200, 80),
    _define_page(200, 50, has_unknown_field=False),
    _define_render("sending 0.5 MB", 30, lambda: inputs.build_invoice(4_400)),
    _define_render("sending 2.5 MB, plain", 8, lambda: inputs.build_plain_invoice(32_000)),
    _define_render("sending 3 MB, nulls and escapes", 8, lambda: inputs.build_invoice(26_500)),
    _define_render("sending 3 MB, ragged report", 8, lambda: inputs.build_ragged_report(3_500)),
    _define_render(
        "sending 3 MB, dates and Decimals", 4, lambda: inputs.build_typed_invoice(26_500)
    ),
    _define_render("sending 2 MB from pydantic", 4, lambda: inputs.build_pydantic_invoice(25_000)),
    _define_dataframe_batch(10, 100),
    _define_dataframe_batch(5_000, 2),
    _define_inline_batch(10, 20),
    _define_inline_batch(60, 5),
    _define_render_pdf("render_pdf, 200 kB", 200 * KB, 200),
    _define_render_pdf("render_pdf, 2 MB", 2 * MB, 20),
    _define_pagination(2_000, 10),
    _define_pagination(20_000, 1),
    _define_webhook("webhook verification", 0, 5000),
    _define_webhook("webhook verification, 200 kB inline", 200 * KB, 200),
    _define_save("save, 200 kB", 200 * KB, 100),
    _define_download("save_document, 100 MB", 100 * MB, 1),
    _define_stream("stream_document, 200 kB", 200 * KB, 200),
    _define_stream("stream_document, 100 MB", 100 * MB, 1),
]
