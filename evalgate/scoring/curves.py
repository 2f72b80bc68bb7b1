"""Figures over all thresholds: the area under the ROC curve, and average precision."""

from collections.abc import Hashable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from evalgate.model.settings import Statistics
from evalgate.scoring.bootstrap import MOST_CELLS, draws, quotient, resampled_sums
from evalgate.scoring.estimates import Estimate
from evalgate.scoring.table import Floats

_CURVE_POINTS = 200


class Curve:
    """The positive and clean cases at each distinct score, from the highest down."""

    def __init__(self, scores: Floats, is_positive: NDArray[np.bool_]) -> None:
        negated, self.level_of_case = np.unique(-scores, return_inverse=True)
        self.levels, self.is_positive = -negated, is_positive
        self.positives, self.negatives = (
            np.bincount(self.level_of_case[side], minlength=len(negated)).astype(np.float64)
            for side in (is_positive, ~is_positive)
        )

    def points(self) -> list[tuple[float, float]]:
        """Recall and precision at thresholds that a detector could use."""
        usable = self.levels > -np.inf
        hits, flagged = np.cumsum(self.positives)[usable], np.cumsum(self.positives + self.negatives)[usable]
        if not self.positives.any() or not len(hits):
            return []
        picked = sorted(set(np.linspace(0, len(hits) - 1, _CURVE_POINTS).round().astype(int).tolist()))
        return [(float(hits[at] / self.positives.sum()), float(hits[at] / flagged[at])) for at in picked]

    def best_threshold(self) -> float:
        """The one with the highest F1 over cases."""
        hits, flagged = np.cumsum(self.positives), np.cumsum(self.positives + self.negatives)
        return float(self.levels[np.where(np.isfinite(self.levels), hits / (flagged + hits[-1]), -1).argmax()])


def _area(positives: Floats, negatives: Floats) -> Floats:
    below = negatives.sum(axis=-1, keepdims=True) - np.cumsum(negatives, axis=-1) + negatives / 2
    return quotient((positives * below).sum(axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))


def _average_precision(positives: Floats, negatives: Floats) -> Floats:
    precision = np.cumsum(positives, axis=-1) / np.maximum(np.cumsum(positives + negatives, axis=-1), 1)
    return quotient((positives * precision).sum(axis=-1), positives.sum(axis=-1))


class CurveEstimate(Estimate):
    def __init__(self, name: str, curve: Curve) -> None:
        self.name, self.curve = name, curve
        self.formula = _area if name == "roc_auc" else _average_precision
        positives, negatives = int(curve.positives.sum()), int(curve.negatives.sum())
        self.cases = positives + negatives
        # However many cases there are, the rarer kind limits what they show.
        self.count = min(positives, negatives) if name == "roc_auc" else positives
        self.value = None
        if self.count:
            value = float(self.formula(curve.positives[None], curve.negatives[None])[0])
            self.value = Fraction(value).limit_denominator(max(2 * positives * negatives, 10**6))

    @property
    def identity(self) -> Hashable:
        return self.name, self.curve.positives.tobytes(), self.curve.negatives.tobytes()

    def influence(self) -> Floats:
        """To first order, what one more copy of a case adds to the value: a row for positive, a row for clean."""
        positives, negatives, value = self.curve.positives, self.curve.negatives, float(self.value or 0)
        hits = np.cumsum(positives)
        if self.name == "roc_auc":
            beaten = 1 - (np.cumsum(negatives) - negatives / 2) / negatives.sum()
            beaten_by = (hits - positives / 2) / hits[-1]
            return np.stack([(beaten - value) / hits[-1], (beaten_by - value) / negatives.sum()])
        flagged = np.cumsum(positives + negatives)
        precision = hits / flagged

        def from_here_down(terms: Floats) -> Floats:
            return np.cumsum((terms * positives / flagged)[::-1])[::-1]

        result: Floats = (
            np.stack([precision - value + from_here_down(1 - precision), -from_here_down(precision)]) / hits[-1]
        )
        return result

    def influence_of_cases(self) -> Floats:
        influence: Floats = self.influence()[(~self.curve.is_positive).astype(int), self.curve.level_of_case]
        return influence

    def replicates(self, statistics: Statistics) -> Floats:
        weights = np.concatenate([self.curve.positives, self.curve.negatives]).astype(np.int64)
        present = np.flatnonzero(weights)
        if len(present) > MOST_CELLS:
            return (
                float(self.value or 0)
                + resampled_sums(self.influence().reshape(-1, 1)[present], weights[present], statistics)[:, 0]
            )
        parts = []
        for counts in draws(weights[present], statistics):
            table = np.zeros((len(counts), len(weights)))
            table[:, present] = counts
            parts.append(self.formula(*np.split(table, 2, axis=1)))
        return np.concatenate(parts)

    def effective_size(self, tail: float) -> float:
        value = float(self.value or 0)
        variance = float((self.influence() ** 2 * np.stack([self.curve.positives, self.curve.negatives])).sum())
        return min(self.count, value * (1 - value) / variance) if variance > 1e-24 else self.count
