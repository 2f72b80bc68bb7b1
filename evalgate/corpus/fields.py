"""Picks the parts of a case out of records, a whole column at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evalgate.model.settings import Column, CorpusSettings, Fields
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch

MISSING: Any = object()


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _listed(columns: Column | list[Column] | dict[str, Column] | None) -> list[Column]:
    if isinstance(columns, dict):
        return list(columns.values())
    return [] if columns is None else columns if isinstance(columns, list) else [columns]


def named_columns(fields: Fields) -> list[Column]:
    parts = (fields.id, fields.input, fields.expected, fields.tags, fields.note, fields.split, fields.path)
    return [column for part in parts for column in _listed(part)]


def required_columns(settings: CorpusSettings) -> list[Column]:
    """The columns that a table must have in every row."""
    fields = settings.fields
    return [*_listed(fields.id), *_listed(fields.input), *_listed(None if settings.unlabelled else fields.expected)]


def label_column(fields: Fields) -> Column | None:
    return fields.expected.get("label") if isinstance(fields.expected, dict) else fields.expected


class Records:
    """A batch of records from one source. A record's place is the prefix, then its line."""

    def __init__(self, batch: RecordBatch, place_prefix: str) -> None:
        self.records, self.lines, self.place_prefix = batch.records, batch.lines, place_prefix
        if set(map(type, self.records)) != {dict}:
            self.records = list(map(_from_spacy_pair, self.records))
            for row, record in enumerate(self.records):
                if not isinstance(record, dict):
                    raise self.refuse(row, f"a case is a mapping with 'input' and 'expected', not {brief(record, 60)}.")
        self.keys: set[str] = set().union(*self.records)

    def __len__(self) -> int:
        return len(self.records)

    def place(self, row: int) -> str:
        return f"{self.place_prefix}{self.lines[row]}"

    def refuse(self, row: int, problem: str, fix: str = "") -> EvalgateError:
        return EvalgateError(f"{self.place(row)}: {problem}", fix=fix)

    def column(self, column: Column) -> list[Any] | None:
        """Each record's value or MISSING; None where no record has the field."""
        name = str(column)
        spellings = [key for key in sorted(self.keys) if folded(key) == folded(name)]
        if spellings == [name]:
            return [record.get(name, MISSING) for record in self.records]
        if not spellings and "." not in name:
            return None
        path = [name] if spellings else name.split(".")
        values = [_reach(record, path) for record in self.records]
        return None if all(value is MISSING for value in values) else values

    def required(self, column: Column, part: str) -> list[Any]:
        values = self.column(column) or [MISSING]
        if MISSING in values:
            raise self.lacks(values.index(MISSING), column, part)
        return values

    def inputs(self, fields: Fields) -> list[Any]:
        return self.gather_inputs(fields, lambda column: self.required(column, "input"))

    @staticmethod
    def gather_inputs(fields: Fields, values_of: Callable[[Column], list[Any]]) -> list[Any]:
        if not isinstance(fields.input, list):
            return values_of(fields.input)
        names = list(map(str, fields.input))
        return [dict(zip(names, values, strict=True)) for values in zip(*map(values_of, fields.input), strict=True)]

    def lacks(self, row: int, column: Column, part: str) -> EvalgateError:
        record = self.records[row]
        hint = suggest(str(column).split(".")[0], record) if record else ""
        if len(record) == 1 and isinstance(next(iter(record.values())), list):
            hint = f"A file holds one case or a list of cases: move the list out of '{next(iter(record))}'."
        return self.refuse(
            row, f"this case has no '{column}'. {hint}", f"Add '{column}', or name its field in 'fields.{part}'."
        )


def _from_spacy_pair(record: Any) -> Any:
    """spaCy's training data is `[text, {"entities": [...]}]`."""
    match record:
        case [str(text), dict(annotations)] if annotations.keys() & {"entities", "cats"}:
            return {**annotations, "text": text}
    return record


def _reach(value: Any, path: Sequence[str]) -> Any:
    for step in path:
        if isinstance(value, dict | Mapping):
            key = step if step in value else next((key for key in value if folded(str(key)) == folded(step)), step)
            value = value.get(key, MISSING)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return MISSING
    return value
