"""Reads one worksheet of an .xlsx file."""

import zipfile
import zlib
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from pagr._cli.output import CommandError
from pagr._cli.spreadsheet import xlsx_metadata
from pagr._cli.spreadsheet.sheet import (
    MAX_HEADER_ROW,
    FormattedNumber,
    MergedCell,
    Sheet,
    build_missing_header_error,
    check_rows_above_header,
    count_filled_cells,
    find_header_index,
    format_cell_reference,
)

MAX_UNZIPPED_BYTES = 250_000_000
MAX_CELL_COUNT = 5_000_000

_READ_ERRORS = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    KeyError,
    OverflowError,  # A large number in a cell that is formatted as a duration.
)


def read_sheet(path: str, key_fields: Sequence[str], sheet_name: str | None) -> Sheet:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
                raise CommandError(
                    f"{path} is larger than {MAX_UNZIPPED_BYTES // 10**6} MB when unzipped. "
                    "Split it, or use JSON Lines"
                )
            with calamine.load_workbook(path) as workbook:
                worksheet, header_index = _select_worksheet(
                    workbook, archive, path=path, key_fields=key_fields, sheet_name=sheet_name
                )
            metadata = xlsx_metadata.read_metadata(archive, worksheet.name)
        rows: list[list[Any]] = worksheet.to_python(skip_empty_area=False, preserve_errors=True)
    except _READ_ERRORS as error:
        raise CommandError(
            f"cannot read {path} as a workbook ({error}). Save it as .xlsx, with no password"
        ) from None

    sheet = Sheet(
        name=f"{path}, sheet {worksheet.name!r}",
        header_row_number=header_index + 1,
        header=rows[header_index],
        rows=rows[header_index + 1 :],
    )
    check_rows_above_header(sheet, rows[:header_index])
    _normalize_special_values(sheet, rows)
    _apply_metadata(sheet, rows, metadata)
    for merged_range in worksheet.merged_cell_ranges:
        _fill_merged_range(sheet, rows, merged_range)
    return sheet


def _select_worksheet(
    workbook: calamine.CalamineWorkbook,
    archive: zipfile.ZipFile,
    *,
    path: str,
    key_fields: Sequence[str],
    sheet_name: str | None,
) -> tuple[calamine.CalamineSheet, int]:
    """Return the worksheet `sheet_name`, or the only visible one, and its header's index."""
    sheets = [s for s in workbook.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if sheet_name is None:
        names = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
    elif not (names := [s.name for s in sheets if s.name.casefold() == sheet_name.casefold()]):
        available = ", ".join(repr(s.name) for s in sheets)
        raise CommandError(f"{path} has no --sheet {sheet_name!r}. Its sheets are {available}")

    matches = []
    for name in names:
        # calamine allocates every cell up to the last one, so one stray value can take gigabytes.
        if _exceeds_cell_limit(xlsx_metadata.read_declared_extent(archive, name)):
            _check_extent(f"{path}, sheet {name!r}", xlsx_metadata.scan_extent(archive, name))
        worksheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        _check_extent(f"{path}, sheet {name!r}", worksheet.end or (0, 0))
        first_rows = worksheet.to_python(skip_empty_area=False, nrows=MAX_HEADER_ROW)
        if (header_index := find_header_index(first_rows, key_fields)) is not None:
            matches.append((worksheet, header_index))
    if not matches:
        raise build_missing_header_error(f"{path}, sheet {', '.join(map(repr, names))}", key_fields)
    if len(matches) > 1:
        choices = ", ".join(repr(worksheet.name) for worksheet, _ in matches)
        raise CommandError(f"{path} has several sheets of rows: {choices}. Pass --sheet NAME")
    return matches[0]


def _exceeds_cell_limit(last_cell: tuple[int, int]) -> bool:
    return (last_cell[0] + 1) * (last_cell[1] + 1) > MAX_CELL_COUNT


def _check_extent(sheet_label: str, last_cell: tuple[int, int]) -> None:
    if _exceeds_cell_limit(last_cell):
        raise CommandError(
            f"{sheet_label} extends to cell {format_cell_reference(last_cell[0] + 1, last_cell[1])}"
            f", which is more than {MAX_CELL_COUNT:,} cells. Delete stray cells, or split the file"
        )


def _normalize_special_values(sheet: Sheet, rows: list[list[Any]]) -> None:
    """Raise for an error value, and replace each boolean with its text in a CSV file."""
    special_types = {bool, calamine.CellError}
    for row_number, row in enumerate(rows, 1):
        if row_number < sheet.header_row_number or special_types.isdisjoint(map(type, row)):
            continue
        for index, cell in enumerate(row):
            if isinstance(cell, calamine.CellError):
                raise sheet.build_cell_error(row_number, index, "its formula results in an error")
            if isinstance(cell, bool):
                row[index] = str(cell).upper()


def _apply_metadata(sheet: Sheet, rows: list[list[Any]], metadata: xlsx_metadata.Metadata) -> None:
    for row_index in metadata.hidden_rows:
        if sheet.header_row_number <= row_index < len(rows) and count_filled_cells(rows[row_index]):
            raise sheet.build_error(
                row_index + 1,
                "this row is hidden or filtered out. Show it to render it, or else delete it",
            )
    for row_index, column_index, number_format in metadata.formatted_cells:
        if row_index < len(rows) and column_index < len(rows[row_index]):
            value = rows[row_index][column_index]
            if isinstance(value, float):
                rows[row_index][column_index] = FormattedNumber(value, number_format)
    for row_index, column_index in metadata.uncalculated_cells:
        if row_index >= sheet.header_row_number and column_index < len(sheet.header):
            raise sheet.build_cell_error(
                row_index + 1,
                column_index,
                "its formula has no calculated value. Recalculate the file in a spreadsheet "
                "program, and save it",
            )


def _fill_merged_range(
    sheet: Sheet, rows: list[list[Any]], merged_range: tuple[tuple[int, int], tuple[int, int]]
) -> None:
    """A merged range stores its value in the first cell only. Copy it to the cells below."""
    (top, left), (bottom, right) = merged_range
    if not (sheet.header_row_number <= top < len(rows) and left < len(sheet.header)):
        return
    if (value := rows[top][left]) == "":
        return
    if left != right:
        raise sheet.build_cell_error(top + 1, left, "it is merged across columns. Unmerge it")
    for row in rows[top + 1 : bottom + 1]:
        row[left] = MergedCell(value)
