"""Every exception that the SDK raises. Protocol failures raise; business outcomes are data.

PagrError
├── AuthenticationError      401
├── ForbiddenError           403
├── NotFoundError            404
├── PayloadTooLargeError     413
├── ValidationFailedError    422
├── RateLimitError           429
├── ApiError                 any other status that is not a success
├── PagrTimeoutError         a timeout expired
│   └── JobTimeoutError      ... while waiting for a job
├── PagrConnectionError      connection, DNS, TLS, proxy, broken HTTP
├── PagrDecodeError          a 2xx response that does not match the route's schema
├── PagrSignatureError       a webhook that cannot be verified
├── PagrValueError           an invalid argument (also a ValueError)
│   └── KeyConflictError     ... a key that was already sent with other data
├── PagrFileError            a PDF could not be written (also an OSError)
├── JournalError             the journal cannot be used (also a ValueError)
├── UncertainRenderError     render_once cannot determine whether its key was charged
├── RenderPendingError       render_once(wait=False) cannot finish yet
└── RenderFailedError        raise_if_failed() on a result that is not ok
"""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence
    from uuid import UUID

    from pagr._generated.models import RenderedDocument, RenderIssue, RenderJobStatus
    from pagr._http.response_info import ResponseInfo
    from pagr._http.sent import SentRender
    from pagr._pay_once.bulk.report import RunReport


class PagrError(Exception):
    """The base of every failure of a call."""

    message: str
    """What went wrong, with the method, route, status, code and request id where known."""
    status_code: int | None
    """The HTTP status, if a response arrived."""
    code: str | None
    """The server's error code, such as `TemplateNotFound`."""
    request_id: str | None
    """The server's id for the request."""
    suggested_action: str | None
    """The action that the server suggests."""
    retry_after: float | None
    """The seconds in the response's `Retry-After` header."""
    attempts: int
    """How many attempts were made: 0 if the call failed before the first."""
    may_have_applied: bool
    """The write may have been applied and charged, so sending it again may charge twice."""
    retryable: bool
    """Sending the same request again is safe and could succeed."""
    sent: SentRender | None
    """The render request that failed, which `reconcile` reads."""
    response: ResponseInfo | None = None
    """The status, headers, request id and elapsed time, if a response arrived."""
    details: object = None
    """The body as a model, if the spec gives this status a schema of its own."""
    report: RunReport | None = None
    """The rows of the `render_many` call that this error ended."""
    # Text, because a deeply nested value could not be pickled.
    _json_body: str | None = None

    def __init__(
        self,
        message: str,
        *,
        status_code: int | None = None,
        code: str | None = None,
        request_id: str | None = None,
        suggested_action: str | None = None,
        retry_after: float | None = None,
        attempts: int = 0,
        may_have_applied: bool = False,
        retryable: bool = False,
    ) -> None:
        super().__init__(message)
        self.message = message
        # The message without its closing advice, for quoting in other messages.
        self._summary = message
        self.status_code = status_code
        self.code = code
        self.request_id = request_id
        self.suggested_action = suggested_action
        self.retry_after = retry_after
        self.attempts = attempts
        self.may_have_applied = may_have_applied
        self.retryable = retryable and not may_have_applied
        self.sent = None

    @property
    def body(self) -> dict[str, object] | None:
        """The parsed body of an error status, if it is a JSON object. It can quote your data."""
        try:
            return json.loads(self._json_body) if self._json_body else None
        except ValueError, RecursionError:  # Redaction can make the JSON invalid.
            return None


class AuthenticationError(PagrError):
    """401: the API key is invalid."""


class ForbiddenError(PagrError):
    """403: your organisation lacks the permission."""


class NotFoundError(PagrError):
    """404: the resource does not exist, or belongs to another organisation."""


class PayloadTooLargeError(PagrError):
    """413: the request is too large."""


class ValidationFailedError(PagrError):
    """422: the request was rejected. Document data that fails validation is a result instead."""


class RateLimitError(PagrError):
    """429: too many requests in the last 60 s. The client does not retry this; slow down."""


class ApiError(PagrError):
    """Any other status that is not a success."""


class PagrTimeoutError(PagrError):
    """A timeout expired."""


class JobTimeoutError(PagrTimeoutError):
    """`wait_for_job` reached its deadline. The job continues: wait again, do not enqueue it."""

    job_id: UUID
    """The job that was waited for."""
    last_status: RenderJobStatus | None
    """The status from the last successful poll, if there was one."""


class PagrConnectionError(PagrError):
    """The connection, DNS, TLS or a proxy failed, or the response was not valid HTTP."""


class PagrDecodeError(PagrError):
    """A 2xx response or a webhook body does not match its schema."""


class PagrSignatureError(PagrError):
    """A webhook cannot be verified. Respond with 400, and ignore its content."""


class PagrValueError(PagrError, ValueError):
    """An invalid argument, or another usage error. Nothing was sent or written."""


class KeyConflictError(PagrValueError):
    """The `key` was already sent with other data. A new document needs a new key."""


class PagrFileError(PagrError, OSError):
    """A PDF could not be written. No partial file is left, and the PDF can be saved elsewhere."""


class JournalError(PagrError, ValueError):
    """The journal is corrupt, too new, not writable, or not a Pagr journal."""

    document: RenderedDocument | None = None
    """The paid document, if `render_once` received it and could not record it."""


class UncertainRenderError(PagrError):
    """`render_once` cannot determine whether its key was paid for. A person can `settle` it."""

    candidates: Sequence[UUID] = ()
    """The ids of the stored documents that could be the key's, the most likely first."""


class RenderPendingError(PagrError):
    """`render_once(wait=False)` cannot finish yet. Call it again after `retry_after` seconds."""


class RenderFailedError(PagrError):
    """Raised by `raise_if_failed()`. Any rendered documents are still on the result."""

    issues: list[RenderIssue]
    """The issues of the result."""
    insufficient_credit: bool
    """Whether credit ran out."""


def describe_missing_extra(extra: str, *packages: str) -> str:
    """Return the end of a message about a missing extra. The SDK is not on PyPI."""
    install = " ".join([f'pip install "path/to/clone[{extra}]"', *filter(None, packages)])
    return f"needs the `{extra}` extra of pagr-client: {install}"


# Tracebacks and pickles name the errors as users import them.
for _error_class in [value for value in globals().values() if isinstance(value, type)]:
    _error_class.__module__ = "pagr"
