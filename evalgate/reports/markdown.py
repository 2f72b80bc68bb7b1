"""The Markdown report, for a step summary or a pull request."""

import re
from collections.abc import Iterable

from evalgate.model.report import Report
from evalgate.reports.comparison import summary_of
from evalgate.reports.document import Block, Bullets, Entry, Grid, Paragraph, Section
from evalgate.reports.gate_notes import gate_notes
from evalgate.reports.notices import NOTES, WARNINGS, caveats_of
from evalgate.reports.sections import (
    BASELINE,
    BROKEN,
    FAILURES,
    GATE_LIMITS,
    OF_CLASSES,
    origin_of,
    sections_of,
    title_of,
)
from evalgate.support.safetext import no_commands, printable, printable_lines

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "&#64;"}
# An underscore inside a word is never emphasis. A colon or dot is escaped only where it could make a link or an emoji.
_MARKUP = re.compile(
    r"[\\`*\[\]|~#$<>&@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?i:(?<=www)\.)|^[-+=]|(?<=\d)[.)](?= |$)(?<=^..)"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_MARKS = {"pass": "\u2705", "fail": "\u274c", "warn": "\u26a0\ufe0f"}
_OPEN_SECTIONS = (BROKEN, *OF_CLASSES, FAILURES, BASELINE, GATE_LIMITS, WARNINGS, NOTES)


def escape(text: str) -> str:
    """Returns a user's text as one line that Markdown shows as it is."""
    escaped = _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), printable(text).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def render_markdown(report: Report, *, verbose: bool = False) -> str:
    """Returns the report as Markdown, with its less urgent sections folded."""
    parts = [f"## {_MARKS[report.verdict]} {report.headline}: {escape(title_of(report))}"]
    parts += [f"> **{escape(caveat)}**" for caveat in caveats_of(report)]
    if report.baseline:
        parts.append(escape(summary_of(report.baseline)))
    rows = [
        (gate.name, f"{_MARKS[gate.status]} {gate.status.upper()}", gate.detail, gate.requirement or "")
        for gate in report.gates_by_urgency
    ]
    parts.append(_block(Grid(("gate", "result", "detail", "requirement"), rows, "llll")))
    parts += map(escape, gate_notes(report))
    sections = sections_of(report, verbose)
    order = {title: at for at, title in enumerate(_OPEN_SECTIONS)}
    for section in sorted(sections, key=lambda section: order.get(section.title, len(order))):
        body = list(map(_block, section.blocks))
        if section.title in _OPEN_SECTIONS:
            parts += [f"### {section.title}", *body]
        else:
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
    text = "\n".join(printable_lines(block.text))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{escape(block.title)}:\n\n{fence}text\n{text}\n{fence}"


def _spaced(text: str) -> str:
    """Escapes text, and keeps a space at either end."""
    before = " " if text.startswith(" ") else ""
    after = " " if text.endswith(" ") else ""
    return before + escape(text) + after
