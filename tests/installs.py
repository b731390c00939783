"""Installs the SDK as users do, into bare environments outside the checkout.

pip needs a package index, so this is not part of the suite: `make check-installs` runs it.
"""

import os
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest

from pagr.testing import INVOICE_ID, PROD_KEY

ROOT = Path(__file__).parents[1]
DEVELOPMENT_PACKAGES = {
    "fpdf2",
    "starlette",
    "uvicorn",
    "openapi-python-client",
    "pytest",
    "aiohttp",
}
PROGRAM = f"""
import asyncio, importlib.resources, pagr, pagr_async
assert all((importlib.resources.files(p) / "py.typed").is_file() for p in (pagr, pagr_async))
template = "{INVOICE_ID}"
data = dict(Number="Installed", Customer="c", Lines=[], Total=1)
pagr.PagrApiClient().render_pdf(template, data).document.save("sync.pdf")
asyncio.run(pagr_async.PagrApiClient().render_pdf(template, data)).document.save("async.pdf")
"""


def run_command(*command, online=False):
    # The loopback guard is loaded through PYTHONPATH.
    environment = os.environ | ({"PYTHONPATH": ""} if online else {})
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def check_output(*command, online=False):
    process = run_command(*command, online=online)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_installed_sdk_renders_a_pdf(source, sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAGR_BASE_URL", sandbox.url)
    monkeypatch.setenv("PAGR_API_KEY", PROD_KEY)
    if source == "git":
        url = "git+" + ROOT.as_uri()
    else:
        check_output(
            sys.executable, "-m", "uv", "build", f"--{source}", "-o", "dist", ROOT, online=True
        )
        url = next(tmp_path.glob("dist/pagr_client-*")).as_uri()
    check_output(sys.executable, "-m", "venv", "bare")
    python = tmp_path / "bare/bin/python"
    check_output(python, "-m", "pip", "install", f"pagr-client @ {url}", online=True)

    check_output(python, "-c", PROGRAM)
    for name in ("sync.pdf", "async.pdf"):
        assert "Installed" in pypdf.PdfReader(name).pages[0].extract_text()
    pip_list = check_output(python, "-m", "pip", "list", "--format=freeze", online=True).lower()
    installed = {line.partition("==")[0].replace("_", "-") for line in pip_list.splitlines()}
    assert "pagr-client" in installed
    assert not installed & DEVELOPMENT_PACKAGES
    assert "`testing` extra" in run_command(python, "-c", "import pagr.testing").stderr

    check_output(
        python, "-m", "pip", "install", f"pagr-client[testing] @ {url}", "pytest", online=True
    )
    Path("test_mine.py").write_bytes((ROOT / "examples/test_billing.py").read_bytes())
    assert " passed" in check_output(python, "-m", "pytest", "test_mine.py")
