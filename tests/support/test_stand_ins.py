"""What stands in while tabulate is imported leaves no trace."""

import subprocess
import sys
from importlib.metadata import version

import pytest

PROGRAM = """
import sys
from evalgate.reports.tabulated import text_table
import tabulate
print(tabulate.__version__, text_table([], [["a", "b"]], "ll"), {"wcwidth", "email"} & set(sys.modules))
print(text_table([], [["\\u65e5", "b"], ["a", "c"]], "ll")[1])
import importlib.metadata, wcwidth
print(importlib.metadata.distribution("tabulate").name, type(wcwidth) is type(importlib.metadata) is type(sys))
"""


@pytest.mark.slow
@pytest.mark.fresh
def test_tabulate_works_without_its_slow_imports_and_others_still_get_the_real_ones(monkeypatch):
    # Measuring coverage imports both.
    monkeypatch.delenv("EVALGATE_COVERAGE_ROOT", raising=False)
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [f"{version('tabulate')} ['a  b'] set()", "a   c", "tabulate True"]
