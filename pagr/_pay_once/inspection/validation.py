"""Validates rows on the server, in batches."""

from collections.abc import Sequence

from pagr._errors import ForbiddenError, PagrError
from pagr._generated import api
from pagr._generated.enums import RenderEnvironment
from pagr._generated.models import RenderIssue, ValidationRequest
from pagr._http.effects import Flow
from pagr._mixins.outcome import format_issues
from pagr._pay_once.bulk.routing import DATA_ERROR_STATUSES
from pagr._pay_once.context import CallContext
from pagr._pay_once.preparation import Batch
from pagr._pay_once.task import RenderTask, TaskState
from pagr._redaction import redact_text
from pagr._serialization import documents

MAX_ROWS, MAX_BYTES = 100, 4 * 1024 * 1024


class Validator:
    """Rejects each task that would fail, and sets the `issues` that block production."""

    def __init__(self, context: CallContext) -> None:
        self._context = context
        self._batch_size = MAX_ROWS
        self.is_forbidden = False

    def validate(self, batch: Batch, tasks: Sequence[RenderTask]) -> Flow[None]:
        while tasks and not self.is_forbidden:
            first, tasks = tasks[: self._batch_size], tasks[self._batch_size :]
            yield from self._validate_or_split(batch, first)

    def _validate_or_split(self, batch: Batch, tasks: Sequence[RenderTask]) -> Flow[bool]:
        """Return whether the server accepted these tasks in one request."""
        context = self._context
        body = ValidationRequest(documents=documents.embed_documents(map(batch.get_body, tasks)))
        call = api.validate.build_request(context.template_id, batch.version, body=body)
        try:
            response = yield from context.server.send_request(call)
        except ForbiddenError:
            self.is_forbidden = True
            return False
        except PagrError as error:
            if error.status_code not in DATA_ERROR_STATUSES:
                raise
            message = error.message
        else:
            self._apply_issues(tasks, response.issues)
            return True
        if len(tasks) == 1:
            tasks[0].transition_to(TaskState.REJECTED, redact_text(message, body=tasks[0].body))
            return False
        half = (len(tasks) + 1) // 2
        is_first_accepted = yield from self._validate_or_split(batch, tasks[:half])
        is_second_accepted = yield from self._validate_or_split(batch, tasks[half:])
        if is_first_accepted and is_second_accepted:  # The server limits the batch size.
            self._batch_size = min(self._batch_size, half)
        return False

    def _apply_issues(self, tasks: Sequence[RenderTask], issues: Sequence[RenderIssue]) -> None:
        is_test = self._context.session.environment is RenderEnvironment.TEST
        for issue in issues:
            if issue.severity.is_blocking_production:
                index = issue.document_index
                affected = [task for i, task in enumerate(tasks) if i == index] or tasks
                for task in affected:
                    task.issues = [*task.issues, issue]
        for task in tasks:
            if blocking := [issue for issue in task.issues if issue.is_error or not is_test]:
                reason = format_issues("not valid", blocking, with_index=False, body=task.body)
                task.transition_to(TaskState.REJECTED, reason)
