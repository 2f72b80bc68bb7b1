"""Follows the numerator and the denominator of a ratio through the steps of a sweep, by slice or by label."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evalgate.scoring.by_label import ByLabel
from evalgate.scoring.by_threshold.threshold_sweep import Sweep, spread
from evalgate.scoring.outcomes import Columns
from evalgate.support.lines import Indices

_Parts = Callable[[Columns], tuple[Any, Any]]


class Changes(NamedTuple):
    """What is added to each group's numerator and denominator at each level. Level -1 is the start."""

    group: Indices
    level: Indices
    top: np.ndarray
    bottom: np.ndarray


def changes_by_stratum(parts: _Parts, sweep: Sweep, stratum: Indices) -> Changes:
    """Returns the changes in each slice. `stratum` numbers each case's slice, and is -1 to leave it out."""
    start, (top, bottom) = sweep.start.outcome_of_case, parts(sweep.start.columns)
    before, after = sweep.before[:, 0], sweep.after[:, 0]
    group = np.concatenate([stratum, stratum[sweep.case]])
    level = np.concatenate([np.full(len(start), -1), sweep.level])
    sums = (np.concatenate([part[start], part[after] * 1.0 - part[before]]) for part in (top, bottom))
    return Changes(*(column[group >= 0] for column in (group, level, *sums)))


def changes_by_label(parts: _Parts, sweep: Sweep, is_member: np.ndarray, only: str | None) -> Changes:
    """Returns the changes in each label, or in `only` one, among the cases that are members."""
    labels = ByLabel(sweep.start, np.flatnonzero(is_member))
    entries, steps = labels.cells.labels, np.flatnonzero(is_member[sweep.case])
    tallies = np.concatenate([labels.cell_of_case, sweep.before[steps, 1], sweep.after[steps, 1]])
    levels = np.concatenate([np.full(len(labels.cell_of_case), -1), sweep.level[steps], sweep.level[steps]])
    signs = np.repeat([1, -1, 1], [len(labels.cell_of_case), len(steps), len(steps)])
    sizes = np.bincount(entries.tally, minlength=len(labels.weights))
    row, within = spread(sizes[tallies])
    entry = (np.cumsum(sizes) - sizes)[tallies[row]] + within
    every_label = np.unique(entries.name)
    sums = []
    for part in parts(labels.columns(entries)):
        # Every label starts from what the cases would add as blanks, and an entry stands in for its case's blank.
        own = part[:-2] - part[-2:][labels.cells.error[entries.tally]]
        sums.append(np.append(own[entry] * signs[row], np.full(len(every_label), part[-2:] @ labels.blanks)))
    group, level = np.append(entries.name[entry], every_label), np.append(levels[row], np.full(len(every_label), -1))
    kept = np.array([only in (None, name) for name in labels.names], bool)[group]
    return Changes(*(column[kept] for column in (group, level, *sums)))
