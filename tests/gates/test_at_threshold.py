"""Gates with `at`, against trying every threshold in turn."""

import random
from fractions import Fraction
from itertools import permutations

import pytest
from judged import ERROR, case, cases_of, journal, lines_of, on, scored, spec_with, verdict, whole
from msgspec.structs import replace

from evalgate.gates.dummy_detectors import try_dummy_detectors
from evalgate.gates.judge import judge_gate
from evalgate.gates.validate import check_fit
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import Answer, above, chosen
from evalgate.model.findings import Finding
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import Scoring, Threshold
from evalgate.scoring.composition import compose
from evalgate.support.errors import EvalgateError

FPR, NAMES = "false_positive_rate", ("a", "b", "c")


def at(metric, limited, limit, **keys):
    return on(metric, at={limited: Threshold(Fraction(limit, 100), f"{limit}%")}, **{"min": "0%", **keys})


def cut(rows, threshold):
    def answer(given):
        return given if given.error else chosen(above(threshold, given.all_candidates()), given.all_candidates())

    return [{**row, "answer": answer(row["answer"])} for row in rows]


def judge(rows, gate, **keys):
    rows = cut(rows, 0.5)
    evidence = replace(scored(rows, gate, **keys), passes={SCORED_PASS: lines_of(journal(rows))})
    return judge_gate(gate, evidence)


def drawn(kind, seed):
    draw, rows, unknown = random.Random(seed), [], {}
    for index in range(40):
        names = [name for name in NAMES if draw.random() < 0.3][: 1 if kind == "classification" else 3]

        def score(is_right):
            return None if draw.random() < 0.02 else draw.randint(0, 6) / 10 + 0.25 * is_right

        if kind == "yes/no":
            expected, found = bool(names), [Finding(score=score(bool(names)))]
        elif kind == "spans":
            expected = [{"label": name, "start": 0, "end": 3} for name in names]
            found = [Finding(name, 0, draw.choice([3, 3, 4]), score=score(name in names)) for name in NAMES]
        else:
            expected, found = names, [Finding(name, score=score(name in names)) for name in NAMES]
        if kind == "multilabel" and "c" not in names and draw.random() < 0.3:
            unknown[index] = ("c",)
        rows.append(case(expected, ERROR if draw.random() < 0.05 else Answer(found)))
    keys = {"task": kind, "corpus": {"classes": NAMES, "unknown_labels": unknown}}
    return rows, keys if kind in ("multilabel", "classification") else {}


def rates(rows, threshold, label, keys):
    evidence = scored(cut(rows, threshold), **keys)
    sample = whole(evidence).of_label(label) if label else whole(evidence)
    return {name: metric_named(name).measure(sample, evidence).value for name in ("precision", "recall", FPR)}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("kind", "label"),
    [("yes/no", None)]
    + [(kind, label) for kind in ("labels", "spans", "multilabel", "classification") for label in (None, "c")],
)
def test_the_value_is_the_best_of_all_thresholds_and_the_threshold_gives_it(kind, label, seed):
    rows, keys = drawn(kind, seed)
    scores = {found.score for row in rows for found in row["answer"].findings} - {None}
    tried = [rates(rows, each, label, keys) for each in [*scores, 9]]
    for goal, limited in permutations(("precision", "recall", FPR), 2):
        limit = 25 if limited == FPR else 60

        def meets(point, limited=limited, limit=Fraction(limit, 100)):
            return point[limited] is not None and (point[FPR] <= limit if limited == FPR else point[limited] >= limit)

        values = [point[goal] for point in tried if meets(point) and point[goal] is not None]
        best = (min if goal == FPR else max)(values, default=None)
        result = judge(rows, at(goal, limited, limit, where={"label": label} if label else {}), **keys)
        if best is None:
            assert (result.value, result.status, result.threshold) == (None, "fail", None)
        else:
            pasted = rates(rows, result.threshold, label, keys)
            assert (result.value, pasted[goal], meets(pasted)) == (float(best), best, True)


def shortfalls(rows, threshold, name, label, keys):
    """The cases that lower a rate, by judging a plain gate on answers that were cut at the threshold."""
    limit = {"max": 0} if name == FPR else {"min": 1}
    return verdict(cut(rows, threshold), on(name, **limit, where={"label": label} if label else {}), **keys).cases


@pytest.mark.parametrize("label", [None, "c"])
@pytest.mark.parametrize("kind", ["labels", "spans", "multilabel", "classification"])
@pytest.mark.parametrize(("goal", "limited"), [("recall", FPR), ("precision", "recall"), (FPR, "recall")])
def test_a_failed_gate_names_the_mistakes_at_its_threshold(kind, label, goal, limited):
    rows, keys = drawn(kind, 0)
    limits, where = {"max": 0} if goal == FPR else {"min": 1}, {"label": label} if label else {}
    result = judge(rows, at(goal, limited, 25 if limited == FPR else 20, **limits, where=where), **keys)
    assert result.threshold is not None
    assert result.cases == shortfalls(rows, result.threshold, goal, label, keys)
    assert bool(result.cases) == (result.status == "fail")


def label_scores(expected, **scores):
    return case(expected, [{"label": label, "score": score} for label, score in scores.items()])


def ranked(*pairs, **tags):
    return [case(expected, [{"score": score}] if score else [], **tags) for expected, score in pairs]


def test_a_case_that_is_right_at_the_threshold_of_the_spec_can_count_against_the_gate():
    rows = ranked((True, 0.9), (False, 0.8), (True, 0.7), (True, 0.2))
    result = judge(rows, at("recall", FPR, 0, min="50%"))
    assert (result.threshold, result.cases, result.case_count) == (0.9, ["c2", "c3"], 2)
    assert judge(rows, at("recall", FPR, 0, min="30%")).cases == []
    assert judge(rows, at("recall", FPR, 0, max="30%")).cases == []


def test_cases_come_from_the_slices_that_fail():
    rows = ranked((True, 0.9), (False, 0.8), (True, 0.7), (True, 0.9), part="x") + ranked((True, 0.6), part="y")
    assert judge(rows, at("recall", FPR, 0, min="60%", each="part")).cases == ["c4"]


@pytest.mark.parametrize("task", [None, "multilabel"])
def test_each_label_has_its_mistakes_at_its_own_threshold(task):
    rows = [label_scores(["a", "b"], a=0.9, b=0.4), label_scores([], a=0.8, b=0.3)]
    rows += [label_scores(["a", "b"], a=0.7, b=0.4), label_scores(["a", "b"], a=0.1, b=0.1)]
    assert judge(rows, at("recall", FPR, 0, min=1, each="label"), task=task).cases == ["c3", "c2"]


@pytest.mark.parametrize(
    ("goal", "limited", "limit", "cases"),
    [("precision", "recall", 100, ["c3"]), ("recall", "precision", 90, ["c0"]), ("recall", FPR, 0, ["c0"])],
)
def test_where_no_threshold_meets_the_limit_it_names_the_cases_in_the_way(goal, limited, limit, cases):
    rows = [case(False, True), *ranked((True, 0.9), (False, 0.3), (True, None))]
    result = judge(rows, at(goal, limited, limit))
    assert (result.value, result.cases) == (None, cases)


def test_a_limit_with_nothing_to_measure_blames_no_case():
    result = judge(ranked((True, 0.9), (True, None)), at("recall", FPR, 5))
    assert (result.status, result.cases) == ("fail", [])


def test_a_slice_lost_to_errors_leads_to_the_errors():
    rows = [*ranked((True, 0.9), part="x"), case(True, ERROR, part="y"), case(False, [], part="y")]
    assert judge(rows, at("precision", "recall", 50, each="part")).cases == ["c1"]


def test_cases_that_the_change_broke_come_first():
    rows, before = ranked((True, 0.9), (True, None), (True, None)), ranked((True, 0.9), (True, None), (True, 0.9))
    assert judge(rows, at("recall", "precision", 50, min=1), before=before).cases == ["c2", "c1"]


def test_slices_share_the_threshold_of_the_whole_corpus():
    scores = [(True, 0.9, "en"), (False, 0.6, "en"), (True, 0.4, "de"), (False, 0.1, "de")]
    rows = [case(label, [{"score": score}], language=language) for label, score, language in scores]
    for keys in ({"each": "language"}, {"where": {"language": "de"}}):
        result = judge(rows, at("recall", FPR, 0, **keys))
        assert (result.value, result.threshold) == (0, 0.9)


def test_thresholds_by_label_have_the_detectors_names():
    rows = [case(["a"], [{"label": "R1", "score": 0.3}]), case([], [{"label": "R1", "score": 0.2}])]
    rows += [case(["b"], [{"label": "b", "score": 0.8}])]
    result = judge(rows, at("recall", FPR, 0, each="label"), scoring=Scoring(aliases={"R1": "a"}))
    assert (result.value, result.thresholds) == (1, {"R1": 0.3, "b": 0.8})


def test_a_label_that_cannot_meet_the_limit_fails_the_gate():
    rows = [case(["a"], [{"label": "a", "score": 0.9}]), case(["b"], [])]
    result = judge(rows, at("precision", "recall", 50, each="label"))
    assert (result.status, result.value, result.thresholds) == ("fail", None, {"a": 0.9})
    assert "no threshold for b" in result.note


def test_a_label_outside_the_classes_counts_against_precision():
    rows = [case(["a"], [{"label": "a", "score": 0.3}, {"label": "z", "score": 0.4}]), case([], [])]
    keys = {"task": "multilabel", "corpus": {"classes": NAMES}}
    result = judge(rows, at("precision", "recall", 100), **keys)
    assert result.value == rates(rows, result.threshold, None, keys)["precision"]


@pytest.mark.parametrize(("gate", "passing"), [(("recall", FPR, 5), []), (("precision", "recall", 90), ["everything"])])
def test_a_dummy_detector_flags_all_or_nothing(gate, passing):
    rows, gate = [case(index < 5, []) for index in range(10)], at(*gate, min="40%")
    evidence = scored(rows, gate)
    cases = evidence.table.cases
    tried = try_dummy_detectors(evidence.spec, cases, compose(cases, evidence.table.task.matcher))
    assert [each.name for each in tried if each.passes] == passing


@pytest.mark.parametrize(
    ("gate", "task"),
    [({"max_drop": "1%"}, None), ({}, "ranking"), ({"each": "label"}, "classification")],
)
def test_it_is_rejected_where_no_threshold_could_reproduce_it(gate, task):
    with pytest.raises(EvalgateError) as caught:
        check_fit(spec_with(at("recall", FPR, 5, **gate), task=task), cases_of([case(["a"], []), case(["b"], [])]))
    assert caught.value.code == "gate-does-not-fit"


def test_it_is_rejected_with_a_validator():
    spec = spec_with(at("recall", FPR, 5))
    with pytest.raises(EvalgateError, match="validator"):
        check_fit(replace(spec, validator=spec.detector), cases_of([case(True, [])]))


@pytest.mark.parametrize(("goal", "cases"), [(FPR, ["c1", "c2"]), ("precision", ["c2", "c0", "c1"])])
def test_in_label_sets_precision_blames_each_false_label_and_the_rate_each_negative_case(goal, cases):
    rows = [label_scores(["a"], a=0.5, b=0.9), label_scores([], a=0.5), label_scores([], a=0.9, b=0.9)]
    rows += [label_scores([], a=0.4), label_scores(["b"], b=0.9)]
    limits = {"max": 0} if goal == FPR else {"min": 1}
    assert judge(rows, at(goal, "recall", 100, **limits), task="multilabel").cases == cases


def test_each_label_that_cannot_meet_the_limit_adds_its_own_cases():
    rows = [label_scores(["a", "b", "c"], a=0.9, b=0.9, c=0.1), case(["a"], []), case(["a", "b"], []), case(["c"], [])]
    rows += [label_scores(["c"], c=0.1)]
    assert judge(rows, at("precision", "recall", 60, each="label")).cases == ["c2", "c1"]


def test_a_label_that_cannot_meet_the_limit_is_tried_at_its_own_nearest_threshold():
    rows = [label_scores(["a"], a=0.5), label_scores([], a=0.6), label_scores(["b"], b=0.9)]
    assert judge(rows, at("recall", "precision", 90, each="label")).cases == ["c1"]


def test_tokens_are_counted_from_the_text_at_every_threshold():
    wanted, found = [{"label": "a", "start": 0, "end": 20}], [{"label": "a", "start": 0, "end": 3, "score": 0.3}]
    # The text is one word, so these two spans point at the same token.
    result = judge([case(wanted, found)], at("recall", "precision", 100), corpus={"has_tokens": True})
    assert (result.value, result.threshold) == (1, 0.3)
