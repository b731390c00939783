"""The methods of every model that holds a PDF: `to_bytes`, `save` and `content_disposition`."""

import binascii
from abc import abstractmethod
from typing import TYPE_CHECKING
lazy import asyncio

lazy import pybase64

from pagr._errors import PagrDecodeError, PagrValueError
lazy from pagr._storage import file_names, saving
lazy from pagr._storage.locations import Location, StrPath


class PdfMethods:
    __slots__ = ()

    if TYPE_CHECKING:
        document_name: str

    @abstractmethod
    def to_bytes(self) -> bytes: ...

    def save(self, path: StrPath) -> Location:
        """Write the PDF atomically, and return its `Path`, or for a URL, its URL as a `str`.

        A file path is replaced. For an existing directory, a path that ends in a slash, or a URL
        that does not end in `.pdf`, a safe file name is derived from `document_name`, and a file
        with other content is never replaced. Missing directories are created. A failed write raises
        `PagrFileError`.
        """
        return saving.save_pdf(self.to_bytes(), path, self.document_name)

    async def asave(self, path: StrPath) -> Location:
        """`save` in a thread, so that it does not block the event loop."""
        return await asyncio.to_thread(self.save, path)

    @property
    def content_disposition(self) -> str:
        """A `Content-Disposition` value that is safe to send for any document name."""
        return file_names.build_content_disposition(self.document_name)


class InlinePdf(PdfMethods):
    __slots__ = ()

    if TYPE_CHECKING:
        document_base64: str | None

    def to_bytes(self) -> bytes:
        """Return the inline PDF. If there is none, a `PagrValueError` explains how to fetch it."""
        require_content(self)
        cause = None
        try:
            if self.document_base64 and self.document_base64.isascii():
                return pybase64.b64decode(self.document_base64, validate=True)
        except binascii.Error as error:
            cause = error
        raise PagrDecodeError(
            "document_base64 is not valid base64; fetch the PDF with download_document(id)",
            may_have_applied=True,
        ) from cause


def require_content(document: InlinePdf) -> None:
    if not document.document_base64:
        raise PagrValueError(
            "this document has no inline PDF. Do not render it again: fetch it for free with "
            "client.save_document(document.id, path) or client.download_document(document.id). "
            "To get PDFs inline next time, pass include_document=True."
        )
