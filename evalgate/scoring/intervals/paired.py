"""Bounds the difference between two figures that were measured on the same cases.

Each case gets a random exponential weight, and so does one more case, which changed as much as a case can and in the
direction of the bound. That is Gaffke's (2005) bound, applied to each case's influence. The extra case keeps the bound
away from the measured difference when few cases differ, where a bootstrap would call that difference certain.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evalgate.scoring.intervals.estimates import TWO_SIDED_TAIL, Estimate, Influence
from evalgate.scoring.intervals.linear import variance_of_small_groups
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices

_MOST_TERMS = 256
_GRID = np.linspace(0, 1, 34)[1:-1]


class Difference(NamedTuple):
    """A figure less its earlier value, and how that depends on the cases."""

    value: float
    influence: Influence
    span: int = 1
    """The distance from the figure's worst value to its best."""

    def bounds(self, tail: float = TWO_SIDED_TAIL) -> tuple[float, float]:
        """Returns the lower and the upper bound, each of which leaves `tail` outside."""
        return self.bound(tail, is_lower=True), self.bound(tail, is_lower=False)

    def bound(self, tail: float, *, is_lower: bool) -> float:
        """Returns the one-sided bound that leaves `tail` outside."""
        sign, each = -1 if is_lower else 1, self.influence
        # Residuals are measured from the mean change, so a case that goes against it lies further out.
        extra = each.step * (1 + max(0, -sign * self.value) / self.span)
        terms, counts = np.append(sign * each.residuals, extra), np.append(each.weights, 1)
        reach = _upper_quantile(terms, counts, each.hidden_variance, tail)
        return sign * min(self.span, sign * self.value + max(reach, 0))


def difference(before: Estimate, after: Estimate, residuals: Floats, weights: Indices) -> Difference:
    """Returns the change between two estimates. `residuals` are the later one's less the earlier one's."""
    earlier, later = before.influence(), after.influence()
    groups: dict[object, tuple[float, float]] = {}
    for sign, estimate in ((-1, before), (1, after)):
        for name, deviation, size in zip(*estimate.groups or ((), (), ()), strict=True):
            so_far, least = groups.get(name, (0, math.inf))
            groups[name] = so_far + sign * deviation, min(least, size)
    hidden = variance_of_small_groups(*np.array(list(groups.values())).reshape(-1, 2).T)
    influence = Influence(residuals, weights, max(earlier.step, later.step), hidden)
    return Difference(float((after.value or 0) - (before.value or 0)), influence, 1 - after.lowest)


def mean_of_differences(parts: Sequence[Difference]) -> Difference:
    """Returns the plain mean of differences that share no case."""
    count, span, each = len(parts), parts[0].span, [part.influence for part in parts]
    values = np.array([part.value for part in parts])
    hidden = variance_of_small_groups(values - values.mean(), np.maximum(1, [span / part.step for part in each]))
    influence = Influence(
        np.concatenate([part.residuals for part in each]) / count,
        np.concatenate([part.weights for part in each]),
        max(part.step for part in each) / count,
        (hidden + math.fsum(part.hidden_variance for part in each)) / count**2,
    )
    return Difference(float(values.mean()), influence, span)


def _upper_quantile(terms: Floats, counts: Indices, variance: float, tail: float) -> float:
    """Returns the point with `tail` above it of a sum of exponential variables, plus a normal one of mean 0.

    There are `counts` of them for each scale in `terms`, of which one at least is positive. The tail is
    Barndorff-Nielsen's saddlepoint approximation.
    """
    terms, which = np.unique(terms[counts > 0], return_inverse=True)
    weights, mean, pole = np.bincount(which, counts[counts > 0]), 0.0, 1 / terms[-1]
    if len(terms) > _MOST_TERMS:
        # The many small terms add up to a normal variable, which bounds the cost.
        small, large = np.split(np.argsort(np.abs(terms), kind="stable"), [-_MOST_TERMS])
        mean, variance = float(terms[small] @ weights[small]), variance + float(terms[small] ** 2 @ weights[small])
        terms, weights = terms[large], weights[large]
    goal = NormalDist().inv_cdf(1 - tail)
    low, high = 0.0, min(pole, 100 / math.sqrt(terms**2 @ weights + variance))
    for _ in range(3):
        tilts = low + (high - low) * _GRID
        scaled = tilts[:, None] * terms
        tilted = terms / (1 - scaled)
        root = np.sqrt(2 * (scaled / (1 - scaled) + np.log1p(-scaled)) @ weights + variance * tilts**2)
        scores = root + np.log(tilts * np.sqrt(tilted**2 @ weights + variance) / root) / root
        at = int((scores < goal).sum())
        low, high = tilts[at - 1] if at else low, tilts[at] if at < len(tilts) else high
    chosen = min(at, len(tilts) - 1)
    return float(mean + tilted[chosen] @ weights + variance * tilts[chosen])
