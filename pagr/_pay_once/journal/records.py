"""What the journal stores.

JSON keys are a stored format, so each is explicit, and renaming an attribute cannot change it. A
missing key reads as the attribute's default, and an unknown one is ignored.
"""

import enum
from datetime import datetime
from typing import Self
from uuid import UUID

from msgspec import Struct, field

from pagr._generated.models import RenderDocument, RenderedDocument
from pagr._http.sent import Timing
from pagr._pay_once.identity.names import NameLength, NamePattern


class RecordState(enum.StrEnum):
    OPEN = "open"  # Not charged. A key with no record is open too.
    SENDING = "sending"  # Leased. If its sender dies, it is decided like one in doubt.
    IN_DOUBT = "doubt"  # Its response was lost.
    UNCERTAIN = "uncertain"  # Its deadline has passed, and the document list cannot decide.
    DONE = "done"


class Source(enum.StrEnum):
    """What decided a key."""

    RESPONSE = "answer"
    LIST = "list"
    PERSON = "person"


class Attempt(Struct, frozen=True, kw_only=True):
    """A request with no known outcome. It is dropped once the key is decided."""

    timing: Timing = field(name="timing")
    # The pattern that was read before the send.
    pattern: NamePattern | None = field(default=None, name="pattern")
    has_token: bool = field(default=False, name="token")
    # The hash of the expected name, for a request with no token.
    name_hash: str | None = field(default=None, name="name_hash")
    # The key's document was taken from it, so `timing` is not that of a request.
    is_revoked: bool = field(default=False, name="revoked")
    # Why the key is uncertain, and the documents that could be its own.
    reason: str | None = field(default=None, name="reason")
    candidates: tuple[UUID, ...] = field(default=(), name="candidates")


class DocumentSummary(Struct, frozen=True, array_like=True):
    """The attributes of a listed document that are needed to record it."""

    id: UUID
    document_name: str
    version_number: int
    page_count: int
    rendered_at: datetime
    render_duration: float


type ListedDocument = RenderDocument | DocumentSummary


class StoredDocument(Struct, frozen=True):
    """A key's document. A journal of format 1 recorded only its id."""

    id: UUID | None
    pages: int | None = None
    # Seconds since the epoch, and the seconds that the server took.
    rendered_at: float | None = None
    render_seconds: float | None = None

    @classmethod
    def from_document(cls, document: ListedDocument | RenderedDocument) -> Self:
        return cls(
            id=document.id,
            pages=document.page_count,
            rendered_at=document.rendered_at.timestamp(),
            render_seconds=round(document.render_duration / 1000, 6),
        )


class Details(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The rest of a record. No query filters on it."""

    # The documents that `settle` has rejected for this key.
    rejected_ids: tuple[UUID, ...] = field(default=(), name="rejected")
    # The hash of a file in `out_dir` that is from before the key's document, and may be replaced.
    superseded_sha256: str | None = field(default=None, name="superseded")
    # A pattern that gives the document's exact name from its data. The name itself is data.
    name_pattern: str | None = field(default=None, name="pattern")
    # The type, severity and element id of each issue of the document.
    issues: tuple[tuple[str, str, str | None], ...] = field(default=(), name="issues")


class Record(Struct, frozen=True, kw_only=True):
    key: str
    # The environment and the base URL.
    scope: str
    state: RecordState
    template_id: UUID
    version: int | None
    language: str | None
    fingerprint: str
    # Identifies the last request, so that its sender cannot change the record of a later one.
    lease_token: str
    # Set exactly while the key is undecided: sending, in doubt or uncertain.
    attempt: Attempt | None = None
    # Set exactly while the key is done.
    document: StoredDocument | None = None
    source: Source | None = None
    # The hash of the key's file in `out_dir`.
    sha256: str | None = None
    details: Details = Details()
    # The key as an earlier release stored it, if that differs. It names the key's file.
    original_key: str | None = None

    @property
    def environment(self) -> str:
        return get_environment(self.scope)

    @property
    def document_id(self) -> UUID | None:
        return self.document.id if self.document else None

    def get_attempt(self) -> Attempt:
        """Return the attempt of a record that is known to be undecided."""
        assert self.attempt is not None
        return self.attempt


class Observations(Struct, frozen=True, kw_only=True):
    """What the server has shown under one version and name pattern. A value only ever grows."""

    # Whether a response has compared `renderedAt` with `Date`, and the largest differences.
    has_clock_offsets: bool = field(default=False, name="answered")
    seconds_behind: int = field(default=0, name="behind")
    seconds_ahead: int = field(default=0, name="ahead")
    # The most seconds for which a stored document was missing from the list.
    list_lag: int = field(default=0, name="list_lag")
    # Whether a response had another name than the expected one, and whether one lacked its token.
    name_contradicted: bool = field(default=False, name="contradicted")
    token_missing: bool = field(default=False, name="token_missing")
    # A filled pattern of up to this length is known to keep its token.
    max_name_length: NameLength = field(default=(0, 0), name="token_name_length")
    # The language that documents show when the request names none.
    default_language: str = field(default="", name="default_language")

    def merge(self, other: Observations) -> Observations:
        length = tuple(map(max, self.max_name_length, other.max_name_length, strict=True))
        return Observations(
            has_clock_offsets=self.has_clock_offsets or other.has_clock_offsets,
            seconds_behind=max(self.seconds_behind, other.seconds_behind),
            seconds_ahead=max(self.seconds_ahead, other.seconds_ahead),
            list_lag=max(self.list_lag, other.list_lag),
            name_contradicted=self.name_contradicted or other.name_contradicted,
            token_missing=self.token_missing or other.token_missing,
            max_name_length=length,
            default_language=max(self.default_language, other.default_language),
        )


def get_environment(scope: str) -> str:
    return scope.partition(" ")[0]
