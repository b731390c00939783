# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/documents

List stored documents.

Only renders made with `persist=true` are stored.
"""

from collections.abc import Iterable
from typing import Literal, cast

from pagr._generated import wire as _wire
from pagr._generated.models import DocumentPage
from pagr._generated.parameters import DocumentFilter
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, ListSpec, RawResponse, Route

LIST_SPEC = ListSpec(
    sort_fields=(
        "renderedAt",
        "documentName",
        "versionNumber",
        "fileSizeBytes",
        "pageCount",
        "renderDuration",
        "environment",
        "createdAt",
        "updatedAt",
    ),
    default_direction="asc",
    cursors={
        "versionNumber": "version_number",
        "fileSizeBytes": "file_size_bytes",
        "pageCount": "page_count",
        "renderedAt": "rendered_at",
    },
    min_take=1,
    max_take=200,
)
_ROUTE = Route("GET", "/v1/documents", "application/json", writes=False)


def build_request(
    *,
    skip: int | None = None,
    take: int | None = None,
    sort_by: Literal[
        "renderedAt",
        "rendered_at",
        "documentName",
        "document_name",
        "versionNumber",
        "version_number",
        "fileSizeBytes",
        "file_size_bytes",
        "pageCount",
        "page_count",
        "renderDuration",
        "render_duration",
        "environment",
        "createdAt",
        "created_at",
        "updatedAt",
        "updated_at",
    ]
    | None = None,
    sort_direction: Literal["asc", "desc"] | None = None,
    filters: Iterable[DocumentFilter] | None = None,
    search: str | None = None,
) -> Call[DocumentPage]:
    _query: _parameters.Pairs = []
    if skip is not None:
        _query += [("skip", _parameters.format_integer("skip", skip, minimum=0))]
    if take is not None:
        _query += [("take", _parameters.format_integer("take", take))]
    if sort_by is not None:
        _query += [
            (
                "sortBy",
                _parameters.match_choice(
                    "sort_by",
                    sort_by,
                    [
                        "renderedAt",
                        "documentName",
                        "versionNumber",
                        "fileSizeBytes",
                        "pageCount",
                        "renderDuration",
                        "environment",
                        "createdAt",
                        "updatedAt",
                    ],
                ),
            )
        ]
    if sort_direction is not None:
        _query += [
            (
                "sortDirection",
                _parameters.match_choice("sort_direction", sort_direction, ["asc", "desc"]),
            )
        ]
    if filters is not None:
        _query += _parameters.flatten_filters(
            filters,
            {
                "documentName": ["eq", "contains"],
                "template.guid": ["eq"],
                "versionNumber": ["eq", "gt", "gte", "lt", "lte"],
                "fileSizeBytes": ["eq", "gt", "gte", "lt", "lte"],
                "pageCount": ["eq", "gt", "gte", "lt", "lte"],
                "renderedAt": ["eq", "gt", "gte", "lt", "lte"],
                "createdAt": ["eq", "gt", "gte", "lt", "lte"],
                "updatedAt": ["eq", "gt", "gte", "lt", "lte"],
                "environment": ["eq", "neq"],
                "language": ["eq", "neq"],
            },
            wire_name="filters",
            wire_keys=("field", "op", "value"),
        )
    if search is not None:
        _query += [("search", _parameters.validate_text("search", search))]
    return Call(
        _ROUTE,
        "/v1/documents",
        _decoder.wrap_page_decoder(_decode, skip),
        query=_parameters.build_query_string(_query),
    )


def _decode(response: RawResponse) -> DocumentPage:
    parsed = _decoder.decode_json(response.body, _wire.DocumentPage)
    return cast("DocumentPage", parsed._build())
