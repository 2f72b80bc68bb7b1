"""Defines the tasks that differ from detection, and looks a task up by its name."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from evalgate.model.answers import Answer
from evalgate.model.cases import NO_VALUE, Cases, Expected
from evalgate.model.findings import Finding
from evalgate.model.reported.descriptions import describe_findings
from evalgate.model.tasks import TaskName, traits_of
from evalgate.scoring.matching import Pairing
from evalgate.scoring.outcomes import FIRST_MATCH, Columns, Outcome
from evalgate.scoring.scopes import Scope
from evalgate.scoring.tasks import NO_CONTEXT, NO_PAIRS, WORST, CaseContext, ScoredCase, Task, meets_where
from evalgate.support.lines import Indices
from evalgate.support.memo import Memo


class Ranking(Task):
    """The task in which a case is right if its first valid finding is."""

    name = "ranking"
    traits = traits_of(name)
    key_metrics = ("mrr", "valid_rate", "top_1")
    compared_metrics = ()
    shows_every_metric = False
    expects_clean_cases = False

    def severity(self, columns: Columns) -> Indices:
        position = columns.ranks[FIRST_MATCH]
        return np.where(columns.error, WORST, columns.positive * np.where(position, position - 1, WORST - 1))

    def name_outcome(self, outcome: Outcome) -> str:
        if outcome.error or not outcome.labelled:
            return super().name_outcome(outcome)
        position = outcome.ranks[FIRST_MATCH]
        if position == 1 or not (outcome.tp or outcome.fn):
            return "correct"
        return "ranked_lower" if position else "not_found"

    def describe_answer(self, outcome: Outcome, answer: Answer) -> str:
        if not outcome.labelled:
            return super().describe_answer(outcome, answer)
        position = outcome.ranks[FIRST_MATCH]
        match = f"a match at valid position {position}" if position else "no match"
        return f"{match}, in {describe_findings(answer.findings, 2)}"

    def wrong_findings(self, pairing: Pairing) -> Pairing:
        return NO_PAIRS


class Classification(Task):
    """The task in which each case has one class, and only the predicted class counts."""

    name = "classification"
    traits = traits_of(name)
    key_metrics = ("accuracy", "macro_f1", "balanced_accuracy", "macro_precision", "macro_recall", "weighted_f1", "mcc")
    compared_metrics = ()
    shows_every_metric = False
    expects_clean_cases = False
    place_holder = Finding(NO_VALUE)

    def in_rank_order(self, findings: list[Finding]) -> Sequence[int]:
        return _by_score(findings)

    def describe_answer(self, outcome: Outcome, answer: Answer) -> str:
        got = super().describe_answer(outcome, answer)
        return got if self.matcher.kept(answer.findings) else NO_VALUE + got.removeprefix("clean")


class Multilabel(Task):
    """The task in which each case says yes, no or unknown for each label.

    A case that has unknown labels has its known ones as its scope.
    """

    name = "multilabel"
    traits = traits_of(name)
    key_metrics = ("precision", "recall", "f1", "macro_f1", "accuracy", "hamming_loss", "average_precision", "roc_auc")
    compared_metrics = ()
    shows_every_metric = False
    expects_clean_cases = False

    def for_cases(self, cases: Cases) -> Self:
        every = cases.classes or sorted(cases.vocabulary.labels)
        labels = tuple(found.label for found in self.matcher.wanted(list(map(Finding, every))) if found.label)
        scopes: list[Scope] | None = None
        if cases.unknown_labels:
            known = Memo[tuple[str, ...], Scope](lambda unknown: _without(labels, unknown) if unknown else None)
            scopes = [known[cases.unknown_labels.get(case, ())] for case in range(len(cases))]
        return replace(self, labels=labels, scopes=scopes)

    def score_case(
        self, expected: Expected, answer: Answer, context: CaseContext = NO_CONTEXT, *, with_coverage: bool = True
    ) -> ScoredCase:
        unknown, unjudged = self._unknown_outside[context.scope], 0
        if len(unknown) == len(self.labels) > 0:
            expected = None
        elif unknown:
            judged = self._known_part(answer, unknown)
            answer, unjudged = judged, len(answer.findings) - len(judged.findings)
        case = super().score_case(expected, answer, with_coverage=False)
        if expected is None:
            return case
        known = len(self.labels) - len(unknown)
        outcome = case.outcome._replace(right=not case.outcome.cause, unjudged=unjudged, known_labels=known)
        return case._replace(outcome=outcome, unknown_labels=unknown)

    def in_rank_order(self, findings: list[Finding]) -> Sequence[int]:
        return _by_score(findings)

    def describe_answer(self, outcome: Outcome, answer: Answer) -> str:
        # A row scores every label, and one of 0 was no near miss.
        candidates = [found for found in answer.candidates or () if found.score != 0]
        return super().describe_answer(outcome, Answer(answer.findings, candidates=candidates))

    @cached_property
    def _unknown_outside(self) -> Memo[Scope, tuple[str, ...]]:
        return Memo(lambda scope: () if scope is None else _without(self.labels, scope))

    def _known_part(self, answer: Answer, unknown: tuple[str, ...]) -> Answer:
        """Returns an answer without the unknown labels. A label that the corpus lacks stays, and is false."""

        def is_known(found: Finding) -> bool:
            return found.label is None or self.matcher.aliased(found.label) not in unknown

        def known(findings: list[Finding] | None) -> list[Finding] | None:
            return findings and list(filter(is_known, findings))

        meets = meets_where(answer, is_known)
        return Answer(
            known(answer.findings) or [], answer.error, known(answer.candidates), known(answer.proposed), meets
        )


TASKS: dict[TaskName, type[Task]] = {task.name: task for task in (Task, Ranking, Classification, Multilabel)}


def _without(labels: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    left_out = set(others)
    return tuple(label for label in labels if label not in left_out)


def _by_score(findings: list[Finding]) -> list[int]:
    scores = [-np.inf if found.score is None else found.score for found in findings]
    return sorted(range(len(findings)), key=scores.__getitem__, reverse=True)
