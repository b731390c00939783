"""Classifies the server's error codes as permanent or transient."""

from collections.abc import Mapping
from typing import Literal

from pagr._generated.constants import ErrorCode
from pagr._serialization import parameters
from pagr._serialization.model import normalize_name

type CodeKind = Literal["permanent", "transient"]

_CODES_BY_KIND: dict[CodeKind, list[str]] = {
    "permanent": [
        ErrorCode.INVALID_API_KEY,
        ErrorCode.FORBIDDEN,
        ErrorCode.ENTITY_NOT_FOUND,
        ErrorCode.TEMPLATE_NOT_FOUND,
        ErrorCode.VERSION_NOT_FOUND,
        ErrorCode.DOCUMENT_NOT_FOUND,
        ErrorCode.NO_PUBLISHED_VERSION,
        ErrorCode.IMAGE_NOT_FOUND,
        ErrorCode.VALIDATION_ERROR,
        ErrorCode.BINDING_ERROR,
        ErrorCode.INSUFFICIENT_CREDIT,
        ErrorCode.PDF_DELETED,
        ErrorCode.PAYLOAD_TOO_LARGE,
        ErrorCode.UNAUTHORIZED,
        # The snake-case codes are those of other rendering APIs, and are not in the spec.
        "invalid_request",
        "payload_too_large",
        "unauthorized",
        "key_expired",
        "plan_required",
        "ssrf_blocked",
        "resource_load_failed",
    ],
    "transient": [
        ErrorCode.QUEUE_FULL,
        ErrorCode.RATE_LIMIT,
        "timeout",
        "renderer_unavailable",
        "storage_unavailable",
        "db_error",
    ],
}

ERROR_CODES: Mapping[str, CodeKind] = frozendict(
    {code: kind for kind, codes in _CODES_BY_KIND.items() for code in codes}
)
"""The error codes that the client knows. Extend the table with `error_codes=`."""


def build_code_table(extra_codes: Mapping[str, CodeKind] | None) -> dict[str, str]:
    """Return the kind of each code, by its normalized name."""
    if not isinstance(extra_codes, Mapping | None):
        raise parameters.build_argument_error("error_codes", "a mapping", extra_codes)
    table: dict[str, str] = {normalize_name(code): kind for code, kind in ERROR_CODES.items()}
    for code, kind in (extra_codes or {}).items():
        name = normalize_name(parameters.validate_text("a key of error_codes", code))
        table[name] = parameters.match_choice("a value of error_codes", kind, list(_CODES_BY_KIND))
    return table
