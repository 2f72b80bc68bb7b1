"""Scores a whole pass into one table. Equal pairs of label and answer are scored once."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalgate.model.answers import ANSWERS, ENCODER, RECORDS, Answer, Record
from evalgate.model.cases import EXPECTED, Cases
from evalgate.scoring.outcomes import NOT_RUN, Columns, Outcome, outcome_rows
from evalgate.scoring.tallies import Tallies, counts_of
from evalgate.scoring.tasks import ScoredCase, Task
from evalgate.support.lines import Indices
from evalgate.support.memo import Codes

Floats = NDArray[np.float64]
Blocks = Iterable[tuple[Indices, bytes]]
"""Journal lines, with the case of each."""

_DIGEST_CASES = 65536


@dataclass
class Table:
    """For each case, the codes of its outcome and of its tally. Until it is scored, its outcome is NOT_RUN."""

    cases: Cases
    task: Task
    outcomes: Codes[Outcome] = field(default_factory=lambda: Codes({NOT_RUN: 0}))
    tallies: Tallies = field(default_factory=Tallies)
    false_for_other_labels: int = 0
    """The false findings that a case has of each label that its tally does not name. Only `everything` has any."""

    def __post_init__(self) -> None:
        self.codes = np.zeros((len(self.cases), 2), np.int32)
        self.outcome_of_case, self.tally_of_case = self.codes.T

    def encode(self, expected_json: bytes, answer: Answer) -> tuple[int, int]:
        return self.codes_of(self.task.score_case(EXPECTED.decode(expected_json), answer))

    def codes_of(self, case: ScoredCase) -> tuple[int, int]:
        return self.outcomes[case.outcome], self.tallies.code(case, counts_of(case.pairing))

    @cached_property
    def rows(self) -> Indices:
        """The distinct outcomes, as a matrix."""
        return outcome_rows(self.outcomes, self.task.layout)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.rows, self.task.layout)

    def cases_with(self, column: Indices) -> Indices:
        """The cases whose outcome is not 0 in one of `columns`."""
        return np.flatnonzero(column[self.outcome_of_case])


class Scores(Table):
    """The table of the pass that is scored, with what else its records say."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.top_scores: Floats = np.full(len(self.cases), -np.inf)
        self.seconds: Floats = np.full(len(self.cases), np.nan)
        self.hashes = np.zeros(len(self.cases), "V16")
        self.cached = 0
        self.tokens: dict[str, tuple[int, int]] = {}
        self.has_scores = self.has_unscored = False

    def top_score(self, answer: Answer) -> float:
        """A finding without a score passes every threshold, so it ranks first."""
        if answer.error is not None:
            return -math.inf
        scores = [found.score for found in self.task.matcher.kept(answer.all_candidates())]
        known = [score for score in scores if score is not None]
        self.has_scores |= bool(known)
        if len(known) < len(scores):
            self.has_unscored = True
            return math.inf
        return max(known, default=-math.inf)

    def count_tokens(self, records: list[Record]) -> None:
        for trace in filter(None, map(attrgetter("trace"), records)):
            for exchange in trace:
                if exchange.prompt_tokens is not None:
                    prompts, replies = self.tokens.get(exchange.stage, (0, 0))
                    self.tokens[exchange.stage] = (
                        prompts + exchange.prompt_tokens,
                        replies + (exchange.reply_tokens or 0),
                    )

    @cached_property
    def digest(self) -> str:
        return digest_of(self.cases, self.hashes)


def distinct_pairs(
    cases: Cases, block: Indices, records: list[Record]
) -> tuple[Iterator[tuple[bytes, Answer]], Indices]:
    """The distinct pairs of label and answer in a block, and which of them each case has."""
    pairs: Codes[tuple[bytes, bytes]] = Codes()
    keys = zip(
        map(cases.expected.__getitem__, block.tolist()), map(bytes, map(attrgetter("answer"), records)), strict=True
    )
    which = np.fromiter(map(pairs.__getitem__, keys), np.int64, len(block))
    return ((expected, ANSWERS.decode(answer)) for expected, answer in pairs), which


def score(cases: Cases, blocks: Blocks, task: Task) -> Scores:
    scores = Scores(cases, task)
    for block, data in blocks:
        records = RECORDS.decode_lines(data)
        pairs, which = distinct_pairs(cases, block, records)
        codes, tops, hashes = [], [], []
        for expected, answer in pairs:
            codes.append(scores.encode(expected, answer))
            tops.append(scores.top_score(answer))
            hashes.append(answer_hash(answer))
        scores.codes[block] = np.array(codes, np.int32)[which]
        scores.top_scores[block] = np.array(tops)[which]
        scores.hashes[block] = np.frombuffer(b"".join(hashes), "V16")[which]
        scores.seconds[block] = np.array(list(map(attrgetter("seconds"), records)), np.float64)
        if b'"cached":' in data:
            scores.cached += sum(record.cached for record in records)
        if b'"prompt_tokens":' in data:
            scores.count_tokens(records)
    return scores


def compared_findings(answer: Answer) -> list[bytes]:
    return [
        ENCODER.encode(msgspec.structs.replace(found, extra=None) if found.extra else found)
        for found in answer.findings
    ]


def answer_hash(answer: Answer) -> bytes:
    """All errors hash alike, since their wording holds paths and addresses that change from run to run."""
    return hashlib.sha256(b"error" if answer.error is not None else b",".join(compared_findings(answer))).digest()[:16]


def digest_of(cases: Cases, hashes: NDArray[np.void]) -> str:
    by_id: Callable[[int], str] = cases.ids.__getitem__
    order = sorted(range(len(cases)), key=by_id)
    digest = hashlib.sha256()
    for start in range(0, len(order), _DIGEST_CASES):
        part = order[start : start + _DIGEST_CASES]
        digest.update(ENCODER.encode(list(map(by_id, part))) + hashes[part].tobytes())
    return digest.hexdigest()
