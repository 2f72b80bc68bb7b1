"""Defines the metrics that rest on reviewers' verdicts: the changes that lack one, and precision in a sample."""

from collections import Counter
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from evalgate.metrics.metric import Measured, Metric, Need, Subject, Unmeasurable
from evalgate.model.reported.figures import COUNT
from evalgate.model.settings import DEFAULT_SAMPLE, SAMPLED_PRECISION
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.estimates import Ratio
from evalgate.scoring.sample import CaseSample
from evalgate.support.errors import plural

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import Found
    from evalgate.scoring.by_finding.review import Drawn, Review


def has_unlabelled(evidence: Evidence) -> bool:
    """Says whether the run has a case whose findings can be reviewed."""
    return bool(len(evidence.table.cases_with(1 - evidence.table.columns.labelled)))


def review_in(evidence: Evidence) -> "Review":
    """Returns the run's findings on unlabelled cases with their verdicts, or raises Unmeasurable."""
    if evidence.review is None:
        raise Unmeasurable(Need.VERDICTS)
    return evidence.review


def _waiting_findings(evidence: Evidence) -> "list[Found]":
    review = review_in(evidence)
    return [side.found.take(side.is_waiting) for side in (review.added, review.removed)]


def _waiting(count: int) -> Measured:
    return Measured(Fraction(count), aside=". Run 'evalgate review'" if count else "")


def _unreviewed_changes(sample: CaseSample, evidence: Evidence) -> Measured:
    if not has_unlabelled(evidence):
        raise Unmeasurable(Need.VERDICTS)
    review = review_in(evidence)
    sides = review.added, review.removed
    return _waiting(sum(int(side.is_waiting[side.in_cases(sample.indices)].sum()) for side in sides))


def _unreviewed_by_label(sample: CaseSample, evidence: Evidence) -> dict[str, Measured]:
    review, counts = review_in(evidence), Counter[str]()
    for side in review.added, review.removed:
        by_label = side.by_label(side.in_cases(sample.indices))
        counts.update({label: int(side.is_waiting[own].sum()) for label, own in by_label.items()})
    return {label: _waiting(count) for label, count in counts.items()}


def share_of_true(true: int, size: int) -> Ratio:
    """Returns a sample's precision. Its findings are drawn one by one, so clusters in files do not widen its bound."""
    return Ratio(np.array([[0.0, 1.0], [1.0, 1.0]]), np.array([size - true, true]))


def _precision_in(drawn: "Drawn", review: "Review", errors: int) -> Measured:
    given, size = review.given, len(drawn.positions)
    if waiting := int(given.is_waiting[drawn.positions].sum()):
        lack = f"{waiting:,} of {plural(size, 'sampled finding')} {'has' if waiting == 1 else 'have'} no verdict"
        fix = "Reserved cases cannot be reviewed" if given.found.cases.reserved else "Run 'evalgate review'"
        return Measured(None, share_of_true(0, 0), f". {fix}", awaits=lack)
    estimate = share_of_true(int(given.is_true[drawn.positions].sum()), size)
    if not size:
        return Measured(None, estimate, is_lost_to_errors=bool(errors))
    aside = ". The sample holds every finding" * drawn.is_everything
    aside += f". It leaves out {plural(errors, 'case')} that errored" if errors else ""
    return Measured(estimate.value, estimate, f"{aside}. It measures precision only, not recall")


def _errors(sample: CaseSample) -> int:
    return sample.total(sample.columns.error * (1 - sample.columns.labelled))


def _sampled(size: int | None, sample: CaseSample, evidence: Evidence) -> Measured:
    """Without a size, as in a report's list of metrics, it takes that of the first gate on the whole corpus."""
    on_whole = (gate.sample_size for gate in evidence.spec.metric_gates if not (gate.each or gate.where))
    size, review = size or next(filter(None, on_whole), DEFAULT_SAMPLE), review_in(evidence)
    return _precision_in(review.draw(review.given.in_cases(sample.indices), size), review, _errors(sample))


def _sampled_by_label(size: int, sample: CaseSample, evidence: Evidence) -> dict[str, Measured]:
    review, errors = review_in(evidence), _errors(sample)
    by_label = review.given.by_label(review.given.in_cases(sample.indices))
    return {label: _precision_in(review.draw(own, size), review, errors) for label, own in by_label.items()}


UNREVIEWED_CHANGES = Metric(
    "unreviewed_changes",
    _unreviewed_changes,
    COUNT,
    Subject.REVIEWS,
    (Need.BASELINE,),
    higher_is_worse=True,
    by_label=True,
    measure_labels=_unreviewed_by_label,
    why_undefined="no case is unlabelled",
    counted_among=lambda c: 1 - c.labelled,
    findings=_waiting_findings,
    counted="unreviewed change",
)
_SAMPLED = Metric(
    SAMPLED_PRECISION,
    partial(_sampled, None),
    subject=Subject.REVIEWS,
    needs=(),
    by_label=True,
    by_stratum=False,
    measure_labels=partial(_sampled_by_label, DEFAULT_SAMPLE),
    unit="sampled findings",
    shown_by_default=False,
    nouns=("sampled finding", "false positive"),
    why_undefined="no unlabelled case has a finding",
)
REVIEWED = (UNREVIEWED_CHANGES, _SAMPLED)


def sampled_precision(size: int) -> Metric:
    """Returns the metric for samples of this size."""
    return replace(_SAMPLED, measure=partial(_sampled, size), measure_labels=partial(_sampled_by_label, size))
