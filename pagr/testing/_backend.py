"""The sandbox's state, and the rules of rendering: issues, names, credit and storage."""

import base64
import uuid
from collections.abc import Callable
from datetime import datetime
from typing import Any
from uuid import UUID

import attrs

from pagr.testing._documents import DocumentStore
from pagr.testing._faults import ActiveFaults, Faults
from pagr.testing._ledger import Charge, Ledger
from pagr.testing._responses import Json, format_timestamp
from pagr.testing._templates import INVOICE_ID, Template, Version
from pagr.testing._timeline import Timeline
from pagr.testing._webhooks import Webhook


@attrs.frozen(kw_only=True)
class DocumentContent:
    """The input of a `DrawFunction`."""

    template_name: str
    document_name: str
    data: Json
    rendered_at: datetime
    test_mode: bool


# Returns the PDF and its page count.
type DrawFunction = Callable[[DocumentContent], tuple[bytes, int]]


@attrs.define
class Organisation:
    name: str
    credit: int | None = None
    pages_used: int = 0
    templates: dict[UUID, Template] = attrs.Factory(dict)
    documents: DocumentStore = attrs.Factory(DocumentStore)
    jobs: dict[UUID, Json] = attrs.Factory(dict)


@attrs.define(kw_only=True)
class Batch:
    """The inputs of one render request or job, and its results so far."""

    organisation: Organisation
    version: Version
    inputs: list[Any]
    production: bool
    persist: bool
    inline: bool
    language: str | None
    received: datetime
    render_time: float
    documents: list[Json] = attrs.Factory(list)
    issues: list[Json] = attrs.Factory(list)
    out_of_credit: bool = False

    def build_outcome(self) -> Json:
        rendered, requested = len(self.documents), len(self.inputs)
        status = "ok" if rendered == requested else "partial" if rendered else "failed"
        return {
            "status": "insufficient_credit" if self.out_of_credit else status,
            "renderedCount": rendered,
            "requestedCount": requested,
            "missingCount": requested - rendered,
            "message": "There is not enough credit." if self.out_of_credit else None,
            "issues": self.issues,
        }


@attrs.define
class Backend:
    timeline: Timeline
    draw: DrawFunction
    generate_id: Callable[[], UUID] = uuid.uuid4
    send_webhook: Callable[[Webhook], object] = lambda webhook: None
    ledger: Ledger = attrs.Factory(Ledger)
    faults: Faults = attrs.Factory(Faults)
    render_time: float = 0.0
    # Every API key belongs to this organisation, except those in `other_organisations`.
    organisation: Organisation = attrs.Factory(lambda: Organisation("Sandbox"))
    other_organisations: dict[str, Organisation] = attrs.Factory(dict)
    started: datetime = attrs.Factory(lambda self: self.timeline.get_server_time(), takes_self=True)

    @property
    def active_faults(self) -> ActiveFaults:
        return self.faults._active

    def validate_document(self, batch: Batch, index: int) -> list[Json]:
        """Return the issues of the input at `index`."""
        issues = batch.version.validate_data(batch.inputs[index], self.active_faults)
        return [issue | {"documentIndex": index} for issue in issues]

    def render_document(self, batch: Batch, index: int) -> Json | None:
        """Render, charge and store one document. Return None if an issue or credit blocks it."""
        start_time = self.timeline.source.monotonic()
        data, version, faults = batch.inputs[index], batch.version, self.active_faults
        issues = self.validate_document(batch, index)
        batch.issues += issues
        blocking = ("Warning", "Error") if batch.production else ("Error",)
        if batch.out_of_credit or any(issue["severity"] in blocking for issue in issues):
            return None
        rendered_at = batch.received if faults.stamp_at_start else self.timeline.get_server_time()
        name = version.format_document_name(data, rendered_at.date(), faults)
        pdf, page_count = self.draw(
            DocumentContent(
                template_name=version.template.name,
                document_name=name,
                data=data,
                rendered_at=rendered_at,
                test_mode=not batch.production,
            )
        )
        document_id = self.generate_id() if batch.persist else None
        charge = Charge(document_id=document_id, document_name=name, pages=page_count, data=data)
        if batch.production and not self._charge_document(batch, charge):
            return None
        duration = batch.render_time + self.timeline.source.monotonic() - start_time
        record = {
            "id": document_id and str(document_id),
            "documentName": name,
            "templateId": str(version.template.id),
            "versionNumber": version.number,
            "environment": "production" if batch.production else "test",
            "fileSizeBytes": len(pdf),
            "pageCount": page_count,
            "renderedAt": format_timestamp(rendered_at, faults.stamp_digits),
            "renderDuration": round(duration * 1000, 3),
            "viewUrl": document_id and f"https://sandbox.invalid/view/{document_id}?signature=none",
            "documentType": "Invoice" if version.template.id == INVOICE_ID else "Template",
            "documentBase64": None,
            "language": batch.language,
        }
        if document_id:
            stored_at = self.timeline.get_server_monotonic()
            batch.organisation.documents.add_document(record, pdf, stored_at)
        inline = base64.b64encode(pdf).decode() if batch.inline or not batch.persist else None
        batch.documents.append(record | {"documentBase64": inline, "documentIndex": index})
        return batch.documents[-1]

    def _charge_document(self, batch: Batch, charge: Charge) -> bool:
        organisation = batch.organisation
        if organisation.credit is not None:
            if organisation.credit < charge.pages:
                batch.out_of_credit = True
                return False
            organisation.credit -= charge.pages
        organisation.pages_used += charge.pages
        self.ledger.charges.append(charge)
        return True
