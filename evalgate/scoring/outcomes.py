"""One case reduced to a few integers. Every metric is a sum over these."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from evalgate.model.answers import Answer
from evalgate.model.cases import Expected
from evalgate.model.findings import Finding
from evalgate.scoring.matching import Matcher, Pairing, Unmatchable

CAUSES = ("missed_by_detector", "dropped_by_validator", "false_alarm", "wrong_label", "error")
MISSED, DROPPED, FALSE_ALARM, WRONG_LABEL, ERROR = range(1, len(CAUSES) + 1)
FIRST_VALID, FIRST_MATCH, FIRST_PREFIX = range(3)

Tally = tuple[tuple[bool, str, int, int, int], ...]
"""For each label (False) or signal (True) of a case: its name, tp, fp and fn."""


class Outcome(NamedTuple):
    labelled: int
    error: int
    tp: int
    fp: int
    fn: int
    """In an errored case, all that it expected."""
    duplicates: int = 0
    cause: int = 0
    """0 for an exact match, else the position in CAUSES, from 1."""
    ranks: tuple[int, ...] = ()
    """For no constraint and then for each: the first valid rank, the first match, the first at each depth."""


class Ranking(NamedTuple):
    """Which ranked figures are wanted."""

    constraints: tuple[str, ...]
    depths: tuple[int, ...]

    @property
    def width(self) -> int:
        return (1 + len(self.constraints)) * (2 + len(self.depths))

    def column(self, constraint: str | None, offset: int) -> int:
        group = 0 if constraint is None else 1 + self.constraints.index(constraint)
        return group * (2 + len(self.depths)) + offset


class Judged(NamedTuple):
    outcome: Outcome
    pairing: Pairing
    error: str | None


class CaseScorer(NamedTuple):
    matcher: Matcher
    ranking: Ranking | None
    by_rank: bool = False
    """Whether cases are listed as right or wrong by their first finding, and not by all of them."""

    def judge(self, expected: Expected, answer: Answer) -> Judged:
        error = answer.error
        try:
            pairing = self.matcher.pair(expected, answer.findings)
        except Unmatchable as problem:
            pairing, error = self.matcher.pair(expected, []), str(problem)
        if expected is None:
            pairing = Pairing([], [], [], 0)
        hits, false, missed, duplicates = pairing
        if error is not None:
            cause, ranks = ERROR, (0,) * self.ranking.width if self.ranking else ()
        else:
            cause = self._cause(expected, answer, pairing) if false or missed else 0
            ranks = self._ranks(expected, answer, self.ranking) if self.ranking else ()
        outcome = Outcome(
            expected is not None, error is not None, len(hits), len(false), len(missed), duplicates, cause, ranks
        )
        return Judged(outcome, pairing, error)

    def _cause(self, expected: Expected, answer: Answer, pairing: Pairing) -> int:
        if not pairing.hits and not pairing.missed:
            return FALSE_ALARM
        if answer.proposed and pairing.missed:
            # A validator may be what gives a candidate its label or place, so some cannot be matched.
            matchable = list(self._matchable(expected, answer.proposed))
            if len(self.matcher.pair(expected, answer.findings + matchable).missed) < len(pairing.missed):
                return DROPPED
        return WRONG_LABEL if pairing.hits or pairing.false else MISSED

    def _matchable(self, expected: Expected, findings: list[Finding]) -> Iterator[Finding]:
        key = self.matcher.key(self.matcher.wanted(expected))
        for found in findings:
            with suppress(Unmatchable):
                if isinstance(expected, list):
                    key(found)
                yield found

    def _ranks(self, expected: Expected, answer: Answer, ranking: Ranking) -> tuple[int, ...]:
        scored = map(self.matcher.scored, answer.findings) if self.matcher.changes_findings else answer.findings
        kept = [(at, found) for at, found in enumerate(scored) if found]
        valid = [(position, at, found) for position, (at, found) in enumerate(kept, 1) if found.valid is not False]
        routes = [found.steps for found in self.matcher.wanted(expected) if found.steps is not None]
        ranks: list[int] = []
        for constraint in (None, *ranking.constraints):
            meets = (answer.meets or {})[constraint] if constraint is not None and valid else None
            eligible = valid if meets is None else [item for item in valid if meets[item[1]]]
            findings = [found for _, _, found in eligible]
            ranks += [
                findings[0].rank or eligible[0][0] if findings else 0,
                self.matcher.first_match(expected, findings),
            ]
            ranks += [_first_with_prefix(findings, routes, depth) for depth in ranking.depths]
        return tuple(ranks)


def _first_with_prefix(findings: list[Finding], routes: Sequence[list[object]], depth: int) -> int:
    prefixes = [steps[:depth] for steps in routes]
    for position, found in enumerate(findings, 1):
        if found.steps is not None and found.steps[:depth] in prefixes:
            return position
    return 0


def tally(expected: Expected, pairing: Pairing) -> Tally:
    counts: dict[tuple[bool, str], list[int]] = {}
    by_label = isinstance(expected, list)
    for column, findings in enumerate(pairing[:3]):
        for found in findings:
            if by_label and found.label:
                counts.setdefault((False, found.label), [0, 0, 0])[column] += 1
            if found.signal and column < 2:
                counts.setdefault((True, found.signal), [0, 0, 0])[column] += 1
    return tuple(sorted((is_signal, name, tp, fp, fn) for (is_signal, name), (tp, fp, fn) in counts.items()))
