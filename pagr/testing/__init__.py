"""A local fake of the Pagr API, over real HTTP, with fault injection and a ledger.

It follows openapi.yaml, and shares no model or codec with the SDK, so that the two can disagree.
Run it with `python -m pagr.testing`, or use the `pagr_sandbox` fixture in pytest.
"""

import importlib.util

from pagr._errors import describe_missing_extra

if not all(map(importlib.util.find_spec, ("fpdf", "starlette", "uvicorn"))):
    raise ImportError(f"pagr.testing {describe_missing_extra('testing')}")

from pagr.testing._faults import Faults
from pagr.testing._ledger import Charge, Ledger, LoggedRequest
from pagr.testing._sandbox import PROD_KEY, TEST_KEY, Sandbox
from pagr.testing._templates import INVOICE_ID, sample_invoice
from pagr.testing._webhooks import WEBHOOK_SECRET, sign_payload

__all__ = [
    "INVOICE_ID",
    "PROD_KEY",
    "TEST_KEY",
    "WEBHOOK_SECRET",
    "Charge",
    "Faults",
    "Ledger",
    "LoggedRequest",
    "Sandbox",
    "sample_invoice",
    "sign_payload",
]
