"""A FastAPI service with one long-lived client, PDF endpoints and a webhook receiver.

    python -m pagr.testing --port 8000 &
    export PAGR_BASE_URL=http://127.0.0.1:8000 PAGR_API_KEY=pagr_prod_sandbox
    export PAGR_WEBHOOK_SECRET=whsec_sandbox PUBLIC_URL=http://127.0.0.1:8080
    uvicorn examples.service:app --port 8080

It has no authentication. Add yours to every route except /webhook, since renders cost money.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

import pagr_async as pagr
from pagr.testing import INVOICE_ID

SECRET, PUBLIC_URL = os.environ["PAGR_WEBHOOK_SECRET"], os.environ["PUBLIC_URL"]
client = pagr.PagrApiClient(base_url=os.environ["PAGR_BASE_URL"])

# In a real service, these are tables in your database.
delivery_ids: set[str] = set()
finished_jobs: dict[UUID, pagr.RenderJobStatus] = {}
# For each job, the document id by the index of its input.
job_documents: dict[UUID, dict[int, UUID | None]] = {}


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with client:
        yield


app = FastAPI(lifespan=lifespan)


@app.exception_handler(pagr.PagrError)
async def handle_pagr_error(_: Request, error: pagr.PagrError) -> Response:
    match error:
        case pagr.KeyConflictError():
            status_code = 409
        case pagr.PagrValueError() | pagr.PagrSignatureError():
            status_code = 400
        case pagr.NotFoundError():
            status_code = 404
        case _:
            status_code = 502
    body = {"detail": error.message, "may_have_applied": error.may_have_applied}
    return JSONResponse(body, status_code)


class InvoiceKey(BaseModel):
    Number: str


@app.post("/invoices")
async def render_invoice(invoice: InvoiceKey, request: Request) -> Response:
    """A repeated request gets the same PDF, and is not charged."""
    result = await client.render_once(
        INVOICE_ID,
        await request.body(),  # Unparsed, so that amounts keep every digit.
        key=invoice.Number,
        journal="service.db",
        include_document=True,
    )
    if not result.ok:
        raise HTTPException(402 if result.insufficient_credit else 422, str(result))
    headers = {
        "Content-Disposition": result.document.content_disposition,
        "Content-Location": f"/documents/{result.document.id}",
    }
    return Response(result.document.to_bytes(), media_type="application/pdf", headers=headers)


@app.get("/documents/{document_id}")
async def stream_document(document_id: UUID) -> Response:
    """Stream a stored PDF in constant memory."""
    chunks = client.stream_document(document_id)
    first_chunk = await anext(chunks)  # Before the response starts, so errors set the status.

    async def iter_body() -> AsyncIterator[bytes]:
        yield first_chunk
        async for chunk in chunks:
            yield chunk

    return StreamingResponse(iter_body(), media_type="application/pdf")


@app.post("/jobs", status_code=202)
async def enqueue_invoices(request: Request) -> dict[str, UUID]:
    """The body has one JSON invoice on each line. Posting it again is charged again."""
    invoices = [line for line in (await request.body()).splitlines() if line.strip()]
    job = await client.enqueue_batch_render(INVOICE_ID, invoices, f"{PUBLIC_URL}/webhook")
    return {"job_id": job.job_id}


@app.get("/jobs/{job_id}")
async def get_job(job_id: UUID) -> dict[str, object]:
    """The status comes from the API, so it is correct even if every webhook event was lost."""
    status = (
        finished_jobs[job_id] if job_id in finished_jobs else await client.get_job_status(job_id)
    )
    if status.done:
        finished_jobs[job_id] = status
    return {
        "done": status.done,
        "ok": status.ok,
        "summary": str(status),
        "documents": job_documents.get(job_id, {}),
    }


@app.post("/webhook")
async def receive_webhook(request: Request) -> str:
    event = pagr.receive_webhook(await request.body(), request.headers, SECRET)
    if event.delivery_id in delivery_ids:
        return "duplicate"
    match event.payload:
        case pagr.RenderProgress(job_id=job_id, document_index=index, document=document):
            # This event is the only link from a job's document to its input.
            job_documents.setdefault(job_id, {})[index] = document.id
        case pagr.RenderCompletion(job_id=job_id):
            await get_job(job_id)  # Confirm the event by polling.
    delivery_ids.add(event.delivery_id)  # Last, so that a delivery that failed can be repeated.
    return "accepted"
