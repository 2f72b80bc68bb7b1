"""Which cases a report lists, and in what order. No row of a reserved case is ever made."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evalgate.judging.case_rows import case_row
from evalgate.model.listed_cases import CaseRow, Change
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import exactness_change
from evalgate.scoring.table import Floats, Scores
from evalgate.support.lines import Indices, Lines

_BROKEN, _NEW, _KNOWN, _CORRECT = range(4)
_USUAL_THRESHOLD = 0.5
_CHANGES: dict[int, Change | None] = {-1: "broken", 0: None, 1: "fixed"}


class Listing:
    def __init__(self, evidence: Evidence, scores: Scores, records: Lines | None) -> None:
        self.evidence, self.scores, self.records, self.cases = evidence, scores, records, scores.cases

    @cached_property
    def severities(self) -> Indices:
        return self.scores.task.severity(self.scores.columns)[self.scores.outcome_of_case]

    @cached_property
    def known(self) -> dict[int, str]:
        """The reason for each failing case whose every failure is known."""
        if not (failures := self.evidence.failures):
            return {}
        reasons = {case: "; ".join(each.reasons) for case, each in failures.of_known_findings.items()}
        reasons |= failures.known.whole_cases
        return {case: why for case, why in reasons.items() if self.severities[case] and not failures.new[case]}

    @cached_property
    def changes(self) -> Indices:
        baseline, everything = self.evidence.baseline, self.cases.everything()
        return exactness_change(baseline, self.scores, everything) if baseline else np.zeros_like(everything)

    def known_and_failing(self) -> dict[str, str]:
        failing = self.cases.shown(np.array(list(self.known), np.int64))
        return {self.cases.ids[index]: self.known[index] for index in failing.tolist()}

    def known_but_passing(self) -> list[str]:
        """Those that the spec or a comment names."""
        named = self.cases.known_failures | (self.evidence.known.whole_cases if self.evidence.known else {})
        return self.cases.names(np.array([index for index in named if not self.severities[index]], np.int64))

    def accepted_but_fixed(self) -> list[str]:
        fixed = self.evidence.failures.fixed_entries() if self.evidence.failures else {}
        return self.cases.names(np.array(sorted(set(fixed.values())), np.int64))

    def in_order(self, *, with_correct: bool) -> Indices:
        """Broken, new, known, and then the rest. Within each: errors, and then the most confident."""
        group = np.where(self.severities, _NEW, _CORRECT)
        group[list(self.known)] = _KNOWN
        group[(self.changes < 0) & (self.severities > 0)] = _BROKEN
        listed = self.cases.everything() if with_correct else np.flatnonzero(group != _CORRECT)
        confidence = np.where(self.severities[listed], self._confidences()[listed], 0)
        return listed[np.lexsort((-confidence, -self.severities[listed], group[listed]))]

    def _confidences(self) -> Floats:
        """How far a case's score lies on the side of the answer given: a low score is a confident miss."""
        threshold, scores = self.evidence.spec.detector.members[0].threshold, self.scores.top_scores
        distance = scores - (threshold if isinstance(threshold, int | float) else _USUAL_THRESHOLD)
        is_flagged = self.scores.columns.flagged[self.scores.outcome_of_case]
        return np.where(np.isfinite(scores), np.where(is_flagged, distance, -distance), -np.inf)

    def rows(self, indices: Indices, *, whole_inputs: bool = False) -> Iterator[CaseRow]:
        for index, line in self.records.each(self.cases.shown(indices)) if self.records else ():
            known, change = self.known.get(index), _CHANGES[int(self.changes[index])]
            yield case_row(self.cases, index, line, self.scores.task, known, change, whole_input=whole_inputs)
