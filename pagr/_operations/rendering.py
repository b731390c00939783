"""Rendering, queueing and validating.

`**options` represents the render routes' other optional inputs. The generator expands them into
keywords of the client's methods, so a new one in the spec needs no change here.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Unpack, cast, overload
from uuid import UUID

import httpx

from pagr._errors import PagrValueError
from pagr._generated import api
from pagr._generated.models import (
    PdfOutcome,
    RenderEnvelope,
    RenderJob,
    RenderJobRequest,
    RenderRequest,
    ValidationRequest,
    ValidationResponse,
)
from pagr._generated.parameters import RENDER_OPTIONS, RenderOptions
from pagr._http.effects import Flow
from pagr._http.request import send_request, with_response_info
from pagr._http.session import Session
from pagr._operations.billing import send_billable_request
from pagr._operations.templates import parse_version
from pagr._results import renders
from pagr._results.narrowing import (
    PdfRenderResult,
    RenderResult,
    StoredBatchRenderResult,
    StoredRenderResult,
)
from pagr._results.renders import BatchRenderResult
from pagr._serialization import deprecation, documents, parameters
from pagr._serialization.call import Call, Option
from pagr._serialization.documents import Document, Documents


@overload
def render(
    session: Session,
    template_id: UUID | str,
    json_data: Document,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: Literal[True] = True,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[StoredRenderResult]: ...
@overload
def render(
    session: Session,
    template_id: UUID | str,
    json_data: Document,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: bool,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[RenderResult]: ...
def render(
    session: Session,
    template_id: UUID | str,
    json_data: Document,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: bool = True,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[RenderResult]:
    """Render one document. With a production key this is charged per page.

    Rejected data and an empty balance are a result whose `ok` is false. A protocol failure raises
    a `PagrError` and is never retried. If its `may_have_applied` is true, the document may have
    been charged. Use `render_once` for a render that is safe to retry.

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
    encoded = [documents.encode_document("json_data", json_data)]
    call = build_render_call(
        template_id,
        encoded,
        version=version,
        include_document=include_document,
        language=language,
        persist=persist,
        options=options,
    )
    envelope = yield from send_billable_request(
        session,
        call,
        template_id=template_id,
        version=version,
        language=language,
        count=1,
        persist=persist,
        timeout=timeout,
    )
    session.delivered_document_ids.extend([document.id for document in envelope.documents])
    return cast("RenderResult", renders.build_render_result(envelope)._with_redactions(encoded))


@overload
def render_batch(
    session: Session,
    template_id: UUID | str,
    json_data_sets: Documents,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: Literal[True] = True,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[StoredBatchRenderResult]: ...
@overload
def render_batch(
    session: Session,
    template_id: UUID | str,
    json_data_sets: Documents,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: bool,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[BatchRenderResult]: ...
def render_batch(
    session: Session,
    template_id: UUID | str,
    json_data_sets: Documents,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: bool = True,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[BatchRenderResult]:
    """Render several documents in one request. Each rendered document is charged.

    `json_data_sets` is an iterable of documents, or a DataFrame. Test keys accept 10 at most. A
    partly rendered batch is a result whose `ok` is false, and its rendered documents are
    charged. Errors and arguments are as in `render`. The default timeout is that of `render` for
    each document.
    """
    inputs, encoded = documents.encode_batch("json_data_sets", json_data_sets)
    call = build_render_call(
        template_id,
        encoded,
        version=version,
        include_document=include_document,
        language=language,
        persist=persist,
        options=options,
    )
    envelope = yield from send_billable_request(
        session,
        call,
        template_id=template_id,
        version=version,
        language=language,
        count=len(encoded),
        persist=persist,
        timeout=timeout,
    )
    session.delivered_document_ids.extend([document.id for document in envelope.documents])
    return renders.build_batch_result(envelope, inputs)._with_redactions(encoded)


def render_pdf(
    session: Session,
    template_id: UUID | str,
    json_data: Document,
    *,
    version: int | Literal["latest"] | None = None,
    language: str | None = None,
    persist: bool = True,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[PdfRenderResult]:
    """Render one document and get the PDF itself. Cost, errors and arguments are as in `render`."""
    encoded = documents.encode_document("json_data", json_data)
    keywords, fields = _split_options("render", options)
    call = api.render.build_request_pdf(
        template_id,
        parse_version(version),
        language=language,
        persist=persist,
        body=RenderRequest(
            documents=documents.embed_documents([encoded]),
            include_document=None,
            additional_properties=fields,
        ),
        **keywords,
    )
    body, response = yield from send_billable_request(
        session,
        with_response_info(call),
        template_id=template_id,
        version=version,
        language=language,
        count=1,
        persist=persist,
        timeout=timeout,
    )
    if isinstance(body, PdfOutcome):
        result = renders.build_failed_pdf_result(body)._with_redactions([encoded])
    else:
        content, headers, disposition = body
        session.delivered_document_ids.append(headers.document_id)
        result = renders.build_pdf_result(content, headers, disposition)
    result._response = response
    return cast("PdfRenderResult", result)


def enqueue_batch_render(
    session: Session,
    template_id: UUID | str,
    json_data_sets: Documents,
    callback_url: str,
    *,
    version: int | Literal["latest"] | None = None,
    include_document: bool = False,
    language: str | None = None,
    persist: bool = True,
    timeout: float | None = None,
    **options: Unpack[RenderOptions],
) -> Flow[RenderJob]:
    """Queue a background render, which is charged as it runs. Follow it with `wait_for_job`.

    The job's events are POSTed to `callback_url`. A full queue raises an `ApiError` whose
    `retryable` is true. Other errors and arguments are as in `render`, with a 30 s default timeout.
    """
    _, encoded = documents.encode_batch("json_data_sets", json_data_sets)
    keywords, fields = _split_options("enqueue_render", options)
    call = api.enqueue_render.build_request(
        template_id,
        parse_version(version),
        language=language,
        persist=persist,
        body=RenderJobRequest(
            documents=documents.embed_documents(encoded),
            include_document=_validate_flag("include_document", include_document),
            callback_url=_validate_callback_url(callback_url),
            additional_properties=fields,
        ),
        **keywords,
    )
    return (
        yield from send_billable_request(
            session,
            call,
            template_id=template_id,
            version=version,
            language=language,
            count=len(encoded),
            persist=persist,
            timeout=timeout,
            queued=True,
        )
    )


def validate(
    session: Session,
    template_id: UUID | str,
    json_data: Document | Documents,
    *,
    version: int | Literal["latest"] | None = None,
    timeout: float | None = None,
) -> Flow[ValidationResponse]:
    """Check one document, a list of them or a JSON array against a template. This is free.

    Data that fails is a result whose `ok` is false. A protocol failure raises a `PagrError`.
    """
    encoded = documents.encode_documents("json_data", json_data)
    body = ValidationRequest(documents=documents.embed_documents(encoded))
    call = api.validate.build_request(template_id, parse_version(version), body=body)
    return (yield from send_request(session, call, timeout))._with_redactions(encoded)


def build_render_call(
    template_id: UUID | str,
    encoded: list[bytes],
    *,
    version: int | str | None,
    include_document: bool,
    language: str | None,
    persist: bool,
    options: Mapping[str, Any] = frozendict(),
) -> Call[RenderEnvelope]:
    keywords, fields = _split_options("render", options)
    return api.render.build_request(
        template_id,
        parse_version(version),
        language=language,
        persist=persist,
        body=RenderRequest(
            documents=documents.embed_documents(encoded),
            include_document=_validate_flag("include_document", include_document),
            additional_properties=fields,
        ),
        **keywords,
    )


def validate_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are not None: validated, JSON-safe, and sorted by wire name."""
    provided = {
        option.wire_name: option.check(value)
        for _, option, value in _iter_provided_options("render", options)
    }
    return dict(sorted(provided.items()))


def _split_options(
    endpoint: str, options: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split `options` into keywords of the endpoint's `build_request` and fields of its body."""
    keywords, fields = {}, {}
    for name, option, value in _iter_provided_options(endpoint, options):
        validated = option.check(value)
        if keyword := option.keywords[endpoint]:
            keywords[keyword] = value
        else:
            fields[option.wire_name] = validated
            if option.deprecated:  # An endpoint warns about its own keywords.
                deprecation.warn_deprecated(f"the option {name}")
    return keywords, fields


def _iter_provided_options(
    endpoint: str, options: Mapping[str, Any]
) -> Iterator[tuple[str, Option, Any]]:
    for name, value in options.items():
        if value is not None:
            if endpoint not in RENDER_OPTIONS[name].keywords:
                raise PagrValueError(
                    f"{name} cannot be used with this method: its route has no such option"
                )
            yield name, RENDER_OPTIONS[name], value


def _validate_flag(name: str, value: bool) -> bool:
    parameters.format_boolean(name, value)
    return value


def _validate_callback_url(value: str) -> str:
    text = parameters.validate_text(
        "callback_url", str(value) if hasattr(value, "scheme") else value
    ).strip()
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.raw_host:
            return text
    except httpx.InvalidURL, ValueError:
        pass  # Not chained: the URL may hold a token.
    raise PagrValueError("callback_url must be an absolute http or https URL")
