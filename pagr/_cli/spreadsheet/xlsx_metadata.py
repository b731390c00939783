"""Reads the properties of a worksheet that calamine omits, or reports only after loading it.

To calamine, a formula that was never calculated is an empty cell or 0, a row that is filtered out
is like any other, `007` in the format `000` is 7, and `25%` is 0.25.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable
from xml.etree import ElementTree

import attrs

_BUILTIN_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}
_TRUE = ("1", "true")
# Colours, locales, padding and fill characters.
_LAYOUT_CODES = re.compile(r"\[[^]]*\]|[_*].")
_LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]{1,7})"')
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)><(?!/)')


@attrs.frozen
class Metadata:
    """Row and column indexes count from 0."""

    hidden_rows: list[int] = attrs.Factory(list)
    uncalculated_cells: list[tuple[int, int]] = attrs.Factory(list)
    formatted_cells: list[tuple[int, int, str]] = attrs.Factory(list)


def is_percent_format(number_format: str) -> bool:
    return "%" in _LITERAL_TEXT.sub("", number_format)


def read_declared_extent(archive: zipfile.ZipFile, sheet_name: str) -> tuple[int, int]:
    """Return the last row and column index that the sheet declares, empty cells included."""
    with archive.open(_find_sheet_member(archive, sheet_name)) as file:
        return _get_extent(_DIMENSION.finditer(file.read(8192)))


def scan_extent(archive: zipfile.ZipFile, sheet_name: str) -> tuple[int, int]:
    """Return the last row and column index that have a value."""
    return _get_extent(_FILLED_CELL.finditer(archive.read(_find_sheet_member(archive, sheet_name))))


def _get_extent(references: Iterable[re.Match[bytes]]) -> tuple[int, int]:
    row_index = column_index = 0
    for reference in references:
        row_index = max(row_index, int(reference[2]) - 1)
        column_index = max(column_index, _parse_column_letters(reference[1].decode()))
    return row_index, column_index


def read_metadata(archive: zipfile.ZipFile, sheet_name: str) -> Metadata:
    content = archive.read(_find_sheet_member(archive, sheet_name))
    formats_by_style = _read_significant_formats(archive)
    metadata = Metadata()
    # Parsing the XML takes longer than all of calamine, and most exports do not need it.
    if not (formats_by_style or any(text in content for text in (b"<f", b":f", b"hidden"))):
        return metadata
    # A library that cannot calculate stores 0 for each formula, and requests a recalculation.
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    is_stale = any(e.get("fullCalcOnLoad") in _TRUE for e in workbook.iterfind("{*}calcPr"))
    placeholder_values = ("", "0") if is_stale else ("",)

    row_index = -1
    for _, row in ElementTree.iterparse(io.BytesIO(content)):
        if not row.tag.endswith("}row"):
            continue
        namespace = row.tag.removesuffix("row")
        formula_tag, value_tag = f"{namespace}f", f"{namespace}v"
        row_index = int(row.get("r", row_index + 2)) - 1
        if row.get("hidden") in _TRUE:
            metadata.hidden_rows.append(row_index)
        for position, cell in enumerate(row):
            if number_format := formats_by_style.get(cell.get("s", "0")):
                column_index = _get_column_index(cell, position)
                metadata.formatted_cells.append((row_index, column_index, number_format))
            # A formula whose result is text has t="str", and that text may be empty.
            is_formula = cell.find(formula_tag) is not None and cell.get("t") != "str"
            if is_formula and cell.findtext(value_tag, "") in placeholder_values:
                metadata.uncalculated_cells.append((row_index, _get_column_index(cell, position)))
        row.clear()
    return metadata


def _find_sheet_member(archive: zipfile.ZipFile, sheet_name: str) -> str:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.attrib["Target"] for element in relationships}
    relationship_ids = {
        sheet.get("name"): value
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }
    return posixpath.normpath(posixpath.join("/xl", targets[relationship_ids[sheet_name]]))[1:]


def _read_significant_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the number formats that `_is_significant` accepts, by the index of their style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats_by_id = _BUILTIN_PERCENT_FORMATS | {
        element.attrib["numFmtId"]: _LAYOUT_CODES.sub("", element.attrib["formatCode"])
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = (
        formats_by_id.get(style.get("numFmtId", ""), "").partition(";")[0].strip()
        for style in styles.iterfind("{*}cellXfs/{*}xf")
    )
    return {str(index): code for index, code in enumerate(formats) if _is_significant(code)}


def _is_significant(number_format: str) -> bool:
    """Return True for a percentage, or the format of an identifier: `00000` or `"INV-"0`."""
    codes = _LITERAL_TEXT.sub("", number_format)
    has_digits = any(code in codes for code in ("0", "#", "General"))
    is_amount = ".0" in codes or "#,#" in codes or number_format in ("0", "#", "General")
    return "%" in codes or (has_digits and not is_amount)


def _get_column_index(cell: ElementTree.Element, position: int) -> int:
    """The `r` attribute is optional. A row that omits it has no gaps between its cells."""
    letters = cell.get("r", "").rstrip("0123456789").upper()
    return _parse_column_letters(letters) if letters else position


def _parse_column_letters(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
