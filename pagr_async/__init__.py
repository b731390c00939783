# Generated from openapi.yaml by `make generate`. Do not edit.
"""An independent SDK for Pagr, the PDF rendering API: the async client.

Start with `PagrApiClient`. `pagr` has the sync one, and every other name here.
"""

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
from pagr._generated.api import DEFAULT_BASE_URL
from pagr._generated.enums import (
    DocumentType,
    RenderEnvironment,
    RenderIssueSeverity,
    RenderIssueType,
    RenderJobState,
    RenderOutcome,
)
from pagr._generated.models import (
    DocumentNameTemplateUpdate,
    DocumentPage,
    OrgStats,
    PdfHeaders,
    PdfOutcome,
    PreviewImage,
    RenderCompletion,
    RenderDocument,
    RenderedDocument,
    RenderEnvelope,
    RenderIssue,
    RenderJob,
    RenderJobRequest,
    RenderJobStatus,
    RenderProgress,
    RenderRequest,
    ServiceVersion,
    Template,
    TemplatePage,
    TemplateVersion,
    TemplateVersionPage,
    ValidationRequest,
    ValidationResponse,
)
from pagr._generated.parameters import DocumentFilter, TemplateFilter, TemplateVersionFilter
from pagr._http.clock import Clock
from pagr._http.error_codes import ERROR_CODES
from pagr._http.response_info import ResponseEvent, ResponseInfo
from pagr._http.retry import RetryEvent
from pagr._http.sent import SentRender
from pagr._mixins.sequences import PagedResult
from pagr._results.narrowing import PdfRenderResult, RenderResult
from pagr._results.renders import BatchItem, BatchRenderResult, PdfDocument
from pagr._serialization.documents import Document
from pagr._version import __version__
from pagr_async._client import PagrApiClient
lazy from pagr._operations.jobs import WAIT_FOR_JOB_DEFAULT_TIMEOUT
lazy from pagr._operations.webhooks import (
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
lazy from pagr._pay_once.bulk.report import RunEntry, RunReport
lazy from pagr._pay_once.inspection.entries import JournalCandidate, JournalEntry
lazy from pagr._pay_once.inspection.findings import Audit, AuditEntry
lazy from pagr._pay_once.inspection.run_plan import PlanEntry, RunPlan
lazy from pagr._pay_once.journal.copy import copy_journal
lazy from pagr._pay_once.reconcile import Reconciliation
lazy from pagr._pay_once.recovery.waits import RunWait

__all__ = [
    "DEFAULT_BASE_URL",
    "DEFAULT_TOLERANCE",
    "DELIVERY_HEADER",
    "ERROR_CODES",
    "EVENT_HEADER",
    "SIGNATURE_HEADER",
    "WAIT_FOR_JOB_DEFAULT_TIMEOUT",
    "ApiError",
    "Audit",
    "AuditEntry",
    "AuthenticationError",
    "BatchItem",
    "BatchRenderResult",
    "Clock",
    "Document",
    "DocumentFilter",
    "DocumentNameTemplateUpdate",
    "DocumentPage",
    "DocumentType",
    "ForbiddenError",
    "JobTimeoutError",
    "JournalCandidate",
    "JournalEntry",
    "JournalError",
    "KeyConflictError",
    "NotFoundError",
    "OrgStats",
    "PagedResult",
    "PagrApiClient",
    "PagrConnectionError",
    "PagrDecodeError",
    "PagrError",
    "PagrFileError",
    "PagrSignatureError",
    "PagrTimeoutError",
    "PagrValueError",
    "PayloadTooLargeError",
    "PdfDocument",
    "PdfHeaders",
    "PdfOutcome",
    "PdfRenderResult",
    "PlanEntry",
    "PreviewImage",
    "RateLimitError",
    "Reconciliation",
    "RenderCompletion",
    "RenderDocument",
    "RenderEnvelope",
    "RenderEnvironment",
    "RenderFailedError",
    "RenderIssue",
    "RenderIssueSeverity",
    "RenderIssueType",
    "RenderJob",
    "RenderJobRequest",
    "RenderJobState",
    "RenderJobStatus",
    "RenderOutcome",
    "RenderPendingError",
    "RenderProgress",
    "RenderRequest",
    "RenderResult",
    "RenderedDocument",
    "ResponseEvent",
    "ResponseInfo",
    "RetryEvent",
    "RunEntry",
    "RunPlan",
    "RunReport",
    "RunWait",
    "SentRender",
    "ServiceVersion",
    "Template",
    "TemplateFilter",
    "TemplatePage",
    "TemplateVersion",
    "TemplateVersionFilter",
    "TemplateVersionPage",
    "UncertainRenderError",
    "ValidationFailedError",
    "ValidationRequest",
    "ValidationResponse",
    "WebhookEvent",
    "__version__",
    "copy_journal",
    "parse_callback",
    "parse_signed_callback",
    "receive_webhook",
    "verify_signature",
]
