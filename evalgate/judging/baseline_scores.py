"""Scores a baseline so that neither its errors nor the cases that it lacks can flatter the change."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from evalgate.judging.failures import case_row, counted_cases
from evalgate.model.answers import ENCODER, Answer, Record, packed
from evalgate.model.cases import EXPECTED, Cases, Expected
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.scoring.matching import Matcher
from evalgate.scoring.score_table import Scores, score
from evalgate.scoring.tasks import Task
from evalgate.support.errors import EvalgateError, join_first, plural
from evalgate.support.lines import Indices, Lines
from evalgate.support.replaced_lines import with_lines


class CreditedBaseline(NamedTuple):
    """A baseline as gates see it: right where it errored, and the same as this run where it lacks the case."""

    scores: Scores
    records: Lines
    errored: Indices
    lacking: Indices

    def notes(self, name: str) -> Iterator[Notice]:
        """Yields a note on the errored cases, and one on those that are not compared."""
        cases = self.scores.cases
        if len(self.errored):
            is_labelled = self.scores.columns.labelled[self.scores.outcome_of_case[self.errored]] > 0
            text = f"The baseline {name} had an error on {counted_cases(cases, self.errored)}."
            if is_labelled.any() or self.scores.task.layout:
                text += " An error counts as a right answer for the baseline, so it cannot hide a drop."
            if not is_labelled.all():
                text += " What it would have found on an unlabelled case is unknown, and cannot show as removed."
            yield Notice("baseline-errors", text)
        if len(self.lacking):
            yield Notice(
                "cases-not-compared",
                f"The baseline {name} has no answer for {counted_cases(cases, self.lacking)} added or changed since "
                f"it ran. The comparison covers the other {len(cases) - len(self.lacking):,}.",
            )


def errors_of_baseline(
    scores: Scores, records: Lines, compared: NDArray[np.bool_] | None, name: str, allowed: float = math.inf
) -> Indices:
    """Returns the compared cases on which a baseline errored, and rejects it if they are more than half.

    Labelled cases are also counted by themselves, so that much unlabelled material cannot hide their errors. Of all
    cases, more than half may have errored if that is within the `allowed` number, and some were answered.
    """
    cases, errored = scores.cases, scores.cases_with(scores.columns.error)
    is_compared = np.ones(len(cases), bool) if compared is None else compared
    is_labelled = is_compared & (scores.columns.labelled[scores.outcome_of_case] > 0)
    errored, total, noun = errored[is_compared[errored]], int(is_compared.sum()), "case"
    if 2 * is_labelled[errored].sum() > (labelled := int(is_labelled.sum())):
        errored, total, noun = errored[is_labelled[errored]], labelled, noun if labelled == total else "labelled case"
    elif 2 * len(errored) <= total or len(errored) <= min(allowed, total - 1):
        return errored
    detail = ""
    if names := cases.names(errored):
        first = case_row(cases, errored[0], records.line(errored[0]), scores.task)
        detail = f"They are in {join_first(names)}, and the first is {first.got}."
    raise EvalgateError(
        f"the baseline {name} has {plural(len(errored), 'error')} in {plural(total, noun)}, which is more than half.",
        code="baseline-mostly-errors",
        detail=detail,
        fix="Make it run, or name another baseline.",
    )


def credit_baseline(
    scores: Scores, records: Lines, own_records: Lines, compared: NDArray[np.bool_] | None, name: str, allowed: int = 0
) -> CreditedBaseline:
    """Returns the baseline with the right answer in place of each error. `scores` are those of its `records`.

    A case that it lacks is not compared. It takes this run's answer, so that no listing calls it fixed or broken.
    """
    cases, task = scores.cases, scores.task
    errored = errors_of_baseline(scores, records, compared, name, allowed)
    lacking = errored[:0] if compared is None else np.flatnonzero(~compared)
    if not len(errored) and not len(lacking):
        return CreditedBaseline(scores, records, errored, lacking)
    # These records have no time either, since a timeout would make the baseline look slow.
    lines = {case: _right_record(cases, case, task) for case in errored.tolist()}
    records = with_lines(records, lines | dict(own_records.each(lacking)))
    credited = score(cases, records.blocks(), task)
    # A right answer has no score, which ranks it first. Only the real answers say whether the baseline gives scores.
    credited.has_scores, credited.has_unscored = scores.has_scores, scores.has_unscored
    return CreditedBaseline(credited, records, errored, lacking)


def _right_record(cases: Cases, case: int, task: Task) -> bytes:
    return ENCODER.encode(Record(case, packed(_right_answer(EXPECTED.decode(cases.expected[case]), task))))


def _right_answer(expected: Expected, task: Task) -> Answer:
    findings = [
        replace(found, label=_before_aliases(found.label, task.matcher), score=None, level=None, valid=None, rank=None)
        for found in task.matcher.wanted(expected)
    ]
    if not task.layout:
        return Answer(findings)
    if expected is None:
        # All that can be right about an unlabelled case is that it has a valid answer.
        findings = [Finding()]
    return Answer(findings, meets={name: [True] * len(findings) for name in task.layout.constraints})


def _before_aliases(label: str | None, matcher: Matcher) -> str | None:
    """Returns what a detector has to say to be read as this label, which an alias may have taken."""
    if label is None or matcher.aliased(label) == label:
        return label
    return next((name for name, target in matcher.scoring.aliases.items() if target == label), label)
