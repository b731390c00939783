openapi: 3.1.0
info:
  title: Pagr API
  version: "1"
  description: |
    Pagr renders a PDF from a stored template and JSON data, and charges per page.

    This file is not the vendor's. It was reconstructed from public material (the vendor's
    error-handling guide and version 1.0.0 of its Python, TypeScript, .NET and Ruby SDKs) and
    has not been checked against the hosted service.

    - There are no idempotency keys: a render sent twice is rendered and charged twice.
    - One document may hold 50 MB of JSON, nest 32 levels deep and take 60 s to render.
    - Rate limits count per organisation and endpoint category over a sliding 60 s. Their sizes
      are not published.
    - Timestamps are ISO 8601 with 0 to 7 fraction digits and `Z`, an offset, or no zone, which
      means UTC.
    - A required array may arrive as null, which means empty. Enum text may differ in case.

    This file describes only the API. What the SDK adds to it is in codegen/overlay.yaml.
servers:
  - url: https://api.pagr.eu
security:
  - apiKey: []

paths:
  /v1/templates:
    get:
      operationId: getTemplates
      summary: List the organisation's templates, or one project's.
      parameters:
        - $ref: "#/components/parameters/Skip"
        - $ref: "#/components/parameters/Take"
        - $ref: "#/components/parameters/TemplateSortBy"
        - $ref: "#/components/parameters/SortDirection"
        - $ref: "#/components/parameters/TemplateFilters"
        - $ref: "#/components/parameters/Search"
      responses:
        "200":
          description: One page of templates.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TemplatePage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/projects/{projectId}/templates:
    get:
      operationId: getProjectTemplates
      summary: List the templates of one project.
      parameters:
        - $ref: "#/components/parameters/ProjectId"
        - $ref: "#/components/parameters/Skip"
        - $ref: "#/components/parameters/Take"
        - $ref: "#/components/parameters/TemplateSortBy"
        - $ref: "#/components/parameters/SortDirection"
        - $ref: "#/components/parameters/TemplateFilters"
        - $ref: "#/components/parameters/Search"
      responses:
        "200":
          description: One page of templates.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TemplatePage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/templates/{templateId}:
    get:
      operationId: getTemplate
      summary: Fetch one template.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
      responses:
        "200":
          description: The template.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Template"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/templates/{templateId}/versions:
    get:
      operationId: getTemplateVersions
      summary: List a template's versions, drafts included.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/Skip"
        - $ref: "#/components/parameters/Take"
        - $ref: "#/components/parameters/TemplateVersionSortBy"
        - $ref: "#/components/parameters/SortDirection"
        - $ref: "#/components/parameters/TemplateVersionFilters"
        - $ref: "#/components/parameters/Search"
      responses:
        "200":
          description: One page of versions.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TemplateVersionPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/templates/{templateId}/versions/latest:
    get:
      operationId: getTemplateVersion
      summary: Fetch the newest published version of a template.
      description: |
        A template that has only drafts responds with 404 `NoPublishedVersion`.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TemplateVersion"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/templates/{templateId}/versions/{versionNumber}:
    get:
      operationId: getNumberedTemplateVersion
      summary: Fetch one version of a template, draft or published.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/VersionNumber"
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TemplateVersion"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/templates/{templateId}/versions/{versionNumber}/document-name-template:
    patch:
      operationId: updateDocumentNameTemplate
      summary: Set or clear the pattern that names a version's documents.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/VersionNumber"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DocumentNameTemplateUpdate"}
      responses:
        "200":
          description: The changed version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TemplateVersion"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Unprocessable"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/templates/{templateId}/versions/{versionNumber}/preview-image:
    get:
      operationId: getPreviewImage
      summary: Fetch the URL of a version's preview image.
      description: |
        A version with no image responds with 404 `ImageNotFound`, or 200 with no `url`.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/VersionNumber"
      responses:
        "200":
          description: The URL of the image.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PreviewImage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/{templateId}:
    post:
      operationId: render
      summary: Render documents with the newest published version.
      description: |
        Uses credit. `Accept: application/pdf` with exactly one document returns the PDF
        itself.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/Language"
        - $ref: "#/components/parameters/Persist"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenderRequest"}
      responses:
        "200": {$ref: "#/components/responses/Rendered"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "406": {$ref: "#/components/responses/NotAcceptable"}
        "413": {$ref: "#/components/responses/PayloadTooLarge"}
        "422": {$ref: "#/components/responses/NotRendered"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/{templateId}/async:
    post:
      operationId: enqueueRender
      summary: Queue a background render with the newest published version.
      description: |
        Uses credit as the job runs. Events go to `callbackUrl`.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/Language"
        - $ref: "#/components/parameters/Persist"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenderJobRequest"}
      responses:
        "202":
          description: The job was queued. Any 2xx means the same.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RenderJob"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/PayloadTooLarge"}
        "422": {$ref: "#/components/responses/Unprocessable"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/QueueFull"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/{templateId}/validate:
    post:
      operationId: validate
      summary: Check documents against the newest published version.
      description: |
        Renders nothing and uses no credit.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ValidationRequest"}
      responses:
        "200":
          description: The validation issues.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ValidationResponse"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/PayloadTooLarge"}
        "422": {$ref: "#/components/responses/Unprocessable"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/{templateId}/versions/{versionNumber}:
    post:
      operationId: renderVersion
      summary: Render documents with one version.
      description: |
        Uses credit. `Accept: application/pdf` with exactly one document returns the PDF
        itself.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/VersionNumber"
        - $ref: "#/components/parameters/Language"
        - $ref: "#/components/parameters/Persist"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenderRequest"}
      responses:
        "200": {$ref: "#/components/responses/Rendered"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "406": {$ref: "#/components/responses/NotAcceptable"}
        "413": {$ref: "#/components/responses/PayloadTooLarge"}
        "422": {$ref: "#/components/responses/NotRendered"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/{templateId}/versions/{versionNumber}/async:
    post:
      operationId: enqueueRenderVersion
      summary: Queue a background render with one version.
      description: |
        Uses credit as the job runs. Events go to `callbackUrl`.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/VersionNumber"
        - $ref: "#/components/parameters/Language"
        - $ref: "#/components/parameters/Persist"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenderJobRequest"}
      responses:
        "202":
          description: The job was queued. Any 2xx means the same.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RenderJob"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/PayloadTooLarge"}
        "422": {$ref: "#/components/responses/Unprocessable"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/QueueFull"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/{templateId}/versions/{versionNumber}/validate:
    post:
      operationId: validateVersion
      summary: Check documents against one version.
      description: |
        Renders nothing and uses no credit.
      parameters:
        - $ref: "#/components/parameters/TemplateId"
        - $ref: "#/components/parameters/VersionNumber"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ValidationRequest"}
      responses:
        "200":
          description: The validation issues.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ValidationResponse"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/PayloadTooLarge"}
        "422": {$ref: "#/components/responses/Unprocessable"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/render/jobs/{jobId}:
    get:
      operationId: getJobStatus
      summary: Fetch the state of a background render.
      description: |
        This is the source of truth about a job: webhooks can be lost, repeated or reordered.
      parameters:
        - $ref: "#/components/parameters/JobId"
      responses:
        "200":
          description: The job's current status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RenderJobStatus"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/documents:
    get:
      operationId: getDocuments
      summary: List stored documents.
      description: |
        Only renders made with `persist=true` are stored.
      parameters:
        - $ref: "#/components/parameters/Skip"
        - $ref: "#/components/parameters/Take"
        - $ref: "#/components/parameters/DocumentSortBy"
        - $ref: "#/components/parameters/SortDirection"
        - $ref: "#/components/parameters/DocumentFilters"
        - $ref: "#/components/parameters/Search"
      responses:
        "200":
          description: One page of documents.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DocumentPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/documents/{documentId}:
    get:
      operationId: getDocument
      summary: Fetch the record of a stored document.
      parameters:
        - $ref: "#/components/parameters/DocumentId"
      responses:
        "200":
          description: The record.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RenderDocument"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/documents/{documentId}/file:
    get:
      operationId: downloadDocument
      summary: Fetch the PDF of a stored document.
      description: |
        Responds with 410 `PdfDeleted` once retention has purged the file.
      parameters:
        - $ref: "#/components/parameters/DocumentId"
      responses:
        "200":
          description: The file.
          content:
            application/pdf: {}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "410": {$ref: "#/components/responses/PdfDeleted"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/fonts:
    get:
      operationId: getFonts
      summary: List the font families that templates can use.
      responses:
        "200":
          description: Family names.
          content:
            application/json:
              schema: {type: [array, "null"], items: {type: string}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/organisation/stats:
    get:
      operationId: getOrgStats
      summary: Fetch the organisation's plan and its usage in this period.
      responses:
        "200":
          description: The plan and usage.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrgStats"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/meta/status:
    get:
      operationId: getStatus
      summary: Check that the service is healthy.
      responses:
        "200":
          description: Healthy. The body is empty or any JSON object.
          content:
            application/json:
              schema: {type: object}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unhealthy"}
        default: {$ref: "#/components/responses/OtherError"}

  /v1/meta/version:
    get:
      operationId: getVersion
      summary: Fetch the version of the service.
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ServiceVersion"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/OtherError"}

webhooks:
  renderProgress:
    post:
      summary: One document of a job was rendered. A failed document sends no event.
      description: Sent to the job's `callbackUrl`. It may be lost, repeated or out of order.
      security: []
      parameters:
        - $ref: "#/components/parameters/EventHeader"
        - $ref: "#/components/parameters/DeliveryHeader"
        - $ref: "#/components/parameters/SignatureHeader"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenderProgress"}
      responses:
        "2XX": {description: Received.}
  renderCompletion:
    post:
      summary: A job has ended.
      description: Sent to the job's `callbackUrl`. It may be lost, repeated or out of order.
      security: []
      parameters:
        - $ref: "#/components/parameters/EventHeader"
        - $ref: "#/components/parameters/DeliveryHeader"
        - $ref: "#/components/parameters/SignatureHeader"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RenderCompletion"}
      responses:
        "2XX": {description: Received.}

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: |
        A `pagr_test_` key gives watermarked output, uses no credit and takes at most 10
        documents a render or job; no cap is stated for a validation. A `pagr_prod_` key uses
        credit and has no published batch cap.

  parameters:
    ProjectId:
      name: projectId
      in: path
      required: true
      description: The id of the project.
      schema: {type: string, format: uuid}
    TemplateId:
      name: templateId
      in: path
      required: true
      description: The id of the template.
      schema: {type: string, format: uuid}
    DocumentId:
      name: documentId
      in: path
      required: true
      description: The id of the stored document.
      schema: {type: string, format: uuid}
    JobId:
      name: jobId
      in: path
      required: true
      description: The id of the job.
      schema: {type: string, format: uuid}
    VersionNumber:
      name: versionNumber
      in: path
      required: true
      description: The number of the template version.
      schema: {type: integer}
    Language:
      name: language
      in: query
      description: Which of the template's translations to use.
      schema: {type: string}
    Persist:
      name: persist
      in: query
      required: true
      description: Whether to store the documents. If not, they have no id and always come inline.
      schema: {type: boolean, default: true}
    Skip:
      name: skip
      in: query
      description: The number of records to skip.
      schema: {type: integer, minimum: 0, default: 0}
    Take:
      name: take
      in: query
      description: Records per page. The server clamps it to between 1 and 200.
      schema: {type: integer, default: 25}
    SortDirection:
      name: sortDirection
      in: query
      description: The direction of the sort. The order of ties is not specified.
      schema: {type: string, enum: [asc, desc], default: asc}
    Search:
      name: search
      in: query
      description: Text to search for.
      schema: {type: string}
    TemplateSortBy:
      name: sortBy
      in: query
      description: The field to sort by.
      schema:
        type: string
        default: updatedAt
        enum: [updatedAt, name, createdAt]
    TemplateVersionSortBy:
      name: sortBy
      in: query
      description: The field to sort by.
      schema:
        type: string
        default: versionNumber
        enum: [versionNumber, publishedAt, createdAt, updatedAt]
    DocumentSortBy:
      name: sortBy
      in: query
      description: The field to sort by.
      schema:
        type: string
        default: renderedAt
        enum: [renderedAt, documentName, versionNumber, fileSizeBytes, pageCount, renderDuration,
               environment, createdAt, updatedAt]
    TemplateFilters:
      name: filters
      in: query
      description: Conditions that every record must meet.
      schema: {$ref: "#/components/schemas/Filters"}
    TemplateVersionFilters:
      name: filters
      in: query
      description: Conditions that every record must meet.
      schema: {$ref: "#/components/schemas/Filters"}
    DocumentFilters:
      name: filters
      in: query
      description: Conditions that every record must meet.
      schema: {$ref: "#/components/schemas/Filters"}
    EventHeader:
      name: X-Pagr-Event
      in: header
      required: true
      description: The event type.
      schema: {type: string, enum: [render.progress, render.completed, render.failed]}
    DeliveryHeader:
      name: X-Pagr-Delivery
      in: header
      required: true
      description: The id of the delivery, which is the same on a redelivery.
      schema: {type: string}
    SignatureHeader:
      name: X-Pagr-Signature
      in: header
      required: true
      description: |
        `t=<unix seconds>,v1=<hex>[,v1=<hex>]`; other schemes are to be ignored. `v1` is the
        lower-case hex HMAC-SHA256 of `<t>.<raw body>`, keyed with the whole secret, its
        `whsec_` prefix included. For 24 h after a rotation there are two, and either may
        match. `t` may be up to 300 s off, either way.
      schema: {type: string}

  responses:
    Rendered:
      description: |
        The outcome, which is a 200 even when nothing rendered. With `Accept: application/pdf`
        it is the file, and the headers describe it.
      headers:
        Content-Disposition:
          description: The document's name as `filename=`, and possibly as `filename*=`.
          schema: {type: string}
        X-Pagr-Document-Id:
          description: The id of the stored document.
          schema: {type: string, format: uuid}
        X-Pagr-View-Url:
          description: A link to the stored document. An empty header means that there is none.
          schema: {type: string}
        X-Pagr-Page-Count:
          description: The number of pages.
          schema: {type: integer}
        X-Pagr-Render-Duration-Ms:
          description: The time spent rendering, in milliseconds.
          schema: {type: number}
        X-Pagr-Issue-Count:
          description: The number of issues that did not block the document.
          schema: {type: integer}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/RenderEnvelope"}
        application/pdf: {}
    NotRendered:
      description: |
        Only the body distinguishes the two cases. A `PdfOutcome` is a business outcome: a raw PDF
        was requested and no document was rendered. The error envelope is a protocol failure.
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/PdfOutcome"
              - $ref: "#/components/schemas/ErrorEnvelope"
    BadRequest:
      description: The request is malformed, or a test key sent more than 10 documents.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    Unauthorized:
      description: The key is missing or wrong.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    Forbidden:
      description: The caller's own organisation lacks the permission.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    NotFound:
      description: The resource does not exist, or it belongs to another organisation.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    NotAcceptable:
      description: A raw PDF was requested with more than one document.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    PdfDeleted:
      description: Retention has purged the file.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    PayloadTooLarge:
      description: A document holds more than 50 MB of JSON.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    Unprocessable:
      description: The request was understood and rejected.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    RateLimited:
      description: Too many requests in the last 60 s. No `Retry-After` is sent today.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    QueueFull:
      description: The job queue is full, and nothing was queued.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    Unhealthy:
      description: The service is unhealthy.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    OtherError:
      description: Any other failure. A gateway may respond with any body, or none.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}

  schemas:
    Template:
      description: A stored template.
      type: object
      required: [id, name]
      properties:
        id:
          description: The template's id.
          type: string
          format: uuid
        name:
          description: Its name.
          type: string
        documentNameTemplate:
          description: The pattern that names its documents.
          type: [string, "null"]
        projectId:
          description: The id of its project.
          type: [string, "null"]
          format: uuid
        projectName:
          description: The name of its project.
          type: [string, "null"]
        latestVersionNumber:
          description: The number of its newest published version, if it has one.
          type: [integer, "null"]
        versionCount:
          description: Its number of versions.
          type: [integer, "null"]
        updatedAt:
          description: When it last changed.
          type: [string, "null"]
          format: date-time
        updatedBy:
          description: Who last changed it.
          type: [string, "null"]
        masterTemplateId:
          description: The id of its master template.
          type: [string, "null"]
          format: uuid
        masterTemplateName:
          description: The name of its master template.
          type: [string, "null"]

    TemplateVersion:
      description: One version of a template, draft or published.
      type: object
      required: [id, templateId, versionNumber, templateJson]
      properties:
        id:
          description: The version's own id.
          type: string
          format: uuid
        templateId:
          description: The id of its template.
          type: string
          format: uuid
        versionNumber:
          description: Its number within the template.
          type: integer
        templateJson:
          description: Its layout, in a language that is not published.
          type: string
        sampleData:
          description: Example data for a render. On the wire it is authored JSON text, which may be malformed.
          type: [string, "null"]
        documentNameTemplate:
          description: The pattern that names its documents, like `Invoice-{{Number}}`.
          type: [string, "null"]
        publishedAt:
          description: When it was published. A draft has none.
          type: [string, "null"]
          format: date-time
        publishedBy:
          description: Who published it.
          type: [string, "null"]
        updatedAt:
          description: When it last changed.
          type: [string, "null"]
          format: date-time
        translations:
          description: JSON text, keyed by language.
          type: [string, "null"]

    DocumentFields:
      description: The fields that a rendered and a stored document share.
      type: object
      required: [documentName, templateId, versionNumber, environment, fileSizeBytes, pageCount, renderedAt, renderDuration, documentType]
      properties:
        documentName:
          description: Its name, with no extension. Built from the caller's data, so neither unique nor a safe file name.
          type: string
        templateId:
          description: The id of its template.
          type: string
          format: uuid
        versionNumber:
          description: The template version that rendered it.
          type: integer
        environment:
          description: The environment of the API key that rendered it.
          $ref: "#/components/schemas/RenderEnvironment"
        fileSizeBytes:
          description: The size of the PDF.
          type: integer
          format: int64
        pageCount:
          description: The number of pages.
          type: integer
        renderedAt:
          description: When it was rendered.
          type: string
          format: date-time
        renderDuration:
          description: The time spent rendering, in milliseconds.
          type: number
        viewUrl:
          description: A link to the stored document.
          type: [string, "null"]
        documentType:
          description: The document type.
          $ref: "#/components/schemas/DocumentType"
        documentBase64:
          description: The PDF, if it was sent inline.
          type: [string, "null"]
        language:
          description: The language that it was rendered in.
          type: [string, "null"]

    RenderedDocument:
      description: A document in the response to a render.
      allOf:
        - $ref: "#/components/schemas/DocumentFields"
        - type: object
          properties:
            id:
              description: The id of the stored document. There is none with `persist=false`.
              type: [string, "null"]
              format: uuid
            documentIndex:
              description: The index of its input in the request, which is the only link between the two.
              type: [integer, "null"]

    RenderDocument:
      description: A stored document.
      allOf:
        - $ref: "#/components/schemas/DocumentFields"
        - type: object
          required: [id]
          properties:
            id:
              description: The document's id.
              type: string
              format: uuid
            isPdfDeleted:
              description: Whether retention has purged the file.
              type: [boolean, "null"]

    RenderEnvelope:
      description: |
        The response to a render. Where `status` and the documents disagree, the documents are
        right. A document can be missing with no issue to explain it.
      type: object
      required: [status]
      properties:
        status:
          description: The outcome of the render.
          $ref: "#/components/schemas/RenderOutcome"
        renderedCount:
          description: The number of rendered documents.
          type: [integer, "null"]
        requestedCount:
          description: The number of requested documents.
          type: [integer, "null"]
        missingCount:
          description: The number of documents that were not rendered.
          type: [integer, "null"]
        message:
          description: The server's summary.
          type: [string, "null"]
        documents:
          description: The rendered documents. The server sends them in any order.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderedDocument"}
        issues:
          description: The issues in the data or the template.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderIssue"}

    PdfOutcome:
      description: The outcome of a raw PDF render. It is sent only if no document was rendered.
      type: object
      required: [status]
      properties:
        status:
          description: The outcome of the render.
          $ref: "#/components/schemas/RenderOutcome"
        message:
          description: The server's summary.
          type: [string, "null"]
        issues:
          description: The issues that blocked the document.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderIssue"}

    RenderIssue:
      description: A problem or remark about the data or the template.
      type: object
      required: [type, severity]
      properties:
        type:
          description: The issue type.
          $ref: "#/components/schemas/RenderIssueType"
        severity:
          description: The severity, which is independent of the type.
          $ref: "#/components/schemas/RenderIssueSeverity"
        description:
          description: The description of the issue.
          type: [string, "null"]
        elementId:
          description: The id of the affected template element.
          type: [string, "null"]
        documentIndex:
          description: The index of the affected input. None means the whole request.
          type: [integer, "null"]

    ValidationResponse:
      description: The result of a validation.
      type: object
      required: [issues]
      properties:
        issues:
          description: The issues of all the documents.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderIssue"}

    RenderJob:
      description: A background render that has been accepted.
      type: object
      required: [jobId, state]
      properties:
        jobId:
          description: The job's id.
          type: string
          format: uuid
        requestedCount:
          description: The number of requested documents.
          type: [integer, "null"]
        state:
          description: The job's state.
          $ref: "#/components/schemas/RenderJobState"

    RenderJobStatus:
      description: The status of a background render. It does not list its documents.
      type: object
      required: [jobId, state]
      properties:
        jobId:
          description: The job's id.
          type: string
          format: uuid
        state:
          description: The job's state.
          $ref: "#/components/schemas/RenderJobState"
        status:
          description: The outcome of the render. There is none while the job is pending.
          anyOf: [{$ref: "#/components/schemas/RenderOutcome"}, {type: "null"}]
        renderedCount:
          description: The number of rendered documents.
          type: [integer, "null"]
        requestedCount:
          description: The number of requested documents.
          type: [integer, "null"]
        missingCount:
          description: The number of documents that were not rendered.
          type: [integer, "null"]
        startedAt:
          description: When the job started.
          type: [string, "null"]
          format: date-time
        completedAt:
          description: When the job ended.
          type: [string, "null"]
          format: date-time
        failureReason:
          description: Why the job failed.
          type: [string, "null"]
        issues:
          description: At most 100 of the issues. The counts are exact regardless.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderIssue"}

    RenderProgress:
      description: The webhook event for one rendered document of a job.
      type: object
      required: [jobId, processed, requestedCount, documentIndex, document]
      properties:
        jobId:
          description: The job's id.
          type: string
          format: uuid
        processed:
          description: The number of documents that the job has processed.
          type: integer
        requestedCount:
          description: The number of requested documents.
          type: integer
        documentIndex:
          description: The index of this document's input.
          type: integer
        document:
          description: The document.
          $ref: "#/components/schemas/RenderedDocument"

    RenderCompletion:
      description: The webhook event for the end of a job.
      type: object
      required: [jobId, state, status]
      properties:
        jobId:
          description: The job's id.
          type: string
          format: uuid
        state:
          description: The job's final state.
          $ref: "#/components/schemas/RenderJobState"
        status:
          description: The outcome of the render.
          $ref: "#/components/schemas/RenderOutcome"
        renderedCount:
          description: The number of rendered documents.
          type: [integer, "null"]
        requestedCount:
          description: The number of requested documents.
          type: [integer, "null"]
        missingCount:
          description: The number of documents that were not rendered.
          type: [integer, "null"]
        message:
          description: The server's summary.
          type: [string, "null"]
        issues:
          description: The job's issues.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderIssue"}

    OrgStats:
      description: An organisation's plan and its usage. A value of -1 means unlimited.
      type: object
      properties:
        organisationName:
          description: The organisation's name.
          type: [string, "null"]
        periodStart:
          description: When the billing period began.
          type: [string, "null"]
          format: date-time
        periodEnd:
          description: When the billing period ends.
          type: [string, "null"]
          format: date-time
        tier:
          description: The name of the plan.
          type: [string, "null"]
        includedRendersPerMonth:
          description: The renders that the plan includes.
          type: [integer, "null"]
        pagesUsedThisPeriod:
          description: The pages used so far.
          type: [integer, "null"]
        pagesAvailable:
          description: The remaining pages.
          type: [integer, "null"]
        includedTokensPerMonth:
          description: The tokens that the plan includes.
          type: [integer, "null"]
        tokensUsedThisPeriod:
          description: The tokens used so far.
          type: [integer, "null"]
        tokensAvailable:
          description: The remaining tokens.
          type: [integer, "null"]
        userCount:
          description: The number of users.
          type: [integer, "null"]

    PreviewImage:
      description: The URL of a version's preview image.
      type: object
      properties:
        url:
          description: A link to the image, if there is one.
          type: [string, "null"]

    ServiceVersion:
      description: The version of the service.
      type: object
      properties:
        version:
          description: The version, if the service reports one.
          type: [string, "null"]

    TemplatePage:
      description: One page of templates.
      type: object
      required: [items, total]
      properties:
        items:
          description: The records on this page.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Template"}
        total:
          description: The number of matching records on all pages.
          type: integer
        skip:
          description: The offset of this page.
          type: [integer, "null"]
        take:
          description: The page size that the server used.
          type: [integer, "null"]

    TemplateVersionPage:
      description: One page of template versions.
      type: object
      required: [items, total]
      properties:
        items:
          description: The records on this page.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/TemplateVersion"}
        total:
          description: The number of matching records on all pages.
          type: integer
        skip:
          description: The offset of this page.
          type: [integer, "null"]
        take:
          description: The page size that the server used.
          type: [integer, "null"]

    DocumentPage:
      description: One page of stored documents.
      type: object
      required: [items, total]
      properties:
        items:
          description: The records on this page.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/RenderDocument"}
        total:
          description: The number of matching records on all pages.
          type: integer
        skip:
          description: The offset of this page.
          type: [integer, "null"]
        take:
          description: The page size that the server used.
          type: [integer, "null"]

    RenderRequest:
      description: The body of a render.
      type: object
      required: [documents]
      properties:
        documents:
          description: The data, one object per document.
          type: array
          items: {type: object}
        includeDocument:
          description: Whether to send each PDF inline.
          type: [boolean, "null"]

    RenderJobRequest:
      description: The body of a background render.
      allOf:
        - $ref: "#/components/schemas/RenderRequest"
        - type: object
          required: [callbackUrl]
          properties:
            callbackUrl:
              description: Where to POST the job's events.
              type: string

    ValidationRequest:
      description: The body of a validation.
      type: object
      required: [documents]
      properties:
        documents:
          description: The data, one object per document.
          type: array
          items: {type: object}

    DocumentNameTemplateUpdate:
      description: The body of a change to a version's name pattern.
      type: object
      required: [documentNameTemplate]
      properties:
        documentNameTemplate:
          description: The new pattern. Only an explicit null clears it.
          type: [string, "null"]

    RenderOutcome:
      description: The outcome of a render.
      type: string
      enum: [ok, partial, failed, insufficient_credit]

    RenderJobState:
      description: The state of a job. A job that is `queued` or `pending` has not ended.
      type: string
      enum: [queued, pending, completed, failed]

    RenderEnvironment:
      description: The environment of an API key.
      type: string
      enum: [test, production]

    DocumentType:
      description: The type of a document. The service has others too.
      type: string
      enum: [Template, Invoice]

    RenderIssueSeverity:
      description: |
        The severity of an issue, in ascending order. Production keys are blocked by a warning or
        worse, test keys only by an error.
      type: string
      enum: [Information, Warning, Error]

    RenderIssueType:
      description: |
        The type of an issue. Usually the first five are errors, the last two are
        information and the rest are warnings, but only `severity` decides.
      type: string
      enum:
        - InvalidJson
        - SchemaInvalid
        - DangerousContent
        - InvalidPageBackground
        - RenderTimeout
        - MissingBinding
        - UnresolvedImage
        - UnresolvedFont
        - InvalidColor
        - InvalidCondition
        - DataSourceNotEnumerable
        - InvalidChartConfig
        - BindingFailedAtRender
        - RenderLayoutDegraded
        - UnformattedValue
        - InvalidLayout

    Filters:
      description: |
        Sent as `filters[i].field`, `filters[i].op` and `filters[i].value`, and joined by AND.
        Each list has its own fields and operators. The server silently ignores an unknown
        field, operator or sort field, and returns everything.
      type: array
      items:
        type: object
        required: [field, value]
        properties:
          field: {type: string}
          op: {type: string, default: eq}
          value: {type: string}

    ErrorEnvelope:
      description: A protocol failure.
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              description: Any string.
              type: string
              examples: [InvalidApiKey, Unauthorized, Forbidden, EntityNotFound, TemplateNotFound,
                         VersionNotFound, DocumentNotFound, NoPublishedVersion, ImageNotFound,
                         PayloadTooLarge, ValidationError, BindingError, InsufficientCredit,
                         RateLimit, PdfDeleted, QueueFull]
            message: {type: string}
            retryable:
              description: Sent by other rendering APIs; Pagr is not known to.
              type: [boolean, "null"]
            suggested_action:
              description: Sent by other rendering APIs; Pagr is not known to.
              type: [string, "null"]
            request_id:
              description: Sent by other rendering APIs; Pagr is not known to.
              type: [string, "null"]
