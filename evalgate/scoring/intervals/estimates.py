"""Holds a measured proportion together with what its confidence interval needs."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.beta import exact_bounds, t_quantile
from evalgate.scoring.intervals.bootstrap import collapse, quantiles, quotient, resampled_sums
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices

TWO_SIDED_TAIL = 0.025
FEW_TRIALS = 30


class Influence(NamedTuple):
    """How a figure depends on its cases, to first order."""

    residuals: Floats
    """What one more copy of each distinct kind of case would add."""
    weights: Indices
    step: float
    """The most that one case can move it."""
    hidden_variance: float = 0
    """What the residuals do not show, where groups are too small to vary."""


class Groups(NamedTuple):
    """The groups, such as classes, of which a figure is a mean."""

    names: Sequence[Hashable]
    deviations: Floats
    """Each one's distance from the mean, times its weight."""
    sizes: Floats


class Estimate:
    """A measured value that can give its confidence interval.

    Only `value`, `count`, `cases` and `fraction` may be asked of an undefined one.
    """

    value: Fraction | None
    count: int
    """The trials behind the value."""
    cases: int
    """The cases that add to it."""
    fraction: str = ""
    lowest: int = 0
    groups: Groups | None = None

    @property
    def identity(self) -> Hashable:
        """A key that is equal for estimates that have equal intervals."""
        raise NotImplementedError

    def bounds(self, statistics: Statistics, tail: float = TWO_SIDED_TAIL, method: str = "auto") -> tuple[float, float]:
        """Returns the lower and the upper bound, each of which leaves `tail` outside."""
        raise NotImplementedError

    def influence(self) -> Influence:
        """Returns how the value depends on each distinct kind of case."""
        raise NotImplementedError

    def influence_of_cases(self) -> Floats:
        """Returns the residual of each case in order, for a paired comparison of what is no ratio."""
        raise NotImplementedError

    def reliability(self) -> Literal["LOW_N", "EXTREME_P"] | None:
        """Returns a flag if there are too few trials, or if the value is too near 0 or 1 for their number."""
        if self.count < FEW_TRIALS:
            return "LOW_N"
        value = self.value or 0
        return "EXTREME_P" if min(value, 1 - value) * self.count < 5 else None


class Proportion(Estimate):
    """An estimate from 0 to 1, which is bounded as an equivalent number of independent trials would be."""

    is_binomial: bool = False

    def replicates(self, statistics: Statistics) -> Floats:
        """Returns the value in each bootstrap resample."""
        raise NotImplementedError

    def effective_size(self, tail: float) -> float:
        """Returns how many independent trials would say as much."""
        raise NotImplementedError

    def bounds(self, statistics: Statistics, tail: float = TWO_SIDED_TAIL, method: str = "auto") -> tuple[float, float]:
        assert self.value is not None
        low = high = value = float(self.value)
        if method == "bootstrap" or not self.is_binomial:
            low, high = quantiles(np.clip(self.replicates(statistics), 0, 1), tail, 1 - tail) or (0.0, 1.0)
        if method == "bootstrap":
            return low, high
        exact_low, exact_high = exact_bounds(value, self.effective_size(tail), tail)
        return min(low, exact_low), max(high, exact_high)


class Ratio(Proportion):
    """A sum of numerators over a sum of denominators, each case adding to both."""

    def __init__(self, parts: Floats, weights: Indices, trials: int | None = None) -> None:
        self.parts, self.weights = collapse(parts[weights > 0], weights[weights > 0])
        numerators, denominators = self.parts.T
        top, bottom = float(numerators @ self.weights), int(denominators @ self.weights)
        self.cases = int(self.weights[denominators > 0].sum())
        self.count = bottom if trials is None else trials
        are_whole = bool((numerators % 1 == 0).all())
        self.is_binomial = are_whole and not (denominators > 1).any()
        exact_top = Fraction(int(top)) if are_whole else self._sum_of_reciprocals(top)
        self.value = exact_top / bottom if bottom else None
        self.fraction = f"{int(top):,}/{bottom:,}" if are_whole else f"{top:,.1f}/{bottom:,}"

    def _sum_of_reciprocals(self, approximately: float) -> Fraction:
        """Adds up reciprocal ranks exactly, so that a mean of 1/3 and 1/6 meets 25%.

        With very many distinct ranks that would be slow, and the approximation is used.
        """
        if len(self.weights) > 1000:
            return Fraction(approximately)
        cells = zip(self.parts[:, 0].tolist(), self.weights.tolist(), strict=True)
        return sum((Fraction(weight, round(1 / part)) for part, weight in cells if part), Fraction(0))

    @cached_property
    def identity(self) -> Hashable:
        return self.parts.tobytes(), self.weights.tobytes()

    def replicates(self, statistics: Statistics) -> Floats:
        sums = resampled_sums(self.parts, self.weights, statistics)
        return quotient(sums[:, 0], sums[:, 1])

    def influence(self) -> Influence:
        numerators, denominators = self.parts.T / float(self.parts[:, 1] @ self.weights)
        return Influence(numerators - float(self.value or 0) * denominators, self.weights, float(denominators.max()))

    def effective_size(self, tail: float) -> float:
        """Returns Korn and Graubard's size, never above Kish's."""
        numerators, denominators = self.parts.T
        trials, rate = float(denominators @ self.weights), float(self.value or 0)
        kish = trials**2 / float(denominators**2 @ self.weights)
        if self.is_binomial or self.cases < 2:
            return kish
        variance = (
            float((numerators - rate * denominators) ** 2 @ self.weights) / trials**2 * self.cases / (self.cases - 1)
        )
        if variance < 1e-24:
            return kish
        few_clusters = (t_quantile(trials - 1, tail) / t_quantile(self.cases - 1, tail)) ** 2 if tail < 0.5 else 1
        return min(kish, rate * (1 - rate) / variance * few_clusters)


def cases_to_show(estimate: Proportion, threshold: Fraction, tail: float, *, is_floor: bool) -> int | None:
    """Returns how many cases the bound needs to meet a threshold if every further one is right, or None if none would
    do.
    """
    rate, goal = float(estimate.value or 0), float(threshold)
    if not is_floor:
        rate, goal = 1 - rate, 1 - goal
    if goal >= 1:
        return None
    cases = max(estimate.cases, 1)
    size = estimate.effective_size(tail)
    misses = (1 - rate) * size

    def is_enough(total: int) -> bool:
        grown = size * total / cases
        return exact_bounds(1 - misses / grown, grown, tail)[0] >= goal

    too_few, enough = estimate.cases, estimate.cases + 1
    while not is_enough(enough):
        too_few, enough = enough, 2 * enough
        if enough > 10**11:
            return None
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough
