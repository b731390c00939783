"""What is known about a render whose response was lost. None of it is document data."""

import os
from datetime import UTC, datetime
from uuid import UUID

import attrs
import msgspec

from pagr._generated.enums import RenderEnvironment


class Timing(msgspec.Struct, frozen=True, kw_only=True):
    """When a request was sent and how long it can take, in seconds. Journals store its JSON."""

    # On the clock that processes share: the journal's, or else this machine's.
    started_at: float = msgspec.field(name="at")
    # On the server's clock, if a response had shown its `Date`.
    server_started_at: float | None = msgspec.field(name="server_at")
    # How long after the start the last byte was sent, at the latest.
    send_seconds: float = msgspec.field(name="sending")
    # How long the server may take after that.
    render_seconds: float = msgspec.field(name="rendering")

    @property
    def total_seconds(self) -> float:
        return self.send_seconds + self.render_seconds


@attrs.frozen(kw_only=True)
class SendDetails:
    """The part of `SentRender` that only the SDK reads."""

    scope: str
    language: str | None
    timing: Timing
    # The start on the monotonic clock, and the process in which that value has a meaning.
    monotonic_time: float
    process_token: bytes
    # A 4xx came without the API's error envelope, so a gateway may have forwarded the request.
    rejected_by_gateway: bool
    id: bytes = attrs.Factory(lambda: os.urandom(8))


@attrs.frozen
class SentRender:
    """The render that a `PagrError` is about, as `error.sent`."""

    template_id: UUID
    version: int | None
    """None if the request was for the newest published version."""
    environment: RenderEnvironment | None
    documents: int
    """How many documents the request contained."""
    persist: bool
    queued: bool
    """Whether it was a background job."""
    _details: SendDetails = attrs.field(repr=False)

    @property
    def sent_at(self) -> datetime:
        """When it was sent, by the local clock."""
        return datetime.fromtimestamp(self._details.timing.started_at, UTC)
