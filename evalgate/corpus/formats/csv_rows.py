"""Splits delimited text into rows, so that a stray quote never swallows the rows after it."""

import csv
import re
from collections import deque
from collections.abc import Iterator

import msgspec

from evalgate.support import limits


class Row(msgspec.Struct, gc=False):
    """The cells of one row, and the line on which it starts."""

    line: int
    cells: list[str]
    spanned: list[str]
    """The lines of the file, where a quoted cell holds line breaks."""


class RowReader:
    """Yields the rows of some lines, without the blank ones."""

    def __init__(self, lines: Iterator[str], delimiter: str, quotes: str) -> None:
        self.lines, self.delimiter, self.quotes = lines, delimiter, quotes
        self.width: int | None = None
        self.padded = False
        """Whether a space follows each delimiter, as in a table typed by hand."""
        self._put_back: deque[str] = deque()
        self._line = 1
        between = re.escape(delimiter)
        self._cell = re.compile(rf'(?: *"((?:[^"]|"")*+)" *|([^{between}]*))({between}|$)')
        csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))

    def __iter__(self) -> Iterator[Row]:
        while (text := self._next_line()) is not None:
            taken = [text]
            cells = self._split(text) if '"' not in text or self.quotes == "none" else self._quoted(taken)
            row = Row(self._line, cells, taken if len(taken) > 1 else [])
            self._line += len(taken)
            if any(map(str.strip, cells)):
                yield row

    def one_line(self, text: str) -> list[str]:
        """Returns the cells of a line, where a quote that does not enclose a whole cell is text."""
        cells = []
        for cell in self._cell.finditer(text.rstrip("\r\n")):
            cells.append(self._unpadded(cell[2]) if cell[1] is None else cell[1].replace('""', '"'))
            if not cell[3]:
                break
        return cells

    def _next_line(self) -> str | None:
        return self._put_back.popleft() if self._put_back else next(self.lines, None)

    def _unpadded(self, cell: str) -> str:
        return cell.lstrip(" ") if self.padded else cell

    def _split(self, text: str) -> list[str]:
        cells = text.rstrip("\r\n").split(self.delimiter)
        return list(map(self._unpadded, cells)) if self.padded else cells

    def _quoted(self, taken: list[str]) -> list[str]:
        def feed() -> Iterator[str]:
            yield taken[0]
            while (text := self._next_line()) is not None:
                taken.append(text)
                yield text

        try:
            cells = next(csv.reader(feed(), delimiter=self.delimiter, strict=True, skipinitialspace=self.padded))
            if self.width is None or not any(map(str.strip, cells[self.width :])):
                return cells
        except csv.Error:
            pass
        self._put_back.extendleft(reversed(taken[1:]))
        del taken[1:]
        return self.one_line(taken[0])
