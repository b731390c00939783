"""Valid response bodies, and one call of each client method, for parametrized tests."""

import uuid

from pagr.testing import INVOICE_ID, sample_invoice

ID = "3f2504e0-4f89-11d3-9a0c-0305e82c3301"
PDF = b"%PDF-1.7\nsample\n%%EOF\n"
CALLBACK = "https://callbacks.invalid/pagr"


def build_document(index=0, **changes):
    return {
        "id": str(uuid.UUID(int=(index or 0) + 1000)),
        "documentName": f"Invoice-{index}",
        "templateId": str(INVOICE_ID),
        "versionNumber": 1,
        "environment": "production",
        "fileSizeBytes": 10,
        "pageCount": 1,
        "renderedAt": "2027-01-31T10:00:00.1234567Z",
        "renderDuration": 12.5,
        "documentType": "Invoice",
        "documentIndex": index,
    } | changes


def build_issue(severity="Warning", index=0, **changes):
    return {"type": "MissingBinding", "severity": severity, "documentIndex": index} | changes


def build_envelope(*documents, status="ok", **changes):
    return {"status": status, "documents": list(documents)} | changes


def build_invoices(count, start=0):
    return [sample_invoice(str(number)) for number in range(start, start + count)]


KEYS = {
    "key": lambda row: row["Number"],
    "document_name": lambda row: f"Invoice-{row['Number']}",
}

WRITES = {
    "render": lambda client, _=ID: client.render(INVOICE_ID, sample_invoice()),
    "render_pdf": lambda client, _=ID: client.render_pdf(INVOICE_ID, sample_invoice()),
    "render_batch": lambda client, _=ID: client.render_batch(INVOICE_ID, build_invoices(2)),
    "enqueue": lambda client, _=ID: client.enqueue_batch_render(
        INVOICE_ID, build_invoices(1), CALLBACK
    ),
    "rename": lambda client, _=ID: client.update_document_name_template(
        INVOICE_ID, 1, "X-{{Number}}"
    ),
}
VALIDATE = {"validate": lambda client, _=ID: client.validate(INVOICE_ID, sample_invoice())}
READS = {
    "get_templates": lambda client, _=ID: client.get_templates(),
    "get_template": lambda client, _=ID: client.get_template(INVOICE_ID),
    "get_template_versions": lambda client, _=ID: client.get_template_versions(INVOICE_ID),
    "get_template_version": lambda client, _=ID: client.get_template_version(INVOICE_ID),
    "get_preview_image_url": lambda client, _=ID: client.get_preview_image_url(INVOICE_ID, 1),
    "get_job_status": lambda client, resource_id=ID: client.get_job_status(resource_id),
    "get_documents": lambda client, _=ID: client.get_documents(),
    "iter_documents": lambda client, _=ID: list(client.iter_documents()),
    "get_document": lambda client, resource_id=ID: client.get_document(resource_id),
    "download_document": lambda client, resource_id=ID: client.download_document(resource_id),
    "get_fonts": lambda client, _=ID: client.get_fonts(),
    "get_org_stats": lambda client, _=ID: client.get_org_stats(),
    "get_status": lambda client, _=ID: client.get_status(),
    "get_version": lambda client, _=ID: client.get_version(),
}
CALLS = WRITES | VALIDATE | READS


def create_stored_id(client, method):
    """Return the id of an existing job or document, if `method` needs one."""
    if method == "get_job_status":
        return WRITES["enqueue"](client).job_id
    if method in ("get_document", "download_document"):
        return WRITES["render"](client).document.id
    return ID
