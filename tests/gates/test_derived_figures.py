"""The limits, bounds and slices of gates with `at`, `prevalence` or `gap`, where a slice is empty or has errors."""

import dataclasses
from fractions import Fraction

import pytest
from judged import ERROR, case, journal, lines_of, on, scored, verdict, yes_no
from scipy import stats

from evalgate.gates.judge import judge_gate
from evalgate.metrics.registry import metric_named
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import Scoring, Threshold
from evalgate.scoring.by_threshold.operating_points import AllOrNothing

FPR = "false_positive_rate"
RARE = Threshold(Fraction(1, 100), "1%")
LABEL_SETS = {"task": "multilabel", "corpus": {"classes": ("a", "b")}}


def tuned(rows, metric, limited, limit, gate_keys, **keys):
    gate = on(metric, at={limited: Threshold(Fraction(limit, 100), f"{limit}%")}, **gate_keys)
    evidence = dataclasses.replace(scored(rows, gate, **keys), passes={SCORED_PASS: lines_of(journal(rows))})
    return judge_gate(gate, evidence)


def says(label, score=0.9):
    return [{"label": label, "score": score}]


@pytest.mark.parametrize(("answer", "status"), [([], "pass"), (ERROR, "fail")])
def test_a_slice_without_precision_fails_only_if_its_cases_errored(answer, status):
    rows = [case(["a"], says("a"), part="x"), case(["a"], answer, part="y")]
    assert tuned(rows, "precision", "recall", 50, {"min": "90%", "each": "part"}).status == status


def test_at_cannot_pass_with_nothing_to_measure():
    rows = [case(["a"], says("a"), part="x"), case([], [], part="y")]
    result = tuned(rows, "recall", FPR, 0, {"min": "0%", "where": {"part": "y"}})
    assert (result.status, result.value) == ("fail", None)


def test_at_with_only_a_maximum():
    rows = [case(["a"], says("a")), case([], says("a")), case([], [])]
    result = tuned(rows, FPR, "recall", 100, {"max": "40%"})
    assert (result.status, result.value, result.min, result.max) == ("fail", 0.5, None, 0.4)


def test_a_label_that_no_case_expects_is_left_out_of_tuned_recall():
    rows = [case(["a"], says("a")), case([], says("z"))]
    result = tuned(rows, "recall", FPR, 0, {"min": "90%", "each": "label"})
    assert (result.status, result.thresholds) == ("pass", {"a": 0.9})


def test_an_alias_of_a_label_without_a_threshold_gets_none():
    rows = [case(["a"], says("R1")), case([], says("R2"))]
    aliases = Scoring(aliases={"R1": "a", "R2": "z"})
    assert tuned(rows, "recall", FPR, 0, {"min": "90%", "each": "label"}, scoring=aliases).thresholds == {"R1": 0.9}


def test_an_average_also_says_its_value_at_the_threshold_of_the_spec():
    rows = [case(["a"], says("a"), part="x"), case(["a"], [], part="y"), case([], [], part="y")]
    result = tuned(rows, "recall", FPR, 0, {"min": "0%", "average": "part"})
    assert result.value == 0.5 and "threshold it is 50" in result.detail


def test_each_slice_of_label_sets_is_measured_on_its_own_cases():
    rows = [case(["a"], says("a"), part="x")] * 2 + [case(["a"], says("a"), part="y"), case(["b"], [], part="y")]
    assert tuned(rows, "recall", "precision", 90, {"min": "60%", "each": "part"}, **LABEL_SETS).value == 0.5


@pytest.mark.parametrize(("rate", "fraction"), [("precision", (0, 0)), ("recall", (0, 2)), (FPR, (0, 3))])
def test_a_dummy_detector_flags_nothing_above_a_threshold_of_one(rate, fraction):
    table = scored(yes_no(hits=2, alarms=3)).table
    points = AllOrNothing(table, {rate: metric_named(rate).parts})
    assert points.fraction(rate, 2, table.cases.everything(), None) == fraction


@pytest.mark.parametrize(("keys", "limits"), [({"min": "1%"}, (0.01, None)), ({"max": "90%"}, (None, 0.9))])
def test_prevalence_reports_its_limits_and_an_interval_from_both_rates(keys, limits):
    result = verdict(yes_no(hits=9, misses=1, alarms=2, quiet=18), on("precision", prevalence=RARE, **keys))
    recall, rate = (stats.binomtest(*counts).proportion_ci(0.975) for counts in ((9, 10), (2, 20)))
    interval = [hit / (hit + 99 * alarm) for hit, alarm in zip(recall, rate[::-1], strict=True)]
    assert (result.status, result.min, result.max) == ("pass", *limits)
    assert [result.ci_low, result.ci_high] == pytest.approx(interval, rel=1e-4)


@pytest.mark.parametrize(("others", "status"), [([], "fail"), (yes_no(hits=9, alarms=1, quiet=19, part="y"), "pass")])
def test_prevalence_leaves_out_a_slice_without_negative_cases_but_needs_one_with_some(others, status):
    gate = on("precision", prevalence=RARE, min="10%", each="part")
    assert verdict(yes_no(hits=3, part="x") + others, gate).status == status


def test_a_gap_reports_its_limit():
    rows = yes_no(hits=1, part="x") + yes_no(hits=1, misses=1, part="y")
    result = verdict(rows, on("recall", gap="part", max="40%"))
    assert (result.status, result.value, result.max) == ("fail", 0.5, 0.4)


def test_a_label_that_is_never_found_still_gets_a_threshold():
    rows = [case(["a"], says("a")), case(["b"], [])]
    assert tuned(rows, "recall", FPR, 0, {"min": "0%", "each": "label"}).thresholds == {"a": 0.9, "b": 1.0}
