"""Selects the adapter that converts a value towards built-in types, one level at a time.

An adapter is selected by the attributes of the value's class. There are three kinds of value: a
scalar, an object (a mapping, or anything with named fields), and a collection.
"""

import dataclasses
import datetime as dt
import enum
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Set, Sized
from decimal import Decimal
from typing import Any, NoReturn
from uuid import UUID

import attrs
import msgspec

from pagr._serialization.adapters import numpy_values, tables
from pagr._serialization.limits import MAX_DOCUMENT_BYTES
from pagr._serialization.model import Absent, Model, get_wire_fields
from pagr._serialization.validation import (
    ITEM_SIZE,
    SIZE_PROBLEM,
    InvalidValueError,
    get_type_name,
)
from pagr._signals import reraise_signal_exception
lazy from pagr._serialization.adapters import pydantic_objects

type Adapter = Callable[[Any], Any]

# Any other exception, such as a database error from a lazy query, is the caller's to handle.
_DATA_ERRORS = (TypeError, ValueError, AttributeError, LookupError, OverflowError)
BLOCKED_QUERY_PROBLEM = (
    "needs a database query, which Django does not allow on an event loop. "
    "Fetch the rows first: [row async for row in queryset]"
)


def adapt_value(value: Any) -> Any:
    """Convert `value`, or raise `InvalidValueError`. It consumes nothing, so it can be repeated."""
    try:
        return _get_adapter(value.__class__)(value)
    except Exception as error:
        if is_blocked_query(error):
            raise InvalidValueError(BLOCKED_QUERY_PROBLEM) from None
        if not isinstance(error, _DATA_ERRORS):
            raise
        reraise_signal_exception(error)
        raise InvalidValueError(
            f"is of type {get_type_name(value)}, and reading it raised {type(error).__name__}"
        ) from None


def is_blocked_query(error: BaseException) -> bool:
    return type(error).__name__ == "SynchronousOnlyOperation"


def is_json_object(value: object) -> bool:
    """Return True if `value` is sent as a JSON object. Many such values are also iterable."""
    cls: type = value.__class__
    return _get_object_adapter(cls) is not None


def is_record_type(cls: type) -> bool:
    """Return True if an instance converts to a dict of a fixed size, with nothing copied."""
    adapter = _get_adapter(cls)
    return isinstance(adapter, _AttributeReader) or adapter in (_read_struct, _read_named_tuple)


@functools.lru_cache(maxsize=512)
def _get_adapter(cls: type) -> Adapter:
    return (
        _get_scalar_adapter(cls)
        or _get_object_adapter(cls)
        or _get_collection_adapter(cls)
        or _reject_value
    )


def _get_scalar_adapter(cls: type) -> Adapter | None:
    if issubclass(cls, enum.Enum):
        return operator.attrgetter("value")
    if cls.__name__ in ("NAType", "NaTType"):  # pandas' two missing values.
        return lambda _: None
    if issubclass(cls, dt.datetime) and _has_attributes(cls, "nanosecond", "to_pydatetime"):
        return _convert_pandas_timestamp
    for base, adapter in _SCALAR_ADAPTERS.items():
        if issubclass(cls, base):
            return adapter
    if _has_attributes(cls, "__array_interface__", "dtype"):
        return _convert_numpy
    if _has_attributes(cls, "to_timestamp", "freqstr") and not issubclass(cls, Sized):
        return str  # A pandas Period.
    return operator.methodcaller("as_py") if hasattr(cls, "as_py") else None  # An Arrow scalar.


def _has_attributes(cls: type, *names: str) -> bool:
    return all(hasattr(cls, name) for name in names)


def _convert_str(value: Any) -> str:
    # A subclass may print something other than the text that it stores. A proxy stores none.
    return str.__str__(value) if issubclass(type(value), str) else str(value)


def _convert_pandas_timestamp(value: Any) -> str:
    """pandas' `isoformat` is slow, and needed only for a value that a datetime cannot represent."""
    is_datetime = not value.nanosecond and dt.MINYEAR <= value.year <= dt.MAXYEAR
    return dt.datetime.isoformat(value) if is_datetime else str(value.isoformat())


def _convert_numpy(value: Any) -> Any:
    return (
        numpy_values.convert_value(value)
        if numpy_values.is_supported(value)
        else _reject_value(value)
    )


_SCALAR_ADAPTERS: dict[type, Adapter] = {
    str: _convert_str,
    bool: bool,
    int: int,
    float: float,
    Decimal: Decimal,
    dt.date: operator.methodcaller("isoformat"),
    dt.time: operator.methodcaller("isoformat"),
    UUID: str,
}


@functools.lru_cache(maxsize=512)
def _get_object_adapter(cls: type) -> Adapter | None:
    if issubclass(cls, Model):
        return _read_model
    if issubclass(cls, Mapping):
        return _read_mapping
    if issubclass(cls, list):
        return None
    # A SecretStr has a serializer too, but no schema.
    if _has_attributes(cls, "__pydantic_serializer__", "__pydantic_core_schema__"):
        return pydantic_objects.dump_object
    if hasattr(cls, "_asdict"):
        return _read_named_tuple
    if hasattr(cls, "asDict"):
        return _read_spark_row
    if dataclasses.is_dataclass(cls):
        return _AttributeReader([field.name for field in dataclasses.fields(cls)])
    if attrs.has(cls):
        return _AttributeReader([field.name for field in attrs.fields(cls)])
    if issubclass(cls, msgspec.Struct):
        return _read_struct
    if hasattr(cls, "model_dump"):
        return operator.methodcaller("model_dump", by_alias=True)
    # What `dict()` treats as a mapping, such as a row of sqlite3 or asyncpg.
    if _has_attributes(cls, "keys", "__getitem__", "__iter__"):
        return None if hasattr(cls, "__array__") else _read_mapping
    return None


def _read_model(value: Model) -> dict[str, Any]:
    return {k: v for k, v in get_wire_fields(value).items() if type(v) is not Absent or v}


def _read_mapping(value: Any) -> dict[Any, Any]:
    # Not `dict(value)`, which copies a subclass's storage: a form stores a list under each key.
    return {key: value[key] for key in value.keys()}  # noqa: SIM118


def _read_named_tuple(value: Any) -> dict[str, Any]:
    return _check_field_count(dict(value._asdict()), len(getattr(value, "_fields", ())))


def _read_spark_row(value: Any) -> dict[str, Any]:
    return _check_field_count(dict(value.asDict()), len(value))


def _check_field_count(fields: dict[str, Any], column_count: int) -> dict[str, Any]:
    if len(fields) < column_count:
        raise InvalidValueError("has two columns with the same name; give each a unique label")
    return fields


class _AttributeReader:
    def __init__(self, names: list[str]) -> None:
        self._names = names

    def __call__(self, value: Any) -> dict[str, Any]:
        return {name: getattr(value, name) for name in self._names}


def _read_struct(value: Any) -> dict[str, Any]:
    config = value.__struct_config__
    fields = {} if config.tag_field is None else {config.tag_field: config.tag}
    items = zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True)
    return fields | {name: item for name, item in items if item is not msgspec.UNSET}


def _get_collection_adapter(cls: type) -> Adapter | None:
    if issubclass(cls, tuple):  # A subclass may have field names, which an array would lose.
        return list if cls is tuple else None
    if tables.is_table_type(cls):
        return _read_table
    if issubclass(cls, bytes | bytearray | memoryview | type | Iterator):
        return None
    if issubclass(cls, Set) and not issubclass(cls, MappingView):
        return None
    # A pandas Series has keys, and may be a row or a column.
    if hasattr(cls, "keys") or tables.is_lazy_pandas_type(cls):
        return None
    return _read_collection if issubclass(cls, Sized) and issubclass(cls, Iterable) else None


def _read_table(value: Any) -> list[Any]:
    return list(tables.iter_rows(value))


def _read_collection(value: Any) -> list[Any] | str:
    # A lazy string, such as Django's, has the methods of a str, and would be split into letters.
    if hasattr(value, "casefold"):
        return str(value)
    if ITEM_SIZE * len(value) > MAX_DOCUMENT_BYTES:
        raise InvalidValueError(SIZE_PROBLEM)
    return list(value)


def _reject_value(value: Any) -> NoReturn:
    problem = f"is of type {get_type_name(value)}, which has no JSON representation"
    if isinstance(value, Set):
        problem += ": its order changes from run to run, so pass sorted() of it"
    elif isinstance(value, tuple):
        problem += ": pass a dict for an object, or list() of it for an array"
    elif _has_attributes(type(value), "to_dict", "tolist"):
        problem += ": pass its to_dict() for an object, or its tolist() for an array"
    elif isinstance(value, Iterator):
        problem += ": it would be empty when sent again, so pass list() of it"
    elif method := tables.find_conversion_method(type(value)):
        problem += f": pass the result of its {method}()"
    raise InvalidValueError(problem)
