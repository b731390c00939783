"""How the journal scales with workers, keys and documents: `python -m benchmarks.journal_scale`."""

import contextlib
import functools
import importlib
import logging
import multiprocessing
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier

import pagr
from benchmarks.journals import copy_record
from pagr.testing import INVOICE_ID, PROD_KEY, Sandbox, sample_invoice

# Imported by name, since the tests have no annotations for mypy to follow.
_programs = importlib.import_module("tests.with_servers.programs")
_proxy = importlib.import_module("tests.with_servers.proxy")

ROUND_TRIP_SECONDS, WORKER_COUNT, WORKER_SECONDS = 0.010, 16, 5.0
KEY_COUNTS, CHANGED_FILE_COUNT = (1000, 1_000_000), 50
DOCUMENT_COUNT, BATCH_SIZE = 100_000, 1000

# What was measured, and the result.
type Row = tuple[str, str]


def measure_workers() -> Iterator[Row]:
    rates = []
    with (
        multiprocessing.Manager() as manager,
        _programs.Postgres() as postgres,
        _proxy.Proxy(postgres.port, ROUND_TRIP_SECONDS) as proxy,
        Sandbox() as sandbox,
    ):
        for count in (1, WORKER_COUNT):
            run = functools.partial(
                _run_worker,
                url=sandbox.url,
                journal=proxy.rewrite_url(postgres.create_journal()),
                barrier=manager.Barrier(count),
            )
            with ProcessPoolExecutor(count) as executor:
                rates.append(sum(executor.map(run, [f"{count}-{n}" for n in range(count)])))
    yield (
        f"`render_once` in {WORKER_COUNT} processes against 1, 10 ms from PostgreSQL",
        f"{rates[1] / rates[0]:.1f}x ({rates[1]:.0f} and {rates[0]:.0f} calls a second)",
    )


def _run_worker(prefix: str, *, url: str, journal: str, barrier: Barrier) -> float:
    """Return the calls per second."""
    with pagr.PagrApiClient(PROD_KEY, url, proxy="") as client:

        def render(key: str) -> None:
            result = client.render_once(INVOICE_ID, sample_invoice(key), key=key, journal=journal)
            result.raise_if_failed()

        for step in ("import", "connect"):
            render(f"{prefix}-{step}")
            barrier.wait(120)
        call_count, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < WORKER_SECONDS:
            render(f"{prefix}-{call_count}")
            call_count += 1
        return call_count / elapsed


def measure_key_counts(directory: Path) -> Iterator[Row]:
    journal, output_directory = directory / "keys.db", directory / "out"
    listings, reruns = [], []
    with Sandbox() as sandbox:
        client = sandbox.client()
        keys = [f"row-{number}" for number in range(CHANGED_FILE_COUNT)]
        rerun = functools.partial(_render_keys, client, keys, journal, output_directory)
        rerun()
        for path in output_directory.iterdir():
            path.write_bytes(path.read_bytes() + b"% signed\n")
        for key_count in KEY_COUNTS:
            _add_keys(journal, key_count)
            listing = _time_call(lambda: list(client.iter_journal(journal, status="uncertain")))
            listings.append(f"{listing:.1f} ms with {key_count:,} keys")
            reruns.append(f"{_time_call(rerun):.0f} ms with {key_count:,} keys")
        if len(sandbox.ledger.charges) != CHANGED_FILE_COUNT:
            raise RuntimeError("a rerun was charged")
    yield '`iter_journal(status="uncertain")` with no results, SQLite', "; ".join(listings)
    yield f"A rerun with {CHANGED_FILE_COUNT} changed files, SQLite", "; ".join(reruns)


def _add_keys(path: Path, key_count: int) -> None:
    """Copy one record, each time with another key, document and file, up to `key_count` keys."""
    expressions = {
        "key": "printf('%07d', n)",
        "document_id": "printf('%08x-0000-4000-8000-%012x', n, n)",
        "sha256": "printf('%064x', n)",
    }
    with contextlib.closing(sqlite3.connect(path)) as connection:
        ((count,),) = connection.execute("SELECT count(*) FROM pagr_renders")
    copy_record(path, "row-0", range(count, key_count), expressions)


def _time_call(function: Callable[[], object]) -> float:
    """Return the milliseconds of the fastest of five calls."""
    durations = []
    for _ in range(5):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations) * 1000


def measure_windows(directory: Path) -> Iterator[Row]:
    journal, keys = directory / "windows.db", ["first", "last"]
    with Sandbox() as sandbox:
        client = sandbox.client()
        sandbox.set_name_pattern(INVOICE_ID, "Invoice-{{Number}}")  # A token would decide them.

        def lose_response(key: str) -> None:
            sandbox.advance(3600)
            sandbox.faults.drop(method="POST", after=True)
            _render_keys(client, [key], journal)
            sandbox.advance(3600)

        def count_list_requests(function: Callable[[], int]) -> int:
            count = sandbox.ledger.count("GET", "/v1/documents")
            if function() != len(keys):
                raise RuntimeError("the keys are not uncertain")
            return sandbox.ledger.count("GET", "/v1/documents") - count

        _render_keys(client, ["observed"], journal)
        lose_response(keys[0])
        for _ in range(DOCUMENT_COUNT // BATCH_SIZE):
            client.render_batch(INVOICE_ID, [sample_invoice()] * BATCH_SIZE).raise_if_failed()
        lose_response(keys[1])
        rerun = count_list_requests(lambda: len(_render_keys(client, keys, journal).uncertain))
        listing = count_list_requests(
            lambda: len(list(client.iter_journal(journal, status="uncertain")))
        )
    yield (
        f"Two uncertain keys with {DOCUMENT_COUNT:,} documents between them",
        f"{rerun} list requests for a rerun, {listing} for `iter_journal`",
    )


def _render_keys(
    client: pagr.PagrApiClient, keys: list[str], journal: Path, output_directory: Path | None = None
) -> pagr.RunReport:
    return client.render_many(
        INVOICE_ID,
        [sample_invoice(key) for key in keys],
        key=lambda row: row["Number"],
        journal=journal,
        out_dir=output_directory,
    )


def main() -> None:
    logging.getLogger("pagr").setLevel(logging.ERROR)
    print("| Work | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for rows in (
            measure_workers(),
            measure_key_counts(Path(name)),
            measure_windows(Path(name)),
        ):
            for work, result in rows:
                print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    main()
