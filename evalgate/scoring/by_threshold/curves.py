"""Computes figures over all thresholds: the area under the ROC curve, and average precision."""

from collections.abc import Callable, Hashable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.bootstrap import MOST_CELLS, draws, quotient, resampled_sums
from evalgate.scoring.intervals.estimates import Influence, Proportion
from evalgate.scoring.score_table import Floats

_CURVE_POINTS = 200


class Curve:
    """The numbers of positive and negative cases at each distinct score, from the highest down."""

    def __init__(
        self,
        scores: Floats,
        is_positive: NDArray[np.bool_],
        *,
        is_coarse: bool = False,
        among: NDArray[np.bool_] | None = None,
    ) -> None:
        """`is_coarse` gives one level to negative cases with no positive one between them, which changes no area.

        `among` says which cases of a larger set these are.
        """
        if is_coarse:
            negated, self.level_of_case = _coarse_levels(-scores, is_positive)
        else:
            negated, self.level_of_case = np.unique(-scores, return_inverse=True)
        self.levels, self.is_positive, self.among = -negated, is_positive, among
        self.positives, self.negatives = (
            np.bincount(self.level_of_case[side], minlength=len(negated)).astype(np.float64)
            for side in (is_positive, ~is_positive)
        )

    def with_cases(self) -> "Curve":
        """Returns the curve with each case's place on it."""
        return self

    def for_all_cases(self, values: Floats) -> Floats:
        """Returns a value for each case of the larger set, which is 0 for those that are not on the curve."""
        if self.among is None or len(values) == len(self.among):
            return values
        spread = np.zeros(len(self.among))
        spread[self.among] = values
        return spread

    def points(self) -> list[tuple[float, float]]:
        """Returns recall and precision at thresholds that a detector could use."""
        usable = self.levels > -np.inf
        hits, flagged = np.cumsum(self.positives)[usable], np.cumsum(self.positives + self.negatives)[usable]
        if not self.positives.any() or not len(hits):
            return []
        picked = sorted(set(np.linspace(0, len(hits) - 1, _CURVE_POINTS).round().astype(int).tolist()))
        return [(float(hits[at] / self.positives.sum()), float(hits[at] / flagged[at])) for at in picked]

    def misordered(self) -> Floats:
        """Returns for each case the share of the other side's cases that it is ranked wrongly against."""
        negatives_above = (np.cumsum(self.negatives) - self.negatives / 2) / max(self.negatives.sum(), 1)
        positives_below = (np.cumsum(self.positives[::-1])[::-1] - self.positives / 2) / max(self.positives.sum(), 1)
        return np.where(self.is_positive, negatives_above[self.level_of_case], positives_below[self.level_of_case])

    def best_threshold(self) -> float:
        """Returns the threshold with the highest F1 over cases."""
        hits, flagged = np.cumsum(self.positives), np.cumsum(self.positives + self.negatives)
        return float(self.levels[np.where(np.isfinite(self.levels), hits / (flagged + hits[-1]), -1).argmax()])


class CountsOnlyCurve(Curve):
    """A curve that keeps only its counts, since a gate holds the curves of all labels at once.

    What is asked about single cases has to be asked of `with_cases()`, which builds the whole curve again.
    """

    def __init__(self, build: Callable[[], Curve]) -> None:
        self._build, whole = build, build()
        self.levels, self.positives, self.negatives = whole.levels, whole.positives, whole.negatives

    def with_cases(self) -> Curve:
        return self._build()


def _coarse_levels(values: Floats, is_positive: NDArray[np.bool_]) -> tuple[Floats, NDArray[np.intp]]:
    """Returns the first value of each level in rising order, and each case's level."""
    own = np.unique(values[is_positive])
    # Most negative cases lie past every positive one, and need no search.
    is_within = values <= (own[-1] if len(own) else -np.inf)
    within = values[is_within]
    below = np.searchsorted(own, within)
    # Each positive case's value has an odd slot, and the gaps around those have the even ones.
    slots = 2 * below + (np.append(own, np.nan)[below] == within)
    firsts = np.full(2 * len(own) + 1, np.inf)
    firsts[-1] = values.min(where=~is_within, initial=np.inf)
    np.minimum.at(firsts, slots, within)
    is_used = np.bincount(slots, minlength=len(firsts)) > 0
    is_used[-1] |= len(within) < len(values)
    level_of_slot = np.cumsum(is_used) - 1
    level_of_case = np.full(len(values), level_of_slot[-1])
    level_of_case[is_within] = level_of_slot[slots]
    return firsts[is_used], level_of_case


class CurveEstimate(Proportion):
    """A figure of a curve. It is undefined unless there are both positive and negative cases."""

    def __init__(self, curve: Curve) -> None:
        self.curve = curve
        positives, negatives = int(curve.positives.sum()), int(curve.negatives.sum())
        self.cases = positives + negatives
        self.count, self.value = 0, None
        if positives and negatives:
            self.count = self.trials(positives, negatives)
            value = float(self.formula(curve.positives[None], curve.negatives[None])[0])
            self.value = Fraction(value).limit_denominator(max(2 * positives * negatives, 10**6))

    def trials(self, positives: int, negatives: int) -> int:
        """Returns the most independent trials that these cases can amount to."""
        raise NotImplementedError

    def formula(self, positives: Floats, negatives: Floats) -> Floats:
        """Returns the figure for each row of counts by score."""
        raise NotImplementedError

    def residuals(self) -> Floats:
        """Returns what one more case at each score would add: a row for positive cases, and one for negative."""
        raise NotImplementedError

    @property
    def identity(self) -> Hashable:
        return type(self).__name__, self.curve.positives.tobytes(), self.curve.negatives.tobytes()

    def influence(self) -> Influence:
        weights = np.concatenate([self.curve.positives, self.curve.negatives]).astype(np.int64)
        return Influence(self.residuals().ravel(), weights, 1 / self.count)

    def influence_of_cases(self) -> Floats:
        curve = self.curve.with_cases()
        influence: Floats = self.residuals().take(curve.level_of_case + len(curve.levels) * ~curve.is_positive)
        return curve.for_all_cases(influence)

    def replicates(self, statistics: Statistics) -> Floats:
        weights = np.concatenate([self.curve.positives, self.curve.negatives]).astype(np.int64)
        present = np.flatnonzero(weights)
        if len(present) > MOST_CELLS:
            return (
                float(self.value or 0)
                + resampled_sums(self.residuals().reshape(-1, 1)[present], weights[present], statistics)[:, 0]
            )
        parts = []
        for counts in draws(weights[present], statistics):
            table = np.zeros((len(counts), len(weights)))
            table[:, present] = counts
            parts.append(self.formula(*np.split(table, 2, axis=1)))
        return np.concatenate(parts)

    def effective_size(self, tail: float) -> float:
        value = float(self.value or 0)
        variance = float((self.residuals() ** 2 * np.stack([self.curve.positives, self.curve.negatives])).sum())
        return min(self.count, value * (1 - value) / variance) if variance > 1e-24 else self.count


class RocArea(CurveEstimate):
    """The area under the ROC curve, in which a tie counts as half."""

    def trials(self, positives: int, negatives: int) -> int:
        """Returns the size of the rarer side, which limits what any number of cases can show."""
        return min(positives, negatives)

    def formula(self, positives: Floats, negatives: Floats) -> Floats:
        below = negatives.sum(axis=-1, keepdims=True) - np.cumsum(negatives, axis=-1) + negatives / 2
        return quotient((positives * below).sum(axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))

    def residuals(self) -> Floats:
        positives, negatives, value = self.curve.positives, self.curve.negatives, float(self.value or 0)
        beaten = 1 - (np.cumsum(negatives) - negatives / 2) / negatives.sum()
        beaten_by = (np.cumsum(positives) - positives / 2) / positives.sum()
        return np.stack([(beaten - value) / positives.sum(), (beaten_by - value) / negatives.sum()])


class AveragePrecision(CurveEstimate):
    """The mean over positive cases of the precision at their score."""

    def trials(self, positives: int, negatives: int) -> int:
        return positives

    def formula(self, positives: Floats, negatives: Floats) -> Floats:
        precision = np.cumsum(positives, axis=-1) / np.maximum(np.cumsum(positives + negatives, axis=-1), 1)
        return quotient((positives * precision).sum(axis=-1), positives.sum(axis=-1))

    def residuals(self) -> Floats:
        positives, value = self.curve.positives, float(self.value or 0)
        flagged = np.cumsum(positives + self.curve.negatives)
        precision = np.cumsum(positives) / flagged

        def from_here_down(terms: Floats) -> Floats:
            return np.cumsum((terms * positives / flagged)[::-1])[::-1]

        rows: Floats = np.stack([precision - value + from_here_down(1 - precision), -from_here_down(precision)])
        return rows / float(positives.sum())
