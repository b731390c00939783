"""Reads JSON objects from a file or stdin, and reports the line of any error.

An object is returned as its source text, so its numbers keep every digit.
"""

import collections
import contextlib
import json
import re
import sys
from collections.abc import Generator, Iterator
from typing import Any, TextIO

import attrs

from pagr._cli.output import CommandError
from pagr._serialization import documents
from pagr._serialization.limits import MAX_DOCUMENT_BYTES

_CHUNK_SIZE = 64 * 1024
# A chunk can end inside `false` or `\u00e9`. An error this near its end may be spurious.
_MAX_TOKEN_LENGTH = 16
# Files that were joined with `cat` have a byte order mark in the middle.
_NON_WHITESPACE = re.compile("[^ \t\n\ufeff]")
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_HINTS = {
    **dict.fromkeys("/#", ". JSON has no comments"),
    **dict.fromkeys("'‘’“”", '. JSON needs straight double quotes (")'),
    "`": ". Remove the code fence",
}
_SPREADSHEET_HINT = ". A spreadsheet must be a file whose name ends in .csv, .tsv or .xlsx"


@attrs.frozen
class JsonObject:
    line: int
    text: str
    fields: dict[str, Any]


def get_source_name(path: str) -> str:
    return "stdin" if path == "-" else path


def read_single_object(path: str) -> str:
    with contextlib.closing(read_objects(path)) as objects:
        first = next(objects)
        if second := next(objects, None):
            raise CommandError(
                f"{get_source_name(path)}, line {second.line}: a second object starts here. "
                "`pagr render` takes one; use `pagr run` for several"
            )
    return first.text


def read_objects(path: str, encoding: str = "UTF-8") -> Generator[JsonObject]:
    """Yield the objects of one array, or of a sequence of objects such as JSON Lines."""
    try:
        with _open_source(path, encoding) as file:
            objects = _JsonReader(file, get_source_name(path)).iter_objects()
            if (first := next(objects, None)) is None:
                raise CommandError(f"{get_source_name(path)} contains no JSON object")
            yield first
            yield from objects
    except OSError as error:
        raise CommandError(f"cannot read {get_source_name(path)}: {error.strerror}") from None
    except UnicodeError:
        raise CommandError(f"{get_source_name(path)} is not {encoding} text") from None


def _open_source(path: str, encoding: str) -> TextIO:
    if path == "-" and sys.stdin is None:
        raise CommandError("cannot read stdin: it is closed")
    source = sys.stdin.fileno() if path == "-" else path
    # A byte that cannot be decoded is kept as a surrogate, so that the error can name its line.
    return open(source, encoding=encoding, errors="surrogateescape", closefd=path != "-")


class _AmbiguousJsonError(Exception):
    """The parser would accept the object, but a server may interpret it differently."""


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((name, _),) = collections.Counter(name for name, _ in pairs).most_common(1)
        raise _AmbiguousJsonError(f"the object has the field {name!r:.60} twice")
    return fields


def _reject_constant(name: str) -> None:
    raise _AmbiguousJsonError(f"JSON has no {name}. Write a number, or null")


_DECODER = json.JSONDecoder(object_pairs_hook=_build_object, parse_constant=_reject_constant)


class _JsonReader:
    """Buffers one chunk of the file, or one object if that is larger."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._position, self._line = "", 0, 1

    def iter_objects(self) -> Iterator[JsonObject]:
        while self._peek_character():
            if not self._consume_character("["):
                yield self._read_object()
            elif not self._consume_character("]"):
                yield self._read_object()
                while self._consume_character(","):
                    yield self._read_object()
                if not self._consume_character("]"):
                    raise self._build_unexpected_token_error("',' or ']'")

    def _read_object(self) -> JsonObject:
        if self._peek_character() != "{":
            raise self._build_unexpected_token_error("a JSON object")
        fields, end = self._decode_object()
        found = JsonObject(self._line, self._text[self._position : end], fields)
        documents.encode_document(f"{self._name}, line {self._line}: the object", found.text)
        self._advance_to(end)
        return found

    def _decode_object(self) -> tuple[dict[str, Any], int]:
        while True:
            try:
                return _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_near_end = len(self._text) - error.pos < _MAX_TOKEN_LENGTH
                may_be_truncated = is_near_end or error.msg.startswith("Unterminated string")
                if may_be_truncated and len(self._text) - self._position > MAX_DOCUMENT_BYTES:
                    raise self._build_error("the object is larger than the API's 50 MB") from None
                if not (may_be_truncated and self._read_chunk()):
                    raise self._build_syntax_error(error) from None
            except _AmbiguousJsonError as error:
                raise self._build_error(str(error)) from None
            except RecursionError:
                raise self._build_error("the object is nested too deeply") from None
            except ValueError:
                raise self._build_error("the object has a number with too many digits") from None

    def _peek_character(self) -> str:
        """Return the next character after any white space, or '' at the end of the file."""
        while not (found := _NON_WHITESPACE.search(self._text, self._position)):
            self._advance_to(len(self._text))
            if not self._read_chunk():
                return ""
        self._advance_to(found.start())
        return found[0]

    def _consume_character(self, character: str) -> bool:
        is_next = self._peek_character() == character
        self._position += is_next
        return is_next

    def _read_chunk(self) -> bool:
        # Doubling keeps the time linear, although a large object is parsed again after each read.
        if not (chunk := self._file.read(max(_CHUNK_SIZE, len(self._text) - self._position))):
            return False
        self._text, self._position = self._text[self._position :] + chunk, 0
        if found := _UNDECODED.search(self._text):
            self._advance_to(found.start())
            problem = f"this is not {self._file.encoding} text. Save the file as UTF-8"
            # Excel's "Unicode Text" is a .txt file of tab-separated UTF-16.
            hint = _SPREADSHEET_HINT if self._name.lower().endswith(".txt") else ""
            raise self._build_error(problem + hint)
        return True

    def _advance_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _build_error(self, problem: str) -> CommandError:
        return CommandError(f"{self._name}, line {self._line}: {problem}", line=self._line)

    def _build_unexpected_token_error(self, expected: str) -> CommandError:
        if not (found := self._peek_character()):
            return self._build_error(f"expected {expected}, but the file ends")
        hint = _HINTS.get(found, _SPREADSHEET_HINT if self._line == 1 and found.isalpha() else "")
        return self._build_error(f"expected {expected}, but found {found!r}{hint}")

    def _build_syntax_error(self, error: json.JSONDecodeError) -> CommandError:
        if error.pos >= len(self._text):
            return self._build_error("the file ends inside this object")
        start_line, prefix = self._line, self._text[self._position : error.pos]
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        found = self._text[error.pos]
        if found in "}]" and prefix.rstrip().endswith(","):
            problem = f"a comma comes before {found!r}"
        elif found == "\n":
            problem = "the line ends inside a string"
        else:
            problem += _HINTS.get(found, "")
        self._advance_to(error.pos)
        if start_line == self._line:
            summary = f"the object is not valid JSON at its character {len(prefix) + 1}"
        else:
            summary = f"the object from line {start_line} is not valid JSON at column {error.colno}"
        return self._build_error(f"{summary}: {problem}")
