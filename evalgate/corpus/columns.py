"""Reads every column of a table that no spec describes yet, for `init`."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from evalgate.corpus.fields import Records
from evalgate.corpus.formats.csv_rows import Row, RowReader
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.formats.registry import WORKBOOK, format_of
from evalgate.corpus.formats.signatures import refuse_other_kind
from evalgate.corpus.formats.table_header import HEADER_ROWS, below_header
from evalgate.model.corpus_settings import CorpusSettings, Fields
from evalgate.support.jsontext import RecordBatch
from evalgate.support.text_files import read_blocks

_USUAL_DELIMITERS = ",;\t"
_DELIMITERS = _USUAL_DELIMITERS + "|"


class Table(NamedTuple):
    """The values of each column. A missing one is None."""

    columns: dict[str, list[Any]]
    delimiter: str | None = None
    """Set only if the spec has to name it."""


def read_columns(file: CorpusFile) -> Table:
    """Returns the columns of a file in any corpus format."""
    file_format, settings = format_of(file, None), CorpusSettings((file.name,))
    if file_format.name == "table":
        return _of_delimited(file)
    if file_format is WORKBOOK:
        from evalgate.corpus.formats.excel import open_sheet

        sheet = open_sheet(file, CorpusSettings((file.name,), Fields(input=1, expected=1)))
        return Table(_of_rows(sheet.head, chain(sheet.head, sheet.filled)))
    if file_format.name == "parquet":
        from evalgate.corpus.formats.parquet import all_columns

        return Table(all_columns(file))
    batches = (batch for batch in file_format.read(file, settings) if isinstance(batch, RecordBatch) and batch.records)
    records = [record for batch in batches for record in Records(batch, f"{file.name}:").records]
    names = dict.fromkeys(chain.from_iterable(records))
    return Table({name: [record.get(name) for record in records] for name in islice(names, 1000)})


def _of_delimited(file: CorpusFile) -> Table:
    def lines() -> Iterator[str]:
        for _, block in read_blocks(file.path, file.name, None, newline=""):
            yield from io.StringIO(block, newline="")

    def evenness(delimiter: str) -> tuple[int, int]:
        width, rows = _usual_width(heads[delimiter])
        return (100 * rows // len(heads[delimiter]), width) if width > 1 else (0, 0)

    refuse_other_kind(file)
    head = list(islice(lines(), HEADER_ROWS))
    heads = {each: list(RowReader(iter(head), each, "auto")) for each in _DELIMITERS}
    delimiter = max(_DELIMITERS, key=evenness)
    columns = _of_rows(heads[delimiter], RowReader(lines(), delimiter, "auto"))
    return Table(columns, None if delimiter in _USUAL_DELIMITERS else delimiter)


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """Returns the commonest number of cells, and how many rows have it."""
    return Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)


def _of_rows(head: list[Row], rows: Iterable[Row]) -> dict[str, list[Any]]:
    """Returns the columns below the header, which is the first row that has two cells or more. A title has one."""
    header = next((row for row in head if sum(bool(cell.strip()) for cell in row.cells) > 1), head[0] if head else None)
    if header is None:
        return {}
    cells = [row.cells for row in below_header(rows, header)]
    return {
        name.strip(): [row[at] if at < len(row) else None for row in cells]
        for at, name in enumerate(header.cells)
        if name.strip()
    }
