"""The public `Sandbox`: a running server, and clients for it."""

from typing import Any, Self

import pagr
from pagr.testing._controls import Controls
from pagr.testing._service import Service
from pagr.testing._timeline import Timeline

# These are slow to import, and a program that only uses the constants needs none of them.
lazy import pagr_async
lazy from pagr.testing._drawing import draw_pdf
lazy from pagr.testing._server import Server

TEST_KEY = "pagr_test_sandbox"
PROD_KEY = "pagr_prod_sandbox"


class Sandbox(Controls):
    """A running fake of the API, on loopback, with one published invoice template.

    Args:
        port: The TCP port. 0 selects a free port.
        credit: The pages that production keys may use. None means unlimited.
        remote_callbacks: Also deliver webhooks to hosts other than loopback.
    """

    def __init__(
        self, *, port: int = 0, credit: int | None = None, remote_callbacks: bool = False
    ) -> None:
        service = Service(Timeline(), draw=draw_pdf)
        super().__init__(service.backend)
        self.credit = credit
        self._clients: list[pagr.PagrApiClient] = []
        self._server = Server(service, port, remote_callbacks)
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the server, and close the sync clients that `client` returned."""
        for client in self._clients:
            client.close()
        self._server.stop()

    def client(self, api_key: str = PROD_KEY, **options: Any) -> pagr.PagrApiClient:
        """Return a sync client for this sandbox, which uses no proxy and skips waits."""
        self._clients.append(
            pagr.PagrApiClient(api_key, self.url, **self._build_client_options(options))
        )
        return self._clients[-1]

    def async_client(self, api_key: str = PROD_KEY, **options: Any) -> pagr_async.PagrApiClient:
        """Return an async client for this sandbox, which uses no proxy and skips waits."""
        return pagr_async.PagrApiClient(api_key, self.url, **self._build_client_options(options))

    def _build_client_options(self, options: dict[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {"clock": self.clock}
        if options.get("transport") is None:  # A client rejects `proxy` together with `transport`.
            defaults["proxy"] = ""
        return defaults | options
