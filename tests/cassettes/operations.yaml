interactions:
- request:
    body: '{"documents": "4d8de1f2ed312c33b260b9ed72f0ee666b5c478f8ab59edef18b6b5d96bd35dd",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "ok", "renderedCount": 1, "requestedCount": 1, "missingCount":
        0, "message": null, "issues": [], "documents": [{"id": "90e7db5d-5b95-45aa-acb9-778ecff16d9f",
        "documentName": "Invoice-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2196300Z", "renderDuration": 3.736,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "documentIndex": 0}]}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "4d8de1f2ed312c33b260b9ed72f0ee666b5c478f8ab59edef18b6b5d96bd35dd"}'
    headers:
      Accept:
      - application/pdf
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '%PDF-1.7

        sample

        %%EOF

        '
    headers:
      content-disposition:
      - attachment; filename="Invoice-2027-0001.pdf"; filename*=UTF-8''Invoice-2027-0001.pdf
      content-type:
      - application/pdf
      x-pagr-document-id:
      - 333dbe31-b483-477e-854d-a5c68e2d49f3
      x-pagr-issue-count:
      - '0'
      x-pagr-page-count:
      - '1'
      x-pagr-render-duration-ms:
      - '2.049'
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "f56a3d693bd7963b055e256e99232ca88428610baf5c96995dfb450a012cf987",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "ok", "renderedCount": 2, "requestedCount": 2, "missingCount":
        0, "message": null, "issues": [], "documents": [{"id": "962a12b9-5f19-43d0-b792-d6f4280d14fd",
        "documentName": "Invoice-1", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1644, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2317440Z", "renderDuration": 1.821,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "documentIndex": 1}, {"id": "fbf592e9-3d39-4d8a-9465-92e5a9d5f181",
        "documentName": "Invoice-0", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1646, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2297980Z", "renderDuration": 1.948,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "documentIndex": 0}]}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "e45e26209d04c0206264986d491cfc9772e63ea9277643234eda4c4c9b51554f",
      "includeDocument": false, "callbackUrl": "https://callbacks.invalid/pagr"}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001/async?persist=true
  response:
    body:
      string: '{"jobId": "2daf69a9-a1e4-4ab7-9424-716eeeb34e80", "requestedCount":
        1, "state": "queued"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 202
      message: Accepted
- request:
    body: '{"documentNameTemplate":"X-{{Number}}"}'
    headers:
      Accept:
      - application/json
    method: PATCH
    uri: http://localhost/v1/templates/00000000-0000-4000-8000-000000000001/versions/1/document-name-template
  response:
    body:
      string: '{"id": "8d4035dc-2470-5da4-8dfe-3942ac4f1762", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "templateJson": "{\"sandbox\": true, \"required\": [\"Number\",
        \"Customer\", \"Lines\", \"Total\"]}", "sampleData": "-", "documentNameTemplate":
        "X-{{Number}}", "publishedAt": "2027-01-02T18:23:52.2064820Z", "publishedBy":
        "sandbox", "updatedAt": "2027-01-02T18:23:52.2381680Z", "translations": null}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "4d8de1f2ed312c33b260b9ed72f0ee666b5c478f8ab59edef18b6b5d96bd35dd"}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001/validate
  response:
    body:
      string: '{"issues": []}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/templates
  response:
    body:
      string: '{"items": [{"id": "00000000-0000-4000-8000-000000000001", "name": "Invoice",
        "documentNameTemplate": "X-{{Number}}", "projectId": "00000000-0000-4000-8000-0000000000a1",
        "projectName": "Sandbox", "latestVersionNumber": 1, "versionCount": 1, "updatedAt":
        "2027-01-02T18:23:52.2381680Z", "updatedBy": "sandbox", "masterTemplateId":
        null, "masterTemplateName": null}], "total": 1, "skip": 0, "take": 25}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/templates/00000000-0000-4000-8000-000000000001
  response:
    body:
      string: '{"id": "00000000-0000-4000-8000-000000000001", "name": "Invoice", "documentNameTemplate":
        "X-{{Number}}", "projectId": "00000000-0000-4000-8000-0000000000a1", "projectName":
        "Sandbox", "latestVersionNumber": 1, "versionCount": 1, "updatedAt": "2027-01-02T18:23:52.2381680Z",
        "updatedBy": "sandbox", "masterTemplateId": null, "masterTemplateName": null}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/templates/00000000-0000-4000-8000-000000000001/versions
  response:
    body:
      string: '{"items": [{"id": "8d4035dc-2470-5da4-8dfe-3942ac4f1762", "templateId":
        "00000000-0000-4000-8000-000000000001", "versionNumber": 1, "templateJson":
        "{\"sandbox\": true, \"required\": [\"Number\", \"Customer\", \"Lines\", \"Total\"]}",
        "sampleData": "-", "documentNameTemplate": "X-{{Number}}", "publishedAt":
        "2027-01-02T18:23:52.2064820Z", "publishedBy": "sandbox", "updatedAt": "2027-01-02T18:23:52.2381680Z",
        "translations": null}], "total": 1, "skip": 0, "take": 25}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/templates/00000000-0000-4000-8000-000000000001/versions/latest
  response:
    body:
      string: '{"id": "8d4035dc-2470-5da4-8dfe-3942ac4f1762", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "templateJson": "{\"sandbox\": true, \"required\": [\"Number\",
        \"Customer\", \"Lines\", \"Total\"]}", "sampleData": "-", "documentNameTemplate":
        "X-{{Number}}", "publishedAt": "2027-01-02T18:23:52.2064820Z", "publishedBy":
        "sandbox", "updatedAt": "2027-01-02T18:23:52.2381680Z", "translations": null}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/templates/00000000-0000-4000-8000-000000000001/versions/1/preview-image
  response:
    body:
      string: '{"url": "-"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "e45e26209d04c0206264986d491cfc9772e63ea9277643234eda4c4c9b51554f",
      "includeDocument": false, "callbackUrl": "https://callbacks.invalid/pagr"}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001/async?persist=true
  response:
    body:
      string: '{"jobId": "d5912c00-782a-43f6-9b38-5fbfe71c04ca", "requestedCount":
        1, "state": "queued"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 202
      message: Accepted
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/render/jobs/d5912c00-782a-43f6-9b38-5fbfe71c04ca
  response:
    body:
      string: '{"jobId": "d5912c00-782a-43f6-9b38-5fbfe71c04ca", "requestedCount":
        1, "state": "pending", "renderedCount": 0, "startedAt": "2027-01-02T18:23:52.2466660Z"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/documents
  response:
    body:
      string: '{"items": [{"id": "90e7db5d-5b95-45aa-acb9-778ecff16d9f", "documentName":
        "Invoice-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2196300Z", "renderDuration": 3.736,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "333dbe31-b483-477e-854d-a5c68e2d49f3",
        "documentName": "Invoice-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2257390Z", "renderDuration": 2.049,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "fbf592e9-3d39-4d8a-9465-92e5a9d5f181",
        "documentName": "Invoice-0", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1646, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2297980Z", "renderDuration": 1.948,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "962a12b9-5f19-43d0-b792-d6f4280d14fd",
        "documentName": "Invoice-1", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1644, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2317440Z", "renderDuration": 1.821,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "cf3e62c3-9d9f-42cd-bf71-84927b4f9420",
        "documentName": "X-0", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2467790Z", "renderDuration": 1.905,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}], "total": 5, "skip": 0, "take": 25}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/documents?take=200&sortBy=renderedAt
  response:
    body:
      string: '{"items": [{"id": "90e7db5d-5b95-45aa-acb9-778ecff16d9f", "documentName":
        "Invoice-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2196300Z", "renderDuration": 3.736,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "333dbe31-b483-477e-854d-a5c68e2d49f3",
        "documentName": "Invoice-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2257390Z", "renderDuration": 2.049,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "fbf592e9-3d39-4d8a-9465-92e5a9d5f181",
        "documentName": "Invoice-0", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1646, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2297980Z", "renderDuration": 1.948,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "962a12b9-5f19-43d0-b792-d6f4280d14fd",
        "documentName": "Invoice-1", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1644, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2317440Z", "renderDuration": 1.821,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}, {"id": "cf3e62c3-9d9f-42cd-bf71-84927b4f9420",
        "documentName": "X-0", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2467790Z", "renderDuration": 1.905,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "isPdfDeleted": false}], "total": 5, "skip": 0, "take": 200}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "4d8de1f2ed312c33b260b9ed72f0ee666b5c478f8ab59edef18b6b5d96bd35dd",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "ok", "renderedCount": 1, "requestedCount": 1, "missingCount":
        0, "message": null, "issues": [], "documents": [{"id": "08aef994-b414-4d1d-81fc-f69828b2fe25",
        "documentName": "X-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1649, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2531690Z", "renderDuration": 1.233,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "documentIndex": 0}]}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/documents/08aef994-b414-4d1d-81fc-f69828b2fe25
  response:
    body:
      string: '{"id": "08aef994-b414-4d1d-81fc-f69828b2fe25", "documentName": "X-2027-0001",
        "templateId": "00000000-0000-4000-8000-000000000001", "versionNumber": 1,
        "environment": "production", "fileSizeBytes": 1649, "pageCount": 1, "renderedAt":
        "2027-01-02T18:23:52.2531690Z", "renderDuration": 1.233, "viewUrl": "-", "documentType":
        "Invoice", "documentBase64": null, "language": null, "isPdfDeleted": false}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "4d8de1f2ed312c33b260b9ed72f0ee666b5c478f8ab59edef18b6b5d96bd35dd",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "ok", "renderedCount": 1, "requestedCount": 1, "missingCount":
        0, "message": null, "issues": [], "documents": [{"id": "10604738-e4a1-4a9b-93c0-a37162d6d7df",
        "documentName": "X-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1649, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2562100Z", "renderDuration": 1.096,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "documentIndex": 0}]}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/pdf
    method: GET
    uri: http://localhost/v1/documents/10604738-e4a1-4a9b-93c0-a37162d6d7df/file
  response:
    body:
      string: '%PDF-1.7

        sample

        %%EOF

        '
    headers:
      content-type:
      - application/pdf
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/fonts
  response:
    body:
      string: '["Courier", "Helvetica", "Times"]'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/organisation/stats
  response:
    body:
      string: '{"organisationName": "Sandbox", "periodStart": "2027-01-02T18:23:52.2064410Z",
        "periodEnd": "2027-02-01T18:23:52.2064410Z", "tier": "sandbox", "includedRendersPerMonth":
        -1, "pagesUsedThisPeriod": 8, "pagesAvailable": -1, "includedTokensPerMonth":
        -1, "tokensUsedThisPeriod": 0, "tokensAvailable": -1, "userCount": 1}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/meta/status
  response:
    body:
      string: '{"status": "healthy"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/meta/version
  response:
    body:
      string: '{"version": "sandbox"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
