"""Finds the cases that two corpora have in common, so that their answers can be compared."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import NUMBERED_ID, input_key, label_key, redacted_input
from evalgate.support.lines import Indices
from evalgate.support.memo import Memo


class CaseMatch(NamedTuple):
    """How the current cases correspond to earlier ones."""

    positions: Indices
    """For each current case, its earlier position, or -1."""
    relabelled: Indices
    """The current cases that are matched, and had another label."""
    renamed: Indices
    """The current cases that are matched only by their input, although their id or file name should have lasted."""


class _Case(NamedTuple):
    at: int
    id: str | None
    """None for a row number, which an inserted row hands to another case."""
    input: bytes
    file_name: str | None
    label: bytes
    tags: bytes
    is_file: bool


class _Unmatched:
    """The cases of both corpora that have no partner yet."""

    def __init__(self, now: list[_Case], earlier: list[_Case]) -> None:
        self.now, self.earlier, self.positions = now, earlier, np.full(len(now), -1, np.int64)

    def pair(
        self,
        key: Callable[[_Case], Hashable],
        ours: Callable[[_Case], object] = bool,
        theirs: Callable[[_Case], object] = bool,
    ) -> list[int]:
        """Pairs the cases with equal keys, in their order, among those that `ours` and `theirs` admit."""
        waiting, paired = defaultdict(list), {}
        for case in filter(theirs, reversed(self.earlier)):
            waiting[key(case)].append(case.at)
        for case in filter(ours, self.now):
            if partners := waiting.get(key(case)):
                paired[case.at] = partners.pop()
        taken = set(paired.values())
        self.positions[list(paired)] = list(paired.values())
        self.now = [case for case in self.now if case.at not in paired]
        self.earlier = [case for case in self.earlier if case.at not in taken]
        return list(paired)


def match_cases(now: Cases, earlier: Cases, *, follow_moves: bool = False) -> CaseMatch:
    """Matches the cases that have the same id and input. A case with no id of its own goes by its input.

    With `follow_moves`, a case that is gone also matches a new one with the same input.
    """
    if are_same_cases(now, earlier):
        return CaseMatch(now.everything(), now.everything()[:0], now.everything()[:0])
    by_hash = now.redacted or earlier.redacted
    ours, theirs = _described(now, by_hash), _described(earlier, by_hash)
    left, renamed = _Unmatched(ours, theirs), []
    left.pair(lambda case: (case.id, case.input, case.file_name), lambda case: case.id)
    # Where an input occurs several times, the most alike go together first.
    keys: list[Callable[[_Case], Hashable]] = [
        lambda case: (case.input, case.file_name, case.label, case.tags),
        lambda case: (case.input, case.file_name, case.label),
        lambda case: (case.input, case.file_name),
    ]
    for key in keys:
        left.pair(key, ours=lambda case: not case.id)
        left.pair(key, theirs=lambda case: not case.id)
    if follow_moves:
        left.pair(keys[1], lambda case: case.is_file, lambda case: case.is_file)
        renamed = left.pair(lambda case: (case.input, case.label)) + left.pair(lambda case: case.input)
    partners = zip(ours, left.positions.tolist(), strict=True)
    relabelled = [case.at for case, other in partners if other >= 0 and case.label != theirs[other].label]
    return CaseMatch(left.positions, np.array(relabelled, np.int64), np.array(sorted(renamed), np.int64))


def are_same_cases(now: Cases, earlier: Cases) -> bool:
    """Says whether two corpora have the very same ids, labels, file names and inputs, in the same order."""
    if (now.ids, now.expected, now.file_names) != (earlier.ids, earlier.expected, earlier.file_names):
        return False
    return all(data == earlier.inputs.read(block) for block, data in now.inputs.blocks())


def _described(cases: Cases, by_hash: bool) -> list[_Case]:
    labels, described = Memo(label_key), []
    for at, line in cases.inputs.each():
        if not by_hash:
            line = input_key(line)
        elif not cases.redacted:
            line = redacted_input(line)
        name = cases.ids[at]
        is_file = at in cases.origins
        own_id = None if NUMBERED_ID.fullmatch(name) else name
        digest, label = hashlib.sha256(line).digest(), labels[cases.expected[at]]
        described.append(_Case(at, own_id, digest, cases.file_names.get(at), label, cases.tags[at], is_file))
    return described
