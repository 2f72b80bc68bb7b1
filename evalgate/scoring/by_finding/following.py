"""Follows each known failure to the case and position that its text has now.

A run saves the result, so all later judging goes by position and needs no input, even under `redact`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import Accepted, Mistake, input_hashes, lasting_names, positions_of
from evalgate.model.finding_identity import InputText
from evalgate.model.findings import Finding


class Followed(NamedTuple):
    """The file of known failures, as it applies to one run."""

    entries: list[Accepted]
    gone: list[str]
    """The names whose case is gone, and has not moved."""


def follow(entries: Sequence[Accepted], cases: Cases, corpus: Cases | None) -> Followed:
    """Follows the entries in the cases of a run. Without the whole `corpus`, no case counts as moved or gone."""
    moves, gone = _moves(entries, corpus) if corpus and entries else ({}, [])
    return Followed(list(_located(entries, cases, moves)), gone)


def follow_in_saved_run(entries: Sequence[Accepted], cases: Cases, saved: Followed) -> Followed:
    """Follows the entries in a saved run. For those that it started with, it has the answer already."""
    earlier = defaultdict(list)
    for entry in saved.entries:
        earlier[entry.as_written.key].append(entry)
    followed = [
        replace(each, reason=entry.reason, written=each.written and entry)
        for entry in entries
        for each in earlier.get(entry.key, ())
    ]
    followed += _located([entry for entry in entries if entry.key not in earlier], cases, {})
    names = {entry.case for entry in entries}
    return Followed(followed, [name for name in saved.gone if name in names])


def _moves(entries: Sequence[Accepted], corpus: Cases) -> tuple[dict[str, str], list[str]]:
    """Returns the new name of each case that has moved, and the names of those that are gone."""
    names = {entry.case for entry in entries}
    absent = names.difference(positions_of(names, corpus))
    left: dict[str, dict[str, int]] = defaultdict(dict)
    for entry in entries:
        if entry.case in absent and entry.input:
            left[entry.input][entry.case] = entry.copies
    holders = defaultdict(list)
    for index, digest in enumerate(input_hashes(corpus, corpus.everything()) if left else ()):
        if digest in left:
            holders[digest].append(index)
    moves: dict[str, str] = {}
    for digest, indices in holders.items():
        # With fewer copies of the input than before, the one that is left may always have been there.
        old = sorted(name for name, copies in left[digest].items() if copies <= len(indices))
        moves |= _paired(old, sorted(set(lasting_names(corpus, np.array(indices))) - names))
    return moves, sorted(absent - moves.keys())


def _paired(old: list[str], new: list[str]) -> dict[str, str]:
    """Pairs the old and new names of one input: by file name where that is unique, and the rest if they are as many."""
    by_file_name = defaultdict(list)
    for name in new:
        by_file_name[basename(name)].append(name)
    pairs = {name: by_file_name[basename(name)].pop() for name in old if len(by_file_name[basename(name)]) == 1}
    old, new = [name for name in old if name not in pairs], sorted(set(new).difference(pairs.values()))
    return pairs | (dict(zip(old, new, strict=True)) if len(old) == len(new) else {})


def _located(entries: Sequence[Accepted], cases: Cases, moves: Mapping[str, str]) -> Iterator[Accepted]:
    by_name = defaultdict(list)
    for entry in entries:
        by_name[moves.get(entry.case, entry.case)].append(entry)
    first = {name: indices[0] for name, indices in positions_of(by_name, cases).items()}
    hashes = dict(zip(first, input_hashes(cases, np.array(list(first.values()), np.int64)), strict=True))
    for name, own in by_name.items():
        edited = [entry for entry in own if name in first and entry.input and entry.input != hashes[name]]
        marks = {mark for entry in edited for mark in entry.text}
        found = InputText(cases.input(first[name])).find(marks) if marks and not cases.redacted else {}
        for entry in own:
            if name not in first or not entry.input:
                yield entry
            elif entry.input == hashes[name]:
                yield entry if name == entry.case else replace(entry, case=name, written=entry)
            else:
                yield from _in_edited_input(replace(entry, case=name, written=entry), found)


def _in_edited_input(entry: Accepted, found: Mapping[str, Finding]) -> Iterator[Accepted]:
    places = tuple(found[mark] for mark in entry.text if mark in found)
    kind, label, *position = entry.mistake
    if not places:
        yield replace(entry, is_lost=True)
    elif position == [None, None, None]:
        yield replace(entry, places=places)
    else:
        for place in places:
            moved = Mistake(kind, label, place.line, place.start, place.end)
            yield replace(entry, mistake=moved, places=places if place.file else ())
