"""The workloads that use a journal. The baseline has none, so most have a reference workload."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from benchmarks.inputs import build_dataframe, build_invoice
from benchmarks.journals import LARGE_KEY_COUNT
from benchmarks.measure import JournalKind, Workload, run_in_fork
from benchmarks.server import TEMPLATE_ID, ServerConfig

_CLIENTS = ("sync", "async")
_STORE_NAMES: dict[JournalKind, str] = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


@attrs.frozen
class _Input:
    journal: str
    rows: Any


def _generate_invoices(line_count: int = 3) -> Iterator[dict[str, Any]]:
    """Their numbers are new to the large journal, and sort among its keys."""
    data, suffix = build_invoice(line_count), time.time_ns()

    def number_invoice(index: int) -> dict[str, Any]:
        odd_number = 2 * (LARGE_KEY_COUNT + index * 7919 % LARGE_KEY_COUNT) + 1
        return data | {"Number": f"{odd_number}{suffix}"}

    return map(number_invoice, itertools.count())  # Unlike a generator, a map is thread-safe.


def _get_number(row: Any) -> Any:
    return row["Number"]


def _define_render_once(
    name: str, call_count: int, *, line_count: int = 3, delay: float = 0, **options: Any
) -> Workload:
    def render_next(client: Any, prepared: _Input) -> Any:
        data = next(prepared.rows)
        return client.render_once(TEMPLATE_ID, data, key=data["Number"], journal=prepared.journal)

    return Workload(
        name=name,
        call=render_next,
        is_correct=lambda result: result.document.page_count == 2,
        call_count=call_count,
        server=ServerConfig(delay=delay, rendered_count=0),
        prepare_input=lambda journal: _Input(journal, _generate_invoices(line_count)),
        clients=_CLIENTS,
        **options,
    )


def _compare_with_render(workload: Workload) -> Workload:
    reference = attrs.evolve(
        workload,
        name="render",
        call=lambda client, prepared: client.render(TEMPLATE_ID, next(prepared.rows)),
    )
    return attrs.evolve(workload, reference=reference)


def _define_concurrent_render_once(journal: JournalKind, delay: float) -> Workload:
    return _define_render_once(
        f"render_once, 32 concurrent, {_STORE_NAMES[journal]}, {delay * 1000:.0f} ms server",
        480,
        delay=delay,
        concurrency=32,
        journal=journal,
        reference=_define_render_once("serial", 12 if delay else 100, delay=delay, journal=journal),
        max_rounds=3,
    )


def _define_render_many(
    name: str,
    row_count: int,
    *,
    build_rows: Callable[[int], Any] = lambda count: itertools.islice(_generate_invoices(), count),
    delay: float = 0,
    stored_count: int = 0,
    **options: Any,
) -> Workload:
    defaults: dict[str, Any] = {"clients": _CLIENTS, "max_rounds": 3}
    return Workload(
        name=name,
        call=lambda client, prepared: client.render_many(
            TEMPLATE_ID, prepared.rows, key=_get_number, journal=prepared.journal
        ),
        is_correct=lambda report: report.charged == row_count,
        call_count=1,
        server=ServerConfig(delay=delay, rendered_count=0, stored_count=stored_count),
        prepare_input=lambda journal: _Input(journal, build_rows(row_count)),
        **defaults | options,
    )


def _define_plan_many(row_count: int) -> Workload:
    return attrs.evolve(
        _define_render_many(f"plan_many, {row_count:,} rows", row_count),
        call=lambda client, prepared: client.plan_many(
            TEMPLATE_ID, prepared.rows, key=_get_number, journal=prepared.journal
        ),
        is_correct=lambda plan: len(plan.new) == row_count and not plan.warnings,
    )


def _define_shared_run(name: str, process_count: int, **options: Any) -> Workload:
    """Each process receives all the rows. Together they must pay for each row once."""
    row_count = 2_000
    workload = _define_render_many(name, row_count, delay=0.1, clients=("sync",), **options)

    def count_all_charges(client: Any, prepared: _Input) -> int:
        def count_charges() -> int:
            return int(workload.call(client, prepared).charged)

        with contextlib.ExitStack() as stack:
            getters = [
                stack.enter_context(run_in_fork(count_charges)) for _ in range(process_count)
            ]
            return sum(get_result() for get_result in getters)

    return attrs.evolve(
        workload, call=count_all_charges, is_correct=lambda count: count == row_count, max_rounds=1
    )


WORKLOADS = [
    _compare_with_render(_define_render_once("render_once, small, SQLite", 150)),
    _compare_with_render(
        _define_render_once("render_once, small, PostgreSQL", 150, journal="postgres")
    ),
    _compare_with_render(_define_render_once("render_once, 0.5 MB, SQLite", 12, line_count=4_400)),
    *(_define_concurrent_render_once(journal, 0.02) for journal in _STORE_NAMES),
    _define_render_once(
        "first render_once of a process, 1,000,000 keys",
        1,
        journal="large sqlite",
        reference=_define_render_once("new journal", 1),
    ),
    _define_render_many(
        "render_many, 2,000 rows, 1,000,000 keys",
        2_000,
        journal="large sqlite",
        reference=_define_render_many("new journal", 2_000),
    ),
    _define_render_many(
        "render_many, 2,000 rows of a DataFrame", 2_000, build_rows=build_dataframe
    ),
    *(
        _define_render_many(
            f"render_many, {count:,} rows, token search in 100,000 documents",
            count,
            stored_count=100_000,
        )
        for count in (100, 2_000)
    ),
    _define_render_many(
        "render_many, 20,000 rows, 1,000,000 keys",
        20_000,
        journal="large sqlite",
        clients=("sync",),
        max_rounds=1,
    ),
    *(
        _define_shared_run(
            f"shared run of 2,000 rows, 4 processes, {store_name}, 100 ms server",
            4,
            journal=journal,
            reference=_define_shared_run("1 process", 1, journal=journal),
        )
        for journal, store_name in _STORE_NAMES.items()
    ),
    _define_plan_many(100),
    _define_plan_many(10_000),
]
