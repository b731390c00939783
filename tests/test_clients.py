import asyncio
import inspect
import re
import subprocess
import sys
import typing

import httpx
import pytest

import pagr
import pagr_async
from pagr.testing import PROD_KEY
from tests.servers import build_http_response

BASE_URL = "http://localhost"


def get_public_methods(package):
    members = inspect.getmembers(package.PagrApiClient, inspect.isfunction)
    return {name: f for name, f in members if not name.startswith("_") and "close" not in name}


def test_packages_export_the_same_objects():
    assert pagr.__all__ == pagr_async.__all__
    different_names = [n for n in pagr.__all__ if getattr(pagr, n) is not getattr(pagr_async, n)]
    assert different_names == ["PagrApiClient"]
    assert set(pagr.__all__) <= set(dir(pagr))


def test_client_methods_have_the_same_signatures_and_docstrings():
    sync_methods, async_methods = get_public_methods(pagr), get_public_methods(pagr_async)
    assert sync_methods.keys() == async_methods.keys()
    for name, method in sync_methods.items():
        expected = str(inspect.signature(method)).replace(".Iterator[", ".AsyncIterator[")
        async_signature = str(inspect.signature(async_methods[name]))
        assert (
            re.sub(r" \| collections\.abc\.AsyncIterable\[\w+\]", "", async_signature) == expected
        )
        assert method.__doc__
        assert method.__doc__ == async_methods[name].__doc__
        assert (
            typing.get_type_hints(method).keys()
            == typing.get_type_hints(async_methods[name]).keys()
        )
        assert not inspect.iscoroutinefunction(method)
        is_awaited = not name.startswith(("iter_", "set_", "stream_", "with_"))
        assert inspect.iscoroutinefunction(async_methods[name]) == is_awaited


def test_wrong_context_manager_protocol_names_the_other_client():
    async def enter_sync_client():
        async with pagr.PagrApiClient(PROD_KEY, BASE_URL):
            pass

    with pytest.raises(TypeError, match="pagr_async"):
        asyncio.run(enter_sync_client())
    with pytest.raises(TypeError, match="async with"), pagr_async.PagrApiClient(PROD_KEY, BASE_URL):
        pass


@pytest.mark.parametrize(
    ("code", "unneeded_modules"),
    [
        (
            "import pagr; pagr.PagrApiClient('key', 'http://localhost')",
            ["pagr_async", "pagr.testing", "pagr._pay_once", "asyncio", "sqlite3", "tenacity"],
        ),
        ("import pytest, pagr._pytest_plugin", ["pagr.testing", "uvicorn"]),
    ],
)
def test_import_does_not_load_unneeded_modules(code, unneeded_modules):
    script = f"{code}; import sys; print([m for m in {unneeded_modules} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_client_reads_api_key_and_base_url_from_environment(client_factory, sandbox, monkeypatch):
    monkeypatch.setenv("PAGR_API_KEY", " pagr_test_env\n")
    monkeypatch.setenv("PAGR_BASE_URL", sandbox.url + "/")
    client = client_factory.create_client(None, None)
    client.get_status()
    client.set_api_key("pagr_prod_next")
    client.get_status()
    sent_headers = [request.headers["authorization"] for request in sandbox.ledger.requests]
    assert sent_headers == ["Bearer pagr_test_env", "Bearer pagr_prod_next"]
    assert sandbox.ledger.requests[0].headers["user-agent"].endswith(f"/{pagr.__version__}")


@pytest.mark.parametrize(
    ("variable", "value"), [("PAGR_API_KEY", "Bearer x"), ("PAGR_BASE_URL", "localhost")]
)
def test_client_names_the_environment_variable_that_is_invalid(monkeypatch, variable, value):
    monkeypatch.setenv("PAGR_API_KEY", PROD_KEY)
    monkeypatch.setenv("PAGR_BASE_URL", BASE_URL)
    monkeypatch.setenv(variable, value)
    with pytest.raises(pagr.PagrValueError, match=f"^{variable} "):
        pagr.PagrApiClient()


def test_default_base_url_is_the_hosted_api():
    assert pagr.DEFAULT_BASE_URL == "https://api.pagr.eu"
    assert pagr.DEFAULT_BASE_URL in repr(pagr.PagrApiClient(PROD_KEY))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("api_key", v) for v in (None, " ", "Bearer x", "a\nb", "clé", '"pagr_test_x"', b"x")],
        *[("base_url", v) for v in ("", "localhost", "ftp://x", "http://u:p@x", "http://x?a", 1)],
        *[("timeout", v) for v in (0, -1, float("nan"), "5", True)],
        ("max_retries", -1),
        ("max_connections", 0),
        ("render_budget", 0),
        ("transport", object()),
        ("verify", "no-such-file.pem"),
        ("proxy", "ftp://user:password@localhost"),
        ("on_retry", 1),
        ("on_response", 1),
        *[("headers", {name: "x"}) for name in ("authorization", "HOST", "Content-Length", "a b")],
        *[("headers", v) for v in ("a: b", {"a": 1}, {"a": "password\r\nb: c"}, {"a": "é"})],
        ("error_codes", {"x": "maybe"}),
    ],
)
def test_client_rejects_invalid_argument_by_name(client_factory, name, value):
    with pytest.raises(pagr.PagrError, match=name) as caught:
        client_factory.create_client(**{"base_url": BASE_URL, name: value})
    assert isinstance(caught.value, ValueError)
    assert "password" not in str(caught.value)


@pytest.mark.parametrize("package", [pagr, pagr_async])
def test_client_rejects_transport_of_wrong_class(package):
    class DuckTypedTransport:
        handle_request = handle_async_request = None

    other_kind = httpx.AsyncHTTPTransport() if package is pagr else httpx.HTTPTransport()
    for transport in (DuckTypedTransport(), other_kind):
        with pytest.raises(pagr.PagrValueError, match=r"must be an httpx\.\w*BaseTransport, got"):
            package.PagrApiClient(PROD_KEY, BASE_URL, transport=transport)


def test_headers_are_not_forwarded_to_another_origin(client_factory, start_raw_server):
    storage = start_raw_server(lambda request: build_http_response(200, b"[]"))
    api = start_raw_server(lambda request: build_http_response(302, Location=storage.url))
    client = client_factory.create_client(
        api.url, headers={"X-Gateway-Key": " k1\n", "user-agent": "billing/2"}
    )
    client.set_api_key("pagr_test_next")
    client.get_fonts()
    sent_headers = api.requests[0].headers
    assert (sent_headers["x-gateway-key"], sent_headers["user-agent"]) == ("k1", "billing/2")
    assert "x-gateway-key" not in storage.requests[0].headers
