"""Gets each rendered row's PDF into `out_dir`, without ever rendering it again."""

import threading
from collections.abc import Sequence
from functools import partial

from pagr._errors import JournalError, PagrError, PagrFileError, PagrValueError
from pagr._generated import api
from pagr._generated.constants import ErrorCode
from pagr._generated.enums import RenderEnvironment
from pagr._http.effects import Flow, run_blocking
from pagr._http.error_mapping import has_error_code
from pagr._operations.downloads import download_to_file
from pagr._pay_once.context import CallContext
from pagr._pay_once.journal import transitions
from pagr._pay_once.task import PURGED_REASON, RenderTask, TaskState
from pagr._storage import file_names
from pagr._storage.directory import Directory
from pagr._storage.saving import compute_digest

_NOT_ON_SERVER_REASON = (
    "it is paid for, but the server does not have its document. Check that the API key is of the "
    "same organisation. If it is, use your own copy, or render it under a new key"
)


class OutputDirectory:
    """Files are named after keys, which are unique and, unlike document names, in the journal."""

    def __init__(self, context: CallContext, directory: Directory) -> None:
        self._context, self._directory = context, directory
        self._is_test = context.session.environment is RenderEnvironment.TEST
        self._is_checked = context.is_dry_run
        # On macOS and Windows, keys that differ only in letter case are one file.
        self._locks = [threading.Lock() for _ in range(64)]

    def hash_existing_files(self, tasks: Sequence[RenderTask]) -> Flow[None]:
        """Before a lease, record the files that are already there: they may be paid for."""

        def hash_files() -> None:
            if not self._is_checked:
                self._directory.check_writable()
                self._is_checked = True
            for task in () if self._is_test else tasks:
                task.existing_sha256 = self._directory.compute_digest(self._get_file_name(task))

        return run_blocking(hash_files)

    def find_files(self, tasks: Sequence[RenderTask]) -> Flow[None]:
        """Set the `path` of each done task whose PDF is there, and write any that is new."""
        yield from run_blocking(lambda: list(map(self._find_or_write_file, tasks)))

    def save_files(self, tasks: Sequence[RenderTask]) -> Flow[None]:
        yield from self.find_files(tasks)
        downloaded = {}
        for task in tasks:
            if task.path is None and (sha256 := (yield from self._save_file(task))):
                downloaded[task.key] = task.document_id, sha256
            task.content = None
        if downloaded:
            yield from self._context.journal.run(
                lambda repository: transitions.record_files(repository, downloaded),
                keys=list(downloaded),
            )

    def _get_file_name(self, task: RenderTask) -> str:
        key = (task.record and task.record.original_key) or task.key
        return file_names.get_key_file_name(key, test=self._is_test)

    def _find_or_write_file(self, task: RenderTask) -> None:
        directory, record, name = self._directory, task.get_record(), self._get_file_name(task)
        with self._locks[hash(name.casefold()) % len(self._locks)]:
            if task.existing_sha256 is None or record.original_key:
                task.existing_sha256 = directory.compute_digest(name)
            if task.existing_sha256 and task.existing_sha256 == record.sha256:
                task.path = directory.get_location(name)
            elif task.content is not None and task.existing_sha256 is None:
                task.path = directory.write_file(name, task.content)
            elif task.content is None and record.sha256:
                # Release 0.1.0 gave some keys other file names.
                task.path = directory.find_file(record.original_key or task.key, record.sha256)

    def _save_file(self, task: RenderTask) -> Flow[str | None]:
        """Save a PDF that is not there, unless another file is. Return its hash if downloaded."""
        record, name, existing = task.get_record(), self._get_file_name(task), task.existing_sha256
        # A test key's new PDF replaces that of an earlier test run.
        is_replaceable = existing == record.details.superseded_sha256 or (
            self._is_test and task.is_own_request
        )
        if existing and not is_replaceable:
            owners = yield from self._context.journal.run(lambda r: r.get_file_owners(existing))
            if others := [key for key in owners if key != task.key]:
                reason = f"its file name is taken by the file of key {others[0]!r}; move that away"
                task.transition_to(TaskState.NOT_SAVED, f"it is paid for, but {reason}")
                return None
            # The user may have changed the file, such as by signing it.
            sha256 = record.sha256 or (yield from self._download(task, name=None))
            if sha256:
                task.path = self._directory.get_location(name)
                task.file_differs = sha256 != existing
            return None if record.sha256 else sha256
        if task.content is None:
            return (yield from self._download(task, name=name))
        task.path = yield from run_blocking(partial(self._directory.write_file, name, task.content))
        return None

    def _download(self, task: RenderTask, *, name: str | None) -> Flow[str | None]:
        """Return the hash of the task's PDF, after saving it as `name` if that is not None."""
        context = self._context
        if (document_id := task.document_id) is None:
            task.transition_to(TaskState.NOT_SAVED, "it is paid for, but has no PDF and no id")
            return None
        if context.is_stopped:
            return None
        try:
            if name is None:
                call = api.download_document.build_request(document_id)
                return compute_digest((yield from context.server.send_request(call)))
            file = self._directory.open_file(name)
            task.path = yield from download_to_file(
                context.session, document_id, file, context.server.timeout
            )
            return file.sha256
        except JournalError, PagrFileError, PagrValueError:
            raise
        except PagrError as error:
            if has_error_code(error, ErrorCode.PDF_DELETED) or error.status_code == 410:
                if name is None:  # The file cannot be compared, and is the only copy.
                    task.path = self._directory.get_location(self._get_file_name(task))
                    task.file_differs = True
                else:
                    task.transition_to(TaskState.PURGED, PURGED_REASON)
            elif error.status_code == 404:
                task.transition_to(TaskState.NOT_SAVED, _NOT_ON_SERVER_REASON)
            else:
                # These two concern the whole run, not this file.
                state = TaskState.FAILED if error.status_code in (401, 429) else TaskState.NOT_SAVED
                task.transition_to(
                    state, f"it is paid for, but the download failed: {error}", error=error
                )
            return None
