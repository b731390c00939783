import httpx
import pytest

import pagr
from tests.samples import ID


@pytest.mark.parametrize(
    ("fields", "ok"),
    [
        ({}, True),
        ({"status": "partial"}, False),
        ({"status": None}, False),
        ({"renderedCount": 1}, False),
        ({"state": "failed"}, False),
    ],
)
def test_job_status_is_ok_only_with_every_document(client_factory, fields, ok):
    body = {"jobId": ID, "state": "Completed", "status": "ok", "requestedCount": 2} | fields
    assert bool(client_factory.create_mock_client(body).get_job_status(ID)) is ok


def wait_for_mock_job(client_factory, first_body):
    """Wait for a job whose first poll returns `first_body`, and whose second succeeds."""
    bodies = [first_body, {"state": "completed", "status": "ok"}]
    client = client_factory.create_mock_client(
        lambda _: httpx.Response(200, json={"jobId": ID} | bodies.pop(0))
    )
    return client.wait_for_job(ID)


@pytest.mark.parametrize(
    "body",
    [
        {"state": "failed"},
        {"state": "cancelled"},
        {"state": "Canceled"},
        {"state": "cancelled", "status": "ok"},
        {"state": "expired", "status": "partial"},
        {"state": "expired", "completedAt": "2027-01-31T10:00:00Z"},
        {"state": "expired", "failureReason": "Too old"},
    ],
)
def test_wait_for_job_returns_on_terminal_status(client_factory, body):
    job = wait_for_mock_job(client_factory, body)
    assert job.done
    assert not job.ok
    assert job.state == body["state"]
    with pytest.raises(pagr.RenderFailedError, match=f"job {body['state']}"):
        job.raise_if_failed()


@pytest.mark.parametrize(
    "body",
    [
        {"state": "queued"},
        {"state": "pending", "status": "partial", "failureReason": "Retrying"},
        {"state": "running"},
        {"state": "running", "renderedCount": 1, "startedAt": "2027-01-31T10:00:00Z"},
        {"state": "paused", "status": None, "completedAt": None, "failureReason": ""},
    ],
)
def test_wait_for_job_continues_on_non_terminal_status(client_factory, body):
    assert wait_for_mock_job(client_factory, body).ok
