interactions:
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
        "Invoice-{{Number}}", "projectId": "00000000-0000-4000-8000-0000000000a1",
        "projectName": "Sandbox", "latestVersionNumber": 1, "versionCount": 1, "updatedAt":
        "2027-01-02T18:23:52.2678200Z", "updatedBy": "sandbox", "masterTemplateId":
        null, "masterTemplateName": null}'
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
    uri: http://localhost/v1/projects/00000000-0000-4000-8000-0000000000a1/templates?take=5&sortBy=name&filters%5B0%5D.field=name&filters%5B0%5D.op=contains&filters%5B0%5D.value=voice
  response:
    body:
      string: '{"items": [{"id": "00000000-0000-4000-8000-000000000001", "name": "Invoice",
        "documentNameTemplate": "Invoice-{{Number}}", "projectId": "00000000-0000-4000-8000-0000000000a1",
        "projectName": "Sandbox", "latestVersionNumber": 1, "versionCount": 1, "updatedAt":
        "2027-01-02T18:23:52.2678200Z", "updatedBy": "sandbox", "masterTemplateId":
        null, "masterTemplateName": null}], "total": 1, "skip": 0, "take": 5}'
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
    uri: http://localhost/v1/templates/00000000-0000-4000-8000-000000000001/versions/1
  response:
    body:
      string: '{"id": "8d4035dc-2470-5da4-8dfe-3942ac4f1762", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "templateJson": "{\"sandbox\": true, \"required\": [\"Number\",
        \"Customer\", \"Lines\", \"Total\"]}", "sampleData": "-", "documentNameTemplate":
        "Invoice-{{Number}}", "publishedAt": "2027-01-02T18:23:52.2678200Z", "publishedBy":
        "sandbox", "updatedAt": "2027-01-02T18:23:52.2678200Z", "translations": null}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "f56a3d693bd7963b055e256e99232ca88428610baf5c96995dfb450a012cf987"}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001/versions/1/validate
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
    body: '{"documents": "4d8de1f2ed312c33b260b9ed72f0ee666b5c478f8ab59edef18b6b5d96bd35dd",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001/versions/1?language=nl&persist=false
  response:
    body:
      string: '{"status": "ok", "renderedCount": 1, "requestedCount": 1, "missingCount":
        0, "message": null, "issues": [], "documents": [{"id": null, "documentName":
        "Invoice-2027-0001", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1648, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2743810Z", "renderDuration": 1.396,
        "viewUrl": null, "documentType": "Invoice", "documentBase64": "-", "language":
        "nl", "documentIndex": 0}]}'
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
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001/versions/1/async?persist=true
  response:
    body:
      string: '{"jobId": "69e4dd7a-6dae-469c-948e-5684b9b78008", "requestedCount":
        1, "state": "queued"}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 202
      message: Accepted
version: 1
