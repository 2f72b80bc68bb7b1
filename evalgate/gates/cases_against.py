"""Finds the cases that count against a gate on a metric, and puts the most telling first."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from evalgate.metrics.metric import Metric, Subject
from evalgate.model.cases import NO_VALUE
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample, exactness_change
from evalgate.scoring.score_table import Floats, Table
from evalgate.support.lines import Indices

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import Found


class FailedPart(msgspec.Struct, frozen=True):
    """A slice or a label that misses a gate."""

    indices: Indices
    labels: list[str] | None
    """The labels that are judged one by one, or None if cases are judged whole."""
    is_lost_to_errors: bool


def cases_against(metric: Metric, parts: list[FailedPart], evidence: Evidence) -> Indices:
    """Returns the cases that worsen the metric in these parts.

    Those that the change made worse come first, and then those that cost most.
    """
    costs = _costs(metric, parts, evidence.table, evidence)
    cases = np.flatnonzero(costs > 0)
    keys = [-costs[cases]]
    if evidence.baseline and metric.subject is not Subject.RUN:
        worsening = np.maximum(costs - _costs(metric, parts, evidence.baseline, evidence), 0)
        keys += [exactness_change(evidence.baseline, evidence.table, cases) >= 0, -worsening[cases]]
    return cases[np.lexsort(keys)]


def _costs(metric: Metric, parts: Iterable[FailedPart], table: Table, evidence: Evidence) -> Floats:
    costs = np.zeros(len(table.cases))
    for part in parts:
        sample = CaseSample(table, part.indices)
        if part.is_lost_to_errors:
            costs[part.indices] += sample.per_case(lambda c: c.error)
        elif metric.findings:
            for found in metric.findings(evidence):
                costs[part.indices] += _with_labels(found, part.labels).per_case()[part.indices]
        elif part.labels is None:
            costs[part.indices] += metric.cost_of_each_case(sample, evidence)
        else:
            costs[part.indices] += sample.by_label.per_case(metric.shortfall, part.labels)
    return costs


def _with_labels(found: "Found", labels: list[str] | None) -> "Found":
    if labels is None:
        return found
    wanted = set(labels)
    codes = [code for code, name in enumerate(found.names) if (name or NO_VALUE) in wanted]
    return found.take(np.isin(found.label, codes))
