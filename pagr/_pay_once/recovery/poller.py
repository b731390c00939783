"""Polls for the waiting tasks of one call until each is done, absent or uncertain.

One read of the document list serves them all. The journal is read more often than the list, since
a key that another process has leased is usually finished by that process.
"""

import logging
import math
from collections.abc import Mapping, Sequence

import attrs

from pagr._errors import (
    AuthenticationError,
    JournalError,
    NotFoundError,
    PagrError,
    PagrValueError,
    RateLimitError,
)
from pagr._http.backoff import compute_backoff
from pagr._http.effects import Flow
from pagr._pay_once.context import CallContext, get_keys
from pagr._pay_once.journal import transitions
from pagr._pay_once.journal.records import Observations, Record, RecordState
from pagr._pay_once.journal.repository import Repository
from pagr._pay_once.journal.transitions import Event
from pagr._pay_once.observation import measure_intact_name
from pagr._pay_once.recovery.decision import Decision, Status, decide_outcomes
from pagr._pay_once.recovery.evidence import Poll, collect_evidence, get_deadline, record_list_lag
from pagr._pay_once.recovery.outcome import Outcome, apply_outcome
from pagr._pay_once.server import logger
from pagr._pay_once.task import RenderTask, mark_in_doubt
from pagr._pay_once.token_search import TokenSearch

_MIN_JOURNAL_INTERVAL, _MAX_JOURNAL_INTERVAL = 0.05, 5.0
# A poll of several pages delays the next, so that a long list stays under any rate limit.
_SECONDS_PER_PAGE = 12.0
# How many polls may fail in a row once the deadline has passed. Ten outlast a rate limit's window.
_MAX_FAILED_POLLS, _MAX_RATE_LIMITED_POLLS = 3, 10

type Records = Mapping[RenderTask, Record]
type Decisions = dict[RenderTask, Decision]


@attrs.define
class _Schedule:
    """When to read the journal and the list for one request, on the monotonic clock."""

    journal_at: float = -math.inf
    list_at: float = -math.inf
    # The server's time when the list was last read without its document.
    missed_at: float = -math.inf


class Poller:
    def __init__(self, context: CallContext, *, grace_period: float = 0.0) -> None:
        """`grace_period` is the age of another call's lease before the list is read for it."""
        self._context, self._grace_period = context, grace_period
        self._get_time = context.session.clock.monotonic
        self._schedules: dict[tuple[str, str], _Schedule] = {}
        self._failure_count = 0
        self._idle_until = self._retry_at = -math.inf
        self._list_lag = 0.0

    def get_next_poll_time(self, tasks: Sequence[RenderTask]) -> float:
        records = [task.get_record() for task in tasks]
        journal_at = min(self._get_schedule(record).journal_at for record in records)
        return min(journal_at, self._get_list_time(records))

    def get_deadline(self, records: Sequence[Record]) -> float:
        """Return when the documents of all these requests must be listed."""
        requests = {record.lease_token: record for record in records}.values()
        return max(get_deadline(self._context, r).ends_at for r in requests) + self._list_lag

    def poll_tasks(self, tasks: Sequence[RenderTask]) -> Flow[None]:
        """Read the journal, and the list if that is due, and then update every task's state."""
        known = [task.get_record() for task in tasks]
        current, shared_time, now = yield from self._context.journal.run(
            lambda r: (transitions.refresh_records(r, known), r.now, self._get_time()),
            keys=get_keys(tasks),
        )
        outcomes = {task: Outcome(current[task.key]) for task in tasks}
        records = {t: o.record for t, o in outcomes.items() if o.is_undecided(t.get_record())}
        for record in records.values():
            self._schedule_journal_read(record, shared_time, now)
        if records and self._get_list_time(list(records.values())) <= self._get_time():
            yield from self._poll_list(records, shared_time - now, outcomes)
        for task, record in zip(tasks, known, strict=True):
            if not outcomes[task].is_waiting_for(record):
                self._schedules.pop((record.key, record.lease_token), None)
            apply_outcome(self._context, task, outcomes[task])

    def _get_schedule(self, record: Record) -> _Schedule:
        key = record.key, record.lease_token
        return self._schedules.get(key) or self._schedules.setdefault(key, _Schedule())

    def _get_list_time(self, records: Sequence[Record]) -> float:
        idle_until = min(self._idle_until, self.get_deadline(records) + 0.001)
        return max(min(self._get_schedule(r).list_at for r in records), idle_until, self._retry_at)

    def _schedule_journal_read(self, record: Record, shared_time: float, now: float) -> None:
        schedule = self._get_schedule(record)
        if record.state is not RecordState.SENDING:
            schedule.journal_at = math.inf
            return
        age = shared_time - record.get_attempt().timing.started_at
        schedule.journal_at = now + min(max(age / 10, _MIN_JOURNAL_INTERVAL), _MAX_JOURNAL_INTERVAL)
        if schedule.list_at == -math.inf and 0 <= age < self._grace_period:
            schedule.list_at = now + self._grace_period - age

    def _poll_list(
        self, records: Records, shared_clock_offset: float, outcomes: dict[RenderTask, Outcome]
    ) -> Flow[None]:
        """Add the decisions to `outcomes`."""
        try:
            decisions: Decisions = {}
            poll, (record, *others) = None, records.values()
            # The usual case is one lost response. Its document is then one search away.
            if not others and self._get_schedule(record).missed_at == -math.inf:
                decisions = yield from self._search_tokens(records)
            if not decisions:
                poll = yield from collect_evidence(self._context, records, shared_clock_offset)
                decisions = yield from self._decide_tasks(records, poll)
            outcomes |= yield from self._record_decisions(records, decisions, poll)
            if poll and poll.error:
                raise poll.error
            self._failure_count = 0
        except (AuthenticationError, JournalError, NotFoundError, PagrValueError) as error:
            _raise_gateway_error(list(records), error)
            raise
        except PagrError as error:
            waiting = {t: r for t, r in records.items() if outcomes[t].is_waiting_for(r)}
            outcomes |= self._handle_failure(waiting, error)

    def _decide_tasks(self, records: Records, poll: Poll) -> Flow[Decisions]:
        idle_seconds = poll.page_count * _SECONDS_PER_PAGE if poll.page_count > 1 else 0
        self._idle_until = self._get_time() + idle_seconds
        self._list_lag = poll.evidence.list_lag
        by_key, decisions = decide_outcomes(list(poll.requests.values()), poll.evidence), {}
        for task, record in records.items():
            schedule = self._get_schedule(record)
            if (request := poll.requests.get(task)) is None:
                schedule.journal_at = poll.now.monotonic
                continue
            interval = request.window.get_poll_interval(poll.now.server, self._list_lag)
            schedule.list_at = poll.now.monotonic + interval
            if by_key[task.key].status is not Status.FOUND:
                schedule.missed_at = poll.now.server
            if by_key[task.key].status is Status.FOUND or not poll.error:
                decisions[task] = by_key[task.key]
        # A token identifies its document at any time, so search beyond the time window too.
        uncertain = {t: records[t] for t, d in decisions.items() if d.status is Status.UNCERTAIN}
        return decisions | (yield from self._search_tokens(uncertain))

    def _search_tokens(self, records: Records) -> Flow[Decisions]:
        """Return a decision for each task whose document a search finds."""
        context = self._context
        attempts = {task: record.get_attempt() for task, record in records.items()}
        tasks = [
            task for task, attempt in attempts.items() if attempt.has_token or attempt.is_revoked
        ]
        search = TokenSearch(context.server, context.template_id, may_read_list=len(tasks) > 1)
        for task in tasks:
            task.search_result = None
        yield from search.search_tasks(tasks, context.journal.rewind_count)
        found = {task: task.get_found_documents(attempts[task].pattern) for task in tasks}
        if not (document_ids := [d.id for documents in found.values() for d in documents]):
            return {}
        context.check_environment()
        owners = yield from context.journal.run(lambda r: r.get_owners(document_ids))
        decisions = {}
        for task, documents in found.items():
            ineligible_ids = {*owners, *records[task].details.rejected_ids}
            if eligible := [d for d in documents if d.id not in ineligible_ids]:
                reason = "its idempotency token is in the list"
                decisions[task] = Decision(Status.FOUND, reason, eligible[:1])
        return decisions

    def _record_decisions(
        self, records: Records, decisions: Decisions, poll: Poll | None
    ) -> Flow[dict[RenderTask, Outcome]]:
        """Write the decisions. The outcomes have the stored records: another call may have won."""
        final = {task: d for task, d in decisions.items() if d.status is not Status.WAITING}
        found = {task: d.documents[0] for task, d in final.items() if d.status is Status.FOUND}
        template_id, keys = self._context.template_id, [task.key for task in final]
        # A batch's documents may be stamped at its start, and listed only once it has finished.
        finished_at = max((d.rendered_at.timestamp() for d in found.values()), default=math.inf)
        finished_at += sum(document.render_duration for document in found.values()) / 1000
        lags = [
            missed_at - max(finished_at, poll.requests[task].window.start)
            for task in found
            # A name may have been listed at the last poll, and only not proven then.
            if poll and records[task].get_attempt().has_token
            if (missed_at := self._get_schedule(records[task]).missed_at) < poll.now.server
        ]

        def write_decisions(repository: Repository) -> dict[str, Record]:
            for task, decision in final.items():
                _record_decision(repository, task, records[task], decision)
            record_list_lag(repository, template_id, max(lags, default=0))
            return repository.get_own_records(keys)

        stored: dict[str, Record] = {}
        if final:
            stored = yield from self._context.journal.run(
                write_decisions, keys=keys, document_ids=[d.id for d in found.values()]
            )
        outcomes = {}
        for task, decision in decisions.items():
            record = records[task]
            if task in final:
                level = logging.WARNING if decision.status is Status.UNCERTAIN else logging.INFO
                logger.log(level, "Key %r: %s, %s.", task.key, decision.status, decision.reason)
                self._get_schedule(record).journal_at = -math.inf
            version = _get_sent_version(record, poll)
            outcomes[task] = Outcome(stored.get(task.key, record), decision, sent_version=version)
        return outcomes

    def _handle_failure(self, records: Records, error: PagrError) -> dict[RenderTask, Outcome]:
        self._failure_count += 1
        now, outcomes = self._get_time(), {}
        delay = error.retry_after or compute_backoff(self._failure_count, 0.5, 32)
        self._retry_at = now + min(delay, 60)
        limit = _MAX_RATE_LIMITED_POLLS if isinstance(error, RateLimitError) else _MAX_FAILED_POLLS
        logger.warning("Could not poll the document list: %s", error)
        for task, record in records.items():
            self._get_schedule(record).list_at = now
            is_overdue = self.get_deadline([record]) <= now
            # Another process may still record the response, even if this one cannot read the list.
            is_leased = record.state is RecordState.SENDING and not is_overdue
            status = Status.WAITING
            if (is_overdue and self._failure_count >= limit) or not (error.retryable or is_leased):
                _raise_gateway_error([task], error)
                status = Status.UNCERTAIN
            outcomes[task] = Outcome(record, Decision(status, f"the poll failed: {error}"))
        return outcomes


def _record_decision(
    repository: Repository, task: RenderTask, record: Record, decision: Decision
) -> None:
    attempt = record.get_attempt()
    if decision.status is Status.ABSENT:
        transitions.release_leases(repository, {record.key: record.lease_token}, Event.ABSENT)
    elif decision.status is Status.UNCERTAIN:
        candidates = [document.id for document in decision.documents] or attempt.candidates
        transitions.record_uncertain(
            repository, record, reason=decision.reason, candidates=candidates
        )
    else:
        document, pattern = decision.documents[0], attempt.pattern
        transitions.record_found(repository, task.build_completion(record, document, pattern))
        if pattern and attempt.has_token and document.version_number == pattern.version:
            length = measure_intact_name(task, document.document_name, pattern)
            observations = Observations(max_name_length=length)
            repository.merge_observations(
                record.template_id, pattern.version, pattern.text, observations
            )


def _get_sent_version(record: Record, poll: Poll | None) -> int | None:
    """Return the version that the request had, or None if that is still the newest published."""
    attempt, newest = record.get_attempt(), poll and poll.patterns.get(None)
    started_at = attempt.timing.server_started_at
    if record.version is None and attempt.pattern and newest and started_at:
        # `Date` is up to a second early.
        return attempt.pattern.version if (newest.published_at or 0) > started_at + 1 else None
    return record.version


def _raise_gateway_error(tasks: Sequence[RenderTask], cause: PagrError) -> None:
    """If a gateway rejects the poll too, its rejection of the render is the error to report."""
    for task in tasks:
        if task.gateway_error:
            raise mark_in_doubt(task.gateway_error) from cause
