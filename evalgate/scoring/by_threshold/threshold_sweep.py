"""Scores the same answers at every threshold, by following each case's outcome as each finding is let in."""

import math
from array import array
from bisect import bisect_right
from copy import copy
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from evalgate.model.answers import ENCODER, RECORDS, Answer
from evalgate.model.findings import Finding
from evalgate.scoring.matching import best_first
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.score_table import Blocks, Floats, Table, blocks_with_texts, distinct_pairs
from evalgate.scoring.tasks import NO_CONTEXT, CaseContext
from evalgate.support.lines import Indices

_THRESHOLDS = 9
_NO_THRESHOLDS = {math.inf, -math.inf}
_MEMO_ENTRIES = 100_000


def thresholds_to_try(whole: CaseSample, current: float | None) -> list[float]:
    """Returns thresholds spread over the scores that occur, with the current one and the best for F1 over cases."""
    levels = whole.curve.levels[np.isfinite(whole.curve.levels)][::-1].tolist()
    if not levels:
        return []
    picks = {round(share * (len(levels) - 1) / (_THRESHOLDS - 1)) for share in range(_THRESHOLDS)}
    picks.add(levels.index(whole.curve.best_threshold()))
    rounded = {shortest_between(levels[at - 1] if at else None, levels[at]) for at in picks}
    return sorted(rounded | ({current} if current is not None else set()))


def shortest_between(lower: float | None, score: float) -> float:
    """Returns the number with the fewest digits that keeps this score and drops the next lower one."""
    for places in range(0 if abs(score) >= 1 else 1, 16) if abs(score) < 1e15 else ():
        # From the decimal text, since 0.57 * 100 is a hair under 57.
        short: float = math.floor(Fraction(repr(score)) * 10**places) / 10**places
        if short <= score and (lower is None or short > lower):
            return short
    return score


class Sweep:
    """The outcomes of all cases at every threshold, kept as steps.

    A step is one case changing its codes at one level. Levels are thresholds, from the highest down.
    """

    def __init__(self, start: Table, blocks: Blocks, grid: list[float] | None, *, with_texts: bool) -> None:
        """`start` is filled with the outcomes above every score. With a `grid`, only its thresholds are told apart."""
        self.start, self._grid = start, grid
        self._known: dict[object, array[int]] = {}
        self._unread = dict.fromkeys(["score", "message", "extra", *([] if start.task.layout else ["rank"])])
        parts = [
            self._steps(*block, with_texts)
            for block in (blocks_with_texts(start.cases, blocks) if with_texts else blocks)
        ]
        scores, cases, codes = (np.concatenate(column) for column in zip(*parts, strict=True))
        negated, levels = np.unique(-scores, return_inverse=True)
        order = np.argsort(levels, kind="stable")
        self.thresholds: Floats = -negated
        self.level, self.case, self.before, self.after = levels[order], cases[order], codes[order, :2], codes[order, 2:]

    def shortest_like(self, threshold: float) -> float:
        """Returns the number with the fewest digits that keeps the same findings as this threshold."""
        if self._grid is not None:
            return threshold
        lower = self.thresholds[self.thresholds < threshold]
        return shortest_between(float(lower[0]) if len(lower) else None, threshold)

    def table_at(self, threshold: float) -> Table:
        """Returns the table that this threshold would have given."""
        count = np.searchsorted(self.level, np.searchsorted(-self.thresholds, -threshold, side="right"))
        table, changed = copy(self.start), self.case[:count]
        table.rows, table.columns, table.codes = self.start.rows, self.start.columns, self.start.codes.copy()
        # Of a case's steps so far, the last one holds.
        last = np.full(len(table.cases), -1)
        np.maximum.at(last, changed, np.arange(count))
        table.codes[last >= 0] = self.after[last[last >= 0]]
        table.outcome_of_case, table.tally_of_case = table.codes.T
        return table

    def _steps(self, block: Indices, data: bytes, with_texts: bool) -> tuple[Floats, Indices, Indices]:
        pairs, which = distinct_pairs(self.start, block, RECORDS.decode_lines(data), with_texts=with_texts)
        scores, codes, counts = array("d"), array("i"), []
        for expected, answer, context in pairs:
            own_scores, own_codes = self._of_pair(expected, answer, context)
            scores.extend(own_scores)
            codes.extend(own_codes)
            counts.append(len(own_scores))
        states, steps = np.array(codes, np.int32).reshape(-1, 2), np.array(counts)
        first_step = np.cumsum(steps) - steps
        first_state = first_step + np.arange(len(steps))
        self.start.codes[block] = states[first_state[which]]
        row, within = spread(steps[which])
        state = first_state[which][row] + within
        return (
            np.array(scores)[first_step[which][row] + within],
            block[row],
            np.hstack([states[state], states[state + 1]]),
        )

    def _of_pair(self, expected: bytes, answer: Answer, context: CaseContext) -> tuple[list[float], "array[int]"]:
        """Returns the thresholds at which a case's outcome changes, and its codes before the first and after each."""
        candidates = answer.all_candidates() if answer.error is None else []
        if self.start.task.traits.has_one_class and context == NO_CONTEXT and len(candidates) > 1:
            # No threshold lets in a lower score without the best, so of a row of scores only that one matters.
            (best,) = best_first(candidates, 1)
            candidates = [found for found in candidates if found is best or found.score is None]
        reach = list(map(self._reach, candidates))
        thresholds = sorted(set(reach) - _NO_THRESHOLDS, reverse=True)
        # Scores matter only by their order, so most cases share their codes.
        bare = ENCODER.encode([replace(found, **self._unread) for found in candidates])
        order: object = reach if not thresholds else None
        if len(candidates) > 1:
            position = dict(zip(thresholds, range(len(thresholds)), strict=True))
            by_score = sorted(range(len(candidates)), key=lambda at: candidates[at].score or 0)
            order = [position.get(each, each) for each in reach], by_score
        key = (expected, context, answer.error is None, bare, str(order))
        if key not in self._known:
            if len(self._known) > _MEMO_ENTRIES:
                self._known.clear()
            codes = self._known[key] = array("i")
            for least in (math.inf, *thresholds):
                kept = [found for found, own in zip(candidates, reach, strict=True) if own >= least]
                codes.extend(self.start.encode(expected, Answer(kept, answer.error), context))
        return thresholds, self._known[key]

    def _reach(self, found: Finding) -> float:
        """Returns the highest threshold that keeps a finding."""
        if found.score is None:
            return math.inf
        if self._grid is None:
            return found.score
        reached = bisect_right(self._grid, found.score)
        return self._grid[reached - 1] if reached else -math.inf


def spread(counts: Indices) -> tuple[Indices, Indices]:
    """Returns each position as often as its count, and beside it 0, 1, 2 and so on."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
