"""Hand-written code takes wire names from generated code, so that a rename cannot pass."""

import ast
import re

from codegen.spec import iter_nodes
from tests.codegen.projects import ROOT, SpecCopy

# An ordinary word, such as `name` or `failed`, has too many other uses to be checked.
COMPOUND_NAME = r"[a-z][A-Z]|[a-z]\.[a-z]|-|^/"
# The sandbox shares no code with the SDK, and the keys of an exported template are a file format.
EXEMPT_PATHS = ("pagr/testing/", "pagr/_cli/template.py")


def list_wire_names():
    document = SpecCopy().build_document()
    names = set(document["paths"])
    for _, node in iter_nodes(document):
        for key in ("properties", "headers", "enum", "examples", "x-filters"):
            names.update(node.get(key, ()))
        if "in" in node:
            names.add(node["name"])
    names -= {"Content-Disposition"}
    return {name.lower() for name in names if re.search(COMPOUND_NAME, name)}


def test_hand_written_code_has_no_wire_name_literal():
    wire_names, found = list_wire_names(), []
    for path in [*ROOT.glob("pagr/**/*.py"), *ROOT.glob("pagr_async/*.py")]:
        source = path.read_text(encoding="utf-8")
        is_exempt = path.relative_to(ROOT).as_posix().startswith(EXEMPT_PATHS)
        if is_exempt or source.startswith("# Generated"):
            continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Constant) and str(node.value).lower() in wire_names:
                found.append(f"{path.relative_to(ROOT)}:{node.lineno} {node.value}")
    assert found == []
