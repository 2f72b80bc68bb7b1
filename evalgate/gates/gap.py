"""Judges a gate with `gap`: the highest slice's value less the lowest's."""

from fractions import Fraction

from evalgate.gates.cases_against import FailedPart, cases_against
from evalgate.gates.kind import metric_result, with_cases
from evalgate.gates.metric import checks_by_slice, judge_metric, needs_baseline
from evalgate.gates.scope import has_label_slices
from evalgate.gates.wording import not_judged, sentences
from evalgate.metrics.registry import metric_named
from evalgate.model.reported.figures import change, figure
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import join_first


def judge_gap(gate: MetricGate, evidence: Evidence) -> GateResult:
    """Returns the result of a gate with `gap`."""
    assert gate.max
    by_slice, cases, limit = gate.by_slice_of_gap(), evidence.table.cases, gate.max.value
    if needs_baseline(gate) and evidence.baseline is None:
        return judge_metric(by_slice, evidence)
    slices = {scope.title: (scope, check) for scope, check in checks_by_slice(by_slice, evidence)}
    if has_label_slices(by_slice, cases):
        slices = {name: (scope, check) for name, (scope, check) in slices.items() if not scope.label}
    values = {name: check.now.value for name, (_, check) in slices.items() if check.now.value is not None}
    metric = metric_named(gate.metric)
    unjudged = [name for name, (_, check) in slices.items() if check.has_nothing_to_measure]
    if lost := sorted(slices.keys() - values.keys() - set(unjudged)):
        why = slices[lost[0]][1].now.awaits or "cases errored"
        result = metric_result(gate, False, None, f"undefined in {join_first(lost)} ({why}), so it cannot pass")
        errored = [
            FailedPart(scope.indices, None, True) for scope, check in slices.values() if check.now.is_lost_to_errors
        ]
        return with_cases(result, cases, cases_against(metric, errored, evidence))
    if len(values) < 2:
        why = f"fewer than two slices of {gate.gap} have something to measure"
        return metric_result(gate, False, None, f"undefined ({why}), so it cannot pass")
    lowest, *_, highest = sorted(values, key=values.__getitem__)
    gap = values[highest] - values[lowest]

    def size(value: Fraction) -> str:
        return change(value, metric.scale, [limit]).removeprefix("+") + " points" * metric.scale.is_percent

    ends = " and ".join(f"{name} ({figure(values[name], metric.scale)})" for name in (highest, lowest))
    parts = [
        f"a gap of {size(gap)} between {ends}, at most {gate.max.text} allowed",
        not_judged(unjudged),
    ]
    result = metric_result(gate, gap <= limit, metric.as_number(gap), sentences(parts))
    if gap <= limit:
        return result
    worst, _check = slices[highest if metric.higher_is_worse else lowest]
    part = FailedPart(worst.indices, [worst.label] if worst.label else None, False)
    return with_cases(result, cases, cases_against(metric, [part], evidence))
