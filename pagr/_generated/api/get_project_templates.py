# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/projects/{projectId}/templates

List the templates of one project.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, cast
from uuid import UUID

from pagr._codec import decoding as _decoding, parameters as _p
from pagr._codec.call import Call, Listing, Reply, Route
from pagr._generated import wire as _wire
from pagr._generated.models import TemplatePage
from pagr._generated.parameters import TemplateFilter

LISTING = Listing(("updatedAt", "name", "createdAt"), "asc", {})
_ROUTE = Route("GET", "/v1/projects/{projectId}/templates", "application/json", writes=False)


def request(
    project_id: UUID | str,
    *,
    skip: int | None = None,
    take: int | None = None,
    sort_by: Literal["updatedAt", "updated_at", "name", "createdAt", "created_at"] | None = None,
    sort_direction: Literal["asc", "desc"] | None = None,
    filters: Iterable[TemplateFilter] | None = None,
    search: str | None = None,
) -> Call[TemplatePage]:
    _query: _p.Pairs = []
    if skip is not None:
        _query += [("skip", _p.integer("skip", skip, 0))]
    if take is not None:
        _query += [("take", _p.integer("take", take))]
    if sort_by is not None:
        _query += [("sortBy", _p.choice("sort_by", sort_by, ("updatedAt", "name", "createdAt")))]
    if sort_direction is not None:
        _query += [("sortDirection", _p.choice("sort_direction", sort_direction, ("asc", "desc")))]
    if filters is not None:
        _query += _p.filters(
            "filters",
            filters,
            {
                "name": ["eq", "contains"],
                "project.guid": ["eq"],
                "createdAt": ["eq", "gt", "gte", "lt", "lte"],
                "updatedAt": ["eq", "gt", "gte", "lt", "lte"],
            },
        )
    if search is not None:
        _query += [("search", _p.text("search", search))]
    return Call(
        _ROUTE,
        "/v1/projects/" + _p.uuid("project_id", project_id) + "/templates",
        _decoding.paged(_decode, skip),
        query=_p.query(_query),
    )


def _decode(reply: Reply) -> TemplatePage:
    parsed = _decoding.json(reply.body, _wire.TemplatePage)
    return cast("TemplatePage", parsed._build())
