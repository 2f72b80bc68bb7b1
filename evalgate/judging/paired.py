"""Two passes over the same cases, compared case by case."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from evalgate.metrics.record import Metric, Parts, as_matrix
from evalgate.model.comparisons import Delta, StratumChange
from evalgate.scoring.beta import beta_cdf
from evalgate.scoring.bootstrap import quantiles, quotient, resampled_sums
from evalgate.scoring.estimates import TWO_SIDED_TAIL, Estimate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample, exactness_change
from evalgate.scoring.table import Floats
from evalgate.support.lines import Indices


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided test: twice the binomial tail."""
    fewer, total = min(fixed, broken), fixed + broken
    return 1.0 if 2 * fewer + 1 >= total else min(1.0, 2 * beta_cdf(total - fewer, fewer + 1, 0.5))


def delta(before: float | None, after: float | None, interval: list[float] | None = None) -> Delta:
    low, high = interval or (None, None)
    return Delta(before, after, None if before is None or after is None else after - before, low, high)


class Pair:
    def __init__(self, before: Evidence, after: Evidence, members: Indices) -> None:
        self.members, self.sides, self.statistics = members, (before, after), after.spec.statistics
        self.samples = CaseSample(before.table, members), CaseSample(after.table, members)

    def describe(self, metrics: Iterable[Metric]) -> StratumChange:
        before, after = (side.table for side in self.sides)
        change = exactness_change(before, after, self.members)
        fixed, broken = self.members[change > 0], self.members[change < 0]
        return StratumChange(
            len(self.members),
            {metric.name: self.difference(metric) for metric in metrics},
            after.cases.names(fixed),
            after.cases.names(broken),
            len(fixed),
            len(broken),
            mcnemar(len(fixed), len(broken)),
        )

    def difference(self, metric: Metric) -> Delta:
        before, after = map(metric.measure, self.samples, self.sides)
        interval = None
        if before.estimate and after.estimate and before.value is not None and after.value is not None:
            spread = self._ratios(metric.parts) if metric.parts else self._linear(before.estimate, after.estimate)
            interval = quantiles(spread, TWO_SIDED_TAIL, 1 - TWO_SIDED_TAIL)
        return delta(metric.as_number(before.value), metric.as_number(after.value), interval)

    @cached_property
    def _joint_outcomes(self) -> tuple[list[Columns], Indices]:
        """The distinct pairs of outcomes, and how many cases have each."""
        before, after = tables = [side.table for side in self.sides]
        codes = before.outcome_of_case[self.members].astype(np.int64) * len(after.rows)
        cells, weights = np.unique(codes + after.outcome_of_case[self.members], return_counts=True)
        sides = zip(tables, np.divmod(cells, len(after.rows)), strict=True)
        return [Columns(table.rows[rows], table.task.layout) for table, rows in sides], weights

    def _ratios(self, parts: Parts) -> Floats:
        sides, weights = self._joint_outcomes
        sums = resampled_sums(np.hstack([as_matrix(parts, side) for side in sides]), weights, self.statistics)
        return quotient(sums[:, 2], sums[:, 3]) - quotient(sums[:, 0], sums[:, 1])

    def _linear(self, before: Estimate, after: Estimate) -> Floats:
        earlier, later = before.influence_of_cases(), after.influence_of_cases()
        if len(earlier) != len(later):
            return np.empty(0)
        centre = float((after.value or 0) - (before.value or 0))
        return centre + resampled_sums((later - earlier)[:, None], np.ones(len(later), np.int64), self.statistics)[:, 0]
