import pagr
from tests.samples import build_document


def test_severity_is_at_least_ranks_unknown_as_error():
    levels = [*pagr.RenderIssueSeverity, pagr.RenderIssueSeverity("Fatal")]
    assert [level.is_blocking_production for level in levels] == [False, True, True, True]
    assert [level.is_at_least("error") for level in levels] == [False, False, True, True]
    assert f"{pagr.RenderOutcome.INSUFFICIENT_CREDIT}" == "insufficient_credit"


def test_page_has_more_works_without_skip_in_response(client_factory):
    client = client_factory.create_mock_client({"items": [build_document()], "total": 3})
    pages = [client.get_documents(skip=skip) for skip in (None, 1, 2)]
    assert [page.has_more for page in pages] == [True, True, False]
