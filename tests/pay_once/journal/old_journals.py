"""The journals that releases have written. They stand for users' files: never regenerate them.

| Fixture           | Written by                                                               |
| `format-1.db`     | 0.1.0. `format-1.sql` is a second, smaller one                           |
| `format-2.db`     | 0.2.0                                                                    |
| `format-2-keys.*` | 0.2.0, in SQLite and PostgreSQL, with odd keys and a shared document too |
| `format-3.db`     | 0.3.0                                                                    |

The JSON beside each has the documents that its server held, and the files that its runs saved.
"""

import email.utils
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx

from pagr.testing import INVOICE_ID
from tests.client_factory import FakeClock
from tests.samples import PDF, build_document, build_envelope

FIXTURES = Path(__file__).parents[1] / "journals"
LANDED = ["lost-landed", "killed-landed"]
UNPAID = ["rejected", "lost-absent", "killed-absent"]
UUID_A, UUID_B, UUID_C = (f"{c * 8}-0000-4000-8000-00000000000{c}" for c in "abc")
# The `Number` of each key of `format-2-keys` whose stored spelling was not normalized.
UNNORMALIZED_KEYS = {
    UUID_A: "upper-case",
    UUID_B: "done-and-open",
    "Caf\u00e9-7": "decomposed",
    "Zo\u00eb": "paid-twice",
    "Zo\u00eb (duplicate 2)": "paid-twice",
    UUID_C: "upper-in-doubt",
}


class JournalClock(FakeClock):
    """A day after the fixtures were written, also on the clock of a PostgreSQL journal."""

    def __init__(self):
        super().__init__()
        self.now += 24 * 3600
        self._offset = round(time.time() - time.monotonic())

    def monotonic(self):
        return self.now - self._offset

    def begin_wait(self, seconds):
        return super().begin_wait(max(seconds, 0.001))


class OldServer:
    """The server that a fixture was written against."""

    def __init__(self, documents, pattern="Invoice-{{Number}}"):
        self.clock, self.documents, self.pattern = JournalClock(), list(documents), pattern
        self.rendered_numbers, self.paths = [], []

    def __call__(self, request):
        path, date = request.url.path, email.utils.formatdate(self.clock.now, usegmt=True)
        self.paths.append(path)
        if path.endswith("/file"):
            return httpx.Response(200, content=PDF)
        if request.method == "POST":
            rows = json.loads(request.content)["documents"]
            body = build_envelope(*(self._render(index, row) for index, row in enumerate(rows)))
        elif path.endswith("/stats"):
            body = {"pagesAvailable": -1}
        elif "/versions/" in path:
            body = {"id": str(INVOICE_ID), "templateId": str(INVOICE_ID), "versionNumber": 1}
            body |= {"templateJson": "{}", "documentNameTemplate": self.pattern}
        elif path == "/v1/documents":
            body = {"items": self.documents[::-1], "total": len(self.documents)}
        else:
            body = next(d for d in self.documents if d["id"] == path[-36:])
        return httpx.Response(200, json=body, headers={"Date": date})

    def _render(self, index, row):
        self.rendered_numbers.append(row["Number"])
        document = build_document(
            len(self.documents),
            documentName=f"Invoice-{row['Number']}{row.get('IdempotencyToken', '')}",
            renderedAt=datetime.fromtimestamp(self.clock.now, UTC).isoformat(),
        )
        self.documents.append(document)
        return document | {"documentIndex": index}


class OldRun:
    """A fixture's server and output directory, with its journal at `journal`."""

    def __init__(self, name, journal, output_directory, client_factory):
        fixture = json.loads((FIXTURES / f"{name}.json").read_text())
        self.server, self.files = OldServer(fixture["documents"]), fixture.get("files", {})
        self.journal, self.output_directory = journal, output_directory
        self._client_factory = client_factory
        output_directory.mkdir()
        for file_name, content in self.files.items():
            (output_directory / file_name).write_text(content)

    def create_client(self, **options):
        return self._client_factory.create_mock_client(
            self.server, clock=self.server.clock, **options
        )

    def resume(self, keys, *, unique_names=True, **client_options):
        remaining_keys = iter(keys)
        return self.create_client(**client_options).render_many(
            INVOICE_ID,
            [{"Number": UNNORMALIZED_KEYS.get(key, key), "Total": 1.5} for key in keys],
            key=lambda row: next(remaining_keys),
            journal=self.journal,
            out_dir=self.output_directory,
            unique_names=unique_names,
        )

    def list_entries(self):
        entries = self.create_client().iter_journal(self.journal)
        return {entry.key: (entry.status, entry.document_id) for entry in entries}


def assert_format_2_keys_resumes(run):
    entries = run.list_entries()
    report = run.resume(
        [*UNNORMALIZED_KEYS, "done", "shared", "wrongly-settled", "uncertain", *LANDED, *UNPAID]
    )
    assert sorted(run.server.rendered_numbers) == sorted(UNPAID)
    assert sorted(entry.key for entry in report.uncertain) == ["uncertain", "wrongly-settled"]
    names = {document["id"]: document["documentName"] for document in run.server.documents}
    for entry in report.rendered:
        assert (
            names[str(entry.document_id)]
            == f"Invoice-{UNNORMALIZED_KEYS.get(entry.key, entry.key)}"
        )
    assert len({entry.document_id for entry in report.rendered}) == 13
    # Each saved file is still its own key's, under its old name.
    saved = {entry.path.name: entry for entry in report.rendered if entry.path.name in run.files}
    assert saved.keys() == run.files.keys()
    for entry in saved.values():
        assert str(entry.document_id) in entry.path.read_text()
    # No record is lost, and a reader saw the same keys before the upgrade.
    assert len(entries) == 16
    assert run.list_entries().keys() == entries.keys()
    assert entries[f"{UUID_B} (duplicate 2)"] == ("open", None)
    assert entries["wrongly-settled"] == ("uncertain", None)
