"""Each failed gate names the cases that count against it."""

import pytest
from harness import echoed, gate, said
from judged import ERROR, case, on, scored, verdict, yes_no

from evalgate.gates import metric as metric_gates
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import METRICS

# A hit, a miss, a false positive, a true negative and an error.
YES_NO = [case(True, True), case(True, False), case(False, True), case(False, False), case(True, ERROR)]
LABELS = [
    case(["a"], ["a"], set="x"),
    case(["a", "b"], ["b"], set="x"),
    case(["b"], ["b", "c"], set="y"),
    case(["a", "b"], [], set="y"),
    *[case(["b"], ["b"], set="x")] * 3,
]


@pytest.mark.parametrize(
    ("metric", "limit", "cases"),
    [
        ("recall", {"min": 1}, "c1 c4"),
        ("recall", {"min": 1, "severity": "warn"}, "c1 c4"),
        ("recall", {"min": "30%", "confidence": "95%"}, "c1 c4"),
        ("case_recall_completed", {"min": 1}, "c1"),
        ("precision", {"min": 1}, "c2"),
        ("false_positive_rate", {"max": 0}, "c2"),
        *((name, {"min": 1}, "c1 c2 c4") for name in ("f1", "accuracy", "balanced_accuracy", "mcc", "youden")),
        ("errors", {"max": 0}, "c4"),
        ("completion_rate", {"min": 1}, "c4"),
        ("false_positives", {"max": 0}, "c2"),
        ("recall", {"max": 0}, ""),
        ("errors", {"min": 2}, ""),
        ("positives", {"min": 9}, ""),
    ],
)
def test_a_gate_names_the_cases_that_worsen_its_metric(metric, limit, cases):
    result = verdict(YES_NO, on(metric, **limit))
    assert result.status != "pass" and (result.cases, result.case_count) == (cases.split(), len(cases.split()))


@pytest.mark.parametrize(
    ("metric", "keys", "cases", "missed_in"),
    [
        ("recall", {}, "c3 c1", []),
        ("recall", {"each": "set"}, "c3", ["set=y"]),
        ("recall", {"each": "label"}, "c1 c3", ["a"]),
        ("recall", {"where": {"set": "y"}}, "c3", ["set=y"]),
        ("recall", {"where": {"set": "x"}, "each": "label"}, "c1", []),
        ("recall", {"average": "set"}, "c3 c1", []),
        ("recall", {"average": "label"}, "c3 c1", []),
        ("precision", {"where": {"label": "c"}}, "c2", ["c"]),
        ("macro_precision", {}, "c2", []),
        ("macro_f1", {}, "c3 c1 c2", []),
    ],
)
def test_cases_come_from_the_failing_slices_and_labels_with_the_costliest_first(metric, keys, cases, missed_in):
    result = verdict(LABELS, on(metric, min="80%", **keys))
    assert (result.cases, result.missed_in, result.each) == (cases.split(), missed_in, keys.get("each"))


def test_what_the_change_made_worse_comes_first_and_the_rest_is_counted():
    rows, before = yes_no(misses=150), yes_no(misses=149) + yes_no(hits=1)
    for limit in ({"min": "50%"}, {"max_drop": 0}):
        result = verdict(rows, on("recall", **limit), before=before)
        assert (result.cases[:2], len(result.cases), result.case_count) == (["c149", "c0"], 100, 150)
    assert verdict(rows, on("broken_cases", max=0), before=before).cases == ["c149"]


def test_a_failed_gate_says_what_the_baseline_had():
    rows, before = yes_no(hits=5, misses=2), yes_no(hits=6, misses=1)
    detail = verdict(rows, on("recall", min="80%"), before=before).detail
    assert detail == "71.4% (5 of 7), needs 80%. It was 85.7% in the baseline."


def test_a_figure_lost_to_errors_leads_to_the_errors():
    assert verdict([case(False, ERROR), case(True, ERROR)], on("precision", min=0)).cases == ["c0", "c1"]


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_gate_on_scores_names_the_worst_ranked_first(metric):
    pairs = [(True, 0.9), (False, 0.6), (False, 0.5), (True, 0.4), (False, 0.1)]
    rows = [case(expected, {"score": score}) for expected, score in pairs]
    assert verdict(rows, on(metric, min=1)).cases == ["c3", "c1", "c2"]


def test_a_gate_on_time_names_the_slowest():
    rows = [case(True, True, record={"seconds": seconds}) for seconds in (1, 6, 1, 9)]
    assert verdict(rows, on("mean_latency", max=2)).cases == ["c3", "c1"]


def test_a_known_failure_does_not_count_against_new_failures():
    cases = [said("old", True, False), said("new", True, False)]
    report = echoed(cases, {"new_failures": {"max": 0}}, known_failures={"old": "later"})
    assert gate(report, "new_failures").cases == ["new"]


def test_reserved_cases_are_counted_and_never_named():
    result = verdict(YES_NO, on("recall", min=1), corpus={"reserved": True})
    assert (result.cases, result.case_count) == ([], 2)


def test_no_case_is_sought_for_a_pass_or_for_a_bare_status(monkeypatch):
    monkeypatch.delattr(metric_gates, "cases_against")
    assert verdict(YES_NO, on("recall", min=0)).cases == []
    assert metric_gates.judge_metric(on("recall", min=1), scored(YES_NO), in_full=False).status == "fail"


def test_every_metric_of_answers_can_name_its_cases_and_every_count_its_noun():
    of_answers = [each for each in METRICS.values() if each.judges_answers or each.subject is Subject.REGRESSIONS]
    assert [each.name for each in of_answers if not (each.parts or each.column or each.costs or each.findings)] == []
    assert [each.name for each in METRICS.values() if each.is_count != bool(each.counted)] == []


def test_a_limit_that_is_just_met_blames_no_case():
    assert verdict(YES_NO, on("precision", min="50%", max="40%")).cases == []


def test_an_average_of_curves_blames_the_cases_that_rank_wrongly_within_their_slice():
    scores = [(True, 0.9, "x"), (False, 0.8, "x"), (True, 0.1, "y"), (False, 0.2, "y"), (False, 0.05, "y")]
    rows = [case(expected, {"score": score}, part=part) for expected, score, part in scores]
    assert verdict(rows, on("roc_auc", min=1, average="part")).cases == ["c3", "c2"]


def test_an_average_over_labels_blames_the_mistakes_of_each_label():
    rows = [case(["a", "b"], ["b"]), case(["a"], ["a"])]
    assert verdict(rows, on("case_recall", min=1, average="label")).cases == ["c0"]


def test_the_curves_of_labels_blame_errors_where_they_are_lost_and_else_their_own_misordered_cases():
    def scores(expected, a, b):
        return case(expected, [{"label": "a", "score": a}, {"label": "b", "score": b}])

    rows = [
        scores(["a", "b"], 0.9, 0.9),
        scores(["a", "b"], 0.2, 0.9),
        scores(["b"], 0.3, 0.9),
        scores(["b"], 0.1, 0.9),
    ]
    result = verdict([*rows, case([], ERROR)], on("roc_auc", min=1, each="label"), task="multilabel")
    assert (result.value, sorted(result.cases)) == (None, ["c1", "c2", "c4"])


def test_of_cases_that_are_no_worse_the_costliest_comes_first_and_a_broken_one_before_those():
    def rows(last):
        return [case(["a"], []), case(["a", "b"], []), case(["a"], last)]

    assert verdict(rows(["a"]), on("recall", min=1), before=rows(["a"])).cases == ["c1", "c0"]
    assert verdict(rows(["a", "z"]), on("f1", min=1), before=rows(["a", "z"])).cases == ["c1", "c0", "c2"]
    broken, before = [case(["a", "b"], []), case(["a"], ["z"])], [case(["a", "b"], ["a"]), case(["a"], ["a"])]
    assert verdict(broken, on("recall", min=1), before=before).cases == ["c1", "c0"]


def test_a_case_that_was_wrong_already_comes_first_if_it_got_worse():
    rows = [case(["a", "b", "c"], []), case(["a", "b"], [])]
    assert verdict(rows, on("recall", min=1), before=[rows[0], case(["a", "b"], ["a"])]).cases == ["c1", "c0"]


def test_cases_that_rank_wrongly_only_for_a_label_that_passes_are_not_blamed():
    scores = [(["a"], 0.1, 0.1), ([], 0.2, 0.1), (["b"], 0.0, 0.5), ([], 0.0, 0.6), (["b"], 0.0, 0.9)]
    rows = [case(expected, [{"label": "a", "score": a}, {"label": "b", "score": b}]) for expected, a, b in scores]
    # The area of a is 3/4, and that of b is 5/6.
    assert sorted(verdict(rows, on("roc_auc", min="80%", each="label"), task="multilabel").cases) == ["c0", "c1"]
