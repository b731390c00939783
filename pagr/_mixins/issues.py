"""The methods of `RenderIssue` and `ValidationResponse`."""

from typing import TYPE_CHECKING

from pagr._generated.enums import RenderIssueSeverity
from pagr._mixins.outcome import Outcome
from pagr._mixins.response import HasResponse
from pagr._mixins.sequences import SequenceMethods
from pagr._redaction import redact_text

if TYPE_CHECKING:
    from pagr._generated.enums import RenderIssueType
    from pagr._generated.models import RenderIssue


class IssueMethods:
    __slots__ = ()

    if TYPE_CHECKING:
        type: RenderIssueType
        severity: RenderIssueSeverity
        description: str | None
        element_id: str | None
        document_index: int | None

    @property
    def is_error(self) -> bool:
        """Whether it blocks a document with any API key. An unknown severity does."""
        return self.severity.is_at_least(RenderIssueSeverity.ERROR)

    def __str__(self) -> str:
        return self._format_issue(with_index=True)

    def _format_issue(self, *, with_index: bool, body: bytes | None = None) -> str:
        index = self.document_index if with_index else None
        location = "" if index is None else f" in document {index}"
        location += f" at {self.element_id}" if self.element_id else ""
        detail = f": {self.description}" if self.description else ""
        return redact_text(f"{self.severity} {self.type}{location}{detail}", body=body)


class ValidationMethods(Outcome, SequenceMethods["RenderIssue"], HasResponse):
    __slots__ = ()

    def _get_items(self) -> list[RenderIssue]:
        return self.issues

    def _format_headline(self) -> str:
        return "valid" if self.ok else "not valid"

    @property
    def ok(self) -> bool:
        """Whether production would render every document: no issue is at Warning or above."""
        return not any(issue.severity.is_blocking_production for issue in self.issues)

    @property
    def is_valid(self) -> bool:
        """The same as `ok`."""
        return self.ok

    @property
    def errors(self) -> list[RenderIssue]:
        """The issues that block with any API key."""
        return [issue for issue in self.issues if issue.is_error]

    @property
    def warnings(self) -> list[RenderIssue]:
        """The issues that block only in production."""
        return [
            issue
            for issue in self.issues
            if issue.severity.is_blocking_production and not issue.is_error
        ]

    def issues_for(self, index: int) -> list[RenderIssue]:
        """Return the issues of one input, and those of the whole request."""
        return [issue for issue in self.issues if issue.document_index in (index, None)]
