import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from harness import said
from msgspec.structs import replace

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.running.passes import Pass
from evalgate.store.checksums import damage
from evalgate.store.saved_run import open_run


@pytest.mark.parametrize("name", ["lower-case", "changes:re/name.é", ".hidden"])
def test_a_pass_of_any_name_asks_its_own_inputs_and_survives_the_seal(box, monkeypatch, name):
    workflow = import_module("evalgate.commands.run")
    make_plan = workflow.make_plan

    def with_one_more(*arguments):
        plan = make_plan(*arguments)
        swapped = plan.cases.inputs.subset(np.array([1, 0]))
        return replace(plan, passes=(*plan.passes, Pass(name, plan.passes[0].steps, swapped)))

    monkeypatch.setattr(workflow, "make_plan", with_one_more)
    box.project([said("a", "x", "x"), said("b", "y", "y")]).report(output="out")
    assert damage(box / "out") == []
    first = RECORDS.decode(open_run(box / "out").answers(name).line(0))
    assert ANSWERS.decode(first.answer).findings[0].label == "y"


def test_a_python_worker_imports_nothing_heavy():
    code = "import sys, evalgate.running.worker.main, evalgate.detectors.python.function; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "evalgate.detectors.registry" in loaded
    assert not loaded & {
        "numpy",
        "yaml",
        "jsonschema",
        "asyncio",
        "evalgate.detectors.scanners.sarif",
        "urllib.request",
        "psutil",
        "tempfile",
    }
