"""Runs mypy and pyright on programs that use the SDK."""

import annotationlib
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pagr._methods

TYPED_DIRECTORY = Path(__file__).parent / "typed"
EXPECTED_ERRORS = {
    ("misuse.py", line_number)
    for line_number, line in enumerate((TYPED_DIRECTORY / "misuse.py").read_text().splitlines(), 1)
    if line.endswith("# expected error")
}


def run_type_checker(*command):
    root = TYPED_DIRECTORY.parents[1]
    return subprocess.run([sys.executable, "-m", *command], cwd=root, capture_output=True).stdout


def test_strict_mypy_reports_only_the_expected_errors():
    output = run_type_checker("mypy", "--strict", "--output=json", *TYPED_DIRECTORY.glob("*.py"))
    errors = [json.loads(line) for line in output.splitlines()]
    assert {(Path(error["file"]).name, error["line"]) for error in errors} == EXPECTED_ERRORS, (
        errors
    )


@pytest.mark.slow
def test_strict_pyright_reports_only_the_expected_errors():
    output = run_type_checker(
        "pyright", "--outputjson", "--pythonpath", sys.executable, TYPED_DIRECTORY
    )
    errors = json.loads(output)["generalDiagnostics"]
    locations = {
        (Path(error["file"]).name, error["range"]["start"]["line"] + 1) for error in errors
    }
    assert locations == EXPECTED_ERRORS, errors


def iter_result_annotations(cls):
    """Yield the name and the type of each public attribute, property and method of `cls`."""
    for base in reversed(cls.__mro__):  # An override comes last.
        if base.__module__.startswith("pagr"):
            yield from get_annotations(base).items()
            for name, member in vars(base).items():
                function = member.fget if isinstance(member, property) else member
                if inspect.isfunction(function):
                    yield name, get_annotations(function).get("return", "")


def get_annotations(value):
    return annotationlib.get_annotations(value, format=annotationlib.Format.STRING)


def test_public_result_types_contain_no_any():
    exports = [getattr(pagr, name) for name in pagr.__all__ if not name.endswith("Request")]
    annotations = {
        f"{cls.__name__}.{name}": annotation
        for cls in filter(inspect.isclass, exports)
        for name, annotation in iter_result_annotations(cls)
        if not name.startswith("_")
    }
    assert "TemplateVersion.sample_data" in annotations
    assert [name for name, text in annotations.items() if re.search(r"\bAny\b", text)] == []


def test_typed_program_calls_every_hand_written_method():
    """Generated methods are exempt, so that a new route in the spec needs no edit here."""
    methods = {name for name, _ in inspect.getmembers(pagr._methods, inspect.isfunction)}
    called = set(re.findall(r"\bclient\.(\w+)\(", (TYPED_DIRECTORY / "program.py").read_text()))
    assert "render" in methods
    assert methods - called == set()
