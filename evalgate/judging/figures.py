"""Computes a report's figures: metrics with their intervals, slices, classes, confusions and scorecards."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from evalgate.gates.scope import LABEL
from evalgate.metrics.applicable import average_of, gated_metrics, reported_metrics
from evalgate.metrics.metric import Measured, Metric, Need, Unmeasurable
from evalgate.metrics.registry import METRICS, metric_named
from evalgate.metrics.since_baseline import NEW_FAILURES
from evalgate.model.cases import NO_VALUE, Cases
from evalgate.model.reported.comparisons import Figure, Scorecard, ScorecardRow
from evalgate.model.reported.figures import UNDEFINED, figure
from evalgate.model.reported.report import ClassRow, Confusion, Count, Metrics, Rate, Runtime, Stratum
from evalgate.model.run_records import Results
from evalgate.model.settings import Spec
from evalgate.scoring.by_label import ByLabel
from evalgate.scoring.composition import MOST_TAG_VALUES
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.bootstrap import quantiles
from evalgate.scoring.intervals.estimates import Estimate
from evalgate.scoring.sample import CaseSample, Sample
from evalgate.scoring.score_table import Scores
from evalgate.scoring.tasks import NO_ANSWER, Task
from evalgate.support.lines import Indices


def reported_strata(spec: Spec, cases: Cases) -> dict[str, Indices]:
    """Returns the cases of each slice that a report shows, by its title, such as `language=python`."""
    named = {tag for gate in spec.metric_gates for tag in (gate.each, gate.average, *gate.where)}
    strata: dict[str, Indices] = {}
    for tag, values in cases.tag_values.items():
        if tag in named or len(values) <= MOST_TAG_VALUES:
            by_value = cases.strata(tag)
            if tag in named or tag == "depth" or len(by_value) > 1:
                strata |= {f"{tag}={value}": indices for value, indices in by_value.items()}
    return strata


def rate_marks(spec: Spec) -> list[Fraction]:
    """Returns the thresholds that no rate may be rounded onto. All count, since one figure often has several names."""
    gates = [gate for gate in spec.metric_gates if metric_named(gate.metric).scale.has_interval]
    return [mark.value for gate in gates for mark in (gate.min, gate.max) if mark]


def summarize_run(
    evidence: Evidence, scores: Scores, whole: CaseSample, workers: int
) -> tuple[Metrics, dict[str, Stratum]]:
    """Returns every metric that applies, for the whole corpus and for each slice."""
    listed, measure = reported_metrics(evidence.spec, scores), _Measurer(evidence)
    if evidence.failures and NEW_FAILURES in gated_metrics(evidence.spec):
        listed.append(NEW_FAILURES)

    def of_stratum(indices: Indices) -> Stratum:
        sample = CaseSample(scores, indices)
        return Stratum(sample.counts(), {each.name: measure(each, sample) for each in listed if each.by_stratum})

    metrics = {metric.name: measure(metric, whole) for metric in listed}
    for metric in METRICS.values():
        is_of_rules = Need.DECLARED_RULES in metric.needs and evidence.declared_rules
        if is_of_rules or (metric.needs_baseline and evidence.baseline):
            with suppress(Unmeasurable):
                metrics[metric.name] = measure(metric, whole)
    strata = reported_strata(evidence.spec, scores.cases)
    if workers == 1:
        return metrics, {name: of_stratum(indices) for name, indices in strata.items()}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as threads:
        return metrics, dict(zip(strata, threads.map(of_stratum, strata.values()), strict=True))


class _Measurer:
    """Works out each distinct interval once."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.marks = evidence, rate_marks(evidence.spec)
        self.intervals: dict[Hashable, tuple[float, float]] = {}

    def __call__(self, metric: Metric, sample: CaseSample) -> Rate | Count:
        value, estimate, *_ = metric.measure(sample, self.evidence)
        if not estimate:
            return Count(None if value is None else int(value))
        if value is None:
            return Rate(None, 0, None, None, "LOW_N", UNDEFINED, estimate.fraction)
        text = figure(value, metric.scale, self.marks)
        return Rate(
            float(value), estimate.count, *self.bounds(estimate), estimate.reliability(), text, estimate.fraction
        )

    def bounds(self, estimate: Estimate) -> tuple[float, float]:
        statistics, identity = self.evidence.spec.statistics, estimate.identity
        if identity not in self.intervals:
            self.intervals[identity] = estimate.bounds(statistics, method=statistics.interval)
        return self.intervals[identity]


def shown_metrics(spec: Spec, task: Task, metrics: Metrics) -> list[str]:
    """Returns the rates that say something for this task, leaving out those that only repeat another."""
    rates = {name: rate for name, rate in metrics.items() if isinstance(rate, Rate)}
    gated = {gate.metric for gate in spec.metric_gates}

    def says_something(metric: Metric) -> bool:
        if metric.name in gated or metric.ranked or (metric.name in task.key_metrics and not task.shows_every_metric):
            return True
        if metric.twin and rates[metric.twin].fraction == rates[metric.name].fraction:
            return False
        return task.shows_every_metric and (task.has_classes or not metric.is_for_classes)

    return [name for name in rates if says_something(metric_named(name))]


def runtime_of(whole: CaseSample, scores: Scores, results: Results) -> Runtime:
    """Returns the run's times and token counts."""
    seconds = whole.seconds
    median, p95, longest = quantiles(seconds, 0.5, 0.95, 1) or (None, None, None)
    mean = float(seconds.mean()) if len(seconds) else None
    return Runtime(results.wall_s, mean, median, p95, longest, results.stage_s, scores.tokens)


MOST_CONFUSIONS = 10_000


def confusions(labels: ByLabel) -> list[Confusion]:
    """Returns which classes were taken for which, the most frequent first and then by name."""
    cells, names, weights = labels.cells, labels.names, labels.with_class
    wrong = np.flatnonzero(weights * (cells.expected != cells.predicted))
    pairs, which = np.unique(
        cells.expected[wrong].astype(np.int64) * len(names) + cells.predicted[wrong], return_inverse=True
    )
    counts = np.bincount(which, weights[wrong]).astype(np.int64)
    first = np.argsort(-counts, kind="stable")[:MOST_CONFUSIONS]
    return [
        Confusion(names[pair // len(names)], names[pair % len(names)], count)
        for pair, count in zip(pairs[first].tolist(), counts[first].tolist(), strict=True)
    ]


def class_rows(labels: ByLabel) -> list[ClassRow]:
    """Returns how each class fared, the lowest F1 first. Classes that no case has come last."""
    cells, occurring = labels.cells, np.flatnonzero(labels.with_class)
    expected, predicted, weights = cells.expected[occurring], cells.predicted[occurring], labels.weights[occurring]
    totals = [
        np.bincount(side, counted, len(labels.names)).astype(np.int64).tolist()
        for side, counted in ((expected, weights), (predicted, weights), (expected, weights * (expected == predicted)))
    ]
    rows = [
        ClassRow(name, cases, guesses, right)
        for name, cases, guesses, right in zip(labels.names, *totals, strict=True)
        if cases or (guesses and name not in (NO_VALUE, NO_ANSWER))
    ]
    return sorted(rows, key=lambda row: (not row.cases, row.right / (row.cases + row.predicted), -row.cases))


def scorecards(runs: Sequence[Evidence], by: str | None, metrics: Sequence[Metric]) -> list[Scorecard]:
    """Returns chosen metrics of several runs, side by side for each slice.

    The runs must hold the same cases in the same order.
    """
    cases = runs[0].table.cases
    wholes = [CaseSample(run.table, cases.everything()) for run in runs]
    strata: dict[str, Sequence[Sample]] = {}
    if by == LABEL:
        strata = {label: [whole.of_label(label) for whole in wholes] for label in sorted(cases.vocabulary.labels)}
    elif by:
        strata = {
            value: [CaseSample(run.table, indices) for run in runs] for value, indices in cases.strata(by).items()
        }

    def size(sample: Sample) -> int:
        return sample.total(sample.columns.positive if by == LABEL and sample not in wholes else sample.columns.all)

    def card(metric: Metric) -> Scorecard:
        def figures(measured: Sequence[Measured]) -> list[Figure]:
            return [Figure(metric.as_number(each.value), figure(each.value, metric.scale)) for each in measured]

        measured = {name: list(map(metric.measure_for_gate, samples, runs)) for name, samples in strata.items()}
        means = [average_of({name: row[at] for name, row in measured.items()}, by or "") for at in range(len(runs))]
        return Scorecard(
            metric.name,
            by,
            [ScorecardRow(name, size(strata[name][0]), figures(row)) for name, row in measured.items()],
            figures(means) if by else None,
            ScorecardRow("all cases", len(cases), figures(list(map(metric.measure, wholes, runs)))),
        )

    return list(map(card, metrics))
