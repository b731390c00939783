"""The base of all business outcomes: `ok`, a reason, and `raise_if_failed`."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, cast

from pagr._errors import RenderFailedError
from pagr._generated.enums import RenderOutcome
from pagr._redaction import redact_text
from pagr._serialization.model import Model

if TYPE_CHECKING:
    from pagr._generated.models import RenderIssue

_MAX_ISSUES_IN_REASON = 3


class Outcome:
    # No `__slots__`: these two are not fields of the model, so they need an instance dictionary.
    _sent_documents: Sequence[bytes] = ()
    _pickled_reason: str | None = None

    if TYPE_CHECKING:
        issues: list[RenderIssue]

    @property
    @abstractmethod
    def ok(self) -> bool: ...

    @abstractmethod
    def _format_headline(self) -> str: ...

    def _get_server_message(self) -> str | None:
        return None

    def _may_be_charged(self) -> bool:
        """Return whether a document may have been charged, although `ok` is false."""
        return False

    def _with_redactions(self, documents: Sequence[bytes]) -> Self:
        """Keep the JSON that was sent, for `raise_if_failed` to redact what the server quotes."""
        if not self.ok:
            self._sent_documents = documents
        return self

    def _format_reason(self, body: bytes | None = None) -> str:
        headline = append_server_message(
            self._format_headline(), self._get_server_message(), body=body
        )
        return headline if self.ok else format_issues(headline, self.issues, body=body)

    def _format_redacted_reason(self) -> str:
        return self._pickled_reason or self._format_reason(b"".join(self._sent_documents))

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self._format_reason()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy holds the redacted reason instead of the JSON that was sent."""
        reason = self._format_redacted_reason() if self._sent_documents else self._pickled_reason
        state = Model.__getstate__(cast("Model", self))
        return _unpickle, (type(self), state | {"_pickled_reason": reason})

    def raise_if_failed(self) -> Self:
        """Return this result if it is ok, or else raise `RenderFailedError` with the reason."""
        if self.ok:
            return self
        reason = redact_text(self._format_redacted_reason(), limit=1000)
        error = RenderFailedError(reason, may_have_applied=self._may_be_charged())
        error.issues = self.issues
        error.insufficient_credit = isinstance(self, CreditOutcome) and self.insufficient_credit
        raise error


class CreditOutcome(Outcome):
    __slots__ = ()

    if TYPE_CHECKING:
        status: Any  # Each model declares whether it is optional.

    @property
    def insufficient_credit(self) -> bool:
        """Whether credit ran out."""
        return bool(self.status == RenderOutcome.INSUFFICIENT_CREDIT)


def format_issues(
    headline: str, issues: list[RenderIssue], *, with_index: bool = True, body: bytes | None = None
) -> str:
    """Return `headline`, followed by the most severe issues.

    `with_index=False` omits "in document N", for a batch that the caller did not assemble.
    The strings of the JSON `body` are redacted. That has to happen here, since a value can no
    longer be matched once it has been truncated.
    """
    blocking = [issue for issue in issues if issue.severity.is_blocking_production] or issues
    ranked = sorted(blocking, key=lambda issue: not issue.is_error)
    parts = [
        issue._format_issue(with_index=with_index, body=body)
        for issue in ranked[:_MAX_ISSUES_IN_REASON]
    ]
    if len(ranked) > _MAX_ISSUES_IN_REASON:
        parts.append(f"and {len(ranked) - _MAX_ISSUES_IN_REASON} more")
    return f"{headline}: {'; '.join(parts)}" if parts else headline


def append_server_message(headline: str, message: str | None, *, body: bytes | None = None) -> str:
    return f"{headline} ({redact_text(message, body=body)})" if message else headline


def _unpickle(cls: type[Model], state: dict[str, Any]) -> Model:
    outcome = cls.__new__(cls)
    Model.__setstate__(outcome, state)
    return outcome
