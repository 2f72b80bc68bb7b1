"""Holds what a metric is measured on: the whole corpus, a slice, or one label."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from evalgate.model.reported.report import CaseCounts, Counts, FindingCounts, SpanErrors
from evalgate.scoring.by_label import ByLabel
from evalgate.scoring.curves import Curve
from evalgate.scoring.outcomes import FIRST_MATCH, Columns
from evalgate.scoring.score_table import Floats, Scores, Table
from evalgate.support.lines import Indices


class Sample:
    """Outcomes, and how many cases have each."""

    def __init__(self, columns: Columns, weights: Indices) -> None:
        self.columns, self.weights = columns, weights

    def total(self, column: Any) -> int:
        """Returns the sum of a column over the cases."""
        return int(column @ self.weights)

    def without_errors(self) -> "Sample":
        """Returns the sample as it would be had its errored cases been answered."""
        return Sample(Columns(self._answered(self.columns), self.columns.layout), self.weights)

    def _answered(self, columns: Columns) -> Indices:
        return columns.as_if_answered(flagged=not self.total(self.columns.completed))


class CaseSample(Sample):
    """Some of a table's cases."""

    def __init__(self, table: Table, indices: Indices) -> None:
        self.table, self.indices = table, indices
        weights = np.bincount(table.outcome_of_case[indices])
        self._present = np.flatnonzero(weights)
        super().__init__(Columns(table.rows[self._present], table.task.layout), weights[self._present])

    def without_errors(self) -> "CaseSample":
        table = copy(self.table)
        table.rows = self._answered(self.table.columns)
        table.columns = Columns(table.rows, table.task.layout)
        return CaseSample(table, self.indices)

    def row_of_case(self) -> Indices:
        """Returns each case's position in `columns`."""
        return np.searchsorted(self._present, self.table.outcome_of_case[self.indices])

    def per_case(self, column: Callable[[Columns], Any]) -> Indices:
        """Returns each case's value in a column."""
        values: Indices = column(self.table.columns)[self.table.outcome_of_case[self.indices]]
        return values

    @cached_property
    def by_label(self) -> ByLabel:
        return ByLabel(self.table, self.indices)

    def of_label(self, label: str) -> Sample:
        """Returns the sample as if this were the only label."""
        return Sample(*self.by_label.of_label(label))

    @cached_property
    def curve(self) -> Curve:
        """The cases by score.

        An errored positive case ranks last, and an errored negative one is left out, as in the false positive rate.
        """
        assert isinstance(self.table, Scores)
        counted = self._is_on_curve()
        scores = np.where(self.per_case(lambda c: c.error), -np.inf, self.table.top_scores[self.indices])
        return Curve(scores[counted], self.per_case(lambda c: c.positive)[counted] > 0)

    def _is_on_curve(self) -> np.ndarray:
        assert isinstance(self.table, Scores)
        return (self.per_case(lambda c: c.positive | c.completed) > 0) & self.table.has_scores

    def misordered(self) -> Floats:
        """Returns for each case how badly its score ranks it, from 0 to 1."""
        shares = np.zeros(len(self.indices))
        shares[self._is_on_curve()] = self.curve.misordered()
        return shares

    def seconds_from(self, least: float) -> Floats:
        """Returns the time of each case that took at least so long, and 0 for the others."""
        assert isinstance(self.table, Scores)
        seconds = self.table.seconds[self.indices]
        return np.where(seconds >= least, seconds, 0)

    @cached_property
    def seconds(self) -> Floats:
        """The times of the cases that were timed, sorted."""
        assert isinstance(self.table, Scores)
        seconds = self.table.seconds[self.indices]
        return np.sort(seconds[~np.isnan(seconds)])

    def count_inputs(self, indices: Indices) -> int:
        """Counts the distinct inputs of these cases."""
        firsts = np.sort(self.table.cases.same_input[indices])
        return int(np.count_nonzero(np.diff(firsts, prepend=-1)))

    def span_errors(self) -> SpanErrors:
        """Counts the span errors of each kind."""
        return SpanErrors(*(self.total(getattr(self.columns.spans, kind)) for kind in SpanErrors.__struct_fields__))

    def counts(self) -> Counts:
        """Returns the counts of cases and findings that a report shows."""
        c, total = self.columns, self.total
        findings = FindingCounts(total(c.tp), total(c.fp), total(c.fn * c.completed))
        case_level = CaseCounts(
            total(c.hit), total(c.quiet), total(c.false_alarm), total(c.positive * c.completed - c.hit)
        )
        return Counts(len(self.indices), self.count_inputs(self.indices), total(c.error), findings, case_level)


def exactness_change(before: Table, after: Table, indices: Indices) -> Indices:
    """Returns for each of these cases 1 if it is fixed, -1 if it is broken, and else 0."""
    tables = before, after
    by_rank = all(each.task.traits.is_ranked and each.task.is_declared and each.task.layout for each in tables)

    def is_right(c: Columns) -> Indices:
        right: Indices = np.where(c.positive, c.ranks[FIRST_MATCH] == 1, c.exact) if by_rank else c.exact
        return right

    earlier, later = (is_right(table.columns)[table.outcome_of_case[indices]] for table in tables)
    change: Indices = later - earlier
    return change
