"""A classifier's weakest classes, and what it takes for what."""

from fractions import Fraction
from typing import NamedTuple

from evalgate.model.reported.figures import percent
from evalgate.model.reported.report import Report
from evalgate.reports.document import Block, grid

_SHOWN = 6
_MATRIX_CLASSES = 24


class Matrix(NamedTuple):
    """A confusion matrix, with a row for each expected class and a column for each predicted one."""

    columns: list[str]
    rows: dict[str, list[int]]


def weakest_blocks(report: Report, verbose: bool) -> list[Block]:
    """Returns the table of the weakest classes, or of all if `verbose`."""
    marks = [
        Fraction(str(mark)) for gate in report.gates if gate.ci_low is not None for mark in (gate.min, gate.max) if mark
    ]

    def share(part: int, whole: int) -> str:
        return percent(Fraction(part, whole) if whole else None, marks)

    rows = [
        (
            each.name,
            each.cases,
            share(each.right, each.cases),
            share(each.right, each.predicted),
            share(2 * each.right, each.cases + each.predicted),
        )
        for each in report.classes
        if verbose or not each.right == each.cases == each.predicted
    ]
    return grid(("class", "cases", "recall", "precision", "f1"), "lrrrr", rows, None if verbose else _SHOWN)


def confusion_blocks(report: Report, verbose: bool) -> list[Block]:
    """Returns the table of the commonest confusions, or of all if `verbose`."""
    rows = [(each.expected, each.got, each.count) for each in report.confusions]
    return grid(("expected", "got", "cases"), "llr", rows, None if verbose else _SHOWN)


def confusion_matrix(report: Report) -> Matrix | None:
    """Returns the confusion matrix, or None where there are no classes, or too many for a page."""
    expected = sorted(each.name for each in report.classes if each.cases)
    columns = expected + sorted({each.got for each in report.confusions} - set(expected))
    if not 0 < len(columns) <= _MATRIX_CLASSES:
        return None
    counts = {(each.expected, each.got): each.count for each in report.confusions}
    counts |= {(each.name, each.name): each.right for each in report.classes}
    return Matrix(columns, {name: [counts.get((name, got), 0) for got in columns] for name in expected})
