"""Every use of a private attribute of httpx or httpcore. No other module has one.

Assigning to a renamed attribute would have no effect and raise nothing, so each new client calls
`check_private_attributes` first.
"""

import contextlib
from typing import Any

import httpcore
import httpx

from pagr._errors import PagrError


def check_private_attributes(transport: object) -> None:
    """Raise `PagrError` unless every attribute that this module uses exists.

    `transport` is a new `HTTPTransport` or `AsyncHTTPTransport`.
    """
    origin = httpcore.Origin(b"http", b"localhost", 80)
    owners: list[tuple[object, list[str]]] = [
        (transport, ["_pool"]),
        (getattr(transport, "_pool", None), ["_network_backend", "_optional_thread_lock"]),
    ]
    if isinstance(transport, httpx.AsyncBaseTransport):
        owners += [
            (httpcore.AsyncHTTPConnection(origin), ["_request_lock", "_connection"]),
            (
                httpcore.AsyncHTTP11Connection(origin, httpcore.AsyncNetworkStream()),
                ["_state_lock"],
            ),
        ]
    for owner, names in owners:
        for name in names:
            if not hasattr(owner, name):
                raise PagrError(
                    f"pagr-client does not support httpx {httpx.__version__} with httpcore "
                    f"{httpcore.__version__}: {type(owner).__name__}.{name} is missing. Upgrade "
                    "pagr-client, install httpx 0.29 with httpcore 1.0, or pass a transport."
                )


def replace_pool(transport: Any, pool: object) -> None:
    """Make `transport` pass its requests to `pool` instead of httpcore's connection pool."""
    transport._pool = pool


def replace_network_backend(transport: Any, backend: object) -> None:
    """Make the pool of `transport`, which one request uses at a time, connect through `backend`."""
    transport._pool._network_backend = backend
    # If a signal handler raised while this lock was held, httpcore's cleanup would deadlock on it.
    transport._pool._optional_thread_lock = contextlib.nullcontext()


class LockFreeAsyncConnection(httpcore.AsyncHTTPConnection):
    """httpcore's connection without its two locks, for use by one request at a time.

    The locks are anyio's. They cost three loop iterations per request, and the first request
    imports anyio's backend for them. httpcore creates the inner connection during a request, so
    that one's lock is replaced on assignment.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_request_lock":
            value = contextlib.nullcontext()
        elif name == "_connection" and value is not None:
            value._state_lock = contextlib.nullcontext()
        super().__setattr__(name, value)
