"""Holds one figure to a gate's thresholds."""

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from evalgate.metrics.metric import Measured, Metric
from evalgate.model.settings import MetricGate, Statistics, Threshold

_WORST_MARGIN = Fraction(-(10**18))


class Check(NamedTuple):
    """The result of holding a figure to one limit."""

    margin: Fraction
    """How far the figure is on the right side; the least marks the weakest slice."""
    is_against_worse: bool = True
    """False for a limit that a better detector would miss, such as a maximum on recall."""


class ThresholdCheck:
    """Holds one figure of one slice to each of a gate's limits. `before` is the baseline's figure."""

    def __init__(
        self, gate: MetricGate, metric: Metric, statistics: Statistics, now: Measured, before: Measured | None = None
    ) -> None:
        self.gate, self.metric, self.statistics, self.now, self.before = gate, metric, statistics, now, before
        self.limits = [(mark, is_minimum) for mark, is_minimum in ((gate.min, True), (gate.max, False)) if mark]

    @property
    def has_nothing_to_measure(self) -> bool:
        """Says whether the slice is empty. A figure that only the baseline has is a regression instead."""
        if self.now.value is None:
            return not self.now.is_lost_to_errors and (self.before is None or self.before.value is None)
        return not self.limits and self.before is not None and self.before.value is None

    @cached_property
    def checks(self) -> list[Check]:
        value, confidence, higher_is_worse = self.now.value, self.gate.confidence, self.metric.higher_is_worse
        if value is None:
            return [Check(_WORST_MARGIN)]
        checks = []
        for mark, is_minimum in self.limits:
            judged = self.bound(confidence, is_minimum) if confidence else value
            checks.append(Check(margin_of(judged, mark, is_minimum), is_minimum != higher_is_worse))
        if self.gate.max_drop and self.before:
            if (before := self.before.value) is None:
                return [*checks, Check(_WORST_MARGIN)]
            checks.append(Check(self.gate.max_drop.value - (value - before if higher_is_worse else before - value)))
        return checks

    @property
    def passed(self) -> bool:
        return self.margin >= 0

    @property
    def margin(self) -> Fraction:
        return min((check.margin for check in self.checks), default=Fraction(0))

    @property
    def is_too_bad(self) -> bool:
        """Says whether it fails a limit that better answers would help it to meet."""
        return any(check.margin < 0 and check.is_against_worse for check in self.checks)

    def bound(self, confidence: Threshold, is_lower: bool) -> Fraction:
        """Returns the figure's one-sided bound at this confidence."""
        assert self.now.estimate
        low, high = self.now.estimate.bounds(self.statistics, float(1 - confidence.value))
        return Fraction(low if is_lower else high)


def margin_of(value: Fraction, mark: Threshold, is_minimum: bool) -> Fraction:
    """Returns how far a value is on the right side of a limit. It is negative on the wrong side."""
    return value - mark.value if is_minimum else mark.value - value


def weakest_first(checks: dict[str, ThresholdCheck]) -> list[str]:
    """Returns the names of the slices, with the smallest margin first."""
    return sorted(checks, key=lambda name: (checks[name].margin, name))
