"""Where the curve of precision against recall puts its line, its thresholds and its gates."""

import math
from typing import NamedTuple

from evalgate.model.reported.report import Report, ThresholdRow

# The plot's edges in the viewBox of parts.html.
_LEFT, _RIGHT, _TOP, _BOTTOM = 55, 440, 20, 280
_WIDTH, _LETTER_WIDTH, _LINE_HEIGHT, _DOT_RADIUS = 460, 7, 11, 4.0
Placed = list[tuple[float, str]]


class Dot(NamedTuple):
    """A threshold's place on the curve."""

    x: float
    y: float
    label: str
    title: str
    status: str
    is_current: bool
    label_at: tuple[float, float] | None = None
    """Its middle. None where the label has no room."""


class Plot(NamedTuple):
    """All that the template draws of the curve, in the coordinates of its viewBox."""

    over_cases: str
    over_findings: str
    """Empty where findings and cases count the same."""
    dots: list[Dot]
    recall_ticks: Placed
    precision_ticks: Placed
    recall_gates: Placed
    precision_gates: Placed
    corner: tuple[float, float] | None


class _Axis:
    """An axis that ends at 100%, and starts as late as it can."""

    def __init__(self, shown: list[float], first: int, last: int) -> None:
        self.start, self.first, self.last = max(0, math.floor((min(shown, default=0) - 0.02) * 5) / 5), first, last

    def at(self, share: float) -> float:
        return round(self.first + (self.last - self.first) * (share - self.start) / (1 - self.start), 1)

    def ticks(self) -> Placed:
        shares = [self.start + (1 - self.start) * step / 4 for step in range(5)]
        return [(self.at(share), f"{share:.0%}") for share in shares]


def plot_of(report: Report) -> Plot | None:
    """Lays out the curve, or returns None where the report has none."""
    # The curve asks whether a case has any label, which is not what a multi-label run's figures and gates count.
    if report.labels or not (curve := report.precision_recall_curve):
        return None
    rows = [row for row in report.thresholds if row.recall.endswith("%") and row.precision.endswith("%")]
    points = [(float(row.recall[:-1]) / 100, float(row.precision[:-1]) / 100) for row in rows]
    now = _point_of_run(report)
    least_recall, least_precision = _floors(report, "recall"), _floors(report, "precision")
    across = _Axis([*(x for x, _ in points + now), *least_recall], _LEFT, _RIGHT)
    up = _Axis([*(y for _, y in points + now), *least_precision], _BOTTOM, _TOP)
    dots = [_dot(row, across.at(x), up.at(y)) for row, (x, y) in zip(rows, points, strict=True)]
    if not any(row.is_current for row in rows):
        dots += [Dot(across.at(x), up.at(y), "this run", "This run", "", True) for x, y in now]

    def line(through: list[tuple[float, float]]) -> str:
        return " ".join(f"{across.at(x)},{up.at(y)}" for x, y in through)

    findings, cases = report.counts.findings, report.counts.case_level
    counts_alike = (findings.tp, findings.fp, findings.fn) == (cases.tp, cases.fp, cases.fn)
    corner = across.at(max(least_recall, default=across.start)), up.at(max(least_precision, default=up.start))
    return Plot(
        line([(0, curve[0][1]), *curve]),
        "" if counts_alike else line(points),
        _with_labels(dots),
        across.ticks(),
        up.ticks(),
        [(across.at(share), text) for share, text in least_recall.items()],
        [(up.at(share), text) for share, text in least_precision.items()],
        corner if least_recall or least_precision else None,
    )


def _point_of_run(report: Report) -> list[tuple[float, float]]:
    recall, precision = (each and each.value for each in map(report.metrics.get, ("recall", "precision")))
    return [(recall, precision)] if isinstance(recall, float) and isinstance(precision, float) else []


def _floors(report: Report, metric: str) -> dict[float, str]:
    gates = [gate for gate in report.gates if gate.metric in (metric, f"case_{metric}") and not gate.is_derived]
    return {gate.min: f"{gate.name[:30]} \u2265 {100 * gate.min:g}%" for gate in gates if gate.min}


def _dot(row: ThresholdRow, x: float, y: float) -> Dot:
    title = f"Threshold {row.threshold!r}: precision {row.precision}, recall {row.recall}"
    status = ""
    if row.failed_gates is not None:
        status = "fail" if row.failed_gates else "pass"
        title += f". Fails {', '.join(row.failed_gates)}" if row.failed_gates else ". Meets the gates"
    # Rounded, a threshold that passes could become one that does not.
    label = f"now {row.threshold!r}" if row.is_current else repr(row.threshold)
    return Dot(x, y, label, title, status, row.is_current)


def _with_labels(dots: list[Dot]) -> list[Dot]:
    """Places the dots' labels. This run and what would pass get the room first, and are drawn last."""
    taken = [(dot.x, dot.y, _DOT_RADIUS) for dot in dots]

    def is_free(x: float, y: float, reach: float) -> bool:
        is_clear = all(abs(y - at_y) >= _LINE_HEIGHT or abs(x - at_x) >= reach + other for at_x, at_y, other in taken)
        return is_clear and x - reach > 0 and x + reach < _WIDTH

    placed = []
    for dot in sorted(dots, key=lambda dot: (not dot.is_current, dot.status != "pass")):
        reach = _LETTER_WIDTH * len(dot.label) / 2
        aside = reach + 2 * _DOT_RADIUS
        spots = [(dot.x, dot.y - 14), (dot.x + aside, dot.y), (dot.x - aside, dot.y), (dot.x, dot.y + 14)]
        spot = next((each for each in spots if is_free(*each, reach)), spots[0] if dot.is_current else None)
        if spot:
            taken.append((*spot, reach))
        placed.append(dot._replace(label_at=spot))
    return placed[::-1]
