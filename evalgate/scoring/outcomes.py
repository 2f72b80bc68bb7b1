"""Reduces a scored case to a few integers. Most metrics are sums over these."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evalgate.scoring.coverage import SpanCounts
from evalgate.support.lines import Indices

CAUSES = ("missed_by_detector", "dropped_by_validator", "false_alarm", "wrong_label", "error")
MISSED, DROPPED, FALSE_ALARM, WRONG_LABEL, ERROR = range(1, len(CAUSES) + 1)
FIRST_VALID, FIRST_MATCH, FIRST_PREFIX = range(3)
NO_SPANS = SpanCounts()


class Outcome(NamedTuple):
    """What one case adds to the counts."""

    labelled: int
    error: int
    tp: int
    fp: int
    fn: int
    """In an errored case, all that it expected."""
    right: int = 0
    """Whether it counts for accuracy: by its class if it has one, else by its flag."""
    duplicates: int = 0
    cause: int = 0
    """0 for an exact match, else the position in CAUSES, from 1."""
    ignored: int = 0
    """Expected findings that `scoring` leaves out."""
    unjudged: int = 0
    """Findings outside the case's scope."""
    answered: int = 1
    known_labels: int = 0
    """In a multi-label case, the labels for which it says yes or no."""
    spans: SpanCounts = NO_SPANS
    ranks: tuple[int, ...] = ()
    """For no constraint and then for each: the first valid rank, the first match, the first at each depth."""


NOT_RUN = Outcome(0, 0, 0, 0, 0, answered=0)
_PLAIN_FIELDS = Outcome._fields[:-2]
_UNRANKED_WIDTH = len(_PLAIN_FIELDS) + len(NO_SPANS)


class RankLayout(NamedTuple):
    """Which ranked figures are wanted, and so where each stands in `Outcome.ranks`."""

    constraints: tuple[str, ...]
    depths: tuple[int, ...]
    """In rising order."""

    @property
    def width(self) -> int:
        return (1 + len(self.constraints)) * (2 + len(self.depths))

    def column(self, constraint: str | None, offset: int) -> int:
        """Returns the position in `Outcome.ranks` of one figure under one constraint."""
        group = 0 if constraint is None else 1 + self.constraints.index(constraint)
        return group * (2 + len(self.depths)) + offset


def outcome_rows(outcomes: Iterable[Outcome], layout: RankLayout | None) -> Indices:
    """Returns the outcomes as a matrix with one row each."""
    unranked = (0,) * layout.width if layout else ()
    flat = [(*outcome[:-2], *outcome.spans, *(outcome.ranks or unranked)) for outcome in outcomes]
    return np.array(flat, np.int64).reshape(len(flat), _UNRANKED_WIDTH + len(unranked))


class Columns:
    """The parts of some outcomes, each as an array."""

    def __init__(self, rows: Indices, layout: RankLayout | None = None) -> None:
        part = dict(zip(_PLAIN_FIELDS, rows.T, strict=False))
        self.labelled, self.error, self.answered = part["labelled"], part["error"], part["answered"]
        self.tp, self.fp, self.fn = part["tp"], part["fp"], part["fn"]
        self.right, self.duplicates, self.cause = part["right"], part["duplicates"], part["cause"]
        self.rows, self.ignored, self.unjudged = rows, part["ignored"], part["unjudged"]
        self.known_labels = part["known_labels"]
        self.spans = SpanCounts(*rows.T[len(_PLAIN_FIELDS) : _UNRANKED_WIDTH])
        self.ranks, self.layout = rows.T[_UNRANKED_WIDTH:], layout
        self.all = np.ones(len(rows), np.int64)
        self.completed = self.labelled * (1 - self.error)
        self.positive = np.sign(self.tp + self.fn)
        self.flagged = np.sign(self.tp + self.fp)
        self.hit = self.positive * self.flagged
        self.false_alarm = self.flagged - self.hit
        self.quiet = self.completed * (1 - self.positive) - self.false_alarm
        self.exact = self.completed * (self.fp + self.fn == 0)
        # For one label, this is 0 if its only known cases are positive ones.
        self.has_precision = self.all
        # For one class, these two are only that class's cases.
        self.could_be_right = self.could_be_exact = self.labelled

    def as_if_answered(self, *, flagged: bool) -> Indices:
        """Returns the rows, had each errored case found what it expected, and with `flagged` something false too."""
        rows, at = self.rows.copy(), _PLAIN_FIELDS.index
        rows[:, at("tp")] += self.error * self.fn
        rows[:, at("fp")] += self.error * flagged
        rows[:, at("fn")] *= 1 - self.error
        rows[:, at("error")] = 0
        found_characters = len(_PLAIN_FIELDS) + SpanCounts._fields.index("found_characters")
        rows[:, found_characters] += self.error * (self.fn + flagged)
        return rows

    @classmethod
    def of(cls, **parts: Indices) -> "Columns":
        """Returns answered outcomes with these parts, and 0 for the others."""
        # Zeros that are never written take no memory.
        columns, names = np.zeros((_UNRANKED_WIDTH, len(parts["tp"])), np.int64), (*_PLAIN_FIELDS, *SpanCounts._fields)
        columns[names.index("answered")] = 1
        for name, part in parts.items():
            columns[names.index(name)] = part
        return cls(columns.T)
