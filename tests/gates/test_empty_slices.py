"""Gates on slices and labels that have nothing to measure."""

import pytest
from harness import echoed, gate, said, yes_no


@pytest.mark.parametrize("metric", ["false_positives", "false_negatives", "duplicate_findings"])
def test_no_mistakes_among_no_labelled_cases_is_no_pass(metric):
    cases = [{"input": {"say": True}, "label": False}]
    result = echoed(cases, {metric: {"max": 0}}, unlabelled=True).gates[0]
    assert (result.status, result.value) == ("fail", None)


def test_no_false_positives_in_a_stratum_of_errors_is_no_pass():
    cases = [*yes_no(hits=1, quiet=1, language="py"), said("down", False, None, language="js")]
    result = echoed(cases, {"false_positives": {"max": 0, "each": "language"}, "errors": {"max": 1}}).gates[0]
    assert result.status == "fail" and "language=js: undefined (cases errored)" in result.detail


def test_a_size_for_each_label_misses_no_label_that_has_no_case():
    cases = [said("a", "a", "a", language="py"), said("b", "b", "b", language="js")]
    size = {"metric": "positives", "each": "label", "min": 1}
    gates = {"all": size, "py": size | {"where": {"language": "py"}}}
    listed = echoed(cases, gates, task="classification", classes=["a", "b", "c"])
    assert gate(listed, "all").detail == "c: no positive cases, needs 1. That is the only failure of 3 labels."
    ignored = echoed(cases, gates, task="classification", classes=["a", "b", "c"], scoring={"ignore": ["c"]})
    assert [gate(ignored, name).status for name in gates] == ["pass", "fail"]


def test_a_partial_run_may_lack_a_listed_class(box):
    cases = [said("a", "a", "a", language="py"), said("b", "b", "b", language="js")]
    corpus = {"path": "cases.jsonl", "classes": ["a", "b"]}
    box.project(cases, {"positives": {"each": "label", "min": 1}}, task="classification", corpus=corpus)
    assert box.report(where={"language": "py"}).gates[0].status == "warn"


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
