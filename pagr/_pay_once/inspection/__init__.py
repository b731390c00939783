"""Inspects a run without changing it: `plan_many` before, `iter_journal` and `audit` after."""
