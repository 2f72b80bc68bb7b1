"""The sections that the page lays out as plain blocks."""

import sys

from msgspec.structs import replace

from evalgate.model.reported.report import Report
from evalgate.reports import sections
from evalgate.reports.comparison import change_blocks
from evalgate.reports.document import Block, Grid, Paragraph, Section
from evalgate.reports.page.deciding import Deciding

MOST_ROWS = 300
_DRAWN_APART = (
    sections.BROKEN,
    sections.FINDINGS,
    sections.GATE_LIMITS,
    sections.FAILURES,
    sections.ALL_CASES,
    sections.STRATA,
    sections.CONFUSIONS,
)


def page_sections(report: Report, deciding: Deciding) -> list[Section]:
    """Returns the page's plain sections.

    Its tables scroll, so they are as long as with --verbose, up to a limit of their own.
    """
    kept = []
    for section in sections.sections_of(replace(report, cases=[]), verbose=True):
        if section.is_note:
            kept.append(section)
        elif section.title not in _DRAWN_APART:
            blocks = _change_blocks(report) if section.title == sections.BASELINE else section.blocks
            blocks = [deciding.arranged(block) if isinstance(block, Grid) else block for block in blocks]
            kept.append(Section(section.title, [part for block in blocks for part in _shortened(block)]))
    return kept


def _change_blocks(report: Report) -> list[Block]:
    change = report.baseline
    assert change
    if any(row.review for row in report.cases):
        # The list of cases has a filter for these.
        change = replace(change, broken=[], fixed=[], examples=[])
    return change_blocks(change, sys.maxsize)


def _shortened(block: Block) -> list[Block]:
    if not isinstance(block, Grid) or len(block.rows) <= MOST_ROWS:
        return [block]
    total = [row for row in block.rows[-1:] if row[0] == "total"]
    rows = [*block.rows[: MOST_ROWS - len(total)], *total]
    left_out = Paragraph(f"And {len(block.rows) - len(rows):,} more, which --format json has.")
    return [replace(block, rows=rows), left_out]
