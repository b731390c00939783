"""A signal handler's exception reaches the caller immediately, and leaves nothing locked."""

import _thread
import asyncio
import contextlib
import dis
import functools
import gc
import json
import random
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import pagr
import pagr_async
from pagr._http.effects import AwaitPending, CallHook, JoinWorker, RunBlocking, StartWorker
from pagr._pay_once.interception import intercept_effects
from pagr._signals import Pending
from pagr._transport.driver import Driver
from pagr.testing import INVOICE_ID, PROD_KEY
from pagr_async._driver import Driver as AsyncDriver
from tests.client_factory import ClientFactory, FakeClock
from tests.samples import ID, KEYS, PDF, WRITES, build_document, build_envelope, build_invoices
from tests.servers import build_http_response
from tests.transport.test_effects import run_flow

RENDER_RESPONSE = build_http_response(200, json.dumps(build_envelope(build_document())).encode())
# Python prints and drops an exception that is raised in a finalizer. No library can prevent it.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


class SoftTimeLimit(Exception):
    pass


class Alarm:
    """Raises from a real signal handler. A second signal, 30 s later, means a hang."""

    def __init__(self):
        self.error, self.fired = None, False

    def __call__(self, number, frame):
        if self.fired:
            pytest.fail("the call hangs")
        self.fired, self.stack = True, [(f.f_code, n) for f, n in traceback.walk_stack(frame)]
        raise self.error

    def interrupt(self, call, error, seconds):
        """Repeat `call` until the alarm fires, and return the exception that it raised."""
        self.error, self.fired = error, False
        gc.disable()  # Otherwise the alarm could fire in the finalizer of an unrelated object.
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, seconds, 30)
                self._repeat(call)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except (Exception, KeyboardInterrupt) as caught:
            return caught
        finally:
            gc.enable()
        return None

    def _repeat(self, call):
        while not self.fired:
            call()


@pytest.fixture
def alarm():
    previous_handler = signal.signal(signal.SIGALRM, alarm := Alarm())
    yield alarm
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous_handler)


@pytest.fixture
def unraisable_errors(monkeypatch):
    """The exceptions that Python itself dropped, because they were raised in a finalizer."""
    errors = []
    monkeypatch.setattr(sys, "unraisablehook", lambda event: errors.append(event.exc_value))
    yield errors
    gc.collect()  # Finalizes what the interruptions abandoned, while the hook is installed.


def inject_signals(alarm, unraisable_errors, calls, *, count, max_delay, error_classes, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        error = rng.choice(error_classes)()
        caught = alarm.interrupt(rng.choice(calls), error, rng.uniform(1e-6, max_delay))
        assert caught is error or error in unraisable_errors, (caught, alarm.stack)


def test_signals_during_calls_leak_no_connection_slot(start_raw_server, alarm, unraisable_errors):
    large_response = build_http_response(200, PDF + bytes(200_000))
    server = start_raw_server(
        lambda request: RENDER_RESPONSE if request.method == "POST" else large_response
    )
    with pagr.PagrApiClient(PROD_KEY, server.url, max_connections=1, timeout=10) as client:

        def stream_document():
            with contextlib.closing(client.stream_document(ID)) as chunks:
                assert sum(map(len, chunks)) == len(PDF) + 200_000

        calls = [
            lambda: client.render(INVOICE_ID, {}),
            lambda: client.download_document(ID),
            stream_document,
        ]
        for call in calls:  # Resolves the lazy imports.
            call()
        error_classes = [SoftTimeLimit, TimeoutError, ConnectionError, KeyboardInterrupt]
        inject_signals(
            alarm,
            unraisable_errors,
            calls,
            count=2000,
            max_delay=0.0008,
            error_classes=error_classes,
        )
        assert client.render(INVOICE_ID, {}).ok


def test_signals_during_worker_effects_leave_no_thread_blocked(alarm, unraisable_errors):
    driver = pagr.PagrApiClient(PROD_KEY, "http://localhost")._driver

    def resolve_pending(pending):
        yield RunBlocking(lambda: pending.record(lambda: 7))
        return 8

    def flow():
        pending = Pending()
        yield StartWorker(resolve_pending(pending))
        assert (yield AwaitPending(pending)) == 7
        assert (yield JoinWorker(None)) == 8

    error_classes = [SoftTimeLimit, KeyboardInterrupt]
    inject_signals(
        alarm,
        unraisable_errors,
        [lambda: driver.run(flow())],
        count=1000,
        max_delay=0.0005,
        error_classes=error_classes,
    )
    wait_for_workers()
    assert driver.run(flow()) is None


@pytest.mark.parametrize(
    "function",
    [Driver._transfer_exchange, Driver.iterate, AsyncDriver.iterate, intercept_effects],
)
def test_backward_jumps_are_covered_by_cleanup_handlers(function):
    """A real signal hits such a jump too rarely for a reliable test."""
    code = dis.Bytecode(function)
    covered = {
        offset for entry in code.exception_entries for offset in range(entry.start, entry.end)
    }
    assert {
        instruction.offset for instruction in code if instruction.opname == "JUMP_BACKWARD"
    } <= covered


def wait_for_workers():
    deadline = time.monotonic() + 30
    while any(thread.name == "pagr-worker" for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.slow
def test_render_many_interrupted_by_signals_completes_and_charges_once(
    sandbox, tmp_path, alarm, unraisable_errors
):
    client, round_count = sandbox.client(max_connections=2), 10
    error_classes = [SoftTimeLimit, TimeoutError, KeyboardInterrupt]
    for number in range(round_count):
        rows, options = build_invoices(4, 4 * number), KEYS | {"journal": tmp_path / f"{number}.db"}
        run = functools.partial(client.render_many, INVOICE_ID, rows, batch_size=1, **options)
        if number:  # The first round does the imports.
            inject_signals(
                alarm,
                unraisable_errors,
                [run],
                count=60,
                max_delay=0.01,
                error_classes=error_classes,
                seed=number,
            )
            wait_for_workers()
        assert run().ok
    assert len(sandbox.ledger.charges) == 4 * round_count


@pytest.mark.parametrize("error", [SoftTimeLimit, TimeoutError, ConnectionError])
@pytest.mark.parametrize(
    "during", ["read", "write", "handshake", "on_retry", "on_response", "mock"]
)
def test_signal_exception_propagates_from_sync_client(alarm, error, during):
    def mock(request):
        time.sleep(20 if during == "mock" else 0)
        return httpx.Response(503)

    with (
        ClientFactory("sync") as client_factory,
        socket.create_server(("127.0.0.1", 0)) as silent_server,
    ):
        scheme = "https" if during == "handshake" else "http"
        client = client_factory.create_client(
            f"{scheme}://127.0.0.1:{silent_server.getsockname()[1]}", clock=FakeClock()
        )
        if during in ("on_retry", "on_response", "mock"):
            hooks = {} if during == "mock" else {during: lambda event: time.sleep(20)}
            client = client_factory.create_mock_client(mock, **hooks)
        data, raised = json.dumps({"n": "x" * 8_000_000}) if during == "write" else None, error()
        call = (lambda: client.render(INVOICE_ID, data)) if data else client.get_fonts
        assert alarm.interrupt(call, raised, 0.15 if data else 0.02) is raised


def test_signal_exception_propagates_from_async_client(alarm):
    def respond_slowly(request):
        time.sleep(20)

    with ClientFactory("async") as client_factory:
        raised = TimeoutError()
        assert (
            alarm.interrupt(
                client_factory.create_mock_client(respond_slowly).get_fonts, raised, 0.05
            )
            is raised
        )


INTERRUPTED_IMPORT_SCRIPT = """
import signal, sys, httpx, pagr

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "tenacity.wait" and not sent:
        sent.append(True)
        signal.raise_signal(signal.SIGALRM)

sent = []
transport = httpx.MockTransport(lambda _: httpx.Response(503, headers={"Retry-After": "0"}))
client = pagr.PagrApiClient("key", "http://localhost", transport=transport)
signal.signal(signal.SIGALRM, signal.default_int_handler)
sys.addaudithook(interrupt)
for _ in range(2):
    try:
        client.get_fonts()
    except BaseException as error:
        print(type(error).__name__)
"""


def test_retry_works_after_interrupted_import_of_tenacity():
    output = subprocess.check_output([sys.executable, "-c", INTERRUPTED_IMPORT_SCRIPT], text=True)
    assert output.split() == ["KeyboardInterrupt", "ApiError"]


def test_exception_of_self_uninstalling_handler_propagates(start_raw_server, alarm):
    def uninstall_and_raise(*arguments):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        raise TimeoutError("mine")

    client = pagr.PagrApiClient(PROD_KEY, start_raw_server(lambda request: b"").url)
    signal.signal(signal.SIGALRM, uninstall_and_raise)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(TimeoutError, match="mine"):
        client.get_fonts()


@pytest.mark.parametrize("is_in_effect", [False, True])
def test_boundary_unwraps_signal_exception_that_was_translated(client_factory, alarm, is_in_effect):
    def translate():
        try:
            signal.raise_signal(signal.SIGALRM)
        except OSError as error:
            raise pagr.PagrFileError("translated") from error

    def flow():
        if not is_in_effect:
            translate()
        with contextlib.suppress(pagr.PagrFileError):
            yield CallHook(lambda _: translate(), None)

    alarm.error = TimeoutError()
    with pytest.raises(TimeoutError) as caught:
        run_flow(client_factory.create_client("http://localhost"), flow())
    assert caught.value is alarm.error


def test_signal_during_connect_closes_the_socket(alarm, monkeypatch):
    sockets = []

    def interrupt_connect(sock, address):
        sockets.append(sock)
        signal.raise_signal(signal.SIGALRM)

    monkeypatch.setattr(socket.socket, "connect", interrupt_connect)
    alarm.error = SoftTimeLimit()
    with pytest.raises(SoftTimeLimit):
        pagr.PagrApiClient(PROD_KEY, "http://127.0.0.1:1").get_fonts()
    assert [sock.fileno() for sock in sockets] == [-1]


def test_call_inside_except_block_of_signal_raises_its_own_error(start_raw_server, alarm):
    client = pagr.PagrApiClient(PROD_KEY, start_raw_server(lambda request: None).url)
    try:
        raise alarm.interrupt(lambda: time.sleep(1), SoftTimeLimit(), 0.001)
    except SoftTimeLimit:
        with pytest.raises(pagr.PagrConnectionError):
            WRITES["render"](client)


@pytest.mark.parametrize("waiting_for", ["a response", "a slot", "a worker", "a pending result"])
def test_blocking_waits_notice_interrupt_without_system_signal(start_raw_server, waiting_for):
    """As on Windows: `interrupt_main` sets Python's flag, and ends no system call."""
    release, pending = threading.Event(), Pending()
    server = start_raw_server(
        lambda request: (release.wait(20), build_http_response(200, b"[]"))[1]
    )
    client = pagr.PagrApiClient(PROD_KEY, server.url, max_connections=1, max_retries=0)

    def yield_effects(*effects):
        for effect in effects:  # noqa: UP028
            yield effect

    call = {
        "a worker": lambda: client._driver.run(
            yield_effects(StartWorker(yield_effects(AwaitPending(pending))), JoinWorker(None))
        ),
        "a pending result": lambda: client._driver.run(yield_effects(AwaitPending(pending))),
    }.get(waiting_for, client.get_fonts)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as executor:
        if waiting_for == "a slot":
            executor.submit(client.get_fonts)
            while not server.requests:
                time.sleep(0.005)
        watchdog = threading.Timer(15, lambda: (release.set(), pending.record(list)))
        watchdog.start()
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, _thread.interrupt_main).start()
            call()
        signal.signal(signal.SIGINT, previous_handler)
        watchdog.cancel()
        assert not release.is_set()
        release.set()
        pending.record(list)


def test_render_in_task_with_pending_cancellation_sends_nothing(start_raw_server, event_loop_name):
    """As Ctrl-C does to the main task of `asyncio.run`."""
    server = start_raw_server(lambda _: build_http_response(200, b'["A"]'))

    async def main():
        async with pagr_async.PagrApiClient(PROD_KEY, server.url) as client:
            await client.get_fonts()
            asyncio.current_task().cancel()
            with pytest.raises(asyncio.CancelledError):
                await client.render(INVOICE_ID, {})
            await client.get_fonts()
            await asyncio.sleep(0.05)

    asyncio.run(main())
    assert [request.method for request in server.requests] == ["GET", "GET"]


def test_cancellation_at_any_loop_iteration_leaks_no_connection_slot(
    start_raw_server, event_loop_name
):
    server, rng = start_raw_server(lambda request: RENDER_RESPONSE), random.Random(11)

    async def main():
        async with pagr_async.PagrApiClient(PROD_KEY, server.url, 10, max_connections=1) as client:
            for _ in range(500):
                tasks = [asyncio.create_task(client.render(INVOICE_ID, {})) for _ in range(2)]
                for task in rng.choices(tasks, k=3):
                    for _ in range(rng.randrange(12)):
                        await asyncio.sleep(0)
                    task.cancel()
                for outcome in await asyncio.gather(*tasks, return_exceptions=True):
                    assert isinstance(outcome, asyncio.CancelledError | pagr.RenderResult)
            return await client.render(INVOICE_ID, {})

    assert asyncio.run(main()).ok
