"""A pytest plugin that runs the pay-once tests on PostgreSQL instead of SQLite.

python -m pytest -p tests.with_servers.postgres_journal tests/pay_once
"""

import pytest

from tests.with_servers.programs import Postgres, execute_sql


@pytest.fixture(scope="session")
def journal_server():
    with Postgres() as server:
        yield server
        tables = execute_sql(
            server.build_url(), "SELECT 1 FROM pg_class WHERE relname = 'pagr_renders'"
        )
        assert tables, "no test used a PostgreSQL journal"


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef, request):
    """A conftest's fixture wins over a plugin's, so its value is replaced instead."""
    value = yield
    if fixturedef.argname in ("journal", "create_journal"):
        create_journal = request.getfixturevalue("journal_server").create_journal
        value = create_journal() if fixturedef.argname == "journal" else create_journal
        fixturedef.cached_result = (value, *fixturedef.cached_result[1:])
    return value
