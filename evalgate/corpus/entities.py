"""One row an entity: joins the rows that share an id into one case."""

from collections.abc import Iterable
from typing import Any

import msgspec

from evalgate.corpus.fields import MISSING, Records
from evalgate.corpus.labels import whole_number
from evalgate.model.settings import Column, Fields
from evalgate.support.errors import brief
from evalgate.support.jsontext import Batch
from evalgate.support.yamltext import as_text

_JOINED = "(entities)"


def join_entities(batches: Iterable[Records], fields: Fields, columns: dict[str, Column]) -> tuple[Batch, Fields]:
    """One record a case, and the fields by which to read those."""
    cases: dict[str, tuple[dict[str, Any], int, list[Any]]] = {}
    input_columns = fields.input if isinstance(fields.input, list) else [fields.input]
    for records in batches:
        ids = records.required(fields.id or "id", "id")
        inputs = [records.column(column) or [MISSING] * len(records) for column in input_columns]
        parts = {key: records.column(column) or records.required(column, "expected") for key, column in columns.items()}
        for row, name in enumerate(as_text(name).strip() for name in ids):
            given = [values[row] for values in inputs]
            record, line, first = cases.setdefault(name, ({**records.records[row]}, records.lines[row], given))
            if any(not _is_blank(new) and new != old for new, old in zip(given, first, strict=True)):
                earlier = f"{records.place_prefix}{line}"
                raise records.refuse(row, f"the id '{name}' has another input than at {earlier}. Give it its own id.")
            entity = {key: values[row] for key, values in parts.items() if not _is_blank(values[row])}
            if entity and len(entity) < len(parts):
                raise records.refuse(row, f"this entity has no '{min(parts.keys() - entity)}'. Fill it in.")
            if entity:
                record.setdefault(_JOINED, []).append(_typed(entity, records, row))
    joined = [{_JOINED: None, **record} for record, _, _ in cases.values()]
    return Batch(joined, [line for _, line, _ in cases.values()]), msgspec.structs.replace(fields, expected=_JOINED)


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
            raise records.refuse(row, f"'{key}' is {brief(text, 40)}. Write it as a whole number, in digits only.")
    return typed
