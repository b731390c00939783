"""The result of `audit`."""

from datetime import datetime
from uuid import UUID

import attrs
import msgspec

from pagr._pay_once.bulk.report import format_count, format_reasons


@attrs.frozen
class AuditEntry:
    """One finding of an audit."""

    key: str | None
    """None for a document that no key owns."""
    document_id: UUID
    reason: str
    document_name: str | None = attrs.field(default=None, repr=False)
    """None for a missing document."""
    rendered_at: datetime | None = None
    duplicate_of: UUID | None = None
    """For a duplicate, the document that the journal has for its key."""


@attrs.define(repr=False)
class Audit:
    """A journal, compared with the server's document list. It prints as a short summary."""

    checked: int = 0
    """How many of the journal's documents were checked."""
    duplicates: list[AuditEntry] = attrs.field(factory=list)
    """Further documents with the name of one key's document. The key was probably charged twice."""
    missing: list[AuditEntry] = attrs.field(factory=list)
    """In the journal, but not on the server."""
    purged: list[AuditEntry] = attrs.field(factory=list)
    """On the server, but retention has deleted their PDFs."""
    unowned: list[AuditEntry] = attrs.field(factory=list)
    """Other documents of the journal's templates and period. Any of them may be a duplicate."""

    @property
    def ok(self) -> bool:
        """Whether the journal and the list agree. A purged PDF is normal, and does not count."""
        return not (self.duplicates or self.missing or self.unowned)

    def to_dict(self) -> dict[str, object]:
        """Return its fields and `ok` as JSON values, with the documents' names."""
        return {"ok": self.ok, **msgspec.to_builtins(self)}

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<Audit {self._format_counts()}>"

    def __str__(self) -> str:
        lines = [self._format_counts()]
        for name in ("duplicates", "missing", "purged", "unowned"):
            entries: list[AuditEntry] = getattr(self, name)
            reasons = ((entry.key or str(entry.document_id), entry.reason) for entry in entries)
            lines += format_reasons("audit", name, reasons)
        return "\n".join(lines)

    def _format_counts(self) -> str:
        return (
            f"{self.checked} checked, {format_count(len(self.duplicates), 'duplicate')}, "
            f"{len(self.missing)} missing, {len(self.purged)} purged, {len(self.unowned)} unowned"
        )
