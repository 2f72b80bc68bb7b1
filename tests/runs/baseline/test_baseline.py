import os
import signal
import subprocess
import sys

import pytest
from harness import Sandbox, eventually, gate, refusal

import evalgate

pytestmark = pytest.mark.slow

CASES = [{"id": f"n{n}", "input": n, "expected": n < 20, "tags": {"half": n // 10 % 2}} for n in range(40)]
OLD = "def detect(n):\n    return n < 10 or 15 <= n < 20\n"
NEW = "def detect(n):\n    return 3 <= n < 20 or n == 39\n"
NO_DROP = {"recall": {"max_drop": "0%"}}


def test_a_better_total_cannot_hide_a_worse_stratum(box):
    box.project(CASES, code=OLD).report(output="old")
    gates = NO_DROP | {
        "halves": {"metric": "recall", "each": "half", "max_drop": "29%"},
        "halves, loosely": {"metric": "recall", "each": "half", "max_drop": "30%"},
        "false_positive_rate": {"max_drop": "4%"},
        "false_positives": {"max_drop": 1},
        "broken_cases": {"max": 3},
    }
    box.project(CASES[::-1], gates, NEW, baseline={"run": "old"})
    report = box.report(output="new")
    assert [each.status for each in report.gates] == ["pass", "fail", "pass", "fail", "pass", "fail", "pass"]
    assert "half=0: 70.0% (7 of 10), down 30.0 points from 100.0%" in gate(report, "halves").detail
    assert sorted(report.baseline.broken) == ["n0", "n1", "n2", "n39"] and list(report.baseline.settings) == [
        "file rules.py"
    ]
    (box / "old").rename(box / "gone")
    assert evalgate.analyze("new").gates == report.gates


def test_a_figure_that_has_become_undefined_is_a_drop(box):
    box.project(CASES, code=OLD).report(output="old")
    gates = {"precision": {"each": "half", "max_drop": "50%"}}
    assert not box.project(None, gates, "def detect(n):\n    return n < 10\n").report(baseline="old").passed


def test_compare_takes_several_runs_and_refuses_one_with_errors(box):
    old = evalgate.run(box.project(CASES, code=OLD) / "gates.yaml", output="old")
    box.project(code=NEW, detector={"python": "rules:detect", "timeout": 9}).report(output="new")
    worse, same = evalgate.compare(old, "new", "old").comparisons
    assert (worse.fixed_count, worse.broken_count, worse.by_stratum["half=0"].broken) == (5, 4, ["n0", "n1", "n2"])
    assert worse.settings["detector.timeout"] == (None, "9.0") and (same.p_value, same.settings) == (1, {})
    assert "5 fixed, 4 broken" in box.cli("compare", "old", "new", "--format", "markdown").stdout
    box.project([{**CASES[0], "expected": False}, *CASES[2:]], code=OLD).report(output="other")
    assert evalgate.compare("old", "other").comparisons[0].cases == 39
    assert "1 missing (n1); 1 with another label (n0)" in box.refusal(baseline="old")
    box.project(CASES, code="def detect(n):\n    return 1 / n > 0\n").report(output="crashed")
    assert "1 error (n0; the first is error: ZeroDivisionError" in refusal(evalgate.compare, "old", "crashed")


def test_edits_since_the_ref_are_counted_and_additions_are_not(box):
    gates = {"edited_cases": {"max": 0}, "edited_gates": {"max": 0}, "recall": {"min": "70%"}, "f1": {"min": "50%"}}
    box.project(CASES, gates, OLD).commit()
    box.project(
        [{"id": "new", "input": 99, "expected": False}, *CASES], gates | {"f1": {"min": 0.5}, "mrr": {"min": 0}}, OLD
    )
    assert box.report(baseline_ref="main").passed
    edits = [{"input": 77}, {"expected": False}, {"tags": {}}, {"split": "reserved"}, {"note": "harmless"}]
    cases = [case | edit for case, edit in zip(CASES, edits, strict=False)] + CASES[6:]
    box.project(cases, gates | {"recall": {"min": "1%"}, "errors": {"max": 9}}, OLD, scoring={"ignore": ["x"]})
    report = box.report(baseline_ref="main")
    assert gate(report, "edited_cases").detail == "5 edited cases, none allowed (n0, n1, n2, n3, n5)"
    assert gate(report, "edited_gates").detail == "3 edited gates, none allowed (recall, errors, scoring.ignore)"


def test_a_ref_without_a_spec_only_warns_but_other_limits_still_hold(box):
    box.commit()
    report = box.project(CASES, NO_DROP | {"f1": {"min": "99%", "max_drop": "1%"}}, OLD).report(baseline_ref="main")
    assert [each.status for each in report.gates] == ["warn", "fail", "pass"]
    assert "Fetch it" in box.refusal(baseline_ref="origin/main")


def test_a_ref_works_in_a_shallow_clone_from_a_subfolder_and_a_git_hook(box):
    inner = Sandbox(box / "service")
    inner.project(CASES, NO_DROP, NEW)
    box.commit()
    box.commit()
    box.git("clone", "-q", "--depth=1", f"file://{box.folder}", "../clone")
    clone = Sandbox(box / "../clone")
    clone.put("service/rules.py", OLD)
    index = (clone / ".git/index").read_bytes()
    hook = {"GIT_INDEX_FILE": str((clone / ".git/index").resolve())}
    done = box.cli("run", clone / "service/gates.yaml", "--baseline-ref", "origin/main", env=hook)
    assert (done.returncode, (clone / ".git/index").read_bytes()) == (1, index) and "10.0 points" in done.stdout


def test_an_interrupt_leaves_the_tree_and_git_as_they_were(box):
    waits = (
        f"import os, time\nprint(os.getcwd(), file=open({str(box / '../waiting')!r}, 'w'), flush=True)\ntime.sleep(99)"
    )
    box.project(CASES, NO_DROP, waits).commit()
    box.project(None, NO_DROP, NEW)

    def state():
        return {path: path.read_bytes() for path in box.folder.rglob("*") if path.is_file()}

    before = state()
    with box.launch("run", "--baseline-ref", "main", "--output", "../out") as run:
        (checkout,) = eventually(lambda: box.words("../waiting"))
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 130
    assert state() == before and not os.path.exists(checkout)  # noqa: PTH110


@pytest.mark.parametrize(
    ("detector", "code"),
    [
        ({"python": "library:detect"}, ""),
        ({"python": "rules:detect"}, "def detect(n):\n    import library\n    return library.detect(n)\n"),
        ({"command": [sys.executable, "rules.py"]}, "import library\nprint(str(library.detect(int(input()))).lower())"),
    ],
)
def test_todays_code_never_stands_in_for_the_baselines(box, monkeypatch, detector, code):
    box.put("src/library.py", OLD)
    box.project(CASES[:3], NO_DROP, code, detector=detector).commit()
    monkeypatch.setenv("PYTHONPATH", str(box / "src"))
    assert "comes from the working tree" in box.refusal(baseline_ref="main")


def test_nor_does_a_copy_of_it_that_pip_installed(box, monkeypatch):
    box.project(CASES, NO_DROP, detector={"python": "library:detect"}).commit()
    site = Sandbox(box / "../site-packages")
    site.put("library.py", NEW)
    site.put("library-1.dist-info/METADATA", "Name: library\nVersion: 1\n")
    site.put("library-1.dist-info/direct_url.json", f'{{"url": "{box.folder.as_uri()}", "dir_info": {{}}}}')
    done = box.cli("run", "--baseline-ref", "main", env={"PYTHONPATH": str(site.folder.resolve())})
    assert done.returncode == 2 and "comes from the working tree" in done.stderr


def test_a_baseline_whose_answers_cannot_be_scored_has_errors(box):
    box.project([{"input": 1, "expected": ["a"]}], NO_DROP, "def detect(n):\n    return True\n").commit()
    box.project(None, NO_DROP, "def detect(n):\n    return []\n")
    assert "has 1 error" in box.refusal(baseline_ref="main")


def test_turning_an_empty_list_into_false_is_an_edit(box):
    """It makes several false findings count as one."""
    box.project([{"input": 1, "expected": []}], {"edited_cases": {"max": 0}}, OLD).commit()
    box.put("cases.jsonl", [{"input": 1, "expected": False}])
    assert not box.report(baseline_ref="main").passed


def test_a_package_in_a_src_layout_runs_from_the_refs_own_files(box, monkeypatch):
    box.put("src/pkg/__init__.py", "")
    box.put("src/pkg/limit.py", "LIMIT = 20")
    box.put("src/pkg/find.py", "from pkg.limit import LIMIT\ndef detect(n):\n    return n < LIMIT\n")
    box.project(CASES, NO_DROP, detector={"python": "src/pkg/find.py:detect"}).commit()
    box.put("src/pkg/limit.py", "LIMIT = 10")
    monkeypatch.setenv("PYTHONPATH", str(box / "src"))
    assert box.report(baseline_ref="main").baseline.broken_count == 10


@pytest.mark.parametrize("way", ["shell", "path file"])
def test_a_command_cannot_reach_todays_code_either(box, way):
    command = ["sh", "-c", f"{sys.executable} {box.folder.resolve()}/rules.py"]
    if way == "path file":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", "../python"], check=True)
        (next(box.folder.parent.glob("python/lib/*/site-packages")) / "project.pth").write_text(str(box.folder))
        command = [str(box.folder.parent / "python/bin/python"), "rules.py"]
    box.project(CASES[:1], NO_DROP, "print('true')", detector={"command": command}).commit()
    assert "comes from the working tree" in box.refusal(baseline_ref="main")


def test_a_case_added_to_known_failures_is_newly_accepted_and_its_break_is_known(box):
    gates = {"new_failures": {"max": 0}}
    box.project(CASES, gates, OLD, known_failures={"n10": "old"})
    box.commit()
    box.project(CASES, gates, NEW, known_failures={"n10": "old", "n1": "later"})
    report = box.report(baseline_ref="main")
    assert report.baseline.newly_accepted == ["n1: any failure (later)"]
    assert (report.baseline.broken_count, report.baseline.broken_known) == (4, 1)
    assert gate(report, "new_failures").cases == ["n0", "n2", "n39"]
