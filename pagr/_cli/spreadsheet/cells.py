"""Parses a cell as the type of its field.

A value depends only on its own cell and on the options, never on other rows. So a file of three
corrections gives the same data as the file of all rows.
"""

import enum
import re
import unicodedata
from datetime import date, datetime, time
from decimal import Decimal
from typing import Literal

import attrs

from pagr._cli.spreadsheet.sheet import Cell, FormattedNumber
from pagr._cli.spreadsheet.xlsx_metadata import is_percent_format

type Value = str | int | Decimal | bool | None

# Spreadsheets calculate with 15 significant digits. A double's further digits are rounding noise.
_SIGNIFICANT_DIGITS = 15
_MAX_NUMBER_LENGTH = 100
# A spreadsheet writes a boolean to a CSV file in its own language.
_TRUE = "true yes 1 wahr vrai waar vero verdadero verdadeiro sand sann sant tosi igaz prawda"
_FALSE = "false no 0 falsch faux onwaar falso falsk usann falskt epätosi hamis fałsz"
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

# Most cells match one of these two, and then need no further check or conversion.
_SIMPLE_NUMBER = re.compile(
    r"(?P<decimal>-?[0-9]{1,15}\.(?:[0-9][1-9]|[1-9]))|(?P<integer>-?[0-9]{1,15})(?:\.00?)?"
)
_SIMPLE_TEXT = re.compile(r"(?!.*E\+)[0-9A-Za-z][ -~]*(?<! )")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_SIGNED_NUMBER = re.compile(r"\+?(?P<positive>[^-()]+|.+[eE]-\d+)|-(.+)|(.+)-|\((.+)\)")
_CURRENCY_SYMBOL = re.compile(r"^([-+(]?)\s*[$€£¥₹]\s*|\s*[$€£¥₹](?=[-)]?$)")
_NUMBER_BY_DECIMAL_MARK = {
    mark: re.compile(
        rf"(?P<integer>[0-9]*|[1-9][0-9]{{0,2}}(?P<separator>[{separator}'’\s])"
        # India groups all but the last three digits in pairs.
        r"(?:(?:[0-9]{3}(?P=separator))*|(?:[0-9]{2}(?P=separator))*)[0-9]{3})"
        rf"(?:[{mark}](?P<fraction>[0-9]+))?(?P<exponent>(?<=[0-9])[eE][-+]?[0-9]{{1,2}})?"
    )
    for mark, separator in (".,", ",.")
}
# How a spreadsheet saves a number of 12 or more digits in a CSV file.
_ROUNDED_NUMBER = re.compile(r"-?[1-9]([.,][0-9]{1,5})?E\+(1[1-9]|[2-9][0-9])")
_ERROR_VALUE = re.compile(r"#(N/A|REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|###+)")
# How an export keeps a spreadsheet from converting text to a number.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_DATE = re.compile(
    r"(?P<first>[0-9]{1,4})(?P<separator>[-/.])(?P<second>[0-9]{1,2})(?P=separator)"
    r"(?P<third>[0-9]{1,4})(?:[ T](?P<hour>[0-9]{1,2})(?P<time_suffix>:.+))?"
)


class FieldType(enum.Enum):
    TEXT = enum.auto()
    NUMBER = enum.auto()
    BOOLEAN = enum.auto()
    DATE = enum.auto()
    DATETIME = enum.auto()
    # The sample data has no value for the field. Any cell is sent as text.
    UNKNOWN = enum.auto()


class InvalidCellError(Exception):
    """A cell cannot be parsed. The message omits its value, which is document data."""


@attrs.frozen
class CellParser:
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None

    def parse_cell(self, cell: Cell, field_type: FieldType) -> Value:
        """Return None for an empty cell. Raises `InvalidCellError`."""
        if isinstance(cell, str):
            if field_type is FieldType.NUMBER:
                if self.decimal_mark != "," and (match := _SIMPLE_NUMBER.fullmatch(cell)):
                    return Decimal(match["decimal"]) if match["decimal"] else int(match["integer"])
            elif field_type is FieldType.TEXT and _SIMPLE_TEXT.fullmatch(cell):
                return cell
            if not (cell := cell.strip()):
                return None
            if cell[0] == "#" and _ERROR_VALUE.fullmatch(cell):
                raise InvalidCellError(f"it contains the spreadsheet error {cell}")
            if cell[0] == "=" and (match := _TEXT_FORMULA.fullmatch(cell)):
                return self.parse_cell(match[1], field_type)
        match field_type:
            case FieldType.NUMBER:
                return self._parse_number(cell)
            case FieldType.TEXT:
                return _parse_text(cell)
            case FieldType.UNKNOWN:
                return _format_as_text(cell)
            case FieldType.BOOLEAN:
                return _parse_boolean(cell)
            case FieldType.DATETIME:
                return self._parse_datetime(cell).isoformat()
            case FieldType.DATE:
                timestamp = self._parse_datetime(cell)
                if timestamp.time() != time.min:
                    raise InvalidCellError("it has a time of day, but the field is a date")
                return timestamp.date().isoformat()

    def _parse_number(self, cell: Cell) -> int | Decimal:
        if isinstance(cell, str):
            return self._parse_number_text(cell)
        if isinstance(cell, FormattedNumber):
            if is_percent_format(cell.number_format):
                raise InvalidCellError(
                    "a percentage is ambiguous, since the template may expect 25 or 0.25 for 25%. "
                    "Format the column as a number"
                )
            cell = cell.value
        if not isinstance(cell, float):
            raise InvalidCellError("the field is a number, but the cell is a date or a time")
        return _normalize_number(_format_float(cell))

    def _parse_number_text(self, text: str) -> int | Decimal:
        if len(text) > _MAX_NUMBER_LENGTH:
            raise InvalidCellError(f"a number must have at most {_MAX_NUMBER_LENGTH} characters")
        _check_not_rounded(text)
        text = _CURRENCY_SYMBOL.sub(r"\1", text.replace("\N{MINUS SIGN}", "-"), count=1)
        if signed := _SIGNED_NUMBER.fullmatch(text):
            sign = "" if signed["positive"] else "-"
            digits = next(filter(None, signed.groups()))
            if self.decimal_mark is None and _AMBIGUOUS_NUMBER.fullmatch(digits):
                raise InvalidCellError(
                    f"the number is ambiguous, since its {digits[-4]!r} may separate thousands or "
                    "decimals. Pass --decimal-mark . or --decimal-mark ,"
                )
            for mark in self.decimal_mark or ".,":
                if match := _NUMBER_BY_DECIMAL_MARK[mark].fullmatch(digits):
                    integer, separator, fraction, exponent = match.groups("")
                    integer = integer.replace(separator, "")
                    return _normalize_number(f"{sign}{integer or 0}.{fraction or 0}{exponent}")
        example = f"1234{self.decimal_mark or '.'}50"
        raise InvalidCellError(f"the field is a number. Write it like {example}, with no unit")

    def _parse_datetime(self, cell: Cell) -> datetime:
        if isinstance(cell, datetime):
            return cell
        if isinstance(cell, date):
            return datetime.combine(cell, time.min)
        if not (isinstance(cell, str) and (match := _DATE.fullmatch(cell))):
            raise InvalidCellError("the field is a date. Write it like 2027-01-31")
        first, second, third = map(int, match.group("first", "second", "third"))
        if len(match["first"]) == 4:
            year, month, day = first, second, third
        elif len(match["third"]) != 4:
            raise InvalidCellError("the date is ambiguous. Write its year with four digits")
        elif self.date_order is None and first != second and max(first, second) <= 12:
            raise InvalidCellError(
                "the date is ambiguous, since either number may be the month. "
                "Pass --date-order dmy or --date-order mdy"
            )
        elif self.date_order == "dmy" or (self.date_order is None and first > 12):
            year, month, day = third, second, first
        else:
            year, month, day = third, first, second
        time_text = (match["hour"] or "").zfill(2) + (match["time_suffix"] or "")
        try:
            # `time.fromisoformat` would read 24:00 as the start of the same day.
            return datetime.fromisoformat(f"{date(year, month, day)}T{time_text}")
        except ValueError:
            order = f" with --date-order {self.date_order}" if self.date_order else ""
            raise InvalidCellError(f"it is not a valid date or 24-hour time{order}") from None


def _format_float(value: float) -> str:
    if not abs(value) < 10**_SIGNIFICANT_DIGITS:
        raise InvalidCellError(
            f"a spreadsheet keeps only {_SIGNIFICANT_DIGITS} digits of a number. Enter it as text"
        )
    return f"{value:.{_SIGNIFICANT_DIGITS}g}"


def _normalize_number(text: str) -> int | Decimal:
    """Drop trailing zeros, so that every format of a number is sent as the same JSON."""
    if "e" in text or "E" in text:
        text = f"{Decimal(text):f}"
    integer, _, fraction = text.partition(".")
    fraction = fraction.rstrip("0")
    return Decimal(f"{integer}.{fraction}") if fraction else int(integer)


def _check_not_rounded(text: str) -> None:
    if "E+" in text and _ROUNDED_NUMBER.fullmatch(text):
        raise InvalidCellError(
            "a spreadsheet has rounded it to scientific notation. Format the column as text, and "
            "enter it again"
        )


def _parse_text(cell: Cell) -> str:
    """Accept only a cell whose displayed text is known, so that a CSV export gives the same."""
    match cell:
        case str():
            _check_not_rounded(cell)
            return _format_as_text(cell)
        case float() if cell.is_integer():
            return _format_as_text(cell)
        case FormattedNumber(value, code) if _is_zero_padded(value, code):
            return _format_as_text(cell)
    raise InvalidCellError(
        "the field is text, but the cell is a date, a fraction or a number with a custom format. "
        "Enter it as text, or save the sheet as CSV"
    )


def _is_zero_padded(value: float, number_format: str) -> bool:
    return value.is_integer() and value >= 0 and not number_format.strip("0")


def _format_as_text(cell: Cell) -> str:
    match cell:
        case '""':
            return ""
        case str():
            return unicodedata.normalize("NFC", cell).replace("\r\n", "\n")
        case float():
            return str(_normalize_number(_format_float(cell)))
        case FormattedNumber(value, code):
            return _format_as_text(value).zfill(len(code) if _is_zero_padded(value, code) else 0)
        case date() | time():
            return cell.isoformat()
    raise InvalidCellError("it is a duration. Enter it as text or as a number")


def _parse_boolean(cell: Cell) -> bool:
    if (value := _BOOLEANS.get(_format_as_text(cell).casefold())) is None:
        raise InvalidCellError("the field is a boolean. Write true or false")
    return value
