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
