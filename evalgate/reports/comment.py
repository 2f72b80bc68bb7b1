"""The short comment on a pull request.

The report may be forged, so every text of it goes through `_code`. A code span is the only escape that stops a mention
and a link to an issue. Every line starts with our own words, so none can be one of GitLab's quick actions.
"""

from collections.abc import Sequence

from evalgate.model.reported.comparisons import Comparison
from evalgate.model.reported.finding_changes import FindingChanges
from evalgate.model.reported.report import Report
from evalgate.reports.notices import urgent_notices
from evalgate.support.errors import plural
from evalgate.support.safetext import printable

_GATES, _NAMES, _FINDINGS, _WARNINGS = 8, 5, 3, 3
_NAME_LENGTH, _SENTENCE_LENGTH = 60, 200
_MOST_CHARACTERS = 16_000


def is_news(report: Report) -> bool:
    """Says whether a run deserves a new comment: it failed, or something changed since its baseline."""
    return not report.passed or bool(_edits(report.baseline) or _changes(report))


def render_comment(report: Report, spec: str, commit: str) -> str:
    """Returns the comment for a verdict. `commit` is the pull request's head, if the host gave it."""
    mark = "\u2705" if report.passed else "\u274c"
    git = report.provenance.git
    parts = [[f"### {mark} evalgate: {report.headline} for {_code(spec, _SENTENCE_LENGTH)}"]]
    parts.append([_commit_line(commit or (git and git.commit) or "", report.baseline)])
    parts.append(_gates(report))
    if edits := _edits(report.baseline):
        parts += [["**Changes to the gates and cases, to review**"], edits]
    if changes := _changes(report):
        parts += [["**Changes in the detector's answers**"], changes]
    warnings = [each for each in urgent_notices(report) if each.level == "warning" or each.text in report.caveats]
    parts.append(_first([f"- Note: {_code(each.text, _SENTENCE_LENGTH)}" for each in warnings], _WARNINGS))
    text = "\n\n".join("\n".join(lines) for lines in parts if any(lines)) + "\n"
    # Only a forged report is this long. A cut inside a line could open a code span.
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS].rpartition("\n")[0]


def render_no_verdict(problem: str, spec: str, commit: str) -> str:
    """Returns the comment for a job that gave no verdict. `problem` must be in our own words."""
    about = f" for {_code(spec, _SENTENCE_LENGTH)}" if spec else ""
    sentences = f"{_commit_line(commit, None)} {problem} No earlier verdict stands. The job's log has the cause."
    return f"### \u26d4 evalgate: NO VERDICT{about}\n\n{sentences.strip()}\n"


def _commit_line(commit: str, baseline: Comparison | None) -> str:
    sentences = [f"This is about commit {_code(commit[:7])}."] if commit else []
    return " ".join([*sentences, *([f"The baseline is {_code(baseline.before)}."] if baseline else [])])


def _gates(report: Report) -> list[str]:
    lines = [
        f"- **{'Failed' if gate.status == 'fail' else 'Warned'}** {_code(gate.name)}: "
        + _code(gate.detail, _SENTENCE_LENGTH)
        + (f", and it needs {_code(gate.requirement)}" if gate.requirement else "")
        for gate in report.gates_by_urgency
        if gate.status != "pass"
    ]
    return _first(lines, _GATES)


def _edits(baseline: Comparison | None) -> list[str]:
    if not baseline:
        return []
    loosened = baseline.loosened_gates or []
    known = set(loosened)
    return [
        *_listed("Loosened gates", loosened, length=2 * _NAME_LENGTH),
        *_listed("Edited gates", [name for name in baseline.edited_gates or () if name not in known]),
        *_listed("Edited cases", baseline.edited_cases or []),
        *_listed("Newly accepted failures", baseline.newly_accepted),
        *_listed("Edits accepted as intended", [edit.case or "" for edit in baseline.accepted_edits]),
        *_listed("Reasons for those edits", list(dict.fromkeys(edit.reason for edit in baseline.accepted_edits))),
    ]


def _changes(report: Report) -> list[str]:
    lines = []
    if baseline := report.baseline:
        lines += _listed("Broken cases", baseline.broken, baseline.broken_count)
        lines += _listed("Fixed cases", baseline.fixed, baseline.fixed_count)
    findings = report.finding_changes or (baseline.finding_changes if baseline else None)
    return lines + (_findings(findings) if findings else [])


def _findings(changes: FindingChanges) -> list[str]:
    lines = []
    sides = [("added", changes.added_count, changes.added), ("removed", changes.removed_count, changes.removed)]
    for how, count, findings in sides:
        if count:
            lines.append(f"- {plural(count, 'finding')} {how}")
        for each in findings[:_FINDINGS]:
            position = f"{each.case}:{each.line}" if each.line else each.case
            lines.append("  - " + ", ".join(_code(part) for part in (position, each.label, each.text) if part))
    return lines


def _listed(title: str, names: Sequence[str], count: int = 0, length: int = _NAME_LENGTH) -> list[str]:
    """Returns a line with the count and the first names, or none. A reserved case is counted, and has no name."""
    if not (count := max(count, len(names))):
        return []
    shown = [_code(name, length) for name in [name for name in names if name][:_NAMES]]
    rest = f" and {count - len(shown):,} more" if count > len(shown) else ""
    return [f"- {title} ({count:,})" + (f": {', '.join(shown)}{rest}" if shown else "")]


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"- And {len(lines) - most:,} more."]


def _code(text: str, length: int = _NAME_LENGTH) -> str:
    """Returns text as a code span on one line, which nothing in the text can close."""
    line = printable(text[: length + 1]).replace("`", "\\x60").strip()
    return f"`{line[:length] + '...' if len(line) > length else line or ' '}`"
