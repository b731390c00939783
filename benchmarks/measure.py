"""One measurement of one client, in a new process and an empty directory."""

import asyncio
import contextlib
import functools
import gc
import inspect
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import attrs
import httpx2
import uvloop
from httpx_aiohttp import AiohttpTransport

import pagr
import pagr_async
from benchmarks import alternatives, handwritten
from benchmarks.server import ServerConfig

type JournalKind = Literal["sqlite", "large sqlite", "postgres"]

KB, MB = 1000, 1_000_000
API_KEY = "pagr_prod_benchmark"
BASELINE = "httpx"

_BLOCKING_CLIENTS: dict[str, Callable[..., Any]] = {
    "httpx sync": alternatives.SyncClient,
    "httpx2 sync": functools.partial(alternatives.SyncClient, library=httpx2),
    "sync": pagr.PagrApiClient,
}
_CLIENTS: dict[str, Callable[..., Any]] = _BLOCKING_CLIENTS | {
    BASELINE: handwritten.PagrApiClient,
    "httpx2": functools.partial(handwritten.PagrApiClient, library=httpx2),
    "aiohttp": alternatives.AiohttpClient,
    "async": pagr_async.PagrApiClient,
    "async on aiohttp": lambda key, url: pagr_async.PagrApiClient(
        key, url, transport=AiohttpTransport()
    ),
}
ALL_CLIENTS = (BASELINE, *(name for name in _CLIENTS if name != BASELINE))


@attrs.frozen(kw_only=True)
class Workload:
    """A call to time, with a check of its result so that a wrong result cannot win."""

    name: str
    # Takes a client and the prepared input. Returns a result, an awaitable or an iterator.
    call: Callable[[Any, Any], Any]
    # Also timed, since it may decode. For an iterator, it receives the total size of the items.
    is_correct: Callable[[Any], bool]
    call_count: int
    server: ServerConfig = attrs.field(factory=ServerConfig)
    # Takes the journal's location and returns the input. It is not timed.
    prepare_input: Callable[[str], Any] = lambda _: None
    concurrency: int = 1
    clients: tuple[str, ...] = (BASELINE, "sync", "async")
    client_options: Mapping[str, Any] = attrs.field(factory=dict)
    get_item_size: Callable[[Any], int] = lambda _: 1
    journal: JournalKind = "sqlite"
    # A workload that each client also runs, for comparison instead of the baseline.
    reference: Workload | None = None
    max_rounds: int = sys.maxsize


@attrs.frozen
class Sample:
    """The time per call, and the growth of the process's peak memory."""

    cpu_seconds: float
    wall_seconds: float
    peak_bytes: float


@contextlib.contextmanager
def run_in_fork[T](function: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start `function` in a child process, and yield a function that waits for its result."""
    gc.freeze()  # Otherwise the child's collector copies the parent's pages, and that is timed.
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: writer.send(function()))
    with reader:
        with writer:
            child.start()
        try:
            yield reader.recv
        finally:
            child.kill()
            child.join()


def take_sample(workload: Workload, client_name: str, *, url: str, journal: str) -> Sample:
    def measure_in_child() -> Sample:
        os.chdir(directory)
        client = _CLIENTS[client_name](API_KEY, url, **workload.client_options)
        runner = _Runner(workload, client, workload.prepare_input(journal))
        if client_name in _BLOCKING_CLIENTS:
            return _time_calls(workload, runner.run_in_threads)
        loop = uvloop.new_event_loop()
        sample = _time_calls(workload, lambda n: loop.run_until_complete(runner.run_in_tasks(n)))
        if hasattr(client, "aclose"):
            loop.run_until_complete(client.aclose())
        return sample

    with tempfile.TemporaryDirectory() as directory, run_in_fork(measure_in_child) as get_result:
        return get_result()


def _time_calls(workload: Workload, run_calls: Callable[[int], None]) -> Sample:
    initial_peak, call_count = _get_peak_bytes(), workload.call_count
    if call_count > 1:
        run_calls(max(workload.concurrency, call_count // 4))  # Warm up, as in a service.
    cpu_start, wall_start = _get_cpu_seconds(), time.perf_counter()
    run_calls(call_count)
    return Sample(
        (_get_cpu_seconds() - cpu_start) / call_count,
        (time.perf_counter() - wall_start) / call_count,
        _get_peak_bytes() - initial_peak,
    )


@attrs.frozen
class _Runner:
    workload: Workload
    client: Any
    prepared_input: Any

    def run_in_threads(self, call_count: int) -> None:
        workload, remaining_calls = self.workload, iter(range(call_count))

        def run_worker(_: int) -> None:
            for _ in remaining_calls:
                result = workload.call(self.client, self.prepared_input)
                if isinstance(result, Iterator):
                    result = sum(map(workload.get_item_size, result))
                self._check_result(result)
                del result

        if workload.concurrency == 1:
            run_worker(0)
        else:
            with ThreadPoolExecutor(workload.concurrency) as pool:
                list(pool.map(run_worker, range(workload.concurrency)))

    async def run_in_tasks(self, call_count: int) -> None:
        workload, remaining_calls = self.workload, iter(range(call_count))

        async def run_worker() -> None:
            for _ in remaining_calls:
                result = workload.call(self.client, self.prepared_input)
                if hasattr(result, "__anext__"):
                    result = sum([workload.get_item_size(item) async for item in result])
                self._check_result(await result if inspect.iscoroutine(result) else result)
                del result

        await asyncio.gather(*(run_worker() for _ in range(workload.concurrency)))

    def _check_result(self, result: object) -> None:
        if not self.workload.is_correct(result):
            raise RuntimeError(f"workload {self.workload.name!r} returned a wrong result")


def _get_cpu_seconds() -> float:
    """Return the CPU time of all threads, and of the child processes that have exited."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _get_peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
