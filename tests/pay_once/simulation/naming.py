"""The name patterns of the simulated templates, and the ways in which servers change names."""

import re

TOKEN_PLACEHOLDER = "{{IdempotencyToken}}"
# `|` marks the position of the token's placeholder.
DISTINCT_PATTERNS = [
    "Invoice-{{Number}}|",
    "{{Customer.Name}} {{Number}}|",
    "{{Number}}| {{Customer.Name}}",
    "{{Number}}-{{today}}|",
    "{{Number}} {{Total}}|",
]
AMBIGUOUS_PATTERNS = ["|", "Statement|", "Invoice {nr}|", "{{Customer.Name}}|", "{{Missing}}|"]
CUSTOMERS = [
    "Acme",
    "Müller",
    "Muller",
    "A&B",
    "株式会社",
    "Общество Ромашка и партнёры",
    "A very long trading name",
    "S.A.R.L. (B./C.) & Co., Ltd.",
]
SIMILAR_NUMBERS = ["7", "007", "A/1", "A_1", "a/1", "A1", "-7", "70", "7-1", "71", "17", "1"]


def strip_punctuation(name):
    return re.sub(r"[^\w ]", "", name)


def strip_non_ascii(name):
    return re.sub(r"[^A-Za-z0-9 -]", "", name)


def replace_punctuation(name):
    return re.sub(r"[^A-Za-z0-9]", "_", name)


def replace_non_ascii_name(name):
    return name if name.isascii() else "Document"


# None of these lengthens a name.
_CLEANERS = [str.lower, str.upper, strip_punctuation, strip_non_ascii, replace_punctuation]
TOKEN_PRESERVING_RENAMES = [
    *_CLEANERS,
    lambda name: name.replace("&", "&amp;"),
    lambda name: name + " (2)" * ("7" in name),
]
VALUE_FORMATS = [
    lambda value: str(value).zfill(5),
    lambda value: str(value).lstrip("0"),
    lambda value: f"{value:,}" if isinstance(value, int) else str(value),
]


def choose_truncation(rng):
    """Return a function that truncates a name, and may clean it before or afterwards."""
    limit = rng.randint(10, 64)
    truncate = rng.choice(
        [lambda name: name[:limit], lambda name: name.encode()[:limit].decode(errors="ignore")]
    )
    clean = rng.choice(_CLEANERS)
    return rng.choice(
        [truncate, lambda name: clean(truncate(name)), lambda name: truncate(clean(name))]
    )


def fill_pattern(pattern, row, today, format_value=str):
    """Return the name that `pattern` gives to `row`, with nothing for a missing field."""
    values = row | {"Customer.Name": row["Customer"]["Name"], "today": today}
    return re.sub(
        r"\{\{(.*?)\}\}",
        lambda match: "" if values.get(match[1]) is None else format_value(values[match[1]]),
        pattern,
    )
