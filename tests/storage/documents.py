"""Rendered documents to save."""

import base64

import pagr
from tests.samples import ID, PDF, build_document


def build_inline_json(name, content=PDF, index=0):
    return build_document(
        index, documentName=name, documentBase64=base64.b64encode(content).decode()
    )


def build_rendered_document(name, content=PDF):
    event = {"jobId": ID, "processed": 1, "requestedCount": 1, "documentIndex": 0}
    return pagr.parse_callback(event | {"document": build_inline_json(name, content)}).document
