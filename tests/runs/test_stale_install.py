"""A run names an installed copy of the project that differs from the working tree."""

import pytest
from word_project import CASES

pytestmark = pytest.mark.slow


def test_a_stale_installed_copy_that_a_command_gate_may_test_is_named(box):
    box.put("src/own/__init__.py", "WORKS = False")
    box.put("../site-packages/own/__init__.py", "WORKS = True")
    gates = {"tests": {"command": ["python", "-B", "-c", "import own; assert own.WORKS"]}}
    box.project(CASES, gates, "def detect(text): return text != 'z'").commit()
    installed = {"PYTHONPATH": str(box.folder.parent / "site-packages")}
    assert "an installed copy" in " ".join(box.cli("run", env=installed).stdout.split())
    box.put("src/own/__init__.py", "WORKS = True")
    assert "an installed copy" not in " ".join(box.cli("run", env=installed).stdout.split())
