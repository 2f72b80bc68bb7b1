"""Lists cases for a report: which ones, in what order, and what each row shows.

No row of a reserved case is ever made.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evalgate.detectors.llm.placeholders import as_prompt_text
from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.contents import describe
from evalgate.model.findings import Finding
from evalgate.model.offsets import LINE_END
from evalgate.model.reported.descriptions import describe_expected, describe_finding
from evalgate.model.reported.listed_cases import CaseRow, Change, Excerpt
from evalgate.model.tokens import text_of
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import exactness_change
from evalgate.scoring.score_table import Floats, Scores
from evalgate.scoring.tasks import Task
from evalgate.support.errors import join_first, plural
from evalgate.support.lines import Indices, Lines

_SHOWN_EXCERPTS = 3
_STDERR_LINES = 5
_INPUT_CHARACTERS = 200
_CONTEXT_CHARACTERS = 60
_BROKEN, _NEW, _KNOWN, _CORRECT = range(4)
_USUAL_THRESHOLD = 0.5
_CHANGES: dict[int, Change | None] = {-1: "broken", 0: None, 1: "fixed"}


def counted_cases(cases: Cases, indices: Indices) -> str:
    """Returns how many these cases are, with the first few names unless they are reserved: "2 cases (a, b)"."""
    names = cases.names(indices)
    return plural(len(indices), "case") + (f" ({join_first(names)})" if names else "")


def case_row(
    cases: Cases,
    index: int,
    line: bytes,
    task: Task,
    known_failure: str | None = None,
    change: Change | None = None,
    *,
    whole_input: bool = False,
) -> CaseRow:
    """Returns one case as a report lists it: what was expected, what came, and where in the text."""
    record = RECORDS.decode(line)
    answer = ANSWERS.decode(record.answer)
    expected, value = EXPECTED.decode(cases.expected[index]), cases.input(index)
    spanned = cases.outlines.get(index) if cases.redacted else text_of(value)
    context = task.context_of(index, spanned)
    outcome, pairing, error, _, judged, *_ = task.score_case(expected, answer, context)
    wanted, pointed_at = task.matcher.wanted(expected), task.wrong_findings(pairing)
    text = describe(value) or as_prompt_text(value)
    wrong = [("missed", found) for found in pointed_at.missed[:_SHOWN_EXCERPTS]]
    wrong += [("false", found) for found in pointed_at.false[:_SHOWN_EXCERPTS]]
    excerpts = [] if cases.redacted or error else [_excerpt(spanned, kind, found) for kind, found in wrong]
    scores = [found.score for found in task.matcher.kept(judged.all_candidates()) if found.score is not None]
    got = task.describe_answer(outcome, judged) if error is None else f"error: {error}"
    if outcome.unjudged:
        where = "that it leaves unknown" if task.traits.has_label_sets else "outside its scope"
        got += f"; {outcome.unjudged:,} {where}"
    return CaseRow(
        id=cases.ids[index],
        outcome=task.name_outcome(outcome),
        expected=describe_expected(wanted if isinstance(expected, list) else expected),
        got=got,
        origin=cases.origins.get(index),
        line=next((found.line for found in pairing.missed + pairing.false if found.line), None),
        input=text if whole_input or len(text) <= _INPUT_CHARACTERS else text[: _INPUT_CHARACTERS - 3] + "...",
        expected_findings=None if expected is None else [found.as_mapping() for found in wanted],
        findings=[found.as_mapping() for found in answer.findings],
        score=max(scores, default=None),
        change=change,
        note=cases.notes.get(index),
        known_failure=known_failure,
        tags=cases.tags_of(index),
        excerpts=[excerpt for excerpt in excerpts if excerpt],
        stderr="\n".join(record.stderr.splitlines()[-_STDERR_LINES:]) if record.stderr else None,
    )


def _excerpt(value: str | None, kind: str, found: Finding) -> Excerpt | None:
    if value is None:
        return None
    title = f"{kind} {describe_finding(found)}"
    if found.start is not None and found.end is not None and found.start < len(value):
        before = LINE_END.split(value[max(0, found.start - _CONTEXT_CHARACTERS) : found.start])[-1]
        after = LINE_END.split(value[found.end : found.end + _CONTEXT_CHARACTERS])[0]
        return Excerpt(title, before.lstrip(), value[found.start : found.end][:_INPUT_CHARACTERS], after)
    lines = LINE_END.split(value, found.line) if found.line else []
    if found.line and len(lines) >= found.line:
        return Excerpt(title, "", lines[found.line - 1].strip()[:_INPUT_CHARACTERS], "")
    return None


class CaseListing:
    """Decides which cases of a run a report lists, and in what order."""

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
        """Returns the reason for each known failure that still fails, by the case's id."""
        failing = self.cases.shown(np.array(list(self.known), np.int64))
        return {self.cases.ids[index]: self.known[index] for index in failing.tolist()}

    def known_but_passing(self) -> list[str]:
        """Returns the ids of passing cases that the spec or a comment names as known failures."""
        named = self.cases.known_failures | (self.evidence.known.whole_cases if self.evidence.known else {})
        return self.cases.names(np.array([index for index in named if not self.severities[index]], np.int64))

    def accepted_but_fixed(self) -> list[str]:
        """Returns the ids of cases with an accepted failure that no longer occurs."""
        fixed = self.evidence.failures.fixed_entries() if self.evidence.failures else {}
        return self.cases.names(np.array(sorted(set(fixed.values())), np.int64))

    def in_order(self, *, with_correct: bool) -> Indices:
        """Returns the cases to list: broken ones, new failures, known failures, and then the rest.

        Within each group errors come first, and then the most confident answers.
        """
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
        """Yields the rows of these cases, leaving out reserved ones."""
        for index, line in self.records.each(self.cases.shown(indices)) if self.records else ():
            known, change = self.known.get(index), _CHANGES[int(self.changes[index])]
            yield case_row(self.cases, index, line, self.scores.task, known, change, whole_input=whole_inputs)
