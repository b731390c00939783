"""A body that does not match its schema is rejected, and what a newer server adds is kept."""

import contextlib
import copy
import json
import pickle
import typing
from datetime import UTC, datetime, timedelta

import attrs
import httpx
import msgspec
import pytest
from hypothesis import given, strategies as st

import pagr
from pagr._serialization import decoder
from pagr.testing import INVOICE_ID, Sandbox
from tests.samples import (
    CALLS,
    ID,
    PDF,
    WRITES,
    build_document,
    build_envelope,
    build_issue,
    create_stored_id,
)
from tests.servers import build_http_response

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["error", "code", "status", "items", "x"]), inner)
    ),
    max_leaves=6,
)
HEADERS = st.dictionaries(
    st.sampled_from(
        [
            "Retry-After",
            "Date",
            "Content-Encoding",
            "Content-Disposition",
            "X-Pagr-Page-Count",
            "Location",
            "X-Pagr-Document-Id",
            "X-Pagr-Render-Duration-Ms",
            "Content-Type",
        ]
    ),
    st.binary(max_size=20) | st.sampled_from([b"gzip", b"a; filename*0*=x''%; filename*=y"]),
    max_size=3,
)


def matches_type(value, hint):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        return any(matches_type(value, part) for part in parts)
    if origin is list:
        return isinstance(value, list) and all(matches_type(item, parts[0]) for item in value)
    if isinstance(value, datetime) and value.tzinfo is None:
        return False
    if not isinstance(value, origin or hint) or (hint is int and isinstance(value, bool)):
        return False
    if not attrs.has(type(value)):
        return True
    fields = attrs.fields(attrs.resolve_types(type(value)))
    return all(matches_type(getattr(value, field.name), field.type) for field in fields)


def assert_typed_result_or_pagr_error(client, method):
    try:
        result = CALLS[method](client)
    except pagr.PagrError as error:
        assert 0 < len(error.message) < 1000
        return
    assert matches_type(result, type(result))
    assert repr(result)
    assert isinstance(str(result), str)
    if hasattr(result, "to_dict"):
        json.dumps(result.to_dict(), allow_nan=False)


@given(
    method=st.sampled_from(list(CALLS)),
    status=st.sampled_from([200, 200, 204, 302, 422, 503]) | st.integers(100, 999),
    headers=HEADERS,
    body=st.binary(max_size=30) | JSON.map(lambda v: json.dumps(v).encode()) | st.just(PDF),
)
def test_any_response_gives_typed_result_or_pagr_error(
    client_factory, method, status, headers, body
):
    def handle_request(request):
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))

    assert_typed_result_or_pagr_error(client_factory.create_mock_client(handle_request), method)


@pytest.fixture(scope="module")
def valid_bodies():
    bodies = {}
    with Sandbox() as sandbox, httpx.Client(verify=False) as http_client:
        client = sandbox.client()
        for name, call in CALLS.items():
            call(client, create_stored_id(client, name))
            last = sandbox.ledger.requests[-1]
            url = sandbox.url + last.path
            response = http_client.request(
                last.method, url, headers=last.headers, content=last.body
            )
            if "json" in response.headers["content-type"]:
                bodies[name] = response.json()
    return bodies


def iter_entries(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iter_entries(value[key])


@given(data=st.data())
def test_removed_or_retyped_field_gives_typed_result_or_pagr_error(
    client_factory, valid_bodies, data
):
    method = data.draw(st.sampled_from(sorted(valid_bodies)))
    body = copy.deepcopy(valid_bodies[method])
    entries = list(iter_entries(body))
    owner, key = entries[data.draw(st.integers(0, len(entries) - 1))]
    if data.draw(st.booleans()):
        del owner[key]
    else:
        owner[key] = data.draw(JSON)
    client = client_factory.create_mock_client(
        lambda request: httpx.Response(200, content=json.dumps(body))
    )
    assert_typed_result_or_pagr_error(client, method)


@pytest.mark.parametrize("body", [{}, {"message": "maintenance"}, [1], None, "ok"])
def test_unrelated_json_raises_decode_error(client_factory, body):
    client = client_factory.create_mock_client(
        lambda request: httpx.Response(200, content=json.dumps(body))
    )
    all_optional = {"get_org_stats", "get_version", "get_preview_image_url"}
    allowed = {"get_status"} if isinstance(body, dict) else set()
    allowed |= all_optional if body == {} else {"get_fonts"} if body is None else set()
    for method in CALLS.keys() - allowed:
        with pytest.raises(pagr.PagrDecodeError, match="base_url"):
            CALLS[method](client)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("pageCount", "1"),
        ("pageCount", True),
        ("id", "x"),
        ("renderedAt", "now"),
        ("environment", 1),
    ],
)
def test_render_decode_error_names_the_invalid_field(client_factory, field, value):
    with pytest.raises(pagr.PagrDecodeError, match=field) as caught:
        WRITES["render"](
            client_factory.create_mock_client(build_envelope(build_document(**{field: value})))
        )
    assert caught.value.may_have_applied


@pytest.mark.parametrize(
    ("text", "microsecond", "hours"),
    [("10:00:00", 0, 0), ("10:00:00.9999999Z", 999999, 0), ("12:00:00.5+02:00", 500000, 2)],
)
def test_get_document_timestamps_are_aware(client_factory, text, microsecond, hours):
    timestamp = (
        client_factory.create_mock_client(build_document(renderedAt=f"2027-01-31T{text}"))
        .get_document(ID)
        .rendered_at
    )
    assert timestamp == datetime(2027, 1, 31, 10, 0, 0, microsecond, UTC)
    assert timestamp.utcoffset() == timedelta(hours=hours)


def test_render_keeps_unknown_fields_and_enum_values(client_factory):
    body = build_envelope(
        build_document(documentType="Receipt", seal={"by": "x"}),
        status="OK",
        issues=[build_issue("Fatal", type="NewKind")],
        region="eu",
    )
    result = WRITES["render"](client_factory.create_mock_client(body))
    for duplicate in (result, pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert duplicate == result
        assert duplicate.status is pagr.RenderOutcome.OK
        assert duplicate.additional_properties == {"region": "eu"}
        assert duplicate.document.document_type == "Receipt"
        assert duplicate.to_dict()["documents"][0]["seal"] == {"by": "x"}
        assert duplicate.issues[0].is_error
        assert duplicate.issues[0].severity.is_blocking_production


def test_wait_for_job_cancelled_is_done_and_neither_ok_nor_failed(client_factory):
    job = client_factory.create_mock_client(
        {"jobId": ID, "state": "cancelled", "status": "ok"}
    ).wait_for_job(ID)
    assert job.done
    assert not job.ok
    assert job.state == "cancelled" != pagr.RenderJobState.FAILED


def test_get_documents_keeps_unknown_fields_that_vary_between_responses(client_factory):
    """A decoder adapts to the fields that it has seen, so later responses take another path."""
    extras = [{"tier": "hot"}, {}, {"tier": None, "tags": [{"a": 1}]}, {'a"b': 1, "é": 2}]
    extras += [{f"f{n}": n, "_build": 1, "tier": n} for n in range(20)]
    extras += [{f"wide{n}": n for n in range(100)}]
    decoder._get_decoder.cache_clear()
    for extra in extras:
        items = [build_stored_document(**extra), build_stored_document()]
        client = client_factory.create_mock_client({"items": items, "total": 2} | extra)
        for page in (client.get_documents(), client.get_documents()):
            assert [model.additional_properties for model in (page, *page)] == [extra, extra, {}]
        client = client_factory.create_mock_client(
            {"items": [build_stored_document(**extra, pageCount="1")], "total": 1}
        )
        with pytest.raises(pagr.PagrDecodeError, match="pageCount"):
            client.get_documents()


def build_stored_document(**changes):
    return {
        name: value for name, value in build_document(**changes).items() if name != "documentIndex"
    }


def test_get_documents_decodes_repeated_unknown_field_in_one_pass(client_factory, monkeypatch):
    decoder._get_decoder.cache_clear()
    client = client_factory.create_mock_client(
        {"items": [build_stored_document(tier="hot")], "total": 1}
    )
    first = client.get_documents()
    monkeypatch.delattr(decoder, "convert_json")
    assert client.get_documents() == first


def test_get_org_stats_rejects_error_body_after_response_with_same_key(client_factory):
    decoder._get_decoder.cache_clear()
    assert (
        client_factory.create_mock_client({"tier": "Pro", "message": "hi"}).get_org_stats().tier
        == "Pro"
    )
    with pytest.raises(pagr.PagrDecodeError):
        client_factory.create_mock_client({"message": "maintenance"}).get_org_stats()


@pytest.mark.parametrize(
    "issues",
    [
        [{"type": "MissingBinding"}],
        [build_issue(None)],
        [build_issue(2)],
        [{}],
        [{"message": "bad"}],
        [build_issue([], "first", type=7, description={}, elementId=1)],
        ["Total is missing"],
        [None],
        {"severity": "Error"},
        "broken",
    ],
)
def test_issue_with_invalid_severity_blocks_and_keeps_the_document(client_factory, issues):
    client = client_factory.create_mock_client(build_envelope(build_document(), issues=issues))
    for result in (client.render(ID, {}), client.render_batch(ID, [{}])):
        assert result.ok
        assert result.documents[0].document_name == "Invoice-0"
        (issue,) = result.issues
        assert issue.is_error
        assert issue.severity.is_blocking_production
        assert str(issue)
    assert not client_factory.create_mock_client({"issues": issues}).validate(ID, {}).is_valid
    job = {"jobId": ID, "state": "completed", "status": "ok", "issues": issues}
    assert client_factory.create_mock_client(job).wait_for_job(ID).issues[0].is_error


def test_render_keeps_valid_fields_of_malformed_issue(client_factory):
    malformed = {"severity": "Warning", "description": "Late", "documentIndex": "x", "new": 1}
    first, second = (
        client_factory.create_mock_client(
            build_envelope(build_document(), issues=[malformed, build_issue()])
        )
        .render(ID, {})
        .issues
    )
    assert (first.type, first.severity, first.description) == ("Unknown", "Warning", "Late")
    assert first.document_index is None
    assert first.additional_properties == {"documentIndex": "x", "new": 1}
    assert second.to_dict() == build_issue()


@given(value=JSON, name=st.sampled_from([*build_issue(), "description", "elementId", None]))
def test_render_keeps_document_for_any_issue_value(client_factory, value, name):
    issues = value if name is None else [build_issue() | {name: value}]
    body = msgspec.json.encode(build_envelope(build_document(), issues=issues))
    assert (
        client_factory.create_mock_client(lambda _: httpx.Response(200, content=body))
        .render(ID, {})
        .ok
    )


@pytest.mark.parametrize("partial_character", [rb"\ud83d", rb"\uDE00", b"\xf0\x9f"])
def test_render_keeps_document_if_string_is_truncated_inside_a_character(
    client_factory, partial_character
):
    body = json.dumps(
        build_envelope(build_document(), issues=[build_issue(description="😀\\ud83d HALF")])
    ).encode()
    client = client_factory.create_mock_client(
        lambda _: httpx.Response(200, content=body.replace(b"HALF", partial_character))
    )
    result = client.render(ID, {})
    assert result.ok
    assert result.issues[0].description == "😀\\ud83d \ufffd"


def test_download_document_accepts_stub_pdf(client_factory):
    client = client_factory.create_mock_client(lambda _: httpx.Response(200, content=b"%PDF ok"))
    assert client.download_document(ID) == client.render_pdf(ID, {}).document.content == b"%PDF ok"


def test_null_array_decodes_as_empty_list(client_factory):
    assert client_factory.create_mock_client({"issues": None}).validate(INVOICE_ID, {}).is_valid
    assert (
        client_factory.create_mock_client({"items": None, "total": 0}).get_documents().items == []
    )


@pytest.mark.parametrize("text", [None, "", "{oops", "[1]", "[" * 5000])
def test_get_template_version_decodes_malformed_sample_data_as_empty(client_factory, text):
    body = {"id": ID, "templateId": ID, "versionNumber": 1, "templateJson": "", "sampleData": text}
    assert client_factory.create_mock_client(body).get_template_version(ID).sample_data == {}


def test_get_status_accepts_empty_body(client_factory):
    assert (
        client_factory.create_mock_client(lambda request: httpx.Response(200)).get_status() is True
    )


def test_render_pdf_ignores_malformed_headers(client_factory):
    names = ["Document-Id", "Page-Count", "Render-Duration-Ms", "Issue-Count"]
    headers = {f"X-Pagr-{name}": "NaN" for name in names} | {"Content-Disposition": ";;=\"'"}
    result = WRITES["render_pdf"](
        client_factory.create_mock_client(
            lambda _: httpx.Response(200, content=PDF, headers=headers)
        )
    )
    assert result.document.content == PDF
    assert result.document.to_dict() == {"documentName": "document"}


@pytest.mark.parametrize(
    "body", [{"error": {"code": "BindingError"}, "status": "failed"}, {"status": 422}, {}]
)
def test_render_pdf_distinguishes_422_outcome_from_422_error_by_body(client_factory, body):
    with pytest.raises(pagr.ValidationFailedError):
        WRITES["render_pdf"](
            client_factory.create_mock_client(lambda _: httpx.Response(422, json=body))
        )
    outcome = {"status": "failed", "issues": [build_issue(description="x" * 200)] * 1000}
    result = WRITES["render_pdf"](
        client_factory.create_mock_client(lambda _: httpx.Response(422, json=outcome))
    )
    assert not result.ok
    assert len(result.issues) == 1000


@pytest.mark.parametrize(
    ("status", "part"), [(206, b"%PDF-1.7 part"), (200, b"%PDF-1.7\n1 0 obj\n" + bytes(2500))]
)
def test_download_document_rejects_truncated_pdf(client_factory, status, part):
    client = client_factory.create_mock_client(lambda request: httpx.Response(status, content=part))
    with pytest.raises(pagr.PagrDecodeError, match="truncated"):
        client.download_document(ID)


@pytest.mark.parametrize("trailer", [b"%%EOF\n", b""])
def test_streamed_pdf_requires_its_trailer(client_factory, start_raw_server, tmp_path, trailer):
    content = b"%PDF-1.7\n1 0 obj\n" + bytes(3_000_000) + trailer
    client = client_factory.create_client(
        start_raw_server(lambda request: build_http_response(200, content)).url
    )
    for fetch in (
        lambda: b"".join(client.stream_document(ID)),
        lambda: client.save_document(ID, tmp_path / "a.pdf").read_bytes(),
    ):
        with contextlib.nullcontext() if trailer else pytest.raises(pagr.PagrDecodeError):
            assert fetch() == content
    assert (tmp_path / "a.pdf").exists() == bool(trailer)
