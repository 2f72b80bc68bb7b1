"""`compare`: each later run against the first, case by case."""

import dataclasses

import msgspec

from evalgate.judging.comparison import Side, compare_sides, score_without_errors
from evalgate.metrics.selection import task_for
from evalgate.model.corpus_changes import align
from evalgate.model.report import REPORT_FORMAT, Comparison, Comparisons
from evalgate.model.saved import SCORED_PASS
from evalgate.model.settings import Spec, comparable
from evalgate.store.saved import SavedRun
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices
from evalgate.workflows.analyze import as_saved_run
from evalgate.workflows.finish import Run
from evalgate.workflows.replay import spec_of
from evalgate.workflows.run import StrPath


def compare(*runs: Run | StrPath) -> Comparisons:
    """The paired differences of each later run from the first. Each run is scored by its own spec."""
    if len(runs) < 2:
        raise EvalgateError("compare takes two runs or more.")
    first, *later = saved = list(map(as_saved_run, runs))
    return Comparisons(REPORT_FORMAT, [str(run.folder) for run in saved], [_compare(first, run) for run in later])


def _compare(first: SavedRun, second: SavedRun) -> Comparison:
    cases = dataclasses.replace(second.cases, reserved=first.cases.reserved or second.cases.reserved)
    alignment = align(cases, first.cases)
    if problems := alignment.problems():
        raise EvalgateError(f"{second.folder} has other cases than {first.folder}: {problems}. Run both on one corpus.")
    if not len(cases):
        raise EvalgateError(f"{first.folder} ran only commands, so it has no case to compare.")
    specs = spec_of(first), spec_of(second)
    if (specs[0].task == "classification") != (specs[1].task == "classification"):
        raise EvalgateError(
            f"only one of {first.folder} and {second.folder} has 'task: classification', so their figures mean "
            "different things. Run both with one task."
        )
    shared = _shared_settings(*specs)

    def side(saved: SavedRun, spec: Spec, order: Indices) -> Side:
        task = dataclasses.replace(task_for(spec, cases), layout=task_for(shared, cases).layout)
        scores = score_without_errors(cases, saved.answers(SCORED_PASS).subset(order), task, str(saved.folder))
        scoring = {
            f"scoring.{key}": msgspec.json.encode(value).decode() for key, value in comparable(spec.scoring).items()
        }
        return Side(str(saved.folder), scores, saved.fingerprint | scoring, saved.results.wall_s)

    return compare_sides(side(first, specs[0], alignment.positions), side(second, specs[1], cases.everything()), shared)


def _shared_settings(first: Spec, second: Spec) -> Spec:
    """The first run's statistics, with only the constraints that both runs have."""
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
