"""Estimates a run's pages, which the API gives only after it has charged for them."""

from collections.abc import Sequence

from pagr._errors import ForbiddenError
from pagr._generated import api
from pagr._generated.enums import RenderEnvironment
from pagr._http.effects import Flow
from pagr._pay_once.bulk.report import format_count
from pagr._pay_once.context import CallContext


def estimate_pages(
    context: CallContext, new_count: int, done_page_counts: Sequence[int]
) -> Flow[tuple[int, str]]:
    """Return the estimate and its basis: the documents that are most like those of the new rows."""
    sample = done_page_counts
    source = f"the {format_count(len(sample), 'row')} already done"
    if not sample:
        sample, source = yield from _sample_recent_documents(context)
    if sample:
        estimate = -(-new_count * sum(sample) // len(sample))  # Rounded up.
        basis = f"{round(sum(sample) / len(sample), 2):g} a row, the average of {source}"
    else:
        estimate, basis = new_count, "1 a row, the least possible, as no earlier document was found"
    if context.session.environment is RenderEnvironment.TEST:
        basis += "; a test key uses no credit"
    return estimate, basis


def read_credit(context: CallContext) -> Flow[int | None]:
    """Return the pages left. Raises `ForbiddenError` if this API key may not read that."""
    if context.session.environment is RenderEnvironment.TEST:
        return None
    stats = yield from context.server.send_request(api.get_org_stats.build_request())
    pages = stats.pages_available
    return None if pages is None or pages == -1 else max(pages, 0)


def _sample_recent_documents(context: CallContext) -> Flow[tuple[list[int], str]]:
    """Test documents count too, so a run with a test key improves the estimate."""
    try:
        page = yield from context.server.get_page(context.template_id)
    except ForbiddenError:
        return [], ""
    documents = [document for document in page if document.template_id == context.template_id]
    same_version = [d for d in documents if context.version in (None, d.version_number)]
    sample = [document.page_count for document in same_version or documents]
    origin = "this template" if same_version else "other versions of this template"
    return sample, f"{format_count(len(sample), 'recent document')} of {origin}"
