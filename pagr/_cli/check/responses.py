"""Checks that the responses of the read-only routes match the spec."""

import uuid
from collections.abc import Iterator
from typing import Any

from pagr import RenderDocument
from pagr._cli.check import schema
from pagr._cli.check.probe import (
    CheckResult,
    Finding,
    NotTestedError,
    Probe,
    RequestFailedError,
    run_check,
)
from pagr._cli.output import CommandError, ExitCode
from pagr._generated import api, wire
from pagr._generated.constants import SortDirection
from pagr._http.clock import parse_http_date
from pagr._serialization.call import Call


def require_template(probe: Probe, template_id: uuid.UUID) -> None:
    """Raise one error for a wrong API key, URL or template, instead of failing every check."""
    try:
        probe.send_call(api.get_template.build_request(template_id))
    except RequestFailedError as failure:
        raise CommandError(
            f"cannot read the template: {failure}. Check TEMPLATE, PAGR_API_KEY and PAGR_BASE_URL",
            ExitCode.FAILURE,
            type=type(failure.error).__name__,
            status_code=failure.error.status_code,
        ) from None


def iter_checks(probe: Probe, template_id: uuid.UUID) -> Iterator[CheckResult]:
    routes: list[tuple[str, Call[Any], object]] = [
        ("service version", api.get_version.build_request(), wire.ServiceVersion),
        ("organisation", api.get_org_stats.build_request(), wire.OrgStats),
        ("fonts", api.get_fonts.build_request(), list[str]),
        ("template list", api.get_templates.build_request(), wire.TemplatePage),
        ("template", api.get_template.build_request(template_id), wire.Template),
        (
            "version list",
            api.get_template_versions.build_request(template_id),
            wire.TemplateVersionPage,
        ),
        ("version", api.get_template_version.build_request(template_id), wire.TemplateVersion),
    ]
    for name, call, wire_type in routes:
        yield run_check(f"{name} response", check_schema, probe, call, wire_type)
    yield run_check("error response", _check_error_response, probe)
    yield run_check("Date header", _check_date_header, probe)


def iter_document_checks(probe: Probe) -> Iterator[CheckResult]:
    yield run_check("document list response", _check_document_list, probe)
    yield run_check("document response", _check_document, probe)
    yield run_check("download response", _check_download, probe)


def check_schema(probe: Probe, call: Call[Any], wire_type: object) -> Finding:
    return schema.compare_response(probe.send_call(call), wire_type)


def _check_error_response(probe: Probe) -> Finding:
    try:
        probe.send_call(api.get_document.build_request(uuid.uuid4()), expected_status=404)
    except RequestFailedError as failure:
        if failure.error.status_code != 404:
            raise
        has_code = failure.error.code is not None
        return has_code, "" if has_code else "a 404 has no error code"
    return False, "a document that does not exist is not a 404"


def _check_date_header(probe: Probe) -> Finding:
    date = parse_http_date(probe.send_call(api.get_version.build_request()).headers.get("date", ""))
    if date is None:
        return False, "it is missing, so the time window of a lost render is unknown"
    return True, f"{round(date - probe.session.clock.time()):+} s from this machine's clock"


def _build_newest_documents_call() -> Call[Any]:
    return api.get_documents.build_request(sort_direction=SortDirection.DESC)


def _fetch_newest_documents(probe: Probe) -> list[RenderDocument]:
    if not (documents := probe.send_call(_build_newest_documents_call()).value.items):
        raise NotTestedError("no document is listed")
    return list(documents)


def _check_document_list(probe: Probe) -> Finding:
    response = probe.send_call(_build_newest_documents_call())
    passed, detail = schema.compare_response(response, wire.DocumentPage)
    if passed and not response.value.items:
        raise NotTestedError("no document is listed")
    return passed, detail


def _check_document(probe: Probe) -> Finding:
    call = api.get_document.build_request(_fetch_newest_documents(probe)[0].id)
    return check_schema(probe, call, wire.RenderDocument)


def _check_download(probe: Probe) -> Finding:
    stored = [item for item in _fetch_newest_documents(probe) if not item.is_pdf_deleted]
    if not stored:
        raise NotTestedError("the newest documents' files are purged")
    smallest = min(stored, key=lambda document: document.file_size_bytes)
    response = probe.send_call(api.download_document.build_request(smallest.id))
    return response.problem is None, response.problem or ""
