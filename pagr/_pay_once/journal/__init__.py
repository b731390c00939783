"""The journal: the idempotency keys that the API lacks, stored in SQLite or PostgreSQL.

A flow passes a function from `transitions` to a `handle.Journal`. The `writer` thread runs it in a
`transaction`, where it reads and writes `records` through a `repository`. `sqlite` and `postgres`
implement the `store` interface, and `history` detects a journal that has lost commits.
"""
