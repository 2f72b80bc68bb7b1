"""What a gate on a metric decides: at its edges, with confidence, by stratum, and against a baseline."""

from fractions import Fraction

import pytest
from harness import refusal
from judged import ERROR, case, on, scored, verdict, yes_no
from msgspec.structs import replace
from pytest import approx
from scipy.special import betaincinv

from evalgate.gates.judge import judge_gate, settled_part
from evalgate.gates.metric import is_by_label, judge_metric
from evalgate.gates.threshold_check import ThresholdCheck
from evalgate.metrics.metric import Measured
from evalgate.metrics.registry import metric_named
from evalgate.model.run_records import SCORED_PASS, BaselineRecord
from evalgate.model.settings import DeterminismGate, InvarianceGate, Statistics, Threshold

MIXED = yes_no(hits=3, misses=1, alarms=2, quiet=8)


def figures(result):
    return result.status, result.value


@pytest.mark.parametrize(
    ("limits", "status", "says"),
    [
        ({"min": "75%"}, "pass", "75.0% (3 of 4), needs 75%"),
        ({"min": "0.7501"}, "fail", "75.0% (3 of 4), needs 75.01%"),
        ({"max": "75%"}, "pass", "75.0% (3 of 4), at most 75% allowed"),
        ({"max": "74.99%"}, "fail", "75.0% (3 of 4), at most 74.99% allowed"),
        ({"min": "70%", "max": "74%"}, "fail", "75.0% (3 of 4), needs 70%, at most 74% allowed"),
        ({"min": "76%", "severity": "warn"}, "warn", "75.0% (3 of 4), needs 76%"),
    ],
)
def test_a_threshold_holds_at_its_edge_and_no_further(limits, status, says):
    result = verdict(MIXED, on("recall", **limits))
    assert (result.status, result.value, result.detail) == (status, 0.75, says)


def test_a_result_carries_its_gate_and_its_interval():
    result = verdict(MIXED, on("recall", name="g", line=7, requirement="R1", min="50%", max="90%"))
    assert (result.name, result.line, result.requirement, result.metric) == ("g", 7, "R1", "recall")
    assert (result.min, result.max, result.output) == (0.5, 0.9, None)
    assert (result.ci_low, result.ci_high) == approx((betaincinv(3, 2, 0.025), betaincinv(4, 1, 0.975)))
    count = verdict(MIXED, on("false_positives", max=1))
    assert (count.min, count.ci_low, count.ci_high, type(count.value)) == (None, None, None, int)
    assert count.detail == "2 false positives, at most 1 allowed"
    assert verdict(MIXED, on("errors", max=0)).detail == "no errors"


def test_a_figure_is_never_rounded_onto_its_threshold():
    assert verdict(yes_no(hits=2, misses=1), on("recall", min="66.7%")).detail.startswith("66.67% ")
    assert verdict(MIXED, on("f1", min="50%")).detail == "66.7%, needs 50%"
    assert (
        "down 33.33 " in verdict(yes_no(hits=2, misses=1), on("recall", max_drop="33.3%"), before=yes_no(hits=3)).detail
    )
    assert "84.67%" in verdict(yes_no(hits=18), on("recall", min="84.7%")).note


def test_a_fraction_says_what_it_counts():
    rows = [*MIXED, case(False, {"score": 1})]
    for name, fraction in [("precision", "(3 of 6)"), ("accuracy", "(11 of 15)")]:
        assert fraction in verdict(rows, on(name, min=0)).detail
    assert [name for name in ("mcc", "roc_auc", "case_f1") if "(" in verdict(rows, on(name, min=0)).detail] == []


def test_an_undefined_figure_fails_even_a_threshold_that_anything_meets():
    for limits in ({"min": 0}, {"max": "100%"}, {"min": 0, "confidence": "95%"}):
        result = verdict(yes_no(quiet=3), on("precision", **limits))
        assert (*figures(result), result.ci_low) == ("fail", None, None) and "0/0" in result.detail


def test_confidence_judges_the_bound_on_the_thresholds_side():
    def judged(metric, **limit):
        return verdict(MIXED, on(metric, confidence="90%", **limit), statistics=Statistics("bootstrap"))

    # Clopper and Pearson: 3 of 4 show 32.05% or more, and 2 of 10 show 44.96% or less.
    assert [judged("recall", min=mark).status for mark in ("32%", "32.1%")] == ["pass", "fail"]
    assert [judged("false_positive_rate", max=mark).status for mark in ("45%", "44.9%")] == ["pass", "fail"]
    passed = judged("recall", min="32%")
    assert (passed.value, passed.note, passed.ci_low) == (0.75, None, approx(betaincinv(3, 2, 0.025)))
    assert "at least 32.05%" in passed.detail and "90%" in passed.detail and "takes" not in passed.detail
    assert verdict(MIXED, on("recall", min=0), statistics=Statistics("bootstrap")).ci_high == 1


@pytest.mark.parametrize(
    ("rows", "metric", "limit", "says"),
    [
        (yes_no(hits=18), "precision", {"min": "95%"}, "95% takes 59 flagged cases with no false positive"),
        (yes_no(hits=19, misses=1), "recall", {"min": "95%"}, "95% takes 93 positive cases with no further miss"),
        (yes_no(quiet=18), "false_positive_rate", {"max": "5%"}, "5% takes 59 negative cases with no false positive"),
        (yes_no(quiet=19, alarms=1), "false_positive_rate", {"max": "5%"}, "takes 93 negative cases with no further"),
        (yes_no(hits=18), "accuracy", {"min": "95%"}, "takes 59 cases with no failure"),
        ([case(["a", "b"], ["a", "b"])] * 18, "recall", {"min": "95%"}, "takes about 59 "),
        (yes_no(hits=18), "recall", {"min": "100%"}, "No number of cases can prove 100%"),
        (MIXED, "mcc", {"min": "0.5"}, "rarest"),
    ],
)
def test_a_failed_confidence_gate_says_how_many_cases_it_takes(rows, metric, limit, says):
    result = verdict(rows, on(metric, confidence="95%", **limit))
    assert result.status == "fail" and says in result.detail


def test_only_a_pass_that_its_bound_does_not_bear_out_gets_a_note():
    def note(rows, metric, **keys):
        return verdict(rows, on(metric, **keys)).note

    floor = note(yes_no(hits=18), "recall", min="95%")
    assert floor.startswith("Small sample: recall could be as low as 84.7%.") and " 59 " in floor
    ceiling = note(yes_no(quiet=18), "false_positive_rate", max="5%")
    assert "as high as 15.3%" in ceiling and " 59 " in ceiling
    assert "recall for set=a could " in note(yes_no(hits=1, set="a"), "recall", min="95%", each="set")
    assert note(yes_no(hits=59), "recall", min="95%") is None
    assert note(yes_no(quiet=59), "false_positive_rate", max="5%") is None
    assert note(yes_no(misses=2), "recall", min=0) is note(yes_no(hits=2), "recall", max="100%") is None
    assert note(yes_no(hits=1, set="a") + yes_no(misses=1, set="b"), "recall", min="95%", each="set") is None


STRATA = (
    yes_no(hits=1, set="a", size="s")
    + yes_no(hits=1, misses=1, set="b", size="s")
    + yes_no(hits=3, misses=1, set="b", size="l")
    + yes_no(quiet=2, set="clean", size="l")
)


@pytest.mark.parametrize(
    ("keys", "status", "value", "says"),
    [
        ({"each": "set", "min": "60%"}, "pass", 2 / 3, ["weakest of 2", "set=b: 66.7%", "set=clean"]),
        ({"each": "set", "min": "70%"}, "fail", 2 / 3, ["only failure of 2", "set=b: 66.7%"]),
        ({"each": "set", "max": "90%"}, "fail", 1, ["only failure of 2", "set=a: 100.0%"]),
        ({"each": "size", "where": {"set": "b"}, "min": "60%"}, "fail", 0.5, ["set=b, size=s: 50.0%"]),
        ({"where": {"set": "b", "size": "l"}, "min": "75%"}, "pass", 0.75, ["set=b, size=l: 75.0%"]),
        ({"where": {"set": "clean"}, "min": 0}, "fail", None, ["undefined"]),
        ({"where": {"set": "clean"}, "each": "size", "min": 0}, "fail", None, ["any size"]),
        ({"where": {"set": "clean"}, "average": "size", "min": 0}, "fail", None, ["undefined"]),
        ({"average": "set", "min": "83%"}, "pass", 5 / 6, ["2 slices by set", "in set=clean"]),
        ({"average": "size", "each": "set", "min": "63%"}, "fail", 5 / 8, ["set=b: 62.5%", "2 slices by size)"]),
    ],
)
def test_strata_are_judged_by_the_weakest_or_by_their_mean(keys, status, value, says):
    result = verdict(STRATA, on("recall", **keys))
    assert figures(result) == (status, approx(value))
    assert [part for part in says if part not in result.detail] == []


def test_every_failing_slice_is_named_with_its_figure():
    rows = [row for misses in range(7) for row in yes_no(hits=1, misses=misses, n=f"m{misses}")]
    six, five, none = (verdict(rows, on("recall", each="n", min=mark)).detail for mark in ("60%", "40%", "10%"))
    assert "6 of 7" in six and six.startswith("n=m6: 14.3% (1 of 7)") and "n=m1 (50.0%)" in six and "n=m0" not in six
    assert five.count("n=m") == 5 and "5 of 7" in five
    assert none.count("n=m") == 1 and "n=m6" in none


def test_the_mean_of_counts_need_not_be_whole():
    assert figures(verdict(STRATA, on("false_negatives", average="set", max="0.6"))) == ("fail", approx(2 / 3))


LABELS = [case(["a", "b"], ["a", "c"], set="x"), case(["a"], [], set="y"), case(["b"], ["b"], set="y")] + [
    case(["a"], ["a"], set="y")
] * 2


@pytest.mark.parametrize(
    ("metric", "keys", "value", "says"),
    [
        ("recall", {"each": "label"}, 1 / 2, "b: 50.0%"),
        ("precision", {"each": "label"}, 0, "c: 0.0%"),
        ("recall", {"where": {"label": "a"}}, 3 / 4, "a: 75.0%"),
        ("recall", {"where": {"label": "a"}, "each": "label"}, 3 / 4, "a: 75.0%"),
        ("recall", {"where": {"label": "a", "set": "y"}}, 2 / 3, "set=y, a: "),
        ("recall", {"where": {"label": "a"}, "average": "set"}, 5 / 6, "2 slices by set"),
        ("recall", {"average": "label"}, 5 / 8, "2 labels; nothing to measure in c)"),
        ("recall", {"average": "label", "where": {"set": "y"}}, 5 / 6, "2 labels)"),
        ("positives", {"average": "label"}, 2, "3 labels)"),
    ],
)
def test_labels_are_judged_one_by_one_or_by_their_mean(metric, keys, value, says):
    result = verdict(LABELS, on(metric, min=0, **keys))
    assert figures(result) == ("pass", approx(value)) and says in result.detail


def test_a_tag_named_label_comes_before_the_labels():
    rows = [case(["a"], ["a"], label="b"), case(["b"], [], label="a")]
    assert verdict(rows, on("recall", where={"label": "a"}, min=0)).value == 0


@pytest.mark.parametrize(
    ("metric", "drop", "status", "says"),
    [
        ("recall", "25%", "pass", "down 25.0 points from 100.0% in the baseline, a drop of 25 points allowed"),
        ("recall", "24.9%", "fail", "a drop of 24.9 points allowed"),
        ("false_positive_rate", "10%", "pass", "up 10.0 points from 10.0%"),
        ("false_positive_rate", "9.9%", "fail", "up 10.0 points from 10.0%"),
        ("false_positives", "0", "fail", "up 1 from 1 in the baseline, no rise allowed"),
    ],
)
def test_max_drop_allows_so_much_worsening_and_any_gain(metric, drop, status, says):
    better = yes_no(hits=4, alarms=1, quiet=9)
    rows = yes_no(hits=3, misses=1, alarms=2, quiet=8)
    result = verdict(rows, on(metric, max_drop=drop), before=better)
    assert result.status == status and says in result.detail
    assert verdict(better, on(metric, max_drop=0), before=rows).status == "pass"


def test_max_drop_by_stratum_skips_only_what_the_baseline_could_not_measure_either():
    def judged(now, before, **keys):
        rows, earlier = ([*yes_no(hits=1, set="a"), case(True, answer, set="b")] for answer in (now, before))
        return figures(verdict(rows, on("precision", each="set", max_drop="1%", **keys), before=earlier))

    assert judged(False, False) == judged(True, False) == judged(True, True) == ("pass", 1)
    assert judged(False, True) == ("fail", None)
    assert judged(True, False, min="1%") == ("fail", 1)
    assert verdict(yes_no(hits=1), on("precision", max_drop="1%"), before=yes_no(misses=1)).status == "fail"


def test_the_stratum_that_dropped_most_is_the_weakest():
    before = yes_no(hits=4, set="a") + yes_no(hits=1, misses=1, set="b")
    rows = yes_no(hits=3, misses=1, set="a") + yes_no(hits=1, misses=1, set="b")
    assert figures(verdict(rows, on("recall", each="set", max_drop="30%"), before=before)) == ("pass", 0.75)
    before = yes_no(misses=4, set="a") + yes_no(hits=2, set="b")
    assert figures(verdict(rows, on("recall", each="set", max_drop="30%"), before=before)) == ("fail", 0.5)


def test_a_baseline_changes_nothing_for_a_gate_without_max_drop():
    rows, before = [case(["a"], ["a"]), case(["b"], [])], [case(["a"], ["a"]), case(["b"], ["b"])]
    assert verdict(rows, on("precision", each="label", min="50%"), before=before).status == "pass"


def test_an_undefined_stratum_is_weaker_than_any_figure():
    rows, before = yes_no(alarms=1, set="a") + yes_no(misses=1, set="b"), yes_no(alarms=1) + yes_no(hits=1)
    gate = on("precision", each="set", min="100%", max_drop="1%")
    assert figures(verdict(rows, gate, before=before)) == ("fail", None)


def test_a_gate_that_needs_a_baseline_never_passes_without_one():
    evidence = scored(MIXED)
    for gate in (on("recall", max_drop="1%", line=4), on("broken_cases", max=0, line=4)):
        message = refusal(judge_gate, gate, evidence)
        assert message.startswith(f"gates.yaml:4: gate '{gate.name}'") and "--baseline" in message
    evidence = replace(evidence, baseline_record=BaselineRecord("origin/main", has_spec=False))
    for gate, expected in [
        (on("recall", max_drop="1%"), ("warn", None)),
        (on("broken_cases", max=0), ("warn", None)),
        (on("recall", max_drop="1%", min="75%"), ("warn", 0.75)),
        (on("recall", max_drop="1%", min="76%"), ("fail", 0.75)),
        (on("recall", max_drop="1%", max="74%"), ("fail", 0.75)),
    ]:
        result = judge_gate(gate, evidence)
        assert figures(result) == expected and "origin/main" in result.detail


def test_broken_cases_are_those_that_were_exact_and_are_no_longer():
    before = [case(True, True), case(True, False), case(False, False), case(True, True), case(True, False)]
    rows = [case(True, False), case(True, True), case(False, ERROR), case(True, True), case(True, False)]
    result = verdict(rows, on("broken_cases", max=1), before=before)
    assert (*figures(result), result.detail) == ("fail", 2, "2 broken cases, at most 1 allowed (c0, c2)")
    assert "c0" not in verdict(rows, on("broken_cases", max=1), before=before, corpus={"reserved": True}).detail


def test_edits_are_counted_from_a_git_baseline_and_refused_without():
    evidence, gates = scored(MIXED, before=MIXED), [on("edited_cases", max=1), on("edited_gates", max=1)]
    for record in (None, BaselineRecord("a run")):
        evidence = replace(evidence, baseline_record=record)
        assert all("--baseline-ref" in refusal(judge_gate, gate, evidence) for gate in gates)
    evidence = replace(evidence, baseline_record=BaselineRecord("main", edited_cases=["c1", ""], edited_gates=[]))
    cases, edited = (judge_gate(gate, evidence) for gate in gates)
    assert (cases.status, edited.status, edited.value) == ("fail", "pass", 0)
    assert cases.detail == "2 edited cases, at most 1 allowed (c1)"


def test_the_short_way_gives_the_same_status():
    for mark, status in (("75%", "pass"), ("76%", "fail")):
        result = judge_metric(on("recall", min=mark), scored(MIXED), in_full=False)
        assert (*figures(result), result.ci_low) == (status, 0.75, None)


def test_a_mean_of_reciprocal_ranks_meets_its_threshold_exactly():
    rows = [case(["z"], [*"ab", "z"]), case(["z"], [*"abcde", "z"])]
    assert figures(verdict(rows, on("mrr", min="25%", max="25%"))) == ("pass", Fraction(1, 4))


def test_only_a_gates_own_limits_are_settled_by_the_scored_pass():
    gate = on("recall", min="50%", max_drop="1%")
    assert (settled_part(gate, [SCORED_PASS], []), settled_part(gate, [], [])) == (on("recall", min="50%"), None)
    for later in (on("recall", max_drop="1%"), on("broken_cases", max=0), on("warnings", max=0)):
        assert settled_part(later, [SCORED_PASS], []) is None


@pytest.mark.parametrize(
    ("gate", "needs"),
    [(on("recall"), False), (on("recall", gap="label"), True), (on("macro_f1"), True), (on("mcc"), True)],
)
def test_only_some_gates_need_counts_for_each_label(gate, needs):
    assert is_by_label(gate) == needs


def test_a_slice_lost_to_errors_is_weaker_than_any_count():
    rows = [*yes_no(alarms=1000, set="a"), case(False, ERROR, set="b")]
    assert figures(verdict(rows, on("false_positives", each="set", max=0))) == ("fail", None)


@pytest.mark.parametrize(("now", "passed"), [(Fraction(9), True), (Fraction(8), False), (None, False)])
def test_a_figure_can_be_held_to_a_bare_figure_of_the_baseline(now, passed):
    gate, metric = on("positives", max_drop=1, each="set"), metric_named("positives")
    check = ThresholdCheck(gate, metric, Statistics(), Measured(now), Measured(Fraction(10)))
    assert (check.passed, check.has_nothing_to_measure) == (passed, False)


def test_a_gate_that_asks_again_is_settled_by_the_passes_that_have_finished():
    repeats = DeterminismGate(name="same", runs=3)
    names = [each.name for each in repeats.passes]
    settled = [settled_part(repeats, names[:count], []) for count in (1, 2, 3)]
    assert [gate and gate.runs for gate in settled] == [None, 2, 3]
    flips = InvarianceGate(name="steady", under=("nbsp",), max=Threshold(Fraction(0), "0"))
    names = [each.name for each in flips.passes]
    assert (settled_part(flips, names[:1], []), settled_part(flips, names, [])) == (None, flips)
