"""What a poll has learned about a task, and the state that follows from it."""

import attrs

from pagr._pay_once.context import CallContext
from pagr._pay_once.journal.records import Record
from pagr._pay_once.recovery.decision import Decision, Status
from pagr._pay_once.task import RenderTask, TaskState

_MAX_SENDS = 5


@attrs.frozen(repr=False)
class Outcome:
    # The key's record after the poll. It outranks the decision, which another call may have beaten.
    record: Record
    decision: Decision | None = None
    sent_version: int | None = attrs.field(default=None, kw_only=True)

    def is_undecided(self, record: Record) -> bool:
        """Return whether the request of `record` is still the key's, and has no known outcome."""
        return self.record.attempt is not None and self.record.lease_token == record.lease_token

    def is_waiting_for(self, record: Record) -> bool:
        """Return whether the request of `record` needs another poll."""
        is_uncertain = self.decision is not None and self.decision.status is Status.UNCERTAIN
        return self.is_undecided(record) and not is_uncertain


def apply_outcome(context: CallContext, task: RenderTask, outcome: Outcome) -> None:
    decision, record = outcome.decision, outcome.record
    if decision and decision.status is Status.UNCERTAIN and outcome.is_undecided(task.get_record()):
        task.record = record
        task.candidates = record.get_attempt().candidates
        task.transition_to(TaskState.UNCERTAIN, decision.reason)
        return
    if decision:
        task.reason = decision.reason
        if decision.status is Status.FOUND and record.document:
            found = decision.documents[0]
            task.server_name = found.document_name if found.id == record.document.id else None
    task.candidates, task.search_result = (), None
    context.apply_record(task, record)
    if task.state is not TaskState.READY:
        return
    gateway_error, task.gateway_error = task.gateway_error, None
    task.was_absent, task.sent_version = True, outcome.sent_version
    # A task that keeps getting lost may be what breaks the server.
    task.send_alone = task.send_alone or task.lost_request_count >= 2
    if gateway_error:
        task.fail(gateway_error)
    elif task.lost_request_count >= _MAX_SENDS:
        reason = f"sent {_MAX_SENDS} times, and proven absent each time"
        task.transition_to(TaskState.NOT_SENT, reason)
