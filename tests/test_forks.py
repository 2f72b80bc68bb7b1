"""The forks that stand in for new Pythons behave as those do. .ci/run uses none elsewhere, so they are tried here."""

import json
import os
import subprocess

import forks
import pytest
from harness import errors_of, said, yes_no

pytestmark = pytest.mark.slow

LOOKS_AROUND = """
    import json, os, sys
    def detect(case):
        if case["n"] == "crash":
            os.abort()
        seen = [os.getcwd(), os.environ["GIVEN"], hash("text"), sys.path, sys.argv, os.getpgrp() == os.getpid()]
        is_fork = "fork_server" in " ".join(sys.orig_argv)
        print(json.dumps([is_fork, seen]), file=open("../seen", "a"))
        return case["say"]
"""


@pytest.fixture(autouse=True)
def unmeasured(monkeypatch):
    monkeypatch.delenv("EVALGATE_COVERAGE_ROOT", raising=False)
    monkeypatch.setenv("GIVEN", "by the test")


def workers_seen(box):
    return zip(*map(json.loads, (box / "../seen").read_text().splitlines()), strict=True)


@pytest.mark.parametrize("search_path", [None, "lib:/nowhere"])
def test_a_forked_worker_sees_and_ends_as_a_new_one_does(box, monkeypatch, search_path):
    if search_path and "PYTHONPATH" not in os.environ:
        monkeypatch.setenv("PYTHONPATH", search_path)
    box.project([said("crash", True, True), *yes_no(hits=1)], code=LOOKS_AROUND)
    forked = box.report()
    monkeypatch.delenv(forks.SERVERS)
    assert errors_of(forked) == errors_of(box.report()) and "SIGABRT" in errors_of(forked)["crash"]
    are_forks, seen = workers_seen(box)
    assert are_forks == (True, False) and seen[0] == seen[1]


def test_a_command_is_forked_unless_a_variable_that_is_read_at_start_differs(box):
    box.project(yes_no(misses=1), {"recall": {"min": "50%"}}, LOOKS_AROUND)
    by_shell = subprocess.run("evalgate run", shell=True, capture_output=True, text=True)
    runs = [by_shell, box.cli("run"), box.cli("run", env={"PYTHONUTF8": "1"})]
    assert [(done.returncode, "FAILED" in done.stdout) for done in runs] == [(1, True)] * 3
    assert next(workers_seen(box)) == (True, True, False)
