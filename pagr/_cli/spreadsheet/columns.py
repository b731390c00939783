"""Maps each header, such as `Lines[].Amount`, to a field of the template's sample data."""

import re
from collections.abc import Mapping, Sequence

import attrs

from pagr._cli.spreadsheet.cells import CellParser, FieldType, InvalidCellError
from pagr._cli.spreadsheet.sheet import Sheet, format_cell_reference, normalize_field_name

# The path segment for the items of a list: `Lines[].Amount` is ("Lines", ITEMS, "Amount").
ITEMS = "[]"
type FieldPath = tuple[str, ...]

_SAMPLE_DATE = re.compile(r"\d{4}-\d\d-\d\d(?P<time>T\d\d:\d\d\S*)?")
# A header such as `Inv. no.` is one name.
_ABBREVIATION = re.compile(r"^\.|\.[\s.)]|\.$")


@attrs.frozen
class Column:
    index: int
    path: FieldPath
    field_type: FieldType

    @property
    def name(self) -> str:
        return _format_path(self.path)

    @property
    def is_list_item(self) -> bool:
        return ITEMS in self.path


def parse_header(sheet: Sheet, sample_data: Mapping[str, object]) -> list[Column]:
    """Return a column for each cell of the header that is not empty."""
    columns = list[Column]()
    for index, cell in enumerate(sheet.header):
        try:
            if header := CellParser().parse_cell(cell, FieldType.UNKNOWN):
                columns.append(Column(index, *_resolve_header(str(header), sample_data)))
        except InvalidCellError as error:
            raise sheet.build_cell_error(sheet.header_row_number, index, str(error)) from None
    _check_conflicts(sheet, columns)
    return columns


def find_column(sheet: Sheet, columns: Sequence[Column], option: str, field: str) -> Column:
    """Return the column that `option` names. It must have one value for each document."""
    name = normalize_field_name(field)
    matches = [column for column in columns if column.name == field] or [
        column for column in columns if normalize_field_name(column.name) == name
    ]
    if len(matches) != 1:
        problem = f"{option} {field!r} must match one column, but matches {len(matches)}"
        raise sheet.build_error(sheet.header_row_number, problem)
    if matches[0].is_list_item:
        problem = f"{option} must not be a field of a list"
        raise sheet.build_cell_error(sheet.header_row_number, matches[0].index, problem)
    return matches[0]


def _format_path(path: Sequence[str]) -> str:
    return ".".join(path).replace(f".{ITEMS}", ITEMS)


def _resolve_header(header: str, sample_data: Mapping[str, object]) -> tuple[FieldPath, FieldType]:
    is_one_name = header in sample_data or _ABBREVIATION.search(header)
    path = list[str]()
    # The sample's values at `path`. Inside a list, there is one for each item.
    samples: list[object] = [sample_data]
    for segment in [header] if is_one_name else header.split("."):
        name = segment.strip().removesuffix(ITEMS).strip()
        if not name or re.search(r"\[\d*\]", name):
            raise InvalidCellError("a header must be a field path, such as Lines[].Amount")
        objects = [sample for sample in samples if isinstance(sample, dict)]
        if samples and not objects:
            raise InvalidCellError(f"{_format_path(path)} is not an object in the sample data")
        path.append(name := _match_field_name(name, objects))
        samples = [fields[name] for fields in objects if fields.get(name) is not None]
        lists = [sample for sample in samples if isinstance(sample, list)]
        if lists or segment.rstrip().endswith(ITEMS):
            if samples and not lists:
                raise InvalidCellError(f"{_format_path(path)} is not a list in the sample data")
            path.append(ITEMS)
            samples = [item for items in lists for item in items if item is not None]
    if path.count(ITEMS) > 1:
        raise InvalidCellError("rows cannot express a list inside a list. Use JSON Lines")
    return tuple(path), _infer_field_type(path, samples)


def _match_field_name(name: str, objects: list[dict[str, object]]) -> str:
    """Return the sample's spelling of `name`, or `name` itself if the sample has no such field."""
    names = {field for fields in objects for field in fields}
    if name in names:
        return name
    normalized = normalize_field_name(name)
    matches = sorted(field for field in names if normalize_field_name(field) == normalized)
    if len(matches) > 1:
        raise InvalidCellError(f"the header is ambiguous. Write it as {' or '.join(matches)}")
    return matches[0] if matches else name


def _infer_field_type(path: Sequence[str], samples: list[object]) -> FieldType:
    match next(iter(samples), None):
        case None:
            return FieldType.UNKNOWN
        case bool():
            return FieldType.BOOLEAN
        # A sample amount of 100 does not make the field an integer.
        case int() | float():
            return FieldType.NUMBER
        case str(text) if match := _SAMPLE_DATE.fullmatch(text):
            return FieldType.DATETIME if match["time"] else FieldType.DATE
        case str():
            return FieldType.TEXT
        case dict(fields):
            example = _format_path([*path, next(iter(fields), "Name")])
            raise InvalidCellError(
                f"{_format_path(path)} is an object in the sample data. "
                f"Name one of its fields, such as {example}"
            )
    raise InvalidCellError("rows cannot express a list inside a list. Use JSON Lines")


def _check_conflicts(sheet: Sheet, columns: Sequence[Column]) -> None:
    """Raise if two columns set one field, or disagree on whether it is an object or a list."""
    first_use: dict[FieldPath, tuple[str, Column]] = {}
    for column in columns:
        path = column.path
        # The sample may have both `id` and `ID`. Without it, they are probably one header twice.
        if column.field_type is FieldType.UNKNOWN:
            path = tuple(map(str.casefold, path))
        for length in range(1, len(path) + 1):
            kind = "value" if length == len(path) else "list" if path[length] == ITEMS else "object"
            first_kind, other = first_use.setdefault(path[:length], (kind, column))
            if other is not column and (kind != first_kind or kind == "value"):
                cell = format_cell_reference(sheet.header_row_number, other.index)
                problem = f"the header in {cell} also sets {_format_path(column.path[:length])}"
                raise sheet.build_cell_error(sheet.header_row_number, column.index, problem)
