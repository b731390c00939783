"""Reads the caller's rows, one at a time, and turns each into a task."""

import itertools
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Sized,
)
from typing import Any

from pagr._errors import PagrError, PagrValueError
from pagr._generated.enums import RenderEnvironment
from pagr._http.effects import CallHook, Flow
from pagr._http.session import Session
from pagr._pay_once.context import CallContext
from pagr._pay_once.identity.keys import normalize_key
from pagr._pay_once.task import RenderTask, TaskState
from pagr._redaction import redact_text
from pagr._serialization import documents, parameters
from pagr._signals import reraise_signal_exception

# What a function raises when a row lacks a field, or has the wrong type of value.
_ROW_ERRORS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
_MAX_TEST_BATCH_SIZE = 10
_END = object()


def validate_batch_size(session: Session, batch_size: int) -> int:
    size = int(parameters.format_integer("batch_size", batch_size, 1))
    return (
        min(size, _MAX_TEST_BATCH_SIZE) if session.environment is RenderEnvironment.TEST else size
    )


def validate_max_pages(max_pages: int | None) -> int | None:
    return None if max_pages is None else int(parameters.format_integer("max_pages", max_pages, 0))


class _AsyncProbe:
    """As a hook's result, it becomes True in the async driver, which awaits it."""

    def __await__(self) -> Generator[None, None, bool]:
        yield from ()
        return True


class RowSource:
    def __init__(
        self,
        context: CallContext,
        rows: object,
        *,
        key: Callable[[Any], object],
        language: object,
        document_name: Callable[[Any], object] | None,
    ) -> None:
        if not callable(key):
            raise parameters.build_argument_error("key", "a function of a row", key)
        if not (document_name is None or callable(document_name)):
            raise parameters.build_argument_error(
                "document_name", "a function of a row", document_name
            )
        if not (language is None or callable(language)):
            parameters.validate_text("language", language)
        self._context, self._rows = context, rows
        self._get_key, self._get_name = key, document_name or (lambda row: None)
        self._get_language = language if callable(language) else lambda row: language
        self._iterator: Iterator[Any] | AsyncIterator[Any] = iter(())
        self._is_async = False
        self._indexes = itertools.count()
        self._first_indexes: dict[str, int] = {}
        # None for a lazy iterable, which may be slow or endless.
        self.row_count: int | None = None

    def open(self) -> Flow[None]:
        """A Django queryset is both kinds of iterable, and each client can use only its own."""
        rows = self._rows
        if (
            isinstance(rows, AsyncIterable)
            and (yield CallHook(lambda _: _AsyncProbe(), None)) is True
        ):
            self._iterator, self._is_async = aiter(rows), True
            return
        if isinstance(rows, AsyncIterable) and not isinstance(rows, Iterable):
            raise PagrValueError("rows is an async iterable, which needs the client of pagr_async")
        self._iterator = documents.iter_documents("rows", rows)
        # The length of a lazy query costs a query of its own.
        if isinstance(rows, Sized) and not isinstance(rows, AsyncIterable):
            self.row_count = len(rows)

    def read_task(self, *, key_only: bool = False) -> Flow[RenderTask | None]:
        """Return the next row's task, which is `READY` or `REJECTED`, or None after the last."""
        iterator: Any = self._iterator
        if self._is_async:
            row = yield CallHook(lambda end: anext(iterator, end), _END)
        else:
            row = next(iterator, _END)
        return None if row is _END else self._create_task(row, next(self._indexes), key_only)

    def _create_task(self, row: object, index: int, key_only: bool) -> RenderTask:
        key, first_index = "", index
        try:
            key = normalize_key(self._get_key(row))
            if (first_index := self._first_indexes.setdefault(key, index)) != index:
                raise PagrValueError(f"its key repeats that of row {first_index}")
            if key_only:
                return RenderTask(key=key, index=index)
            task = self._context.create_task(
                key,
                row,
                label=f"rows[{index}]",
                language=self._get_language(row),
                document_name=self._get_name(row),
            )
        except _ROW_ERRORS as error:
            reraise_signal_exception(error)
            task = RenderTask(key=key, is_repeat=first_index != index)
            task.transition_to(TaskState.REJECTED, _describe_error(error, row))
        task.index = index
        return task


def _describe_error(error: Exception, row: object) -> str:
    """An error from the caller's function may quote the row, whose text must not show."""
    if isinstance(error, PagrError):
        return str(error)
    summary = f"its key, language or document_name function raised {type(error).__name__}"
    try:
        body = documents.encode_document("row", row)
    except PagrValueError:
        return f"{summary}: {error}" if isinstance(error, AttributeError) else summary
    return f"{summary}: {redact_text(str(error), body=body)}"
