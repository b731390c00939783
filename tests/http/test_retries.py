import asyncio
import email.utils
import logging

import httpx
import pytest

import pagr
import pagr_async
from pagr._http.backoff import compute_backoff
from pagr.testing import INVOICE_ID, PROD_KEY
from tests.client_factory import FakeClock
from tests.samples import WRITES, build_envelope


def build_error_handler(status=503, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request: httpx.Response(status, json=body, headers=headers)


def get_error_and_waits(client_factory, handler, **options):
    clock = options.setdefault("clock", FakeClock())
    with pytest.raises(pagr.PagrError) as caught:
        client_factory.create_mock_client(handler, **options).get_fonts()
    return caught.value, clock.waits


def test_get_succeeds_after_transient_failures(client, sandbox):
    sandbox.faults.fail(503)
    sandbox.faults.drop()
    assert "Helvetica" in client.get_fonts()
    assert sandbox.ledger.count() == 3


def test_retry_backoff_is_full_jitter_doubling_to_eight_seconds(client_factory):
    runs = [
        get_error_and_waits(client_factory, build_error_handler(), max_retries=6)[1]
        for _ in range(60)
    ]
    for waits, maximum in zip(zip(*runs, strict=True), [0.5, 1, 2, 4, 8, 8], strict=True):
        assert 0 <= min(waits) < maximum * 0.3
        assert maximum * 0.7 < max(waits) <= maximum


def test_max_retries_zero_disables_retries(client_factory):
    error, waits = get_error_and_waits(client_factory, build_error_handler(), max_retries=0)
    assert (error.attempts, waits, error.retryable) == (1, [], True)


@pytest.mark.parametrize(
    ("header", "expected_wait"),
    [("3", 3), ("0", 0), (" 1.5 ", 1.5), ("3600", 60)]
    + [(email.utils.formatdate(FakeClock().now + 20, usegmt=True), 20)]
    + [
        (malformed, None)
        for malformed in ("-5", "soon", "nan", "inf", "9" * 400, "1 Jan 1990 00:00 GMT")
    ],
)
def test_retry_after_replaces_the_backoff(client_factory, header, expected_wait):
    error, waits = get_error_and_waits(
        client_factory, build_error_handler(Retry_After=header), max_retries=1
    )
    if expected_wait is None:
        assert error.retry_after is None
        assert waits[0] <= 0.5
    else:
        assert waits == [expected_wait]


def test_retry_waits_end_within_two_minutes(client_factory):
    error, waits = get_error_and_waits(
        client_factory, build_error_handler(Retry_After="50"), max_retries=10
    )
    assert (waits, error.attempts, error.status_code) == ([50, 50], 3, 503)


def test_exhausted_retries_raise_the_last_error(client_factory):
    statuses = [503, 404]
    error, _ = get_error_and_waits(client_factory, lambda request: httpx.Response(statuses.pop(0)))
    assert (type(error), error.attempts) == (pagr.NotFoundError, 2)


def test_get_is_not_retried_after_429(client_factory):
    error, waits = get_error_and_waits(client_factory, build_error_handler(429, Retry_After="1"))
    assert (error.retryable, error.retry_after, waits) == (True, 1, [])


@pytest.mark.parametrize("status", [408, 421, 425])
def test_get_after_408_421_or_425_is_retryable_but_not_retried(client_factory, status):
    error, waits = get_error_and_waits(client_factory, build_error_handler(status))
    assert (error.retryable, error.attempts, waits) == (True, 1, [])
    error, _ = get_error_and_waits(
        client_factory, build_error_handler(status, {"retryable": False})
    )
    assert not error.retryable
    with pytest.raises(pagr.ApiError) as caught:
        WRITES["render"](client_factory.create_mock_client(build_error_handler(status)))
    assert not caught.value.retryable


def test_compute_backoff_doubles_up_to_the_maximum():
    delays = [compute_backoff(attempt, 0.5, 3) for attempt in (1, 2, 3, 4, 10_000)]
    assert delays == [0.5, 1, 2, 3, 3]


@pytest.mark.parametrize(
    ("fields", "attempts"),
    [
        ({"retryable": False}, 1),
        ({"code": "KeyExpired"}, 1),
        ({"code": "TEMPLATE_NOT_FOUND", "retryable": True}, 1),
        ({"code": "MyOwn"}, 1),
        ({"code": "db_error"}, 3),
        ({"code": "ssrf_blocked"}, 3),
        ({"code": "new", "retryable": "no"}, 3),
    ],
)
def test_retry_follows_error_body_and_error_codes(client_factory, fields, attempts):
    table = {"my_own": "permanent", "SsrfBlocked": "transient"}
    error, _ = get_error_and_waits(
        client_factory, build_error_handler(500, {"error": fields}), error_codes=table
    )
    assert (error.attempts, error.retryable) == (attempts, attempts > 1)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": "Boom", "message": "It broke", "request_id": "r1"}},
        {"code": "Boom", "message": "It broke", "requestId": "r1"},
        {"code": "Boom", "title": "Oops", "detail": "It broke", "traceId": "r1", "status": 400},
    ],
)
def test_error_fields_are_parsed_from_each_body_format(client_factory, body):
    error, _ = get_error_and_waits(client_factory, build_error_handler(400, body))
    assert error.message == "GET /v1/fonts: HTTP 400 Boom (request r1): It broke."
    assert (error.code, error.request_id, error.suggested_action) == ("Boom", "r1", None)


def test_on_retry_and_log_receive_every_retry_event(client_factory, caplog):
    body = {"error": {"code": "db_error", "request_id": "r1", "suggested_action": "wait"}}
    events = []
    with caplog.at_level(logging.INFO, "pagr"):
        _, waits = get_error_and_waits(
            client_factory, build_error_handler(503, body), on_retry=events.append
        )
    assert events == [
        pagr.RetryEvent(
            method="GET",
            route="/v1/fonts",
            attempt=attempt,
            status_code=503,
            code="db_error",
            request_id="r1",
            retryable=True,
            suggested_action="wait",
            delay=delay,
        )
        for attempt, delay in enumerate([*waits, None], 1)
    ]
    assert [record.pagr_retry for record in caplog.records] == events


def test_on_retry_exception_does_not_replace_the_error(client_factory, caplog):
    error, _ = get_error_and_waits(
        client_factory, build_error_handler(), on_retry=lambda event: 1 / 0
    )
    assert error.attempts == 3
    assert "on_retry failed" in caplog.text


def test_keyboard_interrupt_propagates_from_backoff():
    class InterruptingClock(pagr.Clock):
        def begin_wait(self, seconds):
            raise KeyboardInterrupt

    transport = httpx.MockTransport(build_error_handler())
    with pytest.raises(KeyboardInterrupt):
        pagr.PagrApiClient(PROD_KEY, transport=transport, clock=InterruptingClock()).get_fonts()


def test_cancellation_propagates_from_backoff():
    async def main():
        waiting, transport = (
            asyncio.Event(),
            httpx.MockTransport(build_error_handler(Retry_After="60")),
        )

        async def hook(event):
            waiting.set()

        client = pagr_async.PagrApiClient(PROD_KEY, transport=transport, on_retry=hook)
        task = asyncio.create_task(client.get_fonts())
        await waiting.wait()
        task.cancel()
        await asyncio.wait([task], timeout=20)
        return task.cancelled()

    assert asyncio.run(main())


@pytest.mark.parametrize(
    ("options", "call", "seconds"),
    [
        ({}, WRITES["render"], 75),
        ({}, WRITES["render_batch"], 150),
        ({}, WRITES["enqueue"], 30),
        ({"render_budget": 8}, WRITES["render_pdf"], 10),
        ({"timeout": 5}, WRITES["render"], 5),
        ({"timeout": 5}, lambda client: client.render(INVOICE_ID, {}, timeout=900), 900),
        ({}, lambda client: client.get_fonts(), 30),
    ],
)
def test_timeout_precedence_is_call_then_client_then_default(
    client_factory, options, call, seconds
):
    def handler(request):
        assert request.extensions["timeout"]["read"] == pytest.approx(seconds, abs=2)
        return httpx.Response(400, json=build_envelope())

    with pytest.raises(pagr.ApiError):
        call(client_factory.create_mock_client(handler, **options))
