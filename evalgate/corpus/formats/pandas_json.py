"""Reads JSON as pandas' `to_json()` writes it by default, and refuses its other orients except "records".

The default is a mapping of columns, each a mapping from the index to the values. One case can have that shape too, if
all its fields are mappings with the same keys. Where the file leaves room for doubt, a notice says how it was read.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

from evalgate.corpus.column_names import INPUT_NAMES, LABEL_NAMES
from evalgate.corpus.fields import input_columns, named_columns
from evalgate.corpus.formats.format import SAVE_AS_RECORDS, CorpusFile
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.findings import FINDING_KEYS
from evalgate.support.errors import EvalgateError
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import folded

_BATCH_ROWS = 2048
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# From here on, pandas writes a float with an exponent and drops digits.
_FIRST_ROUNDED = 1e16
_IF_ONE_CASE = "If it is one case, put it in a list: [{...}]."


def read_lone_mapping(
    batch: RecordBatch, file: CorpusFile, settings: CorpusSettings
) -> Iterator[RecordBatch | CorpusWarning]:
    """Yields the rows of a file that holds one mapping if that is a frame, and otherwise the mapping as one case."""
    (mapping,) = batch.records
    match mapping:
        case {"columns": list(), "data": list(), **others} if others.keys() <= {"index"}:
            raise _other_orient("split", file)
        case {"schema": {"fields": list()}, "data": list(), **others} if not others:
            raise _other_orient("table", file)
    index = _shared_keys(mapping)
    if index is None:
        if len(mapping) > 1 and all(isinstance(each, dict) and _are_numbers(each) for each in mapping.values()):
            yield _may_be_frame(file)
        yield batch
        return
    is_numbered = _are_numbers(index)
    if not is_numbered and _fields_reach_into(mapping, settings):
        yield batch
        return
    if _has_rows_outside(mapping, index, settings):
        raise _other_orient("index", file)
    is_one_finding = bool(index) and set(index) <= set(FINDING_KEYS)
    if not is_numbered and (is_one_finding or len(mapping) == 1):
        yield batch
        return
    if not is_numbered:
        what = "A JSON mapping was read as a pandas frame, with a case for each key of its fields"
        yield CorpusWarning("json-read-as-frame", what, file.name, _IF_ONE_CASE, "file")
    yield from _rows(mapping, index, settings)


def _shared_keys(mapping: dict[str, Any]) -> list[str] | None:
    """Returns the keys that every value has, or None unless all are mappings with the same keys."""
    first = next(iter(mapping.values()), None)
    if isinstance(first, dict) and all(
        isinstance(each, dict) and each.keys() == first.keys() for each in mapping.values()
    ):
        return list(first)
    return None


def _are_numbers(keys: Collection[str]) -> bool:
    return bool(keys) and all(map(_NUMBER.fullmatch, keys))


def _fields_reach_into(mapping: dict[str, Any], settings: CorpusSettings) -> bool:
    """Says whether `fields` has a name like `question.text` that leads through the mapping as one case."""
    keys = {folded(name): inner for name, inner in mapping.items()}
    paths = (folded(str(column)).split(".") for column in named_columns(settings.fields))
    return any(path[1] in map(folded, keys.get(path[0], ())) for path in paths if len(path) > 1)


def _input_names(settings: CorpusSettings) -> set[str]:
    names = [folded(str(column)) for column in input_columns(settings.fields)]
    return {*names, *(name.partition(".")[0] for name in names)}


def _has_rows_outside(outer: Collection[str], inner: list[str], settings: CorpusSettings) -> bool:
    """Says whether the outer keys are the index, and the inner ones the columns."""
    # `init` has no spec yet, so only the usual names can tell.
    for names in (_input_names(settings), {*INPUT_NAMES, *LABEL_NAMES}):
        if not names.isdisjoint(map(folded, outer)):
            return False
        if not names.isdisjoint(map(folded, inner)):
            return True
    return _are_numbers(outer) and not _are_numbers(inner)


def _rows(columns: dict[str, Any], index: list[str], settings: CorpusSettings) -> Iterator[RecordBatch]:
    inputs = _input_names(settings)
    for start in range(0, len(index), _BATCH_ROWS):
        keys = index[start : start + _BATCH_ROWS]
        cells = [
            [column[key] if is_input else _whole(column[key]) for key in keys]
            for name, column in columns.items()
            for is_input in [folded(name) in inputs]
        ]
        records = [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
        yield RecordBatch(records, range(start + 1, start + 1 + len(keys)))


def _whole(value: Any) -> Any:
    """Returns 2024.0 as 2024, since one gap makes pandas save whole numbers as floats."""
    return int(value) if type(value) is float and value.is_integer() and abs(value) < _FIRST_ROUNDED else value


def _may_be_frame(file: CorpusFile) -> CorpusWarning:
    what = "A JSON mapping was read as one case, but has the shape of a pandas frame"
    return CorpusWarning("json-may-be-frame", what, file.name, f"{SAVE_AS_RECORDS} {_IF_ONE_CASE}", "file")


def _other_orient(orient: str, file: CorpusFile) -> EvalgateError:
    return EvalgateError(
        f'this has the shape that pandas writes with orient="{orient}", which is not read.',
        code="corpus-format",
        place=f"{file.name}:1",
        fix=f"{SAVE_AS_RECORDS} {_IF_ONE_CASE}",
    )
