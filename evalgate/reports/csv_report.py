"""The CSV report: a row for every case, in which no cell can become a formula."""

import csv
import io

from evalgate.model.reported.report import Report
from evalgate.support.bom import BOM
from evalgate.support.errors import EvalgateError
from evalgate.support.safetext import no_commands, spreadsheet_text

_COLUMNS = ("id", "outcome", "change", "expected", "got", "score", "input")


def render_csv(report: Report) -> str:
    """Returns the report's cases as CSV."""
    if len(report.cases) < report.counts.cases and not report.provenance.reserved:
        raise EvalgateError(
            "this report lists only some of its cases.",
            code="csv-needs-run",
            fix="Use run.render('csv'), which has them all.",
        )
    tags, output = sorted({tag for row in report.cases for tag in row.tags}), io.StringIO()
    # Quoted throughout, so that a program that splits at semicolons finds no new cell inside one.
    writer = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    changed = _changed_findings(report)
    taken = (*_COLUMNS, *changed)
    writer.writerow([*_COLUMNS, *(spreadsheet_text(f"tag {tag}" if tag in taken else tag) for tag in tags), *changed])
    for row in report.cases:
        texts = map(spreadsheet_text, (row.id, row.outcome, row.change or "", row.expected, row.got))
        findings = ("\n".join(by_case.get(row.id, ())) for by_case in changed.values())
        rest = map(spreadsheet_text, (row.input, *(row.tags.get(tag, "") for tag in tags), *findings))
        writer.writerow([*texts, "" if row.score is None else row.score, *rest])
    # Without the byte order mark, Excel does not read the file as UTF-8.
    return BOM + no_commands(output.getvalue())


def _changed_findings(report: Report) -> dict[str, dict[str, list[str]]]:
    """Returns the columns of added and of removed findings, by case, if the report lists all of them."""
    changes = report.finding_changes
    if not changes or not 0 < changes.added_count + changes.removed_count == len(changes.added) + len(changes.removed):
        return {}
    columns: dict[str, dict[str, list[str]]] = {"added_findings": {}, "removed_findings": {}}
    for by_case, listed in zip(columns.values(), (changes.added, changes.removed), strict=True):
        for each in listed:
            name = (each.label or "finding") + (f" at line {each.line}" if each.line else "")
            by_case.setdefault(each.case, []).append(f"{name}: {each.text}" if each.text else name)
    return columns
