"""The documents that the workloads send."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

import pandas as pd
import pydantic


def build_invoice(line_count: int = 3) -> dict[str, Any]:
    """About 113 bytes a line, with nulls, escapes and non-ASCII text."""
    return {
        "Number": "1",
        "Customer": {"Name": "Søren & Co", "Address": "Havnegade 1\n1058 København", "Vat": None},
        "Lines": [
            {
                "Sku": f"A-{n:06}",
                "Description": f'Crate {n}, 24" [oak]' if n % 50 == 0 else f"Café table {n}",
                "Quantity": n % 7 + 1,
                "Price": n % 9973 / 100,
                "Discount": None if n % 3 else 0.05,
                "Tags": ["stock"],
            }
            for n in range(line_count)
        ],
        "Total": 1234.5,
    }


def build_plain_invoice(line_count: int) -> dict[str, Any]:
    """About 80 bytes a line, with no null, escape or non-ASCII text."""
    line = {"Description": "Oak table, oiled", "Quantity": 2}
    return {
        "Lines": [line | {"Sku": f"A-{n:06}", "Price": n % 9973 / 100} for n in range(line_count)]
    }


def build_typed_invoice(line_count: int = 3) -> dict[str, Any]:
    """As a database returns it: each line has a date, a timestamp, a Decimal and maybe a null."""
    start = datetime(2027, 1, 1, tzinfo=UTC)
    return {
        "Number": "1",
        "Lines": [
            {
                "Sku": f"A-{n:06}",
                "Delivered": date(2027, 1, n % 28 + 1),
                "Booked": start + timedelta(seconds=n * 1.37),
                "Price": Decimal(n % 9973).scaleb(-2),
                "Note": None if n % 3 else "Back order",
            }
            for n in range(line_count)
        ],
    }


def build_ragged_report(section_count: int) -> dict[str, Any]:
    """About 850 bytes a section: nested objects of varied shapes, with long text and tables."""
    rng = random.Random(0)
    words = ["revenue", "größer", '"net"', "Q4", "forecast", "año", "margin\n", "total"]

    def build_section(depth: int) -> dict[str, Any]:
        section: dict[str, Any] = {"Text": " ".join(rng.choices(words, k=rng.randrange(60)))}
        if rng.random() < 0.5:
            section["Table"] = [[rng.randrange(10**6), rng.random(), None] for _ in range(5)]
        if depth and rng.random() < 0.5:
            section["Children"] = [build_section(depth - 1) for _ in range(rng.randrange(1, 3))]
        return section

    return {"Sections": [build_section(3) for _ in range(section_count)]}


class Line(pydantic.BaseModel):
    sku: str
    delivered: date
    price: Decimal
    quantity: int
    note: Any


class Invoice(pydantic.BaseModel):
    number: str
    lines: list[Line]


def build_pydantic_invoice(line_count: int) -> Invoice:
    rows = build_typed_invoice(line_count)["Lines"]
    return Invoice(
        number="1",
        lines=[
            Line(
                sku=r["Sku"], delivered=r["Delivered"], price=r["Price"], quantity=2, note=r["Note"]
            )
            for r in rows
        ],
    )


def build_dataframe(row_count: int) -> Any:
    """A pandas DataFrame with text, integers, floats, timestamps and empty cells."""
    return pd.DataFrame(
        {
            "Number": range(row_count),
            "Customer": [f"Customer {n}" for n in range(row_count)],
            "Issued": pd.date_range("2027-01-01", periods=row_count, freq="min"),
            "Total": [n % 9973 / 100 for n in range(row_count)],
            "Discount": [None if n % 3 else 0.05 for n in range(row_count)],
        }
    )
