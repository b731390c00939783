"""Regenerates the SDK, and prints the report. With --check, only lists the stale files."""

import argparse
import sys
from pathlib import Path

from codegen import pipeline
from codegen.problems import SpecError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m codegen", description=__doc__)
    parser.add_argument("--check", action="store_true")
    root = Path(__file__).resolve().parent.parent
    try:
        if not parser.parse_args().check:
            _print_result(pipeline.generate_sdk(root))
        elif stale := pipeline.list_stale_files(root):
            sys.exit("\n  ".join(["Stale or hand-edited; run `make generate`:", *stale]))
    except SpecError as error:
        sys.exit(f"{error}\nNo file was changed.")


def _print_result(result: pipeline.Result) -> None:
    """Only the report goes to stdout, so that it can be redirected into the changelog."""
    print(f"Updated {len(result.changed_files)} file(s).", file=sys.stderr)
    for note in result.notes:
        print(f"note: {note}", file=sys.stderr)
    print(result.report or "There is no report: codegen/snapshot.json is missing or unusable.")


if __name__ == "__main__":
    main()
