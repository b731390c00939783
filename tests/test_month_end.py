import runpy
from pathlib import Path

import pytest

from pagr.testing import PROD_KEY

EXAMPLE = Path(__file__).parents[1] / "examples/month_end.py"


def run_example():
    with pytest.raises(SystemExit) as exit_info:
        runpy.run_path(str(EXAMPLE))
    return exit_info.value.code


def test_month_end_example_resumes_after_running_out_of_credit(sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAGR_BASE_URL", sandbox.url)
    monkeypatch.setenv("PAGR_API_KEY", PROD_KEY)
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)  # Or its thread outlives the test.

    sandbox.credit = 2
    assert run_example() == 1
    assert len(list(Path("out").glob("*.pdf"))) == 2
    sandbox.credit = None
    assert run_example() == 0
    assert len(list(Path("out").glob("*.pdf"))) == 20
    assert len(sandbox.ledger.charges) == 20
