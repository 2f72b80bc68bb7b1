"""The metrics of a set of cases: the whole corpus, a stratum, or one label."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from evalgate.model import metrics
from evalgate.model.report import CaseCounts, Counts, FindingCounts
from evalgate.scoring.bootstrap import quantiles
from evalgate.scoring.curves import Curve, CurveEstimate
from evalgate.scoring.estimates import Estimate, Ratio
from evalgate.scoring.outcomes import FIRST_MATCH, FIRST_PREFIX, FIRST_VALID, Outcome, Ranking
from evalgate.scoring.table import Floats, Scores, Table, outcome_rows
from evalgate.support.lines import Indices


class Columns:
    """The parts of distinct outcomes, each as an array."""

    def __init__(self, rows: Indices) -> None:
        self.labelled, self.error, self.tp, self.fp, self.fn, self.duplicates, self.cause = rows.T[:7]
        self.ranks = rows.T[7:]
        self.all = np.ones(len(rows), np.int64)
        self.completed = self.labelled * (1 - self.error)
        self.positive = np.sign(self.tp + self.fn)
        self.flagged = np.sign(self.tp + self.fp)
        self.hit = self.positive * self.flagged
        self.false_alarm = self.flagged - self.hit
        self.quiet = self.completed * (1 - self.positive) - self.false_alarm
        self.exact = self.completed * (self.fp + self.fn == 0)


RATES: dict[str, Callable[[Columns], tuple[Any, Any]]] = {
    "precision": lambda c: (c.tp, c.tp + c.fp),
    "recall": lambda c: (c.tp, c.tp + c.fn),
    "f1": lambda c: (2 * c.tp, 2 * c.tp + c.fp + c.fn),
    "case_precision": lambda c: (c.hit, c.flagged),
    "case_recall": lambda c: (c.hit, c.positive),
    "case_f1": lambda c: (2 * c.hit, c.flagged + c.positive),
    "case_recall_completed": lambda c: (c.hit, c.positive * c.completed),
    "case_f1_completed": lambda c: (2 * c.hit, c.flagged + c.positive * c.completed),
    "false_positive_rate": lambda c: (c.false_alarm, c.false_alarm + c.quiet),
    "false_discovery_rate": lambda c: (c.false_alarm, c.flagged),
    "accuracy": lambda c: (c.hit + c.quiet, c.labelled),
    "exact_match": lambda c: (c.exact, c.labelled),
    "completion_rate": lambda c: (1 - c.error, c.all),
}
COUNTS: dict[str, Callable[[Columns], Any]] = {
    "corpus_size": lambda c: c.labelled,
    "positives": lambda c: c.positive,
    "negatives": lambda c: c.labelled - c.positive,
    "errors": lambda c: c.error,
    "false_positives": lambda c: c.fp,
    "false_negatives": lambda c: c.fn,
    "duplicate_findings": lambda c: c.duplicates,
}


def rate_parts(name: str, columns: Columns, ranking: Ranking | None) -> Floats:
    """What each outcome adds to the numerator and to the denominator."""
    ranked = metrics.parse_ranked(name)
    if not ranked:
        return np.column_stack(RATES[name](columns)).astype(np.float64)
    assert ranking
    is_validity = ranked.base.startswith("valid_")
    offset = (
        FIRST_VALID
        if is_validity
        else FIRST_PREFIX + ranking.depths.index(ranked.depth)
        if ranked.depth
        else FIRST_MATCH
    )
    rank = columns.ranks[ranking.column(ranked.constraint, offset)]
    credit = (
        (rank > 0) / np.maximum(rank, 1) if ranked.base.endswith("mrr") else (rank > 0) & (rank <= (ranked.k or np.inf))
    )
    return np.column_stack([credit, columns.all if is_validity else columns.positive]).astype(np.float64)


class Sample:
    """Distinct outcomes, and how many cases have each."""

    def __init__(self, rows: Indices, weights: Indices, ranking: Ranking | None = None) -> None:
        self.columns, self.weights, self.ranking = Columns(rows), weights, ranking

    def total(self, column: Any) -> int:
        return int(column @ self.weights)

    def estimate(self, name: str) -> Estimate:
        return Ratio(
            rate_parts(name, self.columns, self.ranking), self.weights, counts_hits_twice="f1" in name.split("_")
        )

    def amount(self, name: str) -> Fraction | None:
        """A count or a time."""
        return Fraction(self.total(COUNTS[name](self.columns)))


class CaseSample(Sample):
    """Some of a table's cases."""

    def __init__(self, table: Table, members: Indices) -> None:
        self.table, self.members = table, members
        weights = np.bincount(table.codes[members, 0])
        present = np.flatnonzero(weights)
        super().__init__(table.rows[present], weights[present], table.scorer.ranking)

    def per_case(self, column: Callable[[Columns], Any]) -> Indices:
        values: Indices = column(Columns(self.table.rows))[self.table.codes[self.members, 0]]
        return values

    @cached_property
    def curve(self) -> Curve:
        """An errored positive case ranks last. An errored clean one is left out, as in the false positive rate."""
        assert isinstance(self.table, Scores)
        counted = self.per_case(lambda c: c.positive | c.completed) > 0
        scores = np.where(self.per_case(lambda c: c.error), -np.inf, self.table.top_scores[self.members])
        if not self.table.has_scores:
            counted[:] = False
        return Curve(scores[counted], self.per_case(lambda c: c.positive)[counted] > 0)

    @cached_property
    def seconds(self) -> Floats:
        assert isinstance(self.table, Scores)
        seconds = self.table.seconds[self.members]
        return np.sort(seconds[~np.isnan(seconds)])

    def estimate(self, name: str) -> Estimate:
        return CurveEstimate(name, self.curve) if metrics.kind_of(name).family == "score" else super().estimate(name)

    def amount(self, name: str) -> Fraction | None:
        if name == "unique_inputs":
            return Fraction(self.count_inputs(self.members[self.per_case(lambda c: c.labelled) > 0]))
        if metrics.kind_of(name).family != "latency":
            return super().amount(name)
        if not len(self.seconds):
            return None
        seconds = self.seconds.mean() if name == "mean_latency" else (quantiles(self.seconds, 0.95) or [0])[0]
        return round(Fraction(seconds), 12)

    def count_inputs(self, members: Indices) -> int:
        firsts = np.sort(self.table.cases.same_input[members])
        return int(np.count_nonzero(np.diff(firsts, prepend=-1)))

    def counts(self) -> Counts:
        c, total = self.columns, self.total
        findings = FindingCounts(total(c.tp), total(c.fp), total(c.fn * c.completed))
        case_level = CaseCounts(
            total(c.hit), total(c.quiet), total(c.false_alarm), total(c.positive * c.completed - c.hit)
        )
        return Counts(len(self.members), self.count_inputs(self.members), total(c.error), findings, case_level)

    @cached_property
    def tallies(self) -> dict[tuple[bool, str], list[tuple[Outcome, int]]]:
        """For each label and signal: its outcomes in the cases where it occurs, and how many have each."""
        keys = self.table.codes[self.members, 1].astype(np.int64) * 2 + self.per_case(lambda c: c.error)
        weights, tallies = np.bincount(keys), list(self.table.tallies)
        found: dict[tuple[bool, str], list[tuple[Outcome, int]]] = {}
        for key in np.flatnonzero(weights).tolist():
            for is_signal, name, tp, fp, fn in tallies[key // 2]:
                found.setdefault((is_signal, name), []).append((Outcome(1, key % 2, tp, fp, fn), int(weights[key])))
        return dict(sorted(found.items()))

    @property
    def labels(self) -> list[str]:
        return [name for is_signal, name in self.tallies if not is_signal]

    def of_label(self, label: str) -> Sample:
        """The same cases, as if this were the only label."""
        cells = list(self.tallies.get((False, label), ()))
        for error, cases in enumerate((self.columns.completed, self.columns.labelled * self.columns.error)):
            rest = self.total(cases) - sum(weight for outcome, weight in cells if outcome.error == error)
            cells += [(Outcome(1, error, 0, 0, 0), rest)] if rest else []
        return Sample(
            outcome_rows(outcome for outcome, _ in cells), np.array([weight for _, weight in cells], np.int64)
        )
