"""Picks the parts of a case out of records, a whole column at a time."""

from collections.abc import Callable
from typing import Any

from evalgate.corpus.column_names import offer_fields
from evalgate.model.corpus_settings import Column, CorpusSettings, Fields
from evalgate.support.errors import EvalgateError, brief, suggest
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import MISSING, folded, follow_path

ANNOTATOR_COLUMNS = ("annotation_id", "annotator")
"""Label Studio's JSON-MIN and CSV have these, and a row for each annotation."""


def _listed(columns: Column | list[Column] | dict[str, Column] | None) -> list[Column]:
    if isinstance(columns, dict):
        return list(columns.values())
    if columns is None:
        return []
    return columns if isinstance(columns, list) else [columns]


def named_columns(fields: Fields) -> list[Column]:
    """Returns every column that `fields` names."""
    parts = (fields.id, fields.input, fields.expected, fields.tags, fields.note, fields.split, fields.path)
    return [column for part in parts for column in _listed(part)]


def input_columns(fields: Fields) -> list[Column]:
    """Returns the columns that the detector sees."""
    return _listed(fields.input)


def expected_columns(fields: Fields) -> list[Column]:
    """Returns the columns that the detector must not see."""
    return _listed(fields.expected)


def required_columns(settings: CorpusSettings) -> list[Column]:
    """Returns the columns that a table must have in every row."""
    fields = settings.fields
    return [*_listed(fields.id), *_listed(fields.input), *_listed(None if settings.unlabelled else fields.expected)]


def label_column(fields: Fields) -> Column | None:
    """Returns the column that holds the label, if there is one. Of several label columns, it is the first."""
    if isinstance(fields.expected, list):
        return fields.expected[0]
    return fields.expected.get("label") if isinstance(fields.expected, dict) else fields.expected


def label_columns(fields: Fields) -> list[Column]:
    """Returns the column of each label of a multi-label table, or else none."""
    return fields.expected if isinstance(fields.expected, list) else []


class Records:
    """A batch of records from one source. A record's place is the prefix, then its line."""

    def __init__(self, batch: RecordBatch, place_prefix: str) -> None:
        self.records, self.lines, self.place_prefix = batch.records, batch.lines, place_prefix
        if set(map(type, self.records)) != {dict}:
            self.records = list(map(_from_spacy_pair, self.records))
            for row, record in enumerate(self.records):
                if not isinstance(record, dict):
                    raise not_a_case(record, self.place(row))
        self.keys: set[str] = set().union(*self.records)

    def __len__(self) -> int:
        return len(self.records)

    def place(self, row: int) -> str:
        """Returns the file and line of a record."""
        return f"{self.place_prefix}{self.lines[row]}"

    def refuse(self, row: int, cause: str = "", *, code: str, detail: str = "", fix: str = "") -> EvalgateError:
        """Returns an error at a record's place."""
        return EvalgateError(cause, code=code, place=self.place(row), detail=detail, fix=fix)

    def column(self, column: Column) -> list[Any] | None:
        """Returns each record's value or MISSING, or None where no record has the field."""
        name = str(column)
        spellings = [key for key in sorted(self.keys) if folded(key) == folded(name)]
        if spellings == [name]:
            return [record.get(name, MISSING) for record in self.records]
        if not spellings and "." not in name:
            return None
        path = [name] if spellings else name.split(".")
        values = [follow_path(record, path, fold_keys=True) for record in self.records]
        return None if all(value is MISSING for value in values) else values

    def required(self, column: Column, part: str) -> list[Any]:
        """Returns a column that every record must have. `part` is the key of `fields` that names it."""
        values = self.column(column) or [MISSING]
        if MISSING in values:
            raise self.lacks(values.index(MISSING), column, part)
        return values

    def inputs(self, fields: Fields) -> list[Any]:
        """Returns the input of each record."""
        return self.gather_inputs(fields, lambda column: self.required(column, "input"))

    @staticmethod
    def gather_inputs(fields: Fields, values_of: Callable[[Column], list[Any]]) -> list[Any]:
        """Returns one column as the inputs, or several as a mapping for each record."""
        if not isinstance(fields.input, list):
            return values_of(fields.input)
        names = list(map(str, fields.input))
        return [dict(zip(names, values, strict=True)) for values in zip(*map(values_of, fields.input), strict=True)]

    def lacks(self, row: int, column: Column, part: str) -> EvalgateError:
        """Returns the error for a record that has no value in a required column."""
        record = self.records[row]
        hint = suggest(str(column).split(".")[0], record) if record else ""
        hint = offer_fields(str(column), list(record)) or hint
        if len(record) == 1 and isinstance(next(iter(record.values())), list):
            hint = f"A file holds one case or a list of cases: move the list out of '{next(iter(record))}'."
        return self.refuse(
            row,
            f"this case has no '{column}'.",
            code="missing-column",
            detail=hint,
            fix=f"Add '{column}', or name its field in 'fields.{part}'.",
        )


def _from_spacy_pair(record: Any) -> Any:
    """Turns spaCy's training pair, `[text, {"entities": [...]}]`, into a record."""
    match record:
        case [str(text), dict(annotations)] if annotations.keys() & {"entities", "cats"}:
            return {**annotations, "text": text}
    return record


def not_a_case(value: Any, place: str) -> EvalgateError:
    """Returns the error for a record that is no mapping."""
    detail = f"a case is a mapping with 'input' and 'expected', not {brief(value, 60)}."
    return EvalgateError(code="case-shape", place=place, detail=detail, fix="Write each case as a mapping.")


def repeated_column(name: str, place: str) -> EvalgateError:
    """Returns the error for a table in which two columns have one name."""
    return EvalgateError(f"two columns are named '{name}'.", code="repeated-column", place=place, fix="Rename one.")
