"""A third driver, which runs the real flows of many processes on simulated time.

Only one flow runs at a time, so a seed always gives the same run, and waits take no real time.
"""

import collections
import heapq
import itertools
import math

import httpx

import pagr
from pagr._http import effects
from pagr._http.exchange import Exchange
from pagr._pay_once.journal.writer import _wait_for_unfinished_tasks
from pagr.testing import PROD_KEY
from pagr.testing._drawing import draw_stub
from pagr.testing._service import Service
from pagr.testing._timeline import StoppedClock, Timeline

_MAX_RUN_SECONDS = 7 * 24 * 3600


class MachineClock(pagr.Clock):
    """One machine's clocks. `wall_offset` is the error of its wall clock, and can change."""

    def __init__(self, timeline, wall_offset=0.0, monotonic_offset=0.0):
        self._timeline, self._monotonic_offset = timeline, monotonic_offset
        self.wall_offset = wall_offset

    def time(self):
        return self._timeline.time() + self.wall_offset

    def monotonic(self):
        return self._timeline.monotonic() + self._monotonic_offset


class Process:
    def __init__(self):
        self.tasks = []
        self.has_ended, self.result, self.error = False, None, None
        self.suspended_until = 0.0
        # Maps a count of effects to a function that is called before the next one.
        self.triggers, self.effect_count = {}, 0

    def kill(self):
        """Stop with no clean-up, as after SIGKILL."""
        self.has_ended = True

    def interrupt(self):
        """Close every flow, as after Ctrl-C or a cancellation."""
        self.has_ended = True
        for task in self.tasks:
            task.flow.close()
        # The clean-up submits transactions without waiting, and they read the simulated clock.
        _wait_for_unfinished_tasks()


class _Task:
    def __init__(self, flow, process, parent):
        self.flow, self.process, self.parent = flow, process, parent
        self.has_ended = self.is_joining = False
        self.worker_results = collections.deque()
        self.records = None  # What a flow that returns an iterator has emitted.
        # Identifies the current wait, so that a timer of an earlier wait is ignored.
        self.wait_id = 0


class Simulation:
    """An event loop for processes, and a server.

    `transmit_request(request, respond)` is the network. It may call `respond` with a response or an
    httpx exception. `respond` returns False if the client no longer waits.
    """

    def __init__(self, seed=0):
        self.timeline = Timeline(StoppedClock())
        self.server = Service(self.timeline, draw=draw_stub, seed=seed)
        self.transmit_request = self.call_server
        self._events, self._event_ids, self._processes = [], itertools.count(), []

    @property
    def now(self):
        return self.timeline.monotonic()

    def create_client(self, api_key=PROD_KEY, base_url="http://localhost", **options):
        """Return a client whose methods return flows, for `spawn`."""
        options.setdefault("clock", MachineClock(self.timeline))
        # The transport is never used. It only saves the set-up of a real one.
        client = pagr.PagrApiClient(api_key, base_url, transport=httpx.BaseTransport(), **options)
        client._driver.run = client._driver.iterate = lambda flow: flow
        return client

    def spawn(self, flow, delay=0.0):
        self._processes.append(process := Process())
        self._start_task(flow, process, parent=None, delay=delay)
        return process

    def call_later(self, seconds, action):
        heapq.heappush(self._events, (self.now + seconds, next(self._event_ids), action))

    def call_server(self, request, respond):
        """Pass `request` to the server now, and its response to `respond` once that is ready."""
        exchange = self.server.start(
            method=request.method,
            path=request.url.path,
            query=request.url.params,
            headers=request.headers,
            body=request.content,
        )

        def respond_if_ready():
            if exchange.response is not None:
                outcome = httpx.ReadError("reset") if exchange.lost else exchange.response
                self.call_later(0, lambda: respond(outcome))

        exchange.on_change = respond_if_ready
        respond_if_ready()

    def run_until_ended(self, *processes):
        deadline = self.now + _MAX_RUN_SECONDS
        while not all(process.has_ended for process in processes):
            event_time = self._events[0][0] if self._events else math.inf
            assert min(event_time, self.timeline.next_due()) < deadline, "a process never ends"
            if self.timeline.next_due() < event_time:
                self.timeline.advance_to(self.timeline.next_due())
            else:
                self.timeline.advance_to(event_time)
                heapq.heappop(self._events)[2]()

    def run_flow(self, flow):
        """Run `flow` as a process, and return its result or raise its error."""
        self.run_until_ended(process := self.spawn(flow))
        if process.error:
            raise process.error
        return process.result

    def sleep(self, seconds):
        self.run_flow(effects.Sleep(duration) for duration in [seconds])

    def close(self):
        """Close the flows of killed processes. Doing so earlier would run their clean-up."""
        for process in self._processes:
            process.interrupt()

    def _start_task(self, flow, process, *, parent, delay=0.0):
        process.tasks.append(task := _Task(flow, process, parent))
        self._resume_later(task, delay)

    def _resume_later(self, task, seconds, result=None):
        wait_id = task.wait_id
        self.call_later(seconds, lambda: task.wait_id == wait_id and self._resume(task, result))

    def _resume(self, task, result):
        task.wait_id += 1
        task.is_joining, error, process = False, None, task.process
        while not (process.has_ended or task.has_ended):
            if error is None and process.suspended_until > self.now:
                return self._resume_later(task, process.suspended_until - self.now + 1e-6, result)
            if trigger := process.triggers.pop(process.effect_count, None):
                trigger()
                continue
            process.effect_count += 1
            try:
                effect = task.flow.send(result) if error is None else task.flow.throw(error)
            except StopIteration as stop:
                return self._end_task(
                    task, stop.value if task.records is None else task.records, None
                )
            except pagr.PagrError as flow_error:
                return self._end_task(task, None, flow_error)
            result = error = None
            try:
                match effect:
                    case Exchange():
                        return self._send_request(task, effect)
                    case effects.Sleep():
                        return self._resume_later(task, effect.seconds)
                    case effects.AwaitPending():
                        result = effect.pending.result()
                    case effects.RunBlocking():
                        result = effect.function()
                    case effects.CallHook():
                        result = effect.hook(effect.value)
                    case effects.NotifyHook():
                        pass
                    case effects.Emit():
                        task.records = [*(task.records or []), *effect.records]
                    case effects.StartWorker():
                        self._start_task(effect.flow, process, parent=task)
                    case effects.JoinWorker() if task.worker_results:
                        result = task.worker_results.popleft()
                    case effects.JoinWorker():
                        task.is_joining = True
                        if effect.timeout is not None:
                            self._resume_later(task, effect.timeout)
                        return None
                    case _:
                        raise NotImplementedError(f"unknown effect {type(effect).__name__}")
            except pagr.PagrError as effect_error:
                error = effect_error
        return None

    def _end_task(self, task, result, error):
        task.has_ended = True
        if task.parent is None:
            task.process.result, task.process.error = result, error
            task.process.interrupt()
        elif error:
            raise error  # A worker returns its error to the run.
        elif task.parent.is_joining:
            self._resume(task.parent, result)
        else:
            task.parent.worker_results.append(result)

    def _send_request(self, task, exchange):
        wait_id = task.wait_id

        def respond(outcome):
            if task.wait_id != wait_id or task.process.has_ended:
                return False
            if isinstance(outcome, Exception):
                exchange.request_unsent |= isinstance(outcome, httpx.ConnectError)
                exchange.record_failure(outcome)
            else:
                stream = httpx.ByteStream(outcome.body)
                exchange.receive_headers(
                    httpx.Response(outcome.status, headers=outcome.headers, stream=stream)
                )
                exchange.receive_chunk(outcome.body)
            self._resume(task, None)
            return True

        try:
            exchange.check_can_send()
        except httpx.PoolTimeout as error:
            exchange.record_failure(error)
            self._resume_later(task, 0)
            return
        self.transmit_request(exchange.request, respond)
        self.call_later(exchange.timeout, lambda: respond(httpx.ReadTimeout("timed out")))
