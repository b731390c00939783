"""Encodes the inputs that are not a JSON body: forms, files, and objects in a query string."""

import os
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import httpx
import msgspec

from pagr._errors import PagrValueError
from pagr._serialization import encoder, parameters
from pagr._signals import reraise_signal_exception

type Upload = bytes | os.PathLike[str] | IO[bytes] | tuple[str, bytes | IO[bytes]]
"""A file to send: bytes, a path object, a binary file, or a file name and its content."""

# One part of a multipart form: its file name, its content and its media type.
type Part = tuple[str | None, bytes, str | None]


def encode_form(pairs: parameters.Pairs) -> bytes:
    return str(httpx.QueryParams(tuple(pairs))).encode()


def encode_multipart(parts: list[tuple[str, Part]]) -> tuple[bytes, str]:
    """Return the body and its content type, which contains the boundary."""
    boundary = os.urandom(16).hex()
    content_type = f"multipart/form-data; boundary={boundary}"
    request = httpx.Request("POST", "/", files=parts, headers={"Content-Type": content_type})
    return request.read() or f"--{boundary}--\r\n".encode(), content_type


def build_text_part(text: str) -> Part:
    return None, text.encode(), None


def build_json_part(name: str, value: object) -> Part:
    return None, encoder.encode_json(name, value), "application/json"


def build_file_part(name: str, value: Any, media_type: str | None) -> Part:
    """Without a media type from the spec, httpx infers one from the file name."""
    if isinstance(value, tuple) and len(value) == 2:
        file_name = value[0]
    else:
        path = value if isinstance(value, os.PathLike) else getattr(value, "name", None)
        file_name = Path(path).name if isinstance(path, str | os.PathLike) else name
    file_name = parameters.validate_text(f"the file name of {name}", file_name)
    return file_name, read_upload(name, value), media_type


def read_upload(name: str, value: Any) -> bytes:
    """Read an `Upload` completely, so that a read error is raised before anything is sent."""
    content = value[1] if isinstance(value, tuple) and len(value) == 2 else value
    try:
        if isinstance(content, os.PathLike):
            content = Path(content).read_bytes()
        elif hasattr(content, "read"):
            content = content.read()
    except (OSError, ValueError) as error:
        reraise_signal_exception(error)
        raise PagrValueError(f"{name} cannot be read: {error}") from error
    if not isinstance(content, bytes | bytearray | memoryview):
        raise parameters.build_argument_error(name, "bytes, a pathlib.Path or a binary file", value)
    return bytes(content)


def to_json_value(name: str, value: object) -> Any:
    """Return `value` as the server will parse it. A fractional number becomes a Decimal."""
    return msgspec.json.Decoder(float_hook=Decimal).decode(encoder.encode_json(name, value))


def flatten_object(name: str, value: object, prefix: str) -> parameters.Pairs:
    """Return a pair such as `prefix[a][0]=1` for each scalar, or `a=1` if `prefix` is empty."""
    if not prefix:
        parameters.validate_json_object(name, value)

    def flatten_node(key: str, node: Any) -> parameters.Pairs:
        if not isinstance(node, dict | list):
            return [] if node is None else [(key, parameters.format_scalar(name, node))]
        if isinstance(node, list) and not prefix:
            return [pair for item in node for pair in flatten_node(key, item)]
        children = node.items() if isinstance(node, dict) else enumerate(node)
        return [
            pair for k, v in children for pair in flatten_node(f"{key}[{k}]" if key else str(k), v)
        ]

    return flatten_node(prefix, to_json_value(name, value))
