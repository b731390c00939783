"""The template methods whose arguments or results differ from the API's own."""

from typing import Literal
from uuid import UUID

from pagr._errors import NotFoundError
from pagr._generated import api
from pagr._generated.constants import ErrorCode
from pagr._generated.models import DocumentNameTemplateUpdate, TemplateVersion
from pagr._http.effects import Flow
from pagr._http.error_mapping import has_error_code
from pagr._http.request import send_request
from pagr._http.session import Session
from pagr._serialization import parameters


def get_template_version(
    session: Session,
    template_id: UUID | str,
    version: int | Literal["latest"] | None = None,
    *,
    timeout: float | None = None,
) -> Flow[TemplateVersion]:
    """Fetch a version of a template: by default the newest published. This is free.

    A template that has only drafts raises `NotFoundError` with the code `NoPublishedVersion`.
    """
    call = api.get_template_version.build_request(template_id, parse_version(version))
    return send_request(session, call, timeout)


def update_document_name_template(
    session: Session,
    template_id: UUID | str,
    version_number: int,
    document_name_template: str | None,
    *,
    timeout: float | None = None,
) -> Flow[TemplateVersion]:
    """Set the pattern that names a version's documents, or clear it with None. This is free.

    A failure raises a `PagrError` and is never retried.
    """
    if document_name_template is not None:
        parameters.validate_text("document_name_template", document_name_template)
    body = DocumentNameTemplateUpdate(document_name_template=document_name_template)
    call = api.update_document_name_template.build_request(template_id, version_number, body=body)
    return send_request(session, call, timeout)


def get_preview_image_url(
    session: Session, template_id: UUID | str, version_number: int, *, timeout: float | None = None
) -> Flow[str | None]:
    """Return the URL of a version's preview image, or None if it has none. This is free.

    A template or version that does not exist raises `NotFoundError`.
    """
    call = api.get_preview_image.build_request(template_id, version_number)
    try:
        image = yield from send_request(session, call, timeout)
    except NotFoundError as error:
        if has_error_code(error, ErrorCode.IMAGE_NOT_FOUND):
            return None
        raise
    return image.url or None


def parse_version(version: int | str | None) -> int | None:
    if version is None or (isinstance(version, str) and version.strip().lower() == "latest"):
        return None
    return int(parameters.format_integer("version", version))
