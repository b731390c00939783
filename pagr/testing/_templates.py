"""The sandbox's templates, and how they name a document and validate its data."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any
from uuid import UUID, uuid5

import attrs

from pagr.testing._faults import ActiveFaults
from pagr.testing._fields import RequiredField, get_field
from pagr.testing._responses import Json

INVOICE_ID = UUID("00000000-0000-4000-8000-000000000001")
PROJECT_ID = UUID("00000000-0000-4000-8000-0000000000a1")
_MAX_DEPTH = 32
# No match scans past a brace, so a pattern is parsed in linear time.
_PLACEHOLDER = re.compile(r"\{\{([^{}]*+)\}\}")


def sample_invoice(number: str = "2027-0001") -> dict[str, Any]:
    """Return data for the invoice template. `render` names its document `Invoice-<number>`."""
    return {
        "Number": number,
        "Date": "2027-01-31",
        "Customer": {"Name": "Example Trading A/S", "Address": "1 Harbour Road, Sample City"},
        "Lines": [
            {"Description": "Consulting, January", "Quantity": 12, "Price": 95, "Amount": 1140},
            {"Description": "Hosting", "Quantity": 1, "Price": 49.95, "Amount": 49.95},
        ],
        "Currency": "EUR",
        "Total": 1189.95,
    }


@attrs.define(eq=False, kw_only=True)
class Version:
    template: Template
    number: int
    name_pattern: str | None
    created: datetime
    updated: datetime
    published: bool

    def to_json(self) -> Json:
        required = [field.name for field in self.template.required_fields]
        return {
            "id": uuid5(self.template.id, str(self.number)),
            "templateId": self.template.id,
            "versionNumber": self.number,
            "templateJson": json.dumps({"sandbox": True, "required": required}),
            "sampleData": json.dumps(self.template.sample_data, default=str),
            "documentNameTemplate": self.name_pattern,
            "publishedAt": self.created if self.published else None,
            "publishedBy": "sandbox" if self.published else None,
            "updatedAt": self.updated,
            "translations": None,
        }

    def set_name_pattern(self, pattern: str | None, now: datetime) -> None:
        self.name_pattern, self.updated = pattern, now

    def format_document_name(self, data: Json, today: date, faults: ActiveFaults) -> str:
        def fill_placeholder(match: re.Match[str]) -> str:
            field_name = match[1].strip()
            value = today.isoformat() if field_name == "today" else get_field(data, field_name)
            if value is None or field_name in faults.dropped_placeholders:
                return ""
            return str((faults.format_value or str)(value))

        name = _PLACEHOLDER.sub(fill_placeholder, self.name_pattern or "")
        name = name.encode(errors="replace").decode() or self.template.name
        return faults.rename(name) if faults.rename else name

    def validate_data(self, data: object, faults: ActiveFaults) -> list[Json]:
        """Return the issues of one document's `data`, without their `documentIndex`."""
        if not isinstance(data, dict):
            return [_build_error("SchemaInvalid", "A document must be a JSON object.")]
        levels = list(_iter_nesting_levels(data))
        if len(levels) > _MAX_DEPTH:
            return [_build_error("SchemaInvalid", "The data nests more than 32 levels.")]
        missing = [field.name for field in self.template.required_fields if field.is_missing(data)]
        if faults.warn_on_missing_placeholder:
            placeholders = map(str.strip, _PLACEHOLDER.findall(self.name_pattern or ""))
            missing += [
                name for name in placeholders if name != "today" and get_field(data, name) is None
            ]
        issues = [_build_missing_binding(name) for name in dict.fromkeys(missing)]
        strings = (value for level in levels for value in level if isinstance(value, str))
        if any("<script" in string.lower() for string in strings):
            issues.append(_build_error("DangerousContent", "The data contains a script tag."))
        return issues


@attrs.define(eq=False, kw_only=True)
class Template:
    id: UUID
    name: str
    required_fields: Sequence[RequiredField]
    sample_data: Json
    versions: list[Version] = attrs.Factory(list)

    def add_version(
        self, *, number: int, name_pattern: str | None, published: bool, now: datetime
    ) -> None:
        self.versions.append(
            Version(
                template=self,
                number=number,
                name_pattern=name_pattern,
                created=now,
                updated=now,
                published=published,
            )
        )

    def get_version(self, number: int | None) -> Version | None:
        """Return version `number`, or the newest published version if `number` is None."""
        for version in reversed(self.versions):
            if version.number == number or (number is None and version.published):
                return version
        return None

    def to_json(self) -> Json:
        latest = self.get_version(None)
        return {
            "id": self.id,
            "name": self.name,
            "documentNameTemplate": self.versions[-1].name_pattern,
            "projectId": PROJECT_ID,
            "projectName": "Sandbox",
            "latestVersionNumber": latest.number if latest else None,
            "versionCount": len(self.versions),
            "updatedAt": max(version.updated for version in self.versions),
            "updatedBy": "sandbox",
            "masterTemplateId": None,
            "masterTemplateName": None,
        }


def _build_error(issue_type: str, description: str) -> Json:
    return {"type": issue_type, "severity": "Error", "description": description, "elementId": None}


def _build_missing_binding(field_name: str) -> Json:
    return {
        "type": "MissingBinding",
        "severity": "Warning",
        "description": f"No value for '{field_name}'.",
        "elementId": field_name,
    }


def _iter_nesting_levels(data: Json) -> Iterator[list[Any]]:
    """Yield the values inside the objects and arrays of each nesting level."""
    containers: list[Any] = [data]
    while containers:
        level = [
            value
            for container in containers
            for value in (container.values() if isinstance(container, dict) else container)
        ]
        yield level
        containers = [value for value in level if isinstance(value, dict | list)]
