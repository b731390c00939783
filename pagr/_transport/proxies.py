"""Chooses the proxy for a URL, from the `proxy` argument or else the environment."""

import importlib.util
import ipaddress
import re
import urllib.request

import httpx

from pagr._errors import PagrValueError
from pagr._serialization import parameters

_PROXY_SETTING = "proxy (or HTTPS_PROXY, HTTP_PROXY or ALL_PROXY)"
_NO_PROXY_ENTRY = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?P<host>\[.*\]|[^:]*)(?::(?P<port>[0-9]{1,5}))?/?"
)


class ProxySelector:
    def __init__(self, proxy: str | None) -> None:
        self._urls_by_scheme = urllib.request.getproxies() if proxy is None else {"all": proxy}

    def select_proxy(self, url: httpx.URL) -> httpx.Proxy | None:
        if not (self._urls_by_scheme.get(url.scheme) or self._urls_by_scheme.get("all")):
            return None
        entries = self._urls_by_scheme.get("no", "").lower().replace(",", " ").split()
        if any(_matches_no_proxy_entry(entry, url) for entry in entries):
            return None
        proxy = _parse_proxy(self._urls_by_scheme.get(url.scheme) or self._urls_by_scheme["all"])
        if proxy is None:
            raise PagrValueError(f"{_PROXY_SETTING} must have the form http://host:port")
        if proxy.url.scheme.startswith("socks") and not importlib.util.find_spec("socksio"):
            raise PagrValueError(
                f"{_PROXY_SETTING} is a SOCKS proxy, which needs `pip install socksio`"
            )
        return proxy


def _parse_proxy(value: object) -> httpx.Proxy | None:
    """Return None if `value` is invalid. An exception could expose the proxy's password."""
    try:
        text = parameters.validate_text("proxy", value).strip()
        proxy = httpx.Proxy(text if "://" in text else f"http://{text}")
    except ValueError, httpx.InvalidURL:
        return None
    return proxy if proxy.url.raw_host and 0 <= (proxy.url.port or 0) < 65536 else None


def _matches_no_proxy_entry(entry: str, url: httpx.URL) -> bool:
    """Return whether a `NO_PROXY` entry matches `url`, by the rules of either httpx or curl."""
    host = url.raw_host.decode().lower().rstrip(".")
    if _is_in_network(host, entry):
        return True
    if not (parts := _NO_PROXY_ENTRY.fullmatch(entry)):
        return False
    port = url.port or (443 if url.scheme == "https" else 80)
    if parts["scheme"] not in (None, "all", url.scheme) or int(parts["port"] or port) != port:
        return False
    if parts["host"] == "*" or (parts["scheme"] and not parts["host"]):
        return True
    name = parts["host"].strip("[]").lstrip("*").strip(".")
    return _is_in_network(host, name) or any(
        f".{hostname}".endswith(f".{name}") for hostname in (host, url.host)
    )


def _is_in_network(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False
