"""What changed between two scored passes over the same cases."""

from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.detectors.fingerprint import UNSETTLED, differences
from evalgate.detectors.packages import PACKAGE
from evalgate.judging.case_rows import case_row
from evalgate.judging.paired import Pair, delta
from evalgate.judging.summary import reported_strata
from evalgate.metrics.applicable import gated_metrics, reported_metrics
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.comparisons import Comparison
from evalgate.model.listed_cases import CaseRow, Change
from evalgate.model.settings import Spec
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import exactness_change
from evalgate.scoring.table import Scores, score
from evalgate.scoring.tasks import Task
from evalgate.support.errors import EvalgateError, plural, some
from evalgate.support.lines import Indices, Lines

_EXAMPLES = 100


class Side(NamedTuple):
    name: str
    scores: Scores
    settings: dict[str, str]
    wall_s: float | None = None
    records: Lines | None = None
    """Where the cases that changed are to be quoted."""


def score_without_errors(cases: Cases, records: Lines, task: Task, subject: str) -> Scores:
    """Scores the cases that have a record. Errors on one side would pass for a change in quality."""
    scores = score(cases, records.blocks(), task)
    errors = scores.cases_with(scores.columns.error)
    if not len(errors):
        return scores
    problem = f"{subject} has {plural(len(errors), 'error')}"
    if names := cases.names(errors):
        problem += f" ({some(names)}; the first is {case_row(cases, errors[0], records.line(errors[0]), task).got})"
    raise EvalgateError(f"{problem}. Only runs without errors can be compared.")


def compare_sides(before: Side, after: Side, spec: Spec) -> Comparison:
    cases, task, theirs = after.scores.cases, after.scores.task, reported_metrics(spec, before.scores)
    metrics = [metric for metric in reported_metrics(spec, after.scores) if metric in theirs and metric.by_stratum]
    sides = Evidence(spec, before.scores), Evidence(spec, after.scores)
    whole = Pair(*sides, cases.everything())
    change = whole.describe(metrics)
    timing = {
        "wall_s": delta(before.wall_s, after.wall_s),
        "mean_s": whole.difference(metric_named("mean_latency")),
        "p95_s": whole.difference(metric_named("p95_latency")),
    }
    headline = {*task.key_metrics, *(metric.name for metric in gated_metrics(spec)), *task.compared_metrics}
    return Comparison(
        **msgspec.structs.asdict(change),
        before=before.name,
        after=after.name,
        task=task.name,
        examples=_examples(before, after),
        shown_metrics=[
            metric.name
            for metric in metrics
            if metric.scale.has_interval
            and (metric.name in headline or (metric.ranked and change.metrics[metric.name].delta))
        ],
        by_stratum={
            key: Pair(*sides, members).describe(metrics) for key, members in reported_strata(spec, cases).items()
        },
        timing={key: each for key, each in timing.items() if each.before is not None or each.after is not None},
        settings={name: (before.settings.get(name), after.settings.get(name)) for name in _differing(before, after)},
    )


def _differing(before: Side, after: Side) -> list[str]:
    """A package counts where both runs recorded it. A file that changed during a run is not known to be the same."""
    in_both = before.settings.keys() & after.settings.keys()
    names = {
        name for name in differences(before.settings, after.settings) if name in in_both or not name.startswith(PACKAGE)
    }
    return sorted(names | {name for name, part in after.settings.items() if part == UNSETTLED})


def _examples(before: Side, after: Side) -> list[CaseRow]:
    if not after.records:
        return []
    cases, records, task = after.scores.cases, after.records, after.scores.task
    change = exactness_change(before.scores, after.scores, cases.everything())
    changed: dict[Change, Indices] = {"broken": np.flatnonzero(change < 0), "fixed": np.flatnonzero(change > 0)}
    return [
        case_row(cases, index, line, task, change=how)
        for how, members in changed.items()
        for index, line in records.each(cases.shown(members[:_EXAMPLES]))
    ]
