import email.message
import multiprocessing
import os
import pickle
import time
import tracemalloc

import httpx
import pathvalidate
import pytest
from hypothesis import example, given, strategies as st

import pagr
from pagr.testing import INVOICE_ID, sample_invoice
from tests.samples import ID, PDF, build_document, build_envelope
from tests.servers import build_http_response
from tests.storage.documents import build_inline_json, build_rendered_document


def test_save_uses_a_file_path_as_is_and_names_the_file_in_a_directory(tmp_path):
    target = tmp_path / "new" / "deep" / "mine.bin"
    assert build_rendered_document("x", b"old").save(str(target)) == target
    target.chmod(0o600)
    assert build_rendered_document("x").save(target).read_bytes() == PDF
    assert target.stat().st_mode & 0o777 == 0o600
    assert build_rendered_document("Café 東京").save(tmp_path).name == "Café 東京.pdf"
    assert (
        build_rendered_document("Maersk A/S").save(f"{tmp_path}/sub/")
        == tmp_path / "sub" / "Maersk A_S.pdf"
    )
    assert build_rendered_document("v1.2.pdf").save(tmp_path).name == "v1.2.pdf"


@given(name=st.text(max_size=300))
@example(name="../../etc/passwd")
@example(name="CON")
@example(name="nul.txt")
@example(name="C:\\x")
@example(name="東" * 300)
@example(name='a"\r\nX-Evil: 1')
def test_save_and_content_disposition_are_safe_for_any_name(tmp_path, name):
    saved = build_rendered_document(name).save(tmp_path)
    assert saved.parent == tmp_path
    assert saved.read_bytes() == PDF
    assert saved.suffix == ".pdf"
    assert not saved.name.startswith(".")
    pathvalidate.validate_filename(saved.name, platform="universal")
    message = email.message.Message()
    message["Content-Disposition"] = header = build_rendered_document(name).content_disposition
    assert header.isascii()
    assert header.isprintable()
    assert [key for key, _ in message.get_params(header="Content-Disposition")][1:] == [
        "filename"
    ] * 2


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_save_to_a_directory_never_replaces_another_file(tmp_path, monkeypatch, has_hard_links):
    if not has_hard_links:
        monkeypatch.setattr(os, "link", lambda *_: (_ for _ in ()).throw(PermissionError()))
    documents = [
        build_rendered_document("a", b"1"),
        build_rendered_document("a", b"2"),
        build_rendered_document("A", b"3"),
    ]
    paths = [document.save(tmp_path) for document in documents]
    assert [path.read_bytes() for path in paths] == [b"1", b"2", b"3"]
    assert len({path.name.casefold() for path in paths}) == len(os.listdir(tmp_path)) == 3
    assert [document.save(tmp_path) for document in documents] == paths


def save_documents_with_one_name(directory, first):
    return [
        build_rendered_document("same", b"%d" % n).save(directory)
        for n in range(first, first + 100)
    ]


def test_save_from_two_processes_under_one_name_keeps_every_file(tmp_path):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        first, second = pool.starmap(save_documents_with_one_name, [(tmp_path, 0), (tmp_path, 100)])
    assert [int(path.read_bytes()) for path in first + second] == list(range(200))


def test_save_all_writes_one_file_for_each_document(client_factory, tmp_path):
    body = build_envelope(
        *(build_inline_json("Same", b"%d" % (n % 3), n) for n in range(9)),
        build_inline_json("Same", PDF, 99),
    )
    result = client_factory.create_mock_client(body).render_batch(ID, [{}] * 9)
    paths = result.save_all(tmp_path / "new")
    assert [path.read_bytes() for path in paths] == [b"0", b"1", b"2"] * 3 + [PDF]
    assert len(set(paths)) == 10
    assert result.save_all(tmp_path / "new") == paths


def test_save_without_inline_content_writes_nothing(client_factory, tmp_path):
    result = client_factory.create_mock_client(
        build_envelope(build_inline_json("a"), build_document(1))
    ).render_batch(ID, [{}, {}])
    (existing := tmp_path / "existing.pdf").write_bytes(b"existing")
    for save in (
        lambda: result[1].document.save(existing),
        lambda: result.save_all(tmp_path / "new"),
    ):
        with pytest.raises(pagr.PagrValueError, match="save_document"):
            save()
    assert list(tmp_path.iterdir()) == [existing]
    assert existing.read_bytes() == b"existing"


def test_save_to_an_unwritable_path_raises_file_error(client, tmp_path):
    (tmp_path / "file").touch()
    document = client.render(INVOICE_ID, sample_invoice(), include_document=True).document
    for save in (document.save, lambda path: client.save_document(document.id, path)):
        with pytest.raises(pagr.PagrFileError) as caught:
            save(tmp_path / "file" / "x.pdf")
        assert isinstance(pickle.loads(pickle.dumps(caught.value)), OSError)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("attachment; filename=\"e.pdf\"; filename*=UTF-8''%C3%A9%3B.pdf", "é;"),
        ("attachment; filename*=UTF-8''%E6%9D%B1.pdf; filename=x.pdf", "東"),
        ('attachment; filename="a;b.PDF"', "a;b"),
        ("attachment", "document"),
    ],
)
def test_render_pdf_reads_the_name_from_content_disposition(client_factory, header, name):
    client = client_factory.create_mock_client(
        lambda _: httpx.Response(200, content=PDF, headers={"Content-Disposition": header})
    )
    assert client.render_pdf(ID, {}).document.document_name == name


def test_save_document_names_the_file_and_leaves_nothing_on_failure(client, sandbox, tmp_path):
    document = client.render(INVOICE_ID, sample_invoice("7"), include_document=True).document
    saved = client.save_document(document.id, tmp_path)
    assert saved.name == "Invoice-7.pdf"
    assert saved.read_bytes() == document.to_bytes()
    sandbox.faults.fail(200, "<html>", path="*/file")
    sandbox.faults.truncate(after=True, path="*/file", times=3)
    sandbox.purge(document.id)
    for error in (pagr.PagrDecodeError, pagr.ApiError):
        with pytest.raises(error):
            client.save_document(document.id, saved)
    assert list(tmp_path.iterdir()) == [saved]
    assert saved.read_bytes() == document.to_bytes()


def test_save_document_streams_in_constant_memory_and_restarts_on_retry(
    client_factory, start_raw_server, tmp_path
):
    response = build_http_response(200, PDF + os.urandom(30_000_000))
    responses = [memoryview(response)[:5_000_000], response]
    server = start_raw_server(lambda request: request.socket.sendall(responses.pop(0)))
    client = client_factory.create_client(server.url)
    tracemalloc.start()
    path = client.save_document(ID, tmp_path / "large.pdf")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert path.read_bytes() == response.partition(b"\r\n\r\n")[2]
    assert peak < 10_000_000
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("stalls", [False, True])
def test_save_document_times_out_only_without_progress(
    client_factory, start_raw_server, tmp_path, stalls
):
    def send_slowly(request):
        request.socket.sendall(build_http_response(200, PDF + b"x" * 2_000_010)[:-10])
        for _ in range(10):
            time.sleep(1 if stalls else 0.05)
            request.socket.sendall(b"x")

    client = client_factory.create_client(
        start_raw_server(send_slowly).url, timeout=0.35, max_retries=0
    )
    if stalls:
        with pytest.raises(pagr.PagrTimeoutError):
            client.save_document(ID, tmp_path / "a.pdf")
    else:
        client.save_document(ID, tmp_path / "a.pdf")
    assert os.listdir(tmp_path) == ([] if stalls else ["a.pdf"])


def test_save_does_not_replace_a_fifo(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(pagr.PagrFileError, match="pipe"):
        build_rendered_document("a").save(tmp_path / "pipe")
    assert [path.is_fifo() for path in tmp_path.iterdir()] == [True]
