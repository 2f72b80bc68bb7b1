"""Defines the metrics that weigh classes or labels equally, rather than cases."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from evalgate.metrics.detection import F1, PRECISION, RECALL
from evalgate.metrics.metric import Metric, Need, estimated, ratio
from evalgate.model.reported.figures import CORRELATION, SIGNED_RATE
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.estimates import Estimate, Influence
from evalgate.scoring.intervals.linear import Linearised, Undefined
from evalgate.scoring.intervals.means import Grouped, mean_of_ratios
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Floats
from evalgate.support.lines import Indices


def over_labels(metric: Metric, sample: CaseSample) -> tuple[Grouped, np.ndarray]:
    """Returns a ratio by label, and which labels a mean over them includes."""
    assert metric.parts
    labels = sample.by_label
    entries, cells = labels.entries, labels.cells
    tops, bottoms = metric.parts(labels.all_columns)
    to_every_label = None
    blanks = [part[-2:][cells.error] * cells.labelled for part in (tops, bottoms)]
    tops, bottoms = tops[:-2], bottoms[:-2]
    if blanks[1].any():
        to_every_label = blanks[0], blanks[1]
        tops, bottoms = tops - blanks[0][entries.tally], bottoms - blanks[1][entries.tally]
    units = labels.weights, lambda: labels.cell_of_case, len(labels.names)
    occurs = np.bincount(entries.name, entries.known, len(labels.names)) > 0
    if listed := labels.task.labels:
        # As in scikit-learn, every column counts, even one that is never expected or found.
        occurs |= np.isin(labels.names, listed) & (labels.known > 0)
    return Grouped(*units, entries.tally, entries.name, tops, bottoms, to_every_label, labels.names), occurs


def _macro(metric: Metric) -> Callable[[CaseSample], Estimate]:
    def estimate(sample: CaseSample) -> Estimate:
        grouped, occurs = over_labels(metric, sample)
        return mean_of_ratios(grouped, occurs & sample.by_label.has_precision if metric is PRECISION else occurs)

    return estimate


def _weighted_f1(sample: CaseSample) -> Estimate:
    entries = sample.by_label.entries
    return mean_of_ratios(over_labels(F1, sample)[0], sample.by_label.total(entries, entries.tp + entries.fn))


class _Confusion(NamedTuple):
    """The expected and the predicted class of each distinct kind of case."""

    weights: Indices
    unit_of_case: Callable[[], Indices]
    classes: int
    expected: Indices
    predicted: Indices
    names: Sequence[str] = ()

    def recalls(self) -> Grouped:
        units, right = np.arange(len(self.weights)), self.expected == self.predicted
        return Grouped(
            *self[:3], units, self.expected, right.astype(np.int64), np.ones(len(units), np.int64), names=self.names
        )


def _confusion(sample: CaseSample) -> _Confusion:
    """Returns the pairs of classes in a sample.

    Yes and no are two classes, where an errored case has the wrong one.
    """
    if not sample.table.task.has_classes:
        c = sample.columns
        return _Confusion(sample.weights * c.labelled, sample.row_of_case, 2, c.positive, c.positive ^ (1 - c.right))
    labels = sample.by_label
    expected, predicted = np.maximum(labels.cells.expected, 0), np.maximum(labels.cells.predicted, 0)
    return _Confusion(
        labels.with_class, lambda: labels.cell_of_case, max(1, len(labels.names)), expected, predicted, labels.names
    )


def _balanced_accuracy(sample: CaseSample) -> Estimate:
    recalls = _confusion(sample).recalls()
    return mean_of_ratios(recalls, recalls.totals()[1] > 0)


def _youden(sample: CaseSample) -> Estimate:
    """Returns twice the mean of the shares of positive and of negative cases that are right, less 1."""
    c, units = sample.columns, np.arange(len(sample.weights))
    trials = c.positive + c.false_alarm + c.quiet
    sides = Grouped(sample.weights, sample.row_of_case, 2, units, c.positive, c.hit + c.quiet, trials)
    if not sides.totals()[1].all():
        return Undefined()
    mean = mean_of_ratios(sides, np.ones(2))
    residuals, weights, step, hidden_variance = mean.influence()
    doubled = Influence(2 * residuals, weights, 2 * step, 4 * hidden_variance)
    groups = mean.groups and mean.groups._replace(deviations=2 * mean.groups.deviations)
    return Linearised(2 * (mean.value or Fraction(0)) - 1, doubled, mean.cases, sample.row_of_case, -1, groups)


def _mcc(sample: CaseSample) -> Estimate:
    """Returns Matthews's correlation in Gorodkin's form.

    It is 0 where all predictions are alike, and undefined where all labels are.
    """
    weights, unit_of_case, classes, expected, predicted, _ = _confusion(sample)
    cases, is_right = int(weights.sum()), expected == predicted
    labelled, guessed = (np.bincount(side, weights, classes).astype(np.int64) for side in (expected, predicted))
    right = int(weights[is_right].sum())
    covariance = right * cases - int(labelled @ guessed)
    label_spread, guess_spread = (cases**2 - int(side @ side) for side in (labelled, guessed))
    if not label_spread:
        return Undefined()
    if not guess_spread:
        return Linearised(Fraction(0), Influence(np.zeros(len(weights)), weights, 1, 0), cases, unit_of_case, -1)
    # Rounded up, so that the value never leaves its range. A perfect square stays exact.
    root = Fraction(math.isqrt(label_spread * guess_spread * 10**40 - 1) + 1, 10**20)
    value, scale = covariance / root, float(root)
    # The derivative by the count of a pair of classes is a term for each of the two, and one for being right.
    by_label = -guessed / scale - float(value) * (cases - labelled) / label_spread
    by_guess = (right - labelled) / scale - float(value) * (cases - guessed) / guess_spread
    residuals = by_label[expected] + by_guess[predicted] + is_right * cases / scale
    occurs = labelled + guessed > 0
    worst, best = by_label[occurs].min() + by_guess[occurs].min(), (by_label + by_guess)[occurs].max() + cases / scale
    return Linearised(value, Influence(residuals, weights, float(best - worst), 0), cases, unit_of_case, -1)


def _over_labels(metric: Metric) -> Callable[[CaseSample, Evidence], Floats]:
    return lambda sample, _: sample.by_label.per_case(metric.shortfall, sample.by_label.names)


def _wrong_class(sample: CaseSample, _: Evidence) -> Indices:
    return sample.per_case(lambda c: c.labelled - c.right)


def _wrong_labels(c: Columns) -> tuple[Indices, Indices]:
    """Returns the wrong labels of each outcome, which are all of an errored one's, and its known labels."""
    return np.where(c.error, c.known_labels, np.minimum(c.fp + c.fn, c.known_labels)), c.known_labels


_OF_LABELS = (Need.LABELLED, Need.NAMED_LABELS)
_OF_CLASSES = (Need.LABELLED, Need.CLASSES)
_metric = partial(estimated, is_for_classes=True)
_mean = partial(_metric, is_best_when_perfect=True)
CLASS_METRICS = (
    ratio(
        "hamming_loss",
        _wrong_labels,
        unit="labels",
        higher_is_worse=True,
        by_label=True,
        shown_by_default=False,
        is_best_when_perfect=True,
        needs=(Need.LABELLED, Need.LABEL_SETS),
        why_undefined="no label is known",
    ),
    *(
        _mean(f"macro_{each.name}", _macro(each), needs=_OF_LABELS, mean_of=each.name, costs=_over_labels(each))
        for each in (PRECISION, RECALL, F1)
    ),
    _mean("weighted_f1", _weighted_f1, needs=_OF_LABELS, costs=_over_labels(F1)),
    _mean("balanced_accuracy", _balanced_accuracy, needs=_OF_CLASSES, costs=_wrong_class),
    _metric(
        "mcc",
        _mcc,
        scale=CORRELATION,
        needs=_OF_CLASSES,
        why_undefined="it needs cases of two classes",
        costs=_wrong_class,
    ),
    _mean(
        "youden",
        _youden,
        scale=SIGNED_RATE,
        why_undefined="it needs both positive and negative cases",
        costs=lambda sample, _: sample.per_case(lambda c: c.positive - c.hit + c.false_alarm),
    ),
)
