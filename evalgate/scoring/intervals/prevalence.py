"""Estimates precision at another share of positive cases, from recall and the false positive rate."""

from fractions import Fraction
from typing import TypeVar

from evalgate.model.settings import Statistics
from evalgate.scoring.intervals.beta import exact_bounds
from evalgate.scoring.intervals.estimates import TWO_SIDED_TAIL, Estimate

Number = TypeVar("Number", Fraction, float)


def _precision(prevalence: Number, recall: Number, false_positive_rate: Number) -> Number:
    caught = prevalence * recall
    return caught / (caught + (1 - prevalence) * false_positive_rate)


class PrecisionAtPrevalence(Estimate):
    """Precision by Bayes' rule. It needs a positive and a negative case, and a prevalence above 0 and below 1.

    With no false positive it assumes one, since a rate of 0 would give 100% at any prevalence.
    """

    def __init__(self, prevalence: Fraction, hits: int, positives: int, false_positives: int, negatives: int) -> None:
        self.prevalence, self.positives = prevalence, positives
        self.false_positives, self.negatives = false_positives, negatives
        self.recall, self.false_positive_rate = Fraction(hits, positives), Fraction(false_positives or 1, negatives)
        self.count = self.cases = positives + negatives
        self.value = _precision(prevalence, self.recall, self.false_positive_rate)

    def bounds(self, statistics: Statistics, tail: float = TWO_SIDED_TAIL, method: str = "auto") -> tuple[float, float]:
        """Joins exact bounds of the two rates. Each leaves out half of the tail, so together they leave out no more."""
        recall_low, recall_high = exact_bounds(float(self.recall), self.positives, tail / 2)
        rate_low, rate_high = exact_bounds(self.false_positives / self.negatives, self.negatives, tail / 2)
        prevalence, value = float(self.prevalence), float(self.value or 0)
        low, high = _precision(prevalence, recall_low, rate_high), _precision(prevalence, recall_high, rate_low)
        return min(low, value), max(high, value)
