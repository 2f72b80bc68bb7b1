"""Cases that are Python objects already: an iterable of mappings, or a pandas or polars frame.

The JSON that stands for a Python object. Plain data gives what a file would; other objects a description.
"""

import hashlib
import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, time
from enum import Enum
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

import numpy as np

from evalgate.corpus.builder import SORTED_ENCODER
from evalgate.corpus.fields import MISSING, Records
from evalgate.corpus.formats.format import ValueStyle
from evalgate.corpus.formats.registry import Source
from evalgate.corpus.label_leaks import refuse_routing_by_label
from evalgate.corpus.load import Corpus, load_sources
from evalgate.model.settings import Column, Fields, Spec
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.memo import Codes

_LISTED_ELEMENTS = 4096
_PANDAS_BLANKS = ("NAType", "NaTType")


class StandIns:
    def __init__(self) -> None:
        self._identities: Codes[int] = Codes()

    def of(self, value: Any) -> Any:
        try:
            return self._json(value)
        except RecursionError:
            return self._described(value)

    def _json(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int):
            return value
        if isinstance(value, Enum):
            return self._json(value.value)
        if isinstance(value, str):
            return str.__str__(value) if _is_unicode(value) else self._described(value)
        if isinstance(value, float):
            return self._float(float(value))
        if isinstance(value, np.ndarray | np.generic):
            return self._array(value)
        if isinstance(value, list | tuple):
            return list(map(self._json, value))
        if isinstance(value, Mapping):
            return self._mapping(value)
        if isinstance(value, set | frozenset):
            return sorted(map(self._json, value), key=SORTED_ENCODER.encode)
        if type(value).__name__ in _PANDAS_BLANKS:
            return None
        if isinstance(value, date | time):
            return value.isoformat()
        return self._json(str(value)) if isinstance(value, PurePath | UUID) else self._described(value)

    def _float(self, value: float) -> Any:
        if math.isinf(value):
            return {"python": "float", "value": str(value)}
        return None if math.isnan(value) else value

    def _mapping(self, value: Mapping[Any, Any]) -> Any:
        keys = list(map(self._json, value))
        if not all(type(key) in (str, int) for key in keys) or len(set(map(str, keys))) < len(keys):
            return self._described(value)
        return dict(zip(map(str, keys), map(self._json, value.values()), strict=True))

    def _array(self, value: Any) -> Any:
        if value.size <= _LISTED_ELEMENTS or value.dtype.hasobject:
            is_plain = type(value) is np.ndarray and value.dtype.kind in "biuf" and value.itemsize <= 8
            return value.tolist() if is_plain and np.isfinite(value).all() else self._json(value.tolist())
        if type(value) is not np.ndarray:
            return self._described(value)
        digest = hashlib.sha256(value.tobytes()).hexdigest()
        return {"python": "numpy.ndarray", "dtype": str(value.dtype), "shape": list(value.shape), "sha256": digest}

    def _described(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        description: dict[str, Any] = {"python": f"{kind.__module__}.{kind.__qualname__}"}
        try:
            description["sha256"] = hashlib.sha256(pickle.dumps(value, protocol=5)).hexdigest()
        except Exception:  # Pickling runs the object's own code, which may raise anything.
            known_by_content = False
        else:
            known_by_content = any("__eq__" in vars(base) for base in kind.__mro__[:-1])
        if not known_by_content:
            # Numbered in order of first sight, since an address differs from run to run.
            description["object"] = self._identities[id(value)]
        return description


def _is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


_NAME = "cases"
_PLACE_PREFIX = f"{_NAME}, row "
_BATCH_ROWS = 2048


def load_from_memory(cases: Any, spec: Spec) -> tuple[Corpus, Callable[[int], Any]]:
    """The corpus, whose inputs are JSON stand-ins, and a way to the caller's own input at each of its positions."""
    refuse_routing_by_label(spec, [])
    if spec.corpus.format:
        raise EvalgateError(f"{_NAME}: 'format' is for files. Name the export in a spec, and use evalgate.run.")
    if spec.corpus.fields.file:
        raise EvalgateError(f"{_NAME}: 'fields.file' is relative to a table. Name one in a spec, and use evalgate.run.")
    inputs: list[Any] = []
    frame_rows = _frame_rows(cases)
    rows = _mappings(cases) if frame_rows is None else frame_rows
    as_records = partial(_ObjectRecords, stand_ins=StandIns(), kept_inputs=inputs, is_frame=frame_rows is not None)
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
            raise EvalgateError(f"{_NAME}: two columns are named '{name}'. Rename one.")
    return (dict(zip(names, row, strict=True)) for row in rows)


def _mappings(cases: Any) -> Iterator[dict[str, Any]]:
    is_iterable = isinstance(cases, Iterable) or hasattr(cases, "__len__")
    if not is_iterable or isinstance(cases, str | bytes | PurePath | Mapping):
        raise EvalgateError(
            f"{_NAME}: this is a {type(cases).__name__}. Give a list of mappings like "
            "[{'input': 'text', 'expected': 'label'}], or a pandas or polars DataFrame."
        )
    for number, row in enumerate(cases, 1):
        if not isinstance(row, Mapping):
            problem = f"a case is a mapping with 'input' and 'expected', not {brief(row, 60)}."
            raise EvalgateError(f"{_PLACE_PREFIX}{number}: {problem}")
        yield {str(key): value for key, value in row.items()}


def _batches(rows: Iterator[dict[str, Any]]) -> Iterator[RecordBatch]:
    for first in count(1, _BATCH_ROWS):
        if not (records := list(islice(rows, _BATCH_ROWS))):
            return
        yield RecordBatch(records, range(first, first + len(records)))


class _ObjectRecords(Records):
    """Gives each column as JSON, and keeps the inputs as they came."""

    def __init__(self, batch: RecordBatch, stand_ins: StandIns, kept_inputs: list[Any], is_frame: bool) -> None:
        super().__init__(batch, _PLACE_PREFIX)
        self.stand_ins, self.kept_inputs, self.is_frame = stand_ins, kept_inputs, is_frame

    def column(self, column: Column) -> list[Any] | None:
        values = super().column(column)
        return values and [value if value is MISSING else self.stand_ins.of(value) for value in values]

    def inputs(self, fields: Fields) -> list[Any]:
        stand_ins = super().inputs(fields)
        as_given = super().column
        self.kept_inputs += self.gather_inputs(fields, lambda column: as_given(column) or [])
        return stand_ins

    def lacks(self, row: int, column: Column, part: str) -> EvalgateError:
        if not self.is_frame or super().column(column):
            return super().lacks(row, column, part)
        hint = suggest(str(column), self.records[row])
        return EvalgateError(f"{_NAME}: the frame has no column '{column}'. {hint} Name its column in 'fields.{part}'.")
