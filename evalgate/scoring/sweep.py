"""The same answers, scored again at other thresholds."""

import math
from bisect import bisect_right

import numpy as np
from msgspec.structs import replace

from evalgate.model.answers import ENCODER, RECORDS, Answer, above
from evalgate.scoring.sample import CaseSample
from evalgate.scoring.table import Blocks, Table, blocks_with_texts, distinct_pairs

_THRESHOLDS = 9


def thresholds_to_try(whole: CaseSample, current: float | None) -> list[float]:
    """Spread over the scores that occur, with the current threshold and the best for F1 over cases."""
    levels = whole.curve.levels[np.isfinite(whole.curve.levels)][::-1].tolist()
    if not levels:
        return []
    picks = {round(share * (len(levels) - 1) / (_THRESHOLDS - 1)) for share in range(_THRESHOLDS)}
    picks.add(levels.index(whole.curve.best_threshold()))
    rounded = {_shortest_between(levels[at - 1] if at else None, levels[at]) for at in picks}
    return sorted(rounded | ({current} if current is not None else set()))


def _shortest_between(lower: float | None, score: float) -> float:
    """The number with the fewest digits that keeps this score and drops the next lower one."""
    for places in range(1, 16) if abs(score) < 1e15 else ():
        short: float = math.floor(score * 10**places) / 10**places
        if short <= score and (lower is None or short > lower):
            return short
    return score


def tables_at(whole: CaseSample, blocks: Blocks, thresholds: list[float], *, with_texts: bool) -> list[Table]:
    cases = whole.table.cases
    shared = Table(cases, whole.table.task.without_ranks())
    tables = [Table(cases, shared.task, shared.outcomes, shared.tallies) for _ in thresholds]
    for block, data in blocks_with_texts(cases, blocks) if with_texts else blocks:
        pairs, which = distinct_pairs(shared, block, RECORDS.decode_lines(data), with_texts=with_texts)
        known: dict[object, list[tuple[int, int]]] = {}
        rows = []
        for expected, answer, context in pairs:
            candidates = answer.all_candidates() if answer.error is None else []
            # Scores matter only by which thresholds they reach, so most cases share their row.
            reach = [None if found.score is None else bisect_right(thresholds, found.score) for found in candidates]
            rest = ENCODER.encode([replace(found, score=None, message=None, extra=None) for found in candidates])
            key = (expected, context, answer.error is None, rest, *reach)
            if key not in known:
                by_count: dict[int, tuple[int, int]] = {}
                kept = [above(threshold, candidates) for threshold in thresholds]
                for findings in kept:
                    if len(findings) not in by_count:
                        by_count[len(findings)] = shared.encode(expected, Answer(findings, answer.error), context)
                known[key] = [by_count[len(findings)] for findings in kept]
            rows.append(known[key])
        codes = np.array(rows, np.int32)[which]
        for at, table in enumerate(tables):
            table.codes[block] = codes[:, at]
    return tables
