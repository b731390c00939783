"""`pagr check`: tests what the SDK assumes about the service, one line for each assumption.

The output is meant for a bug report. So no line quotes a name, a message or any other value from
a response, apart from numbers and protocol identifiers, such as field names and error codes.
"""

import collections
import platform
from collections.abc import Iterator
from uuid import UUID

import attrs

import pagr
from pagr._cli.check import document_list, names, renders, responses
from pagr._cli.check.probe import CheckResult, Probe
from pagr._cli.check.sample import SampleRenderer
from pagr._cli.output import ExitCode, Output
from pagr._generated.api import DEFAULT_BASE_URL

_LABELS = {"passed": "ok", "failed": "FAILED", "not_tested": "not tested"}


def check_service(client: pagr.PagrApiClient, output: Output, template_id: UUID) -> ExitCode:
    probe = Probe(client)
    responses.require_template(probe, template_id)
    environment = {
        "sdk": pagr.__version__,
        "python": platform.python_version(),
        "server": "hosted" if probe.session.base_url == DEFAULT_BASE_URL else "other",
        "key": str(probe.session.environment or "unknown"),
    }
    output.print_line(", ".join(f"{name}: {value}" for name, value in environment.items()))
    results = []
    for result in _iter_checks(probe, template_id):
        results.append(result)
        detail = f": {result.detail}" if result.detail else ""
        output.print_line(f"{_LABELS[result.status]:<11} {result.name}{detail}")

    counts = collections.Counter[str](result.status for result in results)
    if counts["failed"]:
        exit_code = ExitCode.NOT_OK
    else:
        exit_code = ExitCode.FAILURE if probe.failure_count else ExitCode.OK
    totals = {status: counts[status] for status in _LABELS}
    output.print_result(
        {
            "ok": not exit_code,
            **environment,
            **totals,
            "lines": [attrs.asdict(result) for result in results],
        },
        [", ".join(f"{count} {status.replace('_', ' ')}" for status, count in totals.items())],
    )
    return exit_code


def _iter_checks(probe: Probe, template_id: UUID) -> Iterator[CheckResult]:
    yield from responses.iter_checks(probe, template_id)
    # Before the lists, so that a new organisation has documents to filter and sort.
    renderer = SampleRenderer(probe, template_id)
    yield from renders.iter_checks(renderer)
    yield from names.iter_checks(renderer)
    yield from responses.iter_document_checks(probe)
    yield from document_list.iter_checks(probe)
