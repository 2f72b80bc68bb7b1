"""Counts a set of cases one label, signal or class at a time."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalgate.model.reported.report import FindingCounts
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.score_table import Floats, Table
from evalgate.scoring.tallies import NO_CLASS, Entries
from evalgate.support.lines import Indices


class ByLabel:
    """The counts of some cases by label.

    A cell is a distinct tally. Where a cell has no entry for a label, it is a completed or errored blank. Where the
    label is unknown, it has an entry that counts as unlabelled.
    """

    def __init__(self, table: Table, indices: Indices) -> None:
        table.tallies.add_names(table.task.labels)
        self.task, self.cells = table.task, table.tallies.unpacked
        self.names, self.false_in_blanks = self.cells.names, table.false_for_other_labels
        self.cell_of_case: Indices = table.tally_of_case[indices]  # type: ignore[assignment]
        self.weights = np.bincount(self.cell_of_case, minlength=len(self.cells.labelled))
        self.entries = self._occurring(self.cells.labels)

    def _occurring(self, entries: Entries) -> Entries:
        occurs = self.weights[entries.tally] > 0
        return entries if occurs.all() else entries.among(occurs)

    def total(self, entries: Entries, values: np.ndarray) -> np.ndarray:
        """Returns for each name the sum over cases of `values`, which has one value for each entry."""
        return np.bincount(entries.name, values * self.weights[entries.tally], len(self.names))

    def _counts(self, entries: Entries) -> dict[str, FindingCounts]:
        totals = np.column_stack([self.total(entries, part) for part in (entries.tp, entries.fp, entries.fn)])
        counted = zip(self.names, totals.astype(np.int64).tolist(), strict=True)
        return {name: FindingCounts(*three) for name, three in counted if any(three)}

    @cached_property
    def label_counts(self) -> dict[str, FindingCounts]:
        return self._counts(self.entries)

    @property
    def signal_counts(self) -> dict[str, FindingCounts]:
        return self._counts(self._occurring(self.cells.signals))

    @cached_property
    def blanks(self) -> Indices:
        """The labelled cases that completed, and those that errored."""
        return np.bincount(self.cells.error, self.cells.labelled * self.weights, 2).astype(np.int64)

    @cached_property
    def known(self) -> Indices:
        """For each name, the cases that say yes or no for it."""
        known: Indices = self.blanks.sum() - self.total(self.entries, 1 - self.entries.known).astype(np.int64)
        return known

    @cached_property
    def has_precision(self) -> NDArray[np.bool_]:
        """For each name, False if it has unknown cases and no known 0, so that it can have no false positive."""
        positives = self.total(self.entries, np.sign(self.entries.tp + self.entries.fn))
        has_precision: NDArray[np.bool_] = (self.known == self.blanks.sum()) | (self.known > positives)
        return has_precision

    def columns(self, entries: Entries) -> Columns:
        """Returns the outcome of each entry as if its label were the only one, and then of the two blanks."""

        def with_blanks(column: Indices, errored: int = 0) -> Indices:
            return np.append(column, [0, errored])

        error = with_blanks(self.cells.error[entries.tally] * entries.known, 1)
        labelled = np.append(entries.known, [1, 1])
        tp, fp, fn = map(with_blanks, (entries.tp, entries.fp, entries.fn))
        fp[-2] = self.false_in_blanks
        columns = Columns.of(labelled=labelled, known_labels=labelled, error=error, tp=tp, fp=fp, fn=fn)
        columns.right = columns.hit + columns.quiet
        if self.task.scopes and self.task.labels:
            columns.has_precision = np.append(self.has_precision[entries.name], [1, 1])
        if self.task.has_classes:
            columns.right = columns.positive * with_blanks(self.cells.predicted[entries.tally] == entries.name)
            columns.could_be_right = columns.positive
        if self.task.traits.has_one_class:
            columns.exact, columns.could_be_exact = columns.right, columns.could_be_right
        return columns

    @cached_property
    def all_columns(self) -> Columns:
        return self.columns(self.entries)

    @cached_property
    def _by_name(self) -> tuple[Indices, Indices]:
        order = np.argsort(self.entries.name, kind="stable")
        return order, np.searchsorted(self.entries.name[order], np.arange(len(self.names) + 1))

    def of_label(self, label: str) -> tuple[Columns, Indices]:
        """Returns the outcomes as if this were the only label, and how many cases have each."""
        code, (order, starts) = bisect_left(self.names, label), self._by_name
        is_known = self.names[code : code + 1] == [label]
        entries = self.entries.among(order[starts[code] : starts[code + 1]] if is_known else order[:0])
        weights = self.weights[entries.tally]
        blanks = self.blanks - np.bincount(self.cells.error[entries.tally], weights, 2).astype(np.int64)
        return self.columns(entries), np.append(weights, blanks)

    def per_case(self, column: Callable[[Columns], Any], labels: Sequence[str]) -> Floats:
        """Returns for each case the sum of a column over these labels, each taken as if it were the only one."""
        entries = self.entries.among(np.isin(self.names, labels)[self.entries.name])
        values, cells = column(self.columns(entries)), len(self.weights)
        absent = (len(labels) - np.bincount(entries.tally, minlength=cells)) * self.cells.labelled
        sums: Floats = np.bincount(entries.tally, values[:-2], cells) + absent * values[-2:][self.cells.error]
        return sums[self.cell_of_case]

    @property
    def with_class(self) -> Indices:
        """For each cell, how many of the cases have it and a class."""
        weights: Indices = self.weights * (self.cells.expected != NO_CLASS)
        return weights
