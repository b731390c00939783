"""Reads the file that `pagr template export` writes."""

import json
import os
from pathlib import Path
from uuid import UUID

import attrs

from pagr.testing._responses import Json

_EXPECTED_TYPES = {
    "id": (str, "a string"),
    "name": (str, "a string"),
    "versionNumber": (int, "an integer"),
    "documentNameTemplate": (str | None, "a string or null"),
    "sampleData": (dict | None, "an object or null"),
}


@attrs.frozen(kw_only=True)
class ExportedTemplate:
    id: UUID
    name: str
    version_number: int
    name_pattern: str | None
    sample_data: Json


def read_export_file(path: str | os.PathLike[str]) -> ExportedTemplate:
    try:
        return _parse_export(json.loads(Path(path).read_bytes()))
    except ValueError as error:
        raise ValueError(
            f"{os.fspath(path)!r} is not a file from `pagr template export`: {error}"
        ) from None


def _parse_export(export: object) -> ExportedTemplate:
    if not isinstance(export, dict):
        raise ValueError(f"expected a JSON object, got {type(export).__name__}")
    for key, (expected_type, description) in _EXPECTED_TYPES.items():
        if key not in export:
            raise ValueError(f"{key} is missing")
        if not isinstance(export[key], expected_type):
            raise ValueError(f"{key} must be {description}, got {type(export[key]).__name__}")
    try:
        template_id = UUID(export["id"])
    except ValueError:
        raise ValueError(f"id must be a UUID, got {export['id']!r}") from None
    return ExportedTemplate(
        id=template_id,
        name=export["name"],
        version_number=export["versionNumber"],
        name_pattern=export["documentNameTemplate"],
        sample_data=export["sampleData"] or {},
    )
