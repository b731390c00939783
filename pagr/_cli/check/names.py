"""Checks how the server names documents, and whether it supports the idempotency token."""

from collections.abc import Iterator

from pagr import RenderIssue
from pagr._cli.check.probe import CheckResult, Finding, NotTestedError, redact_identifier, run_check
from pagr._cli.check.sample import SampleRenderer
from pagr._generated import api
from pagr._generated.filters import DocumentFilters
from pagr._pay_once.identity import idempotency_token, names
from pagr._redaction import remove_idempotency_token
from pagr._serialization.documents import encode_document


def iter_checks(renderer: SampleRenderer) -> Iterator[CheckResult]:
    yield run_check("the name is as predicted", _check_predicted_name, renderer)
    yield run_check("the name has the token", _check_token_in_name, renderer)
    # Before the search, which then has a document that it must exclude.
    yield run_check("a render without the token", _check_render_without_token, renderer)
    yield run_check("search finds the token", _check_token_search, renderer)


def _fetch_names(renderer: SampleRenderer) -> list[str]:
    """Return the names in the render's response, and the stored name of its first document."""
    _, documents = renderer.get_batch()
    document_names = [document.document_name for document in documents]
    if documents[0].id:
        stored = renderer.probe.send_call(api.get_document.build_request(documents[0].id)).value
        document_names.append(stored.document_name)
    return document_names


def _require_token(renderer: SampleRenderer) -> None:
    if not renderer.has_token:
        raise NotTestedError("the name pattern has no token. Run `pagr template enable-token`")


def _check_predicted_name(renderer: SampleRenderer) -> Finding:
    actual_names = _fetch_names(renderer)
    if not (pattern := renderer.version.document_name_template):
        raise NotTestedError("the template has no name pattern")
    body = encode_document("the sample data", renderer.build_document(with_token=False))
    expected = names.fill_pattern(pattern, body)
    for name in map(remove_idempotency_token, actual_names):
        if not names.matches_name(expected.parts, names.normalize_name(name)):
            return False, "it is not the pattern, filled with the sample data"
    if not expected.has_row_field or not any(expected.parts):
        raise NotTestedError("the pattern takes no text or integer from the sample data")
    gap_count = len(expected.parts) - 1
    return True, f"apart from {gap_count} value(s) that cannot be predicted" if gap_count else ""


def _check_token_in_name(renderer: SampleRenderer) -> Finding:
    _require_token(renderer)
    if all(idempotency_token.contains_token(n, renderer.token) for n in _fetch_names(renderer)):
        return True, ""
    return False, "the server drops or alters it, so a lost response leaves its key uncertain"


def _check_render_without_token(renderer: SampleRenderer) -> Finding:
    """A plain `render` sends no token. A warning blocks production, but not a test key."""
    _require_token(renderer)
    if renderer.has_production_documents():
        raise NotTestedError("the test key rendered production documents")
    batch, _ = renderer.get_batch()
    envelope = renderer.render_documents([renderer.build_document(with_token=False)]).value
    new_issues = _get_blocking(envelope.issues) - _get_blocking(batch.response.value.issues)
    if types := sorted({redact_identifier(issue_type) for issue_type, _ in new_issues}):
        return False, (
            f"production would reject it ({', '.join(types)}). "
            f'Add "{idempotency_token.FIELD}": "" to the data of plain renders'
        )
    return (True, "") if envelope.documents else (False, "it produced no document")


def _get_blocking(issues: list[RenderIssue]) -> set[tuple[str, str | None]]:
    return {(i.type, i.element_id) for i in issues if i.severity.is_blocking_production}


def _check_token_search(renderer: SampleRenderer) -> Finding:
    _require_token(renderer)
    _, documents = renderer.get_batch()
    token = renderer.token
    if not idempotency_token.contains_token(documents[0].document_name, token):
        raise NotTestedError("the name lacks the token")
    if not renderer.is_listed:
        raise NotTestedError("the document is not listed")
    filters = [DocumentFilters.template_guid_eq(renderer.template_id)]
    call = api.get_documents.build_request(search=token, filters=filters)
    items = renderer.probe.send_call(call).value.items
    if not all(idempotency_token.contains_token(item.document_name, token) for item in items):
        return False, "the result has documents without the token"
    if documents[0].id not in {item.id for item in items}:
        return False, "the result omits the document, so a lost journal could cause a second charge"
    return True, ""
