import os

import pytest
from hypothesis import HealthCheck, settings

from tests.client_factory import ClientFactory, use_uvloop
from tests.guard import sitecustomize
from tests.servers import RawServer

os.environ["PYTHONPATH"] = os.path.dirname(sitecustomize.__file__)
# Without a bytecode cache, each Python that a test starts compiles the SDK and its libraries again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in list(os.environ):
    if name.lower().endswith("_proxy") or name.startswith("PAGR_"):
        del os.environ[name]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--record-cassettes", action="store_true")
    parser.addoption("--uvloop", action="store_true", help="run every async test on uvloop")


@pytest.fixture(scope="session", autouse=True)
def _select_event_loop(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("--uvloop"):
            use_uvloop(patch)
        yield


@pytest.fixture(params=["sync", "async"])
def client_factory(request):
    with ClientFactory(request.param) as client_factory:
        yield client_factory


@pytest.fixture
def sandbox(pagr_sandbox):
    return pagr_sandbox


@pytest.fixture
def client(client_factory, sandbox):
    return client_factory.create_sandbox_client(sandbox)


@pytest.fixture
def start_raw_server():
    """Starts raw socket servers, for behaviour that ASGI cannot express."""
    servers = []

    def start_server(handler, **options):
        servers.append(RawServer(handler, **options))
        return servers[-1]

    yield start_server
    for server in servers:
        server.close()


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal.db"
