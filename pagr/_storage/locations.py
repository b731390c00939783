"""Parses an argument that names a storage location: a local path, or a URL.

Any text is a valid path on POSIX, so a damaged URL or connection string would silently become a
local file: a journal that no other machine shares, with a password in its name. Text that looks
like one is rejected instead. No error quotes the value, since it may contain a password.
"""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit
lazy from urllib.request import url2pathname

from pagr._errors import PagrValueError
from pagr._redaction import hide_password
from pagr._serialization import parameters

type StrPath = str | os.PathLike[str]

# Not `Path | str`: a type checker cannot distinguish a path from a URL in a `str`, so every
# program that saves to a disk would have to narrow the result. Typeshed uses `Any` in the same way.
type Location = Path | Any
"""Where a file was saved: a `Path`, or for a URL, the file's URL as a `str` with no password."""

# One letter before the colon is a Windows drive. One slash after it is what `Path` leaves of a
# URL, and a second colon chains fsspec URLs.
_URL_PREFIX = r"\s*(?:\w+::)*[a-zA-Z][\w+.-]+:[/\\]"
_SUPPORTED_URL = r"[a-zA-Z][a-zA-Z0-9+.-]+://(?!.*::[\w+.-]+:/)[^?#\t\r\n]*"

_VARIABLE = r"""(?x)
    \$[{(]                             # ${NAME}, $(NAME)
  | (?<![^/\\])\$[a-zA-Z_]             # $name, as the start of a path segment
  | (?<![A-Z])\$[A-Z_]{2}              # run_$DATE, but not US$100
  | %[a-zA-Z_]\w+%(?![0-9A-F]{2})      # %NAME%, but not percent-encoding
  | %\(\w+\)s | \{\{ | \{[a-zA-Z_]\w*\}  # Format strings and templates
"""
_HAS_VARIABLE = "contains an unexpanded variable, such as $NAME, ${NAME}, %NAME% or {name}"
_AZURE_SYSTEM_CONTAINERS = ("$web", "$root")

# These patterns describe the start of the value, so they do not match after "./".
_PREFIX_PROBLEMS = {
    r"""\s*["'`<‘“„«]""": "starts with a quotation mark or '<'; remove the marks around the value",
    r"(?i)\s*jdbc:": "is a JDBC URL; remove the 'jdbc:' prefix",
    r"[\w .-]+=": "is a connection string or an assignment (name=value), not a path or a URL",
    # Not a Windows drive, a time of day, a colon in a sentence, or a variable.
    r"(?![a-zA-Z]:(?![^/\\]*@))[^/\\$]*?(?:(?<!\d):(?! )|:\d{3})": (
        "looks like a URL without its '://', or like host:port"
    ),
    r"(?:None|null|undefined)\Z": "is the text of an unset variable (None, null or undefined)",
}
_PROBLEMS = {
    r"\w\w:[/\\]": "contains a URL after other text; pass the URL alone, as a str",
    r"(?i):[^/\\:\s]*@|\b(?:password|dbname)\s*=": "contains credentials or connection parameters",
    _VARIABLE: _HAS_VARIABLE,
    r"\A[\s\ufeff]|\s\Z|[\x00-\x1f]": "has white space around it, or contains a control character",
}


class _Url(SplitResult):
    def __repr__(self) -> str:
        """Error reporters send the repr of every variable, and a URL may contain a password."""
        return f"<{self.scheme}:// URL>"


def parse_location(name: str, value: object) -> Path | SplitResult:
    """Return the argument `name` as a path or a URL, or raise `PagrValueError`."""
    if isinstance(value, os.PathLike):
        # The path objects of cloud libraries print their URL, but `fspath` gives a temporary copy.
        value = str(value) if re.match(_URL_PREFIX, str(value)) else os.fspath(value)
    value = hide_password(value)
    if not isinstance(value, str):
        raise parameters.build_argument_error(name, "a path or a URL", value)
    if not value:
        raise PagrValueError(f"{name} must be a path or a URL, got an empty string")
    if re.match(_URL_PREFIX, value):
        url = _parse_url(name, hide_password(value.strip()))
        return _parse_file_url(name, url) if url.scheme == "file" else url
    if problem := _find_path_problem(value):
        raise PagrValueError(f"{name} {problem}")
    return Path(os.path.expanduser(value))


def parse_local_path(name: str, value: object) -> Path:
    """Return the argument `name` as a path, or raise `PagrValueError`."""
    location = parse_location(name, value)
    if not isinstance(location, Path):
        raise PagrValueError(f"{name} must be a local path, got a {location.scheme}:// URL")
    return location


def _find_path_problem(text: str) -> str | None:
    """Return the reason why `text` is not clearly a path, or None if it is."""
    # A PDF is often named after a customer, so its name can start with anything.
    is_pdf_name = text.lower().endswith(".pdf") and os.path.basename(text) == text
    problems = [problem for pattern, problem in _PREFIX_PROBLEMS.items() if re.match(pattern, text)]
    if os.path.expanduser(text).startswith("~"):
        problems.append("starts with '~', but that user has no home directory on this machine")
    if problems and not is_pdf_name:
        return f"{problems[0]}. If it is a relative path, start it with './', as a str"
    for pattern, problem in _PROBLEMS.items():
        if re.search(pattern, text):
            return f"{problem}. If it is a literal path, pass the file:// URL from Path.as_uri()"
    return None


def _parse_url(name: str, text: str) -> SplitResult:
    if "\0" in text or not re.fullmatch(_SUPPORTED_URL, text):
        raise PagrValueError(
            f"{name} looks like a URL, but is not of the form scheme://bucket/directory, with no "
            "'?', '#' or '::'. Pass a URL as a str, since Path() drops one of its slashes."
        )
    try:
        url = _Url(*urlsplit(text))
        _ = url.port  # Reading the port validates it.
    except ValueError:
        raise PagrValueError(f"{name} is a URL whose host or port is not valid") from None
    host = url.netloc.rpartition("@")[2]
    if re.search(_VARIABLE, url.path if host in _AZURE_SYSTEM_CONTAINERS else host + url.path):
        raise PagrValueError(f"{name} {_HAS_VARIABLE}")
    return url


def _parse_file_url(name: str, url: SplitResult) -> Path:
    path = url2pathname(url.path)
    if url.netloc not in ("", "localhost") or not path or "\0" in path:
        raise PagrValueError(f"{name} must have the form file:///directory, or be a local path")
    return Path(path)
