# Generated from openapi.yaml by `make generate`. Do not edit.
"""The sync client: each method passes a flow to the driver."""

import ssl
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, Self, overload
from uuid import UUID

import httpx

from pagr._errors import PagrError
from pagr._generated import api as _api
from pagr._generated.models import (
    DocumentPage,
    OrgStats,
    RenderDocument,
    RenderJob,
    RenderJobStatus,
    Template,
    TemplatePage,
    TemplateVersion,
    TemplateVersionPage,
    ValidationResponse,
)
from pagr._generated.parameters import DocumentFilter, TemplateFilter, TemplateVersionFilter
from pagr._http.clock import Clock
from pagr._http.config import ClientConfig as _ClientConfig
from pagr._http.request import send_request as _send_request
from pagr._http.response_info import ResponseEvent
from pagr._http.retry import RetryEvent
from pagr._http.session import Session as _Session
from pagr._operations.rendering import (
    enqueue_batch_render as _enqueue_batch_render,
    render as _render,
    render_batch as _render_batch,
    render_pdf as _render_pdf,
    validate as _validate,
)
from pagr._operations.service import get_status as _get_status, get_version as _get_version
from pagr._operations.templates import (
    get_preview_image_url as _get_preview_image_url,
    get_template_version as _get_template_version,
    update_document_name_template as _update_document_name_template,
)
from pagr._redaction import (
    clear_frames_on_error as _clear_frames_on_error,
    hide_password as _hide_password,
)
from pagr._results.narrowing import (
    PdfRenderResult,
    RenderResult,
    StoredBatchRenderResult,
    StoredRenderResult,
)
from pagr._results.renders import BatchRenderResult
from pagr._serialization.documents import Document, Documents, Rows
from pagr._serialization.model import UNSET, Unset
from pagr._transport.driver import Driver as _Driver
lazy from pagr._operations.downloads import (
    save_document as _save_document,
    stream_document as _stream_document,
)
lazy from pagr._operations.jobs import wait_for_job as _wait_for_job
lazy from pagr._operations.paging import paginate as _paginate
lazy from pagr._pay_once.bulk.render_many import render_many as _render_many
lazy from pagr._pay_once.bulk.report import RunEntry, RunReport
lazy from pagr._pay_once.enable_token import enable_idempotency_token as _enable_idempotency_token
lazy from pagr._pay_once.identity.keys import Key
lazy from pagr._pay_once.inspection.audit import audit as _audit
lazy from pagr._pay_once.inspection.entries import JournalEntry, iter_journal as _iter_journal
lazy from pagr._pay_once.inspection.findings import Audit
lazy from pagr._pay_once.inspection.plan import plan_many as _plan_many
lazy from pagr._pay_once.inspection.run_plan import RunPlan
lazy from pagr._pay_once.reconcile import Reconciliation, reconcile as _reconcile
lazy from pagr._pay_once.recovery.waits import RunWait
lazy from pagr._pay_once.render_once import render_once as _render_once
lazy from pagr._pay_once.settle import settle as _settle
lazy from pagr._storage.locations import Location, StrPath


class PagrApiClient:
    """The sync client. Create one, share it between threads, and close it when you are done.

    Protocol failures raise a `PagrError`. Business outcomes are results whose `ok` is false.

    Args:
        api_key: None reads `PAGR_API_KEY`.
        base_url: None reads `PAGR_BASE_URL`, and then defaults to the hosted API.
        timeout: The total seconds for one attempt. None is 30, and for a render, `render_budget` plus a
            quarter for each document.
        max_retries: How many times a GET is retried after a transient failure. A write never is.
        render_budget: The seconds that the server allows itself for one document.
        max_connections: How many requests may be in flight. Further requests are queued.
        transport: An httpx transport to use instead of the SDK's own. It is closed with the client.
        verify: A CA file or directory, an `ssl.SSLContext`, or False to trust any certificate.
        proxy: A proxy's URL. None reads `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`.
            An empty string means no proxy.
        headers: Extra headers for every request, such as a gateway's token. They cannot replace
            `Authorization`, `Host`, or the headers that describe the content.
        on_retry: Called with a `RetryEvent` for every retry of a GET, and for its final failure.
        on_response: Called with a `ResponseEvent` for every attempt. If it raises, that is logged.
        error_codes: More entries for `ERROR_CODES`. A permanent code is never retried.
        clock: For tests: a `Clock` that skips the waits.
    """

    def __init__(
        self,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float | None = None,
        max_retries: int = 2,
        *,
        render_budget: float = 60.0,
        max_connections: int = 100,
        transport: httpx.BaseTransport | None = None,
        verify: bool | StrPath | ssl.SSLContext = True,
        proxy: str | None = None,
        headers: Mapping[str, str] | None = None,
        on_retry: Callable[[RetryEvent], object] | None = None,
        on_response: Callable[[ResponseEvent], object] | None = None,
        error_codes: Mapping[str, Literal["permanent", "transient"]] | None = None,
        clock: Clock | None = None,
    ) -> None:
        config = _ClientConfig(
            api_key=api_key,
            base_url=base_url,
            timeout=timeout,
            max_retries=max_retries,
            render_budget=render_budget,
            max_connections=max_connections,
            transport=transport,
            verify=verify,
            proxy=proxy,
            headers=headers,
            on_retry=on_retry,
            on_response=on_response,
            error_codes=error_codes,
            clock=clock,
        )
        # Error reporters send each frame's variables. The URL may be a misplaced key.
        del api_key, base_url, proxy, headers
        self.__setstate__(config)

    def __getstate__(self) -> _ClientConfig:
        """A pickled or copied client has the same settings, and its own connections."""
        return self._session.export_config()

    def __setstate__(self, config: _ClientConfig) -> None:
        with _clear_frames_on_error():
            self._session = _Session(config)
            self._driver = _Driver(self._session)

    def __repr__(self) -> str:
        return f"<pagr.PagrApiClient {self._session.scope}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    if not TYPE_CHECKING:

        def __aenter__(self, *exception):
            raise TypeError("this client is sync: for `async with`, use pagr_async.PagrApiClient")

        __aexit__ = __aenter__

    def close(self) -> None:
        """Close the connections. Requests in flight finish, and later calls raise.

        On a view from `with_options` this does nothing: the connections belong to the client.
        """
        if self._session.parent is None:
            self._driver.close()

    def with_options(
        self,
        *,
        timeout: float | None = None,
        headers: Mapping[str, str] | None = None,
        api_key: str | Unset = UNSET,
    ) -> Self:
        """Return a view of this client with other options. It is cheap, and needs no closing.

        The view shares the client's connections, hooks and retry policy.

        Args:
            timeout: Replaces the client's `timeout`.
            headers: Added to the client's `headers`, replacing any of the same name.
            api_key: The view's own key, of any environment. If it is omitted, the view uses the
                client's current key. None raises `PagrValueError`, so that a tenant without a key
                is never served with the client's.
        """
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        try:
            with _clear_frames_on_error():
                view._session = self._session.create_view(timeout=timeout, headers=headers)
                if api_key is not UNSET:
                    view._session.set_api_key(api_key)
        finally:
            del headers, api_key
        return view

    def set_api_key(self, value: str) -> None:
        """Use another key from the next request on. A malformed key raises `PagrValueError`."""
        try:
            with _clear_frames_on_error():
                self._session.set_api_key(value)
        finally:
            del value

    def audit(self, journal: StrPath, *, timeout: float | None = None) -> Audit:
        """Compare the journal's keys for this environment and base URL with the server's documents.

        This is free, and changes nothing. It lists the documents of the journal's templates,
        from two hours before the first to two hours after the last, and waits for a rate limit.
        A missing journal raises `JournalError`, another organisation's API key `NotFoundError`,
        and a journal that has only keys of another environment or base URL `PagrValueError`.

        Args:
            journal: The journal's path or URL.
            timeout: Seconds for each request.
        """
        journal = _hide_password(journal)
        return self._driver.run(_audit(self._session, journal, timeout=timeout))

    def download_document(self, document_id: UUID | str, *, timeout: float | None = None) -> bytes:
        """Fetch the PDF of a stored document.

        Responds with 410 `PdfDeleted` once retention has purged the file.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            document_id: The id of the stored document.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.download_document.build_request(document_id=document_id)
        return self._driver.run(_send_request(self._session, _call, timeout))

    def enable_idempotency_token(
        self,
        template_id: UUID | str,
        version: int | Literal["latest"] | None = None,
        *,
        timeout: float | None = None,
    ) -> TemplateVersion:
        """Append `{{IdempotencyToken}}` to a version's name pattern, unless it is there. This is free.

        `render_once` and `render_many` can then prove which document is a key's, even without the
        journal. A version with no pattern gets the template's name before the token. If the server
        rejects the change, the `PagrError` says what to do.

        Args:
            template_id: The template to change.
            version: The version to change, which may be a draft. The default is the newest
                published.
            timeout: Seconds for each request.
        """
        return self._driver.run(
            _enable_idempotency_token(self._session, template_id, version, timeout=timeout)
        )

    def enqueue_batch_render(
        self,
        template_id: UUID | str,
        json_data_sets: Documents,
        callback_url: str,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: bool = True,
        timeout: float | None = None,
    ) -> RenderJob:
        """Queue a background render, which is charged as it runs. Follow it with `wait_for_job`.

        The job's events are POSTed to `callback_url`. A full queue raises an `ApiError` whose
        `retryable` is true. Other errors and arguments are as in `render`, with a 30 s default
        timeout.
        """
        return self._driver.run(
            _enqueue_batch_render(
                self._session,
                template_id,
                json_data_sets,
                callback_url,
                version=version,
                include_document=include_document,
                language=language,
                persist=persist,
                timeout=timeout,
            )
        )

    def get_document(
        self, document_id: UUID | str, *, timeout: float | None = None
    ) -> RenderDocument:
        """Fetch the record of a stored document.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            document_id: The id of the stored document.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_document.build_request(document_id=document_id)
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_documents(
        self,
        *,
        skip: int | None = None,
        take: int | None = None,
        sort_by: Literal[
            "renderedAt",
            "rendered_at",
            "documentName",
            "document_name",
            "versionNumber",
            "version_number",
            "fileSizeBytes",
            "file_size_bytes",
            "pageCount",
            "page_count",
            "renderDuration",
            "render_duration",
            "environment",
            "createdAt",
            "created_at",
            "updatedAt",
            "updated_at",
        ]
        | None = None,
        sort_direction: Literal["asc", "desc"] | None = None,
        filters: Iterable[DocumentFilter] | None = None,
        search: str | None = None,
        timeout: float | None = None,
    ) -> DocumentPage:
        """List stored documents.

        Only renders made with `persist=true` are stored.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            skip: The number of records to skip. The server's default is 0.
            take: Records per page. The server clamps it to between 1 and 200. The server's
                default is 25.
            sort_by: The field to sort by. The server's default is renderedAt.
            sort_direction: The direction of the sort. The order of ties is not specified. The
                server's default is asc.
            filters: Conditions that every record must meet.
            search: Text to search for.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_documents.build_request(
            skip=skip,
            take=take,
            sort_by=sort_by,
            sort_direction=sort_direction,
            filters=filters,
            search=search,
        )
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_fonts(self, *, timeout: float | None = None) -> list[str]:
        """List the font families that templates can use.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_fonts.build_request()
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_job_status(
        self, job_id: UUID | str, *, timeout: float | None = None
    ) -> RenderJobStatus:
        """Fetch the state of a background render.

        This is the source of truth about a job: webhooks can be lost, repeated or reordered.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            job_id: The id of the job.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_job_status.build_request(job_id=job_id)
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_org_stats(self, *, timeout: float | None = None) -> OrgStats:
        """Fetch the organisation's plan and its usage in this period.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_org_stats.build_request()
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_preview_image_url(
        self, template_id: UUID | str, version_number: int, *, timeout: float | None = None
    ) -> str | None:
        """Return the URL of a version's preview image, or None if it has none. This is free.

        A template or version that does not exist raises `NotFoundError`.
        """
        return self._driver.run(
            _get_preview_image_url(self._session, template_id, version_number, timeout=timeout)
        )

    def get_status(self, *, timeout: float | None = None) -> Literal[True]:
        """Return True if the service is healthy, or else raise a `PagrError`. This is free."""
        return self._driver.run(_get_status(self._session, timeout=timeout))

    def get_template(self, template_id: UUID | str, *, timeout: float | None = None) -> Template:
        """Fetch one template.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            template_id: The id of the template.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_template.build_request(template_id=template_id)
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_template_version(
        self,
        template_id: UUID | str,
        version: int | Literal["latest"] | None = None,
        *,
        timeout: float | None = None,
    ) -> TemplateVersion:
        """Fetch a version of a template: by default the newest published. This is free.

        A template that has only drafts raises `NotFoundError` with the code `NoPublishedVersion`.
        """
        return self._driver.run(
            _get_template_version(self._session, template_id, version, timeout=timeout)
        )

    def get_template_versions(
        self,
        template_id: UUID | str,
        *,
        skip: int | None = None,
        take: int | None = None,
        sort_by: Literal[
            "versionNumber",
            "version_number",
            "publishedAt",
            "published_at",
            "createdAt",
            "created_at",
            "updatedAt",
            "updated_at",
        ]
        | None = None,
        sort_direction: Literal["asc", "desc"] | None = None,
        filters: Iterable[TemplateVersionFilter] | None = None,
        search: str | None = None,
        timeout: float | None = None,
    ) -> TemplateVersionPage:
        """List a template's versions, drafts included.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            template_id: The id of the template.
            skip: The number of records to skip. The server's default is 0.
            take: Records per page. The server clamps it to between 1 and 200. The server's
                default is 25.
            sort_by: The field to sort by. The server's default is versionNumber.
            sort_direction: The direction of the sort. The order of ties is not specified. The
                server's default is asc.
            filters: Conditions that every record must meet.
            search: Text to search for.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_template_versions.build_request(
            template_id=template_id,
            skip=skip,
            take=take,
            sort_by=sort_by,
            sort_direction=sort_direction,
            filters=filters,
            search=search,
        )
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_templates(
        self,
        project_id: UUID | str | None = None,
        *,
        skip: int | None = None,
        take: int | None = None,
        sort_by: Literal["updatedAt", "updated_at", "name", "createdAt", "created_at"]
        | None = None,
        sort_direction: Literal["asc", "desc"] | None = None,
        filters: Iterable[TemplateFilter] | None = None,
        search: str | None = None,
        timeout: float | None = None,
    ) -> TemplatePage:
        """List the organisation's templates, or one project's.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            project_id: The id of the project.
            skip: The number of records to skip. The server's default is 0.
            take: Records per page. The server clamps it to between 1 and 200. The server's
                default is 25.
            sort_by: The field to sort by. The server's default is updatedAt.
            sort_direction: The direction of the sort. The order of ties is not specified. The
                server's default is asc.
            filters: Conditions that every record must meet.
            search: Text to search for.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _call = _api.get_templates.build_request(
            project_id=project_id,
            skip=skip,
            take=take,
            sort_by=sort_by,
            sort_direction=sort_direction,
            filters=filters,
            search=search,
        )
        return self._driver.run(_send_request(self._session, _call, timeout))

    def get_version(self, *, timeout: float | None = None) -> str | None:
        """Return the service's version, or None if it reports none. This is free."""
        return self._driver.run(_get_version(self._session, timeout=timeout))

    def iter_documents(
        self,
        *,
        take: int | None = None,
        sort_by: Literal[
            "renderedAt",
            "rendered_at",
            "documentName",
            "document_name",
            "versionNumber",
            "version_number",
            "fileSizeBytes",
            "file_size_bytes",
            "pageCount",
            "page_count",
            "renderDuration",
            "render_duration",
            "environment",
            "createdAt",
            "created_at",
            "updatedAt",
            "updated_at",
        ]
        | None = None,
        sort_direction: Literal["asc", "desc"] | None = None,
        filters: Iterable[DocumentFilter] | None = None,
        search: str | None = None,
        timeout: float | None = None,
    ) -> Iterator[RenderDocument]:
        """Iterate over all records of `get_documents`, fetching each page when it is needed.

        A record that exists throughout the iteration is yielded exactly once.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            take: The page size, 200 by default. It is not a limit.
            sort_by: The field to sort by. The server's default is renderedAt.
            sort_direction: The direction of the sort. The order of ties is not specified. The
                server's default is asc.
            filters: Conditions that every record must meet.
            search: Text to search for.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _arguments = {
            "take": take,
            "sort_by": sort_by,
            "sort_direction": sort_direction,
            "filters": filters,
            "search": search,
        }
        return self._driver.iterate(
            _paginate(
                self._session,
                _api.get_documents.build_request,
                _api.get_documents.LIST_SPEC,
                arguments=_arguments,
                timeout=timeout,
            )
        )

    def iter_journal(
        self,
        journal: StrPath,
        *,
        status: Literal["rendered", "waiting", "uncertain", "open"] | None = None,
        timeout: float | None = None,
    ) -> Iterator[JournalEntry]:
        """Iterate over the journal's keys for this client's environment and base URL, sorted by key.

        This is free, and changes nothing. Only the candidates of uncertain keys take requests,
        and if those fail, the keys are still listed. A missing or damaged journal raises
        `JournalError`.

        Args:
            journal: The journal's path or URL.
            status: List only the keys with this status.
            timeout: Seconds for each request.
        """
        journal = _hide_password(journal)
        return self._driver.iterate(
            _iter_journal(self._session, journal, status=status, timeout=timeout)
        )

    def iter_template_versions(
        self,
        template_id: UUID | str,
        *,
        take: int | None = None,
        sort_by: Literal[
            "versionNumber",
            "version_number",
            "publishedAt",
            "published_at",
            "createdAt",
            "created_at",
            "updatedAt",
            "updated_at",
        ]
        | None = None,
        sort_direction: Literal["asc", "desc"] | None = None,
        filters: Iterable[TemplateVersionFilter] | None = None,
        search: str | None = None,
        timeout: float | None = None,
    ) -> Iterator[TemplateVersion]:
        """Iterate over all records of `get_template_versions`, fetching each page when it is needed.

        A record that exists throughout the iteration is yielded exactly once.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            template_id: The id of the template.
            take: The page size, 200 by default. It is not a limit.
            sort_by: The field to sort by. The server's default is versionNumber.
            sort_direction: The direction of the sort. The order of ties is not specified. The
                server's default is asc.
            filters: Conditions that every record must meet.
            search: Text to search for.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _arguments = {
            "template_id": template_id,
            "take": take,
            "sort_by": sort_by,
            "sort_direction": sort_direction,
            "filters": filters,
            "search": search,
        }
        return self._driver.iterate(
            _paginate(
                self._session,
                _api.get_template_versions.build_request,
                _api.get_template_versions.LIST_SPEC,
                arguments=_arguments,
                timeout=timeout,
            )
        )

    def iter_templates(
        self,
        project_id: UUID | str | None = None,
        *,
        take: int | None = None,
        sort_by: Literal["updatedAt", "updated_at", "name", "createdAt", "created_at"]
        | None = None,
        sort_direction: Literal["asc", "desc"] | None = None,
        filters: Iterable[TemplateFilter] | None = None,
        search: str | None = None,
        timeout: float | None = None,
    ) -> Iterator[Template]:
        """Iterate over all records of `get_templates`, fetching each page when it is needed.

        A record that exists throughout the iteration is yielded exactly once.

        This is free. A failure raises a `PagrError`, after retries if it is transient.

        Args:
            project_id: The id of the project.
            take: The page size, 200 by default. It is not a limit.
            sort_by: The field to sort by. The server's default is updatedAt.
            sort_direction: The direction of the sort. The order of ties is not specified. The
                server's default is asc.
            filters: Conditions that every record must meet.
            search: Text to search for.
            timeout: Seconds for each attempt. The default is the client's.
        """
        _arguments = {
            "project_id": project_id,
            "take": take,
            "sort_by": sort_by,
            "sort_direction": sort_direction,
            "filters": filters,
            "search": search,
        }
        return self._driver.iterate(
            _paginate(
                self._session,
                _api.get_templates.build_request,
                _api.get_templates.LIST_SPEC,
                arguments=_arguments,
                timeout=timeout,
            )
        )

    def plan_many[RowT: Document](
        self,
        template_id: UUID | str,
        rows: Rows[RowT],
        *,
        key: Callable[[RowT], Key],
        journal: StrPath,
        unique_names: bool = False,
        document_name: Callable[[RowT], str] | None = None,
        out_dir: StrPath | None = None,
        batch_size: int = 10,
        max_pages: int | None = None,
        version: int | Literal["latest"] | None = None,
        language: str | Callable[[RowT], str | None] | None = None,
        timeout: float | None = None,
    ) -> RunPlan:
        """Return what `render_many` would do with the same arguments, and estimate its pages.

        This is free, and changes neither the journal nor `out_dir`. New rows are sent to
        `validate` in batches, and a rate limit is waited for. Bad rows go in the plan. A bad API
        key, a missing template or a damaged journal raises a `PagrError`. `rows` is read to its
        end, so the run needs a new iterator.
        """
        journal = _hide_password(journal)
        out_dir = _hide_password(out_dir)
        return self._driver.run(
            _plan_many(
                self._session,
                template_id,
                rows,
                key=key,
                journal=journal,
                unique_names=unique_names,
                document_name=document_name,
                out_dir=out_dir,
                batch_size=batch_size,
                max_pages=max_pages,
                version=version,
                language=language,
                timeout=timeout,
            )
        )

    def reconcile(
        self,
        error: PagrError,
        *,
        json_data: Document | Documents | None = None,
        unique_names: bool = False,
        document_name: str | Iterable[str] | None = None,
        wait: bool = True,
    ) -> Reconciliation:
        """Determine whether a render that raised `error` was applied regardless. This is free.

        The status is `absent` once the server must have finished, if this client accounts for every
        document of that time. A plain render has no idempotency token, so `landed` needs
        `unique_names=True`. Anything else, a failed poll included, is `unknown`, with the reason.
        `render_once` can prove more.

        Args:
            error: What the render raised.
            json_data: What was sent: the document, or all the documents of a batch. The expected
                names come from it and the template's name pattern.
            unique_names: Declares that no two requests to this template give the same name.
            document_name: The expected name, or one for each document of a batch. It is used
                only where the pattern and `json_data` do not give the whole name.
            wait: Poll while something can still be proven, for up to `render_budget` plus a
                quarter for each document. If false, poll once.
        """
        return self._driver.run(
            _reconcile(
                self._session,
                error,
                json_data=json_data,
                unique_names=unique_names,
                document_name=document_name,
                wait=wait,
            )
        )

    @overload
    def render(
        self,
        template_id: UUID | str,
        json_data: Document,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: Literal[True] = True,
        timeout: float | None = None,
    ) -> StoredRenderResult: ...
    @overload
    def render(
        self,
        template_id: UUID | str,
        json_data: Document,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: bool,
        timeout: float | None = None,
    ) -> RenderResult: ...
    def render(
        self,
        template_id: UUID | str,
        json_data: Document,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: bool = True,
        timeout: float | None = None,
    ) -> RenderResult:
        """Render one document. With a production key this is charged per page.

        Rejected data and an empty balance are a result whose `ok` is false. A protocol failure
        raises a `PagrError` and is never retried. If its `may_have_applied` is true, the
        document may have been charged. Use `render_once` for a render that is safe to retry.

        Args:
            template_id: The template to render.
            json_data: A mapping, JSON text or bytes, or an object with named fields.
            version: The template version. The default is the newest published.
            include_document: Send the PDF inline, for `to_bytes()` and `save()`.
            language: Which of the template's translations to use.
            persist: Store the document. If false, the PDF is always returned inline.
            timeout: The total seconds for the call. The default is the client's, or else
                `render_budget` plus a quarter.
        """
        return self._driver.run(
            _render(
                self._session,
                template_id,
                json_data,
                version=version,
                include_document=include_document,
                language=language,
                persist=persist,
                timeout=timeout,
            )
        )

    @overload
    def render_batch(
        self,
        template_id: UUID | str,
        json_data_sets: Documents,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: Literal[True] = True,
        timeout: float | None = None,
    ) -> StoredBatchRenderResult: ...
    @overload
    def render_batch(
        self,
        template_id: UUID | str,
        json_data_sets: Documents,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: bool,
        timeout: float | None = None,
    ) -> BatchRenderResult: ...
    def render_batch(
        self,
        template_id: UUID | str,
        json_data_sets: Documents,
        *,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        persist: bool = True,
        timeout: float | None = None,
    ) -> BatchRenderResult:
        """Render several documents in one request. Each rendered document is charged.

        `json_data_sets` is an iterable of documents, or a DataFrame. Test keys accept 10 at
        most. A partly rendered batch is a result whose `ok` is false, and its rendered documents
        are charged. Errors and arguments are as in `render`. The default timeout is that of
        `render` for each document.
        """
        return self._driver.run(
            _render_batch(
                self._session,
                template_id,
                json_data_sets,
                version=version,
                include_document=include_document,
                language=language,
                persist=persist,
                timeout=timeout,
            )
        )

    def render_many[RowT: Document](
        self,
        template_id: UUID | str,
        rows: Rows[RowT],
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
    ) -> RunReport:
        """Render a document for each row, and pay for each once, however often the run is restarted.

        Bad rows, an empty balance and what cannot be decided go in the report. A bad API key, a
        missing template or a disk that cannot be written raises a `PagrError`, whose `report`
        has the rows so far. After any interruption, the same call continues. Several processes
        can share one run.

        Args:
            template_id: The template to render.
            rows: The documents, or a DataFrame. The async client also takes an async iterable.
                They are read as they are needed.
            key: Returns what identifies a row, such as its invoice number.
            journal: The path of a SQLite file, or a `postgresql://` URL. It is set up on first use.
            unique_names: As for `render_once`.
            document_name: With `unique_names`, returns a row's name if the pattern has a date or a
                decimal.
            out_dir: A directory or an fsspec URL in which to save each PDF, named after its key. A
                missing file is downloaded again, and a changed one is kept.
            batch_size: The most rows in a request. With a test key it is at most 10.
            concurrency: Requests in flight at once.
            max_pages: No request starts unless the pages that this call has been charged, has in
                flight and has in doubt leave room for it, at the largest page count so far. The
                remaining rows are pending.
            should_stop: Polled several times a second. Once it returns true, the requests in
                flight are finished and recorded, and the report is returned.
            on_progress: Called once for each row, with its entry.
            on_wait: Called when the run begins to wait, or the number of waiting rows changes.
            version: The template version. The default is the newest published when the call
                reaches its first new row. A key that was sent keeps its version.
            language: One code, or a function that returns a row's.
            timeout: Seconds for each request, not for the whole run.
        """
        journal = _hide_password(journal)
        out_dir = _hide_password(out_dir)
        return self._driver.run(
            _render_many(
                self._session,
                template_id,
                rows,
                key=key,
                journal=journal,
                unique_names=unique_names,
                document_name=document_name,
                out_dir=out_dir,
                batch_size=batch_size,
                concurrency=concurrency,
                max_pages=max_pages,
                should_stop=should_stop,
                on_progress=on_progress,
                on_wait=on_wait,
                version=version,
                language=language,
                timeout=timeout,
            )
        )

    def render_once(
        self,
        template_id: UUID | str,
        json_data: Document,
        *,
        key: Key,
        journal: StrPath,
        wait: bool = True,
        unique_names: bool = False,
        document_name: str | None = None,
        version: int | Literal["latest"] | None = None,
        include_document: bool = False,
        language: str | None = None,
        timeout: float | None = None,
    ) -> StoredRenderResult:
        """Render one document, and pay for it once however often this is called with its key.

        A repeat returns the stored document for free, or a result that is not ok if the server
        has purged its PDF. After a lost response it polls the document list, and sends again
        only once the document is proven absent. If it cannot tell, it raises
        `UncertainRenderError`, which is rare after `enable_idempotency_token`. The same key with
        other data raises `KeyConflictError`, unless the earlier request was rejected. After any
        error, calling it again is safe.

        Args:
            template_id: The template to render.
            json_data: The document, as for `render`.
            key: What identifies this document, such as its invoice number.
            journal: The path of a SQLite file, or a `postgresql://` URL. It is set up on first use.
            wait: If false, never sleep: raise `RenderPendingError`, whose `retry_after` says
                when to call again.
            unique_names: Declares that no two requests to this template, previews and
                corrections included, give the same name. Without a token, a lost document is
                then found by name.
            document_name: With `unique_names`, the name, if the pattern has a date or a decimal.
            version: As for `render`.
            include_document: As for `render`. A repeat downloads the PDF.
            language: As for `render`.
            timeout: Seconds for each request, not for the whole call.
        """
        journal = _hide_password(journal)
        return self._driver.run(
            _render_once(
                self._session,
                template_id,
                json_data,
                key=key,
                journal=journal,
                wait=wait,
                unique_names=unique_names,
                document_name=document_name,
                version=version,
                include_document=include_document,
                language=language,
                timeout=timeout,
            )
        )

    def render_pdf(
        self,
        template_id: UUID | str,
        json_data: Document,
        *,
        version: int | Literal["latest"] | None = None,
        language: str | None = None,
        persist: bool = True,
        timeout: float | None = None,
    ) -> PdfRenderResult:
        """Render one document and get the PDF itself. Cost, errors and arguments are as in `render`."""
        return self._driver.run(
            _render_pdf(
                self._session,
                template_id,
                json_data,
                version=version,
                language=language,
                persist=persist,
                timeout=timeout,
            )
        )

    def save_document(
        self, document_id: UUID | str, path: StrPath, *, timeout: float | None = None
    ) -> Location:
        """Save a stored PDF in constant memory, and return its location. This is free.

        The write is atomic. `path` is a file, a directory or a URL, as in a document's `save`.
        `timeout` is an idle timeout, not a total one. A purged file raises an `ApiError` with
        the code `PdfDeleted`, and a location that cannot be written raises `PagrFileError`.
        """
        path = _hide_password(path)
        return self._driver.run(_save_document(self._session, document_id, path, timeout=timeout))

    def settle(self, *, key: Key, journal: StrPath, document_id: UUID | str | None) -> None:
        """Decide an uncertain key, or correct a decision of the list or of `settle`. This is free.

        The key's earlier document and its other candidates are never found for it again. Raises
        `PagrValueError` if the key is in flight, if the server's own response had its document,
        or if the document belongs to another key, template or environment.

        Args:
            key: The key to decide.
            journal: The journal's path or URL.
            document_id: The stored document that is this key's. None means that there is none,
                and lets the next call render it, and pay.
        """
        journal = _hide_password(journal)
        return self._driver.run(
            _settle(self._session, key=key, journal=journal, document_id=document_id)
        )

    def stream_document(
        self, document_id: UUID | str, *, timeout: float | None = None
    ) -> Iterator[bytes]:
        """Yield a stored PDF in chunks, in constant memory, for a streaming response. This is free.

        The request is sent when the first chunk is requested. That raises `NotFoundError`, an
        `ApiError` with the code `PdfDeleted`, or `PagrDecodeError` if the response is not a PDF, so
        read the first chunk before you start your own response. If the download fails later, the
        iterator raises, and does not retry. Closing or discarding the iterator releases its
        connection. `timeout` is an idle timeout, not a total one.
        """
        return self._driver.iterate(_stream_document(self._session, document_id, timeout=timeout))

    def update_document_name_template(
        self,
        template_id: UUID | str,
        version_number: int,
        document_name_template: str | None,
        *,
        timeout: float | None = None,
    ) -> TemplateVersion:
        """Set the pattern that names a version's documents, or clear it with None. This is free.

        A failure raises a `PagrError` and is never retried.
        """
        return self._driver.run(
            _update_document_name_template(
                self._session, template_id, version_number, document_name_template, timeout=timeout
            )
        )

    def validate(
        self,
        template_id: UUID | str,
        json_data: Document | Documents,
        *,
        version: int | Literal["latest"] | None = None,
        timeout: float | None = None,
    ) -> ValidationResponse:
        """Check one document, a list of them or a JSON array against a template. This is free.

        Data that fails is a result whose `ok` is false. A protocol failure raises a `PagrError`.
        """
        return self._driver.run(
            _validate(self._session, template_id, json_data, version=version, timeout=timeout)
        )

    def wait_for_job(
        self,
        job_id: UUID | str,
        *,
        poll_interval: float = 2.0,
        timeout: float | None = None,
        on_progress: Callable[[RenderJobStatus], object] | None = None,
    ) -> RenderJobStatus:
        """Poll a job until it ends. This is free. A job that fails is a result whose `ok` is false.

        After a 429 or a temporary outage it keeps polling, more slowly. At the deadline it raises
        `JobTimeoutError`, even in the middle of a poll.

        Args:
            job_id: The job to wait for.
            poll_interval: Seconds between polls.
            timeout: The total seconds to wait. None is 300, and `math.inf` is no limit.
            on_progress: Called with the status from every poll.
        """
        return self._driver.run(
            _wait_for_job(
                self._session,
                job_id,
                poll_interval=poll_interval,
                timeout=timeout,
                on_progress=on_progress,
            )
        )
