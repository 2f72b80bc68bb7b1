"""Reads Label Studio's full JSON export. Each task is a case, labelled by its annotations and never its predictions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from evalgate.corpus.formats.annotation_tools import chosen_field, export_rows, one_if_positive
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.corpus_settings import CorpusSettings, Fields
from evalgate.support.errors import EvalgateError, join_first, suggest
from evalgate.support.jsontext import RecordBatch, read_json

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


def read_label_studio(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
    """Yields a record for each task that has an annotation."""
    export = _Export(settings)
    yield from export_rows(file, settings, read_json, export.read_task)
    if export.controls and not export.kinds:
        wanted = f"is named '{export.control}'" if export.control else "gives spans of text or choices"
        raise EvalgateError(
            f"no control {wanted}.",
            code="annotation-export",
            place=f"{file.name}:1",
            detail=suggest(export.control or "", sorted(export.controls)),
            fix="Only Labels and Choices are read. Check the export, and the from_name in 'fields.expected'.",
        )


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
                code="annotation-export",
                place=place,
                detail=f"this is no task of Label Studio's full export: {error}.",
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
        """Returns what one annotation says, with the text that each span quotes."""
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
            raise EvalgateError(
                code="annotation-export",
                place=place,
                detail=f"a result cannot be read: {error}.",
                fix="A span needs a label and whole offsets in plain text. Correct it, or name another control in "
                "'fields.expected'.",
            ) from None
        if len(self.kinds) > 1:
            problem = (
                f"the export holds both spans and choices, or spans of two texts: {join_first(sorted(self.controls))}."
            )
            raise EvalgateError(code="annotation-export", place=place, detail=problem, fix=_PICK_IN_LABEL_STUDIO)
        return found

    def agreed(self, annotations: list[dict[_Labelled, str | None]], place: str) -> Any:
        first = annotations[0]
        if any(other.keys() != first.keys() for other in annotations):
            raise EvalgateError(
                f"the {len(annotations)} annotations of this task disagree.",
                code="annotators-disagree",
                place=place,
                fix="Settle the task in Label Studio, so that those that remain agree, and export again.",
            )
        parts = [each.label if each.start < 0 else {**each._asdict(), "text": text} for each, text in first.items()]
        return one_if_positive(parts, self.settings)


def _input(data: dict[str, Any], place: str) -> Any:
    names = list(data) if len(data) == 1 else [name for name in ("input", "text") if name in data]
    if len(names) != 1:
        problem = f"it is not plain which part of 'data' is the input: {join_first(list(data), 20)}."
        raise EvalgateError(code="annotation-export", place=place, detail=problem, fix="Name it in 'fields.input'.")
    return data[names[0]]
