# Generated from openapi.yaml by `make generate`. Do not edit.
"""The API's objects, as attrs classes."""

import datetime as dt
from typing import Any
from uuid import UUID

import attrs as _attrs

from pagr._generated.enums import (
    DocumentType,
    RenderEnvironment,
    RenderIssueSeverity,
    RenderIssueType,
    RenderJobState,
    RenderOutcome,
)
from pagr._mixins.documents import InlinePdf
from pagr._mixins.issues import IssueMethods, ValidationMethods
from pagr._mixins.jobs import CompletionMethods, JobStatusMethods, ProgressMethods
from pagr._mixins.sequences import PagedResult
from pagr._serialization import model as _model


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class DocumentNameTemplateUpdate(_model.Model):
    """The body of a change to a version's name pattern."""

    document_name_template: str | None = _attrs.field(metadata={"wire": "documentNameTemplate"})
    """The new pattern. Only an explicit null clears it."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class DocumentPage(PagedResult["RenderDocument"]):
    """One page of stored documents."""

    items: list[RenderDocument] = _attrs.field(metadata={"wire": "items"})
    """The records on this page."""
    total: int = _attrs.field(metadata={"wire": "total"})
    """The number of matching records on all pages."""
    skip: int | None = _attrs.field(default=None, metadata={"wire": "skip"})
    """The offset of this page."""
    take: int | None = _attrs.field(default=None, metadata={"wire": "take"})
    """The page size that the server used."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class OrgStats(_model.Model):
    """An organisation's plan and its usage. A value of -1 means unlimited."""

    organisation_name: str | None = _attrs.field(
        default=None, metadata={"wire": "organisationName"}
    )
    """The organisation's name."""
    period_start: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "periodStart"})
    """When the billing period began."""
    period_end: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "periodEnd"})
    """When the billing period ends."""
    tier: str | None = _attrs.field(default=None, metadata={"wire": "tier"})
    """The name of the plan."""
    included_renders_per_month: int | None = _attrs.field(
        default=None, metadata={"wire": "includedRendersPerMonth"}
    )
    """The renders that the plan includes."""
    pages_used_this_period: int | None = _attrs.field(
        default=None, metadata={"wire": "pagesUsedThisPeriod"}
    )
    """The pages used so far."""
    pages_available: int | None = _attrs.field(default=None, metadata={"wire": "pagesAvailable"})
    """The remaining pages."""
    included_tokens_per_month: int | None = _attrs.field(
        default=None, metadata={"wire": "includedTokensPerMonth"}
    )
    """The tokens that the plan includes."""
    tokens_used_this_period: int | None = _attrs.field(
        default=None, metadata={"wire": "tokensUsedThisPeriod"}
    )
    """The tokens used so far."""
    tokens_available: int | None = _attrs.field(default=None, metadata={"wire": "tokensAvailable"})
    """The remaining tokens."""
    user_count: int | None = _attrs.field(default=None, metadata={"wire": "userCount"})
    """The number of users."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class PdfHeaders(_model.Model):
    """The response headers of a raw PDF."""

    document_id: UUID | None = _attrs.field(default=None, metadata={"wire": "documentId"})
    """The id of the stored document."""
    view_url: str | None = _attrs.field(default=None, metadata={"wire": "viewUrl"})
    """A link to the stored document. An empty header means that there is none."""
    page_count: int | None = _attrs.field(default=None, metadata={"wire": "pageCount"})
    """The number of pages."""
    render_duration: float | None = _attrs.field(default=None, metadata={"wire": "renderDuration"})
    """The time spent rendering, in milliseconds."""
    issue_count: int | None = _attrs.field(default=None, metadata={"wire": "issueCount"})
    """The number of issues that did not block the document."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class PdfOutcome(_model.Model):
    """The outcome of a raw PDF render. It is sent only if no document was rendered."""

    status: RenderOutcome = _attrs.field(metadata={"wire": "status"})
    """The outcome of the render."""
    message: str | None = _attrs.field(default=None, metadata={"wire": "message"})
    """The server's summary."""
    issues: list[RenderIssue] = _attrs.field(factory=_model.Absent, metadata={"wire": "issues"})
    """The issues that blocked the document."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class PreviewImage(_model.Model):
    """The URL of a version's preview image."""

    url: str | None = _attrs.field(default=None, metadata={"wire": "url"})
    """A link to the image, if there is one."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderCompletion(CompletionMethods, _model.Model):
    """The webhook event for the end of a job."""

    job_id: UUID = _attrs.field(metadata={"wire": "jobId"})
    """The job's id."""
    state: RenderJobState = _attrs.field(metadata={"wire": "state"})
    """The job's final state."""
    status: RenderOutcome = _attrs.field(metadata={"wire": "status"})
    """The outcome of the render."""
    rendered_count: int | None = _attrs.field(default=None, metadata={"wire": "renderedCount"})
    """The number of rendered documents."""
    requested_count: int | None = _attrs.field(default=None, metadata={"wire": "requestedCount"})
    """The number of requested documents."""
    missing_count: int | None = _attrs.field(default=None, metadata={"wire": "missingCount"})
    """The number of documents that were not rendered."""
    message: str | None = _attrs.field(default=None, metadata={"wire": "message"})
    """The server's summary."""
    issues: list[RenderIssue] = _attrs.field(factory=_model.Absent, metadata={"wire": "issues"})
    """The job's issues."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderDocument(InlinePdf, _model.Model):
    """A stored document."""

    document_name: str = _attrs.field(metadata={"wire": "documentName"})
    """Its name, with no extension. Built from the caller's data, so neither unique nor a safe file
    name.
    """
    template_id: UUID = _attrs.field(metadata={"wire": "templateId"})
    """The id of its template."""
    version_number: int = _attrs.field(metadata={"wire": "versionNumber"})
    """The template version that rendered it."""
    environment: RenderEnvironment = _attrs.field(metadata={"wire": "environment"})
    """The environment of the API key that rendered it."""
    file_size_bytes: int = _attrs.field(metadata={"wire": "fileSizeBytes"})
    """The size of the PDF."""
    page_count: int = _attrs.field(metadata={"wire": "pageCount"})
    """The number of pages."""
    rendered_at: dt.datetime = _attrs.field(metadata={"wire": "renderedAt"})
    """When it was rendered."""
    render_duration: float = _attrs.field(metadata={"wire": "renderDuration"})
    """The time spent rendering, in milliseconds."""
    view_url: str | None = _attrs.field(default=None, metadata={"wire": "viewUrl"})
    """A link to the stored document."""
    document_type: DocumentType = _attrs.field(metadata={"wire": "documentType"})
    """The document type."""
    document_base64: str | None = _attrs.field(default=None, metadata={"wire": "documentBase64"})
    """The PDF, if it was sent inline."""
    language: str | None = _attrs.field(default=None, metadata={"wire": "language"})
    """The language that it was rendered in."""
    id: UUID = _attrs.field(metadata={"wire": "id"})
    """The document's id."""
    is_pdf_deleted: bool | None = _attrs.field(default=None, metadata={"wire": "isPdfDeleted"})
    """Whether retention has purged the file."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderEnvelope(_model.Model):
    """The response to a render. Where `status` and the documents disagree, the documents are
    right. A document can be missing with no issue to explain it.
    """

    status: RenderOutcome = _attrs.field(metadata={"wire": "status"})
    """The outcome of the render."""
    rendered_count: int | None = _attrs.field(default=None, metadata={"wire": "renderedCount"})
    """The number of rendered documents."""
    requested_count: int | None = _attrs.field(default=None, metadata={"wire": "requestedCount"})
    """The number of requested documents."""
    missing_count: int | None = _attrs.field(default=None, metadata={"wire": "missingCount"})
    """The number of documents that were not rendered."""
    message: str | None = _attrs.field(default=None, metadata={"wire": "message"})
    """The server's summary."""
    documents: list[RenderedDocument] = _attrs.field(
        factory=_model.Absent, metadata={"wire": "documents"}
    )
    """The rendered documents. The server sends them in any order."""
    issues: list[RenderIssue] = _attrs.field(factory=_model.Absent, metadata={"wire": "issues"})
    """The issues in the data or the template."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderIssue(IssueMethods, _model.Model):
    """A problem or remark about the data or the template."""

    type: RenderIssueType = _attrs.field(metadata={"wire": "type"})
    """The issue type."""
    severity: RenderIssueSeverity = _attrs.field(metadata={"wire": "severity"})
    """The severity, which is independent of the type."""
    description: str | None = _attrs.field(default=None, metadata={"wire": "description"})
    """The description of the issue."""
    element_id: str | None = _attrs.field(default=None, metadata={"wire": "elementId"})
    """The id of the affected template element."""
    document_index: int | None = _attrs.field(default=None, metadata={"wire": "documentIndex"})
    """The index of the affected input. None means the whole request."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderJob(_model.Model):
    """A background render that has been accepted."""

    job_id: UUID = _attrs.field(metadata={"wire": "jobId"})
    """The job's id."""
    requested_count: int | None = _attrs.field(default=None, metadata={"wire": "requestedCount"})
    """The number of requested documents."""
    state: RenderJobState = _attrs.field(metadata={"wire": "state"})
    """The job's state."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderJobRequest(_model.Model):
    """The body of a background render."""

    documents: list[dict[str, Any]] = _attrs.field(metadata={"wire": "documents"})
    """The data, one object per document."""
    include_document: bool | None = _attrs.field(default=None, metadata={"wire": "includeDocument"})
    """Whether to send each PDF inline."""
    callback_url: str = _attrs.field(metadata={"wire": "callbackUrl"})
    """Where to POST the job's events."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderJobStatus(JobStatusMethods, _model.Model):
    """The status of a background render. It does not list its documents."""

    job_id: UUID = _attrs.field(metadata={"wire": "jobId"})
    """The job's id."""
    state: RenderJobState = _attrs.field(metadata={"wire": "state"})
    """The job's state."""
    status: RenderOutcome | None = _attrs.field(default=None, metadata={"wire": "status"})
    """The outcome of the render. There is none while the job is pending."""
    rendered_count: int | None = _attrs.field(default=None, metadata={"wire": "renderedCount"})
    """The number of rendered documents."""
    requested_count: int | None = _attrs.field(default=None, metadata={"wire": "requestedCount"})
    """The number of requested documents."""
    missing_count: int | None = _attrs.field(default=None, metadata={"wire": "missingCount"})
    """The number of documents that were not rendered."""
    started_at: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "startedAt"})
    """When the job started."""
    completed_at: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "completedAt"})
    """When the job ended."""
    failure_reason: str | None = _attrs.field(default=None, metadata={"wire": "failureReason"})
    """Why the job failed."""
    issues: list[RenderIssue] = _attrs.field(factory=_model.Absent, metadata={"wire": "issues"})
    """At most 100 of the issues. The counts are exact regardless."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderProgress(ProgressMethods, _model.Model):
    """The webhook event for one rendered document of a job."""

    job_id: UUID = _attrs.field(metadata={"wire": "jobId"})
    """The job's id."""
    processed: int = _attrs.field(metadata={"wire": "processed"})
    """The number of documents that the job has processed."""
    requested_count: int = _attrs.field(metadata={"wire": "requestedCount"})
    """The number of requested documents."""
    document_index: int = _attrs.field(metadata={"wire": "documentIndex"})
    """The index of this document's input."""
    document: RenderedDocument = _attrs.field(metadata={"wire": "document"})
    """The document."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderRequest(_model.Model):
    """The body of a render."""

    documents: list[dict[str, Any]] = _attrs.field(metadata={"wire": "documents"})
    """The data, one object per document."""
    include_document: bool | None = _attrs.field(default=None, metadata={"wire": "includeDocument"})
    """Whether to send each PDF inline."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class RenderedDocument(InlinePdf, _model.Model):
    """A document in the response to a render."""

    document_name: str = _attrs.field(metadata={"wire": "documentName"})
    """Its name, with no extension. Built from the caller's data, so neither unique nor a safe file
    name.
    """
    template_id: UUID = _attrs.field(metadata={"wire": "templateId"})
    """The id of its template."""
    version_number: int = _attrs.field(metadata={"wire": "versionNumber"})
    """The template version that rendered it."""
    environment: RenderEnvironment = _attrs.field(metadata={"wire": "environment"})
    """The environment of the API key that rendered it."""
    file_size_bytes: int = _attrs.field(metadata={"wire": "fileSizeBytes"})
    """The size of the PDF."""
    page_count: int = _attrs.field(metadata={"wire": "pageCount"})
    """The number of pages."""
    rendered_at: dt.datetime = _attrs.field(metadata={"wire": "renderedAt"})
    """When it was rendered."""
    render_duration: float = _attrs.field(metadata={"wire": "renderDuration"})
    """The time spent rendering, in milliseconds."""
    view_url: str | None = _attrs.field(default=None, metadata={"wire": "viewUrl"})
    """A link to the stored document."""
    document_type: DocumentType = _attrs.field(metadata={"wire": "documentType"})
    """The document type."""
    document_base64: str | None = _attrs.field(default=None, metadata={"wire": "documentBase64"})
    """The PDF, if it was sent inline."""
    language: str | None = _attrs.field(default=None, metadata={"wire": "language"})
    """The language that it was rendered in."""
    id: UUID | None = _attrs.field(default=None, metadata={"wire": "id"})
    """The id of the stored document. There is none with `persist=false`."""
    document_index: int | None = _attrs.field(default=None, metadata={"wire": "documentIndex"})
    """The index of its input in the request, which is the only link between the two."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class ServiceVersion(_model.Model):
    """The version of the service."""

    version: str | None = _attrs.field(default=None, metadata={"wire": "version"})
    """The version, if the service reports one."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class Template(_model.Model):
    """A stored template."""

    id: UUID = _attrs.field(metadata={"wire": "id"})
    """The template's id."""
    name: str = _attrs.field(metadata={"wire": "name"})
    """Its name."""
    document_name_template: str | None = _attrs.field(
        default=None, metadata={"wire": "documentNameTemplate"}
    )
    """The pattern that names its documents."""
    project_id: UUID | None = _attrs.field(default=None, metadata={"wire": "projectId"})
    """The id of its project."""
    project_name: str | None = _attrs.field(default=None, metadata={"wire": "projectName"})
    """The name of its project."""
    latest_version_number: int | None = _attrs.field(
        default=None, metadata={"wire": "latestVersionNumber"}
    )
    """The number of its newest published version, if it has one."""
    version_count: int | None = _attrs.field(default=None, metadata={"wire": "versionCount"})
    """Its number of versions."""
    updated_at: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "updatedAt"})
    """When it last changed."""
    updated_by: str | None = _attrs.field(default=None, metadata={"wire": "updatedBy"})
    """Who last changed it."""
    master_template_id: UUID | None = _attrs.field(
        default=None, metadata={"wire": "masterTemplateId"}
    )
    """The id of its master template."""
    master_template_name: str | None = _attrs.field(
        default=None, metadata={"wire": "masterTemplateName"}
    )
    """The name of its master template."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class TemplatePage(PagedResult["Template"]):
    """One page of templates."""

    items: list[Template] = _attrs.field(metadata={"wire": "items"})
    """The records on this page."""
    total: int = _attrs.field(metadata={"wire": "total"})
    """The number of matching records on all pages."""
    skip: int | None = _attrs.field(default=None, metadata={"wire": "skip"})
    """The offset of this page."""
    take: int | None = _attrs.field(default=None, metadata={"wire": "take"})
    """The page size that the server used."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class TemplateVersion(_model.Model):
    """One version of a template, draft or published."""

    id: UUID = _attrs.field(metadata={"wire": "id"})
    """The version's own id."""
    template_id: UUID = _attrs.field(metadata={"wire": "templateId"})
    """The id of its template."""
    version_number: int = _attrs.field(metadata={"wire": "versionNumber"})
    """Its number within the template."""
    template_json: str = _attrs.field(metadata={"wire": "templateJson"})
    """Its layout, in a language that is not published."""
    sample_data: dict[str, object] = _attrs.field(
        factory=dict, metadata={"wire": "sampleData", "encode": _model.encode_json_text}
    )
    """Example data for a render. On the wire it is authored JSON text, which may be malformed."""
    document_name_template: str | None = _attrs.field(
        default=None, metadata={"wire": "documentNameTemplate"}
    )
    """The pattern that names its documents, like `Invoice-{{Number}}`."""
    published_at: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "publishedAt"})
    """When it was published. A draft has none."""
    published_by: str | None = _attrs.field(default=None, metadata={"wire": "publishedBy"})
    """Who published it."""
    updated_at: dt.datetime | None = _attrs.field(default=None, metadata={"wire": "updatedAt"})
    """When it last changed."""
    translations: str | None = _attrs.field(default=None, metadata={"wire": "translations"})
    """JSON text, keyed by language."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class TemplateVersionPage(PagedResult["TemplateVersion"]):
    """One page of template versions."""

    items: list[TemplateVersion] = _attrs.field(metadata={"wire": "items"})
    """The records on this page."""
    total: int = _attrs.field(metadata={"wire": "total"})
    """The number of matching records on all pages."""
    skip: int | None = _attrs.field(default=None, metadata={"wire": "skip"})
    """The offset of this page."""
    take: int | None = _attrs.field(default=None, metadata={"wire": "take"})
    """The page size that the server used."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class ValidationRequest(_model.Model):
    """The body of a validation."""

    documents: list[dict[str, Any]] = _attrs.field(metadata={"wire": "documents"})
    """The data, one object per document."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)


@_attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class ValidationResponse(ValidationMethods, _model.Model):
    """The result of a validation."""

    issues: list[RenderIssue] = _attrs.field(metadata={"wire": "issues"})
    """The issues of all the documents."""
    additional_properties: dict[str, object] = _attrs.field(factory=dict)
