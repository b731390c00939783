"""One run: generate into a copy of the packages, check that copy, and then update the project."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import attrs

from codegen import reference, snapshot
from codegen.changes import BREAKING
from codegen.hand_written import HandWrittenCode
from codegen.notes import iter_notes
from codegen.problems import SpecError
from codegen.report import Report, build_report
from codegen.sdk import GENERATED_PATHS, Sdk
from codegen.spec import load_spec

_OUTPUT_PATHS = [*GENERATED_PATHS, reference.PATH, snapshot.PATH]
_RUFF_COMMANDS = [
    "check --fix-only --select=I,F401,RUF022,UP034 "
    "--config=lint.isort.split-on-trailing-comma=false",
    "format",
]
_LIST_ROUTES = "import json, pagr.testing._routes as r; print(json.dumps(list(r.list_routes())))"


@attrs.frozen
class Result:
    # None if there is no previous spec to compare with.
    report: Report | None
    notes: list[str]
    changed_files: list[str]


def generate_sdk(root: Path) -> Result:
    hand_written = HandWrittenCode(root)
    sdk = Sdk(load_spec(root).document, hand_written)
    with _stage_files(root, sdk) as stage:
        previous, reserved = snapshot.read_snapshot(root), hand_written.list_reserved_option_names()
        report = build_report(previous, sdk.api, reserved) if previous else None
        _check_types(root, stage, report)
        _write_reference(stage, sdk)
        if report and report.changes:
            routes = json.loads(_run_python(stage, "-B", "-c", _LIST_ROUTES))
            sources = [path.read_text("utf-8") for path in (stage / "pagr/testing").rglob("*.py")]
            report.add_unserved(sdk.api, set(map(tuple, routes)), "".join(sources))
        changed_files = _list_different_files(stage, root)
        for path in changed_files:
            if (stage / path).exists():
                _write_file(root / path, (stage / path).read_bytes())
            else:
                (root / path).unlink()
    return Result(report, list(iter_notes(sdk.api)), changed_files)


def list_stale_files(root: Path) -> list[str]:
    sdk = Sdk(load_spec(root).document, HandWrittenCode(root))
    with _stage_files(root, sdk) as stage:
        _write_reference(stage, sdk)
        return _list_different_files(stage, root)


@contextlib.contextmanager
def _stage_files(root: Path, sdk: Sdk) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        stage = Path(directory)
        for package in ("pagr", "pagr_async"):
            ignore = shutil.ignore_patterns("_generated", "__pycache__")
            shutil.copytree(root / package, stage / package, ignore=ignore)
        shutil.copy(root / "pyproject.toml", stage)
        files = sdk.render_files() | {
            snapshot.PATH: snapshot.format_snapshot(sdk.api.spec.document)
        }
        for path, content in files.items():
            _write_file(stage / path, content.encode())
        for command in _RUFF_COMMANDS:
            _run_python(stage, "-m", "ruff", *command.split(), "--no-cache", "-q", *GENERATED_PATHS)
        yield stage


def _run_python(stage: Path, *arguments: str) -> str:
    process = subprocess.run(
        [sys.executable, *arguments], cwd=stage, capture_output=True, text=True
    )
    if process.returncode:
        raise SpecError(f"The generated code is invalid:\n{process.stderr[-1500:]}")
    return process.stdout


def _check_types(root: Path, stage: Path, report: Report | None) -> None:
    """mypy finds each use of a generated name that the spec has removed or retyped."""
    cache = os.environ.get("MYPY_CACHE_DIR") or root / ".mypy_cache" / "generate"
    options = ["--no-error-summary", f"--cache-dir={cache}"]
    command = [sys.executable, "-m", "mypy", *options, "pagr", "pagr_async"]
    process = subprocess.run(command, cwd=stage, capture_output=True, text=True)
    if not process.returncode:
        return
    output = (process.stdout + process.stderr).splitlines()
    errors = [f"  {line:.240}" for line in output if ": note:" not in line]
    lines = ["The hand-written code does not match the generated code:", *errors[:20]]
    if report and (causes := [c for c in report.changes if c.group == BREAKING] + report.ignored):
        lines += ["Possible causes in the spec:", *(f"  {cause!s:.240}" for cause in causes[:10])]
    raise SpecError("\n".join(lines))


def _write_reference(stage: Path, sdk: Sdk) -> None:
    _write_file(stage / reference.PATH, reference.render_reference(stage, sdk).encode())


def _list_different_files(stage: Path, root: Path) -> list[str]:
    expected, actual = _read_output_files(stage), _read_output_files(root)
    return sorted(path for path in expected | actual if expected.get(path) != actual.get(path))


def _read_output_files(root: Path) -> dict[str, bytes]:
    paths = [path for name in _OUTPUT_PATHS for path in [root / name, *(root / name).rglob("*")]]
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def _write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
