"""The client's default is the paid API, so the suite may reach nothing but loopback.

Importing this enables the guard. Its name makes each Python that a test starts import it too.
"""

import importlib.machinery
import ipaddress
import sys


def check_host(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        is_allowed = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_allowed = False
    if not is_allowed:
        raise AssertionError(f"the tests may not reach {host}")


def audit_socket_event(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        check_host(arguments[1][0])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        check_host(arguments[0])


def guard_uvloop(cls):
    """uvloop resolves and connects in C, where Python's audit events do not fire."""
    base = cls.__mro__[1]

    def getaddrinfo(loop, host, *arguments, **options):
        check_host(host)
        return base.getaddrinfo(loop, host, *arguments, **options)

    def create_connection(loop, factory, host=None, *arguments, **options):
        check_host(host)
        return base.create_connection(loop, factory, host, *arguments, **options)

    def sock_connect(loop, sock, address):
        audit_socket_event("socket.connect", (sock, address))
        return base.sock_connect(loop, sock, address)

    for method in (getaddrinfo, create_connection, sock_connect):
        setattr(cls, method.__name__, method)


class GuardUvloopOnImport:
    """Importing uvloop here would slow down every Python that a test starts."""

    def find_spec(self, name, path=None, target=None):
        if name != "uvloop" or not (spec := importlib.machinery.PathFinder.find_spec(name, path)):
            return None
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), guard_uvloop(module.Loop))
        return spec


sys.addaudithook(audit_socket_event)
if "uvloop" in sys.modules:
    guard_uvloop(sys.modules["uvloop"].Loop)
else:
    sys.meta_path.insert(0, GuardUvloopOnImport())
