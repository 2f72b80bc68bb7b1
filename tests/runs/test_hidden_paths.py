"""An unfinished run under `redact` names no data file, and is still resumed only with the same files."""

import pytest
from harness import yes_no

import evalgate

CODE = """
    import os, time
    open("data/private-read").read(), os.listdir("private-listed"), open("private-listed/private-written", "w")
    try:
        open("private-absent")
    except OSError:
        pass
    def detect(case):
        return bool(time.sleep(0.004))
"""


@pytest.fixture
def stopped(box):
    box.put("data/private-read", "one")
    box.put("private-listed/old", "")
    box.project(yes_no(misses=99), {"recall": {"min": "85%"}}, CODE, redact=True)
    assert evalgate.run(workers=1, stop_on_red=True, output="out").is_stopped
    return box


@pytest.mark.slow
def test_no_path_is_readable_and_the_run_ends_as_a_whole_one(stopped):
    assert not [path for path in (stopped / "out").rglob("*") if path.is_file() and b"private-" in path.read_bytes()]
    assert stopped.report(resume="out").provenance.fingerprint == stopped.report().provenance.fingerprint


@pytest.mark.parametrize("name", ["data/private-read", "private-listed/new", "private-absent"])
def test_a_change_is_refused(stopped, name):
    stopped.put(name, "two")
    assert name.removesuffix("/new") in stopped.refusal(resume="out")


def test_a_file_that_is_gone_is_refused(stopped):
    (stopped / "data/private-read").unlink()
    assert "no longer found" in stopped.refusal(resume="out")
