"""Derives file names from document names and journal keys, which can be any text."""

import email.message
import email.utils
import hashlib
import os
import re
import unicodedata
from urllib.parse import quote

lazy import pathvalidate

from pagr._redaction import remove_idempotency_token

UNNAMED = "document"
# Leaves room under the usual limit of 255 bytes for a suffix such as a hash.
_MAX_STEM_BYTES = 200

# A key's file name must not change with the version of Python, so its rules use fixed tables.
_UNICODE = unicodedata.ucd_3_2_0
# No `~`, which marks the names that have a hash.
_SAFE_ASCII = re.compile(r"[\w !#$%&'()+,.;=@\[\]^`{}-]", re.ASCII)
_RESERVED_NAME = re.compile(
    r"^[ .-]|([ .]|\.pdf|\.test)$"
    r"|^(con|prn|aux|nul|com\d|lpt\d|clock\$|conin\$|conout\$) *(\.|$)",  # Devices on Windows.
    re.ASCII | re.IGNORECASE,
)


def sanitize_file_stem(name: str) -> str:
    """Return a name with no extension that is safe on Linux, macOS and Windows."""
    name = unicodedata.normalize("NFC", remove_idempotency_token(name[:1000]))
    name = "".join(c if c.isprintable() else " " for c in name).lstrip(" .-")
    name = remove_pdf_extension(name).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    safe = pathvalidate.sanitize_filename(
        f"{name.strip(' .') or UNNAMED}.pdf", "_", platform="universal", fs_encoding="utf-8"
    )
    return remove_pdf_extension(safe)


def list_candidate_names(name: str, sha256: str) -> list[str]:
    """Return the file names for a document, in order of preference."""
    stem = sanitize_file_stem(name)
    return [f"{stem}{suffix}.pdf" for suffix in ("", f"-{sha256[:8]}", f"-{sha256[:32]}")]


def generate_temporary_name() -> str:
    return f".pagr-{os.urandom(8).hex()}.tmp"


def get_key_file_name(key: str, *, test: bool = False) -> str:
    """Return the file name of a journal key. `test` is for a render with a test API key.

    Two keys never share a name, even on a file system that ignores case or normalises Unicode. The
    exception is keys that differ only in the case of ASCII letters: `INV-7` and `inv-7` are both
    used unchanged, so the caller must not replace the file of another key.

    Journals rely on these names. Changing a rule here would orphan the files of earlier runs.
    """
    stem = key if _is_safe_key(key) else _build_hashed_stem(key)
    return f"{stem}.test.pdf" if test else f"{stem}.pdf"


def _is_safe_key(key: str) -> bool:
    return (
        0 < len(key.encode(errors="surrogatepass")) <= _MAX_STEM_BYTES
        and not _RESERVED_NAME.search(key)
        and all(_SAFE_ASCII.match(c) or _is_safe_letter(c) for c in key)
        and _UNICODE.normalize("NFKC", key) == key
    )


def _is_safe_letter(c: str) -> bool:
    """Return True for a letter that no file system folds into another, as some fold ı into i."""
    return _UNICODE.category(c) in ("Ll", "Lo", "Lm") and c == c.casefold() == c.upper().lower()


def _build_hashed_stem(key: str) -> str:
    prefix = _UNICODE.normalize("NFC", key[:100])
    readable = "".join(c if c == "-" or _UNICODE.category(c)[0] in "LMN" else "_" for c in prefix)
    readable = readable.encode()[:100].decode(errors="ignore").strip("-_") or "key"
    return f"{readable}~{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()[:24]}"


def remove_pdf_extension(name: str) -> str:
    return name[:-4] if name.lower().endswith(".pdf") else name


def build_content_disposition(name: str) -> str:
    file_name = f"{sanitize_file_stem(name)}.pdf"
    ascii_name = "".join(c if c.isascii() and c not in "%;" else "_" for c in file_name)
    return f"attachment; filename=\"{ascii_name}\"; filename*=UTF-8''{quote(file_name, safe='')}"


def parse_content_disposition(header: str) -> str:
    message = email.message.Message()
    try:
        message["Content-Disposition"] = header
        params = message.get_params([], "Content-Disposition")
        names = [value for key, value in params if key == "filename"]
        # The parser puts `filename*`, which has the Unicode name, after `filename`.
        name = email.utils.collapse_rfc2231_value(names[-1])
    except LookupError, TypeError, ValueError:
        return UNNAMED
    return remove_pdf_extension(name) or UNNAMED
