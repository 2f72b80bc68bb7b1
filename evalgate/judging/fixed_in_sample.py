"""Counts the findings reviewed as false that a gate's sample would hold, if the detector still gave them.

Fixing only those makes the sample better than the findings that it stands for.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evalgate.gates.samples import samples_of
from evalgate.metrics.reviewed import review_in
from evalgate.model.cases import NO_VALUE, Cases
from evalgate.model.notices import Notice
from evalgate.model.settings import MetricGate
from evalgate.scoring.by_finding.draw import Hashes, places_in_draw
from evalgate.scoring.by_finding.review import as_numbers, usable
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import plural
from evalgate.support.lines import Indices


class _Fixed(NamedTuple):
    """The false findings that the run's unlabelled cases no longer give."""

    places: Hashes
    cases: Indices
    labels: np.ndarray


def fixed_in_samples(gates: Sequence[MetricGate], evidence: Evidence) -> list[Notice]:
    """Returns a warning for each such gate that has `confidence`, and a note for each other."""
    fixed, notices = _fixed(evidence), []
    for gate in gates:
        if count := len(set(_in_samples(fixed, gate, evidence))):
            text = (
                f"The sample of the gate '{gate.name}' would hold {plural(count, 'finding')} reviewed as false that "
                "the detector no longer gives. Fixing only what a sample showed flatters its figure. Another "
                "statistics.seed draws a fresh sample."
            )
            is_bound = bool(gate.confidence)
            notices.append(Notice("flattered-sample", text) if is_bound else Notice("fixed-in-sample", text))
    return notices


def _fixed(evidence: Evidence) -> _Fixed:
    review, table = review_in(evidence), evidence.table
    false = [each for each in usable(evidence.verdicts) if not each.is_true]
    identities = as_numbers(each.finding for each in false)
    # A case that the run lacks, as under --where, may well still give its findings.
    cases = np.array([_case_named(each.case, table.cases) for each in false], np.int64)
    is_gone = np.isin(cases, table.cases_with(1 - table.columns.labelled))
    is_gone &= ~np.isin(identities, review.given.identities[review.given.is_false])
    labels = np.array([each.label or NO_VALUE for each in false], object)
    return _Fixed(places_in_draw(identities, review.seed)[is_gone], cases[is_gone], labels[is_gone])


def _case_named(name: str, cases: Cases) -> int:
    """Returns the position of a verdict's case, or -1. If the case is a folder, the name goes on to a file in it."""
    while name and name not in cases.index_of:
        name = name.rpartition("/")[0]
    return cases.index_of.get(name, -1)


def _in_samples(fixed: _Fixed, gate: MetricGate, evidence: Evidence) -> Iterator[int]:
    places = review_in(evidence).places
    for scope, drawn in samples_of(gate, evidence) if len(fixed.places) else ():
        # A sample of everything is exact, and no seed would change it.
        if not drawn.is_everything:
            is_in = (fixed.places < places[drawn.positions[-1]]) & np.isin(fixed.cases, scope.indices)
            yield from fixed.places[is_in & (fixed.labels == scope.label) if scope.label else is_in].tolist()
