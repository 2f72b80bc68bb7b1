"""Judges `max_drop` on a count of the corpus, such as `corpus_size`.

A baseline answers the current cases, so the comparison is with the baseline's own corpus, saved as groups.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from evalgate.gates.kind import metric_result
from evalgate.gates.metric import judge_metric
from evalgate.gates.scope import LABEL, has_label_slices, split_where
from evalgate.gates.threshold_check import ThresholdCheck, weakest_first
from evalgate.gates.wording import at_baseline, describe_slices, nothing_to_measure, sentences
from evalgate.metrics.metric import Measured, Metric
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import NO_VALUE, Cases, Expected
from evalgate.model.findings import Finding
from evalgate.model.reported.report import GateResult
from evalgate.model.run_records import CaseGroup
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import Sample

_COUNTS = ("corpus_size", "unique_inputs", "positives", "negatives")
_Labels = bool | tuple[str | None, ...]


class _Scored(NamedTuple):
    group: CaseGroup
    is_positive: bool
    labels: frozenset[str]


class _Part(NamedTuple):
    """Some cases of one corpus, seen for one label or for all."""

    groups: list[_Scored]
    label: str | None

    def split(self, key: str, *, is_tag: bool = False) -> dict[str, "_Part"]:
        if key == LABEL and not is_tag:
            labels = {self.label} if self.label else {label for each in self.groups for label in each.labels}
            return {label: _Part(self.groups, label) for label in labels}
        strata = defaultdict(list)
        for each in self.groups:
            strata[f"{key}={each.group.tags.get(key, NO_VALUE)}"].append(each)
        return {title: _Part(groups, self.label) for title, groups in strata.items()}

    def paired(self, other: "_Part", key: str, *, is_tag: bool = False) -> dict[str, tuple["_Part", "_Part"]]:
        """Pairs the slices or labels of both corpora. One that a corpus lacks has no case there."""
        ours, theirs, nothing = self.split(key, is_tag=is_tag), other.split(key, is_tag=is_tag), _Part([], None)
        return {name: (ours.get(name, nothing), theirs.get(name, nothing)) for name in ours | theirs}

    def count(self, metric: Metric) -> int:
        """Measures a count of the corpus, as if each group were one outcome that no detector has answered."""
        weights = np.array([each.group.cases for each in self.groups], np.int64)
        expects = [self.label in each.labels if self.label else each.is_positive for each in self.groups]
        columns = Columns.of(labelled=np.ones_like(weights), tp=np.zeros_like(weights), fn=np.array(expects, np.int64))
        sample = Sample(columns, weights)
        if metric.column:
            return sample.total(metric.column(sample.columns))
        # The other two are measured on a table of cases, which the base commit's corpus does not have.
        cases = sample.total(sample.columns.labelled)
        return cases - self._repeated_inputs() if metric.name == "unique_inputs" else cases

    def _repeated_inputs(self) -> int:
        shared = [number for each in self.groups for number in each.group.shared_inputs]
        return len(shared) - len(set(shared))


def is_corpus_drop(gate: MetricGate) -> bool:
    """Says whether the gate limits how far a count of the corpus may drop."""
    return gate.max_drop is not None and gate.metric in _COUNTS


def groups_of(cases: Cases) -> list[CaseGroup]:
    """Groups the labelled cases by what their counts depend on."""
    labels = {text: _labels(expected) for text, expected in cases.distinct_expected() if expected is not None}
    keys = list(zip(cases.tags, map(labels.get, cases.expected), strict=True))
    shared = defaultdict(list)
    for index in np.flatnonzero(np.bincount(cases.same_input)[cases.same_input] > 1).tolist():
        shared[keys[index]].append(int(cases.same_input[index]))
    return [
        CaseGroup(msgspec.json.decode(tags), expected, count, shared[tags, expected])
        for (tags, expected), count in Counter(keys).items()
        if expected is not None
    ]


def _labels(expected: Expected) -> _Labels:
    if isinstance(expected, list):
        return tuple(sorted({found.label for found in expected}, key=str))
    return bool(expected)


def judge_corpus_drop(gate: MetricGate, evidence: Evidence) -> GateResult | None:
    """Returns the result of a gate on a shrinking corpus.

    It is None for other gates, and for an old run that did not save its baseline's corpus.
    """
    record = evidence.baseline_record
    if not is_corpus_drop(gate) or not record or record.corpus is None:
        return None
    if record.corpus == "unreadable":
        raise evidence.cannot_answer(gate, f"the corpus of {record.name} could not be read. Name another baseline.")
    now, before = (_part(gate, evidence, groups) for groups in (groups_of(evidence.table.cases), record.corpus))
    pairs = now.paired(before, gate.each) if gate.each else {"": (now, before)}
    if has_label_slices(gate, evidence.table.cases):
        pairs = (pairs if metric_named(gate.metric).by_label else {}) | now.paired(before, LABEL, is_tag=True)
    if not pairs:
        return metric_result(gate, False, None, nothing_to_measure(gate.each))
    checks = {name: _hold(gate, evidence, *pair) for name, pair in pairs.items()}
    ranked = weakest_first(checks)
    failed, weakest = [name for name in ranked if not checks[name].passed], checks[ranked[0]]
    detail = describe_slices(checks, ranked, at_baseline(record))
    drop = metric_result(gate, not failed, weakest.metric.as_number(weakest.now.value), detail)
    if not (gate.min or gate.max):
        return drop
    limits = judge_metric(replace(gate, max_drop=None), evidence)
    return replace(limits, status=drop.status if failed else limits.status, detail=sentences([limits.detail, detail]))


def _part(gate: MetricGate, evidence: Evidence, groups: list[CaseGroup]) -> _Part:
    tags, label = split_where(gate, evidence.table.cases)

    def scored(group: CaseGroup) -> _Scored:
        if isinstance(group.expected, bool):
            return _Scored(group, group.expected, frozenset())
        wanted = evidence.table.task.matcher.wanted([Finding(name) for name in group.expected])
        return _Scored(group, bool(wanted), frozenset(found.label for found in wanted if found.label))

    chosen = (each for each in groups if all(each.tags.get(tag, NO_VALUE) == value for tag, value in tags.items()))
    return _Part(list(map(scored, chosen)), label)


def _hold(gate: MetricGate, evidence: Evidence, now: _Part, before: _Part) -> ThresholdCheck:
    metric = metric_named(gate.metric)

    def mean(parts: list[_Part]) -> Measured:
        return Measured(Fraction(sum(part.count(metric) for part in parts), len(parts) or 1))

    ours, theirs = [now], [before]
    if gate.average:
        # A slice that is gone stays in the current mean, as 0.
        ours = [part for part, _ in now.paired(before, gate.average).values()]
        theirs = list(before.split(gate.average).values())
    only_drop = replace(gate, min=None, max=None)
    return ThresholdCheck(only_drop, metric, evidence.spec.statistics, mean(ours), mean(theirs))
