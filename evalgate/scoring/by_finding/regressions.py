"""Finds the misses and false positives that a run has and its baseline has not."""

from typing import NamedTuple

import numpy as np

from evalgate.model.decisions.known_failures import Kind, Mistake
from evalgate.scoring.by_finding.mistakes import answered, in_common, mistakes_of
from evalgate.scoring.score_table import Scores
from evalgate.support.lines import Indices, Lines


class Regressions(NamedTuple):
    """The new mistakes of one kind, by case."""

    counts: Indices
    """For each case."""
    mistakes: dict[int, list[Mistake]]


def regressions(now: Scores, records: Lines, before: Scores, earlier_records: Lines) -> dict[Kind, Regressions]:
    """Returns the new misses and the new false positives.

    Only cases that are wrong, and were answered otherwise than before, are read.
    """
    cases, task = now.cases, now.task.without_ranks()
    wrong = now.cases_with(now.columns.fp + now.columns.fn)
    changed = wrong[now.hashes[wrong] != before.hashes[wrong]]
    kinds: tuple[Kind, ...] = ("missed", "false_finding")
    found = {kind: Regressions(np.zeros(len(cases), np.int64), {}) for kind in kinds}
    sides = (answered(cases, task, lines, changed) for lines in (records, earlier_records))
    for ours, theirs in zip(*sides, strict=True):
        mistakes = mistakes_of(task, ours)
        old = in_common(task, mistakes.findings, mistakes_of(task, theirs).findings)
        for kind, (counts, listed) in found.items():
            if new := [each for each in mistakes.findings if each.kind == kind and each not in old]:
                counts[ours.case], listed[ours.case] = mistakes.count(new), new
    return found
