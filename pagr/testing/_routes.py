"""The API's routes. Each is a synchronous function, so that a fault can delay or skip it."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import quote
from uuid import UUID

import attrs
import httpx
from starlette.routing import compile_path

from pagr.testing import _jobs, _pagination
from pagr.testing._backend import Backend, Batch, Organisation
from pagr.testing._documents import StoredDocument
from pagr.testing._ledger import LoggedRequest
from pagr.testing._responses import Json, RequestError, Response, build_json_response
from pagr.testing._templates import PROJECT_ID, Template, Version

_MAX_DOCUMENT_BYTES = 50 * 1024 * 1024
_MAX_TEST_BATCH_SIZE = 10
_KEY_PREFIXES = ("Bearer pagr_test_", "Bearer pagr_prod_")


@attrs.frozen
class PendingRender:
    """A batch for the caller to render, and the function that then builds the response."""

    batch: Batch
    build_response: Callable[[Batch], Response]


def dispatch_request(
    backend: Backend, request: LoggedRequest, received: datetime
) -> Response | PendingRender:
    try:
        handler, path_parameters = _find_route(request)
        if not request.headers.get("authorization", "").startswith(_KEY_PREFIXES):
            raise RequestError(401, "InvalidApiKey", "The API key is not valid.")
        context = RequestContext(
            backend=backend,
            organisation=get_organisation(backend, request),
            request=request,
            received=received,
            path_parameters=path_parameters,
        )
        result = handler(context)
    except RequestError as error:
        return error.response
    return result if isinstance(result, Response | PendingRender) else build_json_response(result)


def get_organisation(backend: Backend, request: LoggedRequest) -> Organisation:
    key = request.headers.get("authorization", "").removeprefix("Bearer ")
    return backend.other_organisations.get(key, backend.organisation)


def _find_route(
    request: LoggedRequest,
) -> tuple[Callable[[RequestContext], object], dict[str, Any]]:
    """Return the handler of `request`, and the path parameters."""
    expected_method, path_exists = "GET" if request.method == "HEAD" else request.method, False
    for method, (pattern, _, convertors), handler in _COMPILED_ROUTES:
        if match := pattern.match(request.path):
            if method == expected_method:
                return handler, {
                    name: convertor.convert(match[name]) for name, convertor in convertors.items()
                }
            path_exists = True
    if path_exists:
        raise RequestError(405, "MethodNotAllowed", "The route does not allow this method.")
    return _raise_not_found, {}


@attrs.frozen
class RequestContext:
    """A handler's argument: the request, its path parameters and its API key's organisation."""

    backend: Backend
    organisation: Organisation
    request: LoggedRequest
    received: datetime
    path_parameters: dict[str, Any]

    def get_resource[T](self, kind: str, resources: Mapping[UUID, T], code: str) -> T:
        if self.path_parameters[kind] not in resources:
            raise RequestError(404, code, f"There is no such {kind}.")
        return resources[self.path_parameters[kind]]

    def get_template(self) -> Template:
        return self.get_resource("template", self.organisation.templates, "TemplateNotFound")

    def get_document(self) -> StoredDocument:
        return self.get_resource("document", self.organisation.documents.by_id, "DocumentNotFound")

    def get_version(self) -> Version:
        if version := self.get_template().get_version(self.path_parameters.get("version")):
            return version
        if "version" in self.path_parameters:
            raise RequestError(404, "VersionNotFound", "The template has no such version.")
        raise RequestError(404, "NoPublishedVersion", "The template has no published version.")

    def parse_list_query(self, spec: _pagination.ListSpec) -> _pagination.ListQuery:
        return _pagination.parse_list_query(spec, self.request.query, self.backend.active_faults)

    def parse_body(self) -> Json:
        try:
            body = json.loads(self.request.body, parse_float=Decimal, parse_constant=int)
        except ValueError, RecursionError, ArithmeticError:
            body = None
        if not isinstance(body, dict):
            raise RequestError(400, "ValidationError", "The body must be a JSON object.")
        return body

    def parse_batch(self, *, cap_test_keys: bool = True) -> Batch:
        version, body, query = self.get_version(), self.parse_body(), self.request.query
        inputs = body.get("documents")
        production = self.request.headers["authorization"].startswith("Bearer pagr_prod_")
        if not isinstance(inputs, list) or not inputs:
            raise RequestError(400, "ValidationError", "documents must be a non-empty array.")
        if cap_test_keys and not production and len(inputs) > _MAX_TEST_BATCH_SIZE:
            raise RequestError(400, "ValidationError", "A test key allows at most 10 documents.")
        if (
            len(self.request.body) > _MAX_DOCUMENT_BYTES
            and max(map(_get_json_size, inputs)) > _MAX_DOCUMENT_BYTES
        ):
            raise RequestError(413, "PayloadTooLarge", "A document is larger than 50 MB.")
        return Batch(
            organisation=self.organisation,
            version=version,
            inputs=inputs,
            production=production,
            persist=query.get("persist", "true").lower() != "false",
            inline=body.get("includeDocument") is True,
            language=query.get("language"),
            received=self.received,
            render_time=self.backend.render_time,
        )


def _get_json_size(data: object) -> int:
    text = json.dumps(data, default=float, separators=(",", ":"), ensure_ascii=False)
    return len(text.encode(errors="replace"))


def _build_row(record: Json, hidden_fields: Json) -> _pagination.Row:
    return _pagination.Row(record, record | hidden_fields)


def _list_templates(context: RequestContext) -> object:
    own_project = PROJECT_ID if context.organisation is context.backend.organisation else None
    if context.path_parameters.get("project", own_project) != own_project:
        raise RequestError(404, "EntityNotFound", "There is no such project.")
    rows = [
        _build_row(
            template.to_json(),
            {"project.guid": str(PROJECT_ID), "createdAt": template.versions[0].created},
        )
        for template in context.organisation.templates.values()
    ]
    return context.parse_list_query(_pagination.TEMPLATES).get_page(rows)


def _list_versions(context: RequestContext) -> object:
    rows = [
        _build_row(version.to_json(), {"createdAt": version.created})
        for version in context.get_template().versions
    ]
    return context.parse_list_query(_pagination.VERSIONS).get_page(rows)


def _set_name_pattern(context: RequestContext) -> object:
    version = context.get_version()
    if version.published and (status := context.backend.active_faults.published_patch_status):
        raise RequestError(status, "ValidationError", "A published version cannot be changed.")
    pattern = context.parse_body().get("documentNameTemplate", version.name_pattern)
    if not isinstance(pattern, str | None):
        raise RequestError(400, "ValidationError", "documentNameTemplate must be a string or null.")
    version.set_name_pattern(pattern, context.backend.timeline.get_server_time())
    return version.to_json()


def _get_preview_image(context: RequestContext) -> object:
    version = context.get_version()
    if not version.published:
        raise RequestError(404, "ImageNotFound", "This version has no preview image.")
    return {"url": f"https://sandbox.invalid/preview/{version.template.id}/{version.number}.png"}


def _render_documents(context: RequestContext) -> object:
    batch = context.parse_batch()
    if "application/pdf" not in context.request.headers.get("accept", ""):
        return PendingRender(batch, _build_envelope_response)
    if len(batch.inputs) > 1:
        raise RequestError(406, "ValidationError", "A raw PDF requires exactly one document.")
    batch.inline = True
    return PendingRender(batch, _build_pdf_response)


def _build_envelope_response(batch: Batch) -> Response:
    # Reversed, since the API promises no order and clients must not rely on one.
    return build_json_response(batch.build_outcome() | {"documents": batch.documents[::-1]})


def _build_pdf_response(batch: Batch) -> Response:
    if not batch.documents:
        outcome = batch.build_outcome()
        return build_json_response(
            {key: outcome[key] for key in ("status", "message", "issues")}, 422
        )
    document = batch.documents[0]
    name = document["documentName"][:500] + ".pdf"
    ascii_name = "".join(c if " " <= c <= "~" and c not in '"\\' else "_" for c in name)
    disposition = f"attachment; filename=\"{ascii_name}\"; filename*=UTF-8''{quote(name, safe='')}"
    headers = {
        "content-type": "application/pdf",
        "content-disposition": disposition,
        "x-pagr-view-url": document["viewUrl"] or "",
        "x-pagr-page-count": str(document["pageCount"]),
        "x-pagr-render-duration-ms": str(document["renderDuration"]),
        "x-pagr-issue-count": str(len(batch.issues)),
    } | ({"x-pagr-document-id": str(document["id"])} if document["id"] else {})
    return Response(200, headers, base64.b64decode(document["documentBase64"]))


def _enqueue_job(context: RequestContext) -> object:
    batch, url = context.parse_batch(), _parse_callback_url(context.parse_body().get("callbackUrl"))
    return build_json_response(_jobs.enqueue_job(context.backend, batch, url), 202)


def _parse_callback_url(text: object) -> httpx.URL:
    try:
        if isinstance(text, str) and (url := httpx.URL(text)).scheme in ("http", "https"):
            return url
    except httpx.InvalidURL:
        pass
    raise RequestError(400, "ValidationError", "callbackUrl must be an http or https URL.")


def _get_job(context: RequestContext) -> object:
    return context.get_resource("job", context.organisation.jobs, "EntityNotFound")


def _validate_documents(context: RequestContext) -> object:
    batch = context.parse_batch(cap_test_keys=False)
    issue_lists = (
        context.backend.validate_document(batch, index) for index in range(len(batch.inputs))
    )
    return {"issues": [issue for issues in issue_lists for issue in issues]}


def _list_documents(context: RequestContext) -> object:
    lag = context.backend.active_faults.list_lag
    return context.organisation.documents.list_documents(
        context.parse_list_query(_pagination.DOCUMENTS),
        stored_before=context.backend.timeline.get_server_monotonic() - lag if lag else None,
    )


def _download_document(context: RequestContext) -> object:
    if (document := context.get_document()).record["isPdfDeleted"]:
        raise RequestError(410, "PdfDeleted", "Retention has purged this file.")
    return Response(200, {"content-type": "application/pdf"}, document.pdf)


def _get_stats(context: RequestContext) -> object:
    organisation = context.organisation
    return {
        "organisationName": organisation.name,
        "periodStart": context.backend.started,
        "periodEnd": context.backend.started + timedelta(days=30),
        "tier": "sandbox",
        "includedRendersPerMonth": -1,
        "pagesUsedThisPeriod": organisation.pages_used,
        "pagesAvailable": -1 if organisation.credit is None else organisation.credit,
        "includedTokensPerMonth": -1,
        "tokensUsedThisPeriod": 0,
        "tokensAvailable": -1,
        "userCount": 1,
    }


def _raise_not_found(context: RequestContext) -> object:
    raise RequestError(404, "EntityNotFound", "There is no such route.")


_TEMPLATE, _VERSION = "/{template:uuid}", "/{template:uuid}/versions/{version:int}"

_ROUTES: list[tuple[str, str, Callable[[RequestContext], object]]] = [
    ("GET", "/templates", _list_templates),
    ("GET", "/projects/{project:uuid}/templates", _list_templates),
    ("GET", f"/templates{_TEMPLATE}", lambda context: context.get_template().to_json()),
    ("GET", f"/templates{_TEMPLATE}/versions", _list_versions),
    (
        "GET",
        f"/templates{_TEMPLATE}/versions/latest",
        lambda context: context.get_version().to_json(),
    ),
    ("GET", f"/templates{_VERSION}", lambda context: context.get_version().to_json()),
    ("PATCH", f"/templates{_VERSION}/document-name-template", _set_name_pattern),
    ("GET", f"/templates{_VERSION}/preview-image", _get_preview_image),
    *[
        ("POST", f"/render{target}{action}", handler)
        for target in (_TEMPLATE, _VERSION)
        for action, handler in [
            ("", _render_documents),
            ("/async", _enqueue_job),
            ("/validate", _validate_documents),
        ]
    ],
    ("GET", "/render/jobs/{job:uuid}", _get_job),
    ("GET", "/documents", _list_documents),
    ("GET", "/documents/{document:uuid}", lambda context: context.get_document().record),
    ("GET", "/documents/{document:uuid}/file", _download_document),
    ("GET", "/fonts", lambda context: ["Courier", "Helvetica", "Times"]),
    ("GET", "/organisation/stats", _get_stats),
    ("GET", "/meta/status", lambda context: {"status": "healthy"}),
    ("GET", "/meta/version", lambda context: {"version": "sandbox"}),
]
_COMPILED_ROUTES = [
    (method, compile_path(f"/v1{path}"), handler) for method, path, handler in _ROUTES
]


def list_routes() -> frozenset[tuple[str, str]]:
    """Return the method and path of each route, with `{}` for each path parameter.

    The generator compares these with the spec, to report the routes that the sandbox lacks.
    """
    return frozenset(
        (method, re.sub(r"\{\w+\}", "{}", path_format))
        for method, (_, path_format, _), _ in _COMPILED_ROUTES
    )
