"""The mean of a curve's figure over the labels, and how it depends on each case."""

from fractions import Fraction

import numpy as np
import pytest
from judged import ERROR, case, measured, scored, whole

from evalgate.model.settings import Scoring
from evalgate.scoring.by_threshold.curves import AveragePrecision, RocArea
from evalgate.scoring.by_threshold.label_curves import LabelColumns, scored_labels


def row(expected, **scores):
    return case(expected, [{"label": name, "score": score} for name, score in scores.items()])


# The areas under the ROC curves are 3/4 for a and 1/2 for b, which is unknown in the last case.
ROWS = [row(["a"], a=0.9, b=0.6), row(["a", "b"], a=0.4, b=0.5), row([], a=0.5, b=0.1), row([], a=0.1, b=0.9)]


def label_sets(rows, classes=("a", "b"), unknown=None, **keys):
    return scored(rows, task="multilabel", corpus={"classes": classes, "unknown_labels": unknown or {}}, **keys)


def test_the_labels_are_the_classes_and_then_the_others_unless_they_are_ignored():
    evidence = label_sets([row(["z", "y", "x"])], ("b", "a"), scoring=Scoring(ignore=("a", "y")))
    assert scored_labels(evidence.table) == ["b", "x", "z"]


def test_a_column_tells_positive_negative_unknown_and_errored_cases_apart():
    rows = [row([]), row(["a"], a=0.9), row([], a=0.2), row([], a=0.3), row(None, a=0.4), case(["a"], ERROR)]
    table = label_sets([*rows, case([], ERROR)], unknown={2: ("b",), 3: ("a",)}).table
    columns = LabelColumns(table, np.arange(1, 7))
    assert [each.tolist() for each in columns.of("a")] == [
        [0.9, 0.2, 0.3, 0.4, -np.inf, -np.inf],
        [1, 0, 0, 0, 1, 0],
        [0, 1, 0, 0, 0, 0],
        [1, 1, 0, 0, 1, 1],
    ]
    assert not columns.of("b").is_positive.any()


def test_a_case_is_misordered_by_its_share_of_wrong_pairs_in_each_label():
    sample = whole(label_sets([row(None), *ROWS], unknown={4: ("b",)}))
    assert sample.label_columns.misordered(["a", "b"]).tolist() == [0, 0 + 1, 0.5 + 0.5, 0.5 + 0, 0]


def test_a_case_moves_the_mean_by_the_mean_of_what_it_does_to_each_label():
    mean = whole(label_sets([row(None), *ROWS], unknown={4: ("b",)})).label_means[RocArea]
    of_a, of_b = np.array([1, -1, -1, 1]) / 8, np.array([-1, 0, 1, 0]) / 4
    _, weights, step, hidden = mean.influence()
    assert (mean.value, mean.cases, weights.tolist()) == (5 / 8, 4, [1, 1, 1, 1])
    assert mean.influence_of_cases() == pytest.approx((of_a + of_b) / 2)
    assert (step, hidden) == pytest.approx(((1 / 2 + 1) / 2, (1 / 16) ** 2 * (1 / 2 + 1)))
    assert [list(each) for each in mean.groups] == [["a", "b"], [1 / 16, -1 / 16], [2, 1]]


def test_a_negative_case_weighs_most_where_it_is_the_only_one():
    rows = [row(["a"], a=0.9)] * 4 + [row([], a=0.1)] * 2
    assert whole(label_sets(rows)).label_means[RocArea].influence().step == 1 / 2


def test_a_label_that_lacks_one_kind_of_case_is_left_out():
    rows = [row(["a", "always"], a=0.9), row(["always"], a=0.1)]
    assert whole(label_sets(rows, ("never", "always", "a"))).label_means[AveragePrecision].value == 1
    assert whole(label_sets(rows[:1])).label_means[AveragePrecision].value is None


def test_answers_without_scores_have_no_curve():
    sample = whole(label_sets([case(["a"], ["a"]), case([], [])]))
    assert (sample.label_means[RocArea].value, sample.of_label("a").area(RocArea).value) == (None, None)


def test_an_answer_that_cannot_be_matched_has_no_score_for_any_label():
    table = label_sets([case(["a"], [{"label": "a", "score": 0.9}, {"score": 0.8}])]).table
    assert LabelColumns(table, np.arange(1)).of("a").scores.tolist() == [-np.inf]


def test_the_first_of_three_classes_counts_in_their_mean():
    rows = [row(["a"], a=0.1, b=0, c=0), row(["b"], a=0.2, b=0.9, c=0), row(["c"], a=0.2, b=0, c=0.9)]
    evidence = scored(rows, task="classification")
    assert (measured(evidence, "roc_auc").value, whole(evidence).misordered().tolist()) == (Fraction(2, 3), [1, 1, 1])


def test_the_whole_is_the_mean_of_two_labels():
    assert measured(label_sets(ROWS, unknown={3: ("b",)}), "roc_auc").value == 5 / 8
