"""Reads cases that are Python objects already: an iterable of mappings, or a pandas or polars frame."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any

from evalgate.corpus.fields import Records, not_a_case, repeated_column
from evalgate.corpus.formats.format import ValueStyle
from evalgate.corpus.formats.registry import Source
from evalgate.corpus.formats.stand_ins import StandIns
from evalgate.corpus.label_leaks import refuse_routing_by_label
from evalgate.corpus.load import Corpus, load_sources
from evalgate.model.corpus_settings import Column, Fields
from evalgate.model.settings import Spec
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import MISSING

_NAME = "cases"
_PLACE_PREFIX = f"{_NAME}, row "
_BATCH_ROWS = 2048


def load_from_memory(cases: Any, spec: Spec) -> tuple[Corpus, Callable[[int], Any]]:
    """Returns the corpus, and a function that gives the caller's own input at each position.

    The corpus's inputs are JSON stand-ins, and nothing is written to disk.
    """
    refuse_routing_by_label(spec, [])
    if spec.corpus.format:
        raise EvalgateError(
            "'format' is for files.",
            code="corpus-format",
            place=_NAME,
            fix="Name the export in a spec, and use evalgate.run.",
        )
    if spec.corpus.fields.file:
        raise EvalgateError(
            "'fields.file' is relative to a table.",
            code="corpus-format",
            place=_NAME,
            fix="Name one in a spec, and use evalgate.run.",
        )
    inputs: list[Any] = []
    frame_rows = _frame_rows(cases)
    rows = _mappings(cases) if frame_rows is None else frame_rows
    as_records = partial(
        _ObjectRecords,
        stand_ins=StandIns(),
        kept_inputs=inputs,
        is_frame=frame_rows is not None,
        id_column=spec.corpus.fields.id or "id",
    )
    source = Source(_batches(rows), as_records, ValueStyle(), start=_NAME, id_prefix=_NAME)
    return load_sources([source], [_NAME], spec, Path(), in_memory=True), inputs.__getitem__


def _frame_rows(cases: Any) -> Iterator[dict[str, Any]] | None:
    if hasattr(cases, "itertuples"):
        rows = cases.itertuples(index=False, name=None)
    elif hasattr(cases, "iter_rows"):
        rows = cases.iter_rows()
    else:
        return None
    names = list(map(str, cases.columns))
    for name, times in Counter(names).items():
        if times > 1:
            raise repeated_column(name, _NAME)
    return (dict(zip(names, row, strict=True)) for row in rows)


def _mappings(cases: Any) -> Iterator[dict[str, Any]]:
    is_iterable = isinstance(cases, Iterable) or hasattr(cases, "__len__")
    if not is_iterable or isinstance(cases, str | bytes | PurePath | Mapping):
        raise EvalgateError(
            f"this is a {type(cases).__name__}.",
            code="case-shape",
            place=_NAME,
            fix="Give a list of mappings like [{'input': 'text', 'expected': 'label'}], or a pandas or polars "
            "DataFrame.",
        )
    for number, row in enumerate(cases, 1):
        if not isinstance(row, Mapping):
            raise not_a_case(row, f"{_PLACE_PREFIX}{number}")
        yield {str(key): value for key, value in row.items()}


def _batches(rows: Iterator[dict[str, Any]]) -> Iterator[RecordBatch]:
    for first in count(1, _BATCH_ROWS):
        if not (records := list(islice(rows, _BATCH_ROWS))):
            return
        yield RecordBatch(records, range(first, first + len(records)))


class _ObjectRecords(Records):
    """Gives each column as JSON, and keeps the inputs as they came."""

    def __init__(
        self, batch: RecordBatch, stand_ins: StandIns, kept_inputs: list[Any], is_frame: bool, id_column: Column
    ) -> None:
        super().__init__(batch, _PLACE_PREFIX)
        self.stand_ins, self.kept_inputs, self.is_frame = stand_ins, kept_inputs, is_frame
        self.id_column = id_column

    def column(self, column: Column) -> list[Any] | None:
        values = super().column(column)
        values = values and [value if value is MISSING else self.stand_ins.of(value) for value in values]
        if values and self.is_frame and column == self.id_column:
            # One gap makes pandas hold whole numbers as floats.
            return [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]
        return values

    def inputs(self, fields: Fields) -> list[Any]:
        stand_ins = super().inputs(fields)
        as_given = super().column
        self.kept_inputs += self.gather_inputs(fields, lambda column: as_given(column) or [])
        return stand_ins

    def lacks(self, row: int, column: Column, part: str) -> EvalgateError:
        if not self.is_frame or super().column(column):
            return super().lacks(row, column, part)
        hint = suggest(str(column), self.records[row])
        return EvalgateError(
            f"the frame has no column '{column}'.",
            code="missing-column",
            place=_NAME,
            detail=hint,
            fix=f"Name its column in 'fields.{part}'.",
        )
