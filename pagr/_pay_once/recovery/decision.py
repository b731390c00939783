"""Decides what became of a request whose response was lost. It is pure: no I/O, and no clock.

Two decisions can do harm. A wrong `FOUND` gives one customer's PDF to another, so it takes the
key's token, or else a name that the caller has declared unique. A wrong `ABSENT` pays twice, so it
takes a complete list in which every document of the request's time is accounted for.
"""

import enum
import functools
import math
from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

import attrs

from pagr._generated.enums import RenderEnvironment
from pagr._generated.models import RenderDocument
from pagr._pay_once.identity import names
from pagr._pay_once.identity.idempotency_token import contains_token
from pagr._pay_once.identity.names import NameLength, NamePattern
from pagr._pay_once.journal.records import ListedDocument, Observations
from pagr._pay_once.recovery.time_window import TimeWindow

# A list that omits a document for longer than this is not waited for.
MAX_LIST_LAG = 3600
# The start of a token that shows a truncated one: `pagr` and 20 bits.
_TOKEN_PREFIX_LENGTH = 8


class Status(enum.StrEnum):
    FOUND = enum.auto()
    ABSENT = enum.auto()
    WAITING = enum.auto()
    UNCERTAIN = enum.auto()


@attrs.frozen
class Decision:
    status: Status
    reason: str
    # The document that was found, or else the candidates, the likeliest first.
    documents: Sequence[ListedDocument] = ()


@attrs.frozen(kw_only=True)
class CompetingRequest:
    """An undecided request, as other requests see it."""

    key: str
    version: int | None
    window: TimeWindow
    # The pattern that it was sent under, and the hash of the name that it expects.
    pattern: NamePattern | None = None
    name_hash: str | None = None

    def could_own(self, document: RenderDocument) -> bool:
        """Return whether the document's version and time allow it to be this request's."""
        is_same_version = self.version in (None, document.version_number)
        return is_same_version and self.window.contains(document.rendered_at.timestamp())


@attrs.frozen(kw_only=True, repr=False)
class InDoubtRequest(CompetingRequest):
    """An undecided request whose data this call has."""

    language: str | None = None
    rejected_ids: Collection[UUID] = ()
    is_revoked: bool = False
    # The listed documents that have the key's token as their own, earliest first.
    token_documents: Sequence[RenderDocument] = ()
    # Set if the request carried a token. The length is that of its filled pattern, if it is known.
    token: str | None = None
    name_length: NameLength | None = None
    # Set if it carried none. The name holds for documents of these versions, stamped since then.
    expected_name: str | None = None
    name_versions: Collection[int] = ()
    name_valid_since: float = -math.inf
    # What responses have shown under its version and pattern.
    observations: Observations = attrs.Factory(Observations)
    # Whether its version's pattern and `updatedAt` are still what they were before the send.
    is_pattern_unchanged: bool = False


@attrs.frozen(kw_only=True, repr=False)
class Evidence:
    """What the server and the journal show."""

    environment: RenderEnvironment | None
    # The listed documents of the template and environment that no key owns.
    documents: Mapping[UUID, RenderDocument]
    # The undecided requests of the template.
    competing_requests: Sequence[CompetingRequest]
    # Another organisation's API key gets an empty list, which proves nothing.
    can_read_template: bool
    # Whether the caller has declared names unique, and whether any response has contradicted one.
    unique_names: bool
    name_contradicted: bool = False
    list_lag: float = 0
    # For each key: the age of a recorded document from its time window that the list omits.
    unlisted_ages: Mapping[str, float] = frozendict()


def decide_outcomes(requests: Sequence[InDoubtRequest], evidence: Evidence) -> dict[str, Decision]:
    """Return the decisions by key. A request that is decided stops competing with the others."""
    # These have their data, so their names are known even if an earlier release recorded them.
    keys = {request.key for request in requests}
    others = [other for other in evidence.competing_requests if other.key not in keys]
    evidence = attrs.evolve(evidence, competing_requests=[*requests, *others])
    decisions: dict[str, Decision] = {}
    while True:
        decisions |= {request.key: decide_outcome(request, evidence) for request in requests}
        final = {
            r.key for r in requests if decisions[r.key].status in (Status.FOUND, Status.ABSENT)
        }
        if len(final) in (0, len(requests)):
            return decisions
        found_ids = {document.id for key in final for document in decisions[key].documents}
        requests = [request for request in requests if request.key not in final]
        evidence = attrs.evolve(
            evidence,
            documents={id_: d for id_, d in evidence.documents.items() if id_ not in found_ids},
            competing_requests=[r for r in evidence.competing_requests if r.key not in final],
        )


def decide_outcome(request: InDoubtRequest, evidence: Evidence) -> Decision:
    for document in request.token_documents:
        if document.id in evidence.documents and document.id not in request.rejected_ids:
            return Decision(Status.FOUND, "its idempotency token is in the list", [document])
    if request.is_revoked:
        return Decision(Status.UNCERTAIN, "another key has the document that was recorded for it")

    candidates = [
        document
        for document in evidence.documents.values()
        if request.could_own(document) and not _is_excluded(request, document)
    ]
    matches = [document for document in candidates if _matches_name(request, document, evidence)]
    competitors = [other for other in evidence.competing_requests if other.key != request.key]
    obstacle = _explain_unproven_name(request, matches, competitors, evidence)
    if obstacle is None:
        return Decision(Status.FOUND, "its unique name is in the list", matches)

    candidates.sort(key=functools.partial(_rank_candidate, request))
    if (seconds_left := request.window.seconds_left + evidence.list_lag) > 0:
        reason = f"too early: its document may take another {seconds_left:.0f} s to be listed"
        return Decision(Status.WAITING, reason, candidates)
    if not evidence.can_read_template:
        return Decision(Status.UNCERTAIN, "this API key cannot read the template", candidates)
    if (age := evidence.unlisted_ages.get(request.key)) is not None:
        status = Status.WAITING if age < MAX_LIST_LAG else Status.UNCERTAIN
        reason = "the list omits documents that the journal has recorded"
        return Decision(status, reason, candidates)
    if not candidates:
        reason = "its deadline has passed, and no listed document matches it"
        return Decision(Status.ABSENT, reason)
    running = [other for other in competitors if other.window.seconds_left > 0]
    if any(other.could_own(document) for other in running for document in candidates):
        return Decision(Status.WAITING, "a document may belong to a request in flight", candidates)
    if request.token:
        obstacle = _explain_no_exclusion(request) or "has part of its token"
    prefix = "a document in its time window is not in the journal"
    return Decision(Status.UNCERTAIN, f"{prefix}, and {obstacle}", candidates)


def _is_excluded(request: InDoubtRequest, document: RenderDocument) -> bool:
    """Return whether the document is provably not the request's, despite its timestamp."""
    if document.id in request.rejected_ids:
        return True
    if request.token is None or _explain_no_exclusion(request):
        return False
    # The name's length is only approximated, so a token may have been truncated after all.
    return not contains_token(document.document_name, request.token[:_TOKEN_PREFIX_LENGTH])


def _explain_no_exclusion(request: InDoubtRequest) -> str | None:
    """Return why the request's document could lack its token, or None if it must have it."""
    observations, length = request.observations, request.name_length
    if observations.token_missing:
        return "the server has named a document without its token"
    if length is None or any(map(int.__gt__, length, observations.max_name_length, strict=True)):
        return "its name is longer than any that has come back with a token, so it may be truncated"
    if not request.is_pattern_unchanged:
        return "the template has changed since the request"
    return None


def _matches_name(request: InDoubtRequest, document: RenderDocument, evidence: Evidence) -> bool:
    if names.normalize_name(document.document_name) != request.expected_name:
        return False
    window, language = request.window, request.language or request.observations.default_language
    return (
        document.version_number in request.name_versions
        and evidence.environment in (None, document.environment)
        and (document.language or "").casefold() == language.casefold()
        and max(window.start, request.name_valid_since)
        <= document.rendered_at.timestamp()
        <= window.end
    )


def _explain_unproven_name(
    request: InDoubtRequest,
    matches: Sequence[RenderDocument],
    competitors: Sequence[CompetingRequest],
    evidence: Evidence,
) -> str | None:
    """Return why a name does not identify the request's document, or None if it does."""
    if request.token or not evidence.unique_names:
        return "without an idempotency token or unique_names=True, a name cannot identify it"
    if request.expected_name is None:
        return "the expected name is not known from the pattern, the data or document_name"
    if evidence.name_contradicted:
        return "the server does not name documents as the template's pattern suggests"
    if not matches:
        return "lacks the expected name, language or time"
    if len(matches) > 1:
        return "several documents have its name"
    for other in competitors:
        # Under another pattern, or with no known name, a request may have had any name.
        is_comparable = other.name_hash and _get_text(other.pattern) == _get_text(request.pattern)
        has_other_name = is_comparable and other.name_hash != request.name_hash
        if other.could_own(matches[0]) and not has_other_name:
            return "has its name, but could also belong to another undecided request"
    return None


def _get_text(pattern: NamePattern | None) -> str | None:
    return pattern.text if pattern else None


def _rank_candidate(request: InDoubtRequest, document: RenderDocument) -> tuple[bool, float]:
    name = document.document_name
    if request.token:
        is_likely = contains_token(name, request.token[:_TOKEN_PREFIX_LENGTH])
    else:
        is_likely = names.normalize_name(name) == request.expected_name
    return not is_likely, abs(document.rendered_at.timestamp() - request.window.start)
