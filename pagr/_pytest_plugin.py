"""The pytest entry point. It imports the sandbox only for a test that requests the fixture."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pagr.testing import Sandbox


@pytest.fixture
def pagr_sandbox(monkeypatch: pytest.MonkeyPatch) -> Iterator[Sandbox]:
    """A new local Pagr server, with `.client()`, `.async_client()`, `.faults` and `.ledger`.

    During the test, a `PagrApiClient()` with no arguments uses this server and skips its waits.
    """
    # Not a `lazy import`: pytest reads every global of a plugin, which would resolve it.
    from pagr._http.clock import CLOCKS_BY_BASE_URL
    from pagr.testing import PROD_KEY, Sandbox

    with Sandbox() as sandbox:
        monkeypatch.setenv("PAGR_BASE_URL", sandbox.url)
        # Also hides a real key, so that code with a hard-coded hosted URL cannot be charged.
        monkeypatch.setenv("PAGR_API_KEY", PROD_KEY)
        monkeypatch.setitem(CLOCKS_BY_BASE_URL, sandbox.url, sandbox.clock)
        _bypass_proxies(monkeypatch, "127.0.0.1")
        yield sandbox


def _bypass_proxies(monkeypatch: pytest.MonkeyPatch, host: str) -> None:
    # The lower-case variable takes precedence if both are set.
    name = "no_proxy" if "no_proxy" in os.environ else "NO_PROXY"
    hosts = os.environ.get(name, "").strip()
    if hosts != "*":  # `*` matches every host only when it is the whole value.
        monkeypatch.setenv(name, f"{hosts},{host}" if hosts else host)
