import subprocess
import sys

import pytest

from evalgate.corpus.formats.registry import FORMATS

LOAD = """
import sys
from pathlib import Path
from evalgate.corpus.load import load_corpus
from evalgate.spec.load import load_spec
load_corpus(load_spec(Path("gates.yaml")), Path())
print(*sys.modules)
"""


@pytest.mark.parametrize("known", FORMATS, ids=lambda known: known.name)
def test_each_format_names_functions_that_exist(known):
    assert callable(known.function(known.reader))
    assert not known.has_numbered_columns or callable(known.function("column_positions"))


@pytest.mark.slow
def test_jsonl_imports_no_other_format_or_layout(box):
    box.project([{"input": "a", "expected": True}])
    modules = subprocess.check_output([sys.executable, "-c", LOAD], cwd=box.folder, text=True).split()
    readers = [name for name in modules if name.startswith(("evalgate.corpus.formats.", "evalgate.corpus.layouts."))]
    assert {name.rpartition(".")[2] for name in readers} == {"format", "registry", "json_yaml"}
    assert {"pyarrow", "python_calamine"}.isdisjoint(modules)
