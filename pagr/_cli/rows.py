"""The input of a run. All of it is validated before the first request that is charged."""

import array
import contextlib
import gc
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, Literal
lazy import difflib

import attrs

from pagr._cli import json_reader
from pagr._cli.keys import InvalidRowError, build_key, sort_key_fields
from pagr._cli.output import CommandError
from pagr._cli.spreadsheet import csv_file, documents
from pagr._cli.spreadsheet.cells import CellParser, FieldType
from pagr._cli.spreadsheet.columns import find_column, parse_header
lazy from pagr._cli.spreadsheet import xlsx_file

_CSV_SUFFIXES = (".csv", ".tsv")
_XLSX_SUFFIXES = (".xlsx", ".xlsm")
_UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")


@attrs.frozen(kw_only=True)
class InputOptions:
    path: str
    key_fields: Sequence[str] = attrs.field(converter=sort_key_fields)
    revision: int = 1
    language_field: str | None = None
    sheet_name: str | None = None
    encoding: str = "UTF-8"
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None


class Row(str):
    """The JSON text of a document, with its journal key and its language."""

    __slots__ = ("key", "language")
    key: str
    language: str | None


class Rows:
    """Keeps the documents in a temporary file, since stdin is read once and a file may change."""

    def __init__(self, file: IO[bytes], line_label: Literal["line", "row"]) -> None:
        self._file, self._line_label = file, line_label
        self._keys: list[str] = []
        self.languages: list[str | None] = []
        self.first_index_by_key: dict[str, int] = {}
        self.line_numbers = array.array("Q")
        # The columns that the template's sample data has no value for.
        self.unknown_columns: list[str] = []

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Row]:
        self._file.seek(0)
        for line, key, language in zip(self._file, self._keys, self.languages, strict=True):
            row = Row(line[:-1], "utf-8")
            row.key, row.language = key, language
            yield row

    def add_document(
        self, document: bytes, *, key: str, language: str | None, line_number: int
    ) -> None:
        self._file.write(document + b"\n")
        self.first_index_by_key.setdefault(key, len(self._keys))
        self._keys.append(key)
        self.languages.append(language)
        self.line_numbers.append(line_number)

    def describe_location(self, index: int) -> str:
        """Return where a document is in the input. A whole JSON array may be on one line."""
        number = self.line_numbers[index]
        is_alone = self.line_numbers[max(index - 1, 0) : index + 2].count(number) == 1
        return f"{self._line_label} {number}" + ("" if is_alone else f", object {index + 1}")


@contextlib.contextmanager
def load_rows(
    options: InputOptions, fetch_sample_data: Callable[[], Mapping[str, object]]
) -> Iterator[Rows]:
    """Yield the documents, or raise `CommandError`. Only a spreadsheet needs the sample data."""
    suffix = pathlib.PurePath(options.path).suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise CommandError(f"cannot read {options.path}: save it as .xlsx or .csv")
    if options.sheet_name is not None and suffix not in _XLSX_SUFFIXES:
        raise CommandError(f"--sheet needs an .xlsx file, got {options.path}")
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile())
            if suffix in _CSV_SUFFIXES + _XLSX_SUFFIXES:
                _read_spreadsheet(rows := Rows(file, "row"), options, fetch_sample_data)
            else:
                _read_json(rows := Rows(file, "line"), options)
            file.flush()
        except OSError as error:
            with contextlib.suppress(OSError):  # Closing retries the failed write.
                stack.close()
            raise CommandError(f"cannot copy the rows to a temporary file: {error}") from None
        yield rows


@contextlib.contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """The rows contain no cycles, but the collector would scan them repeatedly as they grow."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_pause_garbage_collection()
def _read_spreadsheet(
    rows: Rows, options: InputOptions, fetch_sample_data: Callable[[], Mapping[str, object]]
) -> None:
    try:
        if options.path.lower().endswith(_XLSX_SUFFIXES):
            sheet = xlsx_file.read_sheet(options.path, options.key_fields, options.sheet_name)
        else:
            sheet = csv_file.read_sheet(options.path, options.key_fields, options.encoding)
    except OSError as error:
        raise CommandError(f"cannot read {options.path}: {error.strerror or error}") from None
    columns = parse_header(sheet, fetch_sample_data())
    rows.unknown_columns = [c.name for c in columns if c.field_type is FieldType.UNKNOWN]
    # Two spellings of one header are one key field.
    key_columns = list(
        dict.fromkeys(find_column(sheet, columns, "--key", field) for field in options.key_fields)
    )
    language_column = None
    if options.language_field is not None:
        language_column = find_column(sheet, columns, "--language-field", options.language_field)

    parser = CellParser(options.decimal_mark, options.date_order)
    groups = documents.group_rows(sheet, columns, key_columns=key_columns, parser=parser)
    for group, document in zip(groups, documents.encode_groups(groups, columns), strict=True):
        values: list[Any] = group.rows[0]
        try:
            key = build_key([values[column.index] for column in key_columns], options.revision)
            if (index := rows.first_index_by_key.get(key)) is not None:
                first = rows.describe_location(index)
                raise InvalidRowError(f"its key differs from that of {first} only in letter case")
            language = _validate_language(language_column and values[language_column.index])
        except InvalidRowError as error:
            raise sheet.build_error(group.row_number, str(error)) from None
        rows.add_document(document, key=key, language=language, line_number=group.row_number)


def _read_json(rows: Rows, options: InputOptions) -> None:
    for row in json_reader.read_objects(options.path, options.encoding):
        try:
            key = build_key(_get_key_values(row.fields, options.key_fields), options.revision)
            language = None
            if (field := options.language_field) is not None:
                language = _validate_language(_get_field(row.fields, "--language-field", field))
        except InvalidRowError as error:
            location = f"{json_reader.get_source_name(options.path)}, line {row.line}"
            raise CommandError(f"{location}: {error}", line=row.line) from None
        # In valid JSON, a line break can only be white space.
        document = row.text.replace("\n", " ").encode()
        rows.add_document(document, key=key, language=language, line_number=row.line)


def _get_key_values(fields: dict[str, Any], key_fields: Iterable[str]) -> list[str | int]:
    values = []
    for field in key_fields:
        value = _get_field(fields, "--key", field)
        if not (type(value) is int or (isinstance(value, str) and value.strip())):
            raise InvalidRowError(f"the key {field!r} must be an integer or non-blank text")
        values.append(value)
    return values


def _validate_language(value: object) -> str | None:
    """Return None, the template's default language, for null or blank text."""
    if not isinstance(value, str | None):
        raise InvalidRowError(f"--language-field must be text, got {type(value).__name__}")
    return (value or "").strip() or None


def _get_field(fields: dict[str, Any], option: str, path: str) -> Any:
    value: Any = fields
    for name in [path] if path in fields else path.split("."):
        names = value if isinstance(value, dict) else {}
        if name not in names:
            names_by_casefold = {other.casefold(): other for other in names}
            similar = difflib.get_close_matches(name.casefold(), names_by_casefold, n=1)
            hint = f"; it has {names_by_casefold[similar[0]]!r}" if similar else ""
            raise InvalidRowError(f"the row has no field {path!r} for {option}{hint}")
        value = value[name]
    return value
