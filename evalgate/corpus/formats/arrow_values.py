"""Turns an Arrow column into values that JSON can hold, or says which value it cannot."""

import math
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow
from pyarrow import types

_AS_TEXT = "Cast the column to text as it should read, or leave it out of 'fields'."
_KINDS = {bytes: "bytes", date | time | timedelta: "a date or a time", Decimal: "a decimal"}
_ALWAYS_PLAIN = (types.is_string, types.is_large_string, types.is_integer, types.is_boolean, types.is_null)


class UnreadableValue(Exception):
    """Says which row of a column holds a value that JSON cannot, and what kind of value it is."""

    def __init__(self, row: int, kind: str, fix: str) -> None:
        super().__init__(kind)
        self.row, self.kind, self.fix = row, kind, fix


def plain_values(array: Any) -> list[Any]:
    """Returns a column's values in built-in types."""
    parts = list(_parts(array.type))
    options = {"maps_as_pydicts": "strict"} if any(map(types.is_map, parts)) else {}
    try:
        values: list[Any] = array.to_pylist(**options)
    except (ValueError, OverflowError, KeyError, pyarrow.ArrowException):
        values = [_converted(scalar, row, options) for row, scalar in enumerate(array)]
    if any(getattr(part, "extension_name", "") == "arrow.uuid" for part in parts):
        values = list(map(_with_uuids_as_text, values))
    if not all(part.num_fields or any(is_plain(part) for is_plain in _ALWAYS_PLAIN) for part in parts):
        for row, value in enumerate(values):
            _check(value, row)
    return values


def _parts(kind: Any) -> Iterator[Any]:
    yield kind
    for index in range(kind.num_fields):
        yield from _parts(kind.field(index).type)


def _with_uuids_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_uuids_as_text, value))
    if isinstance(value, dict):
        return {_with_uuids_as_text(key): _with_uuids_as_text(item) for key, item in value.items()}
    return str(value) if isinstance(value, UUID) else value


def _converted(scalar: Any, row: int, options: dict[str, str]) -> Any:
    try:
        return scalar.as_py(**options)
    except UnicodeError:
        raise UnreadableValue(row, "text that is not UTF-8", "Write the file again with UTF-8 text.") from None
    except KeyError:
        raise UnreadableValue(row, "a map with one key twice", "Keep one of them.") from None
    except (ValueError, OverflowError, pyarrow.ArrowException):
        raise UnreadableValue(row, f"a value of the type {scalar.type}", _AS_TEXT) from None


def _check(value: Any, row: int) -> None:
    if isinstance(value, float):
        if not math.isfinite(value):
            kind = "NaN" if math.isnan(value) else "an infinity"
            raise UnreadableValue(row, kind, "Fill it in, or make it null if it is blank.")
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(item, row)
    elif not isinstance(value, str | int | None):
        kinds = (name for kind, name in _KINDS.items() if isinstance(value, kind))
        raise UnreadableValue(row, next(kinds, f"a {type(value).__name__}"), _AS_TEXT)
