"""The result of `plan_many`."""

from typing import Literal, get_args

import attrs

from pagr._pay_once.bulk.report import format_count, format_reasons, format_warnings

Status = Literal["new", "done", "changed", "repeated", "invalid", "uncertain"]


@attrs.frozen
class PlanEntry:
    """What a run would do with one row."""

    key: str
    """Empty if the key function failed on the row."""
    index: int
    """The row's index, from 0."""
    status: Status
    reason: str | None = attrs.field(default=None, repr=False)
    """What is wrong with it, if anything. Text from the row's data is redacted."""
    rejected_in_production: bool = attrs.field(default=False, repr=False, kw_only=True)
    """Whether a test key would render it, with an issue that blocks a production key."""

    def to_dict(self) -> dict[str, object]:
        """Return its fields as JSON values."""
        return attrs.asdict(self)


@attrs.define(repr=False)
class RunPlan:
    """Every row of a planned run, each in one list, in input order. It prints as a summary."""

    version: int | None = None
    """The template version that the run would use."""
    new: list[PlanEntry] = attrs.field(factory=list)
    """Would be rendered, and charged."""
    done: list[PlanEntry] = attrs.field(factory=list)
    """Paid for already. One has a reason if its PDF is purged and not in `out_dir`."""
    changed: list[PlanEntry] = attrs.field(factory=list)
    """Would be rejected: the key, or its file in `out_dir`, belongs to another document."""
    repeated: list[PlanEntry] = attrs.field(factory=list)
    """Would be rejected: an earlier row has the same key."""
    invalid: list[PlanEntry] = attrs.field(factory=list)
    """Would be rejected for bad data or a bad key."""
    uncertain: list[PlanEntry] = attrs.field(factory=list)
    """Sent before, with no known outcome. A run sends one again only if it is proven absent."""
    estimated_pages: int = 0
    """The estimated page count of the new rows."""
    estimate_basis: str = "there is nothing to render"
    """The basis of that estimate."""
    pages_available: int | None = None
    """The credit left. None if it is unlimited or unknown, or if the key is a test key."""
    warnings: list[str] = attrs.field(factory=list)
    """What to check before the run. They do not change `ok`."""
    max_pages: int | None = attrs.field(default=None, kw_only=True)
    """The run's spending limit."""

    @property
    def ok(self) -> bool:
        """Whether the run is expected to render every row."""
        problems = self.changed or self.repeated or self.invalid or self.uncertain
        return not (problems or any(entry.reason for entry in self.done) or self.lacks_credit)

    @property
    def lacks_credit(self) -> bool:
        """Whether the estimate, or `max_pages` if that is lower, is above the credit left."""
        pages = self.max_pages if self.exceeds_max_pages else self.estimated_pages
        return self.pages_available is not None and (pages or 0) > self.pages_available

    @property
    def exceeds_max_pages(self) -> bool:
        """Whether the run would leave rows pending at its limit. It does not change `ok`."""
        return self.max_pages is not None and self.estimated_pages > self.max_pages

    @property
    def rejected_in_production(self) -> list[PlanEntry]:
        """The new rows that a test key would render, and that a production key would reject."""
        return [entry for entry in self.new if entry.rejected_in_production]

    @property
    def entries(self) -> list[PlanEntry]:
        """Every row, in input order."""
        entries = (entry for entries in self._get_lists().values() for entry in entries)
        return sorted(entries, key=lambda entry: entry.index)

    def to_dict(self) -> dict[str, object]:
        """Return the estimate, the warnings and every entry, as JSON values."""
        return {
            "ok": self.ok,
            "version": self.version,
            "counts": {status: len(entries) for status, entries in self._get_lists().items()},
            "estimated_pages": self.estimated_pages,
            "estimate_basis": self.estimate_basis,
            "max_pages": self.max_pages,
            "pages_available": self.pages_available,
            "warnings": list(self.warnings),
            "entries": [entry.to_dict() for entry in self.entries],
        }

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<RunPlan {self._format_counts()}>"

    def __str__(self) -> str:
        lines = [self._format_counts()]
        for status, entries in self._get_lists().items():
            reasons = ((e.key or f"row {e.index}", e.reason) for e in entries if e.reason)
            lines += format_reasons("plan", status, reasons)
        if self.new:
            version = "" if self.version is None else f" with version {self.version}"
            pages = format_count(self.estimated_pages, "page")
            lines.append(f"about {pages}{version}: {self.estimate_basis}")
        if self.max_pages is not None:
            remark = ", so some rows will be left pending" if self.exceeds_max_pages else ""
            lines.append(f"a limit of {format_count(self.max_pages, 'page')}{remark}")
        if self.pages_available is not None:
            remark = ", which is not enough" if self.lacks_credit else ""
            lines.append(f"{format_count(self.pages_available, 'page')} of credit left{remark}")
        return "\n".join(lines + format_warnings(self.warnings))

    def _get_lists(self) -> dict[Status, list[PlanEntry]]:
        return {status: getattr(self, status) for status in get_args(Status)}

    def _format_counts(self) -> str:
        return ", ".join(
            f"{len(entries)} {status}" for status, entries in self._get_lists().items()
        )
