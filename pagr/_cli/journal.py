"""`pagr journal`: list, settle, audit and copy."""

import collections
from collections.abc import Iterable, Iterator
from datetime import datetime
from uuid import UUID

import pagr
from pagr._cli.output import ExitCode, Output


def list_keys(output: Output, entries: Iterable[pagr.JournalEntry]) -> ExitCode:
    json_entries, counts = [], collections.Counter[str]()
    for entry in entries:
        counts[entry.status] += 1
        if output.is_json:
            json_entries.append(entry.to_dict())
        for line in _format_entry(entry):
            output.print_line(line)
    output.print_result({"ok": True, "counts": counts, "entries": json_entries})
    output.print_note(
        ", ".join(f"{count} {name}" for name, count in counts.items()) or "No keys found."
    )
    return ExitCode.OK


def _format_entry(entry: pagr.JournalEntry) -> Iterator[str]:
    yield f"{entry.status:<9}  {entry.key}  {entry.reason or entry.document_id or ''}".rstrip()
    for candidate in entry.candidates:
        document = _format_document(
            candidate.document_id, candidate.rendered_at, candidate.document_name
        )
        yield f"  candidate  {document}"


def _format_document(document_id: UUID, rendered_at: datetime | None, name: str | None) -> str:
    timestamp = rendered_at.isoformat(timespec="seconds") if rendered_at else None
    return "  ".join(filter(None, [str(document_id), timestamp, name]))


def settle_key(
    client: pagr.PagrApiClient, output: Output, *, journal: str, key: str, document_id: UUID | None
) -> ExitCode:
    client.settle(key=key, journal=journal, document_id=document_id)
    outcome = f"has document {document_id}" if document_id else "has no document; the next run pays"
    data = {"ok": True, "key": key, "document_id": document_id and str(document_id)}
    output.print_result(data, [f"Key {key!r} {outcome}."])
    return ExitCode.OK


def audit_journal(client: pagr.PagrApiClient, output: Output, journal: str) -> ExitCode:
    result = client.audit(journal)
    output.print_result(result.to_dict(), _format_audit(result))
    return ExitCode.OK if result.ok else ExitCode.NOT_OK


def _format_audit(result: pagr.Audit) -> Iterator[str]:
    entries_by_kind = {
        "duplicate": result.duplicates,
        "missing": result.missing,
        "purged": result.purged,
        "unowned": result.unowned,
    }
    for kind, entries in entries_by_kind.items():
        for entry in entries:
            document = _format_document(entry.document_id, entry.rendered_at, entry.document_name)
            owner = "" if entry.key is None else f"key {entry.key!r}: "
            yield f"{kind:<9}  {document}  ({owner}{entry.reason})"
    counts = (f"{len(entries)} {kind}" for kind, entries in entries_by_kind.items())
    yield f"{result.checked} checked, {', '.join(counts)}"


def copy_journal(output: Output, source: str, target: str) -> ExitCode:
    count = pagr.copy_journal(source, target)
    output.print_result({"ok": True, "copied": count}, [f"Copied {count} key(s)."])
    return ExitCode.OK
