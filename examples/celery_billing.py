"""A Celery task that pays for each invoice once, on any number of machines.

    python -m pagr.testing --port 8000 &
    export PAGR_BASE_URL=http://127.0.0.1:8000 PAGR_API_KEY=pagr_prod_sandbox
    export CELERY_BROKER_URL=redis://127.0.0.1 BILLING_JOURNAL=postgresql://127.0.0.1/billing
    export BILLING_TEMPLATE=00000000-0000-4000-8000-000000000001 BILLING_OUT=out
    celery --app examples.celery_billing worker &
    celery --app examples.celery_billing call bill \\
        --args '[{"Number": "1", "Customer": "Accounts", "Lines": [], "Total": 10}]'

It needs a running Redis, and a PostgreSQL database named `billing`.
"""

import os
from typing import Any

from celery import Celery, Task
from celery.exceptions import SoftTimeLimitExceeded
from celery.utils.time import get_exponential_backoff_interval

import pagr

TEMPLATE_ID, JOURNAL = os.environ["BILLING_TEMPLATE"], os.environ["BILLING_JOURNAL"]
# A directory, or a URL such as s3://bucket/invoices.
OUTPUT_DIRECTORY = os.environ["BILLING_OUT"].rstrip("/") + "/"

# A repeat is always safe. An uncertain key may be resolved once other tasks have finished.
RETRIED_ERRORS = (
    pagr.JournalError,
    pagr.PagrFileError,
    pagr.UncertainRenderError,
    SoftTimeLimitExceeded,
)

client = pagr.PagrApiClient(
    base_url=os.environ["PAGR_BASE_URL"],
    render_budget=float(os.environ.get("BILLING_RENDER_BUDGET", 60)),
)

app = Celery("billing")
app.conf.update(
    # A task whose worker dies is delivered again. The journal makes that safe.
    task_acks_late=True,
    task_reject_on_worker_lost=True,
    # The seconds after which Redis redelivers the tasks of a machine that has failed.
    broker_transport_options={
        "visibility_timeout": int(os.environ.get("BILLING_VISIBILITY_TIMEOUT", 300))
    },
)


@app.task(name="bill", bind=True, max_retries=200)  # type: ignore[untyped-decorator]
def bill_invoice(self: Task, invoice: dict[str, Any]) -> str:
    """Return the PDF's location. Invalid data or an empty balance fails the task."""
    backoff = get_exponential_backoff_interval(1, self.request.retries, 30, full_jitter=True)
    try:
        result = client.render_once(
            TEMPLATE_ID,
            invoice,
            key=invoice["Number"],
            journal=JOURNAL,
            include_document=True,
            wait=False,
        )
        return str(result.raise_if_failed().document.save(OUTPUT_DIRECTORY))
    except pagr.RenderPendingError as error:
        # A response was lost, or another worker has the key. Other tasks run meanwhile.
        raise self.retry(exc=error, countdown=error.retry_after) from None
    except RETRIED_ERRORS as error:
        raise self.retry(exc=error, countdown=backoff) from None
    except pagr.PagrError as error:
        if error.retryable:  # Such as a 429, or no connection.
            raise self.retry(exc=error, countdown=error.retry_after or backoff) from None
        raise
