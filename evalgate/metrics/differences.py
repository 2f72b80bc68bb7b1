"""Works out how the change in a metric between two runs depends on each case."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evalgate.metrics.metric import Metric, Parts, Subject, as_matrix
from evalgate.scoring.intervals.estimates import Estimate, Influence
from evalgate.scoring.intervals.linear import variance_of_small_groups
from evalgate.scoring.intervals.paired import Difference, difference
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Floats, Table
from evalgate.support.lines import Indices


class PairedSample:
    """Some cases as two runs answered them."""

    def __init__(self, before: Table, after: Table, indices: Indices) -> None:
        self.indices, self.sides = indices, (CaseSample(before, indices), CaseSample(after, indices))

    @cached_property
    def _joint_outcomes(self) -> tuple[list[Columns], Indices]:
        """The distinct pairs of outcomes, and how many cases have each."""
        before, after = tables = [side.table for side in self.sides]
        codes = before.outcome_of_case[self.indices].astype(np.int64) * len(after.rows)
        cells, weights = np.unique(codes + after.outcome_of_case[self.indices], return_counts=True)
        sides = zip(tables, np.divmod(cells, len(after.rows)), strict=True)
        return [Columns(table.rows[rows], table.task.layout) for table, rows in sides], weights

    def joint_parts(self, parts: Parts) -> tuple[Floats, Indices]:
        """Returns a ratio's earlier and later parts for each distinct pair of outcomes, and how many cases have it."""
        sides, weights = self._joint_outcomes
        return np.hstack([as_matrix(parts, side) for side in sides]), weights

    def difference(self, metric: Metric, before: Estimate, after: Estimate) -> Difference:
        """Returns the change in a metric, given its defined estimate on each side."""
        if metric.parts:
            parts, weights = self.joint_parts(metric.parts)
            earlier, later = (_residuals(side[:, 0], side[:, 1], weights) for side in np.hsplit(parts, 2))
        else:
            weights = np.ones(len(self.indices), np.int64)
            earlier, later = (_of_each_case(metric, *side) for side in zip(self.sides, (before, after), strict=True))
        return difference(before, after, later - earlier, weights)

    def difference_over_labels(self, parts: Parts, labels: Sequence[str]) -> Difference:
        """Returns the change in the plain mean of a ratio over labels, each of which is defined on both sides."""
        count, weights = len(labels), np.ones(len(self.indices), np.int64)
        residuals, step = np.zeros(len(weights)), 0.0
        changes, sizes = np.zeros(count), np.full(count, np.inf)
        for sign, side in zip((-1, 1), self.sides, strict=True):
            reaches = np.zeros(len(weights))
            for at, label in enumerate(labels):
                tops = side.by_label.per_case(lambda c: parts(c)[0], [label])
                bottoms = side.by_label.per_case(lambda c: parts(c)[1], [label])
                residuals += sign * _residuals(tops, bottoms, weights) / count
                reaches += bottoms / bottoms.sum() / count
                changes[at] += sign * tops.sum() / bottoms.sum()
                sizes[at] = min(sizes[at], bottoms.sum() / bottoms.max())
            step = max(step, float(reaches.max()))
        hidden = variance_of_small_groups((changes - changes.mean()) / count, sizes)
        return Difference(float(changes.mean()), Influence(residuals, weights, step, hidden))


def _residuals(tops: Floats, bottoms: Floats, weights: Indices) -> Floats:
    total = float(bottoms @ weights)
    return (tops - float(tops @ weights) / total * bottoms) / total


def _of_each_case(metric: Metric, sample: CaseSample, estimate: Estimate) -> Floats:
    if metric.subject is not Subject.SCORES:
        return estimate.influence_of_cases()
    # A curve leaves out unlabelled cases and errored negative ones, which need not be the same on both sides.
    residuals = np.zeros(len(sample.indices))
    residuals[sample.per_case(lambda c: c.positive | c.completed) > 0] = estimate.influence_of_cases()
    return residuals
