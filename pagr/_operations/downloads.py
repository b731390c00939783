"""Downloading a stored document in constant memory: to a file, or as a stream of chunks."""

from functools import partial
from uuid import UUID

from pagr._generated import api
from pagr._http.effects import Flow, Stream, run_blocking
from pagr._http.request import send_request, stream_response
from pagr._http.session import Session
from pagr._storage import saving
from pagr._storage.atomic_file import AtomicFile
from pagr._storage.locations import Location, StrPath


def save_document(
    session: Session, document_id: UUID | str, path: StrPath, *, timeout: float | None = None
) -> Flow[Location]:
    """Save a stored PDF in constant memory, and return its location. This is free.

    The write is atomic. `path` is a file, a directory or a URL, as in a document's `save`.
    `timeout` is an idle timeout, not a total one. A purged file raises an `ApiError` with the code
    `PdfDeleted`, and a location that cannot be written raises `PagrFileError`.
    """
    document_name = None
    if (yield from run_blocking(partial(saving.is_directory_location, path))):
        record = yield from send_request(
            session, api.get_document.build_request(document_id), timeout
        )
        document_name = record.document_name
    file = yield from run_blocking(partial(saving.open_atomic_file, path, document_name))
    return (yield from download_to_file(session, document_id, file, timeout=timeout))


def stream_document(
    session: Session, document_id: UUID | str, *, timeout: float | None = None
) -> Stream[bytes]:
    """Yield a stored PDF in chunks, in constant memory, for a streaming response. This is free.

    The request is sent when the first chunk is requested. That raises `NotFoundError`, an
    `ApiError` with the code `PdfDeleted`, or `PagrDecodeError` if the response is not a PDF, so
    read the first chunk before you start your own response. If the download fails later, the
    iterator raises, and does not retry. Closing or discarding the iterator releases its
    connection. `timeout` is an idle timeout, not a total one.
    """
    call = api.download_document.build_request(document_id)
    return stream_response(session, call, session.resolve_timeout(timeout))


def download_to_file(
    session: Session, document_id: UUID | str, file: AtomicFile, timeout: float | None
) -> Flow[Location]:
    with file:
        yield from send_request(
            session, api.download_document.build_request(document_id), timeout, sink=file
        )
        return (yield from run_blocking(file.publish))
