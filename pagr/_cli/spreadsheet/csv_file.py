"""Reads a CSV or TSV file."""

import codecs
import contextlib
import csv
import io
import itertools
from collections.abc import Iterator, Sequence

from pagr._cli.output import CommandError
from pagr._cli.spreadsheet.sheet import (
    MAX_HEADER_ROW,
    Sheet,
    build_missing_header_error,
    check_rows_above_header,
    find_header_index,
)

MAX_FILE_BYTES = 50_000_000
_DELIMITERS = ",;\t|"


def read_sheet(path: str, key_fields: Sequence[str], encoding: str) -> Sheet:
    # StringIO converts every kind of line ending, also inside a cell.
    file = io.StringIO(_read_text(path, encoding), newline=None)
    candidates = []
    for delimiter in _DELIMITERS:
        first_rows = _read_first_rows(file, delimiter, MAX_HEADER_ROW)
        if (index := find_header_index(first_rows, key_fields)) is not None:
            candidates.append((delimiter, first_rows[: index + 1]))
    if not candidates:
        raise build_missing_header_error(path, key_fields)
    # The delimiter is the one that splits the header into the most columns.
    delimiter, first_rows = max(candidates, key=lambda candidate: len(candidate[1][-1]))
    *skipped_rows, header = _read_first_rows(file, delimiter, len(first_rows))
    rows = _iter_rows(file, path=path, delimiter=delimiter, previous_row_number=len(first_rows))
    sheet = Sheet(name=path, header_row_number=len(first_rows), header=header, rows=rows)
    check_rows_above_header(sheet, skipped_rows)
    return sheet


def _read_text(path: str, encoding: str) -> str:
    with open(path, "rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise CommandError(
            f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it, or use JSON Lines"
        )
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig") and _is_non_ascii_utf8(content):
        # A single-byte encoding accepts these bytes, and would turn `é` into `Ã©`.
        raise CommandError(f"{path} is UTF-8 text, not {encoding}. Omit --encoding")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise CommandError(
            f"{path}, line {line}: this is not {encoding} text. Save the file as 'CSV UTF-8', "
            "or pass its encoding, such as --encoding cp1252 or --encoding utf-16",
            line=line,
        ) from None
    if not text or text.isspace():
        raise CommandError(f"{path} is empty")
    return text


def _is_non_ascii_utf8(content: bytes) -> bool:
    try:
        return not content.decode().isascii()
    except UnicodeDecodeError:
        return False


def _read_first_rows(file: io.StringIO, delimiter: str, row_count: int) -> list[list[str]]:
    file.seek(0)
    rows = list[list[str]]()
    # With a wrong delimiter, a quotation mark can make a cell exceed the reader's size limit.
    with contextlib.suppress(csv.Error):
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        rows.extend(itertools.islice(reader, row_count))
    return rows


def _iter_rows(
    file: io.StringIO, *, path: str, delimiter: str, previous_row_number: int
) -> Iterator[list[str]]:
    try:
        for row in csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            previous_row_number += 1
    except csv.Error as error:
        row_number = previous_row_number + 1
        raise CommandError(
            f"{path}, row {row_number}: invalid CSV ({error}). Check its quotation marks",
            line=row_number,
        ) from None
