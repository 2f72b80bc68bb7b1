"""Reads CSV and TSV as spreadsheets save them: finds the delimiter, and refuses rows that split wrongly."""

import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from evalgate.corpus.column_names import NAME_THE_COLUMNS
from evalgate.corpus.fields import label_column, required_columns
from evalgate.corpus.formats.csv_rows import Row, RowReader
from evalgate.corpus.formats.format import CorpusFile, format_suffix
from evalgate.corpus.formats.signatures import refuse_other_kind
from evalgate.corpus.formats.table_header import (
    HEADER_ROWS,
    annotator_columns,
    below_header,
    find_header,
    in_batches,
    is_comment,
    needs_header,
    place_columns,
)
from evalgate.corpus.labels.expected import BOOLEANS
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.support.errors import EvalgateError, join_first
from evalgate.support.jsontext import RecordBatch
from evalgate.support.text_files import read_blocks
from evalgate.support.values import folded


def read_table(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields a record for each row below the header."""
    if table := _opened(file, settings):
        yield from in_batches(table.rows(), table.positions | table.unnamed_positions())


def column_positions(file: CorpusFile, settings: CorpusSettings) -> dict[str, int]:
    """Returns the position of each column that `fields` names."""
    table = _opened(file, settings)
    return table.positions if table else {}


def _opened(file: CorpusFile, settings: CorpusSettings) -> "_Table | None":
    refuse_other_kind(file)
    blocks = read_blocks(file.path, file.name, settings.encoding, newline="")
    lines = chain.from_iterable(io.StringIO(block, newline="") for _, block in blocks)
    head = list(islice(lines, HEADER_ROWS))
    if head and is_comment(head[0], settings):
        head[0] = "\n"
    return _Table(file, settings, head, lines) if any(map(str.strip, head)) else None


class _Table:
    def __init__(self, file: CorpusFile, settings: CorpusSettings, head: list[str], rest: Iterator[str]) -> None:
        self.name, self.settings, self.head = file.name, settings, head
        self.required = required_columns(settings)
        self.is_tsv = format_suffix(file.path) != ".csv"
        self.delimiters = settings.delimiter or ("\t,;" if self.is_tsv else ",;\t")
        self.header: Row | None = None
        if needs_header(settings):
            delimiter, self.header = self.shape_with_header()
            width = len(self.header.cells)
        else:
            delimiter, width = self.shape_without_header()
        self.positions = place_columns(self.header, self.name, settings)
        self.reader = RowReader(chain(head, rest), delimiter, settings.quotes)
        self.reader.width = width
        headings = [cell for cell in self.header.cells[1:] if cell] if self.header else []
        self.reader.padded = bool(headings) and all(cell.startswith(" ") for cell in headings)

    def refuse(self, line: int, cause: str, *, code: str, fix: str) -> EvalgateError:
        return EvalgateError(cause, code=code, place=f"{self.name}:{line}", fix=fix)

    def unnamed_positions(self) -> dict[str, int]:
        named = set(map(folded, self.positions))
        return {name: at for name, at in annotator_columns(self.header).items() if folded(name) not in named}

    def head_rows(self, delimiter: str) -> list[Row]:
        return list(RowReader(iter(self.head), delimiter, self.settings.quotes))

    def shape_with_header(self) -> tuple[str, Row]:
        candidates = [(delimiter, row) for delimiter in self.delimiters for row in self.head_rows(delimiter)]
        fix = f"{NAME_THE_COLUMNS}. Use numbers if there is no header, and set 'delimiter' if it is not , ; or a tab."
        header = find_header([row for _, row in candidates], self.name, self.settings, fix)
        return next(pair for pair in candidates if pair[1] is header)

    def shape_without_header(self) -> tuple[str, int]:
        needed = max(int(column) for column in self.required)
        shapes = {}
        for delimiter in self.delimiters:
            widths = Counter(len(row.cells) for row in self.head_rows(delimiter))
            width, rows = widths.most_common(1)[0] if widths else (0, 0)
            if width >= needed:
                shapes[delimiter] = (rows / widths.total(), width)
        if not shapes:
            raise self.refuse(
                1,
                f"'fields' names column {needed}, but the rows are shorter.",
                code="missing-column",
                fix="Set 'delimiter'.",
            )
        evenest = max(share for share, _ in shapes.values())
        best = [delimiter for delimiter, (share, _) in shapes.items() if share == evenest]
        if len(best) > 1 and needed > 1 and not (self.is_tsv and best[0] == "\t"):
            raise self.refuse(
                1,
                f"the rows split evenly at {join_first(list(map(repr, best)))}.",
                code="table-rows",
                fix="Set 'delimiter'.",
            )
        return best[0], shapes[best[0]][1]

    def rows(self) -> Iterator[Row]:
        width = self.reader.width or 0
        least = 1 + max(self.positions[str(column)] for column in self.required)
        label_at = self.positions.get(str(label_column(self.settings.fields)))
        labels: set[str] = set()
        suspects: dict[frozenset[str], Row] = {}
        for row in below_header(self.reader, self.header):
            count = len(row.cells)
            if count < least or (count > width and any(map(str.strip, row.cells[width:]))):
                raise self.refuse(
                    row.line,
                    f"this row has {count} cells, but the table has {width}.",
                    code="table-rows",
                    fix=f"Put a cell that holds {self.reader.delimiter!r} or a line break in double quotes, "
                    "double each quote inside it, and remove any row that is not a case.",
                )
            if label_at is not None and label_at < count:
                labels.add(row.cells[label_at])
                if row.spanned and self.settings.quotes == "auto" and (own := self.as_rows(row, label_at)):
                    suspects.setdefault(own, row)
            yield row
        self.refuse_swallowed_rows(suspects, set(map(folded, labels)))

    def as_rows(self, row: Row, label_at: int) -> frozenset[str] | None:
        """Returns the labels of the first and last line of a row, if each could be a row of its own."""
        ends = [self.reader.one_line(text) for text in (row.spanned[0], row.spanned[-1])]
        if any(len(cells) != len(row.cells) for cells in ends):
            return None
        return frozenset(folded(cells[label_at]) for cells in ends)

    def refuse_swallowed_rows(self, suspects: dict[frozenset[str], Row], labels: set[str]) -> None:
        known = labels | {folded(self.settings.positive or "")} - {""}
        if not labels.isdisjoint(BOOLEANS):
            known |= set(BOOLEANS)
        for own_labels, row in suspects.items():
            if own_labels <= known:
                last = row.line + len(row.spanned) - 1
                raise self.refuse(
                    row.line,
                    f"a quote joins lines {row.line} to {last} into one case, yet they also read as rows of their own.",
                    code="table-rows",
                    fix="Set 'quotes: none' if quotes are just text here, or 'quotes: standard' if it is one case.",
                )
