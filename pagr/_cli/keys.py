"""Builds the journal key of a row from its `--key` fields and `--revision`.

Journals store these keys, so a change to their format would charge every row again.

| Fields | Revision | Key                |
|--------|----------|--------------------|
| 1001   | 1        | `1001`             |
| 1001   | 2        | `1001@rev2`        |
| 7, a+b | 1        | `7+a%2Bb@rev1`     |

Different values or revisions never give the same key: `+` is escaped inside a value, and a value
that is used unchanged must not end like the other keys.
"""

import re
from collections.abc import Iterable, Sequence

from pagr import PagrValueError
from pagr._cli.spreadsheet.sheet import normalize_field_name
from pagr._pay_once.identity.keys import normalize_key

_REVISION_SUFFIX = re.compile(r"@rev[0-9]+\Z")


class InvalidRowError(Exception):
    """A row has no valid key or language. The caller adds the row's location."""


def sort_key_fields(fields: Iterable[str]) -> list[str]:
    """Sort and deduplicate, so that another order of the `--key` options gives the same keys."""
    return sorted(set(fields), key=lambda field: (normalize_field_name(field), field))


def build_key(values: Sequence[str | int], revision: int) -> str:
    try:
        parts = [normalize_key(value) for value in values]
    except PagrValueError as error:
        raise InvalidRowError(error.message) from None
    if len(parts) > 1 or revision > 1:
        escaped = (part.replace("%", "%25").replace("+", "%2B") for part in parts)
        return f"{'+'.join(escaped)}@rev{revision}"
    if suffix := _REVISION_SUFFIX.search(parts[0]):
        raise InvalidRowError(f"a key must not end in {suffix[0]!r}. Pass --revision instead")
    return parts[0]
