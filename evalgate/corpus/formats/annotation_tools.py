"""Holds what the exports of annotation tools share, and refuses one that is being read as plain records."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from evalgate.corpus.fields import ANNOTATOR_COLUMNS, Records
from evalgate.corpus.formats.format import CorpusFile, format_suffix
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.corpus_settings import CorpusSettings, Fields
from evalgate.support.errors import EvalgateError
from evalgate.support.jsontext import RecordBatch, read_json, read_jsonl
from evalgate.support.values import MISSING, folded

_JsonReader = Callable[[Path, str, str | None], Iterator[RecordBatch]]
_READERS: dict[str, _JsonReader] = {".json": read_json, ".jsonl": read_jsonl, ".ndjson": read_jsonl}
_SET_PRODIGY = "Set 'format: prodigy' on the corpus file, so that what was rejected is not expected."


def export_rows(
    file: CorpusFile,
    settings: CorpusSettings,
    usual_reader: _JsonReader,
    read_row: Callable[[Any, str], Iterator[dict[str, Any] | CorpusWarning]],
) -> Iterator[RecordBatch | CorpusWarning]:
    """Yields the records and warnings that `read_row` makes of each JSON value of a file."""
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
    """Returns what `fields.expected` names, or None where it is left at its default."""
    expected = settings.fields.expected
    return None if expected in (Fields().expected, {}) else str(expected)


def one_if_positive(choices: list[Any], settings: CorpusSettings) -> Any:
    """Returns a lone choice as one value where `positive` needs that, and otherwise the list."""
    return choices[0] if settings.positive is not None and len(choices) == 1 else choices


def refuse_unnamed_export(records: Records, fields: Fields, notices: CorpusWarnings) -> None:
    """Refuses records that are a tool's export, which would be misread without `format`."""
    if {"data", "annotations"} <= records.keys and _misreads_label_studio(records, fields):
        raise EvalgateError(
            "this is Label Studio's full export.",
            code="annotation-export",
            place=records.place(0),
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
    """Says whether a span was rejected in Prodigy."""
    return isinstance(span, dict) and _is_word(span.get("answer"), "reject")


def rejected_in_prodigy(place: str) -> EvalgateError:
    """Returns the error for a rejected row or span that would count as expected."""
    return EvalgateError(
        "this row, or a span of it, was rejected in Prodigy.", code="annotation-export", place=place, fix=_SET_PRODIGY
    )


def _is_word(value: Any, word: str) -> bool:
    # In memory a value may be an array, which compares element by element.
    return isinstance(value, str) and value == word


def _misreads_label_studio(records: Records, fields: Fields) -> bool:
    """Says whether `fields` misses an export's labels.

    Fields that reach a label inside an annotation are taken to be meant.
    """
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
    """Gives no findings to the rows of Label Studio's JSON-MIN that leave out the field, having marked nothing."""
    if not records.keys.issuperset(ANNOTATOR_COLUMNS):
        return values
    return [
        [] if value is MISSING and type(record.get("annotation_id")) is int else value
        for record, value in zip(records.records, values, strict=True)
    ]
