"""The cases as compact JSON for the page's script, and what the page must say that it lacks."""

import json
from collections import Counter
from typing import Any

from evalgate.model.cases import NO_VALUE
from evalgate.model.listed_cases import CaseRow, Review
from evalgate.model.report import Report
from evalgate.reports.failures import outcome_words
from evalgate.scoring.tasks import NO_ANSWER
from evalgate.support.memo import Codes
from evalgate.support.safetext import safe_json


def case_data(report: Report) -> str:
    """Returns the cases as JSON for case_view.js. They repeat much, so each holds positions in `shared`."""
    shared: Codes[str] = Codes()
    words = outcome_words(report.task)

    def share(value: object) -> int:
        return shared[_compact(value)]

    def packed(row: CaseRow) -> list[Any]:
        review = row.review or _guessed_review(row, has_classes=bool(report.classes))
        kind = {
            "outcome": row.outcome,
            "words": words[row.outcome],
            "isFailure": row.is_failure,
            "isKnown": row.is_failure and row.known_failure is not None,
            "change": row.change,
            "cell": _cell(row),
            "isText": review.is_text,
            "isDescribed": review.is_described,
        }
        rare = {
            "note": row.note,
            "known": row.known_failure,
            "stderr": row.stderr,
            "cut": review.cut,
            "excerpts": [each.to_dict() for each in row.excerpts],
        }
        signals = sorted({found["signal"] for found in row.findings if "signal" in found})
        parts = [kind, row.expected, row.got, list(row.tags.items()), [review.labels, review.classes, signals]]
        parts.append({name: value for name, value in rare.items() if value})
        marks = [[share([mark.kind, mark.title]), mark.line or 0, *(mark.span or ())] for mark in review.marks]
        return [row.id, row.input, *map(share, parts), *marks]

    cases = _compact([packed(row) for row in report.cases])
    # With no `<`, nothing in it can end the script element.
    return safe_json(f'{{"shared":[{",".join(shared)}],"cases":{cases}}}').replace("<", "\\u003c")


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _cell(row: CaseRow) -> str | None:
    """Returns the case's cell in the confusion matrix of flagged cases."""
    if row.outcome in ("error", "unlabelled"):
        return None
    if not row.expected_findings:
        return "fp" if row.is_failure else "tn"
    return "fn" if row.is_failure and row.got.partition(";")[0] == "clean" else "tp"


def _guessed_review(row: CaseRow, *, has_classes: bool) -> Review:
    """Stands in for a case's review in a report that was not made for the page.

    Its findings are as the detector gave them, before any alias.
    """
    expected = [found["label"] for found in row.expected_findings or () if "label" in found]
    best_first = sorted(row.findings, key=lambda found: -found.get("score", 0))
    got = [found["label"] for found in best_first if "label" in found]
    predicted = NO_ANSWER if row.outcome == "error" else next(iter(got), NO_VALUE)
    classes = (next(iter(expected), NO_VALUE), predicted) if has_classes else None
    return Review(marks=[], labels=sorted({*expected, *got}), classes=classes, is_text=False, is_described=False)


def limits_of(report: Report) -> list[str]:
    """Says which cases, and which parts of their inputs, the page lacks."""
    rows, total = report.cases, report.counts.cases
    is_for_page = any(row.review for row in rows)
    said = [_held(report)] if len(rows) < total else []
    if cut := sum(bool(row.review and row.review.cut) for row in rows):
        said.append(f"Inputs too long to be shown or searched to their end: {cut:,}.")
    if is_for_page:
        return [*said, "With --verbose, the page holds everything."] if said else []
    if any(row.input.endswith("...") for row in rows):
        said.append("Long inputs are cut, and searched only as far as they are shown.")
    return [*said, "'evalgate report RUN --format html' makes a fuller page."] if said else []


def _held(report: Report) -> str:
    failures = Counter(row.outcome for row in report.cases if row.is_failure)
    others, all_others = len(report.cases) - failures.total(), report.counts.cases - report.failed_cases
    said = (
        f"This page holds {failures.total():,} of {report.failed_cases:,} failures and {others:,} of "
        f"{all_others:,} other cases, and its filters count only those."
    )
    words, changes = outcome_words(report.task), Counter(row.change for row in report.cases)
    kinds = [(words[name], failures[name], count) for name, count in report.stages.items() if not report.ranked]
    if change := report.baseline:
        kinds += [("broken", changes["broken"], change.broken_count), ("fixed", changes["fixed"], change.fixed_count)]
    short = [f"{name}, {held:,} of {count:,}" for name, held, count in kinds if held < count]
    return f"{said} Held in part: {'; '.join(short)}." if short else said
