"""Runs a job on the sandbox's clock, one document at a time, and builds its webhooks."""

from uuid import UUID

import attrs
import httpx

from pagr.testing._backend import Backend, Batch
from pagr.testing._responses import Json, encode_json
from pagr.testing._webhooks import Webhook

# Ensures that a job is not finished when its 202 response is sent.
_MIN_STEP_SECONDS = 0.01
_MAX_ISSUES = 100


def enqueue_job(backend: Backend, batch: Batch, callback_url: httpx.URL) -> Json:
    job_id = backend.generate_id()
    accepted = {"jobId": job_id, "requestedCount": len(batch.inputs), "state": "queued"}
    status = accepted | {"state": "pending", "renderedCount": 0}
    status["startedAt"] = backend.timeline.get_server_time()
    batch.organisation.jobs[job_id] = status
    job = _Job(backend=backend, batch=batch, callback_url=callback_url, id=job_id, status=status)
    job.schedule_document(0)
    return accepted


@attrs.define
class _Job:
    backend: Backend
    batch: Batch
    callback_url: httpx.URL
    id: UUID
    status: Json
    unsent_webhooks: list[Webhook] = attrs.Factory(list)

    def schedule_document(self, index: int) -> None:
        seconds = max(self.batch.render_time, _MIN_STEP_SECONDS)
        self.backend.timeline.call_later(seconds, lambda: self._render_document(index))

    def _render_document(self, index: int) -> None:
        document_count = len(self.batch.inputs)
        if document := self.backend.render_document(self.batch, index):
            progress = {"jobId": self.id, "processed": index + 1, "requestedCount": document_count}
            self._send_event("progress", progress | {"documentIndex": index, "document": document})
        self.status["renderedCount"] = len(self.batch.documents)
        if index + 1 < document_count:
            self.schedule_document(index + 1)
        else:
            self._finish_job()

    def _finish_job(self) -> None:
        batch = self.batch
        outcome: Json = batch.build_outcome() | {
            "jobId": self.id,
            "issues": batch.issues[:_MAX_ISSUES],
        }
        outcome["state"] = "completed" if batch.documents else "failed"
        self._send_event(outcome["state"], outcome)
        reason = outcome.pop("message") or "No document could be rendered."
        self.status.update(outcome, completedAt=self.backend.timeline.get_server_time())
        self.status["failureReason"] = None if batch.documents else reason

    def _send_event(self, event: str, payload: Json) -> None:
        faults, is_final = self.backend.active_faults, event != "progress"
        webhook = Webhook(
            url=self.callback_url,
            job_id=self.id,
            event=f"render.{event}",
            delivery_id=self.backend.generate_id(),
            body=encode_json(payload),
        )
        self.unsent_webhooks += [webhook] * faults.webhook_copies
        if faults.reorder_webhooks:
            if not is_final:
                return
            self.unsent_webhooks.reverse()
        if is_final:
            self.unsent_webhooks[-1] = attrs.evolve(self.unsent_webhooks[-1], is_last=True)
        for webhook in self.unsent_webhooks:
            self.backend.send_webhook(webhook)
        self.unsent_webhooks.clear()
