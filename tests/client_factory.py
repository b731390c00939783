"""Lets one synchronous test function use either client."""

import asyncio
import inspect

import httpx
import uvloop
from httpx_aiohttp import AiohttpTransport

import pagr
import pagr_async
from pagr.testing import PROD_KEY


class FakeClock(pagr.Clock):
    def __init__(self):
        self.now = 1_800_000_000.0
        self.waits = []

    def time(self):
        return self.now

    monotonic = time

    def begin_wait(self, seconds):
        self.waits.append(seconds)
        self.now += seconds
        return 0


def use_uvloop(patch):
    """Make every new event loop a uvloop, those of `asyncio.run` included."""
    for module in (asyncio, asyncio.events):
        patch.setattr(module, "new_event_loop", uvloop.new_event_loop)


class ClientFactory:
    """Creates clients of one kind: sync, async, or async on uvloop or aiohttp."""

    def __init__(self, name):
        self.name = name
        self._runner = asyncio.Runner(
            loop_factory=uvloop.new_event_loop if name == "uvloop" else None
        )
        self._clients = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        self._runner.close()

    def create_client(self, base_url, api_key=PROD_KEY, **options):
        if self.name == "sync":
            client = pagr.PagrApiClient(api_key, base_url, **options)
        else:
            if self.name == "aiohttp":
                options["transport"] = AiohttpTransport(verify=False)
            client = _BlockingClient(
                pagr_async.PagrApiClient(api_key, base_url, **options), self._runner
            )
        self._clients.append(client)
        return client

    def create_sandbox_client(self, sandbox, api_key=PROD_KEY, **options):
        return self.create_client(sandbox.url, api_key, **{"clock": sandbox.clock} | options)

    def create_mock_client(self, handler, **options):
        """`handler` is a function that returns a response, or the JSON of every response."""
        respond = handler if callable(handler) else lambda _: httpx.Response(200, json=handler)
        options.setdefault("clock", FakeClock())
        return self.create_client(
            "http://localhost", transport=httpx.MockTransport(respond), **options
        )


class _BlockingClient:
    def __init__(self, client, runner):
        self.wrapped, self._runner = client, runner

    def __getattr__(self, name):
        method = getattr(self.wrapped, "aclose" if name == "close" else name)

        def call_method(*arguments, **options):
            result = method(*arguments, **options)
            if isinstance(result, pagr_async.PagrApiClient):
                return _BlockingClient(result, self._runner)
            if inspect.isasyncgen(result):
                return self._iterate(result)
            return self.run(result) if inspect.isawaitable(result) else result

        return call_method

    def run(self, awaitable):
        return self._runner.get_loop().run_until_complete(awaitable)

    def _iterate(self, records):
        # Inside the loop, so that the loop closes the iterator once it is dropped.
        async def get_next():
            return await anext(records, None)

        while (record := self.run(get_next())) is not None:
            yield record
