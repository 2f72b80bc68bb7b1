"""Figures that are no single ratio, such as a mean over classes, with intervals from each case's influence.

A bootstrap calls a rare class that was right 2 times of 2 certain. So the bounds follow Fay and Feuer (1997): what the
figure lacks of its best value is taken as a gamma variable, after one more case of the greatest weight has gone wrong.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from statistics import NormalDist
from typing import Literal

import numpy as np

from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.bootstrap import quantiles, resampled_sums
from evalgate.scoring.intervals.estimates import FEW_TRIALS, TWO_SIDED_TAIL, Estimate, Groups, Influence
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices

_SMALL_GROUP = 9
# Nearly every case has an influence of its own, and a few large ones make all of the skew.
_MOST_CELLS = 32


class Undefined(Estimate):
    """The estimate of a figure that has no value."""

    value, count, cases = None, 0, 0


class Linearised(Estimate):
    """An estimate whose interval comes from the influence of each case."""

    def __init__(
        self,
        value: Fraction,
        influence: Influence,
        cases: int,
        unit_of_case: Callable[[], Indices] | None = None,
        lowest: int = 0,
        groups: Groups | None = None,
    ) -> None:
        self.value, self._influence, self._unit_of_case, self.lowest = value, influence, unit_of_case, lowest
        self.count = self.cases = cases
        self.groups, self._identity = groups, object()

    @property
    def identity(self) -> Hashable:
        return self._identity

    def influence(self) -> Influence:
        return self._influence

    def influence_of_cases(self) -> Floats:
        assert self._unit_of_case
        return self._influence.residuals[self._unit_of_case()]

    def reliability(self) -> Literal["LOW_N", "EXTREME_P"] | None:
        return "LOW_N" if (1 - self.lowest) / self._influence.step < FEW_TRIALS else None

    def bounds(self, statistics: Statistics, tail: float = TWO_SIDED_TAIL, method: str = "auto") -> tuple[float, float]:
        value, (residuals, weights, step, hidden_variance) = float(self.value or 0), self._influence
        if method == "bootstrap":
            occurring = weights > 0
            spread = resampled_sums(residuals[occurring, None], weights[occurring], statistics, _MOST_CELLS)[:, 0]
            low, high = quantiles(value + spread, tail, 1 - tail) or (self.lowest, 1)
        else:
            # fsum is exact, so the order of the cases cannot change the last digit.
            variance = math.fsum((residuals**2 * weights).tolist()) + hidden_variance + step**2
            low = 1 - _gamma_quantile(1 - value + step, variance, tail)
            high = self.lowest + _gamma_quantile(value - self.lowest + step, variance, tail)
        return float(max(self.lowest, min(low, value))), float(min(1, max(high, value)))


def _gamma_quantile(mean: float, variance: float, tail: float) -> float:
    """Returns the point with `tail` above it, by Wilson and Hilferty's cube root."""
    spread = min(variance / mean**2, 1) / 9
    return mean * (1 - spread + NormalDist().inv_cdf(1 - tail) * math.sqrt(spread)) ** 3


def variance_of_small_groups(deviations: Floats, sizes: Floats) -> float:
    """Returns the variance that small groups add to a mean over groups.

    A group of a few cases shows little variance of its own, so its distance from the mean stands in for it.
    """
    return math.fsum((deviations**2 * np.minimum(1, _SMALL_GROUP / sizes) / sizes).tolist())


def mean_of_strata(estimates: Sequence[Estimate]) -> Estimate:
    """Returns the plain mean of defined estimates that share no case."""
    count, lowest = len(estimates), estimates[0].lowest
    if count == 1:
        return estimates[0]
    values = [estimate.value or Fraction(0) for estimate in estimates]
    mean, parts = sum(values, Fraction(0)) / count, [estimate.influence() for estimate in estimates]
    sizes = np.maximum(1, [(1 - lowest) / part.step for part in parts])
    hidden = variance_of_small_groups(np.array([float(value - mean) for value in values]), sizes)
    influence = Influence(
        np.concatenate([part.residuals for part in parts]) / count,
        np.concatenate([part.weights for part in parts]),
        max(part.step for part in parts) / count,
        (hidden + math.fsum(part.hidden_variance for part in parts)) / count**2,
    )
    return Linearised(mean, influence, sum(estimate.cases for estimate in estimates), lowest=lowest)
