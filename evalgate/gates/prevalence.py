"""Judges a gate with `prevalence`: what precision would be if that share of the cases were positive."""

import dataclasses
from collections.abc import Iterator
from fractions import Fraction

from msgspec.structs import replace

from evalgate.gates.cases_against import FailedPart, cases_against
from evalgate.gates.kind import verdict_of, with_cases
from evalgate.gates.metric import Scope, slices_of
from evalgate.gates.threshold_check import ThresholdCheck, weakest_first
from evalgate.gates.wording import describe_slices, nothing_to_measure, sentences, small_sample
from evalgate.metrics.metric import Measured, Metric
from evalgate.metrics.registry import metric_named
from evalgate.model.notices import Notice
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.prevalence import PrecisionAtPrevalence
from evalgate.scoring.sample import CaseSample, Sample
from evalgate.support.errors import join_first

_CASES_SEEN, _FEWEST_POSITIVES = 1_000_000, 100


def judge_prevalence(gate: MetricGate, evidence: Evidence) -> GateResult:
    """Returns the result of a gate with `prevalence`. It names no metric, since no table holds its figure."""
    measured = list(_checks(gate, evidence))
    unjudged = [scope.title for scope, check in measured if gate.each and check.has_nothing_to_measure]
    checks = {scope.title: check for scope, check in measured if not (gate.each and check.has_nothing_to_measure)}
    if not (ranked := weakest_first(checks)):
        return verdict_of(gate, False, None, nothing_to_measure(gate.each))
    weakest = checks[ranked[0]]
    estimate = weakest.now.estimate
    parts = [
        describe_slices(checks, ranked, ""),
        _in_words(estimate, ranked[0]) if isinstance(estimate, PrecisionAtPrevalence) else "",
        f"There is nothing to measure in {join_first(unjudged, 20)}" if unjudged else "",
    ]
    low, high = estimate.bounds(evidence.spec.statistics) if estimate else (None, None)
    result = replace(
        verdict_of(gate, weakest.passed, weakest.metric.as_number(weakest.now.value), sentences(parts)),
        min=float(gate.min.value) if gate.min else None,
        max=float(gate.max.value) if gate.max else None,
        ci_low=low,
        ci_high=high,
        each=gate.each,
    )
    if weakest.passed:
        return replace(result, note=next(filter(None, (small_sample(checks[name], name) for name in ranked)), None))
    failed = [
        FailedPart(scope.indices, [scope.label] if scope.label else None, check.now.is_lost_to_errors)
        for scope, check in measured
        if scope.title in checks and check.is_too_bad
    ]
    return with_cases(result, evidence.table.cases, cases_against(weakest.metric, failed, evidence))


def prevalence_notices(evidence: Evidence) -> list[Notice]:
    """Warns of each gate whose figure rests on an assumed false positive."""
    spec, notices = evidence.spec, []
    if any(gate.counts_warnings for gate in spec.metric_gates):
        # Otherwise `--only warnings` would pass a run whose other gates make it fail.
        spec = replace(spec, gates=spec.gates + spec.gates_left_out)
    for gate in (gate for gate in spec.metric_gates if gate.prevalence):
        assumed = [
            f"{each.negatives:,}" + (f" for {scope.title}" if scope.title else "")
            for scope, check in _checks(gate, evidence)
            if isinstance(each := check.now.estimate, PrecisionAtPrevalence) and not each.false_positives
        ]
        if assumed:
            text = (
                f"The gate '{gate.name}' saw no false positive among its negative cases ({join_first(assumed)}), so "
                "it assumes one. Add negative cases until some are flagged."
            )
            notices.append(Notice("assumed-false-positive", text))
    return notices


def _checks(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[Scope, ThresholdCheck]]:
    metric = _at_prevalence(gate)
    for scope, is_split in slices_of(gate, evidence.table.cases):
        sample = CaseSample(evidence.table, scope.indices)
        for part in map(scope.of_label, sample.by_label.label_counts) if is_split else [scope]:
            now = metric.measure_for_gate(sample.of_label(part.label) if part.label else sample, evidence)
            yield part, ThresholdCheck(gate, metric, evidence.spec.statistics, now)


def _at_prevalence(gate: MetricGate) -> Metric:
    assert gate.prevalence
    prevalence = gate.prevalence.value

    def measure(sample: Sample, _: Evidence) -> Measured:
        c = sample.columns
        hits, positives, alarms, quiet = map(sample.total, (c.hit, c.positive, c.false_alarm, c.quiet))
        if not positives or not alarms + quiet:
            return Measured(None)
        estimate = PrecisionAtPrevalence(prevalence, hits, positives, alarms, alarms + quiet)
        return Measured(estimate.value, estimate, breakdown=f"at a prevalence of {float(prevalence * 100):g}%")

    why = "it needs both positive and negative cases"
    return dataclasses.replace(metric_named("case_precision"), measure=measure, why_undefined=why)


def _in_words(estimate: PrecisionAtPrevalence, place: str) -> str:
    total = _CASES_SEEN
    while total * estimate.prevalence < _FEWEST_POSITIVES:
        total *= 1000
    positives: Fraction = total * estimate.prevalence
    caught, flagged = round(positives * estimate.recall), round((total - positives) * estimate.false_positive_rate)
    return (
        f"Of {total:,} cases, {caught:,} are caught, {round(positives) - caught:,} missed and {flagged:,} wrongly "
        "flagged" + (f" for {place}" if place else "")
    )
