"""Gates that compare a run with its baseline."""

import pytest
from harness import echoed, gate, raised, yes_no

import evalgate

BOTH = {"precision": {"min": "90%"}, "recall": {"min": "90%"}}


def reranked(**keys):
    cases, gates = [{"id": name, "input": name, "expected": name} for name in "ab"], {"mrr": {"min": "10%"}}
    evalgate.evaluate(lambda name: [name, "z"], cases, gates, output="before", **keys)
    gates["broken_cases"] = {"max": 0}
    run = evalgate.evaluate(lambda name: ["z", name], cases, gates, baseline={"run": "before"}, output="after", **keys)
    return gate(run.report, "broken_cases")


def test_a_ranking_that_loses_first_place_is_broken(box):
    assert reranked(task="ranking").value == 2
    assert evalgate.compare("before", "after").comparisons[0].broken == ["a", "b"]


def test_a_ranking_that_names_no_task_is_told_what_broken_cases_cannot_see(box):
    assert "set 'task: ranking'" in reranked().detail


@pytest.mark.parametrize(("old_answer", "is_doubted"), [(["R1"], True), (["a", "noise"], False)])
def test_a_baseline_that_misses_under_an_old_name_gets_a_caveat(box, old_answer, is_doubted):
    cases = [{"id": name, "input": name, "expected": name} for name in "ab"]
    old, new = {"a": old_answer, "b": "b"}, {"a": [], "b": "b"}
    evalgate.evaluate(old.get, cases, BOTH, scoring={"aliases": {"R1": "a"}}, output="before")
    keys = {"scoring": {"aliases": {"R2": "a"}}, "baseline": {"run": "before"}}
    report = evalgate.evaluate(new.get, cases, {"recall": {"max_drop": "1%"}}, **keys).report
    assert ["R1" in caveat and "scoring.aliases" in caveat for caveat in report.caveats] == [True] * is_doubted


def test_max_drop_on_ignored_expected_is_refused():
    error = raised(echoed, yes_no(hits=1), {"ignored_expected": {"max_drop": 0}})
    assert (error.code, error.fix) == ("invalid-threshold", "Use 'max'.")


@pytest.mark.parametrize("floor", [{}, {"min": "50%"}])
def test_max_drop_cannot_pass_against_a_baseline_whose_figure_is_undefined(box, floor):
    box.project(yes_no(hits=2, quiet=2), code="def detect(case):\n    return False\n").report(output="silent")
    gates = {"precision": {"max_drop": "1%", **floor}, "recall": {"max_drop": "1%", **floor}}
    report = box.project(gates=gates).report(baseline="silent")
    assert [gate(report, name).status for name in gates] == ["fail", "pass"]
    assert "undefined" in gate(report, "precision").detail


@pytest.mark.parametrize(("allowed", "status"), [(0, "fail"), (1, "pass")])
def test_max_drop_limits_the_rise_in_unjudged_findings(box, allowed, status):
    cases, scoring = [{"input": "x", "expected": ["a"], "tags": {"rule": "a"}}], {"scope": "{rule}"}
    evalgate.evaluate(lambda _: ["a", "b"], cases, BOTH, scoring=scoring, output="before")
    gates = {"unjudged_findings": {"max_drop": allowed}}
    run = evalgate.evaluate(lambda _: ["a", "b", "c"], cases, gates, scoring=scoring, baseline={"run": "before"})
    assert (gate(run.report, "unjudged_findings").status, gate(run.report, "unjudged_findings").value) == (status, 2)
