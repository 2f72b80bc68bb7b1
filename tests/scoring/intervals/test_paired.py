"""The bound on the difference between two runs."""

import numpy as np
import pytest
from judged import ERROR, case, on, scored, verdict, yes_no
from paired_worlds import WORLDS, simulate
from scipy import stats

from evalgate.judging.compare import Side, compare_sides
from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.estimates import Influence
from evalgate.scoring.intervals.paired import Difference


@pytest.mark.parametrize("cases", [40, 400])
@pytest.mark.parametrize("world", WORLDS)
def test_the_bound_errs_at_most_one_time_in_twenty(world, cases):
    assert simulate(world, cases, trials=200)[0] <= 0.05 + 2 * (0.05 * 0.95 / 200) ** 0.5


def test_the_bound_is_near_the_normal_one_when_many_cases_differ():
    assert simulate("Recall, 20% lost and 18% gained", 2000, 50)[1] < 1.15 * 1.645 * (0.38 / 2000) ** 0.5


@pytest.mark.parametrize("tail", [0.3, 0.05, 1e-6])
@pytest.mark.parametrize("count", [0, 3, 1000])
def test_the_tail_is_that_of_the_gamma_distribution(count, tail):
    scales = 1e-4 * (1 + np.arange(count) * 1e-9)
    change = Difference(0, Influence(scales, np.ones(count, np.int64), 1e-4))
    assert change.bound(tail, is_lower=False) == pytest.approx(1e-4 * stats.gamma.isf(tail, count + 1), rel=0.02)


def compared(now, before, only=None, **keys):
    evidence = scored(now, before=before, **keys)
    return compare_sides(Side("a", evidence.baseline, {}), Side("b", evidence.table, {}), evidence.spec, only)


@pytest.mark.parametrize(("interval", "reach"), [("auto", 3.69 / 18), ("bootstrap", 0)])
def test_identical_cases_are_certain_only_to_the_plain_bootstrap_which_no_gate_uses(interval, reach):
    rows, statistics = yes_no(hits=18), Statistics(interval=interval)
    recall = compared(rows, rows, statistics=statistics).metrics["recall"]
    assert (recall.ci_low, recall.ci_high) == pytest.approx((-reach, reach), abs=0.003)
    gate = on("recall", max_drop="2%", confidence="95%")
    assert verdict(rows, gate, before=rows, statistics=statistics).status == "fail"


def test_a_comparison_leaves_out_the_cases_that_are_not_compared():
    change = compared(yes_no(hits=2, misses=1), yes_no(hits=3), np.array([True, True, False]))
    assert (change.metrics["recall"].delta, change.broken) == (0, [])


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "mcc", "youden", "balanced_accuracy"])
@pytest.mark.parametrize(("count", "status"), [(10, "fail"), (1000, "pass")])
def test_figures_that_are_no_ratio_are_bounded_though_one_side_has_an_error(metric, count, status):
    rows = [case(True, {"score": 0.9}), case(False, False)] * count
    gate = on(metric, max_drop="3%", confidence="95%")
    assert verdict([*rows[:-1], case(False, ERROR)], gate, before=rows).status == status
