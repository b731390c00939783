"""Uploads to Azure and Google Cloud, on in-memory fakes of adlfs 2026.8 and gcsfs 2026.12."""

import mimetypes
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import pagr
from pagr._storage.directory import open_directory
from tests.samples import PDF


class FakeObjectStore(MemoryFileSystem):
    cachable = False

    def __init__(self, loop):
        super().__init__()
        self.loop = loop

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.rpartition("://")[2])

    def put_object(self, path, content, mode="overwrite", **metadata):
        self.pipe_file(path, content, mode=mode)
        self.store[path].metadata = metadata


class FakeAzure(FakeObjectStore):
    def put_file(self, lpath, rpath, mode, content_settings=None):
        content_type = (content_settings or {}).get("content_type", "application/octet-stream")
        self.put_object(rpath, Path(lpath).read_bytes(), mode, content_type=content_type)


class FakeGoogle(FakeObjectStore):
    """In the bucket named "zonal", an upload replaces the object as soon as it starts."""

    finalize_on_close = None
    is_failing = False

    async def _should_use_grpc_write_path(self, bucket):
        return bucket == "zonal"

    def put_file(self, lpath, rpath, mode="overwrite", finalize_on_close=False):
        is_zonal = rpath.startswith("/zonal/")
        if self.is_failing:
            if is_zonal:
                self.put_object(rpath, b"%P", mode)
            raise ConnectionError
        self.put_object(
            rpath,
            Path(lpath).read_bytes(),
            mode,
            content_type=mimetypes.guess_file_type(lpath)[0],
            is_finalized=finalize_on_close or not is_zonal,
        )

    def mv_file(self, path1, path2):
        self.store[path2] = self.store.pop(path1)


@pytest.fixture(autouse=True)
def objects(monkeypatch):
    registry = fsspec.register_implementation.__globals__["_registry"]
    monkeypatch.setitem(registry, "az", FakeAzure)
    monkeypatch.setitem(registry, "gs", FakeGoogle)
    monkeypatch.setattr(FakeObjectStore, "store", {})
    return FakeObjectStore.store


def save_pdf(url, content=PDF):
    return pagr.PdfDocument(document_name="Invoice", content=content).save(url)


@pytest.mark.parametrize("url", ["az://c/a.pdf", "az://c/", "gs://standard/", "gs://zonal/"])
def test_save_sets_the_pdf_content_type(objects, url):
    save_pdf(url)
    assert [file.metadata["content_type"] for file in objects.values()] == ["application/pdf"]


def test_write_file_sets_the_content_type_of_a_csv_report(objects):
    open_directory("path", "az://c").write_file("report.csv", b"key")
    assert objects["/c/report.csv"].metadata["content_type"] == "text/csv"


@pytest.mark.parametrize("has_bucket_query", [True, False])
@pytest.mark.parametrize("file_name", ["old.pdf", "new.pdf", ""])
def test_save_to_a_zonal_bucket_changes_nothing_when_the_upload_fails(
    objects, monkeypatch, file_name, has_bucket_query
):
    if not has_bucket_query:
        monkeypatch.delattr(FakeGoogle, "_should_use_grpc_write_path")
    save_pdf("gs://zonal/old.pdf", b"old")
    monkeypatch.setattr(FakeGoogle, "is_failing", True)
    with pytest.raises(pagr.PagrFileError, match="ConnectionError"):
        save_pdf(f"gs://zonal/{file_name}")
    assert {path: file.getvalue() for path, file in objects.items()} == {"/zonal/old.pdf": b"old"}


def test_save_to_a_zonal_bucket_finalizes_the_object(objects):
    save_pdf("gs://zonal/a.pdf")
    assert objects["/zonal/a.pdf"].metadata["is_finalized"]


def test_save_adds_a_hash_to_the_name_only_in_a_zonal_bucket():
    assert save_pdf("gs://standard/") == "gs://standard/Invoice.pdf"
    assert save_pdf("gs://zonal/").startswith("gs://zonal/Invoice-")
