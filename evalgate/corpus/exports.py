"""What the exports of annotation tools share, and how to tell one that is being read as plain records."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from evalgate.corpus.fields import MISSING, Records, folded
from evalgate.corpus.notices import Notice, Notices
from evalgate.corpus.reader import CorpusFile, format_suffix
from evalgate.model.settings import CorpusSettings, Fields
from evalgate.support.errors import DataFreeError
from evalgate.support.jsontext import Batch, read_json, read_jsonl

_JsonReader = Callable[[Path, str, str | None], Iterator[Batch]]
_READERS: dict[str, _JsonReader] = {".json": read_json, ".jsonl": read_jsonl, ".ndjson": read_jsonl}
_SET_PRODIGY = "Set 'format: prodigy' on the corpus file, so that what was rejected is not expected."


def export_rows(
    file: CorpusFile,
    settings: CorpusSettings,
    usual_reader: _JsonReader,
    read_row: Callable[[Any, str], Iterator[dict[str, Any] | Notice]],
) -> Iterator[Batch | Notice]:
    """The records and notices that `read_row` makes of each JSON value of a file."""
    for batch in _READERS.get(format_suffix(file.path), usual_reader)(file.path, file.name, settings.encoding):
        records, lines = [], []
        for row, line in zip(batch.records, batch.lines, strict=True):
            for made in read_row(row, f"{file.name}:{line}"):
                if isinstance(made, Notice):
                    yield made
                else:
                    records.append(made)
                    lines.append(line)
        yield Batch(records, lines)


def chosen_field(settings: CorpusSettings) -> str | None:
    expected = settings.fields.expected
    return None if expected in (Fields().expected, {}) else str(expected)


def one_if_positive(choices: list[Any], settings: CorpusSettings) -> Any:
    return choices[0] if settings.positive is not None and len(choices) == 1 else choices


def refuse_unnamed_export(records: Records, fields: Fields, notices: Notices) -> None:
    if {"data", "annotations"} <= records.keys and _misreads_label_studio(records, fields):
        raise DataFreeError(
            f"{records.place(0)}: this is Label Studio's full export.",
            cure="Set 'format: label-studio' on the corpus file, which then needs no 'fields'.",
        )
    if records.keys.isdisjoint(("answer", "spans")) or folded(str(fields.expected)) == "answer":
        return
    for row, record in enumerate(records.records):
        answer = record.get("answer") if "spans" in record or "label" in record else None
        spans = record.get("spans")
        if _is_word(answer, "reject") or (isinstance(spans, list) and any(map(is_rejected, spans))):
            raise rejected_in_prodigy(records.place(row))
        if _is_word(answer, "ignore"):
            notices.add(Notice("Rows that were ignored in Prodigy count as labelled", records.place(row), _SET_PRODIGY))


def is_rejected(span: Any) -> bool:
    return isinstance(span, dict) and _is_word(span.get("answer"), "reject")


def rejected_in_prodigy(place: str) -> DataFreeError:
    return DataFreeError(f"{place}: this row, or a span of it, was rejected in Prodigy.", cure=_SET_PRODIGY)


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
