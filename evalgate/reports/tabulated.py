"""Has tabulate lay out the text and Markdown tables. Import this module only when a table is printed."""

from collections.abc import Sequence

from evalgate.support.stand_ins import with_stand_ins

with with_stand_ins():
    from tabulate import SEPARATING_LINE, DataRow, TableFormat, tabulate

_ALIGNMENTS = {"l": "left", "r": "right"}
_MARKDOWN_RULES = {"l": "---", "r": "--:"}
_MARKDOWN_ROW = DataRow("| ", " | ", " |")


def text_table(headers: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """Returns the lines of a table with two spaces between its columns. A cell may have several lines."""
    # tabulate would widen each column by two for its header, so the headers go in as a row.
    body = [headers, SEPARATING_LINE, *rows] if headers else rows
    table = tabulate(
        body,
        tablefmt="simple",
        colalign=[_ALIGNMENTS[side] for side in align],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    # The first and the last line are rules.
    return table.split("\n")[1:-1]


def markdown_table(headers: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> str:
    """Returns a Markdown table of cells that are escaped already.

    Cells are not padded, since one long cell would then lengthen every row, and GitHub limits a summary's size.
    """
    rule = f"| {' | '.join(_MARKDOWN_RULES[side] for side in align)} |"
    unpadded = TableFormat(
        lineabove=None,
        linebelowheader=lambda _widths, _alignments: rule,
        linebetweenrows=None,
        linebelow=None,
        headerrow=_MARKDOWN_ROW,
        datarow=_MARKDOWN_ROW,
        padding=0,
        with_header_hide=None,
    )
    return tabulate(rows, headers, tablefmt=unpadded, stralign=None, disable_numparse=True)
