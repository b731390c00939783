"""Converts the types of other libraries to built-in types, without importing those libraries."""
