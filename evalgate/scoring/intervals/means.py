"""Estimates the mean of one ratio over several groups, such as labels, where a case may add to more than one."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from evalgate.scoring.intervals.estimates import Estimate, Groups, Influence
from evalgate.scoring.intervals.linear import Linearised, Undefined, variance_of_small_groups
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices


class Grouped(NamedTuple):
    """What each unit (a distinct kind of case) adds to each group's ratio."""

    weights: Indices
    """For each unit, the cases that it stands for."""
    unit_of_case: Callable[[], Indices]
    groups: int
    unit: Indices
    group: Indices
    numerators: np.ndarray
    denominators: np.ndarray
    """These four have one entry for each unit in each group that it touches."""
    to_every_group: tuple[np.ndarray, np.ndarray] | None = None
    """A numerator and a denominator that each unit adds to all groups, besides its entries."""
    names: Sequence[str] = ()
    """What pairs the groups with another run's, where their positions do not."""

    def totals(self) -> tuple[Floats, Floats]:
        """Returns the numerator and the denominator of each group."""
        weights, (top, bottom) = self.weights[self.unit], self.to_every_group or (0, 0)
        return (
            np.bincount(self.group, self.numerators * weights, self.groups) + (top * self.weights).sum(),
            np.bincount(self.group, self.denominators * weights, self.groups) + (bottom * self.weights).sum(),
        )


def mean_of_ratios(grouped: Grouped, shares: np.ndarray) -> Estimate:
    """Returns the weighted mean of the groups' ratios.

    Each group weighs as its whole number in `shares`. A group whose ratio is 0/0 counts as 0.
    """
    if not shares.any():
        return Undefined()
    tops, bottoms = grouped.totals()
    whole, divisors = int(shares.sum()), np.maximum(bottoms, 1)
    by_bottom = Counter[int]()
    for top, bottom, share in np.column_stack([tops, divisors, shares])[shares > 0].astype(np.int64).tolist():
        by_bottom[bottom] += share * top
    value = sum((Fraction(top, bottom) for bottom, top in by_bottom.items()), Fraction(0)) / whole

    rates, scales = tops / divisors, shares / whole / divisors
    units, scale = len(grouped.weights), scales[grouped.group]
    errors = grouped.numerators - rates[grouped.group] * grouped.denominators
    residuals = np.bincount(grouped.unit, scale * errors, units).astype(np.float64)
    reaches = np.bincount(grouped.unit, scale * grouped.denominators, units).astype(np.float64)
    largest = np.ones(grouped.groups)
    np.maximum.at(largest, grouped.group, grouped.denominators.astype(np.float64))
    if grouped.to_every_group:
        to_top, to_bottom = grouped.to_every_group
        residuals += to_top * scales.sum() - to_bottom * (scales @ rates)
        reaches += to_bottom * scales.sum()
    # One case could turn a group that is 0/0 into 1/1.
    step = max(reaches[grouped.weights > 0].max(), (shares / whole)[bottoms == 0].max(initial=0))
    deviations, sizes = (rates - float(value)) * shares / whole, np.maximum(bottoms / largest, 1)
    influence = Influence(residuals, grouped.weights, float(step), variance_of_small_groups(deviations, sizes))
    groups = Groups(grouped.names or range(grouped.groups), deviations, sizes)
    return Linearised(value, influence, int(grouped.weights[reaches > 0].sum()), grouped.unit_of_case, groups=groups)
