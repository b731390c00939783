"""Keeps a run within `max_pages`."""

from collections.abc import Iterable

from pagr._pay_once.task import RenderTask, TaskState


class PageBudget:
    """The API gives a page count only after it has charged, so each row counts as the largest."""

    def __init__(self, max_pages: int | None) -> None:
        self._max_pages = max_pages
        self._charged_pages = self._max_page_count = 0
        # The most documents that the requests in flight can render.
        self.in_flight_count = 0
        self._in_doubt: set[RenderTask] = set()
        self._charged: set[int] = set()

    def limit_batch_size(self, batch_size: int) -> int:
        """Return how many of `batch_size` more documents fit."""
        if self._max_pages is None:
            return batch_size
        reserved_count = self.in_flight_count + len(self._in_doubt)
        if not self._max_page_count:  # One document shows how large they are.
            is_first = not (self.in_flight_count or self._is_recovering())
            return int(is_first and reserved_count < self._max_pages)
        room = (self._max_pages - self._charged_pages) // self._max_page_count - reserved_count
        return max(min(batch_size, room), 0)

    @property
    def is_exhausted(self) -> bool:
        """Whether no document fits, and no unfinished request can make room by failing."""
        return not (self.limit_batch_size(1) or self.in_flight_count or self._is_recovering())

    def record_tasks(self, tasks: Iterable[RenderTask]) -> None:
        """Account for tasks that a worker has returned."""
        for task in () if self._max_pages is None else tasks:
            self._in_doubt.discard(task)
            if task.document:
                self._max_page_count = max(self._max_page_count, task.document.pages or 0)
                if task.is_own_request and task.index not in self._charged:
                    self._charged.add(task.index)
                    self._charged_pages += task.document.pages or 0
            elif task.is_own_request:
                self._in_doubt.add(task)

    def _is_recovering(self) -> bool:
        return any(task.state is not TaskState.UNCERTAIN for task in self._in_doubt)
