import math
import pickle
import queue
from uuid import UUID

import httpx
import pytest

import pagr
from pagr.testing import INVOICE_ID, WEBHOOK_SECRET
from tests.client_factory import FakeClock
from tests.samples import CALLBACK, ID, build_invoices
from tests.servers import build_http_response

PENDING = {"jobId": ID, "state": "pending", "renderedCount": 1}


def test_enqueue_batch_render_delivers_signed_events(client, start_raw_server):
    deliveries = queue.Queue()
    receiver = start_raw_server(
        lambda request: (deliveries.put(request), build_http_response(204))[1]
    )
    job = client.enqueue_batch_render(
        INVOICE_ID, [*build_invoices(1), {}], receiver.url, include_document=True
    )
    polled_statuses = []
    status = client.wait_for_job(job.job_id, on_progress=polled_statuses.append)
    assert status.done
    assert not status.ok
    assert status.status == "partial"
    assert polled_statuses[-1] == status
    assert not status.issues_may_be_incomplete
    assert "1 of 2" in str(status)
    requests = [deliveries.get(timeout=20) for _ in range(2)]
    progress, completion = (
        pagr.receive_webhook(r.body, r.headers, WEBHOOK_SECRET) for r in requests
    )
    assert progress.payload.progress_pct == 50
    assert progress.payload.document.to_bytes()
    assert (completion.kind, completion.payload.job_id, completion.payload.ok) == (
        "render.completed",
        job.job_id,
        False,
    )


def test_wait_for_job_returns_failed_job_with_truncated_issues(client):
    status = client.wait_for_job(
        client.enqueue_batch_render(INVOICE_ID, [{}] * 30, CALLBACK).job_id
    )
    assert status.state is pagr.RenderJobState.FAILED
    assert status.missing_count == 30
    assert len(status.issues) == 100
    assert status.issues_may_be_incomplete


def test_wait_for_job_backs_off_after_429_or_outage(client_factory):
    statuses, clock = [200, 429, 429, 520, 200], FakeClock()

    def handle_request(request):
        state = "pending" if statuses else "completed"
        return httpx.Response(statuses.pop(0) if statuses else 200, json=PENDING | {"state": state})

    assert (
        client_factory.create_mock_client(handle_request, clock=clock)
        .wait_for_job(ID, timeout=math.inf)
        .done
    )
    assert clock.waits == [2, 4, 8, 16, 2]


def test_wait_for_job_raises_immediately_for_unknown_job(client, sandbox):
    with pytest.raises(pagr.NotFoundError):
        client.wait_for_job(ID)
    assert sandbox.ledger.count() == 1


def test_wait_for_job_timeout_error_has_job_id_and_last_status(client_factory):
    clock = FakeClock()
    with pytest.raises(pagr.PagrTimeoutError) as caught:
        client_factory.create_mock_client(PENDING, clock=clock).wait_for_job(ID, poll_interval=7)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.job_id, error.last_status.rendered_count) == (UUID(ID), 1)
    assert sum(clock.waits) == pagr.WAIT_FOR_JOB_DEFAULT_TIMEOUT == 300


def test_wait_for_job_timeout_interrupts_a_poll(client_factory, sandbox):
    sandbox.faults.delay(10)  # The response after the delay would be a 404.
    with pytest.raises(pagr.JobTimeoutError) as caught:
        client_factory.create_client(sandbox.url, clock=pagr.Clock()).wait_for_job(ID, timeout=0.1)
    assert caught.value.last_status is None


@pytest.mark.parametrize("url", ["", "/hook", "localhost/hook", "ftp://localhost", None])
def test_enqueue_batch_render_rejects_invalid_callback_url(client, sandbox, url):
    with pytest.raises(pagr.PagrValueError, match="callback_url"):
        client.enqueue_batch_render(INVOICE_ID, [{}], url)
    assert sandbox.ledger.requests == []
