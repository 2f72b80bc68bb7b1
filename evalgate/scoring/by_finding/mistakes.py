"""Lists the misses and false positives of single cases, by reading their answers again."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from evalgate.model.answers import ANSWERS, RECORDS, Answer
from evalgate.model.cases import EXPECTED, Cases, Expected
from evalgate.model.decisions.known_failures import HASH_PREFIX, Kind, Mistake
from evalgate.model.findings import Finding
from evalgate.scoring.score_table import blocks_with_texts
from evalgate.scoring.span_matching import match_overlapping
from evalgate.scoring.tasks import CaseContext, Task
from evalgate.support.hashing import sha256
from evalgate.support.lines import Indices, Lines


class Mistakes(NamedTuple):
    """The mistakes of one case. An errored case has missed all that it expected."""

    findings: dict[Mistake, list[Finding]]
    """For each, the findings that it stands for."""
    count_as_one: bool
    """As those of a yes-or-no case do."""

    def count(self, some: Collection[Mistake]) -> int:
        """Returns how many failures some of these mistakes count as."""
        return min(1, len(some)) if self.count_as_one else len(some)


class AnsweredCase(NamedTuple):
    """A case with all that is needed to score it again."""

    case: int
    expected: Expected
    answer: Answer
    context: CaseContext


def answered(cases: Cases, task: Task, records: Lines, indices: Indices) -> Iterator[AnsweredCase]:
    """Yields these cases with their saved answers."""
    blocks = records.blocks(indices) if len(indices) else ()
    for block, data in blocks_with_texts(cases, blocks) if cases.has_tokens else blocks:
        texts = cases.texts(block) if cases.has_tokens else [None] * len(block)
        for case, record, text in zip(block.tolist(), RECORDS.decode_lines(data), texts, strict=True):
            expected, answer = EXPECTED.decode(cases.expected[case]), ANSWERS.decode(record.answer)
            yield AnsweredCase(case, expected, answer, CaseContext(text, task.scope_of(case)))


def mistakes_of(task: Task, each: AnsweredCase) -> Mistakes:
    """Returns a case's misses and false positives, each named by the parts that matching looks at."""
    scored, matcher = task.without_ranks().score_case(each.expected, each.answer, each.context), task.matcher
    pairing, wanted = scored.pairing, matcher.wanted(each.expected)
    kept = matcher.kept(scored.answer.findings)
    if not isinstance(each.expected, list):
        if not pairing.false:
            return Mistakes({Mistake("missed"): wanted} if pairing.missed else {}, True)
        if not (pairing.by_label and pairing.by_label.false):
            return Mistakes({Mistake("false_finding"): kept}, True)
        # The corpus has labels or spans, so one false finding does not stand for the others.
        mode, false, has_own_labels = matcher.default_mode, pairing.by_label.false, True
    else:
        mode, false, has_own_labels = matcher.mode(wanted), pairing.false, not wanted or wanted[0].label is not None

    def named(kind: Kind, found: Finding) -> Mistake:
        label = found.label if has_own_labels else _route(found, wanted)
        if mode == "label":
            return Mistake(kind, label)
        if mode == "line":
            return Mistake(kind, label, found.line)
        return Mistake(kind, label, None, found.start, found.end)

    findings: dict[Mistake, list[Finding]] = {}
    sides: list[tuple[Kind, list[Finding], list[Finding]]] = [
        ("missed", pairing.missed, wanted),
        ("false_finding", false, kept),
    ]
    for kind, wrong, with_repeats in sides:
        findings |= {named(kind, found): [] for found in wrong}
        for found in with_repeats if wrong else ():
            if (mistake := named(kind, found)) in findings:
                findings[mistake].append(found)
    return Mistakes(findings, not isinstance(each.expected, list))


def _route(found: Finding, wanted: list[Finding]) -> str | None:
    """Returns the hash of a finding's steps, which stands for a label since steps may quote the input."""
    return None if wanted[0].steps is None else HASH_PREFIX + sha256(repr(found.steps).encode())[:16]


def in_common(task: Task, ours: Collection[Mistake], theirs: Collection[Mistake]) -> dict[Mistake, Mistake]:
    """Pairs the mistakes of two sides one to one.

    Under `overlap`, a false positive that moved a little is still the same.
    """
    pairs = {mistake: mistake for mistake in ours if mistake in theirs}
    if task.matcher.default_mode != "overlap":
        return pairs

    def spans(mistakes: Collection[Mistake]) -> dict[Any, Mistake]:
        return {
            (each.label, each.start, each.end): each
            for each in mistakes
            if each.kind == "false_finding" and each.start is not None and each.end is not None and each not in pairs
        }

    here, there = spans(ours), spans(theirs)
    moved, earlier = match_overlapping(list(here), list(there), task.matcher.scoring.min_overlap)
    # Only the two sets are known. In order of label and place, they pair up with their neighbours.
    in_order = (sorted(side, key=lambda span: (span[0] or "", span[1:])) for side in (moved, earlier))
    return pairs | {here[now]: there[then] for now, then in zip(*in_order, strict=True)}
