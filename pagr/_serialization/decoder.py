"""Decodes response bodies. Rejects a body that does not match its schema, and keeps unknown fields.

msgspec parses and validates a body in one pass, into the generated `Wire` structs, which then build
the attrs models. A `wire_type` is such a struct, or a type composed of them.
"""

import contextlib
import datetime as dt
import functools
import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import httpx
import msgspec

from pagr._errors import PagrDecodeError
from pagr._generated.constants import ErrorField
from pagr._serialization import unknown_fields
from pagr._serialization.call import RawResponse
from pagr._serialization.model import Model, OpenEnum, get_wire_fields, normalize_name

# The number of bytes that the check reads at each end of a PDF.
PDF_SNIFF_BYTES = 1024
# The default of an absent union, which the structs hold as raw JSON.
NULL = msgspec.Raw(b"null")

# Struct classes are never freed, so a server that keeps sending new fields gets only so many.
_MAX_EXTENSIONS = 8
# Any escape sequence in a JSON string. The group matches a lone surrogate.
_ESCAPE = r"(?i)\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w)|.)"
# Together, these round-trip every number without rounding it.
_EXACT_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_EXACT_ENCODER = msgspec.json.Encoder(decimal_format="number")


class Member(NamedTuple):
    """A member of a union, or the body of an error status."""

    wire_type: Any
    build: Callable[[Any], Any]
    # The property that selects this member, and the values that do.
    tag: str | None = None
    tag_values: tuple[str | int, ...] = ()
    requires_tag: bool = False


def decode_json(body: bytes, wire_type: Any) -> Any:
    """Return `body` as a `wire_type`, or raise a `PagrDecodeError` that names the invalid field."""
    try:
        return _get_decoder(wire_type).decode(body)
    except msgspec.DecodeError as error:
        raise PagrDecodeError(str(error)) from error
    except RecursionError as error:
        raise PagrDecodeError("JSON is nested too deeply") from error


class _Decoder:
    """Decodes one wire type: in one pass, or in two if the body has fields that are new to it."""

    def __init__(self, wire_type: Any) -> None:
        self._wire_type = wire_type
        self._single_pass: msgspec.json.Decoder[Any] = msgspec.json.Decoder(wire_type)
        self._extension_count = 0

    def decode(self, body: bytes) -> Any:
        try:
            return self._single_pass.decode(body)
        except msgspec.DecodeError, UnicodeDecodeError:
            pass
        value = _parse_json(body)
        result = convert_json(value, self._wire_type)
        if self._extension_count < _MAX_EXTENSIONS:
            self._extension_count += 1
            extended = unknown_fields.extend_type(self._single_pass.type, [value])
            self._single_pass = msgspec.json.Decoder(extended)
        return result


_get_decoder = functools.cache(_Decoder)


def _parse_json(body: bytes) -> Any:
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
        return _EXACT_DECODER.decode(body)
    # A string that the server truncated inside a character must not cost a paid document.
    text = body.decode(errors="replace")
    return _EXACT_DECODER.decode(re.sub(_ESCAPE, lambda m: "\ufffd" if m[1] else m[0], text))


def convert_json(value: Any, wire_type: Any) -> Any:
    """Validate parsed JSON against `wire_type`, and keep the fields that the type lacks."""
    grouped = unknown_fields.group_unknown_fields(value, wire_type)
    is_all_unknown = isinstance(grouped, dict) and grouped.keys() == {unknown_fields.KEY}
    if is_all_unknown and value.keys() <= unknown_fields.ERROR_KEYS:
        raise msgspec.ValidationError(
            "Expected the fields of the schema, got only an error message"
        )
    return msgspec.json.decode(_EXACT_ENCODER.encode(grouped), type=wire_type)


def build_tolerant_model(value: Any, struct: Any, fallbacks: Mapping[str, Any]) -> Any:
    """Build a model from any value, for a schema that the overlay marks `x-tolerant`.

    A missing or invalid field gets its fallback, or else None. An invalid value is kept in
    `additional_properties`.
    """

    def try_build(fields: dict[str, Any]) -> Any:
        try:
            return convert_json({**fallbacks, **fields}, struct)._build()
        except msgspec.ValidationError, PagrDecodeError, RecursionError:
            return None

    fields = value if isinstance(value, dict) else {"value": value}
    if (model := try_build(fields)) is None:
        invalid = {name: item for name, item in fields.items() if try_build({name: item}) is None}
        model = try_build({name: item for name, item in fields.items() if name not in invalid})
        model.additional_properties |= invalid
    return model


def coerce_to_list(value: Any) -> list[Any]:
    """For an array of tolerant models: any other value counts as its only item."""
    return value if isinstance(value, list) else [] if value is None else [value]


def build_union(raw: msgspec.Raw, name: str, *members: Member) -> Any:
    """Build the member that the tag selects, or else the one with the fewest unknown parts.

    An object whose tag is unknown stays a dict.
    """
    try:
        return _select_member(_parse_json(bytes(raw)), members)
    except (msgspec.DecodeError, PagrDecodeError, RecursionError) as error:
        raise PagrDecodeError(f"{error}, in `{name}`") from error


def _select_member(value: Any, members: tuple[Member, ...]) -> Any:
    fields = value if isinstance(value, dict) else {}
    tagged = [
        m for m in members if m.tag_values and type(fields.get(m.tag)) is type(m.tag_values[0])
    ]
    selected = [
        (member, value | {member.tag: tag_value})
        for member in tagged
        for tag_value in member.tag_values
        if normalize_name(str(tag_value)) == normalize_name(str(value[member.tag]))
    ]
    # Letter case and underscores matter only if they distinguish two tags.
    selected = [pair for pair in selected if pair[1] == value] or selected
    untagged = [(m, value) for m in members if m not in tagged and not m.requires_tag]
    results, errors = [], []
    for member, candidate in selected + untagged:
        try:
            result = member.build(convert_json(candidate, member.wire_type))
        except (msgspec.ValidationError, PagrDecodeError) as error:
            errors.append(error)
            continue
        # A model without the selecting property is not the object that the tag announces.
        unknown = result.additional_properties if isinstance(result, Model) else ()
        if member in tagged or not any(other.tag in unknown for other, _ in selected):
            results.append(result)
    if results:
        return min(results, key=_count_unknown_parts)
    if selected:
        raise errors[0]
    if tagged:
        return convert_json(value, Any)
    hint = next((f" with the tag `{member.tag}`" for member in members if member.tag), "")
    raise PagrDecodeError(f"Expected a member of the union{hint}")


def _count_unknown_parts(value: Any) -> tuple[int, int]:
    """Return the numbers of unknown enum values and of unknown fields, at any depth."""
    enum_count = int(isinstance(value, OpenEnum) and value not in list(type(value)))
    field_count = len(value.additional_properties) if isinstance(value, Model) else 0
    children = get_wire_fields(value).values() if isinstance(value, Model) else value
    if isinstance(value, Model | list):
        for enums, fields in map(_count_unknown_parts, children):
            enum_count, field_count = enum_count + enums, field_count + fields
    return enum_count, field_count


def decode_error(response: RawResponse, bodies: Mapping[str, Member | None]) -> object:
    """Return the model of an error response, or None if it has no schema or does not match it."""
    keys = str(response.status), f"{response.status // 100}XX", "default"
    if member := next((bodies[key] for key in keys if key in bodies), None):
        with contextlib.suppress(PagrDecodeError):
            return member.build(decode_json(response.body, member.wire_type))
    return None


def parse_timestamp(text: str, name: str) -> dt.datetime:
    try:
        timestamp = dt.datetime.fromisoformat(text)
    except ValueError:
        pass
    else:
        return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=dt.UTC)
    raise PagrDecodeError(f"Expected an ISO 8601 timestamp at `{name}`")


def parse_number[Number: (int, float)](value: Number | str, cls: type[Number], name: str) -> Number:
    """Parse a number that the spec allows to arrive as a string."""
    with contextlib.suppress(ValueError, OverflowError):
        if math.isfinite(number := cls(value)):
            return number
    raise PagrDecodeError(f"Expected a number at `{name}`")


def validate_decimal(value: Decimal, name: str) -> Decimal:
    if not value.is_finite():
        raise PagrDecodeError(f"Expected a finite decimal at `{name}`")
    return value


def parse_json_object(text: str | None) -> dict[str, Any]:
    """Parse JSON that a person authored. If it is malformed, return an empty dict."""
    try:
        return msgspec.json.decode((text or "").removeprefix("\ufeff"), type=dict[str, Any])
    except msgspec.DecodeError, RecursionError:
        return {}


def decode_pdf(response: RawResponse) -> bytes:
    head = response.body[:PDF_SNIFF_BYTES]
    if not re.match(rb"(\xef\xbb\xbf)?\s*%PDF", head):
        raise PagrDecodeError("Expected a PDF")
    # Without a length or chunks, a dropped connection looks like the end of the body.
    is_framed = "content-length" in response.headers or "transfer-encoding" in response.headers
    # A proxy can also frame half a PDF as a complete body. A stub has no objects or trailer.
    is_stub = len(response.body) <= PDF_SNIFF_BYTES or b" obj" not in head
    is_complete = (is_framed and is_stub) or b"%%EOF" in response.body[-PDF_SNIFF_BYTES:]
    if response.status == 206 or not is_complete:
        raise PagrDecodeError("The PDF is truncated")
    return response.body


def decode_binary(response: RawResponse, media_type: str) -> bytes:
    """Return a file. HTML or JSON instead of it comes from a proxy, or reports an error."""
    actual = response.headers.get("content-type", "").partition(";")[0].lower()
    allows_json = media_type.startswith(("*/*", "application/octet-stream")) or "json" in media_type
    if "html" in actual or ("json" in actual and not allows_json):
        raise PagrDecodeError(
            f"Expected {media_type}, got {'JSON' if 'json' in actual else 'HTML'}"
        )
    return response.body


def decode_text(response: RawResponse, media_type: str) -> str:
    """Decode with the charset of the response, or else of the spec, or else UTF-8."""
    actual = response.headers.get("content-type", "")
    headers = [(b"content-type", (actual if "charset=" in actual.lower() else media_type).encode())]
    content = decode_binary(response, media_type)
    return httpx.Response(200, headers=headers, content=content).text.removeprefix("\ufeff")


def decode_empty_body(response: RawResponse) -> None:
    """For a response without content in the spec. JSON is accepted, and a web page is not."""
    if response.body.strip():
        decode_json(response.body, Any)


def build_unlisted_status_error(response: RawResponse) -> PagrDecodeError:
    """For a route whose statuses have different bodies."""
    return PagrDecodeError(f"The spec has no response with status {response.status}")


def wrap_page_decoder[T](
    decode: Callable[[RawResponse], T], skip: int | None
) -> Callable[[RawResponse], T]:
    """Set `skip` on a page that lacks it, because `has_more` needs it."""

    def decode_page(response: RawResponse) -> T:
        page: Any = decode(response)
        if page.skip is None and skip:
            page.skip = int(skip)
        return page  # type: ignore[no-any-return]

    return decode_page


def decode_outcome(response: RawResponse, wire_type: Any) -> Any:
    """Decode an error status as a business outcome, unless the body is an error envelope."""
    if decode_json(response.body, dict[str, Any]).keys() & {ErrorField.ERROR, ErrorField.CODE}:
        raise PagrDecodeError("Expected an outcome, got an error envelope")
    return decode_json(response.body, wire_type)


def parse_optional_header[T](
    response: RawResponse, name: str, parse: Callable[[str], T]
) -> T | None:
    """An invalid value counts as absent, because it must not cost a paid PDF."""
    text = response.headers.get(name, "").strip()
    try:
        value = parse(text) if text else None
    except ValueError:
        return None
    return None if isinstance(value, float) and not math.isfinite(value) else value
