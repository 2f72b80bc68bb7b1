"""Which labels count in a report's figures."""

import pytest
from harness import echoed, gate, said

import evalgate
from evalgate.scoring import matching


def test_an_ignored_class_keeps_its_place_in_a_classifiers_ranking():
    cases = [said(name, name, {"other": 0.9, name: 0.1}) for name in "ab"]
    gates = {name: {"min": "90%"} for name in ("accuracy", "top_1", "top_2")}
    report = echoed(cases, gates, task="classification", scoring={"ignore": ["other"]})
    assert [gate(report, name).value for name in gates] == [0, 0, 1]


@pytest.mark.parametrize("clean", [[], False])
def test_a_labels_false_positives_do_not_depend_on_how_clean_is_spelt(clean):
    lines = [{"label": label, "line": line} for label, line in (("a", 1), ("a", 2), ("a", 2), ("b", 1))]
    cases = [said("x", lines[:1], lines[:1]), said("y", clean, lines), said("z", True, lines)]
    report = echoed(cases, {"precision": {"where": {"label": "a"}, "min": "95%"}})
    assert {label: (each.tp, each.fp) for label, each in report.by_label.items()} == {"a": (1, 2), "b": (0, 1)}
    assert gate(report, "precision").value == 1 / 3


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
