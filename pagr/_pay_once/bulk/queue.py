"""The unfinished tasks of a run, read from the source as they are needed and grouped in batches."""

import collections
from collections.abc import Callable, Sequence

from pagr._http.effects import Flow
from pagr._pay_once.bulk.source import RowSource
from pagr._pay_once.task import RenderTask, TaskState

# No new rows are read while this much is unfinished, which bounds memory and the rows in doubt.
_MAX_ROWS, _MAX_BYTES = 1000, 64 * 1024 * 1024
# A lost request should not prolong a run by more than this share, if the run lasts for at least so
# many deadlines of one document.
_MAX_OVERRUN, _MIN_DEADLINES = 0.3, 5


class TaskQueue:
    def __init__(self, source: RowSource, *, max_in_flight: int, document_deadline: float) -> None:
        self._source, self._document_deadline = source, document_deadline
        self._max_rows = _MAX_ROWS + max_in_flight
        # The rows of a request share their version and language.
        self._groups: dict[object, collections.deque[RenderTask]] = {}
        self._send_alone = collections.deque[RenderTask]()
        self._unfinished: set[RenderTask] = set()
        self._unfinished_bytes = self._finished_count = 0
        self._is_exhausted = False

    @property
    def unfinished_count(self) -> int:
        return len(self._unfinished)

    @property
    def is_finished(self) -> bool:
        return self._is_exhausted and not self._unfinished

    @property
    def can_read(self) -> bool:
        is_full = len(self._unfinished) >= self._max_rows or self._unfinished_bytes >= _MAX_BYTES
        return not (self._is_exhausted or is_full)

    @property
    def has_tasks(self) -> bool:
        return bool(self._groups or self._send_alone) or self.can_read

    def open(self) -> Flow[None]:
        return self._source.open()

    def limit_batch_size(self, batch_size: int, elapsed: float) -> int:
        """Return a smaller size near the end of a long run, whose length must be known.

        A lost batch is proven absent only after one deadline for each of its rows.
        """
        row_count = self._source.row_count or 0
        if not self._finished_count:  # The run's speed is not known yet.
            return (batch_size + 1) // 2 if row_count > self._max_rows else batch_size
        if elapsed * row_count / self._finished_count < _MIN_DEADLINES * self._document_deadline:
            return batch_size
        if self._is_exhausted:  # Only resends and the last few rows are left.
            return 1
        # Counting the unfinished rows too makes this a low estimate.
        duration = elapsed * row_count / (self._finished_count + len(self._unfinished))
        seconds_left = (1 + _MAX_OVERRUN) * duration - elapsed
        return max(min(batch_size, int(seconds_left / self._document_deadline)), 1)

    def take_batch(
        self, size: int, report_rejected: Callable[[RenderTask], Flow[None]]
    ) -> Flow[list[RenderTask]]:
        """Return up to `size` ready tasks of the largest group, reading rows to fill it."""
        if self._send_alone:
            return [self._send_alone.popleft()]
        largest_size = max(map(len, self._groups.values()), default=0)
        while largest_size < size and self.can_read:
            if (task := (yield from self._source.read_task())) is None:
                self._is_exhausted = True
            elif task.state is TaskState.REJECTED:
                yield from report_rejected(task)
            else:
                self._unfinished.add(task)
                self._unfinished_bytes += len(task.body)
                (group := self._get_group(task)).append(task)
                largest_size = max(largest_size, len(group))
        if not self._groups:
            return []
        group_key, group = max(self._groups.items(), key=lambda item: len(item[1]))
        tasks = [group.popleft() for _ in range(min(size, len(group)))]
        if not group:
            del self._groups[group_key]
        return tasks

    def put_back(self, tasks: Sequence[RenderTask]) -> None:
        for task in reversed(tasks):
            (self._send_alone if task.send_alone else self._get_group(task)).appendleft(task)

    def finish_task(self, task: RenderTask) -> None:
        self._unfinished.remove(task)
        self._unfinished_bytes -= len(task.body)
        self._finished_count += 1

    def take_unfinished(self) -> Flow[list[RenderTask]]:
        """Return the tasks that a stop has left, with the unread rows unless the source is lazy."""
        tasks, self._unfinished = sorted(self._unfinished, key=lambda task: task.index), set()
        while self._source.row_count and (
            task := (yield from self._source.read_task(key_only=True))
        ):
            tasks.append(task)
        self._is_exhausted = self._is_exhausted or self._source.row_count is not None
        return tasks

    def _get_group(self, task: RenderTask) -> collections.deque[RenderTask]:
        return self._groups.setdefault((task.sent_version, task.language), collections.deque())
