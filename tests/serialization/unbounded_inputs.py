"""A program that renders inputs with no finite or no small JSON, and prints each error.

It runs with limits on memory and CPU time, since a regression would exhaust both.
"""

import dataclasses
import json
import resource
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import attrs
import httpx
import numpy as np
import pydantic

import pagr

_MAX_ADDITIONAL_MEMORY = 400 * 2**20
_MAX_CPU_SECONDS = 60
TEXT = "x" * 200_000


@dataclasses.dataclass
class Dataclass:
    v: object


@attrs.define
class Attrs:
    v: object


class Untyped(pydantic.BaseModel, extra="allow"):
    v: Any = None


class Tree(pydantic.BaseModel):
    v: Sequence[Tree] = []


def nest_value(wrap, count, value=1):
    for _ in range(count):
        value = wrap(value)
    return value


def build_cyclic_invoice(line_count, wrap=lambda v: {"v": v}):
    lines = []
    invoice = wrap({"Logo": TEXT, "Lines": lines})
    lines += [{"Invoice": invoice} for _ in range(line_count)]
    return invoice


def build_exponential_list():
    return nest_value(lambda v: [v, v], 30)


CYCLE = r"json_data.v.Lines\[0\].Invoice contains itself"
DEPTH = r"json_data(.v|\[0\]){32} is nested deeper"
SIZE = r"json_data.+ takes the document over the API's limit of 50 MB"
# By name: a function that builds the document, and a pattern for its error.
CASES = {
    "cycle": (lambda: build_cyclic_invoice(1), CYCLE),
    "cycle from every line": (lambda: build_cyclic_invoice(5000), CYCLE),
    "cycle in a dataclass": (lambda: build_cyclic_invoice(20, Dataclass), CYCLE),
    "cycle in attrs": (lambda: build_cyclic_invoice(20, Attrs), CYCLE),
    "cycle in pydantic": (lambda: build_cyclic_invoice(20, lambda v: Untyped(v=v)), CYCLE),
    "deep tuples": (lambda: {"v": nest_value(lambda v: (v,), 5000)}, DEPTH),
    "deep dataclasses": (lambda: nest_value(Dataclass, 5000), DEPTH),
    "deep pydantic": (lambda: nest_value(lambda v: Untyped(v=v), 5000), DEPTH),
    "deep text": (lambda: '{"v":' * 1000 + "1" + "}" * 1000, DEPTH),
    "very deep text": (lambda: '{"v":' + "[" * 10**7, "json_data is nested deeper"),
    "exponential lists": (lambda: {"v": build_exponential_list()}, SIZE),
    "exponential dicts": (lambda: nest_value(lambda v: {"a": v, "b": v}, 30), SIZE),
    "exponential columns": (lambda: {"v": nest_value(lambda v: [v] * 10, 30)}, SIZE),
    "exponential attrs": (lambda: nest_value(lambda v: Attrs((v, v)), 15, [1] * 5000), SIZE),
    "exponential in pydantic": (lambda: Untyped(v=build_exponential_list()), SIZE),
    "exponential extra field": (lambda: Untyped(extra=build_exponential_list()), SIZE),
    "exponential pydantic": (lambda: nest_value(lambda v: Tree(v=[v] * 9), 14, Tree()), SIZE),
    "shared strings": (lambda: {"v": [TEXT] * 10**6}, SIZE),
    "shared keys": (lambda: {"v": [{TEXT: 1}] * 10**6}, SIZE),
    "shared keys in later rows": (lambda: {"v": ([{"a": 1}] + [{TEXT: 1}] * 1023) * 1000}, SIZE),
    "shared wide rows": (lambda: {"v": [dict.fromkeys(map(str, range(50_000)))] * 10**6}, SIZE),
    "shared integers": (lambda: {"v": [10**4000] * 10**6}, SIZE),
    "shared decimals": (lambda: {"v": [Decimal("1" * 4000)] * 10**6}, SIZE),
    "shared decimals among floats": (
        lambda: {"v": ([{"a": 0.5}] + [{"a": Decimal("1." + "0" * 4000)}] * 1023) * 1000},
        SIZE,
    ),
    "shared rows": (lambda: {"v": [[0] * 1000] * 10**6}, SIZE),
    "broadcast array": (lambda: {"v": np.broadcast_to(0, (10**6, 10**6))}, SIZE),
    "large text": (lambda: b'{"v":"' + b"x" * 50 * 2**20 + b'"}', "json_data is .* 50 MB"),
}


def limit_resources():
    with open("/proc/self/statm") as file:
        memory = int(file.read().split()[0]) * resource.getpagesize() + _MAX_ADDITIONAL_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (_MAX_CPU_SECONDS, _MAX_CPU_SECONDS))


def print_errors():
    transport = httpx.MockTransport(lambda _: sys.exit("a request was sent"))
    with pagr.PagrApiClient("pagr_test_key", "http://localhost", transport=transport) as client:
        for name, (build_document, _) in CASES.items():
            try:
                client.render("00000000-0000-0000-0000-000000000007", build_document())
            except pagr.PagrValueError as error:
                print(json.dumps([name, str(error)]), flush=True)


if __name__ == "__main__":
    limit_resources()
    print_errors()
