"""Finds the gates that must fail however the remaining cases are answered."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalgate.gates.metric import is_by_label, judge_metric
from evalgate.gates.scope import LABEL
from evalgate.metrics.applicable import needs_texts, task_for
from evalgate.metrics.metric import Subject
from evalgate.metrics.registry import metric_named
from evalgate.model.answers import Answer, Record
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.decisions.known_failures import Accepted
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate, Spec
from evalgate.scoring.by_finding.known_failures import KnownFailures
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.score_table import Table, distinct_pairs
from evalgate.scoring.tasks import CaseContext
from evalgate.support.memo import Memo


class BestCase:
    """The run as it would end if every case still to come were answered perfectly."""

    def __init__(self, spec: Spec, cases: Cases, accepted: Sequence[Accepted] = ()) -> None:
        self.spec, self.with_texts = spec, needs_texts(spec, cases)
        self.table, self.known = Table(cases, task_for(spec, cases)), KnownFailures(spec, cases, accepted)
        self.gates = [part for gate in spec.metric_gates if (part := _bounded_part(gate))]
        if _takes_any_label(cases):
            self.gates = [gate for gate in self.gates if not is_by_label(gate)]
        if self.gates:
            self._answer_perfectly()
            evidence = self._evidence()
            self.gates = [gate for gate in self.gates if _cannot_be_bettered(gate, evidence)]

    def take(self, records: list[Record]) -> None:
        """Replaces the perfect answers of these cases with their real ones."""
        block = np.array([record.case for record in records], np.int64)
        pairs, which = distinct_pairs(self.table, block, records, with_texts=self.with_texts)
        self.table.codes[block] = np.array([self.table.encode(*pair) for pair in pairs], np.int32)[which]

    def hopeless_gates(self) -> list[GateResult]:
        """Returns the results of the gates that fail even in the best case."""
        evidence = self._evidence()
        results = {gate.name: judge_metric(gate, evidence, in_full=False) for gate in self.gates}
        # A figure that perfect answers leave undefined may yet be defined by others.
        failed = {name for name, each in results.items() if each.status == "fail" and each.value is not None}
        return [_as_best_case(gate, judge_metric(gate, evidence)) for gate in self.gates if gate.name in failed]

    def _answer_perfectly(self) -> None:
        spec, cases = self.spec, self.table.cases
        # Without what could keep a perfect answer from counting.
        ideal = task_for(replace(spec, scoring=replace(spec.scoring, aliases={}, top=None, scope=None)), cases)

        def perfect(key: tuple[bytes, CaseContext]) -> tuple[int, int]:
            expected = EXPECTED.decode(key[0])
            findings = [replace(found, valid=None, level=None) for found in ideal.matcher.wanted(expected)]
            meets = {name: [True] * len(findings) for name in spec.scoring.constraints}
            return self.table.codes_of(ideal.score_case(expected, Answer(findings, meets=meets), key[1]))

        for block, _ in cases.inputs.blocks():
            texts = cases.texts(block) if self.with_texts else [None] * len(block)
            contexts = map(ideal.context_of, block.tolist(), texts)
            keys = zip(map(cases.expected.__getitem__, block.tolist()), contexts, strict=True)
            self.table.codes[block] = list(map(Memo(perfect).__getitem__, keys))

    def _evidence(self) -> Evidence:
        table = dataclasses.replace(self.table, tallies=self.table.tallies.so_far())
        table.codes[:] = self.table.codes
        return Evidence(self.spec, table, known=self.known)


def _is_of_corpus(gate: MetricGate) -> bool:
    return metric_named(gate.metric).subject is Subject.CORPUS


def _bounded_part(gate: MetricGate) -> MetricGate | None:
    """Returns the part of the gate that can be judged on the best case, if any.

    The limit that perfect answers serve best. A bound at some confidence fails wherever the value itself does.
    """
    # A wrong answer can narrow a gap, and perfect answers have no scores for `at` to sweep.
    if gate.is_derived:
        return None
    metric = metric_named(gate.metric)
    floor, ceiling = (None, gate.max) if metric.higher_is_worse else (gate.min, None)
    if gate.severity != "fail" or not (floor or ceiling) or not (metric.is_best_when_perfect or _is_of_corpus(gate)):
        return None
    # A wrong answer can bring in a new label, whose good figure would lift a mean over labels.
    if gate.average == LABEL and not metric.pools_labels:
        return None
    return replace(gate.without_comparison(), min=floor, max=ceiling, confidence=None)


def _takes_any_label(cases: Cases) -> bool:
    """Says whether some case is right with any label, so that it can still lift the figure of each."""
    return bool(cases.vocabulary.labels) and any(
        expected is True or any(found.label is None for found in expected or ())
        for _, expected in cases.distinct_expected()
    )


def _cannot_be_bettered(gate: MetricGate, perfect: Evidence) -> bool:
    """Says whether perfect answers give the gate its best possible value.

    Where even the expected answers have faults, as with two spans in one token, others may do better.
    """
    best = 0 if metric_named(gate.metric).higher_is_worse else 1
    return _is_of_corpus(gate) or judge_metric(gate, perfect, in_full=False).value in (None, best)


def _as_best_case(gate: MetricGate, result: GateResult) -> GateResult:
    if _is_of_corpus(gate):
        return result
    return replace(result, detail=f"at best, {result.detail}", ci_low=None, ci_high=None)
