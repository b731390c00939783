"""Groups the rows of a sheet by key, and builds one JSON document from each group."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import msgspec

from pagr._cli.spreadsheet import totals
from pagr._cli.spreadsheet.cells import CellParser, FieldType, InvalidCellError, Value
from pagr._cli.spreadsheet.columns import ITEMS, Column
from pagr._cli.spreadsheet.sheet import Cell, MergedCell, Sheet, count_filled_cells

_ENCODER = msgspec.json.Encoder(decimal_format="number")
# `1001.0` and `1,001` would not match the key 1001, and would be charged again.
_FORMATTED_INTEGER = re.compile(r"[0-9]+[.,]00?|[1-9][0-9]{0,2}(,[0-9]{3})+(\.00?)?")

# A column's index, or the fields of an object. `{ITEMS: node}` is a list.
type _Node = int | dict[str, _Node]


@attrs.define
class RowGroup:
    """The rows that share a key. Each row has a value for each column of the sheet."""

    row_number: int
    # The first row holds the group's merged values for the columns that are not list items.
    rows: list[list[Value]]


class _ColumnParser(dict[Cell, Value]):
    """Parses the cells of one column on lookup, and caches the results."""

    def __init__(self, cell_parser: CellParser, column: Column | None) -> None:
        self._cell_parser, self._column = cell_parser, column

    def __missing__(self, cell: Cell) -> Value:
        if (column := self._column) is None:
            if count_filled_cells([cell]):
                raise InvalidCellError("it has a value, but its column has no header")
            return None
        if isinstance(cell, MergedCell):
            if column.is_list_item:
                raise InvalidCellError("it is merged, but each row is a list item. Unmerge it")
            return self[cell.value]
        value = self[cell] = self._cell_parser.parse_cell(cell, column.field_type)
        return value


def group_rows(
    sheet: Sheet, columns: Sequence[Column], *, key_columns: Sequence[Column], parser: CellParser
) -> list[RowGroup]:
    """Return the groups in the order of their first rows. Raises `CommandError` at a bad cell."""
    # The text of a key must not depend on the file's format, even if the sample lacks the field.
    columns = [
        attrs.evolve(column, field_type=FieldType.TEXT)
        if column in key_columns and column.field_type is FieldType.UNKNOWN
        else column
        for column in columns
    ]
    get_key = operator.itemgetter(*(column.index for column in key_columns))
    shared_columns = [column for column in columns if not column.is_list_item]
    get_shared_values = operator.itemgetter(*(column.index for column in shared_columns))
    groups: dict[object, RowGroup] = {}
    for row_number, row in _parse_rows(sheet, columns, parser):
        if (group := groups.get(key := get_key(row))) is None:
            group = groups[key] = RowGroup(row_number, [row])
            _check_first_row(sheet, group, key_columns)
        else:
            if get_shared_values(row) != get_shared_values(group.rows[0]):
                _merge_shared_values(
                    sheet, group, row=row, row_number=row_number, shared_columns=shared_columns
                )
            group.rows.append(row)
    if not groups:
        raise sheet.build_error(sheet.header_row_number, "there are no rows below this header")
    result = list(groups.values())
    _check_last_group(sheet, result, key_columns[0], parser)
    return result


def encode_groups(groups: Sequence[RowGroup], columns: Sequence[Column]) -> Iterator[bytes]:
    root: dict[str, Any] = {}
    for column in columns:
        node = root
        for name in column.path[:-1]:
            node = node.setdefault(name, {})
        node[column.path[-1]] = column.index
    for group in groups:
        yield _ENCODER.encode(_build_value(root, group.rows[0], group.rows))


def _build_value(node: _Node, row: list[Value], rows: list[list[Value]]) -> object:
    """Return None if every cell under `node` is empty, so that the field or item is omitted."""
    if isinstance(node, int):
        return row[node]
    if (item := node.get(ITEMS)) is not None:
        return [value for row in rows if (value := _build_value(item, row, rows)) is not None]
    fields = {}
    for name, child in node.items():
        value = row[child] if isinstance(child, int) else _build_value(child, row, rows)
        if value is not None:
            fields[name] = value
    return fields or None


def _parse_rows(
    sheet: Sheet, columns: Sequence[Column], cell_parser: CellParser
) -> Iterator[tuple[int, list[Value]]]:
    """Yield the number and values of each row that is not empty."""
    width = len(sheet.header)
    columns_by_index = {column.index: column for column in columns}
    parsers = [_ColumnParser(cell_parser, columns_by_index.get(index)) for index in range(width)]
    for row_number, cells in enumerate(sheet.rows, sheet.header_row_number + 1):
        if len(cells) != width:
            if not count_filled_cells(cells):
                continue
            raise sheet.build_error(
                row_number,
                f"it has {len(cells)} cell(s), but the header has {width}. "
                "A cell that contains the delimiter needs quotation marks",
            )
        if cells == sheet.header:
            raise sheet.build_error(row_number, "it repeats the header. Delete it")
        row = list[Value]()
        try:
            row.extend(map(operator.getitem, parsers, cells, strict=False))
        except InvalidCellError as error:
            # `row` has the values before the invalid cell.
            raise sheet.build_cell_error(row_number, len(row), str(error)) from None
        if row.count(None) < width:
            yield row_number, row


def _check_first_row(sheet: Sheet, group: RowGroup, key_columns: Sequence[Column]) -> None:
    """Raise for an invalid key, or a footer or total whose label is in a key column."""
    row = group.rows[0]
    for column in key_columns:
        value = row[column.index]
        if value is None or value == "":
            problem = "the key is empty. Repeat it in each row of a document, and delete any total"
        elif type(value) not in (str, int):
            problem = "a key must be text or an integer"
        elif isinstance(value, str) and _FORMATTED_INTEGER.fullmatch(value):
            problem = "the key looks like a formatted number. Write it with digits only"
        elif isinstance(value, str) and totals.has_total_label(row, value):
            problem = "this row looks like a total. Delete it"
        elif len(row) - row.count(None) == 1 and count_filled_cells(sheet.header) > 2:
            problem = "this row has only a key. If it is a note, delete it"
        else:
            continue
        raise sheet.build_cell_error(group.row_number, column.index, problem)


def _check_last_group(
    sheet: Sheet, groups: list[RowGroup], key_column: Column, parser: CellParser
) -> None:
    *others, last = (group.rows for group in groups)
    index = totals.find_sum_index(last[0], last[0][key_column.index], others, parser)
    if index is not None:
        raise sheet.build_cell_error(
            groups[-1].row_number,
            index,
            "it is the sum of its column, so this row looks like a total. Delete it, or if it is "
            "a document, make it the first row",
        )


def _merge_shared_values(
    sheet: Sheet,
    group: RowGroup,
    *,
    row: list[Value],
    row_number: int,
    shared_columns: Sequence[Column],
) -> None:
    """An export may repeat a document's values in each row, or leave them empty after the first."""
    merged = group.rows[0]
    for column in shared_columns:
        value = row[column.index]
        if merged[column.index] is None:
            merged[column.index] = value
        elif value is not None and value != merged[column.index]:
            raise sheet.build_cell_error(
                row_number,
                column.index,
                f"it differs from an earlier row with the same key, from row {group.row_number}. "
                "Rows that share a key may differ only in list columns, such as Lines[].Amount",
            )
