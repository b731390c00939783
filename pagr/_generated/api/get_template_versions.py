# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/templates/{templateId}/versions

List a template's versions, drafts included.
"""

from collections.abc import Iterable
from typing import Literal, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.models import TemplateVersionPage
from pagr._generated.parameters import TemplateVersionFilter
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, ListSpec, RawResponse, Route

LIST_SPEC = ListSpec(
    sort_fields=("versionNumber", "publishedAt", "createdAt", "updatedAt"),
    default_direction="asc",
    cursors={"versionNumber": "version_number"},
    min_take=1,
    max_take=200,
)
_ROUTE = Route("GET", "/v1/templates/{templateId}/versions", "application/json", writes=False)


def build_request(
    template_id: UUID | str,
    *,
    skip: int | None = None,
    take: int | None = None,
    sort_by: Literal[
        "versionNumber",
        "version_number",
        "publishedAt",
        "published_at",
        "createdAt",
        "created_at",
        "updatedAt",
        "updated_at",
    ]
    | None = None,
    sort_direction: Literal["asc", "desc"] | None = None,
    filters: Iterable[TemplateVersionFilter] | None = None,
    search: str | None = None,
) -> Call[TemplateVersionPage]:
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
                    "sort_by", sort_by, ["versionNumber", "publishedAt", "createdAt", "updatedAt"]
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
                "versionNumber": ["eq", "gt", "gte", "lt", "lte"],
                "publishedAt": ["eq", "gt", "gte", "lt", "lte"],
                "createdAt": ["eq", "gt", "gte", "lt", "lte"],
                "updatedAt": ["eq", "gt", "gte", "lt", "lte"],
            },
            wire_name="filters",
            wire_keys=("field", "op", "value"),
        )
    if search is not None:
        _query += [("search", _parameters.validate_text("search", search))]
    return Call(
        _ROUTE,
        "/v1/templates/" + _parameters.format_uuid("template_id", template_id) + "/versions",
        _decoder.wrap_page_decoder(_decode, skip),
        query=_parameters.build_query_string(_query),
    )


def _decode(response: RawResponse) -> TemplateVersionPage:
    parsed = _decoder.decode_json(response.body, _wire.TemplateVersionPage)
    return cast("TemplateVersionPage", parsed._build())
