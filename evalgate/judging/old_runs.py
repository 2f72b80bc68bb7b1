"""Figures that a later release works out differently, because the earlier way was wrong."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evalgate.judging.judge import JudgedRun
from evalgate.metrics.registry import metric_named
from evalgate.model.figures import figure
from evalgate.model.settings import MetricGate


class Correction(NamedTuple):
    since: int
    """The first format of runs that were judged rightly."""
    changes: Callable[[MetricGate, JudgedRun], bool]


CORRECTIONS = (
    # A classifier's accuracy looked only at whether it answered.
    Correction(2, lambda gate, run: gate.metric == "accuracy" and run.task.has_classes),
    # Average precision was 100% with no clean case.
    Correction(2, lambda gate, _: gate.metric == "average_precision"),
    # A label had no false positives on cases labelled false, and a stratum of errors was not judged.
    Correction(2, lambda gate, run: gate.each == "label" or bool(gate.each and run.report.counts.errors)),
    # No mistakes among no cases passed.
    Correction(2, lambda gate, _: metric_named(gate.metric).counted_among is not None),
)


def gates_open_to_correction(run: JudgedRun) -> set[str]:
    later = [each for each in CORRECTIONS if each.since > run.facts.manifest.format]
    return {gate.name for gate in run.spec.metric_gates if any(each.changes(gate, run) for each in later)}


def corrected_figures(saved: dict[str, Any], run: JudgedRun) -> list[str]:
    """A sentence for each figure, gate and verdict of a saved report that is another today."""
    return [f"{name} was saved as {then}, and is now {now}." for name, then, now in _differences(saved, run)]


def _differences(saved: dict[str, Any], run: JudgedRun) -> Iterator[tuple[str, str, str]]:
    report = run.report
    for name, rate in saved.get("metrics", {}).items():
        if name in report.metrics and not _is_same(rate["value"], report.metrics[name].value):
            scale = metric_named(name).scale
            yield name, figure(rate["value"], scale), figure(report.metrics[name].value, scale)
    for then, now in zip(saved["gates"], report.gates, strict=False):
        if then["status"] != now.status or not _is_same(then["value"], now.value):
            yield f"The gate '{now.name}'", _result(then), _result(now.to_dict() | {"metric": then["metric"]})
    if saved["verdict"] != report.verdict:
        yield "The verdict", saved["verdict"].upper(), report.verdict.upper()


def _is_same(one: float | None, other: float | None) -> bool:
    return one == other or (one is not None and other is not None and math.isclose(one, other, rel_tol=1e-9))


def _result(gate: dict[str, Any]) -> str:
    value = f" at {figure(gate['value'], metric_named(gate['metric']).scale)}" if gate["metric"] else ""
    return f"{gate['status'].upper()}{value}"
