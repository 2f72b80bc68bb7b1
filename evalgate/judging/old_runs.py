"""Tells a saved run that an earlier release judged differently from one that is damaged."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from evalgate.gates.scope import has_label_slices
from evalgate.judging.judge import JudgedRun
from evalgate.metrics.detection import CURVES
from evalgate.metrics.registry import metric_named
from evalgate.model.reported.figures import figure
from evalgate.model.reported.report import Report
from evalgate.model.run_records import RUN_FORMAT
from evalgate.model.settings import InvarianceGate, MetricGate
from evalgate.version import __version__


class Correction(NamedTuple):
    """A figure that earlier releases computed wrongly, and the gates that it affects."""

    since: int
    """The first format of runs that were judged rightly."""
    changes: Callable[[MetricGate, JudgedRun], bool]


CLASS_CURVES_SINCE = 3
"""Before this format, roc_auc and average_precision were undefined for a classifier without a negative case."""
CORRECTIONS = (
    # A classifier's accuracy looked only at whether it answered.
    Correction(2, lambda gate, run: gate.metric == "accuracy" and run.task.has_classes),
    # Average precision was 100% with no clean case.
    Correction(2, lambda gate, _: gate.metric == "average_precision"),
    # A label had no false positives on cases labelled false, and a stratum of errors was not judged.
    Correction(2, lambda gate, run: gate.each == "label" or bool(gate.each and run.report.counts.errors)),
    # No mistakes among no cases passed.
    Correction(2, lambda gate, _: metric_named(gate.metric).counted_among is not None),
    # `each: label` did not judge the slices of a tag of that name.
    Correction(3, lambda gate, run: has_label_slices(gate, run.cases)),
    # Classes had no curves of their own.
    Correction(CLASS_CURVES_SINCE, lambda gate, run: metric_named(gate.metric) in CURVES and run.task.has_classes),
    # `average` compared means over different slices, and a slice whose false findings were all fixed failed `each`.
    Correction(3, lambda gate, _: gate.compares_with_baseline and bool(gate.each or gate.average)),
)
FLIPS_BY_COUNT_SINCE = 3
"""Before this format, a case flipped only if its set of labels changed."""


def gates_open_to_correction(run: JudgedRun) -> set[str]:
    """Returns the names of the gates that the release which saved this run may rightly have judged otherwise."""
    later = [each for each in CORRECTIONS if each.since > run.facts.manifest.format]
    corrected = {gate.name for gate in run.spec.metric_gates if any(each.changes(gate, run) for each in later)}
    if run.facts.manifest.format < FLIPS_BY_COUNT_SINCE:
        corrected |= {gate.name for gate in run.spec.gates_of(InvarianceGate)}
    return corrected | (_gates_on_warnings(run) if _is_from_earlier_release(run) else set())


def corrected_figures(saved: dict[str, Any], run: JudgedRun) -> list[str]:
    """Returns a sentence for each figure, gate and verdict of a saved report that is different now.

    In a run of the current format, any such difference is damage. So what follows only from the warnings that a later
    release added or removed is left out there.
    """
    report = run.report
    if run.facts.manifest.format == RUN_FORMAT and _is_from_earlier_release(run) and _has_other_warnings(saved, run):
        report = _with_saved_warnings(saved, run)
    if run.facts.manifest.format < CLASS_CURVES_SINCE and run.task.traits.has_one_class:
        # A figure that was undefined then is a new one, and corrects nothing.
        new = {each.name for each in CURVES if saved.get("metrics", {}).get(each.name, {}).get("value") is None}
        report = replace(report, metrics={name: each for name, each in report.metrics.items() if name not in new})
    return [f"{name} was saved as {then}, and is now {now}." for name, then, now in _differences(saved, report)]


def _is_from_earlier_release(run: JudgedRun) -> bool:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in re.findall(r"[0-9]{1,9}", version)[:3]]

    manifest = run.facts.manifest
    return manifest.format < RUN_FORMAT or numbers(manifest.evalgate) < numbers(__version__)


def _gates_on_warnings(run: JudgedRun) -> set[str]:
    return {gate.name for gate in run.spec.metric_gates if gate.counts_warnings}


def _has_other_warnings(saved: dict[str, Any], run: JudgedRun) -> bool:
    then = [notice["code"] for notice in saved.get("notices", ()) if notice["level"] == "warning"]
    return sorted(then) != sorted(notice.code for notice in run.warnings())


def _with_saved_warnings(saved: dict[str, Any], run: JudgedRun) -> Report:
    """Returns the current report with the saved results of the gates on warnings, and the verdict that they give."""
    names = _gates_on_warnings(run)
    then = {gate["name"]: gate for gate in saved["gates"] if gate["name"] in names}
    gates = [
        replace(gate, status=then[gate.name]["status"], value=then[gate.name]["value"]) if gate.name in then else gate
        for gate in run.report.gates
    ]
    metrics = {name: each for name, each in run.report.metrics.items() if name != "warnings"}
    verdict = "fail" if any(gate.status == "fail" for gate in gates) else "pass"
    return replace(run.report, gates=gates, metrics=metrics, verdict=verdict)


def _differences(saved: dict[str, Any], report: Report) -> Iterator[tuple[str, str, str]]:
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
    has_scale = gate["metric"] and not gate.get("is_derived")
    value = f" at {figure(gate['value'], metric_named(gate['metric']).scale)}" if has_scale else ""
    return f"{gate['status'].upper()}{value}"
