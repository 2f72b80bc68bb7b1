"""Keeps one row for each task of Label Studio's JSON-MIN and CSV, which have a row for each annotator."""

from typing import Any, NamedTuple

from evalgate.corpus.builder import SORTED_ENCODER
from evalgate.corpus.fields import Records, input_columns, label_columns
from evalgate.corpus.labels.cell_values import cell_value
from evalgate.model.corpus_settings import Fields
from evalgate.support.values import MISSING
from evalgate.support.yamltext import as_text


class _Annotation(NamedTuple):
    id: Any
    input_hash: int
    marks: frozenset[bytes]
    place: str


class RepeatedTasks:
    """Remembers the first annotation of each task in one file."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.first: dict[str, _Annotation] = {}

    def drop_repeats(self, records: Records) -> None:
        """Removes the rows that repeat a task, and rejects one whose annotator disagrees with the first."""
        columns = [self.fields.id or "id", "annotation_id", str(self.fields.expected), *input_columns(self.fields)]
        values = [[None if v is MISSING else v for v in records.column(c) or [None] * len(records)] for c in columns]
        if named := label_columns(self.fields):
            cells = ([None if v is MISSING else v for v in records.column(c) or [None] * len(records)] for c in named)
            values[2] = [[list(row)] for row in zip(*cells, strict=True)]
        kept = []
        for row, (task, annotation, label, *given) in enumerate(zip(*values, strict=True)):
            this = _Annotation(annotation, hash(SORTED_ENCODER.encode(given)), _marks(label), records.place(row))
            name = as_text(task).strip() if isinstance(task, str | int | float) else ""
            first = self.first.setdefault(name, this) if name else this
            # Other rows that share an id are rejected later, as in any corpus.
            if first.id == this.id or first.input_hash != this.input_hash:
                kept.append(row)
            elif first.marks != this.marks:
                raise records.refuse(
                    row,
                    f"this annotation disagrees with the one of the same task at {first.place}.",
                    code="annotators-disagree",
                    fix="Settle the task in Label Studio, so that those that remain agree, and export again.",
                )
        records.records, records.lines = [records.records[row] for row in kept], [records.lines[row] for row in kept]


def _marks(label: Any) -> frozenset[bytes]:
    """Returns the choices or spans of an annotation, in whatever order they were made."""
    if isinstance(label, str):
        listed = cell_value(label.strip())
        label = label.strip() if listed is None else listed
    if isinstance(label, dict):
        label = label.get("choices", label)
    marks: list[object] = []
    for mark in label if isinstance(label, list) else [label]:
        if isinstance(mark, dict) and "start" in mark and isinstance(mark.get("labels"), list):
            marks += [[mark["start"], mark.get("end"), str(name).strip()] for name in mark["labels"]]
        elif mark not in (None, ""):
            marks.append(mark.strip() if isinstance(mark, str) else mark)
    return frozenset(map(SORTED_ENCODER.encode, marks))
