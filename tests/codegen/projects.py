"""Editable copies of a frozen spec, so that no test here depends on the current openapi.yaml.

specs/pagr holds openapi.yaml without its prose, and the overlay. Some tests generate from them with
the current hand-written code. If that code starts to need something newer, add it there.
"""

import copy
import functools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from codegen import overlay, snapshot
from codegen.hand_written import HandWrittenCode
from codegen.report import build_report
from codegen.sdk import Sdk
from codegen.spec import Spec, read_document

ROOT = Path(__file__).parents[2]
SPECS = Path(__file__).parent / "specs"

_read_cached = functools.cache(read_document)


@functools.cache
def read_hand_written_code():
    return HandWrittenCode(ROOT)


def parse_yaml(text):
    return json.loads(json.dumps(YAML(typ="safe").load(text)))


def build_sdk(document):
    return Sdk(document, read_hand_written_code())


def compare_documents(old, new):
    reserved = read_hand_written_code().list_reserved_option_names()
    return build_report(old, build_sdk(new).api, reserved)


class SpecCopy:
    def __init__(self, *changes):
        self.spec = copy.deepcopy(_read_cached(SPECS / "pagr/openapi.json"))
        self.overlay = copy.deepcopy(_read_cached(SPECS / "pagr/overlay.yaml"))
        for change in changes:
            self.apply_change(change)

    def apply_change(self, change):
        """Merge YAML into the spec. Its `actions`, if any, are appended to the overlay."""
        change = parse_yaml(change)
        self.overlay["actions"] += change.pop("actions", [])
        _merge_change(self.spec, change)

    def switch_to_aspnet(self):
        """Follow the steps that docs/regenerating.md gives for a vendor's spec."""
        self.spec = copy.deepcopy(_read_cached(SPECS / "aspnet/openapi.json"))
        corrections = copy.deepcopy(_read_cached(SPECS / "aspnet/overlay.yaml")["actions"])
        names = {schema["x-name"]: name for name, schema in corrections[0]["update"].items()}
        for action in self.overlay["actions"]:
            action["target"] = re.sub(
                r"(?<=schemas\.)\w+", lambda name: names.get(name[0], name[0]), action["target"]
            )
        self.overlay["actions"][:0] = corrections

    def build_document(self, *, validate=False):
        document = copy.deepcopy(self.spec)
        overlay.apply_overlay(self.overlay, document)
        if validate:
            Spec(document).validate()
        return document


class ProjectCopy:
    """A copy of the project whose previous spec is the frozen one."""

    def __init__(self, root):
        self.root = root
        ignore = shutil.ignore_patterns("__pycache__")
        for name in ("pagr", "pagr_async", "codegen", "docs", "tests"):
            shutil.copytree(ROOT / name, root / name, ignore=ignore)
        shutil.copy(ROOT / "pyproject.toml", root)
        (root / snapshot.PATH).write_text(snapshot.format_snapshot(SpecCopy().build_document()))

    def write_spec(self, spec_copy):
        (self.root / "openapi.yaml").write_text(json.dumps(spec_copy.spec))
        (self.root / overlay.PATH).write_text(json.dumps(spec_copy.overlay))

    def run_module(self, *arguments):
        command = [sys.executable, "-B", "-m", *arguments]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True)

    def run_pytest(self, *arguments):
        process = self.run_module("pytest", "-q", "-p", "no:cacheprovider", *arguments)
        assert process.returncode == 0, process.stdout + process.stderr

    def read_files(self):
        return {
            path.relative_to(self.root): path.read_bytes()
            for directory in ("pagr", "pagr_async", "docs")
            for path in (self.root / directory).rglob("*")
            if path.is_file()
        }


def _merge_change(target, change):
    """None removes a key, and a list is appended to."""
    for key, value in change.items():
        if value is None:
            del target[key]
        elif isinstance(value, dict) and isinstance(target.get(key), dict):
            _merge_change(target[key], value)
        elif isinstance(value, list) and isinstance(target.get(key), list):
            target[key] += value
        else:
            target[key] = value
