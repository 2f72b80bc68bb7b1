"""A run names the ignored files that it used, unless it made them itself."""

import pytest
from harness import codes
from word_project import ALL_FOUND, CASES, worsen

from evalgate.runs.ignored_files import IgnoredFiles

pytestmark = pytest.mark.slow

ADDS_EXTRA = """
import os
words = [word for name in ("words", "extra") if os.path.exists(name) for word in open(name).read().split()]
def detect(text):
    return text in words
"""


def test_an_ignored_file_that_the_detector_reads_is_named_beside_the_verdict(box):
    box.put(".gitignore", "extra\nreports")
    box.put("extra", "b")
    worsen(box, ADDS_EXTRA)
    caveats = box.report(baseline_ref="main").caveats
    assert any("checkout lacks extra" in caveat for caveat in caveats)
    box.project(CASES, ALL_FOUND, ADDS_EXTRA).commit()
    assert box.report().caveats == ["The run used extra, which git ignores, so the commit does not hold all that ran."]


def test_an_ignored_file_that_setup_makes_needs_no_caveat(box):
    box.put(".gitignore", "extra\nreports")
    worsen(box, ADDS_EXTRA, setup=["cp words extra"])
    box.commit()
    assert box.report(baseline_ref="main~1").caveats == []
    assert (box / "extra").exists() and box.report(baseline_ref="main~1").caveats == []


@pytest.mark.parametrize(("setup", "notes"), [([], ["ignored-files"]), (["cp words extra"], [])])
def test_a_resumed_run_goes_by_what_was_there_when_it_began(box, setup, notes):
    box.put(".gitignore", "extra")
    if not setup:
        box.put("extra", "b")
    code = ADDS_EXTRA.replace("return text in words", "return text in words if text != 'b' else None")
    worsen(box, code, ALL_FOUND, setup=[["sh", "-c", f"test -e extra || {each}"] for each in setup] or ["true"])
    box.commit()
    assert box.raised(output="../out", fail_fast=True).code == "fail-fast"
    assert [code for code in codes(box.report(resume="../out"), "note") if "ignored" in code] == notes
    assert not (box / "../out/ignored.json").exists()


def test_only_unchanged_files_count_and_a_huge_folder_is_not_listed(box):
    box.put(".gitignore", "small\nhuge")
    for name in ("tracked", "small/kept", "small/deep/rewritten", *(f"huge/{number}" for number in range(501))):
        box.put(name, "x")
    box.commit()
    ignored = IgnoredFiles.find(box.folder)
    box.put("small/deep/rewritten", "longer")
    box.put("small/new", "x")
    names = ["tracked", "small/kept", "small/deep/rewritten", "small/new", "huge/7"]
    assert ignored.held(box.folder, names) == ["small/kept", "huge/7"]
    assert (len(ignored.stamps), len(ignored.unlisted)) == (2, 1)
