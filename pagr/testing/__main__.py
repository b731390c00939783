"""Serve the sandbox on loopback until interrupted. The first line printed is its base URL."""

import argparse
import contextlib
import sys
import threading

from pagr.testing import INVOICE_ID, PROD_KEY, TEST_KEY, WEBHOOK_SECRET, Sandbox


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m pagr.testing", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="TCP port (default: 0, a free port)")
    parser.add_argument("--credit", type=int, help="pages for production keys (default: unlimited)")
    parser.add_argument(
        "--template",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="load a file from `pagr template export`; can be repeated",
    )
    parser.add_argument(
        "--remote-callbacks", action="store_true", help="deliver webhooks beyond loopback"
    )
    parser.add_argument(
        "--fault-rate", type=float, default=0.0, help="fraction of renders that fail, from 0 to 1"
    )
    parser.add_argument("--seed", type=int, default=0, help="random seed for --fault-rate")
    return parser


def main() -> None:
    parser = build_parser()
    options = parser.parse_args()
    if not 0 <= options.fault_rate <= 1:
        parser.error(f"--fault-rate must be from 0 to 1, got {options.fault_rate}")
    try:
        sandbox = Sandbox(
            port=options.port, credit=options.credit, remote_callbacks=options.remote_callbacks
        )
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot listen on port {options.port}: {error}")
    with sandbox, contextlib.suppress(KeyboardInterrupt):
        sandbox.faults.random(options.fault_rate, options.seed)
        try:
            template_ids = {path: sandbox.load_template(path) for path in options.template}
        except (OSError, ValueError) as error:
            parser.error(f"--template: {error}")
        print(sandbox.url)
        print(f"keys: {TEST_KEY} or {PROD_KEY} (only the prefix is checked)")
        print(f"invoice template: {INVOICE_ID}")
        for path, template_id in template_ids.items():
            print(f"template from {path}: {template_id}")
        print(f"webhook secret: {WEBHOOK_SECRET}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
