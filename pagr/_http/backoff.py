"""Exponential backoff for polling loops. `retry.py` has the policy for a single call."""

# Keeps the power of two within the range of a float.
_MAX_DOUBLINGS = 64


def compute_backoff(attempt: int, initial: float, maximum: float) -> float:
    """Return `initial` seconds for attempt 1, doubled for each later one, up to `maximum`."""
    return min(initial * 2.0 ** min(attempt - 1, _MAX_DOUBLINGS), maximum)
