"""Converts the spec's text to Python names and docstrings, so that none of it is executed."""

import functools
import keyword
import re
import textwrap
import unicodedata
from collections.abc import Collection

# These would shadow a name that the generated annotations or function bodies use.
_RESERVED = {"self", "str", "int", "float", "bool", "bytes", "list", "dict", "tuple", "dt"}


@functools.cache
def to_snake_case(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    name = "".join(c if f"_{c}".isidentifier() else "_" for c in name)
    return re.sub("_+", "_", name).strip("_").lower()


def to_pascal_case(name: str) -> str:
    return to_snake_case(name).title().replace("_", "")


def to_class_name(name: str) -> str:
    """Unlike `to_pascal_case`, this keeps the capitals of a name such as `HTTPError`."""
    name = "".join(
        c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", name)
    )
    name = "".join(word[:1].upper() + word[1:] for word in name.split("_"))
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"Model{name}"


def to_identifier(name: str, reserved: Collection[str] = ()) -> str:
    result = to_snake_case(name)
    if not result.isidentifier():
        result = f"field_{result}"
    while keyword.iskeyword(result) or result in _RESERVED or result in reserved:
        result += "_"
    return result


def name_constants[T: str | int](values: Collection[T]) -> dict[str, T]:
    """Return the values by distinct upper-case names."""
    constants: dict[str, T] = {}
    for value in dict.fromkeys(values):
        text = value if isinstance(value, str) else str(value).replace("-", "minus_")
        name = to_snake_case(text).upper()
        name = name if name.isidentifier() else f"VALUE_{name}"
        while name in constants:
            name += "_"
        constants[name] = value
    return constants


def collapse_whitespace(text: object) -> str:
    return " ".join(str(text or "").split())


def format_docstring(text: str, indent: int = 0) -> str:
    """Return a docstring with its quotes. The template indents the first line."""
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in text).strip()
    lines = []
    for paragraph in _split_paragraphs(text):
        if max(map(len, paragraph)) <= 100 - indent:
            lines += paragraph
            continue
        lines += textwrap.wrap(
            " ".join([paragraph[0], *map(str.strip, paragraph[1:])]),
            97 - indent,
            subsequent_indent=_get_hanging_indent(paragraph[0]),
            break_long_words=False,
            break_on_hyphens=False,
        )
    body = re.sub(r'"(?=")|"$', r'\\"', "\n".join(lines).replace("\\", "\\\\"))
    closing = '\n"""' if len(lines) > 1 else '"""'
    return textwrap.indent(f'"""{body}{closing}', " " * indent).lstrip()


def _split_paragraphs(text: str) -> list[list[str]]:
    """Group each line with its continuation lines. An argument or a list item starts a group."""
    paragraphs: list[list[str]] = []
    for line in text.splitlines():
        first = paragraphs[-1][0] if paragraphs else ""
        if first and re.match(rf"{_get_hanging_indent(first)}[^\s*|-]", line):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _get_hanging_indent(line: str) -> str:
    depth = len(line) - len(line.lstrip())
    return " " * (depth + 4 if depth else 0)
