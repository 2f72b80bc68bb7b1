"""Lays blocks out in 80 columns."""

import re
from collections.abc import Iterator, Sequence

from evalgate.model.reported.listed_cases import Excerpt
from evalgate.reports.document import Block, Bullets, Diff, Entry, Grid, Paragraph, Section
from evalgate.support.safetext import no_commands, printable, printable_lines

WIDTH = 80
INDENT = "  "
_GAP = 2
_NARROWEST = 8
_PARTS = re.compile(r"[^ _/=-]*[_/=-]+|[^ _/=-]+")


def width(text: str) -> int:
    """Returns the text's terminal columns, and never fewer than its characters, so that a line fits by either count."""
    if text.replace("\u00a0", " ").isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(len(text), int(wcswidth(text)))


def fitting(text: str, columns: int) -> int:
    """Returns how many of the text's first characters fit in the columns."""
    count = min(len(text), columns)
    while count > 1 and width(text[:count]) > columns:
        count -= 1
    return count


def shortened(text: str, columns: int) -> str:
    """Returns the text, cut short with "..." if it does not fit in the columns."""
    return text if width(text) <= columns else text[: fitting(text, max(1, columns - 3))] + "..."


def cut(text: str, columns: int) -> Iterator[str]:
    """Yields the text in pieces that each fit in the columns."""
    start = 0
    while True:
        count = fitting(text[start : start + columns], columns)
        yield text[start : start + count]
        start += count
        if start >= len(text):
            return


def wrap(text: str, columns: int) -> list[str]:
    """Breaks text into lines at spaces, so that an id or a figure stays whole unless it is longer than a line."""
    lines = [""]
    for space, word in re.findall(r"( *)([^ ]+)", text):
        if width(lines[-1] + space + word) <= columns:
            lines[-1] += space + word
        else:
            lines += _split_word(word, columns)
    return lines[1:] if len(lines) > 1 and not lines[0] else lines


def _split_word(word: str, columns: int) -> list[str]:
    """Breaks a long name into lines, after the marks that join its parts where it has any."""
    lines = [""]
    for part in _PARTS.findall(word):
        if width(lines[-1] + part) <= columns:
            lines[-1] += part
        else:
            lines += cut(part, columns)
    return list(filter(None, lines))


def hanging(first: str, text: str) -> list[str]:
    """Wraps text after the prefix `first`, and indents the later lines as far."""
    lines = [line for part in printable_lines(text) for line in wrap(part, WIDTH - width(first))]
    return [(" " * width(first) if at else first) + line for at, line in enumerate(lines)]


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """Returns the lines of a table, with its cells wrapped so that it fits."""
    from evalgate.reports.tabulated import text_table

    cells = [[printable(cell).strip(" ") for cell in row] for row in ([headers, *rows] if headers else rows)]
    widths = _column_widths(list(zip(*cells, strict=True)), align)
    wrapped = [[_wrapped_cell(cell, columns) for cell, columns in zip(row, widths, strict=True)] for row in cells]
    lines = text_table(wrapped[0], wrapped[1:], align) if headers else text_table((), wrapped, align)
    return [INDENT + line for line in lines]


def _column_widths(columns: Sequence[Sequence[str]], align: str) -> list[int]:
    """Narrows the widest columns until the table fits: text first, then headings, and only then is a word cut."""
    room = WIDTH - len(INDENT) - _GAP * (len(columns) - 1)
    widths = [min(max(map(width, column)), room) for column in columns]
    if sum(widths) <= room:
        return widths
    floors = [max((width(part) for cell in column for part in _PARTS.findall(cell)), default=0) for column in columns]
    while sum(widths) > room:
        slack = [at for at in range(len(widths)) if widths[at] > floors[at]]
        texts = [at for at in slack if align[at] == "l" and widths[at] > 2 * _NARROWEST]
        widths[max(texts or slack or range(len(widths)), key=widths.__getitem__)] -= 1
    return widths


def _wrapped_cell(cell: str, columns: int) -> str:
    # A no-break space keeps digits in line beside a footnote mark.
    return "\n".join(wrap(cell, columns)).replace("\u00a0", " ")


def section_lines(section: Section) -> list[str]:
    """Returns the lines of a section, under its title."""
    title = printable(section.title)
    lines = ["", *wrap(title, WIDTH), "-" * WIDTH]
    for at, block in enumerate(section.blocks):
        is_one_liner = isinstance(block, Entry) and not block.fields
        if at and not is_one_liner:
            lines.append("")
        lines += block_lines(block)
    return lines


def block_lines(block: Block) -> list[str]:
    """Returns the lines of a block."""
    if isinstance(block, Paragraph):
        return hanging(INDENT, block.text)
    if isinstance(block, Bullets):
        return [line for item in block.items for line in hanging(INDENT + "- ", item)]
    if isinstance(block, Grid):
        return table(block.headers, block.rows, block.align)
    if isinstance(block, Entry):
        return _entry(block)
    if isinstance(block, Diff):
        return [line for title, text in block.lines for line in _changed(printable(title), printable(text))]
    # A plus marks the rest of a line that was too long.
    quoted = [
        f"{INDENT}{'+' if at else '|'} {part}"
        for line in printable_lines(block.text)
        for at, part in enumerate(cut(line, WIDTH - 4))
    ]
    return hanging(INDENT, f"{block.title}:") + quoted if block.title else quoted


def _changed(title: str, text: str) -> list[str]:
    """Returns a changed finding on one line, or else with its text underneath."""
    if width(line := f"{INDENT}{title}  {text}") <= WIDTH:
        return [line]
    return hanging(INDENT + title[:2], title[2:]) + (hanging(INDENT * 3, text) if text else [])


def _entry(entry: Entry) -> list[str]:
    lines = hanging(INDENT, printable(entry.title)) if entry.title else []
    indent = INDENT * (2 if entry.title else 1)
    longest = max((len(name) for name, _ in entry.fields), default=0)
    for name, text in entry.fields:
        lines += hanging(f"{indent}{name:<{longest}}  ", printable(text))
    for excerpt in entry.excerpts:
        lines += hanging(indent, printable(excerpt.title) + ":") + [
            f"{indent}| {line}" for line in _underlined(excerpt, WIDTH - len(indent) - 2)
        ]
    return lines


def _underlined(excerpt: Excerpt, room: int) -> list[str]:
    """Returns an excerpt cut to the room, and a line of carets under its marked part."""
    before, text, after = (printable(part.replace("\t", " ")) for part in (excerpt.before, excerpt.text, excerpt.after))
    text = text[: fitting(text, room)]
    lead = min(room - width(text), max((room - width(text)) // 2, room - width(text) - width(after)))
    before = before[len(before) - fitting(before[::-1], lead) :] if lead > 1 else ""
    line = before + text + after
    return [line[: fitting(line, room)], " " * width(before) + "^" * max(1, width(text))]


def page(lines: Sequence[str]) -> str:
    """Joins lines into the text that is printed."""
    return no_commands("".join(line.rstrip() + "\n" for line in lines))
