"""Label Studio's full JSON export: a task a case, labelled by its annotations and never by its predictions.

Prodigy's db-out: a row counts only as far as its annotator accepted it.
What the exports of annotation tools share, and how to tell one that is being read as plain records.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from evalgate.corpus.fields import MISSING, Records, folded
from evalgate.corpus.formats.format import CorpusFile, Format, format_suffix
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.settings import CorpusSettings, Fields
from evalgate.support.errors import DataFreeError, EvalgateError, join_first, suggest
from evalgate.support.jsontext import RecordBatch, read_json, read_jsonl

_JsonReader = Callable[[Path, str, str | None], Iterator[RecordBatch]]
_READERS: dict[str, _JsonReader] = {".json": read_json, ".jsonl": read_jsonl, ".ndjson": read_jsonl}
_SET_PRODIGY = "Set 'format: prodigy' on the corpus file, so that what was rejected is not expected."


def export_rows(
    file: CorpusFile,
    settings: CorpusSettings,
    usual_reader: _JsonReader,
    read_row: Callable[[Any, str], Iterator[dict[str, Any] | CorpusWarning]],
) -> Iterator[RecordBatch | CorpusWarning]:
    """The records and notices that `read_row` makes of each JSON value of a file."""
    for batch in _READERS.get(format_suffix(file.path), usual_reader)(file.path, file.name, settings.encoding):
        records, lines = [], []
        for row, line in zip(batch.records, batch.lines, strict=True):
            for made in read_row(row, f"{file.name}:{line}"):
                if isinstance(made, CorpusWarning):
                    yield made
                else:
                    records.append(made)
                    lines.append(line)
        yield RecordBatch(records, lines)


def chosen_field(settings: CorpusSettings) -> str | None:
    expected = settings.fields.expected
    return None if expected in (Fields().expected, {}) else str(expected)


def one_if_positive(choices: list[Any], settings: CorpusSettings) -> Any:
    return choices[0] if settings.positive is not None and len(choices) == 1 else choices


def refuse_unnamed_export(records: Records, fields: Fields, notices: CorpusWarnings) -> None:
    if {"data", "annotations"} <= records.keys and _misreads_label_studio(records, fields):
        raise DataFreeError(
            f"{records.place(0)}: this is Label Studio's full export.",
            fix="Set 'format: label-studio' on the corpus file, which then needs no 'fields'.",
        )
    if records.keys.isdisjoint(("answer", "spans")) or folded(str(fields.expected)) == "answer":
        return
    for row, record in enumerate(records.records):
        answer = record.get("answer") if "spans" in record or "label" in record else None
        spans = record.get("spans")
        if _is_word(answer, "reject") or (isinstance(spans, list) and any(map(is_rejected, spans))):
            raise rejected_in_prodigy(records.place(row))
        if _is_word(answer, "ignore"):
            notices.add(
                CorpusWarning(
                    "prodigy-not-declared",
                    "Rows that were ignored in Prodigy count as labelled",
                    records.place(row),
                    _SET_PRODIGY,
                )
            )


def is_rejected(span: Any) -> bool:
    return isinstance(span, dict) and _is_word(span.get("answer"), "reject")


def rejected_in_prodigy(place: str) -> DataFreeError:
    return DataFreeError(f"{place}: this row, or a span of it, was rejected in Prodigy.", fix=_SET_PRODIGY)


def _is_word(value: Any, word: str) -> bool:
    # In memory a value may be an array, which compares element by element.
    return isinstance(value, str) and value == word


def _misreads_label_studio(records: Records, fields: Fields) -> bool:
    """Fields that reach a label inside an annotation are taken to be meant."""
    first = records.records[0]
    annotations = first.get("annotations")
    if not isinstance(first.get("data"), dict) or not isinstance(annotations, list):
        return False
    if not all(isinstance(each, dict) and "result" in each for each in annotations):
        return False
    if isinstance(fields.expected, dict) or isinstance(fields.input, list):
        return False
    is_whole = folded(str(fields.expected)) in ("annotations", "annotations.0.result")
    return is_whole or records.column(fields.input) is None


def fill_short_export(records: Records, values: list[Any]) -> list[Any]:
    """Label Studio's JSON-MIN leaves the field out of an annotation that marked nothing."""
    if not {"annotation_id", "annotator"} <= records.keys:
        return values
    return [
        [] if value is MISSING and type(record.get("annotation_id")) is int else value
        for record, value in zip(records.records, values, strict=True)
    ]


_PICK_IN_LABEL_STUDIO = "Name the control to score, by its from_name, in 'fields.expected'."


class _Result(msgspec.Struct):
    type: str
    value: dict[str, Any] = {}
    from_name: str = ""
    to_name: str = ""


class _Annotation(msgspec.Struct):
    result: list[_Result]
    was_cancelled: bool | None = None
    skipped: bool | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation]


class _Span(msgspec.Struct):
    start: int
    end: int
    labels: list[str]
    text: str | None = None


class _Choices(msgspec.Struct):
    choices: list[str]


class _Labelled(NamedTuple):
    label: str
    start: int = -1
    end: int = -1


def _read_label_studio(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
    export = _Export(settings)
    yield from export_rows(file, settings, read_json, export.read_task)
    if export.controls and not export.kinds:
        wanted = f"is named '{export.control}'" if export.control else "gives spans of text or choices"
        raise EvalgateError(
            f"{file.name}:1: no control {wanted}. {suggest(export.control or '', sorted(export.controls))}",
            fix="Only Labels and Choices are read. Check the export, and the from_name in 'fields.expected'.",
        )


LABEL_STUDIO = Format("label-studio", (), _read_label_studio)


class _Export:
    def __init__(self, settings: CorpusSettings) -> None:
        self.settings = settings
        self.control = chosen_field(settings)
        self.controls: set[str] = set()
        self.kinds: set[tuple[str, str]] = set()
        """The type of each result that was read, and for spans which text they are in."""

    def read_task(self, row: Any, place: str) -> Iterator[dict[str, Any] | CorpusWarning]:
        try:
            task = msgspec.convert(row, _Task)
        except msgspec.ValidationError as error:
            raise EvalgateError(
                f"{place}: this is no task of Label Studio's full export: {error}.",
                fix="Export as JSON. For JSON-MIN or another tool's file, correct or remove 'format'.",
            ) from None
        done = [each.result for each in task.annotations if not (each.was_cancelled or each.skipped)]
        if not done and not self.settings.unlabelled:
            yield CorpusWarning(
                "rows-left-out", "Tasks with no annotation, or only cancelled ones, are left out", place, noun="task"
            )
            return
        record = {**task.data, "data": task.data, "meta": row.get("meta"), "id": row.get("id")}
        if self.settings.fields.input == Fields().input:
            record["input"] = _input(task.data, place)
        field = str(self.settings.fields.expected)
        record.pop(field, None)
        if done:
            self.controls.update(result.from_name or result.type for results in done for result in results)
            picked = [[each for each in results if self.control in (None, each.from_name)] for results in done]
            if any(each.type not in ("labels", "choices") for results in picked for each in results):
                yield CorpusWarning(
                    "unread-annotations",
                    "Results other than spans of text and choices are not read",
                    place,
                    _PICK_IN_LABEL_STUDIO,
                    "task",
                )
            record[field] = self.agreed([self.labelled(results, place) for results in picked], place)
        yield record

    def labelled(self, results: list[_Result], place: str) -> dict[_Labelled, str | None]:
        """What one annotation says, with the text that each span quotes."""
        found: dict[_Labelled, str | None] = {}
        try:
            for result in results:
                if result.type == "choices":
                    self.kinds.add((result.type, ""))
                    found |= dict.fromkeys(map(_Labelled, msgspec.convert(result.value, _Choices).choices))
                elif result.type == "labels":
                    self.kinds.add((result.type, result.to_name))
                    span = msgspec.convert(result.value, _Span)
                    if not span.labels or span.start < 0:
                        raise msgspec.ValidationError("a span has no label, or starts before the text")
                    found |= {_Labelled(label, span.start, span.end): span.text for label in span.labels}
        except msgspec.ValidationError as error:
            fix = "A span needs a label and whole offsets in plain text. Correct it, or name another control in"
            raise EvalgateError(
                f"{place}: a result cannot be read: {error}.", fix=f"{fix} 'fields.expected'."
            ) from None
        if len(self.kinds) > 1:
            problem = (
                f"the export holds both spans and choices, or spans of two texts: {join_first(sorted(self.controls))}."
            )
            raise EvalgateError(f"{place}: {problem}", fix=_PICK_IN_LABEL_STUDIO)
        return found

    def agreed(self, annotations: list[dict[_Labelled, str | None]], place: str) -> Any:
        first = annotations[0]
        if any(other.keys() != first.keys() for other in annotations):
            raise EvalgateError(
                f"{place}: the {len(annotations)} annotations of this task disagree.",
                fix="Settle the task in Label Studio, so that those that remain agree, and export again.",
            )
        parts = [each.label if each.start < 0 else {**each._asdict(), "text": text} for each, text in first.items()]
        return one_if_positive(parts, self.settings)


def _input(data: dict[str, Any], place: str) -> Any:
    names = list(data) if len(data) == 1 else [name for name in ("input", "text") if name in data]
    if len(names) != 1:
        problem = f"it is not plain which part of 'data' is the input: {join_first(list(data), 20)}."
        raise EvalgateError(f"{place}: {problem}", fix="Name it in 'fields.input'.")
    return data[names[0]]


_LABEL_KEYS = ("spans", "label", "accept", "answer")
_KEY_OF_VIEW = {"classification": "label", "choice": "accept"} | dict.fromkeys(
    ("ner", "ner_manual", "spans", "spans_manual", "pos", "pos_manual"), "spans"
)
_PICK_IN_PRODIGY = "Name one of spans, label, accept and answer in 'fields.expected'."


class _Row(msgspec.Struct):
    answer: Literal["accept", "reject", "ignore"]
    spans: list[dict[str, Any]] | None = None
    label: str | None = None
    accept: list[str | int] | None = None
    view: str = msgspec.field(name="_view_id", default="")


def _read_prodigy(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
    if chosen_field(settings) not in (None, *_LABEL_KEYS):
        raise EvalgateError(
            f"{file.name}:1: Prodigy keeps no labels in '{settings.fields.expected}'.", fix=_PICK_IN_PRODIGY
        )
    return export_rows(file, settings, read_jsonl, partial(_read_row, settings))


PRODIGY = Format("prodigy", (), _read_prodigy)


def _read_row(settings: CorpusSettings, given: Any, place: str) -> Iterator[dict[str, Any] | CorpusWarning]:
    try:
        row = msgspec.convert(given, _Row)
    except msgspec.ValidationError as error:
        raise EvalgateError(
            f"{place}: this is no row of a Prodigy export: {error}.",
            fix="Export with 'prodigy db-out'. For another tool's file, correct or remove 'format'.",
        ) from None
    key = chosen_field(settings) or _label_key(row, place)
    expected = _expected(row, key, settings)
    if expected is None:
        yield CorpusWarning(
            "rows-left-out",
            "Ignored rows, and rejected ones that do not say what is right, are left out",
            place,
            noun="row",
        )
        return
    # What says the label must not be there for 'fields.input' to name.
    record = {name: value for name, value in given.items() if name not in (key, "answer")}
    if settings.fields.input == Fields().input:
        if "text" not in given:
            raise EvalgateError(f"{place}: this row has no 'text'.", fix="Name its input in 'fields.input'.")
        record["input"] = given["text"]
    yield {**record, str(settings.fields.expected): expected}


def _label_key(row: _Row, place: str) -> str:
    if row.view in _KEY_OF_VIEW:
        return _KEY_OF_VIEW[row.view]
    filled = [key for key in ("label", "accept", "spans") if getattr(row, key)]
    if len(filled) > 1 and row.answer == "accept":
        raise EvalgateError(f"{place}: this row has both '{filled[0]}' and '{filled[1]}'.", fix=_PICK_IN_PRODIGY)
    if not filled and row.view not in ("", "blocks", "review"):
        raise EvalgateError(
            f"{place}: the interface '{row.view}' gave no spans, label or choices.", fix=_PICK_IN_PRODIGY
        )
    return filled[0] if filled else "spans"


def _expected(row: _Row, key: str, settings: CorpusSettings) -> Any:
    """None where the row does not say what is right."""
    if row.answer == "ignore":
        return None
    if key == "answer":
        return row.answer == "accept" if settings.positive is None else row.answer
    if row.answer == "reject":
        return [] if key == "label" and row.label else None
    if key == "label":
        return [row.label] if row.label else None
    if key == "accept":
        return one_if_positive(list(map(str, row.accept or ())), settings)
    if any(span.get("answer") == "ignore" for span in row.spans or ()):
        return None
    return [span for span in row.spans or () if span.get("answer") != "reject"]
