"""Chooses the cases that the HTML report holds, and marks each finding in their inputs."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from evalgate.detectors.llm.placeholders import as_prompt_text
from evalgate.judging.failures import CaseListing
from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED
from evalgate.model.contents import describe
from evalgate.model.findings import Finding
from evalgate.model.passes import under
from evalgate.model.reported.descriptions import describe_finding, describe_findings
from evalgate.model.reported.listed_cases import CaseRow, Flip, Mark, MarkKind, Review
from evalgate.model.reported.report import GateResult
from evalgate.model.tokens import text_of
from evalgate.scoring.coverage import stretches_of
from evalgate.scoring.flips import flipped_cases
from evalgate.support.lines import Indices, Lines

_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
MOST_TO_REVIEW, MOST_CHARACTERS, LONGEST_INPUT = 20_000, 20_000_000, 1_000_000
# Cases that are right, and were before, only fill a page that is still small.
_SMALL_PAGE_CASES, _SMALL_PAGE_CHARACTERS = 10_000, 1_000_000


ChangedInputs = Callable[[str], Lines | None]
"""Returns, by the name of a pass, the records of the inputs as that pass changed them."""


class _Flips:
    """The cases that flipped under each change that an invariance gate tried."""

    def __init__(self, listing: CaseListing, changed_inputs: ChangedInputs | None) -> None:
        self.listing = listing
        self.changes: dict[int, list[str]] = {}
        self.inputs: dict[str, Lines | None] = {}
        evidence = listing.evidence
        for change in evidence.spec.changes:
            if listing.records and (answers := evidence.passes.get(under(change).name)):
                for index in flipped_cases(listing.scores, listing.records, answers).tolist():
                    self.changes.setdefault(index, []).append(change)
                if changed_inputs and not listing.cases.redacted:
                    self.inputs[change] = changed_inputs(under(change).name)

    def of_case(self, index: int, longest: int | None) -> list[Flip]:
        """Returns each change that flipped a case, with the input and the answer that it led to."""
        flips = []
        for change in self.changes.get(index, ()):
            answer = ANSWERS.decode(RECORDS.decode(self.listing.evidence.passes[under(change).name].line(index)).answer)
            kept = self.listing.scores.task.matcher.kept(answer.findings)
            text = None
            if (inputs := self.inputs.get(change)) and (line := RECORDS.decode(inputs.line(index)).input):
                value = msgspec.json.decode(line)
                text = (text_of(value) or as_prompt_text(value))[:longest]
            flips.append(
                Flip(change, describe_findings(kept) if answer.error is None else f"error: {answer.error}", text)
            )
        return flips


def page_cases(
    listing: CaseListing,
    *,
    everything: bool,
    gates: Sequence[GateResult] = (),
    changed_inputs: ChangedInputs | None = None,
) -> list[CaseRow]:
    """Returns the cases that the HTML report holds, each with its whole input and every finding marked.

    Kinds of case take turns, so that a limit shortens the commonest kind and removes none. No limit removes a case
    that one of `gates` names.
    """
    ordered = listing.cases.shown(listing.in_order(with_correct=True))
    if not len(ordered):
        return []
    flips = _Flips(listing, changed_inputs)
    if everything:
        return list(_reviewed(listing, ordered, flips, None))
    turns = _turns(_kinds(listing)[ordered])
    matters = (listing.severities[ordered] > 0) | (listing.changes[ordered] != 0)
    matters |= np.isin(ordered, list(flips.changes))
    if listing.scores.task.gates_coverage:
        spans = listing.scores.columns.spans
        matters |= np.less(spans.covered_spans, spans.spans)[listing.scores.outcome_of_case[ordered]]
    is_named = np.isin(ordered, [listing.cases.index_of[name] for gate in gates for name in gate.cases])
    named = _reviewed(listing, ordered[is_named], flips, LONGEST_INPUT)
    rows = dict(zip(np.flatnonzero(is_named).tolist(), named, strict=True))
    characters = sum(len(row.input) for row in rows.values())
    for group, most, most_characters in (
        (matters, MOST_TO_REVIEW, MOST_CHARACTERS),
        (~matters, _SMALL_PAGE_CASES, _SMALL_PAGE_CHARACTERS),
    ):
        places = np.flatnonzero(group & ~is_named)
        places = places[np.argsort(turns[places], kind="stable")][: max(0, most - len(rows))]
        reviewed = _reviewed(listing, ordered[places], flips, LONGEST_INPUT)
        for place, row in zip(places.tolist(), reviewed, strict=True):
            if characters > most_characters and turns[place]:
                break
            rows[place] = row
            characters += len(row.input)
    return [rows[place] for place in sorted(rows)]


def _kinds(listing: CaseListing) -> Indices:
    """One number for each outcome, change from the baseline, and whether the case is known."""
    scores = listing.scores
    _, outcomes = np.unique([scores.task.name_outcome(each) for each in scores.outcomes], return_inverse=True)
    is_known = np.zeros(len(listing.cases), np.int64)
    is_known[list(listing.known)] = 1
    kinds: Indices = (outcomes[scores.outcome_of_case] * 3 + listing.changes + 1) * 2 + is_known
    return kinds


def _turns(kinds: Indices) -> Indices:
    """For each, how many of its kind come before it."""
    order = np.argsort(kinds, kind="stable")
    turns = np.empty(len(kinds), np.int64)
    turns[order] = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
    return turns


def _reviewed(listing: CaseListing, indices: Indices, flips: _Flips, longest: int | None) -> Iterator[CaseRow]:
    if listing.records and len(indices):
        rows = listing.rows(indices, whole_inputs=True)
        for row, (index, line) in zip(rows, listing.records.each(indices), strict=True):
            yield _with_review(listing, row, index, line, flips.of_case(index, longest), longest)


def _with_review(
    listing: CaseListing, row: CaseRow, index: int, line: bytes, flips: list[Flip], longest: int | None
) -> CaseRow:
    cases, task = listing.cases, listing.scores.task
    expected, value = EXPECTED.decode(cases.expected[index]), cases.input(index)
    text = None if cases.redacted else text_of(value)
    context = task.context_of(index, cases.outlines.get(index, text))
    outcome, pairing, error, classes, answer, *_ = task.score_case(
        expected, ANSWERS.decode(RECORDS.decode(line).answer), context
    )
    kept = [] if error else task.matcher.kept(answer.findings)
    judged: dict[MarkKind, list[Finding]]
    if isinstance(expected, list):
        pointed_at = task.wrong_findings(pairing)
        judged = {"missed": pointed_at.missed, "false": pointed_at.false, "matched": pointed_at.hits}
    elif expected is None:
        judged = {"found": kept}
    else:
        # Scoring lets one finding stand for all of a yes-or-no case.
        judged = {"matched": kept} if expected else {"false": kept}
    marks = [_mark(kind, found) for kind, findings in judged.items() for found in findings]
    if task.gates_coverage and not error and outcome.spans.covered_spans < outcome.spans.spans:
        marks += _uncovered(context.text, task.matcher.wanted(expected), kept)
    whole = row.input if text is None else text
    shown = whole[:longest]
    review = Review(
        # A lone label says no more than `expected` and `got` do.
        marks=marks if len(marks) > 2 or any(mark.span or mark.line for mark in marks) else [],
        labels=sorted({found.label for found in (*task.matcher.wanted(expected), *kept) if found.label}),
        classes=classes,
        is_text=text is not None,
        is_described=cases.redacted or describe(value) is not None,
        cut=len(whole) - len(shown),
        has_false_positive=bool(pairing.false),
        has_miss=bool(pairing.missed),
        flips=flips,
    )
    return replace(row, input=shown, review=review, excerpts=[])


def _uncovered(text: str | None, wanted: list[Finding], kept: list[Finding]) -> list[Mark]:
    """Marks the characters of the expected spans that no finding covers. White space needs no cover."""
    if text is None:
        return []
    is_open = np.zeros(len(text), np.uint8)
    for findings, value in ((wanted, 1), (kept, 0)):
        for start, end in stretches_of(findings):
            is_open[start:end] = value
    parts = (_TRIMMED.search(text, *run.span()) for run in re.finditer(b"\x01+", is_open.tobytes()))
    return [Mark("uncovered", "expected text that no finding covers", part.span(), None) for part in parts if part]


def _mark(kind: MarkKind, found: Finding) -> Mark:
    span = None if found.start is None or found.end is None else (found.start, found.end)
    return Mark(kind, describe_finding(replace(found, start=None, line=None)), span, found.line)
