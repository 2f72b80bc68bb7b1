"""Reads an Excel workbook: opens it within the limits, and picks its sheet."""

import zlib
from collections.abc import Iterator
from inspect import signature
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from evalgate.corpus.formats.excel_sheet import Sheet
from evalgate.corpus.formats.excel_xml import (
    Package,
    Survey,
    too_large,
)
from evalgate.corpus.formats.format import (
    SAVE_AS_XLSX,
    CorpusFile,
)
from evalgate.corpus.formats.signatures import ZIP, refuse_other_kind
from evalgate.corpus.formats.table_header import (
    in_batches,
)
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, join_first, missing_extra
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import folded

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields a record for each row of the chosen sheet."""
    sheet = open_sheet(file, settings)
    yield from in_batches(sheet.rows(), sheet.positions)


def column_positions(file: CorpusFile, settings: CorpusSettings) -> dict[str, int]:
    """Returns the position of each column that `fields` names."""
    return open_sheet(file, settings).positions


def open_sheet(file: CorpusFile, settings: CorpusSettings) -> Sheet:
    """Opens the workbook, and returns the chosen sheet."""
    refuse_other_kind(file, ZIP)
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise missing_extra("tables", "reading a workbook").replace(place=file.name) from None
    try:
        with ZipFile(file.path) as archive, file.path.open("rb") as stream:
            if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise too_large(file.name)
            package = Package(archive)
            if "xl/workbook.xml" not in package.parts:
                raise EvalgateError(
                    "this is no .xlsx workbook, but a file such as .ods, .xlsb or .zip.",
                    code="corpus-format",
                    place=file.name,
                    fix=SAVE_AS_XLSX,
                )
            with CalamineWorkbook.from_filelike(stream) as workbook:
                title = _chosen_sheet(workbook, settings.sheet, file.name)
                survey = Survey(package, title, file.name)
                cells = _with_merged_cells(workbook, title)
                titles = workbook.sheet_names
    except (BadZipFile, CalamineError, ExpatError, zlib.error, EOFError, LookupError, ValueError, OSError) as error:
        raise EvalgateError(
            "this workbook is truncated or damaged.",
            code="file-damaged",
            place=file.name,
            detail=f"The reader says: {str(error)[:160].rstrip('.')}.",
            fix="Download it again, or open it and save it as .xlsx.",
        ) from None
    try:
        return Sheet(cells, survey, file.name, settings)
    except EvalgateError as error:
        if len(titles) == 1:
            raise
        which = f"That is the sheet '{title}', of: {join_first(titles, 20)}."
        raise error.replace(
            detail=f"{error.detail} {which}".lstrip(), fix=f"{error.fix} To read another sheet, set 'sheet'."
        ) from None


def _with_merged_cells(workbook: "CalamineWorkbook", title: str) -> "CalamineSheet":
    """Returns a sheet that knows its merged cells. python-calamine has to be asked for them from 0.12 on."""
    can_be_asked = "load_merged_cells" in signature(workbook.get_sheet_by_name).parameters
    return workbook.get_sheet_by_name(title, **({"load_merged_cells": True} if can_be_asked else {}))


def _chosen_sheet(workbook: "CalamineWorkbook", wanted: str | int | None, name: str) -> str:
    from python_calamine import SheetVisibleEnum

    titles = workbook.sheet_names

    def refuse(problem: str) -> EvalgateError:
        return EvalgateError(
            code="workbook-sheet",
            place=name,
            detail=f"{problem} The sheets are: {join_first(titles, 20)}.",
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
