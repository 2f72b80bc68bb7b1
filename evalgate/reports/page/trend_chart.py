"""Where the chart of a gate's history puts its line, its thresholds and its marks."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeGuard

from evalgate.model.reported.history import PastGate, PastRun

# The viewBox of history.html. Its width is stretched to that of the page.
_WIDTH, _HEIGHT = 1000, 150
_UNDEFINED_Y = _HEIGHT + 10
"""Runs without a figure are marked under the plot, so that they cannot be read as a value."""
_MOST_DOTS = 120


class Chart(NamedTuple):
    """The SVG paths of one gate's chart, and the places of its axis's labels."""

    line: str
    thresholds: str
    dots: dict[str, str]
    """By status. Passing runs have none where they would merge into a band."""
    corpus_changes: str
    ticks: list[tuple[int, str]]
    has_undefined: bool


def chart_of(points: Sequence[tuple[PastRun, PastGate]]) -> Chart:
    """Lays out a gate's runs at even steps. Runs that fall on one spot are drawn once."""
    gates = [gate for _, gate in points]
    shown = [each for gate in gates for each in (gate.value, gate.min, gate.max) if _is_drawn(each)]
    low, high = min(shown, default=0), max(shown, default=0)
    xs = [round(_WIDTH * (at + 0.5) / len(gates)) for at in range(len(gates))]

    def y_of(value: float | None) -> int:
        if not _is_drawn(value):
            return _UNDEFINED_Y
        return round(_HEIGHT * (high - value) / (high - low)) if high > low else _HEIGHT // 2

    def steps(limits: Iterable[float | None]) -> str:
        path, start = "", 0
        for limit, same in groupby(limits):
            end = start + len(list(same))
            if _is_drawn(limit):
                path += f"M{_WIDTH * start // len(gates)},{y_of(limit)}H{_WIDTH * end // len(gates)}"
            start = end
        return path

    spots = [(x, y_of(gate.value)) for x, gate in zip(xs, gates, strict=True)]
    statuses = ("pass", "warn", "fail") if len(gates) <= _MOST_DOTS or not shown else ("warn", "fail")
    dots = {
        status: _once(f"M{x},{y}h0" for (x, y), gate in zip(spots, gates, strict=True) if gate.status == status)
        for status in statuses
    }
    last = gates[-1]
    limits = {limit for limit in (last.min, last.max) if _is_drawn(limit)}
    ticks: list[tuple[int, str]] = []
    for value in [*sorted(limits), high, low] if shown else ():
        if all(abs(y_of(value) - y) >= 12 for y, _ in ticks):
            ticks.append((y_of(value), last.written(value)))
    has_undefined = any(y == _UNDEFINED_Y for _, y in spots)
    return Chart(
        _line(spots),
        steps(gate.min for gate in gates) + steps(gate.max for gate in gates),
        {status: path for status, path in dots.items() if path},
        _once(f"M{_WIDTH * at // len(gates)},0V{_HEIGHT}" for at, (run, _) in enumerate(points) if run.corpus_changed),
        ticks,
        has_undefined,
    )


def _is_drawn(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def _once(parts: Iterable[str]) -> str:
    return "".join(dict.fromkeys(parts))


def _line(spots: list[tuple[int, int]]) -> str:
    """Returns the path through the figures. It keeps the extremes at each x, and breaks at a run with no figure."""
    parts = []
    for is_undefined, stretch in groupby(spots, key=lambda spot: spot[1] == _UNDEFINED_Y):
        if is_undefined:
            continue
        through = []
        for x, column in groupby(stretch, key=lambda spot: spot[0]):
            ys = [y for _, y in column]
            through += [f"{x},{y}" for y, _ in groupby((ys[0], min(ys), max(ys), ys[-1]))]
        parts.append("M" + " ".join(through))
    return "".join(parts)
