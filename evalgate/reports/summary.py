"""The summary: the gates that failed, the cases to look at and the next command, on one screen."""

import re
from collections.abc import Sequence

import msgspec

from evalgate.model.reported.listed_cases import CaseRow
from evalgate.model.reported.report import GateResult, Report
from evalgate.reports.comparison import accepted_edit_lines
from evalgate.reports.failures import newly_broken, outcome_words
from evalgate.reports.gate_notes import gate_notes, has_labelled_cases
from evalgate.reports.next_step import (
    OF_FINDINGS,
    Location,
    Step,
    failed_gates,
    next_steps,
    report_step,
    verdict_sentence,
)
from evalgate.reports.notices import urgent_notices, with_code
from evalgate.reports.sections import has_findings
from evalgate.reports.text_layout import INDENT, WIDTH, hanging, page, shortened, width, wrap
from evalgate.support.errors import plural
from evalgate.support.safetext import printable, printable_lines

MOST_LINES = 40
_ITEM_LINES = 5
_SHOWN_CASES = 5
_SHOWN_PASSES = 6
_OUTPUT_LINES = 5
_FINDING_LINES = 6
_NAME_COLUMNS = 28
COLOURS = {"PASS": 32, "FAIL": 31, "WARN": 33}
_STATUS = re.compile(r"^(PASS|FAIL|WARN)(ED(?=:)|(?=  ))")


class _Item(msgspec.Struct, frozen=True):
    """Text that is wrapped after its prefix. If it must be cut short, its suffix is kept."""

    prefix: str
    text: str
    suffix: str = ""

    def lines(self, most: int) -> list[str]:
        room = WIDTH - width(self.prefix)
        lines = wrap(printable(self.text) + self.suffix, room)
        if len(lines) > most:
            lines[most - 1 :] = [shortened(" ".join(lines[most - 1 :]), room - len(self.suffix)) + self.suffix]
        return [(" " * width(self.prefix) if at else self.prefix) + line for at, line in enumerate(lines)]


def render_summary(report: Report, location: Location | None = None, *, colour: bool = False) -> str:
    """Returns the summary, which has at most 40 lines. Failed gates and warnings get their room first."""
    closing = closing_lines(report, location, report_step("Full report", location, "--format", "text"))
    # Blank lines follow the gates and the warnings, and one line counts the gates that passed.
    room = MOST_LINES - len(closing) - 3
    urgent = urgent_notices(report)
    notices = [_Item(f"{each.level.capitalize()}: ", each.text, with_code("", each.code)) for each in urgent]
    # Accepted edits change what the verdict means, so only warnings come before them.
    after_warnings = max((at + 1 for at, each in enumerate(urgent) if each.level == "warning"), default=0)
    notices[after_warnings:after_warnings] = [_Item("Note: ", line) for line in accepted_edit_lines(report.baseline)]
    # The headline of the findings always has its room, and a blank line.
    room -= (kept := len(_finding_lines(report, 0)) + has_findings(report))
    missed = _gate_items(report, [gate for gate in report.gates_by_urgency if gate.status != "pass"])
    gates = _fitted(missed, room - min(len(notices), room // 3), "did not pass")
    warnings = _fitted(notices, room - len(gates), "warnings and notes")
    room -= len(gates) + len(warnings)
    extras = []
    wanted = min(room, len(_finding_lines(report, _FINDING_LINES)[1:]))
    for lines in (*case_groups(report), *_command_outputs(report)):
        if len(lines) < room - wanted:
            extras.append(lines)
            room -= len(lines) + 1
    if findings := _finding_lines(report, room + kept - 1):
        extras.append(findings)
        room += kept - len(findings) - 1
    for lines in _remarks(report):
        if len(lines) < room:
            extras.append(lines)
            room -= len(lines) + 1
    gates += _passed_gates(report, room)
    lines = [line for group in (gates, *extras, warnings) if group for line in (*group, "")] + closing
    return page(list(map(coloured, lines)) if colour else lines)


def _finding_lines(report: Report, room: int) -> list[str]:
    if not has_findings(report):
        return []
    from evalgate.reports.findings import summary_lines

    return summary_lines(report, room)


def closing_lines(report: Report, location: Location | None, otherwise: list[Step]) -> list[str]:
    """Returns the verdict, where the run is saved, and the next commands, or `otherwise` if there are none."""
    lines = wrap(verdict_sentence(report), WIDTH)
    if location and location.folder:
        saved = f"Saved in {printable(location.folder)}"
        lines[-1:] = [f"{lines[-1]} {saved}"] if width(lines[-1] + saved) < WIDTH else [lines[-1], saved]
    for label, command in next_steps(report, location) or otherwise:
        # A command that can be pasted stays on one line, however long.
        lines += [f"{label}: {printable(command)}"] if location else hanging(f"{label}: ", printable(command))
    return lines


def coloured(line: str) -> str:
    """Colours the status that starts a line."""
    return _STATUS.sub(lambda status: f"\x1b[1;{COLOURS[status[1]]}m{status[0]}\x1b[0m", line)


def _fitted(items: Sequence[_Item], room: int, what: str) -> list[str]:
    """Lays items out in `room` lines. It cuts long ones short before it leaves any out."""
    for most in range(_ITEM_LINES, 0, -1):
        lines = [line for item in items[: room + 1] for line in item.lines(most)]
        if len(lines) <= room:
            return lines
    return [*lines[: room - 1], f"And {len(items) - room + 1:,} more {what}. --format text lists them."]


def _gate_items(report: Report, gates: list[GateResult]) -> list[_Item]:
    lengths = [width(printable(gate.name)) for gate in report.gates]
    columns = max((length for length in lengths if length <= _NAME_COLUMNS), default=0)
    items = []
    for gate in gates:
        name, status = printable(gate.name), f"{gate.status.upper()}  "
        detail = f"{gate.detail} ({gate.requirement})" if gate.requirement else gate.detail
        if width(name) > columns:
            items.append(_Item(status, f"{name}  {detail}"))
        else:
            items.append(_Item(f"{status}{name}{' ' * (columns - width(name))}  ", detail))
    return items


def _passed_gates(report: Report, room: int) -> list[str]:
    """Lists the first gates that passed, those on a rate first, and counts the rest."""
    passed = sorted((gate for gate in report.gates if gate.status == "pass"), key=lambda gate: gate.ci_low is None)
    most = _SHOWN_PASSES if report.passed else _SHOWN_PASSES // 2
    lines: list[str] = []
    rest = len(passed)
    for item in _gate_items(report, passed[: most + (len(passed) == most + 1)]):
        if len(longer := lines + item.lines(_ITEM_LINES)) > room:
            break
        lines, rest = longer, rest - 1
    return [*lines, f"PASS  {plural(rest, 'more gate' if lines else 'gate')}"] if rest else lines


def case_groups(report: Report) -> list[list[str]]:
    """Returns the errors, the cases that the change broke, and those that count against a failed gate."""
    errors = [row for row in report.cases if row.outcome == "error"]
    broken = [row for row in newly_broken(report) if row.outcome != "error"]
    groups = [_errors(report, errors)] if report.counts.errors else []
    if broken and report.baseline:
        total = report.baseline.broken_count - report.baseline.broken_known
        title = f"This change broke {plural(total, 'case')}"
        title += ", counting errors:" if any(row.change == "broken" for row in errors) else ":"
        groups.append([title, *_case_lines(report, broken[:_SHOWN_CASES])])
    seen, rows = {row.id for row in (*errors, *broken)}, {row.id: row for row in report.cases}
    for gate in failed_gates(report):
        ids = [case for case in gate.cases if case not in seen]
        # The list of findings says more than the ids of their cases.
        if not ids or gate.metric in OF_FINDINGS:
            continue
        count = max(gate.case_count, len(gate.cases))
        title = f"{plural(count, 'case')} {'counts' if count == 1 else 'count'} against {printable(gate.name)}"
        title += ", such as:" if count > min(len(ids), _SHOWN_CASES) else ":"
        shown = ids[:_SHOWN_CASES]
        lines = _case_lines(report, [rows[case] for case in shown if case in rows])
        if others := [printable(case) for case in shown if case not in rows]:
            lines.append(shortened(INDENT + ", ".join(others), WIDTH))
        groups.append([shortened(title, WIDTH), *lines])
        seen.update(ids)
    if report.passed and report.failed_cases and has_labelled_cases(report.composition):
        known = f" Known failures: {len(report.known_failures):,}." if report.known_failures else ""
        wrong = f"{report.failed_cases:,} of {plural(report.counts.cases, 'case')}"
        groups.append(wrap(f"The detector got {wrong} wrong, which the gates allow.{known}", WIDTH))
    return groups


def _errors(report: Report, rows: list[CaseRow]) -> list[str]:
    """Lists each distinct error once, with the cases that it struck."""
    by_error: dict[str, list[str]] = {}
    for row in rows:
        by_error.setdefault(row.got.removeprefix("error: "), []).append(row.id)
    lines = [f"The detector gave no answer for {plural(report.counts.errors, 'case')}{':' if rows else '.'}"]
    for error, ids in sorted(by_error.items(), key=lambda pair: -len(pair[1]))[:_SHOWN_CASES]:
        first = shortened(printable(ids[0]), _NAME_COLUMNS)
        more = f"{len(ids) - 1:,} more" if len(rows) == report.counts.errors else "others"
        lines += _Item(INDENT, f"{first} and {more}  {error}" if len(ids) > 1 else f"{first}  {error}").lines(2)
    if len(by_error) > _SHOWN_CASES:
        lines.append(f"{INDENT}And other errors. --format text lists more.")
    return lines


def _case_lines(report: Report, rows: list[CaseRow]) -> list[str]:
    ids = [printable(row.id) for row in rows]
    columns = min(_NAME_COLUMNS, max(map(width, ids), default=0))
    return [
        shortened(f"{INDENT}{name:<{columns}}  {printable(_what_went_wrong(report, row))}", WIDTH)
        for name, row in zip(ids, rows, strict=True)
    ]


def _what_went_wrong(report: Report, row: CaseRow) -> str:
    if row.excerpts:
        return f"{row.excerpts[0].title}  {row.excerpts[0].text}"
    if row.outcome == "wrong_label":
        return f"expected {row.expected}, got {row.got}  {row.input}"
    return f"{outcome_words(report.task)[row.outcome]}  {' '.join(row.input.split())}"


def _command_outputs(report: Report) -> list[list[str]]:
    return [
        [
            shortened(f"The output of {printable(gate.name)} ends:", WIDTH),
            *(shortened(f"{INDENT}| {line}", WIDTH) for line in printable_lines(gate.output.rstrip())[-_OUTPUT_LINES:]),
        ]
        for gate in failed_gates(report)
        if gate.output
    ]


def _remarks(report: Report) -> list[list[str]]:
    """Returns the advice on the gates, and the first remark on the size of the sample."""
    samples = list(dict.fromkeys(gate.note for gate in report.gates if gate.note))
    return [wrap(printable(text), WIDTH) for text in (*gate_notes(report), *samples[:1])]
