"""A report as titled blocks of plain text, which the text, Markdown and HTML renderers each lay out and escape."""

from collections.abc import Iterable, Sequence

import msgspec

from evalgate.model.reported.listed_cases import Excerpt


class Paragraph(msgspec.Struct, frozen=True):
    """Running text."""

    text: str


class Bullets(msgspec.Struct, frozen=True):
    """A list of items."""

    items: Sequence[str]


class Grid(msgspec.Struct, frozen=True):
    """A table."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """One letter a column: l or r."""


class Entry(msgspec.Struct, frozen=True):
    """A title with named fields, and excerpts of a case's input."""

    title: str
    fields: Sequence[tuple[str, str]] = ()
    excerpts: Sequence[Excerpt] = ()


class Verbatim(msgspec.Struct, frozen=True):
    """Text whose lines are kept, such as a program's output."""

    title: str
    text: str


class Diff(msgspec.Struct, frozen=True):
    """Added and removed findings."""

    lines: Sequence[tuple[str, str]]
    """For each: + or - with its label and position, and then its text."""


Block = Paragraph | Bullets | Grid | Entry | Verbatim | Diff


class Section(msgspec.Struct, frozen=True):
    """Blocks under a title."""

    title: str
    blocks: list[Block]
    is_note: bool = False
    """The user chose its title, which may then be the same as one of ours."""


def grid(
    headers: Sequence[str],
    align: str,
    rows: Iterable[Sequence[object]],
    most: int | None = None,
    total: Sequence[object] | None = None,
) -> list[Block]:
    """Returns a table, or nothing for no rows. Past `most` rows, it says how many are left out."""
    listed = list(rows)
    shown = listed[:most]
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row]
        for row in [*shown, *([total] if total else [])]
    ]
    blocks: list[Block] = [Grid(headers, cells, align)] if cells else []
    if len(shown) < len(listed):
        blocks.append(Paragraph(f"And {len(listed) - len(shown):,} more, which --verbose lists."))
    return blocks
