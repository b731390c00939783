"""Decides what became of requests whose responses were lost."""
