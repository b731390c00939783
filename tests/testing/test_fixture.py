"""The `pagr_sandbox` fixture, with the clients that an application creates itself."""

import os

import pytest

import pagr
from pagr.testing import PROD_KEY, Sandbox
from tests.servers import build_http_response


@pytest.mark.parametrize(
    "no_proxy", [{}, {"NO_PROXY": "a.invalid"}, {"no_proxy": "a.invalid"}, {"NO_PROXY": "*"}]
)
def test_fixture_redirects_a_client_with_no_arguments(
    request, start_raw_server, monkeypatch, no_proxy
):
    other_server = start_raw_server(lambda request: build_http_response(502))
    environment = dict.fromkeys(["HTTP_PROXY", "PAGR_BASE_URL"], other_server.url)
    for name, value in (environment | {"PAGR_API_KEY": "pagr_prod_own"} | no_proxy).items():
        monkeypatch.setenv(name, value)
    sandbox = request.getfixturevalue("pagr_sandbox")
    with pagr.PagrApiClient() as client:
        client.get_fonts()
    assert sandbox.ledger.requests[0].headers["authorization"] == f"Bearer {PROD_KEY}"
    assert other_server.requests == []
    assert all(value in os.environ[name] for name, value in no_proxy.items())


def test_fixture_skips_the_waits_of_a_client_with_no_clock(pagr_sandbox, client_factory):
    def get_skipped_seconds():
        return pagr_sandbox.clock.monotonic() - pagr.Clock().monotonic()

    pagr_sandbox.faults.fail(503, headers={"Retry-After": "50"})
    client_factory.create_client(None, None).get_fonts()
    assert get_skipped_seconds() > 40


def test_fixture_does_not_skip_the_waits_of_a_client_for_another_server(pagr_sandbox, monkeypatch):
    real_waits = []
    monkeypatch.setattr(
        pagr.Clock, "begin_wait", lambda _, seconds: real_waits.append(seconds) or 0
    )
    with Sandbox() as other_server, pagr.PagrApiClient(base_url=other_server.url) as client:
        other_server.faults.fail(503, headers={"Retry-After": "50"})
        client.get_fonts()
    assert real_waits == [50]
