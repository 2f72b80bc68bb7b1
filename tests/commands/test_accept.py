import json
import random

import pytest
from harness import echoed, gate, refusal, said, yes_no

import evalgate
from evalgate.commands.accept import accept
from evalgate.commands.report import judge_again
from evalgate.store.known_failures import read_accepted

pytestmark = pytest.mark.slow

RATCHET = {"new_failures": {"max": 0}}
SINCE = {"lost_findings": {"max": 0}, "new_false_findings": {"max": 0}}
FILE = "gates.known-failures.yaml"


def span(start, end):
    return {"label": "a", "start": start, "end": end}


def since(expected, before, now, gates=SINCE, **keys):
    cases = [{"id": "c", "input": "some words to find", "expected": expected, "tags": {"set": "x"}}]
    evalgate.evaluate(lambda _: before, cases, {"errors": {"max": 0}}, output="before", **keys)
    return evalgate.evaluate(lambda _: now, cases, gates, baseline={"run": "before"}, **keys).report


@pytest.mark.parametrize(
    ("expected", "before", "now", "match", "counts"),
    [
        (["a", "b", "c"], ["a", "b", "x"], ["a", "c", "x", "y", "z"], None, [1, 2]),
        (True, True, False, None, [1, 0]),
        (False, ["a"], ["b"], None, [0, 0]),
        (False, [], ["a", "b"], None, [0, 1]),
        (["a", "b"], ["a"], None, None, [1, None]),
        ([span(0, 4)], [span(5, 10)], [span(5, 9)], "span", [0, 1]),
        ([span(0, 4)], [span(5, 10)], [span(5, 9)], "overlap", [0, 0]),
        ([span(0, 4)], [span(5, 10)], [span(5, 7), span(7, 10)], "overlap", [0, 1]),
        ([span(0, 4)], [span(0, 3)], [span(14, 18)], "overlap", [1, 1]),
    ],
)
def test_regressions_are_counted_by_finding(box, expected, before, now, match, counts):
    report = since(expected, before, now, scoring={"match": match} if match else {})
    assert [gate(report, name).value for name in SINCE] == counts


def test_a_regression_is_named_in_its_stratum(box):
    report = since(["a", "b"], ["a"], ["b"], {"lost_findings": {"max": 0, "each": "set"}})
    assert "set=x: 1 lost finding, none allowed (c: missed a)" in gate(report, "lost_findings").detail


def test_the_spec_covers_a_case_but_no_error():
    cases = [said("old", ["a", "b"], ["x"]), said("crash", ["a", "b"], None), said("new", ["a"], ["b"])]
    report = echoed(cases, RATCHET, known_failures={"old": "why", "crash": "why"})
    assert gate(report, "new_failures").detail == "3 new failures, none allowed (crash: error; new: missed a, false b)"
    assert report.known_failures == {"old": "why"}


def test_a_ranking_fails_only_where_the_first_is_wrong():
    cases = [said("first", "a", ["a", "b", "c"]), said("second", "b", ["a", "b", "c"])]
    assert gate(echoed(cases, RATCHET, task="ranking"), "new_failures").value == 1


def run(box, answers, output=None, **flags):
    """Each case expects a and b."""
    cases = [{"id": name, "input": name, "expected": ["a", "b"], "tags": {"n": name}} for name in answers]
    box.project(cases, RATCHET, f"def detect(name):\n    return {answers!r}[name]\n")
    return box.report(output=output, **flags)


def test_an_entry_covers_one_finding_and_is_saved_with_the_run(box):
    run(box, {"1e5": ["a"], "null": ["a", "b", "x"]}, "red")
    assert accept(box / "red", [], "later: {maybe}", None)[1:5] == (2, 0, 2, 0)
    assert run(box, {"1e5": ["a"], "null": ["a", "b", "x"]}, "green").known_failures["1e5"] == "later: {maybe}"
    report = run(box, {"1e5": [], "null": ["a", "b"]})
    assert (
        gate(report, "new_failures").detail == "1 new failure, none allowed (1e5: missed a)"
        and not report.known_failures
    )
    assert any("no longer fail: null" in warning for warning in report.warnings)
    assert judge_again(box / "red", box / "gates.yaml").report.passed
    (box / FILE).unlink()
    assert judge_again(box / "green", None).report.passed
    assert not judge_again(box / "green", box / "gates.yaml").report.passed


def test_only_cases_that_ran_are_pruned(box):
    run(box, {"p": ["a"], "q": ["a"], "r": ["a"]}, "red")
    accept(box / "red", [], "why", None)
    run(box, {"p": ["a", "b"], "q": None, "r": ["a", "b"]}, "part", where={"n": "p"})
    assert accept(box / "part", [], "tidy", None)[1:5] == (0, 1, 2, 0)
    run(box, {"p": ["a", "b"], "q": None, "r": ["a", "b"]}, "whole")
    assert "never accepted" in refusal(accept, box / "whole", ["q"], "tidy", None)
    assert accept(box / "whole", [], "tidy", None)[1:5] == (0, 1, 1, 1)
    assert [entry.case for entry in read_accepted(box / "gates.yaml")] == ["q"]


@pytest.mark.parametrize("redact", [False, True])
@pytest.mark.parametrize("secret", ["sécret", {"z": "sécret", "a": 1}])
def test_a_case_without_an_id_goes_by_its_input(box, redact, secret):
    old, code = {"input": secret, "expected": True}, "def detect(_):\n    return False\n"
    box.project([old], RATCHET, code, redact=redact).report(output="red")
    accept(box / "red", [], "why", None)
    assert "cret" not in (box / FILE).read_text()
    report = box.project([{"input": "new", "expected": True}, old], RATCHET, code, redact=not redact).report()
    assert list(report.known_failures) == ["cases.jsonl:2"] and gate(report, "new_failures").value == 1


@pytest.mark.parametrize(("lines", "match", "new"), [([2, 6], "line", 0), ([2, 7], "line", 1), ([], "label", 1)])
def test_a_todo_covers_its_own_finding(box, lines, match, new):
    box.put("c/a.py", "# ruleid: r\none\n# todoruleid: r\ntwo\n# todook: r\nthree\nfour\n")
    code = f"def detect(text):\n    return {[{'label': 'r', 'line': line} for line in lines]}\n"
    box.project(None, RATCHET, code, corpus={"path": "c", "layout": "files"}, scoring={"match": match})
    report = box.report()
    assert gate(report, "new_failures").value == new and len(report.known_failures) == 1 - new


@pytest.mark.parametrize(
    "line",
    ["- {case: a, kind: missed}", "- {case: a, kind: lost, reason: x}", "- a", "<<<<<<< HEAD", "- {case: a, lin: 1}"],
)
def test_a_damaged_file_is_refused_with_its_line(box, line):
    box.project(yes_no(hits=1)).put(FILE, f"- {{case: a, kind: missed, reason: x}}\n{line}\n")
    assert box.refusal().startswith((f"{FILE}:2: ", f"{FILE}:3: not valid YAML"))


def test_trivial_detectors_pass_only_if_their_failures_are_accepted(box):
    box.project(yes_no(misses=2, quiet=1), RATCHET)
    assert not any(each.passes for each in box.report(output="red").trivial)
    accept(box / "red", [], "why", None)
    assert [each.name for each in box.report().trivial if each.passes] == ["never"]


def test_threshold_advice_agrees_with_real_runs(box):
    draw = random.Random(1)
    answers = [[{"label": label, "score": draw.randrange(1, 10) / 10} for label in "abc"] for _ in range(4)]
    cases = [said(f"c{number}", ["a"], answer) for number, answer in enumerate(answers)]

    def at(threshold, **flags):
        detector = {"python": "rules:detect", "threshold": threshold}
        return box.project(cases, {"new_failures": {"max": 1}}, detector=detector).report(**flags)

    at(0.5, output="red")
    accept(box / "red", [], "why", None)
    report, scores = at(0.5), {found["score"] for answer in answers for found in answer}
    rows, advice, passing = report.thresholds, report.threshold_advice, [each for each in scores if at(each).passed]
    assert (advice.lowest_passing, advice.highest_passing) == (min(passing), max(passing))
    assert {not row.failed_gates for row in rows} == {True, False}
    assert [not row.failed_gates for row in rows] == [at(row.threshold).passed for row in rows]


def test_replays_and_shards_are_refused(box):
    box.project(yes_no(misses=2), RATCHET).report(output="red")
    box.report(output="replay", candidates_from="red")
    evalgate.run(output="one", shard=(1, 2), workers=1)
    assert "replay" in refusal(accept, box / "replay", [], "why", None)
    assert "shard" in refusal(accept, box / "one", [], "why", None)
    accept(box / "red", ["miss0"], "why", None)
    evalgate.run(output="two", shard=(2, 2), workers=1)
    assert "the known failures" in refusal(evalgate.merge, "one", "two", output="whole")


def test_the_loop_from_the_command_line(box):
    box.project(yes_no(hits=1, misses=1, quiet=1), RATCHET).commit()
    assert "evalgate accept red --reason" in box.cli("run", "--output", "red").stdout
    assert box.cli("accept", "red", "miss0", "--reason", "retired").returncode == 0
    green = box.cli("run", "--baseline-ref", "main", "--output", "green")
    assert green.returncode == 0 and "miss0: missed (retired)" in green.stdout
    assert json.loads(box.cli("explain", "green", "miss0", "--format", "json").stdout)["case"]["known_failure"]


def test_reserved_failures_are_counted_but_never_named_or_accepted(box):
    box.project([*yes_no(hits=1), said("kept-back", True, False) | {"split": "reserved"}], RATCHET)
    assert gate(box.report(output="red", reserved=True), "new_failures").detail == "1 new failure, none allowed"
    assert "reserved" in refusal(accept, box / "red", [], "why", None) and not (box / FILE).exists()


def test_a_span_that_moves_within_its_tokens_is_the_same(box):
    box.put("c.conll", "Ada B-a\nmet O\nthem O\n")

    def finding(end, gates, **flags):
        code = f"def detect(_):\n    return [{span(0, 3)}, {span(4, end)}]\n"
        return box.project(None, gates, code, corpus="c.conll").report(**flags)

    finding(7, RATCHET, output="before")
    assert [gate(finding(end, SINCE, baseline="before"), "new_false_findings").value for end in (6, 12)] == [0, 1]


def test_a_finding_outside_the_scope_is_no_regression(box):
    assert since(["x"], ["x"], ["x", "other"], scoring={"scope": "{set}"}).passed
