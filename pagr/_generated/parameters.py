# Generated from openapi.yaml by `make generate`. Do not edit.
"""The render options, and the filter types of the lists."""

import datetime as dt
from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict
from uuid import UUID

from pagr._serialization import call as _call


class RenderOptions(TypedDict, total=False):
    """The optional inputs of the render routes that the hand-written flows do not name."""


RENDER_OPTIONS: Mapping[str, _call.Option] = {}


class DocumentFilter(TypedDict):
    """A filter of a list. These are its fields, with the operators that each accepts:

    - `documentName`: eq, contains
    - `template.guid`: eq
    - `versionNumber`: eq, gt, gte, lt, lte
    - `fileSizeBytes`: eq, gt, gte, lt, lte
    - `pageCount`: eq, gt, gte, lt, lte
    - `renderedAt`: eq, gt, gte, lt, lte
    - `createdAt`: eq, gt, gte, lt, lte
    - `updatedAt`: eq, gt, gte, lt, lte
    - `environment`: eq, neq
    - `language`: eq, neq
    """

    field: Literal[
        "documentName",
        "document_name",
        "template.guid",
        "template_guid",
        "versionNumber",
        "version_number",
        "fileSizeBytes",
        "file_size_bytes",
        "pageCount",
        "page_count",
        "renderedAt",
        "rendered_at",
        "createdAt",
        "created_at",
        "updatedAt",
        "updated_at",
        "environment",
        "language",
    ]
    op: NotRequired[Literal["eq", "contains", "gt", "gte", "lt", "lte", "neq"]]
    """The default is `eq`."""
    value: str | float | UUID | dt.date
    """A datetime must have a time zone."""


class TemplateFilter(TypedDict):
    """A filter of a list. These are its fields, with the operators that each accepts:

    - `name`: eq, contains
    - `project.guid`: eq
    - `createdAt`: eq, gt, gte, lt, lte
    - `updatedAt`: eq, gt, gte, lt, lte
    """

    field: Literal[
        "name", "project.guid", "project_guid", "createdAt", "created_at", "updatedAt", "updated_at"
    ]
    op: NotRequired[Literal["eq", "contains", "gt", "gte", "lt", "lte"]]
    """The default is `eq`."""
    value: str | float | UUID | dt.date
    """A datetime must have a time zone."""


class TemplateVersionFilter(TypedDict):
    """A filter of a list. These are its fields, with the operators that each accepts:

    - `versionNumber`: eq, gt, gte, lt, lte
    - `publishedAt`: eq, gt, gte, lt, lte
    - `createdAt`: eq, gt, gte, lt, lte
    - `updatedAt`: eq, gt, gte, lt, lte
    """

    field: Literal[
        "versionNumber",
        "version_number",
        "publishedAt",
        "published_at",
        "createdAt",
        "created_at",
        "updatedAt",
        "updated_at",
    ]
    op: NotRequired[Literal["eq", "gt", "gte", "lt", "lte"]]
    """The default is `eq`."""
    value: str | float | UUID | dt.date
    """A datetime must have a time zone."""
