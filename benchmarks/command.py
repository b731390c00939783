"""The `pagr` command as a whole process, beside a script that uses csv and httpx directly."""

import csv
import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs

from benchmarks.measure import API_KEY, BASELINE, Sample
from benchmarks.server import TEMPLATE_ID

# Imported by name, since it has no annotations for mypy to follow.
_xlsxwriter = importlib.import_module("xlsxwriter")

# It has no journal, validation or recovery.
_BASELINE_SCRIPT = f"""
import csv, itertools, os, sys, httpx
headers = {{"Authorization": "Bearer " + os.environ["PAGR_API_KEY"]}}
client = httpx.Client(base_url=os.environ["PAGR_BASE_URL"], headers=headers)
for rows in itertools.batched(csv.DictReader(open(sys.argv[1], newline="")), 10):
    for row in rows:
        row.update(Customer={{"Name": row.pop("Customer.Name")}}, Total=float(row["Total"]))
    response = client.post("/v1/render/{TEMPLATE_ID}", json={{"documents": rows}})
    assert len(response.raise_for_status().json()["documents"]) == len(rows)
"""


@attrs.frozen(kw_only=True)
class Command:
    name: str
    # With no rows, the command is `pagr --help`.
    row_count: int = 0
    suffix: str = ".csv"
    is_dry_run: bool = False

    def run_round(self, url: str, directory: Path) -> dict[str, Sample]:
        if not self.row_count:
            return {"pagr": _time_process(["-m", "pagr", "--help"], url)}
        path = directory / f"{self.row_count}{self.suffix}"
        if not path.exists():
            _write_spreadsheet(path, self.row_count)
        arguments = ["-m", "pagr", "run", str(TEMPLATE_ID), str(path)]
        arguments += ["--key=Number", "--journal=journal.db"]
        if self.is_dry_run:
            return {"pagr": _time_process([*arguments, "--dry-run"], url)}
        return {
            BASELINE: _time_process(["-c", _BASELINE_SCRIPT, str(path)], url),
            "pagr": _time_process(arguments, url),
        }


def _write_spreadsheet(path: Path, row_count: int) -> None:
    rows: list[list[object]] = [["Number", "Customer.Name", "Date", "Total"]]
    rows += [[f"A-{n}", f"Café {n}", "2027-01-31", n % 9973 / 100] for n in range(row_count)]
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return
    with _xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)


def _time_process(arguments: list[str], url: str) -> Sample:
    """Exit 0 means that every row was rendered, or is valid. Peak memory is not measured."""
    environment = os.environ | {"PAGR_API_KEY": API_KEY, "PAGR_BASE_URL": url}
    with tempfile.TemporaryDirectory() as directory:
        start_times, wall_start = os.times(), time.perf_counter()
        process = subprocess.run(
            [sys.executable, *arguments], cwd=directory, env=environment, capture_output=True
        )
        end_times, wall_seconds = os.times(), time.perf_counter() - wall_start
    if process.returncode:
        raise RuntimeError(f"{arguments[:3]} failed: {(process.stdout + process.stderr)[-500:]!r}")
    return Sample(sum(end_times[2:4]) - sum(start_times[2:4]), wall_seconds, 0)


COMMANDS = [
    Command(name="pagr --help"),
    Command(name="pagr run, 10 CSV rows", row_count=10),
    Command(name="pagr run, 5,000 CSV rows", row_count=5_000),
    Command(name="pagr run --dry-run, 100,000 CSV rows", row_count=100_000, is_dry_run=True),
    Command(
        name="pagr run --dry-run, 100,000 .xlsx rows",
        row_count=100_000,
        suffix=".xlsx",
        is_dry_run=True,
    ),
]
