"""A seeded simulation of paying once, which compares what callers get with the server's ledger.

`python -m tests.pay_once.simulation 1000` prints the results of 1,000 seeds in each mode.

Every scenario stays within these assumptions, unless a test breaks one on purpose:

- A document is listed within `render_budget` plus a quarter for each document of its request.
- A gateway forwards a request at most once.
- A process is not suspended between the last check of its lease and the first byte.
- A journal is deleted or restored only after every request's deadline.
- `unique_names=True` is passed only if it is true of the names as the server changes them.
- A server that truncates names does not also lengthen them.
- A server that replaces some names with a default has shown that in a response.
"""
