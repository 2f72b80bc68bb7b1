"""Which cases a report lists, and in what order. No row of a reserved case is ever made."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evalgate.judging.case_rows import case_row
from evalgate.model.report import CaseRow, Change
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import exactness_change
from evalgate.scoring.table import Scores
from evalgate.support.lines import Indices, Lines

_NEW, _KNOWN, _CORRECT = range(3)
_CHANGES: dict[int, Change | None] = {-1: "broken", 0: None, 1: "fixed"}


class Listing:
    def __init__(self, evidence: Evidence, scores: Scores, records: Lines | None) -> None:
        self.evidence, self.scores, self.records, self.cases = evidence, scores, records, scores.cases

    @cached_property
    def severities(self) -> Indices:
        return self.scores.task.severity(self.scores.columns)[self.scores.outcome_of_case]

    @cached_property
    def known(self) -> dict[int, str]:
        named = self.evidence.spec.known_failures
        positions = self.cases.index_of if named else {}
        return self.cases.known_failures | {positions[name]: why for name, why in named.items() if name in positions}

    @cached_property
    def changes(self) -> Indices:
        baseline, everything = self.evidence.baseline, self.cases.everything()
        return exactness_change(baseline, self.scores, everything) if baseline else np.zeros_like(everything)

    def known_and_failing(self) -> dict[str, str]:
        failing = self.cases.shown(np.array([index for index in self.known if self.severities[index]], np.int64))
        return {self.cases.ids[index]: self.known[index] for index in failing.tolist()}

    def known_but_passing(self) -> list[str]:
        return self.cases.names(np.array([index for index in self.known if not self.severities[index]], np.int64))

    def in_order(self, *, with_correct: bool) -> Indices:
        """Errors, then new failures, then known ones, then the rest."""
        group = np.where(self.severities, _NEW, _CORRECT)
        group[[index for index in self.known if self.severities[index]]] = _KNOWN
        listed = self.cases.everything() if with_correct else np.flatnonzero(group != _CORRECT)
        return listed[np.lexsort((-self.severities[listed], group[listed]))]

    def rows(self, indices: Indices, *, whole_inputs: bool = False) -> Iterator[CaseRow]:
        for index, line in self.records.each(self.cases.shown(indices)) if self.records else ():
            known, change = self.known.get(index), _CHANGES[int(self.changes[index])]
            yield case_row(self.cases, index, line, self.scores.task, known, change, whole_input=whole_inputs)
