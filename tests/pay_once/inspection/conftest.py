import pytest

from pagr.testing import INVOICE_ID
from tests.pay_once import in_process

server, client = in_process.server, in_process.client


@pytest.fixture
def plan_many(client, journal, tmp_path):
    """`plan_many`, with the arguments of the `render_many` fixture."""

    def call(rows, client=client, template=INVOICE_ID, **options):
        usual = {"key": lambda row: row["Number"], "journal": journal, "out_dir": tmp_path / "out"}
        return client.plan_many(template, rows, **usual | options)

    return call
