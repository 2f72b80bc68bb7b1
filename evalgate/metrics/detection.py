"""Defines the rates over findings and cases, the figures over all thresholds, and the coverage of expected text."""

import re
from fractions import Fraction
from functools import partial
from operator import methodcaller
from typing import Any

from evalgate.metrics.metric import Measured, Metric, Need, Subject, estimated, ratio
from evalgate.scoring.by_threshold.curves import AveragePrecision, RocArea
from evalgate.scoring.outcomes import Columns
from evalgate.scoring.sample import CaseSample

_F_BETA = re.compile(r"f(\d{1,2}(?:\.\d{1,2})?)", re.ASCII)
_OF_FLAGGED = ("flagged case", "false positive")
_OF_POSITIVE = ("positive case", "miss")

_rate = partial(ratio, by_label=True, is_best_when_perfect=True)
_curve = partial(
    estimated,
    subject=Subject.SCORES,
    by_label=True,
    needs=(Need.LABELLED, Need.SCORES),
    why_undefined="it needs scores, and both positive and negative cases",
    costs=lambda sample, _: sample.misordered(),
)


def f_measure(name: str) -> Metric | None:
    """Returns the metric of a name such as f2 or f0.5, in which recall weighs beta times as much as precision."""
    written = _F_BETA.fullmatch(name)
    return _f_beta(name, Fraction(written[1])) if written and Fraction(written[1]) else None


def _f_beta(name: str, beta: Fraction) -> Metric:
    of_miss, of_false = (beta**2).as_integer_ratio()

    def parts(c: Columns) -> tuple[Any, Any]:
        hits = (of_miss + of_false) * c.tp
        return hits, hits + of_miss * c.fn + of_false * c.fp

    return _rate(name, parts, trials=lambda c: c.tp + c.fp + c.fn, unit="")


F1 = _f_beta("f1", Fraction(1))
PRECISION = _rate(
    "precision",
    lambda c: (c.tp * c.has_precision, (c.tp + c.fp) * c.has_precision),
    unit="findings",
    pools_labels=True,
    nouns=_OF_FLAGGED,
)
RECALL = _rate("recall", lambda c: (c.tp, c.tp + c.fn), unit="findings", pools_labels=True, nouns=_OF_POSITIVE)

RATES = (
    PRECISION,
    RECALL,
    F1,
    _rate(
        "case_precision",
        lambda c: (c.hit * c.has_precision, c.flagged * c.has_precision),
        nouns=_OF_FLAGGED,
        twin="precision",
    ),
    _rate("case_recall", lambda c: (c.hit, c.positive), nouns=_OF_POSITIVE, twin="recall"),
    _rate(
        "case_f1",
        lambda c: (2 * c.hit, c.flagged + c.positive),
        trials=lambda c: c.flagged | c.positive,
        unit="",
        twin="f1",
    ),
    _rate("case_recall_completed", lambda c: (c.hit, c.positive * c.completed), nouns=_OF_POSITIVE, twin="case_recall"),
    _rate(
        "case_f1_completed",
        lambda c: (2 * c.hit, c.flagged + c.positive * c.completed),
        trials=lambda c: c.flagged | c.positive * c.completed,
        unit="",
        twin="case_f1",
    ),
    _rate(
        "false_positive_rate",
        lambda c: (c.false_alarm, c.false_alarm + c.quiet),
        higher_is_worse=True,
        nouns=("negative case", "false positive"),
    ),
    _rate(
        "false_discovery_rate",
        lambda c: (c.false_alarm * c.has_precision, c.flagged * c.has_precision),
        higher_is_worse=True,
        nouns=_OF_FLAGGED,
    ),
    _rate("accuracy", lambda c: (c.right, c.could_be_right)),
    _rate("exact_match", lambda c: (c.exact, c.could_be_exact), twin="accuracy"),
    ratio("completion_rate", lambda c: (c.answered - c.error, c.all), needs=(), is_best_when_perfect=True),
)
_AREAS = {"roc_auc": RocArea, "average_precision": AveragePrecision}
CURVES = tuple(_curve(name, methodcaller("area", kind)) for name, kind in _AREAS.items())


def mean_of_curves(metric: Metric, sample: CaseSample) -> Measured:
    """Returns the plain mean of one of CURVES over the labels that have both kinds of case."""
    return Measured.estimated(sample.label_means[_AREAS[metric.name]])


_coverage = partial(ratio, needs=(Need.LABELLED, Need.SPANS), is_best_when_perfect=True)

COVERAGE = (
    _coverage("char_recall", lambda c: (c.spans.shared_characters, c.spans.expected_characters), unit="characters"),
    _coverage("char_precision", lambda c: (c.spans.shared_characters, c.spans.found_characters), unit="characters"),
    _coverage(
        "cover_recall", lambda c: (c.spans.covered_spans, c.spans.spans), unit="spans", nouns=("positive case", "miss")
    ),
)
