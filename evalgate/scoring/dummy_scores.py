"""Scores dummy detectors, which have learnt nothing, from the labels alone."""

import math
from collections.abc import Callable, Iterator

import msgspec
import numpy as np
from msgspec.structs import replace

from evalgate.model.answers import Answer
from evalgate.model.cases import EXPECTED, Cases, Expected
from evalgate.model.findings import Finding
from evalgate.scoring.outcomes import FIRST_MATCH
from evalgate.scoring.representative_cases import stand_ins
from evalgate.scoring.scopes import Scope
from evalgate.scoring.score_table import Scores
from evalgate.scoring.tallies import counts_of
from evalgate.scoring.tasks import CaseContext, ScoredCase, Task
from evalgate.support import limits

# Each further label is taken to be false on as many lines as a case has on average.
_LABELS_COUNTED_EXACTLY = 16
DESCRIPTIONS = {
    "never": "finds nothing",
    "everything": "flags everything",
    "constant": "always gives the commonest answer",
    "wrong_labels": "gets every label wrong",
    "half_spans": "finds half of each span",
}


class _LabelledCase(msgspec.Struct, frozen=True):
    expected: Expected
    wanted: list[Finding]
    text: str
    """Empty unless findings have places."""
    scope: Scope


class DummyDetectors:
    """The dummy detectors that make sense for a corpus."""

    def __init__(self, cases: Cases, task: Task, labels: list[str], *, keep_labels: bool) -> None:
        """`labels` are those that are scored, the commonest first."""
        self.cases, self.task, self.labels = cases, task, labels
        self.positions = {label: at for at, label in enumerate(labels)}
        self.has_places = cases.has_tokens or cases.vocabulary.has_spans or cases.vocabulary.has_lines
        chosen, self.slot_of_case = stand_ins(cases, task.scopes, keep_labels=keep_labels)
        if not (self.has_places or task.scopes):
            # Then only the label matters, so stand-ins with equal labels are scored once.
            _, firsts, which = np.unique(cases.expected_codes[1][chosen], return_index=True, return_inverse=True)
            chosen, self.slot_of_case = chosen[firsts], which[self.slot_of_case]
        texts = cases.texts(chosen) if self.has_places else [""] * len(chosen)
        self.sample = list(map(self._case, chosen.tolist(), texts))

    def _case(self, index: int, text: str | None) -> _LabelledCase:
        expected = EXPECTED.decode(self.cases.expected[index])
        wanted = self.task.matcher.wanted(expected)
        if text is None:
            # It is taken to end just after the last finding.
            text = "x" * min(limits.RECORD_BYTES, max([0, *(found.end or 0 for found in wanted)]) + 1)
        return _LabelledCase(expected, wanted, text, self.task.scope_of(index))

    def tables(self) -> Iterator[tuple[str, Scores]]:
        """Yields the name and the scores of each dummy detector."""
        yield "never", self._table(lambda _: [])
        yield "everything", self._everything()
        if constant := self._commonest_answer():
            yield "constant", self._table(lambda _: constant)
        if len(self.labels) > 1:
            yield "wrong_labels", self._table(self._wrong_labels)
        if self.cases.vocabulary.has_spans:
            yield "half_spans", self._table(lambda case: list(map(_first_half, case.wanted)), with_coverage=True)

    def _table(
        self,
        answer_to: Callable[[_LabelledCase], list[Finding]],
        encode: Callable[[Scores, _LabelledCase, ScoredCase], tuple[int, int]] | None = None,
        *,
        with_coverage: bool = False,
    ) -> Scores:
        """Scores one dummy detector.

        Each finding has a score and meets every constraint, as the detector's author could arrange. Coverage is
        measured only `with_coverage`, or if a gate reads it.
        """
        table, codes, top_scores = Scores(self.cases, self.task), [], []
        constraints = self.task.layout.constraints if self.task.layout else ()
        with_coverage = with_coverage or self.task.gates_coverage
        quiet: dict[Scope, tuple[int, int]] = {}
        for case in self.sample:
            findings = [replace(found, score=1.0, valid=None, rank=None) for found in answer_to(case)]
            top_scores.append(1.0 if findings else -math.inf)
            # Clean cases that get no finding score alike, whatever their text.
            is_quiet = not findings and case.expected == []
            if is_quiet and case.scope in quiet:
                codes.append(quiet[case.scope])
                continue
            answer = Answer(findings, meets={name: [True] * len(findings) for name in constraints})
            context = CaseContext(case.text, case.scope)
            scored = self.task.score_case(case.expected, answer, context, with_coverage=with_coverage)
            codes.append(encode(table, case, scored) if encode else table.codes_of(scored))
            if is_quiet:
                quiet[case.scope] = codes[-1]
        table.codes[:] = np.array(codes, np.int32)[self.slot_of_case]
        table.top_scores, table.has_scores = np.array(top_scores)[self.slot_of_case], 1.0 in top_scores
        return table

    def _commonest_answer(self) -> list[Finding] | None:
        if len(self.labels) < 2 and not (self.has_places or self.cases.vocabulary.has_steps):
            return None
        distinct, codes = self.cases.expected_codes
        for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
            expected = EXPECTED.decode(distinct[code])
            if isinstance(expected, list) and (wanted := self.task.matcher.wanted(expected)):
                is_everything = not self.has_places and {found.label for found in wanted} == set(self.labels)
                return None if is_everything else wanted
        return None

    def _wrong_labels(self, case: _LabelledCase) -> list[Finding]:
        """Returns the expected findings with other labels.

        Where it can, a label is replaced by one that the case does not expect at all.
        """
        own = {found.label for found in case.wanted}

        def other(label: str | None) -> str:
            start = self.positions.get(label or "", 0)
            following = [self.labels[(start + step) % len(self.labels)] for step in range(1, len(own) + 2)]
            return next((each for each in following if each not in own), following[0])

        return [replace(found, label=other(found.label), steps=None) for found in case.wanted]

    def _everything(self) -> Scores:
        """Scores the detector that flags everything.

        Unless the task lists its labels, only those that decide a case's outcome are given. The rest, all false, are
        counted.
        """
        if self.task.labels:
            every_label = list(map(Finding, self.task.labels))
            return self._table(lambda _: every_label)
        top = self.task.matcher.top

        def answer_to(case: _LabelledCase) -> list[Finding]:
            own = sorted({found.label for found in case.wanted if found.label}, key=self.positions.__getitem__)
            labels: list[str | None] = list(dict.fromkeys([*(case.scope or self.labels)[: top or 1], *own])) or [None]
            if not self.has_places:
                return list(map(Finding, labels))
            lines = sorted({found.line or 1 for found in case.wanted}) or [1]
            return [Finding(label, 0, len(case.text), line) for label in labels for line in lines]

        table = self._table(answer_to, self._with_every_label)
        if not top and not self.task.scopes:
            table.false_for_other_labels = round(float(np.mean(list(map(self._places, self.sample)))))
        return table

    def _places(self, case: _LabelledCase) -> int:
        by_line = self.task.matcher.mode(case.wanted) == "line"
        return max([len(case.text.splitlines()), 1, *(found.line or 1 for found in case.wanted)]) if by_line else 1

    def _with_every_label(self, table: Scores, case: _LabelledCase, scored: ScoredCase) -> tuple[int, int]:
        """Returns a case's codes, with the false positives of the labels that were not given added in."""
        outcome, counts, layout = scored.outcome, counts_of(scored.pairing), self.task.layout
        own = [self.positions[found.label] for found in case.wanted if found.label]
        if layout and own and outcome.ranks[FIRST_MATCH]:
            ranks = list(outcome.ranks)
            for constraint in (None, *layout.constraints):
                ranks[layout.column(constraint, FIRST_MATCH)] = min(own) + 1
            outcome = outcome._replace(ranks=tuple(ranks))
        if not self.task.matcher.top:
            places = self._places(case)
            if case.expected is not True and self.labels and (self.has_places or case.scope):
                labels = case.scope or self.labels[:_LABELS_COUNTED_EXACTLY]
                counts = {(False, label): [0, 0, 0] for label in labels} | counts
            for three in counts.values():
                three[1] = places - three[0]
            if isinstance(case.expected, list):
                outcome = outcome._replace(fp=max(1, len(case.scope or self.labels)) * places - outcome.tp)
        return table.outcomes[outcome], table.tallies.code(scored, counts)


def _first_half(found: Finding) -> Finding:
    if found.start is None or found.end is None:
        return found
    return replace(found, end=found.end - (found.end - found.start) // 2)
