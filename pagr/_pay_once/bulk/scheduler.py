"""Schedules a bulk run.

This flow alone calls the user's code, so that runs on the caller's thread or task. It prepares each
batch, and starts workers of three kinds, each of which owns its tasks until it ends: several that
send a batch, several that save files, and one that polls for all the waiting tasks.
"""

import collections
import contextlib
import enum
import math
from collections.abc import Sequence
from typing import Any

import attrs

from pagr._errors import PagrError
from pagr._http.effects import Effect, Flow, JoinWorker, Sleep, StartWorker
from pagr._http.exchange import Exchange
from pagr._pay_once.bulk.budget import PageBudget
from pagr._pay_once.bulk.output import OutputDirectory
from pagr._pay_once.bulk.queue import TaskQueue
from pagr._pay_once.bulk.report import RunReport
from pagr._pay_once.bulk.reporter import Reporter
from pagr._pay_once.bulk.routing import TaskRouter
from pagr._pay_once.bulk.stopping import StopControl
from pagr._pay_once.context import CallContext
from pagr._pay_once.dispatch import send_batch
from pagr._pay_once.interception import intercept_effects
from pagr._pay_once.preparation import Batch, prepare_batch
from pagr._pay_once.recovery.poller import Poller
from pagr._pay_once.task import RenderTask, TaskState
from pagr._pay_once.throttle import Throttle
from pagr._signals import reraise_signal_exception

# In a shared run, other processes lease most rows, and usually finish them within this time.
_LEASE_GRACE_PERIOD = 5.0
_MAX_READ_AHEAD = 150
_POLL_INTERVAL_WHILE_SENDING = 0.5


class _Job(enum.Enum):
    SEND = enum.auto()
    SAVE = enum.auto()
    POLL = enum.auto()


@attrs.define(repr=False)
class _Worker:
    job: _Job
    tasks: Sequence[RenderTask]
    # The most documents that it can render.
    limit: int = 0
    error: Exception | None = None


class _StoppedError(Exception):
    """Ends a flow of free requests once the run is stopped."""


class Scheduler:
    def __init__(
        self,
        context: CallContext,
        queue: TaskQueue,
        *,
        throttle: Throttle,
        budget: PageBudget,
        output: OutputDirectory | None,
        reporter: Reporter,
        stop: StopControl,
    ) -> None:
        self._context, self._queue, self._throttle = context, queue, throttle
        self._budget, self._output, self._reporter = budget, output, reporter
        self._stop = stop
        self._router = TaskRouter(context, queue, throttle=throttle, reporter=reporter, stop=stop)
        self._poller = Poller(context, grace_period=_LEASE_GRACE_PERIOD)
        self._get_time = context.session.clock.monotonic
        self._started_at = self._get_time()
        self._worker_counts = collections.Counter[_Job]()
        self._max_save_count = 2 * throttle.concurrency
        self._last_poll_at = -math.inf
        # In a shared or resumed run, each batch gets extra tasks, since many are not open.
        self._read_ahead = 0

    def run(self) -> Flow[RunReport]:
        yield from self._queue.open()
        try:
            try:
                yield from self._run_tasks()
            except Exception as error:
                reraise_signal_exception(error)
                self._stop.stop_run("error", "the run ended with an error")
                # The requests in flight are charged, so their responses must be recorded.
                while self._worker_counts.total():
                    self._worker_counts[(yield JoinWorker(None)).job] -= 1
                if isinstance(error, PagrError):
                    self._reporter.disable_hooks()
                    error.report = yield from self._finish_run()
                raise
        finally:
            # After an interruption, a worker thread may never get to do this itself.
            for lease in self._context.active_leases.copy():
                lease.abandon(has_request_ended=False)
        return (yield from self._finish_run())

    def _run_tasks(self) -> Flow[None]:
        context, counts = self._context, self._worker_counts
        while counts.total() or not (self._queue.is_finished or context.is_stopped):
            if not (yield from self._stop.poll_should_stop()):
                yield from self._start_workers()
            start_at = self._get_next_start_time()
            delay = self._stop.limit_wait(start_at - self._get_time())
            if counts.total():
                if worker := (yield JoinWorker(None if delay == math.inf else delay)):
                    counts[worker.job] -= 1
                    yield from self._collect_worker(worker)
            elif delay and start_at < math.inf:
                yield Sleep(delay)
            elif delay and not context.is_stopped:
                yield from self._router.review_uncertain()

    def _finish_run(self) -> Flow[RunReport]:
        yield from self._router.report_unfinished()
        yield from self._reporter.report_waiting([], 0)
        yield from self._reporter.report_resume()
        is_exhausted = self._queue.is_finished
        return self._reporter.build_report(self._stop.cause, is_source_exhausted=is_exhausted)

    def _get_batch_size(self) -> int:
        """Return how many rows the next request may have. 0 means that none can start now."""
        counts = self._worker_counts
        if (
            counts[_Job.SEND] >= self._throttle.concurrency
            or counts[_Job.SAVE] >= self._max_save_count
            or self._router.rejected_by_gateway
            or not self._queue.has_tasks
        ):
            return 0
        if self._context.can_send and self._budget.is_exhausted:
            self._stop.stop_sending("max_pages", "the run has reached max_pages")
        if not self._context.can_send:
            return self._throttle.batch_size
        elapsed = self._get_time() - self._started_at
        size = self._queue.limit_batch_size(self._throttle.batch_size, elapsed)
        return self._budget.limit_batch_size(size)

    def _get_next_start_time(self) -> float:
        """Return when a worker can next be started, unless one must end first."""
        if self._context.is_stopped:
            return math.inf
        send_at = self._throttle.resume_at if self._get_batch_size() else math.inf
        return min(send_at, self._get_next_poll_time())

    def _get_next_poll_time(self) -> float:
        if not self._router.waiting or self._worker_counts[_Job.POLL]:
            return math.inf
        poll_at = self._poller.get_next_poll_time(self._router.waiting)
        # While there are new rows to send, the waiting ones delay nothing.
        earliest = self._last_poll_at + _POLL_INTERVAL_WHILE_SENDING
        return max(poll_at, earliest) if self._queue.can_read else poll_at

    def _start_workers(self) -> Flow[None]:
        if (size := self._get_batch_size()) and self._get_time() >= self._throttle.resume_at:
            yield from self._reporter.report_resume()
            task_count = size + self._read_ahead
            if tasks := (yield from self._queue.take_batch(task_count, self._reporter.report_task)):
                yield from self._start_batch(tasks, size)
        if not (self._worker_counts[_Job.POLL] or self._context.is_stopped):
            tasks = self._router.waiting
            deadline = self._poller.get_deadline([t.get_record() for t in tasks]) if tasks else 0
            yield from self._reporter.report_waiting(tasks, deadline)
            if self._get_next_poll_time() <= self._get_time():
                self._router.waiting, self._last_poll_at = [], self._get_time()
                yield from self._start_worker(_Worker(_Job.POLL, tasks), self._poll_tasks(tasks))

    def _start_batch(self, tasks: Sequence[RenderTask], limit: int) -> Flow[None]:
        try:
            flow = prepare_batch(self._context, tasks, limit)
            batch = yield from intercept_effects(flow, self._handle_preparation_effect)
        except _StoppedError:
            return
        selected = set(batch.tasks if batch else ())
        if len(selected) < len(tasks):
            others = [task for task in tasks if task not in selected]
            self._adjust_read_ahead(others)
            yield from self._route_tasks(others)
        if batch and batch.tasks:
            self._budget.in_flight_count += limit
            worker = _Worker(_Job.SEND, batch.tasks, limit)
            yield from self._start_worker(worker, self._send_batch(batch))

    def _handle_preparation_effect(self, effect: Effect) -> Flow[Any]:
        """Reading the document list can take minutes, so it must not delay a stop."""
        if isinstance(effect, Exchange | Sleep) and (yield from self._stop.poll_should_stop()):
            raise _StoppedError
        if not isinstance(effect, Sleep):
            return (yield effect)
        resume_at = self._get_time() + effect.seconds
        yield from self._reporter.report_pause(self._queue.unfinished_count, resume_at)
        while (delay := resume_at - self._get_time()) > 0:
            yield Sleep(self._stop.limit_wait(delay))
            if (yield from self._stop.poll_should_stop()):
                raise _StoppedError
        return (yield from self._reporter.report_resume())

    def _send_batch(self, batch: Batch) -> Flow[None]:
        if self._output:
            yield from self._output.hash_existing_files(batch.tasks)
        yield from send_batch(self._context, batch)

    def _poll_tasks(self, tasks: Sequence[RenderTask]) -> Flow[None]:
        def end_if_stopped(effect: Effect) -> Flow[Any]:
            if self._context.is_stopped and isinstance(effect, Exchange | Sleep):
                raise _StoppedError
            return (yield effect)

        with contextlib.suppress(_StoppedError):
            yield from intercept_effects(self._poller.poll_tasks(tasks), end_if_stopped)

    def _start_worker(self, worker: _Worker, flow: Flow[None]) -> Flow[None]:
        def run_worker() -> Flow[_Worker]:
            try:
                yield from flow
            except Exception as error:  # The run's own flow raises it again.
                worker.error = error
            return worker

        yield StartWorker(run_worker())
        self._worker_counts[worker.job] += 1

    def _collect_worker(self, worker: _Worker) -> Flow[None]:
        if worker.error:
            raise worker.error
        tasks = worker.tasks
        self._budget.in_flight_count -= worker.limit
        if worker.job is _Job.SEND:
            self._adjust_read_ahead(tasks)
            if any(task.state is TaskState.WAITING and task.is_own_request for task in tasks):
                self._throttle.record_lost_response()
            elif any(t.state is TaskState.REJECTED or t.is_own_request for t in tasks):
                self._throttle.record_response()
        # Saving a reused document may have taken a download.
        elif worker.job is _Job.SAVE and any(t.path and not t.is_own_request for t in tasks):
            self._throttle.record_response()
        yield from self._route_tasks(tasks, is_saved=worker.job is _Job.SAVE)

    def _adjust_read_ahead(self, tasks: Sequence[RenderTask]) -> None:
        skipped_count = sum(task.record is not None and not task.is_own_request for task in tasks)
        self._read_ahead = min(max(2 * skipped_count, self._read_ahead * 3 // 4), _MAX_READ_AHEAD)

    def _route_tasks(self, tasks: Sequence[RenderTask], *, is_saved: bool = False) -> Flow[None]:
        self._budget.record_tasks(tasks)
        unsaved = yield from self._router.route_tasks(tasks)
        # A task that is still unsaved after a save was skipped because of a stop.
        if unsaved and self._output and not is_saved:
            worker = _Worker(_Job.SAVE, unsaved)
            yield from self._start_worker(worker, self._output.save_files(unsaved))
