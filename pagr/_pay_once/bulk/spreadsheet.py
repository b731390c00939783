"""Writes a CSV file whose text a spreadsheet shows unchanged.

Quotes do not stop a spreadsheet from running `=1+1`, or from reading `007` as 7 and `2027-01` as a
date. A leading apostrophe does, but shows in the cell. A formula that is only a string, `="007"`,
shows exactly the text.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

# Formulas, and nearly all numbers, dates and times, begin with something other than these.
_BEGINS_AS_TEXT = re.compile(r"[^\W\d]|/")
# The rest, in Western European languages: a month, a day or a currency, and truth values.
_BEGINS_WITH_A_WORD = re.compile(
    r"(jan|ene|gen|f[eé][bv]|m[aä][aigry]|mr[tz]|a[bpv]r|mei|ju[iln]|giu|lug|a[ou][guû]|ago"
    r"|se[pt]|o[cktu]t|nov|d[eéi][cz])[^\W\d]*[\W\d]*\d[\W\dapm]*"
    r"|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b.*\d.*"
    r"|(eur|usd|gbp|chf|[dns][eko]k|s?fr|kr|r)[\W\d]*\d[\W\d]*"
    r"|true|false|wahr|falsch|vrai|faux|(on)?waar|vero|falso|verdade(i?)ro",
    re.IGNORECASE,
)
# Excel takes 255 UTF-16 units in one string of a formula, and a line break only as CHAR(10).
_FORMULA_CHUNK = re.compile(r"([\x01-\x1f])|([^\x01-\x1f]{1,120})")


def encode_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, since a spreadsheet may also split at semicolons and tabs.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(map(_format_cell, row) for row in rows)
    # Without the byte order mark, Excel garbles accents.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _format_cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, str) and value and _may_be_converted(value):
        chunks = _FORMULA_CHUNK.findall(value.replace("\0", "\ufffd"))
        return "=" + "&".join(
            f"CHAR({ord(control)})" if control else '"' + text.replace('"', '""') + '"'
            for control, text in chunks
        )
    return value


def _may_be_converted(text: str) -> bool:
    # No date or amount is this long, and the pattern is slow on a long run of digits.
    is_short = len(text) < 50
    return not _BEGINS_AS_TEXT.match(text) or bool(is_short and _BEGINS_WITH_A_WORD.fullmatch(text))
