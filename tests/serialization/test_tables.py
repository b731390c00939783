"""DataFrames and Arrow tables as the documents of a batch."""

import io
import json
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pagr
from pagr.testing import INVOICE_ID, sample_invoice
from tests.samples import ID

COLUMNS = {
    "Number": [7, None],
    "Id": [2**60 + 1, 1],
    "Price": [0.1, None],
    "Name": ["é", None],
    "Paid": [True, None],
    "Due": [date(2027, 1, 31), None],
    "At": [datetime(2027, 1, 31, 9), None],
    "Total": [Decimal("1.10"), None],
}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"Price": "float32", "Name": "category"}),
        pd.DataFrame(COLUMNS).astype({"Price": "Float32"}).set_index(["At", "Total"]),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS, schema_overrides={"Price": pl.Float32}),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS | {"Price": pa.array([0.1, None], pa.float32())}),
    ],
)
def test_render_batch_sends_null_for_an_empty_cell(recording_client, sent_json, frame):
    recording_client.render_batch(ID, frame)
    assert sent_json == [
        '{"Number":7,"Id":1152921504606846977,"Price":0.1,"Name":"é","Paid":true,'
        '"Due":"2027-01-31","At":"2027-01-31T09:00:00","Total":1.10},'
        '{"Number":null,"Id":1,"Price":null,"Name":null,"Paid":null,'
        '"Due":null,"At":null,"Total":null}'
    ]


@pytest.mark.parametrize("build_table", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_render_batch_keeps_every_row_and_integer_of_a_long_table(
    recording_client, sent_json, build_table
):
    rows = [{"n": 2**60 + n, "x": 0.5} for n in range(2001)]
    recording_client.render_batch(ID, build_table(rows))
    assert json.loads(f"[{sent_json[0]}]") == rows


@pytest.mark.parametrize("library", [pd, pl])
def test_render_many_over_a_frame_pays_once_for_each_key(client, sandbox, journal, library):
    invoice = json.loads(json.dumps(sample_invoice(), default=float), parse_int=float)
    rows = [invoice | {"Number": number} for number in (7, 8)]
    options = {"key": lambda row: row["Number"], "journal": journal}
    # The empty cell makes pandas store 7 as 7.0.
    first = client.render_many(
        INVOICE_ID, library.DataFrame([*rows, rows[0] | {"Number": None}]), **options
    )
    assert sorted(entry.key for entry in first.rendered) == ["7", "8"]
    assert not first.ok
    assert client.render_many(INVOICE_ID, library.DataFrame(rows), **options).ok
    assert len(sandbox.ledger.charges) == 2


def test_render_batch_sends_null_inside_a_list_column_from_parquet(recording_client, sent_json):
    table = pa.table(
        {
            "n": [[1, None], None],
            "x": pa.array([[0.1, None], [0.5]], pa.list_(pa.float32())),
            "lines": [[{"sizes": [[None, 2]]}], []],
            "month": ["2027-01", None],
        }
    )
    pq.write_table(table, file := io.BytesIO())
    frame = pd.read_parquet(file).astype({"month": "period[M]"})
    original = repr(frame)
    recording_client.render_batch(ID, frame)
    assert sent_json == [
        '{"n":[1,null],"x":[0.1,null],"lines":[{"sizes":[[null,2]]}],"month":"2027-01"},'
        '{"n":null,"x":[0.5],"lines":[],"month":null}'
    ]
    assert repr(frame) == original


def test_render_batch_converts_the_maps_and_float32_values_inside_arrow_cells(
    recording_client, sent_json
):
    line_type = pa.struct({"sizes": pa.map_(pa.string(), pa.float32()), "n": pa.int8()})
    table = pa.table(
        {
            "map": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int64())),
            "x": pa.array([[0.1, None, 1234567.9], [], None], pa.list_(pa.float32())),
            "line": pa.array([{"sizes": [("a", 0.1)], "n": 1}, {}, None], line_type),
        }
    )
    recording_client.render_batch(ID, table)
    assert sent_json == [
        '{"map":{"a":1},"x":[0.1,null,1234567.9],"line":{"sizes":{"a":0.1},"n":1}},'
        '{"map":{},"x":[],"line":{"sizes":null,"n":null}},'
        '{"map":null,"x":null,"line":null}'
    ]


class Relation:
    """Like DuckDB's, it has some of polars' methods, and a `to_table` that writes."""

    to_dicts = with_columns = iter_rows = to_table = to_arrow_table = None


class LazyPandasFrame:
    """Like dask's DataFrame, it has pandas' methods and iterates over its column names."""

    itertuples = compute = None

    def __iter__(self):
        return iter(["Number"])


class QueryExpression:
    to_pandas = None

    def __iter__(self):
        raise TypeError("not iterable")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pl.LazyFrame({"n": [1]}), r"got polars.LazyFrame; pass the result of its collect\(\)"),
        (LazyPandasFrame(), r"pass the result of its compute\(\)"),
        (QueryExpression(), r"pass the result of its to_pandas\(\)"),
        (Relation(), r"pass the result of its to_arrow_table\(\)"),
        (
            pa.table({"m": pa.array([[(1, 1), (1, 2)]], pa.map_(pa.int8(), pa.int8()))}),
            "has a map with the same key twice",
        ),
        (pa.table([[1], [2]], names=["a", "a"]), "has two columns named 'a'"),
    ],
)
def test_render_batch_names_the_problem_with_an_unsupported_table(
    recording_client, sent_json, table, message
):
    with pytest.raises(pagr.PagrValueError, match=f"^json_data_sets .*{message}"):
        recording_client.render_batch(ID, table)
    assert sent_json == []


def test_render_batch_reads_a_stream_of_record_batches(recording_client, sent_json):
    recording_client.render_batch(ID, pa.table({"n": [1, 2, 3]}).to_reader(max_chunksize=2))
    assert sent_json == ['{"n":1},{"n":2},{"n":3}']


def test_validate_treats_an_arrow_table_as_a_batch(client):
    issues = client.validate(INVOICE_ID, pa.table({"n": [1, 2]}))
    assert {issue.document_index for issue in issues} == {0, 1}
