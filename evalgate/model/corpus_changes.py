"""How two corpora differ."""

import re
from collections import Counter
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.model.cases import EXPECTED, Cases
from evalgate.support.errors import some
from evalgate.support.hashing import sha256, withheld
from evalgate.support.lines import Indices

NUMBERED_ID = re.compile(r".*\.\w+:\d+")


class Alignment(NamedTuple):
    positions: Indices
    """For each case, its position in the other corpus, or -1."""
    only_here: list[str]
    only_there: list[str]
    other_input: list[str]
    other_label: list[str]
    reserved: bool

    def problems(self) -> str:
        kinds = {
            "added": self.only_here,
            "missing": self.only_there,
            "with another input": self.other_input,
            "with another label": self.other_label,
        }
        return "; ".join(
            f"{len(ids):,} {kind}" + (f" ({some(ids)})" * (not self.reserved)) for kind, ids in kinds.items() if ids
        )


def align(here: Cases, there: Cases) -> Alignment:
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
    """The earlier cases that are gone or changed. A numbered id may move, as it does when a row is inserted."""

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
    for name, key in zip(earlier.ids, keys(earlier), strict=True):
        present[key] -= 1
        if present[key] < 0:
            edited.append(name)
    return edited


def redacted_input(line: bytes) -> bytes:
    return msgspec.json.encode(withheld(line))


def label_key(expected_json: bytes) -> bytes:
    """Equal for labels that differ only in order or repeats."""
    expected = EXPECTED.decode(expected_json)
    if not isinstance(expected, list):
        return expected_json
    return b" ".join(sorted(set(map(msgspec.json.encode, expected))))


def _input_key(line: bytes) -> bytes:
    return msgspec.json.encode(msgspec.json.decode(line), order="sorted")
