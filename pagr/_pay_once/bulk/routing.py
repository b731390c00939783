"""Decides the next step of each task that a worker has returned, and reports finished tasks."""

import collections
from collections.abc import Sequence

from pagr._errors import PagrError
from pagr._generated.constants import ErrorCode
from pagr._http.effects import Flow
from pagr._http.error_mapping import has_error_code
from pagr._pay_once.bulk.queue import TaskQueue
from pagr._pay_once.bulk.reporter import Reporter
from pagr._pay_once.bulk.stopping import StopControl
from pagr._pay_once.context import CallContext
from pagr._pay_once.server import logger
from pagr._pay_once.task import RenderTask, TaskState
from pagr._pay_once.throttle import Throttle

# Statuses that one bad row can cause for its whole batch.
DATA_ERROR_STATUSES = (400, 413, 422)
# So many consecutive rows that never arrive mean an outage, not bad rows.
_MAX_ABANDONED_ROWS = 30


class TaskRouter:
    def __init__(
        self,
        context: CallContext,
        queue: TaskQueue,
        *,
        throttle: Throttle,
        reporter: Reporter,
        stop: StopControl,
    ) -> None:
        self._context, self._queue, self._throttle = context, queue, throttle
        self._reporter, self._stop = reporter, stop
        self.waiting: list[RenderTask] = []
        # Waiting tasks that a gateway rejected. Nothing is sent until they are decided.
        self.rejected_by_gateway: set[RenderTask] = set()
        # Uncertain tasks get one more poll together, since later tasks may account for documents.
        self._uncertain: list[RenderTask] = []
        self._has_new_evidence = False
        self._abandoned_count = 0

    def route_tasks(self, tasks: Sequence[RenderTask]) -> Flow[list[RenderTask]]:
        """Queue or report each task, apart from those whose files must be saved: return those."""
        self.rejected_by_gateway.difference_update(tasks)
        failed = collections.defaultdict(list)
        for task in tasks:
            if task.state is TaskState.FAILED and task.error:
                failed[task.error].append(task)
        for error, group in failed.items():
            yield from self._handle_failure(group, error)
        ready, unsaved = [], []
        for task in tasks:
            if self._uncertain and task.state not in (TaskState.WAITING, TaskState.UNCERTAIN):
                self._has_new_evidence = True
            match task.state:
                case TaskState.READY:
                    ready.append(task)
                case TaskState.WAITING:
                    self.waiting.append(task)
                    if task.gateway_error:
                        self.rejected_by_gateway.add(task)
                case TaskState.UNCERTAIN:
                    if task.gateway_error and _is_fatal(task.gateway_error):
                        raise task.gateway_error
                    self._uncertain.append(task)
                case TaskState.DONE if self._is_unsaved(task):
                    unsaved.append(task)
                case _:
                    yield from self._finish_task(task)
        self._queue.put_back(ready)
        return unsaved

    def review_uncertain(self) -> Flow[None]:
        """Call this when nothing else is left to do, or there is no room to read more."""
        tasks, self._uncertain = self._uncertain, []
        should_poll, self._has_new_evidence = self._has_new_evidence, False
        for task in tasks:
            if should_poll:
                task.transition_to(TaskState.WAITING)
                self.waiting.append(task)
            else:
                yield from self._finish_task(task)

    def report_unfinished(self) -> Flow[None]:
        """Report the tasks that a stop has left unfinished."""
        reason = self._stop.reason
        for task in (yield from self._queue.take_unfinished()):
            if self._is_unsaved(task):
                if task.state in (TaskState.DONE, TaskState.FAILED, TaskState.READY):
                    task.transition_to(TaskState.NOT_SAVED, f"it is paid for, but {reason}")
            elif task.state in (TaskState.READY, TaskState.FAILED):
                task.transition_to(TaskState.NOT_SENT, reason)
            elif task.state in (TaskState.WAITING, TaskState.SENDING):
                advice = "before its outcome was known; run it again"
                task.transition_to(TaskState.UNCERTAIN, f"{reason} {advice}")
            yield from self._reporter.report_task(task)

    def _is_unsaved(self, task: RenderTask) -> bool:
        # A run requests the PDFs exactly if it has an `out_dir`.
        return self._context.include_document and task.document is not None and task.path is None

    def _handle_failure(self, tasks: Sequence[RenderTask], error: PagrError) -> Flow[None]:
        """Decide what follows a request that provably charged nothing."""
        if _is_fatal(error):
            raise error
        state, now = TaskState.READY, self._context.session.clock.monotonic()
        if has_error_code(error, ErrorCode.INSUFFICIENT_CREDIT):
            state = TaskState.NO_CREDIT
        elif not error.retryable:
            state = TaskState.REJECTED if len(tasks) == 1 else state
        elif self._context.can_send and self._throttle.pause(error, now):
            seconds = self._throttle.resume_at - now
            logger.warning("The run is pausing for %.1f s: %s", seconds, error)
            yield from self._reporter.report_pause(len(tasks), self._throttle.resume_at)
        else:
            self._stop.stop_sending("outage", f"the requests kept failing: {error}")
            state = TaskState.NOT_SENT
        for task in tasks:
            task.send_alone = task.send_alone or not error.retryable
            if state is TaskState.NOT_SENT and task.document:
                task.transition_to(TaskState.NOT_SAVED, task.reason)
            else:
                task.transition_to(state, task.reason if state is TaskState.REJECTED else None)

    def _finish_task(self, task: RenderTask) -> Flow[None]:
        """Report the task, and stop sending if its state shows that to be useless."""
        if task.state is TaskState.DONE:
            self._abandoned_count = 0
        elif task.state is TaskState.NO_CREDIT:
            task.reason = "out of credit"
            self._stop.stop_sending("credit", task.reason)
        elif task.state is TaskState.NOT_SENT and task.reason is None:
            task.reason = self._stop.reason
        elif task.state is TaskState.NOT_SENT:
            self._abandoned_count += 1
            if self._abandoned_count >= _MAX_ABANDONED_ROWS:
                self._stop.stop_sending("outage", "the responses keep getting lost")
        self._queue.finish_task(task)
        yield from self._reporter.report_task(task)


def _is_fatal(error: PagrError) -> bool:
    is_about_rows = error.sent is not None and error.status_code in DATA_ERROR_STATUSES
    is_out_of_credit = has_error_code(error, ErrorCode.INSUFFICIENT_CREDIT)
    return not (error.retryable or is_about_rows or is_out_of_credit)
