"""The cases that went wrong, and the output of failed commands."""

from msgspec.structs import replace

from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.reported.report import Report
from evalgate.model.settings import TaskName
from evalgate.model.tasks import traits_of
from evalgate.reports.document import Block, Entry, Paragraph, Verbatim
from evalgate.support.errors import join_first, plural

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
SHOWN_FAILURES = 10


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


def _without_repeats(row: CaseRow, entry: Entry) -> Entry:
    """Drops what was expected or what came, where the title or an excerpt says the same."""
    shown = {excerpt.title.partition(" ")[2] for excerpt in row.excerpts}
    is_miss, is_false = row.outcome == "missed_by_detector", row.outcome == "false_alarm"
    implied = {
        "expected": is_false or row.expected in shown or (is_miss and not any(row.expected_findings or ())),
        "got": row.got in shown or (is_miss and not row.findings) or (is_false and not any(row.findings)),
    }
    return replace(entry, fields=[field for field in entry.fields if not implied.get(field[0])])


def _listed(report: Report, rows: list[CaseRow], total: int, verbose: bool) -> list[Block]:
    """Lists the first cases. Those with the same error are one entry, so that they do not crowd out the rest."""
    groups: dict[object, list[CaseRow]] = {}
    for at, row in enumerate(rows):
        groups.setdefault(row.got if row.outcome == "error" and not verbose else at, []).append(row)
    shown = list(groups.values())[: None if verbose else SHOWN_FAILURES]
    blocks: list[Block] = []
    for row, *alike in shown:
        entry = case_entry(row, f"{row.id}: {outcome_words(report.task)[row.outcome]}")
        if alike:
            entry = replace(entry, fields=[*entry.fields, ("also in", join_first([each.id for each in alike]))])
        blocks.append(entry if verbose else _without_repeats(row, entry))
        blocks += [Verbatim("", row.stderr)] if row.stderr else []
    if (unlisted := total - sum(map(len, shown))) > 0:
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
    return _listed(report, newly_broken(report), _newly_broken_count(report), verbose)


def failure_blocks(report: Report, verbose: bool) -> list[Block]:
    """Lists the failed cases that `broken_blocks` does not."""
    failures = [row for row in report.cases if row.is_failure and (row.change != "broken" or row.known_failure)]
    total = report.failed_cases - _newly_broken_count(report)
    if report.passed and not verbose:
        # In a passing run, the section of known failures says enough about them.
        failures, total = [row for row in failures if not row.known_failure], total - len(report.known_failures)
    return command_outputs(report) + _listed(report, failures, total, verbose)
