"""Records what each case adds to its labels, signals and classes. Equal tallies are kept once, packed as integers."""

from array import array
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.scoring.matching import Pairing
from evalgate.scoring.tasks import ScoredCase
from evalgate.support.lines import Indices
from evalgate.support.memo import Codes

NO_CLASS = -1
_UNKNOWN = (-1, 0, 0)
"""The counts that are stored for a label that is unknown in a case."""
_WIDTH = 4
"""A tally is a head (labelled, error, expected class, predicted class), then an entry (name, tp, fp, fn) a name."""


Counts = dict[tuple[bool, str], list[int]]
"""For each label (False) or signal (True) of a case: its tp, fp and fn."""


def counts_of(pairing: Pairing) -> Counts:
    """Counts a case's hits, false positives and misses by label and by signal."""
    counts: Counts = {}
    by_label = pairing.by_label or pairing
    for column, findings in enumerate((by_label.hits, by_label.false, by_label.missed)):
        for found in findings:
            if found.label:
                counts.setdefault((False, found.label), [0, 0, 0])[column] += 1
    for column, findings in enumerate((pairing.hits, pairing.false)):
        for found in findings:
            if found.signal:
                counts.setdefault((True, found.signal), [0, 0, 0])[column] += 1
    return counts


class Entries(NamedTuple):
    """The counts of names in tallies, with one entry for each name in each tally."""

    tally: Indices
    name: Indices
    tp: Indices
    fp: Indices
    fn: Indices
    known: Indices
    """0 for a label that is neither right nor wrong in the tally's cases, and else 1."""

    def among(self, kept: np.ndarray) -> "Entries":
        """Returns the entries that a mask or an array of positions picks."""
        return Entries(*(column[kept] for column in self))


class Unpacked(msgspec.Struct, frozen=True):
    """All distinct tallies, as arrays."""

    names: list[str]
    """Sorted, so that no figure depends on the order of the cases."""
    labelled: Indices
    error: Indices
    expected: Indices
    predicted: Indices
    labels: Entries
    signals: Entries


class Tallies:
    """Gives each distinct tally a code. Code 0 is the empty tally of a case that has not run."""

    def __init__(self) -> None:
        self._names: Codes[str] = Codes()
        self._packed: Codes[bytes] = Codes()
        self._packed[array("i", (0, 0, NO_CLASS, NO_CLASS)).tobytes()] = 0

    def code(self, case: ScoredCase, counts: Counts) -> int:
        """Returns the code of a case's tally. A signal's name is stored as the complement of its code."""
        names, classes = self._names, case.classes
        flat = [case.outcome.labelled, case.outcome.error]
        flat += (names[classes[0]], names[classes[1]]) if classes else (NO_CLASS, NO_CLASS)
        for key in sorted(counts):
            is_signal, name = key
            flat.append(~names[name] if is_signal else names[name])
            flat += counts[key]
        for label in case.unknown_labels:
            flat += (names[label], *_UNKNOWN)
        return self._packed[array("i", flat).tobytes()]

    def add_names(self, labels: Iterable[str]) -> None:
        """Lists these labels among the names, even if no case expects or finds them."""
        for label in labels:
            self._names[label]

    def so_far(self) -> "Tallies":
        """Returns a view that can be unpacked now, while more tallies are still coded here."""
        view = Tallies()
        view._names, view._packed = self._names, self._packed
        return view

    @cached_property
    def unpacked(self) -> Unpacked:
        """The tallies as arrays. Ask only once every case is coded."""
        names = sorted(self._names)
        # The place after the last keeps NO_CLASS as it is.
        renumbered = np.full(len(names) + 1, NO_CLASS, np.int32)
        renumbered[[self._names[name] for name in names]] = np.arange(len(names))
        rows = np.frombuffer(b"".join(self._packed), np.intc).reshape(-1, _WIDTH)
        lengths = np.fromiter(map(len, self._packed), np.int64) // (_WIDTH * rows.itemsize)
        is_head = np.zeros(len(rows), bool)
        is_head[np.cumsum(lengths) - lengths] = True
        labelled, error, expected, predicted = rows[is_head].T
        name, tp, fp, fn = rows[~is_head].T
        counts = np.maximum(tp, 0), fp, fn, (tp >= 0).astype(np.int8)
        tally = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths - 1)
        entries = Entries(tally, renumbered[np.maximum(name, ~name)], *counts)  # type: ignore[arg-type]
        classes = renumbered[expected], renumbered[predicted]
        return Unpacked(names, labelled, error, *classes, entries.among(name >= 0), entries.among(name < 0))
