"""Keeps each case's score for each label, from before the threshold."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evalgate.model.findings import Finding
from evalgate.support.lines import Indices


class LabelScores:
    """The scores of a pass, in the blocks that they were read in."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.rows: list[tuple[Indices, Sequence[str | None], NDArray[np.floating]]] = []
        self.listed: list[tuple[Indices, Indices, dict[str | None, tuple[Indices, NDArray[np.float64]]]]] = []

    def add_rows(self, cases: Indices, labels: Sequence[str | None], rows: NDArray[np.floating]) -> None:
        """Adds a matrix with a row for each case and a column for each label."""
        # It is read a column at a time.
        self.rows.append((cases, labels, np.asfortranarray(rows)))

    def add_answers(self, cases: Indices, answers: list[list[Finding]], which: Indices) -> None:
        """Adds the candidates of distinct answers. `which` says which of them each case has."""
        places: defaultdict[str | None, list[int]] = defaultdict(list)
        scores: defaultdict[str | None, list[float]] = defaultdict(list)
        for place, candidates in enumerate(answers):
            for found in candidates:
                places[found.label].append(place)
                scores[found.label].append(math.inf if found.score is None else found.score)
        self.listed.append((cases, which, {name: (np.array(places[name]), np.array(scores[name])) for name in places}))

    def cases_without_row(self) -> Indices:
        """Returns the cases whose answer is not a row of scores."""
        lacks_row = np.ones(self.size, bool)
        for cases, _, _ in self.rows:
            lacks_row[cases] = False
        return np.flatnonzero(lacks_row)

    def of(self, label: str) -> NDArray[np.float64]:
        """Returns each case's highest score for a label, or -inf where it has none."""
        column = np.full(self.size, -np.inf)
        for cases, labels, rows in self.rows:
            if columns := [at for at, name in enumerate(labels) if name == label]:
                column[cases] = rows[:, columns[0]] if len(columns) == 1 else rows[:, columns].max(axis=1)
        for cases, which, by_label in self.listed:
            if label in by_label:
                distinct = np.full(len(which), -np.inf)
                np.maximum.at(distinct, *by_label[label])
                column[cases] = distinct[which]
        return column
