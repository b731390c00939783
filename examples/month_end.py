"""Renders a month's invoices from a program. Stop it at any time, and run it again to resume.

    python -m pagr.testing --port 8000 &
    export PAGR_BASE_URL=http://127.0.0.1:8000 PAGR_API_KEY=pagr_prod_sandbox
    python examples/month_end.py

It needs tqdm. For invoices in a spreadsheet, such as examples/invoices.csv, use `pagr run`.
"""

import os
import signal
import sys

from tqdm import tqdm

import pagr
from pagr.testing import INVOICE_ID, sample_invoice

base_url = os.environ.get("PAGR_BASE_URL") or sys.exit("set PAGR_BASE_URL to the sandbox's URL")
# In a real program, these come from a database.
invoices = [
    sample_invoice(f"2027-{n:04}") | {"Language": "de" if n % 2 else "en"} for n in range(20)
]

# On Ctrl-C or SIGTERM, the run finishes and records the requests in flight.
received_signals: list[int] = []
for signal_number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(signal_number, lambda number, frame: received_signals.append(number))

with pagr.PagrApiClient(base_url=base_url) as client, tqdm(total=len(invoices)) as progress_bar:
    report = client.render_many(
        INVOICE_ID,
        invoices,
        key=lambda invoice: invoice["Number"],
        language=lambda invoice: invoice["Language"],
        journal="month-end.db",
        out_dir="out",
        max_pages=100,
        should_stop=lambda: bool(received_signals),
        on_progress=lambda entry: progress_bar.update(),
    )
report.write_csv("month-end.csv")
print(report)
sys.exit(0 if report.ok else 1)
