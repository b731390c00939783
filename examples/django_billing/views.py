from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

import pagr

from .models import JobDocument


@csrf_exempt  # The signature authenticates the request.
@require_POST
def receive_webhook(request: HttpRequest) -> HttpResponse:
    try:
        event = pagr.receive_webhook(request.body, request.headers, settings.PAGR_WEBHOOK_SECRET)
    except pagr.PagrSignatureError, pagr.PagrDecodeError:
        return HttpResponse(status=400)
    if isinstance(event.payload, pagr.RenderProgress):
        # An event can be delivered several times, so the write is idempotent.
        JobDocument.objects.get_or_create(
            job_id=event.payload.job_id,
            index=event.payload.document_index,
            defaults={"document_id": event.payload.document.id},
        )
    return HttpResponse(status=204)
