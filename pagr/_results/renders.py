"""The results of renders. Each extends a generated model, and so inherits the spec's new fields."""

import collections
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, cast
lazy import asyncio

import attrs

from pagr._generated.enums import RenderOutcome
from pagr._generated.models import (
    PdfHeaders,
    PdfOutcome,
    RenderedDocument,
    RenderEnvelope,
    RenderIssue,
)
from pagr._mixins.documents import PdfMethods, require_content
from pagr._mixins.outcome import CreditOutcome, format_issues
from pagr._mixins.response import HasResponse
from pagr._mixins.sequences import SequenceMethods
from pagr._serialization.model import get_wire_name
from pagr._storage import file_names
lazy from pagr._results.narrowing import SucceededBatchItem
lazy from pagr._storage.directory import open_directory
lazy from pagr._storage.locations import Location, StrPath

if TYPE_CHECKING:
    from pagr._http.response_info import ResponseInfo

# The statuses that only summarize the document count, and so can be verified against it.
_COUNT_STATUSES = (RenderOutcome.OK, RenderOutcome.PARTIAL, RenderOutcome.FAILED)


class RenderResult(HasResponse, RenderEnvelope, CreditOutcome):
    """The outcome of rendering one document. True if `ok`; `str()` is the reason if not."""

    __slots__ = ()

    @property
    def ok(self) -> bool:
        """Whether the document was rendered, and so whether `document` is set."""
        return bool(self.documents)

    @property
    def document(self) -> RenderedDocument | None:
        """The document, if it was rendered."""
        return self.documents[0] if self.documents else None

    def _format_headline(self) -> str:
        return "rendered" if self.ok else f"not rendered, {self.status}"

    def _get_server_message(self) -> str | None:
        return None if self.ok else self.message

    def _may_be_charged(self) -> bool:
        return bool(self.rendered_count)


@attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class PdfDocument(PdfMethods, PdfHeaders):
    """A PDF and the values of its response headers. A missing or malformed header is None."""

    document_name: str = attrs.field(
        metadata={"wire": get_wire_name(RenderedDocument, "document_name")}
    )
    """Its name, with no extension: `document` if the server sent none."""
    content: bytes
    """The PDF."""

    def to_bytes(self) -> bytes:
        """The PDF."""
        return self.content


@attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class PdfRenderResult(HasResponse, PdfOutcome, CreditOutcome):
    """The outcome of rendering one raw PDF. True if `ok`; `str()` is the reason if not."""

    document: PdfDocument | None = attrs.field(default=None, metadata={"wire": "document"})
    """The PDF, if it was rendered."""

    @property
    def ok(self) -> bool:
        """Whether the PDF was rendered, and so whether `document` is set."""
        return self.document is not None

    def _format_headline(self) -> str:
        return "rendered" if self.ok else f"not rendered, {self.status}"

    def _get_server_message(self) -> str | None:
        return None if self.ok else self.message


@attrs.define
class BatchItem:
    """One input of a batch, with its document or its issues. True if `ok`."""

    index: int
    """Its index in the batch."""
    input: object = attrs.field(repr=False)
    """The object that was passed."""
    document: RenderedDocument | None
    """The rendered document whose `document_index` is this input's, if there is one."""
    issues: list[RenderIssue] = attrs.field(repr=False)
    """Its own issues, and those of the whole request."""

    @property
    def ok(self) -> bool:
        """Whether it has a document."""
        return self.document is not None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.ok:
            return f"item {self.index} rendered"
        return format_issues(f"item {self.index} has no document", self.issues)


@attrs.define(kw_only=True, eq=False, repr=False, getstate_setstate=False)
class BatchRenderResult(HasResponse, RenderEnvelope, CreditOutcome, SequenceMethods[BatchItem]):
    """The outcome of a batch: a sequence of its items, in input order. True if `ok`.

    `documents` holds every rendered document: those of the items, then the `unmatched`.
    """

    items: list[BatchItem]
    """One item for each input."""
    unmatched: list[RenderedDocument]
    """Paid documents whose index is missing, repeated or out of range. While there are any, an
    item with no document may have been rendered nevertheless."""

    @property
    def ok(self) -> bool:
        """Whether every input has its document."""
        return all(self.items)

    @property
    def succeeded(self) -> list[SucceededBatchItem]:
        """The items that have a document."""
        return cast("list[SucceededBatchItem]", [item for item in self.items if item.ok])

    @property
    def failed(self) -> list[BatchItem]:
        """The items that have no document."""
        return [item for item in self.items if not item.ok]

    def save_all(self, directory: StrPath) -> list[Location]:
        """Save each of `documents` to its own file, and return the locations in the same order.

        `directory` is a path or a URL. If any document has no inline PDF, this raises
        `PagrValueError` and writes nothing. A failed write raises `PagrFileError`.
        """
        output_directory = open_directory("directory", directory)
        for document in self.documents:
            require_content(document)
        locations = []
        copy_counts: collections.Counter[Location] = collections.Counter()
        for document in self.documents:
            content = document.to_bytes()
            location = first_location = output_directory.add_file(document.document_name, content)
            while copy_counts[location]:  # The same name and bytes as an earlier document.
                copy_counts[first_location] += 1
                location = output_directory.add_file(
                    f"{copy_counts[first_location]}-{PurePath(first_location).stem}", content
                )
            copy_counts[location] = 1
            locations.append(location)
        return locations

    async def asave_all(self, directory: StrPath) -> list[Location]:
        """`save_all` in a thread, so that it does not block the event loop."""
        return await asyncio.to_thread(self.save_all, directory)

    def _get_items(self) -> list[BatchItem]:
        return self.items

    def _may_be_charged(self) -> bool:
        return bool(self.documents or self.rendered_count)

    def _format_headline(self) -> str:
        text = f"{len(self.documents)} of {len(self.items)} rendered"
        if self.unmatched:
            text += f", {len(self.unmatched)} of them not matched to an input"
        if self.status not in _COUNT_STATUSES:
            text += f", {self.status}"
        return text

    def _get_server_message(self) -> str | None:
        return None if self.ok else self.message


def build_render_result(
    envelope: RenderEnvelope, response: ResponseInfo | None = None
) -> RenderResult:
    """`response` is for an envelope that was not itself decoded from a response."""
    result = RenderResult(**_get_corrected_fields(envelope, 1))
    result._response = response or envelope.response
    return result


def build_batch_result(envelope: RenderEnvelope, inputs: list[Any]) -> BatchRenderResult:
    issues = collections.defaultdict(list)
    for issue in envelope.issues:
        issues[issue.document_index].append(issue)
    request_issues = issues[None]
    items = [
        BatchItem(
            index=index, input=data, document=None, issues=issues.get(index, []) + request_issues
        )
        for index, data in enumerate(inputs)
    ]
    index_counts = collections.Counter(document.document_index for document in envelope.documents)
    unmatched = []
    for document in envelope.documents:
        index = document.document_index
        if index is not None and 0 <= index < len(items) and index_counts[index] == 1:
            items[index].document = document
        else:
            unmatched.append(document)
    fields = _get_corrected_fields(envelope, len(inputs))
    fields["documents"] = [item.document for item in items if item.document] + unmatched
    result = BatchRenderResult(**fields, items=items, unmatched=unmatched)
    result._response = envelope.response
    return result


def build_pdf_result(content: bytes, headers: PdfHeaders, disposition: str) -> PdfRenderResult:
    name = file_names.parse_content_disposition(disposition)
    fields = attrs.asdict(headers, recurse=False)
    document = PdfDocument(**fields, document_name=name, content=content)
    return PdfRenderResult(status=RenderOutcome.OK, document=document)


def build_failed_pdf_result(outcome: PdfOutcome) -> PdfRenderResult:
    result = PdfRenderResult(**attrs.asdict(outcome, recurse=False))
    if result.status in _COUNT_STATUSES:
        result.status = RenderOutcome.FAILED
    return result


def _get_corrected_fields(envelope: RenderEnvelope, requested_count: int) -> dict[str, Any]:
    """Return the envelope's fields, with the status and missing counts set from its documents."""
    fields = attrs.asdict(envelope, recurse=False)
    rendered_count = len(envelope.documents)
    if envelope.status in _COUNT_STATUSES:
        if rendered_count >= requested_count:
            fields["status"] = RenderOutcome.OK
        else:
            fields["status"] = RenderOutcome.PARTIAL if rendered_count else RenderOutcome.FAILED
    if envelope.rendered_count is None:
        fields["rendered_count"] = rendered_count
    if envelope.requested_count is None:
        fields["requested_count"] = requested_count
    if envelope.missing_count is None:
        fields["missing_count"] = max(requested_count - rendered_count, 0)
    return fields
