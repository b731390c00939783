"""Renders the template's sample data with a test key, for the checks that need a document."""

import functools
import uuid
from typing import Any

import attrs

from pagr import RenderedDocument, RenderEnvironment, TemplateVersion
from pagr._cli.check.probe import NotTestedError, Probe, ProbeResponse, redact_identifier
from pagr._generated import api
from pagr._generated.models import RenderEnvelope, RenderRequest
from pagr._pay_once.identity import idempotency_token, names


@attrs.frozen
class Batch:
    """A render of two documents. If the template has a token, both carry `SampleRenderer.token`."""

    response: ProbeResponse[RenderEnvelope]
    started_at: float
    ended_at: float


class SampleRenderer:
    def __init__(self, probe: Probe, template_id: uuid.UUID) -> None:
        self.probe, self.template_id = probe, template_id
        self.token = idempotency_token.compute_token(RenderEnvironment.TEST, uuid.uuid4().hex, "")
        self.is_listed = False
        self._batch: Batch | None = None

    @functools.cached_property
    def version(self) -> TemplateVersion:
        """Requires a test key. Every render reads this first, so none can be charged."""
        if self.probe.session.environment is not RenderEnvironment.TEST:
            raise NotTestedError("it needs a test key")
        return self.probe.send_call(api.get_template_version.build_request(self.template_id)).value

    @property
    def has_token(self) -> bool:
        return names.has_token_placeholder(self.version.document_name_template)

    def build_document(self, *, with_token: bool) -> dict[str, Any]:
        document = dict(self.version.sample_data)
        document.pop(idempotency_token.FIELD, None)
        if with_token and self.has_token:
            document[idempotency_token.FIELD] = f"-{self.token}"
        return document

    def render_documents(self, documents: list[dict[str, Any]]) -> ProbeResponse[RenderEnvelope]:
        body = RenderRequest(documents=documents)
        call = api.render.build_request(self.template_id, self.version.version_number, body=body)
        return self.probe.send_call(call)

    def render_batch(self) -> Batch:
        documents = [self.build_document(with_token=True)] * 2
        started_at = self.probe.get_monotonic_time()
        self._batch = Batch(
            self.render_documents(documents), started_at, self.probe.get_monotonic_time()
        )
        return self._batch

    def get_batch(self) -> tuple[Batch, list[RenderedDocument]]:
        """Raises `NotTestedError` unless `render_batch` has produced a document."""
        _ = self.version  # Raises without a test key.
        if self._batch is None:
            raise NotTestedError("the render failed")
        envelope = self._batch.response.value
        if not envelope.documents:
            types = sorted({redact_identifier(issue.type) for issue in envelope.issues})
            reason = ", ".join(types) or redact_identifier(envelope.status)
            raise NotTestedError(f"the template's sample data did not render ({reason})")
        return self._batch, envelope.documents

    def has_production_documents(self) -> bool:
        """If a test key renders production documents, a further render may be charged."""
        _, documents = self.get_batch()
        return any(document.environment is RenderEnvironment.PRODUCTION for document in documents)
