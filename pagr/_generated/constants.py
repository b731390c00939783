# Generated from openapi.yaml by `make generate`. Do not edit.
"""The wire names that hand-written code uses. A rename in the spec removes the constant."""

from typing import Final

PATH_PREFIX: Final = "/v1"


class WebhookHeader:
    X_PAGR_EVENT: Final = "X-Pagr-Event"
    X_PAGR_DELIVERY: Final = "X-Pagr-Delivery"
    X_PAGR_SIGNATURE: Final = "X-Pagr-Signature"


class ErrorField:
    ERROR: Final = "error"
    CODE: Final = "code"
    MESSAGE: Final = "message"
    RETRYABLE: Final = "retryable"
    SUGGESTED_ACTION: Final = "suggested_action"
    REQUEST_ID: Final = "request_id"


class ErrorCode:
    INVALID_API_KEY: Final = "InvalidApiKey"
    UNAUTHORIZED: Final = "Unauthorized"
    FORBIDDEN: Final = "Forbidden"
    ENTITY_NOT_FOUND: Final = "EntityNotFound"
    TEMPLATE_NOT_FOUND: Final = "TemplateNotFound"
    VERSION_NOT_FOUND: Final = "VersionNotFound"
    DOCUMENT_NOT_FOUND: Final = "DocumentNotFound"
    NO_PUBLISHED_VERSION: Final = "NoPublishedVersion"
    IMAGE_NOT_FOUND: Final = "ImageNotFound"
    PAYLOAD_TOO_LARGE: Final = "PayloadTooLarge"
    VALIDATION_ERROR: Final = "ValidationError"
    BINDING_ERROR: Final = "BindingError"
    INSUFFICIENT_CREDIT: Final = "InsufficientCredit"
    RATE_LIMIT: Final = "RateLimit"
    PDF_DELETED: Final = "PdfDeleted"
    QUEUE_FULL: Final = "QueueFull"


class SortDirection:
    ASC: Final = "asc"
    DESC: Final = "desc"


class FilterOperator:
    EQ: Final = "eq"
    CONTAINS: Final = "contains"
    GT: Final = "gt"
    GTE: Final = "gte"
    LT: Final = "lt"
    LTE: Final = "lte"
    NEQ: Final = "neq"


class TemplateSortField:
    UPDATED_AT: Final = "updatedAt"
    NAME: Final = "name"
    CREATED_AT: Final = "createdAt"


class TemplateVersionSortField:
    VERSION_NUMBER: Final = "versionNumber"
    PUBLISHED_AT: Final = "publishedAt"
    CREATED_AT: Final = "createdAt"
    UPDATED_AT: Final = "updatedAt"


class DocumentSortField:
    RENDERED_AT: Final = "renderedAt"
    DOCUMENT_NAME: Final = "documentName"
    VERSION_NUMBER: Final = "versionNumber"
    FILE_SIZE_BYTES: Final = "fileSizeBytes"
    PAGE_COUNT: Final = "pageCount"
    RENDER_DURATION: Final = "renderDuration"
    ENVIRONMENT: Final = "environment"
    CREATED_AT: Final = "createdAt"
    UPDATED_AT: Final = "updatedAt"
