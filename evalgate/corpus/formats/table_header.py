"""Does what all tables of cells share: finds the header among title rows, places the columns, and makes records."""

from collections.abc import Iterable, Iterator, Sequence

from evalgate.corpus.column_names import offer_fields
from evalgate.corpus.fields import ANNOTATOR_COLUMNS, named_columns, repeated_column, required_columns
from evalgate.corpus.formats.csv_rows import Row
from evalgate.model.corpus_settings import Column, CorpusSettings
from evalgate.support.bom import without_bom
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import folded

HEADER_ROWS = 200
_BATCH_ROWS = 2048
_BATCH_CHARACTERS = 2**20


def needs_header(settings: CorpusSettings) -> bool:
    """Says whether a required column is named by its heading, and not by its number."""
    return any(isinstance(column, str) for column in required_columns(settings))


def is_comment(first_row: str, settings: CorpusSettings) -> bool:
    """Says whether the first row is a comment.

    That holds only in a table of files, since a text may well start with a hashtag.
    """
    return bool(settings.fields.file) and first_row.lstrip('"').startswith("#")


def find_header(candidates: Sequence[Row], name: str, settings: CorpusSettings, fix: str) -> Row:
    """Returns the first row that holds the names of all required columns."""
    required = required_columns(settings)
    wanted = {folded(column) for column in required if isinstance(column, str)}

    def held(row: Row) -> set[str]:
        return wanted.intersection(map(_heading, row.cells))

    best = min(
        candidates,
        # Where no row holds any of the names, the fullest is the likeliest header.
        key=lambda row: (-len(held(row)), row.line if held(row) else 0, -len(list(filter(None, row.cells)))),
        default=Row(1, [], []),
    )
    if missing := [str(column) for column in required if folded(str(column)) in wanted - held(best)]:
        cells = [brief(cell.strip(), 40)[1:-1] for cell in best.cells if cell.strip()]
        raise EvalgateError(
            f"no row is a header with the column '{missing[0]}'.",
            code="missing-column",
            place=f"{name}:{best.line}",
            detail=offer_fields(missing[0], cells) or suggest(missing[0], cells),
            fix=fix,
        )
    return best


def wanted_columns(settings: CorpusSettings) -> list[Column]:
    """Returns the columns that `fields` names, and those that are read under their own names."""
    optional = [part for part in ("id", "note", "split") if not getattr(settings.fields, part)]
    return [*named_columns(settings.fields), *optional]


def place_columns(header: Row | None, name: str, settings: CorpusSettings) -> dict[str, int]:
    """Returns the position, from 0, of each wanted column that the table has."""
    headings = list(map(_heading, header.cells)) if header else []
    positions = {}
    for column in wanted_columns(settings):
        if isinstance(column, int):
            positions[str(column)] = column - 1
        elif header and headings.count(folded(column)) > 1:
            raise repeated_column(column, f"{name}:{header.line}")
        elif folded(column) in headings:
            positions[column] = headings.index(folded(column))
    return positions


def annotator_columns(header: Row | None) -> dict[str, int]:
    """Returns the positions of the columns that tell annotators apart, if the table is Label Studio's."""
    headings = list(map(_heading, header.cells)) if header else []
    positions = {name: headings.index(folded(name)) for name in ANNOTATOR_COLUMNS if folded(name) in headings}
    return positions if len(positions) == len(ANNOTATOR_COLUMNS) else {}


def below_header(rows: Iterable[Row], header: Row | None) -> Iterable[Row]:
    """Returns the rows after the header, without those that repeat it."""
    if header is None:
        return rows
    headings = list(map(_heading, header.cells))
    # A test that is quick, and rules out nearly every row.
    word = max(headings[0].split(), key=len, default="")
    return (
        row
        for row in rows
        if row.line > header.line
        and not (word in row.cells[0].casefold() and list(map(_heading, row.cells)) == headings)
    )


def in_batches(rows: Iterable[Row], positions: dict[str, int]) -> Iterator[RecordBatch]:
    """Yields the rows as records that hold only the wanted columns."""
    records, numbers, size = [], [], 0
    for row in rows:
        record, cells = {}, row.cells
        for column, at in positions.items():
            if at < len(cells):
                record[column] = cells[at]
                size += len(cells[at])
        records.append(record)
        numbers.append(row.line)
        if len(records) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield RecordBatch(records, numbers)
            records, numbers, size = [], [], 0
    yield RecordBatch(records, numbers)


def _heading(cell: str) -> str:
    return folded(without_bom(cell.strip().strip('"')))
