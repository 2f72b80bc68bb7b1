"""`compare`: sets each later run against the first, case by case."""

import dataclasses
from collections.abc import Sequence

import msgspec
import numpy as np

from evalgate.commands.report import as_saved_run
from evalgate.commands.run import StrPath
from evalgate.gates.scope import LABEL
from evalgate.gates.validate import allowed_errors, check_fit
from evalgate.judging.baseline_scores import credit_baseline
from evalgate.judging.changed_findings import errors_in_diff, finding_changes
from evalgate.judging.compare import Side, compare_sides, score_to_compare
from evalgate.judging.figures import scorecards
from evalgate.messages.catalogue import level_of
from evalgate.metrics.applicable import task_for
from evalgate.metrics.metric import Metric, Need
from evalgate.metrics.registry import EXAMPLES, UnknownMetric, metric_named, why_not_by_label
from evalgate.model.cases import Cases
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.comparisons import Comparison, Comparisons
from evalgate.model.reported.report import REPORT_FORMAT
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.settings import MetricGate, Spec, comparable
from evalgate.model.tasks import traits_of
from evalgate.runs.case_matching import match_cases
from evalgate.runs.result import Run, spec_of
from evalgate.scoring.by_finding.found import diff_of, found_in
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.score_table import score
from evalgate.store.saved_run import SavedRun
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.lines import Indices


def compare(
    *runs: Run | StrPath, by: str | None = None, metrics: Sequence[str] = (), verbose: bool = False
) -> Comparisons:
    """Returns the paired differences of each later run from the first. Each run is scored by its own spec.

    Only the cases with the same id and input are compared, by the later run's labels.
    With `by` or `metrics` it also sets those metrics side by side, and then a run may have more errors than its
    spec allows. With `verbose`, it lists every added and removed finding.
    """
    if len(runs) < 2:
        raise EvalgateError("compare takes two runs or more.", code="invalid-flag")
    first, *later = saved = list(map(as_saved_run, runs))
    names = [str(run.folder) for run in saved]
    if not by and not metrics:
        pairs = [_compare(first, run, verbose) for run in later]
        errors = [max(each[0] for _, each in pairs), *(each[1] for _, each in pairs)]
        return Comparisons(REPORT_FORMAT, names, [comparison for comparison, _ in pairs], errors=errors)
    cases, orders = _in_common(saved, first)
    chosen = _chosen_metrics(metrics, by, spec_of(first), cases)
    asked = tuple(MetricGate(name=metric.name, metric=metric.name, average=by) for metric in chosen)
    sides = [_evidence(run, order, cases, asked) for run, order in zip(saved, orders, strict=True)]
    errors = [len(side.table.cases_with(side.table.columns.error)) for side in sides]
    paired = []
    for run in later:
        try:
            paired.append(_compare(first, run, verbose)[0])
        except EvalgateError as error:
            if error.code not in ("compared-run-has-errors", "baseline-mostly-errors"):
                raise
    return Comparisons(REPORT_FORMAT, names, paired, scorecards(sides, by, chosen), errors)


def _chosen_metrics(names: Sequence[str], by: str | None, spec: Spec, cases: Cases) -> list[Metric]:
    chosen = []
    if isinstance(names, str):
        names = [names]
    for name in names or task_for(spec, cases).key_metrics[:2]:
        try:
            metric = metric_named(name)
        except UnknownMetric:
            raise EvalgateError(
                f"'{name}' is not a metric.", code="unknown-metric", place="--metric", fix=suggest(name, EXAMPLES)
            ) from None
        if metric.needs_baseline or Need.KNOWN_FAILURES in metric.needs or not metric.by_stratum:
            raise EvalgateError(
                f"{name} is no figure of one run's cases.", code="invalid-flag", place="--metric", fix="Name another."
            )
        if by == LABEL and (problem := why_not_by_label(metric)):
            raise EvalgateError(f"--by label: {problem}", code="invalid-flag")
        chosen.append(metric)
    return chosen


def _evidence(run: SavedRun, order: Indices, cases: Cases, asked: tuple[MetricGate, ...]) -> Evidence:
    """Returns the run's answers at these positions, scored by its own spec for the metrics asked for."""
    spec = msgspec.structs.replace(spec_of(run), source=str(run.folder), gates=asked)
    for gate in asked:
        ranked = metric_named(gate.metric).ranked
        if ranked and ranked.constraint not in (None, *spec.scoring.constraints):
            raise EvalgateError(
                f"{run.folder} did not run the constraint '{ranked.constraint}'.",
                code="constraint-not-run",
                place="--metric",
            )
    try:
        check_fit(spec, cases)
    except EvalgateError as error:
        raise error.replace(place="--by or --metric") from None
    records = run.answers(SCORED_PASS).subset(order)
    return Evidence(spec, score(cases, records.blocks(), task_for(spec, cases)))


def _in_common(runs: Sequence[SavedRun], leading: SavedRun) -> tuple[Cases, list[Indices]]:
    """Returns the cases that all runs have, and where each run has them.

    They are as `leading` has them, unless a label differs. Then they are as the last run has them.
    """
    for run in runs:
        if not len(run.cases):
            raise EvalgateError(
                f"{run.folder} ran only commands, so it has no case to compare.", code="no-cases-in-run"
            )
    matches = [match_cases(leading.cases, run.cases) for run in runs]
    if leading is not runs[-1] and any(len(match.relabelled) for match in matches):
        return _in_common(runs, runs[-1])
    shared = np.flatnonzero(np.all([match.positions >= 0 for match in matches], axis=0))
    if not len(shared):
        raise EvalgateError(
            f"{' and '.join(str(run.folder) for run in runs)} have no case with the same id and input.",
            code="runs-differ",
            fix="Run them on one corpus.",
        )
    cases = msgspec.structs.replace(leading.cases.subset(shared), reserved=any(run.cases.reserved for run in runs))
    return cases, [match.positions[shared] for match in matches]


def _compare(first: SavedRun, second: SavedRun, verbose: bool) -> tuple[Comparison, list[int]]:
    """Returns the comparison, and the number of errors of each run. Those of the first count as a baseline's do."""
    (cases, orders), specs = _in_common((first, second), second), (spec_of(first), spec_of(second))
    if traits_of(specs[0].task).label_form != traits_of(specs[1].task).label_form:
        raise EvalgateError(
            f"only one of {first.folder} and {second.folder} has 'task: classification', so their figures "
            "mean different things.",
            code="runs-differ",
            fix="Run both with one task.",
        )
    shared = _shared_settings(*specs)

    def side(saved: SavedRun, spec: Spec, order: Indices) -> Side:
        task = dataclasses.replace(task_for(spec, cases), layout=task_for(shared, cases).layout)
        records = saved.answers(SCORED_PASS).subset(order)
        scores = score_to_compare(cases, records, task, str(saved.folder), allowed_errors(spec))
        scoring = {
            f"scoring.{key}": msgspec.json.encode(value).decode() for key, value in comparable(spec.scoring).items()
        }
        return Side(str(saved.folder), scores, saved.fingerprint | scoring, saved.results.wall_s, records)

    before, after = side(first, specs[0], orders[0]), side(second, specs[1], orders[1])
    assert before.records and after.records
    credited = credit_baseline(
        before.scores, before.records, after.records, None, before.name, allowed_errors(specs[0])
    )
    diff = diff_of(
        found_in(cases, before.records, before.scores.task.matcher),
        found_in(cases, after.records, after.scores.task.matcher),
    )
    errored = credited.errored, after.scores.cases_with(after.scores.columns.error)
    notes = [*credited.notes(before.name), *errors_in_diff(diff, (before.name, after.name), errored)]
    verdicts = {each.finding: each for run in (first, second) for each in run.manifest.verdicts}
    comparison = msgspec.structs.replace(
        compare_sides(before._replace(scores=credited.scores), after, shared),
        finding_changes=finding_changes(diff, len(cases), verdicts, everything=verbose),
        notices=[ReportedNotice(code, level_of(code, ()), text) for code, text in notes],
    )
    return comparison, list(map(len, errored))


def _shared_settings(first: Spec, second: Spec) -> Spec:
    """Returns the first run's spec, with only the constraints that both runs have."""
    constraints = {
        name: target for name, target in first.scoring.constraints.items() if name in second.scoring.constraints
    }
    gates = tuple(
        gate
        for gate in [*first.metric_gates, *second.metric_gates]
        if gate.metric.partition("@")[2] in ("", *constraints)
    )
    statistics = msgspec.structs.replace(first.statistics, ks=first.statistics.ks or second.statistics.ks)
    scoring = msgspec.structs.replace(first.scoring, constraints=constraints)
    return msgspec.structs.replace(
        first, task=first.task or second.task, gates=gates, scoring=scoring, statistics=statistics
    )
