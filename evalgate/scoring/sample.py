"""Holds what a metric is measured on: the whole corpus, a slice, or one label."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from evalgate.model.reported.report import CaseCounts, Counts, FindingCounts, SpanErrors
from evalgate.scoring.by_label import ByLabel
from evalgate.scoring.by_threshold.curves import CountsOnlyCurve, Curve, CurveEstimate
from evalgate.scoring.intervals.estimates import Estimate
from evalgate.scoring.outcomes import FIRST_MATCH, Columns
from evalgate.scoring.score_table import Floats, Scores, Table
from evalgate.support.lines import Indices

if TYPE_CHECKING:
    from evalgate.scoring.by_threshold.label_curves import LabelColumns, Means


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

    def of_label(self, label: str) -> "LabelSample":
        """Returns the sample as if this were the only label."""
        return LabelSample(self, label)

    @cached_property
    def label_columns(self) -> "LabelColumns":
        """Each label's scores, in a task that has classes or label sets."""
        from evalgate.scoring.by_threshold.label_curves import LabelColumns

        assert isinstance(self.table, Scores)
        return LabelColumns(self.table, self.indices)

    @cached_property
    def label_means(self) -> "Means":
        """The plain mean over the labels of each figure of a curve."""
        from evalgate.scoring.by_threshold.label_curves import scored_labels

        return self.label_columns.means(scored_labels(self.table))

    def _labels_of_curves(self) -> list[str]:
        """Returns the labels whose curves stand for the whole, or none if cases rank by their highest score."""
        table, traits = self.table, self.table.task.traits
        if not (traits.has_label_sets or traits.has_one_class):
            return []
        from evalgate.scoring.by_threshold.label_curves import scored_labels

        if traits.has_label_sets:
            return scored_labels(table)
        if (table.columns.labelled > table.columns.positive)[table.outcome_of_case].any():
            return []
        labels = scored_labels(table)
        return labels[1:] if len(labels) == 2 else labels

    def area(self, kind: type[CurveEstimate]) -> Estimate:
        """Returns a figure over all thresholds: that of the cases, of the second of two classes, or a mean."""
        labels = self._labels_of_curves()
        if len(labels) > 1:
            return self.label_means[kind]
        return self.of_label(labels[0]).area(kind) if labels else kind(self.curve)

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
        """Returns for each case how badly its score ranks it, from 0 to 1 for each curve."""
        if labels := self._labels_of_curves():
            return self.label_columns.misordered(labels)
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


class LabelSample(Sample):
    """Some of a table's cases, as if one label were the only one."""

    def __init__(self, cases: CaseSample, label: str) -> None:
        self.cases, self.label = cases, label
        super().__init__(*cases.by_label.of_label(label))

    def area(self, kind: type[CurveEstimate]) -> Estimate:
        """Returns a figure of this label's curve."""
        columns, label = self.cases.label_columns, self.label
        return kind(CountsOnlyCurve(lambda: columns.curve(columns.of(label))))

    def without_errors(self) -> "LabelSample":
        answered = copy(self)
        answered.columns, answered.cases = super().without_errors().columns, self.cases.without_errors()
        return answered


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
