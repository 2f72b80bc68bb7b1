"""The bound on the difference between two runs."""

from fractions import Fraction

import numpy as np
import pytest
from judged import ERROR, case, on, scored, verdict, yes_no
from paired_worlds import WORLDS, simulate
from scipy import stats

from evalgate.judging.compare import Side, compare_sides
from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.estimates import Groups, Influence
from evalgate.scoring.intervals.linear import Linearised
from evalgate.scoring.intervals.paired import Difference, difference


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


def alone(value=0, variance=0, span=1):
    """A difference in which only the extra case, of the size 0.01, has any influence."""
    return Difference(value, Influence(np.zeros(1), np.array([100]), 0.01, variance), span)


@pytest.mark.parametrize(("value", "span", "down", "up"), [(-0.5, 1, 1, 1.5), (0.5, 1, 1.5, 1), (0.5, 2, 1.25, 1)])
def test_the_extra_case_lies_further_out_when_it_goes_against_the_change(value, span, down, up):
    reach, (low, high) = 0.01 * stats.expon.isf(0.025), alone(value, span=span).bounds()
    assert (value - low, high - value) == pytest.approx((down * reach, up * reach), rel=0.01)


@pytest.mark.parametrize("deviation", [0.002, 0.02, 0.2])
def test_hidden_variance_adds_a_normal_variable(deviation):
    expected = stats.exponnorm.isf(0.05, 0.01 / deviation, scale=deviation)
    assert alone(variance=deviation**2).bound(0.05, is_lower=False) == pytest.approx(expected, rel=0.01)


def test_a_case_that_pulls_the_other_way_narrows_the_bound():
    change = Difference(0, Influence(np.array([0.04, 5]), np.array([1, 0]), 0.01))
    expected = stats.laplace_asymmetric.isf(0.01, 2, scale=0.02)
    assert change.bound(0.01, is_lower=True) == pytest.approx(-expected, rel=0.03)


def test_a_case_nearly_as_large_as_the_range_has_its_exponential_tail():
    change = Difference(0, Influence(np.zeros(1), np.ones(1, np.int64), 0.8))
    assert change.bound(0.3, is_lower=False) == pytest.approx(0.8 * stats.expon.isf(0.3), rel=0.02)
    assert change.bound(0.05, is_lower=False) == 1


def test_a_bound_never_passes_the_measured_change():
    change = Difference(0.1, Influence(np.array([-0.01]), np.array([50]), 0.01))
    assert change.bound(0.05, is_lower=False) == 0.1


@pytest.mark.parametrize("count", [254, 1000])
def test_many_small_terms_and_a_few_large_ones_have_the_tail_of_their_sum(count):
    draw = np.random.default_rng(0)
    small = draw.uniform(1e-4, 2e-4, count)
    change = Difference(0, Influence(np.append([-0.06, 0.03], small), np.append([1, 1], [2] * count), 0.01, 1e-4))
    sums = draw.exponential(size=(200_000, 3)) @ [-0.06, 0.03, 0.01]
    sums += draw.normal(2 * small.sum(), (2 * small @ small + 1e-4) ** 0.5, len(sums))
    assert change.bound(0.05, is_lower=False) == pytest.approx(np.quantile(sums, 0.95), abs=0.002)


def test_groups_are_paired_by_name_and_the_smaller_size_counts():
    def estimate(value, step, names, deviations, sizes):
        influence = Influence(np.zeros(1), np.ones(1, np.int64), step)
        return Linearised(value, influence, 1, lowest=-1, groups=Groups(names, np.array(deviations), np.array(sizes)))

    before = estimate(Fraction(1, 2), 0.3, ["a", "b"], [0.1, -0.1], [2, 5])
    after = estimate(Fraction(0), 0.2, ["b", "a", "c"], [0.2, 0.5, -0.7], [4, 3, 1])
    change = difference(before, after, np.zeros(1), np.ones(1, np.int64))
    assert (change.value, change.span, change.influence.step) == (-0.5, 2, 0.3)
    assert change.influence.hidden_variance == pytest.approx(0.4**2 / 2 + 0.3**2 / 4 + 0.7**2)
    assert difference(after, before, np.zeros(1), np.ones(1, np.int64)).value == 0.5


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
