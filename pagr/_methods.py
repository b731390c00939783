"""The hand-written client methods.

Each is a flow whose first parameter is the session. The generator gives both clients a real method
with the rest of its signature, and its docstring.
"""

from pagr._operations.downloads import save_document, stream_document
from pagr._operations.jobs import wait_for_job
from pagr._operations.rendering import (
    enqueue_batch_render,
    render,
    render_batch,
    render_pdf,
    validate,
)
from pagr._operations.service import get_status, get_version
from pagr._operations.templates import (
    get_preview_image_url,
    get_template_version,
    update_document_name_template,
)
from pagr._pay_once.bulk.render_many import render_many
from pagr._pay_once.enable_token import enable_idempotency_token
from pagr._pay_once.inspection.audit import audit
from pagr._pay_once.inspection.entries import iter_journal
from pagr._pay_once.inspection.plan import plan_many
from pagr._pay_once.reconcile import reconcile
from pagr._pay_once.render_once import render_once
from pagr._pay_once.settle import settle
