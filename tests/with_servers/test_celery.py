"""examples/celery_billing.py on real Celery workers, Redis and PostgreSQL."""

import collections
import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import celery
import pytest
import redis

from pagr.testing import INVOICE_ID, sample_invoice
from tests.samples import build_invoices
from tests.with_servers.programs import Redis, execute_sql, wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"
# Short, because these seconds pass in real time.
RENDER_BUDGET, VISIBILITY_TIMEOUT = 4, 8


class Worker:
    """Simulates a machine: it has its own directory and host name, and dies as a whole."""

    def __init__(self, directory, settings, options):
        self.directory = directory
        directory.mkdir()
        command = [sys.executable, "-m", "celery", "--app=celery_billing", "worker", *options]
        command += [f"--hostname=billing@{directory.name}", "--loglevel=INFO"]
        command += ["--without-mingle", "--without-gossip"]
        with open(directory / "log", "wb") as log:
            self._process = subprocess.Popen(
                command, cwd=directory, env=settings, stdout=log, stderr=log, process_group=0
            )

    def read_log(self):
        return (self.directory / "log").read_text()

    def kill(self):
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Cluster:
    def __init__(self, directory, broker, journal):
        self.directory, self.journal, self.workers = directory, journal, []
        # The invoice of each task, and the tasks that Redis dropped.
        self._invoices, self.dropped = {}, []
        self._app = celery.Celery(broker=broker, backend=broker, set_as_current=False)
        self.redis = redis.from_url(broker)
        self._settings = os.environ | {
            "PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{EXAMPLES}",
            "CELERY_BROKER_URL": broker,
            "CELERY_RESULT_BACKEND": broker,
            "BILLING_JOURNAL": journal,
            "BILLING_TEMPLATE": str(INVOICE_ID),
            "BILLING_OUT": "out",
            "BILLING_RENDER_BUDGET": str(RENDER_BUDGET),
            "BILLING_VISIBILITY_TIMEOUT": str(VISIBILITY_TIMEOUT),
        }

    def add_worker(self, *options):
        directory = self.directory / f"machine-{len(self.workers)}"
        self.workers.append(Worker(directory, self._settings, ["--concurrency=2", *options]))
        return self.workers[-1]

    def send_task(self, invoice, task=None):
        task = self._app.send_task("bill", [invoice], task_id=task).id
        self._invoices[task] = invoice
        return task

    def wait_for_outcomes(self, tasks, timeout=60):
        """Wait for each task's last state and result. One that Redis dropped is sent again.

        A worker takes a task from the queue and marks it as unacknowledged in two steps. If it is
        killed between them, the task is gone before any of our code has seen it.
        """
        backend, deadline, outcomes = self._app.backend, time.monotonic() + timeout, []
        for task in tasks:
            idle_polls = 0
            while (meta := backend.get_task_meta(task))["status"] not in ("SUCCESS", "FAILURE"):
                assert time.monotonic() < deadline, (meta, self._count_tasks_in_redis())
                idle_polls = 0 if any(self._count_tasks_in_redis()) else idle_polls + 1
                if idle_polls == 15:
                    self.dropped.append(self.send_task(self._invoices[task], task))
                self._redeliver_tasks()
                time.sleep(0.2)
            outcomes.append((meta["status"], meta["result"]))
        return outcomes

    def _count_tasks_in_redis(self):
        """Return the number of queued tasks, and of unacknowledged ones."""
        return self.redis.pipeline().llen("celery").hlen("unacked").execute()

    def _redeliver_tasks(self):
        """Put the tasks of dead workers back in the queue. Workers do so only every 100 s."""
        # A worker that is killed while it does this keeps the workers' lock for 300 s.
        options = {
            "visibility_timeout": VISIBILITY_TIMEOUT,
            "unacked_mutex_key": "lock of the test",
        }
        with self._app.connection_for_write(transport_options=options) as connection:
            connection.default_channel.qos.restore_visible(num=100, interval=1)

    def count_retries(self):
        """Return the number of retries, by exception class."""
        logs = "".join(worker.read_log() for worker in self.workers)
        return collections.Counter(re.findall(r"retry: Retry in \S+ (\w+)", logs))

    def close(self):
        for worker in self.workers:
            worker.kill()
        self._app.backend.result_consumer.stop()
        self._app.close()
        self.redis.close()


@pytest.fixture
def cluster(sandbox, postgres, tmp_path):
    with (
        Redis() as broker,
        contextlib.closing(
            Cluster(tmp_path, broker.build_url(), postgres.create_journal())
        ) as cluster,
    ):
        yield cluster


def test_celery_pays_once_for_each_of_1000_invoices(cluster, sandbox, postgres, record_property):
    rows, ledger, started_at = build_invoices(1000), sandbox.ledger, time.monotonic()
    sandbox.faults.random(0.2, seed=1)
    tasks = [cluster.send_task(row) for row in rows for _ in range(2)]
    running = collections.deque(cluster.add_worker() for _ in range(3))

    for charges in (100, 250, 400, 550, 700):
        wait_until(lambda n=charges: len(ledger.charges) >= n, 120)
        if charges == 400:
            postgres.stop()
            wait_until(lambda: cluster.count_retries()["JournalError"])
            postgres.start()
        else:
            running.popleft().kill()
            running.append(cluster.add_worker())
    outcomes = cluster.wait_for_outcomes(tasks, 240)

    paid = collections.defaultdict(list)
    for charge in ledger.charges:
        paid[charge.data["Number"]].append(str(charge.document_id))
    saved = collections.defaultdict(set)
    for path in cluster.directory.glob("*/out/*.pdf"):
        saved[path.stem.removeprefix("Invoice-")].add(path.read_bytes())
    client = sandbox.client()
    delivered = [n for n, ids in paid.items() if saved[n] == {client.download_document(ids[0])}]
    records = execute_sql(cluster.journal, "SELECT key, document_id, source FROM pagr_renders")
    figures = {
        "charged twice": sum(len(ids) > 1 for ids in paid.values()),
        "lost": len(rows) - len(delivered),
        "uncertain": sum(document_id is None for _, document_id, _ in records),
        "failed tasks": sum(state != "SUCCESS" for state, _ in outcomes),
    }
    found_count = sum(source == "list" for *_, source in records)
    measured = {
        "seconds": round(time.monotonic() - started_at),
        "renders sent": ledger.count("POST"),
        "charged": len(ledger.charges),
        "found in the list": found_count,
        "dropped by Redis": len(cluster.dropped),
    }
    record_property("1,000 invoices on Celery", figures | measured | cluster.count_retries())
    assert not any(figures.values()), [result for state, result in outcomes if state != "SUCCESS"]
    assert {key: [document_id] for key, document_id, _ in records} == paid
    assert len(cluster.dropped) <= 4, "a killed worker takes at most one task with it"
    assert found_count > 50, "too few responses were lost"
    assert ledger.count("POST") > 1050, "too few requests were lost"


def test_celery_recovers_the_document_of_a_worker_killed_during_its_response(cluster, sandbox):
    sandbox.faults.trickle(30, method="POST")
    first, task = cluster.add_worker(), cluster.send_task(sample_invoice("1"))
    wait_until(lambda: sandbox.ledger.charges)
    first.kill()
    cluster.redis.set("unacked_mutex", "as if the dead worker held it")
    second = cluster.add_worker()
    assert cluster.wait_for_outcomes([task]) == [("SUCCESS", "out/Invoice-1.pdf")]
    (charge,) = sandbox.ledger.charges
    pdf = sandbox.client().download_document(charge.document_id)
    assert (second.directory / "out/Invoice-1.pdf").read_bytes() == pdf


def test_celery_pays_only_for_the_dropped_task_when_all_are_sent_again(cluster, sandbox):
    rows = build_invoices(3)
    first = [cluster.send_task(row) for row in rows]
    cluster.redis.rpop("celery")
    cluster.add_worker()
    cluster.wait_for_outcomes(first[1:])
    assert len(sandbox.ledger.charges) == 2

    again = cluster.wait_for_outcomes([cluster.send_task(row) for row in rows])
    assert again == [("SUCCESS", f"out/Invoice-{row['Number']}.pdf") for row in rows]
    assert len(sandbox.ledger.charges) == 3


def test_celery_retries_a_soft_time_limit_but_not_invalid_data(cluster, sandbox):
    sandbox.faults.trickle(30, method="POST")
    cluster.add_worker("--soft-time-limit=2")
    assert cluster.wait_for_outcomes([cluster.send_task(sample_invoice("1"))])[0][0] == "SUCCESS"
    assert cluster.count_retries()["SoftTimeLimitExceeded"] >= 1

    ((state, error),) = cluster.wait_for_outcomes([cluster.send_task({"Number": "2"})])
    assert (state, type(error).__name__) == ("FAILURE", "RenderFailedError")
    assert len(sandbox.ledger.charges) == 1
    assert sandbox.ledger.count("POST") == 2
