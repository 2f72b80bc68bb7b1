"""Judges gates on a metric: over the whole corpus, one slice or label, each of them, or their mean."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from msgspec.structs import replace

from evalgate.gates.cases_against import FailedPart, cases_against
from evalgate.gates.kind import metric_result, verdict_of, with_cases
from evalgate.gates.scope import LABEL, Scope, slices_of
from evalgate.gates.threshold_check import Compared, ThresholdCheck, weakest_first
from evalgate.gates.wording import at_baseline, describe_slices, not_judged, nothing_to_measure, sentences, small_sample
from evalgate.metrics.applicable import average_of, average_over_labels
from evalgate.metrics.detection import mean_of_curves
from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.metrics.prevalence import precision_at
from evalgate.metrics.registry import metric_named
from evalgate.metrics.reviewed import sampled_precision
from evalgate.model.findings import Finding
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.support.lines import Indices


def is_by_label(gate: MetricGate) -> bool:
    """Says whether judging the gate needs counts for each label."""
    needs = metric_named(gate.metric).needs
    return (
        LABEL in (gate.each, gate.average, gate.gap, *gate.where) or Need.NAMED_LABELS in needs or Need.CLASSES in needs
    )


def needs_baseline(gate: MetricGate) -> bool:
    """Says whether the gate compares the run with a baseline."""
    return gate.compares_with_baseline or metric_named(gate.metric).needs_baseline


def judge_metric(gate: MetricGate, evidence: Evidence, *, in_full: bool = True) -> GateResult:
    """Returns the result of a gate without `at` or `gap`. Without `in_full`, it has only a status and a value."""
    if needs_baseline(gate) and evidence.baseline is None:
        return _without_baseline(gate, evidence)
    scopes, checks = {}, {}
    for scope, check in checks_by_slice(gate, evidence):
        scopes[scope.title], checks[scope.title] = scope, check
    unjudged = [name for name, each in checks.items() if gate.each and each.has_nothing_to_measure]
    ranked = weakest_first({name: checks[name] for name in checks.keys() - set(unjudged)})
    if not ranked:
        return metric_result(gate, False, None, nothing_to_measure(gate.each))
    weakest = checks[ranked[0]]
    result = metric_result(gate, weakest.passed, weakest.metric.as_number(weakest.now.value), "")
    if not in_full:
        return result
    estimate, statistics = weakest.now.estimate, evidence.spec.statistics
    method = "auto" if gate.confidence else statistics.interval
    low, high = estimate.bounds(statistics, method=method) if estimate and result.value is not None else (None, None)
    before = None if weakest.passed else _baseline_value(weakest, scopes[ranked[0]], evidence)
    detail = describe_slices(checks, ranked, at_baseline(evidence.baseline_record), before)
    result = replace(result, detail=sentences([detail, not_judged(unjudged)]), ci_low=low, ci_high=high)
    if weakest.passed:
        notes = (small_sample(checks[name], name) for name in ranked)
        return replace(result, note=next(filter(None, notes), None))
    failed = [(scopes[name], checks[name]) for name in ranked if not checks[name].passed]
    missed_in = [] if gate.average or gate.is_derived else [scope.title for scope, _ in failed if scope.is_a_row]
    if gate.sample_size:
        from evalgate.gates.samples import cases_with_false_findings

        against = cases_with_false_findings(gate, {scope.title for scope, _ in failed}, evidence)
    else:
        against = cases_against(weakest.metric, list(_failed_parts(gate, failed, evidence)), evidence)
    return with_cases(replace(result, missed_in=missed_in), evidence.table.cases, against)


def _baseline_value(check: ThresholdCheck, scope: Scope, evidence: Evidence) -> Fraction | None:
    """Returns the baseline's figure, where it adds to what the gate already says."""
    gate, metric = check.gate, check.metric
    if not evidence.baseline or needs_baseline(gate) or not metric.judges_answers:
        return None
    if evidence.compared is not None and not evidence.compared[scope.indices].all():
        return None
    return _measure(gate, metric, CaseSample(evidence.baseline, scope.indices), scope, evidence).value


def _failed_parts(
    gate: MetricGate, failed: list[tuple[Scope, ThresholdCheck]], evidence: Evidence
) -> Iterator[FailedPart]:
    """Yields what a gate's cases are sought in. The labels of one set of cases are one part, as they may be many."""
    metric = metric_named(gate.metric)
    groups: dict[tuple[tuple[str, ...], bool], list[Scope]] = {}
    for scope, check in failed:
        if check.is_too_bad:
            groups.setdefault((scope.titles, check.now.is_lost_to_errors), []).append(scope)
    for (_, is_lost), (first, *others) in groups.items():
        labels = [scope.label for scope in (first, *others) if scope.label] or None
        if gate.average == LABEL and not metric.findings:
            labels = evidence.table.tallies.unpacked.names
        if metric.subject is Subject.SCORES and labels:
            yield FailedPart(
                _misordered(first.indices, labels, evidence) if not is_lost else first.indices, None, is_lost
            )
            continue
        for part in first.by_tag(gate.average) if gate.average and gate.average != LABEL else [first]:
            yield FailedPart(part.indices, labels, is_lost)


def _misordered(indices: Indices, labels: list[str], evidence: Evidence) -> Indices:
    """Returns those of the cases that rank wrongly for one of these labels."""
    return indices[CaseSample(evidence.table, indices).label_columns.misordered(labels) > 0]


def _without_baseline(gate: MetricGate, evidence: Evidence) -> GateResult:
    record = evidence.baseline_record
    if not record:
        raise evidence.cannot_answer(
            gate, "it needs a baseline, and this run has none. Run again with --baseline-ref or --baseline."
        )
    why = f"since {record.name} has no spec yet"
    if gate.compares_with_baseline and (gate.min or gate.max):
        absolute = judge_metric(gate.without_comparison(), evidence)
        status = "warn" if absolute.status == "pass" else absolute.status
        return replace(absolute, status=status, detail=sentences([absolute.detail, f"It was not compared, {why}"]))
    return verdict_of(replace(gate, severity="warn"), False, None, f"not compared, {why}")


def checks_by_slice(gate: MetricGate, evidence: Evidence) -> list[tuple[Scope, ThresholdCheck]]:
    """Returns each slice or label that the gate judges, with how it fares against the limits."""
    try:
        return list(_checks(gate, evidence))
    except Unmeasurable as lack:
        raise evidence.cannot_answer(gate, str(lack)) from None


def _checks(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[Scope, ThresholdCheck]]:
    metric = _metric_of(gate)
    tables = [evidence.table, *([evidence.baseline] if gate.compares_with_baseline and evidence.baseline else [])]
    for scope, is_split in slices_of(gate, evidence.table.cases):
        samples = [CaseSample(table, scope.indices) for table in tables]
        parts, traits = [scope], evidence.table.task.traits
        if is_split and metric.subject is Subject.SCORES and not (traits.has_one_class or traits.has_label_sets):
            # Such labels have no curves, so `each: label` means only the slices of a tag of that name.
            continue
        if is_split and metric.measure_labels and not gate.average:
            # With no label to judge, the whole says whether that is a count of 0 or nothing to measure.
            by_label = metric.measure_labels(samples[0], evidence)
            for label, now in by_label.items() or [("", metric.measure_for_gate(samples[0], evidence))]:
                yield scope.of_label(label), ThresholdCheck(gate, metric, evidence.spec.statistics, now)
            continue
        if is_split and metric.measure_labels:
            parts = list(map(scope.of_label, metric.measure_labels(samples[0], evidence))) or parts
        elif is_split:
            labels = dict.fromkeys(label for sample in samples for label in sample.by_label.label_counts)
            if metric.subject is Subject.CORPUS:
                labels |= dict.fromkeys(_labels_that_should_have_cases(evidence))
            parts = list(map(scope.of_label, labels))
        compare = _comparer(gate, metric, scope, evidence)
        for part in parts:
            now = _measure(gate, metric, samples[0], part, evidence)
            yield part, ThresholdCheck(gate, metric, evidence.spec.statistics, now, compare(part.label))


def _metric_of(gate: MetricGate) -> Metric:
    if gate.prevalence:
        return precision_at(gate.prevalence.value)
    return sampled_precision(gate.sample_size) if gate.sample_size else metric_named(gate.metric)


def _comparer(
    gate: MetricGate, metric: Metric, scope: Scope, evidence: Evidence
) -> Callable[[str | None], Compared | None]:
    """Returns a function that compares the scope, or one label of it, with the baseline if the gate does."""
    if not gate.compares_with_baseline:
        return lambda _: None
    from evalgate.gates.against_baseline import (
        compare_mean_of_labels,
        compare_mean_of_slices,
        compare_one,
        paired_sample,
    )

    if gate.average and gate.average != LABEL:
        strata = scope._replace(titles=()).by_tag(gate.average)
        slices = {each.titles[-1]: paired_sample(metric, each.indices, evidence) for each in strata}
        return lambda label: compare_mean_of_slices(metric, slices, label, evidence)
    pair = paired_sample(metric, scope.indices, evidence)
    if gate.average:
        return lambda _: compare_mean_of_labels(metric, pair, evidence)
    return lambda label: compare_one(metric, pair, label, evidence)


def _labels_that_should_have_cases(evidence: Evidence) -> list[str]:
    cases, task = evidence.table.cases, evidence.table.task
    known = cases.vocabulary.labels.union(cases.classes if task.traits.has_fixed_labels else ())
    return [label for label in sorted(known) if task.matcher.wanted([Finding(label)])]


def _of_found_label(metric: Metric, sample: CaseSample, label: str, evidence: Evidence) -> Measured:
    """Measures a label of the findings. Of one that no finding has, a count is 0 and a rate is undefined."""
    assert metric.measure_labels
    if measured := metric.measure_labels(sample, evidence).get(label):
        return measured
    whole = metric.measure_for_gate(sample, evidence)
    if metric.is_count and whole.value is not None:
        return Measured(Fraction(0), aside=" (none of the findings that it looks at has this label)")
    return Measured(None, is_lost_to_errors=whole.is_lost_to_errors)


def _measure(gate: MetricGate, metric: Metric, sample: CaseSample, scope: Scope, evidence: Evidence) -> Measured:
    def of(cases: CaseSample) -> Measured:
        if scope.label and metric.measure_labels:
            return _of_found_label(metric, cases, scope.label, evidence)
        return metric.measure_for_gate(cases.of_label(scope.label) if scope.label else cases, evidence)

    if not gate.average:
        return of(sample)
    if gate.average == LABEL and metric.measure_labels:
        by_label = dict(metric.measure_labels(sample, evidence))
        return average_of(by_label, LABEL) if by_label else of(sample)
    if gate.average == LABEL and metric.subject is Subject.SCORES:
        return mean_of_curves(metric, sample)
    if gate.average == LABEL:
        return average_over_labels(metric, sample, evidence)
    strata = scope._replace(titles=()).by_tag(gate.average)
    return average_of({each.titles[-1]: of(CaseSample(sample.table, each.indices)) for each in strata}, gate.average)
