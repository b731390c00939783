"""Generates half of the SDK from openapi.yaml. Run it with `make generate`.

spec, overlay                        read the spec, and apply the overlay
flattening, schemas, media_types,    normalize its schemas, operations and webhooks
  endpoints, webhooks
parser                               run openapi-python-client's parser on the result
type_specs, classes, arguments,      build `api.Api`, the typed description of the API
  responses, paging, operations,
  options, api
hand_written, methods, sdk,          join it with the flows and mixins, and render the files
  templates/, reference
snapshot, changes, report, notes     account for each difference from the previous spec
pipeline                             check the result with mypy, and then update the project
"""
