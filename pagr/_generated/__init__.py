# Generated from openapi.yaml by `make generate`. Do not edit.
"""Everything here is generated. To change it, change the spec or a template."""
