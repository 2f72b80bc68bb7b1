"""Looks through a sheet's XML before calamine expands it: for its size, and for cells that calamine would misread.

Calamine gives an error cell and a formula with no value as empty text, and holds every cell of a sheet's rectangle.

openpyxl does not replace the two. One pass of it over 50,000 rows takes 1.8 times as long as both together, and it
would need two passes, since it gives either a cell's formula or its saved value. Its streaming mode also omits merged
cells.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from xml.parsers import expat
from zipfile import ZipFile

from evalgate.support import limits
from evalgate.support.errors import EvalgateError

RECALCULATE = (
    "Open the workbook in a spreadsheet and save it, so that formulas get their values. "
    "If the cell is text that starts with =, store it as text."
)
_DIGITS = "0123456789"
_ZERO_PADDING = re.compile("00+")
Attributes = dict[str, str]


class Unreadable(str):
    """A cell that is refused only if a case uses it. Its text says what it holds."""

    __slots__ = ("fix",)
    fix: str


def unreadable(holds: str, fix: str) -> Unreadable:
    """Returns a cell that is refused if a case uses it."""
    cell = Unreadable(holds)
    cell.fix = fix
    return cell


NO_VALUE = unreadable("a formula with no saved value", RECALCULATE)


def column_letters(index: int) -> str:
    """Returns a column's name in a spreadsheet, which is A for 0."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


@cache
def _column_index(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError("a cell has no valid address")
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1])) - 1


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


def too_large(name: str) -> EvalgateError:
    """Returns the error for a workbook that expands past the limit."""
    return EvalgateError(
        f"it expands to more than the limit of {limits.size(limits.WORKBOOK_BYTES)} for a workbook.",
        code="file-too-large",
        place=name,
        fix="Save the cases as CSV or Parquet.",
    )


class Package:
    """Reads the XML parts of a workbook."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def parse(
        self,
        part: str,
        on_start: Callable[[str, Attributes], None],
        on_text: Callable[[str], None] | None = None,
    ) -> None:
        """Streams one part through the handlers."""
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler, parser.buffer_text = on_start, on_text, True
        with self.archive.open(self.parts[part.lower()]) as stream:
            while block := stream.read(limits.MIB):
                parser.Parse(block)
        parser.Parse(b"", True)

    def elements(self, part: str, *tags: str) -> list[tuple[str, Attributes]]:
        """Returns the elements of a part that have one of these tags, with their attributes."""
        found: list[tuple[str, Attributes]] = []

        def keep(tag: str, attributes: Attributes) -> None:
            if _local(tag) in tags:
                found.append((_local(tag), {_local(key): value for key, value in attributes.items()}))

        if part in self.parts:
            self.parse(part, keep)
        return found

    def part_of(self, sheet: str) -> str:
        """Returns the name of the part that holds a sheet."""
        links = {found["name"]: found["id"] for _, found in self.elements("xl/workbook.xml", "sheet")}
        relations = self.elements("xl/_rels/workbook.xml.rels", "Relationship")
        target = {found["Id"]: found["Target"] for _, found in relations}[links[sheet]]
        return posixpath.normpath(posixpath.join("/" if target.startswith("xl/") else "/xl", target)).lstrip("/")

    def awaits_calculation(self) -> bool:
        """Says whether the workbook asks for its formulas to be calculated when it is opened."""
        settings = self.elements("xl/workbook.xml", "calcPr")
        return any(found.get("fullCalcOnLoad") in ("1", "true") for _, found in settings)

    def padded_styles(self) -> dict[str, int]:
        """Returns the styles that show 7 as 007, each with its number of digits."""
        widths: dict[str, int] = {}
        styles: list[int] = []
        for tag, found in self.elements("xl/styles.xml", "numFmt", "cellXfs", "xf"):
            if tag == "numFmt" and _ZERO_PADDING.fullmatch(found.get("formatCode", "")):
                widths[found["numFmtId"]] = len(found["formatCode"])
            elif tag == "cellXfs":
                styles.clear()
            elif tag == "xf":
                styles.append(widths.get(found.get("numFmtId", ""), 0))
        return {str(index): width for index, width in enumerate(styles) if width}

    def shared_lengths(self) -> list[int]:
        """Returns the length of each text that is stored once for many cells."""
        lengths = [0]

        def on_start(tag: str, _: Attributes) -> None:
            if _local(tag) == "si":
                lengths.append(0)

        def on_text(text: str) -> None:
            lengths[-1] += len(text)

        if "xl/sharedstrings.xml" in self.parts:
            self.parse("xl/sharedstrings.xml", on_start, on_text)
        return lengths[1:]


class Survey:
    """Measures one sheet, and notes the cells that calamine would misread."""

    def __init__(self, package: Package, sheet: str, name: str) -> None:
        self.name = name
        self.corrections: dict[int, dict[int, str]] = defaultdict(dict)
        """By row, from 1, and column, from 0: what a cell is in place of what calamine gives."""
        self.lacks_values = False
        self.height = self.width = 0
        self._shared, self._padded = package.shared_lengths(), package.padded_styles()
        self._awaits_calculation = package.awaits_calculation()
        self._characters = self._row = 0
        self._column = -1
        self._cell: Attributes = {}
        self._children: set[str] = set()
        self._tag = self._value = ""
        package.parse(package.part_of(sheet), self._on_start, self._on_text)
        self._end_cell()

    def _on_start(self, tag: str, attributes: Attributes) -> None:
        self._tag = tag = _local(tag)
        if tag == "c":
            self._end_cell()
            self._cell = attributes
            if address := attributes.get("r"):
                letters = address.rstrip(_DIGITS)
                self._row, self._column = int(address[len(letters) :]), _column_index(letters)
            else:
                self._column += 1
        elif tag == "row":
            self._end_cell()
            self._row, self._column = int(attributes.get("r", self._row + 1)), -1
        elif tag in ("v", "f", "is"):
            self._children.add(tag)
        elif tag == "extLst":
            # Its rules for validation have formulas too, which belong to no cell.
            self._end_cell()
            self._column = -1

    def _on_text(self, text: str) -> None:
        if self._tag == "v":
            self._value += text

    def _end_cell(self) -> None:
        if self._children and self._column >= 0:
            self._measure()
            self._read(self._cell.get("t", "n"), self._value.strip())
        self._children.clear()
        self._value = ""

    def _measure(self) -> None:
        self.height, self.width = max(self.height, self._row), max(self.width, self._column + 1)
        if self.height * self.width > limits.SHEET_CELLS:
            raise EvalgateError(
                f"with the cell {column_letters(self._column)}{self._row}, the sheet reaches "
                f"{column_letters(self.width - 1)}{self.height}, past the limit of {limits.SHEET_CELLS:,} cells, "
                "empty ones included.",
                code="file-too-large",
                place=f"{self.name}:{self._row}",
                fix="Delete stray cells, or save the cases as CSV or Parquet.",
            )

    def _read(self, kind: str, value: str) -> None:
        if "f" in self._children and not self._has_result(kind, value):
            self.corrections[self._row][self._column] = NO_VALUE
            self.lacks_values = True
        elif kind == "e":
            fix = "Repair the formula, or store the cell as text."
            self.corrections[self._row][self._column] = unreadable(f"the spreadsheet error {value}", fix)
        elif kind == "s" and value:
            # A text that is stored once is copied into each cell that has it.
            self._characters += self._shared[int(value)]
            if self._characters > limits.WORKBOOK_BYTES:
                raise too_large(self.name)
        elif kind == "n" and (width := self._padded.get(self._cell.get("s", ""))) and value.isdecimal():
            self.corrections[self._row][self._column] = value.zfill(width)

    def _has_result(self, kind: str, value: str) -> bool:
        if self._awaits_calculation and value in ("", "0"):
            # XlsxWriter, and so pandas, saves 0 for every formula and asks the spreadsheet to calculate.
            return False
        return bool(value) or "is" in self._children or (kind == "str" and "v" in self._children)
