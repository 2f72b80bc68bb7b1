"""Precision at another share of positive cases, against Bayes' rule and SciPy's exact bounds."""

from fractions import Fraction

import pytest
from scipy.stats import binomtest

from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.prevalence import PrecisionAtPrevalence

TENTH = Fraction(1, 10)


@pytest.mark.parametrize(("hits", "false", "value"), [(18, 5, "1/2"), (18, 1, "5/6"), (18, 0, "5/6"), (0, 5, "0")])
def test_the_value_follows_bayes_rule_and_assumes_one_false_positive(hits, false, value):
    estimate = PrecisionAtPrevalence(TENTH, hits, 20, false, 50)
    assert (estimate.value, estimate.count, estimate.cases) == (Fraction(value), 70, 70)


@pytest.mark.parametrize(("hits", "false"), [(18, 5), (18, 0), (0, 5), (20, 50)])
def test_the_bounds_join_exact_bounds_that_each_leave_out_half_of_the_tail(hits, false):
    recall, rate = (binomtest(*counts).proportion_ci(0.95) for counts in ((hits, 20), (false, 50)))
    expected = recall.low / (recall.low + 9 * rate.high), recall.high / (recall.high + 9 * rate.low)
    assert PrecisionAtPrevalence(TENTH, hits, 20, false, 50).bounds(Statistics(), 0.05) == pytest.approx(expected)


def test_no_hit_and_no_false_positive_can_be_anything():
    assert PrecisionAtPrevalence(TENTH, 0, 20, 0, 50).bounds(Statistics()) == (0, 1)
