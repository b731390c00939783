"""Searches the server for idempotency tokens, with a request for each or one read of the list."""

import collections
import math
from collections.abc import Iterable, Sequence
from uuid import UUID

import attrs
import msgspec

from pagr._generated import api
from pagr._generated.models import RenderDocument
from pagr._http.effects import Flow
from pagr._pay_once.identity.idempotency_token import contains_token, find_tokens
from pagr._pay_once.journal.records import DocumentSummary
from pagr._pay_once.server import PAGE_SIZE, ServerReader
from pagr._pay_once.task import RenderTask, SearchResult

_SUMMARY_DECODER = msgspec.json.Decoder(DocumentSummary)


class TokenSearch:
    """With `may_read_list`, it searches until that has cost as much as the list, and then reads it.

    That takes at most twice the requests of the cheaper method, however many tokens follow.
    """

    def __init__(self, server: ServerReader, template_id: UUID, *, may_read_list: bool) -> None:
        self._server, self._template_id = server, template_id
        # The number of pages in the template's list. None until it has been requested.
        self._page_count: float | None = None if may_read_list else math.inf
        self._request_count = 0
        # By token: the summaries of its documents as JSON lines, which take far less memory.
        self._index: dict[str, bytearray] = {}
        self._index_rewind_count: int | None = None

    def has_index(self, rewind_count: int) -> bool:
        """A rewound journal may have lost keys whose documents are newer than the index."""
        return self._index_rewind_count == rewind_count

    def search_tasks(self, tasks: Sequence[RenderTask], rewind_count: int) -> Flow[None]:
        """Set the `search_result` of each task that has none since the journal's last rewind."""
        tasks = [
            t for t in tasks if not t.search_result or t.search_result.rewind_count != rewind_count
        ]
        if tasks and self._page_count is None:
            take = api.get_documents.LIST_SPEC.min_take
            page = yield from self._server.get_page(self._template_id, take=take)
            self._page_count = math.ceil(page.total / PAGE_SIZE)
            self._index_rewind_count = None if page.total else rewind_count
        for done_count, task in enumerate(tasks):
            request_count = self._request_count + len(tasks) - done_count
            if not self.has_index(rewind_count) and request_count >= (self._page_count or 0):
                self._index, self._index_rewind_count = (
                    (yield from self._read_index()),
                    rewind_count,
                )
            if self.has_index(rewind_count):
                summaries = _SUMMARY_DECODER.decode_lines(self._index.get(task.token, b""))
                summaries.sort(key=lambda summary: summary.rendered_at)
                task.search_result = SearchResult(summaries, None, rewind_count)
            else:
                task.search_result = yield from self._search_token(task.token, rewind_count)

    def _read_index(self) -> Flow[dict[str, bytearray]]:
        server = attrs.evolve(self._server, waits_for_rate_limit=True)
        index = collections.defaultdict[str, bytearray](bytearray)

        def add_page(documents: Iterable[RenderDocument]) -> None:
            for document in server.filter_documents(documents, self._template_id):
                summary = [getattr(document, name) for name in DocumentSummary.__struct_fields__]
                for token in find_tokens(document.document_name):
                    index[token] += msgspec.json.encode(summary) + b"\n"

        yield from server.scan_documents(self._template_id, add_page)
        return index

    def _search_token(self, token: str, rewind_count: int) -> Flow[SearchResult]:
        page = yield from self._server.send_request(api.get_documents.build_request(search=token))
        self._request_count += 1
        if len(page) < page.total:  # The server has ignored `search`.
            documents = yield from self._server.list_documents(self._template_id, search=token)
            self._request_count += len(documents) // PAGE_SIZE
        else:
            documents = self._server.filter_documents(page, self._template_id) if page else []
        matches = [d for d in documents if contains_token(d.document_name, token)]
        return SearchResult(matches, page.response, rewind_count)
