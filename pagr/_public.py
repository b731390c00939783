"""The hand-written names that both packages export. The generator adds the spec's own."""

from pagr._errors import (
    ApiError,
    AuthenticationError,
    ForbiddenError,
    JobTimeoutError,
    JournalError,
    KeyConflictError,
    NotFoundError,
    PagrConnectionError,
    PagrDecodeError,
    PagrError,
    PagrFileError,
    PagrSignatureError,
    PagrTimeoutError,
    PagrValueError,
    PayloadTooLargeError,
    RateLimitError,
    RenderFailedError,
    RenderPendingError,
    UncertainRenderError,
    ValidationFailedError,
)
from pagr._http.clock import Clock
from pagr._http.error_codes import ERROR_CODES
from pagr._http.response_info import ResponseEvent, ResponseInfo
from pagr._http.retry import RetryEvent
from pagr._http.sent import SentRender
from pagr._mixins.sequences import PagedResult
from pagr._operations.jobs import WAIT_FOR_JOB_DEFAULT_TIMEOUT
from pagr._operations.webhooks import (
    DEFAULT_TOLERANCE,
    DELIVERY_HEADER,
    EVENT_HEADER,
    SIGNATURE_HEADER,
    WebhookEvent,
    parse_callback,
    parse_signed_callback,
    receive_webhook,
    verify_signature,
)
from pagr._pay_once.bulk.report import RunEntry, RunReport
from pagr._pay_once.inspection.entries import JournalCandidate, JournalEntry
from pagr._pay_once.inspection.findings import Audit, AuditEntry
from pagr._pay_once.inspection.run_plan import PlanEntry, RunPlan
from pagr._pay_once.journal.copy import copy_journal
from pagr._pay_once.reconcile import Reconciliation
from pagr._pay_once.recovery.waits import RunWait
from pagr._results.narrowing import PdfRenderResult, RenderResult
from pagr._results.renders import BatchItem, BatchRenderResult, PdfDocument
from pagr._serialization.documents import Document
from pagr._version import __version__
