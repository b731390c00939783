"""Reads the rows of a pandas or polars DataFrame, or of an Arrow table, as dicts."""

import array
import collections
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Protocol

from pagr._serialization.limits import MAX_DEPTH
from pagr._serialization.validation import InvalidValueError


class _PandasFrame[RowT](Protocol):
    def to_dict(self, orient: Literal["records"]) -> Sequence[RowT]: ...


class _PolarsFrame[RowT](Protocol):
    def to_dicts(self) -> Sequence[RowT]: ...


class _ArrowTable[RowT](Protocol):
    def to_pylist(self) -> Sequence[RowT]: ...


# A type checker infers the type of a row from these methods.
type Table[RowT] = _PandasFrame[RowT] | _PolarsFrame[RowT] | _ArrowTable[RowT]
type _Row = dict[Any, Any]

# Rows are converted this many at a time, so that a large table is never copied whole.
_CHUNK_ROWS = 1000
# Above this, a float cannot represent every integer.
_MAX_EXACT_INTEGER = 2**53
# The methods by which lazy and other tables (polars, Spark, dask, DuckDB, Ibis) give their rows.
_CONVERSION_METHODS = ("collect", "compute", "to_arrow_table", "to_table", "to_pandas", "to_df")


def is_table_type(cls: type) -> bool:
    return _is_pandas(cls) or _is_polars(cls) or _is_arrow(cls)


def is_lazy_pandas_type(cls: type) -> bool:
    """Return True for a DataFrame like dask's. Iterating over it yields its column names."""
    return hasattr(cls, "itertuples") and hasattr(cls, "compute")


def is_batch_reader_type(cls: type) -> bool:
    """Return True for a stream of Arrow record batches, which can be read only once."""
    return hasattr(cls, "read_next_batch")


def find_conversion_method(cls: type) -> str | None:
    """Return the method that converts an unsupported table to something that can be sent."""
    return next((name for name in _CONVERSION_METHODS if hasattr(cls, name)), None)


def iter_rows(table: Any) -> Iterator[_Row]:
    """Return the rows, with None for an empty cell, or raise `InvalidValueError` at once."""
    cls = type(table)
    if _is_pandas(cls):
        names, read_rows = table.columns, _read_pandas_rows
    elif _is_polars(cls):
        names, read_rows = table.columns, _read_polars_rows
    else:
        names, read_rows = table.schema.names, _read_arrow_rows
    for name, count in collections.Counter(names).items():
        if count > 1:
            raise InvalidValueError(f"has two columns named {name!r:.40}")
    if is_batch_reader_type(cls):
        return (row for batch in table for row in iter_rows(batch))
    starts = range(0, len(table), _CHUNK_ROWS)
    return (row for start in starts for row in read_rows(table, slice(start, start + _CHUNK_ROWS)))


def _is_pandas(cls: type) -> bool:
    return hasattr(cls, "itertuples") and not is_lazy_pandas_type(cls)


def _is_polars(cls: type) -> bool:
    # A DuckDB relation has several of polars' methods too, but cannot be sliced.
    return hasattr(cls, "to_dicts") and hasattr(cls, "iter_slices")


def _is_arrow(cls: type) -> bool:
    return hasattr(cls, "to_pylist") and hasattr(cls, "column_names")


# Each reader widens a float32 through text. Otherwise 0.1 would become 0.10000000149011612.


def _read_polars_rows(frame: Any, rows: slice) -> Iterable[_Row]:
    chunk = frame[rows]
    narrow = [column for column in chunk if str(column.dtype) in ("Float16", "Float32")]
    result: list[_Row] = chunk.with_columns([c.cast(str).cast(float) for c in narrow]).to_dicts()
    return result


def _read_arrow_rows(frame: Any, rows: slice) -> Iterable[_Row]:
    chunk = frame[rows]
    return _zip_rows(chunk.column_names, map(_read_arrow_cells, chunk.columns))


def _read_arrow_cells(column: Any) -> list[Any]:
    if str(column.type) == "float":
        column = column.cast("string").cast("double")  # Faster than `_widen_float32`.
    cells: list[Any] = column.to_pylist()
    convert = _build_arrow_converter(column.type)
    return list(map(convert, cells)) if convert else cells


def _build_arrow_converter(arrow_type: Any) -> Callable[[Any], Any] | None:
    """Return a function for values that contain a float32, or a map, which Arrow gives as pairs."""
    if str(arrow_type) == "float":
        return lambda value: value and _widen_float32(value)
    if hasattr(arrow_type, "item_type"):
        convert_item = _build_arrow_converter(arrow_type.item_type)
        return lambda pairs: None if pairs is None else _convert_map(pairs, convert_item)
    if hasattr(arrow_type, "value_field"):
        convert = _build_arrow_converter(arrow_type.value_type)
        return None if convert is None else lambda items: items and list(map(convert, items))
    fields = getattr(arrow_type, "fields", [])
    converters = {f.name: c for f in fields if (c := _build_arrow_converter(f.type))}
    if not converters:
        return None
    return lambda value: value and value | {name: c(value[name]) for name, c in converters.items()}


def _widen_float32(value: float) -> float:
    """Return the number with the fewest digits that rounds to this float32."""
    candidates = (float(f"{value:.{digit_count}g}") for digit_count in range(6, 10))
    return next((c for c in candidates if array.array("f", [c])[0] == value), value)


def _convert_map(pairs: list[tuple[Any, Any]], convert: Callable[[Any], Any] | None) -> _Row:
    result = {key: convert(item) if convert else item for key, item in pairs}
    if len(result) < len(pairs):
        raise InvalidValueError("has a map with the same key twice")
    return result


def _read_pandas_rows(frame: Any, rows: slice) -> Iterable[_Row]:
    chunk = frame.iloc[rows] if len(frame) > _CHUNK_ROWS else frame
    # By column, since pandas gives all the numbers in a row one dtype.
    columns = {name: _read_pandas_cells(column) for name, column in chunk.items()}
    # `set_index` and `groupby` move columns into the index.
    for level, name in enumerate(chunk.index.names):
        if name is not None and name not in columns:
            columns[name] = _read_pandas_cells(chunk.index.get_level_values(level).to_series())
    return _zip_rows(list(columns), columns.values())


def _zip_rows(names: list[Any], columns: Iterable[list[Any]]) -> Iterator[_Row]:
    return (dict(zip(names, cells)) for cells in zip(*columns, strict=True))  # noqa: B905


def _read_pandas_cells(column: Any) -> list[Any]:
    cells: list[Any] = column.tolist()
    if column.dtype.kind == "f":
        cells = _convert_floats(column.to_numpy(na_value=math.nan))
    elif column.dtype == object:
        cache: dict[int, Any] = {}
        cells = [_replace_nested_nan(cell, cache, depth=1) for cell in cells]
    for index in column.isna().to_numpy().nonzero()[0].tolist():
        cells[index] = None
    return cells


def _convert_floats(floats: Any) -> list[Any]:
    if floats.itemsize < 8:
        floats = floats.astype(str).astype(float)
    cells: list[Any] = floats.tolist()
    # One empty cell turns a column of integers into floats, and invoice 7 into 7.0. Each cell is
    # converted on its own, so that a row's JSON never depends on the other rows.
    is_integer = (floats == floats.round()) & (abs(floats) < _MAX_EXACT_INTEGER)
    for index in is_integer.nonzero()[0].tolist():
        cells[index] = int(cells[index])
    return cells


def _replace_nested_nan(value: Any, cache: dict[int, Any], depth: int) -> Any:
    """Replace NaN with None inside a list or struct cell, where it is also pandas' missing value.

    A value that contains no NaN is returned itself. `cache` has each container's result by id, so
    that shared references and cycles take linear time. The validator rejects them later.
    """
    cls = type(value)
    if cls is float:
        return None if value != value else value
    is_array = cls.__name__ == "ndarray" and value.ndim == 1
    if not (cls is dict or cls is list or is_array) or depth > MAX_DEPTH:
        return value
    if id(value) in cache:
        return cache[id(value)]
    cache[id(value)] = result = value
    if is_array and value.dtype.kind == "f":
        if (value != value).any():
            result = [None if cell != cell else cell for cell in _convert_floats(value)]
    elif not is_array or value.dtype == object:
        for key, item in value.items() if cls is dict else enumerate(value):
            if type(item) is str or type(item) is int:
                continue
            if (replaced := _replace_nested_nan(item, cache, depth + 1)) is not item:
                if result is value:
                    result = value.copy()
                result[key] = replaced
    cache[id(value)] = result
    return result
