"""Gates on a metric: over the whole corpus, one stratum or label, each of them, or their mean.

Holds one figure, of one set of cases, to a gate's thresholds, and says how it went.
Which cases, and which label, a gate is about.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.gates.result import verdict_of
from evalgate.metrics.applicable import average_of, average_over_labels
from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.figures import change, figure
from evalgate.model.findings import Finding
from evalgate.model.report import GateResult
from evalgate.model.settings import MetricGate, Statistics, Threshold
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.estimates import Proportion, cases_to_show
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import join_first, plural
from evalgate.support.lines import Indices

_USUAL_CONFIDENCE = Threshold(Fraction(95, 100), "95%")
_HOPELESS = Fraction(-(10**18))


class Check(NamedTuple):
    passed: bool
    text: str
    margin: Fraction
    """How far the figure is on the right side; the least marks the weakest stratum."""


class ThresholdCheck:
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


LABEL = "label"


class Scope(NamedTuple):
    cases: Cases
    indices: Indices
    titles: tuple[str, ...]
    label: str | None

    @property
    def title(self) -> str:
        return ", ".join([*self.titles, self.label] if self.label else self.titles)

    def of_label(self, label: str) -> "Scope":
        return self._replace(label=label)

    def by_tag(self, tag: str) -> list["Scope"]:
        is_member = np.zeros(len(self.cases), bool)
        is_member[self.indices] = True
        strata = {value: indices[is_member[indices]] for value, indices in self.cases.strata(tag).items()}
        return [
            self._replace(indices=indices, titles=(*self.titles, f"{tag}={value}"))
            for value, indices in strata.items()
            if len(indices)
        ]


def split_where(gate: MetricGate, cases: Cases) -> tuple[dict[str, str], str | None]:
    """The tags of `where`, and its label. A tag that is named `label` comes first."""
    tags = dict(gate.where)
    return tags, None if LABEL not in tags or LABEL in cases.tag_values else tags.pop(LABEL)


def scope_of(gate: MetricGate, cases: Cases) -> Scope:
    tags, label = split_where(gate, cases)
    indices = cases.where(tags) if tags else cases.everything()
    return Scope(cases, indices, tuple(f"{tag}={value}" for tag, value in tags.items()), label)


def is_by_label(gate: MetricGate) -> bool:
    needs = metric_named(gate.metric).needs
    return LABEL in (gate.each, gate.average, *gate.where) or Need.NAMED_LABELS in needs or Need.CLASSES in needs


_SHOWN_STRATA = 5


def needs_baseline(gate: MetricGate) -> bool:
    return gate.max_drop is not None or metric_named(gate.metric).needs_baseline


def judge_metric(gate: MetricGate, evidence: Evidence, *, in_full: bool = True) -> GateResult:
    """Without `in_full`, only the status is worked out."""
    if needs_baseline(gate) and evidence.baseline is None:
        return _without_baseline(gate, evidence)
    try:
        checks = dict(_holdings(gate, evidence))
    except Unmeasurable as lack:
        raise evidence.cannot_answer(gate, str(lack)) from None
    unjudged = [name for name, each in checks.items() if gate.each and each.has_nothing_to_measure]
    ranked = sorted(checks.keys() - set(unjudged), key=lambda name: (checks[name].margin, name))
    if not ranked:
        return verdict_of(gate, False, None, f"nothing to measure for any {gate.each}, so it cannot pass")
    failed = [name for name in ranked if not checks[name].passed]
    weakest = checks[ranked[0]]
    result = verdict_of(gate, not failed, weakest.metric.as_number(weakest.now.value), "")
    if not in_full:
        return result
    estimate, statistics = weakest.now.estimate, evidence.spec.statistics
    method = "auto" if gate.confidence else statistics.interval
    low, high = estimate.bounds(statistics, method=method) if estimate and result.value is not None else (None, None)
    return msgspec.structs.replace(
        result,
        detail=_detail(gate, checks, ranked, failed, unjudged),
        metric=gate.metric,
        min=float(gate.min.value) if gate.min else None,
        max=float(gate.max.value) if gate.max else None,
        ci_low=low,
        ci_high=high,
        note=None if failed else next(filter(None, (checks[name].caution(name) for name in ranked)), None),
    )


def _detail(
    gate: MetricGate, checks: dict[str, ThresholdCheck], ranked: list[str], failed: list[str], unjudged: list[str]
) -> str:
    shown = failed[:_SHOWN_STRATA] or ranked[:1]
    detail = "; ".join(f"{name}: {checks[name].text}" if name else checks[name].text for name in shown)
    if len(failed) > _SHOWN_STRATA:
        detail += f"; also failing: {join_first(failed[_SHOWN_STRATA:], 20)}"
    if not gate.each:
        return detail
    if failed:
        detail = f"fails in {len(failed)} of {len(ranked)}. {detail}"
    else:
        detail = f"holds in {len(ranked)} of {len(ranked)}. Weakest is {detail}"
    return f"{detail}. Nothing to measure in {join_first(unjudged, 20)}" if unjudged else detail


def _without_baseline(gate: MetricGate, evidence: Evidence) -> GateResult:
    record = evidence.baseline_record
    if not record:
        raise evidence.cannot_answer(
            gate, "it needs a baseline, and this run has none. Run again with --baseline-ref or --baseline."
        )
    detail = f"not compared: {record.name} has no spec yet"
    if gate.max_drop and (gate.min or gate.max):
        absolute = judge_metric(msgspec.structs.replace(gate, max_drop=None), evidence)
        status = "warn" if absolute.status == "pass" else absolute.status
        return msgspec.structs.replace(absolute, status=status, detail=f"{absolute.detail}; {detail}")
    return verdict_of(msgspec.structs.replace(gate, severity="warn"), False, None, detail)


def _holdings(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[str, ThresholdCheck]]:
    metric, whole = metric_named(gate.metric), scope_of(gate, evidence.table.cases)
    tables = [evidence.table, *([evidence.baseline] if gate.max_drop and evidence.baseline else [])]
    for scope in whole.by_tag(gate.each) if gate.each and gate.each != LABEL else [whole]:
        samples = [CaseSample(table, scope.indices) for table in tables]
        parts = [scope]
        if gate.each == LABEL and not scope.label:
            labels = dict.fromkeys(label for sample in samples for label in sample.by_label.label_counts)
            if metric.subject is Subject.CORPUS:
                labels |= dict.fromkeys(_labels_that_should_have_cases(evidence))
            parts = list(map(scope.of_label, labels))
        for part in parts:
            measured = (_measure(gate, metric, sample, part, evidence) for sample in samples)
            yield part.title, ThresholdCheck(gate, metric, evidence.spec.statistics, *measured)


def _labels_that_should_have_cases(evidence: Evidence) -> list[str]:
    cases, task = evidence.table.cases, evidence.table.task
    known = cases.vocabulary.labels.union(cases.classes if task.name == "classification" else ())
    return [label for label in sorted(known) if task.matcher.wanted([Finding(label)])]


def _measure(gate: MetricGate, metric: Metric, sample: CaseSample, scope: Scope, evidence: Evidence) -> Measured:
    def of(cases: CaseSample) -> Measured:
        return metric.measure_for_gate(cases.of_label(scope.label) if scope.label else cases, evidence)

    if not gate.average:
        return of(sample)
    if gate.average == LABEL:
        return average_over_labels(metric, sample, evidence)
    strata = scope._replace(titles=()).by_tag(gate.average)
    return average_of({each.titles[-1]: of(CaseSample(sample.table, each.indices)) for each in strata}, gate.average)
