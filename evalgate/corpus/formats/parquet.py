"""Reads Parquet in batches, and only the columns that a case needs.

pyarrow is optional, so it is imported only after the check for it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from evalgate.corpus.column_names import NAME_THE_COLUMNS, offer_fields
from evalgate.corpus.fields import input_columns, repeated_column, required_columns
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.formats.signatures import PARQUET, refuse_other_kind
from evalgate.corpus.formats.table_header import wanted_columns
from evalgate.model.corpus_settings import Column, CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, join_first, missing_extra, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import folded


def read_parquet(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields a record for each row."""
    with open_parquet(file) as parquet:
        yield from _Reader(parquet, file.name, settings).batches(file)


def column_positions(file: CorpusFile, settings: CorpusSettings) -> dict[str, int]:
    """Returns the position of each column that `fields` names."""
    with open_parquet(file) as parquet:
        reader = _Reader(parquet, file.name, settings)
        return {key: reader.schema.names.index(path[0]) for key, path in reader.paths.items()}


def all_columns(file: CorpusFile) -> dict[str, list[Any]]:
    """Returns the values of every column."""
    with open_parquet(file) as parquet:
        from evalgate.corpus.formats.parquet_size import BoundedBatches

        columns: dict[str, list[Any]] = {name: [] for name in parquet.schema_arrow.names}
        for batch in BoundedBatches(parquet, file):
            for name, values in batch.to_pydict().items():
                columns[name] += values
        return columns


@contextmanager
def open_parquet(file: CorpusFile) -> Iterator[Any]:
    """Opens a Parquet file, and words any damage that is found while it is read."""
    refuse_other_kind(file, PARQUET)
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("tables", "reading Parquet").replace(place=file.name) from None
    try:
        with (
            pyarrow.OSFile(str(file.path)) as stream,
            pyarrow.parquet.ParquetFile(
                stream, buffer_size=limits.MIB, pre_buffer=False, page_checksum_verification=True
            ) as parquet,
        ):
            yield parquet
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise EvalgateError(
            "this Parquet file is truncated or damaged.",
            code="file-damaged",
            place=file.name,
            detail=f"The reader says: {' '.join(str(error).split())[:160].rstrip('.')}.",
            fix="Download or write the whole file again.",
        ) from None
    finally:
        pyarrow.default_memory_pool().release_unused()


class _Place(NamedTuple):
    """A column's part of one batch."""

    file: str
    first_row: int
    column: str

    def unusable(self, row: int, problem: str, fix: str) -> EvalgateError:
        return EvalgateError(
            f"the column '{self.column}' {problem}.",
            code="unreadable-cell",
            place=f"{self.file}:{self.first_row + row}",
            fix=fix,
        )


class _Reader:
    def __init__(self, parquet: Any, name: str, settings: CorpusSettings) -> None:
        self.parquet, self.name, self.settings, self.schema = parquet, name, settings, parquet.schema_arrow
        fields = settings.fields
        self.inputs = list(map(str, input_columns(fields)))
        self.paths: dict[str, list[str]] = {}
        """For each key of a record, the names that lead to its values."""
        for column in [*wanted_columns(settings), *(["tags"] if fields.tags is None else [])]:
            self.place(column)
        self.class_names = self.stored_class_names()

    def place(self, column: Column) -> None:
        names = self.schema.names
        if isinstance(column, int):
            if column > len(names):
                raise EvalgateError(
                    f"'fields' names column {column}, but there are {len(names)}.",
                    code="missing-column",
                    place=self.name,
                    fix="Count them from 1.",
                )
            self.paths[str(column)] = [self.matching(names[column - 1], names) or ""]
        elif whole := self.matching(column, names):
            self.paths[column] = [whole]
        elif top := self.matching(column.partition(".")[0], names):
            path = self.through_structs(top, column.split(".")[1:])
            # An item of a list or a map is picked later, out of the whole column.
            self.paths[column if path else top] = path or [top]
        elif column in required_columns(self.settings):
            raise EvalgateError(
                f"there is no column '{column}'.",
                code="missing-column",
                place=self.name,
                detail=offer_fields(column, names) or suggest(column, names),
                fix=f"{NAME_THE_COLUMNS}.",
            )

    def matching(self, wanted: str, names: list[str]) -> str | None:
        alike = [name for name in names if folded(name) == folded(wanted)]
        if len(alike) > 1:
            raise repeated_column(wanted, self.name)
        return alike[0] if alike else None

    def through_structs(self, top: str, steps: list[str]) -> list[str] | None:
        from pyarrow import types

        path, kind = [top], self.schema.field(top).type
        for step in steps:
            name = self.matching(step, [field.name for field in kind]) if types.is_struct(kind) else None
            if name is None:
                return None
            path.append(name)
            kind = kind.field(name).type
        return path

    def stored_class_names(self) -> list[str]:
        """Returns the names of a Hugging Face ClassLabel, which are kept in the file's metadata."""
        try:
            (column,) = self.paths[str(self.settings.fields.expected)]
            feature = json.loads(self.schema.metadata[b"huggingface"])["info"]["features"][column]
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            names = list(map(str, inner["names"]))
        except (LookupError, TypeError, ValueError, AttributeError):
            return []
        given = self.settings.classes
        is_reordered = isinstance(given, tuple) and list(given) != names and sorted(given) == sorted(names)
        if is_reordered or (given is None and inner is not feature):
            raise EvalgateError(
                code="class-list",
                place=self.name,
                detail=f"'{column}' holds numbers, which the file names in this order: [{join_first(names, 200)}].",
                fix="Set 'classes' to the names in the file's order.",
            )
        return names

    def batches(self, file: CorpusFile) -> Iterator[RecordBatch]:
        from evalgate.corpus.formats.parquet_size import BoundedBatches

        columns = list(dict.fromkeys(".".join(path) for path in self.paths.values()))
        first = 1
        for batch in BoundedBatches(self.parquet, file, columns):
            records: list[dict[str, Any]] = [{} for _ in range(batch.num_rows)]
            for key, (top, *steps) in self.paths.items():
                array = batch.column(top)
                for step in steps:
                    array = array.flatten()[array.type.get_field_index(step)]
                values = self.values(key, array, _Place(self.name, first, ".".join([top, *steps])))
                for record, value in zip(records, values, strict=True):
                    record[key] = value
            yield RecordBatch(records, range(first, first + len(records)))
            first += len(records)

    def values(self, key: str, array: Any, place: _Place) -> list[Any]:
        from pyarrow import types

        from evalgate.corpus.formats.arrow_values import UnreadableValue, plain_values

        if types.is_dictionary(array.type):
            array = array.dictionary_decode()
        try:
            values = plain_values(array)
        except UnreadableValue as error:
            raise place.unusable(error.row, f"holds {error.kind}", error.fix) from None
        expected = self.settings.fields.expected
        if key in self.inputs:
            # With a row for each entity, only a case's first row has to hold its input.
            if array.null_count and len(self.inputs) == 1 and not isinstance(expected, dict):
                raise place.unusable(values.index(None), "is null", "Give the row an input, or remove it.")
        elif types.is_floating(array.type):
            # One gap makes pandas save whole numbers as floats. Arrow spells a long one with an exponent.
            texts = zip(values, plain_values(array.cast("string")), strict=True)
            return [str(int(value)) if value and value.is_integer() else text for value, text in texts]
        elif types.is_integer(array.type) and key == str(expected):
            blank = (None, -1) if self.class_names else (None,)
            return [None if value in blank else str(value) for value in values]
        return values
