"""Precise result types for type checkers. At run time each name is an alias of a plain class.

A single result is a union of two cases, so that `if result.ok:` narrows it. Pyright narrows on
`if result:` and `result.ok is True`, but never on a bare attribute. The `Stored` types are those of
a render with `persist=True`, whose documents have an id.
"""

from typing import TYPE_CHECKING, Literal, NoReturn

from pagr._results import renders

if TYPE_CHECKING:
    from uuid import UUID

    from pagr._generated.models import RenderedDocument

    class StoredDocument(RenderedDocument):
        id: UUID

    class RenderSuccess(renders.RenderResult):
        ok: Literal[True]
        document: RenderedDocument

        def __bool__(self) -> Literal[True]: ...

    class StoredRenderSuccess(RenderSuccess):
        document: StoredDocument

    class RenderFailure(renders.RenderResult):
        ok: Literal[False]
        document: None

        def __bool__(self) -> Literal[False]: ...
        def raise_if_failed(self) -> NoReturn: ...

    class PdfRenderSuccess(renders.PdfRenderResult):
        ok: Literal[True]
        document: renders.PdfDocument

        def __bool__(self) -> Literal[True]: ...

    class PdfRenderFailure(renders.PdfRenderResult):
        ok: Literal[False]
        document: None

        def __bool__(self) -> Literal[False]: ...
        def raise_if_failed(self) -> NoReturn: ...

    class SucceededBatchItem(renders.BatchItem):
        document: RenderedDocument

    class StoredBatchItem(SucceededBatchItem):
        document: StoredDocument

    # `list` is invariant, so each override needs an ignore.
    class StoredBatchRenderResult(renders.BatchRenderResult):
        documents: list[StoredDocument]  # type: ignore[assignment]
        unmatched: list[StoredDocument]  # type: ignore[assignment]
        succeeded: list[StoredBatchItem]  # type: ignore[assignment]

    type RenderResult = RenderSuccess | RenderFailure
    type StoredRenderResult = StoredRenderSuccess | RenderFailure
    type PdfRenderResult = PdfRenderSuccess | PdfRenderFailure
else:
    RenderResult = StoredRenderResult = renders.RenderResult
    PdfRenderResult = renders.PdfRenderResult
    SucceededBatchItem = renders.BatchItem
    StoredBatchRenderResult = renders.BatchRenderResult
