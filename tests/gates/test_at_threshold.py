"""Gates with `at`, against trying every threshold in turn."""

import dataclasses
import random
from fractions import Fraction
from itertools import permutations

import pytest
from judged import ERROR, case, cases_of, journal, lines_of, on, scored, spec_with, whole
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
    evidence = dataclasses.replace(scored(rows, gate, **keys), passes={SCORED_PASS: lines_of(journal(rows))})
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


def test_slices_share_the_threshold_of_the_whole_corpus():
    scores = [(True, 0.9, "en"), (False, 0.6, "en"), (True, 0.4, "de"), (False, 0.1, "de")]
    rows = [case(label, [{"score": score}], language=language) for label, score, language in scores]
    for keys, value in (({"each": "language"}, 0), ({"where": {"language": "de"}}, 0), ({"average": "language"}, 0.5)):
        result = judge(rows, at("recall", FPR, 0, **keys))
        assert (result.value, result.threshold) == (value, 0.9)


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
