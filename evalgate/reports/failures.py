"""The cases that went wrong, and the output of failed commands."""

from collections import Counter

from evalgate.model.report import CaseRow, Report
from evalgate.model.settings import TaskName
from evalgate.reports.document import Block, Entry, Paragraph, Verbatim
from evalgate.support.errors import plural

OUTCOME_WORDS = {
    "missed_by_detector": "missed by the detector",
    "dropped_by_validator": "dropped by the validator",
    "false_alarm": "false alarm",
    "wrong_label": "wrong or incomplete findings",
    "error": "error",
    "ranked_lower": "not ranked first",
    "not_found": "not found",
    "correct": "correct",
    "unlabelled": "unlabelled",
}
_SHOWN_FAILURES = 10
_SHOWN_ALIKE = 3


def outcome_words(task: TaskName) -> dict[str, str]:
    of_classes = {"wrong_label": "wrong class", "missed_by_detector": "no class"}
    return OUTCOME_WORDS | of_classes if task == "classification" else OUTCOME_WORDS


def command_outputs(report: Report) -> list[Block]:
    return [Verbatim(f"The end of the output of {gate.name}", gate.output) for gate in report.gates if gate.output]


def failure_blocks(report: Report, verbose: bool) -> list[Block]:
    blocks = command_outputs(report)
    failures = [row for row in report.cases if row.is_failure]
    # In a passing run, the section of known failures says enough about them.
    explained = 0 if verbose or not report.passed else len(report.known_failures)
    rows = failures if verbose else _telling([row for row in failures if not (explained and row.known_failure)])
    for row in rows:
        fields = [("expected", row.expected), ("got", row.got)]
        if not row.excerpts and not (row.note and row.input.startswith(("{", "["))):
            fields.append(("input", row.input or "(empty)"))
        fields += [(name, text) for name, text in (("note", row.note), ("known", row.known_failure)) if text]
        blocks.append(Entry(f"{row.id}: {outcome_words(report.task)[row.outcome]}", fields, row.excerpts))
        blocks += [Verbatim("", row.stderr)] if row.stderr else []
    if unlisted := report.failed_cases - explained - len(rows):
        hidden = f"{plural(unlisted, 'reserved case')} went wrong. Reserved cases are never named."
        blocks.append(
            Paragraph(hidden if report.provenance.reserved else f"And {unlisted:,} more, which --verbose lists.")
        )
    return blocks


def _telling(rows: list[CaseRow]) -> list[CaseRow]:
    """The first few failures, where one error that strikes many cases does not crowd out the rest."""
    seen = Counter[str]()
    kept = []
    for row in rows:
        seen[row.got] += row.outcome == "error"
        if seen[row.got] <= _SHOWN_ALIKE:
            kept.append(row)
    return kept[:_SHOWN_FAILURES]
