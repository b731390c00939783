"""The sandbox with no socket, on a clock that moves only when a test or a client's wait moves it.

That makes times exact, and lets a test act at a chosen phase of a request. A test module takes the
fixtures with `server, client = in_process.server, in_process.client`.
"""

import fnmatch

import httpx
import pytest

import pagr
from pagr.testing import INVOICE_ID, PROD_KEY, sample_invoice
from pagr.testing._drawing import draw_stub
from pagr.testing._service import Service
from pagr.testing._timeline import StoppedClock, Timeline

# How long the server may take for one document, by default.
DEADLINE = 75


class InProcessServer(Service):
    def __init__(self, client_factory):
        super().__init__(Timeline(StoppedClock()), draw=draw_stub)
        self._client_factory, self._hooks = client_factory, []
        # A gateway: it gets each request, and returns its own response or None.
        self.intercept = lambda request: None
        self.sends_date = True

    def create_client(self, api_key=PROD_KEY, url="http://localhost", **options):
        """A client of the kind under test."""
        return self._client_factory.create_client(url, api_key, **self._settings(options))

    def create_other_client(self, api_key=PROD_KEY, url="http://localhost", **options):
        """A sync client that stands for another process. It can be called inside a hook."""
        return pagr.PagrApiClient(api_key, url, **self._settings(options))

    def before(self, method, path, action):
        """Call `action` once, when the next such request has left and has not yet arrived."""
        self._hooks.append(("before", method, path, action))

    def after(self, method, path, action):
        """Call `action` once, when the next such request is applied and its response on its way."""
        self._hooks.append(("after", method, path, action))

    def lose_response(self, times=1):
        """The next render is charged, and its response does not arrive."""
        self.faults.drop(method="POST", after=True, times=times)

    def count_polls(self):
        """Return how many list requests were for a time window, and so not for a token."""
        return sum("gte" in request.query.values() for request in self.ledger.requests)

    def lose_request(self, times=1):
        """The next render does not arrive."""
        self.faults.drop(method="POST", times=times)

    def render_elsewhere(self, data, template=INVOICE_ID, api_key=PROD_KEY, **options):
        """Another program renders a document. `data` can be an invoice's number."""
        data = sample_invoice(data) if isinstance(data, str) else data
        with self.create_other_client(api_key) as client:
            return client.render(template, data, **options).document.id

    @property
    def charged_ids(self):
        """The id of each document that was charged, in order."""
        return [charge.document_id for charge in self.ledger.charges]

    @property
    def list_request_count(self):
        return self.ledger.count("GET", "/v1/documents")

    @property
    def elapsed(self):
        return self.clock.monotonic()

    def _settings(self, options):
        return {
            "clock": self.clock,
            "transport": httpx.MockTransport(self._handle_request),
        } | options

    def _handle_request(self, request):
        if response := self.intercept(request):
            return response
        assert len(self.ledger.requests) < 1000, "the client never stops"
        self._run_hook("before", request)
        url = request.url
        exchange = self.start(
            request.method, url.path, url.params, request.headers, request.content
        )
        if exchange.fault.kind == "delay":  # The client gives up at once, and the server works on.
            raise httpx.ReadTimeout("timed out")
        while exchange.response is None:
            self.timeline.advance_to(self.timeline.next_due())
        self._run_hook("after", request)
        if exchange.lost:
            raise httpx.RemoteProtocolError("disconnected")
        response = exchange.response
        headers = {k: v for k, v in response.headers.items() if k != "date" or self.sends_date}
        return httpx.Response(response.status, headers=headers, content=response.body)

    def _run_hook(self, phase, request):
        for hook in self._hooks:
            if hook[:2] == (phase, request.method) and fnmatch.fnmatch(request.url.path, hook[2]):
                self._hooks.remove(hook)
                hook[3]()
                return


class LocalClock(pagr.Clock):
    """One machine's clocks. Either can be set apart from true time."""

    def __init__(self, server, wall_offset=0.0):
        self._true, self.wall_offset, self.monotonic_offset = server.clock, wall_offset, 0.0
        self.waits = []

    def time(self):
        return self._true.time() + self.wall_offset

    def monotonic(self):
        return self._true.monotonic() + self.monotonic_offset

    def begin_wait(self, seconds):
        self.waits.append(seconds)
        return self._true.begin_wait(seconds)

    def step(self, seconds):
        self.wall_offset += seconds


@pytest.fixture
def server(client_factory):
    return InProcessServer(client_factory)


@pytest.fixture
def client(server):
    return server.create_client()


def get_keys(entries):
    return [entry.key for entry in entries]


def assert_each_paid_once(report, server, count):
    """Every row has the document that was made from its own data, and no other was charged."""
    charged_ids = {
        str(charge.data["Number"]): charge.document_id for charge in server.ledger.charges
    }
    assert report.ok, str(report)
    assert len(server.ledger.charges) == count
    assert {entry.key: entry.document_id for entry in report.rendered} == charged_ids


def build_invoice(number, **changes):
    return sample_invoice(number) | changes


def leave_in_doubt(render_once, *arguments, **options):
    """Send a key whose request the test has set up to be lost, and stop before it is decided."""
    with pytest.raises(pagr.RenderPendingError) as caught:
        render_once(*arguments, wait=False, **options)
    return caught.value


def assert_uncertain(render_once, *arguments, match=None, **options):
    with pytest.raises(pagr.UncertainRenderError, match=match) as caught:
        render_once(*arguments, **options)
    return caught.value
