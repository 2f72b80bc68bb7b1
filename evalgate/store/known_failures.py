"""Reads and writes the file beside a spec that lists the accepted misses and false positives."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from evalgate.model.decisions.known_failures import HASH_PREFIX, INPUT_DIGITS, Accepted, Kind, Mistake
from evalgate.model.finding_identity import MARK
from evalgate.model.settings import Spec
from evalgate.store.files import known_failures_file
from evalgate.store.listing_file import Row, read_listing, write_listing
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.yamltext import Mapping, as_text

_HEADING = "# Written by 'evalgate accept'. Each entry covers one finding, for the gate new_failures.\n"
_FORMAT = 2
"""Each entry has its own number, since one file may hold both formats. An entry without one is of format 1."""
_POSITION = ("line", "start", "end")
_TEXTS, _NUMBERS = ("case", "kind", "label", "reason", "text", "input"), (*_POSITION, "copies", "format")
_EXAMPLE = "- {case: ID, kind: missed, label: LABEL, reason: TEXT}"
_SHORT_HASH = len(HASH_PREFIX) + 12


def read_accepted(spec_path: Path) -> list[Accepted]:
    """Returns a spec's known failures, or none if it has no such file."""
    path = known_failures_file(spec_path)
    items = read_listing(path, what="known failures", code="invalid-known-failure", example=_EXAMPLE)
    return [_entry(item, os.path.relpath(path), line) for item, line in items]


def _entry(item: Any, file: str, first_line: int) -> Accepted:
    place = f"{file}:{first_line}"
    if not isinstance(item, Mapping):
        raise EvalgateError(
            "this is not a known failure.", code="invalid-known-failure", place=place, fix=f"Write it as: {_EXAMPLE}"
        )
    if item.get("format", 1) not in range(1, _FORMAT + 1):
        raise EvalgateError(
            f"this version reads known failures up to format {_FORMAT}, and this entry has another.",
            code="invalid-known-failure",
            place=place,
            fix="Upgrade evalgate.",
        )
    for key, value in item.items():
        at = f"{file}:{item.lines[key]}"
        if key not in _TEXTS + _NUMBERS:
            raise EvalgateError(
                f"'{key}' is not a key of a known failure.",
                code="invalid-known-failure",
                place=at,
                fix=suggest(key, _TEXTS + _NUMBERS),
            )
        if key in _TEXTS and (isinstance(value, list | dict | None) or not as_text(value)):
            raise EvalgateError(
                f"'{key}' must be text.", code="invalid-known-failure", place=at, fix="Put it in quotes."
            )
        if key in _NUMBERS and (isinstance(value, bool) or not isinstance(value, int) or not 0 <= value <= 2**53):
            raise EvalgateError(f"'{key}' must be a whole number of 0 or more.", code="invalid-known-failure", place=at)
        if key == "kind" and value not in get_args(Kind):
            raise EvalgateError("'kind' must be missed or false_finding.", code="invalid-known-failure", place=at)
    if lacking := [key for key in ("case", "kind", "reason") if key not in item]:
        raise EvalgateError(
            f"this entry has no '{lacking[0]}'.",
            code="invalid-known-failure",
            place=place,
            fix=f"Write it as: {_EXAMPLE}",
        )
    if ("start" in item) != ("end" in item) or item.get("start", 0) > item.get("end", 0):
        raise EvalgateError(
            "a span needs a 'start', and an 'end' that is not before it.", code="invalid-known-failure", place=place
        )
    line, start, end = (int(item[key]) if key in item else None for key in _POSITION)
    mistake = Mistake(item["kind"], as_text(item["label"]) if "label" in item else None, line, start, end)
    return Accepted(as_text(item["case"]), mistake, as_text(item["reason"]), *_hashes(item, place))


def _hashes(item: Mapping, place: str) -> tuple[str | None, tuple[str, ...], int]:
    """Returns an entry's `input`, `text` and `copies`."""
    if item.get("format", 1) == 1 and not item.keys() & {"input", "text", "copies"}:
        return None, (), 1
    digest, marks = as_text(item.get("input")), as_text(item.get("text", "")).split()
    if not re.fullmatch(f"[0-9a-f]{{{INPUT_DIGITS}}}", digest) or not all(map(MARK.fullmatch, marks)):
        raise EvalgateError(
            "'input' and 'text' must be the hashes that 'evalgate accept' wrote.",
            code="invalid-known-failure",
            place=place,
            fix="Remove the entry, and accept the failure again.",
        )
    return digest, tuple(marks), int(item.get("copies", 1))


def write_accepted(spec_path: Path, entries: Iterable[tuple[Accepted, int | None]]) -> None:
    """Writes the entries in an order that keeps diffs small. Each comes with the position that it had in the file."""
    rows = [Row(_fields(entry), was) for entry, was in sorted(entries, key=lambda each: _order(each[0]))]
    write_listing(known_failures_file(spec_path), _HEADING, rows)


def _fields(entry: Accepted) -> dict[str, Any]:
    fields = {"case": entry.case, **entry.mistake._asdict(), "reason": entry.reason}
    if entry.input:
        copies = entry.copies if entry.copies > 1 else None
        fields |= {"text": " ".join(entry.text) or None, "input": entry.input, "copies": copies, "format": _FORMAT}
    return {key: value for key, value in fields.items() if value is not None}


def _order(entry: Accepted) -> tuple[object, ...]:
    kind, label, *place = entry.mistake
    return entry.case, [number or 0 for number in place], label or "", kind


def newly_accepted(earlier_spec_path: Path, current: Sequence[Accepted]) -> list[str]:
    """Describes the entries that the file beside an earlier spec lacks. A damaged file vouches for none."""
    try:
        earlier = read_accepted(earlier_spec_path)
    except EvalgateError:
        earlier = []
    names = {entry.as_written.case for entry in current}
    by_position = {(entry.case, entry.mistake) for entry in earlier if not entry.input}
    by_text = {(entry.case, _identity(entry)) for entry in earlier}
    moved = {(entry.input, _identity(entry)) for entry in earlier if entry.input and entry.case not in names}

    def is_new(entry: Accepted) -> bool:
        return not (
            (entry.case, entry.mistake) in by_position
            or (entry.case, _identity(entry)) in by_text
            or (entry.input, _identity(entry)) in moved
        )

    return [
        f"{entry.case[:_SHORT_HASH] if entry.case.startswith(HASH_PREFIX) else entry.case}: "
        f"{entry.mistake.describe()} ({entry.reason})"
        for entry in current
        if is_new(entry.as_written)
    ]


def _identity(entry: Accepted) -> tuple[object, ...]:
    return (entry.mistake.kind, entry.mistake.label, entry.text) if entry.text else (entry.mistake, entry.input)


def newly_known(earlier: Spec | None, current: Spec) -> list[str]:
    """Describes the cases that the spec's `known_failures` has gained."""
    before = earlier.known_failures if earlier else {}
    return [f"{case}: any failure ({reason})" for case, reason in current.known_failures.items() if case not in before]
