"""A lease on some keys: the permission to send them once, and only for a short time."""

import os
from collections.abc import Sequence

from pagr._http.exchange import MAX_WAIT_SECONDS, Exchange
from pagr._http.sent import Timing
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.transitions import Event
from pagr._pay_once.server import ServerReader

# How long a lease may wait for the journal and a connection before its first byte is sent.
_MIN_TTL, _MAX_TTL = 2.0, 30.0


class Lease:
    """Other calls rely on a lease's time limit, so it is never used after that."""

    def __init__(
        self, server: ServerReader, journal: Journal, *, keys: Sequence[str], document_count: int
    ) -> None:
        session = server.session
        self._journal, self._clock, self._keys = journal, session.clock, keys
        self.token = os.urandom(8).hex()
        self.started_at = self._clock.monotonic()
        self._session = session
        # How many documents are sent. It is fewer once some keys turn out not to be open.
        self.document_count = document_count
        timeout = session.resolve_timeout(server.timeout, self.render_seconds)
        self._ttl = min(max(timeout, _MIN_TTL), _MAX_TTL)
        self.timing = Timing(
            started_at=self._clock.time(),
            server_started_at=session.server_clock.last_reading.get_server_time(self.started_at),
            # At worst the request starts as the lease expires, and takes its whole timeout.
            send_seconds=self._ttl + min(timeout, MAX_WAIT_SECONDS),
            render_seconds=self.render_seconds,
        )
        self.is_expired = self._is_used = False
        # The render request, once it has started.
        self.exchange: Exchange | None = None

    @property
    def render_seconds(self) -> float:
        """Like `send_seconds`, it is finite for any setting, since JSON cannot store infinity."""
        return min(self._session.get_max_render_seconds(self.document_count), MAX_WAIT_SECONDS)

    @property
    def elapsed(self) -> float:
        return self._clock.monotonic() - self.started_at

    def can_send(self, *, is_stopped: bool) -> bool:
        """Return False if the lease has expired. It is called just before the first byte."""
        # The monotonic clock stops while a machine sleeps.
        age = max(self.elapsed, self._clock.time() - self.timing.started_at)
        if age >= self._ttl or is_stopped:
            self.is_expired = True
        # `abandon` may run on another thread. Each writes its flag before it reads the other's.
        self._is_used = self._is_used or not self.is_expired
        return not self.is_expired

    def abandon(self, *, has_request_ended: bool) -> None:
        """The call was interrupted. Record that, so that the next one does not wait for it."""
        if self._journal.is_inherited:
            return
        self.is_expired = True
        leases = dict.fromkeys(self._keys, self.token)
        # Until its last byte is written, a worker thread may send for the rest of its timeout.
        is_sent = has_request_ended or (self.exchange and self.exchange.sent_at is not None)
        timing = {"send_seconds": self.elapsed} if is_sent else {}

        def write_outcome(repository: Repository) -> None:
            if self._is_used:
                transitions.record_in_doubt(repository, leases, **timing)
            else:
                transitions.release_leases(repository, leases, Event.NOT_APPLIED)

        self._journal.submit(write_outcome, keys=self._keys)
