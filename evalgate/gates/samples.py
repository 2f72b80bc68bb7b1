"""Lists the samples of findings that a gate on `sampled_precision` judges."""

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

import numpy as np

from evalgate.gates.scope import Scope, slices_of
from evalgate.metrics.reviewed import review_in
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.lines import Indices

if TYPE_CHECKING:
    from evalgate.scoring.by_finding.review import Drawn


def samples_of(gate: MetricGate, evidence: Evidence) -> Iterator[tuple[Scope, "Drawn"]]:
    """Yields the sample of each slice or label that the gate judges, or nothing if it samples no findings."""
    if not (size := gate.sample_size):
        return
    review = review_in(evidence)
    for scope, is_split in slices_of(gate, evidence.table.cases):
        positions = review.given.in_cases(scope.indices)
        if not (is_split or scope.label):
            yield scope, review.draw(positions, size)
            continue
        for label, own in review.given.by_label(positions).items():
            if scope.label in (None, label):
                yield scope.of_label(label), review.draw(own, size)


def cases_with_false_findings(gate: MetricGate, titles: Container[str], evidence: Evidence) -> Indices:
    """Returns the cases that have false findings in the samples with these titles, those with the most first."""
    given = review_in(evidence).given
    samples = [drawn.positions for scope, drawn in samples_of(gate, evidence) if scope.title in titles]
    positions = np.concatenate([given.found.case[:0], *samples])
    cases, counts = np.unique(given.found.case[positions[given.is_false[positions]]], return_counts=True)
    return cases[np.argsort(-counts, kind="stable")]
