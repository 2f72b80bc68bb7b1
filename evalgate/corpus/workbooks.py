"""Excel workbooks: opens one within the limits, and picks its sheet."""

import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from evalgate.corpus.fields import folded
from evalgate.corpus.file_kinds import SAVE_AS_XLSX, ZIP, refuse_other_kind
from evalgate.corpus.header import in_batches
from evalgate.corpus.reader import CorpusFile, Format, ValueStyle, format_suffix
from evalgate.model.settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import DataFreeError, EvalgateError, missing_extra, some
from evalgate.support.jsontext import Batch

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

    from evalgate.corpus.sheets import Sheet


def read_workbook(file: CorpusFile, settings: CorpusSettings) -> Iterator[Batch]:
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

    from evalgate.corpus.sheet_survey import Package, Survey, too_large
    from evalgate.corpus.sheets import Sheet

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
            cure="Download it again, or open it and save it as .xlsx.",
        ) from None
    try:
        return Sheet(cells, survey, file.name, settings)
    except EvalgateError as error:
        if len(titles) == 1:
            raise
        problem = str(error).removesuffix(error.cure)
        raise EvalgateError(
            f"{problem}That is the sheet '{title}', of: {some(titles, 20)}.",
            cure=f"{error.cure} To read another sheet, set 'sheet'.",
        ) from None


def _chosen_sheet(workbook: "CalamineWorkbook", wanted: str | int | None, name: str) -> str:
    from python_calamine import SheetVisibleEnum

    titles = workbook.sheet_names

    def refuse(problem: str) -> EvalgateError:
        return EvalgateError(
            f"{name}: {problem} The sheets are: {some(titles, 20)}.", cure="Set 'sheet' to a sheet's name, in quotes."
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
