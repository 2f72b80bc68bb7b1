"""How each class fared, and which classes were taken for which."""

import numpy as np

from evalgate.model.cases import NO_VALUE
from evalgate.model.report import ClassRow, Confusion
from evalgate.scoring.by_label import ByLabel
from evalgate.scoring.tasks import NO_ANSWER

MOST_CONFUSIONS = 10_000


def confusions(labels: ByLabel) -> list[Confusion]:
    """The most frequent first, and then by name."""
    cells, names, weights = labels.cells, labels.names, labels.with_class
    wrong = np.flatnonzero(weights * (cells.expected != cells.predicted))
    pairs, which = np.unique(
        cells.expected[wrong].astype(np.int64) * len(names) + cells.predicted[wrong], return_inverse=True
    )
    counts = np.bincount(which, weights[wrong]).astype(np.int64)
    first = np.argsort(-counts, kind="stable")[:MOST_CONFUSIONS]
    return [
        Confusion(names[pair // len(names)], names[pair % len(names)], count)
        for pair, count in zip(pairs[first].tolist(), counts[first].tolist(), strict=True)
    ]


def class_rows(labels: ByLabel) -> list[ClassRow]:
    """The lowest F1 first. A class that is only ever predicted comes after those that cases have."""
    cells, occurring = labels.cells, np.flatnonzero(labels.with_class)
    expected, predicted, weights = cells.expected[occurring], cells.predicted[occurring], labels.weights[occurring]
    totals = [
        np.bincount(side, counted, len(labels.names)).astype(np.int64).tolist()
        for side, counted in ((expected, weights), (predicted, weights), (expected, weights * (expected == predicted)))
    ]
    rows = [
        ClassRow(name, cases, guesses, right)
        for name, cases, guesses, right in zip(labels.names, *totals, strict=True)
        if cases or (guesses and name not in (NO_VALUE, NO_ANSWER))
    ]
    return sorted(rows, key=lambda row: (not row.cases, row.right / (row.cases + row.predicted), -row.cases))
