"""Data in the standard library's types, and the API's limits."""

import collections
import dataclasses
import enum
import itertools
import json
import time
import types
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import attrs
import msgspec
import pydantic
import pytest
from hypothesis import given, strategies as st

import pagr
from pagr._serialization import documents
from tests.samples import ID


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Line:
    UnitPrice: object
    _private: int = 1


@attrs.define
class AttrsLine:
    UnitPrice: object


class PydanticLine(pydantic.BaseModel):
    price: Decimal | float = pydantic.Field(alias="UnitPrice")


class SelfDumping:
    def model_dump(self, by_alias):
        return self


def build_nested(levels, wrap=lambda inner: [inner]):
    value = 1
    for _ in range(levels - 1):
        value = wrap(value)
    return {"a": value}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("1234567890123456.780"), "1234567890123456.780"),
        (date(2027, 1, 31), '"2027-01-31"'),
        (datetime(2027, 1, 31, 9, 5, tzinfo=UTC), '"2027-01-31T09:05:00+00:00"'),
        (UUID(ID), f'"{ID}"'),
        (Colour.RED, '"red"'),
        ((1, 2.5, True), "[1,2.5,true]"),
        (collections.namedtuple("P", "x y")(1, 2), '{"x":1,"y":2}'),
        (-(2**70), str(-(2**70))),
        ({2027: "a", Colour.RED: "b"}, '{"2027":"a","red":"b"}'),
        (types.MappingProxyType({"CamelCase": "é東"}), '{"CamelCase":"é東"}'),
        (Line(Decimal("1.10")), '{"UnitPrice":1.10,"_private":1}'),
        (AttrsLine(Decimal("1.10")), '{"UnitPrice":1.10}'),
        (PydanticLine(UnitPrice=Decimal("1.10")), '{"UnitPrice":1.10}'),
    ],
)
def test_render_sends_a_value_exactly(recording_client, sent_json, value, expected):
    recording_client.render(ID, {"v": value, "column": [value] * 20})
    assert sent_json == [f'{{"v":{expected},"column":[{",".join([expected] * 20)}]}}']


@pytest.mark.parametrize("data", [Line(1), AttrsLine(1), PydanticLine(UnitPrice=1)])
def test_render_batch_rejects_a_single_object(recording_client, sent_json, data):
    recording_client.render(ID, data)
    assert json.loads(sent_json[0])["UnitPrice"] == 1
    with pytest.raises(pagr.PagrValueError, match="json_data_sets"):
        recording_client.render_batch(ID, data)


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_render_sends_json_text_with_every_digit(recording_client, sent_json, encoding, bom):
    text = '\r\n{"Total": 1234567890123456.78, "Big": 1e999, "Name": "é"}\r\n'
    recording_client.render(ID, text.encode(encoding) if encoding else bom + text)
    assert sent_json == [text]


def build_cycle():
    data = {"Lines": []}
    data["Lines"] += [data, data]
    return data


def build_cycle_through(*containers):
    """Return a list that contains itself inside these containers."""
    inner = outer = []
    for container in containers:
        inner = {"a": inner} if container is dict else container([inner])
    outer.append(inner)
    return outer


@pytest.mark.parametrize("wrap", [lambda value: {"a": value}, Line], ids=["dict", "dataclass"])
@pytest.mark.parametrize("length", [1, 2, 3])
def test_render_rejects_a_cycle_through_any_containers(recording_client, sent_json, wrap, length):
    for containers in itertools.product([tuple, list, dict, collections.deque], repeat=length):
        cycle = build_cycle_through(*containers)
        for value in (
            cycle,
            [cycle],
            [[cycle]],
            collections.deque([cycle]),
            collections.deque([[cycle]]),
        ):
            with pytest.raises(pagr.PagrValueError, match="contains itself"):
                recording_client.render(ID, wrap(value))
    assert sent_json == []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"Lines": [{"Price": float("nan")}]}, r"\[1\].Lines\[0\].Price is NaN"),
        ({"x": None, "y": (float("-inf"),)}, r"\[1\].y\[0\] is NaN or infinity"),
        ({"x": Decimal("sNaN")}, r"\[1\].x is NaN"),
        (Line(float("inf")), r"\[1\].UnitPrice is NaN"),
        (PydanticLine(UnitPrice=float("nan")), r"\[1\].UnitPrice is NaN"),
        ('{"x": [NaN]}', r"\[1\].x\[0\] is NaN"),
        ({"x": {1}}, r"\[1\].x is of type set"),
        ({"x": b"bytes"}, r"\[1\].x is of type bytes"),
        ({"x": Line}, r"\[1\].x is of type type"),
        ({"x": "\ud800"}, r"\[1\].x is not valid Unicode"),
        ({"x": [{"\ud800": 1}]}, r"\[1\].x\[0\] has a key that contains a lone surrogate"),
        ('{"x": ["\\ud800"]}', r"\[1\].x\[0\] is not valid Unicode"),
        ({"a\n\x1b": b""}, r"\[1\].a\\n\\x1b is of type bytes"),
        ({"x": msgspec.Raw(b"1}")}, r"\[1\].x is of type msgspec.Raw"),
        ({"x": time.gmtime(0)}, r"\[1\].x is of type time.struct_time.*pass a dict"),
        (SelfDumping(), r"\[1\] is of type .*SelfDumping, which converts to itself"),
        ({None: 1}, r"\[1\] has a key of type NoneType"),
        ({1: 1, "1": 2}, r"\[1\] has two keys"),
        (build_cycle(), r"\[1\].Lines\[0\] contains itself"),
        ([{}], r"\[1\] must be one JSON object, got list, which is a batch"),
        ((7, "a"), r"\[1\] must be one JSON object, got tuple, which has no field names"),
        (None, r"\[1\] must be one JSON object"),
        ('{"a": 1},{"b": 2}', r"\[1\] is not valid JSON.*line 1"),
        ("", r"\[1\] is not valid JSON"),
        ('{"a": "é"}'.encode("cp1252"), r"\[1\] is not valid UTF-8"),
        ('{"a": 1}'.encode("utf-16")[:-1], r"\[1\] is not valid UTF-16"),
        (build_nested(33), r"\[1\].a(\[0\]){31} is nested deeper"),
        (build_nested(33, lambda inner: (inner,)), "nested deeper"),
        (build_nested(5000), "nested deeper"),
        (json.dumps(build_nested(33)), r"\[1\].a(\[0\]){31} is nested deeper"),
        pytest.param('{"a":' * 100_000 + "1" + "}" * 100_000, "nested deeper", id="very deep"),
    ],
)
def test_render_batch_rejects_invalid_data_with_its_json_path(
    recording_client, sent_json, data, message
):
    with pytest.raises(pagr.PagrValueError, match=message):
        recording_client.render_batch(ID, [{}, data])
    assert sent_json == []


@pytest.mark.parametrize("encode", [dict, json.dumps], ids=["dict", "text"])
def test_render_batch_applies_the_size_limit_to_each_document(
    monkeypatch, recording_client, sent_json, encode
):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 1000)
    recording_client.render_batch(ID, [encode({"x": "x" * 990})] * 10)
    for text in ("x" * 1000, "\n" * 500):
        with pytest.raises(pagr.PagrValueError, match=r"json_data_sets\[1\].* 50 MB"):
            recording_client.render_batch(ID, [{}, encode({"x": text})])
    assert len(sent_json) == 1


@given(levels=st.integers(29, 35), text=st.text('[]{}"\\a', max_size=12))
def test_render_ignores_brackets_inside_strings_of_json_text(
    recording_client, sent_json, levels, text
):
    data = build_nested(
        levels, lambda inner: [text, {text: text}, inner] if inner != 1 else [text, 1]
    )
    if levels <= 32:
        recording_client.render(ID, json.dumps(data))
        assert json.loads(sent_json[-1]) == data
    else:
        with pytest.raises(pagr.PagrValueError, match="nested deeper"):
            recording_client.render(ID, json.dumps(data))


@pytest.mark.parametrize("batch", [{"a": 1}, '[{"a": 1}]', b"[]", [], iter([]), 7])
def test_render_batch_rejects_an_argument_that_is_not_a_batch(recording_client, sent_json, batch):
    with pytest.raises(pagr.PagrValueError, match="json_data_sets"):
        recording_client.render_batch(ID, batch)
    assert sent_json == []
