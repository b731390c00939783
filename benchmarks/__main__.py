"""Times each client in turn over TLS on loopback, and prints the medians as a Markdown table."""

import argparse
import contextlib
import os
import platform
import re
import ssl
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import attrs
import certifi
import trustme

from benchmarks import calls, cold_start, command, lost_requests, measure, pay_once
from benchmarks.journals import Journals, has_postgres
from benchmarks.measure import BASELINE, MB, Sample, Workload
from benchmarks.server import ServerConfig, run_server


def main() -> None:
    options = _parse_arguments()
    is_selected = re.compile(options.pattern).search
    workloads = [w for w in calls.WORKLOADS + pay_once.WORKLOADS if is_selected(w.name)]
    commands = [each for each in command.COMMANDS if is_selected(each.name)]
    if options.list:
        other_names = [each.name for each in commands]
        other_names += filter(is_selected, [cold_start.NAME, lost_requests.NAME])
        print(*(workload.name for workload in workloads), *other_names, sep="\n")
        return
    if any(workload.journal == "postgres" for workload in workloads) and not has_postgres():
        print("The PostgreSQL server is not installed, so its workloads are skipped.")
        workloads = [workload for workload in workloads if workload.journal != "postgres"]
    os.environ["no_proxy"], tempfile.tempdir = "*", options.directory
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {options.rounds} rounds\n")
    print("| Workload | Client | CPU, ms | Speedup | Wall time, ms | Speedup | Peak, MB |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tls_context, journals = _create_tls_context(directory), Journals(directory, stack)
        for workload in workloads:
            with run_server(workload.server, tls_context) as url:
                round_count = min(options.rounds, workload.max_rounds)
                rounds = [_run_round(workload, url, journals) for _ in range(round_count)]
            _print_medians(workload.name, rounds)
        for each in commands:
            with run_server(ServerConfig(rendered_count=0), tls_context) as url:
                rounds = [each.run_round(url, directory) for _ in range(min(options.rounds, 3))]
            _print_medians(each.name, rounds)
        if is_selected(cold_start.NAME):
            with run_server(ServerConfig(), tls_context) as url:
                rounds = [
                    cold_start.run_round(url, directory) for _ in range(1 + 2 * options.rounds)
                ]
            _print_medians(cold_start.NAME, rounds[1:])  # The first round compiles the bytecode.
    if is_selected(lost_requests.NAME):
        lost_requests.print_results(options.seeds)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex that selects workloads")
    parser.add_argument("--list", action="store_true", help="list the workloads and exit")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seeds", type=int, default=20, help="simulations with lost requests")
    parser.add_argument("--directory", default="/var/tmp", help="for journals and output files")
    options = parser.parse_args()
    options.directory = os.path.abspath(options.directory)
    if sys.platform == "linux":
        command = ["stat", "--file-system", "--format=%T", options.directory]
        if subprocess.check_output(command, text=True).strip() == "tmpfs":
            parser.error(f"--directory must be on a disk, but {options.directory} is a tmpfs")
    return options


def _create_tls_context(directory: Path) -> ssl.SSLContext:
    """Return the server's context, and add its CA to the bundle that every client loads."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    bundle_path = directory / "ca.pem"
    bundle_path.write_bytes(Path(certifi.where()).read_bytes() + authority.cert_pem.bytes())
    os.environ["SSL_CERT_FILE"] = str(bundle_path)
    return context


def _run_round(workload: Workload, url: str, journals: Journals) -> dict[str, Sample]:
    samples = {}
    for client_name in workload.clients:
        reference = workload.reference
        variants = {f"{client_name}, {reference.name}": reference} if reference else {}
        for label, variant in (variants | {client_name: workload}).items():
            journal = journals.get_location(variant.journal, url)
            samples[label] = measure.take_sample(variant, client_name, url=url, journal=journal)
    return samples


def _print_medians(title: str, rounds: list[dict[str, Sample]]) -> None:
    """A speedup is over the baseline, or else over the same client's reference workload."""
    medians = {
        label: _compute_median([samples[label] for samples in rounds]) for label in rounds[0]
    }
    for label, sample in medians.items():
        references = (
            s for name, s in medians.items() if name == BASELINE or name.startswith(f"{label}, ")
        )
        reference = next(references, sample)
        cpu = _format_cells(sample.cpu_seconds, reference.cpu_seconds)
        wall = _format_cells(sample.wall_seconds, reference.wall_seconds)
        print(f"| {title} | {label} | {cpu} | {wall} | {sample.peak_bytes / MB:.0f} |", flush=True)
        title = ""


def _compute_median(samples: list[Sample]) -> Sample:
    return Sample(*map(statistics.median, zip(*map(attrs.astuple, samples), strict=True)))


def _format_cells(seconds: float, reference_seconds: float) -> str:
    speedup = "" if seconds == reference_seconds else f"{reference_seconds / seconds:.2f}x"
    return f"{seconds * 1000:,.3f} | {speedup}"


main()
