import multiprocessing

import pytest

from tests.with_servers.programs import PgBouncer, Postgres

# The children of a fork server start quickly, and share no thread or socket with the sandbox.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "tests.with_servers.test_postgres",
        "pagr._pay_once.render_once",
        "pagr._pay_once.journal.postgres",
    ]
)


@pytest.fixture(scope="session")
def _postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(_postgres):
    """A running server. A test may stop it."""
    _postgres.start()
    return _postgres


@pytest.fixture
def pgbouncer(postgres):
    with PgBouncer(postgres) as server:
        yield server


@pytest.fixture
def start_process():
    processes = []

    def start(function, *arguments):
        processes.append(PROCESSES.Process(target=function, args=arguments))
        processes[-1].start()
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.join()


def pytest_terminal_summary(terminalreporter):
    """Show what passing tests have measured, which xdist would hide if they printed it."""
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.line(f"{name}: {value}")
