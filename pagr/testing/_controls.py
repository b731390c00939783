"""The server settings and data that a test can change, with or without HTTP."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

import pagr
from pagr.testing._backend import Backend, Organisation
from pagr.testing._export_file import read_export_file
from pagr.testing._fields import RequiredField, infer_required_fields
from pagr.testing._templates import Template


class Controls:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._timeline, self._organisation = backend.timeline, backend.organisation
        self.ledger, self.faults = backend.ledger, backend.faults

    @property
    def clock(self) -> pagr.Clock:
        """The clock that skips waits. Pass it as `clock` to a client that you construct."""
        return self._timeline

    @property
    def credit(self) -> int | None:
        """The pages left for production keys. None means unlimited."""
        return self._organisation.credit

    @credit.setter
    def credit(self, pages: int | None) -> None:
        self._organisation.credit = pages

    @property
    def render_time(self) -> float:
        """The seconds that each document takes, on the sandbox's clock. 0 by default."""
        return self._backend.render_time

    @render_time.setter
    def render_time(self, seconds: float) -> None:
        if not 0 <= seconds < math.inf:
            raise ValueError(f"render_time must be finite and >= 0, got {seconds!r}")
        self._backend.render_time = seconds

    def advance(self, seconds: float) -> None:
        """Advance the clock of the server and its clients, and run the work that becomes due."""
        self._timeline.advance(seconds)

    def skew_clock(self, seconds: float) -> None:
        """Set the server's clock `seconds` ahead of the clients' clock."""
        with self._timeline.lock_state():
            self._timeline.skew = seconds

    def add_organisation(self) -> str:
        """Add an organisation with no templates, documents or jobs. Return its production key."""
        number = len(self._backend.other_organisations) + 2
        key = f"pagr_prod_sandbox_organisation_{number}"
        self._backend.other_organisations[key] = Organisation(f"Sandbox {number}")
        return key

    def add_template(
        self,
        template_id: UUID | str | None = None,
        *,
        required: Sequence[str] = (),
        name_pattern: str | None = None,
        name: str = "Document",
        sample_data: Mapping[str, Any] | None = None,
        published: bool = True,
    ) -> UUID:
        """Add a template with one version, and return its id.

        `required` lists fields whose absence is a MissingBinding warning, such as `Customer.Name`,
        or `Lines[].Price` for each item of a list. `name_pattern` is like `Invoice-{{Number}}`.
        """
        field_names = [required] if isinstance(required, str) else required
        template = Template(
            id=self._backend.generate_id() if template_id is None else UUID(str(template_id)),
            name=name,
            required_fields=[RequiredField.from_name(field_name) for field_name in field_names],
            sample_data=dict(sample_data or {}),
        )
        self._add_version(template, number=1, name_pattern=name_pattern, published=published)
        return template.id

    def load_template(self, path: str | os.PathLike[str]) -> UUID:
        """Add the template in a file from `pagr template export`, and return its id.

        It keeps its id, version number and name pattern. Each field that has a value in its sample
        data is required, so a document that omits or misspells one gets a MissingBinding warning.

        Raises:
            OSError: The file cannot be read.
            ValueError: The file is not an exported template.
        """
        export = read_export_file(path)
        template = Template(
            id=export.id,
            name=export.name,
            required_fields=infer_required_fields(export.sample_data),
            sample_data=export.sample_data,
        )
        self._add_version(
            template, number=export.version_number, name_pattern=export.name_pattern, published=True
        )
        return template.id

    def add_version(self, template_id: UUID | str, *, published: bool = True) -> int:
        """Add a copy of a template's last version, and return its number."""
        template = self._organisation.templates[UUID(str(template_id))]
        last = template.versions[-1]
        self._add_version(
            template, number=last.number + 1, name_pattern=last.name_pattern, published=published
        )
        return last.number + 1

    def set_name_pattern(
        self, template_id: UUID | str, pattern: str | None, version: int | None = None
    ) -> None:
        """Change the name pattern and `updatedAt` of `version`, by default the newest published."""
        template_version = self._organisation.templates[UUID(str(template_id))].get_version(version)
        if template_version is None:
            description = "published version" if version is None else f"version {version}"
            raise KeyError(f"template {template_id} has no {description}")
        with self._timeline.lock_state():
            template_version.set_name_pattern(pattern, self._timeline.get_server_time())

    def purge(self, document_id: UUID | str) -> None:
        """Delete a document's file, as retention would. Its record stays."""
        with self._timeline.lock_state():
            self._organisation.documents.by_id[UUID(str(document_id))].record["isPdfDeleted"] = True

    def delete_document(self, document_id: UUID | str) -> None:
        """Delete a document's record and file. Its charge stays in the ledger."""
        with self._timeline.lock_state():
            self._organisation.documents.delete_document(UUID(str(document_id)))

    def _add_version(
        self, template: Template, *, number: int, name_pattern: str | None, published: bool
    ) -> None:
        with self._timeline.lock_state():
            now = self._timeline.get_server_time()
            template.add_version(
                number=number, name_pattern=name_pattern, published=published, now=now
            )
            self._organisation.templates[template.id] = template
