"""Defines the counts of findings that were added and removed since the baseline, which need no labels."""

from collections.abc import Callable
from fractions import Fraction
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.model.cases import NO_VALUE
from evalgate.model.reported.figures import COUNT
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import join_first

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import FindingDiff, Found

_NAMED = 5


def _diff(evidence: Evidence) -> "FindingDiff":
    if not evidence.finding_diff:
        raise Unmeasurable(Need.BASELINE)
    return evidence.finding_diff


def _nothing_compared(sample: CaseSample, evidence: Evidence) -> Measured | None:
    """Returns an undefined value if no case has an answer on both sides, since a count of 0 would then say nothing."""
    indices, errors = sample.indices, sample.per_case(lambda c: c.error) > 0
    is_compared = np.ones(len(indices), bool) if evidence.compared is None else evidence.compared[indices]
    if (is_compared & ~errors & ~np.isin(indices, evidence.baseline_errors)).any():
        return None
    return Measured(None, is_lost_to_errors=bool(is_compared.any()))


def _change(name: str, noun: str, side: "Callable[[FindingDiff], Found]") -> Metric:
    def measure(sample: CaseSample, evidence: Evidence) -> Measured:
        changed = side(_diff(evidence)).in_cases(sample.indices)
        named = [f"{count:,} {label}" for label, count in changed.counts_by_label().items() if label != NO_VALUE]
        aside = f" ({join_first(named, _NAMED)})" if named else ""
        return _nothing_compared(sample, evidence) or Measured(Fraction(len(changed)), aside=aside)

    def measure_labels(sample: CaseSample, evidence: Evidence) -> dict[str, Measured]:
        diff = _diff(evidence)
        if _nothing_compared(sample, evidence):
            return {}
        before, after, changed = (
            each.in_cases(sample.indices).counts_by_label() for each in (diff.before, diff.after, side(diff))
        )
        return {label: Measured(Fraction(changed.get(label, 0))) for label in before | after}

    return Metric(
        name,
        measure,
        COUNT,
        Subject.REGRESSIONS,
        (Need.BASELINE,),
        higher_is_worse=True,
        by_label=True,
        measure_labels=measure_labels,
        why_undefined="no case has an answer in both runs",
        findings=lambda evidence: [side(_diff(evidence))],
        counted=noun,
    )


FINDING_CHANGES = (
    _change("added_findings", "added finding", attrgetter("added")),
    _change("removed_findings", "removed finding", attrgetter("removed")),
)
