"""Figures that once left something out."""

import pytest
from harness import echoed, gate, said, yes_no

import evalgate
from evalgate.commands.report import judge_again
from evalgate.scoring import matching


@pytest.mark.parametrize("clean", [[], False])
def test_a_labels_false_positives_do_not_depend_on_how_clean_is_spelt(clean):
    lines = [{"label": label, "line": line} for label, line in (("a", 1), ("a", 2), ("a", 2), ("b", 1))]
    cases = [said("x", lines[:1], lines[:1]), said("y", clean, lines), said("z", True, lines)]
    report = echoed(cases, {"precision": {"where": {"label": "a"}, "min": "95%"}})
    assert {label: (each.tp, each.fp) for label, each in report.by_label.items()} == {"a": (1, 2), "b": (0, 1)}
    assert gate(report, "precision").value == 1 / 3


@pytest.mark.parametrize("how", ["each", "average"])
@pytest.mark.parametrize(
    ("metric", "lost", "status"),
    [
        ("false_positive_rate", [False], "fail"),
        ("precision", [True], "fail"),
        ("precision", [False], "fail"),
        ("youden", [False, True], "fail"),
        ("recall", [False], "pass"),
    ],
)
def test_a_stratum_that_errors_emptied_fails(how, metric, lost, status):
    cases = [*yes_no(hits=2, quiet=2, set="a"), *(said(f"e{each}", each, None, set="b") for each in lost)]
    result = gate(echoed(cases, {metric: {how: "set", "min": "0%"}}), metric)
    assert result.status == status and ("cases errored" in result.detail) == (status == "fail")


def test_a_stratum_that_was_empty_anyway_is_still_passed_over():
    cases = [*yes_no(hits=2, set="a"), *yes_no(quiet=2, set="b"), said("e", False, None, set="b")]
    assert gate(echoed(cases, {"precision": {"each": "set", "min": "90%"}}), "precision").status == "pass"


@pytest.mark.parametrize("how", ["each", "average"])
def test_a_label_whose_cases_all_errored_fails(how):
    cases = [said("x", ["a"], ["a"]), said("y", ["b"], None), said("z", [], [])]
    assert gate(echoed(cases, {"precision": {how: "label", "min": "90%"}}), "precision").status == "fail"


@pytest.mark.parametrize("scoring", [{"ignore": ["T*"]}, {"labels": ["KEY"]}])
def test_expected_findings_that_are_left_out_are_counted_and_named(scoring):
    cases = [said("x", ["KEY", "TOKEN"], ["KEY"]), said("y", ["TOKEN", "TAN"], [])]
    report = echoed(cases, {"ignored_expected": {"max": 0}}, scoring=scoring)
    assert (report.passed, report.metrics["ignored_expected"].value) == (False, 3)
    assert "TOKEN (2), TAN (1)" in " ".join(evalgate.render(report).split())


def test_plain_names_in_scoring_are_never_compiled_as_globs(monkeypatch):
    globs, translate = [], matching.translate
    monkeypatch.setattr(matching, "translate", lambda name: globs.append(name) or translate(name))
    names = [f"rule-{n}" for n in range(500)]
    report = echoed([said("x", ["rule-7", "x1"], ["rule-7", "x1", "y"])], scoring={"labels": [*names, "x?"]})
    assert (report.metrics["f1"].value, set(globs)) == (1, {"x?"})


def test_judging_by_another_spec_says_what_was_not_applied(box):
    cases = [said("x", True, [{"score": 0.6}])]
    box.project(cases, detector={"python": "rules:detect", "threshold": 0.5}).report(output="out")
    assert "Not applied" not in judge_again(box / "out", box / "gates.yaml").report.caveats[0]
    box.project(detector={"python": "rules:detect", "threshold": 0.9}, scoring={"top": 1})
    caveat = judge_again(box / "out", box / "gates.yaml").report.caveats[0]
    assert "scoring.top, detector.threshold" in caveat and "--candidates-from" in caveat
