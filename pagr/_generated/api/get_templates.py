# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/templates

List the organisation's templates, or one project's.
"""

from collections.abc import Iterable
from typing import Literal, cast
from uuid import UUID

from pagr._generated import wire as _wire
from pagr._generated.api import get_project_templates as _variant
from pagr._generated.models import TemplatePage
from pagr._generated.parameters import TemplateFilter
from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, ListSpec, RawResponse, Route

LIST_SPEC = ListSpec(
    sort_fields=("updatedAt", "name", "createdAt"),
    default_direction="asc",
    cursors={},
    min_take=1,
    max_take=200,
)
_ROUTE = Route("GET", "/v1/templates", "application/json", writes=False)


def build_request(
    project_id: UUID | str | None = None,
    *,
    skip: int | None = None,
    take: int | None = None,
    sort_by: Literal["updatedAt", "updated_at", "name", "createdAt", "created_at"] | None = None,
    sort_direction: Literal["asc", "desc"] | None = None,
    filters: Iterable[TemplateFilter] | None = None,
    search: str | None = None,
) -> Call[TemplatePage]:
    if project_id is not None:
        return _variant.build_request(
            project_id=project_id,
            skip=skip,
            take=take,
            sort_by=sort_by,
            sort_direction=sort_direction,
            filters=filters,
            search=search,
        )
    _query: _parameters.Pairs = []
    if skip is not None:
        _query += [("skip", _parameters.format_integer("skip", skip, minimum=0))]
    if take is not None:
        _query += [("take", _parameters.format_integer("take", take))]
    if sort_by is not None:
        _query += [
            (
                "sortBy",
                _parameters.match_choice("sort_by", sort_by, ["updatedAt", "name", "createdAt"]),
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
                "name": ["eq", "contains"],
                "project.guid": ["eq"],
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
        "/v1/templates",
        _decoder.wrap_page_decoder(_decode, skip),
        query=_parameters.build_query_string(_query),
    )


def _decode(response: RawResponse) -> TemplatePage:
    parsed = _decoder.decode_json(response.body, _wire.TemplatePage)
    return cast("TemplatePage", parsed._build())
