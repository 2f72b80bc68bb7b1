"""The change in a mean over slices or labels, and how far its bound can reach."""

import numpy as np
import pytest
from judged import case, on, scored, verdict, whole, yes_no

from evalgate.metrics.differences import PairedSample
from evalgate.metrics.registry import metric_named
from evalgate.scoring.intervals.estimates import Influence
from evalgate.scoring.intervals.paired import Difference, mean_of_differences


def test_the_mean_of_two_like_changes_has_half_the_hidden_variance():
    part = Difference(0.1, Influence(np.zeros(1), np.array([100]), 0.01, 0.004))
    assert mean_of_differences([part, part]).influence.hidden_variance == pytest.approx(0.002)


def test_small_slices_add_their_distance_from_the_mean_change():
    parts = [
        Difference(0.5, Influence(np.array([0.3]), np.array([4]), 0.5), 2),
        Difference(0.1, Influence(np.array([-0.6]), np.array([1]), 3), 2),
        Difference(0, Influence(np.array([0.9]), np.array([18]), 1 / 9), 2),
    ]
    value, (residuals, weights, step, hidden), span = mean_of_differences(parts)
    assert [value, *residuals, *weights, step, span] == pytest.approx([0.2, 0.1, -0.2, 0.3, 4, 1, 18, 1, 2])
    assert hidden == pytest.approx((0.3**2 / 4 + 0.1**2 / 1 + 0.2**2 / 2 / 18) / 9)


@pytest.mark.parametrize(("name", "reach"), [("recall", 1), ("mcc", 2)])
def test_a_bound_stops_at_the_range_of_the_metric(name, reach):
    rows, metric = yes_no(hits=1, quiet=1), metric_named(name)
    evidence = scored(rows, before=rows)
    estimate = metric.measure(whole(evidence), evidence).estimate
    pair = PairedSample(evidence.baseline, evidence.table, evidence.table.cases.everything())
    assert pair.difference(metric, estimate, estimate).bounds(1e-6) == (-reach, reach)


@pytest.mark.parametrize(("score", "status"), [(0.9, "pass"), (0.1, "fail")])
def test_a_drop_in_the_curve_of_one_label_lowers_their_mean(score, status):
    def rows(of_b):
        return [
            case([want], [{"label": name, "score": own if name == want else 0.2} for name in "ab"])
            for want, own in (("a", 0.9), ("b", of_b))
        ]

    gate, keys = on("roc_auc", average="label", max_drop="40%"), {"corpus": {"classes": ("a", "b")}}
    assert verdict(rows(score), gate, before=rows(0.9), task="multilabel", **keys).status == status
