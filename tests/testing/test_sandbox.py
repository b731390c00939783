"""The sandbox over HTTP."""

import asyncio
import io
import json
import queue
import subprocess
import sys

import httpx
import pypdf
import pytest
from hypothesis import example, given, settings, strategies as st

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY, WEBHOOK_SECRET, Sandbox, sample_invoice
from pagr.testing.__main__ import main
from tests.samples import build_invoices
from tests.servers import build_http_response
from tests.testing.api import TOKEN, build_filters
from tests.testing.test_templates import EXPORT, LETTER, LETTER_ID


@pytest.fixture
def httpx_client(sandbox):
    headers = {"Authorization": f"Bearer {PROD_KEY}"}
    with httpx.Client(base_url=f"{sandbox.url}/v1", headers=headers, verify=False) as client:
        yield client


def test_main_prints_its_url_first_and_applies_its_options(tmp_path):
    (export_path := tmp_path / "letter.json").write_text(json.dumps(EXPORT))
    command = [sys.executable, "-m", "pagr.testing", "--fault-rate", "1", "--template", export_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            with pagr.PagrApiClient(TEST_KEY, url) as client:
                names = [template.name for template in client.get_templates()]
                assert names == ["Invoice", "Letter"]
                with pytest.raises(pagr.PagrError):
                    client.render(LETTER_ID, LETTER)
        finally:
            process.terminate()


def test_main_exits_with_a_usage_error_for_a_missing_template_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sandbox", "--template", str(tmp_path / "missing.json")])
    with pytest.raises(SystemExit, match="2"):
        main()
    output = capsys.readouterr()
    assert "missing.json" in output.err
    assert output.out == ""


def test_render_applies_the_rules_of_the_api_key(sandbox):
    test_client, incomplete_data = sandbox.client(TEST_KEY), {"Number": "1"}
    test_result = test_client.render(INVOICE_ID, incomplete_data)
    assert test_result.ok
    assert test_result.issues
    assert not sandbox.client().render(INVOICE_ID, incomplete_data).ok
    assert sandbox.ledger.charges == []
    with pytest.raises(pagr.ApiError, match="400"):
        test_client.render_batch(INVOICE_ID, build_invoices(11))
    with pytest.raises(pagr.AuthenticationError):
        sandbox.client("other").get_fonts()


def test_render_uses_one_credit_for_each_page(sandbox):
    sandbox.credit, long_invoice = 10, sample_invoice()
    long_invoice["Lines"] *= 30
    page_count = sandbox.client().render(INVOICE_ID, long_invoice).document.page_count
    assert page_count > 1
    assert sandbox.client().get_org_stats().pages_available == 10 - page_count


@settings(max_examples=30)
@given(
    data=st.dictionaries(
        st.text(),
        st.recursive(
            st.none() | st.text() | st.integers() | st.booleans(),
            lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
            max_leaves=10,
        ),
    )
)
@example(data={"Number": "東 😀 \\) Tj (€ {nb} **x**\x00\r\n" + "W" * 5000, "L": [{"€東": 1}]})
def test_render_pdf_returns_a_valid_pdf_for_any_data(sandbox, data):
    with sandbox.client(TEST_KEY) as client:
        document = client.render_pdf(INVOICE_ID, data).document
    pages = pypdf.PdfReader(io.BytesIO(document.content)).pages
    assert len(pages) == document.page_count
    assert all("Sandbox output" in page.extract_text() for page in pages)


def test_render_pdf_draws_the_data_but_not_the_token(sandbox):
    data = sample_invoice("7") | {"IdempotencyToken": f"-{TOKEN}"}
    content = sandbox.client().render_pdf(INVOICE_ID, data).document.content
    text = pypdf.PdfReader(io.BytesIO(content)).pages[0].extract_text()
    assert "Invoice-7" in text
    assert "Consulting, January" in text
    assert TOKEN not in text


def test_server_handles_requests_that_the_sdk_never_sends(httpx_client):
    path, batch = f"/render/{INVOICE_ID}", {"documents": build_invoices(2)}
    raw_response = httpx_client.post(path, json=batch, headers={"Accept": "application/pdf"})
    assert raw_response.status_code == 406
    for body in (b"{", b"[]", b'{"documents": []}', b'{"documents": [{"x": NaN}]}'):
        assert httpx_client.post(path, content=body).status_code == 400
    (issue,) = httpx_client.post(path, json={"documents": [1]}).json()["issues"]
    assert issue["type"] == "SchemaInvalid"
    httpx_client.post(path, json=batch)
    query = build_filters(("nmae", "eq", "x")) | {"sortBy": "nmae", "take": 0}
    page = httpx_client.get("/documents", params=query).json()
    assert (page["total"], page["take"]) == (2, 1)
    assert httpx_client.get("/nowhere").json()["error"]["code"] == "EntityNotFound"


def test_webhooks_are_delivered_only_to_loopback(sandbox, monkeypatch):
    hosts = queue.Queue()

    async def record_host(url, webhooks):
        hosts.put(url.host)

    monkeypatch.setattr("pagr.testing._webhooks.deliver_webhooks", record_host)
    client = sandbox.client()
    for host in ("localhost.invalid", "127.0.0.1.invalid", "127.0.0.1"):
        client.wait_for_job(client.enqueue_batch_render(INVOICE_ID, [{}], f"http://{host}/").job_id)
    assert hosts.get(timeout=10) == "127.0.0.1"  # The other hosts would have been first.


def test_repeat_webhooks_and_reorder_webhooks_keep_ids_and_signatures(sandbox, start_raw_server):
    received = queue.Queue()
    receiver = start_raw_server(lambda request: received.put(request) or build_http_response())
    sandbox.faults.repeat_webhooks(2)
    sandbox.faults.reorder_webhooks()
    sandbox.client().enqueue_batch_render(INVOICE_ID, build_invoices(2), receiver.url)
    sandbox.advance(1)
    webhooks = [received.get(timeout=10) for _ in range(6)]
    indexes = [json.loads(webhook.body).get("documentIndex") for webhook in webhooks]
    assert indexes == [None, None, 1, 1, 0, 0]
    delivery_ids = [webhook.headers["x-pagr-delivery"] for webhook in webhooks]
    assert delivery_ids[::2] == delivery_ids[1::2]
    assert len(set(delivery_ids)) == 3
    for webhook in webhooks:
        pagr.verify_signature(webhook.body, webhook.headers["x-pagr-signature"], WEBHOOK_SECRET)


def test_render_time_is_skipped_for_a_waiting_client(client, sandbox):
    sandbox.render_time, start_time = 1000, sandbox.clock.monotonic()
    assert client.render_batch(INVOICE_ID, build_invoices(2)).ok
    assert 2000 <= sandbox.clock.monotonic() - start_time < 3000
    sandbox.faults.drop(after=True)
    with pytest.raises(pagr.PagrConnectionError):
        client.render_batch(INVOICE_ID, build_invoices(2))
    assert len(sandbox.ledger.charges) == 4


def test_render_time_overlaps_for_concurrent_requests(sandbox):
    async def render_concurrently():
        async with sandbox.async_client() as client:
            await asyncio.gather(*(client.render(INVOICE_ID, data) for data in build_invoices(8)))

    sandbox.render_time, start_time = 1000, sandbox.clock.monotonic()
    asyncio.run(render_concurrently())
    assert len(sandbox.ledger.charges) == 8
    assert sandbox.clock.monotonic() - start_time < 8000


def test_render_continues_after_the_client_disconnects(sandbox):
    sandbox.render_time = 100
    sandbox.faults.delay(50)
    with pytest.raises(pagr.PagrTimeoutError):
        sandbox.client(timeout=0.2).render_batch(INVOICE_ID, build_invoices(2))
    sandbox.client().get_fonts()  # After this round trip the server has seen the disconnect.
    for expected_count in (0, 1, 2):
        sandbox.advance(100)
        assert len(sandbox.ledger.charges) == expected_count


def test_client_and_async_client_use_no_proxy(start_raw_server, monkeypatch):
    async def get_fonts(client):
        async with client:
            return await client.get_fonts()

    proxy = start_raw_server(lambda request: build_http_response(502))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    with Sandbox() as sandbox:
        assert sandbox.client().get_fonts() == asyncio.run(get_fonts(sandbox.async_client()))
        assert sandbox.client(transport=httpx.HTTPTransport(verify=False)).get_fonts()
    assert proxy.requests == []
