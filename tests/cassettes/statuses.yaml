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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 401
      message: Unauthorized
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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 403
      message: Forbidden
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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 404
      message: Not Found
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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 413
      message: Request Entity Too Large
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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 422
      message: Unprocessable Entity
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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 429
      message: Too Many Requests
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
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 500
      message: Internal Server Error
version: 1
