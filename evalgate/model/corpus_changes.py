"""Finds how two corpora differ."""

import re
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.decisions.edits import REMOVED, STATE_DIGITS, Edit
from evalgate.model.findings import Finding
from evalgate.model.offsets import LINE_END
from evalgate.support.errors import join_first
from evalgate.support.hashing import redacted_hash, sha256
from evalgate.support.lines import Indices

NUMBERED_ID = re.compile(r"(?:.*\.\w+|cases):\d+")
"""The id that a case without one gets: its file, or `cases` in memory, and its number."""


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
        if is_moved or (line != other_line and input_key(line) != input_key(other_line)):
            other_input.append(here.ids[index])
        elif _labels_differ(here, index, there, other):
            other_label.append(here.ids[index])
    only_here = [here.ids[index] for index in np.flatnonzero(positions < 0).tolist()]
    only_there = [name for name in there.ids if name not in here.index_of] if len(shared) < len(there) else []
    return Alignment(positions, only_here, only_there, other_input, other_label, here.reserved or there.reserved)


def _labels_differ(here: Cases, index: int, there: Cases, other: int) -> bool:
    unknown, other_unknown = here.unknown_labels.get(index, ()), there.unknown_labels.get(other, ())
    if unknown != other_unknown and set(unknown) != set(other_unknown):
        return True
    expected, other_expected = here.expected[index], there.expected[other]
    return expected != other_expected and label_key(expected) != label_key(other_expected)


def edits_since(earlier: Cases, now: Cases, *, may_grow: bool = True, may_rename: bool = False) -> list[Edit]:
    """Returns the edits of the earlier cases. With `may_grow`, adding lines at the end of a text is none.

    A row or a file may move, and a `todoruleid` or `todook` may lose its `todo`. `may_rename` is for a detector that
    sees no file's name.
    """
    by_hash = earlier.redacted or now.redacted
    inputs, inputs_now = _input_hashes(earlier, by_hash), _input_hashes(now, by_hash)
    positions = _unchanged(earlier, inputs, now, inputs_now, with_name=not may_rename)
    changed = [index for index in range(len(earlier)) if index not in positions]
    if not changed:
        return []
    positions |= _successors(earlier, inputs, now, inputs_now, positions)
    return [
        Edit(
            earlier.ids[index], _state(earlier, index), _state(now, positions[index]) if index in positions else REMOVED
        )
        for index in changed
        if not (may_grow and _only_grew(earlier, index, now))
    ]


def _input_hashes(cases: Cases, as_redacted: bool) -> list[str]:
    """Returns a hash of each input. Only where neither side is redacted can it overlook the order of keys."""
    if cases.redacted or as_redacted:
        return [cases.input_hash(line) for _, line in cases.inputs.each()]
    return [redacted_hash(input_key(line)) for _, line in cases.inputs.each()]


def _content(cases: Cases, index: int, input_hash: str, *, with_name: bool = True) -> str:
    """Returns a hash of all that makes a case, except where it is kept and its `todo` comments."""
    name = cases.ids[index]
    parts = [
        "" if index in cases.file_names or NUMBERED_ID.fullmatch(name) else name,
        input_hash,
        label_key(cases.expected[index]),
        {tag: value for tag, value in cases.tags_of(index).items() if tag != "file"},
        cases.file_names.get(index) if with_name else None,
        cases.named_rules.get(index),
    ]
    if unknown := cases.unknown_labels.get(index):
        parts.append(tuple(sorted(unknown)))
    return sha256(msgspec.json.encode(parts, order="sorted"))


def _state(cases: Cases, index: int) -> str:
    """Returns the hash that stands for a case in the file of intended edits. Changing it voids users' entries."""
    line = cases.inputs.line(index).rstrip(b"\n")
    content = _content(cases, index, cases.input_hash(line))
    return sha256(msgspec.json.encode([content, sorted(_todos(cases, index))]))[:STATE_DIGITS]


def _todos(cases: Cases, index: int) -> frozenset[tuple[str, str, int]]:
    return frozenset(cases.known_findings.get(index, ()))


def _unchanged(
    earlier: Cases, inputs: list[str], now: Cases, inputs_now: list[str], *, with_name: bool
) -> dict[int, int]:
    """Returns the current position of each earlier case that was not edited."""
    contents = [_content(earlier, index, each, with_name=with_name) for index, each in enumerate(inputs)]
    contents_now = [_content(now, index, each, with_name=with_name) for index, each in enumerate(inputs_now)]
    positions = {}
    # Cases that stayed go first, so that of two alike it is the deleted one that is named.
    for index, name in enumerate(earlier.ids):
        at = now.index_of.get(name)
        if at is not None and contents[index] == contents_now[at] and _todos(now, at) <= _todos(earlier, index):
            positions[index] = at
    taken = set(positions.values())
    free: dict[str, dict[frozenset[tuple[str, str, int]], list[int]]] = {}
    for at in reversed(range(len(now))):
        if at not in taken:
            free.setdefault(contents_now[at], {}).setdefault(_todos(now, at), []).append(at)
    for index, content in enumerate(contents):
        if index not in positions:
            alike, todos = free.get(content, {}), _todos(earlier, index)
            if fitting := alike.get(todos) or next((ats for own, ats in alike.items() if ats and own <= todos), None):
                positions[index] = fitting.pop()
    return positions


def _successors(
    earlier: Cases, inputs: list[str], now: Cases, inputs_now: list[str], unchanged: dict[int, int]
) -> dict[int, int]:
    """Returns the current position of each edited case that was not removed.

    A case is followed by its id, else by its input or its file's name. A row is also followed by its neighbours.
    """
    positions, free = dict(unchanged), set(range(len(now))).difference(unchanged.values())

    def clues(cases: Cases, hashes: list[str], index: int) -> tuple[str | None, ...]:
        name = cases.ids[index]
        return None if NUMBERED_ID.fullmatch(name) else name, hashes[index], cases.file_names.get(index)

    changed = {index: clues(earlier, inputs, index) for index in range(len(earlier)) if index not in unchanged}
    for kind in range(3):
        having: dict[str | None, list[int]] = {}
        for at in sorted(free, reverse=True):
            having.setdefault(clues(now, inputs_now, at)[kind], []).append(at)
        for index, own in changed.items():
            if index not in positions and own[kind] and having.get(own[kind]):
                positions[index] = having[own[kind]].pop()
                free.remove(positions[index])
    rows, ends = [index for index, own in changed.items() if not own[0]], {-1: -1, len(earlier): len(now)}
    for step in (1, -1):
        for index in rows[::step]:
            neighbour = positions.get(index - step, ends.get(index - step))
            if index not in positions and neighbour is not None and neighbour + step in free:
                positions[index] = neighbour + step
                free.remove(neighbour + step)
    return {index: positions[index] for index in changed if index in positions}


def _only_grew(earlier: Cases, then: int, now: Cases) -> bool:
    """Whether a text only gained lines at its end, and all that was said of its old lines still is."""
    index = now.index_of.get(earlier.ids[then])
    if index is None:
        return False
    old, new = earlier.input(then), now.input(index)
    if not (isinstance(old, str) and isinstance(new, str) and len(new) > len(old) and new.startswith(old)):
        return False
    ends_a_line = old.endswith(("\n", "\r"))
    last_line = len(LINE_END.findall(old)) + (not ends_a_line)

    def is_in_new_lines(found: Finding) -> bool:
        return found.start >= len(old) if found.start is not None else (found.line or 0) > last_line

    wanted, wanted_now = (EXPECTED.decode(text) for text in (earlier.expected[then], now.expected[index]))
    if wanted is None or wanted is True or wanted_now is None or wanted_now is True:
        return False
    kept = [found for found in wanted_now or () if not is_in_new_lines(found)]
    known = {entry for entry in _todos(now, index) if entry[2] <= last_line}
    return (
        (ends_a_line or new[len(old)] in "\r\n")
        and all(found.line is not None or found.start is not None for found in kept)
        and label_key(msgspec.json.encode(kept)) == label_key(msgspec.json.encode(wanted or []))
        and set(earlier.unknown_labels.get(then, ())) == set(now.unknown_labels.get(index, ()))
        and known <= _todos(earlier, then)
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


def input_key(line: bytes) -> bytes:
    """Returns a key that is equal for inputs that differ only in the order of their keys."""
    is_text = line.startswith(b'"')
    return line if is_text else msgspec.json.encode(msgspec.json.decode(line), order="sorted")
