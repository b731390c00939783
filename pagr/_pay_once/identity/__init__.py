"""Pure functions that identify a document: its key, fingerprint, idempotency token and name."""
