"""Cycles, deep nesting and shared references raise an error in bounded memory and time."""

import json
import re
import subprocess
import sys

import pytest

from tests.serialization import unbounded_inputs


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_render_rejects_unbounded_inputs_under_a_memory_limit():
    command = [sys.executable, "-P", unbounded_inputs.__file__]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    messages = dict(map(json.loads, process.stdout.splitlines()))
    for name, (_, pattern) in unbounded_inputs.CASES.items():
        assert re.match(pattern, messages[name]), f"{name}: {messages[name]}"
