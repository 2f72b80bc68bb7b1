"""Ranks the cases by their score for one label, and takes the mean of a curve's figure over the labels."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalgate.model.findings import Finding
from evalgate.scoring.by_threshold.curves import AveragePrecision, Curve, CurveEstimate, RocArea
from evalgate.scoring.intervals.estimates import Estimate, Groups, Influence
from evalgate.scoring.intervals.linear import Linearised, Undefined, variance_of_small_groups
from evalgate.scoring.score_table import Floats, Scores, Table
from evalgate.support.lines import Indices

Flags = NDArray[np.bool_]
Means = dict[type[CurveEstimate], Estimate]


class LabelColumn(NamedTuple):
    """What some cases say of one label, and what the detector said."""

    scores: Floats
    """They are -inf in a case that errored."""
    is_positive: Flags
    is_negative: Flags
    """Whether the label is known to be absent, and the case completed."""
    is_known: Flags


def scored_labels(table: Table) -> list[str]:
    """Returns the labels of the corpus that `scoring` keeps, in the order of its classes."""
    names = dict.fromkeys([*table.cases.classes, *sorted(table.cases.vocabulary.labels)])
    return [name for name in names if table.task.matcher.wanted([Finding(name)])]


class LabelColumns:
    """Gives a column for any label of a table whose task has classes or label sets."""

    def __init__(self, table: Scores, indices: Indices) -> None:
        self.table, self.indices, outcomes = table, indices, table.outcome_of_case[indices]
        self.is_labelled, self.is_error = table.columns.labelled[outcomes] > 0, table.columns.error[outcomes] > 0
        self.can_be_ranked = (table.columns.positive | table.columns.completed)[outcomes] > 0
        self._expected_code = table.cases.expected_codes[1][indices]

    @cached_property
    def _codes_by_label(self) -> dict[str | None, list[int]]:
        codes: dict[str | None, list[int]] = {}
        for code, (_, expected) in enumerate(self.table.cases.distinct_expected()):
            for found in expected if isinstance(expected, list) else ():
                codes.setdefault(found.label, []).append(code)
        return codes

    @cached_property
    def _unknown(self) -> tuple[list[tuple[str, ...]], Indices]:
        """The distinct sets of unknown labels, and which of them each case has."""
        unknown, codes = self.table.cases.unknown_labels, np.zeros(len(self.table.cases), np.int64)
        sets: dict[tuple[str, ...], int] = {(): 0}
        codes[list(unknown)] = [sets.setdefault(labels, len(sets)) for labels in unknown.values()]
        return list(sets), codes[self.indices]

    def of(self, label: str) -> LabelColumn:
        """Returns the column of one label."""
        expects = np.zeros(len(self.table.cases.expected_codes[0]), bool)
        expects[self._codes_by_label.get(label, [])] = True
        sets, set_of_case = self._unknown
        is_known = self.is_labelled & np.array([label not in each for each in sets])[set_of_case]
        is_positive = expects[self._expected_code]
        scores = np.where(self.is_error, -np.inf, self.table.label_scores(label)[self.indices])
        return LabelColumn(scores, is_positive, is_known & ~is_positive & ~self.is_error, is_known)

    def curve(self, column: LabelColumn) -> Curve:
        """Returns one label's cases by score. An errored positive case ranks last, and a negative one is left out."""
        counted = (column.is_positive | column.is_negative) & self.can_be_ranked & self.table.has_scores
        if counted.all():
            return Curve(column.scores, column.is_positive, is_coarse=True)
        among = counted[self.can_be_ranked]
        return Curve(column.scores[counted], column.is_positive[counted], is_coarse=True, among=among)

    def misordered(self, labels: Sequence[str]) -> Floats:
        """Returns for each case how badly its scores rank it, summed over these labels."""
        shares = np.zeros(len(self.indices))
        for curve in (self.curve(self.of(label)) for label in labels):
            shares[self.can_be_ranked] += curve.for_all_cases(curve.misordered())
        return shares

    def means(self, labels: Sequence[str]) -> Means:
        """Returns each figure's plain mean over the labels that have both kinds of case.

        Both come from one pass, since the curves of a large corpus would not fit in memory together. They are
        undefined if errors took all of a label's negative cases, as leaving it out could raise them.
        """
        sums = {kind: _Mean(int(self.can_be_ranked.sum())) for kind in (RocArea, AveragePrecision)}
        for label in labels if self.table.has_scores else ():
            column = self.of(label)
            if not column.is_positive.any() or not (column.is_known & ~column.is_positive).any():
                continue
            if not column.is_negative.any():
                return {kind: Undefined() for kind in sums}
            curve = self.curve(column)
            sides = np.where(curve.is_positive, 1 / curve.positives.sum(), 1 / curve.negatives.sum())
            reach = curve.for_all_cases(sides)
            for kind, mean in sums.items():
                mean.add(label, kind(curve), reach)
        return {kind: mean.estimate() for kind, mean in sums.items()}


class _Mean:
    """A mean over labels so far. Labels share their cases, so each case's influence is summed over them."""

    def __init__(self, cases: int) -> None:
        self.residuals, self.reach = np.zeros(cases), np.zeros(cases)
        self.values: dict[str, Fraction] = {}
        self.sizes: list[int] = []

    def add(self, label: str, estimate: CurveEstimate, reach: Floats) -> None:
        assert estimate.value is not None
        self.values[label] = estimate.value
        self.sizes.append(estimate.count)
        self.residuals += estimate.influence_of_cases()
        self.reach += reach

    def estimate(self) -> Estimate:
        if not (count := len(self.values)):
            return Undefined()
        mean, cases = sum(self.values.values(), Fraction(0)) / count, len(self.residuals)
        deviations = np.array([float(value - mean) for value in self.values.values()]) / count
        groups = Groups(list(self.values), deviations, np.array(self.sizes, np.float64))
        hidden = variance_of_small_groups(groups.deviations, groups.sizes)
        influence = Influence(self.residuals / count, np.ones(cases, np.int64), float(self.reach.max()) / count, hidden)
        return Linearised(mean, influence, cases, lambda: np.arange(cases), groups=groups)
