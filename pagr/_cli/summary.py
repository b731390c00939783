"""Presents a run's report or plan, with each document located by its line or row in the input."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from pagr import PlanEntry, RunEntry, RunPlan, RunReport
from pagr._cli.output import Output
from pagr._cli.rows import Rows

type _Entry = RunEntry | PlanEntry

_MAX_REASONS = 20
_MAX_ROWS_PER_REASON = 5
_REVISION_ADVICE = (
    "To issue corrections, put only the corrected rows in a file, and run it with the next "
    "--revision, such as --revision 2."
)


def is_ok(result: RunReport | RunPlan) -> bool:
    """A run with a test key is a preview, so it fails if production would reject a row."""
    return result.ok and not result.rejected_in_production


def describe_unknown_columns(rows: Rows) -> str:
    names = ", ".join(rows.unknown_columns)
    return f"These columns are not in the template's sample data, and are sent as text: {names}"


def build_json(result: RunReport | RunPlan, rows: Rows) -> dict[str, Any]:
    data: dict[str, Any] = result.to_dict()
    entries: Sequence[_Entry] = result.entries
    for entry, fields in zip(entries, data["entries"], strict=True):
        fields |= {"line": rows.line_numbers[entry.index], "reason": _get_reason(entry, rows)}
    return data | {"ok": is_ok(result), "unknown_columns": rows.unknown_columns}


def write_csv(report: RunReport, rows: Rows, path: str) -> None:
    rejected = [attrs.evolve(entry, reason=_get_reason(entry, rows)) for entry in report.rejected]
    attrs.evolve(report, rejected=rejected).write_csv(
        path, extra_columns={"line": lambda entry: rows.line_numbers[entry.index]}
    )


def print_summary(output: Output, result: RunReport | RunPlan, rows: Rows) -> None:
    if output.is_json:
        return
    lines = (
        _format_plan(result, rows) if isinstance(result, RunPlan) else _format_report(result, rows)
    )
    for line in lines:
        output.print_line(line)


def _format_report(report: RunReport, rows: Rows) -> Iterator[str]:
    reused_count = sum(entry.reused for entry in report.rendered)
    counts = [
        f"{len(report.rendered)} rendered"
        + (f" ({reused_count} by an earlier run)" if reused_count else ""),
        f"{len(report.rejected)} rejected",
        f"{len(report.uncertain)} uncertain",
        f"{len(report.pending)} pending",
    ]
    if report.purged:
        counts.append(f"{len(report.purged)} purged")
    yield from _format_counts(report, rows, counts)
    if report.charged:
        yield f"charged for {report.charged} document(s), {report.charged_pages} page(s)"
    else:
        yield "charged for nothing"
    if in_doubt_count := sum(entry.charged is None for entry in report.entries):
        yield f"and possibly for {in_doubt_count} uncertain document(s)"
    if len(report.versions) > 1:
        yield f"template versions: {', '.join(map(str, report.versions))}"
    if report.stopped_by == "max_pages":
        yield "Stopped at --max-pages. The same command continues, with a new limit of that size."
    elif report.uncertain and report.stopped_by is None:
        yield "To see the candidate documents: pagr journal list JOURNAL --status uncertain"
    if any(entry.key_conflict for entry in report.rejected):
        yield _REVISION_ADVICE


def _format_plan(plan: RunPlan, rows: Rows) -> Iterator[str]:
    statuses = ("new", "done", "changed", "repeated", "invalid", "uncertain")
    yield from _format_counts(plan, rows, [f"{len(getattr(plan, s))} {s}" for s in statuses])
    if plan.new:
        version = "" if plan.version is None else f" with version {plan.version}"
        yield f"about {plan.estimated_pages} page(s){version}: {plan.estimate_basis}"
    if plan.max_pages is not None:
        outcome = ", so some documents would stay pending" if plan.exceeds_max_pages else ""
        yield f"--max-pages is {plan.max_pages}{outcome}"
    if plan.pages_available is not None:
        outcome = ", which is not enough" if plan.lacks_credit else ""
        yield f"{plan.pages_available} page(s) of credit left{outcome}"
    if any(languages := collections.Counter(rows.languages)):
        counts = (f"{count} {code or 'default'}" for code, count in languages.most_common())
        yield f"languages: {', '.join(counts)}"
    if rows.unknown_columns:
        yield describe_unknown_columns(rows)
    if plan.changed:
        yield _REVISION_ADVICE
    for warning in plan.warnings:
        yield f"warning: {warning}"


def _format_counts(result: RunReport | RunPlan, rows: Rows, counts: list[str]) -> Iterator[str]:
    """Yield a line of counts, and then a line for each distinct reason, with its first rows."""
    production_count = len(result.rejected_in_production)
    suffix = f"; production would reject {production_count}" if production_count else ""
    yield ", ".join(counts) + suffix

    groups = collections.defaultdict[str, list[_Entry]](list)
    entries: Sequence[_Entry] = result.entries
    for entry in entries:
        if entry.reason or entry.status not in ("rendered", "new", "done"):
            status = "" if entry.rejected_in_production else f"{entry.status}: "
            groups[f"{status}{_get_reason(entry, rows)}"].append(entry)
    for reason, group in list(groups.items())[:_MAX_REASONS]:
        shown = group[: 1 if group[0].status == "pending" else _MAX_ROWS_PER_REASON]
        labels = [f"{rows.describe_location(entry.index)}, key {entry.key!r}" for entry in shown]
        if omitted_count := len(group) - len(shown):
            labels.append(f"and {omitted_count} more")
        yield f"  {'; '.join(labels)}: {reason}"
    if len(groups) > _MAX_REASONS:
        yield f"  and {len(groups) - _MAX_REASONS} more reasons, which --json lists"


def _get_reason(entry: _Entry, rows: Rows) -> str | None:
    """The SDK names the first row of a repeated key by its index. Name its line instead."""
    first_index = rows.first_index_by_key.get(entry.key, entry.index)
    if first_index == entry.index or entry.status not in ("rejected", "repeated"):
        return entry.reason
    return f"its key repeats that of {rows.describe_location(first_index)}"
