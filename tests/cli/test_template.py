import os
import re
import runpy
import subprocess
import sys
import typing
from pathlib import Path

import pytest

from pagr.testing import INVOICE_ID, Sandbox, sample_invoice

MANUAL = Path(__file__).parents[2] / "docs/cli.md"


def test_template_list_shows_each_id_version_and_name(invoke, sandbox):
    template_id = sandbox.add_template(name="Credit\x1b note")
    sandbox.add_version(template_id)
    assert invoke("template", "list").stdout.splitlines() == [
        rf"{template_id}  version 2    Credit\x1b note  (Sandbox)",
        f"{INVOICE_ID}  version 1    Invoice  (Sandbox)",
    ]
    assert invoke("template", "list", "--json").json["templates"][1]["id"] == str(INVOICE_ID)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_template_export_is_loaded_by_the_sandbox(invoke, sandbox, options):
    template_id = sandbox.add_template(name_pattern="For {{To}}", sample_data={"To": "Zoë"})
    Path("export.json").write_text(invoke("template", "export", template_id, *options).stdout)
    with Sandbox() as local_sandbox:
        assert local_sandbox.load_template("export.json") == template_id
        client = local_sandbox.client()
        assert client.render(template_id, {"To": "Ann"}).document.document_name == "For Ann"
        assert not client.render(template_id, {"Too": "Ann"}).ok


def test_template_export_prints_only_the_sample_data(invoke):
    assert invoke("template", "export", INVOICE_ID, "--sample-data").json == sample_invoice()


def test_template_enable_token_appends_the_placeholder_once(invoke, sandbox):
    template_id = sandbox.add_template(name_pattern="For {{To}}")
    for _ in range(2):
        result = invoke("template", "enable-token", template_id)
        assert result.stdout == "The name pattern of version 1 is For {{To}}{{IdempotencyToken}}\n"


def test_template_enable_token_explains_a_locked_version(invoke, sandbox):
    template_id = sandbox.add_template(name_pattern="For {{To}}")
    sandbox.faults.lock_published_versions()
    result = invoke("template", "enable-token", template_id)
    assert result.exit_code == 3
    assert "draft" in result.stderr
    draft = sandbox.add_version(template_id, published=False)
    assert (
        invoke("template", "enable-token", template_id, "--template-version", draft).exit_code == 0
    )


@pytest.mark.slow
def test_manual_generates_a_typed_dict_from_the_exported_sample(invoke, monkeypatch):
    (script,) = re.findall(r"```sh\n([^`]*datamodel-codegen[^`]*)```", MANUAL.read_text())
    monkeypatch.setenv("TEMPLATE", str(INVOICE_ID))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    subprocess.run(["sh", "-ec", script], check=True)

    invoice_type = runpy.run_path("invoice.py")["Invoice"]
    assert typing.is_typeddict(invoice_type)
    assert invoice_type.__required_keys__ == sample_invoice().keys()
    Path("program.py").write_text(
        "from invoice import Invoice\ndef get_total(i: Invoice) -> float: return i['Totl']\n"
    )
    mypy = subprocess.run(["mypy", "program.py"], capture_output=True, text=True)
    assert 'has no key "Totl"' in mypy.stdout
