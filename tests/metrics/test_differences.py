"""What each case adds to the change in a metric, against the slope that a little more weight on that case gives."""

import numpy as np
import pytest
from judged import case, measured, on, scored, yes_no
from pytest import approx
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef, recall_score

from evalgate.metrics.differences import PairedSample
from evalgate.metrics.registry import metric_named
from evalgate.model.settings import Statistics

EXPECTED, BEFORE, NOW = [1, 1, 1, 1, 0, 0, 0], [1, 0, 0, 1, 1, 0, 0], [1, 1, 1, 0, 0, 1, 1]
ORACLES = {
    "recall": recall_score,
    "mcc": matthews_corrcoef,
    "youden": lambda *sides, **keys: balanced_accuracy_score(*sides, adjusted=True, **keys),
}


def slopes(figure, cases):
    return [(figure(1 + 1e-6 * one) - figure(np.ones(cases))) / 1e-6 for one in np.eye(cases)]


def paired(rows, before, *gates):
    evidence = scored(rows, *gates, before=before)
    return PairedSample(evidence.baseline, evidence.table, evidence.table.cases.everything()), evidence


def change_in(name, rows, before):
    (pair, evidence), metric = paired(rows, before, on(name, min=0)), metric_named(name)
    return pair.difference(metric, *(metric.measure(side, evidence).estimate for side in pair.sides))


@pytest.mark.parametrize("name", ORACLES)
def test_each_case_adds_its_slope_to_the_change(name):
    def change(weights):
        return ORACLES[name](EXPECTED, NOW, sample_weight=weights) - ORACLES[name](
            EXPECTED, BEFORE, sample_weight=weights
        )

    rows, before = (
        [case(bool(want), bool(got)) for want, got in zip(EXPECTED, side, strict=True)] for side in (NOW, BEFORE)
    )
    value, (residuals, weights, *_), span = change_in(name, rows, before)
    assert (value, span) == (approx(change(np.ones(7))), 1 if name == "recall" else 2)
    assert sorted(np.repeat(residuals, weights)) == approx(sorted(slopes(change, 7)), abs=1e-5)


def test_a_change_in_a_ranking_is_that_of_its_ranks():
    assert change_in("mrr", [case(["a"], ["b", "a"])] * 2, [case(["a"], ["a"])] * 2).value == -0.5


def test_a_mean_over_labels_sums_each_cases_slopes_and_reaches():
    # For each label, how many findings each case expects, and how many of them each run found.
    expected = {"a": [2, 1, 1, 0], "b": [1, 0, 0, 1]}
    before, now = {"a": [1, 0, 0, 0], "b": [1, 0, 0, 1]}, {"a": [2, 1, 0, 0], "b": [0, 0, 0, 1]}

    def findings(counts, at):
        return [{"label": label, "line": line + 1} for label in "ab" for line in range(counts[label][at])]

    def change(weights):
        return np.mean([np.subtract(now[each], before[each]) @ weights / (expected[each] @ weights) for each in "ab"])

    pair, _ = paired(*([case(findings(expected, at), findings(side, at)) for at in range(4)] for side in (now, before)))
    value, influence, _ = pair.difference_over_labels(metric_named("recall").parts, ["a", "b"])
    assert value == approx((2 / 4 - 1 / 2) / 2) and influence.residuals == approx(slopes(change, 4), abs=1e-5)
    # The first case holds half of each label, so each label is as good as two cases.
    assert (influence.step, influence.hidden_variance) == approx((1 / 2, 2 * (1 / 4) ** 2 / 2))


def test_labels_that_change_alike_hide_no_variance():
    rows, before = ([case(["a"], ["a"] * hit), case(["b"], ["b"] * hit)] * 2 for hit in (1, 0))
    value, influence, _ = paired(rows, before)[0].difference_over_labels(metric_named("recall").parts, ["a", "b"])
    assert (value, influence.hidden_variance) == (1, 0)


def test_youden_is_twice_as_unsure_as_balanced_accuracy():
    rows, before = yes_no(hits=3, misses=1, quiet=2, alarms=1), yes_no(hits=1, misses=3, quiet=3)
    youden, accuracy = (measured(scored(rows), name).estimate for name in ("youden", "balanced_accuracy"))
    assert youden.bounds(Statistics()) == approx([2 * each - 1 for each in accuracy.bounds(Statistics())])
    youden, accuracy = (change_in(name, rows, before).influence for name in ("youden", "balanced_accuracy"))
    assert (youden.step, youden.hidden_variance) == approx((2 * accuracy.step, 4 * accuracy.hidden_variance))
