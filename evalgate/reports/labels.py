"""The tables of labels and classes: a detector's labels, a multi-label model's, and a classifier's confusions."""

from fractions import Fraction
from typing import NamedTuple

from evalgate.model.reported.figures import UNDEFINED, percent
from evalgate.model.reported.report import FindingCounts, Report
from evalgate.reports.document import Block, Paragraph, grid
from evalgate.reports.gate_notes import as_decimal
from evalgate.support.errors import join_first, plural

_SHOWN = 6
_MATRIX_CLASSES = 24


class Matrix(NamedTuple):
    """A confusion matrix, with a row for each expected class and a column for each predicted one."""

    columns: list[str]
    rows: dict[str, list[int]]


def label_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns the table of each label's counts and rates, weakest first."""

    def share(metric: str, part: int, rest: int) -> str:
        return percent(Fraction(part, part + rest) if part + rest else None, _limits_on(report, metric))

    labels = report.by_label
    # Where nearly every case has labels of its own, they are names and not classes.
    if most and (report.ranked or len(labels) > max(most, report.counts.cases // 2)):
        return [Paragraph(f"{plural(len(labels), 'label')}, which --verbose lists.")] if labels else []
    worst_first = sorted(labels.items(), key=lambda pair: _weakness(pair[1]))
    rows = [
        (label, c.tp, c.fp, c.fn, share("precision", c.tp, c.fp), share("recall", c.tp, c.fn))
        for label, c in worst_first
    ]
    return grid(("label", "TP", "FP", "FN", "precision", "recall"), "lrrrrr", rows, most)


def _weakness(counts: FindingCounts) -> tuple[float, int]:
    mistakes = counts.fp + counts.fn
    return counts.tp / (2 * counts.tp + mistakes), -mistakes


def column_of(metric: str) -> str:
    """Returns the header of a metric's column, which is short so that the table fits 80 characters."""
    return "AP" if metric == "average_precision" else metric


def label_set_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns the table of each label's cases, rates and threshold. Without scores, it has no columns for them."""
    labels = report.labels
    has_scores = any(each.threshold is not None or each.average_precision is not None for each in labels)
    rates = ("precision", "recall", "f1", *(("average_precision",) if has_scores else ()))

    def share(metric: str, value: float | None) -> str:
        return percent(None if value is None else Fraction(str(value)), _limits_on(report, metric))

    rows = [
        (
            each.name,
            each.known,
            each.unknown,
            *(share(name, getattr(each, name)) for name in rates),
            *([UNDEFINED if each.threshold is None else as_decimal(each.threshold)] if has_scores else []),
        )
        for each in labels
    ]
    headers = ("label", "known", "unknown", *map(column_of, rates), *(("threshold",) if has_scores else ()))
    blocks = grid(headers, "l" + "r" * (len(headers) - 1), rows, most)
    if blocks and has_scores:
        blocks.append(Paragraph("AP is the average precision, which does not depend on the threshold."))
    names = {each.name for each in labels}
    if blocks and (others := [f"{name} ({each.fp:,})" for name, each in report.by_label.items() if name not in names]):
        blocks.append(Paragraph(f"Labels that the corpus lacks count as false positives: {join_first(others)}."))
    return blocks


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


def _limits_on(report: Report, metric: str) -> list[Fraction]:
    """Returns the gates' limits on a metric, onto which no figure may be rounded."""
    limits = (limit for gate in report.gates if gate.metric == metric for limit in (gate.min, gate.max))
    return [Fraction(str(limit)) for limit in limits if limit is not None]
