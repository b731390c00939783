"""The service's health and version."""

from typing import Literal

from pagr._generated import api
from pagr._http.effects import Flow
from pagr._http.request import send_request
from pagr._http.session import Session


def get_status(session: Session, *, timeout: float | None = None) -> Flow[Literal[True]]:
    """Return True if the service is healthy, or else raise a `PagrError`. This is free."""
    yield from send_request(session, api.get_status.build_request(), timeout)
    return True


def get_version(session: Session, *, timeout: float | None = None) -> Flow[str | None]:
    """Return the service's version, or None if it reports none. This is free."""
    service_version = yield from send_request(session, api.get_version.build_request(), timeout)
    return service_version.version
