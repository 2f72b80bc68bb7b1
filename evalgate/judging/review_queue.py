"""Lists the findings that wait for a verdict, in the order in which a review asks about them."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from evalgate.gates.samples import samples_of
from evalgate.metrics.reviewed import has_unlabelled, review_in
from evalgate.model.notices import Notice
from evalgate.model.reported.finding_changes import ListedFinding, ReviewStatus
from evalgate.scoring.evidence import Evidence

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.found import Found


def review_queue(evidence: Evidence, *, everything: bool = False) -> Iterator[ListedFinding]:
    """Yields the added and removed findings, then those in the gates' samples, and with `everything` the rest.

    It yields none twice, none that has a verdict, and none of reserved cases.
    """
    seen: set[str] = set()
    for change, found in _stages(evidence, everything):
        for each in found.listed(with_context=True):
            if each.finding not in seen:
                seen.add(each.finding)
                yield replace(each, change=change)


def _stages(evidence: Evidence, everything: bool) -> Iterator[tuple[Literal["added", "removed"] | None, "Found"]]:
    if not _can_be_reviewed(evidence):
        return
    review = review_in(evidence)
    yield "added", review.added.found.take(review.added.is_waiting)
    yield "removed", review.removed.found.take(review.removed.is_waiting)
    given, is_sampled = review.given, _is_sampled(evidence)
    yield None, given.found.take(given.is_waiting & is_sampled)
    if everything:
        yield None, given.found.take(given.is_waiting & ~is_sampled)


def _can_be_reviewed(evidence: Evidence) -> bool:
    return has_unlabelled(evidence) and evidence.found is not None


def _is_sampled(evidence: Evidence) -> NDArray[np.bool_]:
    is_sampled = np.zeros(len(review_in(evidence).given.found), bool)
    for gate in evidence.spec.metric_gates:
        for _, drawn in samples_of(gate, evidence):
            is_sampled[drawn.positions] = True
    return is_sampled


def review_status(evidence: Evidence, *, most_listed: int = 0) -> ReviewStatus | None:
    """Returns how far the review has come, or None if no unlabelled case has a finding, or had one in the baseline."""
    if not _can_be_reviewed(evidence):
        return None
    review = review_in(evidence)
    given, added, removed = review.given, review.added, review.removed
    if not (len(given.found) or len(removed.found)):
        return None
    changes = int(added.is_waiting.sum() + removed.is_waiting.sum())
    in_sample = int((given.is_waiting & _is_sampled(evidence)).sum())
    return ReviewStatus(
        unreviewed_changes=changes,
        unreviewed_in_sample=in_sample,
        reviewed_true=int(given.is_true.sum() + removed.is_true.sum()),
        reviewed_false=int(given.is_false.sum() + removed.is_false.sum()),
        queue=list(islice(review_queue(evidence), most_listed)),
    )


def review_notices(evidence: Evidence) -> list[Notice]:
    """Returns a notice for each gate whose sample may flatter, because its false findings were fixed."""
    gates = [gate for gate in evidence.spec.metric_gates if gate.sample_size]
    if not (gates and evidence.verdicts and _can_be_reviewed(evidence)):
        return []
    from evalgate.judging.fixed_in_sample import fixed_in_samples

    return fixed_in_samples(gates, evidence)
