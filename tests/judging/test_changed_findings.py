"""What reports, gates and `compare` say of added and removed findings."""

import json

import pytest

import evalgate
from tests.harness import codes, gate, raised

ANY = {"errors": {"max": 9}}


@pytest.fixture
def judge(tmp_path):
    """Runs a detector whose answers are given, and None for an error. A further call has the first as its baseline."""

    def run(answers, gates=ANY, *, expected=(), ids=None, **keys):
        def detect(text):
            return list(answers[int(text.split()[1])])

        labels = dict(enumerate(expected))
        cases = [
            {"id": f"c{n}", "input": f"case {n}\n" * 300, "expected": labels.get(n), "tags": {"half": "ab"[n % 2]}}
            for n in ids or range(len(answers))
        ]
        if is_later := (tmp_path / "a").exists():
            keys["baseline"] = {"run": str(tmp_path / "a")}
        return evalgate.evaluate(detect, cases, gates, unlabelled=True, output=tmp_path / "ab"[is_later], **keys)

    return run


def lines(label, count):
    return [{"label": label, "line": line + 1} for line in range(count)]


def changed(changes):
    return [[(each.case, each.label) for each in side] for side in (changes.added, changes.removed)]


def test_a_run_without_labels_counts_findings_and_warns_of_nothing():
    cases = [{"input": text} for text in ("pass", "pass", "eval exec", "eval")]
    report = evalgate.evaluate(str.split, cases, ANY, unlabelled=True).report
    assert (report.findings_by_label, report.trivial, codes(report)) == ({"eval": 2, "pass": 2, "exec": 1}, [], [])


def test_a_gate_on_dummy_detectors_does_not_pass_for_want_of_labels():
    run = evalgate.evaluate(str.split, [{"input": "a"}], {"trivial_passes": {"max": 0}}, unlabelled=True)
    assert not run.report.passed


def test_labels_conflict_even_if_an_unlabelled_copy_comes_first():
    cases = [{"input": "a", "expected": label} for label in (None, True, False)]
    assert codes(evalgate.evaluate(bool, cases, ANY, unlabelled=True).report)[:2] == [
        "repeated-inputs",
        "conflicting-labels",
    ]


def test_a_noisy_label_does_not_crowd_out_a_rare_one(judge):
    judge([[], []])
    run = judge([lines("noisy", 250), lines("rare", 2)])
    changes = run.report.finding_changes
    assert [each.label for each in changes.added] == ["noisy"] * 98 + ["rare"] * 2
    assert changes.added_count == 252 and not any(each.context for each in changes.added)
    assert len(json.loads(run.render("json", verbose=True))["finding_changes"]["added"]) == 252


def test_filters_and_the_threshold_come_before_the_diff(judge):
    keys = {"threshold": 0.5, "scoring": {"ignore": ["style"], "aliases": {"old": "new"}}}
    judge([["old"], []], **keys)
    report = judge([["new", "style"], [{"label": "low", "score": 0.1}, {"label": "high", "score": 0.9}]], **keys).report
    assert changed(report.finding_changes) == [[("c1", "high")], []]


def test_a_classifier_has_only_its_predicted_class(judge):
    def scores(cat):
        return [{"label": "cat", "score": cat}, {"label": "dog", "score": 1 - cat}]

    judge([scores(0.9), scores(0.9)], task="classification")
    report = judge([scores(0.6), scores(0.4)], task="classification").report
    assert changed(report.finding_changes) == [[("c1", "dog")], [("c1", "cat")]] and not codes(report)


def test_fixed_and_broken_are_of_the_labelled_cases(judge):
    judge([[], [], []], expected=[["x"]])
    report = judge([["x"], ["x"], ["x"]], expected=[["x"]]).report
    assert (report.baseline.cases, report.baseline.fixed, report.finding_changes.cases) == (1, ["c0"], 3)


@pytest.mark.parametrize(
    ("keys", "value", "cases"),
    [
        ({}, 4, ["c0", "c1"]),
        ({"each": "label"}, 3, ["c0", "c1"]),
        ({"each": "half"}, 3, ["c0", "c1"]),
        ({"where": {"half": "b"}}, 1, ["c1"]),
        ({"where": {"label": "kept"}}, 0, []),
    ],
)
def test_gates_count_added_findings(judge, keys, value, cases):
    judge([["kept"], ["gone"], []])
    gates = {"added_findings": {"max": 0, **keys}, "removed_findings": {"max": 1}}
    report = judge([["kept", *lines("x", 3)], ["y"], []], gates).report
    assert [gate(report, name).value for name in gates] == [value, 1]
    assert gate(report, "added_findings").cases == cases


def test_a_label_that_neither_run_gave_is_pointed_out(judge):
    judge([["B704"]])
    report = judge([["B704"]], {"added_findings": {"max": 0, "where": {"label": "B740"}}}).report
    assert "label-never-found" in codes(report, "note")


def test_a_case_that_the_baseline_lacks_is_left_out(judge):
    judge([[], [], []], ids=[0, 1])
    changes = judge([["x"], [], ["x"]]).report.finding_changes
    assert (changes.cases, changes.after, changed(changes)) == (2, 1, [[("c0", "x")], []])


def test_an_error_on_one_side_is_a_change_with_a_note(judge, tmp_path):
    judge([None, ["x"], [], []], expected=[["y"], ["x"], []])
    report = judge([["y"], None, [], []], expected=[["y"], ["x"], []]).report
    compared = evalgate.compare(tmp_path / "a", tmp_path / "b")
    assert compared.errors == [1, 1]
    for each, pair in (report, report.baseline), (compared.comparisons[0],) * 2:
        assert changed(each.finding_changes) == [[("c0", "y")], [("c1", "x")]]
        assert codes(each, "note").count("errors-in-diff") == 2
        assert (pair.fixed, pair.broken) == ([], ["c1"])


def test_compare_refuses_more_errors_than_a_spec_allows(judge, tmp_path):
    judge([[], [], []])
    judge([None, None, []], {"errors": {"max": 1}})
    assert raised(evalgate.compare, tmp_path / "a", tmp_path / "b").code == "compared-run-has-errors"


@pytest.mark.parametrize("keys", [{}, {"each": "label"}, {"each": "half"}])
def test_a_count_over_nothing_but_errors_does_not_pass(judge, keys):
    judge([["x"], []])
    assert not judge([None, None], {**ANY, "added_findings": {"max": 0, **keys}}).report.passed


@pytest.mark.parametrize(
    ("before", "expected", "allowed"),
    [([None, None, []], [], 1), ([None, None, None], [], 9), ([None, [], []], [["x"]], 9)],
)
def test_a_baseline_of_mostly_errors_gives_no_verdict(judge, before, expected, allowed):
    judge(before, expected=expected)
    assert raised(judge, [[]] * 3, {"errors": {"max": allowed}}, expected=expected).code == "baseline-mostly-errors"


def test_unlabelled_errors_within_the_allowance_leave_a_diff(judge):
    judge([None, None, []])
    report = judge([None, None, ["x"]], {"errors": {"max": 2}}).report
    assert report.passed and changed(report.finding_changes) == [[("c2", "x")], []]


@pytest.mark.parametrize("metric", ["added_findings", "unreviewed_changes"])
@pytest.mark.parametrize("keys", [{"each": "label"}, {"where": {"label": "noisy"}}])
def test_a_gate_by_label_lists_only_the_cases_of_the_labels_that_fail(judge, metric, keys):
    judge([[], [], []])
    report = judge([["rare"], ["noisy"], lines("noisy", 2)], {metric: {"max": 1, **keys}}).report
    assert gate(report, metric).cases == ["c2", "c1"]


@pytest.mark.parametrize("metric", ["added_findings", "unreviewed_changes"])
@pytest.mark.parametrize(("label", "passes"), [("SQL_Injection", False), ("xss", True)])
def test_a_label_that_is_spelt_otherwise_warns_and_a_silent_rule_does_not(judge, metric, label, passes):
    judge([[]])
    gates = {metric: {"max": 0, "where": {"label": label}}, "warnings": {"max": 0}}
    report = judge([["sql-injection"]], gates).report
    assert (report.passed, "label-never-found" in codes(report, "note")) == (passes, passes)
    assert codes(report) == ["misspelt-label"] * (not passes)
