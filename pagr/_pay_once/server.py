"""The free requests of paying once: name patterns, and the document list."""

import logging
import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import attrs

from pagr._errors import ForbiddenError, NotFoundError, PagrError, RateLimitError
from pagr._generated import api
from pagr._generated.constants import ErrorField, SortDirection
from pagr._generated.enums import RenderEnvironment
from pagr._generated.filters import DocumentFilters
from pagr._generated.models import RenderDocument
from pagr._generated.parameters import DocumentFilter
from pagr._http.effects import Effect, Emit, Flow, Sleep
from pagr._http.request import send_request
from pagr._http.session import Session
from pagr._mixins.sequences import PagedResult
from pagr._operations import paging
from pagr._pay_once.identity.names import NamePattern
from pagr._pay_once.interception import intercept_effects
from pagr._pay_once.throttle import Throttle
from pagr._redaction import Secret
from pagr._serialization.call import Call

logger = logging.getLogger("pagr")

PAGE_SIZE = api.get_documents.LIST_SPEC.max_take
# A PATCH can change a pattern at any time, and a new version can be published.
_PATTERN_TTL = 60.0
# A timestamp from a journal or a server can be outside the range of `datetime`.
_MAX_TIMESTAMP = datetime(9000, 1, 1, tzinfo=UTC).timestamp()

# For each API key, by template and version: the pattern, and the monotonic time of the read.
type _PatternCache = dict[tuple[UUID, int | None], tuple[NamePattern | None, float]]
_patterns_by_api_key = weakref.WeakKeyDictionary[Secret, _PatternCache]()


@attrs.frozen(repr=False)
class ServerReader:
    """A `version` of None is the newest published."""

    session: Session
    timeout: float | None
    waits_for_rate_limit: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        self.session.resolve_timeout(self.timeout)

    def send_request[T](self, call: Call[T]) -> Flow[T]:
        if not self.waits_for_rate_limit:
            return send_request(self.session, call, self.timeout)
        return self._retry_rate_limited(lambda: send_request(self.session, call, self.timeout))

    def read_pattern(self, template_id: UUID, version: int | None) -> Flow[NamePattern | None]:
        """Return None if this API key may not read templates."""
        cache, now = self._get_pattern_cache(), self.session.clock.monotonic()
        try:
            call = api.get_template_version.build_request(template_id, version)
            found = yield from self.send_request(call)
        except ForbiddenError as error:
            if not has_error_envelope(error):
                raise
            cache[template_id, version] = None, now
            return None
        pattern = NamePattern(
            version=found.version_number,
            text=found.document_name_template,
            updated_at=found.updated_at.timestamp() if found.updated_at else None,
            published_at=found.published_at.timestamp() if found.published_at else None,
        )
        cache[template_id, version] = cache[template_id, pattern.version] = pattern, now
        return pattern

    def get_cached_pattern(
        self, template_id: UUID, version: int | None
    ) -> tuple[bool, NamePattern | None]:
        """Return whether this API key has just read the pattern, and what it read."""
        pattern, read_at = self._get_pattern_cache().get((template_id, version), (None, -math.inf))
        return self.session.clock.monotonic() - read_at < _PATTERN_TTL, pattern

    def clear_pattern_cache(self) -> None:
        self._get_pattern_cache().clear()

    def get_document(self, document_id: UUID) -> Flow[RenderDocument | None]:
        try:
            return (yield from self.send_request(api.get_document.build_request(document_id)))
        except NotFoundError as error:
            if not has_error_envelope(error):
                raise
            return None

    def get_page(
        self, template_id: UUID, *, take: int = PAGE_SIZE, skip: int = 0, search: str | None = None
    ) -> Flow[PagedResult[RenderDocument]]:
        """Return one page of the template's list as the server gives it, newest first."""
        return self.send_request(
            api.get_documents.build_request(
                filters=[DocumentFilters.template_guid_eq(template_id)],
                sort_direction=SortDirection.DESC,
                search=search,
                skip=skip,
                take=take,
            )
        )

    def list_documents(
        self,
        template_id: UUID,
        start: float = -math.inf,
        end: float = math.inf,
        *,
        search: str | None = None,
    ) -> Flow[list[RenderDocument]]:
        """Return the template's documents in this environment and time range, earliest first."""
        filters = []
        if math.isfinite(start):
            filters.append(DocumentFilters.rendered_at_gte(to_datetime(start // 1)))
        if math.isfinite(end):
            filters.append(DocumentFilters.rendered_at_lte(to_datetime(end // 1 + 1)))
        found: list[RenderDocument] = []
        yield from self.scan_documents(template_id, found.extend, filters=filters, search=search)
        documents = self.filter_documents(found, template_id)
        return [d for d in documents if start <= d.rendered_at.timestamp() <= end]

    def filter_documents(
        self, documents: Iterable[RenderDocument], template_id: UUID
    ) -> list[RenderDocument]:
        """Keep those of this template and environment, earliest first.

        The server ignores a filter that it does not know, so every result is checked here.
        """
        environment = self.session.environment
        others = {each for each in RenderEnvironment if environment not in (None, each)}
        kept = (
            d for d in documents if d.template_id == template_id and d.environment not in others
        )
        return sorted(kept, key=lambda document: document.rendered_at)

    def scan_documents(
        self,
        template_id: UUID,
        add_page: Callable[[list[RenderDocument]], object],
        *,
        filters: Sequence[DocumentFilter] = (),
        search: str | None = None,
    ) -> Flow[None]:
        """Pass each listed document to `add_page` once. It resumes after a rate limit."""
        endpoint, seen = api.get_documents, dict[int, datetime]()

        def collect_page(effect: Effect) -> Flow[Any]:
            if not isinstance(effect, Emit):
                return (yield effect)
            add_page([document for document in effect.records if document.id.int not in seen])
            seen.update((document.id.int, document.rendered_at) for document in effect.records)

        def read_pages() -> Flow[bool]:
            """Return False if a rate limit interrupted it after some progress."""
            bounds = [DocumentFilters.template_guid_eq(template_id), *filters]
            timestamps = list(seen.values())
            if timestamps and timestamps == sorted(timestamps, reverse=True):  # The server sorts.
                cursor = timestamps[-1] + timedelta(microseconds=1)
                bounds.append(DocumentFilters.rendered_at_lt(cursor))
            arguments = {"filters": bounds, "search": search, "sort_direction": SortDirection.DESC}
            pages = paging.paginate(
                self.session, endpoint.build_request, endpoint.LIST_SPEC, arguments, self.timeout
            )
            try:
                yield from intercept_effects(pages, collect_page)
            except RateLimitError:
                if not self.waits_for_rate_limit or len(seen) == len(timestamps):
                    raise
                return False
            return True

        while not (yield from self._retry_rate_limited(read_pages)):
            pass

    def _retry_rate_limited[T](self, start_flow: Callable[[], Flow[T]]) -> Flow[T]:
        """Start the flow again after each 429, for as long as a run would."""
        throttle = Throttle()
        while True:
            try:
                return (yield from start_flow())
            except RateLimitError as error:
                now = self.session.clock.monotonic()
                if not (self.waits_for_rate_limit and throttle.pause(error, now)):
                    raise
                sleep = Sleep(max(throttle.resume_at - now, 0), retrying=error)
                logger.warning("The call is pausing for %.1f s: %s", sleep.seconds, error)
            yield sleep

    def _get_pattern_cache(self) -> _PatternCache:
        return _patterns_by_api_key.setdefault(self.session.key, {})


def has_error_envelope(error: PagrError) -> bool:
    """Return whether the API itself sent the error. A gateway's JSON may have a code too."""
    envelope = (error.body or {}).get(ErrorField.ERROR)
    return isinstance(envelope, dict) and isinstance(envelope.get(ErrorField.CODE), str)


def to_datetime(timestamp: float) -> datetime:
    return datetime.fromtimestamp(min(max(timestamp, 0), _MAX_TIMESTAMP), UTC)
