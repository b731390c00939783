"""Saving to URLs, with in-process file systems, and the guarantees of every `Directory`."""

import asyncio
import hashlib
import os
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import pagr
from pagr._storage.directory import open_directory
from pagr.testing import INVOICE_ID, sample_invoice
from tests.samples import ID, PDF, build_envelope
from tests.storage.documents import build_inline_json, build_rendered_document

SHA256 = hashlib.sha256(PDF).hexdigest()
SERVER = "server://ann:s3cr%40t@host/out"


class FileServer(MemoryFileSystem):
    """Like SFTP, it has a login, and exposes a file during its upload."""

    protocol = "server"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.rpartition("@host")[2])


@pytest.fixture(autouse=True)
def remote_files(tmp_path, monkeypatch):
    """The remote files. No test may leave a file in the working or the temporary directory."""
    fsspec.register_implementation("server", FileServer, clobber=True)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield MemoryFileSystem.store
    MemoryFileSystem().rm("/", recursive=True)
    assert os.listdir(scratch) == []


@pytest.fixture(params=["disk", "object store", "file server"])
def location(request, tmp_path):
    urls = {"object store": "memory://out", "file server": SERVER}
    return urls.get(request.param, str(tmp_path / "out"))


def read_file(location):
    with fsspec.open(str(location)) as file:
        return file.read()


def list_file_names(location):
    fs, path = fsspec.url_to_fs(location)
    return [name.rpartition("/")[2] for name in fs.find(path)]


def test_directory_writes_finds_and_replaces_files(location):
    directory = open_directory("out_dir", location)
    assert not directory.exists("1.pdf")
    assert directory.compute_digest("1.pdf") is None
    directory.check_writable()
    assert directory.write_file("1.pdf", b"old") == directory.get_location("1.pdf")
    with directory.open_file("1.pdf") as file:
        file.write(b"a first attempt, longer than the PDF itself")
        file.write(PDF[:5], restart=True)
        file.write(PDF[5:], restart=False)
        assert read_file(directory.get_location("1.pdf")) == b"old"
        assert read_file(file.publish()) == PDF
    with directory.open_file("1.pdf") as abandoned:
        abandoned.write(b"partial")
    assert directory.exists("1.pdf")
    assert directory.compute_digest("1.pdf") == file.sha256 == SHA256
    assert list_file_names(location) == ["1.pdf"]


def test_find_file_locates_a_file_that_was_saved_under_a_hashed_name(location):
    documents = [build_rendered_document("A/1", b"other"), build_rendered_document("A/1")]
    saved = [document.save(f"{location}/") for document in documents]
    assert [*map(read_file, saved)] == [b"other", PDF]
    assert [document.save(location) for document in documents] == saved
    directory = open_directory("out_dir", location)
    assert (
        directory.find_file("A/1", SHA256)
        == saved[1]
        == directory.get_location(f"A_1-{SHA256[:8]}.pdf")
    )
    assert directory.find_file("A/1", "0" * 64) is None


def test_save_does_not_replace_a_concurrently_created_file(location, monkeypatch):
    store, competitor = type(open_directory("out_dir", location)._store), []
    create = store.create_file

    def create_after_competitor(*arguments):
        monkeypatch.setattr(store, "create_file", create)
        competitor.append(build_rendered_document("a", b"competitor").save(f"{location}/"))
        return create(*arguments)

    monkeypatch.setattr(store, "create_file", create_after_competitor)
    assert read_file(build_rendered_document("a").save(f"{location}/")) == PDF
    assert read_file(competitor[0]) == b"competitor"


def test_save_treats_a_url_as_a_file_only_if_it_ends_in_pdf():
    assert build_rendered_document("x").save("memory://b/mine.PDF") == "memory://b/mine.PDF"
    assert build_rendered_document("x").save("memory://b/invoices") == "memory://b/invoices/x.pdf"
    assert build_rendered_document("x").save(" MEMORY://b/\n") == "memory://b/x.pdf"
    assert build_rendered_document("x").save(f"{SERVER}/a.pdf") == "server://ann@host/out/a.pdf"


def test_save_treats_a_file_url_as_a_local_path(tmp_path):
    target = tmp_path / "my files" / "a.pdf"
    assert build_rendered_document("x").save(target.as_uri()) == target
    assert target.read_bytes() == PDF
    assert (
        build_rendered_document("x").save(f"{tmp_path.as_uri()}/new/") == tmp_path / "new" / "x.pdf"
    )


def test_save_document_to_a_url_keeps_the_file_after_a_failed_download(
    client, sandbox, remote_files
):
    document = client.render(INVOICE_ID, sample_invoice("7"), include_document=True).document
    url = client.save_document(document.id, "memory://out")
    sandbox.faults.truncate(after=True, path="*/file", times=3)
    with pytest.raises(pagr.PagrConnectionError):
        client.save_document(document.id, url)
    assert list(remote_files) == ["/out/Invoice-7.pdf"]
    assert read_file(url) == document.to_bytes()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://ann:s3cret@localhost/out", "no installed fsspec driver"),
        ("https://ann:s3cret@localhost/out/", "cannot store files"),
        ("zip://out/", "cannot store files"),
        ("simplecache::memory://out/", "of the form"),
        ("dir://out::memory://out", "of the form"),
        ("memory://out/?signature=s3cret", "of the form"),
        (Path("s3://bucket/out"), "as a str"),
        ("s3://", "no bucket"),
        ("s3://ann:s3cret@bucket/out", "in the environment"),
        ("server://ann:s3cret/x@host/out", "host or port"),
        ("file://out/a.pdf", "file:///directory"),
        ("gs://bucket/out", "pip install gcsfs"),
    ],
)
def test_save_rejects_an_unsupported_url_before_any_request(
    client_factory, url, message, monkeypatch
):
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    batch = client_factory.create_mock_client(build_envelope(build_inline_json("a"))).render_batch(
        ID, [{}]
    )
    client = client_factory.create_mock_client(lambda _: pytest.fail("a request was sent"))
    for save in (
        build_rendered_document("a").save,
        batch.save_all,
        lambda url: client.save_document(ID, url),
    ):
        with pytest.raises(pagr.PagrValueError, match=message) as caught:
            save(url)
        assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_save_without_fsspec_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(pagr.PagrValueError, match=r'pip install ".*\[storage\]" s3fs'):
        build_rendered_document("a").save("s3://bucket/")


def test_save_keeps_the_old_file_and_hides_the_password_when_an_upload_fails(
    remote_files, monkeypatch
):
    def upload_partially(self, local, remote):
        self.pipe_file(remote, PDF[:5])
        raise EOFError(f"lost {SERVER}, as ann with s3cr@t")

    url = build_rendered_document("a", b"old").save(f"{SERVER}/a.pdf")
    monkeypatch.setattr(FileServer, "put_file", upload_partially)
    directory = open_directory("out_dir", SERVER)
    for save in (
        lambda: build_rendered_document("a").save(f"{SERVER}/a.pdf"),
        directory.check_writable,
    ):
        with pytest.raises(pagr.PagrFileError, match=r"ann@host/out/.*EOFError") as caught:
            save()
        assert "s3cr" not in "".join(traceback.format_exception(caught.value)) + repr(directory)
    assert list(remote_files) == ["/out/a.pdf"]
    assert read_file(url) == b"old"


def test_directory_does_not_report_an_outage_as_a_missing_file(monkeypatch):
    def raise_connection_error(*_, **__):
        raise ConnectionError

    for method in ("info", "open"):
        monkeypatch.setattr(FileServer, method, raise_connection_error)
    directory = open_directory("out_dir", SERVER)
    for query in (
        directory.exists,
        directory.compute_digest,
        lambda name: directory.find_file(name, SHA256),
    ):
        with pytest.raises(pagr.PagrFileError):
            query("1.pdf")


def test_save_propagates_an_exception_from_a_signal_handler(location, monkeypatch):
    def raise_timeout(*_):
        raise TimeoutError

    def send_signal(*_, **__):
        signal.raise_signal(signal.SIGUSR1)

    monkeypatch.setattr(os, "link", send_signal)
    monkeypatch.setattr(MemoryFileSystem, "_open", send_signal)
    previous = signal.signal(signal.SIGUSR1, raise_timeout)
    try:
        with pytest.raises(TimeoutError):
            build_rendered_document("a").save(f"{location}/")
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert list_file_names(location) == []


def test_asave_does_not_block_the_event_loop(client_factory, monkeypatch):
    batch = client_factory.create_mock_client(
        build_envelope(build_inline_json("a"), build_inline_json("a", index=1))
    ).render_batch(ID, [{}, {}])
    pipe_file = MemoryFileSystem.pipe_file

    async def main():
        def pipe_after_loop_iteration(*arguments, **options):
            loop_has_run = threading.Event()
            loop.call_soon_threadsafe(loop_has_run.set)
            assert loop_has_run.wait(5)
            pipe_file(*arguments, **options)

        loop = asyncio.get_running_loop()
        monkeypatch.setattr(MemoryFileSystem, "pipe_file", pipe_after_loop_iteration)
        return [
            await batch[0].document.asave("memory://b.pdf/"),
            *await batch.asave_all("memory://c"),
        ]

    assert asyncio.run(main()) == ["memory://b.pdf/a.pdf", "memory://c/a.pdf", "memory://c/2-a.pdf"]
