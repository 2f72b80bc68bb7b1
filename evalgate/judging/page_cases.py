"""The cases that the HTML report holds, each with its whole input and every finding marked."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from evalgate.judging.listing import Listing
from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import EXPECTED
from evalgate.model.contents import describe
from evalgate.model.descriptions import describe_finding
from evalgate.model.findings import Finding
from evalgate.model.listed_cases import CaseRow, Mark, MarkKind, Review
from evalgate.model.tokens import text_of
from evalgate.scoring.tasks import Context
from evalgate.support.lines import Indices

MOST_TO_REVIEW, MOST_CHARACTERS, LONGEST_INPUT = 20_000, 20_000_000, 1_000_000
# Cases that are right, and were before, only fill a page that is still small.
_SMALL_PAGE_CASES, _SMALL_PAGE_CHARACTERS = 10_000, 1_000_000


def page_cases(listing: Listing, *, everything: bool) -> list[CaseRow]:
    """In the listing's order. Kinds of case take turns, so that a limit shortens the commonest and removes none."""
    ordered = listing.cases.shown(listing.in_order(with_correct=True))
    if everything or not len(ordered):
        return list(_reviewed(listing, ordered, None))
    turns = _turns(_kinds(listing)[ordered])
    matters = (listing.severities[ordered] > 0) | (listing.changes[ordered] != 0)
    rows: dict[int, CaseRow] = {}
    characters = 0
    for group, most, most_characters in (
        (matters, MOST_TO_REVIEW, MOST_CHARACTERS),
        (~matters, _SMALL_PAGE_CASES, _SMALL_PAGE_CHARACTERS),
    ):
        places = np.flatnonzero(group)
        places = places[np.argsort(turns[places], kind="stable")][: max(0, most - len(rows))]
        for place, row in zip(places.tolist(), _reviewed(listing, ordered[places], LONGEST_INPUT), strict=True):
            if characters > most_characters and turns[place]:
                break
            rows[place] = row
            characters += len(row.input)
    return [rows[place] for place in sorted(rows)]


def _kinds(listing: Listing) -> Indices:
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


def _reviewed(listing: Listing, indices: Indices, longest: int | None) -> Iterator[CaseRow]:
    if listing.records and len(indices):
        rows = listing.rows(indices, whole_inputs=True)
        for row, (index, line) in zip(rows, listing.records.each(indices), strict=True):
            yield _with_review(listing, row, index, line, longest)


def _with_review(listing: Listing, row: CaseRow, index: int, line: bytes, longest: int | None) -> CaseRow:
    cases, task = listing.cases, listing.scores.task
    expected, value = EXPECTED.decode(cases.expected[index]), cases.input(index)
    text = None if cases.redacted else text_of(value)
    context = Context(cases.outlines.get(index, text), task.scope_of(index))
    _, pairing, error, classes, answer = task.score_case(expected, ANSWERS.decode(RECORDS.decode(line).answer), context)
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
    )
    return replace(row, input=shown, review=review, excerpts=[])


def _mark(kind: MarkKind, found: Finding) -> Mark:
    span = None if found.start is None or found.end is None else (found.start, found.end)
    return Mark(kind, describe_finding(replace(found, start=None, line=None)), span, found.line)
