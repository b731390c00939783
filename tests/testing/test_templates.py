"""The sandbox's templates: versions, required fields and exported files."""

import json
from uuid import UUID

import pytest

from pagr.testing import INVOICE_ID
from tests.testing.api import TEMPLATE_PATH, fetch_json

LETTER_ID = "3f2504e0-4f89-11d3-9a0c-0305e82c3301"
LETTER = {
    "To": {"Name": "Müller", "Note": None},
    "Lines": [{"Amount": 1140.5, "Discount": 5}, {"Amount": 2}],
    "Tags": [],
    "No. of copies": 1,
}
EXPORT = {
    "id": LETTER_ID,
    "name": "Letter",
    "versionNumber": 3,
    "documentNameTemplate": "Letter {{To.Name}}{{IdempotencyToken}}",
    "sampleData": LETTER | {"IdempotencyToken": ""},
}


@pytest.fixture
def export_path(tmp_path):
    path = tmp_path / "letter.json"
    path.write_text(json.dumps(EXPORT, ensure_ascii=False), encoding="utf-8")
    return path


def find_missing_fields(service, template_id, data):
    validation = fetch_json(service, f"/render/{template_id}/validate", {"documents": [data]})
    return [issue["elementId"] for issue in validation["issues"]]


def test_set_name_pattern_changes_one_version_and_its_updated_at(service):
    service.add_version(INVOICE_ID, published=False)
    service.advance(5)
    service.set_name_pattern(INVOICE_ID, "published")
    service.advance(5)
    service.set_name_pattern(str(INVOICE_ID), "draft", version=2)
    versions = fetch_json(service, f"{TEMPLATE_PATH}/versions")["items"]
    assert [version["documentNameTemplate"] for version in versions] == ["published", "draft"]
    assert [version["updatedAt"][17:19] for version in versions] == ["05", "10"]
    with pytest.raises(KeyError, match="no version 3"):
        service.set_name_pattern(INVOICE_ID, "x", version=3)


@pytest.mark.parametrize("prefix", ["{" * 200_000, "{{" + " " * 200_000], ids=["braces", "spaces"])
def test_render_keeps_a_long_unclosed_placeholder_as_text(service, prefix):
    template_id = service.add_template(name_pattern=prefix + "{{ Number }}")
    envelope = fetch_json(service, f"/render/{template_id}", {"documents": [{"Number": 7}]})
    assert envelope["documents"][0]["documentName"] == prefix + "7"


def test_get_template_reports_the_newest_published_version(service):
    service.add_version(INVOICE_ID, published=False)
    draft_id = service.add_template(published=False)
    assert fetch_json(service, TEMPLATE_PATH)["latestVersionNumber"] == 1
    assert fetch_json(service, f"/templates/{draft_id}")["latestVersionNumber"] is None
    rejection = fetch_json(service, f"/render/{draft_id}", {"documents": [{}]})
    assert rejection["error"]["code"] == "NoPublishedVersion"


@pytest.mark.parametrize(
    ("field", "lines", "is_missing"),
    [
        ("Lines.Price", {"Price": 0}, False),
        ("Lines.Price", {}, True),
        ("Lines.Price", {"Price": None}, True),
        ("Lines[].Price", [{"Price": 0}, {"Price": 1}], False),
        ("Lines[].Price", [], False),
        ("Lines[].Price", [{"Price": 1}, {}], True),
        ("Lines[].Price", [1], True),
        ("Lines[].Price", {"Price": 1}, True),
        ("Lines[].Price", None, True),
        ("Lines[].Tax[].Rate.Code", [{"Tax": [{"Rate": {"Code": "A"}}]}], False),
        ("Lines[].Tax[].Rate.Code", [{"Tax": [{"Rate": {}}]}], True),
    ],
)
def test_add_template_requires_nested_fields_and_fields_of_items(service, field, lines, is_missing):
    template_id = service.add_template(required=[field])
    assert find_missing_fields(service, template_id, {"Lines": lines}) == [field] * is_missing


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_template_keeps_the_id_version_pattern_and_sample(service, export_path, encoding):
    # A redirection in Windows PowerShell writes UTF-16.
    export_path.write_text(export_path.read_text(encoding="utf-8"), encoding=encoding)
    assert service.load_template(export_path) == UUID(LETTER_ID)
    version = fetch_json(service, f"/templates/{LETTER_ID}/versions/latest")
    assert json.loads(version["sampleData"]) == EXPORT["sampleData"]
    envelope = fetch_json(service, f"/render/{LETTER_ID}/versions/3", {"documents": [LETTER]})
    assert envelope["documents"][0]["documentName"] == "Letter Müller"
    assert service.add_version(LETTER_ID) == 4


@pytest.mark.parametrize(
    ("changes", "expected_fields"),
    [
        ({"To": {"Nmae": "A"}}, ["To.Name"]),
        ({"To": "A"}, ["To.Name"]),
        ({"Lines": [{"Amount": 1}, {"amount": 1}]}, ["Lines[].Amount"]),
        ({"To": {"Name": "A"}, "Lines": [{"Amount": 1}]}, []),
        ({"To": {"Name": None}, "Lines": [], "Unknown": 1}, []),
    ],
)
def test_load_template_reports_a_misspelt_field(service, export_path, changes, expected_fields):
    template_id = service.load_template(export_path)
    assert find_missing_fields(service, template_id, LETTER | changes) == expected_fields


def test_load_template_requires_each_top_level_field_except_the_token(service, export_path):
    missing_fields = find_missing_fields(service, service.load_template(export_path), {})
    assert missing_fields == ["To.Name", "Lines[].Amount", "Tags", "No. of copies"]


@pytest.mark.parametrize("sample_data", [None, {}])
def test_load_template_without_sample_data_requires_nothing(service, export_path, sample_data):
    export_path.write_text(json.dumps(EXPORT | {"sampleData": sample_data}))
    assert find_missing_fields(service, service.load_template(export_path), {}) == []


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "Expecting value"),
        ("[]", "expected a JSON object, got list"),
        (json.dumps(LETTER), "id is missing"),
        (json.dumps(EXPORT | {"id": "7"}), "id must be a UUID, got '7'"),
        (
            json.dumps(EXPORT | {"sampleData": "{}"}),
            "sampleData must be an object or null, got str",
        ),
    ],
)
def test_load_template_rejects_other_files(service, export_path, content, reason):
    export_path.write_text(content)
    with pytest.raises(ValueError, match=f"letter.json' is not a file from .*: {reason}"):
        service.load_template(export_path)
