"""Catch the errors that you can act on, then the base class, and then check the result.

Run it with `python examples/handle_errors.py`. It starts a sandbox and triggers each case.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import pagr
from pagr.testing import INVOICE_ID, Sandbox, sample_invoice


def render_invoice(client: pagr.PagrApiClient, invoice: Mapping[str, object], journal: Path) -> str:
    """Return what to do next. After any error, calling this again is safe."""
    try:
        result = client.render_once(
            INVOICE_ID, invoice, key=str(invoice["Number"]), journal=journal, include_document=True
        )
    except pagr.AuthenticationError:
        return "stop: the API key is invalid"
    except pagr.KeyConflictError:
        return "renumber it: this number was sent with other data"
    except pagr.UncertainRenderError as error:
        return f"escalate: {error}"
    except pagr.RateLimitError as error:
        return f"wait {error.retry_after or 60:.0f} s, then retry"
    except pagr.PagrError as error:
        return "retry later" if error.retryable else f"investigate: {error}"

    if result.ok:
        return f"saved {result.document.save('out/')}"
    return "buy credit" if result.insufficient_credit else f"fix the data: {result}"


with Sandbox(credit=3) as sandbox, tempfile.TemporaryDirectory() as directory:
    client, journal = sandbox.client(), Path(directory, "journal.db")
    print("success:        ", render_invoice(client, sample_invoice("1"), journal))
    print("changed data:   ", render_invoice(client, sample_invoice("1") | {"Total": 0}, journal))
    print("invalid data:   ", render_invoice(client, {"Number": "2"}, journal))
    print("invalid API key:", render_invoice(sandbox.client("wrong"), sample_invoice("3"), journal))
    sandbox.faults.fail(429, method="POST", code="RateLimit")
    print("rate limit:     ", render_invoice(client, sample_invoice("4"), journal))
    sandbox.faults.drop(method="POST")
    print("request lost:   ", render_invoice(client, sample_invoice("5"), journal))
    sandbox.faults.drop(method="POST", after=True)
    print("response lost:  ", render_invoice(client, sample_invoice("6"), journal))
    print("out of credit:  ", render_invoice(client, sample_invoice("7"), journal))
    print("charges:        ", len(sandbox.ledger.charges))
