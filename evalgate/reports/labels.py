"""The table of a multi-label model's labels."""

from fractions import Fraction

from evalgate.model.reported.figures import UNDEFINED, percent
from evalgate.model.reported.report import Report
from evalgate.reports.document import Block, Paragraph, grid
from evalgate.reports.gate_notes import as_decimal
from evalgate.support.errors import join_first


def column_of(metric: str) -> str:
    """Returns the header of a metric's column, which is short so that the table fits 80 characters."""
    return "AP" if metric == "average_precision" else metric


def label_set_blocks(report: Report, most: int | None) -> list[Block]:
    """Returns the table of each label's cases, rates and threshold. Without scores, it has no columns for them."""
    labels = report.labels
    has_scores = any(each.threshold is not None or each.average_precision is not None for each in labels)
    rates = ("precision", "recall", "f1", *(("average_precision",) if has_scores else ()))

    def share(metric: str, value: float | None) -> str:
        limits = [mark for gate in report.gates if gate.metric == metric for mark in (gate.min, gate.max)]
        marks = [Fraction(str(mark)) for mark in limits if mark is not None]
        return percent(None if value is None else Fraction(str(value)), marks)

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
