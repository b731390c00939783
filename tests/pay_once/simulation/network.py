"""An unreliable network with a gateway, between the simulated clients and the server."""

import email.utils
import json

import httpx

from pagr.testing._responses import Response, build_error_response

_GATEWAY_STATUSES = [200, 400, 403, 404, 408, 429, 499, 500, 502, 503, 504]
# None of these is the API's error envelope.
_GATEWAY_BODIES = [
    ("text/html", b"<html>"),
    ("text/plain", b""),
    ("application/json", b'{"message": "Forbidden"}'),
    ("application/json", b'{"code": "blocked", "message": "Blocked by the gateway"}'),
    ("application/json", b'{"error": {"code": 403, "message": "Denied"}}'),
]


class Network:
    """Fails the fraction `fault_rate` of renders, and a quarter as many other requests."""

    def __init__(self, simulation, rng, max_forward_delay):
        self._simulation, self._rng = simulation, rng
        self.max_forward_delay = max_forward_delay
        self.fault_rate = 0.0
        # The documents whose render response was passed to a client, by id.
        self.responded_documents = {}
        self.fault_count = 0

    def transmit_request(self, request, respond):
        rng, is_render = self._rng, request.method == "POST"
        if rng.random() >= (self.fault_rate if is_render else self.fault_rate / 4):
            self._forward_request(
                request, self._choose_latency(), self._wrap_respond(request, respond)
            )
            return
        self.fault_count += 1
        failure = self._choose_failure()

        def send_failure(server_response=None):
            if failure is not None:
                self._simulation.call_later(self._choose_latency(), lambda: respond(failure))

        match rng.choice(["rejected", "lost request", "lost response", "early failure"]):
            case "rejected":
                rate_limited = build_error_response(429, "RateLimit", "Slow down.")
                failure = rng.choice([rate_limited, httpx.ConnectError("connection refused")])
                send_failure()
            case "lost request":
                send_failure()
            case "lost response":
                self._forward_request(request, self._choose_latency(), send_failure)
            case "early failure":  # The gateway fails first, and forwards the request later.
                send_failure()
                delay = rng.choice([0, rng.random(), 1]) * self.max_forward_delay
                self._forward_request(request, delay, lambda response: None)

    def _forward_request(self, request, delay, respond):
        self._simulation.call_later(delay, lambda: self._simulation.call_server(request, respond))

    def _wrap_respond(self, request, respond):
        def deliver_response(response):
            if respond(response) and request.method == "POST":
                for document in json.loads(response.body).get("documents", []):
                    self.responded_documents[document["id"]] = document

        return lambda response: self._simulation.call_later(
            self._choose_latency(), lambda: deliver_response(response)
        )

    def _choose_latency(self):
        return self._rng.choice([0.01, 0.05, 0.4])

    def _choose_failure(self):
        """Return a reset, a gateway's response, or None for silence until the client's timeout."""
        now = email.utils.formatdate(self._simulation.timeline.time(), usegmt=True)
        content_type, body = self._rng.choice(_GATEWAY_BODIES)
        headers = {"content-type": content_type} | self._rng.choice([{}, {"date": now}])
        gateway_response = Response(self._rng.choice(_GATEWAY_STATUSES), headers, body)
        return self._rng.choice(
            [httpx.ReadError("reset"), gateway_response, gateway_response, None]
        )
