"""`review --export` and `--import`: the review queue as a CSV for a spreadsheet, and its verdicts read back."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalgate.commands.review import Review
from evalgate.corpus.formats.csv_rows import Row, RowReader
from evalgate.corpus.formats.signatures import ZIP
from evalgate.corpus.formats.table_header import HEADER_ROWS
from evalgate.model.decisions.reviews import Verdict
from evalgate.support.bom import without_bom
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.safetext import spreadsheet_text
from evalgate.support.text_files import unreadable_file
from evalgate.support.values import folded

COLUMNS = ("finding", "case", "label", "line", "text", "change", "verdict", "reason")
_REQUIRED = ("finding", "verdict")
_VERDICTS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False, "": None}
_DELIMITERS = ",;\t|"
_NUMBER_LIKE = re.compile(r"\d+(?:e\d+)?")
_NOTHING_IMPORTED = "Nothing was imported."


class SheetRow(NamedTuple):
    """What a reviewer wrote about one finding."""

    place: str
    finding: str
    is_true: bool | None
    reason: str


class Imported(NamedTuple):
    """How many rows of a CSV gave a new verdict, changed one, repeated one or were left blank."""

    added: int
    changed: int
    unchanged: int
    blank: int


def export_sheet(review: Review, path: Path, *, everything: bool) -> int:
    """Writes the findings that wait for a verdict, and returns how many they are."""
    _check_replaceable(review, path)
    count = 0
    # Without the BOM, Excel does not read the file as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoted throughout, so that a program that splits at semicolons finds no new cell inside one.
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        for each in review.queue(everything=everything):
            # A spreadsheet would round an identity that looks like a number.
            finding = f"'{each.finding}" if _NUMBER_LIKE.fullmatch(each.finding) else each.finding
            case, label, text = (spreadsheet_text(cell or "") for cell in (each.case, each.label, each.text))
            writer.writerow([finding, case, label, each.line or "", text, each.change or "", "", ""])
            count += 1
    return count


def _check_replaceable(review: Review, path: Path) -> None:
    """Rejects a file that holds anything but an earlier export whose verdicts are all recorded."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        rows, known = read_sheet(path), review.file.verdicts
    except EvalgateError:
        cause, fix = "this file exists, and is not a CSV of findings that can be imported.", "Name another file."
    else:
        filled = (row for row in rows if row.is_true is not None or row.reason)
        if all(row.finding in known and not _differs(row, known[row.finding]) for row in filled):
            return
        cause, fix = "this file has answers that are not imported yet.", "Import it first, or name another file."
    raise EvalgateError(cause, code="export-would-overwrite", place=str(path), fix=fix)


def import_sheet(review: Review, path: Path) -> Imported:
    """Records the verdicts of a CSV. If any row is bad, records none."""
    rows, earlier = read_sheet(path), review.file.verdicts
    listed = review.findings({row.finding for row in rows} - earlier.keys())
    given: dict[str, SheetRow] = {}
    for row in rows:
        if row.finding not in listed and row.finding not in earlier:
            fix = "Name the run that the file was exported from, and leave the column 'finding' as it was."
            raise _invalid(row.place, "this run has no such finding on an unlabelled case:", fix, row.finding)
        if row.is_true is not None and (first := given.setdefault(row.finding, row)).is_true != row.is_true:
            raise _invalid(row.place, f"this verdict contradicts the one at {first.place}.", "Correct one of them.")
    added, changed = [], []
    for finding, row in given.items():
        if finding not in earlier:
            added.append(review.verdict(listed[finding], bool(row.is_true), row.reason))
        elif _differs(row, earlier[finding]):
            changed.append(replace(earlier[finding], is_true=row.is_true, by=review.by, reason=row.reason))
    if added or changed:
        review.file.record(added + changed)
    blank = sum(row.is_true is None for row in rows)
    return Imported(len(added), len(changed), len(given) - len(added) - len(changed), blank)


def _differs(row: SheetRow, verdict: Verdict) -> bool:
    return row.is_true != verdict.is_true or row.reason not in ("", verdict.reason)


def read_sheet(path: Path) -> list[SheetRow]:
    """Returns the rows below the header, which may follow title rows and have its columns in any order."""
    text = _text(path)
    delimiter, header = _header(text, path)
    headings = _headings(header)
    if repeated := [name for name in (*_REQUIRED, "reason") if headings.count(name) > 1]:
        raise _invalid(f"{path}:{header.line}", f"the column '{repeated[0]}' is there twice.", "Keep one.")
    reader = RowReader(_lines(text), delimiter, "auto")
    reader.width, reader.padded = len(headings), all(cell.startswith(" ") for cell in header.cells[1:])
    rows, number, line = [], 0, 1
    for row in reader:
        # A spreadsheet numbers rows, and a cell with line breaks makes that number differ from the line's.
        number, line = number + 1 + row.line - line, row.line + max(len(row.spanned), 1)
        if row.line > header.line and _headings(row) != headings:
            place = f"{path}:{row.line}" + (f" (row {number})" if number != row.line else "")
            rows.append(_sheet_row(row, headings, place))
    return [row for row in rows if row.finding or row.is_true is not None]


def _sheet_row(row: Row, headings: list[str], place: str) -> SheetRow:
    if any(map(str.strip, row.cells[len(headings) :])):
        cause = f"this row has {len(row.cells)} cells, but the header has {len(headings)}."
        raise _invalid(place, cause, "Put a cell that holds the delimiter in double quotes.")
    cells = dict(zip(headings, row.cells, strict=False))
    finding, verdict = (folded(cells.get(name, "")).removeprefix("'") for name in _REQUIRED)
    if verdict not in _VERDICTS:
        raise _invalid(place, "this is not a verdict:", "Write true or false, yes or no, or nothing.", cells["verdict"])
    return SheetRow(place, finding, _VERDICTS[verdict], " ".join(cells.get("reason", "").split()))


def _header(text: str, path: Path) -> tuple[str, Row]:
    """Returns the first row that names the required columns, with the delimiter under which it does."""
    head = list(islice(_lines(text), HEADER_ROWS))
    candidates = [(each, row) for each in _DELIMITERS for row in RowReader(iter(head), each, "auto")]

    def missing(row: Row) -> list[str]:
        return [name for name in _REQUIRED if name not in _headings(row)]

    nothing = (",", Row(1, [], []))
    delimiter, row = min(candidates, key=lambda each: (len(missing(each[1])), each[1].line), default=nothing)
    if lacking := missing(row):
        fix = "Keep the header row that --export wrote."
        raise _invalid(f"{path}:{row.line}", f"the header has no column '{lacking[0]}'.", fix)
    return delimiter, row


def _headings(row: Row) -> list[str]:
    return [folded(without_bom(cell).strip().strip('"')) for cell in row.cells]


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _text(path: Path) -> str:
    """Decodes a CSV in any of Excel's three encodings. A wrong guess could only garble a reason's accents."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable_file(str(path), error) from None
    if data.startswith(ZIP):
        raise _invalid(str(path), "this is a workbook, not a CSV.", "Save it as 'CSV UTF-8'.")
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        return without_bom(data).decode("cp1252", errors="replace")


def _invalid(place: str, cause: str, fix: str, cell: str | None = None) -> EvalgateError:
    detail = "" if cell is None else f"{brief(cell)}."
    return EvalgateError(cause, code="invalid-import", place=place, detail=detail, fix=f"{fix} {_NOTHING_IMPORTED}")
