import json
import tracemalloc

import pytest

from pagr._cli import json_reader
from pagr._cli.output import CommandError
from pagr._cli.rows import InputOptions, load_rows

FIRST, SECOND = '{"Id": "ø\u2028", "x": [1.10, false, "\\u00e9\\""]}', '{"Id": 2}'


@pytest.fixture
def read_content(tmp_path):
    def read_content(content):
        path = tmp_path / "rows"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [(row.line, row.text) for row in json_reader.read_objects(str(path))]

    return read_content


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (f"{FIRST}\n{SECOND}\n", (1, 2)),
        (f"{FIRST}\r\n{SECOND}", (1, 2)),
        (f"{FIRST}\r{SECOND}\r", (1, 2)),
        (f"\ufeff{FIRST}\n\ufeff{SECOND}\n", (1, 2)),
        (f"\n{FIRST} \n \t\n{SECOND}\n\n", (2, 4)),
        (f"[{FIRST},{SECOND}]", (1, 1)),
        (f"[\n  {FIRST},\n  {SECOND}\n]\n", (2, 3)),
    ],
)
def test_read_objects_accepts_any_line_ending_and_layout(read_content, monkeypatch, content, lines):
    for size in (*range(1, 50), 65536):  # A chunk can end anywhere.
        monkeypatch.setattr(json_reader, "_CHUNK_SIZE", size)
        assert read_content(content) == list(zip(lines, (FIRST, SECOND), strict=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "contains no JSON object"),
        ("[]", "contains no JSON object"),
        (f"{SECOND}\n{FIRST}".encode("cp1252", "ignore"), "line 2: this is not UTF-8"),
        (SECOND.encode("utf-16"), "line 1: this is not UTF-8"),
        (SECOND.encode("utf-16-le"), "line 1: this is not UTF-8"),
        (f'{SECOND}\n{{"Id": 3', "line 2: the file ends inside"),
        (f'{SECOND}\n{{"Id": 3,\n{SECOND}\n', "line 3: the object from line 2 is not valid JSON"),
        (f'{{"Id": "3\n{SECOND}', "line 1: .* the line ends inside a string"),
        ('{\n"Id": 3,\n}', "line [23]: .* comma"),
        ("Id,Total\n1,2", "name ends in .csv"),
        ("{'Id': 3}", "straight double quotes"),
        (f"// note\n{SECOND}", "line 1: .* no comments"),
        (f"```json\n{SECOND}\n```", "code fence"),
        (f"[{SECOND},\n", "line 2: expected a JSON object, but the file ends"),
        (f"[{SECOND}\n{SECOND}]", "line 2: expected ',' or ']'"),
        (f"{SECOND}\n7", "line 2: expected a JSON object"),
        (f'{SECOND}\n{{"Total": NaN}}', "line 2: JSON has no NaN"),
        ('{"Total": 1, "Total": 2}', "the field 'Total' twice"),
        ('{"a":' * 33 + "1" + "}" * 33, "nested"),
        ('{"a":' * 100_000, "nested"),
        ('{"a": ' + "1" * 5000 + "}", "too many digits"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_read_objects_reports_the_line_of_an_error(read_content, content, message):
    with pytest.raises((CommandError, ValueError), match=message):
        read_content(content)


def test_read_objects_rejects_an_oversized_object_before_its_end(read_content, monkeypatch):
    monkeypatch.setattr(json_reader, "MAX_DOCUMENT_BYTES", 100_000)
    with pytest.raises(CommandError, match="line 1: the object is larger"):
        read_content(b'{"a": "' + b"x" * 1_000_000 + b"\xff")


def test_load_rows_keeps_json_documents_out_of_memory(tmp_path):
    path = tmp_path / "rows.json"
    path.write_text(json.dumps([{"Id": n, "Text": "x" * 20_000} for n in range(500)]))
    tracemalloc.start()
    try:
        with load_rows(InputOptions(path=str(path), key_fields=["Id"]), dict) as rows:
            keys = [row.key for row in rows]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert keys == [str(n) for n in range(500)]
    assert peak < path.stat().st_size / 10
    assert rows.describe_location(2) == "line 1, object 3"
