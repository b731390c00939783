# What openapi.json, beside this file, needs on top of ../pagr/overlay.yaml: these actions go first,
# and the schema targets of that file take the names that are used here.
overlay: 1.1.0
info: {title: Names and corrections for an ASP.NET-style spec, version: "1"}
actions:
  - description: Our names for the schemas, and the fields that are always there.
    target: $.components.schemas
    update:
      TemplateDto: {x-name: Template, required: [id, name]}
      TemplateVersionDto:
        x-name: TemplateVersion
        required: [id, templateId, versionNumber, templateJson]
      RenderedDocumentDto:
        x-name: RenderedDocument
        required: &document [documentName, templateId, versionNumber, environment, fileSizeBytes,
                             pageCount, renderedAt, renderDuration, documentType]
      RenderDocumentDto: {x-name: RenderDocument, required: *document}
      RenderResultDto: {x-name: RenderEnvelope, required: [status]}
      RenderIssueDto: {x-name: RenderIssue, required: [type, severity]}
      ValidateResultDto: {x-name: ValidationResponse, required: [issues]}
      RenderJobDto: {x-name: RenderJob, required: [jobId, state]}
      RenderJobStatusDto: {x-name: RenderJobStatus, required: [jobId, state]}
      OrgStatsDto: {x-name: OrgStats}
      PreviewImageDto: {x-name: PreviewImage}
      ServiceVersionDto: {x-name: ServiceVersion}
      TemplateDtoPagedResult: {x-name: TemplatePage}
      TemplateVersionDtoPagedResult: {x-name: TemplateVersionPage}
      RenderDocumentDtoPagedResult: {x-name: DocumentPage}
      RenderRequestDto: {x-name: RenderRequest, required: [documents]}
      RenderJobRequestDto: {x-name: RenderJobRequest, required: [documents, callbackUrl]}
      ValidationRequestDto: {x-name: ValidationRequest, required: [documents]}
      DocumentNameTemplateUpdateDto:
        x-name: DocumentNameTemplateUpdate
        required: [documentNameTemplate]
  - target: $.components.schemas.RenderDocumentDto.required
    update: id
  - description: Swashbuckle marks every string as nullable.
    target: $.components.schemas.*.properties['name','templateJson','documentName','callbackUrl'].nullable
    remove: true
  - target: $.components.schemas['RenderRequestDto','RenderJobRequestDto','ValidationRequestDto'].properties.documents.items
    update: {type: object}

  - target: $
    update:
      servers: [{url: "https://api.pagr.eu"}]
  - target: $.paths.*.*.requestBody
    update: {required: true}
  - target: $.paths.*.post.parameters[?@.name == 'persist']
    update: {required: true}
  - target: $.paths['/v1/meta/status'].get.responses['200']
    update: {content: {application/json: {schema: {type: object}}}}

  # ASP.NET lists these under their C# names, and ignores their case.
  - {target: "$.paths.*.get.parameters[?@.name == 'Skip'].name", update: skip}
  - {target: "$.paths.*.get.parameters[?@.name == 'Take'].name", update: take}
  - {target: "$.paths.*.get.parameters[?@.name == 'SortBy'].name", update: sortBy}
  - {target: "$.paths.*.get.parameters[?@.name == 'SortDirection'].name", update: sortDirection}
  - {target: "$.paths.*.get.parameters[?@.name == 'Filters'].name", update: filters}
  - {target: "$.paths.*.get.parameters[?@.name == 'Search'].name", update: search}

  # What paging needs.
  - target: $.paths.*.get.parameters[?@.name == 'skip'].schema
    update: {minimum: 0}
  - target: $.paths.*.get.parameters[?@.name == 'sortDirection'].schema
    update: {enum: [asc, desc], default: asc}
  - target: $.paths['/v1/templates','/v1/projects/{projectId}/templates'].get.parameters[?@.name == 'sortBy'].schema
    update: {enum: [updatedAt, name, createdAt], default: updatedAt}
  - target: $.paths['/v1/templates/{templateId}/versions'].get.parameters[?@.name == 'sortBy'].schema
    update: {enum: [versionNumber, publishedAt, createdAt, updatedAt], default: versionNumber}
  - target: $.paths['/v1/documents'].get.parameters[?@.name == 'sortBy'].schema
    update:
      default: renderedAt
      enum: [renderedAt, documentName, versionNumber, fileSizeBytes, pageCount, renderDuration,
             environment, createdAt, updatedAt]

  # What the spec does not describe: errors, the headers and outcome of a raw PDF, and webhooks.
  - target: $.paths.*.*.responses[?@..schema[?@ == '#/components/schemas/ProblemDetails']]
    remove: true
  - target: $.paths['/v1/render/{templateId}','/v1/render/{templateId}/versions/{versionNumber}'].post.responses['200']
    update:
      headers:
        X-Pagr-Document-Id: {schema: {type: string, format: uuid}}
        X-Pagr-View-Url: {schema: {type: string}}
        X-Pagr-Page-Count: {schema: {type: integer}}
        X-Pagr-Render-Duration-Ms: {schema: {type: number}}
        X-Pagr-Issue-Count: {schema: {type: integer}}
  - target: $.components.schemas
    update:
      ErrorEnvelope:
        properties:
          error:
            properties:
              code:
                type: string
                enum: [InvalidApiKey, Unauthorized, Forbidden, EntityNotFound, TemplateNotFound,
                       VersionNotFound, DocumentNotFound, NoPublishedVersion, ImageNotFound,
                       PayloadTooLarge, ValidationError, BindingError, InsufficientCredit,
                       RateLimit, PdfDeleted, QueueFull]
              message: {}
              retryable: {}
              suggested_action: {}
              request_id: {}
      PdfOutcome:
        type: object
        required: [status]
        properties:
          status: &status {$ref: "#/components/schemas/RenderOutcome"}
          message: {type: string}
          issues: &issues {type: array, items: {$ref: "#/components/schemas/RenderIssueDto"}}
      RenderProgress:
        type: object
        required: [jobId, processed, requestedCount, documentIndex, document]
        properties:
          jobId: {type: string, format: uuid}
          processed: {type: integer}
          requestedCount: {type: integer}
          documentIndex: {type: integer}
          document: {$ref: "#/components/schemas/RenderedDocumentDto"}
      RenderCompletion:
        type: object
        required: [jobId, state, status]
        properties:
          jobId: {type: string, format: uuid}
          state: {$ref: "#/components/schemas/RenderJobState"}
          status: *status
          renderedCount: {type: integer}
          requestedCount: {type: integer}
          missingCount: {type: integer}
          message: {type: string}
          issues: *issues
  - target: $
    update:
      x-webhooks:
        renderProgress:
          post:
            parameters:
              - {name: X-Pagr-Event, in: header}
              - {name: X-Pagr-Delivery, in: header}
              - {name: X-Pagr-Signature, in: header}
            requestBody:
              content: {application/json: {schema: {$ref: "#/components/schemas/RenderProgress"}}}
        renderCompletion:
          post:
            requestBody:
              content: {application/json: {schema: {$ref: "#/components/schemas/RenderCompletion"}}}
