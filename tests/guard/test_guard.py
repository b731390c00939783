"""No test here names a real address other than loopback to anything that could connect to it."""

import subprocess
import sys

import pytest


def test_guard_allows_only_loopback():
    # Only the audit events are raised. No socket is opened.
    sys.audit("socket.connect", None, ("127.0.0.1", 80))
    lookup_script = "import sys; sys.audit('socket.getaddrinfo', 'elsewhere.invalid', 443, 0, 0, 0)"
    with pytest.raises(AssertionError, match="may not reach"):
        exec(lookup_script)
    child = subprocess.run([sys.executable, "-c", lookup_script], capture_output=True, text=True)
    assert "may not reach" in child.stderr


UVLOOP_SCRIPT = """
import asyncio, socket, sitecustomize, uvloop

async def main():
    loop, checked_hosts = asyncio.get_running_loop(), []
    sitecustomize.check_host = checked_hosts.append
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as sock:
        address = server.getsockname()
        checked_hosts.clear()
        await loop.getaddrinfo(*address)
        print(len(checked_hosts))
        (await loop.create_connection(asyncio.Protocol, *address))[0].close()
        print(len(checked_hosts))
        sock.setblocking(False)
        pending = loop.sock_connect(sock, address)
        print(len(checked_hosts), set(checked_hosts))
        await pending

uvloop.run(main())
"""


def test_guard_checks_each_address_that_uvloop_uses():
    output = subprocess.check_output([sys.executable, "-c", UVLOOP_SCRIPT], text=True)
    assert output.splitlines() == ["1", "2", "3 {'127.0.0.1'}"]
