"""The cases that went wrong, and the output of failed commands."""

from collections import Counter

from evalgate.model.listed_cases import CaseRow
from evalgate.model.report import Report
from evalgate.model.settings import TaskName
from evalgate.model.tasks import traits_of
from evalgate.reports.document import Block, Entry, Paragraph, Verbatim
from evalgate.support.errors import plural

OUTCOME_WORDS = {
    "missed_by_detector": "missed by the detector",
    "dropped_by_validator": "dropped by the validator",
    "false_alarm": "false positive",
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
    """Returns the words for each outcome in a report of this task."""
    of_classes = {"wrong_label": "wrong class", "missed_by_detector": "no class"}
    return OUTCOME_WORDS | of_classes if traits_of(task).has_one_class else OUTCOME_WORDS


def command_outputs(report: Report) -> list[Block]:
    """Quotes the end of the output of each command gate that kept it."""
    return [Verbatim(f"The end of the output of {gate.name}", gate.output) for gate in report.gates if gate.output]


def case_entry(row: CaseRow, title: str) -> Entry:
    """Describes one case: what was expected, what came, and its input."""
    fields = [("expected", row.expected), ("got", row.got)]
    if not row.excerpts and not (row.note and row.input.startswith(("{", "["))):
        fields.append(("input", row.input or "(empty)"))
    fields += [(name, text) for name, text in (("note", row.note), ("known", row.known_failure)) if text]
    return Entry(title, fields, row.excerpts)


def _listed(report: Report, rows: list[CaseRow], total: int) -> list[Block]:
    blocks: list[Block] = []
    for row in rows:
        blocks.append(case_entry(row, f"{row.id}: {outcome_words(report.task)[row.outcome]}"))
        blocks += [Verbatim("", row.stderr)] if row.stderr else []
    if (unlisted := total - len(rows)) > 0:
        hidden = f"{plural(unlisted, 'reserved case')} went wrong. Reserved cases are never named."
        blocks.append(
            Paragraph(hidden if report.provenance.reserved else f"And {unlisted:,} more, which --verbose lists.")
        )
    return blocks


def newly_broken(report: Report) -> list[CaseRow]:
    """Returns the listed cases that were right in the baseline and are now wrong, unless that has been accepted."""
    return [row for row in report.cases if row.change == "broken" and not row.known_failure]


def _newly_broken_count(report: Report) -> int:
    return report.baseline.broken_count - report.baseline.broken_known if report.baseline else 0


def broken_blocks(report: Report, verbose: bool) -> list[Block]:
    """Lists the cases that this change broke. Accepted failures are not news, so they are left out."""
    broken = newly_broken(report)
    return _listed(report, broken if verbose else _first_failures(broken), _newly_broken_count(report))


def failure_blocks(report: Report, verbose: bool) -> list[Block]:
    """Lists the failed cases that `broken_blocks` does not."""
    failures = [row for row in report.cases if row.is_failure and (row.change != "broken" or row.known_failure)]
    total = report.failed_cases - _newly_broken_count(report)
    if report.passed and not verbose:
        # In a passing run, the section of known failures says enough about them.
        failures, total = [row for row in failures if not row.known_failure], total - len(report.known_failures)
    return command_outputs(report) + _listed(report, failures if verbose else _first_failures(failures), total)


def _first_failures(rows: list[CaseRow]) -> list[CaseRow]:
    """Picks the first few failures, so that one error that strikes many cases does not crowd out the rest."""
    seen = Counter[str]()
    kept = []
    for row in rows:
        if row.outcome == "error":
            seen[row.got] += 1
        if seen[row.got] <= _SHOWN_ALIKE:
            kept.append(row)
    return kept[:_SHOWN_FAILURES]
