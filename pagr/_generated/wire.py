# Generated from openapi.yaml by `make generate`. Do not edit.
"""The API's responses as msgspec structs, which validate the JSON. `_build` returns the model.

`_build` assigns the slots of a new model directly, which is faster than `__init__`.
"""

import functools as _functools
from typing import Any
from uuid import UUID

import msgspec as _msgspec

from pagr._generated import enums as _enums, models as _models
from pagr._serialization import decoder as _decoder
from pagr._serialization.unknown_fields import Wire as _Wire

to_DocumentType = _functools.lru_cache(maxsize=256)(_enums.DocumentType)
to_RenderEnvironment = _functools.lru_cache(maxsize=256)(_enums.RenderEnvironment)
to_RenderIssueSeverity = _functools.lru_cache(maxsize=256)(_enums.RenderIssueSeverity)
to_RenderIssueType = _functools.lru_cache(maxsize=256)(_enums.RenderIssueType)
to_RenderJobState = _functools.lru_cache(maxsize=256)(_enums.RenderJobState)
to_RenderOutcome = _functools.lru_cache(maxsize=256)(_enums.RenderOutcome)


class DocumentPage(_Wire, kw_only=True):
    items: list[RenderDocument] | None = _msgspec.field(name="items")
    total: int = _msgspec.field(name="total")
    skip: int | None = _msgspec.field(default=None, name="skip")
    take: int | None = _msgspec.field(default=None, name="take")

    def _build(self) -> _models.DocumentPage:
        model = object.__new__(_models.DocumentPage)
        model.items = [x._build() for x in (self.items or [])]
        model.total = self.total
        model.skip = self.skip
        model.take = self.take
        model.additional_properties = self._unknown or {}
        return model


class OrgStats(_Wire, kw_only=True):
    organisation_name: str | None = _msgspec.field(default=None, name="organisationName")
    period_start: str | None = _msgspec.field(default=None, name="periodStart")
    period_end: str | None = _msgspec.field(default=None, name="periodEnd")
    tier: str | None = _msgspec.field(default=None, name="tier")
    included_renders_per_month: int | None = _msgspec.field(
        default=None, name="includedRendersPerMonth"
    )
    pages_used_this_period: int | None = _msgspec.field(default=None, name="pagesUsedThisPeriod")
    pages_available: int | None = _msgspec.field(default=None, name="pagesAvailable")
    included_tokens_per_month: int | None = _msgspec.field(
        default=None, name="includedTokensPerMonth"
    )
    tokens_used_this_period: int | None = _msgspec.field(default=None, name="tokensUsedThisPeriod")
    tokens_available: int | None = _msgspec.field(default=None, name="tokensAvailable")
    user_count: int | None = _msgspec.field(default=None, name="userCount")

    def _build(self) -> _models.OrgStats:
        model = object.__new__(_models.OrgStats)
        model.organisation_name = self.organisation_name
        model.period_start = (
            None
            if self.period_start is None
            else _decoder.parse_timestamp(self.period_start, "periodStart")
        )
        model.period_end = (
            None
            if self.period_end is None
            else _decoder.parse_timestamp(self.period_end, "periodEnd")
        )
        model.tier = self.tier
        model.included_renders_per_month = self.included_renders_per_month
        model.pages_used_this_period = self.pages_used_this_period
        model.pages_available = self.pages_available
        model.included_tokens_per_month = self.included_tokens_per_month
        model.tokens_used_this_period = self.tokens_used_this_period
        model.tokens_available = self.tokens_available
        model.user_count = self.user_count
        model.additional_properties = self._unknown or {}
        return model


class PdfOutcome(_Wire, kw_only=True):
    status: str = _msgspec.field(name="status")
    message: str | None = _msgspec.field(default=None, name="message")
    issues: Any = _msgspec.field(default=None, name="issues")

    def _build(self) -> _models.PdfOutcome:
        model = object.__new__(_models.PdfOutcome)
        model.status = to_RenderOutcome(self.status)
        model.message = self.message
        model.issues = [
            _decoder.build_tolerant_model(x, RenderIssue, {"type": "Unknown", "severity": "Error"})
            for x in _decoder.coerce_to_list(self.issues)
        ]
        model.additional_properties = self._unknown or {}
        return model


class PreviewImage(_Wire, kw_only=True):
    url: str | None = _msgspec.field(default=None, name="url")

    def _build(self) -> _models.PreviewImage:
        model = object.__new__(_models.PreviewImage)
        model.url = self.url
        model.additional_properties = self._unknown or {}
        return model


class RenderCompletion(_Wire, kw_only=True):
    job_id: UUID = _msgspec.field(name="jobId")
    state: str = _msgspec.field(name="state")
    status: str = _msgspec.field(name="status")
    rendered_count: int | None = _msgspec.field(default=None, name="renderedCount")
    requested_count: int | None = _msgspec.field(default=None, name="requestedCount")
    missing_count: int | None = _msgspec.field(default=None, name="missingCount")
    message: str | None = _msgspec.field(default=None, name="message")
    issues: Any = _msgspec.field(default=None, name="issues")

    def _build(self) -> _models.RenderCompletion:
        model = object.__new__(_models.RenderCompletion)
        model.job_id = self.job_id
        model.state = to_RenderJobState(self.state)
        model.status = to_RenderOutcome(self.status)
        model.rendered_count = self.rendered_count
        model.requested_count = self.requested_count
        model.missing_count = self.missing_count
        model.message = self.message
        model.issues = [
            _decoder.build_tolerant_model(x, RenderIssue, {"type": "Unknown", "severity": "Error"})
            for x in _decoder.coerce_to_list(self.issues)
        ]
        model.additional_properties = self._unknown or {}
        return model


class RenderDocument(_Wire, kw_only=True):
    document_name: str = _msgspec.field(name="documentName")
    template_id: UUID = _msgspec.field(name="templateId")
    version_number: int = _msgspec.field(name="versionNumber")
    environment: str = _msgspec.field(name="environment")
    file_size_bytes: int = _msgspec.field(name="fileSizeBytes")
    page_count: int = _msgspec.field(name="pageCount")
    rendered_at: str = _msgspec.field(name="renderedAt")
    render_duration: float = _msgspec.field(name="renderDuration")
    view_url: str | None = _msgspec.field(default=None, name="viewUrl")
    document_type: str = _msgspec.field(name="documentType")
    document_base64: str | None = _msgspec.field(default=None, name="documentBase64")
    language: str | None = _msgspec.field(default=None, name="language")
    id: UUID = _msgspec.field(name="id")
    is_pdf_deleted: bool | None = _msgspec.field(default=None, name="isPdfDeleted")

    def _build(self) -> _models.RenderDocument:
        model = object.__new__(_models.RenderDocument)
        model.document_name = self.document_name
        model.template_id = self.template_id
        model.version_number = self.version_number
        model.environment = to_RenderEnvironment(self.environment)
        model.file_size_bytes = self.file_size_bytes
        model.page_count = self.page_count
        model.rendered_at = _decoder.parse_timestamp(self.rendered_at, "renderedAt")
        model.render_duration = self.render_duration
        model.view_url = self.view_url
        model.document_type = to_DocumentType(self.document_type)
        model.document_base64 = self.document_base64
        model.language = self.language
        model.id = self.id
        model.is_pdf_deleted = self.is_pdf_deleted
        model.additional_properties = self._unknown or {}
        return model


class RenderEnvelope(_Wire, kw_only=True):
    status: str = _msgspec.field(name="status")
    rendered_count: int | None = _msgspec.field(default=None, name="renderedCount")
    requested_count: int | None = _msgspec.field(default=None, name="requestedCount")
    missing_count: int | None = _msgspec.field(default=None, name="missingCount")
    message: str | None = _msgspec.field(default=None, name="message")
    documents: list[RenderedDocument] | None = _msgspec.field(default=None, name="documents")
    issues: Any = _msgspec.field(default=None, name="issues")

    def _build(self) -> _models.RenderEnvelope:
        model = object.__new__(_models.RenderEnvelope)
        model.status = to_RenderOutcome(self.status)
        model.rendered_count = self.rendered_count
        model.requested_count = self.requested_count
        model.missing_count = self.missing_count
        model.message = self.message
        model.documents = [x._build() for x in (self.documents or [])]
        model.issues = [
            _decoder.build_tolerant_model(x, RenderIssue, {"type": "Unknown", "severity": "Error"})
            for x in _decoder.coerce_to_list(self.issues)
        ]
        model.additional_properties = self._unknown or {}
        return model


class RenderIssue(_Wire, kw_only=True):
    type: str = _msgspec.field(name="type")
    severity: str = _msgspec.field(name="severity")
    description: str | None = _msgspec.field(default=None, name="description")
    element_id: str | None = _msgspec.field(default=None, name="elementId")
    document_index: int | None = _msgspec.field(default=None, name="documentIndex")

    def _build(self) -> _models.RenderIssue:
        model = object.__new__(_models.RenderIssue)
        model.type = to_RenderIssueType(self.type)
        model.severity = to_RenderIssueSeverity(self.severity)
        model.description = self.description
        model.element_id = self.element_id
        model.document_index = self.document_index
        model.additional_properties = self._unknown or {}
        return model


class RenderJob(_Wire, kw_only=True):
    job_id: UUID = _msgspec.field(name="jobId")
    requested_count: int | None = _msgspec.field(default=None, name="requestedCount")
    state: str = _msgspec.field(name="state")

    def _build(self) -> _models.RenderJob:
        model = object.__new__(_models.RenderJob)
        model.job_id = self.job_id
        model.requested_count = self.requested_count
        model.state = to_RenderJobState(self.state)
        model.additional_properties = self._unknown or {}
        return model


class RenderJobStatus(_Wire, kw_only=True):
    job_id: UUID = _msgspec.field(name="jobId")
    state: str = _msgspec.field(name="state")
    status: str | None = _msgspec.field(default=None, name="status")
    rendered_count: int | None = _msgspec.field(default=None, name="renderedCount")
    requested_count: int | None = _msgspec.field(default=None, name="requestedCount")
    missing_count: int | None = _msgspec.field(default=None, name="missingCount")
    started_at: str | None = _msgspec.field(default=None, name="startedAt")
    completed_at: str | None = _msgspec.field(default=None, name="completedAt")
    failure_reason: str | None = _msgspec.field(default=None, name="failureReason")
    issues: Any = _msgspec.field(default=None, name="issues")

    def _build(self) -> _models.RenderJobStatus:
        model = object.__new__(_models.RenderJobStatus)
        model.job_id = self.job_id
        model.state = to_RenderJobState(self.state)
        model.status = None if self.status is None else to_RenderOutcome(self.status)
        model.rendered_count = self.rendered_count
        model.requested_count = self.requested_count
        model.missing_count = self.missing_count
        model.started_at = (
            None
            if self.started_at is None
            else _decoder.parse_timestamp(self.started_at, "startedAt")
        )
        model.completed_at = (
            None
            if self.completed_at is None
            else _decoder.parse_timestamp(self.completed_at, "completedAt")
        )
        model.failure_reason = self.failure_reason
        model.issues = [
            _decoder.build_tolerant_model(x, RenderIssue, {"type": "Unknown", "severity": "Error"})
            for x in _decoder.coerce_to_list(self.issues)
        ]
        model.additional_properties = self._unknown or {}
        return model


class RenderProgress(_Wire, kw_only=True):
    job_id: UUID = _msgspec.field(name="jobId")
    processed: int = _msgspec.field(name="processed")
    requested_count: int = _msgspec.field(name="requestedCount")
    document_index: int = _msgspec.field(name="documentIndex")
    document: RenderedDocument = _msgspec.field(name="document")

    def _build(self) -> _models.RenderProgress:
        model = object.__new__(_models.RenderProgress)
        model.job_id = self.job_id
        model.processed = self.processed
        model.requested_count = self.requested_count
        model.document_index = self.document_index
        model.document = self.document._build()
        model.additional_properties = self._unknown or {}
        return model


class RenderedDocument(_Wire, kw_only=True):
    document_name: str = _msgspec.field(name="documentName")
    template_id: UUID = _msgspec.field(name="templateId")
    version_number: int = _msgspec.field(name="versionNumber")
    environment: str = _msgspec.field(name="environment")
    file_size_bytes: int = _msgspec.field(name="fileSizeBytes")
    page_count: int = _msgspec.field(name="pageCount")
    rendered_at: str = _msgspec.field(name="renderedAt")
    render_duration: float = _msgspec.field(name="renderDuration")
    view_url: str | None = _msgspec.field(default=None, name="viewUrl")
    document_type: str = _msgspec.field(name="documentType")
    document_base64: str | None = _msgspec.field(default=None, name="documentBase64")
    language: str | None = _msgspec.field(default=None, name="language")
    id: UUID | None = _msgspec.field(default=None, name="id")
    document_index: int | None = _msgspec.field(default=None, name="documentIndex")

    def _build(self) -> _models.RenderedDocument:
        model = object.__new__(_models.RenderedDocument)
        model.document_name = self.document_name
        model.template_id = self.template_id
        model.version_number = self.version_number
        model.environment = to_RenderEnvironment(self.environment)
        model.file_size_bytes = self.file_size_bytes
        model.page_count = self.page_count
        model.rendered_at = _decoder.parse_timestamp(self.rendered_at, "renderedAt")
        model.render_duration = self.render_duration
        model.view_url = self.view_url
        model.document_type = to_DocumentType(self.document_type)
        model.document_base64 = self.document_base64
        model.language = self.language
        model.id = self.id
        model.document_index = self.document_index
        model.additional_properties = self._unknown or {}
        return model


class ServiceVersion(_Wire, kw_only=True):
    version: str | None = _msgspec.field(default=None, name="version")

    def _build(self) -> _models.ServiceVersion:
        model = object.__new__(_models.ServiceVersion)
        model.version = self.version
        model.additional_properties = self._unknown or {}
        return model


class Template(_Wire, kw_only=True):
    id: UUID = _msgspec.field(name="id")
    name: str = _msgspec.field(name="name")
    document_name_template: str | None = _msgspec.field(default=None, name="documentNameTemplate")
    project_id: UUID | None = _msgspec.field(default=None, name="projectId")
    project_name: str | None = _msgspec.field(default=None, name="projectName")
    latest_version_number: int | None = _msgspec.field(default=None, name="latestVersionNumber")
    version_count: int | None = _msgspec.field(default=None, name="versionCount")
    updated_at: str | None = _msgspec.field(default=None, name="updatedAt")
    updated_by: str | None = _msgspec.field(default=None, name="updatedBy")
    master_template_id: UUID | None = _msgspec.field(default=None, name="masterTemplateId")
    master_template_name: str | None = _msgspec.field(default=None, name="masterTemplateName")

    def _build(self) -> _models.Template:
        model = object.__new__(_models.Template)
        model.id = self.id
        model.name = self.name
        model.document_name_template = self.document_name_template
        model.project_id = self.project_id
        model.project_name = self.project_name
        model.latest_version_number = self.latest_version_number
        model.version_count = self.version_count
        model.updated_at = (
            None
            if self.updated_at is None
            else _decoder.parse_timestamp(self.updated_at, "updatedAt")
        )
        model.updated_by = self.updated_by
        model.master_template_id = self.master_template_id
        model.master_template_name = self.master_template_name
        model.additional_properties = self._unknown or {}
        return model


class TemplatePage(_Wire, kw_only=True):
    items: list[Template] | None = _msgspec.field(name="items")
    total: int = _msgspec.field(name="total")
    skip: int | None = _msgspec.field(default=None, name="skip")
    take: int | None = _msgspec.field(default=None, name="take")

    def _build(self) -> _models.TemplatePage:
        model = object.__new__(_models.TemplatePage)
        model.items = [x._build() for x in (self.items or [])]
        model.total = self.total
        model.skip = self.skip
        model.take = self.take
        model.additional_properties = self._unknown or {}
        return model


class TemplateVersion(_Wire, kw_only=True):
    id: UUID = _msgspec.field(name="id")
    template_id: UUID = _msgspec.field(name="templateId")
    version_number: int = _msgspec.field(name="versionNumber")
    template_json: str = _msgspec.field(name="templateJson")
    sample_data: str | None = _msgspec.field(default=None, name="sampleData")
    document_name_template: str | None = _msgspec.field(default=None, name="documentNameTemplate")
    published_at: str | None = _msgspec.field(default=None, name="publishedAt")
    published_by: str | None = _msgspec.field(default=None, name="publishedBy")
    updated_at: str | None = _msgspec.field(default=None, name="updatedAt")
    translations: str | None = _msgspec.field(default=None, name="translations")

    def _build(self) -> _models.TemplateVersion:
        model = object.__new__(_models.TemplateVersion)
        model.id = self.id
        model.template_id = self.template_id
        model.version_number = self.version_number
        model.template_json = self.template_json
        model.sample_data = _decoder.parse_json_object(self.sample_data)
        model.document_name_template = self.document_name_template
        model.published_at = (
            None
            if self.published_at is None
            else _decoder.parse_timestamp(self.published_at, "publishedAt")
        )
        model.published_by = self.published_by
        model.updated_at = (
            None
            if self.updated_at is None
            else _decoder.parse_timestamp(self.updated_at, "updatedAt")
        )
        model.translations = self.translations
        model.additional_properties = self._unknown or {}
        return model


class TemplateVersionPage(_Wire, kw_only=True):
    items: list[TemplateVersion] | None = _msgspec.field(name="items")
    total: int = _msgspec.field(name="total")
    skip: int | None = _msgspec.field(default=None, name="skip")
    take: int | None = _msgspec.field(default=None, name="take")

    def _build(self) -> _models.TemplateVersionPage:
        model = object.__new__(_models.TemplateVersionPage)
        model.items = [x._build() for x in (self.items or [])]
        model.total = self.total
        model.skip = self.skip
        model.take = self.take
        model.additional_properties = self._unknown or {}
        return model


class ValidationResponse(_Wire, kw_only=True):
    issues: Any = _msgspec.field(name="issues")

    def _build(self) -> _models.ValidationResponse:
        model = object.__new__(_models.ValidationResponse)
        model.issues = [
            _decoder.build_tolerant_model(x, RenderIssue, {"type": "Unknown", "severity": "Error"})
            for x in _decoder.coerce_to_list(self.issues)
        ]
        model.additional_properties = self._unknown or {}
        return model
