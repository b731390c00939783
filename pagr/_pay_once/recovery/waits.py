"""Reports a call's waits to the log and to `on_wait`."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

import attrs

from pagr._http.clock import Clock
from pagr._pay_once.journal.records import RecordState
from pagr._pay_once.server import logger
from pagr._pay_once.task import RenderTask, describe_tasks

# A wait that has not changed is logged again this often, to show that the call is alive.
_REMINDER_INTERVAL = 60.0
# Most rows that another process has leased are finished sooner than this.
_MIN_LOG_INTERVAL = 1.0
_MAX_WAIT = 365 * 24 * 3600


@attrs.frozen
class RunWait:
    """What `render_many` is waiting for, as `on_wait` receives it."""

    kind: Literal["lost", "held", "paused"]
    """A lost response, rows that another call has leased, or a pause after a failed request."""
    rows: int
    """How many rows are waiting. 0 means that this kind of wait is over."""
    until: datetime
    """When it ends at the latest, by the local clock. A lagging document list can extend it."""

    def __str__(self) -> str:
        if not self.rows:
            return "no longer waiting"
        description = {
            "lost": f"polling the document list for {self.rows} row(s) whose response was lost",
            "held": f"waiting for {self.rows} row(s) that another run is sending, or was "
            "sending when it was killed",
            "paused": "pausing after a failed request",
        }[self.kind]
        return f"{description}, until {self.until.astimezone():%H:%M:%S} at the latest"


class WaitLog:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last_wait: RunWait | None = None
        self._logged_at = -math.inf

    def get_local_time(self, monotonic_time: float) -> datetime:
        seconds = min(max(monotonic_time - self._clock.monotonic(), 0), _MAX_WAIT)
        return datetime.fromtimestamp(self._clock.time() + seconds, UTC)

    def update(self, tasks: Sequence[RenderTask], until: float) -> list[RunWait]:
        """Record which tasks are waiting now, and return what has changed."""
        last, now = self._last_wait, self._clock.monotonic()
        is_held = all(
            task.get_record().state is RecordState.SENDING and not task.is_own_request
            for task in tasks
        )
        wait = RunWait("held" if is_held else "lost", len(tasks), self.get_local_time(until))
        self._last_wait, changes = wait if tasks else None, []
        if last and (not tasks or wait.kind != last.kind):
            changes.append(RunWait(last.kind, 0, self.get_local_time(now)))
        is_new = last is None or (last.kind, last.rows) != (wait.kind, wait.rows)
        is_extended = last is not None and (wait.until - last.until).total_seconds() > 1
        if tasks and (is_new or is_extended or now - self._logged_at >= _REMINDER_INTERVAL):
            changes.append(wait)
            if not is_held or now - self._logged_at >= _MIN_LOG_INTERVAL:
                self._logged_at = now
                logger.info("For %s: %s.", describe_tasks(tasks), wait)
        return changes
