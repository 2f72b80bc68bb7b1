"""Excel workbooks: opens one within the limits, and picks its sheet.

One sheet of a workbook, as the rows of text that a CSV of it would have.
"""

import zlib
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from evalgate.corpus.fields import folded, required_columns
from evalgate.corpus.formats.csv_rows import Row
from evalgate.corpus.formats.excel_xml import NO_VALUE, RECALCULATE, Survey, Unreadable, column_letters, unreadable
from evalgate.corpus.formats.format import (
    SAVE_AS_XLSX,
    ZIP,
    CorpusFile,
    Format,
    ValueStyle,
    format_suffix,
    refuse_other_kind,
)
from evalgate.corpus.formats.table_header import (
    HEADER_ROWS,
    below_header,
    find_header,
    in_batches,
    is_comment,
    needs_header,
    place_columns,
)
from evalgate.model.settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import DataFreeError, EvalgateError, join_first, missing_extra
from evalgate.support.jsontext import RecordBatch
from evalgate.support.yamltext import as_text

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def read_workbook(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    sheet = _opened(file, settings)
    yield from in_batches(sheet.rows(), sheet.positions)


def column_positions(file: CorpusFile, settings: CorpusSettings) -> dict[str, int]:
    return _opened(file, settings).positions


WORKBOOK = Format("xlsx", (".xlsx",), read_workbook, ValueStyle(are_cells=True))


def refuse_sheet_without_workbook(files: list[CorpusFile], settings: CorpusSettings) -> None:
    if settings.sheet is None:
        return
    if settings.layout == "files" or not any(format_suffix(file.path) in WORKBOOK.suffixes for file in files):
        raise DataFreeError(
            f"{files[0].name}: 'sheet' is set, but this is not read as a workbook. "
            "Remove 'sheet', or name an .xlsx file."
        )


def refuse_other_spreadsheet(file: CorpusFile) -> None:
    if (suffix := format_suffix(file.path)) in (".xls", ".xlsb", ".xlsm", ".ods", ".numbers"):
        raise DataFreeError(f"{file.name}: {suffix} workbooks are not read. {SAVE_AS_XLSX}")


def _opened(file: CorpusFile, settings: CorpusSettings) -> "Sheet":
    from xml.parsers.expat import ExpatError
    from zipfile import BadZipFile, ZipFile

    from evalgate.corpus.formats.excel_xml import Package, Survey, too_large

    refuse_other_kind(file, ZIP)
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise DataFreeError(str(missing_extra("tables", f"{file.name}: reading a workbook"))) from None
    try:
        with ZipFile(file.path) as archive, file.path.open("rb") as stream:
            if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise too_large(file.name)
            package = Package(archive)
            if "xl/workbook.xml" not in package.parts:
                raise DataFreeError(
                    f"{file.name}: this is no .xlsx workbook, but a file such as .ods, .xlsb or .zip. {SAVE_AS_XLSX}"
                )
            with CalamineWorkbook.from_filelike(stream) as workbook:
                title = _chosen_sheet(workbook, settings.sheet, file.name)
                survey = Survey(package, title, file.name)
                cells = workbook.get_sheet_by_name(title)
                titles = workbook.sheet_names
    except (BadZipFile, CalamineError, ExpatError, zlib.error, EOFError, LookupError, ValueError, OSError) as error:
        raise EvalgateError(
            f"{file.name}: this workbook is truncated or damaged ({str(error)[:160]}).",
            fix="Download it again, or open it and save it as .xlsx.",
        ) from None
    try:
        return Sheet(cells, survey, file.name, settings)
    except EvalgateError as error:
        if len(titles) == 1:
            raise
        problem = str(error).removesuffix(error.fix)
        raise EvalgateError(
            f"{problem}That is the sheet '{title}', of: {join_first(titles, 20)}.",
            fix=f"{error.fix} To read another sheet, set 'sheet'.",
        ) from None


def _chosen_sheet(workbook: "CalamineWorkbook", wanted: str | int | None, name: str) -> str:
    from python_calamine import SheetVisibleEnum

    titles = workbook.sheet_names

    def refuse(problem: str) -> EvalgateError:
        return EvalgateError(
            f"{name}: {problem} The sheets are: {join_first(titles, 20)}.",
            fix="Set 'sheet' to a sheet's name, in quotes.",
        )

    if wanted is None:
        if workbook.sheets_metadata[0].visible != SheetVisibleEnum.Visible:
            raise refuse(f"the first sheet, '{titles[0]}', is hidden, so it may not be the one that you mean.")
        return titles[0]
    found = {title for title in titles if folded(title) == folded(str(wanted))}
    if wanted in titles:
        return str(wanted)
    if isinstance(wanted, int) and wanted <= len(titles):
        found.add(titles[wanted - 1])
    if len(found) != 1:
        raise refuse(f"'sheet: {wanted}' fits two sheets." if found else f"there is no sheet {wanted!r}.")
    return found.pop()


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
    def __init__(self, cells: "CalamineSheet", survey: Survey, name: str, settings: CorpusSettings) -> None:
        self.cells, self.survey, self.name, self.settings = cells, survey, name, settings
        self.filled = self.filled_rows()
        self.head = list(islice(self.filled, HEADER_ROWS))
        if not self.head:
            raise EvalgateError(f"{name}:1: the sheet is empty, so it holds no cases.", fix="Add some.")
        if all(cell is NO_VALUE for row in self.head for cell in row.cells if cell):
            problem = "the sheet holds only formulas with no saved values."
            raise EvalgateError(f"{name}:{self.head[0].line}: {problem}", fix=RECALCULATE)
        fix = "Name the columns in 'fields' (by number if there is no header)."
        if survey.lacks_values:
            fix += f" The sheet also has formulas with no saved values. {RECALCULATE}"
        self.header = find_header(self.head, name, settings, fix) if needs_header(settings) else None
        needed = max((column for column in required_columns(settings) if isinstance(column, int)), default=0)
        if needed > survey.width:
            problem = f"'fields' names column {needed}, but the sheet has {survey.width}."
            raise EvalgateError(f"{name}:1: {problem}", fix="Count the columns from A, which is 1.")
        self.positions = place_columns(self.header, name, settings)

    def filled_rows(self) -> Iterator[Row]:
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
        used = {at: _MergedColumn(self.cells, at) for at in self.positions.values() if at < self.survey.width}
        for row in below_header(chain(self.head, self.filled), self.header):
            for at, merged in used.items():
                if merged.ranges:
                    row.cells[at] = merged.shown(row)
                if isinstance(cell := row.cells[at], Unreadable):
                    heading = f", in the column '{self.header.cells[at]}'," if self.header else ""
                    raise EvalgateError(
                        f"{self.name}:{row.line}: the cell {column_letters(at)}{row.line}{heading} holds {cell}.",
                        fix=cell.fix,
                    )
            yield row


class _MergedColumn:
    """A cell that is merged down a column counts for each of its rows, as it looks."""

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
