from django.conf import settings
from django.core.files.base import ContentFile
from django.tasks import task

import pagr

from .journal import get_journal_location
from .models import Invoice

client = pagr.PagrApiClient()


@task
def render_invoice(invoice_id: int) -> str:
    """Render the invoice into its `pdf` field. Running this again is never charged again."""
    invoice = Invoice.objects.get(pk=invoice_id)
    if not invoice.pdf:
        result = client.render_once(
            settings.PAGR_TEMPLATE_ID,
            invoice.build_document(),
            key=invoice.number,
            journal=get_journal_location(),
            include_document=True,
        )
        content = ContentFile(result.raise_if_failed().document.to_bytes())
        invoice.pdf.save(f"{invoice.pk}.pdf", content, save=False)
        invoice.save(update_fields=["pdf"])
    return str(invoice.pdf.name)
