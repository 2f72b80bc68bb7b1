"""Measures a gate's figure for a run and for its baseline, on the cases and slices that both have."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from evalgate.gates.threshold_check import Compared
from evalgate.metrics.detection import mean_of_curves
from evalgate.metrics.differences import PairedSample
from evalgate.metrics.metric import Measured, Metric, Subject
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.paired import Difference, mean_of_differences
from evalgate.support.lines import Indices


def paired_sample(metric: Metric, indices: Indices, evidence: Evidence) -> PairedSample:
    """Returns those of the cases that are compared with the baseline. A count of the corpus takes them all."""
    assert evidence.baseline
    if evidence.compared is not None and metric.subject is not Subject.CORPUS:
        indices = indices[evidence.compared[indices]]
    return PairedSample(evidence.baseline, evidence.table, indices)


def compare_one(metric: Metric, pair: PairedSample, label: str | None, evidence: Evidence) -> Compared:
    """Compares one slice, or one label of it."""
    if not len(pair.indices):
        return Compared(Measured(None), Measured(None))
    before, now = (metric.measure_for_gate(side.of_label(label) if label else side, evidence) for side in pair.sides)

    def difference() -> Difference:
        if label and metric.parts:
            return pair.difference_over_labels(metric.parts, [label])
        assert before.estimate and now.estimate
        return pair.difference(metric, before.estimate, now.estimate)

    return Compared(before, now, difference, is_mended=_is_mended(metric, pair, before, now))


def compare_mean_of_slices(
    metric: Metric, slices: dict[str, PairedSample], label: str | None, evidence: Evidence
) -> Compared:
    """Compares the plain mean over the slices."""
    parts = {name: compare_one(metric, pair, label, evidence) for name, pair in slices.items()}
    shared = [part for part in parts.values() if part.is_defined]
    return _mean(metric, parts)._replace(difference=lambda: mean_of_differences([_difference(part) for part in shared]))


def compare_mean_of_labels(metric: Metric, pair: PairedSample, evidence: Evidence) -> Compared:
    """Compares the plain mean over the labels."""
    if metric.subject is Subject.SCORES:
        return _compare_mean_of_curves(metric, pair)
    labels = sorted({label for side in pair.sides for label in side.by_label.label_counts})
    parts = {label: compare_one(metric, pair, label, evidence) for label in labels}

    def difference() -> Difference:
        assert metric.parts
        return pair.difference_over_labels(metric.parts, [label for label in labels if parts[label].is_defined])

    return _mean(metric, parts)._replace(difference=difference)


def _compare_mean_of_curves(metric: Metric, pair: PairedSample) -> Compared:
    before, now = (mean_of_curves(metric, side) for side in pair.sides)

    def difference() -> Difference:
        assert before.estimate and now.estimate
        return pair.difference(metric, before.estimate, now.estimate)

    return Compared(before, now, difference)


def _difference(part: Compared) -> Difference:
    assert part.difference
    return part.difference()


def _mean(metric: Metric, parts: dict[str, Compared]) -> Compared:
    """Returns each side's mean over the parts that both measured.

    A part that the baseline left silent, and that now has only false findings, stays in the current mean. It can only
    lower that, and would otherwise be a regression that nothing sees.
    """
    shared = [part for part in parts.values() if part.is_defined]
    spoilt = [part for part in parts.values() if shared and not part.is_defined and _is_all_false(metric, part.now)]
    lost = tuple(name for name, part in parts.items() if part.is_lost)

    def mean(sides: Sequence[Measured]) -> Measured:
        return Measured(sum((side.value or Fraction(0) for side in sides), Fraction(0)) / len(sides) if sides else None)

    before, now = mean([part.before for part in shared]), mean([part.now for part in shared + spoilt])
    return Compared(before, now, lost=lost)


def _is_all_false(metric: Metric, measured: Measured) -> bool:
    """Says whether a rate has its worst value, as when all that it measures is false findings."""
    return bool(metric.parts or metric.mean_of) and measured.value == (1 if metric.higher_is_worse else 0)


def _is_mended(metric: Metric, pair: PairedSample, before: Measured, now: Measured) -> bool:
    """Says whether a rate is undefined only because the false findings, which were all that it measured, are gone."""
    if now.value is not None or now.is_lost_to_errors or not _is_all_false(metric, before):
        return False
    # A false finding that became an error was not fixed.
    earlier, later = pair.sides
    return not np.any(earlier.per_case(lambda c: c.fp) * later.per_case(lambda c: c.error))
