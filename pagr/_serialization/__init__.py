"""Encodes Python values as requests, and decodes responses into models, for the generated code."""
