"""Runs and type-checks the manual's Python. A comment after a `print` is its expected output."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import pagr

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def extract_program(page):
    """Return the page's Python blocks, padded so that line numbers match the page."""
    text, program = page.read_text(), ""
    for block in re.finditer(r"(?ms)^```python\n(.*?)^```", text):
        program += "\n" * (text.count("\n", 0, block.start(1)) - program.count("\n")) + block[1]
    return program


PAGES_WITH_PROGRAMS = [page for page in PAGES if extract_program(page)]


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("page", PAGES_WITH_PROGRAMS, ids=lambda page: page.name)
def test_manual_program_prints_its_documented_output(page, tmp_path):
    program = extract_program(page)
    (tmp_path / "page.py").write_text(program)
    runner = ["-m", "pytest"] if "def test_" in program else []
    process = subprocess.run(
        [sys.executable, *runner, "page.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    lines = iter(process.stdout.splitlines())
    for expected in re.findall(r"print\(.*\)  # (.*)", program):
        assert any(line.startswith(expected) for line in lines), (expected, process.stdout)


def test_manual_programs_pass_mypy(tmp_path):
    """Strict, except that an example may omit annotations. Function bodies are still checked."""
    paths = []
    for page in PAGES_WITH_PROGRAMS:
        paths.append(tmp_path / f"page_{page.stem.replace('-', '_')}.py")
        flags = "# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls\n"
        paths[-1].write_text(flags + extract_program(page).removeprefix("\n"))
    process = subprocess.run(
        [sys.executable, "-m", "mypy", *paths], cwd=ROOT, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_manual_exception_tree_lists_every_error():
    documented = re.findall(r"── (\w+)", (ROOT / "docs/errors.md").read_text())
    assert {"PagrError", *documented} == {name for name in pagr.__all__ if name.endswith("Error")}
