"""The Markdown report, for a step summary or a pull request."""

import re
from collections.abc import Iterable

from evalgate.model.reported.report import Report
from evalgate.reports.comparison import accepted_edit_lines, summary_of
from evalgate.reports.document import Block, Bullets, Diff, Entry, Grid, Paragraph, Section
from evalgate.reports.gate_notes import gate_notes
from evalgate.reports.next_step import Location, next_steps
from evalgate.reports.notices import notice_line, urgent_notices
from evalgate.reports.sections import FINDINGS, finding_blocks, gate_table, origin_of, sections_after_notices, title_of
from evalgate.reports.summary import case_groups
from evalgate.support.safetext import no_commands, printable, printable_lines

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "&#64;"}
# An underscore inside a word is never emphasis. A colon or dot is escaped only where it could make a link or an emoji.
_MARKUP = re.compile(
    r"[\\`*\[\]|~#$<>&@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?i:(?<=www)\.)|^[-+=]|(?<=\d)[.)](?= |$)(?<=^..)"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_MARKS = {"pass": "\u2705", "fail": "\u274c", "warn": "\u26a0\ufe0f"}
_CASE_GROUPS = 3
_LEADING_LABELS = 10


def escape(text: str) -> str:
    """Returns a user's text as one line that Markdown shows as it is."""
    escaped = _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), printable(text).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def render_markdown(report: Report, location: Location | None = None, *, verbose: bool = False) -> str:
    """Returns the report as Markdown. It leads with what the summary says, and folds the rest away."""
    parts = [f"## {_MARKS[report.verdict]} {report.headline}: {escape(title_of(report))}"]
    if report.baseline:
        parts.append(escape(summary_of(report.baseline)))
    leading = [gate for gate in report.gates_by_urgency if report.passed or gate.status != "pass"]
    parts.append(_block(gate_table(leading, _MARKS)))
    parts += [f"> {escape(notice_line(notice))}" for notice in urgent_notices(report)]
    parts += map(escape, accepted_edit_lines(report.baseline))
    if groups := case_groups(report)[:_CASE_GROUPS]:
        parts.append(_fenced("\n\n".join(map("\n".join, groups))))
    parts += map(_block, finding_blocks(report, None if verbose else _LEADING_LABELS))
    parts += map(escape, gate_notes(report))
    for label, command in next_steps(report, location):
        parts += [f"**{label}:**", _fenced(printable(command))]
    sections = [each for each in sections_after_notices(report, verbose) if each.is_note or each.title != FINDINGS]
    if passed := report.gates_by_urgency[len(leading) :]:
        sections.insert(0, Section("Gates that passed", [gate_table(passed, _MARKS)]))
    for section in sections:
        body = map(_block, section.blocks)
        parts += ["<details><summary>", f"**{escape(section.title)}**", "</summary>", *body, "</details>"]
    return _joined([*parts, escape(" | ".join(origin_of(report)))])


def render_sections(sections: Iterable[Section]) -> str:
    """Returns sections as Markdown, none of them folded."""
    return _joined(
        [part for section in sections for part in (f"### {escape(section.title)}", *map(_block, section.blocks))]
    )


def _joined(parts: list[str]) -> str:
    return no_commands("\n\n".join(parts) + "\n")


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return "  \n".join(escape(line) for line in block.text.split("\n"))
    if isinstance(block, Bullets):
        return "\n".join(f"- {escape(item)}" for item in block.items)
    if isinstance(block, Grid):
        from evalgate.reports.tabulated import markdown_table

        rows = [list(map(escape, row)) for row in block.rows]
        return markdown_table(list(map(escape, block.headers)), rows, block.align)
    if isinstance(block, Entry):
        lines = [f"- {name}: {escape(text)}" for name, text in block.fields]
        lines += [
            f"- {escape(each.title)}: {_spaced(each.before)}<ins>{_spaced(each.text)}</ins>{_spaced(each.after)}"
            for each in block.excerpts
        ]
        return "\n".join([f"**{escape(block.title)}**", *lines] if block.title else lines)
    if isinstance(block, Diff):
        return _fenced("\n".join(printable(f"{title}  {text}").rstrip() for title, text in block.lines), "diff")
    quoted = _fenced("\n".join(printable_lines(block.text)))
    return f"{escape(block.title)}:\n\n{quoted}" if block.title else quoted


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _spaced(text: str) -> str:
    """Escapes text, and keeps a space at either end."""
    before = " " if text.startswith(" ") else ""
    after = " " if text.endswith(" ") else ""
    return before + escape(text) + after
