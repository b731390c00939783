"""Checks the responses of renders, and the timing that recovery relies on."""

import datetime as dt
import itertools
from collections.abc import Iterator

from pagr._cli.check import responses, schema
from pagr._cli.check.probe import CheckResult, Finding, NotTestedError, run_check
from pagr._cli.check.sample import SampleRenderer
from pagr._generated import api, wire
from pagr._generated.constants import DocumentSortField, SortDirection
from pagr._generated.filters import DocumentFilters
from pagr._generated.models import PdfOutcome, RenderRequest, ValidationRequest
from pagr._http import backoff
from pagr._http.clock import parse_http_date

# In seconds. Recovery allows for a longer lag only after it has observed one.
_MAX_LIST_LAG = 5.0
# In seconds: the difference between the `Date` header and the clock that timestamps documents.
_MAX_CLOCK_SKEW = 5.0


def iter_checks(renderer: SampleRenderer) -> Iterator[CheckResult]:
    checks = {
        "validate response": _check_validate_response,
        "render response": _check_render_response,
        # Before the others, whose requests would give the list more time.
        "a document is listed soon": _check_list_lag,
        "a batch gives each document's index": _check_document_index,
        f"{DocumentSortField.RENDERED_AT} agrees with Date": _check_rendered_at,
        "PDF render response": _check_pdf_response,
    }
    for name, check in checks.items():
        yield run_check(name, check, renderer)


def _check_validate_response(renderer: SampleRenderer) -> Finding:
    body = ValidationRequest(documents=[renderer.build_document(with_token=True)])
    version_number = renderer.version.version_number
    call = api.validate.build_request(renderer.template_id, version_number, body=body)
    return responses.check_schema(renderer.probe, call, wire.ValidationResponse)


def _check_render_response(renderer: SampleRenderer) -> Finding:
    passed, detail = schema.compare_response(renderer.render_batch().response, wire.RenderEnvelope)
    if passed:
        renderer.get_batch()  # A response with no document does not test the schema of a document.
    return passed, detail


def _check_list_lag(renderer: SampleRenderer) -> Finding:
    probe, (batch, documents) = renderer.probe, renderer.get_batch()
    if None in (document_ids := {document.id for document in documents}):
        return False, "the render returned no document id"
    since = min(document.rendered_at for document in documents) - dt.timedelta(seconds=60)
    call = api.get_documents.build_request(
        filters=[
            DocumentFilters.template_guid_eq(renderer.template_id),
            DocumentFilters.rendered_at_gte(since),
        ],
        sort_direction=SortDirection.DESC,
        take=api.get_documents.LIST_SPEC.max_take,
    )
    timeout, elapsed = probe.session.get_max_render_seconds(1), 0.0
    for attempt in itertools.count(1):
        page = probe.send_call(call).value
        if document_ids <= {document.id for document in page.items}:
            break
        if page.has_more:
            raise NotTestedError("the list has too many other documents to find it")
        if elapsed >= timeout:
            return False, f"not after {elapsed:.0f} s, so a lost render could be charged twice"
        # One poll falls just inside the margin, so that the backoff cannot fail the check.
        until_margin = _MAX_LIST_LAG - 0.5 - (probe.get_monotonic_time() - batch.ended_at)
        delay = backoff.compute_backoff(attempt, 0.25, 8)
        probe.sleep(min(delay, until_margin) if until_margin > 0.1 else delay)
        elapsed = probe.get_monotonic_time() - batch.ended_at
    renderer.is_listed = True
    if elapsed > _MAX_LIST_LAG:
        return False, f"only after {elapsed:.1f} s; expected at most {_MAX_LIST_LAG:.0f} s"
    return True, f"within {elapsed:.1f} s" if elapsed else "at the first poll"


def _check_document_index(renderer: SampleRenderer) -> Finding:
    _, documents = renderer.get_batch()
    indexes = [document.document_index for document in documents]
    if len(set(indexes)) < len(indexes) or not set(indexes) <= {0, 1}:
        return False, f"the indexes of a batch of two are {indexes}"
    if len(indexes) < 2:
        raise NotTestedError("only one of two documents was rendered")
    return True, ""


def _check_rendered_at(renderer: SampleRenderer) -> Finding:
    batch, documents = renderer.get_batch()
    if (date := parse_http_date(batch.response.headers.get("date", ""))) is None:
        raise NotTestedError("the render's response has no Date header")
    timestamps = [document.rendered_at.timestamp() for document in documents]
    # The render happened during the request. Either time may be truncated to the second.
    seconds_early = date - (batch.ended_at - batch.started_at) - min(timestamps) - 1
    seconds_late = max(timestamps) - date - 1
    if (skew := max(seconds_early, seconds_late)) <= 0:
        return True, "it falls within the request"
    side = "before the request" if seconds_early > seconds_late else "after the response's Date"
    return skew <= _MAX_CLOCK_SKEW, f"it is at least {skew:.0f} s {side}"


def _check_pdf_response(renderer: SampleRenderer) -> Finding:
    if renderer.has_production_documents():
        return False, "the test key rendered production documents, so no more were rendered"
    # A later second gives the sorting checks two distinct timestamps.
    renderer.probe.sleep(1)
    body = RenderRequest(documents=[renderer.build_document(with_token=True)])
    version_number = renderer.version.version_number
    call = api.render.build_request_pdf(renderer.template_id, version_number, body=body)
    response = renderer.probe.send_call(call)
    if response.problem is not None:
        return False, response.problem
    if isinstance(response.value, PdfOutcome):
        raise NotTestedError("the template's sample data did not render")
    if response.value[1].document_id is None:
        return False, "it has no header with the document's id"
    return True, ""
