"""Detects a row of totals, which would otherwise be rendered and charged as a document."""

import contextlib
import re
from collections.abc import Sequence
from decimal import Decimal

from pagr._cli.spreadsheet.cells import CellParser, FieldType, InvalidCellError, Value

type _Row = Sequence[Value]

_WORD = r"((grand |sub)?totals?|sum|summe|ergebnis|gesamt\w*|totaal|totale|i alt):?"
_LABEL = re.compile(_WORD, re.IGNORECASE)
# A subtotal, such as `1001 Total`. A company's name can match this too.
_QUALIFIED_LABEL = re.compile(rf".* {_WORD}|total .*", re.IGNORECASE)


def has_total_label(row: _Row, key: str) -> bool:
    """Return True if `key` labels a total, and the row has no other text."""
    is_label = _LABEL.fullmatch(key) or (None in row and _QUALIFIED_LABEL.fullmatch(key))
    return bool(is_label) and _count_text_cells(row) == 1


def find_sum_index(
    row: _Row, key: Value, groups: Sequence[Sequence[_Row]], parser: CellParser
) -> int | None:
    """Return the index of a cell that is the sum of its column in `groups`.

    This detects a total in any language. Its key must be its only text, and have no digit.
    """
    is_label = isinstance(key, str) and not re.search(r"\d", key)
    if len(groups) < 2 or not is_label or _count_text_cells(row) != 1:
        return None
    for index, value in enumerate(row):
        if total := _to_number(value, parser):
            columns = [[_to_number(other[index], parser) for other in rows] for rows in groups]
            # A document's own total may be repeated in each of its rows.
            if total in (sum(map(sum, columns)), sum(column[0] for column in columns)):
                return index
    return None


def _count_text_cells(row: _Row) -> int:
    return sum(isinstance(value, str) and any(map(str.isalpha, value)) for value in row)


def _to_number(value: Value, parser: CellParser) -> int | Decimal:
    """Return 0 for any other value. In a column that the sample data lacks, a number is text."""
    if isinstance(value, str):
        with contextlib.suppress(InvalidCellError):
            value = parser.parse_cell(value, FieldType.NUMBER)
    return value if isinstance(value, int | Decimal) and not isinstance(value, bool) else 0
