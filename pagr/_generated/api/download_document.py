# Generated from openapi.yaml by `make generate`. Do not edit.
"""GET /v1/documents/{documentId}/file

Fetch the PDF of a stored document.

Responds with 410 `PdfDeleted` once retention has purged the file.
"""

from uuid import UUID

from pagr._serialization import decoder as _decoder, parameters as _parameters
from pagr._serialization.call import Call, RawResponse, Route

_ROUTE = Route("GET", "/v1/documents/{documentId}/file", "application/pdf", writes=False)


def build_request(document_id: UUID | str) -> Call[bytes]:
    return Call(
        _ROUTE,
        "/v1/documents/" + _parameters.format_uuid("document_id", document_id) + "/file",
        _decode,
    )


def _decode(response: RawResponse) -> bytes:
    return _decoder.decode_pdf(response)
