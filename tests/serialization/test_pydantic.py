"""A pydantic object is sent as pydantic would write it, but with exact numbers."""

import enum
import ipaddress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import pydantic
import pytest
from pydantic import BaseModel, Field, HttpUrl, PlainSerializer, RootModel, SecretStr
from werkzeug.datastructures import MultiDict

import pagr
from tests.samples import ID
from tests.serialization.libraries import SparkRow

PRICE = Decimal("1234567890123456.780")
AT = datetime(2027, 1, 31, 9, 5, tzinfo=UTC)
Formatted = Annotated[Decimal, PlainSerializer(lambda v: f"{v:.2f}", when_used="json")]
Revealed = Annotated[SecretStr, PlainSerializer(lambda v: v.get_secret_value(), when_used="json")]


class Pair(NamedTuple):
    price: Decimal


class Line(BaseModel):
    total: Decimal


class Invoice(BaseModel):
    total: Formatted = Field(alias="Total")
    lines: list[Line]
    due: date
    hidden: int = Field(1, exclude=True)

    @pydantic.field_serializer("due", when_used="json")
    def format_due_date(self, due):
        return due.strftime("%d.%m.%Y")

    @pydantic.computed_field
    def tax(self) -> Formatted:
        return Decimal("0.25")


@pydantic.dataclasses.dataclass
class Record:
    unit_price: Decimal = Field(alias="UnitPrice")
    shown: Formatted = Field(serialization_alias="Shown")


class Tree(BaseModel):
    total: Formatted
    parts: list[Tree] = []


class Note(BaseModel):
    v: Any


class Computed(BaseModel):
    @pydantic.computed_field
    def term(self) -> Any:
        return timedelta(1)


def build_cycle():
    items = []
    items += [items, items]
    return items


INVOICE = Invoice(Total="1.10", lines=[{"total": "1.10"}], due="2027-01-31")
INVOICE_JSON = '{"Total":"1.10","lines":[{"total":1.10}],"due":"31.01.2027","tax":"0.25"}'


def build_model(annotation, value):
    return pydantic.create_model("Holder", v=(annotation, ...), price=(Decimal, PRICE))(v=value)


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (HttpUrl, "http://localhost/a", '"http://localhost/a"'),
        (ipaddress.IPv4Address, "127.0.0.1", '"127.0.0.1"'),
        (PurePosixPath, "a/b", '"a/b"'),
        (timedelta, timedelta(days=1), '"P1D"'),
        (Revealed, "1234", '"1234"'),
        (list[Formatted], ["1.1", "1.10"], '["1.10","1.10"]'),
        (Invoice, INVOICE, INVOICE_JSON),
        (dict[int, Invoice | None], {1: INVOICE, 2: None}, f'{{"1":{INVOICE_JSON},"2":null}}'),
        (Any, [INVOICE], f"[{INVOICE_JSON}]"),
        (Record, Record(UnitPrice="1.10", shown="1.10"), '{"UnitPrice":1.10,"Shown":"1.10"}'),
        (Tree, {"total": "1.10"}, '{"total":"1.10","parts":[]}'),
        (RootModel[list[Formatted]], ["1.10"], '["1.10"]'),
        (RootModel[list[Pair]], [["1.10"]], '[{"price":1.10}]'),
        (Any, {AT: AT}, '{"2027-01-31T09:05:00+00:00":"2027-01-31T09:05:00+00:00"}'),
        (Any, {enum.Enum("Rate", "LOW").LOW: Decimal("1.10")}, '{"1":1.10}'),
        (Any, MultiDict({"Number": "7"}), '{"Number":"7"}'),
        (Any, [SparkRow(n=1)], '[{"n":1}]'),
        (Any, [np.int64(1), pd.NA], "[1,null]"),
        (dict[Decimal, int], {PRICE: 1}, f'{{"{PRICE}":1}}'),
        (list[Note], [Note(v=1), Note(v={"a": (timedelta(1),)})], '[{"v":1},{"v":{"a":["P1D"]}}]'),
        (RootModel[dict[str, Any]], {"a": INVOICE}, f'{{"a":{INVOICE_JSON}}}'),
        (list, [INVOICE], f"[{INVOICE_JSON}]"),
        (dict, {"a": timedelta(1)}, '{"a":"P1D"}'),
        (Computed, Computed(), '{"term":"P1D"}'),
    ],
)
def test_render_sends_a_field_as_pydantic_json_beside_an_exact_decimal(
    recording_client, sent_json, annotation, value, expected
):
    recording_client.render(ID, build_model(annotation, value))
    assert sent_json == [f'{{"v":{expected},"price":{PRICE}}}']


def test_render_uses_the_aliases_of_a_pydantic_dataclass(recording_client, sent_json):
    recording_client.render(ID, Record(UnitPrice="1.10", shown=2))
    assert sent_json == ['{"UnitPrice":1.10,"Shown":"2.00"}']


def test_render_uses_a_json_model_serializer(recording_client, sent_json):
    class Money(BaseModel):
        amount: Decimal

        @pydantic.model_serializer(when_used="json")
        def serialize_model(self):
            return {"amount": str(self.amount), "text": f"{self.amount} EUR"}

    recording_client.render(ID, Money(amount="1.10"))
    assert sent_json == ['{"amount":"1.10","text":"1.10 EUR"}']


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (
            SecretStr,
            "1234",
            "v is of type pydantic.types.SecretStr, which has no JSON representation",
        ),
        (set[str], {"a", "b"}, "v is of type set"),
        (Any, [float("nan")], r"v\[0\] is NaN"),
        (Any, Decimal("NaN"), "v is NaN"),
        (Any, {1: 1, "1": 2}, "v has two keys"),
        (Any, build_cycle(), r"v\[0\] contains itself"),
        (Any, object(), "v is of type object"),
        (Annotated[str, PlainSerializer(int, when_used="json")], "1234x", "reading it raised"),
    ],
)
def test_render_rejects_a_value_that_json_mode_would_hide(
    recording_client, sent_json, annotation, value, message
):
    with pytest.raises(pagr.PagrValueError, match=message) as caught:
        recording_client.render(ID, build_model(annotation, value))
    assert sent_json == []
    assert "1234" not in str(caught.value)
    assert caught.value.__context__ is None


class Excluding(BaseModel):
    parent: Any = Field(None, exclude=True)


class Serializing(BaseModel):
    parent: Annotated[Any, PlainSerializer(lambda _: "id")] = None


class Overriding(BaseModel):
    parent: Any = None

    def model_dump(self, **options):
        return super().model_dump(exclude={"parent"}, **options)


@pytest.mark.parametrize(
    ("model_class", "expected"),
    [(Excluding, "{}"), (Serializing, '{"parent":"id"}'), (Overriding, "{}")],
)
def test_render_accepts_a_cycle_that_is_not_dumped(
    recording_client, sent_json, model_class, expected
):
    model = model_class()
    model.parent = model
    recording_client.render(ID, model)
    assert sent_json == [expected]
