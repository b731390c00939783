"""A client's network settings: either a custom transport, or the TLS context and the proxies."""

import functools
import os
import ssl
from typing import Any

import httpx

from pagr._errors import PagrValueError
from pagr._http.config import ClientConfig
from pagr._redaction import OpaqueStruct
from pagr._serialization import parameters
from pagr._signals import reraise_signal_exception
from pagr._transport.proxies import ProxySelector

_SOCKETLESS_TRANSPORTS = (httpx.MockTransport, httpx.ASGITransport, httpx.WSGITransport)


class NetworkRoute(OpaqueStruct):
    """A TLS context and a proxy. Requests with the same route can share connections."""

    context: ssl.SSLContext | None
    proxy: httpx.Proxy | None


class Network:
    def __init__(self, config: ClientConfig, transport_class: type) -> None:
        self.max_connections = int(
            parameters.format_integer("max_connections", config.max_connections, 1)
        )
        self.transport: Any = config.transport
        self.closed = False
        self._transport_owner: object = None
        if self.transport is not None:
            if not isinstance(self.transport, transport_class):
                actual_class = type(self.transport)
                raise PagrValueError(
                    f"transport must be an httpx.{transport_class.__name__}, "
                    f"got {actual_class.__module__}.{actual_class.__qualname__}"
                )
            if config.proxy is not None or config.verify is not True:
                raise PagrValueError(
                    "verify and proxy cannot be used with transport: configure the transport"
                )
            return
        verify = config.verify
        if not isinstance(verify, bool | str | os.PathLike | ssl.SSLContext):
            raise parameters.build_argument_error(
                "verify", "a bool, the path of a CA file or an SSLContext", verify
            )
        if not isinstance(verify, bool):
            context = verify if isinstance(verify, ssl.SSLContext) else _load_ssl_context(verify)
            verify = _advertise_http1(context)
        self._verify = verify
        self._proxies = ProxySelector(config.proxy)
        self._routes_by_origin: dict[tuple[str, bytes, int | None], NetworkRoute] = {}
        self._shared_routes: dict[tuple[str, bool], NetworkRoute] = {}

    def check_usable(self, owner: object) -> None:
        """Raise unless `owner`, which identifies a process and event loop, may send a request."""
        if self.closed:
            raise PagrValueError("the client is closed; create a new one")
        if self.transport is None or isinstance(self.transport, _SOCKETLESS_TRANSPORTS):
            return
        if self._transport_owner is None:
            self._transport_owner = owner
        elif self._transport_owner != owner:
            raise PagrValueError(
                "transport holds the connections of another process or event loop; "
                "create a new client, or use the default transport"
            )

    def get_route(self, url: httpx.URL) -> NetworkRoute:
        origin = (url.scheme, url.raw_host, url.port)
        if (route := self._routes_by_origin.get(origin)) is None:
            proxy = self._proxies.select_proxy(url)
            uses_tls = url.scheme == "https"
            if proxy and proxy.url.scheme == "https":
                proxy.ssl_context, uses_tls = get_placeholder_ssl_context(), True
            # Redirects can lead to any number of origins. They share routes, to bound the sockets.
            route = NetworkRoute(self._get_ssl_context() if uses_tls else None, proxy)
            route = self._shared_routes.setdefault((url.scheme, proxy is None), route)
            self._routes_by_origin[origin] = route
        return route

    def _get_ssl_context(self) -> ssl.SSLContext:
        if isinstance(self._verify, ssl.SSLContext):
            return self._verify
        return _load_ssl_context(self._verify)


def _load_ssl_context(verify: bool | str | os.PathLike[str]) -> ssl.SSLContext:
    try:
        if isinstance(verify, bool):
            ca_environment = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
            return _get_default_ssl_context(verify, ca_environment)
        location: Any = {"capath" if os.path.isdir(verify) else "cafile": os.fspath(verify)}
        return ssl.create_default_context(**location)
    except OSError as error:
        reraise_signal_exception(error)
        raise PagrValueError(f"verify: cannot load the CA certificates: {error}") from error


@functools.cache
def _get_default_ssl_context(verify: bool, ca_environment: object) -> ssl.SSLContext:
    """Loading the CA bundle is most of the cost of a client, so all clients share it."""
    return _advertise_http1(httpx.create_ssl_context(verify=verify))


def _advertise_http1(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_alpn_protocols(["http/1.1"])
    return context


@functools.cache
def get_placeholder_ssl_context() -> ssl.SSLContext:
    """Return the context that httpcore receives. `start_tls` uses the route's context instead.

    httpcore sets the ALPN protocols for each new connection. On a shared context, that corrupts a
    handshake that another thread is starting. This context trusts no certificate.
    """
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
