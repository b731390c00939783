import itertools

import pytest

from pagr.testing import INVOICE_ID, sample_invoice


@pytest.fixture
def call_options():
    """The default keywords of the `render_once` and `render_many` fixtures."""
    return {}


@pytest.fixture
def render_many(client, journal, tmp_path, call_options):
    """Calls `render_many`, keyed by `Number`, with an `out_dir`."""

    def call(rows, client=client, template=INVOICE_ID, **options):
        defaults = {
            "key": lambda row: row["Number"],
            "journal": journal,
            "out_dir": tmp_path / "out",
        }
        return client.render_many(template, rows, **defaults | call_options | options)

    return call


@pytest.fixture
def render_once(client, journal, call_options):
    """Calls `render_once`, by default with invoice 1 under the key `k`."""

    def call(data=None, client=client, template=INVOICE_ID, **options):
        options = {"key": "k", "journal": journal} | call_options | options
        return client.render_once(template, data or sample_invoice("1"), **options)

    return call


@pytest.fixture
def create_journal(tmp_path):
    """For a test that needs several journals."""
    numbers = itertools.count()
    return lambda: tmp_path / f"journal-{next(numbers)}.db"


@pytest.fixture
def without_token(server):
    """Removes the idempotency token from the invoice template."""
    server.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")


@pytest.fixture
def unique_names(without_token, call_options):
    call_options["unique_names"] = True


@pytest.fixture(params=[True, False], ids=["token", "no token"])
def has_token(request):
    if not request.param:
        request.getfixturevalue("without_token")
    return request.param


@pytest.fixture(params=["token", "unique names"])
def identifiable(request):
    """Runs a test under each of the two ways to identify a document."""
    if request.param == "unique names":
        request.getfixturevalue("unique_names")
