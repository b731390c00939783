"""The SDK's dependence on the private attributes of httpx and httpcore, and on their identity."""

import json
import socket
import subprocess
import sys

import httpcore
import httpx
import pytest

import pagr
import pagr_async
from pagr.testing import PROD_KEY
from tests.samples import build_document, build_envelope
from tests.servers import build_http_response

PRIVATE_ATTRIBUTES = [
    (pagr, httpx.HTTPTransport, "_pool"),
    (pagr, httpcore.ConnectionPool, "_network_backend"),
    (pagr, httpcore.ConnectionPool, "_optional_thread_lock"),
    (pagr_async, httpx.AsyncHTTPTransport, "_pool"),
    (pagr_async, httpcore.AsyncConnectionPool, "_network_backend"),
    (pagr_async, httpcore.AsyncConnectionPool, "_optional_thread_lock"),
    (pagr_async, httpcore.AsyncHTTPConnection, "_request_lock"),
    (pagr_async, httpcore.AsyncHTTPConnection, "_connection"),
    (pagr_async, httpcore.AsyncHTTP11Connection, "_state_lock"),
]


@pytest.mark.parametrize("proxy", ["", "http://localhost:1"], ids=["direct", "proxy"])
@pytest.mark.parametrize(("package", "owner", "attribute"), PRIVATE_ATTRIBUTES)
def test_client_fails_at_start_up_if_private_attribute_is_renamed(
    monkeypatch, package, owner, attribute, proxy
):
    original_init = owner.__init__

    def init_without_attribute(self, *arguments, **options):
        original_init(self, *arguments, **options)
        delattr(self, attribute)

    monkeypatch.setattr(owner, "__init__", init_without_attribute)
    with pytest.raises(pagr.PagrError, match=rf"\.{attribute} is missing.*pass a transport"):
        package.PagrApiClient(PROD_KEY, "http://localhost", proxy=proxy)
    transport = httpx.MockTransport(lambda request: httpx.Response(200))
    assert package.PagrApiClient(PROD_KEY, "http://localhost", transport=transport)


ALIAS_SCRIPT = """
import asyncio, contextlib, io, logging, sys, uuid
import httpx2

order, url, ca_path = sys.argv[1:]
if order == "before":
    httpx2.alias_httpx()
import pagr, pagr_async
if order == "after":
    with contextlib.suppress(RuntimeError):  # httpx2 declines once httpx has been imported.
        httpx2.alias_httpx()
import httpx

log = io.StringIO()
logging.basicConfig(level=logging.DEBUG, stream=log)
loop = asyncio.new_event_loop()
print(httpx.__name__)
for package, run in [(pagr, lambda result: result), (pagr_async, loop.run_until_complete)]:
    client = package.PagrApiClient("key", url, verify=ca_path)
    for action in ["respond", "disconnect when idle", "respond", "drop"]:
        try:
            outcome = run(client.render(uuid.UUID(int=1), {"action": action})).ok
        except pagr.PagrConnectionError as error:
            outcome = f"may_have_applied={error.may_have_applied}"
        print(outcome)
        if action == "disconnect when idle":
            input()
    run(client.close() if package is pagr else client.aclose())
loop.close()
print("receive_response_headers" in log.getvalue(), "signature" in log.getvalue())
"""


@pytest.mark.parametrize(("order", "module_name"), [("before", "httpx2"), ("after", "httpx")])
def test_clients_work_in_process_that_called_alias_httpx(start_raw_server, tls, order, module_name):
    def handler(request):
        if json.loads(request.body)["documents"][0]["action"] == "drop":
            return None
        body = json.dumps(build_envelope(build_document())).encode()
        return build_http_response(200, body, X_Link="signature")

    server, lines = start_raw_server(handler, tls=tls[0]), []
    command = [sys.executable, "-u", "-W", "error", "-c", ALIAS_SCRIPT, order, server.url, tls[1]]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        for line in child.stdout:
            lines.append(line.strip())
            if len(lines) in (3, 7):  # The child is at `input()`.
                server.requests[-1].socket.shutdown(socket.SHUT_RDWR)
                print(file=child.stdin, flush=True)
    outcomes = ["True", "True", "True", "may_have_applied=True"]
    assert lines == [module_name, *outcomes, *outcomes, "True False"]
    assert len(server.requests) == 8
