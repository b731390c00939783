"""`.response` on results, pages and errors, and an error's body."""

import copy
import pickle

import attrs
import httpx
import pytest

import pagr
from pagr._generated import api
from pagr.testing import INVOICE_ID, PROD_KEY, sample_invoice
from tests.samples import CALLS, WRITES, build_envelope, create_stored_id
from tests.servers import reserve_closed_port

MODEL_CALLS = CALLS.keys() - {
    "download_document",
    "get_fonts",
    "get_preview_image_url",
    "get_status",
    "get_version",
    "iter_documents",
}


def get_error(client_factory, response, **options):
    client = client_factory.create_mock_client(lambda request: response, **options)
    with pytest.raises(pagr.PagrError) as caught:
        WRITES["render"](client)
    return caught.value


def test_every_result_and_page_has_response_that_survives_pickle_and_copy(client):
    results = [CALLS[name](client, create_stored_id(client, name)) for name in sorted(MODEL_CALLS)]
    results += [client.render(INVOICE_ID, {}), client.render_pdf(INVOICE_ID, {})]
    for result in results:
        response = result.response
        assert response.status_code in (200, 202, 422), result
        assert response.headers["Content-Type"] == response.headers["content-type"], result
        assert response.elapsed > 0, result
        assert "application/" not in f"{result!r} {response!r}", result
        for duplicate in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
            assert duplicate == result
            assert duplicate.response == response, result
    assert results[-1].response.status_code == 422


def test_render_once_result_has_response_when_rendered_recovered_or_repeated(
    client, sandbox, journal
):
    client.enable_idempotency_token(INVOICE_ID)
    sandbox.faults.drop(method="POST", after=True)
    for key in (1, 2, 2):
        result = client.render_once(INVOICE_ID, sample_invoice(), key=key, journal=journal)
        assert result.response.status_code == 200


@pytest.mark.parametrize("header", ["X-Request-Id", "request-id"])
def test_request_id_comes_from_gateway_header(client_factory, header):
    def echo_request_id(request):
        return httpx.Response(200, json=build_envelope(), headers={header: request.headers[header]})

    view = client_factory.create_mock_client(echo_request_id).with_options(
        headers={header: "req-1"}
    )
    assert WRITES["render"](view).response.request_id == "req-1"


@pytest.mark.parametrize(("fields", "expected"), [({}, "gateway"), ({"request_id": "api"}, "api")])
def test_error_request_id_prefers_the_body_to_the_header(client_factory, fields, expected):
    response = httpx.Response(500, json={"error": fields}, headers={"X-Request-Id": "gateway"})
    error = get_error(client_factory, response)
    assert (error.request_id, error.response.request_id) == (expected, expected)
    assert f"(request {expected})" in error.message


def test_error_has_response_and_body_that_survive_pickle_and_stay_out_of_repr(client_factory):
    body = {"error": {"code": "Conflict"}, "existing": ["body value"]}
    error = get_error(
        client_factory, httpx.Response(409, json=body, headers={"X-A": "header value"})
    )
    restored = pickle.loads(pickle.dumps(error))
    assert restored.body == body
    assert restored.response == error.response
    assert (restored.response.status_code, restored.response.headers["x-a"]) == (
        409,
        "header value",
    )
    assert "value" not in f"{error!r} {error} {error.response!r}"


def test_error_body_redacts_echoed_api_key_and_header_values(client_factory):
    response = httpx.Response(400, json={"echo": [PROD_KEY, "gateway-token"]})
    error = get_error(client_factory, response, headers={"X-Gateway": "gateway-token"})
    assert error.body == {"echo": ["***", "***"]}
    assert PROD_KEY.encode() not in pickle.dumps(error)


@pytest.mark.parametrize("content", [b"", b"<html>", b"[1]", b'{"a":' * 10_000], ids=len)
def test_error_body_is_none_unless_it_is_a_json_object(client_factory, content):
    error = get_error(client_factory, httpx.Response(502, content=content))
    assert error.body is None
    assert error.response.status_code == 502


def test_decode_error_has_response(client_factory):
    assert get_error(client_factory, httpx.Response(200, text="<html>")).response.status_code == 200


def test_connection_error_has_no_response(client_factory):
    with reserve_closed_port() as url, pytest.raises(pagr.PagrConnectionError) as caught:
        WRITES["render"](client_factory.create_client(url))
    assert (caught.value.response, caught.value.body, caught.value.details) == (None, None, None)


def test_error_details_is_the_model_of_the_routes_error_schema(client_factory, monkeypatch):
    def decode_error(response):
        return pagr.ServiceVersion(version=response.body.decode())

    route = attrs.evolve(api.render._ROUTE, decode_error=decode_error)
    monkeypatch.setattr(api.render, "_ROUTE", route)
    error = get_error(client_factory, httpx.Response(409, text="7"))
    assert pickle.loads(pickle.dumps(error)).details == pagr.ServiceVersion(version="7")
