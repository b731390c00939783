import ssl

import pytest
import trustme

from tests.client_factory import ClientFactory, use_uvloop


@pytest.fixture(params=["sync", "async", "uvloop"])
def client_factory(request):
    with ClientFactory(request.param) as client_factory:
        yield client_factory


@pytest.fixture(params=["asyncio", "uvloop"])
def event_loop_name(request, monkeypatch):
    """For a test that runs event loops itself."""
    if request.param == "uvloop":
        use_uvloop(monkeypatch)
    return "uvloop" if request.config.getoption("--uvloop") else request.param


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A server's context, and the path of the private CA that signed it."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    path = tmp_path_factory.mktemp("ca") / "ca.pem"
    authority.cert_pem.write_to_path(path)
    return context, path
