"""The API's limits on one document."""

# The larger interpretation of the API's "50 MB", so that no valid document is rejected.
MAX_DOCUMENT_BYTES = 50 * 1024 * 1024
MAX_DEPTH = 32
