"""The kinds of data that a type checker must accept. It is only type-checked, never run."""

from typing import Any, NamedTuple, assert_type

import msgspec
import polars as pl
import pydantic

import pagr


class Named(NamedTuple):
    number: str


class Struct(msgspec.Struct):
    number: str


@pydantic.dataclasses.dataclass
class Record:
    number: str


def check_documents(client: pagr.PagrApiClient, frame: pl.DataFrame) -> None:
    for data in (Named("1"), Struct("1"), Record("1"), {2027: "a key that is not text"}):
        client.render("id", data)
    client.render_batch("id", frame)
    client.validate("id", frame)


def check_rows(
    client: pagr.PagrApiClient, frame: pl.DataFrame, dicts: list[dict[str, str]], named: list[Named]
) -> None:
    client.render_many(
        "id", frame, key=lambda row: assert_type(row, dict[str, Any])["N"], journal="j"
    )
    client.render_many("id", dicts, key=lambda row: assert_type(row["N"], str), journal="j")
    client.render_many("id", iter(dicts), key=lambda row: assert_type(row["N"], str), journal="j")
    client.render_many("id", named, key=lambda row: assert_type(row, Named).number, journal="j")
