"""The bulk run's public method."""

from collections.abc import AsyncIterable, Callable
from typing import Literal, Unpack
from uuid import UUID

from pagr._generated.parameters import RenderOptions
from pagr._http.effects import Flow
from pagr._http.session import Session
from pagr._pay_once.bulk.budget import PageBudget
from pagr._pay_once.bulk.output import OutputDirectory
from pagr._pay_once.bulk.queue import TaskQueue
from pagr._pay_once.bulk.report import RunEntry, RunReport
from pagr._pay_once.bulk.reporter import Reporter
from pagr._pay_once.bulk.scheduler import Scheduler
from pagr._pay_once.bulk.source import RowSource, validate_batch_size, validate_max_pages
from pagr._pay_once.bulk.stopping import StopControl
from pagr._pay_once.context import CallContext
from pagr._pay_once.identity.keys import Key
from pagr._pay_once.journal.handle import Journal
from pagr._pay_once.recovery.waits import RunWait
from pagr._pay_once.server import ServerReader
from pagr._pay_once.throttle import Throttle
from pagr._serialization import parameters
from pagr._serialization.documents import Document, Rows
from pagr._storage.directory import open_directory
from pagr._storage.locations import StrPath


def render_many[RowT: Document](
    session: Session,
    template_id: UUID | str,
    rows: Rows[RowT] | AsyncIterable[RowT],
    *,
    key: Callable[[RowT], Key],
    journal: StrPath,
    unique_names: bool = False,
    document_name: Callable[[RowT], str] | None = None,
    out_dir: StrPath | None = None,
    batch_size: int = 10,
    concurrency: int = 4,
    max_pages: int | None = None,
    should_stop: Callable[[], object] | None = None,
    on_progress: Callable[[RunEntry], object] | None = None,
    on_wait: Callable[[RunWait], object] | None = None,
    version: int | Literal["latest"] | None = None,
    language: str | Callable[[RowT], str | None] | None = None,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[RunReport]:
    """Render a document for each row, and pay for each once, however often the run is restarted.

    Bad rows, an empty balance and what cannot be decided go in the report. A bad API key, a missing
    template or a disk that cannot be written raises a `PagrError`, whose `report` has the rows so
    far. After any interruption, the same call continues. Several processes can share one run.

    Args:
        template_id: The template to render.
        rows: The documents, or a DataFrame. The async client also takes an async iterable. They are
            read as they are needed.
        key: Returns what identifies a row, such as its invoice number.
        journal: The path of a SQLite file, or a `postgresql://` URL. It is set up on first use.
        unique_names: As for `render_once`.
        document_name: With `unique_names`, returns a row's name if the pattern has a date or a
            decimal.
        out_dir: A directory or an fsspec URL in which to save each PDF, named after its key. A
            missing file is downloaded again, and a changed one is kept.
        batch_size: The most rows in a request. With a test key it is at most 10.
        concurrency: Requests in flight at once.
        max_pages: No request starts unless the pages that this call has been charged, has in flight
            and has in doubt leave room for it, at the largest page count so far. The remaining rows
            are pending.
        should_stop: Polled several times a second. Once it returns true, the requests in flight are
            finished and recorded, and the report is returned.
        on_progress: Called once for each row, with its entry.
        on_wait: Called when the run begins to wait, or the number of waiting rows changes.
        version: The template version. The default is the newest published when the call reaches its
            first new row. A key that was sent keeps its version.
        language: One code, or a function that returns a row's.
        timeout: Seconds for each request, not for the whole run.
    """
    batch_size = validate_batch_size(session, batch_size)
    concurrency = int(parameters.format_integer("concurrency", concurrency, 1))
    directory = None if out_dir is None else open_directory("out_dir", out_dir)
    context = CallContext(
        ServerReader(session, timeout),
        Journal(journal, session),
        template_id=template_id,
        version=version,
        unique_names=unique_names,
        options=options,
        is_bulk=True,
        include_document=directory is not None,
    )
    queue = TaskQueue(
        RowSource(context, rows, key=key, language=language, document_name=document_name),
        max_in_flight=concurrency * batch_size,
        document_deadline=session.get_max_render_seconds(1),
    )
    scheduler = Scheduler(
        context,
        queue,
        throttle=Throttle(concurrency, batch_size),
        budget=PageBudget(validate_max_pages(max_pages)),
        output=OutputDirectory(context, directory) if directory else None,
        reporter=Reporter(context, on_progress, on_wait),
        stop=StopControl(context, should_stop),
    )
    return scheduler.run()
