"""Judges gates on a metric: over the whole corpus, one slice or label, each of them, or their mean."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.gates.cases_against import FailedPart, cases_against
from evalgate.gates.kind import verdict_of, with_cases
from evalgate.gates.threshold_check import Compared, ThresholdCheck, weakest_first
from evalgate.gates.wording import at_baseline, describe_slices, nothing_to_measure, sentences, small_sample
from evalgate.metrics.applicable import average_of, average_over_labels
from evalgate.metrics.detection import mean_of_curves
from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.metrics.registry import metric_named
from evalgate.metrics.reviewed import sampled_precision
from evalgate.model.cases import Cases
from evalgate.model.findings import Finding
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import join_first
from evalgate.support.lines import Indices

LABEL = "label"


class Scope(NamedTuple):
    """The cases, and perhaps the one label, that a gate measures."""

    cases: Cases
    indices: Indices
    titles: tuple[str, ...]
    label: str | None

    @property
    def title(self) -> str:
        return ", ".join([*self.titles, self.label] if self.label else self.titles)

    @property
    def is_a_row(self) -> bool:
        """Says whether it is one slice or one label of the whole corpus, as a report's tables have them."""
        return len(self.titles) + bool(self.label) == 1

    def of_label(self, label: str) -> "Scope":
        return self._replace(label=label)

    def by_tag(self, tag: str) -> list["Scope"]:
        """Splits the cases into a slice for each value of the tag."""
        is_member = np.zeros(len(self.cases), bool)
        is_member[self.indices] = True
        strata = {value: indices[is_member[indices]] for value, indices in self.cases.strata(tag).items()}
        return [
            self._replace(indices=indices, titles=(*self.titles, f"{tag}={value}"))
            for value, indices in strata.items()
            if len(indices)
        ]


def split_where(gate: MetricGate, cases: Cases) -> tuple[dict[str, str], str | None]:
    """Returns the tags of `where`, and its label. If the corpus has a tag named `label`, that tag is meant."""
    tags = dict(gate.where)
    label = None if LABEL in cases.tag_values else tags.pop(LABEL, None)
    return tags, label


def scope_of(gate: MetricGate, cases: Cases) -> Scope:
    """Returns the cases and the label that the gate's `where` selects."""
    tags, label = split_where(gate, cases)
    indices = cases.where(tags) if tags else cases.everything()
    return Scope(cases, indices, tuple(f"{tag}={value}" for tag, value in tags.items()), label)


def has_label_slices(gate: MetricGate, cases: Cases) -> bool:
    """Says whether `each: label` also names a tag, whose slices it then judges as well as the labels."""
    return gate.each == LABEL and LABEL in cases.tag_values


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
    """Returns the result of a gate on a metric. Without `in_full`, only its status and value are worked out."""
    if needs_baseline(gate) and evidence.baseline is None:
        return _without_baseline(gate, evidence)
    if gate.at:
        from evalgate.gates.at_threshold import judge_at

        return judge_at(gate, evidence)
    try:
        scopes, checks = {}, {}
        for scope, check in checks_by_slice(gate, evidence):
            scopes[scope.title], checks[scope.title] = scope, check
    except Unmeasurable as lack:
        raise evidence.cannot_answer(gate, str(lack)) from None
    unjudged = [name for name, each in checks.items() if gate.each and each.has_nothing_to_measure]
    ranked = weakest_first({name: checks[name] for name in checks.keys() - set(unjudged)})
    if not ranked:
        return verdict_of(gate, False, None, nothing_to_measure(gate.each))
    weakest = checks[ranked[0]]
    result = verdict_of(gate, weakest.passed, weakest.metric.as_number(weakest.now.value), "")
    if not in_full:
        return result
    estimate, statistics = weakest.now.estimate, evidence.spec.statistics
    method = "auto" if gate.confidence else statistics.interval
    low, high = estimate.bounds(statistics, method=method) if estimate and result.value is not None else (None, None)
    before = None if weakest.passed else _baseline_value(gate, scopes[ranked[0]], evidence)
    detail = describe_slices(checks, ranked, at_baseline(evidence.baseline_record), before)
    result = msgspec.structs.replace(
        result,
        detail=sentences([detail, f"There is nothing to measure in {join_first(unjudged, 20)}" if unjudged else ""]),
        metric=gate.metric,
        min=float(gate.min.value) if gate.min else None,
        max=float(gate.max.value) if gate.max else None,
        ci_low=low,
        ci_high=high,
        each=gate.each,
    )
    if weakest.passed:
        notes = (small_sample(checks[name], name) for name in ranked)
        return msgspec.structs.replace(result, note=next(filter(None, notes), None))
    failed = [(scopes[name], checks[name]) for name in ranked if not checks[name].passed]
    missed_in = [] if gate.average else [scope.title for scope, _ in failed if scope.is_a_row]
    if gate.sample_size:
        from evalgate.gates.samples import cases_with_false_findings

        against = cases_with_false_findings(gate, {scope.title for scope, _ in failed}, evidence)
    else:
        against = cases_against(weakest.metric, list(_failed_parts(gate, failed, evidence)), evidence)
    return with_cases(msgspec.structs.replace(result, missed_in=missed_in), evidence.table.cases, against)


def _baseline_value(gate: MetricGate, scope: Scope, evidence: Evidence) -> Fraction | None:
    """Returns the baseline's figure, where it adds to what the gate already says."""
    metric = metric_named(gate.metric)
    if not evidence.baseline or needs_baseline(gate) or not metric.judges_answers:
        return None
    if evidence.compared is not None and not evidence.compared[scope.indices].all():
        return None
    return _measure(gate, metric, CaseSample(evidence.baseline, scope.indices), scope, evidence).value


def _failed_parts(
    gate: MetricGate, failed: list[tuple[Scope, ThresholdCheck]], evidence: Evidence
) -> Iterator[FailedPart]:
    """Yields what a gate's cases are sought in. The labels of one set of cases are one part, as they may be many."""
    groups: dict[tuple[tuple[str, ...], bool], list[Scope]] = {}
    for scope, check in failed:
        if check.is_too_bad:
            groups.setdefault((scope.titles, check.now.is_lost_to_errors), []).append(scope)
    for (_, is_lost), (first, *others) in groups.items():
        labels = [scope.label for scope in (first, *others) if scope.label] or None
        if gate.average == LABEL:
            labels = evidence.table.tallies.unpacked.names
        if metric_named(gate.metric).subject is Subject.SCORES and labels:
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
        return msgspec.structs.replace(
            absolute, status=status, detail=sentences([absolute.detail, f"It was not compared, {why}"])
        )
    return verdict_of(msgspec.structs.replace(gate, severity="warn"), False, None, f"not compared, {why}")


def slices_of(gate: MetricGate, cases: Cases) -> list[tuple[Scope, bool]]:
    """Returns each set of cases that the gate judges, and whether it judges their labels one by one."""
    whole = scope_of(gate, cases)
    scopes = whole.by_tag(gate.each) if gate.each and gate.each != LABEL else [whole]
    if has_label_slices(gate, cases):
        scopes = [whole] * metric_named(gate.metric).by_label + whole.by_tag(LABEL)
    return [(scope, gate.each == LABEL and scope is whole and not scope.label) for scope in scopes]


def checks_by_slice(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[Scope, ThresholdCheck]]:
    """Yields each slice or label that the gate judges, with how it fares against the limits."""
    metric = sampled_precision(gate.sample_size) if gate.sample_size else metric_named(gate.metric)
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
