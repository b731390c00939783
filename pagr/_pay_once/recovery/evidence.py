"""One poll's reads: the template, the document list and then the journal, as `decision` needs."""

import collections
import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

import attrs

from pagr._errors import AuthenticationError, NotFoundError, PagrError, PagrValueError
from pagr._generated.models import RenderDocument
from pagr._http.effects import Flow
from pagr._pay_once.context import CallContext, RequestDeadline
from pagr._pay_once.identity import names
from pagr._pay_once.identity.idempotency_token import find_tokens
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.journal.records import Observations, Record, RecordState, get_environment
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.recovery.decision import (
    MAX_LIST_LAG,
    CompetingRequest,
    Evidence,
    InDoubtRequest,
)
from pagr._pay_once.recovery.time_window import (
    ClockReadings,
    TimeWindow,
    compute_window,
    get_server_time,
    merge_windows,
)
from pagr._pay_once.server import PAGE_SIZE
from pagr._pay_once.task import RenderTask

# By version. None is the newest published, and a value of None one that could not be read.
type Patterns = Mapping[int | None, NamePattern | None]

# An `updatedAt` this far ahead of the server's clock says nothing about a document.
_MAX_CLOCK_DIFFERENCE = 60.0


@attrs.frozen(kw_only=True, repr=False)
class Poll:
    evidence: Evidence
    # The tasks that are still undecided. Another call has decided any others.
    requests: dict[RenderTask, InDoubtRequest]
    patterns: Patterns
    now: ClockReadings
    page_count: int
    # Why the template could not be read. A document can still be found then, but nothing else.
    error: PagrError | None


def collect_evidence(
    context: CallContext, records: Mapping[RenderTask, Record], shared_clock_offset: float
) -> Flow[Poll]:
    """`shared_clock_offset` is how far the journal's clock is ahead of the monotonic one."""
    session, template_id = context.session, context.template_id
    context.check_environment()
    # Whether a deadline has passed is judged as of now, before anything is read.
    monotonic_time, api_key = session.clock.monotonic(), session.key
    patterns, error = yield from _read_patterns(context, records.values())
    now = ClockReadings(
        monotonic=monotonic_time,
        shared=monotonic_time + shared_clock_offset,
        server=get_server_time(session, monotonic_time),
    )
    by_pattern = yield from context.journal.run(lambda r: r.get_observations(template_id))
    clock_observations = merge_observations(by_pattern.values())

    def get_window(record: Record) -> TimeWindow:
        deadline = get_deadline(context, record)
        return compute_window(record.get_attempt().timing, deadline, now, clock_observations)

    windows = {task: get_window(record) for task, record in records.items()}
    ranges = merge_windows(windows.values())
    # These are read before the list, so the list must have them.
    recorded = yield from context.journal.run(
        lambda r: [r.get_document_ids_between(template_id, *bounds) for bounds in ranges]
    )
    listed: dict[UUID, RenderDocument] = {}
    for start, end in ranges:
        documents = yield from context.server.list_documents(template_id, start, end)
        listed |= {document.id: document for document in documents}
    unlisted = {id_: at for ids in recorded for id_, at in ids.items() if id_ not in listed}
    unlisted_ages = yield from _measure_list_lag(
        context, windows, unlisted, now, clock_observations
    )
    known_ids = {id_ for ids in recorded for id_ in ids}
    undecided, owners, by_pattern = yield from context.journal.run(
        lambda r: read_undecided(r, template_id, listed.keys() - known_ids)
    )
    context.check_environment()

    unowned = {id_: d for id_, d in listed.items() if id_ not in owners and id_ not in known_ids}
    # A document that this client received from `render` cannot be the lost one.
    delivered_ids = set(session.delivered_document_ids.copy())
    observations = merge_observations(by_pattern.values())
    evidence = Evidence(
        environment=session.environment,
        documents={id_: d for id_, d in unowned.items() if id_ not in delivered_ids},
        competing_requests=[_build_competitor(r, get_window(r)) for r in undecided],
        can_read_template=session.key is api_key and None not in patterns.values(),
        unique_names=context.unique_names,
        name_contradicted=observations.name_contradicted,
        list_lag=observations.list_lag,
        unlisted_ages=unlisted_ages,
    )
    leases, by_token = {(r.key, r.lease_token) for r in undecided}, collections.defaultdict(list)
    for document in unowned.values():
        for token in find_tokens(document.document_name):
            by_token[token].append(document)
    requests = {}
    for task, record in records.items():
        if (task.key, record.lease_token) in leases:
            pattern = record.get_attempt().pattern
            own = by_pattern.get((pattern.version, pattern.text or "")) if pattern else None
            named = [d for d in by_token[task.token] if task.is_named_with_token(d, pattern)]
            requests[task] = attrs.evolve(
                _build_request(task, record, window=windows[task], patterns=patterns, now=now),
                observations=own or Observations(),
                token_documents=named,
            )
    return Poll(
        evidence=evidence,
        requests=requests,
        patterns=patterns,
        now=now,
        page_count=len(listed) // PAGE_SIZE + len(ranges),
        error=error,
    )


def get_deadline(context: CallContext, record: Record) -> RequestDeadline:
    """Return an undecided request's deadline. Another process's is counted from its first sight."""
    is_over = record.state is RecordState.UNCERTAIN
    seconds = 0 if is_over else record.get_attempt().timing.total_seconds
    deadline = RequestDeadline(context.session.clock.monotonic() + seconds)
    known = context.deadlines.setdefault(record.lease_token, deadline)
    # The duration shrinks when the lease's holder reports that its request has ended.
    if known.started_at is None and deadline.ends_at < known.ends_at:
        known = context.deadlines[record.lease_token] = deadline
    return known


def merge_observations(observations: Iterable[Observations]) -> Observations:
    """What is observed of clocks and of the list holds under any version and pattern."""
    return functools.reduce(Observations.merge, observations, Observations())


def get_name_valid_since(pattern: NamePattern, server_time: float) -> float:
    """Return the earliest `renderedAt` of a document that was certainly named by `pattern`."""
    if pattern.updated_at is None or pattern.updated_at > server_time + _MAX_CLOCK_DIFFERENCE:
        return -math.inf
    return pattern.updated_at // 1  # `renderedAt` may be truncated to the second.


def read_undecided(
    repository: Repository, template_id: UUID, document_ids: Iterable[UUID]
) -> tuple[list[Record], dict[UUID, str], dict[tuple[int, str], Observations]]:
    """Call this after the list was read: whoever rendered a listed document is then in the result.

    The order of the queries matters. A request that finishes between them is seen both as undecided
    and as an owner. In the reverse order it would be seen as neither.
    """
    environment, scope = get_environment(repository.scope), repository.scope
    records = [r for r in repository.get_undecided(template_id) if r.environment == environment]
    # A request from another base URL that has been taken over counts by its record here.
    own = repository.get_own_records([r.key for r in records if r.scope != scope])
    taken_over = {(record.key, record.lease_token) for record in own.values()}
    records = [r for r in records if r.scope == scope or (r.key, r.lease_token) not in taken_over]
    return records, repository.get_owners(document_ids), repository.get_observations(template_id)


def _read_patterns(
    context: CallContext, records: Iterable[Record]
) -> Flow[tuple[Patterns, PagrError | None]]:
    """Return each version's current pattern, and why one could not be read."""
    versions = dict.fromkeys(
        v for record in records for v in (record.version, _get_version(record))
    )
    patterns: dict[int | None, NamePattern | None] = {}
    failure = None
    for version in versions:
        if version in patterns:
            continue
        try:
            if pattern := (yield from context.server.read_pattern(context.template_id, version)):
                patterns[pattern.version] = pattern
            patterns[version] = pattern
        except AuthenticationError, NotFoundError, PagrValueError:
            raise
        except PagrError as error:
            patterns[version], failure = None, error
    return patterns, failure


def _measure_list_lag(
    context: CallContext,
    windows: Mapping[RenderTask, TimeWindow],
    unlisted: Mapping[UUID, float],
    now: ClockReadings,
    observations: Observations,
) -> Flow[dict[str, float]]:
    """Return the age of the oldest stored document that the list omits from each key's window."""
    ages: dict[str, float] = {}
    remaining = dict(windows)
    for document_id in sorted(unlisted, key=unlisted.__getitem__):
        if not any(window.contains(unlisted[document_id]) for window in remaining.values()):
            continue
        if (document := (yield from context.server.get_document(document_id))) is None:
            continue  # It has been deleted.
        timestamp = document.rendered_at.timestamp()
        age = now.server + 1 - timestamp + observations.seconds_ahead - observations.seconds_behind
        for task in [task for task, window in remaining.items() if window.contains(timestamp)]:
            ages[task.key] = age
            del remaining[task]
    if ages:
        lag = max(ages.values())
        yield from context.journal.run(lambda r: record_list_lag(r, context.template_id, lag))
    return ages


def record_list_lag(repository: Repository, template_id: UUID, seconds: float) -> None:
    """List lag is not a property of a version, so it is stored under version 0."""
    if seconds > 0:
        observations = Observations(list_lag=math.ceil(min(seconds, MAX_LIST_LAG)))
        repository.merge_observations(template_id, 0, None, observations)


def _build_competitor(record: Record, window: TimeWindow) -> CompetingRequest:
    attempt = record.get_attempt()
    return CompetingRequest(
        key=record.key,
        version=record.version,
        window=window,
        pattern=attempt.pattern,
        name_hash=attempt.name_hash,
    )


def _build_request(
    task: RenderTask, record: Record, *, window: TimeWindow, patterns: Patterns, now: ClockReadings
) -> InDoubtRequest:
    attempt = record.get_attempt()
    sent = attempt.pattern
    # A request for the newest version may have got a newer one than was read before it.
    current = [patterns.get(version) for version in (record.version, _get_version(record))]
    request = InDoubtRequest(
        key=task.key,
        version=record.version,
        window=window,
        pattern=sent,
        language=task.language,
        rejected_ids=record.details.rejected_ids,
        is_revoked=attempt.is_revoked,
    )
    if sent and attempt.has_token:
        filled, newest = task.fill_pattern(sent.text).approximation, current[0]
        is_next = record.version is None and newest and newest.version == sent.version + 1
        if newest and is_next and (newest.published_at or -math.inf) > window.latest:
            current[0] = sent  # It was published too late to have rendered this request.
        return attrs.evolve(
            request,
            token=task.token,
            name_length=None if filled is None else names.measure_name(filled),
            # Without `updatedAt`, the pattern may have been changed and changed back.
            is_pattern_unchanged=sent.updated_at is not None and current == [sent, sent],
        )
    possible = _get_possible_patterns(sent, [p for p in current if p], window)
    expected_names = {task.get_expected_name(pattern.text) for pattern in possible}
    if len(expected_names) != 1 or (name := expected_names.pop()) is None:
        return request
    return attrs.evolve(
        request,
        expected_name=name,
        name_hash=names.hash_name(name),
        name_versions={pattern.version for pattern in possible},
        name_valid_since=-math.inf if sent else get_name_valid_since(possible[0], now.server),
    )


def _get_possible_patterns(
    sent: NamePattern | None, current: Sequence[NamePattern], window: TimeWindow
) -> Sequence[NamePattern]:
    """Return the patterns that may have named the document. A later change is excluded."""
    if sent is None:
        return current
    return [sent, *(p for p in current if (p.updated_at or -math.inf) <= window.end)]


def _get_version(record: Record) -> int | None:
    pattern = record.get_attempt().pattern
    return pattern.version if pattern else record.version
