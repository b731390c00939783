"""The cost of lost requests to a bulk run, in simulated time. The hardware makes no difference."""

import importlib
import logging
import multiprocessing
import random
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# Imported by name, since the tests have no annotations for mypy to follow.
_driver = importlib.import_module("tests.pay_once.simulation.driver")

NAME = "lost requests: 2,000 rows at 1 s a document, 5% of renders lost, simulated time"
_ROW_COUNT, _LOSS_RATE = 2_000, 0.05


def print_results(seed_count: int) -> None:
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        loss_rates = [0] + [_LOSS_RATE] * seed_count
        (clean_seconds, clean_count), *runs = pool.map(
            _simulate_run, range(seed_count + 1), loss_rates
        )
    ratios, counts = [seconds / clean_seconds for seconds, _ in runs], [count for _, count in runs]
    print(f"\n{NAME}, {seed_count} seeds\n\n| | No loss | Median | Worst |\n|---|--:|--:|--:|")
    print(
        f"| Time | {clean_seconds:.0f} s | {statistics.median(ratios):.2f}x | {max(ratios):.2f}x |"
    )
    print(f"| List requests | {clean_count} | {statistics.median(counts):.0f} | {max(counts)} |")


def _simulate_run(seed: int, loss_rate: float) -> tuple[float, int]:
    """Return the simulated seconds and the number of list requests."""
    logging.disable(logging.WARNING)  # Each lost response is a warning.
    simulation, rng = _driver.Simulation(seed), random.Random(seed)
    server, start = simulation.server, simulation.now
    server.render_time = 1
    template_id = server.add_template(name_pattern="Invoice-{{Number}}{{IdempotencyToken}}")
    for _ in range(2 * _ROW_COUNT):  # More than there are requests, even with one row in each.
        if rng.random() < loss_rate:
            server.faults.drop(method="POST", after=rng.random() < 0.5)
        else:
            server.faults.delay(0, method="POST")
    with tempfile.TemporaryDirectory() as directory:
        flow = simulation.create_client().render_many(
            template_id,
            [{"Number": number} for number in range(_ROW_COUNT)],
            key=lambda row: row["Number"],
            journal=Path(directory, "journal.db"),
        )
        report = simulation.run_flow(flow)
    if not (report.ok and len(server.ledger.charges) == _ROW_COUNT):
        raise RuntimeError(f"seed {seed} did not pay for each row exactly once: {report}")
    return simulation.now - start, server.ledger.count("GET", "/v1/documents")
