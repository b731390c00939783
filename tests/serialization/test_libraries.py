"""Data from pandas, polars, numpy, Arrow, Spark, Flask, Django, SQLAlchemy and msgspec."""

import collections
import contextlib
import signal
import sqlite3
from decimal import Decimal
from typing import NamedTuple

import flask
import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from django.http import QueryDict
from django.utils.functional import SimpleLazyObject
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy

import pagr
from pagr.testing import INVOICE_ID
from tests.samples import ID
from tests.serialization.libraries import SparkRow, get_django_lines, select_rows


class Line(NamedTuple):
    Sku: str
    Price: object


class Struct(msgspec.Struct, rename="pascal", tag="line"):
    unit_price: object
    note: object = msgspec.UNSET


def build_flask_form():
    with flask.Flask(__name__).test_request_context(method="POST", data={"Number": "7"}):
        return flask.request.form


def fetch_rows(queryset):
    len(queryset)
    return queryset


def build_sqlite_row():
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute("select 7 as Number").fetchone()


@pytest.fixture(autouse=True)
def line_manager():
    return get_django_lines()


LINES = '[{"sku":"a","price":1.10},{"sku":"b","price":2.00}]'
EXPECTED_JSON = {
    "NaT": (lambda: [pd.NaT, pd.NA, np.datetime64("NaT", "s")], "[null,null,null]"),
    "Timestamp": (lambda: pd.Timestamp("2027-01-31 09:05Z"), '"2027-01-31T09:05:00+00:00"'),
    "numpy numbers": (
        lambda: [np.int8(-1), np.uint64(2**64 - 1), np.float64(0.1), np.float32(0.1), np.True_],
        "[-1,18446744073709551615,0.1,0.1,true]",
    ),
    "numpy dates": (
        lambda: [np.datetime64("2027-01-31T09:05", unit) for unit in ("M", "D", "m", "ns")],
        '["2027-01","2027-01-31","2027-01-31T09:05:00","2027-01-31T09:05:00"]',
    ),
    "nanoseconds": (
        lambda: np.array(["2027-01-31T09:05:00.000000001", "NaT"], "datetime64[ns]"),
        '["2027-01-31T09:05:00.000000001",null]',
    ),
    "arrays": (
        lambda: [np.eye(2, dtype=int), np.array([0.1], "f4"), np.array(["é"]), np.array(7)],
        '[[[1,0],[0,1]],[0.1],["é"],7]',
    ),
    "masked": (
        lambda: [np.ma.array([1, 2], kind, mask=[0, 1]) for kind in ("i8", "f4")],
        "[[1,null],[1.0,null]]",
    ),
    "records": (lambda: np.array([(1, 0.1)], [("n", "i4"), ("x", "f4")]), '[{"n":1,"x":0.1}]'),
    "numpy keys": (lambda: {np.int64(1): 1, np.str_("a"): 2}, '{"1":1,"a":2}'),
    "pandas": (lambda: pd.DataFrame({"n": [1, None]}), '[{"n":1},{"n":null}]'),
    "polars": (lambda: [pl.DataFrame({"n": [1]}), pl.Series([1, None])], '[[{"n":1}],[1,null]]'),
    "Flask form": (build_flask_form, '{"Number":"7"}'),
    "Django form": (lambda: QueryDict("Number=7"), '{"Number":"7"}'),
    "lazy text": (lambda: {gettext_lazy("a"): gettext_lazy("Total")}, '{"a":"Total"}'),
    "other text": (lambda: [mark_safe("<b>"), collections.UserString("ab")], '["<b>","ab"]'),
    "proxies": (
        lambda: [SimpleLazyObject(lambda: "ab"), SimpleLazyObject(lambda: {"a": 1})],
        '["ab",{"a":1}]',
    ),
    "queryset": (lambda: fetch_rows(get_django_lines().values("sku", "price")), LINES),
    "named queryset": (
        lambda: fetch_rows(get_django_lines().values_list("sku", "price", named=True)),
        LINES,
    ),
    "SQLAlchemy": (
        lambda: select_rows("select 7 as Number, null as x"),
        '[{"Number":7,"x":null}]',
    ),
    "Spark": (lambda: SparkRow(n=1, lines=[SparkRow(x=None)]), '{"n":1,"lines":[{"x":null}]}'),
    "Period": (
        lambda: [
            pd.Period("2027-01"),
            pd.Period("2027Q1"),
            pd.period_range("2027", periods=1, freq="Y"),
        ],
        '["2027-01","2027Q1",["2027"]]',
    ),
    "Arrow": (lambda: [pa.table({"n": [1]}), pa.array([1, None])], '[[{"n":1}],[1,null]]'),
    "sqlite3": (build_sqlite_row, '{"Number":7}'),
    "NamedTuple": (lambda: Line("a", Decimal("1.10")), '{"Sku":"a","Price":1.10}'),
    "Struct": (lambda: Struct(Decimal("1.10")), '{"type":"line","UnitPrice":1.10}'),
    "collections": (
        lambda: [collections.deque([1]), range(2), {"a": 1}.keys(), {"a": 1}.values()],
        '[[1],[0,1],["a"],[1]]',
    ),
}


@pytest.mark.parametrize(("build_value", "expected"), EXPECTED_JSON.values(), ids=EXPECTED_JSON)
def test_render_sends_a_library_value(recording_client, sent_json, build_value, expected):
    value = build_value()
    recording_client.render(ID, {"v": value, "column": [value] * 20})
    assert sent_json == [f'{{"v":{expected},"column":[{",".join([expected] * 20)}]}}']


INVALID_VALUES = {
    r"v\[1\].x is NaN.*pass the DataFrame": lambda: pd.DataFrame({"x": [1, None]}).to_dict(
        "records"
    ),
    r"v\[0\] is NaN": lambda: np.array([np.nan]),
    "v is NaN": lambda: np.float32("inf"),
    "v.Price is NaN": lambda: Line("a", np.float64("nan")),
    r"v\[0\].x is NaN": lambda: pl.DataFrame({"x": [float("nan")]}),
    "v is of type numpy.complex128": lambda: np.complex128(1),
    r"v\[0\] is of type numpy.timedelta64": lambda: np.array([1], "timedelta64[ns]"),
    r"v is of type pandas.*Series.*to_dict\(\).*tolist\(\)": lambda: pd.Series({"a": 1}),
    r"v is of type generator.*list\(\)": lambda: (n for n in [1]),
    r"v is of type frozenset.*sorted\(\)": lambda: frozenset("ab"),
    "v is of type tests.serialization.libraries.*Line, which": lambda: get_django_lines().first(),
    r"v\[0\] has two columns": lambda: select_rows("select 1 as id, 2 as id"),
    "v has two columns named 'a'": lambda: pd.DataFrame([[1, 2]], columns=["a", "a"]),
    "v takes the document over": lambda: range(10**12),
    r"v is of type polars.*LazyFrame.*collect\(\)": lambda: pl.LazyFrame({"n": [1]}),
    "v has a key of type pandas.*NaTType": lambda: {pd.NaT: 1},
}


@pytest.mark.parametrize("message", INVALID_VALUES)
def test_render_rejects_a_library_value_with_its_json_path_and_type(
    recording_client, sent_json, message
):
    with pytest.raises(pagr.PagrValueError, match=f"json_data.{message}"):
        recording_client.render(ID, {"v": INVALID_VALUES[message]()})
    assert sent_json == []


@pytest.mark.parametrize(
    "build_value",
    [
        build_flask_form,
        build_sqlite_row,
        lambda: Line("a", 1),
        lambda: SparkRow(n=1),
        lambda: select_rows("select 1 as n")[0],
    ],
)
def test_validate_treats_a_row_as_one_document_and_render_batch_rejects_it(client, build_value):
    assert {issue.document_index for issue in client.validate(INVOICE_ID, build_value())} == {0}
    with pytest.raises(pagr.PagrValueError, match="json_data_sets must be an iterable"):
        client.render_batch(INVOICE_ID, build_value())


@pytest.mark.parametrize("is_nested", [False, True])
def test_render_batch_rejects_an_unfetched_queryset_only_on_an_event_loop(
    client_factory, recording_client, sent_json, line_manager, is_nested
):
    rows = line_manager.values("sku", "price")
    batch = [{"v": rows}] if is_nested else rows
    if client_factory.name == "async":
        with pytest.raises(pagr.PagrValueError, match=r"json_data_sets\S* needs a .*async for"):
            recording_client.render_batch(ID, batch)
        assert len(rows) == 2  # Once fetched, it can be sent.
    recording_client.render_batch(ID, batch)
    assert sent_json == [f'{{"v":{LINES}}}' if is_nested else LINES[1:-1]]


class FailingList(collections.UserList):
    def __iter__(self):
        return self.data[0]()


@pytest.mark.parametrize("error", [KeyboardInterrupt, sqlite3.OperationalError])
def test_render_propagates_an_error_that_is_not_about_the_data(recording_client, error):
    failures = [error]

    def fail_once():
        if failures:
            raise failures.pop()
        return iter([])

    with pytest.raises(error):
        recording_client.render(ID, {"v": FailingList([fail_once])})


def test_render_propagates_a_value_error_from_a_signal_handler(recording_client):
    def raise_value_error(*_):
        raise ValueError("time is up")

    previous_handler = signal.signal(signal.SIGINT, raise_value_error)
    try:
        with pytest.raises(ValueError, match="time is up"):
            recording_client.render(
                ID, {"v": FailingList([lambda: signal.raise_signal(signal.SIGINT)])}
            )
    finally:
        signal.signal(signal.SIGINT, previous_handler)
