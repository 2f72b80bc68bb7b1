"""Suites in which a case can judge only some findings, and two tools side by side."""

import json

import pytest
from harness import echoed, gate, refusal, said, yes_no

import evalgate

BY_CWE = {"scope": "CWE-{cwe}"}
MD5, SQL = {"label": "md5", "cwe": ["CWE-327"], "score": 0.9}, {"label": "sql", "cwe": ["CWE-89"], "score": 0.5}
SUITE = [
    said("weak hash", True, [MD5], cwe=328),
    said("sound hash", False, [SQL], cwe=328),
    said("injection", True, [MD5, SQL], cwe="089"),
    said("missed injection", True, [MD5], cwe="089"),
    said("sound query", False, [SQL], cwe="089"),
]


def test_only_a_finding_of_the_cases_own_weakness_counts():
    report = echoed(SUITE, scoring=BY_CWE)
    assert report.counts.case_level.to_dict() == {"tp": 1, "tn": 1, "fp": 1, "fn": 2}
    assert (report.metrics["unjudged_findings"].value, report.metrics["roc_auc"].value) == (4, 5 / 12)
    assert next(row.got for row in report.cases if row.id == "weak hash") == "clean; 1 outside its scope"
    assert {row.recall for row in report.thresholds} == {"33.3%"}


def test_aliases_apply_to_weaknesses_and_one_that_fits_nothing_is_named():
    report = echoed(SUITE, scoring=BY_CWE | {"aliases": {"CWE-327": "CWE-328", "md6": "CWE-328"}})
    assert report.counts.case_level.tp == 2
    assert [": md6." in warning for warning in report.warnings] == [True]


def test_a_scope_that_no_finding_is_in_is_pointed_out():
    assert "All 6 findings lie outside" in echoed(SUITE, scoring={"scope": "cwe{cwe}"}).warnings[0]


@pytest.mark.parametrize(
    ("scope", "cause"),
    [("CWE-{cw}", "Did you mean 'cwe'"), ("CWE-89", "names no tag"), ("annotated", "no file"), ("{cwe}", "'bare'")],
)
def test_a_scope_that_does_not_fit_is_refused(scope, cause):
    assert cause in refusal(echoed, [*SUITE, said("bare", True, True)], scoring={"scope": scope})


def test_trivial_detectors_keep_to_the_scope():
    cases = [said(f"{rule}{n}", [rule][:n], [], rule=rule) for rule in "abcd" for n in (0, 1)]
    report = echoed(cases, {"precision": {"min": "50%", "each": "label"}}, scoring={"scope": "{rule}"})
    assert {each.name: each.passes for each in report.trivial}["everything"]


def test_untested_rules_cannot_pass_where_none_is_declared():
    assert gate(echoed(yes_no(hits=1), {"untested_rules": {"max": 0}}), "untested_rules").status == "fail"


@pytest.fixture
def two_tools(box):
    cases = [
        *yes_no(hits=5, misses=3, quiet=2, set="alpha"),
        *yes_no(hits=1, alarms=7, quiet=9, prefix="b", set="beta"),
    ]
    box.project(cases).report(output="runs/bandit")
    box.project(code="def detect(case):\n    return case['n'] != 'hit0' or None\n").report(output="runs/semgrep")
    return box


@pytest.mark.slow
def test_compare_sets_chosen_metrics_side_by_side(two_tools):
    command = ["compare", "runs/bandit", "runs/semgrep", "--by", "set", "--metric", "case_recall,f2"]
    lines = [line.split() for line in two_tools.cli(*command).stdout.splitlines()]
    assert lines[2] == ["set", "cases", "bandit", "semgrep"]
    assert lines[4:8] == [
        ["alpha", "10", "62.5%", "87.5%"],
        ["beta", "17", "100.0%", "100.0%"],
        ["mean", "81.2%", "93.8%"],
        ["all", "cases", "27", "66.7%", "88.9%"],
    ]
    assert json.loads(two_tools.cli(*command, "--format", "json").stdout)["errors"] == [0, 1]
    for flags, cause in (({"by": "sets"}, "Did you mean 'set'"), ({"metrics": ["recal"]}, "Did you mean 'recall'")):
        assert cause in refusal(evalgate.compare, "runs/bandit", "runs/semgrep", **flags)


@pytest.mark.slow
def test_every_report_counts_each_stratum_with_a_total(two_tools):
    report = evalgate.analyze("runs/semgrep")
    rows = [line.split() for line in evalgate.render(report).splitlines()]
    assert ["set=alpha", "7", "2", "0", "1", "1"] in rows and ["total", "8", "18", "0", "1", "1"] in rows
    assert "| total | 8 | 18 | 0 | 1 | 1 |" in evalgate.render(report, "markdown")
    assert "Counts by slice" in evalgate.render(report, "html")
    assert "tp 7, tn 0, fp 2, fn 0, errors 1" in evalgate.render(report, "junit")
