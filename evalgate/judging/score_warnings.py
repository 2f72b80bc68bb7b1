"""Warns of scores that do not rank the cases as their author meant."""

import math
from collections.abc import Iterator

import numpy as np

from evalgate.judging.failures import counted_cases
from evalgate.model.notices import Notice
from evalgate.model.reported.figures import percent
from evalgate.model.settings import Spec
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Floats, Scores

_LOW_AREA = 0.4
_ONE_SIDED_95 = 1.645


def score_warnings(spec: Spec, scores: Scores, whole: CaseSample) -> Iterator[Notice]:
    """Yields the warnings about findings without a score, and about scores that run the wrong way."""
    traits = scores.task.traits
    if traits.has_label_sets and not scores.has_scores:
        # Its threshold is a default, and a row of 0 and 1 needs none.
        return
    ranks_cases = scores.has_scores and not (traits.is_ranked or traits.has_one_class)
    ranks_cases = ranks_cases and bool(whole.curve.positives.any() and whole.curve.negatives.any())
    if scores.has_unscored and any(member.threshold is not None for member in spec.detector.members):
        outranks = " They rank above every score." if ranks_cases else ""
        yield Notice("unscored-findings", f"Some findings have no score, so 'threshold' kept them.{outranks}")
    elif scores.has_unscored and ranks_cases:
        yield _outranking(scores)
    if ranks_cases:
        yield from _reversed(whole)


def _outranking(scores: Scores) -> Notice:
    cases = counted_cases(scores.cases, np.flatnonzero(scores.top_scores == np.inf))
    return Notice(
        "unscored-findings",
        f"In {cases}, a finding has no score, so it ranks above every score in roc_auc and average_precision. "
        "Give every finding a score.",
    )


def _reversed(whole: CaseSample) -> Iterator[Notice]:
    """Warns if positive cases score lower than negative ones, by more than chance explains."""
    curve = whole.curve
    # Errors and cases without a score have a fixed rank, which says nothing of the scores' direction.
    is_scored = np.isfinite(curve.levels)
    positives, negatives = curve.positives[is_scored], curve.negatives[is_scored]
    if not (pairs := positives.sum() * negatives.sum()):
        return
    area = _area(positives, negatives)
    chance = math.sqrt((positives.sum() + negatives.sum() + 1) / (12 * pairs))
    if area < min(_LOW_AREA, 0.5 - _ONE_SIDED_95 * chance) and _area(curve.positives, curve.negatives) < 0.5:
        yield Notice(
            "reversed-scores",
            f"The scores seem to run the wrong way: a positive case scores above a negative one in only "
            f"{percent(area)} of pairs. A higher score must mean yes. Return the positive class's score, "
            "or negate a distance.",
        )


def _area(positives: Floats, negatives: Floats) -> float:
    """Returns the area under the ROC curve, from the counts at each score from the highest down."""
    return float((np.cumsum(positives) - positives / 2) @ negatives / (positives.sum() * negatives.sum()))
