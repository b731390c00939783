interactions:
- request:
    body: ''
    headers:
      Accept:
      - application/json
    method: GET
    uri: http://localhost/v1/fonts
  response:
    body:
      string: '{"error": {"code": "SandboxFault", "message": "The sandbox was told
        to fail."}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 503
      message: Service Unavailable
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
version: 1
