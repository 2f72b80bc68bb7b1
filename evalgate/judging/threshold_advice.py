"""Finds the thresholds at which a detector with scores would pass its gates."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.gates.metric import judge_metric
from evalgate.judging.figures import rate_marks
from evalgate.judging.threshold_prefilter import may_pass, new_failures_may_pass, ratio_at_each_level
from evalgate.metrics.applicable import needs_texts
from evalgate.metrics.detection import F1
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named
from evalgate.metrics.since_baseline import NEW_FAILURES
from evalgate.model.answers import field_marker
from evalgate.model.cases import Cases
from evalgate.model.findings import Finding
from evalgate.model.reported.figures import percent
from evalgate.model.reported.report import GateResult, ThresholdAdvice, ThresholdRow
from evalgate.model.score_rows import Row
from evalgate.model.settings import MetricGate, Threshold
from evalgate.scoring.by_threshold.threshold_sweep import Sweep, thresholds_to_try
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Table
from evalgate.support.lines import Lines

_SCORE_MARK, _ROW_MARK = field_marker(Finding, "score"), field_marker(Row, "row")
_SHOWN = ("precision", "recall", "f1", "false_positive_rate")
# Letting in a case's k findings one by one costs about k squared.
_MOST_EXACT_WORK, _FEW_FINDINGS = 2_000_000, 8
_MOST_JUDGED, _MOST_JUDGED_CASES, _COARSE_STEPS = 2000, 10_000_000, 30
_SAFE_CANDIDATES, _SAFE_TRIES = 40, 6


class Thresholds(NamedTuple):
    """The report's table of thresholds, and its advice on which to use."""

    rows: list[ThresholdRow]
    advice: ThresholdAdvice | None


def study_thresholds(
    evidence: Evidence, whole: CaseSample, records: Lines, results: Sequence[GateResult] = ()
) -> Thresholds:
    """Returns the figures at some thresholds, and the range of thresholds that would pass the gates.

    `results` are those of the gates as the run stands, for the gates that no other threshold can be judged by.
    """
    if evidence.table.task.traits.has_label_sets:
        # One threshold for all labels is seldom what is wanted, and a gate with `at` gives one for each.
        return Thresholds([], None)
    in_use = [member.threshold for member in evidence.spec.detector.members]
    current = in_use[0] if isinstance(in_use[0], int | float) and in_use.count(in_use[0]) == len(in_use) else None
    if not (shown := thresholds_to_try(whole, current)):
        return Thresholds([], None)
    search = _Search(evidence, records, shown)
    advice = search.advice()
    advised = {} if advice is None else {key: at for key, at in advice.to_dict().items() if type(at) is float}
    # A row stands under its short form, so an advised score replaces the round threshold that means the same.
    short_of = {at: at if at == current else search.sweep.shortest_like(at) for at in advised.values()}
    exact_of = {each: each for each in shown} | {short: at for at, short in short_of.items() if short != current}
    rows = [
        search.row(exact, short, short == current, [key for key, at in advised.items() if short_of[at] == short])
        for short, exact in sorted(exact_of.items())
    ]
    if advice:
        judged = {gate.name for gate in search.gates}
        left_out = [gate.name for gate in evidence.spec.gates if gate.severity == "fail" and gate.name not in judged]
        failing = {result.name for result in results if result.status == "fail"}
        advice = replace(advice, left_out=left_out, still_failing=[name for name in left_out if name in failing])
    return Thresholds(rows, advice)


class _Search:
    def __init__(self, evidence: Evidence, records: Lines, grid: list[float]) -> None:
        spec, cases, task = evidence.spec, evidence.table.cases, evidence.table.task
        self.evidence = evidence
        self.is_exact = not task.traits.is_ranked and _is_affordable(records, cases)
        start = Table(cases, task.without_ranks())
        self.sweep = Sweep(
            start, records.blocks(), None if self.is_exact else grid, with_texts=needs_texts(spec, cases)
        )
        # What a validator would make of candidates that it never saw is unknown, so then no gate is judged.
        gates = [] if spec.validator else spec.metric_gates
        plain = [gate for gate in gates if not gate.is_derived]
        self.gates = [gate for gate in plain if metric_named(gate.metric).subject is Subject.ANSWERS]

    def failed_at(self, threshold: float, gates: Sequence[MetricGate], *, first_only: bool = False) -> list[str]:
        supposed = replace(self.evidence, table=self.sweep.table_at(threshold), supposed_threshold=threshold)
        failed = []
        for gate in gates:
            if judge_metric(gate, supposed, in_full=False).status == "fail":
                failed.append(gate.name)
                if first_only:
                    break
        return failed

    def passes(self, threshold: float) -> bool:
        return not self.failed_at(threshold, self.gates, first_only=True)

    def row(self, threshold: float, short: float, is_current: bool, advised_as: list[str]) -> ThresholdRow:
        table, marks = self.sweep.table_at(threshold), rate_marks(self.evidence.spec)
        sample = CaseSample(table, table.cases.everything())
        precision, recall, f1, rate = (
            percent(metric_named(name).measure(sample, self.evidence).value, marks) for name in _SHOWN
        )
        failed = self.failed_at(threshold, self.gates) if self.gates else None
        text = np.format_float_positional(short, trim="-")
        return ThresholdRow(threshold, is_current, precision, recall, f1, rate, failed, advised_as, text)

    def advice(self) -> ThresholdAdvice | None:
        thresholds = self.sweep.thresholds
        if self.evidence.table.task.traits.is_ranked or not len(thresholds):
            return None
        assert F1.parts
        f1 = np.nan_to_num(ratio_at_each_level(F1.parts, self.sweep))
        best = float(thresholds[f1.argmax()]) if f1.any() else None
        possible = np.full(len(thresholds), bool(self.gates))
        for gate in self.gates:
            if gate.severity == "fail":
                possible &= may_pass(gate, self.sweep)
                if gate.metric == NEW_FAILURES.name and self.evidence.failures:
                    possible &= new_failures_may_pass(gate, self.sweep, self.evidence.failures)
        candidates = thresholds[possible].tolist()
        highest = self._first_passing(candidates)
        if highest is None:
            return ThresholdAdvice(None, None, best, None, self.is_exact)
        lowest = self._first_passing([each for each in reversed(candidates) if each < highest])
        lowest = highest if lowest is None else lowest
        return ThresholdAdvice(lowest, highest, best, self._safe(lowest, highest), self.is_exact)

    def _first_passing(self, candidates: list[float]) -> float | None:
        """Returns the first candidate that passes the gates.

        One by one for as long as that is quick, and then in strides, which may step over one that passes.
        """
        most = max(_COARSE_STEPS, min(_MOST_JUDGED, _MOST_JUDGED_CASES // len(self.sweep.start.cases)))
        found = next(filter(self.passes, candidates[:most]), None)
        if found is not None or len(candidates) <= most:
            return found
        self.is_exact = False
        failing, stride = most - 1, math.ceil((len(candidates) - most) / _COARSE_STEPS)
        passing = next((at for at in range(most, len(candidates), stride) if self.passes(candidates[at])), None)
        if passing is None:
            return None
        failing = max(failing, passing - stride)
        while passing - failing > 1:
            middle = (failing + passing) // 2
            failing, passing = (failing, middle) if self.passes(candidates[middle]) else (middle, passing)
        return candidates[passing]

    def _safe(self, lowest: float, highest: float) -> float | None:
        """Returns a threshold that passes with 95% confidence, if there is one.

        The candidates are quantiles of the scores, picked without the labels, and they share the 5% of risk.
        """
        levels = self.sweep.level
        picks = levels[np.linspace(0, len(levels) - 1, _SAFE_CANDIDATES).round().astype(int)]
        candidates = np.unique(self.sweep.thresholds[picks]).tolist()
        confidence = 1 - Fraction(1, 20 * len(candidates))
        gates = [part for gate in self.gates for part in _at_confidence(gate, confidence)]
        if len(gates) == len(self.gates):
            return None
        possible = np.logical_and.reduce([may_pass(gate, self.sweep) for gate in gates if gate.severity == "fail"])
        inside = [
            each for each in candidates if lowest <= each <= highest and possible[self.sweep.thresholds == each].all()
        ]
        middle_first = sorted(range(len(inside)), key=lambda at: abs(2 * at + 1 - len(inside)))[:_SAFE_TRIES]
        return next((inside[at] for at in middle_first if not self.failed_at(inside[at], gates, first_only=True)), None)


def _at_confidence(gate: MetricGate, confidence: Fraction) -> list[MetricGate]:
    """Returns the gate and, if it limits a rate, a copy that judges the bound at this confidence."""
    if gate.severity != "fail" or not (metric_named(gate.metric).scale.has_interval and (gate.min or gate.max)):
        return [gate]
    return [gate, replace(gate.without_comparison(), confidence=Threshold(confidence, "95%"))]


def _is_affordable(records: Lines, cases: Cases) -> bool:
    block, data = next(records.blocks())
    findings = (data.count(_SCORE_MARK) + data.count(_ROW_MARK) * len(cases.classes)) / len(block)
    return findings <= _FEW_FINDINGS or len(cases) * findings**2 <= _MOST_EXACT_WORK
