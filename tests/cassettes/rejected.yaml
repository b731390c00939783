interactions:
- request:
    body: '{"documents": "e10808d43975dc400731053386849f864f297e6c4f7519c380f3dbaf7067a840",
      "includeDocument": false}'
    headers:
      Accept:
      - application/json
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "failed", "renderedCount": 0, "requestedCount": 1, "missingCount":
        1, "message": null, "issues": [{"type": "MissingBinding", "severity": "Warning",
        "description": "No value for ''Number''.", "elementId": "Number", "documentIndex":
        0}, {"type": "MissingBinding", "severity": "Warning", "description": "No value
        for ''Customer''.", "elementId": "Customer", "documentIndex": 0}, {"type":
        "MissingBinding", "severity": "Warning", "description": "No value for ''Lines''.",
        "elementId": "Lines", "documentIndex": 0}, {"type": "MissingBinding", "severity":
        "Warning", "description": "No value for ''Total''.", "elementId": "Total",
        "documentIndex": 0}], "documents": []}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"documents": "e10808d43975dc400731053386849f864f297e6c4f7519c380f3dbaf7067a840"}'
    headers:
      Accept:
      - application/pdf
    method: POST
    uri: http://localhost/v1/render/00000000-0000-4000-8000-000000000001?persist=true
  response:
    body:
      string: '{"status": "failed", "message": null, "issues": [{"type": "MissingBinding",
        "severity": "Warning", "description": "No value for ''Number''.", "elementId":
        "Number", "documentIndex": 0}, {"type": "MissingBinding", "severity": "Warning",
        "description": "No value for ''Customer''.", "elementId": "Customer", "documentIndex":
        0}, {"type": "MissingBinding", "severity": "Warning", "description": "No value
        for ''Lines''.", "elementId": "Lines", "documentIndex": 0}, {"type": "MissingBinding",
        "severity": "Warning", "description": "No value for ''Total''.", "elementId":
        "Total", "documentIndex": 0}]}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 422
      message: Unprocessable Entity
version: 1
