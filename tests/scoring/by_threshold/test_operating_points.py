"""The choice of the best threshold, and the rates that each threshold gives."""

import math
from fractions import Fraction

import numpy as np
import pytest
from judged import ERROR, blocks, case, scored, yes_no

from evalgate.metrics.registry import metric_named
from evalgate.scoring.by_threshold.operating_points import AllOrNothing, LabelSetPoints, Points, SweptPoints, pasteable
from evalgate.scoring.by_threshold.threshold_sweep import Sweep
from evalgate.scoring.score_table import Table

FPR, INF = "false_positive_rate", math.inf


def points(**rates):
    """Each rate has a numerator and a denominator at the thresholds 4, 3, 2 and so on."""
    columns = {name: tuple(np.array(pairs, np.float64).T) for name, pairs in rates.items()}
    return Points(4.0 - np.arange(len(rates["recall"])), columns)


def test_of_equal_thresholds_the_best_for_the_limit_wins_and_then_the_highest():
    tied = points(recall=[(1, 4), (3, 4), (3, 4), (3, 4)], precision=[(1, 1), (3, 5), (3, 4), (3, 4)])
    assert tied.best("recall", "precision", Fraction(1, 2)) == 2


@pytest.mark.parametrize(("limited", "side"), [("precision", 1), (FPR, -1)])
@pytest.mark.parametrize(("beyond", "best"), [(-1, 4), (0, 4), (1, None)])
def test_a_limit_is_compared_exactly(limited, side, beyond, best):
    limit = Fraction(2, 3) + side * beyond * Fraction(1, 10**30)
    assert points(recall=[(1, 1)], **{limited: [(2, 3)]}).best("recall", limited, limit) == best


@pytest.mark.parametrize(
    ("threshold", "lower", "short"),
    [(0.57, -INF, 0.5), (0.57, 0.5, 0.57), (INF, -INF, 1), (INF, 0.9, 1), (INF, 1, 2), (INF, 2.5, 3)],
)
def test_a_threshold_to_paste_is_short_and_drops_the_next_score(threshold, lower, short):
    assert pasteable(threshold, lower) == short


def test_a_threshold_above_a_huge_score_still_drops_it():
    assert 1e300 < pasteable(INF, 1e300) < INF


def test_a_sweep_has_no_rates_for_a_label_that_never_occurs():
    rows = [case([name], [{"label": name, "score": score}]) for name, score in (("a", 0.9), ("b", 0.4))]
    table = scored(rows).table
    sweep = Sweep(Table(table.cases, table.task), blocks(rows), None, with_texts=False)
    each = SweptPoints(sweep, {"recall": metric_named("recall").parts})
    assert np.array(each.points("b").rates["recall"]).T.tolist() == [[0, 1], [0, 1], [1, 1]]
    assert np.array(each.points("z").rates["recall"]).T.tolist() == [[0, 0]] * 3


def label_sets(*rows, **corpus):
    rows = [
        case(expected, answer if answer is ERROR else [{"label": name, "score": at} for name, at in answer.items()])
        for expected, answer in rows
    ]
    return LabelSetPoints(scored(rows, task="multilabel", corpus={"classes": ("a", "b"), **corpus}).table)


def test_the_next_lower_score_is_that_of_one_label_or_of_any():
    each = label_sets((["a"], {"a": 0.9, "b": 0.6}), ([], {"a": 0.3, "b": 0.1}))
    assert [each.next_lower(0.9, label) for label in ("a", "b", None)] == [0.3, 0.6, 0.6]
    assert each.next_lower(0.3, "a") == -INF


def test_without_any_label_there_is_no_lower_score_and_every_case_is_negative():
    each = label_sets(([], {}), classes=())
    assert (each.next_lower(INF, None), each.fraction(FPR, 0.5, np.arange(1), None)) == (-INF, (0, 1))


def test_the_thresholds_are_the_scores_of_true_positives_and_the_highest_false_one():
    each = label_sets((["a"], {"a": 0.5}), (["a"], {}), ([], {"a": 0.8}), ([], {"a": 0.6, "b": 0.7}), ([], ERROR))
    thresholds, rates = each.points("a")
    assert thresholds.tolist() == [INF, 0.8, 0.5]
    assert {name: np.array(pair).T.tolist() for name, pair in rates.items()} == {
        "precision": [[0, 0], [0, 1], [1, 3]],
        "recall": [[0, 2], [0, 2], [1, 2]],
        FPR: [[0, 2], [1, 2], [2, 2]],
    }


@pytest.mark.parametrize(("label", "recall"), [("a", (0, 1)), ("b", (1, 2)), (None, (1, 3))])
def test_a_rate_on_some_cases_counts_only_those(label, recall):
    each = label_sets((["a"], {"a": 0.9}), (["a", "b"], {"a": 0.1, "b": 0.9}), (["b"], {}))
    assert each.fraction("recall", 0.5, np.array([1, 2]), label) == recall


@pytest.mark.parametrize(
    ("other", "unknown", "precision"),
    [([[]], {1: ("a",)}, (0, 0)), ([[], []], {1: ("a",)}, (1, 1)), ([["a"]], {}, (1, 1)), ([None], {}, (1, 1))],
)
def test_a_label_that_is_only_ever_positive_or_unknown_has_no_precision(other, unknown, precision):
    each = label_sets((["a"], {"a": 0.9}), *((expected, {}) for expected in other), unknown_labels=unknown)
    assert each.fraction("precision", 0.5, np.arange(1 + len(other)), "a") == precision


def test_a_dummy_detector_keeps_everything_up_to_1_and_nothing_above():
    formulas = {name: metric_named(name).parts for name in ("precision", "recall")}
    each = AllOrNothing(scored(yes_no(hits=2, alarms=3)).table, formulas)
    thresholds, rates = each.points(None)
    assert thresholds.tolist() == [INF, 1]
    assert [np.array(rates[name]).T.tolist() for name in formulas] == [[[0, 0], [2, 5]], [[0, 2], [2, 2]]]
    assert [each.next_lower(threshold, None) for threshold in (INF, 1.5, 1)] == [1, 1, -INF]
    assert each.fraction("recall", 1.5, np.array([0, 4]), None) == (0, 1)


def test_a_dummy_detector_has_rates_for_each_label():
    table = scored([case(["a"], ["a", "b"]), case([], ["a", "b"])]).table
    rates = AllOrNothing(table, {"precision": metric_named("precision").parts}).points("a").rates
    assert np.array(rates["precision"]).T.tolist() == [[0, 0], [1, 2]]
