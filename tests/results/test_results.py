import json
import pickle

import pytest

import pagr
from tests.samples import ID, build_document, build_envelope, build_issue


def render_mock_batch(client_factory, body, count=3):
    return client_factory.create_mock_client(body).render_batch(
        ID, [{"n": n} for n in range(count)]
    )


@pytest.mark.parametrize(
    ("indexes", "matched"),
    [([2, 0, 1], [0, 1, 2]), ([0, None, 2], [0, 2]), ([1, 1, 2], [2]), ([0, 3, -1], [0])],
)
def test_render_batch_matches_documents_by_index_and_discards_none(
    client_factory, indexes, matched
):
    documents = [build_document(n, documentIndex=index) for n, index in enumerate(indexes)]
    result = render_mock_batch(client_factory, build_envelope(*documents))
    assert [item.index for item in result.succeeded] == matched
    assert all(item.document.document_index == item.index for item in result.succeeded)
    assert len(result.documents) == 3
    assert len(result.unmatched) == 3 - len(matched)
    assert result.ok == (len(matched) == 3)
    assert ("not matched" in str(result)) != result.ok


def test_result_status_is_corrected_from_documents(client_factory):
    incomplete = render_mock_batch(client_factory, build_envelope(build_document(0), status="ok"))
    assert not incomplete.ok
    assert incomplete.status == "partial"
    assert incomplete.missing_count == 2
    assert str(incomplete[1]) == "item 1 has no document"
    assert (
        render_mock_batch(
            client_factory, build_envelope(build_document(0), status="failed"), 1
        ).status
        == "ok"
    )
    empty_result = client_factory.create_mock_client(build_envelope(status="ok")).render(ID, {})
    assert not empty_result
    assert empty_result.status == "failed"


def test_raise_if_failed_sets_may_have_applied_for_partial_batch(client_factory):
    partial = render_mock_batch(
        client_factory,
        build_envelope(build_document(0), issues=[build_issue(index=1, description="No Total")]),
    )
    with pytest.raises(pagr.RenderFailedError, match=r"1 of 3 rendered.*No Total") as caught:
        partial.raise_if_failed()
    restored = pickle.loads(pickle.dumps(caught.value))
    assert restored.may_have_applied
    assert restored.issues == partial.issues
    complete = render_mock_batch(client_factory, build_envelope(build_document(0)), 1)
    assert complete.raise_if_failed() is complete


def test_render_batch_adds_request_level_issues_to_every_item(client_factory):
    result = render_mock_batch(
        client_factory,
        build_envelope(status="failed", issues=[build_issue(index=None), build_issue(index=1)]),
    )
    assert [len(item.issues) for item in result] == [1, 2, 1]


@pytest.mark.parametrize("content", ["not base64!", "QQ", "é"])
def test_to_bytes_raises_decode_error_for_invalid_base64(client_factory, content):
    client = client_factory.create_mock_client(
        build_envelope(build_document(documentBase64=content))
    )
    with pytest.raises(pagr.PagrDecodeError, match="download_document") as caught:
        client.render(ID, {}).document.to_bytes()
    assert caught.value.may_have_applied


def test_batch_result_has_short_repr_and_survives_pickle(client_factory):
    issues = [build_issue(index=n, description="line one\nline two") for n in range(500)]
    result = render_mock_batch(
        client_factory, build_envelope(*map(build_document, range(400)), issues=issues), 500
    )
    assert len(repr(result)) < 200
    assert len(str(result)) < 400
    assert "\n" not in str(result)
    assert pickle.loads(pickle.dumps(result)) == result
    stored = json.loads(json.dumps(result.to_dict()))["documents"][0]
    assert stored == build_document(0, renderedAt="2027-01-31T10:00:00.123456+00:00")
