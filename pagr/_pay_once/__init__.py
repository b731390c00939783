"""Pays once for each key, although the API has no idempotency keys.

`preparation` matches a task with the journal, and searches the server for its idempotency token.
`dispatch` leases its key in the journal, and only then sends it. If the response is lost, the key
is in doubt: `recovery` polls the server's document list until the document is found or proven
absent, or else reports the key as uncertain. Only "absent" lets the key be sent again.

What happens to a task depends only on its journal record, so a crash between any two steps is safe.
"""
