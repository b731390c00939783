"""The values whose JSON and fingerprints release 0.2.0 wrote to released_values.json.

Journals store fingerprints, so a value that is encoded differently would be rejected as other data
under the same key. Never regenerate that file with a later release.
"""

import collections
import dataclasses
import datetime as dt
import enum
import types
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pydantic

ID = UUID(int=7)
AT = dt.datetime(2027, 1, 31, 9, 5, 0, 120000, dt.UTC)
Colour = enum.Enum("Colour", {"RED": "red", "RATE": Decimal("0.25"), "PAIR": (1, 2)})
Size = enum.IntEnum("Size", "S M")
Unit = enum.StrEnum("Unit", "KG")


@dataclasses.dataclass
class Plain:
    value: object


@attrs.define
class Slotted:
    _value: object


class Model(pydantic.BaseModel):
    price: Decimal = pydantic.Field(Decimal("1.10"), alias="Price")
    at: dt.datetime = AT
    time: dt.time = AT.timetz()
    id: UUID = ID
    rate: Colour = Colour.RATE
    by_day: dict[dt.datetime, float] = {AT: 1e22}


class Loose(Model):
    extra: Any = (Slotted(AT), Plain(Decimal("1E+3")), {Size.M: Unit.KG, ID: pd.Timestamp(AT)})

    def model_dump(self, **options):
        return super().model_dump(exclude={"id"}, **options)


class Text(str):
    def __str__(self):
        return "other"


class Number(int):
    def __repr__(self):
        return "other"


class Ratio(float):
    pass


class Amount(Decimal):
    def __str__(self):
        return "other"


class Day(dt.date):
    pass


class Form(dict):
    """Stores a list under each key, and gives its first item."""

    def __getitem__(self, key):
        return super().__getitem__(key)[0]


class Backwards(list):
    def __iter__(self):
        return reversed(self)


Named = collections.namedtuple("Named", "value")


class Tagged(msgspec.Struct, rename="camel", tag=True):
    unit_price: object


class Formatted(pydantic.BaseModel):
    url: pydantic.HttpUrl = pydantic.HttpUrl("http://localhost/a")
    term: dt.timedelta = dt.timedelta(days=1)
    named: Any = Named(Decimal("1.10"))
    model: Model = Model()


class PytzZone(dt.tzinfo):
    """A zone with pytz's interface."""

    def utcoffset(self, timestamp):
        return dt.timedelta(hours=1)

    def normalize(self, timestamp):
        return timestamp.astimezone(dt.UTC)


OFFSETS = [dt.timedelta(minutes=-30), dt.timedelta(seconds=-3601), dt.timedelta(microseconds=1)]
ZONES = [None, dt.UTC, ZoneInfo("Asia/Kathmandu"), ZoneInfo("America/St_Johns")]

_COLUMNS = {
    "n": [7, None],
    "x": [0.1, 1e22],
    "at": [AT, None],
    "s": ["é", None],
    "d": [AT.date(), None],
}

VALUES = {
    "floats": [0.1, -0.0, 5.0, 1 / 3, 1e-4, 1.5e-5, 1e-5, 1e-6, 1e-7, 5e-324, 1e15, 123456.789e3],
    "large floats": [9999999999999998.0, 1e16, -1.5e16, 1e21, 1e22, 1.7976931348623157e308],
    "integers": [0, -1, 2**53 + 1, 2**63, -(2**63) - 1, 2**64 - 1, 2**64, -(2**70), 10**400],
    "decimals": list(map(Decimal, ["1.10", "-0", "0E-8", "1E+3", "1E-7", "0.000001", "1" * 60])),
    "constants": [None, True, False, [], {}, (), ""],
    "escapes": [
        '"\\/',
        "".join(map(chr, range(32))),
        "\x7f\x80\u2028\ufeff",
        "é東😀",
        "e\u0301",
        "Z",
    ],
    "dates": [dt.date.min, dt.date.max, AT.date(), Day(2027, 1, 31)],
    "times": [dt.time(9), dt.time(1, 2, 3, 12345), AT.timetz()],
    "naive datetimes": [dt.datetime.min, dt.datetime.max, dt.datetime(2027, 7, 1, 0, 0, 0, 12)],
    "UTC datetimes": [AT, AT.replace(microsecond=0), AT.replace(year=999)],
    "zones": [
        dt.datetime(year, 11, 7, 1, 30, fold=fold, tzinfo=zone)
        for zone in [*ZONES, *map(dt.timezone, OFFSETS), ZoneInfo("UTC"), PytzZone()]
        for year, fold in [(1800, 0), (2027, 0), (2027, 1)]
    ],
    "enums and UUIDs": [*Colour, Size.M, Unit.KG, ID],
    "keys": [{ID: 1, 2: 2, AT: 3, Colour.RED: 4, Size.S: 5, AT.date(): 6, Text('"'): 7, 10**30: 8}],
    "scalar subclasses": [
        Text("a"),
        Number(7),
        Ratio(0.1),
        Ratio(1e22),
        Amount("1.10"),
        collections.UserString("b"),
    ],
    "mappings": [
        Form(a=[1, 2]),
        collections.Counter("aa"),
        collections.ChainMap({"a": 1}),
        collections.OrderedDict(b=1, a=2),
        types.MappingProxyType({"a": 1}),
    ],
    "collections": [
        Backwards([1, 2]),
        collections.deque([AT]),
        range(2),
        {"a": 1}.keys(),
        (1, (AT,)),
    ],
    "objects": [Plain((1, None)), Slotted("é\n"), Named(AT), Tagged(Decimal("1.10"))],
    "pydantic": [Model(), Loose(), Formatted()],
    "numpy": [
        np.float64(0.3),
        np.float32(0.1),
        np.float32(1e20),
        np.float16(5),
        np.uint64(2**64 - 1),
        np.True_,
        np.datetime64("2027-01"),
        np.datetime64("2027-01-31T09:05", "ns"),
        np.array([[1.0, 1e22]]),
    ],
    "timestamps": [
        pd.Timestamp(AT).tz_convert("Asia/Kathmandu"),
        pd.Timestamp("1800-01-01", tz="America/St_Johns"),
        pd.Timestamp("2027-01-31"),
        pd.Timestamp(np.datetime64("12027-01-31", "s")),
    ],
    "pandas": [
        pd.NA,
        pd.NaT,
        pd.Timestamp(AT),
        pd.Timestamp("2027-01-31 09:05:00.000000001"),
        pd.DataFrame(_COLUMNS),
        pd.DataFrame({"a": [np.array([1.0, 0.5]), [{"b": 2.0}]]}),
    ],
    "polars": [pl.DataFrame(_COLUMNS), pl.Series([0.1], dtype=pl.Float32)],
}
