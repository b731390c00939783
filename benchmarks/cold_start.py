"""The import, the first client and the first render of a new process, as in a serverless call."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measure import API_KEY, BASELINE, Sample
from benchmarks.server import TEMPLATE_ID

NAME = "cold start: import, client and first render"

_SCRIPT = """
import sys, time
sys.path.append({root!r})
# Otherwise httpx and httpcore import optional packages that a bare installation lacks.
sys.modules["click"] = sys.modules["socksio"] = None
cpu_start, wall_start = time.process_time(), time.perf_counter()
import {module} as sdk
result = sdk.PagrApiClient({api_key!r}, {url!r}).render("{template_id}", {{"Number": "1"}})
if {is_async}:
    import asyncio
    result = asyncio.new_event_loop().run_until_complete(result)
assert result.documents[0].page_count == 2
print(time.process_time() - cpu_start, time.perf_counter() - wall_start)
"""
_MODULES = {BASELINE: "benchmarks.handwritten", "sync": "pagr", "async": "pagr_async"}


def run_round(url: str, bytecode_directory: Path) -> dict[str, Sample]:
    samples = {}
    for client_name, module in _MODULES.items():
        script = _SCRIPT.format(
            root=str(Path(__file__).parents[1]),
            module=module,
            api_key=API_KEY,
            url=url,
            template_id=TEMPLATE_ID,
            is_async=client_name != "sync",
        )
        command = [sys.executable, "-I", f"-Xpycache_prefix={bytecode_directory}", "-c", script]
        cpu_seconds, wall_seconds = map(float, subprocess.check_output(command).split())
        samples[client_name] = Sample(cpu_seconds, wall_seconds, 0)
    return samples
