"""Finds the threshold that gives the best value of one rate while another meets a limit."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from evalgate.scoring.by_threshold.label_curves import LabelColumns, scored_labels
from evalgate.scoring.by_threshold.threshold_changes import Changes, changes_by_label, changes_by_stratum
from evalgate.scoring.by_threshold.threshold_sweep import Sweep, shortest_between
from evalgate.scoring.intervals.bootstrap import quotient
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Floats, Scores, Table
from evalgate.support.lines import Indices

FALSE_POSITIVE_RATE = "false_positive_rate"
Formulas = Mapping[str, Callable[[Columns], tuple[Any, Any]]]
"""For each rate, what an outcome adds to its numerator and to its denominator."""
Fractions = Mapping[str, tuple[Floats, Floats]]
"""For each rate, its numerator and its denominator at each threshold."""
_NEAR = 1e-9


class Points(NamedTuple):
    """The rates of the whole corpus, or of one label, at each threshold that could be the best."""

    thresholds: Floats
    """From the highest down. The first is infinite, and keeps only findings without a score."""
    rates: Fractions

    def best(self, goal: str, limited: str, limit: Fraction) -> float | None:
        """Returns the threshold with the best `goal` among those at which `limited` meets its limit, if there is one.

        Of equals, it takes the one that is best for `limited`, and then the highest.
        """
        signs = [-1 if name == FALSE_POSITIVE_RATE else 1 for name in (goal, limited)]
        value, other = (sign * quotient(*self.rates[name]) for sign, name in zip(signs, (goal, limited), strict=True))
        margin = other - signs[1] * float(limit)
        meets, (tops, bottoms) = margin > 0, self.rates[limited]
        # Floats cannot tell on which side of the limit these are.
        near = np.flatnonzero(np.abs(margin) < _NEAR)
        top, bottom = (part[near].astype(np.int64).astype(object) for part in (tops, bottoms))
        meets[near] = signs[1] * (top * limit.denominator - bottom * limit.numerator) >= 0
        if not len(able := np.flatnonzero(meets & ~np.isnan(value))):
            return None
        able = able[value[able] == value[able].max()]
        return float(self.thresholds[able[other[able].argmax()]])


class OperatingPoints(Protocol):
    """A detector's answers as any threshold would leave them."""

    def points(self, label: str | None) -> Points:
        """Returns the rates of the whole corpus, for one label or for all together."""

    def fraction(self, rate: str, threshold: float, indices: Indices, label: str | None) -> tuple[int, int]:
        """Returns a rate's numerator and denominator on some cases."""

    def next_lower(self, threshold: float, label: str | None) -> float:
        """Returns the highest score that a threshold drops, or -inf."""


def pasteable(threshold: float, lower: float) -> float:
    """Returns a short, finite threshold that keeps the same findings. `lower` is the highest score that it drops."""
    if threshold < math.inf:
        return shortest_between(lower, threshold)
    return 1.0 if lower < 1 else max(math.floor(lower) + 1.0, math.nextafter(lower, math.inf))


def fraction_in(
    table: Table, formula: Callable[[Columns], Any], indices: Indices, label: str | None
) -> tuple[int, int]:
    """Returns a rate's numerator and denominator on some cases of a table."""
    cases = CaseSample(table, indices)
    sample = cases.of_label(label) if label else cases
    top, bottom = formula(sample.columns)
    return sample.total(top), sample.total(bottom)


class SweptPoints:
    """The operating points of any task, from scoring each case again as each of its findings is let in."""

    def __init__(self, sweep: Sweep, formulas: Formulas) -> None:
        self.sweep, self.formulas = sweep, formulas

    @cached_property
    def _by_label(self) -> dict[str, Changes]:
        everyone = np.ones(len(self.sweep.start.cases), bool)
        return {name: changes_by_label(parts, self.sweep, everyone, None) for name, parts in self.formulas.items()}

    def points(self, label: str | None) -> Points:
        sweep, names, rates = self.sweep, self.sweep.start.tallies.unpacked.names, {}
        for name, parts in self.formulas.items():
            if label:
                changes, group = self._by_label[name], names.index(label) if label in names else -1
            else:
                changes, group = changes_by_stratum(parts, sweep, np.zeros(len(sweep.start.cases), np.int64)), 0
            own = np.flatnonzero(changes.group == group)
            top, bottom = (
                np.cumsum(np.bincount(changes.level[own] + 1, part[own], len(sweep.thresholds) + 1), dtype=np.float64)
                for part in (changes.top, changes.bottom)
            )
            rates[name] = top, bottom
        return Points(np.append(np.inf, sweep.thresholds), rates)

    def fraction(self, rate: str, threshold: float, indices: Indices, label: str | None) -> tuple[int, int]:
        return fraction_in(self.sweep.table_at(threshold), self.formulas[rate], indices, label)

    def next_lower(self, threshold: float, label: str | None) -> float:
        return _highest_below(self.sweep.thresholds, threshold)


class LabelSetPoints:
    """The operating points of a multi-label detector, from sorting each label's scores."""

    def __init__(self, table: Scores) -> None:
        kept = table.by_label
        # A label that the corpus lacks is false wherever it is found.
        found = [name for _, names, _ in kept.rows for name in names] + [
            name for *_, own in kept.listed for name in own
        ]
        self.table, self.labels = table, list(dict.fromkeys([*scored_labels(table), *filter(None, found)]))
        self.whole = LabelColumns(table, table.cases.everything())

    def points(self, label: str | None) -> Points:
        # Only a true positive makes a lower threshold better. The highest score is there for a precision of 0.
        parts = [np.array([np.inf])]
        for column in map(self.whole.of, [label] if label else self.labels):
            highest = _highest_below(column.scores[column.is_negative], np.inf)
            parts.append(np.unique(np.append(column.scores[column.is_positive], highest)))
        rising = np.unique(np.concatenate(parts))
        rising = rising[rising > -np.inf]
        rates = self._rates(rising, self.whole, label)
        return Points(rising[::-1], {name: (top[::-1], bottom[::-1]) for name, (top, bottom) in rates.items()})

    def fraction(self, rate: str, threshold: float, indices: Indices, label: str | None) -> tuple[int, int]:
        columns = self.whole if len(indices) == len(self.table.cases) else LabelColumns(self.table, indices)
        top, bottom = self._rates(np.array([threshold]), columns, label)[rate]
        return int(top[0]), int(bottom[0])

    def next_lower(self, threshold: float, label: str | None) -> float:
        labels = [label] if label else self.labels
        return max((_highest_below(self.table.label_scores(each), threshold) for each in labels), default=-math.inf)

    def _has_precision(self, label: str) -> bool:
        """Says whether a label can have a false positive, or else is known in every case."""
        column = self.whole.of(label)
        return bool((column.is_known & ~column.is_positive).any() or (column.is_known == self.whole.is_labelled).all())

    def _rates(self, thresholds: Floats, columns: LabelColumns, label: str | None) -> Fractions:
        """Precision and recall count labels. The false positive rate counts cases, as it does in every task."""

        def reaching(scores: Floats) -> Indices:
            return len(scores) - np.searchsorted(np.sort(scores), thresholds)

        zeros, cases = np.zeros(len(thresholds)), len(columns.indices)
        hits, false, expected = zeros.copy(), zeros.copy(), 0
        highest, has_positive, has_negative = np.full(cases, -np.inf), np.zeros(cases, bool), np.zeros(cases, bool)
        for scores, is_positive, is_negative, _ in map(columns.of, [label] if label else self.labels):
            hits += reaching(scores[is_positive])
            false += reaching(scores[is_negative])
            expected += int(is_positive.sum())
            np.maximum(highest, scores, out=highest, where=is_negative)
            has_positive |= is_positive
            has_negative |= is_negative
        negatives = highest[(has_negative if label else columns.is_labelled & ~columns.is_error) & ~has_positive]
        flagged = (zeros, zeros) if label and not self._has_precision(label) else (hits, hits + false)
        return {
            "precision": flagged,
            "recall": (hits, zeros + expected),
            FALSE_POSITIVE_RATE: (zeros + reaching(negatives), zeros + len(negatives)),
        }


class AllOrNothing:
    """The two operating points of a dummy detector, whose findings all have the score 1."""

    def __init__(self, table: Table, formulas: Formulas) -> None:
        self.table, self.formulas = table, formulas

    def points(self, label: str | None) -> Points:
        thresholds, whole, rates = [math.inf, 1.0], self.table.cases.everything(), {}
        for name in self.formulas:
            tops, bottoms = np.array([self.fraction(name, each, whole, label) for each in thresholds], np.float64).T
            rates[name] = tops, bottoms
        return Points(np.array(thresholds), rates)

    def fraction(self, rate: str, threshold: float, indices: Indices, label: str | None) -> tuple[int, int]:
        top, bottom = fraction_in(self.table, self.formulas[rate], indices, label)
        return (top, bottom) if threshold <= 1 else (0, 0 if rate == "precision" else bottom)

    def next_lower(self, threshold: float, label: str | None) -> float:
        return 1.0 if threshold > 1 else -math.inf


def _highest_below(scores: Floats, threshold: float) -> float:
    return float(scores.max(where=scores < threshold, initial=-np.inf))
