"""No key is charged twice and no document is lost, at whichever point a real client stops."""

import asyncio
import collections
import contextlib
import itertools
import random
import signal
import subprocess
import sys
import threading
import time

import pytest

import pagr
from pagr._pay_once.lease import Lease
from pagr._transport.driver import Driver
from pagr.testing import INVOICE_ID
from pagr_async._driver import Driver as AsyncDriver
from tests.samples import build_invoices


class Crash(BaseException):
    pass


@contextlib.contextmanager
def inject_crash(crash_point, *, runs_cleanup=False):
    """Crash a client just before or after an effect: a transaction, a request or a file write.

    `runs_cleanup` imitates Ctrl-C instead of SIGKILL. Yields the set of drivers that have crashed.
    """
    points, crashed_drivers = itertools.count(), set()
    execute_sync, execute_async = Driver._execute_effect, AsyncDriver._execute_effect

    def crash_if_due(driver):
        if next(points) == crash_point or driver in crashed_drivers:
            crashed_drivers.add(driver)
            raise Crash

    def execute_effect(driver, *arguments):
        crash_if_due(driver)
        result = execute_sync(driver, *arguments)
        crash_if_due(driver)
        return result

    async def execute_effect_async(driver, *arguments):
        crash_if_due(driver)
        result = await execute_async(driver, *arguments)
        crash_if_due(driver)
        return result

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Crash):
        patch.setattr(Driver, "_execute_effect", execute_effect)
        patch.setattr(AsyncDriver, "_execute_effect", execute_effect_async)
        if not runs_cleanup:
            patch.setattr(Lease, "abandon", lambda *arguments, **options: None)
        existing_threads = set(threading.enumerate())
        try:
            yield crashed_drivers
        finally:
            for thread in set(threading.enumerate()) - existing_threads:
                if thread.name == "pagr-worker":
                    thread.join()


def render_rows(client, rows, directory, **options):
    return client.render_many(
        INVOICE_ID,
        rows,
        key=lambda row: row["Number"],
        journal=directory / "journal.db",
        out_dir=directory / "out",
        batch_size=2,
        **options,
    )


def assert_each_row_charged_once(sandbox, report, rows):
    charged_ids = collections.defaultdict(list)
    for charge in sandbox.ledger.charges:
        charged_ids[charge.data["Number"]].append(charge.document_id)
    assert report.ok, str(report)
    assert {entry.key: [entry.document_id] for entry in report.rendered} == charged_ids
    assert len(charged_ids) == len(rows)
    with sandbox.client() as client:
        for entry in report.rendered:
            assert entry.path.read_bytes() == client.download_document(entry.document_id)


@pytest.mark.parametrize(
    ("lost_message", "runs_cleanup", "has_token"),
    [
        pytest.param(None, False, True, marks=pytest.mark.slow),
        ("response", False, True),
        pytest.param(None, True, True, marks=pytest.mark.slow),
        pytest.param("request", False, True, marks=pytest.mark.slow),
        # Without a token to search for, only the journal prevents a second charge.
        (None, False, False),
        pytest.param("response", True, False, marks=pytest.mark.slow),
    ],
)
def test_render_many_resumes_after_a_crash_at_every_effect(
    client_factory, sandbox, tmp_path, lost_message, runs_cleanup, has_token
):
    if not has_token:
        sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")

    def run_new_client(**options):
        client = client_factory.create_sandbox_client(sandbox, render_budget=0.2, timeout=10)
        return render_rows(client, rows, directory, unique_names=not has_token, **options)

    for crash_point in itertools.count():
        # New keys each time, or the run would find the previous iteration's documents.
        rows = build_invoices(1 if lost_message else 3, start=1000 + 3 * crash_point)
        directory = tmp_path / str(crash_point)
        if lost_message:
            sandbox.faults.drop(method="POST", after=lost_message == "response")
        with inject_crash(crash_point, runs_cleanup=runs_cleanup) as crashed_drivers:
            run_new_client(concurrency=1)
        # A request that was sent must arrive before the clock advances past its deadline.
        with sandbox.client() as client:
            client.get_status()
            client.get_status()
        if crash_point % 4:  # Most restarts come after the deadline, which needs fewer polls.
            sandbox.advance(100)
        assert_each_row_charged_once(sandbox, run_new_client(), rows)
        sandbox.ledger.charges.clear()
        sandbox.advance(200)
        if not crashed_drivers:
            break
    assert crash_point > 20


def add_random_faults(faults, rng):
    for _ in range(8):
        target = {"method": rng.choice(["POST", "POST", "GET"]), "after": rng.random() < 0.5}
        match rng.choice(["rate limit", "gateway", "delay", "drop", "truncate"]):
            case "rate limit":
                faults.fail(429, method=target["method"])
            case "gateway":
                faults.fail(rng.choice([200, 403, 500, 504]), "<html>", **target)
            case "delay":
                faults.delay(rng.uniform(0.5, 3.9), **target)
            case "drop":
                faults.drop(**target)
            case "truncate":
                faults.truncate(**target)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 12))]
)
def test_render_many_resumes_after_random_faults_and_crashes(
    client_factory, sandbox, tmp_path, seed
):
    rng, rows, report = random.Random(seed), build_invoices(12, start=10), None
    sandbox.skew_clock(rng.choice([0, 7200, -7200]))
    add_random_faults(sandbox.faults, rng)
    crash_points = [rng.randrange(120) for _ in range(3)]
    for crash_point in [*crash_points, *[None] * 9]:
        client = client_factory.create_sandbox_client(sandbox, render_budget=4, timeout=0.25)
        with inject_crash(crash_point), contextlib.suppress(pagr.PagrError):
            report = render_rows(client, rng.sample(rows, len(rows)), tmp_path)
        if report is not None and report.ok:
            break
    sandbox.faults.clear()
    sandbox.advance(100)
    assert_each_row_charged_once(sandbox, report, rows)


PROGRAM = """
import asyncio, signal, sys, pagr, pagr_async
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.
client_kind, url, template_id, directory = sys.argv[1:]
package = pagr if client_kind == "sync" else pagr_async
report = package.PagrApiClient("pagr_prod_x", url, render_budget=0.5).render_many(
    template_id,
    [{"Number": str(n), "Customer": "c", "Lines": [], "Total": 1} for n in range(10, 40)],
    key=lambda row: row["Number"],
    journal=f"{directory}/journal.db",
    out_dir=f"{directory}/out",
    batch_size=2,
)
sys.exit(not (report if client_kind == "sync" else asyncio.run(report)).ok)
"""


@pytest.fixture
def start_program(client_factory, sandbox, tmp_path):
    sandbox.faults.delay(0.05, method="POST", times=999)
    arguments = [client_factory.name, sandbox.url, str(INVOICE_ID), str(tmp_path)]
    command = [sys.executable, "-c", PROGRAM, *arguments]
    return lambda: subprocess.Popen(command, stderr=subprocess.DEVNULL)


def get_charged_numbers(sandbox):
    return sorted(int(charge.data["Number"]) for charge in sandbox.ledger.charges)


@pytest.mark.slow
def test_render_many_resumes_after_sigkill_and_sigint(start_program, sandbox, tmp_path):
    signals_by_charge_count = {3: signal.SIGKILL, 10: signal.SIGINT, 17: signal.SIGKILL}
    for charge_count, signal_number in signals_by_charge_count.items():
        with start_program() as process:
            while len(sandbox.ledger.charges) < charge_count and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(signal_number)
        assert process.returncode == -signal_number
    assert start_program().wait() == 0
    assert len(list(tmp_path.glob("out/*.pdf"))) == 30
    assert get_charged_numbers(sandbox) == list(range(10, 40))


def test_render_many_in_two_processes_shares_one_journal(start_program, sandbox, tmp_path):
    processes = [start_program() for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(list(tmp_path.glob("out/*"))) == 30
    assert get_charged_numbers(sandbox) == list(range(10, 40))


def test_render_many_resumes_after_cancellation(sandbox, tmp_path):
    async def cancel_and_resume():
        async with sandbox.async_client() as client:
            task = asyncio.create_task(render_rows(client, rows, tmp_path))
            while sandbox.ledger.count("POST") < 3:
                await asyncio.sleep(0.002)
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()
            assert len(asyncio.all_tasks()) == 1
            return await render_rows(client, rows, tmp_path)

    rows = build_invoices(30, start=10)
    sandbox.faults.delay(50, method="POST", times=2)
    assert_each_row_charged_once(sandbox, asyncio.run(cancel_and_resume()), rows)
