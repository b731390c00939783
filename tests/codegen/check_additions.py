"""test_generate.py runs these in a copy of the project, generated with specs/additions.yaml."""

import asyncio
import email
import email.policy
import hmac
import inspect
import io
import json
import pickle
import time
import uuid
import warnings
from datetime import UTC, date, datetime
from decimal import Decimal

import httpx
import pytest

import pagr
import pagr_async
from pagr.testing import INVOICE_ID
from tests.samples import CALLBACK, ID, PDF, build_document, build_envelope, build_invoices

STAMP = {
    "id": "s1",
    "from": "2027-01-31T10:00:00+00:00",
    "class": 'say "hi"',
    "self": "me",
    "toDict": 1,
    "size": {"width": 2.5},
    "inks": {"red": {"id": "r", "new": 1}},
    "weight": "heavy",
    "owner": {"id": "o"},
    "pad": {"kind": "dry"},
    "copies": [{"id": "s2", "owner": "text", "weight": 3, "copies": []}],
}


@pytest.fixture
def mock_client(client_factory):
    """Creates a client with a fixed response, and records its requests in `.requests`."""

    def create_client(status=200, **response):
        def handle_request(request):
            create_client.requests.append(request)
            return httpx.Response(status, **response)

        create_client.requests = []
        return client_factory.create_mock_client(handle_request)

    return create_client


def test_new_operation_is_a_typed_method(mock_client):
    stamp = mock_client(json=STAMP).get_stamp("a/../b?", x_trace_id="t1")
    assert mock_client.requests[0].url.raw_path == b"/v1/stamps/a%2F..%2Fb%3F"
    assert mock_client.requests[0].headers["X-Trace-Id"] == "t1"
    assert type(stamp) is pagr.Stamp is pagr_async.Stamp
    assert stamp.from_ == datetime(2027, 1, 31, 10, tzinfo=UTC)
    assert (stamp.class_, stamp.self_, stamp.to_dict_) == (pagr.StampKind.SAY_HI, "me", 1)
    assert (stamp.size.width, stamp.inks["red"].id, stamp.owner.id) == (2.5, "r", "o")
    assert (stamp.copies[0].owner, stamp.copies[0].weight) == ("text", 3)
    assert type(stamp.pad) is pagr.DryPad
    assert stamp.to_dict() == STAMP


@pytest.mark.parametrize(
    "invalid", [{"weight": []}, {"size": {}}, {"inks": {"a": 1}}, {"id": None}]
)
def test_new_model_rejects_invalid_field(mock_client, invalid):
    with pytest.raises(pagr.PagrDecodeError, match=next(iter(invalid))):
        mock_client(json=STAMP | invalid).get_stamp("s1")


def test_new_operation_is_retried_only_if_get(mock_client):
    for attempts, call in [
        (3, lambda client: client.get_stamp("s1")),
        (1, lambda client: client.create_stamp(body=STAMP)),
        (1, lambda client: client.replace_stamp("s1", body={})),
        (1, lambda client: client.delete_stamp("s1")),
    ]:
        with pytest.raises(pagr.ApiError) as caught:
            call(mock_client(503))
        assert (len(mock_client.requests), caught.value.may_have_applied) == (
            attempts,
            attempts == 1,
        )
    with pytest.raises(pagr.NotFoundError):
        mock_client(404).get_stamp("s1")


def test_new_operation_sends_json_body_and_accepts_empty_response(mock_client):
    stamp = pagr.Stamp(id="s1", class_=pagr.StampKind.ROUND)
    assert mock_client(201, json=STAMP).create_stamp(body=stamp).id == "s1"
    assert json.loads(mock_client.requests[0].content) == {"id": "s1", "class": "round"}
    assert mock_client(204).replace_stamp("s1", body={"a": "b"}) is None
    assert (mock_client.requests[0].method, mock_client.requests[0].content) == (
        "PUT",
        b'{"a":"b"}',
    )
    assert mock_client(204).delete_stamp("s1") is None
    with pytest.raises(pagr.PagrDecodeError):
        mock_client(html="<html>Sign in</html>").delete_stamp("s1")


def test_client_has_a_method_for_each_media_type(mock_client):
    assert mock_client(json=["a"]).get_stamp_proof(ID) == ["a"]
    assert mock_client(content=PDF).get_stamp_proof_pdf(ID) == PDF
    assert mock_client.requests[0].headers["Accept"] == "application/pdf"


def test_new_list_has_pages_and_an_iterator(client_factory, mock_client):
    page = mock_client(json={"items": [STAMP], "total": 2}).get_stamps(
        from_=date(2027, 1, 2), class_="a_b", self_=[1, 2], timeout_=True
    )
    assert (
        mock_client.requests[0].url.query == b"from=2027-01-02&class=a_b&self=1&self=2&timeout=true"
    )
    assert isinstance(page, pagr.PagedResult)
    assert page.has_more
    assert page[0].id == "s1"

    def respond_with_one_record(request):
        return httpx.Response(200, json={"items": [{"id": request.url.params["skip"]}], "total": 3})

    assert [
        stamp.id
        for stamp in client_factory.create_mock_client(respond_with_one_record).iter_stamps()
    ] == [
        "0",
        "1",
        "2",
    ]


def test_render_results_have_new_fields(mock_client):
    client = mock_client(json=build_envelope(build_document(stamp=STAMP), creditUsed=4))
    for result in (client.render(ID, {}), client.render_batch(ID, [{}])):
        assert (result.credit_used, result.documents[0].stamp.id) == (4, "s1")


def test_iter_documents_sends_new_filter_and_parameter(mock_client):
    filters = [{"field": "stamp_name", "op": "starts_with", "value": "x"}]
    list(mock_client(json={"items": [], "total": 0}).iter_documents(filters=filters, archived=True))
    query = mock_client.requests[0].url.params
    assert (query["filters[0].op"], query["archived"]) == ("startsWith", "true")


def test_wait_for_job_handles_new_states(client_factory):
    states = iter(["Running", "running", "Expired"])
    client = client_factory.create_mock_client(
        lambda _: httpx.Response(200, json={"jobId": ID, "state": next(states)})
    )
    status = client.wait_for_job(ID)
    assert status.state is pagr.RenderJobState.EXPIRED
    assert status.done
    assert not status.ok


def test_discriminator_selects_union_member(mock_client):
    entries = [{"kind": "refund"}, {"kind": "Charge", "pages": 2}, {"kind": "gift", "pages": 1}]
    refund, charge, unknown = mock_client(json=entries).get_ledger()
    assert (type(refund), type(charge), unknown) == (pagr.Refund, pagr.Charge, entries[2])
    assert mock_client.requests[0].headers["Accept"] == "application/json"
    for invalid, name in [({"pages": 1}, "kind"), ({"kind": "charge", "pages": "x"}, "pages")]:
        with pytest.raises(pagr.PagrDecodeError, match=name):
            mock_client(json=[invalid]).get_ledger()


def test_discriminator_of_base_schema_selects_subclass(mock_client):
    blue = {"colour": "blue"}
    inks = mock_client(json={"base": blue, "union": blue, "single": blue}).get_inks()
    assert type(inks.base) is type(inks.union) is pagr.Blue
    assert inks.single == blue


def test_status_selects_response_type(mock_client):
    assert mock_client(content=b"PK\3\4").export_stamps() == b"PK\3\4"
    job = {"jobId": ID, "state": "queued"}
    assert type(mock_client(202, json=job).export_stamps()) is pagr.RenderJob
    assert mock_client.requests[0].headers["Accept"] == "application/zip, application/json"
    for status in (200, 201):
        with pytest.raises(pagr.PagrDecodeError):
            mock_client(status, json=job).export_stamps()


@pytest.mark.parametrize(
    ("content_type", "encoding"),
    [
        ("text/csv", "cp1252"),
        ("text/csv; charset=UTF-8", "utf-8-sig"),
        ('text/csv; Charset="utf-16"', "utf-16"),
    ],
)
def test_text_response_is_decoded_with_its_charset(mock_client, content_type, encoding):
    client = mock_client(content="é;€\r\n".encode(encoding), headers={"Content-Type": content_type})
    assert client.get_ledger_csv() == "é;€\r\n"
    assert not hasattr(pagr.PagrApiClient, "get_ledger_plain")


def test_read_only_and_write_only_fields_split_the_model(mock_client):
    seal = mock_client(json={"id": "s1", "uses": "12"}).put_seal(body=pagr.SealInput(secret="x"))
    assert json.loads(mock_client.requests[0].content) == {"secret": "x"}
    assert (type(seal), seal.id, seal.uses) == (pagr.Seal, "s1", 12)
    assert not hasattr(pagr.Seal, "secret")
    assert not hasattr(pagr.SealInput, "id")
    for invalid, name in [({}, "id"), ({"id": "s1", "uses": "many"}, "uses")]:
        with pytest.raises(pagr.PagrDecodeError, match=name):
            mock_client(json=invalid).put_seal(body={})


@pytest.mark.parametrize("fields", [{}, {"note": None}, {"note": "", "tags": []}, {"tags": None}])
def test_patch_sends_only_the_fields_that_are_set(mock_client, fields):
    change = pickle.loads(pickle.dumps(pagr.SealChange(**fields)))
    mock_client(json={"id": "s1"}).change_seal(body=change)
    assert json.loads(mock_client.requests[0].content) == change.to_dict() == fields
    assert mock_client.requests[0].headers["Content-Type"] == "application/merge-patch+json"


def parse_parts(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + request.content, policy=email.policy.HTTP)
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_content_type(),
            part.get_payload(decode=True),
        )
        for part in message.iter_parts()
    ]


def test_multipart_form_is_encoded(mock_client, tmp_path):
    font = b"\0\1\r\n--\xff"
    (path := tmp_path / "Inter.ttf").write_bytes(font)
    mock_client(204).upload_font(
        file=path, family="Ïnter", weights=[4, 7], licence=pagr.Named(id="ofl")
    )
    assert parse_parts(mock_client.requests[0]) == [
        ("file", "Inter.ttf", "font/ttf", font),
        ("family", None, "text/plain", "Ïnter".encode()),
        ("weights", None, "text/plain", b"4"),
        ("weights", None, "text/plain", b"7"),
        ("licence", None, "application/json", b'{"id":"ofl"}'),
    ]
    with path.open("rb") as opened:
        for file, name in [
            (font, "file"),
            (opened, "Inter.ttf"),
            (('a"\r\nb', io.BytesIO(font)), "a%22%0D%0Ab"),
        ]:
            mock_client(204).upload_font(file=file, family="x")
            assert parse_parts(mock_client.requests[0])[0] == ("file", name, "font/ttf", font)
    for invalid in (str(path), tmp_path / "missing.ttf", io.StringIO("text"), opened):
        with pytest.raises(pagr.PagrValueError, match="file"):
            mock_client(204).upload_font(file=invalid, family="x")
        assert mock_client.requests == []


def test_urlencoded_form_and_binary_body_are_encoded(mock_client):
    mock_client(204).subscribe(email="a+b&c@é", weekly=False)
    assert mock_client.requests[0].content == b"email=a%2Bb%26c%40%C3%A9&weekly=false"
    assert mock_client.requests[0].headers["Content-Type"] == "application/x-www-form-urlencoded"
    mock_client(204).replace_fonts(body=b"PK")
    assert (mock_client.requests[0].content, mock_client.requests[0].headers["Content-Type"]) == (
        b"PK",
        "application/zip",
    )


def test_deprecation_warning_points_to_the_caller():
    def handle_request(request):
        template = {"id": ID, "name": "a", "updatedBy": "b"}
        page = {"items": [template], "total": 1, "jobId": ID, "state": "queued"}
        return httpx.Response(200, json=[] if "fonts" in request.url.path else page)

    with pagr.PagrApiClient(
        "k", "http://localhost", transport=httpx.MockTransport(handle_request)
    ) as client:
        with warnings.catch_warnings(action="error"):
            (template,) = client.get_templates()
            assert pickle.loads(pickle.dumps(template)) == template
            assert repr(template)
            assert template.to_dict()["updatedBy"] == "b"
            assert pagr.SealChange(note="x").note
        for name, use in {
            "get_fonts": lambda: client.get_fonts(),
            "owner": lambda: client.get_templates(owner="a"),
            "Template.updated_by": lambda: template.updated_by,
            "SealChange.label": lambda: pagr.SealChange(label="x"),
            "urgent": lambda: client.enqueue_batch_render(ID, [{}], CALLBACK, urgent=True),
        }.items():
            with pytest.warns(DeprecationWarning, match=name) as caught:
                use()
            assert [warning.filename for warning in caught] == [__file__]


def test_deprecation_warning_points_to_the_async_caller():
    async def main():
        transport = httpx.MockTransport(lambda _: httpx.Response(200, json=[]))
        async with pagr_async.PagrApiClient("k", "http://localhost", transport=transport) as client:
            await client.get_fonts()

    with pytest.warns(DeprecationWarning, match="get_fonts") as caught:
        asyncio.run(main())
    assert [warning.filename for warning in caught] == [__file__]


def test_receive_webhook_decodes_new_event():
    body, now = b'{"uses": 3}', int(time.time())
    digest = hmac.new(b"whsec_x", b"%d.%b" % (now, body), "sha256").hexdigest()
    headers = {"X-Pagr-Event": "stamp.worn", "X-Pagr-Signature": f"t={now},v1={digest}"}
    assert pagr.receive_webhook(body, headers, "whsec_x").payload == pagr.StampWornPayload(uses=3)


OPTIONS = {
    "dpi": 300,
    "x_cost_centre": "sales",
    "quality": "print_ready",
    "watermark": pagr.RenderRequestWatermark(text="Copy"),
}
RENDERS = {
    "render": lambda c, **o: c.render(INVOICE_ID, build_invoices(1)[0], **o),
    "render_pdf": lambda c, **o: c.render_pdf(INVOICE_ID, build_invoices(1)[0], version=1, **o),
    "render_batch": lambda c, **o: c.render_batch(INVOICE_ID, build_invoices(2), **o),
    "enqueue_batch_render": lambda c, **o: c.enqueue_batch_render(
        INVOICE_ID, build_invoices(1), CALLBACK, **o
    ),
    "render_once": lambda c, **o: c.render_once(
        INVOICE_ID, build_invoices(1)[0], key="0", journal=create_journal_path(), **o
    ),
    "render_many": lambda c, **o: c.render_many(
        INVOICE_ID,
        build_invoices(1),
        key=lambda row: row["Number"],
        journal=create_journal_path(),
        **o,
    ),
}


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_journal_path():
    return f"{uuid.uuid4()}.db"


def list_posts(sandbox):
    return [request for request in sandbox.ledger.requests if request.method == "POST"]


def assert_has_options(request):
    body = json.loads(request.body)
    assert (body["quality"], body["watermark"]) == ("printReady", {"text": "Copy"})
    assert (request.query["dpi"], request.headers["x-cost-centre"]) == ("300", "sales")


@pytest.mark.parametrize("method", RENDERS)
def test_render_option_is_sent_only_if_provided(client, sandbox, method):
    RENDERS[method](client, **OPTIONS)
    RENDERS[method](client, dpi=None)
    with_options, without_options = list_posts(sandbox)
    assert_has_options(with_options)
    assert without_options.query == {"persist": "true"}
    assert "quality" not in json.loads(without_options.body)


@pytest.mark.parametrize("method", [*RENDERS, "plan_many"])
def test_render_option_is_typed_and_documented(method):
    for package in (pagr, pagr_async):
        function = getattr(package.PagrApiClient, method)
        assert inspect.signature(function).parameters["dpi"].annotation == int | None
        assert "dpi: Dots per inch." in function.__doc__


@pytest.mark.parametrize(
    "invalid",
    [
        {"dpi": 1},
        {"dpi": "x"},
        {"quality": "best"},
        {"watermark": "x"},
        {"urgent": True},
        {"x_cost_centre": "a\r\nb"},
        {"key_": iter([ID])},
    ],
)
def test_invalid_render_option_is_rejected_before_sending(client, sandbox, invalid):
    for method in ("render", "render_once", "render_many"):
        with pytest.raises(pagr.PagrValueError, match=next(iter(invalid))):
            RENDERS[method](client, **invalid)
    assert sandbox.ledger.requests == []


def test_render_once_fingerprint_includes_render_options(client, sandbox, journal):
    def render_once(key, **options):
        return client.render_once(
            INVOICE_ID, build_invoices(1)[0], key=key, journal=journal, **options
        )

    first = render_once("a", key_=[uuid.UUID(ID)], **OPTIONS)
    same = {"dpi": "300", "quality": "printReady", "watermark": {"text": "Copy"}}
    assert render_once("a", key_=(ID.upper(),), **OPTIONS | same).document.id == first.document.id
    for other in ({"dpi": 600}, {"dpi": None}, {"x_cost_centre": "x"}, {"watermark": {}}):
        with pytest.raises(pagr.PagrValueError):
            render_once("a", key_=[ID], **OPTIONS | other)
    assert render_once("b").document.id == render_once("b", dpi=None).document.id
    assert len(sandbox.ledger.charges) == 2


def test_spec_text_is_not_executed():
    for package in (pagr, pagr_async):
        doc = package.PagrApiClient.get_stamp.__doc__
        assert 'Ends in a "quote"' in doc
        assert r'a "\" b' in doc
        assert r'"""; import os  # {braces} {{ 1 + 1 }} {% raw %} C:\new\x \N{' in doc
    values = ["round", 'say "hi"', "3d", "a-b", "a_b", "back\\slash", "{x}"]
    assert [kind.value for kind in pagr.StampKind] == values


def test_iter_documents_respects_the_minimum_of_take(client):
    client.render_batch(INVOICE_ID, build_invoices(12))
    assert len(list(client.iter_documents(take=10))) == 12
    with pytest.raises(pagr.PagrValueError, match="take must be >= 10, got 9"):
        client.get_documents(take=9)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (409, {"existingId": "s1"}, pagr.StampConflict(existing_id="s1")),
        (409, {"existingId": 1}, None),
        (400, {"hint": "x"}, None),
        (410, {"hint": "x"}, pagr.CreateStampResponse4Xx(hint="x")),
        (500, {"hint": "x"}, None),
    ],
)
def test_error_details_has_the_model_of_its_status(mock_client, status, body, expected):
    with pytest.raises(pagr.ApiError) as caught:
        mock_client(status, json=body).create_stamp(body=STAMP)
    assert pickle.loads(pickle.dumps(caught.value)).details == expected


def test_tag_without_discriminator_selects_union_member(mock_client):
    methods = [{"type": "card", "limit": 1}, {"type": "cash"}, {"type": "gift"}, {}]
    payments = mock_client(json=[{"method": method} for method in methods]).get_payments()
    assert [type(p.method) for p in payments] == [pagr.Card, pagr.Cash, dict, pagr.Cash]
    with pytest.raises(pagr.PagrDecodeError, match=r"`limit`.*`method`"):
        mock_client(json=[{"method": {"type": "card"}}]).get_payments()


@pytest.mark.parametrize("extra", ["", ', "unknown field": 1.5'])
def test_decimal_is_decoded_exactly(mock_client, extra):
    exact = "12345678901234567890.10"
    card = f'{{"type": "card", "limit": {exact}{extra}}}'
    body = f'[{{"amount": {exact}, "fee": "{exact}", "method": {card}{extra}}}]'
    (payment,) = mock_client(text=body).get_payments()
    assert list(map(str, [payment.amount, payment.fee, payment.method.limit])) == [exact] * 3
    assert all(type(value) is float for value in payment.additional_properties.values())
    with pytest.raises(pagr.PagrDecodeError, match="fee"):
        mock_client(json=[{"fee": "NaN"}]).get_payments()


def test_decimal_is_encoded_as_its_schema_type(mock_client):
    mock_client(204).create_payment(body=pagr.Payment(amount=Decimal("0.10"), fee=Decimal("2E+1")))
    assert mock_client.requests[0].content == b'{"amount":0.10,"fee":"20"}'


def test_all_of_applies_to_a_union_and_to_a_scalar(mock_client):
    payer = {"email": "a@b", "type": "card", "limit": 5}
    body = {"object": "payment", "payer": payer, "paidOn": "2027-01-31", "labels": ["a", ["b"]]}
    (payment,) = mock_client(json=[body | {"+1": 1, "-1": 2}]).get_payments()
    assert payment.payer == pagr.PaymentPayerCard(email="a@b", type="card", limit=Decimal(5))
    assert payment.paid_on == date(2027, 1, 31)
    assert (payment.object, payment.labels) == ("payment", ["a", ["b"]])
    assert (payment.field_1, payment.field_1_) == (1, 2)
    with pytest.raises(pagr.PagrDecodeError, match="email"):
        mock_client(json=[{"payer": {"type": "cash"}}]).get_payments()


def test_object_parameters_are_flattened(mock_client):
    mock_client(json=[]).get_payments(
        created=pagr.GetPaymentsCreated(gte=date(2027, 1, 2), tags=["a&b", {"c": True}]),
        metadata={"d": [1, 2], "e": None},
        ids=[3, 4],
        above=Decimal("0.10"),
    )
    assert mock_client.requests[0].url.params.multi_items() == [
        ("created[gte]", "2027-01-02"),
        ("created[tags][0]", "a&b"),
        ("created[tags][1][c]", "true"),
        ("d", "1"),
        ("d", "2"),
        ("ids", "3|4"),
        ("above", "0.10"),
    ]


def test_json_and_multipart_bodies_have_a_method_each(mock_client):
    mock_client(204).create_payment(body={"object": "payment"})
    assert mock_client.requests[0].headers["Content-Type"] == "application/json"
    mock_client(204).create_payment_multipart(receipt=("r.pdf", PDF))
    assert parse_parts(mock_client.requests[0]) == [("receipt", "r.pdf", "application/pdf", PDF)]
