"""What a program sees if it has not configured logging."""

import subprocess
import sys

PROGRAM = """
import sys, pagr
pagr.PagrApiClient().render_once(sys.argv[1], {"Number": "1"}, key="1", journal="journal.db")
"""


def test_render_once_prints_its_missing_token_warning_to_stderr(sandbox, tmp_path):
    template_id = sandbox.add_template(name_pattern="Invoice-{{Number}}")
    command = [sys.executable, "-c", PROGRAM, str(template_id)]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "has no idempotency token" in process.stderr
