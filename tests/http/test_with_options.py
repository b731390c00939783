import pickle

import httpx
import pytest

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY, sample_invoice
from tests.servers import build_http_response


@pytest.fixture
def server(start_raw_server):
    return start_raw_server(lambda request: build_http_response(200, b"[]"))


def get_sent_keys(server):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in server.requests]


def test_with_options_shares_the_connection_and_leaves_the_client_unchanged(client_factory, server):
    events = []
    client = client_factory.create_client(
        server.url, headers={"X-Team": "a", "X-Region": "eu"}, on_response=events.append
    )
    client.with_options(headers={"x-team": "b"}, api_key="pagr_prod_tenant").get_fonts()
    client.get_fonts()
    headers = [request.headers for request in server.requests]
    assert [(sent["x-team"], sent["x-region"]) for sent in headers] == [("b", "eu"), ("a", "eu")]
    assert get_sent_keys(server) == ["pagr_prod_tenant", PROD_KEY]
    assert len({request.peer for request in server.requests}) == 1
    assert len(events) == 2


def test_with_options_timeout_overrides_client_and_yields_to_call(client_factory):
    timeouts = []

    def record_timeout(request):
        timeouts.append(request.extensions["timeout"]["read"])
        return httpx.Response(200, json=[])

    client = client_factory.create_mock_client(record_timeout, timeout=100)
    view = client.with_options(timeout=200)
    view.get_fonts()
    view.get_fonts(timeout=300)
    view.with_options(headers={}).get_fonts()
    client.get_fonts()
    assert timeouts == pytest.approx([200, 300, 200, 100], abs=20)


def test_view_follows_set_api_key_of_client_unless_it_has_its_own(client_factory, server):
    client = client_factory.create_client(server.url)
    inheriting_view, tenant_view = client.with_options(timeout=9), client.with_options(api_key="a")
    nested_view = tenant_view.with_options(timeout=9)
    client.set_api_key("rotated")
    tenant_view.set_api_key("b")
    for sender in (client, inheriting_view, tenant_view, nested_view):
        sender.get_fonts()
    assert get_sent_keys(server) == ["rotated", "rotated", "b", "b"]


def test_closing_a_view_does_nothing_and_closing_the_client_closes_views(client_factory, server):
    client = client_factory.create_client(server.url)
    view = client.with_options(timeout=9)
    view.close()
    assert client.get_fonts() == []
    client.close()
    with pytest.raises(pagr.PagrValueError, match="closed"):
        view.get_fonts()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", None),
        ("api_key", ""),
        ("api_key", "Bearer x"),
        ("timeout", 0),
        ("headers", {"Authorization": "x"}),
        ("headers", {"a": "b\r\nc: d"}),
    ],
)
def test_with_options_rejects_invalid_argument_by_name(client_factory, monkeypatch, name, value):
    monkeypatch.setenv("PAGR_API_KEY", PROD_KEY)
    with pytest.raises(pagr.PagrValueError, match=name):
        client_factory.create_client("http://localhost").with_options(**{name: value})


def test_view_with_test_key_does_not_satisfy_render_once_in_production(client, sandbox, journal):
    def render_invoice(sender):
        return sender.render_once(INVOICE_ID, sample_invoice(), key=1, journal=journal).document

    test_document = render_invoice(client.with_options(api_key=TEST_KEY))
    production_document = render_invoice(client)
    assert (test_document.environment, production_document.environment) == ("test", "production")
    assert render_invoice(client.with_options(timeout=90)).id == production_document.id
    assert len(sandbox.ledger.charges) == 1


def test_view_redacts_its_own_api_key_and_headers_from_errors(client_factory):
    def echo_headers(request):
        return httpx.Response(400, text=" ".join(request.headers.values()))

    view = client_factory.create_mock_client(echo_headers).with_options(
        api_key="tenant-secret", headers={"X-Gateway": "gateway-secret"}
    )
    with pytest.raises(pagr.ApiError, match=r"\*\*\*") as caught:
        view.get_fonts()
    assert "secret" not in caught.value.message


def test_pickled_view_is_an_independent_client_with_its_options(server):
    with pagr.PagrApiClient(PROD_KEY, server.url) as client:
        pickled = pickle.dumps(client.with_options(api_key="tenant", headers={"X-Team": "b"}))
    with pickle.loads(pickled) as restored:
        restored.get_fonts()
    assert get_sent_keys(server) == ["tenant"]
    assert server.requests[0].headers["x-team"] == "b"
    with pytest.raises(pagr.PagrValueError, match="closed"):
        restored.get_fonts()
