"""Judges a gate with `at`: the best value that any threshold gives while another metric meets its limit.

Thresholds are chosen on the whole corpus, since a detector cannot have one for each slice. Only labels have their own.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.gates.kind import metric_result, with_cases
from evalgate.gates.scope import LABEL, Scope, slices_of
from evalgate.gates.threshold_check import ThresholdCheck, weakest_first
from evalgate.gates.wording import describe_slices, not_judged, nothing_to_measure, sentences
from evalgate.metrics.applicable import needs_texts
from evalgate.metrics.metric import Measured, Metric
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.reported.figures import percent
from evalgate.model.reported.report import GateResult
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import MetricGate
from evalgate.scoring.by_threshold.label_curves import LabelColumns, scored_labels
from evalgate.scoring.by_threshold.operating_points import (
    FALSE_POSITIVE_RATE,
    AllOrNothing,
    Formulas,
    LabelSetPoints,
    OperatingPoints,
    SweptPoints,
    fraction_in,
    pasteable,
)
from evalgate.scoring.by_threshold.threshold_sweep import Sweep
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.estimates import Ratio
from evalgate.scoring.sample import CaseSample, exactness_change
from evalgate.scoring.score_table import Floats, Scores, Table
from evalgate.support.errors import join_first
from evalgate.support.lines import Indices


def judge_at(gate: MetricGate, evidence: Evidence) -> GateResult:
    """Returns the gate's result at the best threshold, or at the best one for each label."""
    if not (isinstance(evidence.table, Scores) and evidence.table.has_scores):
        why = "undefined ('at' needs scores, and no finding has one), so it cannot pass"
        return metric_result(gate, False, None, why)
    tuner = _Tuner(gate, evidence, evidence.table)
    scopes = {scope.title: scope for scope in tuner.scopes()}
    checks = {title: tuner.check(scope) for title, scope in scopes.items()}
    unjudged = [title for title, check in checks.items() if check is None]
    judged = {title: check for title, check in checks.items() if check}
    if not (ranked := weakest_first(judged)):
        why = nothing_to_measure(gate.each) if gate.each else "undefined (0/0), so it cannot pass"
        return metric_result(gate, False, None, why)
    weakest, shared, own = judged[ranked[0]], tuner.shared_threshold(), tuner.thresholds_by_label()
    left_out = [label for label, choice in tuner.choices.items() if own and label and choice.threshold is None]
    detail = [
        describe_slices(judged, ranked, ""),
        f"At the spec's threshold it is {percent(tuner.as_it_stands(scopes[ranked[0]]))}",
        not_judged(unjudged),
    ]
    result = replace(
        metric_result(gate, weakest.passed, weakest.metric.as_number(weakest.now.value), sentences(detail)),
        threshold=shared,
        thresholds=own or None,
        note=f"'{gate.name}' gives no threshold for {join_first(left_out)}, so add your own." if left_out else None,
    )
    failed = [(scopes[title], check) for title, check in judged.items() if check.is_too_bad]
    return with_cases(result, evidence.table.cases, tuner.cases_against(failed)) if failed else result


class _Choice(NamedTuple):
    """The threshold of the whole corpus or of one label, which is None if none meets the limit."""

    threshold: float | None
    lacks_positives: bool = False


class _Tuner:
    """Chooses a gate's thresholds, and measures its slices and labels at them."""

    def __init__(self, gate: MetricGate, evidence: Evidence, table: Scores) -> None:
        self.gate, self.evidence, self.table, self.metric = gate, evidence, table, metric_named(gate.metric)
        ((self.limited, self.limit),) = gate.at.items()
        self.formulas = {name: parts for name in (gate.metric, self.limited) if (parts := metric_named(name).parts)}
        self.points = _operating_points(gate, evidence, table, self.formulas)
        self.choices: dict[str | None, _Choice] = {}
        self.wish = f"{self.limited} at {'most' if self.limited == FALSE_POSITIVE_RATE else 'least'} {self.limit.text}"

    def scopes(self) -> Iterator[Scope]:
        """Yields each slice or label that is held to the gate's limits."""
        for scope, is_split in slices_of(self.gate, self.table.cases):
            yield from map(scope.of_label, self._labels()) if is_split else [scope]

    def check(self, scope: Scope) -> ThresholdCheck | None:
        """Holds a slice or label to the gate's limits, or returns None if it has nothing to measure."""
        metric, choice, now = self.metric, self._choice(scope.label), Measured(None)
        if choice.lacks_positives:
            return None
        if choice.threshold is None:
            metric = replace(metric, why_undefined=f"no threshold gives it with {self.wish}")
        elif (now := self._measure(scope, choice.threshold)).value is not None:
            now = now._replace(aside=f", at threshold {_written(choice.threshold)}, the best with {self.wish}")
        elif not now.is_lost_to_errors:
            return None
        return ThresholdCheck(self.gate, metric, self.evidence.spec.statistics, now)

    def cases_against(self, failed: list[tuple[Scope, ThresholdCheck]]) -> Indices:
        """Returns the cases that count against these slices or labels: broken ones first, and then the costliest."""
        costs = np.zeros(len(self.table.cases))
        for scope, check in failed:
            if check.now.is_lost_to_errors:
                costs[scope.indices] += CaseSample(self.table, scope.indices).per_case(lambda c: c.error)
            elif (threshold := self._choice(scope.label).threshold) is None:
                costs += self._costs_to_limit(scope.label)
            else:
                costs[scope.indices] += _costs_at(self.points, self.metric, threshold, scope)
        cases = np.flatnonzero(costs)
        keys: list[np.ndarray] = [-costs[cases]]
        if self.evidence.baseline:
            keys.append(exactness_change(self.evidence.baseline, self.table, cases) >= 0)
        return cases[np.lexsort(keys)]

    def as_it_stands(self, scope: Scope) -> Fraction | None:
        """Returns the value at the spec's own threshold."""
        top, bottom = fraction_in(self.table, self.formulas[self.gate.metric], scope.indices, scope.label)
        return Fraction(top, bottom) if bottom else None

    def shared_threshold(self) -> float | None:
        """Returns the threshold of a gate that has only one."""
        if self.gate.each == LABEL:
            return self.choices.get(None, _Choice(None)).threshold
        return next(iter(self.choices.values())).threshold

    def thresholds_by_label(self) -> dict[str, float]:
        """Returns each label's threshold, under the detector's names for it, since `threshold` comes before aliases."""
        if self.gate.each != LABEL:
            return {}
        chosen = {label: each.threshold for label, each in self.choices.items() if label and each.threshold is not None}
        matcher, records = self.table.task.matcher, self.evidence.passes.get(SCORED_PASS)
        if records is None or not (matcher.scoring.aliases or matcher.reads_sarif):
            return chosen
        renamed = {}
        for _, data in records.blocks():
            for answer in dict.fromkeys(bytes(record.answer) for record in RECORDS.decode_lines(data)):
                for found in ANSWERS.decode(answer).all_candidates():
                    if found.label and (scored := matcher.scored(found)) and scored.label in chosen:
                        renamed[found.label] = chosen[scored.label]
        return dict(sorted(renamed.items()))

    def _labels(self) -> list[str]:
        found = CaseSample(self.table, self.table.cases.everything()).by_label.label_counts
        return list(dict.fromkeys([*scored_labels(self.table), *found]))

    def _choice(self, label: str | None) -> _Choice:
        if label not in self.choices:
            points = self.points.points(label)
            if label and "recall" in self.formulas and not points.rates["recall"][1].any():
                self.choices[label] = _Choice(None, lacks_positives=True)
            elif (best := points.best(self.gate.metric, self.limited, self.limit.value)) is None:
                self.choices[label] = _Choice(None)
            else:
                self.choices[label] = _Choice(pasteable(best, self.points.next_lower(best, label)))
        return self.choices[label]

    def _costs_to_limit(self, label: str | None) -> Floats:
        """Returns how much each case keeps the other metric from its limit, at the threshold that comes nearest."""
        limited, cases = metric_named(self.limited), self.table.cases
        any_value = Fraction(limited.higher_is_worse)
        if (nearest := self.points.points(label).best(self.limited, self.limited, any_value)) is None:
            return np.zeros(len(cases))
        return _costs_at(self.points, limited, nearest, Scope(cases, cases.everything(), (), label))

    def _measure(self, scope: Scope, threshold: float) -> Measured:
        top, bottom = self.points.fraction(self.gate.metric, threshold, scope.indices, scope.label)
        if bottom:
            return Measured.estimated(Ratio(np.array([[top, bottom]], np.float64), np.ones(1, np.int64)))
        cases = CaseSample(self.table, scope.indices)
        sample = cases.of_label(scope.label) if scope.label else cases
        columns = sample.columns
        could_count = 1 - columns.positive if self.gate.metric == FALSE_POSITIVE_RATE else columns.positive
        return Measured(None, is_lost_to_errors=bool(sample.total(columns.error * could_count)))


def _operating_points(gate: MetricGate, evidence: Evidence, table: Scores, formulas: Formulas) -> OperatingPoints:
    if SCORED_PASS not in evidence.passes:
        if not np.isin(table.top_scores, (1, -np.inf)).all():
            raise evidence.cannot_answer(gate, "'at' needs the run's answers.")
        return AllOrNothing(table, formulas)
    if table.task.traits.has_label_sets and not table.task.matcher.top:
        return LabelSetPoints(table)
    start, records = Table(table.cases, table.task.without_ranks()), evidence.passes[SCORED_PASS]
    return SweptPoints(
        Sweep(start, records.blocks(), None, with_texts=needs_texts(evidence.spec, table.cases)), formulas
    )


def _costs_at(points: OperatingPoints, metric: Metric, threshold: float, scope: Scope) -> Floats:
    """Returns how much each case of a scope worsens a rate at a threshold."""
    costs = np.zeros(len(scope.indices))
    if isinstance(points, SweptPoints):
        sample = CaseSample(points.sweep.table_at(threshold), scope.indices)
        if scope.label:
            return sample.by_label.per_case(metric.shortfall, [scope.label])
        costs += sample.per_case(metric.shortfall)
    elif isinstance(points, LabelSetPoints):
        columns, has_positive = LabelColumns(points.table, scope.indices), np.zeros(len(costs), bool)
        for scores, is_positive, is_negative, _ in map(columns.of, [scope.label] if scope.label else points.labels):
            costs += (
                is_positive & (scores < threshold) if metric.name == "recall" else is_negative & (scores >= threshold)
            )
            has_positive |= is_positive
        if metric.name == FALSE_POSITIVE_RATE:
            return np.where(has_positive, 0, np.minimum(costs, 1))
    return costs


def _written(threshold: float) -> str:
    return np.format_float_positional(threshold, trim="-")
