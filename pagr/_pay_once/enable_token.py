"""Adds the idempotency token to a template's name pattern."""

import re
from typing import Literal
from uuid import UUID

from pagr._errors import PagrDecodeError, PagrError
from pagr._generated import api
from pagr._generated.models import TemplateVersion
from pagr._http.effects import Flow
from pagr._http.session import Session
from pagr._operations.templates import get_template_version, update_document_name_template
from pagr._pay_once.identity.idempotency_token import PLACEHOLDER
from pagr._pay_once.identity.names import has_token_placeholder
from pagr._pay_once.server import ServerReader

# The API does not say with which status a published version rejects a change.
_REJECTION_STATUSES = (400, 403, 405, 409, 422, 423)


def enable_idempotency_token(
    session: Session,
    template_id: UUID | str,
    version: int | Literal["latest"] | None = None,
    *,
    timeout: float | None = None,
) -> Flow[TemplateVersion]:
    """Append `{{IdempotencyToken}}` to a version's name pattern, unless it is there. This is free.

    `render_once` and `render_many` can then prove which document is a key's, even without the
    journal. A version with no pattern gets the template's name before the token. If the server
    rejects the change, the `PagrError` says what to do.

    Args:
        template_id: The template to change.
        version: The version to change, which may be a draft. The default is the newest published.
        timeout: Seconds for each request.
    """
    server = ServerReader(session, timeout)
    current = yield from get_template_version(session, template_id, version, timeout=timeout)
    pattern, number = current.document_name_template or "", current.version_number
    if not has_token_placeholder(pattern):
        if not pattern.strip():
            template = yield from server.send_request(api.get_template.build_request(template_id))
            pattern = re.sub(r"[{}]", "", template.name)
        try:
            current = yield from update_document_name_template(
                session, template_id, number, pattern.rstrip() + PLACEHOLDER, timeout=timeout
            )
        except PagrError as error:
            if current.published_at and error.status_code in _REJECTION_STATUSES:
                error.message = (
                    f"{error.message.rstrip('.')}. Version {number} is published, and may be "
                    "locked. Create a draft in Pagr, enable the token with its version number, "
                    f"or add {PLACEHOLDER} to the end of its document name, and publish it."
                )
                error.args = (error.message,)
            raise
    server.clear_pattern_cache()
    if not has_token_placeholder(current.document_name_template):
        raise PagrDecodeError(
            f"the server accepted the change, but the name pattern of version {number} still lacks "
            f"{PLACEHOLDER}"
        )
    return current
