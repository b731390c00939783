# codegen/overlay.yaml, frozen for the tests.
overlay: 1.1.0
info: {title: The Python SDK's names and keys, version: "1"}
actions:
  - description: The server clamps the page size of every list to this.
    target: $
    update: {x-max-take: 200}

  # Templates
  - target: $.paths['/v1/templates'].get
    update:
      operationId: getTemplates
      x-variant: getProjectTemplates
      x-filters: &template-filters
        name: [eq, contains]
        project.guid: [eq]
        createdAt: &ordered [eq, gt, gte, lt, lte]
        updatedAt: *ordered
  - target: $.paths['/v1/projects/{projectId}/templates'].get
    update: {operationId: getProjectTemplates, x-filters: *template-filters}
  - target: $.paths['/v1/templates/{templateId}'].get
    update: {operationId: getTemplate}
  - target: $.paths['/v1/templates/{templateId}/versions'].get
    update:
      operationId: getTemplateVersions
      x-cursor: versionNumber
      x-filters:
        versionNumber: *ordered
        publishedAt: *ordered
        createdAt: *ordered
        updatedAt: *ordered
  - target: $.paths['/v1/templates/{templateId}/versions/latest'].get
    update:
      operationId: getTemplateVersion
      x-variant: getNumberedTemplateVersion
      x-hand-written: []
  - target: $.paths['/v1/templates/{templateId}/versions/{versionNumber}'].get
    update: {operationId: getNumberedTemplateVersion}
  - target: $.paths['/v1/templates/{templateId}/versions/{versionNumber}/document-name-template'].patch
    update: {operationId: updateDocumentNameTemplate, x-hand-written: [documentNameTemplate]}
  - target: $.paths['/v1/templates/{templateId}/versions/{versionNumber}/preview-image'].get
    update: {operationId: getPreviewImage, x-hand-written: []}

  # Renders
  - target: $.paths['/v1/render/{templateId}'].post
    update:
      operationId: render
      x-variant: renderVersion
      x-hand-written: [language, persist, documents, includeDocument]
      x-render-options: true
      x-headers-model: PdfHeaders
      x-pdf-outcome: &pdf-outcome {status: 422, schema: {$ref: "#/components/schemas/PdfOutcome"}}
  - target: $.paths['/v1/render/{templateId}/versions/{versionNumber}'].post
    update: {operationId: renderVersion, x-headers-model: PdfHeaders, x-pdf-outcome: *pdf-outcome}
  - target: $..headers['X-Pagr-Render-Duration-Ms']
    update: {x-name: renderDuration}
  - target: $.paths['/v1/render/{templateId}/async'].post
    update:
      operationId: enqueueRender
      x-variant: enqueueRenderVersion
      x-hand-written: [language, persist, documents, includeDocument, callbackUrl]
      x-render-options: true
  - target: $.paths['/v1/render/{templateId}/versions/{versionNumber}/async'].post
    update: {operationId: enqueueRenderVersion}
  - target: $.paths['/v1/render/{templateId}/validate'].post
    update:
      operationId: validate
      x-variant: validateVersion
      x-hand-written: [documents]
      x-read-only: true
  - target: $.paths['/v1/render/{templateId}/versions/{versionNumber}/validate'].post
    update: {operationId: validateVersion, x-read-only: true}
  - target: $.paths['/v1/render/jobs/{jobId}'].get
    update: {operationId: getJobStatus}

  # Stored documents
  - target: $.paths['/v1/documents'].get
    update:
      operationId: getDocuments
      x-cursor: renderedAt
      x-filters:
        documentName: [eq, contains]
        template.guid: [eq]
        versionNumber: *ordered
        fileSizeBytes: *ordered
        pageCount: *ordered
        renderedAt: *ordered
        createdAt: *ordered
        updatedAt: *ordered
        environment: [eq, neq]
        language: [eq, neq]
  - target: $.paths['/v1/documents/{documentId}'].get
    update: {operationId: getDocument}
  - target: $.paths['/v1/documents/{documentId}/file'].get
    update: {operationId: downloadDocument}

  # The organisation and the service
  - target: $.paths['/v1/fonts'].get
    update: {operationId: getFonts}
  - target: $.paths['/v1/organisation/stats'].get
    update: {operationId: getOrgStats}
  - target: $.paths['/v1/meta/status'].get
    update: {operationId: getStatus, x-hand-written: [], x-may-be-empty: true}
  - target: $.paths['/v1/meta/version'].get
    update: {operationId: getVersion, x-hand-written: []}

  # Webhooks
  - target: $['webhooks','x-webhooks'].renderProgress.post
    update: {x-events: [render.progress]}
  - target: $['webhooks','x-webhooks'].renderCompletion.post
    update: {x-events: [render.completed, render.failed]}

  # Schemas
  - target: $.components.schemas.ErrorEnvelope
    update: {x-error-envelope: true}
  - target: $.components.schemas.TemplateVersion.properties.sampleData
    update: {x-json-object: true}
  - target: $.components.schemas.RenderedDocument
    update: {x-mixin: pagr._mixins.documents.InlinePdf}
  - target: $.components.schemas.RenderDocument
    update: {x-mixin: pagr._mixins.documents.InlinePdf}
  - target: $.components.schemas.RenderIssue
    update:
      x-mixin: pagr._mixins.issues.IssueMethods
      # A malformed issue must not cost the paid documents beside it. Without a severity, it blocks.
      x-tolerant: {type: Unknown, severity: Error}
  - target: $.components.schemas.RenderIssueSeverity
    update: {x-mixin: pagr._mixins.severity.SeverityMethods}
  - target: $.components.schemas.ValidationResponse
    update: {x-mixin: pagr._mixins.issues.ValidationMethods}
  - target: $.components.schemas.RenderJobState
    update:
      x-ends-job: {queued: false, pending: false, completed: true, failed: true}
  - target: $.components.schemas.RenderJobStatus
    update: {x-mixin: pagr._mixins.jobs.JobStatusMethods}
  - target: $.components.schemas.RenderProgress
    update: {x-mixin: pagr._mixins.jobs.ProgressMethods}
  - target: $.components.schemas.RenderCompletion
    update: {x-mixin: pagr._mixins.jobs.CompletionMethods}
