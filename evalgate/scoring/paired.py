"""Two passes over the same cases, compared case by case."""

from collections.abc import Iterable

import numpy as np

from evalgate.model import metrics
from evalgate.model.report import Delta, StratumChange
from evalgate.model.settings import Statistics
from evalgate.scoring.beta import beta_cdf
from evalgate.scoring.bootstrap import quantiles, quotient, resampled_sums
from evalgate.scoring.curves import CurveEstimate
from evalgate.scoring.estimates import TWO_SIDED_TAIL
from evalgate.scoring.sample import CaseSample, Columns, rate_parts
from evalgate.scoring.table import Floats, Table
from evalgate.support.lines import Indices


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided test: twice the binomial tail."""
    fewer, total = min(fixed, broken), fixed + broken
    return 1.0 if 2 * fewer + 1 >= total else min(1.0, 2 * beta_cdf(total - fewer, fewer + 1, 0.5))


def delta(before: float | None, after: float | None, interval: list[float] | None = None) -> Delta:
    low, high = interval or (None, None)
    return Delta(before, after, None if before is None or after is None else after - before, low, high)


class Pair:
    def __init__(self, before: Table, after: Table, members: Indices) -> None:
        self.members = members
        self.before, self.after = CaseSample(before, members), CaseSample(after, members)
        change = self.after.per_case(lambda c: c.exact) - self.before.per_case(lambda c: c.exact)
        self.fixed, self.broken = members[change > 0], members[change < 0]

    def describe(self, names: Iterable[str], statistics: Statistics) -> StratumChange:
        tables = (self.before.table, self.after.table)
        joint = (
            tables[0].codes[self.members, 0].astype(np.int64) * len(tables[1].rows) + tables[1].codes[self.members, 0]
        )
        cells, weights = np.unique(joint, return_counts=True)
        sides = [
            Columns(table.rows[codes])
            for table, codes in zip(tables, np.divmod(cells, len(tables[1].rows)), strict=True)
        ]

        def differences(name: str) -> Floats:
            parts = np.hstack([rate_parts(name, side, self.after.ranking) for side in sides])
            sums = resampled_sums(parts, weights, statistics)
            return quotient(sums[:, 2], sums[:, 3]) - quotient(sums[:, 0], sums[:, 1])

        deltas = {}
        for name in names:
            if not metrics.kind_of(name).is_proportion:
                deltas[name] = delta(int(self.before.amount(name) or 0), int(self.after.amount(name) or 0))
                continue
            before, after = self.before.estimate(name), self.after.estimate(name)
            interval = None
            if before.value is not None and after.value is not None:
                if isinstance(before, CurveEstimate) and isinstance(after, CurveEstimate):
                    spread = _curve_differences(before, after, statistics)
                else:
                    spread = differences(name)
                interval = quantiles(spread, TWO_SIDED_TAIL, 1 - TWO_SIDED_TAIL)
            first, second = (None if side.value is None else float(side.value) for side in (before, after))
            deltas[name] = delta(first, second, interval)
        fixed, broken = len(self.fixed), len(self.broken)
        return StratumChange(
            len(self.members),
            deltas,
            self.after.table.cases.names(self.fixed),
            self.after.table.cases.names(self.broken),
            fixed,
            broken,
            mcnemar(fixed, broken),
        )


def _curve_differences(before: CurveEstimate, after: CurveEstimate, statistics: Statistics) -> Floats:
    if before.cases != after.cases:
        return np.empty(0)
    influence = (after.influence_of_cases() - before.influence_of_cases())[:, None]
    centre = float((after.value or 0) - (before.value or 0))
    return centre + resampled_sums(influence, np.ones(len(influence), np.int64), statistics)[:, 0]
