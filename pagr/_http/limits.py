"""Size limits for decompressed response bodies. docs/errors.md lists them."""

from typing import Any

import msgspec

from pagr._serialization.call import Call
from pagr._serialization.documents import extract_documents

MIB = 1024 * 1024

# A longer error body is truncated, and its status is still mapped to an error.
MAX_ERROR_BYTES = 64 * 1024
# A business outcome under an error status can list many issues.
MAX_OUTCOME_BYTES = 8 * MIB
# The limit of a 2xx response, unless `compute_success_limit` allows more.
MAX_SUCCESS_BYTES = 128 * MIB
# The limit of a response that is not held in memory.
MAX_STREAMED_BYTES = 4096 * MIB

_FIRST_DOCUMENT_BYTES = 256 * MIB
_EXTRA_DOCUMENT_BYTES = 32 * MIB


def compute_success_limit(call: Call[Any]) -> int:
    """Return the limit for `call`. This parses the request, so call it only for a large body."""
    request = call.body or b""
    try:
        document_count = len(extract_documents(request))
    except msgspec.DecodeError:
        return _FIRST_DOCUMENT_BYTES if "pdf" in call.route.accept else MAX_SUCCESS_BYTES
    # Images in the data come back in the PDFs. Rejecting a valid response loses paid documents.
    return _FIRST_DOCUMENT_BYTES + _EXTRA_DOCUMENT_BYTES * (document_count - 1) + 4 * len(request)
