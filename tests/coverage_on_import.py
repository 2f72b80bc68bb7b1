"""Starts coverage.py in a process when it imports evalgate. .ci/run has every Python of its environment load this.

Coverage's own hook starts in all processes, which doubles the time of the tests that run a tool for each case.
"""

import os
import sys


class StartOnImport:
    def __init__(self, root):
        self.root = root

    def find_spec(self, name, path=None, target=None):
        if name == "evalgate":
            import coverage

            # Set only for this call, since a child that inherited it would start coverage at once.
            os.environ["COVERAGE_PROCESS_START"] = f"{self.root}/pyproject.toml"
            coverage.process_startup()
            del os.environ["COVERAGE_PROCESS_START"]


if root := os.environ.get("EVALGATE_COVERAGE_ROOT"):
    sys.meta_path.insert(0, StartOnImport(root))
