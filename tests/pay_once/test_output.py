"""The files in `out_dir`, and the locations that a journal or a directory may have."""

import errno
import os
import traceback

import pytest

import pagr
from pagr.testing import INVOICE_ID, TEST_KEY, sample_invoice
from tests.pay_once import in_process
from tests.pay_once.in_process import assert_each_paid_once, get_keys
from tests.samples import build_invoices

server, client = in_process.server, in_process.client


def test_render_many_does_not_pay_for_saved_files_with_the_wrong_journal(
    render_many, server, tmp_path, monkeypatch, without_token
):
    for directory, count in (("first", 2), ("second", 3)):
        (tmp_path / directory).mkdir()
        monkeypatch.chdir(tmp_path / directory)
        report = render_many(
            build_invoices(count), journal="journal.db", client=server.create_client()
        )
    assert (get_keys(report.rejected), get_keys(report.rendered)) == (["0", "1"], ["2"])
    assert "this journal has not paid for this key" in report.rejected[0].reason
    assert len(server.charged_ids) == 3


@pytest.mark.parametrize("first_run", ["saved", "not saved"])
def test_render_many_keeps_a_file_that_the_user_has_changed(
    render_many, server, tmp_path, first_run
):
    render_many(build_invoices(1), **{} if first_run == "saved" else {"out_dir": None})
    (path := tmp_path / "out/0.pdf").parent.mkdir(exist_ok=True)
    path.write_bytes(b"%PDF signed")
    for _ in range(2):
        report = render_many(build_invoices(1))
        assert [(entry.path, entry.file_differs) for entry in report.rendered] == [(path, True)]
    assert "differs" in str(report)
    assert path.read_bytes() == b"%PDF signed"
    assert server.ledger.count("GET", "*/file") == (first_run == "not saved")


def test_render_many_shares_out_dir_between_test_and_production_keys(
    render_many, client, server, tmp_path
):
    def render_with_test_key():
        server.faults.rename(lambda name: f"{name} watermarked")
        assert render_many(build_invoices(1, start=1), client=server.create_client(TEST_KEY)).ok
        server.faults.clear()

    render_with_test_key()
    assert_each_paid_once(render_many(build_invoices(1, start=1)), server, 1)
    render_with_test_key()
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert files.pop("1.pdf") == client.download_document(server.charged_ids[0])
    assert list(files) == ["1.test.pdf"]
    assert b"watermarked" in files["1.test.pdf"]


def test_render_many_file_name_depends_only_on_the_key(render_many, client, server, tmp_path):
    rows = [sample_invoice(number) for number in ("A/1", "A_1", "-7", "7", "7.pdf", "../7")]
    reports = [render_many(rows), render_many(rows[::-1], out_dir=tmp_path / "reversed")]
    forwards, backwards = ({e.key: e.path.name for e in report.rendered} for report in reports)
    assert forwards == backwards
    assert len(set(forwards.values())) == len(server.charged_ids) == 6
    assert (forwards["A_1"], forwards["7"]) == ("A_1.pdf", "7.pdf")
    for entry in reports[0].rendered:
        assert entry.path.parent == tmp_path / "out"
        assert entry.path.read_bytes() == client.download_document(entry.document_id)


def test_render_many_does_not_replace_the_file_of_another_key(render_many, tmp_path):
    """As on a disk that ignores case, where two keys can have one file."""
    first, second = render_many(build_invoices(2)).rendered
    second.path.write_bytes(content := first.path.read_bytes())
    (entry,) = render_many(build_invoices(2)).pending
    assert "file of key '0'" in entry.reason
    assert second.path.read_bytes() == content


@pytest.mark.parametrize(
    "location",
    [
        {"journal": "mysql://localhost/billing"},
        {"journal": ":memory:"},
        {"journal": "file::memory:?cache=shared"},
        {"journal": ""},
        {"out_dir": "nosuchstore://bucket/invoices"},
    ],
    ids=str,
)
def test_render_many_rejects_an_unsupported_location_before_any_charge(
    render_many, server, tmp_path, monkeypatch, location
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(pagr.PagrValueError, match=next(iter(location))):
        render_many(build_invoices(1), **{"out_dir": None} | location)
    assert server.ledger.count() == 0
    assert list(tmp_path.iterdir()) == []


def test_save_rejects_an_unsupported_url(render_once, tmp_path, monkeypatch):
    document = render_once(include_document=True).document
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    with pytest.raises(pagr.PagrValueError):
        document.save("nosuchstore://bucket/1.pdf")
    assert list((tmp_path / "here").iterdir()) == []


def test_render_many_rejects_an_unwritable_out_dir_before_any_charge(render_many, server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(pagr.PagrError):
        render_many(build_invoices(1), out_dir=tmp_path / "file" / "out")
    assert server.charged_ids == []


def test_render_many_detects_a_full_disk_before_any_charge(render_many, server, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(pagr.PagrFileError, match="No space left"):
        render_many(build_invoices(1))
    assert server.charged_ids == []


@pytest.mark.parametrize("when", ["before the call", "before the download"])
def test_render_once_returns_not_ok_for_a_purged_pdf(render_once, server, when):
    document_id = render_once().document.id
    if when == "before the call":
        server.purge(document_id)
    else:
        server.before("GET", "*/file", lambda: server.purge(document_id))
    result = render_once(include_document=when == "before the download")
    assert not result.ok
    assert "new key" in result.message
    assert len(server.charged_ids) == 1


def test_render_many_reports_a_purged_row_as_final(render_many, server):
    render_many(build_invoices(1), out_dir=None)
    server.purge(server.charged_ids[0])
    report = render_many(build_invoices(1))
    assert not report.ok
    assert not report.pending
    assert "new key" in report.purged[0].reason
    server.add_version(INVOICE_ID)
    assert render_many(build_invoices(1, start=1)).version == 2
    assert len(server.charged_ids) == 2


def test_render_many_reports_a_purged_row_with_a_saved_file_as_rendered(render_many, server):
    render_many(build_invoices(1))
    server.purge(server.charged_ids[0])
    assert_each_paid_once(render_many(build_invoices(1)), server, 1)


def test_render_many_leaves_a_failed_download_pending(render_many, server):
    server.lose_response()
    server.faults.fail(500, path="*/file", times=3)
    (entry,) = render_many(build_invoices(1)).pending
    assert entry.charged
    assert "paid for" in entry.reason
    assert_each_paid_once(render_many(build_invoices(1)), server, 1)


@pytest.mark.parametrize("argument", ["journal", "out_dir"])
def test_render_many_keeps_a_url_password_out_of_frames(render_many, argument):
    with pytest.raises(pagr.PagrValueError) as caught:
        render_many([], **{argument: "nowhere://user:hunter2@localhost/x"})
    frames = [frame for frame, _ in traceback.walk_tb(caught.value.__traceback__)]
    own = [frame.f_locals for frame in frames if frame.f_globals["__name__"].startswith("pagr")]
    assert own
    assert "hunter2" not in repr([own, caught.value])


def test_render_many_does_not_pay_again_for_a_deleted_document(render_many, server):
    (entry,) = render_many(build_invoices(1), out_dir=None).rendered
    server.delete_document(entry.document_id)
    assert "new key" in render_many(build_invoices(1)).pending[0].reason
    assert len(server.charged_ids) == 1
