"""Gates on a metric: over the whole corpus, one stratum or label, each of them, or their mean."""

from collections.abc import Iterator

import msgspec

from evalgate.gates.holding import Holding
from evalgate.gates.result import verdict_of
from evalgate.gates.scope import LABEL, Scope, scope_of
from evalgate.metrics.averages import average_of, average_over_labels
from evalgate.metrics.record import Measured, Metric, Subject, Unmeasurable
from evalgate.metrics.registry import metric_named
from evalgate.model.findings import Finding
from evalgate.model.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import some

_SHOWN_STRATA = 5


def needs_baseline(gate: MetricGate) -> bool:
    return gate.max_drop is not None or metric_named(gate.metric).needs_baseline


def judge_metric(gate: MetricGate, evidence: Evidence, *, in_full: bool = True) -> GateResult:
    """Without `in_full`, only the status is worked out."""
    if needs_baseline(gate) and evidence.baseline is None:
        return _without_baseline(gate, evidence)
    try:
        holdings = dict(_holdings(gate, evidence))
    except Unmeasurable as lack:
        raise evidence.cannot_answer(gate, str(lack)) from None
    unjudged = [name for name, each in holdings.items() if gate.each and each.has_nothing_to_measure]
    ranked = sorted(holdings.keys() - set(unjudged), key=lambda name: (holdings[name].margin, name))
    if not ranked:
        return verdict_of(gate, False, None, f"nothing to measure for any {gate.each}, so it cannot pass")
    failed = [name for name in ranked if not holdings[name].passed]
    weakest = holdings[ranked[0]]
    result = verdict_of(gate, not failed, weakest.metric.as_number(weakest.now.value), "")
    if not in_full:
        return result
    estimate, statistics = weakest.now.estimate, evidence.spec.statistics
    method = "auto" if gate.confidence else statistics.interval
    low, high = estimate.bounds(statistics, method=method) if estimate and result.value is not None else (None, None)
    return msgspec.structs.replace(
        result,
        detail=_detail(gate, holdings, ranked, failed, unjudged),
        metric=gate.metric,
        min=float(gate.min.value) if gate.min else None,
        max=float(gate.max.value) if gate.max else None,
        ci_low=low,
        ci_high=high,
        note=None if failed else next(filter(None, (holdings[name].caution(name) for name in ranked)), None),
    )


def _detail(
    gate: MetricGate, holdings: dict[str, Holding], ranked: list[str], failed: list[str], unjudged: list[str]
) -> str:
    shown = failed[:_SHOWN_STRATA] or ranked[:1]
    detail = "; ".join(f"{name}: {holdings[name].text}" if name else holdings[name].text for name in shown)
    if len(failed) > _SHOWN_STRATA:
        detail += f"; also failing: {some(failed[_SHOWN_STRATA:], 20)}"
    if not gate.each:
        return detail
    if failed:
        detail = f"fails in {len(failed)} of {len(ranked)}. {detail}"
    else:
        detail = f"holds in {len(ranked)} of {len(ranked)}. Weakest is {detail}"
    return f"{detail}. Nothing to measure in {some(unjudged, 20)}" if unjudged else detail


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


def _holdings(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[str, Holding]]:
    metric, whole = metric_named(gate.metric), scope_of(gate, evidence.table.cases)
    tables = [evidence.table, *([evidence.baseline] if gate.max_drop and evidence.baseline else [])]
    for scope in whole.by_tag(gate.each) if gate.each and gate.each != LABEL else [whole]:
        samples = [CaseSample(table, scope.members) for table in tables]
        parts = [scope]
        if gate.each == LABEL and not scope.label:
            labels = dict.fromkeys(label for sample in samples for label in sample.by_label.label_counts)
            if metric.subject is Subject.CORPUS:
                labels |= dict.fromkeys(_labels_that_should_have_cases(evidence))
            parts = list(map(scope.of_label, labels))
        for part in parts:
            measured = (_measure(gate, metric, sample, part, evidence) for sample in samples)
            yield part.title, Holding(gate, metric, evidence.spec.statistics, *measured)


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
    return average_of({each.titles[-1]: of(CaseSample(sample.table, each.members)) for each in strata}, gate.average)
