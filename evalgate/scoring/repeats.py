"""Finds the cases that were answered differently in two runs of the corpus."""

from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.model.answers import ANSWERS, RECORDS, Answer
from evalgate.model.settings import DeterminismGate
from evalgate.scoring.score_table import compared_findings
from evalgate.support.lines import Indices, Lines


class Repeated(NamedTuple):
    """The cases that a further run asked, and those of them whose answers differ from the first run's."""

    asked: Indices
    differing: list[int]


def compare_repeat(first: Lines, repeat: Lines, gate: DeterminismGate) -> Repeated:
    """Compares a further run with the first, within the gate's tolerance."""
    asked, differing = np.flatnonzero(repeat.lengths), []
    for (index, line), (_, other_line) in zip(first.each(asked), repeat.each(asked), strict=True):
        one, other = RECORDS.decode(line).answer, RECORDS.decode(other_line).answer
        if one != other and not _agree(ANSWERS.decode(one), ANSWERS.decode(other), gate):
            differing.append(index)
    return Repeated(asked, differing)


def _agree(one: Answer, other: Answer, gate: DeterminismGate) -> bool:
    if (one.error is None) != (other.error is None) or len(one.findings) != len(other.findings):
        return False
    for (rest, has_score, score), (other_rest, other_has_score, other_score) in zip(
        _parts(one, gate), _parts(other, gate), strict=True
    ):
        # 0.8 - 0.7 is a hair over 0.1 in binary, and must still be within a tolerance of 0.1.
        if (rest, has_score) != (other_rest, other_has_score) or abs(score - other_score) > gate.tolerance * (1 + 1e-9):
            return False
    return True


def _parts(answer: Answer, gate: DeterminismGate) -> list[tuple[bytes, bool, float]]:
    unscored = compared_findings(Answer([msgspec.structs.replace(found, score=None) for found in answer.findings]))
    parts = [
        (rest, found.score is not None, found.score or 0) for rest, found in zip(unscored, answer.findings, strict=True)
    ]
    return sorted(parts) if gate.ignore_order else parts
