"""`evaluate`, and what it shares with `run`."""

import os
import subprocess
import sys

import numpy as np
import pandas
import polars
import pytest
from harness import PARROT, raised, said, yes_no

import evalgate

RECALL = {"recall": {"min": "90%"}}
FIELDS = {"input": "text", "expected": "label"}


def parrot(case):
    return case["say"]


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_closure_on_a_frame_writes_nothing(box, library):
    seen = []
    frame = library.DataFrame({"text": ["0", "1", "2", "x"], "label": [0, 1, 1, 0]})
    run = evalgate.evaluate(
        lambda text: seen.append(os.getpid()) or int(text),
        frame,
        {"accuracy": {"min": 0.9}},
        fields=FIELDS,
        classes=np.array(["cat", "dog", "owl"]),
        task="classification",
    )
    assert (seen, list(box.folder.iterdir()), run.folder) == ([os.getpid()] * 4, [], None)
    assert [(row["outcome"], row["findings"]) for row in run.cases()][1:] == [
        ("correct", [{"label": "dog"}]),
        ("wrong_label", [{"label": "owl"}]),
        ("error", []),
    ]
    with pytest.raises(
        AssertionError, match=r"accuracy: 50.0% \(2 of 4\), needs 90%\n  errors: 1 error.*\n.*ValueError"
    ):
        run.assert_passed()
    assert repr(run) == "<Run: FAIL (2 of 2 failed), accuracy, errors>"


def test_numpy_inputs_reach_the_detector_as_they_are_also_in_batches(box):
    cases = [{"input": row, "expected": np.int64(row.argmax())} for row in np.eye(3)]
    keys = {"classes": ["a", "b", "c"], "task": "classification"}
    gates = {"accuracy": {"min": "100%"}}
    evalgate.evaluate(lambda row, by: row.clip(by), cases, gates, options={"by": 0.1}, **keys).assert_passed()
    evalgate.evaluate(np.stack, cases, gates, batch=2, **keys).assert_passed()


@pytest.mark.slow
def test_it_gives_the_commands_figures_and_saves_when_asked(box):
    cases = yes_no(hits=30, misses=2, alarms=3, quiet=9)
    wanted = box.project(cases, RECALL).report()
    box.commit()
    run = evalgate.evaluate(parrot, iter(cases), RECALL, output="out")
    assert (run.report.digest, run.report.metrics) == (wanted.digest, wanted.metrics)
    assert box.cli("verify", "out").returncode == 0 and "gitCommit" not in (box / "out/statement.json").read_text()


def test_an_unsaved_run_can_be_analyzed_and_compared(box):
    cases = yes_no(hits=3, misses=1)
    one, other = (evalgate.evaluate(detector, cases, RECALL, redact=True) for detector in (parrot, lambda _: True))
    assert evalgate.analyze(one, ks=[1]).metrics["top_1"].value == 0.75
    assert evalgate.compare(one, other).comparisons[0].fixed == ["miss0"]
    assert all(row["input"].startswith("sha256:") for row in one.cases())


@pytest.mark.slow
def test_the_specs_other_keys_work(box):
    cases = [*yes_no(hits=2), said("kept back", True, None) | {"split": "reserved"}, said("last", True, True)]
    box.put("rules.py", PARROT + "def keep(case, found):\n    return case['n'] != 'last'\n")
    evalgate.evaluate(parrot, cases, RECALL, output="old").assert_passed()
    keys = {"validator": {"python": "rules:keep"}, "baseline": {"run": box / "old"}, "name": "<b>x"}
    run = evalgate.evaluate(parrot, cases, {"recall": {"max_drop": "1%"}}, **keys)
    assert [(row["id"], row["change"]) for row in run.cases()] == [("hit0", None), ("hit1", None), ("last", "broken")]
    assert "FAIL" in run._repr_html_() and "<b>x" not in run._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"detector": "rules:detect"}, "cannot be called"),
        ({"gates": {"recal": {"min": "1%"}}}, "evaluate: gate 'recal'"),
        ({"gates": {"determinism": {"runs": 2}}}, "needs new processes"),
        ({"baseline": {"ref": "main"}}, "git baseline"),
        ({"validator": parrot}, "module:function"),
        ({"batch": 0}, "'batch' is 0"),
        ({"treshold": 1}, "unknown key 'treshold'"),
        ({"cases": pandas.DataFrame({"inputs": ["x"], "expected": [True]})}, "no column 'input'"),
        ({"cases": []}, "no cases"),
    ],
)
def test_what_cannot_work_is_refused(box, arguments, cause):
    given = {"detector": parrot, "cases": yes_no(hits=1), "gates": RECALL} | arguments
    error = raised(evalgate.evaluate, **given)
    assert cause in str(error)
    assert error.code or "cases" in arguments


def test_a_run_is_true_only_if_it_passed(box):
    assert evalgate.evaluate(parrot, yes_no(hits=1), RECALL)
    assert not evalgate.evaluate(parrot, yes_no(misses=1), RECALL)
    box.project(yes_no(misses=1), RECALL)
    assert not evalgate.run(workers=1)


WATCHED = """
import os, sys, evalgate
def watch(event, args):
    writes = event == "open" and not isinstance(args[0], int) and args[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.mkdir"):
        print(event, args[:1])
sys.addaudithook(watch)
cases = [{"input": word, "expected": word == "bad"} for word in ("bad", "good")]
for redact in (False, True):
    run = evalgate.evaluate(lambda word: word.lower() == "bad", cases, {"f1": {"min": "90%"}}, redact=redact)
    assert run and "PASS" in run.render() and len(list(run.cases())) == 2
"""


@pytest.mark.slow
def test_without_output_no_process_starts_and_no_file_is_written(box):
    box.put("evaluate", "A file with the name that the spec goes by.")
    box.commit()
    done = subprocess.run([sys.executable, "-B", "-c", WATCHED], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
