"""Compares two scored passes over the same cases, case by case."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalgate.detectors.fingerprint import PACKAGE, UNSETTLED, differences
from evalgate.judging.failures import case_row
from evalgate.judging.figures import reported_strata
from evalgate.metrics.applicable import gated_metrics, reported_metrics
from evalgate.metrics.differences import PairedSample
from evalgate.metrics.metric import Metric
from evalgate.metrics.registry import metric_named
from evalgate.model.cases import Cases
from evalgate.model.reported.comparisons import Comparison, Delta, StratumChange
from evalgate.model.reported.listed_cases import CaseRow, Change
from evalgate.model.settings import Spec
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.intervals.beta import beta_cdf
from evalgate.scoring.intervals.bootstrap import quantiles, quotient, resampled_sums
from evalgate.scoring.intervals.estimates import TWO_SIDED_TAIL, Estimate
from evalgate.scoring.sample import exactness_change
from evalgate.scoring.score_table import Scores, score
from evalgate.scoring.tasks import Task
from evalgate.support.errors import EvalgateError, join_first, plural
from evalgate.support.lines import Indices, Lines

_EXAMPLES = 100


class Side(NamedTuple):
    """One of the two runs in a comparison."""

    name: str
    scores: Scores
    settings: dict[str, str]
    wall_s: float | None = None
    records: Lines | None = None
    """Where the cases that changed are to be quoted."""


def score_to_compare(cases: Cases, records: Lines, task: Task, subject: str, allowed: int) -> Scores:
    """Scores a run, and rejects it if it has more than the `allowed` errors, which would pass for a change."""
    scores = score(cases, records.blocks(), task)
    errors = scores.cases_with(scores.columns.error)
    if len(errors) <= allowed:
        return scores
    cause, detail = f"{subject} has {plural(len(errors), 'error')}", ""
    if names := cases.names(errors):
        first = case_row(cases, errors[0], records.line(errors[0]), task)
        detail = f"({join_first(names)}; the first is {first.got})."
    else:
        cause += "."
    fix = "Fix them, or allow them in its spec with 'errors: {max: N}', and run it again."
    raise EvalgateError(cause, code="compared-run-has-errors", detail=detail, fix=fix)


def compare_sides(before: Side, after: Side, spec: Spec, compared: NDArray[np.bool_] | None = None) -> Comparison:
    """Returns what changed between two runs, for the whole corpus and for each slice.

    `compared` marks the cases to compare, where that is not all of them.
    """
    cases, task, theirs = after.scores.cases, after.scores.task, reported_metrics(spec, before.scores)
    metrics = [metric for metric in reported_metrics(spec, after.scores) if metric in theirs and metric.by_stratum]
    sides = Evidence(spec, before.scores), Evidence(spec, after.scores)
    indices = cases.everything() if compared is None else np.flatnonzero(compared)
    strata = {
        key: part if compared is None else part[compared[part]] for key, part in reported_strata(spec, cases).items()
    }
    whole = Pair(*sides, indices)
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
        examples=_examples(before, after, indices),
        shown_metrics=[
            metric.name
            for metric in metrics
            if metric.scale.has_interval
            and (metric.name in headline or (metric.ranked and change.metrics[metric.name].delta))
        ],
        by_stratum={key: Pair(*sides, part).describe(metrics) for key, part in strata.items() if len(part)},
        timing={key: each for key, each in timing.items() if each.before is not None or each.after is not None},
        settings={name: (before.settings.get(name), after.settings.get(name)) for name in _differing(before, after)},
    )


def _differing(before: Side, after: Side) -> list[str]:
    """Returns the names of the settings that differ.

    A package counts where both runs recorded it. A file that changed during a run is not known to be the same.
    """
    in_both = before.settings.keys() & after.settings.keys()
    names = {
        name for name in differences(before.settings, after.settings) if name in in_both or not name.startswith(PACKAGE)
    }
    return sorted(names | {name for name, part in after.settings.items() if part == UNSETTLED})


def _examples(before: Side, after: Side, among: Indices) -> list[CaseRow]:
    if not after.records:
        return []
    cases, records, task = after.scores.cases, after.records, after.scores.task
    change = exactness_change(before.scores, after.scores, among)
    changed: dict[Change, Indices] = {"broken": among[change < 0], "fixed": among[change > 0]}
    return [
        case_row(cases, index, line, task, change=how)
        for how, indices in changed.items()
        for index, line in records.each(cases.shown(indices[:_EXAMPLES]))
    ]


def mcnemar(fixed: int, broken: int) -> float:
    """Returns the p-value of McNemar's exact two-sided test: twice the binomial tail."""
    fewer, total = min(fixed, broken), fixed + broken
    return 1.0 if 2 * fewer + 1 >= total else min(1.0, 2 * beta_cdf(total - fewer, fewer + 1, 0.5))


def delta(before: float | None, after: float | None, interval: list[float] | None = None) -> Delta:
    """Returns the change in a figure, with its interval if it has one."""
    low, high = interval or (None, None)
    return Delta(before, after, None if before is None or after is None else after - before, low, high)


class Pair:
    """Some cases as two runs answered them."""

    def __init__(self, before: Evidence, after: Evidence, indices: Indices) -> None:
        self.indices, self.sides, self.statistics = indices, (before, after), after.spec.statistics
        self.paired = PairedSample(before.table, after.table, indices)

    def describe(self, metrics: Iterable[Metric]) -> StratumChange:
        """Returns how the metrics changed, and which cases were fixed or broken."""
        before, after = (side.table for side in self.sides)
        change = exactness_change(before, after, self.indices)
        fixed, broken = self.indices[change > 0], self.indices[change < 0]
        return StratumChange(
            int(after.columns.labelled[after.outcome_of_case[self.indices]].sum()),
            {metric.name: self.difference(metric) for metric in metrics},
            after.cases.names(fixed),
            after.cases.names(broken),
            len(fixed),
            len(broken),
            mcnemar(len(fixed), len(broken)),
        )

    def difference(self, metric: Metric) -> Delta:
        """Returns the change in one metric, with its paired interval."""
        before, after = map(metric.measure, self.paired.sides, self.sides)
        interval = None
        if before.estimate and after.estimate and before.value is not None and after.value is not None:
            interval = self._interval(metric, before.estimate, after.estimate)
        return delta(metric.as_number(before.value), metric.as_number(after.value), interval)

    def _interval(self, metric: Metric, before: Estimate, after: Estimate) -> list[float] | None:
        change = self.paired.difference(metric, before, after)
        if self.statistics.interval != "bootstrap":
            return list(change.bounds())
        if metric.parts:
            sums = resampled_sums(*self.paired.joint_parts(metric.parts), self.statistics)
            spread = quotient(sums[:, 2], sums[:, 3]) - quotient(sums[:, 0], sums[:, 1])
        else:
            residuals, weights = change.influence[:2]
            spread = change.value + resampled_sums(residuals[:, None], weights, self.statistics)[:, 0]
        return quantiles(spread, TWO_SIDED_TAIL, 1 - TWO_SIDED_TAIL)
