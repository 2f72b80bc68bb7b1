"""The cases as compact JSON for the page's script, and what the page must say that it lacks."""

import json
from collections import Counter
from typing import Any

from evalgate.model.cases import NO_VALUE
from evalgate.model.reported.descriptions import describe_findings
from evalgate.model.reported.listed_cases import CaseRow, Review
from evalgate.model.reported.report import Report
from evalgate.model.tasks import traits_of
from evalgate.reports.failures import outcome_words
from evalgate.scoring.tasks import NO_ANSWER
from evalgate.support.memo import Codes
from evalgate.support.safetext import safe_json

# What the page calls a case whose answer is not wrong, and which still counts against a gate.
_SHORTFALL_WORDS = {"flipped": "flipped", "uncovered": "not fully covered", "against_gate": "counts against a gate"}


def _gates_by_case(report: Report) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for gate in report.gates:
        for case in gate.cases if gate.status != "pass" else ():
            named.setdefault(case, []).append(gate.name)
    return named


def _outcomes(report: Report, row: CaseRow, review: Review, *, is_named: bool) -> list[str]:
    """Returns the outcomes that the filter finds a case under. The first is the one that the case shows."""
    is_mixed = row.outcome == "wrong_label" and not traits_of(report.task).has_one_class
    holds = {
        row.outcome: row.is_failure,
        "flipped": bool(review.flips),
        "uncovered": any(mark.kind == "uncovered" for mark in review.marks),
    }
    if is_mixed or row.outcome == "dropped_by_validator":
        holds |= {"false_alarm": review.has_false_positive, "missed_by_detector": is_mixed and review.has_miss}
    return [name for name, is_so in holds.items() if is_so] or ["against_gate" if is_named else row.outcome]


def case_data(report: Report) -> str:
    """Returns the cases as JSON for case_view.js. They repeat much, so each holds positions in `shared`."""
    shared: Codes[str] = Codes()
    words, named = outcome_words(report.task) | _SHORTFALL_WORDS, _gates_by_case(report)

    def share(value: object) -> int:
        return shared[_compact(value)]

    def packed(row: CaseRow) -> list[Any]:
        review = row.review or _guessed_review(row, has_classes=bool(report.classes))
        outcomes = _outcomes(report, row, review, is_named=row.id in named)
        kind = {
            "outcomes": outcomes,
            "gates": named.get(row.id, []),
            "isFailure": row.is_failure or outcomes[0] in _SHORTFALL_WORDS,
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
            "flips": [each.to_dict() for each in review.flips],
            "cut": review.cut,
            "excerpts": [each.to_dict() for each in row.excerpts],
        }
        signals = sorted({found["signal"] for found in row.findings if "signal" in found})
        expected = "" if row.outcome == "unlabelled" else row.expected
        parts = [kind, expected, row.got, list(row.tags.items()), [review.labels, review.classes, signals]]
        parts.append({name: value for name, value in rare.items() if value})
        marks = [[share([mark.kind, mark.title]), mark.line or 0, *(mark.span or ())] for mark in review.marks]
        return [row.id, row.input, *map(share, parts), *marks]

    # An unlabelled case is never wrong, so only this puts it first when it counts against a gate.
    rows = sorted(report.cases, key=lambda row: not (row.is_failure or row.change or row.id in named))
    cases = _compact([packed(row) for row in rows])
    return in_script(f'{{"words":{_compact(words)},"shared":[{",".join(shared)}],"cases":{cases}}}')


def in_script(data: str) -> str:
    """Returns the same JSON with no `<`, so that nothing in it can end a script element."""
    return safe_json(data).replace("<", "\\u003c")


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _cell(row: CaseRow) -> str | None:
    """Returns the case's cell in the confusion matrix of flagged cases."""
    if row.outcome in ("error", "unlabelled"):
        return None
    if not row.expected_findings:
        return "fp" if row.is_failure else "tn"
    return "fn" if row.is_failure and row.got.partition(";")[0] == describe_findings([]) else "tp"


def _guessed_review(row: CaseRow, *, has_classes: bool) -> Review:
    """Stands in for a case's review in a report that was not made for the page.

    Its findings are as the detector gave them, before any alias.
    """
    expected = [found["label"] for found in row.expected_findings or () if "label" in found]
    best_first = sorted(row.findings, key=lambda found: -found.get("score", 0))
    got = [found["label"] for found in best_first if "label" in found]
    predicted = NO_ANSWER if row.outcome == "error" else next(iter(got), NO_VALUE)
    classes = (next(iter(expected), NO_VALUE), predicted) if has_classes else None
    wrong = {excerpt.title.partition(" ")[0] for excerpt in row.excerpts}
    return Review(
        marks=[],
        labels=sorted({*expected, *got}),
        classes=classes,
        is_text=False,
        is_described=False,
        has_false_positive="false" in wrong,
        has_miss="missed" in wrong,
    )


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
    held = f"{others:,} of {all_others:,} cases"
    if report.failed_cases:
        held = f"{failures.total():,} of {report.failed_cases:,} failures and {others:,} of {all_others:,} other cases"
    said = f"This page holds {held}, and its filters count only those."
    words, changes = outcome_words(report.task), Counter(row.change for row in report.cases)
    kinds = [(words[name], failures[name], count) for name, count in report.stages.items() if not report.ranked]
    if change := report.baseline:
        kinds += [("broken", changes["broken"], change.broken_count), ("fixed", changes["fixed"], change.fixed_count)]
    short = [f"{name}, {shown:,} of {count:,}" for name, shown, count in kinds if shown < count]
    return f"{said} Held in part: {'; '.join(short)}." if short else said
