"""Holds one figure to a gate's thresholds."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from evalgate.metrics.metric import Measured, Metric
from evalgate.model.settings import MetricGate, Statistics, Threshold

if TYPE_CHECKING:
    from evalgate.scoring.intervals.paired import Difference

_WORST_MARGIN = Fraction(-(10**18))


class Check(msgspec.Struct, frozen=True):
    """The result of holding a figure to one limit."""

    margin: Fraction
    """How far the figure is on the right side; the least marks the weakest slice."""
    is_against_worse: bool = True
    """False for a limit that a better detector would miss, such as a maximum on recall."""


class Compared(NamedTuple):
    """A figure of the baseline and of the run, on the cases and slices that both have."""

    before: Measured
    now: Measured
    difference: "Callable[[], Difference] | None" = None
    """For a rate that is defined on both sides."""
    is_mended: bool = False
    """Whether the figure is gone only because its false findings were fixed."""
    lost: tuple[str, ...] = ()
    """For a mean: the slices or labels that only the baseline measured."""

    @property
    def is_defined(self) -> bool:
        return self.before.value is not None and self.now.value is not None

    @property
    def is_lost(self) -> bool:
        """Says whether the run lacks a figure that it should have."""
        is_gone = self.before.value is not None and self.now.value is None and not self.is_mended
        return is_gone or self.now.is_lost_to_errors or bool(self.lost)


class ThresholdCheck:
    """Holds one figure of one slice to each of a gate's limits.

    `before` is the baseline's figure, or else both sides' where the comparison may leave something out.
    """

    def __init__(
        self,
        gate: MetricGate,
        metric: Metric,
        statistics: Statistics,
        now: Measured,
        before: Measured | Compared | None = None,
    ) -> None:
        self.gate, self.metric, self.statistics, self.now = gate, metric, statistics, now
        self.compared = Compared(before, now) if isinstance(before, Measured) else before
        self.limits = [(mark, is_minimum) for mark, is_minimum in ((gate.min, True), (gate.max, False)) if mark]

    @property
    def has_nothing_to_measure(self) -> bool:
        """Says whether the slice is empty. A figure that only the baseline has is a regression instead."""
        if self.now.is_lost_to_errors or self.now.awaits or (self.compared and self.compared.is_lost):
            return False
        return self.now.value is None or (not self.limits and not (self.compared and self.compared.is_defined))

    @property
    def is_new(self) -> bool:
        """Says whether this is one of `each` whose figure comes only from added cases, so that nothing is compared."""
        compared = self.compared
        return bool(self.gate.each and compared and compared.now.value is None and not compared.is_lost)

    @cached_property
    def gain(self) -> Fraction:
        """How much better the figure is than the baseline's, or with `confidence`, how much better at least."""
        compared, is_lower = self.compared, not self.metric.higher_is_worse
        assert compared and compared.now.value is not None and compared.before.value is not None
        change = compared.now.value - compared.before.value
        if self.gate.confidence:
            assert compared.difference
            bound = Fraction(compared.difference().bound(float(1 - self.gate.confidence.value), is_lower=is_lower))
            change = min(change, bound) if is_lower else max(change, bound)
        return change if is_lower else -change

    @cached_property
    def checks(self) -> list[Check]:
        value, confidence, higher_is_worse = self.now.value, self.gate.confidence, self.metric.higher_is_worse
        if value is None:
            return [Check(_WORST_MARGIN)]
        checks = []
        for mark, is_minimum in self.limits:
            judged = self.bound(confidence, is_minimum) if confidence else value
            checks.append(Check(margin_of(judged, mark, is_minimum), is_minimum != higher_is_worse))
        if (least := self.gate.least_gain) is not None and self.compared and not self.is_new:
            is_comparable = self.compared.is_defined and not self.compared.is_lost
            checks.append(Check(self.gain - least if is_comparable else _WORST_MARGIN))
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
