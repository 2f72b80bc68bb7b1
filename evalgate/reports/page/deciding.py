"""Arranges the page's tables around the gates that failed: their figures come first, and those that miss are marked."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evalgate.metrics.registry import metric_named
from evalgate.model.reported.report import GateResult, Rate, Report, Stratum
from evalgate.reports import tables
from evalgate.reports.document import Grid
from evalgate.reports.labels import column_of

_OF_LABELS = ("label", "class")


class ConfusedPair(NamedTuple):
    """Two classes, and how often each was taken for the other. The commoner direction is `forth`."""

    one: str
    other: str
    forth: int
    back: int


def confused_pairs(report: Report) -> list[ConfusedPair]:
    """Returns the confusions with the two directions of each pair joined, the commonest first."""
    counts = Counter({(each.expected, each.got): each.count for each in report.confusions})
    pairs: dict[frozenset[str], ConfusedPair] = {}
    for (one, other), count in counts.most_common():
        pairs.setdefault(frozenset((one, other)), ConfusedPair(one, other, count, counts[other, one]))
    return sorted(pairs.values(), key=lambda pair: -pair.forth - pair.back)


class Deciding:
    """The gates on a metric that did not pass, and the slices and labels that miss them.

    A derived gate is left out, as it judges other figures than those in the tables.
    """

    def __init__(self, report: Report) -> None:
        self.report = report
        self.gates = [
            gate for gate in report.gates_by_urgency if gate.status != "pass" and gate.metric and not gate.is_derived
        ]
        self.missed = {(gate.name, key) for gate in self.gates for key in gate.missed_in}
        strata = report.by_stratum.values()
        failed = [
            name
            for name in (gate.metric or "" for gate in self.gates)
            if all(isinstance(each.metrics.get(name), Rate) for each in strata)
            and any(each.metrics[name].value is not None for each in strata)
        ]
        self.sorted_by = next(iter(failed), None)
        self.columns = list(dict.fromkeys([*failed, *tables.stratum_columns(report)]))[: max(3, len(set(failed)))]

    def slices(self) -> list[tuple[str, Stratum]]:
        """Returns the slices: those that a gate names first, and then the weakest by the first failed gate."""
        weakest = dict(tables.weakest_strata(self.report))
        named = {key for _, key in self.missed if key in self.report.by_stratum}
        weakest |= {key: stratum for key, stratum in self.report.by_stratum.items() if key in named}

        def strength(stratum: Stratum) -> float:
            if not self.sorted_by or (value := stratum.metrics[self.sorted_by].value) is None:
                return math.inf
            return -value if metric_named(self.sorted_by).higher_is_worse else value

        return sorted(weakest.items(), key=lambda pair: (pair[0] not in named, strength(pair[1])))

    def missed_by_slice(self, key: str, metric: str) -> list[GateResult]:
        """Returns the gates whose threshold a slice's figure misses."""
        value = self.report.by_stratum[key].metrics[metric].value
        return [
            gate
            for gate in self.gates
            if gate.metric == metric
            and ((gate.name, key) in self.missed if gate.each or gate.missed_in else _misses(value, gate))
        ]

    def missed_by_cell(self, headers: Sequence[str], row: Sequence[str], column: int) -> list[GateResult]:
        """Returns the gates that a cell of a table of labels or classes misses."""
        return [
            gate
            for gate in self.gates
            if headers[0] in _OF_LABELS
            and column_of(gate.metric or "") == headers[column]
            and (gate.name, row[0]) in self.missed
        ]

    def arranged(self, table: Grid) -> Grid:
        """Moves the rows and columns of failed gates to the front of a table of labels or classes."""
        if table.headers[0] not in _OF_LABELS:
            return table
        failed, named = {column_of(gate.metric or "") for gate in self.gates}, {key for _, key in self.missed}
        order = sorted(range(len(table.headers)), key=lambda at: at > 0 and table.headers[at] not in failed)
        rows = [[row[at] for at in order] for row in sorted(table.rows, key=lambda row: row[0] not in named)]
        return Grid([table.headers[at] for at in order], rows, "".join(table.align[at] for at in order))


def _misses(value: float | None, gate: GateResult) -> bool:
    if value is None:
        return False
    return (gate.min is not None and value < gate.min) or (gate.max is not None and value > gate.max)
