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
      string: '{"status": "insufficient_credit", "renderedCount": 0, "requestedCount":
        1, "missingCount": 1, "message": "There is not enough credit.", "issues":
        [], "documents": []}'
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
      string: '{"status": "insufficient_credit", "message": "There is not enough credit.",
        "issues": []}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 422
      message: Unprocessable Entity
version: 1
