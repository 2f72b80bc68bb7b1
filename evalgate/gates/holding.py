"""Holds one figure, of one set of cases, to a gate's thresholds, and says how it went."""

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from evalgate.metrics.record import Measured, Metric
from evalgate.model.figures import change, figure
from evalgate.model.settings import MetricGate, Statistics, Threshold
from evalgate.scoring.estimates import Proportion, cases_to_show
from evalgate.support.errors import plural

_USUAL_CONFIDENCE = Threshold(Fraction(95, 100), "95%")
_HOPELESS = Fraction(-(10**18))


class Check(NamedTuple):
    passed: bool
    text: str
    margin: Fraction
    """How far the figure is on the right side; the least marks the weakest stratum."""


class Holding:
    def __init__(
        self, gate: MetricGate, metric: Metric, statistics: Statistics, now: Measured, before: Measured | None = None
    ) -> None:
        self.gate, self.metric, self.statistics, self.now, self.before = gate, metric, statistics, now, before
        self.scale = metric.scale
        self.limits = [(mark, is_floor) for mark, is_floor in ((gate.min, True), (gate.max, False)) if mark]
        self.marks = [mark.value for mark, _ in self.limits]

    @property
    def has_nothing_to_measure(self) -> bool:
        """A figure that the baseline had and we have lost is a regression, not an empty stratum."""
        if self.now.value is None:
            return not self.now.is_lost_to_errors and (self.before is None or self.before.value is None)
        return not self.limits and self.before is not None and self.before.value is None

    @cached_property
    def checks(self) -> list[Check]:
        if self.now.value is None:
            return [Check(False, "", _HOPELESS)]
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
        return Fraction(self.now.estimate.bounds(self.statistics, float(1 - confidence.value))[not is_floor])

    def _hold(self, value: Fraction, mark: Threshold, is_floor: bool) -> Check:
        confidence = self.gate.confidence
        judged = self._bound(confidence, is_floor) if confidence else value
        margin = judged - mark.value if is_floor else mark.value - judged
        relations = (">=", "<") if is_floor else ("<=", ">")
        text = f"{relations[margin < 0]} {self._written(mark)}"
        if confidence:
            text = f"shows {figure(judged, self.scale, self.marks)} {text} with {_as_percent(confidence)} confidence"
            # More cases help only where the measured value itself would pass.
            if margin < 0 and (value >= mark.value if is_floor else value <= mark.value):
                text += f". {self._what_it_takes(mark, confidence, is_floor)}"
        return Check(margin >= 0, text, margin)

    def _drop(self, value: Fraction, before: Fraction | None, allowed: Threshold) -> Check:
        if before is None:
            return Check(False, "cannot be compared, as the baseline's is undefined", _HOPELESS)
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
        further = "" if self.now.value == is_floor else "further "
        return f"Showing {self._written(mark)} takes {about}{plural(needed, counted)} with no {further}{failure}"

    def caution(self, place: str) -> str | None:
        """Where the point value passes but its bound does not."""
        if not self.now.estimate or self.gate.confidence or not self.passed:
            return None
        for mark, is_floor in self.limits:
            bound = self._bound(_USUAL_CONFIDENCE, is_floor)
            if bound < mark.value if is_floor else bound > mark.value:
                cases = self.now.estimate.cases
                shown = f"{self.gate.metric} {'>=' if is_floor else '<='} {figure(bound, self.scale, self.marks)}"
                counted = plural(cases, self.metric.nouns[0]) + (place and f" of {place}")
                takes = self._what_it_takes(mark, _USUAL_CONFIDENCE, is_floor)
                return f"{counted} {'shows' if cases == 1 else 'show'} only {shown} with 95% confidence. {takes}."
        return None


def _as_percent(mark: Threshold) -> str:
    return mark.text if "%" in mark.text else f"{float(mark.value * 100):.15g}%"
