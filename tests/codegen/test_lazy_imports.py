import subprocess
import sys

PROGRAM = """
import sys, pagr, pagr._client

eager = set(sys.modules)
assert not any(name.startswith("pagr._pay_once") for name in eager)
for module in (pagr, pagr._client):
    for name in list(vars(module)):
        getattr(module, name)
lazy = {name for name in sys.modules.keys() - eager if not name.startswith("pagr.")}
print(*(name for name in lazy if hasattr(sys.modules[name], "__path__")))
"""


def test_lazy_imports_load_no_package_that_a_signal_could_leave_half_imported():
    """They are resolved outside the signal boundary. sqlite3 survives a repeated import."""
    packages = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split()
    assert set(packages) <= {"sqlite3"}
