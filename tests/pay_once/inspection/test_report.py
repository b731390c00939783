import csv
import json

import pytest

import pagr
from pagr.testing import TEST_KEY
from tests.samples import build_invoices


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_report_totals_separate_charged_from_reused_documents(render_many, server, tmp_path):
    server.render_time = 2
    render_many(build_invoices(1))
    report = render_many([{"Number": "bad"}, *build_invoices(3)])
    assert [entry.key for entry in report.entries] == ["bad", "0", "1", "2"]
    assert (report.charged, report.charged_pages, report.pages) == (2, 2, 3)
    assert report.render_seconds == pytest.approx(sum(e.render_seconds for e in report.rendered))
    assert str(report).endswith("\ncharged for 2 documents, 2 pages")
    as_json = json.loads(json.dumps(report.to_dict()))
    assert (as_json["ok"], as_json["charged"], as_json["counts"]["rejected"]) == (False, 2, 1)
    assert as_json["entries"][0]["issues"][0]["type"] == "MissingBinding"
    assert as_json["entries"][2]["document_id"] == str(server.charged_ids[1])
    lines = read(report.write_csv(tmp_path / "report.csv"))
    assert [line["charged"] for line in lines] == ["no", "no", "yes", "yes"]
    assert (lines[2]["document_id"], lines[2]["pages"]) == (str(server.charged_ids[1]), "1")


def test_report_prints_no_total_if_nothing_was_charged(render_many, server):
    assert "charged" not in str(
        render_many(build_invoices(1), client=server.create_client(TEST_KEY))
    )


def test_report_shows_an_uncertain_charge_as_unknown(tmp_path):
    report = pagr.RunReport(
        rendered=[pagr.RunEntry("a", 0, "rendered", charged=True, pages=1)],
        uncertain=[pagr.RunEntry("b", 1, "uncertain", charged=None)],
    )
    assert str(report).endswith("1 document, 1 page, and perhaps for 1 uncertain row")
    assert read(report.write_csv(tmp_path / "r.csv"))[1]["charged"] == "unknown"


def test_write_csv_writes_convertible_text_as_a_string_formula(tmp_path):
    changed = [
        "=1+1",
        "007",
        "2027-01",
        "-7",
        "@A1",
        "true",
        "MAR1",
        "Dec 2027",
        "Sat 1/2",
        "EUR 5",
    ]
    cells = {key: f'="{key}"' for key in changed}
    cells |= {key: key for key in ("INV-7", "Müller", "東京", 'a"b;c,d', "Marketing plan 2")}
    cells |= {'="x"': '="=""x"""', "1\n2": '="1"&CHAR(10)&"2"'}
    cells["1" * 121] = f'="{"1" * 120}"&"1"'
    entries = [pagr.RunEntry(key, index, "rejected", key) for index, key in enumerate(cells)]
    path = pagr.RunReport(rejected=entries).write_csv(tmp_path / "report.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert [(line["key"], line["reason"]) for line in read(path)] == [
        (c, c) for c in cells.values()
    ]


def test_write_csv_keeps_the_old_file_after_a_failed_write(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "report.csv").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(pagr.PagrFileError, match="No space"):
        pagr.RunReport().write_csv(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
