"""Determines whether a render that raised an error was applied, without a journal."""

import collections
from collections.abc import Iterable, Sequence
from typing import Literal

import attrs

from pagr._errors import PagrError, PagrValueError
from pagr._generated.models import RenderDocument
from pagr._http.effects import Flow, Sleep
from pagr._http.sent import SentRender
from pagr._http.session import Session
from pagr._operations.billing import PROCESS_TOKEN
from pagr._operations.lost_renders import get_competing_renders
from pagr._pay_once.context import RequestDeadline, get_client_memory, parse_document_name
from pagr._pay_once.identity import names
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.journal.records import Observations
from pagr._pay_once.recovery.decision import (
    Decision,
    Evidence,
    InDoubtRequest,
    Status,
    decide_outcomes,
)
from pagr._pay_once.recovery.evidence import get_name_valid_since
from pagr._pay_once.recovery.time_window import (
    ClockReadings,
    TimeWindow,
    compute_window,
    get_server_time,
)
from pagr._pay_once.server import ServerReader, logger
from pagr._serialization import documents, parameters
from pagr._serialization.documents import Document, Documents

_RETRY_INTERVAL = 5.0
_UNPROVABLE = (
    "a document in its time window may belong to it. Only unique_names=True, with a name from "
    "json_data or document_name, can identify it"
)
_UNREADABLE = "this API key cannot read the template"


@attrs.frozen
class Reconciliation:
    """The outcome of a failed render. Only `absent` makes it safe to send again."""

    status: Literal["landed", "absent", "unknown"]
    reason: str
    """The reason for the status."""
    documents: list[RenderDocument] = attrs.field(factory=list)
    """The documents that were found, in request order. With `unknown`, the candidates."""

    def __bool__(self) -> bool:
        raise TypeError("a Reconciliation has three possible values: compare its status")

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"


def reconcile(
    session: Session,
    error: PagrError,
    *,
    json_data: Document | Documents | None = None,
    unique_names: bool = False,
    document_name: str | Iterable[str] | None = None,
    wait: bool = True,
) -> Flow[Reconciliation]:
    """Determine whether a render that raised `error` was applied regardless. This is free.

    The status is `absent` once the server must have finished, if this client accounts for every
    document of that time. A plain render has no idempotency token, so `landed` needs
    `unique_names=True`. Anything else, a failed poll included, is `unknown`, with the reason.
    `render_once` can prove more.

    Args:
        error: What the render raised.
        json_data: What was sent: the document, or all the documents of a batch. The expected names
            come from it and the template's name pattern.
        unique_names: Declares that no two requests to this template give the same name.
        document_name: The expected name, or one for each document of a batch. It is used only where
            the pattern and `json_data` do not give the whole name.
        wait: Poll while something can still be proven, for up to `render_budget` plus a quarter for
            each document. If false, poll once.
    """
    if not isinstance(error, PagrError):
        raise parameters.build_argument_error("error", "a PagrError", error)
    parameters.format_boolean("unique_names", unique_names)
    sent, document_names = error.sent, _parse_document_names(document_name)
    bodies = [] if json_data is None else documents.encode_documents("json_data", json_data)
    if not (error.may_have_applied or (sent and sent._details.rejected_by_gateway)):
        return Reconciliation("absent", "the request was never sent, or was rejected")
    if sent is None:
        return Reconciliation("unknown", "the error is not from a render that was sent")
    if bodies and len(bodies) != sent.documents:
        raise PagrValueError(
            f"json_data must be the {sent.documents} documents that were sent, got {len(bodies)}"
        )
    if not sent.persist:
        return Reconciliation("unknown", "with persist=False, the server stores nothing to find")
    if sent._details.scope != session.scope:
        return Reconciliation("unknown", "it was sent to another base URL or environment")

    reconciler = _Reconciler(
        session=session,
        sent=sent,
        deadline=_get_deadline(session, sent),
        bodies=bodies,
        document_names=document_names,
        unique_names=unique_names,
    )
    while True:
        try:
            result, delay = yield from reconciler.poll_list()
        except PagrValueError:
            raise
        except PagrError as failure:
            result, delay = Reconciliation("unknown", f"the poll failed: {failure}"), None
            seconds_left = reconciler.deadline.ends_at - session.clock.monotonic()
            if failure.retryable and seconds_left > 0 and (unique_names or not sent.queued):
                delay = min(seconds_left, max(failure.retry_after or 0, _RETRY_INTERVAL))
        if delay is None or not wait:
            logger.info("Reconciled a render of template %s: %s.", sent.template_id, result)
            return result
        logger.info("Polling for a lost render again in %.1f s (%s).", delay, result.reason)
        yield Sleep(delay)


def _parse_document_names(value: object) -> list[str | None]:
    if value is None:
        return []
    values = (
        [value] if isinstance(value, str) else parameters.validate_iterable("document_name", value)
    )
    if not (document_names := list(map(parse_document_name, values))):
        raise PagrValueError("document_name is empty")
    return document_names


def _get_deadline(session: Session, sent: SentRender) -> RequestDeadline:
    details, now = sent._details, session.clock.monotonic()
    # Another process on this machine has the same monotonic clock, if the wall clock agrees.
    wall_elapsed = session.clock.time() - details.timing.started_at
    if (
        details.process_token == PROCESS_TOKEN
        or abs(now - details.monotonic_time - wall_elapsed) < 1
    ):
        return RequestDeadline(
            details.monotonic_time + details.timing.total_seconds, details.monotonic_time
        )
    return RequestDeadline(now + details.timing.total_seconds)


@attrs.define(kw_only=True, repr=False)
class _Reconciler:
    session: Session
    sent: SentRender
    deadline: RequestDeadline
    bodies: Sequence[bytes]
    document_names: Sequence[str | None]
    unique_names: bool
    _previous_candidate_ids: set[object] = attrs.field(factory=set, init=False)

    def poll_list(self) -> Flow[tuple[Reconciliation, float | None]]:
        """Return the result so far, and the seconds to the next poll if that could prove more."""
        session, sent, server = self.session, self.sent, ServerReader(self.session, None)
        monotonic_time, wall_time = session.clock.monotonic(), session.clock.time()
        api_key = session.key
        pattern = yield from server.read_pattern(sent.template_id, sent.version)
        server_time = get_server_time(session, monotonic_time)
        now = ClockReadings(monotonic=monotonic_time, shared=wall_time, server=server_time)
        window = compute_window(sent._details.timing, self.deadline, now, Observations())
        if sent.queued:
            window = attrs.evolve(window, end=window.latest)
        listed = yield from server.list_documents(sent.template_id, window.earliest, window.latest)
        requests = _build_requests(
            sent, window, pattern, bodies=self.bodies, document_names=self.document_names
        )
        if pattern:
            since = get_name_valid_since(pattern, server_time)
            requests = [attrs.evolve(request, name_valid_since=since) for request in requests]
        known_ids = {
            *session.delivered_document_ids.copy(),
            *get_client_memory(session.client_state).document_ids.copy(),
        }
        evidence = Evidence(
            environment=sent.environment,
            documents={d.id: d for d in listed if d.id not in known_ids},
            competing_requests=self._build_competitors(pattern, now),
            can_read_template=pattern is not None and session.key is api_key,
            unique_names=self.unique_names,
        )
        by_key = decide_outcomes(requests, evidence)
        decisions = [by_key[request.key] for request in requests]
        can_land = self.unique_names and all(request.expected_name for request in requests)
        # A document that this client was about to receive is accounted for by the next poll.
        candidate_ids: set[object] = {d.id for decision in decisions for d in decision.documents}
        can_be_absent = not (sent.queued or candidate_ids & self._previous_candidate_ids)
        self._previous_candidate_ids = candidate_ids
        can_prove = can_land or (can_be_absent and evidence.can_read_template)
        result = _summarize_decisions(sent, decisions, evidence)
        if not can_prove and result.status == "unknown" and not sent.queued:
            result = attrs.evolve(result, reason=_UNPROVABLE if candidate_ids else _UNREADABLE)
        is_waiting = can_prove and any(decision.status is Status.WAITING for decision in decisions)
        return result, window.get_poll_interval(server_time) if is_waiting else None

    def _build_competitors(
        self, pattern: NamePattern | None, now: ClockReadings
    ) -> list[InDoubtRequest]:
        competitors, observations = [], Observations(has_clock_offsets=True)
        for render in get_competing_renders(self.session, self.sent):
            sent = render.sent
            deadline = _get_deadline(self.session, sent)
            window = compute_window(sent._details.timing, deadline, now, observations)
            # No journal will decide it, so waiting cannot help.
            window = attrs.evolve(window, earliest=window.start, latest=window.end, seconds_left=0)
            competitors += _build_requests(sent, window, pattern, bodies=render.get_documents())
        return competitors


def _build_requests(
    sent: SentRender,
    window: TimeWindow,
    pattern: NamePattern | None,
    *,
    bodies: Sequence[bytes],
    document_names: Sequence[str | None] = (),
) -> list[InDoubtRequest]:
    """Return one request for each document that was sent."""
    requests, text = [], pattern.text if pattern else None
    for index in range(sent.documents):
        document_name = document_names[index] if index < len(document_names) else None
        filled = names.fill_pattern(text, bodies[index] if bodies else b"{}")
        name = filled.get_expected_name(document_name)
        requests.append(
            InDoubtRequest(
                key=f"{sent._details.id.hex()} {index}",
                version=sent.version,
                window=window,
                language=sent._details.language,
                expected_name=name,
                name_hash=names.hash_name(name) if name else None,
                name_versions=[pattern.version] if pattern else [],
            )
        )
    return requests


def _summarize_decisions(
    sent: SentRender, decisions: Sequence[Decision], evidence: Evidence
) -> Reconciliation:
    found_ids = dict.fromkeys(d.id for decision in decisions for d in decision.documents)
    found = [evidence.documents[document_id] for document_id in found_ids]
    counts = collections.Counter(decision.status for decision in decisions)
    reasons = {decision.status: decision.reason for decision in reversed(decisions)}
    if counts[Status.FOUND] == len(decisions):
        return Reconciliation("landed", reasons[Status.FOUND], found)
    if counts[Status.ABSENT] == len(decisions) and not sent.queued:
        return Reconciliation("absent", reasons[Status.ABSENT])
    if counts[Status.FOUND] and not counts[Status.WAITING]:
        reason = "only part of the batch is known to have landed"
    elif sent.queued and not counts[Status.UNCERTAIN]:
        reason = "a queued job has no time limit, and may start later"
    else:
        reason = reasons.get(Status.WAITING) or reasons[Status.UNCERTAIN]
    return Reconciliation("unknown", reason, found)
