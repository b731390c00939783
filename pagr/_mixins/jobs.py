"""The methods of a job's status and of its webhook events."""

from typing import TYPE_CHECKING

from pagr._generated.enums import RenderJobState, RenderOutcome
from pagr._mixins.outcome import CreditOutcome
from pagr._mixins.response import HasResponse
from pagr._serialization.model import normalize_name

if TYPE_CHECKING:
    import datetime as dt

_MAX_JOB_ISSUES = 100


class JobMethods(CreditOutcome):
    __slots__ = ()

    if TYPE_CHECKING:
        state: RenderJobState
        rendered_count: int | None
        requested_count: int | None
        missing_count: int | None

    @property
    def ok(self) -> bool:
        """Whether the job has completed with every document."""
        counts = (self.rendered_count, self.requested_count)
        return (
            self.state is RenderJobState.COMPLETED
            and self.status == RenderOutcome.OK
            and not self.missing_count
            and (None in counts or counts[0] == counts[1])
        )

    @property
    def issues_may_be_incomplete(self) -> bool:
        """Whether `issues` may be truncated: a job keeps 100. Its counts are exact."""
        return len(self.issues) >= _MAX_JOB_ISSUES

    def _format_headline(self) -> str:
        text = f"job {self.state}" + (f", {self.status}" if self.status else "")
        if None not in (self.rendered_count, self.requested_count):
            text += f", {self.rendered_count} of {self.requested_count} rendered"
        return text

    def _may_be_charged(self) -> bool:
        return bool(self.rendered_count)


class CompletionMethods(JobMethods):
    __slots__ = ()

    if TYPE_CHECKING:
        message: str | None

    def _get_server_message(self) -> str | None:
        return self.message


class JobStatusMethods(JobMethods, HasResponse):
    __slots__ = ()

    if TYPE_CHECKING:
        completed_at: dt.datetime | None
        failure_reason: str | None

    def _get_server_message(self) -> str | None:
        return self.failure_reason

    def _may_be_charged(self) -> bool:
        return super()._may_be_charged() or not self.done

    @property
    def done(self) -> bool:
        """Whether the job has ended.

        `cancelled` ends it. Any other state that this SDK does not know ends it only if there is
        also a `status`, a `completed_at` or a `failure_reason`.
        """
        if (ends_job := self.state.ends_job) is not None:
            return ends_job
        if normalize_name(self.state.value) in ("cancelled", "canceled"):
            return True
        return bool(self.status or self.completed_at or self.failure_reason)


class ProgressMethods:
    __slots__ = ()

    if TYPE_CHECKING:
        processed: int
        requested_count: int

    @property
    def progress_pct(self) -> float:
        """The job's progress, from 0 to 100."""
        if self.requested_count <= 0:
            return 0.0
        return 100 * max(min(self.processed, self.requested_count), 0) / self.requested_count
