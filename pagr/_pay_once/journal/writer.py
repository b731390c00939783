"""Runs a journal's transactions on one thread, which all callers in the process share.

A process therefore has one connection to a journal, however many calls are running. Callers that
arrive together share one commit, and so one wait for the disk. And a signal handler, which runs in
the main thread, can never interrupt a transaction and leave its locks held.
"""

import _thread
import atexit
import itertools
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

import attrs

from pagr._errors import JournalError, PagrError
from pagr._http.backoff import compute_backoff
from pagr._http.clock import Clock
from pagr._pay_once.journal.history import Commit, History
from pagr._pay_once.journal.records import Observations, RecordState
from pagr._pay_once.journal.repository import ObservationsKey, Repository
from pagr._pay_once.journal.store import (
    Access,
    Connection,
    MissingLockError,
    OldFormatError,
    Store,
    build_in_queries,
)
from pagr._pay_once.journal.transaction import OWNERS_BY_DOCUMENT, RECORDS_BY_KEY, Transaction
from pagr._signals import Outcome, Pending

# After this long without a task, the thread closes its connection and ends.
_IDLE_SECONDS = 2.0
# For how long after its submission a persistent task is retried. Any other task is retried once
# if it failed quickly, as it does on a connection that the server has closed.
_PERSISTENT_RETRY_SECONDS, _RECONNECT_SECONDS = 20.0, 5.0
# How long a process that is exiting waits for the tasks that no caller waits for.
_EXIT_TIMEOUT = 3.0
_SEQUENCES_BY_WRITER = "SELECT writer, sequence FROM pagr_commits WHERE writer"
_RECORD_COMMIT = (
    "INSERT INTO pagr_commits VALUES (?, ?) ON CONFLICT (writer) DO UPDATE"
    " SET sequence = excluded.sequence WHERE pagr_commits.sequence < excluded.sequence"
)


@attrs.define(eq=False, kw_only=True)
class Caller:
    """One call of the public API."""

    scope: str
    clock: Clock
    access: Access
    history: History
    # What it reads instead of a journal that it may not upgrade.
    upgraded_copy: Connection | None = None


@attrs.define(eq=False, kw_only=True, repr=False)
class Task:
    caller: Caller
    function: Callable[[Repository], object]
    keys: Sequence[str]
    document_ids: Sequence[UUID]
    persistent: bool
    pending: Pending[Any] = attrs.Factory(Pending)
    submitted_at: float = attrs.Factory(time.monotonic)
    failure_count: int = 0
    # The locks that its function has needed without declaring them.
    extra_locks: tuple[str, ...] = ()
    # Its function's latest outcome, and the commit that makes that outcome valid.
    outcome: Outcome = attrs.field(init=False)
    commit: Commit | None = None

    def should_retry(self) -> bool:
        age = time.monotonic() - self.submitted_at
        if self.persistent:
            return age < _PERSISTENT_RETRY_SECONDS
        return self.failure_count == 1 and age < _RECONNECT_SECONDS


class Writer:
    def __init__(self, store: Store) -> None:
        self.store = store
        # Held while the connection is in use, so that a fork can wait for it.
        self.connection_lock = threading.Lock()
        self.unfinished_tasks: weakref.WeakSet[Task] = weakref.WeakSet()
        self._queue: queue.SimpleQueue[Task] = queue.SimpleQueue()
        self._thread_lock = threading.Lock()
        self._sequence_numbers = itertools.count(1)
        self._last_commit = Commit(os.urandom(16).hex(), 0)
        self._observations_cache: dict[ObservationsKey, Observations] = {}

    def submit(self, task: Task) -> Pending[Any]:
        """Queue a task. Its outcome is delivered once its transaction has committed."""
        self.unfinished_tasks.add(task)
        self._queue.put(task)
        self._start_thread()
        return task.pending

    def _start_thread(self) -> None:
        if not self._thread_lock.locked():
            # `Thread.start` waits on a lock that a signal handler could leave held.
            _thread.start_new_thread(self._run_thread, ())

    def _run_thread(self) -> None:
        if not self._thread_lock.acquire(blocking=False):
            return
        with _active_lock:
            _active_writers.add(self)
        try:
            self._process_queue()
            with self.connection_lock:
                self.store.close()
        finally:
            with _active_lock:
                _active_writers.remove(self)
            self._thread_lock.release()
        if not self._queue.empty():
            self._start_thread()

    def _process_queue(self) -> None:
        tasks: list[Task] = []
        while True:
            try:
                tasks = tasks or [self._queue.get(timeout=_IDLE_SECONDS)]
            except queue.Empty:
                return
            tasks += [self._queue.get() for _ in range(self._queue.qsize())]
            if tasks := self._process_batch(tasks):
                time.sleep(compute_backoff(min(task.failure_count for task in tasks), 0.05, 1))

    def _process_batch(self, tasks: list[Task]) -> list[Task]:
        """Try one shared transaction, deliver its outcomes, and return the tasks to retry."""
        retried = set()
        with self.connection_lock:
            try:
                self._run_tasks(tasks)
            except Exception as error:  # Whatever it is, the callers must receive it.
                self.store.close()
                self._observations_cache.clear()
                for task in tasks:
                    task.failure_count += 1
                    failure = self._build_error(error)
                    if failure.retryable and task.should_retry():
                        retried.add(task)
                    else:
                        task.outcome = Outcome(None, failure)
            if not self.store.keeps_connection:
                self.store.close()
        for task in tasks:
            if task not in retried:
                self.unfinished_tasks.discard(task)
                task.pending.put(task.outcome)
        return [task for task in tasks if task in retried]

    def _run_tasks(self, tasks: list[Task]) -> None:
        while True:
            try:
                return self._run_transaction(tasks)
            except MissingLockError:
                self._observations_cache.clear()
            except OldFormatError:
                for task in tasks:
                    caller = task.caller
                    caller.upgraded_copy = caller.upgraded_copy or self.store.create_upgraded_copy()
                    self._run_function(task, Transaction(caller.upgraded_copy, None))
                return None

    def _run_transaction(self, tasks: list[Task]) -> None:
        store, access = self.store, max(task.caller.access for task in tasks)
        keys = {key for task in tasks for key in task.keys}
        document_ids = {id_ for task in tasks for id_ in task.document_ids}
        lock_names = keys.union(map(str, document_ids), *(task.extra_locks for task in tasks))
        histories = {task.caller.history for task in tasks if task.caller.access > Access.READ}
        commits = [self._last_commit, *(h.last_commit for h in histories if h.last_commit)]
        query_groups = [
            build_in_queries(RECORDS_BY_KEY, keys),
            build_in_queries(OWNERS_BY_DOCUMENT, document_ids),
            build_in_queries(_SEQUENCES_BY_WRITER, {commit.writer_id for commit in commits}),
        ]
        queries = list(itertools.chain(*query_groups))
        with store.open_transaction(access, lock_names, queries) as (journal_id, results):
            remaining = iter(results)
            records, owners, commit_rows = (
                [row for _ in group for row in next(remaining)] for group in query_groups
            )
            sequences = dict(commit_rows)
            for history in histories:
                history.detect_rewind(store.name, journal_id, sequences)
            if histories and not self._last_commit.is_in(sequences):
                # More commits under the same id would hide the loss from the other clients.
                self._last_commit = Commit(os.urandom(16).hex(), 0)
                self._observations_cache.clear()
            transaction = Transaction(store, None if store.has_global_lock else lock_names)
            transaction.cache_records(keys, records)
            transaction.cache_owners(document_ids, owners)
            commit = Commit(self._last_commit.writer_id, next(self._sequence_numbers))
            is_recorded = self._run_functions(tasks, transaction, commit, sequences)
            if is_recorded:
                store.write(_RECORD_COMMIT, [commit.writer_id, commit.sequence])
        if is_recorded:
            self._last_commit = commit
            for history in histories:
                history.last_commit, history.journal_id = commit, journal_id

    def _run_functions(
        self, tasks: list[Task], transaction: Transaction, commit: Commit, sequences: dict[str, int]
    ) -> bool:
        """Run each task's function, and return whether `commit` must be recorded."""
        # A client also depends on outcomes that it has only read. Polling a lease needs no commit.
        read_keys = [key for t in tasks if t.caller.access > Access.READ for key in t.keys]
        is_needed = any(r.state != RecordState.SENDING for r in transaction.get_records(read_keys))
        for task in tasks:
            if task.commit and task.commit.is_in(sequences):
                # An earlier attempt committed, but its acknowledgement was lost. That commit may
                # not have reached a synchronous standby; this one returns only once both have.
                is_needed = True
            else:
                task.commit = commit
                self._run_function(task, transaction)
        transaction.flush()
        return is_needed or transaction.has_written

    def _run_function(self, task: Task, transaction: Transaction) -> None:
        repository = Repository(
            transaction=transaction,
            observations_cache=self._observations_cache,
            scope=task.caller.scope,
            now=self.store.get_time(task.caller.clock),
            rewind_count=task.caller.history.rewind_count,
        )
        try:
            task.outcome = Outcome(task.function(repository), None)
        except MissingLockError as error:
            task.extra_locks += error.args
            raise
        except PagrError as error:  # Raised before any write, so the other tasks continue.
            task.outcome = Outcome(None, error)

    def _build_error(self, error: Exception) -> JournalError:
        """Return a new error for each caller, since a caller may modify it."""
        if isinstance(error, JournalError):
            failure = type(error)(error.message, retryable=error.retryable)
            failure.__cause__ = error.__cause__
        else:
            name = type(error).__name__
            failure = JournalError(f"the journal {self.store.name} has a damaged record ({name})")
            failure.__cause__ = error
        return failure


_writers: weakref.WeakValueDictionary[object, Writer] = weakref.WeakValueDictionary()
# The writers that have a thread, and so may have a connection. The lock is held across a fork.
_active_writers: set[Writer] = set()
_active_lock = threading.Lock()


def get_writer(identity: object, create_store: Callable[[], Store]) -> Writer:
    return _writers.get(identity) or _writers.setdefault(identity, Writer(create_store()))


@atexit.register
def _wait_for_unfinished_tasks() -> None:
    """After Ctrl-C, a call submits the state of its leases and does not wait for the commit."""
    deadline = time.monotonic() + _EXIT_TIMEOUT
    for writer in list(_writers.values()):
        while writer.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.005)


def _pause_before_fork() -> None:
    """A connection must not cross a fork: the child would find a SQLite file locked forever."""
    _active_lock.acquire()
    for writer in _active_writers:
        writer.connection_lock.acquire()
        writer.store.close()


def _resume_in_parent() -> None:
    for writer in _active_writers:
        writer.connection_lock.release()
    _active_lock.release()


def _reset_in_child() -> None:
    _writers.clear()
    _active_writers.clear()
    _active_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_pause_before_fork, after_in_parent=_resume_in_parent, after_in_child=_reset_in_child
    )
