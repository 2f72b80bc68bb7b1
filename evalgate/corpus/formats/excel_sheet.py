"""Reads one sheet of a workbook as the rows of text that a CSV of it would have."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from evalgate.corpus.column_names import NAME_THE_COLUMNS
from evalgate.corpus.fields import required_columns
from evalgate.corpus.formats.csv_rows import Row
from evalgate.corpus.formats.excel_xml import NO_VALUE, RECALCULATE, Survey, Unreadable, column_letters, unreadable
from evalgate.corpus.formats.table_header import (
    HEADER_ROWS,
    below_header,
    find_header,
    is_comment,
    needs_header,
    place_columns,
)
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support.errors import EvalgateError
from evalgate.support.yamltext import as_text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_EXACT_DIGITS = 15
_AS_TEXT = "Format the column as Text and enter the value again, as it should read."
_DATE = unreadable("a date or a time", _AS_TEXT)
_ROUNDED = unreadable(f"a number of more than {_EXACT_DIGITS} digits, which a spreadsheet rounds", _AS_TEXT)
_MERGED = unreadable("part of a cell that is merged with another column or with the header", "Unmerge it.")


def _text(value: Any) -> str:
    if isinstance(value, str | bool):
        return as_text(value)
    if isinstance(value, int | float):
        return f"{value:.{_EXACT_DIGITS}g}" if abs(value) < 10**_EXACT_DIGITS else _ROUNDED
    return _DATE


class Sheet:
    """The cells of one sheet, with its header and the positions of its columns."""

    def __init__(self, cells: "CalamineSheet", survey: Survey, name: str, settings: CorpusSettings) -> None:
        self.cells, self.survey, self.name, self.settings = cells, survey, name, settings
        self.filled = self.filled_rows()
        self.head = list(islice(self.filled, HEADER_ROWS))
        if not self.head:
            raise EvalgateError(
                "the sheet is empty, so it holds no cases.", code="no-cases", place=f"{name}:1", fix="Add some."
            )
        if all(cell is NO_VALUE for row in self.head for cell in row.cells if cell):
            raise EvalgateError(
                "the sheet holds only formulas with no saved values.",
                code="unreadable-cell",
                place=f"{name}:{self.head[0].line}",
                fix=RECALCULATE,
            )
        fix = f"{NAME_THE_COLUMNS}. Use numbers if there is no header."
        if survey.lacks_values:
            fix += f" The sheet also has formulas with no saved values. {RECALCULATE}"
        self.header = find_header(self.head, name, settings, fix) if needs_header(settings) else None
        needed = max((column for column in required_columns(settings) if isinstance(column, int)), default=0)
        if needed > survey.width:
            raise EvalgateError(
                f"'fields' names column {needed}, but the sheet has {survey.width}.",
                code="missing-column",
                place=f"{name}:1",
                fix="Count the columns from A, which is 1.",
            )
        self.positions = place_columns(self.header, name, settings)

    def filled_rows(self) -> Iterator[Row]:
        """Yields each row that is not blank, with its cells as text."""
        # Calamine starts at the first row, but at the first column that has a value.
        margin = [""] * self.cells.start[1] if self.cells.start else []
        rows: Iterator[list[Any]] = chain(self.cells.iter_rows() if self.cells.start else [], repeat([]))
        for line, values in enumerate(islice(rows, self.survey.height), 1):
            cells = [*margin, *map(_text, values)]
            cells += [""] * (self.survey.width - len(cells))
            for at, cell in self.survey.corrections.get(line, {}).items():
                cells[at] = cell
            if any(map(str.strip, cells)) and not (line == 1 and is_comment(cells[0], self.settings)):
                yield Row(line, cells, [])

    def rows(self) -> Iterator[Row]:
        """Yields the rows below the header, and refuses one in which a case uses an unreadable cell."""
        used = {at: _MergedColumn(self.cells, at) for at in self.positions.values() if at < self.survey.width}
        for row in below_header(chain(self.head, self.filled), self.header):
            for at, merged in used.items():
                if merged.ranges:
                    row.cells[at] = merged.shown(row)
                if isinstance(cell := row.cells[at], Unreadable):
                    heading = f", in the column '{self.header.cells[at]}'," if self.header else ""
                    raise EvalgateError(
                        code="unreadable-cell",
                        place=f"{self.name}:{row.line}",
                        detail=f"the cell {column_letters(at)}{row.line}{heading} holds {cell}.",
                        fix=cell.fix,
                    )
            yield row


class _MergedColumn:
    """Makes a cell that is merged down a column count for each of its rows, as it looks."""

    def __init__(self, cells: "CalamineSheet", at: int) -> None:
        self.at = at
        self.ranges = sorted(
            (top + 1, bottom + 1, left)
            for (top, left), (bottom, right) in cells.merged_cell_ranges or ()
            if left <= at <= right
        )
        self.top_cells: dict[int, str] = {}

    def shown(self, row: Row) -> str:
        before = bisect_right(self.ranges, row.line, key=lambda merged: merged[0])
        top, bottom, left = self.ranges[before - 1]
        if not top <= row.line <= bottom:
            return row.cells[self.at]
        if left != self.at:
            return _MERGED
        if row.line == top:
            self.top_cells[top] = row.cells[self.at]
        return self.top_cells.get(top, _MERGED)
