"""The limits, bounds and slices of gates with `at`, `prevalence` or `gap`, where a slice is empty or has errors."""

from fractions import Fraction

import pytest
from harness import refusal
from judged import ERROR, case, journal, lines_of, on, scored, verdict, yes_no
from msgspec.structs import replace
from scipy import stats

from evalgate.gates.judge import judge_gate
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import chosen
from evalgate.model.findings import Finding
from evalgate.model.run_records import SCORED_PASS, BaselineRecord
from evalgate.model.settings import Scoring, Threshold
from evalgate.scoring.by_threshold.operating_points import AllOrNothing

FPR = "false_positive_rate"
RARE = Threshold(Fraction(1, 100), "1%")
LABEL_SETS = {"task": "multilabel", "corpus": {"classes": ("a", "b")}}


def tuned(rows, metric, limited, limit, gate_keys, **keys):
    gate = on(metric, at={limited: Threshold(Fraction(limit, 100), f"{limit}%")}, **gate_keys)
    evidence = replace(scored(rows, gate, **keys), passes={SCORED_PASS: lines_of(journal(rows))})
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


def test_at_says_which_threshold_it_chose_and_what_the_specs_gives():
    rows = [case(["a"], says("a", 0.9)), case(["a"], says("a", 0.25)), case([], says("a", 0.3)), case(["a"], [])]
    result = tuned(rows, "recall", FPR, 0, {"min": "30%"})
    assert result.detail == (
        "33.3% (1 of 3), needs 30%, at threshold 0.9, the best with false_positive_rate at most 0%. "
        "At the spec's threshold it is 66.7%."
    )
    assert result.note is None
    assert "at threshold 0.2, the best with recall at least 60%" in tuned(rows, FPR, "recall", 60, {"max": 1}).detail


@pytest.mark.parametrize("keys", [{}, LABEL_SETS])
def test_the_weakest_label_is_told_at_its_own_threshold(keys):
    rows = [case(["a"], says("a", 0.9))] * 3 + [case([], says("a", 0.8)), case(["b"], says("b", 0.4)), case(["b"], [])]
    result = tuned(rows, "recall", FPR, 0, {"min": "0%", "each": "label"}, **keys)
    assert (result.value, result.threshold, result.thresholds) == (0.5, None, {"a": 0.9, "b": 0.4})
    assert "b: 50.0% (1 of 2), needs 0%, at threshold 0.4," in result.detail and "it is 50.0%" in result.detail


def test_at_says_which_limit_no_threshold_meets():
    result = tuned([case(["a"], says("a")), case(["b"], [])], "precision", "recall", 90, {"min": "0%"})
    assert result.detail.startswith("undefined (no threshold gives it with recall at least 90%), so")


def test_the_threshold_of_the_spec_may_leave_nothing_to_measure():
    dropped = chosen([], [Finding("a", score=0.3)])
    result = tuned([case(["a"], dropped)], "precision", "recall", 100, {"min": 1})
    assert (result.value, result.threshold) == (1, 0.3) and "threshold it is n/a" in result.detail


@pytest.mark.parametrize(
    ("answer", "keys", "why"),
    [
        (["a"], {}, "undefined ('at' needs scores, and no finding has one)"),
        (says("a"), {"where": {"part": "y"}}, "undefined (0/0)"),
        (says("a"), {"where": {"part": "y"}, "each": "part"}, "nothing to measure for any part"),
    ],
)
def test_at_says_why_it_has_no_value(answer, keys, why):
    result = tuned([case(["a"], answer, part="x"), case([], [], part="y")], "recall", FPR, 0, {"min": "0%", **keys})
    assert (result.status, result.value, result.detail) == ("fail", None, f"{why}, so it cannot pass")


def test_at_names_the_slices_that_it_left_out():
    rows = [case(["a"], says("a"), part="x"), case([], [], part="y")]
    assert tuned(rows, "recall", FPR, 0, {"min": "0%", "each": "part"}).detail.endswith("nothing to measure in part=y.")


@pytest.mark.parametrize(
    ("metric", "keys", "errored", "status"),
    [
        (FPR, {}, [], "fail"),
        (FPR, {}, ["a"], "pass"),
        ("precision", {}, [], "pass"),
        ("precision", {"where": {"label": "a"}}, ["a"], "fail"),
        ("precision", {"where": {"label": "a"}}, ["b"], "pass"),
    ],
)
def test_at_fails_a_slice_only_for_errors_on_cases_that_its_metric_would_count(metric, keys, errored, status):
    rows = [case(["a"], says("a"), part="x"), case([], [], part="x"), case(errored, ERROR, part="y")]
    assert tuned(rows, metric, "recall", 50, {"max": 1, "each": "part", **keys}).status == status


def test_the_threshold_of_a_label_is_not_made_longer_by_the_scores_of_another():
    rows = [case(["a"], says("a", 0.875)), case([], says("b", 0.874)), case(["b"], says("b"))]
    assert tuned(rows, "recall", FPR, 0, {"min": 1, "each": "label"}, **LABEL_SETS).thresholds["a"] == 0.8


def test_at_keeps_to_scoring_top_in_label_sets():
    rows = [case(["a", "b"], says("a") + says("b", 0.8)), case([], [])]
    assert tuned(rows, "recall", FPR, 0, {"min": "0%"}, scoring=Scoring(top=1), **LABEL_SETS).value == 0.5


def test_at_needs_the_answers_unless_they_are_a_dummy_detectors():
    gate = on("recall", min="50%", at={FPR: RARE})
    assert "'at' needs the run's answers." in refusal(verdict, [case(["a"], says("a")), case([], [])], gate)
    assert verdict([case(["a"], says("a", 1)), case([], [])], gate).value == 1


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (Fraction(1, 10**4), "0.01%), needs 0%. Of 1,000,000 cases, 90 are caught, 10 missed and 99,990 wrongly"),
        (Fraction(1, 10**7), "1e-05%), needs 0%. Of 1,000,000,000 cases, 90 are caught, 10 missed and 99,999,990 "),
    ],
)
def test_prevalence_is_told_on_enough_cases_to_have_a_hundred_positives(share, words):
    gate = on("precision", prevalence=Threshold(share, ""), min="0%")
    assert f"(at a prevalence of {words}" in verdict(yes_no(hits=9, misses=1, alarms=1, quiet=9), gate).detail


def test_prevalence_says_what_it_lacks():
    assert (
        "(it needs both positive and negative cases)"
        in verdict(yes_no(hits=1), on("precision", prevalence=RARE, min=0)).detail
    )


@pytest.mark.parametrize("keys", [{"prevalence": RARE, "each": "part"}, {"average": "set", "each": "part"}])
def test_a_figure_that_no_row_of_the_report_has_marks_no_row(keys):
    result = verdict(yes_no(hits=1, alarms=1, part="x"), on("precision", min=1, **keys))
    assert (result.status, result.missed_in) == ("fail", [])


def test_a_gap_names_its_ends_and_the_slices_that_it_left_out():
    rows = yes_no(hits=3, misses=1, part="x") + yes_no(hits=1, misses=1, part="y") + yes_no(quiet=1, part="z")
    assert verdict(rows, on("recall", gap="part", max="40%")).detail == (
        "a gap of 25.0 points between part=x (75.0%) and part=y (50.0%), at most 40% allowed. "
        "There is nothing to measure in part=z."
    )


def test_a_gap_that_is_lost_to_errors_leads_to_them():
    rows = [*yes_no(quiet=1, part="x"), *yes_no(quiet=1, part="y"), case(False, ERROR, part="z")]
    result = verdict(rows, on(FPR, gap="part", max=1), before=rows)
    assert (result.status, result.cases) == ("fail", ["c2"])
    assert result.detail == "undefined in part=z (cases errored), so it cannot pass"
    assert "fewer than two slices of part" in verdict(rows[:1], on(FPR, gap="part", max=1)).detail


def test_a_gap_blames_the_highest_slice_where_higher_is_worse():
    rows = yes_no(alarms=1, quiet=3, part="x") + yes_no(alarms=1, part="y")
    assert verdict(rows, on(FPR, gap="part", max="10%")).cases == ["c4"]


def test_a_gap_between_labels_blames_only_the_mistakes_of_the_worst():
    rows = [case(["a"], ["a"]), case(["a"], []), case(["b"], [])]
    result = verdict(rows, on("recall", gap="label", max="10%"))
    assert (result.value, result.cases) == (0.5, ["c2"])


def test_a_gap_over_a_tag_named_label_leaves_the_labels_out():
    rows = [case(["a"], ["a"], label="x"), case(["b"], [], label="x"), case(["a"], ["a"], label="y")]
    assert verdict(rows, on("recall", gap="label", max="10%")).value == 0.5


def test_a_gap_in_broken_cases_needs_a_baseline():
    gate, before = on("broken_cases", gap="part", max=0), yes_no(hits=1, part="x") + yes_no(hits=1, part="y")
    rows = yes_no(hits=1, part="x") + yes_no(misses=1, part="y")
    assert verdict(rows, gate, before=before).value == 1
    no_spec = replace(scored(rows, gate), baseline_record=BaselineRecord("main", has_spec=False))
    assert judge_gate(gate, no_spec).status == "warn"


def test_prevalence_is_defined_when_half_of_the_negative_cases_are_flagged():
    result = verdict(yes_no(hits=2, alarms=1, quiet=1), on("precision", prevalence=RARE, min=0))
    assert result.value == pytest.approx(float(2 * RARE.value / (1 + RARE.value)))
