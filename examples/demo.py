"""`make demo`: both clients against the sandbox, and which failures are data or exceptions."""

import asyncio
import tempfile
import uuid
from pathlib import Path

import pagr
import pagr_async
from pagr.testing import INVOICE_ID, PROD_KEY, Sandbox, sample_invoice


async def render_async(base_url: str) -> None:
    async with pagr_async.PagrApiClient(PROD_KEY, base_url, proxy="") as client:
        result = await client.render_pdf(INVOICE_ID, sample_invoice("2027-0002"))
    print("async client:    ", result.raise_if_failed().document.save("out/async.pdf"))


with Sandbox() as sandbox, pagr.PagrApiClient(PROD_KEY, sandbox.url, proxy="") as client:
    result = client.render_pdf(INVOICE_ID, sample_invoice("2027-0001"))
    print("sync client:     ", result.raise_if_failed().document.save("out/sync.pdf"))
    asyncio.run(render_async(sandbox.url))

    rejected = client.render(INVOICE_ID, sample_invoice() | {"Total": None})
    print(f"rejected data:    ok={rejected.ok}, {rejected}")

    try:
        client.get_template(uuid.UUID(int=404))
    except pagr.NotFoundError as error:
        print(f"missing template: raised NotFoundError, code {error.code}")

    sandbox.faults.fail(503, path="/v1/fonts")
    fonts = client.get_fonts()
    print(f"GET after a 503:  {fonts}, in {sandbox.ledger.count('GET', '/v1/fonts')} attempts")

    previous_count = sandbox.ledger.count("POST")
    sandbox.faults.fail(503, method="POST", after=True)
    try:
        client.render(INVOICE_ID, sample_invoice("2027-0003"))
    except pagr.ApiError as error:
        attempt_count = sandbox.ledger.count("POST") - previous_count
        print(f"POST after a 503: {attempt_count} attempt, {error.may_have_applied=}")

    previous_count = len(sandbox.ledger.charges)
    sandbox.faults.drop(method="POST", after=True)
    with tempfile.TemporaryDirectory() as directory:
        invoice, journal = sample_invoice("2027-0004"), Path(directory, "journal.db")
        for _ in range(2):
            client.render_once(
                INVOICE_ID, invoice, key="2027-0004", journal=journal
            ).raise_if_failed()
    charge_count = len(sandbox.ledger.charges) - previous_count
    print(f"render_once:      2 calls and a lost response, {charge_count} charge")
