"""The report of `render_many`."""

import collections
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal, get_args
from uuid import UUID

import attrs

from pagr._generated.models import RenderIssue
from pagr._pay_once.bulk import spreadsheet
from pagr._redaction import redact_text, remove_idempotency_token
from pagr._storage import saving
from pagr._storage.locations import Location, StrPath

Status = Literal["rendered", "rejected", "uncertain", "pending", "purged"]
StopCause = Literal["should_stop", "max_pages", "credit", "outage", "error"]
_MAX_REASONS_SHOWN = 3
_CSV_COLUMNS = (
    "key",
    "index",
    "status",
    "charged",
    "reused",
    "pages",
    "rendered_at",
    "render_seconds",
    "document_id",
    "path",
    "reason",
    "document_name",
    "version",
    "language",
    "issues",
)


@attrs.frozen
class RunEntry:
    """The outcome of one row."""

    key: str
    """Empty if the key function failed on the row."""
    index: int
    """The row's index, from 0."""
    status: Status
    reason: str | None = attrs.field(default=None, repr=False)
    """Why it is not rendered, or what else needs attention. The row's data is redacted."""
    document_id: UUID | None = None
    path: Location | None = None
    """Its file in `out_dir`: a `Path`, or a URL as text."""
    reused: bool = False
    """Whether another call rendered its document, so that it was already there."""
    issues: Sequence[RenderIssue] = attrs.field(default=(), repr=False)
    candidates: Sequence[UUID] = attrs.field(default=(), repr=False)
    """For an uncertain row, the stored documents that could be its own."""
    charged: bool | None = False
    """Whether this call was charged for it. None if this call sent it and it is uncertain."""
    pages: int | None = None
    """Its document's page count. None if release 0.1.0 rendered it."""
    rendered_at: datetime | None = attrs.field(default=None, repr=False)
    """None if release 0.1.0 rendered it."""
    render_seconds: float | None = attrs.field(default=None, repr=False)
    """How long the server took to render it. None if release 0.1.0 rendered it."""
    document_name: str | None = attrs.field(default=None, repr=False, kw_only=True)
    """The server's name. None for a reused document if its data cannot rebuild the name."""
    version: int | None = attrs.field(default=None, kw_only=True)
    """Its template version."""
    language: str | None = attrs.field(default=None, kw_only=True)
    """The language that was requested for it."""
    key_conflict: bool = attrs.field(default=False, repr=False, kw_only=True)
    """Whether it is rejected because its key was sent with other data."""
    file_differs: bool = attrs.field(default=False, repr=False, kw_only=True)
    """Whether the file at `path` is not the server's PDF, and was kept."""
    rejected_in_production: bool = attrs.field(default=False, repr=False, kw_only=True)
    """Whether a test key rendered it with an issue that blocks a production key."""

    def to_dict(self) -> dict[str, object]:
        """Return its fields as JSON values, without issue descriptions, which may quote data."""
        return attrs.asdict(self, recurse=False) | {
            "document_id": self.document_id and str(self.document_id),
            "path": self.path and str(self.path),
            "issues": [
                {"type": str(i.type), "severity": str(i.severity), "element_id": i.element_id}
                for i in self.issues
            ],
            "candidates": [str(candidate) for candidate in self.candidates],
            "rendered_at": self.rendered_at and self.rendered_at.isoformat(),
        }


if TYPE_CHECKING:

    class RenderedRunEntry(RunEntry):
        document_id: UUID
else:
    RenderedRunEntry = RunEntry


@attrs.define(repr=False)
class RunReport:
    """Every row of a run, each in one list, in input order. It prints as a short summary."""

    version: int | None = None
    """The template version of the new rows, or with none, the highest of `versions`."""
    rendered: list[RenderedRunEntry] = attrs.field(factory=list)
    """Paid for once, stored, and saved if there is an `out_dir`."""
    rejected: list[RunEntry] = attrs.field(factory=list)
    """Bad data or a bad key. Not charged: correct them and run again."""
    uncertain: list[RunEntry] = attrs.field(factory=list)
    """Possibly charged, and so not sent again. Run again, or `settle` them."""
    pending: list[RunEntry] = attrs.field(factory=list)
    """Left for the next run: not sent, or paid for and not yet downloaded."""
    purged: list[RunEntry] = attrs.field(factory=list)
    """Paid for earlier, but their file is neither in `out_dir` nor on the server any more."""
    stopped_by: StopCause | None = attrs.field(default=None, kw_only=True)
    """Why the run stopped sending early. After `should_stop` or an error, the unread rows of a lazy
    iterator are in no list."""
    warnings: list[str] = attrs.field(factory=list, kw_only=True)
    """Warnings about a missing token or mixed template versions. They do not change `ok`."""

    @property
    def ok(self) -> bool:
        """Whether the run reached its end with every row rendered."""
        is_partial = self.stopped_by in ("should_stop", "error")
        return not (self.rejected or self.uncertain or self.pending or self.purged or is_partial)

    @property
    def versions(self) -> list[int]:
        """The template versions of the rows' documents."""
        return sorted({e.version for e in self.entries if e.document_id and e.version is not None})

    @property
    def rejected_in_production(self) -> list[RunEntry]:
        """The rows that a test key rendered, and that a production key would reject."""
        return [entry for entry in self.rendered if entry.rejected_in_production]

    @property
    def entries(self) -> list[RunEntry]:
        """Every row, in input order."""
        entries = (entry for entries in self._get_lists().values() for entry in entries)
        return sorted(entries, key=lambda entry: entry.index)

    @property
    def charged(self) -> int:
        """How many documents this call was charged for. An uncertain row is not counted."""
        return sum(bool(entry.charged) for entry in self.entries)

    @property
    def charged_pages(self) -> int:
        """The pages of those documents."""
        return sum(entry.pages or 0 for entry in self.entries if entry.charged)

    @property
    def pages(self) -> int:
        """The pages of all the rows' documents, including those that were already there."""
        return sum(entry.pages or 0 for entry in self.entries)

    @property
    def render_seconds(self) -> float:
        """The server's time for all those documents, added up."""
        return round(sum((entry.render_seconds or 0 for entry in self.entries), 0.0), 6)

    def to_dict(self) -> dict[str, object]:
        """Return the totals and every entry, as JSON values."""
        return {
            "ok": self.ok,
            "version": self.version,
            "versions": self.versions,
            "stopped_by": self.stopped_by,
            "warnings": list(self.warnings),
            "counts": {status: len(entries) for status, entries in self._get_lists().items()},
            "charged": self.charged,
            "charged_pages": self.charged_pages,
            "pages": self.pages,
            "render_seconds": self.render_seconds,
            "entries": [entry.to_dict() for entry in self.entries],
        }

    def write_csv(
        self,
        path: StrPath,
        *,
        extra_columns: Mapping[str, Callable[[RunEntry], object]] | None = None,
    ) -> Location:
        """Write a line for each row, for a spreadsheet, and return where the file is.

        Text that a spreadsheet would change, such as the key `007`, is written as `="007"`, so
        programs should read `to_dict()` instead. `path` is a file or an fsspec URL. The file is
        replaced whole or not at all, and a failure raises `PagrFileError`. `extra_columns` adds a
        column for each function of an entry.
        """
        extra = extra_columns or {}
        rows = ([*_get_csv_fields(e), *(get(e) for get in extra.values())] for e in self.entries)
        content = spreadsheet.encode_csv([*_CSV_COLUMNS, *extra], rows)
        return saving.open_atomic_file(path, None).save(content)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<RunReport {self._format_counts()}>"

    def __str__(self) -> str:
        lines = [self._format_counts()]
        for status, entries in self._get_lists().items():
            reasons = ((e.key or f"row {e.index}", e.reason) for e in entries if e.reason)
            lines += format_reasons("report", status, reasons)
        if self.charged:
            documents = format_count(self.charged, "document")
            lines.append(f"charged for {documents}, {format_count(self.charged_pages, 'page')}")
            if uncertain_count := sum(entry.charged is None for entry in self.uncertain):
                lines[-1] += f", and perhaps for {format_count(uncertain_count, 'uncertain row')}"
        if self.stopped_by == "should_stop":
            lines.append("stopped early: run it again to continue")
        return "\n".join(lines + format_warnings(self.warnings))

    def _get_lists(self) -> dict[Status, list[RunEntry]]:
        return {status: getattr(self, status) for status in get_args(Status)}

    def _format_counts(self) -> str:
        reused = sum(entry.reused for entry in self.rendered)
        blocked = len(self.rejected_in_production)
        return (
            f"{len(self.rendered)} rendered{f' ({reused} already there)' if reused else ''}, "
            f"{len(self.rejected)} rejected, {len(self.uncertain)} uncertain, "
            f"{len(self.pending)} pending{f', {len(self.purged)} purged' if self.purged else ''}"
            + (f"; production would reject {blocked} of those rendered" if blocked else "")
        )


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_warnings(warnings: Iterable[str]) -> list[str]:
    return [f"warning: {redact_text(warning, limit=600)}" for warning in warnings]


def format_reasons(owner: str, name: str, reasons: Iterable[tuple[str, str | None]]) -> list[str]:
    """Summarize the list `owner.name` from each entry's label and reason."""
    by_reason = collections.defaultdict(list)
    for label, reason in reasons:
        by_reason[reason].append(label)
    lines = []
    for reason, (first, *rest) in list(by_reason.items())[:_MAX_REASONS_SHOWN]:
        subject = first[:60] + (f" and {len(rest)} more" if rest else "")
        lines.append("  " + redact_text(f"{name} {subject}: {reason}"))
    if len(by_reason) > _MAX_REASONS_SHOWN:
        lines.append(f"  and more in {owner}.{name}")
    return lines


def _get_csv_fields(entry: RunEntry) -> list[object]:
    fields = entry.to_dict() | {"document_id": entry.document_id, "rendered_at": entry.rendered_at}
    fields["document_name"] = entry.document_name and remove_idempotency_token(entry.document_name)
    fields["issues"] = "; ".join(
        f"{issue.severity} {issue.type}" + (f" at {issue.element_id}" if issue.element_id else "")
        for issue in entry.issues
    )
    if entry.charged is None:
        fields["charged"] = "unknown"
    return [fields[column] for column in _CSV_COLUMNS]
