"""Rules out, for all thresholds at once, those at which a gate must fail. What is left still has to be judged."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evalgate.gates.scope import LABEL, has_label_slices, scope_of
from evalgate.metrics.metric import Metric, Parts
from evalgate.metrics.registry import metric_named
from evalgate.model.settings import MetricGate
from evalgate.scoring.by_finding.known_failures import Failures
from evalgate.scoring.by_label import ByLabel
from evalgate.scoring.by_threshold.threshold_changes import Changes, changes_by_label, changes_by_stratum
from evalgate.scoring.by_threshold.threshold_sweep import Sweep
from evalgate.scoring.intervals.bootstrap import quotient
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices

_SLACK = 1e-9


class _Pieces(NamedTuple):
    """Each group's sums, from a level until that group's next piece."""

    level: Indices
    is_first: np.ndarray
    top: Floats
    bottom: Floats

    def summed(self, values: np.ndarray, levels: int) -> Floats:
        """For each level, the sum over the groups of a value for each piece."""
        values = values.astype(np.float64)
        steps = values - np.where(self.is_first, 0, np.roll(values, 1))
        return np.cumsum(np.bincount(self.level + 1, steps, levels + 1), dtype=np.float64)[1:]


def ratio_at_each_level(parts: Parts, sweep: Sweep) -> Floats:
    """Returns a ratio over the whole corpus at each threshold of the sweep."""
    cases = sweep.start.cases
    pieces = _pieces(changes_by_stratum(parts, sweep, np.zeros(len(cases), np.int64)))
    return quotient(*(pieces.summed(part, len(sweep.thresholds)) for part in (pieces.top, pieces.bottom)))


def may_pass(gate: MetricGate, sweep: Sweep) -> np.ndarray:
    """Says for each threshold whether the gate could pass. All can, if its figure is not a sum over cases."""
    metric, scope, levels = metric_named(gate.metric), scope_of(gate, sweep.start.cases), len(sweep.thresholds)
    over, everywhere = gate.each or gate.average, np.ones(levels, bool)
    summed = metric_named(metric.mean_of) if metric.mean_of and not over else metric
    parts = _parts(summed)
    if not parts or (gate.each and gate.average) or (scope.label and over) or has_label_slices(gate, scope.cases):
        return everywhere
    stratum = np.full(len(scope.cases), -1)
    for number, part in enumerate(scope.by_tag(over) if over and over != LABEL else [scope]):
        stratum[part.indices] = number
    if scope.label or over == LABEL or summed is not metric:
        pieces = _pieces(changes_by_label(parts, sweep, stratum >= 0, scope.label))
    else:
        pieces = _pieces(changes_by_stratum(parts, sweep, stratum))
    values = quotient(pieces.top, pieces.bottom) if summed.parts else pieces.top
    is_defined = ~np.isnan(values)
    if summed is not metric:
        # Labels that are 0/0 count as 0, so leaving them out can only raise the mean.
        gate = MetricGate(name=gate.name, metric=gate.metric, min=gate.min, average=LABEL)
    if over == LABEL and _has_figure_without_cases(gate, summed, parts, sweep):
        return everywhere
    if gate.average:
        means = quotient(pieces.summed(np.nan_to_num(values), levels), pieces.summed(is_defined, levels))
        return np.where(np.isnan(means), False, ~_fails(gate, means, None))
    failing = pieces.summed(_fails(gate, values, pieces.bottom if summed.parts else None), levels)
    result: np.ndarray = (failing < 0.5) & (pieces.summed(is_defined, levels) > 0.5)
    return result


def new_failures_may_pass(gate: MetricGate, sweep: Sweep, failures: Failures) -> np.ndarray:
    """Says for each threshold whether a gate on new failures could pass. At most `max` are allowed in each slice."""
    if not gate.max or (gate.each and gate.average):
        return np.ones(len(sweep.thresholds), bool)
    scope, over = scope_of(gate, sweep.start.cases), gate.each or gate.average
    strata = len(list(scope.by_tag(over))) if over else 1
    return failures.new_at_each_level(sweep, scope.indices) <= float(gate.max.value) * strata + _SLACK


def _parts(metric: Metric) -> Parts | None:
    column = metric.column
    return (lambda c: (column(c), c.all * 0)) if column else metric.parts


def _fails(gate: MetricGate, values: Floats, trials: Floats | None) -> np.ndarray:
    low = high = values
    if gate.confidence and trials is not None:
        # Wilson's bounds, drawn in so far that the gate's own are never tighter.
        z, n = 0.8 * NormalDist().inv_cdf(float(gate.confidence.value)), np.maximum(trials, 1)
        half = z * np.sqrt(values * (1 - values) / n + z**2 / (4 * n**2))
        low, high = ((values + z**2 / (2 * n) + side * half) / (1 + z**2 / n) for side in (-1, 1))
    too_low = low < float(gate.min.value) - _SLACK if gate.min else False
    too_high = high > float(gate.max.value) + _SLACK if gate.max else False
    failing: np.ndarray = np.zeros(len(values), bool) | too_low | too_high
    return failing


def _has_figure_without_cases(gate: MetricGate, metric: Metric, parts: Parts, sweep: Sweep) -> bool:
    """A label is not judged at a threshold where it does not occur, so what it would score there must not count."""
    if metric.column:
        return bool(gate.min or gate.average)
    labels = ByLabel(sweep.start, np.empty(0, np.int64))
    return any(part.any() for part in parts(labels.columns(labels.entries)))


def _pieces(changes: Changes) -> _Pieces:
    order = np.lexsort((changes.level, changes.group))
    group, level = changes.group[order], changes.level[order]
    is_last = np.append((group[1:] != group[:-1]) | (level[1:] != level[:-1]), True)[: len(order)]
    is_first = np.diff(group[is_last], prepend=-1) != 0

    def running(values: np.ndarray) -> Floats:
        sums: Floats = np.cumsum(values[order], dtype=np.float64)[is_last]
        before_group: Floats = np.append(0, sums)[np.flatnonzero(is_first)][np.cumsum(is_first) - 1]
        return sums - before_group

    return _Pieces(level[is_last], is_first, running(changes.top), running(changes.bottom))
