"""Scores a whole pass into one table. Equal pairs of label and answer are scored once."""

import hashlib
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from operator import attrgetter

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalgate.model.answers import ANSWERS, ENCODER, RECORDS, Answer, Record, field_marker, row_classes
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.findings import Finding
from evalgate.model.score_rows import is_row
from evalgate.scoring.coverage import Stretch, stretches_of, text_matters
from evalgate.scoring.exact_spans import has_shortcut, right_answer_key
from evalgate.scoring.label_scores import LabelScores
from evalgate.scoring.matching import best_first
from evalgate.scoring.outcomes import NOT_RUN, Columns, Outcome, outcome_rows
from evalgate.scoring.scopes import Scope
from evalgate.scoring.tallies import Tallies, counts_of
from evalgate.scoring.tasks import NO_CONTEXT, CaseContext, ScoredCase, Task
from evalgate.scoring.words import Words
from evalgate.support.lines import Indices, line_lengths
from evalgate.support.memo import Codes, Memo

Floats = NDArray[np.float64]
Blocks = Iterable[tuple[Indices, bytes]]
"""Journal lines, with the case of each."""

_SPAN = field_marker(Finding, "start")
_EXTRA, _SCORE = attrgetter("extra"), attrgetter("score")
_DIGEST_CASES = 65536
_MOST_REMEMBERED = 200_000


@dataclass(eq=False, repr=False)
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

    def encode(self, expected_json: bytes, answer: Answer, context: CaseContext = NO_CONTEXT) -> tuple[int, int]:
        """Scores an answer, and returns the codes of its outcome and its tally."""
        return self.codes_of(self.task.score_case(EXPECTED.decode(expected_json), answer, context))

    def codes_of(self, case: ScoredCase) -> tuple[int, int]:
        """Returns the codes of a scored case's outcome and tally."""
        return self.outcomes[case.outcome], self.tallies.code(case, counts_of(case.pairing))

    @cached_property
    def rows(self) -> Indices:
        """The distinct outcomes, as a matrix."""
        return outcome_rows(self.outcomes, self.task.layout)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.rows, self.task.layout)

    def cases_with(self, column: Indices) -> Indices:
        """Returns the cases whose outcome is not 0 in one of `columns`."""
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
        self.has_tied_ranking = self.has_ranking_against_scores = False
        self.words = Words()
        self.by_label = LabelScores(len(self.cases))
        self.lost_spans: dict[int, int] = {}
        """For each case that has any, its found spans that start no token and touch nothing expected."""

    def note_order(self, answer: Answer) -> None:
        """Notes whether an answer's scores are all equal, or disagree with its order."""
        scores = [found.score for found in answer.findings if found.score is not None]
        if len(scores) > 1:
            ordered = sorted(scores, reverse=True)
            self.has_tied_ranking |= ordered[0] == ordered[-1]
            self.has_ranking_against_scores |= scores != ordered

    def top_score(self, answer: Answer) -> float:
        """Returns the score by which a case ranks on a curve.

        A finding without a score passes every threshold, so it ranks first.
        """
        if answer.error is not None:
            return -math.inf
        kept = self.task.matcher.kept(answer.all_candidates())
        scores = list(map(_SCORE, kept))
        unscored = scores.count(None)
        self.has_scores |= unscored < len(scores)
        if unscored:
            self.has_unscored = True
            return math.inf
        best: float = max(scores) if scores else -math.inf
        return best

    def count_tokens(self, records: list[Record]) -> None:
        """Adds the records' prompt and reply tokens to the totals of their stages."""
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

    def label_scores(self, label: str) -> Floats:
        """Returns each case's score for one label before the threshold, or -inf where it has none.

        A finding without a score passes every threshold, so it gives inf. Only tasks with classes or label sets
        keep these scores.
        """
        return self.by_label.of(label)


def distinct_pairs(
    table: Table, block: Indices, records: list[Record], *, with_texts: bool, only_findings: bool = False
) -> tuple[Iterator[tuple[bytes, Answer, CaseContext]], Indices]:
    """Returns the distinct pairs of label and answer in a block, and which of them each case has.

    Pairs are also told apart by their scope, and with `with_texts` by their input if they hold a span. If
    `only_findings` will be scored, and no candidates, an input that cannot change their coverage is left out.
    """
    pairs: Codes[tuple[bytes, bytes, str | None, Scope]] = Codes()
    labels = list(map(table.cases.expected.__getitem__, block.tolist()))
    answers = list(map(bytes, map(attrgetter("answer"), records)))
    scopes = map(table.task.scope_of, block.tolist()) if table.task.scopes else repeat(None)
    texts: Iterable[str | None] = repeat(None)
    if with_texts:
        each = zip(labels, answers, table.cases.texts(block), strict=True)
        if only_findings and table.task.matcher.default_mode != "token":
            spans = Memo(_spans_of_pair)
            texts = [
                text if text is not None and (own := spans[label, answer]) and text_matters(text, own) else None
                for label, answer, text in each
            ]
        else:
            texts = (text if _SPAN in label or _SPAN in answer else None for label, answer, text in each)
    keys = zip(labels, answers, texts, scopes, strict=False)
    which = np.fromiter(map(pairs.__getitem__, keys), np.int64, len(block))
    decoded = (
        (expected, ANSWERS.decode(answer), NO_CONTEXT if text is None and scope is None else CaseContext(text, scope))
        for expected, answer, text, scope in pairs
    )
    return decoded, which


def _spans_of_pair(pair: tuple[bytes, bytes]) -> list[Stretch]:
    expected, findings = EXPECTED.decode(pair[0]), ANSWERS.decode(pair[1]).findings
    return stretches_of(expected + findings if isinstance(expected, list) and expected != findings else findings)


def blocks_with_texts(cases: Cases, blocks: Blocks) -> Iterator[tuple[Indices, bytes]]:
    """Cuts blocks so that their inputs, too, fit in memory."""
    for block, data in blocks:
        ends, start = np.cumsum(line_lengths(data)), 0
        while start < len(block):
            count = cases.inputs.fitting(block[start:])
            yield block[start : start + count], data[ends[start - 1] if start else 0 : ends[start + count - 1]]
            start += count


def score(cases: Cases, blocks: Blocks, task: Task) -> Scores:
    """Scores every answer of a pass."""
    scores, with_texts = Scores(cases, task), cases.vocabulary.has_spans or cases.has_tokens
    scored_before: dict[Hashable, tuple[int, int]] = {}
    takes_shortcut = has_shortcut(task)
    only_best_counts = task.matcher.top == 1 and not (task.layout or task.scopes or with_texts)
    keeps_labels = task.has_classes or task.traits.has_one_class or task.traits.has_label_sets
    notes_order = task.layout or task.has_classes
    notes_words = cases.vocabulary.is_yes_no and not (task.traits.has_one_class or task.traits.is_ranked)
    takes_rows = row_classes(cases.classes) and not (with_texts or notes_words)
    for block, data in blocks_with_texts(cases, blocks) if with_texts else blocks:
        records = RECORDS.decode_lines(data)
        scores.seconds[block] = np.array(list(map(attrgetter("seconds"), records)), np.float64)
        scores.cached += sum(map(attrgetter("cached"), records))
        scores.count_tokens(records)
        if takes_rows and (are_rows := np.array([is_row(record.answer) for record in records], bool)).any():
            rows = [bytes(record.answer) for record in compress(records, are_rows.tolist())]
            _score_rows(scores, block[are_rows], rows, scored_before)
            block, records = block[~are_rows], list(compress(records, (~are_rows).tolist()))
            if not records:
                continue
        pairs, which = distinct_pairs(scores, block, records, with_texts=with_texts, only_findings=True)
        codes, tops, hashes, candidates = [], [], [], []
        repeats, lost = np.bincount(which).tolist(), {}
        for pair, (expected, answer, context) in enumerate(pairs):
            wanted, judged = EXPECTED.decode(expected), answer
            key: Hashable = right_answer_key(wanted, answer, context.text) if takes_shortcut else None
            if only_best_counts and len(answer.findings) > 1 and answer.proposed is None:
                # Rows of scores all differ, but few pairs of expected and best class do.
                (best,) = best_first(answer.findings, 1)
                key = expected, ENCODER.encode(msgspec.structs.replace(best, score=None))
                judged = Answer([best], candidates=answer.candidates)
            if not (code := scored_before.get(key)):
                case = task.score_case(wanted, judged, context)
                code, judged = scores.codes_of(case), case.answer
                if case.lost_spans:
                    lost[pair] = case.lost_spans
                if key and len(scored_before) < _MOST_REMEMBERED:
                    scored_before[key] = code
            codes.append(code)
            if notes_order:
                scores.note_order(answer)
            if notes_words and not scores.words.has_other_answer:
                scores.words.note(answer, repeats[pair] if wanted else -repeats[pair])
            tops.append(scores.top_score(judged))
            hashes.append(answer_hash(answer))
            if keeps_labels:
                given = answer.all_candidates() if answer.error is None else []
                candidates.append(list(filter(None, map(task.matcher.scored, given))))
        if keeps_labels:
            scores.by_label.add_answers(block, candidates, which)
        if lost:
            each = zip(block.tolist(), which.tolist(), strict=True)
            scores.lost_spans |= {index: lost[pair] for index, pair in each if pair in lost}
        scores.codes[block] = np.array(codes, np.int32)[which]
        scores.top_scores[block] = np.array(tops)[which]
        scores.hashes[block] = np.frombuffer(b"".join(hashes), "V16")[which]
    return scores


def _score_rows(
    scores: Scores, block: Indices, answers: list[bytes], scored_before: dict[Hashable, tuple[int, int]]
) -> None:
    """Scores answers that are rows of scores as one matrix. Only a row with a new outcome becomes findings."""
    from evalgate.scoring.row_blocks import RowBlock, RowView

    task, cases, rows = scores.task, block.tolist(), RowBlock(answers)
    view, expected = RowView(task, rows.classes), list(map(scores.cases.expected.__getitem__, cases))
    scopes = list(map(task.scope_of, cases)) if task.scopes else None
    codes = []
    for at, key in enumerate(view.keys(rows, expected, scopes)):
        if not (code := scored_before.get(key)):
            code = scores.encode(expected[at], rows.answer(at), task.context_of(cases[at]))
            if key and len(scored_before) < _MOST_REMEMBERED:
                scored_before[key] = code
        codes.append(code)
    scores.codes[block] = codes
    scores.top_scores[block] = top_scores = view.top_scores(rows, scopes)
    scores.hashes[block] = np.frombuffer(b"".join([hashlib.sha256(row).digest()[:16] for row in answers]), "V16")
    scores.has_scores |= bool(np.isfinite(top_scores).any())
    if task.layout or task.has_classes:
        scores.has_tied_ranking |= rows.has_tied_row()
    scores.by_label.add_rows(block, view.labels, rows.scores)


def compared_findings(answer: Answer) -> list[bytes]:
    """Returns each finding as the bytes by which answers are compared, which leave out its unread keys."""
    return [
        ENCODER.encode(msgspec.structs.replace(found, extra=None) if found.extra else found)
        for found in answer.findings
    ]


def answer_hash(answer: Answer) -> bytes:
    """Returns a 16-byte hash of an answer's findings.

    All errors hash alike, since their wording holds paths and addresses that change from run to run.
    """
    if answer.error is not None:
        compared = b"error"
    elif any(map(_EXTRA, answer.findings)):
        compared = b",".join(compared_findings(answer))
    else:
        compared = ENCODER.encode(answer.findings)[1:-1]
    return hashlib.sha256(compared).digest()[:16]


def digest_of(cases: Cases, hashes: NDArray[np.void]) -> str:
    """Returns one hash of all ids and answers, whatever the order of the cases."""
    by_id: Callable[[int], str] = cases.ids.__getitem__
    order = sorted(range(len(cases)), key=by_id)
    digest = hashlib.sha256()
    for start in range(0, len(order), _DIGEST_CASES):
        part = order[start : start + _DIGEST_CASES]
        digest.update(ENCODER.encode(list(map(by_id, part))) + hashes[part].tobytes())
    return digest.hexdigest()
