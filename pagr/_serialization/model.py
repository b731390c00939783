"""The base classes of the generated models and enums."""

import datetime as dt
import enum
import functools
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar, Final, Literal, Self
from uuid import UUID

import attrs

if TYPE_CHECKING:
    from pagr._http.response_info import ResponseInfo


def normalize_name(text: str) -> str:
    """Return a comparison key: `QueueFull` equals `queue_full`, and `a.b` equals `a_b`."""
    return text.strip().lower().replace("_", "").replace(".", "")


class OpenEnum(enum.Enum):
    """An enum that ignores letter case, and accepts unknown values."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        value_type: Any = str if issubclass(cls, str) else int
        if not isinstance(value, value_type):
            return None
        for member in cls:
            if normalize_name(str(member.value)) == normalize_name(str(value)):
                return member
        # Enum has no other way to create an instance that is not one of its members.
        unknown: Self = value_type.__new__(cls, value)
        unknown._name_ = "UNKNOWN"
        unknown._value_ = value
        return unknown

    def __str__(self) -> str:
        return str(self.value)

    def __reduce_ex__(self, protocol: object) -> tuple[type[Self], tuple[object]]:
        return type(self), (self.value,)


class Model:
    """An object of the API. Its `repr` omits strings, which may be document data or signed URLs."""

    __slots__ = ("_response",)
    __attrs_attrs__: ClassVar[Any]
    if TYPE_CHECKING:  # Hidden from `get_type_hints`, which could not resolve it.
        _response: ResponseInfo | None

    additional_properties: dict[str, object]
    """The fields that the server sent and this version of the SDK does not know."""

    @property
    def response(self) -> ResponseInfo | None:
        """The response's status, headers, request id and elapsed time. None on a nested model."""
        return getattr(self, "_response", None)

    def to_dict(self) -> dict[str, object]:
        """Return the fields that are present as JSON values, under the API's own names."""
        return {name: _to_json_value(value) for name, value in get_wire_fields(self).items()}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            getattr(self, field.name) == getattr(other, field.name)
            for field in self.__attrs_attrs__
        )

    def __getstate__(self) -> dict[str, Any]:
        state = {field.name: getattr(self, field.name) for field in self.__attrs_attrs__}
        return state | {"_response": self.response}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        parts = []
        for field in self.__attrs_attrs__:
            value = getattr(self, field.name)
            if value is UNSET:
                continue
            if isinstance(value, enum.Enum | UUID | dt.date | int) or field.name == "name":
                parts.append(f"{field.name}={value!s:.40}")
            elif isinstance(value, list) and value:
                parts.append(f"{field.name}=[{len(value)}]")
        return f"<{' '.join([type(self).__name__, *parts[:6]])}>"


class Absent(list[Any]):
    """An array that the caller did not set. A request omits it, since `[]` may mean "clear it"."""


class Unset(enum.Enum):
    """The type of `UNSET`."""

    UNSET = "UNSET"

    def __bool__(self) -> Literal[False]:
        return False


UNSET: Final = Unset.UNSET
"""A field that a PATCH leaves unchanged. None, in contrast, is sent as null."""


def get_wire_fields(model: Model) -> dict[str, Any]:
    """Return the fields that are present, by their JSON keys. Nested models stay models."""
    fields = dict(model.additional_properties)
    for attribute, name, keeps_null, encode in _list_wire_fields(type(model)):  # type: ignore[arg-type]
        value = getattr(model, attribute)
        if value is not UNSET and (value is not None or keeps_null):
            fields[name] = encode(value) if encode else value
    return fields


def encode_json_text(value: object) -> str:
    return json.dumps(value)


def encode_decimal_text(value: Any) -> Any:
    """For a field whose decimals are strings on the wire. The encoder would write numbers."""
    if isinstance(value, Decimal):
        return format(value, "f") if value.is_finite() else value
    if isinstance(value, Mapping):
        return {key: encode_decimal_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and value:
        return [encode_decimal_text(item) for item in value]
    return value


def get_wire_name(cls: type[Model], attribute: str) -> str:
    """Return the JSON key of a model's attribute."""
    return str(attrs.fields_dict(cls)[attribute].metadata["wire"])


@functools.cache
def _list_wire_fields(cls: type[Model]) -> list[tuple[str, str, bool, Any]]:
    return [
        (f.name, f.metadata["wire"], f.default in (attrs.NOTHING, UNSET), f.metadata.get("encode"))
        for f in attrs.fields(cls)
        if "wire" in f.metadata
    ]


def _to_json_value(value: Any) -> Any:
    match value:
        case Model():
            return value.to_dict()
        case enum.Enum():
            return value.value
        case dt.date():
            return value.isoformat()
        case UUID() | Decimal():
            return str(value)
        case Mapping():
            return {key: _to_json_value(item) for key, item in value.items()}
        case list() | tuple():
            return [_to_json_value(item) for item in value]
    return value
