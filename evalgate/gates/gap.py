"""Judges a gate with `gap`: the highest slice's value less the lowest's."""

from fractions import Fraction

from msgspec.structs import replace

from evalgate.gates.cases_against import FailedPart, cases_against
from evalgate.gates.kind import verdict_of, with_cases
from evalgate.gates.metric import checks_by_slice, has_label_slices, judge_metric, needs_baseline
from evalgate.gates.wording import sentences
from evalgate.metrics.metric import Unmeasurable
from evalgate.model.reported.figures import change, figure
from evalgate.model.reported.report import GateResult
from evalgate.model.settings import MetricGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import join_first


def judge_gap(gate: MetricGate, evidence: Evidence) -> GateResult:
    """Returns the result of a gate with `gap`. It names no metric, since no table holds its figure."""
    assert gate.max
    by_slice, cases = gate.by_slice_of_gap(), evidence.table.cases
    if needs_baseline(gate) and evidence.baseline is None:
        return judge_metric(by_slice, evidence)
    try:
        slices = {scope.title: (scope, check) for scope, check in checks_by_slice(by_slice, evidence)}
    except Unmeasurable as lack:
        raise evidence.cannot_answer(gate, str(lack)) from None
    if has_label_slices(by_slice, cases):
        slices = {name: (scope, check) for name, (scope, check) in slices.items() if not scope.label}
    values = {name: check.now.value for name, (_, check) in slices.items() if check.now.value is not None}
    unjudged = [name for name, (_, check) in slices.items() if check.has_nothing_to_measure]
    if lost := sorted(slices.keys() - values.keys() - set(unjudged)):
        why = slices[lost[0]][1].now.awaits or "cases errored"
        return verdict_of(gate, False, None, f"undefined in {join_first(lost)} ({why}), so it cannot pass")
    if len(values) < 2:
        why = f"fewer than two slices of {gate.gap} have something to measure"
        return verdict_of(gate, False, None, f"undefined ({why}), so it cannot pass")
    lowest, *_, highest = sorted(values, key=values.__getitem__)
    gap, metric = values[highest] - values[lowest], slices[lowest][1].metric

    def size(value: Fraction) -> str:
        return change(value, metric.scale, [limit]).removeprefix("+") + " points" * metric.scale.is_percent

    limit = gate.max.value
    ends = " and ".join(f"{name} ({figure(values[name], metric.scale)})" for name in (highest, lowest))
    parts = [
        f"a gap of {size(gap)} between {ends}, at most {gate.max.text} allowed",
        f"There is nothing to measure in {join_first(unjudged, 20)}" if unjudged else "",
    ]
    result = replace(verdict_of(gate, gap <= limit, metric.as_number(gap), sentences(parts)), max=float(limit))
    if gap <= limit:
        return result
    worst, _check = slices[highest if metric.higher_is_worse else lowest]
    part = FailedPart(worst.indices, [worst.label] if worst.label else None, False)
    return with_cases(result, cases, cases_against(metric, [part], evidence))
