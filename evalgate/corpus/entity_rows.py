"""Joins the rows that share an id into one case, for a table that has a row for each entity."""

from collections.abc import Iterable
from typing import Any

import msgspec

from evalgate.corpus.fields import Records, input_columns
from evalgate.corpus.labels.expected import whole_number
from evalgate.model.corpus_settings import Column, Fields
from evalgate.support.errors import brief
from evalgate.support.jsontext import RecordBatch
from evalgate.support.values import MISSING
from evalgate.support.yamltext import as_text

_JOINED = "(entities)"


def join_entities(batches: Iterable[Records], fields: Fields, columns: dict[str, Column]) -> tuple[RecordBatch, Fields]:
    """Returns one record for each case, and the fields by which to read those records."""
    cases: dict[str, tuple[dict[str, Any], int, list[Any]]] = {}
    for records in batches:
        ids = records.required(fields.id or "id", "id")
        inputs = [records.column(column) or [MISSING] * len(records) for column in input_columns(fields)]
        parts = {key: records.column(column) or records.required(column, "expected") for key, column in columns.items()}
        for row, name in enumerate(as_text(name).strip() for name in ids):
            given = [values[row] for values in inputs]
            record, line, first = cases.setdefault(name, ({**records.records[row]}, records.lines[row], given))
            if any(not _is_blank(new) and new != old for new, old in zip(given, first, strict=True)):
                earlier = f"{records.place_prefix}{line}"
                raise records.refuse(
                    row,
                    code="case-id",
                    detail=f"the id '{name}' has another input than at {earlier}.",
                    fix="Give it its own id.",
                )
            entity = {key: values[row] for key, values in parts.items() if not _is_blank(values[row])}
            if entity and len(entity) < len(parts):
                raise records.refuse(
                    row, f"this entity has no '{min(parts.keys() - entity)}'.", code="label-blank", fix="Fill it in."
                )
            if entity:
                record.setdefault(_JOINED, []).append(_typed(entity, records, row))
    joined = [{_JOINED: None, **record} for record, _, _ in cases.values()]
    lines = [line for _, line, _ in cases.values()]
    return RecordBatch(joined, lines), msgspec.structs.replace(fields, expected=_JOINED)


def _is_blank(value: Any) -> bool:
    return value is MISSING or value is None or (isinstance(value, str) and not value.strip())


def _typed(entity: dict[str, Any], records: Records, row: int) -> dict[str, Any]:
    typed: dict[str, Any] = {}
    for key, value in entity.items():
        text = as_text(value).strip()
        if key == "label":
            typed[key] = text
        elif (number := whole_number(text)) is not None:
            typed[key] = number
        else:
            raise records.refuse(
                row,
                code="label-unreadable",
                detail=f"'{key}' is {brief(text, 40)}.",
                fix="Write it as a whole number, in digits only.",
            )
    return typed
