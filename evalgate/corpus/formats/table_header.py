"""What every table of cells shares: finds the header among title rows, places the columns, and makes records."""

from collections.abc import Iterable, Iterator, Sequence

from evalgate.corpus.fields import folded, named_columns, required_columns
from evalgate.corpus.formats.csv_rows import Row
from evalgate.model.settings import Column, CorpusSettings
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch

HEADER_ROWS = 200
_BATCH_ROWS = 2048
_BATCH_CHARACTERS = 2**20


def needs_header(settings: CorpusSettings) -> bool:
    return any(isinstance(column, str) for column in required_columns(settings))


def is_comment(first_row: str, settings: CorpusSettings) -> bool:
    """Only in a table of files: elsewhere a text may well start with a hashtag."""
    return bool(settings.fields.file) and first_row.lstrip('"').startswith("#")


def find_header(candidates: Sequence[Row], name: str, settings: CorpusSettings, fix: str) -> Row:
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
        problem = f"no row is a header with the column '{missing[0]}'. {suggest(missing[0], cells)}"
        raise EvalgateError(f"{name}:{best.line}: {problem}", fix=fix)
    return best


def wanted_columns(settings: CorpusSettings) -> list[Column]:
    """Those that `fields` names, and those that are read under their own names."""
    optional = [part for part in ("id", "note", "split") if not getattr(settings.fields, part)]
    return [*named_columns(settings.fields), *optional]


def place_columns(header: Row | None, name: str, settings: CorpusSettings) -> dict[str, int]:
    headings = list(map(_heading, header.cells)) if header else []
    positions = {}
    for column in wanted_columns(settings):
        if isinstance(column, int):
            positions[str(column)] = column - 1
        elif header and headings.count(folded(column)) > 1:
            raise EvalgateError(f"{name}:{header.line}: two columns are named '{column}'.", fix="Rename one.")
        elif folded(column) in headings:
            positions[column] = headings.index(folded(column))
    return positions


def below_header(rows: Iterable[Row], header: Row | None) -> Iterable[Row]:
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
    records, numbers, size = [], [], 0
    for row in rows:
        records.append({column: row.cells[at] for column, at in positions.items() if at < len(row.cells)})
        numbers.append(row.line)
        size += sum(map(len, row.cells))
        if len(records) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield RecordBatch(records, numbers)
            records, numbers, size = [], [], 0
    yield RecordBatch(records, numbers)


def _heading(cell: str) -> str:
    return folded(cell.strip().strip('"').removeprefix("\ufeff"))
