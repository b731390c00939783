interactions:
- request:
    body: '{"documents": "88487b57ffccc972438006d208c2abc3c96941357c68580654f0f31a8bc9ce11",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "partial", "renderedCount": 1, "requestedCount": 2, "missingCount":
        1, "message": null, "issues": [{"type": "MissingBinding", "severity": "Warning",
        "description": "No value for ''Number''.", "elementId": "Number", "documentIndex":
        0}, {"type": "MissingBinding", "severity": "Warning", "description": "No value
        for ''Customer''.", "elementId": "Customer", "documentIndex": 0}, {"type":
        "MissingBinding", "severity": "Warning", "description": "No value for ''Lines''.",
        "elementId": "Lines", "documentIndex": 0}, {"type": "MissingBinding", "severity":
        "Warning", "description": "No value for ''Total''.", "elementId": "Total",
        "documentIndex": 0}], "documents": [{"id": "d67e9a42-768a-4c48-8740-7eb9d69ead99",
        "documentName": "Invoice-0", "templateId": "00000000-0000-4000-8000-000000000001",
        "versionNumber": 1, "environment": "production", "fileSizeBytes": 1646, "pageCount":
        1, "renderedAt": "2027-01-02T18:23:52.2935780Z", "renderDuration": 1.116,
        "viewUrl": "-", "documentType": "Invoice", "documentBase64": null, "language":
        null, "documentIndex": 1}]}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
