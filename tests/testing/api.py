"""Calls the sandbox's `Service` directly, with no sockets and on simulated time."""

import json

from pagr.testing import INVOICE_ID, PROD_KEY, sample_invoice
from pagr.testing._drawing import draw_stub
from pagr.testing._service import Service
from pagr.testing._timeline import StoppedClock, Timeline

RENDER_PATH = f"/render/{INVOICE_ID}"
TEMPLATE_PATH = f"/templates/{INVOICE_ID}"
# The stopped clock starts at 08:00:00 on this day.
TODAY = "2027-01-15"
TOKEN = "pagrk3vq2xm5a7dzw4hb"


def create_service(seed=1):
    return Service(Timeline(StoppedClock()), draw=draw_stub, seed=seed)


def build_request(path, body=None, *, api_key=PROD_KEY, query=None, method=None):
    """Return the keyword arguments of `Service.handle` and `Service.start`."""
    return {
        "method": method or ("GET" if body is None else "POST"),
        "path": f"/v1{path}",
        "query": query or {},
        "headers": {"Authorization": f"Bearer {api_key}"},
        "body": b"" if body is None else json.dumps(body).encode(),
    }


def fetch_json(service, path, body=None, **options):
    return json.loads(service.handle(**build_request(path, body, **options))[2])


def fetch_status(service, path, body=None, **options):
    return service.handle(**build_request(path, body, **options))[0]


def build_batch(*numbers, **fields):
    return {"documents": [sample_invoice(number) | fields for number in numbers]}


def render_invoices(service, *numbers, **fields):
    return fetch_json(service, RENDER_PATH, build_batch(*numbers, **fields))["documents"][::-1]


def list_documents(service, field="documentName", **query):
    return [item[field] for item in fetch_json(service, "/documents", query=query)["items"]]


def build_filters(*filters):
    """Return the query parameters for tuples of field, operator and value."""
    return {
        f"filters[{index}].{name}": value
        for index, row_filter in enumerate(filters)
        for name, value in zip(["field", "op", "value"], row_filter, strict=True)
    }
