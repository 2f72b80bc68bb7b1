"""A small run loads no code for the features that it does not use."""

import subprocess
import sys

import pytest
from harness import yes_no

pytestmark = pytest.mark.slow


def test_a_plain_run_imports_no_baseline_replay_or_resume(box):
    box.project(yes_no(hits=2)).commit()
    script = "import sys, evalgate; assert evalgate.run(workers=1); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "evalgate.runs.execute" in loaded
    assert not loaded & {f"evalgate.runs.{name}" for name in ("baseline", "replay", "stop_on_red", "resume")}
