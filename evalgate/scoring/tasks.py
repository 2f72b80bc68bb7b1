"""Scores one case: turns an answer into an outcome, and names and orders the failures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from evalgate.model.answers import Answer
from evalgate.model.cases import NO_VALUE, Cases, Expected
from evalgate.model.findings import Finding
from evalgate.model.reported.descriptions import describe_findings
from evalgate.model.tasks import TaskName, TaskTraits, traits_of
from evalgate.scoring import outcomes
from evalgate.scoring.coverage import count_lost, on_tokens, span_counts
from evalgate.scoring.matching import Matcher, Pairing, Unmatchable, best_first
from evalgate.scoring.outcomes import CAUSES, Columns, Outcome, RankLayout
from evalgate.scoring.scopes import Scope
from evalgate.support.lines import Indices

NO_ANSWER = "(error)"
WORST = 2**40
NO_PAIRS = Pairing([], [], [], 0)


class CaseContext(NamedTuple):
    """What scoring may need to know of a case besides its label."""

    text: str | None = None
    """What the input's offsets count in."""
    scope: Scope = None


NO_CONTEXT = CaseContext()


class ScoredCase(NamedTuple):
    """The result of scoring one answer."""

    outcome: Outcome
    pairing: Pairing
    error: str | None
    classes: tuple[str, str] | None
    """The expected class and the predicted one, where cases have classes."""
    answer: Answer
    """Without what lies outside the case's scope."""
    lost_spans: int = 0
    """The found spans that start no token and touch nothing expected."""
    unknown_labels: tuple[str, ...] = ()
    """The labels that are neither right nor wrong in this case."""


@dataclass(frozen=True)
class Task:
    """The detection task, in which every finding counts. The other tasks override what they do differently."""

    matcher: Matcher
    layout: RankLayout | None = None
    has_classes: bool = False
    scopes: Sequence[Scope] | None = None
    """For each case."""
    is_declared: bool = False
    """Whether the spec names the task, and its gates do not just imply it."""
    gates_coverage: bool = True
    """Whether a gate reads how much of the expected text the findings cover."""
    gates_accuracy: bool = False
    """Whether a gate reads the accuracy of whole cases."""
    labels: tuple[str, ...] = ()
    """Where each case says yes, no or unknown for each label: those that are scored, in the order of rows."""

    name: ClassVar[TaskName] = "detection"
    traits: ClassVar[TaskTraits] = traits_of(name)
    """What other code reads in place of comparing `name`."""
    key_metrics: ClassVar[tuple[str, ...]] = ("precision", "recall", "exact_match", "valid_rate")
    compared_metrics: ClassVar[tuple[str, ...]] = ("f1", "false_positive_rate", "mrr", "roc_auc")
    """What a comparison shows besides."""
    shows_every_metric: ClassVar[bool] = True
    """Otherwise a report shows only the key metrics, the ranked ones and those with a gate."""
    expects_clean_cases: ClassVar[bool] = True
    place_holder: ClassVar[Finding | None] = None
    """What keeps the rank of a finding that `scoring` leaves out, so that the next one does not move up."""

    def for_cases(self, cases: Cases) -> Self:
        """Returns this task with what it needs to know of the corpus."""
        return self

    def without_ranks(self) -> Self:
        """Returns this task without the work of ranking, for callers that need only hits and misses."""
        return replace(self, layout=None)

    def scope_of(self, case: int) -> Scope:
        """Returns the labels that a case can judge, or None if it judges all."""
        return self.scopes[case] if self.scopes else None

    def context_of(self, case: int, text: str | None = None) -> CaseContext:
        """Returns what scoring needs to know of a case besides its label."""
        return CaseContext(text, self.scope_of(case))

    def _within(self, scope: tuple[str, ...], answer: Answer) -> tuple[Answer, int]:
        """Returns the part of an answer that is in scope, and how many findings that leaves unjudged."""

        def judged(findings: list[Finding] | None) -> list[Finding] | None:
            return findings and [each for found in findings if (each := self.matcher.in_scope(found, scope))]

        outside = [found for found in answer.findings if not self.matcher.in_scope(found, scope)]
        meets = meets_where(answer, lambda found: self.matcher.in_scope(found, scope))
        within = Answer(
            judged(answer.findings) or [], answer.error, judged(answer.candidates), judged(answer.proposed), meets
        )
        return within, sum(self.matcher.scored(found) is not None for found in outside)

    def score_case(
        self, expected: Expected, answer: Answer, context: CaseContext = NO_CONTEXT, *, with_coverage: bool = True
    ) -> ScoredCase:
        """Matches an answer with what its case expects, and returns the outcome.

        Without `with_coverage`, which is half the work for spans, the outcome's `spans` are all 0.
        """
        (text, scope), unjudged = context, 0
        if scope:
            answer, unjudged = self._within(scope, answer)
        in_scope, as_given = answer, answer.findings
        lost = 0
        if text is not None and self.matcher.default_mode == "token":
            answer = _on_tokens(answer, text)
            if len(answer.findings) < len(as_given) and expected is not None and expected is not True:
                lost = count_lost(self.matcher.kept(as_given), expected or [], text)
        error, classes = answer.error, None
        ranks: tuple[int, ...] = ()
        try:
            pairing = self.matcher.pair(expected, answer.findings)
            if self.layout and error is None:
                ranks = self._ranks(expected, answer, self.layout)
        except Unmatchable as problem:
            pairing, error = self.matcher.pair(expected, []), str(problem)
        is_labelled = expected is not None
        if not is_labelled:
            pairing = NO_PAIRS
        hits, false, missed, duplicates, _ = pairing
        cause = 0
        if error is not None:
            cause = outcomes.ERROR
        elif false or missed:
            cause = self._cause(expected, answer, pairing)
        if self.has_classes and is_labelled:
            classes = (self._class_of(hits or missed), self._predicted(answer) if error is None else NO_ANSWER)
            right = classes[0] == classes[1]
        else:
            right = is_labelled and bool(hits or missed) == bool(hits or false)
        is_error = error is not None
        counts, ignored = (len(hits), len(false), len(missed)), 0
        if self.matcher.filters and isinstance(expected, list):
            ignored = len(expected) - len(self.matcher.wanted(expected))
        spans = outcomes.NO_SPANS
        # A case that is labelled just `true` does not say where its spans are.
        if (
            with_coverage
            and self.matcher.vocabulary.has_spans
            and (as_given or missed)
            and is_labelled
            and expected is not True
        ):
            kept = [] if is_error else self.matcher.kept(as_given)
            spans = span_counts(text, pairing.by_label or pairing, self.matcher.wanted(expected), kept)
        outcome = Outcome(
            is_labelled,
            is_error,
            *counts,
            right and not is_error,
            duplicates,
            cause,
            ignored,
            unjudged,
            1,
            0,
            spans,
            ranks,
        )
        return ScoredCase(outcome, pairing, error, classes, in_scope, lost)

    def severity(self, columns: Columns) -> Indices:
        """Returns how bad each outcome is. It is 0 for a right case, and the highest are listed first."""
        return np.where(columns.error, WORST, columns.cause > 0)

    def name_outcome(self, outcome: Outcome) -> str:
        """Returns the name that the JSON report gives an outcome."""
        if outcome.cause:
            return CAUSES[outcome.cause - 1]
        return "correct" if outcome.labelled else "unlabelled"

    def describe_answer(self, outcome: Outcome, answer: Answer) -> str:
        """Returns an answer in a few words, for a listing of cases."""
        got = describe_findings(self.matcher.kept(answer.findings))
        if not answer.findings and answer.candidates:
            got += f"; not kept: {describe_findings(answer.candidates, 3)}"
        return got

    def wrong_findings(self, pairing: Pairing) -> Pairing:
        """Returns the findings that a report points at in the text."""
        return pairing

    def in_rank_order(self, findings: list[Finding]) -> Sequence[int]:
        """Returns the positions of the findings, from the first rank down."""
        return range(len(findings))

    def _predicted(self, answer: Answer) -> str:
        return self._class_of(best_first(self.matcher.kept(answer.findings), 1))

    @staticmethod
    def _class_of(findings: list[Finding]) -> str:
        return (findings[0].label if findings else None) or NO_VALUE

    def _cause(self, expected: Expected, answer: Answer, pairing: Pairing) -> int:
        """Returns why a case failed, as a code of `outcomes.CAUSES`."""
        if not pairing.hits and not pairing.missed:
            return outcomes.FALSE_ALARM
        if answer.proposed and pairing.missed:
            # A validator may be what gives a candidate its label or place, so some cannot be matched.
            matchable = list(self._matchable(expected, answer.proposed))
            if len(self.matcher.pair(expected, answer.findings + matchable).missed) < len(pairing.missed):
                return outcomes.DROPPED
        return outcomes.WRONG_LABEL if pairing.hits or pairing.false else outcomes.MISSED

    def _matchable(self, expected: Expected, findings: list[Finding]) -> Iterator[Finding]:
        key = self.matcher.key(self.matcher.wanted(expected))
        for found in findings:
            with suppress(Unmatchable):
                if isinstance(expected, list):
                    key(found)
                yield found

    def _ranks(self, expected: Expected, answer: Answer, layout: RankLayout) -> tuple[int, ...]:
        """Returns a case's ranks, in the order that `layout` gives."""
        if not answer.findings:
            return (0,) * layout.width
        scored: Sequence[Finding | None] = answer.findings
        if self.matcher.changes_findings:
            scored = [self.matcher.scored(found) or self.place_holder for found in answer.findings]
        valid, position = [], 0
        for at in self.in_rank_order(answer.findings):
            if found := scored[at]:
                position += 1
                if found.valid is not False:
                    valid.append((position, at, found))
        routes = [found.steps for found in self.matcher.wanted(expected) if found.steps is not None]
        ranks: list[int] = []
        for constraint in (None, *layout.constraints):
            meets = (answer.meets or {})[constraint] if constraint is not None and valid else None
            eligible = valid if meets is None else [item for item in valid if meets[item[1]]]
            findings = [found for _, _, found in eligible]
            ranks += [
                findings[0].rank or eligible[0][0] if findings else 0,
                self.matcher.first_match(expected, findings),
            ]
            ranks += _first_with_prefixes(findings, routes, layout.depths)
        return tuple(ranks)


def _on_tokens(answer: Answer, text: str) -> Answer:
    proposed = answer.proposed and on_tokens(answer.proposed, text)
    meets = meets_where(answer, lambda found: on_tokens([found], text))
    return Answer(on_tokens(answer.findings, text), answer.error, answer.candidates, proposed, meets)


def meets_where(answer: Answer, is_kept: Callable[[Finding], object]) -> dict[str, list[bool]] | None:
    """Returns the constraints' answers for just the findings that are kept, so that the two stay in step."""
    return answer.meets and {
        name: [met for met, found in zip(each, answer.findings, strict=True) if is_kept(found)]
        for name, each in answer.meets.items()
    }


def _first_with_prefixes(findings: list[Finding], routes: Sequence[list[object]], depths: Sequence[int]) -> list[int]:
    """Returns for each rising depth the position of the first finding whose steps begin as a route does, or 0."""
    positions = [0] * len(depths)
    for route in routes:
        # A finding that fits one depth fits all smaller ones, so one walk serves every depth.
        position = 0
        for level, depth in enumerate(depths):
            prefix = route[:depth]
            while position < len(findings):
                steps = findings[position].steps
                if steps is not None and steps[:depth] == prefix:
                    break
                position += 1
            else:
                break
            if not 0 < positions[level] <= position:
                positions[level] = position + 1
    return positions
