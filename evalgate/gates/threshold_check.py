"""Holds one figure to a gate's thresholds, and words the result."""

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from evalgate.metrics.metric import Measured, Metric
from evalgate.model.figures import change, figure
from evalgate.model.settings import MetricGate, Statistics, Threshold
from evalgate.scoring.intervals.estimates import Proportion, cases_to_show
from evalgate.support.errors import join_first, plural

_SHOWN_SLICES = 5
_USUAL_CONFIDENCE = Threshold(Fraction(95, 100), "95%")
_WORST_MARGIN = Fraction(-(10**18))


class Check(NamedTuple):
    """The result of holding a figure to one limit."""

    passed: bool
    text: str
    margin: Fraction
    """How far the figure is on the right side; the least marks the weakest slice."""


class ThresholdCheck:
    """Holds one figure of one slice to each of a gate's limits. `before` is the baseline's figure."""

    def __init__(
        self, gate: MetricGate, metric: Metric, statistics: Statistics, now: Measured, before: Measured | None = None
    ) -> None:
        self.gate, self.metric, self.statistics, self.now, self.before = gate, metric, statistics, now, before
        self.scale = metric.scale
        self.limits = [(mark, is_floor) for mark, is_floor in ((gate.min, True), (gate.max, False)) if mark]
        self.marks = [mark.value for mark, _ in self.limits]

    @property
    def has_nothing_to_measure(self) -> bool:
        """Says whether the slice is empty. A figure that only the baseline has is a regression instead."""
        if self.now.value is None:
            return not self.now.is_lost_to_errors and (self.before is None or self.before.value is None)
        return not self.limits and self.before is not None and self.before.value is None

    @cached_property
    def checks(self) -> list[Check]:
        if self.now.value is None:
            return [Check(False, "", _WORST_MARGIN)]
        checks = [self._hold(self.now.value, mark, is_floor) for mark, is_floor in self.limits]
        if self.gate.max_drop and self.before:
            checks.append(self._drop(self.now.value, self.before.value, self.gate.max_drop))
        return checks

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def margin(self) -> Fraction:
        return min((check.margin for check in self.checks), default=Fraction(0))

    @property
    def text(self) -> str:
        value, estimate = self.now.value, self.now.estimate
        if value is None:
            why = f"cases errored{self.now.aside}" if self.now.is_lost_to_errors else self.metric.why_undefined
            return f"undefined ({why}), so it cannot pass"
        shown = self.now.shown or figure(value, self.scale, self.marks)
        if estimate and estimate.fraction:
            shown += f" ({f'{estimate.fraction} {self.metric.unit}'.rstrip()})"
        return f"{shown} {' and '.join(check.text for check in self.checks)}{self.now.aside}"

    def _written(self, mark: Threshold) -> str:
        return _as_percent(mark) if self.scale.is_percent else mark.text

    def _bound(self, confidence: Threshold, is_floor: bool) -> Fraction:
        assert self.now.estimate
        low, high = self.now.estimate.bounds(self.statistics, float(1 - confidence.value))
        return Fraction(low if is_floor else high)

    def _hold(self, value: Fraction, mark: Threshold, is_floor: bool) -> Check:
        confidence = self.gate.confidence
        judged = self._bound(confidence, is_floor) if confidence else value
        margin = judged - mark.value if is_floor else mark.value - judged
        passing, failing = (">=", "<") if is_floor else ("<=", ">")
        text = f"{failing if margin < 0 else passing} {self._written(mark)}"
        if confidence:
            text = f"shows {figure(judged, self.scale, self.marks)} {text} with {_as_percent(confidence)} confidence"
            # More cases help only where the measured value itself would pass.
            if margin < 0 and (value >= mark.value if is_floor else value <= mark.value):
                text += f". {self._what_it_takes(mark, confidence, is_floor)}"
        return Check(margin >= 0, text, margin)

    def _drop(self, value: Fraction, before: Fraction | None, allowed: Threshold) -> Check:
        if before is None:
            return Check(False, "cannot be compared, as the baseline's is undefined", _WORST_MARGIN)
        worsening = value - before if self.metric.higher_is_worse else before - value
        moved = change(value - before, self.scale, [allowed.value, -allowed.value])
        unit = " points" if self.scale.is_percent else ""
        within = "within" if worsening <= allowed.value else "worse by more than"
        text = f"is {moved}{unit} from {figure(before, self.scale)}, {within} {allowed.text}"
        return Check(worsening <= allowed.value, text, allowed.value - worsening)

    def _what_it_takes(self, mark: Threshold, confidence: Threshold, is_floor: bool) -> str:
        estimate = self.now.estimate
        if not isinstance(estimate, Proportion):
            return "More cases of the rarest kind would narrow that most"
        needed = cases_to_show(estimate, mark.value, float(1 - confidence.value), is_floor=is_floor)
        if needed is None:
            return f"No number of cases can show {self._written(mark)}"
        counted, failure = self.metric.nouns
        about = "" if estimate.is_binomial else "about "
        perfect = 1 if is_floor else 0
        further = "" if self.now.value == perfect else "further "
        return f"Showing {self._written(mark)} takes {about}{plural(needed, counted)} with no {further}{failure}"

    def caution(self, place: str) -> str | None:
        """Returns a note on the sample's size, if the value passes but its 95% bound does not."""
        if not self.now.estimate or self.gate.confidence or not self.passed:
            return None
        for mark, is_floor in self.limits:
            bound = self._bound(_USUAL_CONFIDENCE, is_floor)
            if bound < mark.value if is_floor else bound > mark.value:
                cases = self.now.estimate.cases
                shown = f"{self.gate.metric} {'>=' if is_floor else '<='} {figure(bound, self.scale, self.marks)}"
                counted = plural(cases, self.metric.nouns[0]) + (f" of {place}" if place else "")
                takes = self._what_it_takes(mark, _USUAL_CONFIDENCE, is_floor)
                return f"{counted} {'shows' if cases == 1 else 'show'} only {shown} with 95% confidence. {takes}."
        return None


def _as_percent(mark: Threshold) -> str:
    return mark.text if "%" in mark.text else f"{float(mark.value * 100):.15g}%"


def weakest_first(checks: dict[str, ThresholdCheck]) -> list[str]:
    """Returns the names of the slices, with the smallest margin first."""
    return sorted(checks, key=lambda name: (checks[name].margin, name))


def describe_slices(checks: dict[str, ThresholdCheck], ranked: list[str], failed: list[str]) -> str:
    """Words the first failing slices, or the weakest if none fails."""
    shown = failed[:_SHOWN_SLICES] or ranked[:1]
    detail = "; ".join(f"{name}: {checks[name].text}" if name else checks[name].text for name in shown)
    if len(failed) > _SHOWN_SLICES:
        detail += f"; also failing: {join_first(failed[_SHOWN_SLICES:], 20)}"
    return detail
