"""Fills a template's name pattern with a row's data.

The pattern's language is not published. Only `{{Field}}` with text or an integer is taken to have a
known result. `{{today}}`, a decimal, a missing field or any other syntax leaves a gap in the name.
"""

import functools
import hashlib
import re
import unicodedata
from collections.abc import Sequence

import attrs
import msgspec
from msgspec import Struct, field

from pagr._pay_once.identity import idempotency_token
from pagr._pay_once.identity.idempotency_token import FIELDS_DECODER
from pagr._storage.file_names import remove_pdf_extension

# No alternative scans past a brace, so a pattern is parsed in linear time.
_PLACEHOLDER = re.compile(r"(\{\{[^{}]*+\}\}|\{[^{}]*+\})")
_FIELD_PATH = re.compile(r"\w++(?:\.\w++)*+")
_INTEGER = re.compile(rb"-?[0-9]+")
# The value of `{{today}}` in an approximate name.
_DATE = b"YYYY-MM-DD"
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

# In characters and in UTF-8 bytes, since a server may truncate by either.
type NameLength = tuple[int, ...]


class NamePattern(Struct, frozen=True):
    """A version's `documentNameTemplate`, as it was read. Journals store its JSON."""

    version: int = field(name="version")
    text: str | None = field(name="text")
    # The version's `updatedAt`, by which a later read shows that it has changed.
    updated_at: float | None = field(name="updated_at")
    published_at: float | None = field(default=None, name="published_at")


@attrs.frozen
class _Placeholder:
    # Empty if it is not a field path.
    path: Sequence[str]
    # The vendor's examples have `{{Field}}`. What `{Field}` does is not known.
    has_double_braces: bool

    @property
    def is_token(self) -> bool:
        return self.has_double_braces and self.path == [idempotency_token.FIELD]

    @property
    def is_row_field(self) -> bool:
        return not self.is_token and [name.lower() for name in self.path] != ["today"]


@attrs.frozen(kw_only=True, repr=False)
class FilledPattern:
    # The known text, split at each gap.
    parts: Sequence[str]
    # The name with each gap filled by its field's JSON. None if a gap is not a field.
    approximation: str | None
    has_row_field: bool

    @property
    def name(self) -> str | None:
        """The whole name, if it has no gap."""
        return self.parts[0] if len(self.parts) == 1 else None

    def get_expected_name(self, document_name: str | None) -> str | None:
        """Return the normalized name that identifies the row. `document_name` can fill gaps."""
        if not self.has_row_field:
            return None
        if self.name is not None:
            return normalize_name(self.name) or None
        return document_name if document_name and matches_name(self.parts, document_name) else None


def has_token_placeholder(pattern: str | None) -> bool:
    return _parse_pattern(pattern or "")[2]


def has_row_field(pattern: str | None) -> bool:
    """Return False if the pattern gives every document of one day the same name."""
    return any(placeholder.is_row_field for placeholder in _parse_pattern(pattern or "")[1])


def fill_pattern(pattern: str | None, body: bytes, token: str | None = None) -> FilledPattern:
    """Fill `pattern` from the JSON object `body`. Without `token`, its placeholder is empty."""
    literals, placeholders, _ = _parse_pattern(pattern or "")
    fields = FIELDS_DECODER.decode(body) if placeholders else {}
    parts, approximation = [[literals[0]]], [literals[0]]
    for placeholder, literal in zip(placeholders, literals[1:], strict=True):
        value = _get_json_value(fields, placeholder.path) if placeholder.is_row_field else _DATE
        is_text = value.startswith(b'"')
        text = msgspec.json.decode(value) if is_text else value.decode()
        if placeholder.is_token:
            text = idempotency_token.SEPARATOR + token if token else ""
        approximation += text, literal
        is_literal = placeholder.has_double_braces and (is_text or _INTEGER.fullmatch(value))
        if placeholder.is_token or is_literal:
            parts[-1] += text, literal
        else:
            parts.append([literal])
    return FilledPattern(
        parts=["".join(part) for part in parts],
        approximation="".join(approximation) if all(p.path for p in placeholders) else None,
        has_row_field=has_row_field(pattern),
    )


def normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", remove_pdf_extension(name.strip()))


def measure_name(name: str) -> NameLength:
    return len(name), len(name.encode(errors="replace"))


def hash_name(normalized_name: str) -> str:
    """Return what the journal stores in place of a name, which is document data."""
    return hashlib.sha256(normalized_name.encode(errors="replace")).hexdigest()[:16]


def matches_name(parts: Sequence[str], normalized_name: str) -> bool:
    """Return whether the name consists of `parts`, with any text between them."""
    first, *rest = normalize_name("\ud800".join(parts)).split("\ud800")
    if not rest:
        return normalized_name == first
    index, end = len(first), len(normalized_name) - len(rest[-1])
    for part in rest[:-1]:
        if (start := normalized_name.find(part, index, end)) < 0:
            return False
        index = start + len(part)
    return index <= end and normalized_name.startswith(first) and normalized_name.endswith(rest[-1])


def is_named_with_token(name: str, token: str, *, pattern: str | None, body: bytes) -> bool:
    """Return whether `name` has `token` as its own, and does not just quote it.

    A credit note's name may quote an invoice's. It then has a second token, which neither the
    invoice's data nor the pattern explains.
    """
    if not idempotency_token.contains_token(name, token):
        return False
    if not (other_tokens := idempotency_token.find_tokens(name.lower().replace(token, " "))):
        return True
    own_text = f"{fill_pattern(pattern, body).approximation} {body.decode()}"
    own_text = _NOT_ALPHANUMERIC.sub("", own_text).lower()
    return all(other_token in own_text for other_token in other_tokens)


@functools.lru_cache(maxsize=64)
def _parse_pattern(pattern: str) -> tuple[Sequence[str], Sequence[_Placeholder], bool]:
    """Return the text around the placeholders, the placeholders, and whether one is the token."""
    chunks, placeholders = _PLACEHOLDER.split(pattern), []
    for chunk in chunks[1::2]:
        text = chunk.strip("{}").strip()
        path = text.split(".") if _FIELD_PATH.fullmatch(text) else []
        placeholders.append(_Placeholder(path, chunk.startswith("{{")))
    return chunks[::2], placeholders, any(placeholder.is_token for placeholder in placeholders)


def _get_json_value(fields: dict[str, msgspec.Raw], path: Sequence[str]) -> bytes:
    """Return the JSON at `path`, or empty bytes if it is missing."""
    value = bytes(fields.get(path[0], b"")) if path else b""
    for name in path[1:]:
        value = bytes(FIELDS_DECODER.decode(value).get(name, b"")) if value[:1] == b"{" else b""
    return value
