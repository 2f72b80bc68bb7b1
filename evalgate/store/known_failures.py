"""Reads and writes the file beside a spec that lists the accepted misses and false positives."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml

from evalgate.model.known_failures import HASH_PREFIX, Accepted, Kind, Mistake
from evalgate.model.settings import Spec
from evalgate.store.files import write_whole
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.text_files import read_text
from evalgate.support.yamltext import Items, Mapping, as_text, load_documents

_HEADING = "# Written by 'evalgate accept'. Each entry covers one finding, for the gate new_failures.\n"
_TEXTS, _NUMBERS = ("case", "kind", "label", "reason"), ("line", "start", "end")
_EXAMPLE = "- {case: ID, kind: missed, label: LABEL, reason: TEXT}"
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_SHORT_HASH = len(HASH_PREFIX) + 12


def known_failures_file(spec_path: Path) -> Path:
    """Returns the path of a spec's file of known failures."""
    return spec_path.with_suffix(".known-failures.yaml")


def read_accepted(spec_path: Path) -> list[Accepted]:
    """Returns a spec's known failures, or none if it has no such file."""
    path = known_failures_file(spec_path)
    if not os.path.lexists(path):
        return []
    name, entries = os.path.relpath(path), []
    for document in load_documents(read_text(path, name, None, limits.YAML_FILE_BYTES), name):
        if isinstance(document, Items):
            entries += [_entry(item, name, line) for item, line in zip(document, document.lines, strict=True)]
        elif document is not None:
            line = document.line if isinstance(document, Mapping) else 1
            raise EvalgateError(
                "this is not a list of known failures.",
                code="invalid-known-failure",
                place=f"{name}:{line}",
                fix=f"Write each as: {_EXAMPLE}",
            )
    return entries


def _entry(item: Any, file: str, first_line: int) -> Accepted:
    place = f"{file}:{first_line}"
    if not isinstance(item, Mapping):
        raise EvalgateError(
            "this is not a known failure.", code="invalid-known-failure", place=place, fix=f"Write it as: {_EXAMPLE}"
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
    line, start, end = (int(item[key]) if key in item else None for key in _NUMBERS)
    mistake = Mistake(item["kind"], as_text(item["label"]) if "label" in item else None, line, start, end)
    return Accepted(as_text(item["case"]), mistake, as_text(item["reason"]))


def write_accepted(spec_path: Path, entries: Iterable[Accepted]) -> None:
    """Writes the entries one to a line, in an order that keeps diffs small."""
    rows = [
        {"case": each.case}
        | {key: part for key, part in each.mistake._asdict().items() if part is not None}
        | {"reason": each.reason}
        for each in sorted(entries, key=_order)
    ]
    text = yaml.dump(rows, Dumper=_DUMPER, default_flow_style=None, sort_keys=False, allow_unicode=True, width=2**30)
    write_whole(known_failures_file(spec_path).resolve(), (_HEADING + text).encode())


def _order(entry: Accepted) -> tuple[object, ...]:
    kind, label, *place = entry.mistake
    return entry.case, [number or 0 for number in place], label or "", kind


def newly_accepted(earlier_spec_path: Path, current: Sequence[Accepted]) -> list[str]:
    """Describes the entries that the file beside an earlier spec lacks. A damaged file vouches for none."""
    try:
        earlier = {(entry.case, entry.mistake) for entry in read_accepted(earlier_spec_path)}
    except EvalgateError:
        earlier = set()
    return [
        f"{entry.case[:_SHORT_HASH] if entry.case.startswith(HASH_PREFIX) else entry.case}: "
        f"{entry.mistake.describe()} ({entry.reason})"
        for entry in current
        if (entry.case, entry.mistake) not in earlier
    ]


def newly_known(earlier: Spec | None, current: Spec) -> list[str]:
    """Describes the cases that the spec's `known_failures` has gained."""
    before = earlier.known_failures if earlier else {}
    return [f"{case}: any failure ({reason})" for case, reason in current.known_failures.items() if case not in before]
