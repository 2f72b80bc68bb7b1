"""The text report: 80 columns, the verdict first."""

import re

from evalgate.model.reported.report import Report
from evalgate.reports.comparison import accepted_edit_lines, summary_of
from evalgate.reports.gate_notes import gate_notes
from evalgate.reports.next_step import Location, report_step
from evalgate.reports.notices import notice_line, urgent_notices
from evalgate.reports.sections import gate_table, origin_of, sections_after_notices, title_of
from evalgate.reports.summary import COLOURS, closing_lines, coloured
from evalgate.reports.text_layout import INDENT, WIDTH, hanging, page, section_lines, table, width, wrap
from evalgate.support.safetext import printable

_STATUS = re.compile(r"(?<=  )(PASS|FAIL|WARN)(?=  )|(?<=^GATE RESULTS: )(PASS|FAIL)")


def render_text(
    report: Report, location: Location | None = None, *, verbose: bool = False, colour: bool = False
) -> str:
    """Returns the report as text for a terminal."""
    origin = list(map(printable, origin_of(report)))
    lines = wrap(printable(title_of(report)), WIDTH)
    one_line = "   ".join(origin)
    lines += [one_line] if width(one_line) <= WIDTH else [line for part in origin for line in wrap(part, WIDTH)]
    verdict = ["", "=" * WIDTH, f"GATE RESULTS: {report.headline}", "=" * WIDTH, "", *_gates(report)]
    lines += map(_coloured, verdict) if colour else verdict
    remarks = list(map(notice_line, urgent_notices(report)))
    remarks += [summary_of(report.baseline)] if report.baseline else []
    for remark in [*remarks, *accepted_edit_lines(report.baseline), *gate_notes(report)]:
        lines += ["", *hanging(INDENT, printable(remark))]
    for section in sections_after_notices(report, verbose):
        lines += section_lines(section)
    closing = closing_lines(report, location, report_step("Every case", location, "--verbose"))
    return page([*lines, "", *(map(coloured, closing) if colour else closing)])


def _gates(report: Report) -> list[str]:
    gates = gate_table(report.gates_by_urgency)
    return table((), gates.rows, "lllr"[: len(gates.headers)])


def _coloured(line: str) -> str:
    return _STATUS.sub(lambda status: f"\x1b[1;{COLOURS[status[0]]}m{status[0]}\x1b[0m", line.rstrip() + "  ", count=1)
