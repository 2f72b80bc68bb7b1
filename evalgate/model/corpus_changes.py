"""Finds how two corpora differ."""

import re
from collections import Counter
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.findings import Finding
from evalgate.support.errors import join_first
from evalgate.support.hashing import redacted_hash, sha256
from evalgate.support.lines import Indices

NUMBERED_ID = re.compile(r".*\.\w+:\d+")
_LINE_END = re.compile(r"\r\n?|\n")


class Alignment(NamedTuple):
    """How the cases of one corpus correspond to those of another."""

    positions: Indices
    """For each case, its position in the other corpus, or -1."""
    only_here: list[str]
    only_there: list[str]
    other_input: list[str]
    other_label: list[str]
    reserved: bool

    def problems(self) -> str:
        """Words the differences, or returns an empty text if there are none."""
        kinds = {
            "added": self.only_here,
            "missing": self.only_there,
            "with another input": self.other_input,
            "with another label": self.other_label,
        }
        return "; ".join(
            f"{len(ids):,} {kind}" + ("" if self.reserved else f" ({join_first(ids)})")
            for kind, ids in kinds.items()
            if ids
        )


def align(here: Cases, there: Cases) -> Alignment:
    """Matches the cases of two corpora by id, and lists those that differ."""
    positions = np.array([there.index_of.get(name, -1) for name in here.ids], np.int64)
    shared = np.flatnonzero(positions >= 0)
    other_input, other_label = [], []
    for (index, line), (other, other_line) in zip(
        here.inputs.each(shared), there.inputs.each(positions[shared]), strict=True
    ):
        if here.redacted != there.redacted:
            line, other_line = (
                (line, redacted_input(other_line)) if here.redacted else (redacted_input(line), other_line)
            )
        is_moved = here.file_names.get(index) != there.file_names.get(other)
        if is_moved or (line != other_line and _input_key(line) != _input_key(other_line)):
            other_input.append(here.ids[index])
        elif here.expected[index] != there.expected[other] and (
            label_key(here.expected[index]) != label_key(there.expected[other])
        ):
            other_label.append(here.ids[index])
    only_here = [here.ids[index] for index in np.flatnonzero(positions < 0).tolist()]
    only_there = [name for name in there.ids if name not in here.index_of] if len(shared) < len(there) else []
    return Alignment(positions, only_here, only_there, other_input, other_label, here.reserved or there.reserved)


def edited_since(earlier: Cases, now: Cases) -> list[str]:
    """Returns the ids of the earlier cases that are gone or changed.

    A numbered id may move, as it does when a row is inserted.
    """

    def keys(cases: Cases) -> list[str]:
        found = []
        for index, line in cases.inputs.each():
            name = cases.ids[index]
            tags = {tag: value for tag, value in cases.tags_of(index).items() if tag != "file"}
            parts = [
                "" if NUMBERED_ID.fullmatch(name) else name,
                _input_key(line),
                label_key(cases.expected[index]),
                tags,
                cases.file_names.get(index),
                cases.named_rules.get(index),
                cases.known_findings.get(index),
            ]
            found.append(sha256(msgspec.json.encode(parts)))
        return found

    present, edited = Counter(keys(now)), []
    for index, key in enumerate(keys(earlier)):
        present[key] -= 1
        if present[key] < 0 and not _only_grew(earlier, index, now):
            edited.append(earlier.ids[index])
    return edited


def _only_grew(earlier: Cases, then: int, now: Cases) -> bool:
    """Whether a text only gained lines at its end, and all that was said of its old lines still is."""
    index = now.index_of.get(earlier.ids[then])
    if index is None:
        return False
    old, new = earlier.input(then), now.input(index)
    if not (isinstance(old, str) and isinstance(new, str) and len(new) > len(old) and new.startswith(old)):
        return False
    ends_a_line = old.endswith(("\n", "\r"))
    last_line = len(_LINE_END.findall(old)) + (not ends_a_line)

    def is_in_new_lines(found: Finding) -> bool:
        return found.start >= len(old) if found.start is not None else (found.line or 0) > last_line

    wanted, wanted_now = (EXPECTED.decode(text) for text in (earlier.expected[then], now.expected[index]))
    if wanted is None or wanted is True or wanted_now is None or wanted_now is True:
        return False
    kept = [found for found in wanted_now or () if not is_in_new_lines(found)]
    known = [entry for entry in now.known_findings.get(index, ()) if entry[2] <= last_line]
    return (
        (ends_a_line or new[len(old)] in "\r\n")
        and all(found.line is not None or found.start is not None for found in kept)
        and label_key(msgspec.json.encode(kept)) == label_key(msgspec.json.encode(wanted or []))
        and known == list(earlier.known_findings.get(then, ()))
        and set(earlier.named_rules.get(then, ())) <= set(now.named_rules.get(index, ()))
        and (earlier.tags[then], earlier.file_names.get(then)) == (now.tags[index], now.file_names.get(index))
    )


def redacted_input(line: bytes) -> bytes:
    """Returns an input as a redacted run saves it."""
    return msgspec.json.encode(redacted_hash(line))


def label_key(expected_json: bytes) -> bytes:
    """Returns a key that is equal for labels that differ only in order or repeats."""
    expected = EXPECTED.decode(expected_json)
    if not isinstance(expected, list):
        return expected_json
    return b" ".join(sorted(set(map(msgspec.json.encode, expected))))


def _input_key(line: bytes) -> bytes:
    return msgspec.json.encode(msgspec.json.decode(line), order="sorted")
