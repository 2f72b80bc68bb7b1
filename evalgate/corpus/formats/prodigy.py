"""Reads Prodigy's db-out, in which a row counts only as far as its annotator accepted it."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import msgspec

from evalgate.corpus.formats.annotation_tools import chosen_field, export_rows, one_if_positive
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.corpus_settings import CorpusSettings, Fields
from evalgate.support.errors import EvalgateError
from evalgate.support.jsontext import RecordBatch, read_jsonl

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


def read_prodigy(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
    """Yields a record for each row that says what is right."""
    if chosen_field(settings) not in (None, *_LABEL_KEYS):
        raise EvalgateError(
            f"Prodigy keeps no labels in '{settings.fields.expected}'.",
            code="annotation-export",
            place=f"{file.name}:1",
            fix=_PICK_IN_PRODIGY,
        )
    return export_rows(file, settings, read_jsonl, partial(_read_row, settings))


def _read_row(settings: CorpusSettings, given: Any, place: str) -> Iterator[dict[str, Any] | CorpusWarning]:
    try:
        row = msgspec.convert(given, _Row)
    except msgspec.ValidationError as error:
        raise EvalgateError(
            code="annotation-export",
            place=place,
            detail=f"this is no row of a Prodigy export: {error}.",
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
            raise EvalgateError(
                "this row has no 'text'.", code="missing-column", place=place, fix="Name its input in 'fields.input'."
            )
        record["input"] = given["text"]
    yield {**record, str(settings.fields.expected): expected}


def _label_key(row: _Row, place: str) -> str:
    """Returns the key that holds a row's label. The interface only chooses among the keys that the row has."""
    filled = [key for key in ("label", "accept", "spans") if getattr(row, key)]
    usual = _KEY_OF_VIEW.get(row.view)
    # A manual interface leaves 'spans' out where nothing was marked.
    if usual and (getattr(row, usual) is not None or not filled or row.view.endswith("_manual")):
        return usual
    if len(filled) > 1 and row.answer == "accept":
        raise EvalgateError(
            f"this row has both '{filled[0]}' and '{filled[1]}'.",
            code="annotation-export",
            place=place,
            fix=_PICK_IN_PRODIGY,
        )
    if not filled and row.view not in ("", "blocks", "review"):
        raise EvalgateError(
            code="annotation-export",
            place=place,
            detail=f"the interface '{row.view}' gave no spans, label or choices.",
            fix=_PICK_IN_PRODIGY,
        )
    return filled[0] if filled else "spans"


def _expected(row: _Row, key: str, settings: CorpusSettings) -> Any:
    """Returns a row's label, or None where the row does not say what is right."""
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
