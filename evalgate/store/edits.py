"""Reads and writes the file beside a spec that lists the edits of cases that were intended."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from evalgate.model.decisions.edits import REMOVED, STATE_DIGITS, AcceptedEdit
from evalgate.store.listing_file import Row, locked_listing, read_listing, write_listing
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.yamltext import Mapping, as_text

EDITS_FORMAT = 1
"""Each entry has it, so that files from two branches can be merged line by line."""

_HEADING = "# Written by 'evalgate accept --edits'. Review changes to it like the spec's.\n"
_EXAMPLE = "- {case: ID, reason: TEXT, before: HASH, after: HASH, run: TIME, format: 1}"
_KEYS = ("case", "reason", "before", "after", "run", "format")
_HASH = re.compile(f"[0-9a-f]{{{STATE_DIGITS}}}")
_RECORD_AGAIN = "Delete the entry, and record it again with: evalgate accept --edits --reason WHY"


def edits_file(spec_path: Path) -> Path:
    """Returns the path of a spec's file of intended edits."""
    return spec_path.with_suffix(".edits.yaml")


def read_edits(spec_path: Path) -> list[AcceptedEdit]:
    """Returns a spec's intended edits, or none if it has no such file."""
    path = edits_file(spec_path)
    items = read_listing(path, what="intended edits", code="invalid-edit", example=_EXAMPLE)
    name = os.path.relpath(path)
    return [_entry(item, f"{name}:{line}") for item, line in items]


def entries_since(earlier_spec_path: Path, spec_path: Path) -> list[AcceptedEdit]:
    """Returns the entries that the file beside an earlier spec lacks. The others were for earlier changes."""
    entries = read_edits(spec_path)
    try:
        old = {entry.identity for entry in read_edits(earlier_spec_path)} if entries else set()
    except EvalgateError:
        # The change that repairs the file must be able to pass. Reports list each entry that it uses.
        old = set()
    return [entry for entry in entries if entry.identity not in old]


def update_edits(spec_path: Path, change: Callable[[list[AcceptedEdit]], list[AcceptedEdit]]) -> None:
    """Replaces a spec's intended edits by what `change` makes of them, and keeps the file's comments."""
    path = edits_file(spec_path)
    with locked_listing(path):
        entries = read_edits(spec_path)
        positions = {entry: position for position, entry in enumerate(entries)}
        changed = sorted(change(entries), key=lambda entry: (entry.case, entry.identity))
        write_listing(path, _HEADING, [Row(_fields(entry), positions.pop(entry, None)) for entry in changed])


def _fields(entry: AcceptedEdit) -> dict[str, Any]:
    fields = msgspec.structs.asdict(entry) | {"format": EDITS_FORMAT}
    return {key: fields[key] for key in _KEYS if fields[key]}


def _entry(item: Any, place: str) -> AcceptedEdit:
    def invalid(cause: str, fix: str | None = None) -> EvalgateError:
        return EvalgateError(cause, code="invalid-edit", place=place, fix=fix or _RECORD_AGAIN)

    if not isinstance(item, Mapping):
        raise invalid("this is not an intended edit.")
    if "format" in item and as_text(item["format"]) != str(EDITS_FORMAT):
        raise invalid(f"this entry is not in format {EDITS_FORMAT}, which this release reads.", "Upgrade evalgate.")
    for key, value in item.items():
        if key not in _KEYS:
            raise invalid(f"'{key}' is not a key of an intended edit.", suggest(key, _KEYS))
        if isinstance(value, list | dict | None) or not as_text(value).strip():
            raise invalid(f"'{key}' must be text.", "Put it in quotes.")
    if lacking := [key for key in _KEYS if key not in item and key != "case"]:
        raise invalid(f"this entry has no '{lacking[0]}'.")
    entry = AcceptedEdit(**{key: as_text(item.get(key, "")) for key in _KEYS if key != "format"})
    if not _HASH.fullmatch(entry.before) or not (entry.after == REMOVED or _HASH.fullmatch(entry.after)):
        raise invalid("'before' or 'after' is not a hash that evalgate wrote.")
    return entry
