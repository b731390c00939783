"""Generated data: a value has one JSON form, whether it is validated alone or in a column."""

import collections
import datetime as dt
import enum
import itertools
import json
import math
import random
import types
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pydantic
import pytest
from hypothesis import example, given, settings, strategies as st

import pagr
from pagr._serialization import columns, encoder
from pagr._serialization.adapters.registry import adapt_value
from pagr._serialization.columns import ColumnValidator
from pagr._serialization.validation import Validator
from tests.serialization.released_values import (
    AT,
    ID,
    OFFSETS,
    VALUES,
    ZONES,
    Amount,
    Backwards,
    Colour,
    Day,
    Form,
    Named,
    Number,
    Plain,
    PytzZone,
    Ratio,
    Size,
    Text,
    Unit,
)


def build_pair_strategy(values, *classes):
    """Generate pairs of a value, as itself or as an instance of a class, and its JSON value."""
    return st.builds(lambda v, cls: (cls(v), v), values, st.sampled_from([lambda v: v, *classes]))


def build_array_strategy(items):
    def build_pair(pairs, constructor):
        return constructor([value for value, _ in pairs]), [expected for _, expected in pairs]

    constructors = [list, tuple, collections.deque, lambda items: Backwards(items[::-1])]
    return st.builds(build_pair, st.lists(items, max_size=3), st.sampled_from(constructors))


def build_object_strategy(items):
    constructors = [
        Plain,
        Named,
        lambda v: {"value": v},
        lambda v: {Text("value"): v},
        lambda v: Form(value=[v, "other"]),
        lambda v: collections.OrderedDict(value=v),
        lambda v: types.MappingProxyType({"value": v}),
    ]
    return st.builds(
        lambda pair, constructor: (constructor(pair[0]), {"value": pair[1]}),
        items,
        st.sampled_from(constructors),
    )


def build_nested_strategy(leaves):
    return st.recursive(
        leaves,
        lambda items: build_array_strategy(items) | build_object_strategy(items),
        max_leaves=8,
    )


DATETIMES = st.datetimes(timezones=st.sampled_from(ZONES + list(map(dt.timezone, OFFSETS))))
LEAVES = st.one_of(
    build_pair_strategy(st.none() | st.booleans()),
    build_pair_strategy(st.text(max_size=3), Text, collections.UserString),
    build_pair_strategy(st.integers(), Number),
    build_pair_strategy(st.decimals(allow_nan=False, allow_infinity=False), Amount),
    build_pair_strategy(st.floats(allow_nan=False, allow_infinity=False), Ratio, np.float64).map(
        lambda pair: (pair[0], Decimal(repr(pair[1])))
    ),
    (st.dates() | st.times() | DATETIMES).map(lambda v: (v, v.isoformat())),
    st.sampled_from([(Day(2027, 1, 31), "2027-01-31"), (pd.NaT, None), (Colour.PAIR, [1, 2])]),
    st.sampled_from([(Size.M, 2), (Unit.KG, "kg"), (ID, str(ID))]),
)


@settings(max_examples=60)
@given(build_nested_strategy(LEAVES))
def test_encode_json_is_the_same_alone_and_in_a_column(pair):
    value, expected = pair
    alone = encoder.encode_json("data", [value])
    assert json.loads(alone, parse_float=Decimal) == [expected]
    column = encoder.encode_json("data", [value] * 19 + [None])
    assert column == b"[" + (alone[1:-1] + b",") * 19 + b"null]"


@settings(max_examples=40)
@given(st.lists(st.dates() | DATETIMES, min_size=12))
@example([dt.datetime(1800, 1, 1, 0, 0, 0, 12, zone) for zone in [*ZONES, PytzZone()]])
@example([dt.datetime(2027, 1, 1, tzinfo=dt.timezone(offset)) for offset in OFFSETS])
@example([dt.datetime(2027, 11, 7, 1, 30, fold=fold, tzinfo=ZONES[-1]) for fold in (0, 1)])
def test_encode_json_writes_dates_as_isoformat(dates):
    assert json.loads(encoder.encode_json("data", dates)) == [date.isoformat() for date in dates]


class Holder(pydantic.BaseModel):
    value: Any
    other: Any


@settings(max_examples=60)
@given(
    st.recursive(
        st.one_of(
            st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.uuids(),
            st.dates() | st.times() | st.datetimes(timezones=st.sampled_from(ZONES)),
            st.floats(allow_nan=False, allow_infinity=False),
            st.decimals(allow_nan=False, allow_infinity=False),
        ),
        lambda items: st.lists(items) | st.tuples(items) | st.fixed_dictionaries({"a": items}),
        max_leaves=8,
    )
)
def test_encode_json_of_a_pydantic_field_is_independent_of_other_fields(value):
    start = encoder.encode_json("data", {"value": value})[:-1] + b","
    for other in (None, dt.timedelta(1)):
        assert encoder.encode_json("data", Holder(value=value, other=other)).startswith(start)


@pytest.mark.parametrize("filler", ["text", -1, 0.5, AT])
def test_encode_json_finds_nan_among_many_values(filler):
    with pytest.raises(pagr.PagrValueError, match=r"data\[5000\] is NaN"):
        encoder.encode_json("data", [filler] * 5000 + [np.inf])


@settings(max_examples=60)
@given(
    build_nested_strategy(
        build_pair_strategy(st.sampled_from([np.nan, np.inf, -np.inf]), Ratio, np.float32, Decimal)
    )
)
def test_encode_json_finds_nan_in_any_container(pair):
    value, expected = pair
    if "nan" in repr(expected) or "inf" in repr(expected):
        with pytest.raises(pagr.PagrValueError, match="NaN or infinity"):
            encoder.encode_json("data", [value] * 19)
    else:
        assert json.loads(encoder.encode_json("data", value)) == expected


def generate_value(rng, depth=0):
    """Return ragged data, with columns of one type, of several types, and with missing keys."""
    scalars = [None, True, 7, 2**80, 0.5, 1e22, "é\n", AT, AT.date(), Decimal("1.10"), Size.M]
    kind = rng.choice(["scalar", "array", "object", "record"]) if depth < 4 else "scalar"
    if kind == "scalar":
        return rng.choice(scalars)
    if kind == "record":
        return Plain(generate_value(rng, depth + 1))
    if kind == "object":
        keys = rng.sample(
            ["a", "b", "c", 1] if depth else range(100), rng.randrange(4) if depth else 70
        )
        return {key if depth else str(key): generate_value(rng, depth + 1) for key in keys}
    length = rng.choice([0, 1, 2, 13] if depth else [30, 200])
    return rng.choice([list, tuple])(generate_value(rng, depth + 1) for _ in range(length))


@pytest.mark.parametrize("seed", range(30))
def test_column_validator_agrees_with_the_recursive_validator(monkeypatch, seed):
    monkeypatch.setattr(columns, "_BATCH_SIZE", 64)
    value = generate_value(random.Random(seed))
    original = repr(value)
    validators = [cls(adapt_value, math.inf) for cls in (Validator, ColumnValidator)]
    expected, actual = [msgspec.json.encode(v.validate(value)) for v in validators]
    assert actual == expected
    assert repr(value) == original
    # A size above the real one would reject a valid document.
    assert max(v.size for v in validators) <= len(encoder.encode_json("data", value))


@pytest.mark.parametrize("key", [Text("kg"), collections.UserString("kg"), Unit.KG])
def test_encode_json_converts_a_key_that_equals_the_str_key_of_other_rows(key):
    encoded = encoder.encode_json("data", [{"kg": 1}] * 19 + [{key: 1}])
    assert json.loads(encoded) == [{"kg": 1}] * 20


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: (v,), lambda v: {"a": v}, Plain])
def test_encode_json_applies_the_depth_limit_in_a_column(wrap):
    value = 1
    for _ in range(31):
        value = wrap(value)
    encoder.encode_json("data", [value] * 19)
    with pytest.raises(pagr.PagrValueError, match="nested deeper"):
        encoder.encode_json("data", [wrap(value)] * 19)


def test_encode_json_applies_the_depth_limit_to_a_shared_reference():
    shared = deep = [["x" * 2000]]
    for _ in range(30):
        deep = [deep]
    with pytest.raises(pagr.PagrValueError, match=r"data.deep(\[0\]){31} is nested deeper"):
        encoder.encode_json("data", {"shallow": shared, "deep": deep})


@pytest.mark.parametrize("first", ["a", 1, 0.5, None, [], {"x": 1}])
def test_encode_json_converts_any_value_in_a_later_row(first):
    """A field's first value selects its check. The last row also has its keys in another order."""
    for value in itertools.chain.from_iterable(VALUES.values()):
        rows = [{"a": first, "b": first}] * 12 + [{"b": value, "a": first}]
        expected = b"[" + b",".join(encoder.encode_json("row", row) for row in rows) + b"]"
        assert encoder.encode_json("data", rows) == expected


@pytest.mark.parametrize(("first", "value"), [("a", "b"), (1, 2), (None, 2)])
def test_encode_json_uses_the_value_of_an_enum_in_a_later_row(first, value):
    class Status(type(value), enum.Enum):
        def __new__(cls, member_value):
            member = type(value).__new__(cls)  # It stores "" or 0, whatever its value.
            member._value_ = member_value
            return member

        MEMBER = value

    rows = [{"a": first}] * 20 + [{"a": Status.MEMBER}]
    assert json.loads(encoder.encode_json("data", rows))[-1] == {"a": value}


@pytest.mark.parametrize("first", ["a", 1, 0.5, None, [], AT])
@pytest.mark.parametrize(
    "last_row",
    [
        {"a": math.nan},
        {"a": Ratio("inf")},
        {"a": Decimal("NaN")},
        {"a": Decimal("sNaN")},
        {"a": b"a"},
        {"a": {1}},
        {"a": [math.nan]},
        {"a": "\ud800"},
        {"a": dt.timedelta(1)},
        {"b": math.nan},
        {0.5: 1},
    ],
    ids=ascii,
)
def test_encode_json_rejects_an_invalid_value_in_a_later_row(first, last_row):
    with pytest.raises(pagr.PagrValueError, match=r"^data\[20\]"):
        encoder.encode_json("data", [{"a": first}] * 20 + [last_row])
