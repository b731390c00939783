"""A table with a header, independent of its file format."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, time, timedelta

import attrs

from pagr._cli.output import CommandError

# The header may follow a title or the details of an export, but must be within this many rows.
MAX_HEADER_ROW = 50


@attrs.frozen
class FormattedNumber:
    """A number whose format changes what it means, such as `0%` or `00000`."""

    value: float
    number_format: str


@attrs.frozen
class MergedCell:
    """A cell that is merged with the cell above it. `value` is the value of that cell."""

    value: Cell


type Cell = str | float | date | time | timedelta | FormattedNumber | MergedCell


@attrs.frozen
class Sheet:
    name: str
    header_row_number: int
    header: Sequence[Cell]
    # The rows below the header, including empty ones. A row may be shorter or longer than it.
    rows: Iterable[Sequence[Cell]]

    def build_error(self, row_number: int, problem: str) -> CommandError:
        return CommandError(f"{self.name}, row {row_number}: {problem}", line=row_number)

    def build_cell_error(self, row_number: int, column_index: int, problem: str) -> CommandError:
        cell = format_cell_reference(row_number, column_index)
        header = str(self.header[column_index]).strip()[:80]
        location = f"cell {cell} ({header})" if header else f"cell {cell}"
        return CommandError(f"{self.name}, {location}: {problem}", line=row_number, cell=cell)


def format_cell_reference(row_number: int, column_index: int) -> str:
    """Return a reference such as `AB12`. `column_index` counts from 0."""
    letters = ""
    while column_index >= 0:
        column_index, letter_index = divmod(column_index, 26)
        letters = chr(ord("A") + letter_index) + letters
        column_index -= 1
    return f"{letters}{row_number}"


def normalize_field_name(name: str) -> str:
    """Return the same text for `DueDate`, `due date` and `due_date`."""
    return re.sub(r"[\s_-]|\[\]", "", unicodedata.normalize("NFC", name)).casefold()


def count_filled_cells(row: Sequence[Cell]) -> int:
    return sum(not isinstance(cell, str) or bool(cell.strip()) for cell in row)


def find_header_index(rows: Sequence[Sequence[Cell]], key_fields: Sequence[str]) -> int | None:
    """Return the index of the widest row that names every key field. A title may name one too."""
    key_names = set(map(normalize_field_name, key_fields))
    candidates = [
        index
        for index, row in enumerate(rows[:MAX_HEADER_ROW])
        if key_names <= {normalize_field_name(cell) for cell in row if isinstance(cell, str)}
    ]
    return max(candidates, key=lambda index: count_filled_cells(rows[index]), default=None)


def check_rows_above_header(sheet: Sheet, rows: Sequence[Sequence[Cell]]) -> None:
    """Raise if a skipped row may be data, as when the header was sorted with the other rows."""
    # Export details, such as `Period,January`, are as wide as a table of two columns.
    min_cell_count = max(count_filled_cells(sheet.header) * 2 // 3 + 1, 3)
    for row_number, row in enumerate(rows, 1):
        if count_filled_cells(row) >= min_cell_count:
            raise sheet.build_error(
                row_number,
                f"this row looks like data, but the header is in row {sheet.header_row_number}. "
                "Move it below the header, or delete it",
            )


def build_missing_header_error(name: str, key_fields: Sequence[str]) -> CommandError:
    return CommandError(
        f"{name}: none of the first {MAX_HEADER_ROW} rows is a header with a column for "
        + " and ".join(f"--key {field!r}" for field in key_fields)
    )
