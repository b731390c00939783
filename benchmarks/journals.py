"""The journals that workloads use: a new file, a file of a million keys, or PostgreSQL."""

import contextlib
import functools
import importlib
import os
import sqlite3
from pathlib import Path
from typing import Any

import pagr
from benchmarks.inputs import build_invoice
from benchmarks.measure import API_KEY, JournalKind, run_in_fork
from benchmarks.server import TEMPLATE_ID

# Imported by name, since the tests have no annotations for mypy to follow.
_programs = importlib.import_module("tests.with_servers.programs")

LARGE_KEY_COUNT = 1_000_000


class Journals:
    def __init__(self, directory: Path, stack: contextlib.ExitStack) -> None:
        self._large_path, self._stack = directory / "large.db", stack

    def get_location(self, kind: JournalKind, url: str) -> str:
        """The large journal is shared. Any other is new."""
        if kind == "postgres":
            return str(self._postgres.create_journal())
        if kind == "sqlite":
            return "journal.db"
        if not self._large_path.exists():
            with run_in_fork(lambda: fill_journal(self._large_path, url)) as get_result:
                get_result()
        return str(self._large_path)

    @functools.cached_property
    def _postgres(self) -> Any:
        server = _programs.Postgres()
        prepare = server.prepare
        server.prepare = lambda: [*prepare(), "--fsync=on"]  # The tests turn it off.
        return self._stack.enter_context(server)


def has_postgres() -> bool:
    try:
        return bool(_programs.find_program("initdb") and _programs.find_program("postgres"))
    except AssertionError:
        return False


def fill_journal(path: Path, url: str) -> None:
    """Copy one real record to the even numbers, so that odd keys spread over the whole file."""
    pagr.PagrApiClient(API_KEY, url).render_once(
        TEMPLATE_ID, build_invoice(), key="first", journal=path
    )
    expressions = {"key": "2 * n", "document_id": "printf('%08x-0000-4000-8000-%012x', n, n)"}
    copy_record(path, "first", range(LARGE_KEY_COUNT, 2 * LARGE_KEY_COUNT - 1), expressions)
    os.sync()


def copy_record(path: Path, key: str, numbers: range, expressions: dict[str, str]) -> None:
    """Copy the record of `key` once for each `n` in `numbers`. `expressions` has SQL by column."""
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        columns = [row[1] for row in connection.execute("PRAGMA table_info(pagr_renders)")]
        connection.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT ? UNION ALL SELECT n + ? FROM numbers LIMIT ?)"
            f" INSERT INTO pagr_renders SELECT {', '.join(expressions.get(c, c) for c in columns)}"
            " FROM numbers, pagr_renders WHERE key = ?",
            [numbers.start, numbers.step, len(numbers), key],
        )
